//! What the model of the server would refuse. A dry run that the server accepted overrules it.

use crate::apiserver::validate::{self, Submission};
use crate::model::Finding;
use crate::model::path::{Side, spell};
use crate::model::value::Value;
use crate::pipeline::case::Case;
use crate::pipeline::keep::Kept;
use crate::pipeline::predict::Predicted;
use crate::report::{Apply, Code};

fn submission<'a>(case: &Case<'a>, predicted: &Predicted<'a>) -> Submission<'a> {
    Submission {
        id: case.pair.manifest.id,
        manifest: case.subject.desired,
        apply: case.applier.apply,
        strict: case.applier.validates_strictly(),
        records_last_applied: predicted.plan.records_last_applied,
    }
}

/// Unknown fields, wrong types and duplicate keys.
pub fn of_the_manifest<'a>(case: &Case<'a>, predicted: &Predicted<'a>) -> Vec<Finding<'a>> {
    let mut found = validate::manifest(case.server(), &submission(case, predicted));
    if let Some(dry_run) = case.dry_run {
        found.retain_mut(|finding| stands_beside(case, dry_run, finding));
    }
    if predicted.plan.met_duplicates || predicted.written.met_duplicates {
        add_earlier_duplicates(case, &mut found);
    }
    found
}

/// What is wrong with the object that the apply would store.
pub fn of_the_object<'a>(
    case: &Case<'a>,
    predicted: &Predicted<'a>,
    kept: &Kept<'a>,
) -> Vec<Finding<'a>> {
    if case.dry_run.is_some() {
        return Vec::new();
    }
    // The live object is spelt as the prediction is, so that a known type is no change.
    let server = crate::apiserver::ApiServer {
        live: predicted.live,
        ..*case.server()
    };
    let submission = submission(case, predicted);
    let mut found = validate::object(&server, &submission, kept.next);
    if !found.is_empty() && !kept.next.same(predicted.next) {
        // It is not known whether the ignored fields will be sent, so a refusal must hold either way.
        let of_a_plain_apply = validate::object(&server, &submission, predicted.next);
        found.retain(|finding| of_a_plain_apply.contains(finding));
    }
    found
}

/// Whether a finding still holds, given what the server made of the manifest. It is reworded if
/// the dry run settles what it only suspected.
fn stands_beside<'a>(case: &Case<'a>, dry_run: Value<'a>, finding: &mut Finding<'a>) -> bool {
    if let (Code::UnknownField, Some(path)) = (finding.diagnostic.code, &finding.path) {
        let server = case.server();
        if server.ty.lookup(server.arena, dry_run, path).is_some() {
            return false;
        }
        finding.diagnostic.message = "is not in the schema, and the server drops it".into();
    }
    !finding.diagnostic.is_error()
}

/// Adds the duplicate keys of what was there before the manifest, each path once.
fn add_earlier_duplicates<'a>(case: &Case<'a>, found: &mut Vec<Finding<'a>>) {
    let (server, apply) = (case.server(), case.applier.apply);
    let mut versions = vec![(server.live, "the live object")];
    if apply == Apply::Client {
        versions.push((server.last_applied, "the last manifest"));
    }
    let spelt = |finding: &Finding<'a>| finding.path.as_deref().map(|path| spell(path, Side::Next));
    for (version, name) in versions {
        let Some(version) = version else { continue };
        let reported: Vec<_> = found
            .iter()
            .filter(|finding| finding.diagnostic.code == Code::DuplicateKey)
            .map(spelt)
            .collect();
        for duplicate in validate::duplicates(server, apply, version, name) {
            if !reported.contains(&spelt(&duplicate)) {
                found.push(duplicate);
            }
        }
    }
}
