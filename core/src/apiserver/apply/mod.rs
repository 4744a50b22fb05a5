//! Server-side apply: merge the manifest in, prune what its manager gave up, and see whose fields changed.

mod conflicts;
mod merge;
mod prune;
mod versions;

pub use self::conflicts::FieldConflict;
use self::merge::Merger;
use self::prune::Pruner;
use super::kinds::Conversion;
use super::{ApiServer, Written};
use crate::model::value::Value;

#[derive(Clone, Copy)]
pub struct ApplyRequest<'a> {
    pub manifest: Value<'a>,
    /// The field manager.
    pub manager: &'a str,
    /// The manager is the one that the server lets take, without force, what last-applied shows
    /// that client-side apply set. See `lastAppliedManager`.
    pub trusts_last_applied: bool,
}

pub fn apply<'a>(
    server: &ApiServer<'a>,
    request: &ApplyRequest<'a>,
    live: Value<'a>,
    out: &mut Written<'a>,
) -> Value<'a> {
    let mut merger = Merger {
        arena: server.arena,
        met_duplicates: false,
    };
    let merged = merger.merge(server.ty, live, request.manifest);
    out.met_duplicates = merger.met_duplicates;

    let server = &ApiServer {
        managers: versions::counted_managers(server, request.manifest),
        ..*server
    };
    let is_used = |sibling: &Conversion| {
        server
            .managers
            .iter()
            .any(|manager| manager.api_version == sibling.api_version)
    };
    if let Some(sibling) = Conversion::of(server.ty).filter(is_used) {
        return versions::finish(server, request, sibling, (live, merged), out);
    }
    let pruned = prune(server, request, merged, out);
    out.conflicts = conflicts::find(server, request, live, pruned);
    pruned
}

fn prune<'a>(
    server: &ApiServer<'a>,
    request: &ApplyRequest<'a>,
    merged: Value<'a>,
    out: &mut Written<'a>,
) -> Value<'a> {
    let mut pruner = Pruner::new(server, request);
    let pruned = pruner.prune(merged, request.manifest);
    out.kept_by_others = pruner.kept_by_others;
    pruned
}
