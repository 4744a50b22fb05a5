//! Talking to a cluster without doing I/O: the core names the requests, and the host brings back the raw replies.
//! Nothing is kept between rounds, so a host may make them however and whenever it likes.

mod discovery;
mod message;

use std::collections::HashSet;

use serde_json::json;

use self::discovery::{Answers, Endpoint, Survey};
pub use self::message::{Purpose, Reply, Request, Target};
use crate::config::Settings;
use crate::pair::Pairing;
use crate::pipeline::{self, Case};
use crate::predict::{as_sent, client_patch};
use crate::read::{Contents, Identity, Role, read};
use crate::schema::Table;
use crate::value::Arena;
use crate::{Apply, Code, Diagnostic, Differ, Input, Report};

impl Differ {
    /// The next round of requests that a diff against a cluster needs, given all replies so far. Send them in any
    /// order, and ask again until there are none. None of them changes the cluster.
    pub fn requests<'a>(
        &self,
        desired: impl Into<Input<'a>>,
        replies: &[Reply],
        dry_run: bool,
    ) -> Vec<Request> {
        let (arena, desired, answers) = (Arena::new(), desired.into(), Answers::new(replies));
        let mut manifests = read(&arena, &desired, Role::Manifests);
        let survey = Survey::new(&self.settings, &manifests.documents, &answers);
        pipeline::take_hooks(&self.settings, &mut manifests, &mut Vec::new());
        let progress = Progress::new(&self.settings, &survey, &manifests, &answers);
        let waiting: Vec<_> = survey
            .requests
            .iter()
            .cloned()
            .chain(progress.unanswered)
            .collect();
        if !waiting.is_empty() || !dry_run {
            return waiting;
        }

        let catalog = survey.catalog(&self.settings);
        let live = read(&arena, &progress.live, Role::Live);
        let pairs = Pairing::new(catalog, self.settings.namespace())
            .pair(manifests, live, Contents::default())
            .pairs;
        let requests = pairs.iter().filter(|pair| !pair.failed).filter_map(|pair| {
            let endpoint = survey.endpoint(&pair.manifest.id)?.ok()?;
            let (scratch, mut inferred) = (Arena::new(), Table::new());
            dry_run_request(
                &Case::new(&self.settings, catalog, &scratch, &mut inferred, pair),
                endpoint,
            )
        });
        requests
            .filter(|request| answers.to(request).is_none())
            .collect()
    }

    /// The diff against a cluster, from the replies to [`Self::requests`]. A 404 is a creation, a forbidden dry run
    /// falls back to the offline prediction and says so, and a failed or missing read is an error.
    pub fn diff_replies<'a>(&self, desired: impl Into<Input<'a>>, replies: &[Reply]) -> Report {
        let (arena, desired, answers) = (Arena::new(), desired.into(), Answers::new(replies));
        let manifests = read(&arena, &desired, Role::Manifests);
        let survey = Survey::new(&self.settings, &manifests.documents, &answers);
        let progress = Progress::new(&self.settings, &survey, &manifests, &answers);
        let (live, dry_runs) = (
            read(&arena, &progress.live, Role::Live),
            read(&arena, &progress.dry_runs, Role::DryRun),
        );

        let mut notes = Vec::new();
        if self.settings.options.prune == Some(true) {
            let (message, help) = (
                "prune needs every live object, and only the manifests' own are read",
                "Give a dump as live.",
            );
            notes.push(Diagnostic::new(Code::UnsupportedSetting, message, help));
        }
        pipeline::report(
            &self.settings,
            survey.catalog(&self.settings),
            [manifests, live, dry_runs],
            notes,
        )
    }
}

/// What the replies so far say about each manifest, in the form that a diff takes.
#[derive(Default)]
struct Progress {
    live: Input<'static>,
    dry_runs: Input<'static>,
    unanswered: Vec<Request>,
}

impl Progress {
    fn new(
        settings: &Settings,
        survey: &Survey,
        manifests: &Contents<'_>,
        answers: &Answers<'_>,
    ) -> Self {
        let mut progress = Self::default();
        let mut targets = HashSet::new();
        for manifest in manifests
            .documents
            .iter()
            .filter(|manifest| !pipeline::is_hook(settings, manifest.value))
        {
            let id = Identity::of(manifest.value, manifest.value.field("metadata"));
            let namespace = if id.namespace.is_empty() {
                settings.namespace()
            } else {
                id.namespace
            };
            let id = Identity { namespace, ..id };
            if manifest.check_identity().is_ok()
                && targets.insert((id.api_version, id.kind, id.namespace, id.name))
            {
                progress.add(&id, survey.endpoint(&id), answers);
            }
        }
        progress
    }

    fn add(
        &mut self,
        id: &Identity<'_>,
        endpoint: Option<Result<&Endpoint, &str>>,
        answers: &Answers<'_>,
    ) {
        let envelope = |reply: &Reply| json!({"for": Target::of(id, true), "status": reply.status, "body": reply.body, "warnings": reply.warnings});
        let failure = |why: &str| json!({"for": Target::of(id, true), "status": 0, "body": why});
        const UNANSWERED: &str = "a request for it has no reply";

        let endpoint = match endpoint {
            Some(Ok(endpoint)) => endpoint,
            Some(Err(why)) => return self.live.push_value(failure(why)),
            None => return self.live.push_value(failure(UNANSWERED)),
        };
        let Some(get) = endpoint.request(Purpose::Live, "GET", id) else {
            return self
                .live
                .push_value(failure("its name cannot be part of a URL"));
        };
        self.live.push_value(
            answers
                .to(&get)
                .map_or_else(|| failure(UNANSWERED), envelope),
        );
        let dry_runs = ["PATCH", "POST"]
            .into_iter()
            .filter_map(|method| endpoint.request(Purpose::DryRun, method, id));
        dry_runs
            .filter_map(|request| answers.to(&request))
            .for_each(|reply| self.dry_runs.push_value(envelope(reply)));
        self.unanswered
            .extend(answers.to(&get).is_none().then_some(get));
    }
}

/// What the applier would send, as a dry run. A server-side apply is forced, as the offline prediction is.
fn dry_run_request(case: &Case<'_>, endpoint: &Endpoint) -> Option<Request> {
    let Case {
        subject,
        applier,
        pair,
        ..
    } = case;
    let manifest = as_sent(subject, applier);
    let (method, (content_type, body)) = match (applier.apply, subject.live) {
        (Apply::Server, _) => ("PATCH", ("application/apply-patch+yaml", manifest)),
        (Apply::Client, Some(live)) => ("PATCH", client_patch(subject, applier, live)),
        (Apply::Client, None) => ("POST", ("application/json", manifest)),
    };
    let force = (applier.apply == Apply::Server).then_some(("force", "true"));
    let query = [("dryRun", "All"), ("fieldManager", applier.name)]
        .into_iter()
        .chain(force);
    let request = endpoint
        .request(Purpose::DryRun, method, &pair.manifest.id)?
        .with_query(query);
    let is_helms_patch =
        applier.apply == Apply::Client && applier.helm_entry(subject.managers).is_some();
    let manifest = (!is_helms_patch).then(|| manifest.to_text());
    Some(Request {
        content_type: Some(content_type.into()),
        body: Some(body.to_text()),
        manifest,
        ..request
    })
}
