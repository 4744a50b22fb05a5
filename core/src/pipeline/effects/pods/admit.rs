//! Sends a workload's pod and claims through the server.

use super::rollout::Rollout;
use super::template;
use crate::apiserver::{ApiServer, Charge, Moment, Operation, REFUSAL_SUFFIX, Request};
use crate::model::path::{Id, Path, Step};
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{Finding, Identity, ObjectKey};
use crate::pipeline::effects::transition::Transition;
use crate::pipeline::effects::workload::ordinals;
use crate::report::Code;

/// A StatefulSet's claims are looked up one by one, so only this many of its pods' are.
const MAX_CLAIM_LOOKUPS: usize = 100;

/// What the server makes of an object that a controller creates.
pub struct Admitted<'a> {
    pub refusal: Option<Refusal<'a>>,
    /// What admission could not know.
    pub unknown: Vec<&'a str>,
    pub charges: Vec<Charge>,
}

pub struct Refusal<'a> {
    /// The first reason. Its path, if it has one, is in the workload.
    pub finding: Finding<'a>,
    /// The path of the template in the workload.
    pub template: Path<'a>,
    pub other_reasons: usize,
    /// The object that has the rule, if a plugin names one.
    pub by: Option<ObjectKey<'a>>,
}

/// `server` may be that of any kind.
pub fn pod<'a>(
    server: &ApiServer<'a>,
    workload: Workload,
    transition: &Transition<'a>,
    moment: Moment,
) -> Admitted<'a> {
    let object = match moment {
        Moment::BeforeDeploy => transition.before,
        _ => transition.after,
    };
    let pod = template::pod(server.arena, workload, object);
    let path = workload.pod_template().unwrap_or_default().split('.');
    create(
        server,
        transition.id,
        pod,
        moment,
        path.map(Step::Field).collect(),
    )
}

/// Each of a StatefulSet's claim templates that it will make claims of, with their number.
pub fn claims<'a>(
    server: &ApiServer<'a>,
    transition: &Transition<'a>,
) -> Vec<(Admitted<'a>, Rollout)> {
    let (arena, id, set) = (server.arena, transition.id, transition.after);
    let templates = |set: Value<'a>| set.at("spec.volumeClaimTemplates").items();
    let mut claims = Vec::new();
    for (index, &template) in templates(set).iter().enumerate() {
        let name = template.at("metadata.name");
        let mut old = templates(transition.before).iter();
        let had_claims = old.any(|it| it.at("metadata.name") == name);
        let made = if had_claims {
            ordinals(transition.before)
        } else {
            0..0
        };
        let all = ordinals(set);
        let mut count = 0_i64;
        for new in [
            all.start..all.end.min(made.start),
            all.start.max(made.end)..all.end,
        ] {
            // A claim outlives its pod, and even its StatefulSet.
            let exists = |ordinal: &i64| {
                let name = arena.alloc_str(&format!("{}-{}-{ordinal}", name.text(), id.name));
                let key = ObjectKey::core("PersistentVolumeClaim", id.namespace, name);
                server.state.after(key).object().is_some()
            };
            let existing = new.clone().take(MAX_CLAIM_LOOKUPS).filter(exists).count();
            count += new.end.saturating_sub(new.start).clamp(0, i32::MAX.into()) - existing as i64;
        }
        if count > 0 {
            let list = ["spec", "volumeClaimTemplates"].map(Step::Field);
            let path = [&list[..], &[Step::item(Id::Position, index)]].concat();
            let claim = template::claim(arena, set, template);
            let admitted = create(server, id, claim, Moment::AfterDeploy, path);
            claims.push((admitted, Rollout::of_claims(count)));
        }
    }
    claims
}

fn create<'a>(
    server: &ApiServer<'a>,
    owner: Identity<'a>,
    object: Value<'a>,
    moment: Moment,
    template: Path<'a>,
) -> Admitted<'a> {
    let namespace = owner.namespace;
    let id = Identity {
        namespace,
        ..Identity::of_object(object)
    };
    let object = object.with_path(server.arena, "metadata.namespace", Some(namespace.into()));
    let server = server.for_kind(id.api_version, id.kind);
    let response = server.handle(Request {
        moment,
        follows: Some(server.arena.alloc(owner.key())),
        ..Request::new(Operation::Store(object), id)
    });
    let review = response.admission();
    // A denial that a webhook might avert is a warning, but it is still the likely outcome.
    let denials = review
        .findings
        .iter()
        .filter(|it| it.diagnostic.code != Code::AdmissionWarning);
    let invalid = response
        .verdict()
        .refusals
        .iter()
        .filter(|it| it.diagnostic.is_error());
    let mut reasons = denials.chain(invalid);
    let refusal = reasons.next().cloned().map(|mut finding| {
        let message = &mut finding.diagnostic.message;
        if let Some(predicate) = message.strip_suffix(REFUSAL_SUFFIX) {
            message.truncate(predicate.len());
        }
        finding.path = finding
            .path
            .map(|path| [template.as_slice(), &path].concat());
        Refusal {
            finding,
            template,
            other_reasons: reasons.count(),
            by: review.denied_by,
        }
    });
    Admitted {
        refusal,
        unknown: review.unknown.clone(),
        charges: server.charges(&id, response.object),
    }
}
