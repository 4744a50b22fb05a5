//! A diff against a cluster. The core names the requests, and the host brings back the raw
//! replies. Nothing is kept between rounds, so a host may make them however it likes.

use super::Differ;
use crate::cluster::{Answers, Discovery, Reads, dry_run_request};
use crate::input::read::{Contents, Role, read, read_values};
use crate::model::value::Arena;
use crate::pipeline::{self, Documents};
use crate::{Code, Deploy, Diagnostic, Input, Reply, Report, Request};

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

    /// The diff against a cluster, from the replies to [`Self::requests`]. A 404 is a creation, a
    /// forbidden dry run falls back to the offline prediction and says so, and a failed or missing
    /// read is an error.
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
        let (arena, answers) = (Arena::new(), Answers::new(replies));
        let desired = read(&arena, &deploy.desired, Role::Manifests);
        let discovery = Discovery::new(&self.settings, &desired.documents, &answers);
        let context = self.context(deploy, &discovery.schemas);
        let reads = Reads::new(
            &arena,
            &self.settings,
            context.namespace,
            &discovery,
            &desired,
            &answers,
        );
        let mut requests: Vec<_> = discovery
            .requests
            .iter()
            .cloned()
            .chain(reads.unanswered)
            .collect();
        if !requests.is_empty() || !dry_run {
            return requests;
        }
        let documents = Documents {
            desired,
            live: read_values(&arena, &reads.live, Role::Live),
            dry_runs: Contents::default(),
        };
        pipeline::for_each_write(context, documents, |id, write| {
            requests.extend(dry_run_request(&discovery, id, write));
        });
        requests.retain(|request| answers.to(request).is_none());
        requests
    }

    /// As [`Self::diff_replies`], from the replies to [`Self::deploy_requests`].
    pub fn diff_deploy_replies(&self, deploy: &Deploy<'_>, replies: &[Reply]) -> Report {
        let (arena, answers) = (Arena::new(), Answers::new(replies));
        let desired = read(&arena, &deploy.desired, Role::Manifests);
        let discovery = Discovery::new(&self.settings, &desired.documents, &answers);
        let context = self.context(deploy, &discovery.schemas);
        let reads = Reads::new(
            &arena,
            &self.settings,
            context.namespace,
            &discovery,
            &desired,
            &answers,
        );
        let documents = Documents {
            desired,
            live: read_values(&arena, &reads.live, Role::Live),
            dry_runs: read_values(&arena, &reads.dry_runs, Role::DryRun),
        };
        let mut notes = Vec::new();
        if self.settings.options.prune == Some(true) {
            notes.push(Diagnostic::new(
                Code::UnsupportedSetting,
                "prune needs every live object, and only the manifests' own are read",
                "Give a dump as live.",
            ));
        }
        pipeline::diff(context, documents, notes)
    }
}
