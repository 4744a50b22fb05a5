//! Sends the core's requests to the API server, and brings back the replies.

#[cfg(unix)]
mod proxy;
mod runs;
#[cfg(unix)]
mod socket;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use kubedelta::ffi::{Attempt, ClusterDiff, ClusterSnapshot, Driver, NextStep, SavedState};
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

/// A way to send requests to the API server.
trait Transport: Sync {
    /// A request that fails is an attempt too. An error means that no request can be sent.
    /// `elapsed` is how much of the request's timeout earlier attempts have used.
    fn send(&self, request: &Request, elapsed: Duration) -> Result<Attempt, Trouble>;

    fn retry_timeout(&self) -> Duration;
}

fn no_answer(why: impl Into<String>) -> Attempt {
    Attempt::new(NO_ANSWER, why, Vec::new())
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
        let mut cluster = Self {
            transport: open_transport(kubectl, asks_for_dry_runs)?,
            asks_for_dry_runs,
            failed_login: None,
        };
        let reply = cluster.discover("/version")?;
        if matches!(reply.status, NO_ANSWER | UNAUTHORIZED) {
            cluster.failed_login = Some(reply);
        }
        Ok(cluster)
    }

    pub fn diff(&self, differ: &Differ, deploy: &Deploy) -> Result<Report, Trouble> {
        let progress = Progress::start();
        let retry_timeout = self.transport.retry_timeout();
        let mut diff = ClusterDiff::new(differ, deploy, self.asks_for_dry_runs, retry_timeout);
        loop {
            progress.begin("comparing");
            let requests = diff.next_round()?;
            if requests.is_empty() {
                return Ok(diff.report());
            }
            let task = if requests.iter().all(is_read) {
                "reading the cluster"
            } else {
                "asking for dry runs"
            };
            progress.begin_counting(task, requests.len());
            self.send_round(&requests, &progress, |position, attempt, elapsed| {
                diff.receive(position, attempt, elapsed)
            })?;
        }
    }

    /// With no `namespaces`, all are saved.
    pub fn snapshot(
        &self,
        differ: &Differ,
        namespaces: Vec<String>,
    ) -> Result<SavedState, Trouble> {
        let progress = Progress::start();
        let mut snapshot = ClusterSnapshot::new(differ, namespaces, self.transport.retry_timeout());
        loop {
            let requests = snapshot.next_round()?;
            if requests.is_empty() {
                return Ok(snapshot.finish()?);
            }
            progress.begin_counting("reading the cluster", requests.len());
            self.send_round(&requests, &progress, |position, attempt, elapsed| {
                snapshot.receive(position, attempt, elapsed)
            })?;
        }
    }

    /// Reads a discovery document, such as `/apis`.
    pub fn discover(&self, path: &str) -> Result<Reply, Trouble> {
        let request = discovery_request(path)?;
        let mut driver = Driver::new(self.transport.retry_timeout());
        driver.start_round(std::slice::from_ref(&request))?;
        let started = Instant::now();
        loop {
            let attempt = self.send(&request, started.elapsed())?;
            match driver.receive(0, attempt, started.elapsed())? {
                NextStep::Retry(delay) => thread::sleep(delay),
                NextStep::Done(reply) => return Ok(*reply),
            }
        }
    }

    /// `receive` hands an attempt to the core, which may answer with a wait before the next.
    fn send_round(
        &self,
        requests: &[Request],
        progress: &Progress,
        receive: impl FnMut(usize, Attempt, Duration) -> Result<Option<Duration>, kubedelta::Error>
        + Send,
    ) -> Result<(), Trouble> {
        let (next, receive) = (AtomicUsize::new(0), Mutex::new(receive));
        let work = || -> Result<(), Trouble> {
            loop {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(request) = requests.get(position) else {
                    return Ok(());
                };
                let started = Instant::now();
                let attempt_once = || -> Result<Option<Duration>, Trouble> {
                    let attempt = self.send(request, started.elapsed())?;
                    let mut receive = receive.lock().map_err(|_| "a request was lost")?;
                    Ok(receive(position, attempt, started.elapsed())?)
                };
                while let Some(delay) = attempt_once()? {
                    thread::sleep(delay);
                }
                progress.advance();
            }
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..PARALLEL_REQUESTS).map(|_| scope.spawn(work)).collect();
            for worker in workers {
                worker.join().map_err(|_| "a request was lost")??;
            }
            Ok(())
        })
    }

    fn send(&self, request: &Request, elapsed: Duration) -> Result<Attempt, Trouble> {
        match &self.failed_login {
            Some(login) => Ok(Attempt::new(login.status, &login.body, Vec::new())),
            None => self.transport.send(request, elapsed),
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

fn discovery_request(path: &str) -> Result<Request, Trouble> {
    let request =
        json!({"purpose": "discovery", "method": "GET", "path": path, "query": {}, "url": path});
    Ok(serde_json::from_value(request)?)
}
