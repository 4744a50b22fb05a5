//! Server-side apply: merge the manifest in, prune what its manager gave up, and see whose fields changed.

mod conflicts;
mod merge;
mod prune;
mod versions;

pub use self::conflicts::Conflict;
use self::merge::Merger;
use self::prune::Pruner;
use super::kinds::Sibling;
use super::{Applier, Prediction, Subject};
use crate::value::Value;

pub fn apply<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    live: Value<'a>,
    out: &mut Prediction<'a>,
) -> Value<'a> {
    let mut merger = Merger {
        arena: subject.arena,
        met_duplicates: false,
    };
    let merged = merger.merge(subject.ty, live, out.sent);
    out.met_duplicates = merger.met_duplicates;

    let subject = &Subject {
        managers: versions::counted_managers(subject),
        ..*subject
    };
    let is_used = |sibling: &Sibling| {
        subject
            .managers
            .iter()
            .any(|manager| manager.api_version == sibling.api_version)
    };
    if let Some(sibling) = Sibling::of(subject.ty).filter(is_used) {
        return versions::finish(subject, applier, sibling, (live, merged), out);
    }
    let pruned = prune(subject, applier, merged, out);
    out.conflicts = conflicts::find(subject, applier, live, pruned);
    pruned
}

fn prune<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    merged: Value<'a>,
    out: &mut Prediction<'a>,
) -> Value<'a> {
    let mut pruner = Pruner::new(subject, applier);
    let pruned = pruner.prune(merged, out.sent);
    out.kept_by_others = pruner.kept_by_others;
    pruned
}
