//! A diff against a cluster. The core names the requests, and the host brings back the raw
//! replies. These functions have no state, so a host may make the rounds however it likes.

use super::Differ;
use super::session_cache::SessionCache;
use crate::cluster::{
    ClusterReader, Exchange, ParsedReply, ReplyCache, RoundResult, server_version,
};
use crate::deployer::{Applications, applications_among};
use crate::input::StateInput;
use crate::input::cache::Stamp;
use crate::input::read::{Contents, Role, read, read_values};
use crate::model::budget::Budget;
use crate::model::value::Arena;
use crate::pipeline::{self, DiffContext, Documents, ResultCache};
use crate::{Deploy, Input, Reply, Report, Request};

#[derive(Clone, Copy)]
pub(super) enum ReplySource<'a> {
    Given(&'a [Reply]),
    Cached(&'a ReplyCache),
}

/// What a round passes to the pipeline.
struct RoundOutput<'a> {
    arena: &'a Arena,
    context: DiffContext<'a>,
    round: &'a RoundResult<'a>,
    /// This gives the documents of a diff, which a round that still has requests does not need.
    documents: Box<dyn FnOnce() -> Documents<'a> + 'a>,
    results: Option<&'a mut ResultCache>,
}

impl Differ {
    /// The next round of requests that a diff against a cluster needs, given all replies so far.
    /// Send them in any order, and ask again until there are none. None of them changes the
    /// cluster.
    pub fn requests<'a>(
        &self,
        desired: impl Into<Input<'a>>,
        replies: &[Reply],
        dry_run: bool,
    ) -> Vec<Request> {
        self.deploy_requests(&Deploy::new(desired), replies, dry_run)
    }

    /// The diff against a cluster, from the replies to [`Self::requests`]. An absent object is a
    /// creation, a forbidden dry run falls back to the offline prediction and says so, and a failed
    /// or missing read of an object is an error.
    pub fn diff_replies<'a>(&self, desired: impl Into<Input<'a>>, replies: &[Reply]) -> Report {
        self.diff_deploy_replies(&Deploy::new(desired), replies)
    }

    /// As [`Self::requests`], for a deploy that has more than its manifests. Its live objects and
    /// dry runs are not used, since they come from the cluster.
    pub fn deploy_requests(
        &self,
        deploy: &Deploy<'_>,
        replies: &[Reply],
        dry_run: bool,
    ) -> Vec<Request> {
        self.requests_with_cache(
            deploy,
            ReplySource::Given(replies),
            dry_run,
            &mut SessionCache::default(),
        )
    }

    /// As [`Self::diff_replies`], from the replies to [`Self::deploy_requests`].
    pub fn diff_deploy_replies(&self, deploy: &Deploy<'_>, replies: &[Reply]) -> Report {
        self.diff_replies_with_cache(
            deploy,
            ReplySource::Given(replies),
            &mut SessionCache::default(),
        )
    }

    pub(super) fn requests_with_cache(
        &self,
        deploy: &Deploy<'_>,
        replies: ReplySource<'_>,
        dry_run: bool,
        cache: &mut SessionCache,
    ) -> Vec<Request> {
        self.run_round(deploy, replies, cache, |output| {
            let round = output.round;
            let mut requests = round.unanswered().to_vec();
            if requests.is_empty() && dry_run {
                let documents = (output.documents)();
                pipeline::for_each_write(output.arena, output.context, documents, |id, write| {
                    requests.extend(round.dry_run(id, write));
                });
            }
            requests
        })
    }

    pub(super) fn diff_replies_with_cache(
        &self,
        deploy: &Deploy<'_>,
        replies: ReplySource<'_>,
        cache: &mut SessionCache,
    ) -> Report {
        self.run_round(deploy, replies, cache, |output| {
            let (documents, diagnostics) = (
                (output.documents)(),
                output.round.snapshot.diagnostics.clone(),
            );
            pipeline::diff(
                output.arena,
                output.context,
                documents,
                diagnostics,
                output.results,
            )
        })
    }

    /// Reads the cluster as far as the replies go, and hands the result to `then`.
    fn run_round<T>(
        &self,
        deploy: &Deploy<'_>,
        replies: ReplySource<'_>,
        cache: &mut SessionCache,
        then: impl for<'a> Fn(RoundOutput<'a>) -> T,
    ) -> T {
        Budget::run(|budget| self.read_cluster(budget, deploy, replies, cache, &then))
    }

    fn read_cluster<T>(
        &self,
        budget: &Budget,
        deploy: &Deploy<'_>,
        replies: ReplySource<'_>,
        cache: &mut SessionCache,
        then: impl for<'a> FnOnce(RoundOutput<'a>) -> T,
    ) -> T {
        let arena = &Arena::within(budget);
        let parse = |reply| ParsedReply::new(arena, reply, None);
        let (replies, stamp): (Vec<_>, _) = match replies {
            ReplySource::Given(replies) => (replies.iter().map(parse).collect(), None),
            ReplySource::Cached(replies) => (replies.iter().collect(), Some(replies.stamp)),
        };
        for reply in &replies {
            budget.add_input(reply.raw.body.len());
        }
        let desired = read(arena, &deploy.desired, Role::Manifests);
        let previous = pipeline::read_previous(arena, deploy);
        let given_state = StateInput::given(arena, deploy);
        let namespace = self.default_namespace(deploy, previous.as_ref());
        cache.crds.update(
            None,
            &Vec::from_iter(given_state.iter().map(|it| &it.contents)),
            &desired,
            cache.results.as_mut(),
        );

        let mut exchange = Exchange::new(arena, replies);
        let asked = server_version(&mut exchange, &self.settings);
        let kube_version = asked.as_ref().unwrap_or(&self.settings.kube_version);
        let mut context = self.context(
            kube_version,
            &cache.crds.table,
            cache.schemas.as_ref(),
            namespace,
        );
        let (catalog, release_cache) = (context.catalog, cache.release_cache.as_ref());
        let reader =
            ClusterReader::new(exchange, &self.settings, catalog, namespace, release_cache);
        let (default, in_config) = (&self.settings.deployer, &self.settings.applications);
        let manifests = [&desired].into_iter().chain(&previous);
        let manifests = Vec::from_iter(manifests.flat_map(|it| &it.documents));
        let among_manifests = applications_among(arena, default, in_config, &manifests, &[]);
        let applications = Applications::new(default, namespace, in_config, &among_manifests);
        let round = &reader.read(applications, &desired, previous, given_state.is_none());
        context.catalog.fetched = round.fetched_schemas();

        let snapshot = &round.snapshot;
        let documents = Box::new(move || Documents {
            desired,
            live: Some(stamped(
                read_values(arena, &snapshot.live, Role::Live),
                stamp,
                &snapshot.listed_stamps,
            )),
            dry_runs: stamped(
                read_values(arena, &snapshot.dry_runs, Role::DryRun),
                stamp,
                &[],
            ),
            dry_runs_were_requested: true,
            previous: pipeline::read_previous(arena, deploy),
            cluster_state: given_state.unwrap_or_else(|| StateInput {
                contents: read_values(arena, &snapshot.state.values, Role::ClusterState),
                unread: Vec::from_iter(snapshot.state.failures.iter().map(|it| it.what.as_str())),
            }),
            may_be_empty: deploy.may_be_empty,
            applications_in_cluster: &snapshot.applications,
            related: Some(&snapshot.related),
            absent_namespaces: &snapshot.absent_namespaces,
            release_cache,
        });
        then(RoundOutput {
            arena,
            context,
            round,
            documents,
            results: cache.results.as_mut(),
        })
    }
}

/// Stamps what came from cached replies. While the cache's `stamp` is the same, a manifest has only
/// one dry run and one object that was read by name. A listed object has a stamp of its own.
fn stamped<'a>(
    mut contents: Contents<'a>,
    stamp: Option<Stamp>,
    listed_stamps: &[Option<Stamp>],
) -> Contents<'a> {
    // The counts differ if a listed item was not one object. Without stamps nothing is reused.
    if contents.documents.len() == listed_stamps.len() {
        for (listed, stamp) in contents.documents.iter_mut().zip(listed_stamps) {
            listed.origin.set_stamp(*stamp);
        }
    }
    for object in contents.replies.iter_mut().flat_map(|it| &mut it.body) {
        object.origin.set_stamp(stamp);
    }
    contents
}
