//! Answers the core's requests through the user's kubectl, which knows every way of logging in.

mod action;
mod batch;
mod kubectl;
mod refusal;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use kubedelta::{Differ, Input, Options, Reply, Report, Request};

use self::kubectl::Kubectl;
use crate::Trouble;
use crate::arguments::Cluster;
use crate::progress::Progress;

/// Runs of kubectl at one time.
const PARALLEL_RUNS: usize = 4;

pub fn diff(desired: &Input, mut options: Options, flags: &Cluster) -> Result<Report, Trouble> {
    if options.prune == Some(true) {
        return Err("--prune needs --live, with the objects that may be pruned: without it only the manifests' own \
                    objects are read"
            .into());
    }
    let kubectl = Kubectl::new(flags);
    let progress = Progress::start();
    let mut differ = Differ::new(options.clone())?;
    if differ.namespace().is_none()
        && let Some(namespace) = kubectl.namespace()?
    {
        options.namespace = Some(namespace);
        differ = Differ::new(options)?;
    }
    let mut replies = Vec::new();
    loop {
        progress.begin("comparing", 0);
        let requests = differ.requests(desired, &replies, flags.server_dry_run);
        if requests.is_empty() {
            return Ok(differ.diff_replies(desired, &replies));
        }
        let is_dry_run = requests.iter().any(|request| request.method != "GET");
        progress.begin(
            if is_dry_run {
                "asking for dry runs"
            } else {
                "reading the cluster"
            },
            requests.len(),
        );
        replies.extend(answer(&kubectl, &requests, &progress)?);
    }
}

/// A reply to every request, in no particular order.
fn answer(
    kubectl: &Kubectl,
    requests: &[Request],
    progress: &Progress,
) -> Result<Vec<Reply>, Trouble> {
    let batches = batch::group(requests);
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<Reply>, Trouble> {
        let mut replies = Vec::new();
        while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            replies.extend(batch.answer(kubectl)?);
            progress.advance(batch.len());
        }
        Ok(replies)
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..PARALLEL_RUNS).map(|_| scope.spawn(work)).collect();
        let mut replies = Vec::new();
        for worker in workers {
            replies.extend(worker.join().map_err(|_| "a run of kubectl was lost")??);
        }
        Ok(replies)
    })
}
