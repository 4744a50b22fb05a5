//! What the deploy does beyond changing fields: to pods, data, permissions and APIs.
//!
//! Most effects follow from one resource, and are found while its prediction is at hand. Those
//! that span resources wait for [`Effects::finish`], and only the few facts that they need are
//! kept until then. `docs/effects.md` says when each effect is given.

mod aggregation;
mod bindings;
mod cascade;
mod crd;
mod dangling;
mod hooks;
mod kind;
mod node;
mod permission_phrases;
mod permissions;
mod references;
mod renames;
mod stale;
mod storage;
mod transition;
mod workload;

use self::aggregation::{ClusterRoles, RoleFacts};
use self::cascade::Cascade;
pub use self::hooks::add_hooks_to_state;
use self::kind::Kind;
pub use self::kind::{effects_at_stake, effects_of_deleting};
use self::renames::{RenameFacts, Renames};
use self::stale::{ChangedKeys, RunningPods, StaleConfigCheck};
use self::storage::{DataLossCheck, StorageFacts};
use self::transition::Transition;
use super::DiffInput;
use super::explain::Explained;
use super::mask::Masks;
use super::pair::Pair;
use super::prune::Pruned;
use super::resource_input::ResourceInput;
use crate::model::value::Value;
use crate::report::{Effect, EffectCode, Resource, Status};

/// A manifest, and the index of its resource in the report.
#[derive(Clone, Copy)]
struct ReportEntry<'a> {
    pair: &'a Pair<'a>,
    position: usize,
}

/// All that effects need to know of one resource.
#[derive(Clone, Default)]
pub struct Observation {
    effects: Vec<Effect>,
    changed_keys: Option<ChangedKeys>,
    running: Option<RunningPods>,
    storage: StorageFacts,
    cluster_role: Option<RoleFacts>,
    renames: RenameFacts,
}

/// `written` is the object that the deploy really leaves, if it writes one. Beside a dry run
/// that may be of another manifest there are two: the dry run's and then the manifest's.
pub fn observe<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    explained: &Explained<'a>,
    written: &[Value<'a>],
) -> Observation {
    let kind = Kind::of(&input.pair.manifest.id);
    let mut observed = Observation::default();
    // A hook's old object is deleted before the new one is refused.
    let happens = !explained.is_refused() || explained.hook.is_some();
    let Some((&after, others)) = written.split_last().filter(|_| happens) else {
        return observed;
    };

    let server = input.server();
    let is_replaced = explained.status == Status::Replaced;
    let transition = Transition {
        arena: server.arena,
        ty: server.ty,
        kind,
        id: input.pair.manifest.id,
        before: explained.live.unwrap_or(Value::Null),
        after,
        status: server.live_status(),
        is_replaced,
    };
    let transition = hooks::transition_of(explained.hook, transition);
    let differs = is_replaced
        || explained.live.is_none()
        || explained.changes.is_some()
        || !others.is_empty();

    if differs {
        for &after in others {
            let of_dry_run = Transition {
                after,
                ..transition
            };
            observed
                .effects
                .extend(of_dry_run.masked_effects(masks, own_effects));
        }
        let mut effects = transition.masked_effects(masks, own_effects);
        effects.retain(|effect| !observed.effects.contains(effect));
        observed.effects.extend(effects);
        observed.changed_keys = ChangedKeys::of(&transition);
        observed.storage = StorageFacts::of(&transition);
        observed.renames = RenameFacts::of(&transition, server.state);
    }
    if let Some(old) = input.pair.pruned_first_by.filter(|_| !is_replaced) {
        let message =
            format!("it moves here from {old}, which prunes it if that is reconciled first");
        observed
            .effects
            .push(Effect::new(EffectCode::Deletes, message));
        observed.storage = StorageFacts::of(&Transition {
            is_replaced: true,
            ..transition
        });
    }
    if kind == Kind::ClusterRole {
        observed.cluster_role = Some(RoleFacts::of(&transition, differs));
    }
    let mut effects = observed.effects.iter();
    let restarts = effects.any(|it| it.code == EffectCode::Restarts);
    if !restarts && !is_replaced && workload::keeps_pods(&transition) {
        observed.running = Some(RunningPods::of(&transition));
    }
    let precedes_pruning = explained
        .hook
        .is_some_and(|it| hooks::ends_before_pruning(it, kind));
    if server.state.prunes_anything() && !precedes_pruning {
        let find = |it: &Transition<'a>| dangling::effects(it, server.state, restarts);
        let dangling = transition.masked_effects(masks, find);
        observed.effects.extend(dangling);
    }
    if let Some(hook) = explained.hook {
        hooks::add_effects(hook, &transition, &mut observed.effects);
    }
    observed
}

/// Gathers the effects of a whole diff.
pub struct Effects<'a> {
    diff: DiffInput<'a>,
    /// Each comes with the position of its resource in the report.
    found: Vec<(usize, Effect)>,
    cascade: Cascade<'a>,
    stale_config: StaleConfigCheck<'a>,
    storage: DataLossCheck<'a>,
    cluster_roles: ClusterRoles<'a>,
    renames: Renames<'a>,
}

impl<'a> Effects<'a> {
    pub fn new(diff: DiffInput<'a>) -> Self {
        Self {
            diff,
            found: Vec::new(),
            cascade: Cascade::new(diff.pruned),
            stale_config: StaleConfigCheck::default(),
            storage: DataLossCheck::default(),
            cluster_roles: ClusterRoles::default(),
            renames: Renames::new(diff),
        }
    }

    /// Adds a manifest whose resource will be at `position` in the report.
    pub fn add_observed(&mut self, pair: &'a Pair<'a>, position: usize, observed: Observation) {
        let (entry, id) = (ReportEntry { pair, position }, pair.manifest.id);
        // The object is deleted in the end, so its other effects do not matter.
        if let Some(deletion) = self.cascade.deletion_of(&id) {
            return self.add(position, vec![deletion]);
        }
        self.add(position, observed.effects);
        self.stale_config.note_change(id, observed.changed_keys);
        self.storage.note(id, position, observed.storage);
        self.renames.note(entry, observed.renames);
        if let Some(role) = observed.cluster_role {
            self.cluster_roles.note(self.diff, entry, role);
        }
        if let Some(running) = observed.running {
            self.stale_config.note_running(entry, running);
        }
    }

    /// Gives each resource its effects. The pruned ones are the last of `resources`.
    pub fn finish(mut self, resources: &mut [Resource]) {
        let diff = self.diff;
        let first_pruned = resources.len() - diff.pruned.len();
        for (position, pruned) in (first_pruned..).zip(diff.pruned) {
            self.observe_pruned(position, pruned);
        }
        self.found.extend(self.stale_config.stale(diff));
        self.found.extend(self.storage.losses(diff));
        self.found.extend(self.cluster_roles.aggregated(diff));
        self.renames.pair_up(diff, resources);

        self.found.sort_by_key(|(_, effect)| effect.code);
        for (position, effect) in self.found {
            if let Some(resource) = resources.get_mut(position) {
                resource.effects.push(effect);
            }
        }
    }

    fn observe_pruned(&mut self, position: usize, pruned: &'a Pruned<'a>) {
        let diff = self.diff;
        let transition = Transition {
            before: pruned.object.map_or(Value::Null, |object| object.value),
            ..Transition::empty(diff, pruned.id)
        };
        let effects = match pruned.object {
            Some(object) => {
                let masks = Masks::of_object(diff.secrets, diff.arena, transition.ty, object);
                transition.masked_effects(&masks, own_effects)
            }
            None => own_effects(&transition),
        };
        self.add(position, effects);
        self.stale_config
            .note_change(pruned.id, ChangedKeys::of(&transition));
        self.storage
            .note(pruned.id, position, StorageFacts::of(&transition));
        if transition.kind == Kind::ClusterRole {
            self.cluster_roles.note_pruned(position, pruned);
        }
    }

    fn add(&mut self, position: usize, effects: Vec<Effect>) {
        let placed = effects.into_iter().map(|effect| (position, effect));
        self.found.extend(placed);
    }
}

/// The effects that follow from one resource alone.
fn own_effects(transition: &Transition<'_>) -> Vec<Effect> {
    let mut effects = match transition.kind {
        Kind::Workload(workload) => workload::effects(workload, transition),
        Kind::Role => permissions::effects(transition),
        Kind::ClusterRole if !aggregation::aggregates(transition) => {
            permissions::effects(transition)
        }
        Kind::Binding => bindings::effects(transition),
        Kind::Crd => crd::effects(transition),
        _ => Vec::new(),
    };
    if transition.is_replaced {
        effects.push(Effect::new(EffectCode::Deletes, "it is created anew"));
    } else if transition.is_deletion() {
        effects.push(Effect::new(EffectCode::Deletes, "it has no manifest"));
    }
    effects
}
