//! Sends the core's requests to the API server, and brings back the replies.

#[cfg(unix)]
mod proxy;
mod runs;
#[cfg(unix)]
mod socket;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use kubedelta::{Deploy, Differ, Reply, Report, Request};
use serde_json::json;

use self::runs::Runs;
use crate::Trouble;
use crate::kubectl::Kubectl;
use crate::progress::Progress;

const PARALLEL_REQUESTS: usize = 8;

/// The status that the core takes to mean that the server did not answer.
const NO_ANSWER: u16 = 0;
const UNAUTHORIZED: u16 = 401;

/// A way to the server.
trait Transport: Sync {
    /// A request that fails is a reply too. Trouble means that none can be sent.
    fn send(&self, request: &Request) -> Result<Reply, Trouble>;
}

fn no_answer(request: &Request, why: impl Into<String>) -> Reply {
    Reply::new(request, NO_ANSWER, why, Vec::new())
}

pub struct Cluster {
    transport: Box<dyn Transport>,
    asks_for_dry_runs: bool,
    /// The reply to the first request, if it showed that no other can succeed.
    failed_login: Option<Reply>,
}

impl Cluster {
    /// The first request goes alone and with no progress shown, since a credential plugin may
    /// prompt for it. If it fails, nobody is prompted or kept waiting again for each object.
    pub fn connect(kubectl: &Kubectl, asks_for_dry_runs: bool) -> Result<Self, Trouble> {
        let transport = open_transport(kubectl, asks_for_dry_runs)?;
        let reply = transport.send(&discovery_request("/version")?)?;
        let has_failed = matches!(reply.status, NO_ANSWER | UNAUTHORIZED);
        Ok(Self {
            transport,
            asks_for_dry_runs,
            failed_login: has_failed.then_some(reply),
        })
    }

    pub fn diff(&self, differ: &Differ, deploy: &Deploy) -> Result<Report, Trouble> {
        let progress = Progress::start();
        let mut replies = Vec::new();
        loop {
            progress.begin("comparing");
            let requests = differ.deploy_requests(deploy, &replies, self.asks_for_dry_runs);
            if requests.is_empty() {
                return Ok(differ.diff_deploy_replies(deploy, &replies));
            }
            let task = if requests.iter().all(is_read) {
                "reading the cluster"
            } else {
                "asking for dry runs"
            };
            progress.begin_counting(task, requests.len());
            replies.extend(self.send_all(&requests, &progress)?);
        }
    }

    /// Reads a discovery document, such as `/apis`.
    pub fn discover(&self, path: &str) -> Result<Reply, Trouble> {
        self.send(&discovery_request(path)?)
    }

    /// A reply to every request, in no particular order.
    fn send_all(&self, requests: &[Request], progress: &Progress) -> Result<Vec<Reply>, Trouble> {
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<Reply>, Trouble> {
            let mut replies = Vec::new();
            while let Some(request) = requests.get(next.fetch_add(1, Ordering::Relaxed)) {
                replies.push(self.send(request)?);
                progress.advance();
            }
            Ok(replies)
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..PARALLEL_REQUESTS).map(|_| scope.spawn(work)).collect();
            let mut replies = Vec::new();
            for worker in workers {
                let outcome = worker.join().map_err(|_| "a request was lost")?;
                replies.extend(outcome?);
            }
            Ok(replies)
        })
    }

    fn send(&self, request: &Request) -> Result<Reply, Trouble> {
        // The core never asks for a write. The promise matters enough to check it twice.
        if !is_read(request) && !is_dry_run(request) {
            let Request { method, path, .. } = request;
            return Err(format!("refusing to send {method} {path}, which is no dry run").into());
        }
        match &self.failed_login {
            Some(login) => Ok(Reply::new(request, login.status, &login.body, Vec::new())),
            None => self.transport.send(request),
        }
    }
}

#[cfg(unix)]
fn open_transport(kubectl: &Kubectl, dry_runs: bool) -> Result<Box<dyn Transport>, Trouble> {
    if let Some(proxy) = proxy::Proxy::start(kubectl, dry_runs)? {
        return Ok(Box::new(proxy));
    }
    let runs = Runs::start(kubectl)?;
    crate::output::say("kubectl proxy opened no Unix socket, so kubectl is run for each request");
    Ok(Box::new(runs))
}

#[cfg(not(unix))]
fn open_transport(kubectl: &Kubectl, _dry_runs: bool) -> Result<Box<dyn Transport>, Trouble> {
    Ok(Box::new(Runs::start(kubectl)?))
}

fn is_read(request: &Request) -> bool {
    request.method == "GET"
}

fn is_dry_run(request: &Request) -> bool {
    let mut parameters = request.url.split(['?', '&']).skip(1);
    parameters.any(|parameter| parameter == "dryRun=All")
}

fn discovery_request(path: &str) -> Result<Request, Trouble> {
    let request =
        json!({"purpose": "discovery", "method": "GET", "path": path, "query": {}, "url": path});
    Ok(serde_json::from_value(request)?)
}
