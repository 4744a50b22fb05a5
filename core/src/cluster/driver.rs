//! Decides what may be sent to a cluster, and what is sent again. A host only sends and sleeps.

use std::time::Duration;

use serde::Deserialize;

use super::{Reply, Request};
use crate::error::Error;

/// As many as client-go makes.
const MAX_RETRIES: u8 = 10;
/// What the API server asks for when it throttles. A page on another origin cannot read the header.
const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);

/// What came of sending a request once.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// The HTTP status, or 0 where there was no answer and `body` says why.
    pub status: u16,
    #[serde(default)]
    pub body: String,
    /// The values of the `Warning` headers.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The value of the `Retry-After` header.
    pub retry_after: Option<String>,
    /// The other end closed the connection, as a load balancer does with an idle one.
    #[serde(default)]
    pub connection_lost: bool,
}

impl Attempt {
    pub fn new(status: u16, body: impl Into<String>, warnings: Vec<String>) -> Self {
        Self {
            status,
            body: body.into(),
            warnings,
            ..Self::default()
        }
    }

    /// The wait before another attempt, if that may do better. This follows client-go's `checkWait`.
    fn retry_delay(&self) -> Option<Duration> {
        let seconds = self.retry_after.as_ref().and_then(|it| it.parse().ok());
        let retry_after = seconds.map(Duration::from_secs);
        match self.status {
            0 if self.connection_lost => Some(Duration::ZERO),
            429 => retry_after.or(Some(DEFAULT_RETRY_AFTER)),
            500.. => retry_after,
            _ => None,
        }
    }
}

/// What a host does after an attempt.
pub enum NextStep {
    /// Sleep this long, and send the request again.
    Retry(Duration),
    Done(Box<Reply>),
}

/// Sees one round of requests at a time through to their replies.
pub struct Driver {
    /// No retry starts later than this after a request's first attempt.
    retry_timeout: Duration,
    round: Vec<PendingRequest>,
}

struct PendingRequest {
    /// Its reply, with no status or body yet.
    blank_reply: Reply,
    retries: u8,
}

impl Driver {
    pub fn new(retry_timeout: Duration) -> Self {
        Self {
            retry_timeout,
            round: Vec::new(),
        }
    }

    /// Fails if any of the requests is a write. The core never makes one, but the promise matters
    /// enough to be checked on the way out.
    pub fn start_round(&mut self, requests: &[Request]) -> Result<(), Error> {
        self.round.clear();
        if let Some(Request { method, path, .. }) = requests.iter().find(|it| is_write(it)) {
            return Err(Error::Input(format!(
                "refusing to send {method} {path}, which is not a dry run"
            )));
        }
        self.round
            .extend(requests.iter().map(|request| PendingRequest {
                blank_reply: Reply::new(request, 0, "", Vec::new()),
                retries: 0,
            }));
        Ok(())
    }

    /// Takes an attempt at the request in this position of the round. `elapsed` is the time since
    /// its first attempt began. No request changes the cluster, so any of them can be sent again.
    pub fn receive(
        &mut self,
        position: usize,
        attempt: Attempt,
        elapsed: Duration,
    ) -> Result<NextStep, Error> {
        let Some(request) = self.round.get_mut(position) else {
            return Err(Error::Input(format!("the round has no request {position}")));
        };
        if let Some(delay) = attempt.retry_delay()
            && request.retries < MAX_RETRIES
            && elapsed.saturating_add(delay) < self.retry_timeout
        {
            request.retries += 1;
            return Ok(NextStep::Retry(delay));
        }
        Ok(NextStep::Done(Box::new(Reply {
            status: attempt.status,
            body: attempt.body,
            warnings: attempt.warnings,
            ..request.blank_reply.clone()
        })))
    }
}

/// Hosts send `url`, so `query` proves nothing.
fn is_write(request: &Request) -> bool {
    let sent = request.url.split('#').next().unwrap_or("");
    let query = sent.split_once('?').map_or("", |(_, query)| query);
    request.method != "GET" && !query.split('&').any(|it| it == "dryRun=All")
}
