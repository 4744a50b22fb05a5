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
mod resource;
mod run;
mod stages;
mod unchecked;
mod vet;

use self::case::Case;
use self::mask::{DiffSecrets, Masks};
pub use self::mask::{helm_failure, program_message};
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

/// Objects as the server would store them on creation, masked. No deployer adds to them.
pub fn normalize<'a>(
    arena: &'a Arena,
    context: Context<'a>,
    documents: Vec<Document<'a>>,
) -> Result<Vec<serde_json::Value>, String> {
    let namespaces = pair::Namespaces::new(context);
    let mut pairs = Vec::with_capacity(documents.len());
    for document in documents {
        let object = document.identify().map_err(|problem| problem.to_string())?;
        let id = namespaces.resolve(object.id);
        pairs.push(Pair::new(Object { id, ..object }));
    }
    let secrets = DiffSecrets::new(context.settings, Vec::new(), &pairs);
    let profile = context.settings.profile.without_tool();
    let setup = Setup::plain(&profile, context.namespace);
    let mut normalized = Vec::with_capacity(pairs.len());
    for pair in &pairs {
        let (scratch, mut inferred) = (arena.scratch(), TypeTable::new());
        let case = Case::new(&scratch, context, &setup, &mut inferred, pair);
        let stored = predict::predict(&case).offline;
        if let Some(what) = scratch.overrun() {
            return Err(format!("{}: {what}", pair.manifest.origin.location()));
        }
        let mut masks = Masks::of_case(&secrets, &case);
        mask::mask_uses(&case, &mut masks);
        normalized.push(masks.alone(stored).to_json());
    }
    Ok(normalized)
}
