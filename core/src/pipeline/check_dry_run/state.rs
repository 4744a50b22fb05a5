//! Whether a dry run started from the live object. A dry run keeps the uid and the resourceVersion
//! of the stored object.

use crate::input::read::Object;
use crate::model::Finding;
use crate::model::managed_fields::{Manager, ManagerIndex};
use crate::pipeline::resource_input::ResourceInput;
use crate::report::Severity;

pub fn mismatch<'a>(input: &ResourceInput<'a>) -> Option<Finding<'a>> {
    let dry_run = input.pair.dry_run.as_ref()?;
    let api_version = input.pair.manifest.id.api_version;
    if dry_run.id.api_version != api_version {
        let what = format!("the dry run is not in the manifest's version, {api_version}");
        return Some(super::mismatch(None, &what));
    }
    let live = input.pair.live.as_ref()?;
    let differs = |field| {
        let [ours, theirs] = [live, dry_run].map(|object| object.metadata().field(field));
        !ours.is_zero() && !theirs.is_zero() && ours != theirs
    };
    if differs("uid") {
        let what = "the dry run has a different uid from the live object: it is from another \
            cluster, \
                    or the object was deleted and recreated";
        return Some(super::mismatch(None, what).with_severity(Severity::Error));
    }
    if differs("resourceVersion") && !only_status_moved(input, live, dry_run) {
        let what = "the dry run has a different resourceVersion from the live object: the object \
            was \
                    written between the two";
        return Some(super::mismatch(None, what));
    }
    None
}

/// Controllers write the status all the time, and no apply depends on it.
fn only_status_moved(input: &ResourceInput<'_>, live: &Object<'_>, dry_run: &Object<'_>) -> bool {
    let generation = |object: &Object<'_>| object.metadata().field("generation").as_int();
    if let (Some(before), Some(after)) = (generation(live), generation(dry_run))
        && after != before
        && after != before.saturating_add(1)
    {
        return false;
    }
    if live.value.field("status") == dry_run.value.field("status") {
        return false;
    }

    let (before, after) = (input.server().managers, input.dry_run_managers);
    let (index_before, index_after) = (ManagerIndex::new(before), ManagerIndex::new(after));
    // Others can only lose fields to the apply, and its own entry can only get newer.
    let is_explained_by_the_apply = |now: &Manager<'_>| match index_before.find(now) {
        _ if now.subresource == "status" => true,
        Some(then) if input.applier.wrote(now) => now.time >= then.time,
        Some(then) => now.time == then.time,
        None => input.applier.wrote(now),
    };
    // An entry is removed when the apply takes its last field, but then the dry run is not older
    // than that entry.
    let newest = after.iter().map(|entry| entry.time).max();
    let came_later = |then: &Manager<'_>| {
        then.subresource != "status"
            && index_after.find(then).is_none()
            && newest.is_some_and(|newest| then.time >= newest)
    };
    after.iter().all(is_explained_by_the_apply) && !before.iter().any(came_later)
}
