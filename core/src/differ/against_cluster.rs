//! A diff against a cluster. The core names the requests, and the host brings back the raw
//! replies. Nothing is kept between rounds, so a host may make them however it likes.

use super::Differ;
use super::kept::Kept;
use crate::cluster::{ClusterReader, Exchange, HeldReplies, Round, server_release};
use crate::input::held::Stamp;
use crate::input::read::{Contents, Role, read, read_values};
use crate::model::budget::Budget;
use crate::model::value::Arena;
use crate::pipeline::{self, Context, Documents, Memory};
use crate::{Deploy, Input, Reply, Report, Request};

#[derive(Clone, Copy)]
pub(super) enum Replies<'a> {
    Given(&'a [Reply]),
    Held(&'a HeldReplies),
}

/// A cluster, as far as the replies tell of it.
struct Reading<'a> {
    arena: &'a Arena,
    context: Context<'a>,
    round: &'a Round<'a>,
    /// This gives the documents of a diff, which a round that still has requests does not need.
    documents: Box<dyn FnOnce() -> Documents<'a> + 'a>,
    memory: Option<&'a mut Memory>,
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
        self.requests_keeping(
            deploy,
            Replies::Given(replies),
            dry_run,
            &mut Kept::default(),
        )
    }

    /// As [`Self::diff_replies`], from the replies to [`Self::deploy_requests`].
    pub fn diff_deploy_replies(&self, deploy: &Deploy<'_>, replies: &[Reply]) -> Report {
        self.diff_replies_keeping(deploy, Replies::Given(replies), &mut Kept::default())
    }

    pub(super) fn requests_keeping(
        &self,
        deploy: &Deploy<'_>,
        replies: Replies<'_>,
        dry_run: bool,
        kept: &mut Kept,
    ) -> Vec<Request> {
        self.in_a_round(deploy, replies, kept, |reading| {
            let round = reading.round;
            let mut requests = round.unanswered().to_vec();
            if requests.is_empty() && dry_run {
                let documents = (reading.documents)();
                pipeline::for_each_write(reading.arena, reading.context, documents, |id, write| {
                    requests.extend(round.dry_run(id, write));
                });
            }
            requests
        })
    }

    pub(super) fn diff_replies_keeping(
        &self,
        deploy: &Deploy<'_>,
        replies: Replies<'_>,
        kept: &mut Kept,
    ) -> Report {
        self.in_a_round(deploy, replies, kept, |reading| {
            let (documents, notes) = ((reading.documents)(), reading.round.snapshot.notes.clone());
            pipeline::diff(
                reading.arena,
                reading.context,
                documents,
                notes,
                reading.memory,
            )
        })
    }

    /// Reads the cluster as far as the replies go, and hands the outcome to `then`.
    fn in_a_round<T>(
        &self,
        deploy: &Deploy<'_>,
        replies: Replies<'_>,
        kept: &mut Kept,
        then: impl for<'a> Fn(Reading<'a>) -> T,
    ) -> T {
        Budget::run(|budget| self.read_cluster(budget, deploy, replies, kept, &then))
    }

    fn read_cluster<T>(
        &self,
        budget: &Budget,
        deploy: &Deploy<'_>,
        replies: Replies<'_>,
        kept: &mut Kept,
        then: impl for<'a> FnOnce(Reading<'a>) -> T,
    ) -> T {
        let (replies, bodies, stamp) = match replies {
            Replies::Given(replies) => (replies, &[][..], None),
            Replies::Held(held) => (held.replies(), held.bodies(), Some(held.stamp)),
        };
        let arena = &Arena::within(budget);
        for reply in replies {
            budget.add_input(reply.body.len());
        }
        let desired = read(arena, &deploy.desired, Role::Manifests);
        let previous = pipeline::read_previous(arena, deploy);
        let namespace = self.default_namespace(deploy, previous.as_ref());
        kept.crds
            .update(desired.documents.iter(), kept.memory.as_mut());

        let mut exchange = Exchange::new(arena, replies, bodies);
        let asked = server_release(&mut exchange, &self.settings);
        let release = asked.as_ref().unwrap_or(&self.settings.release);
        let mut context = self.context(release, &kept.crds.table, kept.schemas.as_ref(), namespace);
        let (catalog, records) = (context.catalog, kept.records.as_ref());
        let reader = ClusterReader::new(exchange, &self.settings, catalog, namespace, records);
        let round = &reader.read(&desired, previous);
        context.catalog.fetched = round.fetched_schemas();

        let snapshot = &round.snapshot;
        let documents = Box::new(move || Documents {
            desired,
            live: Some(stamped(
                read_values(arena, &snapshot.live, Role::Live),
                stamp,
            )),
            dry_runs: stamped(read_values(arena, &snapshot.dry_runs, Role::DryRun), stamp),
            dry_runs_were_requested: true,
            previous: pipeline::read_previous(arena, deploy)
                .or(snapshot.release_is_new.then(Contents::default)),
            inventory: snapshot.inventory.as_ref(),
            absent_namespaces: &snapshot.absent_namespaces,
            records,
        });
        then(Reading {
            arena,
            context,
            round,
            documents,
            memory: kept.memory.as_mut(),
        })
    }
}

/// Stamps what came from a session's replies. While those stay, a manifest has only one dry run,
/// but its live object may come from a list or from a read of its own. The held bodies never move,
/// so an address tells those two apart.
fn stamped(mut contents: Contents<'_>, stamp: Option<Stamp>) -> Contents<'_> {
    let Some(stamp) = stamp else {
        return contents;
    };
    for live in &mut contents.documents {
        let address = live.value.field("metadata").entries().as_ptr().addr();
        live.origin.set_stamp(Some(stamp.numbered(address)));
    }
    for dry_run in contents
        .replies
        .iter_mut()
        .flat_map(|reply| &mut reply.body)
    {
        dry_run.origin.set_stamp(Some(stamp));
    }
    contents
}
