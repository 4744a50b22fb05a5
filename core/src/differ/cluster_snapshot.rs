//! Saves a cluster's state, for diffs that have no access to the cluster.

use std::time::Duration;

use super::Differ;
use crate::cluster::{
    Attempt, ClusterReader, Driver, Exchange, NextStep, ReplyCache, StateRead, server_version,
};
use crate::model::schema::TypeTable;
use crate::model::value::Arena;
use crate::pipeline::DiffContext;
use crate::{Error, Request, render};

/// A host drives it as it does a [`ClusterDiff`](super::ClusterDiff).
pub struct ClusterSnapshot {
    differ: Differ,
    /// The empty name stands for all namespaces.
    namespaces: Vec<String>,
    driver: Driver,
    replies: ReplyCache,
}

pub struct SavedState {
    /// One YAML document for each list.
    pub yaml: String,
    /// What the user may not read or the server does not have, each with the reason.
    pub left_out: Vec<String>,
}

impl ClusterSnapshot {
    /// With no `namespaces`, all are saved. The `mask` rules of `differ` add to the usual masks.
    pub fn new(differ: &Differ, mut namespaces: Vec<String>, retry_timeout: Duration) -> Self {
        if namespaces.is_empty() {
            namespaces.push(String::new());
        }
        Self {
            differ: differ.clone(),
            namespaces,
            driver: Driver::new(retry_timeout),
            replies: ReplyCache::default(),
        }
    }

    /// The requests to send next, in any order. All of them are reads.
    pub fn next_round(&mut self) -> Result<Vec<Request>, Error> {
        let requests = self.read(|_, _, _, requests| requests);
        self.driver.start_round(&requests)?;
        Ok(requests)
    }

    /// As [`Driver::receive`]. Returns how long to sleep, if the request is to be sent again.
    pub fn receive(
        &mut self,
        position: usize,
        attempt: Attempt,
        elapsed: Duration,
    ) -> Result<Option<Duration>, Error> {
        match self.driver.receive(position, attempt, elapsed)? {
            NextStep::Retry(delay) => return Ok(Some(delay)),
            NextStep::Done(reply) => self.replies.push(*reply),
        }
        Ok(None)
    }

    /// It fails if nothing could be read, or if a read failed in a way that may pass.
    pub fn finish(&self) -> Result<SavedState, Error> {
        self.read(|arena, context, state, _| {
            let mut left_out = Vec::new();
            for failure in &state.failures {
                let message = format!("{} could not be read: {}", failure.what, failure.why);
                if state.values.is_empty() || !matches!(failure.status, 403 | 404) {
                    return Err(Error::Input(message));
                }
                left_out.push(message);
            }
            let lists = context.mask_state(arena, &state.values);
            let documents = Vec::from_iter(lists.map_err(Error::Input)?.iter().map(render::yaml));
            let yaml = documents.join("---\n");
            Ok(SavedState { yaml, left_out })
        })
    }

    /// Reads as far as the replies go. `then` also gets the requests that have no reply yet.
    fn read<T>(
        &self,
        then: impl for<'a> FnOnce(&'a Arena, DiffContext<'a>, StateRead<'a>, Vec<Request>) -> T,
    ) -> T {
        let (arena, no_crds) = (&Arena::new(), TypeTable::new());
        for reply in self.replies.iter() {
            arena.budget().add_input(reply.raw.body.len());
        }
        let settings = &self.differ.settings;
        let mut exchange = Exchange::new(arena, self.replies.iter().collect());
        let asked = server_version(&mut exchange, settings);
        let kube_version = asked.as_ref().unwrap_or(&settings.kube_version);
        let context = self.differ.context(kube_version, &no_crds, None, "default");
        let reader = ClusterReader::new(exchange, settings, context.catalog, "default", None);
        let namespaces = Vec::from_iter(self.namespaces.iter().map(String::as_str));
        let (state, requests) = reader.read_whole_state(&namespaces);
        then(arena, context, state, requests)
    }
}
