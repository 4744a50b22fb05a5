//! One whole diff, made ready for the stages.

use super::DiffContext;
use super::mask::DiffSecrets;
use super::pair::{Pair, Paired, Setups};
use super::prune::Pruned;
use crate::input::read::Object;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::model::{ClusterState, Identity, Lookup};

/// For the work that spans resources, which is done again in each diff of a session. The stages of
/// one resource do not get this, and look other objects up in `state`.
#[derive(Clone, Copy)]
pub struct DiffInput<'a> {
    pub arena: &'a Arena,
    pub context: DiffContext<'a>,
    pub setups: &'a Setups<'a>,
    pub paired: &'a Paired<'a>,
    pub pruned: &'a [Pruned<'a>],
    pub state: &'a ClusterState<'a>,
    pub secrets: &'a DiffSecrets<'a>,
}

impl<'a> DiffInput<'a> {
    pub fn type_of(&self, id: &Identity<'_>) -> Type<'a> {
        let ty = self.context.catalog.type_of(id.api_version, id.kind);
        ty.unwrap_or_else(Type::any)
    }

    /// What stands in the cluster under a manifest's name, as the input gives it.
    pub fn deployed(&self, pair: &'a Pair<'a>) -> Option<&'a Object<'a>> {
        if self.paired.has_cluster {
            pair.live.as_ref()
        } else {
            pair.previous.as_ref()
        }
    }
}

/// The live objects, with the manifests laid over them.
pub fn cluster_state<'a>(
    arena: &'a Arena,
    setups: &Setups<'a>,
    paired: &Paired<'a>,
) -> ClusterState<'a> {
    let namespace_id = |name| Identity {
        api_version: "v1",
        kind: "Namespace",
        namespace: "",
        name,
    };
    let mut state = ClusterState::default();
    for live in &paired.extraneous {
        state.insert(live.id, Lookup::Live(live.value));
    }
    for name in paired.absent_namespaces {
        state.insert(namespace_id(name), Lookup::Absent);
    }
    for name in setups
        .in_diff()
        .filter_map(|it| it.setup.created_namespace())
    {
        let namespace = match state.namespace(name) {
            Lookup::Live(live) => live,
            _ => Value::EMPTY_MAP.with_path(arena, "metadata.name", Some(name.into())),
        };
        state.insert(namespace_id(name), Lookup::Deployed(namespace));
    }
    for Pair { manifest, .. } in &paired.pairs {
        state.insert(manifest.id, Lookup::Deployed(manifest.value));
    }
    state
}
