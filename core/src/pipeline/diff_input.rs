//! One whole diff, made ready for the stages.

use foldhash::HashSet;

use super::DiffContext;
use super::mask::DiffSecrets;
use super::pair::{Pair, Paired, Setups};
use super::prune::Pruned;
use crate::input::read::Object;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::model::{ClusterState, Identity, Lookup, ObjectKey, Step};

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
            pair.previous.as_deref()
        }
    }
}

/// The given state and the live objects, with the manifests laid over them.
pub fn cluster_state<'a>(
    arena: &'a Arena,
    setups: &'a Setups<'a>,
    paired: &'a Paired<'a>,
) -> ClusterState<'a> {
    let mut state = ClusterState::default();
    add_cluster(&mut state, arena, setups, paired);
    let mut created_namespaces = Vec::new();
    for (application, paired) in setups.all().enumerate().filter(|(_, it)| it.is_in_diff) {
        let Some(name) = paired.setup.created_namespace() else {
            continue;
        };
        let key = ObjectKey::core("Namespace", "", name);
        let namespace = match state.before(key) {
            Lookup::Live(live) => live,
            _ => Value::EMPTY_MAP.with_path(arena, "metadata.name", Some(name.into())),
        };
        state.set(key, Lookup::Deployed(namespace));
        let time = paired.setup.write_time(application, [Step::FIRST; 2]);
        created_namespaces.push((key, time));
    }
    for pair in &paired.pairs {
        let Object { id, value, .. } = pair.manifest;
        if !pair.is_skipped {
            state.insert(id, Lookup::Deployed(value));
            continue;
        }
        // An object of the deploy stays as it is, as one does whose manifest changes nothing.
        if (pair.live.is_some() || was_deployed(arena, setups, pair))
            && let Some(before) = state.before(id.key()).object()
        {
            state.insert(id, Lookup::Live(before));
            state.set_prediction(id.key(), before);
        }
        state.set_skipped(id, value);
    }
    state.sort();

    for (key, time) in created_namespaces {
        state.set_write_time(key, time);
    }
    for (position, pair) in paired.pairs.iter().enumerate() {
        if let Some(time) = setups.write_time(pair, position) {
            state.set_write_time(pair.manifest.id.key(), time);
        }
    }
    state
}

/// Whether two revisions are compared, and the first has left an object under a manifest's name.
fn was_deployed<'a>(arena: &'a Arena, setups: &Setups<'a>, pair: &Pair<'a>) -> bool {
    let setup = pair.previous_setup.unwrap_or(setups.of(pair));
    let previous = pair.previous.as_deref();
    !setup.has_cluster && previous.is_some_and(|it| setup.leaves_an_object(arena, it))
}

/// Adds what the cluster has before the deploy, from the weakest evidence to the strongest.
fn add_cluster<'a>(
    state: &mut ClusterState<'a>,
    arena: &'a Arena,
    setups: &'a Setups<'a>,
    paired: &'a Paired<'a>,
) {
    let (given, pairs) = (&paired.given_state, &paired.pairs);
    // A manifest that could not be read may be the very object that a list lacks.
    if !given.lists.is_empty() && paired.all_manifests_read {
        let namespaces: HashSet<_> = pairs.iter().map(|it| it.manifest.id.namespace).collect();
        for list in &given.lists {
            for scope in list.scopes(&namespaces) {
                state.mark_whole(list.group, list.kind, scope);
            }
        }
    }
    for pair in pairs.iter().filter(|pair| !pair.failed) {
        // What the deployer leaves alone may have come from elsewhere.
        if pair.is_skipped && !was_deployed(arena, setups, pair) {
            continue;
        }
        let previous = pair.previous.as_deref().filter(|_| !paired.has_cluster);
        let before = previous.map_or(Lookup::Absent, |it| Lookup::Live(it.value));
        state.set(pair.manifest.id.key(), before);
    }
    for (setup, departed) in setups.departed(paired) {
        if !paired.has_cluster && setup.leaves_an_object(arena, departed) {
            state.set(departed.id.key(), Lookup::Live(departed.value));
        }
    }
    for &(id, object) in &given.objects {
        if !paired.has_cluster {
            state.set_saved_copy(id.key(), object);
        }
        state.insert(id, Lookup::Live(object));
    }
    for &key in &paired.known_absent {
        state.set(key, Lookup::Absent);
    }
    for name in paired.absent_namespaces {
        state.set(ObjectKey::core("Namespace", "", name), Lookup::Absent);
    }
    for live in &paired.extraneous {
        state.insert(live.id, Lookup::Live(live.value));
    }
    for live in pairs.iter().flat_map(|pair| &pair.live) {
        state.set(live.id.key(), Lookup::Live(live.value));
    }
    // The deploy writes these too, and the diff has not read what it writes.
    for &key in &paired.left_out {
        state.set(key, Lookup::Unknown);
    }
}
