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
use self::dangling::Deletions;
use self::kind::Kind;
pub use self::kind::effects_at_stake;
use self::renames::{RenameFacts, Renames};
use self::stale::{ChangedKeys, RunningPods, StaleConfigCheck};
use self::storage::{Storage, StorageFacts};
use self::transition::Transition;
use super::DiffContext;
use super::explain::Explained;
use super::mask::{DiffSecrets, Masks};
use super::pair::{Pair, Paired};
use super::prune::Pruned;
use super::resource_input::ResourceInput;
use crate::deployer::DeployerSetup;
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::{Effect, EffectCode, Resource, Status};

/// The input of one diff, which outlives the predictions.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub arena: &'a Arena,
    pub context: DiffContext<'a>,
    pub setup: &'a DeployerSetup<'a>,
    pub paired: &'a Paired<'a>,
    pub pruned: &'a [Pruned<'a>],
    pub secrets: &'a DiffSecrets<'a>,
}

/// A manifest, and the index of its resource in the report.
#[derive(Clone, Copy)]
struct ReportEntry<'a> {
    pair: &'a Pair<'a>,
    position: usize,
}

/// All that effects need to know of one resource. It depends on other resources only through which
/// objects are pruned.
#[derive(Clone, Default)]
pub struct Observation {
    effects: Vec<Effect>,
    changed_keys: Option<ChangedKeys>,
    running: Option<RunningPods>,
    storage: StorageFacts,
    cluster_role: Option<RoleFacts>,
    renames: RenameFacts,
}

pub struct Effects<'a> {
    inputs: Inputs<'a>,
    /// Each comes with the position of its resource in the report.
    found: Vec<(usize, Effect)>,
    cascade: Cascade<'a>,
    deletions: Deletions<'a>,
    stale_config: StaleConfigCheck<'a>,
    storage: Storage<'a>,
    cluster_roles: ClusterRoles<'a>,
    renames: Renames<'a>,
}

impl<'a> Effects<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        Self {
            inputs,
            found: Vec::new(),
            cascade: Cascade::new(inputs.pruned),
            deletions: Deletions::new(inputs.pruned),
            stale_config: StaleConfigCheck::default(),
            storage: Storage::default(),
            cluster_roles: ClusterRoles::default(),
            renames: Renames::new(inputs),
        }
    }

    /// `written` is the object that the deploy really leaves, if it writes one. Beside a dry run
    /// that may be of another manifest there are two: the dry run's and then the manifest's.
    pub fn observe<'c>(
        &self,
        input: &ResourceInput<'c>,
        masks: &Masks<'c>,
        explained: &Explained<'c>,
        written: &[Value<'c>],
    ) -> Observation {
        let kind = Kind::of(&input.pair.manifest.id);
        let mut observed = Observation::default();
        let Some((&after, others)) = written.split_last().filter(|_| !explained.is_refused())
        else {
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
            status: server.live_status,
            is_replaced,
        };
        let differs = is_replaced || explained.live.is_none() || explained.changes.is_some();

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
            observed.renames = self.renames.facts_of(&transition);
        }
        if kind == Kind::ClusterRole {
            observed.cluster_role = Some(RoleFacts::of(&transition, differs));
        }
        let mut effects = observed.effects.iter();
        let restarts = effects.any(|it| it.code == EffectCode::Restarts);
        if !restarts && workload::keeps_pods(&transition) {
            observed.running = Some(RunningPods::of(&transition));
        }
        if !self.deletions.is_empty() {
            let find = |it: &Transition<'c>| self.deletions.dangling(it, restarts);
            let dangling = transition.masked_effects(masks, find);
            observed.effects.extend(dangling);
        }
        observed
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
            self.cluster_roles.note(self.inputs, entry, role);
        }
        if let Some(running) = observed.running {
            self.stale_config.note_running(entry, running);
        }
    }

    /// Gives each resource its effects. The pruned ones are the last of `resources`.
    pub fn finish(mut self, resources: &mut [Resource]) {
        let inputs = self.inputs;
        let first_pruned = resources.len() - inputs.pruned.len();
        for (position, pruned) in (first_pruned..).zip(inputs.pruned) {
            self.observe_pruned(position, pruned);
        }
        self.found.extend(self.stale_config.stale(inputs));
        self.found.extend(self.storage.losses(inputs));
        self.found.extend(self.cluster_roles.aggregated(inputs));
        self.renames.pair_up(inputs, resources);

        self.found.sort_by_key(|(_, effect)| effect.code);
        for (position, effect) in self.found {
            if let Some(resource) = resources.get_mut(position) {
                resource.effects.push(effect);
            }
        }
    }

    fn observe_pruned(&mut self, position: usize, pruned: &'a Pruned<'a>) {
        let inputs = self.inputs;
        let transition = Transition {
            before: pruned.object.map_or(Value::Null, |object| object.value),
            ..Transition::empty(inputs, pruned.id)
        };
        let effects = match pruned.object {
            Some(object) => {
                let masks = Masks::of_object(inputs.secrets, inputs.arena, transition.ty, object);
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

impl<'a> Inputs<'a> {
    fn type_of(&self, id: &Identity<'_>) -> Type<'a> {
        let ty = self.context.catalog.type_of(id.api_version, id.kind);
        ty.unwrap_or_else(Type::any)
    }

    /// A manifest's live object, or its previous manifest where two revisions are compared.
    fn deployed(&self, pair: &'a Pair<'a>) -> Option<&'a Object<'a>> {
        if self.paired.has_cluster {
            pair.live.as_ref()
        } else {
            pair.previous.as_ref()
        }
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
