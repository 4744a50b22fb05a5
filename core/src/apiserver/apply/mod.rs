//! Server-side apply: merge the manifest in, prune what its manager gave up, and see whose fields
//! changed. This mirrors `Updater.Apply` in structured-merge-diff.

mod conflicts;
mod conversion;
mod merge;
mod prune;
mod versions;

pub use self::conflicts::FieldConflict;
pub use self::conversion::{Conversion, METRICS_ANNOTATION, converts_exactly};
pub use self::merge::merge;
use super::{ApiServer, Merged, Request};
use crate::model::value::Value;

/// The object that an apply over `live` asks the server to store.
pub fn apply<'a>(server: &ApiServer<'a>, request: &Request<'a>, live: Value<'a>) -> Merged<'a> {
    let merged = merge(server.arena, server.ty, live, request.manifest);
    let server = &ApiServer {
        managers: versions::counted_managers(server, request.manifest),
        ..*server
    };
    let (pruned, conflicts) = match versions::other_version_in_use(server) {
        None => {
            let pruned = prune::prune(server, request, merged.object);
            let conflicts = conflicts::find(server, request, live, pruned.object);
            (pruned, conflicts)
        }
        Some(other) => {
            let pruned = versions::prune(server, request, other, merged.object);
            let conflicts = versions::conflicts(server, request, other, live, pruned.object);
            (pruned, conflicts)
        }
    };
    Merged {
        object: pruned.object,
        conflicts,
        kept_by_others: pruned.kept_by_others,
        // Two live items with one key would count twice.
        gives_up_nothing: pruned.gives_up_nothing && !merged.met_duplicates,
        met_duplicates: merged.met_duplicates,
    }
}
