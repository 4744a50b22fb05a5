//! Requests over HTTP, through one `kubectl proxy`.
//!
//! The proxy adds the user's credentials to whatever reaches it. So it listens on a Unix socket in
//! a private folder, and never on a TCP port, which every user of the machine could reach.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use kubedelta::Request;
use kubedelta::ffi::Attempt;
use kubedelta::limits::MAX_TEXT_BYTES;
use tempfile::TempDir;
use ureq::Agent;
use ureq::http::{self, StatusCode, header};

use super::{Transport, no_answer, socket};
use crate::Trouble;
use crate::kubectl::Kubectl;
use crate::process::{self, Background, flag};

/// A kubectl in a container may run on without ever opening a socket that we can see.
const START_TIMEOUT: Duration = Duration::from_secs(15);
const START_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// For how long a request is retried if `--request-timeout` sets no limit.
const DEFAULT_RETRY_TIMEOUT: Duration = Duration::from_secs(60);

type Response = http::Response<Vec<u8>>;

pub struct Proxy {
    agent: Agent,
    /// How long one request may take, with its retries.
    timeout: Option<Duration>,
    _process: Background,
    _folder: TempDir,
}

impl Proxy {
    /// `None` if this kubectl does not open the socket.
    pub fn start(kubectl: &Kubectl, allows_dry_runs: bool) -> Result<Option<Self>, Trouble> {
        // A pod with a read-only file system may have no temporary folder.
        let Ok(folder) = process::private_folder() else {
            return Ok(None);
        };
        let socket = folder.path().join("socket");
        let rejected_methods = if allows_dry_runs {
            "DELETE"
        } else {
            "DELETE,PATCH,POST,PUT"
        };
        let mut command = kubectl.command(&["proxy", "--append-server-path"]);
        command.arg(flag("unix-socket", &socket));
        command.arg(flag("reject-methods", rejected_methods));
        // The default is too wide: it rejects a ConfigMap `executor` in a namespace `pods`.
        command.arg(flag(
            "reject-paths",
            "^/api/v1/namespaces/[^/]+/pods/[^/]+/",
        ));
        command.stdout(Stdio::null());
        let mut process = Background::start(&mut command, folder.path())
            .map_err(|error| kubectl.cannot_run(&error))?;
        if !starts_listening(&mut process, &socket) {
            return Ok(None);
        }
        Ok(Some(Self {
            agent: socket::agent(socket),
            timeout: kubectl.timeout,
            _process: process,
            _folder: folder,
        }))
    }

    fn exchange(
        &self,
        request: &Request,
        timeout: Option<Duration>,
    ) -> Result<Response, ureq::Error> {
        let mut builder = http::Request::builder()
            .method(request.method.as_str())
            .uri(format!("http://localhost{}", request.url))
            .header(header::ACCEPT, "application/json");
        if let Some(content_type) = &request.content_type {
            builder = builder.header(header::CONTENT_TYPE, content_type);
        }
        let outgoing = builder.body(request.body.as_deref().unwrap_or(""))?;
        let outgoing = self.agent.configure_request(outgoing);
        let outgoing = outgoing.timeout_global(timeout).build();
        let (head, body) = self.agent.run(outgoing)?.into_parts();
        let body = body.into_with_config().limit(MAX_TEXT_BYTES as u64);
        Ok(Response::from_parts(head, body.read_to_vec()?))
    }
}

impl Transport for Proxy {
    fn send(&self, request: &Request, elapsed: Duration) -> Result<Attempt, Trouble> {
        let time_left = self.timeout.map(|it| it.saturating_sub(elapsed));
        let response = match self.exchange(request, time_left) {
            Ok(response) => response,
            Err(ureq::Error::Timeout(_)) => {
                return Ok(no_answer("no answer within --request-timeout"));
            }
            Err(error) => return Ok(no_answer(format!("kubectl proxy: {error}"))),
        };
        let body = String::from_utf8_lossy(response.body());
        if is_proxys_own_failure(&response) {
            return Ok(no_answer(body.trim()));
        }
        let mut warnings = Vec::new();
        for warning in response.headers().get_all(header::WARNING) {
            warnings.push(String::from_utf8_lossy(warning.as_bytes()).into_owned());
        }
        let retry_after = response.headers().get(header::RETRY_AFTER);
        Ok(Attempt {
            retry_after: retry_after.and_then(|value| Some(value.to_str().ok()?.to_owned())),
            ..Attempt::new(response.status().as_u16(), body, warnings)
        })
    }

    fn retry_timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_RETRY_TIMEOUT)
    }
}

fn starts_listening(process: &mut Background, socket: &Path) -> bool {
    let started = Instant::now();
    while process.is_running() && started.elapsed() < START_TIMEOUT {
        if UnixStream::connect(socket).is_ok() {
            return true;
        }
        thread::sleep(START_POLL_INTERVAL);
    }
    false
}

/// When the proxy cannot log in or reach the server, it answers 500 in plain text. Whatever the
/// API server answers has an audit id.
fn is_proxys_own_failure(response: &Response) -> bool {
    let content_type = response.headers().get(header::CONTENT_TYPE);
    response.status() == StatusCode::INTERNAL_SERVER_ERROR
        && content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/plain"))
        && !response.headers().contains_key("audit-id")
}
