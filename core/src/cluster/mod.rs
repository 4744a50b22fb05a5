//! The requests that a diff makes of a cluster, and what their replies mean.

mod discovery;
mod message;

use std::collections::HashSet;

use self::discovery::Endpoint;
pub use self::discovery::{Answers, Discovery};
pub use self::message::{Purpose, Reply, Request, Target};
use crate::deployer::WriteRequest;
use crate::input::read::Contents;
use crate::model::Identity;
use crate::model::value::{Arena, Value, sorted_map};
use crate::options::Settings;

/// What the replies so far say about each manifest, in the form that a diff takes.
#[derive(Default)]
pub struct Reads<'a> {
    pub live: Vec<Value<'a>>,
    pub dry_runs: Vec<Value<'a>>,
    pub unanswered: Vec<Request>,
}

impl<'a> Reads<'a> {
    pub fn new(
        arena: &'a Arena,
        settings: &Settings,
        namespace: &'a str,
        discovery: &'a Discovery,
        manifests: &Contents<'a>,
        answers: &Answers<'a>,
    ) -> Self {
        let mut reads = Self::default();
        let mut targets = HashSet::new();
        for manifest in &manifests.documents {
            let id = Identity::of_object(manifest.value).or_namespace(namespace);
            if settings.leaves_out(manifest.value).is_none()
                && manifest.check_identity().is_ok()
                && targets.insert((id.api_version, id.key()))
            {
                reads.add(arena, &id, discovery.endpoint(&id), answers);
            }
        }
        reads
    }

    fn add(
        &mut self,
        arena: &'a Arena,
        id: &Identity<'a>,
        endpoint: Option<Result<&Endpoint, &'a str>>,
        answers: &Answers<'a>,
    ) {
        let target = sorted_map(
            arena,
            &[
                ("apiVersion", id.api_version.into()),
                ("kind", id.kind.into()),
                ("namespace", id.namespace.into()),
                ("name", id.name.into()),
            ],
        );
        let envelope = |reply: &'a Reply| {
            let warnings = Value::list(arena, reply.warnings.iter().map(|text| Value::Str(text)));
            sorted_map(
                arena,
                &[
                    ("for", target),
                    ("status", i64::from(reply.status).into()),
                    ("body", Value::Str(&reply.body)),
                    ("warnings", warnings),
                ],
            )
        };
        let failure = |why: &'a str| {
            sorted_map(
                arena,
                &[("for", target), ("status", 0.into()), ("body", why.into())],
            )
        };
        const UNANSWERED: &str = "a request for it has no reply";

        let endpoint = match endpoint {
            Some(Ok(endpoint)) => endpoint,
            Some(Err(why)) => return self.live.push(failure(why)),
            None => return self.live.push(failure(UNANSWERED)),
        };
        let Some(get) = endpoint.request(Purpose::Live, "GET", id) else {
            return self.live.push(failure("its name cannot be part of a URL"));
        };
        self.live.push(
            answers
                .to(&get)
                .map_or_else(|| failure(UNANSWERED), envelope),
        );
        for method in ["PATCH", "POST"] {
            let request = endpoint.request(Purpose::DryRun, method, id);
            self.dry_runs.extend(
                request
                    .and_then(|request| answers.to(&request))
                    .map(envelope),
            );
        }
        self.unanswered
            .extend(answers.to(&get).is_none().then_some(get));
    }
}

/// What the applier would send, as a dry run.
pub fn dry_run_request(
    discovery: &Discovery,
    id: &Identity<'_>,
    write: &WriteRequest<'_>,
) -> Option<Request> {
    let force = write.force.then_some(("force", "true"));
    let query = [("dryRun", "All"), ("fieldManager", write.field_manager)]
        .into_iter()
        .chain(force);
    let request = discovery
        .endpoint(id)?
        .ok()?
        .request(Purpose::DryRun, write.method, id)?
        .with_query(query);
    Some(Request {
        content_type: Some(write.content_type.into()),
        body: Some(write.body.to_text()),
        manifest: write.manifest.map(Value::to_text),
        ..request
    })
}
