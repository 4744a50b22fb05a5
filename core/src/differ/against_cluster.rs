//! A diff against a cluster. The core names the requests, and the host brings back the raw
//! replies. Nothing is kept between rounds, so a host may make them however it likes.

use super::Differ;
use crate::cluster::{ClusterReader, Exchange, Round, server_release};
use crate::input::read::{Contents, Role, read, read_values};
use crate::model::value::Arena;
use crate::pipeline::{self, Context, Documents};
use crate::{Deploy, Input, Reply, Report, Request};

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
        self.in_a_round(deploy, replies, |arena, context, round, desired| {
            let mut requests = round.unanswered().to_vec();
            if requests.is_empty() && dry_run {
                let documents = documents(arena, deploy, round, desired);
                pipeline::for_each_write(arena, context, documents, |id, write| {
                    requests.extend(round.dry_run(id, write));
                });
            }
            requests
        })
    }

    /// As [`Self::diff_replies`], from the replies to [`Self::deploy_requests`].
    pub fn diff_deploy_replies(&self, deploy: &Deploy<'_>, replies: &[Reply]) -> Report {
        self.in_a_round(deploy, replies, |arena, context, round, desired| {
            let documents = documents(arena, deploy, round, desired);
            pipeline::diff(arena, context, documents, round.snapshot.notes.clone())
        })
    }

    /// Reads the cluster as far as the replies go, and hands the outcome to `then`.
    fn in_a_round<T>(
        &self,
        deploy: &Deploy<'_>,
        replies: &[Reply],
        then: impl for<'a> FnOnce(&'a Arena, Context<'a>, &'a Round<'a>, Contents<'a>) -> T,
    ) -> T {
        let arena = Arena::new();
        for reply in replies {
            arena.budget().add_input(reply.body.len());
        }
        let desired = read(&arena, &deploy.desired, Role::Manifests);
        let previous = pipeline::read_previous(&arena, deploy);
        let namespace = self.default_namespace(deploy, previous.as_ref());

        let mut exchange = Exchange::new(&arena, replies);
        let asked = server_release(&mut exchange, &self.settings);
        let release = asked.as_ref().unwrap_or(&self.settings.release);
        let reader = ClusterReader::new(exchange, &self.settings, release.minor(), namespace);
        let round = reader.read(&desired, previous);
        let context = Context::new(&self.settings, release, &round.schemas, namespace);
        then(&arena, context, &round, desired)
    }
}

fn documents<'a>(
    arena: &'a Arena,
    deploy: &'a Deploy<'a>,
    round: &'a Round<'a>,
    desired: Contents<'a>,
) -> Documents<'a> {
    let snapshot = &round.snapshot;
    let nothing_yet = snapshot.release_is_new.then(Contents::default);
    Documents {
        desired,
        live: Some(read_values(arena, &snapshot.live, Role::Live)),
        dry_runs: read_values(arena, &snapshot.dry_runs, Role::DryRun),
        dry_runs_were_requested: true,
        previous: pipeline::read_previous(arena, deploy).or(nothing_yet),
        inventory: snapshot.inventory.as_ref(),
        absent_namespaces: &snapshot.absent_namespaces,
    }
}
