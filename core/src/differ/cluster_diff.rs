//! A whole diff against a cluster, as the command and the packages make it.

use std::time::Duration;

use super::Differ;
use super::against_cluster::ReplySource;
use super::session_cache::SessionCache;
use crate::cluster::{Attempt, Driver, NextStep, ReplyCache};
use crate::input::MayBeEmpty;
use crate::input::cache::CachedInput;
use crate::input::read::Role;
use crate::{Deploy, Error, Input, Report, Request};

/// Caches the parsed manifests and replies between rounds. A host sends the requests of
/// [`Self::next_round`] and gives each attempt to [`Self::receive`], until a round is empty.
pub struct ClusterDiff {
    differ: Differ,
    deploy: CachedDeploy,
    dry_run: bool,
    driver: Driver,
    replies: ReplyCache,
    cache: SessionCache,
}

struct CachedDeploy {
    desired: CachedInput,
    previous: Option<CachedInput>,
    cluster_state: Option<CachedInput>,
    default_namespace: Option<String>,
    may_be_empty: MayBeEmpty,
}

impl ClusterDiff {
    /// A request is retried only within `retry_timeout` of its first attempt.
    pub fn new(
        differ: &Differ,
        deploy: &Deploy<'_>,
        dry_run: bool,
        retry_timeout: Duration,
    ) -> Self {
        let cached = |role, input: &Input<'_>| {
            let mut cached = CachedInput::new(role);
            cached.set("", input);
            cached.parse_ahead();
            cached
        };
        Self {
            differ: differ.clone(),
            deploy: CachedDeploy {
                desired: cached(Role::Manifests, &deploy.desired),
                previous: deploy
                    .previous
                    .as_ref()
                    .map(|it| cached(Role::Previous, it)),
                cluster_state: deploy
                    .cluster_state
                    .as_ref()
                    .map(|it| cached(Role::ClusterState, it)),
                default_namespace: deploy.default_namespace.clone(),
                may_be_empty: deploy.may_be_empty,
            },
            dry_run,
            driver: Driver::new(retry_timeout),
            replies: ReplyCache::default(),
            cache: SessionCache {
                // There is only one report, so no resource's result is ever reused.
                results: None,
                ..SessionCache::for_a_session()
            },
        }
    }

    /// The requests to send next, in any order. None of them is a write.
    pub fn next_round(&mut self) -> Result<Vec<Request>, Error> {
        let (deploy, replies) = (self.deploy.get(), ReplySource::Cached(&self.replies));
        let requests =
            self.differ
                .requests_with_cache(&deploy, replies, self.dry_run, &mut self.cache);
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

    pub fn report(&mut self) -> Report {
        let (deploy, replies) = (self.deploy.get(), ReplySource::Cached(&self.replies));
        self.differ
            .diff_replies_with_cache(&deploy, replies, &mut self.cache)
    }
}

impl CachedDeploy {
    fn get(&self) -> Deploy<'_> {
        Deploy {
            desired: self.desired.as_input(),
            previous: self.previous.as_ref().map(CachedInput::as_input),
            cluster_state: self.cluster_state.as_ref().map(CachedInput::as_input),
            default_namespace: self.default_namespace.clone(),
            may_be_empty: self.may_be_empty,
            ..Deploy::default()
        }
    }
}
