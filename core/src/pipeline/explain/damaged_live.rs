//! Detects a live object whose managedFields are damaged or do not match its content.

use crate::apiserver::is_written_with_status;
use crate::input::read::Object;
use crate::model::Finding;
use crate::model::managed_fields::{Gap, Manager, is_readable};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::pipeline::pair::is_at_the_end;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic};

const FETCH_AGAIN: &str =
    "Fetch the live object again with kubectl get --show-managed-fields, and give it unedited.";

/// The first reason, if there is any, why a removal could be missed.
pub fn removal_warning<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
) -> Option<Finding<'a>> {
    let live = input.pair.live.as_ref()?;
    let server = input.server();
    let about_the_object =
        |message: &str| Some(Diagnostic::new(Code::RemovalsUnknown, message, FETCH_AGAIN).into());
    let unreadable = "the live object's managedFields cannot be read, so owners and fields that \
                      left the manifest may not show";
    if !is_readable(live.metadata().field("managedFields")) {
        return about_the_object(unreadable);
    }
    // Where nothing has left the manifest, no gap hides a removal.
    let keeps_its_fields = predicted
        .plan
        .base
        .is_some_and(|base| !may_drop_a_field(server.arena, server.ty, base, predicted.plan.sent));
    let has_lost_nothing = |entry: &Manager<'a>| match &predicted.response {
        Some(it) if entry.is_applier(it.request.field_manager) => it.merged.gives_up_nothing,
        _ => !entry.applied && keeps_its_fields,
    };
    for entry in server.managers.iter().filter(|it| !has_lost_nothing(it)) {
        if !input.applier.inherits(entry) || entry.api_version != live.id.api_version {
            continue;
        }
        let gaps = entry.gaps(server.arena, server.ty, live.value);
        if gaps.is_malformed {
            return about_the_object(unreadable);
        }
        let is_missed = |gap: &&Gap<'a>| {
            let at_the_gap =
                |version: Value<'a>| server.ty.lookup(server.arena, version, &gap.path);
            // An update owns defaults too, and removes only what the last manifest had.
            let in_the_base = || predicted.plan.base.and_then(at_the_gap);
            at_the_gap(predicted.plan.sent).is_none()
                && (entry.applied || in_the_base().is_some_and(|value| !value.is_zero()))
                && may_be_lost(live, gap)
        };
        if let Some(gap) = gaps.found.iter().find(is_missed) {
            let predicate = "is listed in managedFields, but the live object lacks it, so its \
                             removal would not show";
            let code = Code::RemovalsUnknown;
            return Some(Finding::at(code, &gap.path, predicate, FETCH_AGAIN));
        }
    }
    if ends_early(live)
        && is_written_with_status(server.ty)
        && !live.metadata().field("uid").is_zero()
    {
        return about_the_object(
            "the live object ends with no status, so its text may be cut off, and fields that \
             left the manifest may not show",
        );
    }
    None
}

/// Whether an earlier manifest may have a field or an item that this one lacks.
fn may_drop_a_field<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    earlier: Value<'a>,
    sent: Value<'a>,
) -> bool {
    if earlier == sent {
        return false;
    }
    if ty.is_atomic(earlier) {
        return earlier.is_map() || earlier.is_list();
    }
    ty.children(arena, earlier).any(|(step, child)| {
        let still_sent = ty.find(arena, sent, step);
        still_sent.is_none_or(|it| may_drop_a_field(arena, ty.child(step), child, it))
    })
}

/// Whether the object is the last in a YAML text and has no status, which a server writes last.
fn ends_early(live: &Object<'_>) -> bool {
    live.origin.ends_a_yaml_text() && live.value.get("status").is_none()
}

/// This may scan the live object's text again.
fn may_be_lost(live: &Object<'_>, gap: &Gap<'_>) -> bool {
    gap.had_content || (ends_early(live) && is_at_the_end(live, &gap.path))
}
