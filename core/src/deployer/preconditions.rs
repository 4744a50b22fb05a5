//! A manifest that was saved from a cluster has a `resourceVersion` and a `uid`. The deployer sends
//! them along, and the server takes them as conditions on the write.

use super::{Action, DeployTarget, Plan};
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::schema::flag;
use crate::model::value::{Value, json};
use crate::report::{Code, Diagnostic};

const RESOURCE_VERSION: &str = "metadata.resourceVersion";
const UID: &str = "metadata.uid";
const REMOVE_THEM: &str = "Remove metadata.resourceVersion and metadata.uid from the manifest.";

/// Why the server refuses a `kubectl apply`, if the live object shows that it will. See
/// `Store.Update`.
pub fn refusal<'a>(plan: &Plan<'a>, target: &DeployTarget<'a>) -> Option<Diagnostic> {
    let (manifest, live) = (target.as_written, target.server.stored);
    let refuse = |code, field: &str, message: &str, help| {
        let mut error = Diagnostic::new(code, message, help);
        error.field = Some(field.to_owned());
        Some(error)
    };
    let differs = |path| {
        let (wanted, actual) = (manifest.at(path).text(), live.at(path).text());
        !matches!(wanted, "" | "0") && !actual.is_empty() && wanted != actual
    };
    match plan.action {
        Action::Apply(_) | Action::Patch(..) if differs(RESOURCE_VERSION) => refuse(
            Code::DeployRefused,
            RESOURCE_VERSION,
            "the object has been modified since the manifest's resourceVersion, so the server will \
             refuse the apply",
            REMOVE_THEM,
        ),
        Action::Apply(_) | Action::Patch(..) if differs(UID) => refuse(
            Code::ImmutableField,
            UID,
            "the manifest has the uid of another object, so the server will refuse the apply",
            REMOVE_THEM,
        ),
        Action::Patch(..) if removes_required_version(target) => refuse(
            Code::DeployRefused,
            RESOURCE_VERSION,
            "the last-applied annotation has a resourceVersion, so the patch removes that field, \
             and the server refuses to update a custom resource without it",
            "Rewrite the annotation with kubectl apply set-last-applied.",
        ),
        _ => None,
    }
}

/// Most built-in kinds allow an update without a `resourceVersion`, but no custom resource does.
fn removes_required_version(target: &DeployTarget<'_>) -> bool {
    let server = &target.server;
    let is_custom = server.ty.is(flag::CUSTOM) && target.id.group().contains('.');
    if !is_custom || !target.as_written.at(RESOURCE_VERSION).is_null() {
        return false;
    }
    let annotations = server.stored.at("metadata.annotations");
    let text = annotations.field(LAST_APPLIED).text();
    text.contains("\"resourceVersion\"")
        && json::parse(server.arena, text)
            .is_ok_and(|last| matches!(last.at(RESOURCE_VERSION), Value::Str(_)))
}
