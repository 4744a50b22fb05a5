//! The stages of a diff. Each takes what the one before it returned, and returns its own value.
//!
//! `read` and `pair` see the whole input. Each manifest then goes through `predict`, `vet`,
//! `keep`, `compare`, `explain` and `mask` by itself, and `prune` takes the objects that have none.
//! `effects` looks at each resource before it is masked, and at the whole set in the end.

mod case;
mod compare;
mod effects;
mod explain;
mod inner;
mod keep;
mod mask;
mod memory;
mod pair;
mod predict;
mod prune;
mod ranges;
mod read;
mod run;
mod stages;
mod vet;

use self::case::Case;
use self::mask::Masks;
pub use self::mask::MessageFilter;
pub use self::memory::Memory;
use self::pair::Pair;
pub use self::read::{Documents, read, read_previous};
pub use self::run::diff;
use crate::apiserver::Release;
use crate::deployer::{Setup, WriteRequest};
use crate::input::read::{Document, Object};
use crate::model::Identity;
use crate::model::schema::{Catalog, TypeTable};
use crate::model::value::Arena;
use crate::options::Settings;

/// What holds for every resource of one diff.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub release: &'a Release,
    pub catalog: Catalog<'a>,
    /// The namespace of manifests that name none.
    pub namespace: &'a str,
}

/// Calls `visit` with what the deployer would send for each resource that it writes.
pub fn for_each_write<'a>(
    arena: &'a Arena,
    context: Context<'a>,
    documents: Documents<'a>,
    mut visit: impl FnMut(&Identity<'_>, &WriteRequest<'_>),
) {
    let (paired, setup) = pair::pair(arena, context, documents);
    let mut scratch = arena.scratch();
    for pair in paired.pairs.iter().filter(|pair| !pair.failed) {
        scratch.reset();
        let mut inferred = TypeTable::new();
        let case = Case::new(&scratch, context, &setup, &mut inferred, pair);
        let live = case.pair.live.as_ref();
        let resource_version = live.and_then(|live| live.metadata().get("resourceVersion"));
        let plan = case.applier.plan(&case.subject);
        if let Some(request) = plan.request(case.server().arena, &case.applier, resource_version) {
            visit(&case.pair.manifest.id, &request);
        }
    }
}

/// One object as the server would store it on creation, masked. No deployer adds to it.
pub fn normalize(
    arena: &Arena,
    context: Context<'_>,
    document: Document<'_>,
) -> Result<serde_json::Value, String> {
    let object = document.identify().map_err(|problem| problem.to_string())?;
    let id = pair::Namespaces::new(context).resolve(object.id);
    let pair = Pair::new(Object { id, ..object });
    let profile = context.settings.profile.without_tool();
    let setup = Setup::plain(&profile, context.namespace);
    let (scratch, mut inferred) = (arena.scratch(), TypeTable::new());
    let case = Case::new(&scratch, context, &setup, &mut inferred, &pair);
    let stored = predict::predict(&case).offline;
    if let Some(what) = scratch.overrun() {
        return Err(format!("{}: {what}", pair.manifest.origin.location()));
    }
    Ok(Masks::of_case(&case).alone(stored).to_json())
}
