//! Requests where there is no Unix socket, as on Windows: one run of kubectl for each.
//!
//! kubectl prints the body of a success. The status code, and the `Status` of most failures, are in
//! its log at level 6.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use kubedelta::Request;
use kubedelta::ffi::Attempt;
use serde_json::{Value, json};

use super::{Transport, is_read, no_answer};
use crate::Trouble;
use crate::kubectl::Kubectl;
use crate::process::{self, flag};

/// The first minor version of kubectl whose `--raw` keeps the path of the server's URL.
const RAW_KEEPS_SERVER_PATH: u32 = 34;

pub struct Runs {
    kubectl: Kubectl,
    /// What goes before a URL for `--raw`.
    raw_prefix: String,
}

impl Runs {
    pub fn start(kubectl: &Kubectl) -> Result<Self, Trouble> {
        let server = kubectl.context()?.server;
        let mut raw_prefix = server.as_deref().map_or("", path_of);
        if !raw_prefix.is_empty() && minor_version(kubectl)? >= RAW_KEEPS_SERVER_PATH {
            raw_prefix = "";
        }
        let runs = Self {
            kubectl: kubectl.clone(),
            raw_prefix: raw_prefix.to_owned(),
        };
        // Later runs have their standard error read, so a credential plugin must prompt now. If
        // this one fails, the next fails too, and that is reported.
        kubectl.run(&mut runs.raw("get", "/version"), None)?;
        Ok(runs)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.kubectl.command(arguments);
        if let Some(timeout) = self.kubectl.timeout {
            let milliseconds = format!("{}ms", timeout.as_millis().max(1));
            command.arg(flag("request-timeout", milliseconds));
        }
        command
    }

    fn raw(&self, verb: &str, url: &str) -> Command {
        self.command(&[verb, &format!("--raw={}{url}", self.raw_prefix)])
    }

    fn run(&self, mut command: Command, folder: Option<&Path>) -> Result<Output, Trouble> {
        command.arg("--v=6");
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        self.kubectl.run(&mut command, folder)
    }

    /// The body goes in a private file, since it may hold a Secret's values and anyone can see a
    /// command line.
    fn dry_run(&self, request: &Request) -> Result<Output, Trouble> {
        let folder = process::private_folder()?;
        let body = folder.path().join("body.json");
        fs::write(&body, request.body.as_deref().unwrap_or(""))?;
        let command = match request.method.as_str() {
            "POST" => with_file(self.raw("create", &request.url), &body),
            "PUT" => with_file(self.raw("replace", &request.url), &body),
            "PATCH" => self.patch(request, &body)?,
            method => return Err(format!("kubectl cannot send a {method}").into()),
        };
        self.run(command, Some(folder.path()))
    }

    /// There is no `--raw` for a PATCH, so the request is turned back into kubectl's flags.
    fn patch(&self, request: &Request, body: &Path) -> Result<Command, Trouble> {
        let mut command = match request.content_type.as_deref() {
            Some("application/apply-patch+yaml") => self.server_side_apply(request, body),
            Some("application/strategic-merge-patch+json") => {
                self.patch_of_type("strategic", request, body)?
            }
            Some("application/merge-patch+json") => self.patch_of_type("merge", request, body)?,
            Some("application/json-patch+json") => self.patch_of_type("json", request, body)?,
            other => return Err(format!("kubectl cannot send a patch of type {other:?}").into()),
        };
        command.args(["--dry-run=server", "--output=json", "--show-managed-fields"]);
        if let Some(manager) = request.query.get("fieldManager") {
            command.arg(flag("field-manager", manager));
        }
        if let Some(namespace) = request.target.as_ref().and_then(|it| it.namespace.as_ref()) {
            command.arg(flag("namespace", namespace));
        }
        Ok(command)
    }

    fn server_side_apply(&self, request: &Request, body: &Path) -> Command {
        let mut command = with_file(self.command(&["apply", "--server-side"]), body);
        if let Some(force) = request.query.get("force") {
            command.arg(flag("force-conflicts", force));
        }
        let validation = request.query.get("fieldValidation");
        let validation = validation.map_or("Warn", String::as_str).to_lowercase();
        command.arg(flag("validate", validation));
        command
    }

    fn patch_of_type(
        &self,
        patch_type: &str,
        request: &Request,
        body: &Path,
    ) -> Result<Command, Trouble> {
        let target = request.target.as_ref().ok_or("a patch names no object")?;
        let identity = json!({
            "apiVersion": target.api_version,
            "kind": target.kind,
            "metadata": {"name": target.name},
        });
        let identity_file = body.with_file_name("identity.json");
        fs::write(&identity_file, identity.to_string())?;
        let mut command = with_file(self.command(&["patch"]), &identity_file);
        command.arg(flag("type", patch_type));
        command.arg(flag("patch-file", body));
        Ok(command)
    }
}

impl Transport for Runs {
    fn send(&self, request: &Request, _elapsed: Duration) -> Result<Attempt, Trouble> {
        let output = if is_read(request) {
            self.run(self.raw("get", &request.url), None)?
        } else {
            self.dry_run(request)?
        };
        let log = Log::read(&String::from_utf8_lossy(&output.stderr), request);
        if output.status.success() {
            let body = String::from_utf8_lossy(&output.stdout);
            return Ok(Attempt::new(200, body, log.warnings));
        }
        Ok(match log.status_code {
            Some(code) if code >= 300 => Attempt::new(code, log.failure_body(code), log.warnings),
            _ if log.complaint.is_empty() => no_answer("kubectl failed without an error message"),
            _ => no_answer(log.complaint.join("\n")),
        })
    }

    /// kubectl has made its own retries by the time that it fails.
    fn retry_timeout(&self) -> Duration {
        Duration::ZERO
    }
}

fn with_file(mut command: Command, file: &Path) -> Command {
    command.arg(flag("filename", file));
    command
}

/// `/k8s/one` of `https://example.test/k8s/one/`.
fn path_of(server: &str) -> &str {
    let address = server.split_once("://").map_or(server, |(_, rest)| rest);
    let path = address.trim_start_matches(|character| character != '/');
    path.trim_end_matches('/')
}

fn minor_version(kubectl: &Kubectl) -> Result<u32, Trouble> {
    let mut command = kubectl.command(&["version", "--client", "--output=json"]);
    let version: Value = serde_json::from_slice(&kubectl.run(&mut command, None)?.stdout)?;
    let text = version.pointer("/clientVersion/gitVersion");
    let minor = text.and_then(|text| text.as_str()?.split('.').nth(1)?.parse().ok());
    Ok(minor.ok_or("`kubectl version` printed no version")?)
}

/// What kubectl wrote to standard error about one request.
#[derive(Default)]
struct Log {
    /// Of the last response to the request. kubectl retries a 429 by itself.
    status_code: Option<u16>,
    /// The `Status` of a failure, as `StandardErrorMessage` logs it.
    status: Option<Value>,
    /// As the values of `Warning` headers.
    warnings: Vec<String>,
    /// The lines that were meant for a person.
    complaint: Vec<String>,
}

impl Log {
    fn read(stderr: &str, request: &Request) -> Self {
        let mut log = Self::default();
        let mut lines = stderr.lines();
        while let Some(line) = lines.next() {
            if let Some(text) = line.strip_prefix("Warning: ") {
                let quoted = text.replace('\\', "\\\\").replace('"', "\\\"");
                log.warnings.push(format!("299 - \"{quoted}\""));
            } else if !is_log_entry(line) {
                log.complaint.push(line.to_owned());
            } else if line.contains("server response object") {
                let fields: String = lines.by_ref().take_while(|line| *line != "}]").collect();
                log.status = serde_json::from_str(&format!("{{{fields}}}")).ok();
            } else if let Some(code) = status_code_in(line, request) {
                log.status_code = Some(code);
            }
        }
        log
    }

    /// The body that the server sent, as nearly as the log shows it.
    fn failure_body(&self, code: u16) -> String {
        let message = self.complaint.join("\n");
        let mut status = match &self.status {
            Some(status) => status.clone(),
            None => json!({"status": "Failure", "code": code, "message": message}),
        };
        // client-go invents a Status for a body that is not a Status, such as a gateway's 404 page.
        if let Some(cause) = status.pointer("/details/causes/0")
            && cause.get("reason") == Some(&json!("UnexpectedServerResponse"))
        {
            let page = cause.get("message").and_then(Value::as_str);
            return page.unwrap_or(&message).to_owned();
        }
        if let Some(fields) = status.as_object_mut() {
            fields.insert("apiVersion".into(), "v1".into());
            fields.insert("kind".into(), "Status".into());
        }
        status.to_string()
    }
}

/// klog starts an entry with its severity and the date, as in `I0102 15:04:05.000000`.
fn is_log_entry(line: &str) -> bool {
    let Some((first_word, _)) = line.split_once(' ') else {
        return false;
    };
    let date = first_word.strip_prefix(['I', 'W', 'E']);
    date.is_some_and(|date| date.len() == 4 && date.bytes().all(|byte| byte.is_ascii_digit()))
}

/// A response is logged as `GET URL 404 Not Found` or, by newer versions of kubectl, as
/// `verb="GET" url="URL" status="404 Not Found"`. A run that patches logs its reads too.
fn status_code_in(entry: &str, request: &Request) -> Option<u16> {
    let mut words = entry.split([' ', '"']);
    words.find(|word| *word == request.method)?;
    words.find(|word| word.contains("://"))?;
    words
        .find(|word| !matches!(*word, "" | "status="))?
        .parse()
        .ok()
}
