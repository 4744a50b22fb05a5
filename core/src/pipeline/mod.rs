//! The stages of a diff. Each takes what the one before it returned, and returns its own value.
//!
//! `read` and `pair` see the whole input. Each manifest then goes through `predict`,
//! `check_dry_run`, `ignore`, `compare`, `explain` and `resource` by itself, and `prune` takes
//! the objects that have none. `effects` looks at each resource before it is masked, and at the
//! whole set in the end.

mod admission_inputs;
mod capacity;
mod cascade;
mod check_dry_run;
mod compare;
mod crds_in_force;
mod diff_input;
mod effects;
mod explain;
mod given_state;
mod ignore;
mod inside_string;
mod mask;
mod pair;
mod predict;
mod prune;
mod prune_exceptions;
mod ranges;
mod read;
mod resource;
mod resource_input;
mod result_cache;
mod run;
mod schedule;
mod stages;
mod unchecked;
#[cfg(test)]
mod unread_tests;

use self::diff_input::{DiffInput, cluster_state};
use self::mask::{DiffSecrets, Masks};
pub use self::mask::{helm_failure, program_message, renderer_failure};
use self::pair::Pair;
pub use self::read::{Documents, read, read_previous};
use self::resource_input::ResourceInput;
pub use self::result_cache::ResultCache;
pub use self::run::diff;
use crate::apiserver::{ApiServer, KubernetesVersion};
use crate::deployer::{DeployerSetup, WriteRequest};
use crate::input::read::{Document, Object};
use crate::model::schema::{Catalog, Type, TypeTable};
use crate::model::value::{Arena, Value};
use crate::model::{ClusterState, Identity};
use crate::options::Settings;

/// What holds for every resource of one diff.
#[derive(Clone, Copy)]
pub struct DiffContext<'a> {
    pub settings: &'a Settings,
    pub kube_version: &'a KubernetesVersion,
    pub catalog: Catalog<'a>,
    /// The namespace of manifests that name none.
    pub namespace: &'a str,
}

impl<'a> DiffContext<'a> {
    /// The server for an object, with nothing stored under its name.
    fn server(
        &self,
        arena: &'a Arena,
        state: &'a ClusterState<'a>,
        id: &Identity<'_>,
    ) -> ApiServer<'a> {
        let schema = self.catalog.type_of(id.api_version, id.kind);
        ApiServer {
            arena,
            kube_version: self.kube_version,
            catalog: self.catalog,
            state,
            ty: schema.unwrap_or_else(Type::any),
            has_schema: schema.is_some(),
            stored: Value::Null,
            live: None,
            managers: &[],
            last_applied: None,
        }
    }
}

/// Calls `visit` with what the deployer would send for each resource that it writes.
pub fn for_each_write<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    documents: Documents<'a>,
    mut visit: impl FnMut(&Identity<'_>, &WriteRequest<'_>),
) {
    let configs = documents.application_configs(arena, context);
    let (paired, setups) = pair::pair(arena, context, documents, &configs);
    let state = cluster_state(arena, &setups, &paired);
    let mut scratch = arena.scratch();
    let can_be_tried = |pair: &&Pair<'_>| !pair.failed && !pair::has_generated_name(&pair.manifest);
    for pair in paired.pairs.iter().filter(can_be_tried) {
        scratch.reset();
        let mut inferred = TypeTable::new();
        let input = ResourceInput::new(
            &scratch,
            context,
            &state,
            setups.of(pair),
            &mut inferred,
            pair,
        );
        let live = input.pair.live.as_ref();
        let resource_version = live.and_then(|live| live.metadata().get("resourceVersion"));
        let plan = input.applier.plan(&input.target);
        if let Some(request) = plan.request(input.server().arena, &input.applier, resource_version)
        {
            visit(&input.pair.manifest.id, &request);
        }
    }
}

/// Objects as the server would store them on creation, masked. No deployer adds to them.
pub fn normalize<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    documents: Vec<Document<'a>>,
) -> Result<Vec<serde_json::Value>, String> {
    let namespaces = pair::Namespaces::new(context);
    let mut pairs = Vec::with_capacity(documents.len());
    for document in documents {
        let object = document.identify().map_err(|problem| problem.to_string())?;
        let id = namespaces.resolve(object.id);
        pairs.push(Pair::new(Object { id, ..object }));
    }
    let manifests = pairs.iter().map(|pair| pair.manifest.value);
    let mut state = ClusterState::default();
    state.set_secrets(mask::secrets_among(arena, manifests.collect()));
    let secrets = DiffSecrets::new(context.settings, &state, &pairs);
    let config = context.settings.deployer.without_tool();
    let setup = DeployerSetup::plain(&config, context.namespace);
    let mut normalized = Vec::with_capacity(pairs.len());
    for pair in &pairs {
        let (scratch, mut inferred) = (arena.scratch(), TypeTable::new());
        let input = ResourceInput::new(&scratch, context, &state, &setup, &mut inferred, pair);
        let stored = predict::predict(&input).offline;
        if let Some(what) = scratch.overrun() {
            return Err(format!("{}: {what}", pair.manifest.origin.location()));
        }
        let mut masks = Masks::of_resource(&secrets, &input);
        mask::mask_uses(&mut masks, &pair.manifest.id, input.labelled_versions());
        normalized.push(masks.alone(stored).to_json());
    }
    Ok(normalized)
}
