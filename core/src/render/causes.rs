//! Why a field changes, in words.

use serde_json::Value;

use super::phrases::brief;
use crate::report::{ALLOCATED, Apply, Cause, Change, Code, Op, Resource};

/// The cause of a change in words, such as "drift: kubectl-edit changed this". Where the change's
/// resource is at hand, [`explain_in`] also says what is in doubt.
pub fn explain(change: &Change) -> String {
    format!("{}: {}", change.cause, certain_cause(change))
}

/// As [`explain`], but it does not state as fact what only the previous manifest could show.
pub fn explain_in(resource: &Resource, change: &Change) -> String {
    match uncertain_cause(resource, change) {
        Some(words) => format!("{}: {words}", change.cause),
        None => explain(change),
    }
}

/// The cause as a remark beside the change. It is empty for the usual one, that the manifest asks
/// for the change. Saying nothing of an addition also leaves open whether it restores something.
pub(super) fn remark(resource: &Resource, change: &Change) -> String {
    let is_usual = change.cause == Cause::Manifest
        && (change.op == Op::Add || uncertain_cause(resource, change).is_none());
    if is_usual {
        String::new()
    } else {
        explain_in(resource, change)
    }
}

/// Who made an edit that the deploy will not undo, and how it departs from the manifest.
pub(super) fn explain_unmanaged(resource: &Resource, field: &Change) -> String {
    let who = owners_or(field, "hand");
    let edit = match (field.op, &field.before) {
        (Op::Replace, Some(wanted)) => {
            format!("changed by {who} from the manifest's {}", brief(wanted))
        }
        (Op::Remove, Some(wanted)) => {
            format!(
                "removed by {who}, though the manifest has {}",
                brief(wanted)
            )
        }
        _ => format!("added by {who}"),
    };
    if removals_are_unknown(resource) {
        format!("{edit}; an apply likely leaves it")
    } else {
        format!("{edit}; an apply leaves it")
    }
}

fn certain_cause(change: &Change) -> String {
    let who = owners_or(change, "someone");
    match (change.cause, change.op) {
        (Cause::Manifest, Op::Add) => "adds this".into(),
        (Cause::Manifest, Op::Remove) => "no longer has this".into(),
        (Cause::Manifest, Op::Replace) => "changes this".into(),
        (Cause::Manifest, Op::Move) => "reorders this".into(),
        (Cause::Drift, Op::Add) => "this was removed from the live object".into(),
        (Cause::Drift, Op::Remove) => format!("{who} added this"),
        (Cause::Drift, Op::Replace) => format!("{who} changed this"),
        (Cause::Drift, Op::Move) => "the live object has another order".into(),
        (Cause::Default, _) if after(change) == ALLOCATED => "the server will pick a value".into(),
        (Cause::Default, Op::Add) => "the server fills this in".into(),
        (Cause::Default, Op::Remove) => "the server drops this".into(),
        (Cause::Default, Op::Replace) => {
            format!(
                "left the manifest, so it returns to {}",
                brief(after(change))
            )
        }
        (Cause::Default, Op::Move) => "the server reorders this".into(),
        (Cause::Admission, _) => "a policy or a webhook does this".into(),
    }
}

/// Hedged wording for a change whose cause the live object does not prove.
fn uncertain_cause(resource: &Resource, change: &Change) -> Option<String> {
    let lacks_previous = removals_are_unknown(resource);
    // managedFields keep no trace of who deleted a field, or of who scaled a workload to zero.
    let is_untraceable =
        change.owners.is_empty() && (resource.apply == Apply::Server || lacks_previous);
    match (change.cause, change.op) {
        _ if may_be_a_default(resource, change) => Some(format!(
            "{}, but with no schema it may only be a default",
            certain_cause(change)
        )),
        (Cause::Manifest, Op::Add) if is_untraceable => {
            Some("adds this, or puts back what someone deleted".into())
        }
        (Cause::Manifest, Op::Replace) if is_untraceable => match &change.before {
            Some(before) if is_zero(before) => {
                Some(format!("changes this, or someone set it to {before}"))
            }
            _ => None,
        },
        (Cause::Manifest, Op::Remove) if lacks_previous => {
            Some("lacks this, and likely had it before".into())
        }
        (Cause::Drift, Op::Add) if lacks_previous => {
            Some("this was likely removed from the live object".into())
        }
        (Cause::Default, Op::Replace) if lacks_previous && after(change) != ALLOCATED => {
            Some(format!(
                "likely left the manifest, and returns to {}",
                brief(after(change))
            ))
        }
        _ => None,
    }
}

/// Whether the server may put back what a change removes, from a schema that the diff lacked.
pub(super) fn may_be_a_default(resource: &Resource, change: &Change) -> bool {
    let mut diagnostics = resource.diagnostics.iter();
    // No default is a list's item, or one of a chart's values.
    let is_item = (change.pointer.rsplit('/').next()).is_some_and(|it| it.parse::<u32>().is_ok());
    change.op == Op::Remove
        && !is_item
        && !change.pointer.starts_with("/spec/values/")
        && diagnostics.any(|it| it.code == Code::MissingSchema)
}

fn removals_are_unknown(resource: &Resource) -> bool {
    resource
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.code == Code::RemovalsUnknown)
}

/// Whether it is the zero value of a Go number, boolean or string.
fn is_zero(value: &Value) -> bool {
    value == 0 || value == false || value == ""
}

fn after(change: &Change) -> &Value {
    change.after.as_ref().unwrap_or(&Value::Null)
}

fn owners_or(change: &Change, nobody: &str) -> String {
    if change.owners.is_empty() {
        nobody.into()
    } else {
        change.owners.join(", ")
    }
}
