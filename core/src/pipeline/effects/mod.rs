//! What the deploy does beyond changing fields: to pods, data, permissions and APIs.
//!
//! Most effects follow from one resource, and are found while its prediction is at hand. Those
//! that span resources wait for [`Effects::finish`], and only the few facts that they need are
//! kept until then. `docs/effects.md` says when each effect is given.

mod aggregation;
mod bindings;
mod cascade;
mod children;
mod crd;
mod crd_constraints;
mod creators;
mod dangling;
mod generated_secrets;
mod hooks;
mod kind;
mod objects;
mod permission_phrases;
mod permissions;
mod pods;
mod privileges;
mod references;
mod renames;
mod stale;
mod storage;
mod traffic;
mod transition;
mod workload;

use foldhash::HashMap;

use self::aggregation::{ClusterRoles, RoleFacts};
use self::cascade::Containers;
use self::children::{ChangedSources, SourceFacts};
pub use self::hooks::add_hooks_to_state;
use self::kind::Kind;
pub use self::kind::{effects_at_stake, effects_of_deleting};
use self::objects::{Check, WriteFacts};
use self::pods::{PodCheck, PodFacts};
use self::renames::{RenameFacts, Renames};
use self::stale::{ChangedKeys, RunningPods, StaleConfigCheck};
use self::storage::{DataLossCheck, StorageFacts};
use self::transition::Transition;
use super::DiffInput;
use super::capacity::Ledger;
use super::cascade::{Cascade, Cause, Step, Write};
use super::explain::Explained;
use super::mask::Masks;
use super::pair::Pair;
use super::prune::Pruned;
use super::resource_input::ResourceInput;
use super::unchecked::UncheckedTopics;
use crate::deployer::{Moment, Propagation};
use crate::input::read::Object;
use crate::model::schema::node;
use crate::model::value::{Value, json};
use crate::report::{Code, Deployer, Effect, EffectCode, Resource, Status, Topic};
use crate::sort::Sort;

/// The effects that one object has on another, or that quote values which do not change.
const CHECKS: [Check; 5] = [
    dangling::check,
    traffic::endpoints::check,
    traffic::exposure::check,
    traffic::namespaces::check,
    traffic::policies::check,
];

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
    pub pods: PodFacts,
    write: Option<WriteFacts>,
    source: Option<Box<SourceFacts>>,
    /// When the live object is deleted, and whether it stays gone, as after a refusal.
    replacement: Option<(Moment, bool)>,
}

/// `written` is the object that the deploy really leaves, if that is known. Beside a dry run
/// that may be of another manifest there are two: the dry run's and then the manifest's.
pub fn observe<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    explained: &Explained<'a>,
    written: &[Value<'a>],
) -> Observation {
    let kind = Kind::of(&input.pair.manifest.id);
    let mut observed = Observation::default();
    let Some((&after, others)) = written.split_last() else {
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
    // A hook has rules of its own, for a refusal too.
    let is_ordinary = explained.hook.is_none();
    if let Some(deployer) = input.applier.deployer.filter(|_| transition.is_replaced) {
        let moment = deployer.moment_of_replacing(input.pair.manifest.value);
        let is_transient = explained.hook.is_some_and(|hook| hook.run.deletes_after);
        observed.replacement = Some((moment, explained.is_refused() || is_transient));
    }
    if explained.is_refused() && is_ordinary {
        if !is_replaced || !deletes_before_refusal(explained) {
            return Observation::default();
        }
        let deletion = Transition {
            after: Value::Null,
            ..transition
        };
        observed.effects = deletion.masked_effects(masks, own_effects);
        observed.effects.retain(|it| it.code != EffectCode::Deletes);
        let message = "it is deleted first, and then the new object is refused";
        observed.effects.push(
            deletion
                .old()
                .field("metadata")
                .effect(EffectCode::Deletes, message),
        );
        observed.storage = StorageFacts::of(&deletion);
        return observed;
    }
    let differs = is_replaced
        || explained.live.is_none()
        || explained.changes.is_some()
        || !others.is_empty();

    let own_effects = |it: &Transition<'a>| {
        [
            own_effects(it),
            privileges::effects(it, server.kube_version),
        ]
        .concat()
    };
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
        observed.source = SourceFacts::of(&transition, masks).map(Box::new);
        observed.renames = RenameFacts::of(&transition, server.state);
    }
    if input.applier.deployer == Some(Deployer::ArgoCd) && hooks::is_rerun_by_argocd(&transition) {
        observed.effects.retain(|it| it.code != EffectCode::Deletes);
    }
    if let Some(old) = input.pair.pruned_first_by.filter(|_| !is_replaced) {
        let message =
            format!("it moves here from {old}, which prunes it if that is reconciled first");
        let metadata = transition.next().field("metadata");
        observed
            .effects
            .push(metadata.effect(EffectCode::Deletes, message));
        observed.replacement = Some((Moment::FIRST, false));
        observed.storage = StorageFacts::of(&Transition {
            is_replaced: true,
            ..transition
        });
    }
    observed.pods = pods::observe(input, masks, &transition, !is_ordinary);
    if kind == Kind::ClusterRole {
        observed.cluster_role = Some(RoleFacts::of(&transition, differs));
    }
    let mut effects = observed.effects.iter();
    let restarts = effects.any(|it| it.code == EffectCode::Restarts);
    if !restarts && !is_replaced && workload::keeps_pods(&transition) {
        observed.running = Some(RunningPods::of(&transition));
    }
    let mut write = WriteFacts::of(&transition, differs, input.dry_run.is_some(), restarts);
    write.run.ends_before_pruning = explained
        .hook
        .is_some_and(|it| hooks::ends_before_pruning(it, kind));
    observed.write = Some(write);
    if let Some(hook) = explained.hook {
        hooks::add_effects(hook, &transition, &mut observed.effects);
    }
    observed
}

/// A forced deploy takes any invalid update for an immutable field, and deletes the live object. It
/// does not get that far with a manifest that cannot be decoded. See `IsImmutableError` in Flux.
fn deletes_before_refusal(explained: &Explained<'_>) -> bool {
    use Code::*;
    let mut refusals = explained
        .findings
        .iter()
        .filter(|it| it.diagnostic.is_refusal());
    !refusals.any(|it| {
        matches!(
            it.diagnostic.code,
            DeployRefused | DuplicateKey | InvalidType | UnknownField | UnservedKind
        )
    })
}

/// Gathers the effects of a whole diff.
pub struct Effects<'a> {
    diff: DiffInput<'a>,
    /// Each comes with the position of its resource in the report.
    found: Vec<(usize, Effect)>,
    entries: Vec<ReportEntry<'a>>,
    writes: Vec<(&'a Pair<'a>, Write<'a>)>,
    sources: ChangedSources<'a>,
    stale_config: StaleConfigCheck<'a>,
    storage: DataLossCheck<'a>,
    cluster_roles: ClusterRoles<'a>,
    renames: Renames<'a>,
    pods: PodCheck<'a>,
    written: Vec<(ReportEntry<'a>, WriteFacts)>,
}

impl<'a> Effects<'a> {
    pub fn new(diff: DiffInput<'a>) -> Self {
        Self {
            diff,
            found: Vec::new(),
            entries: Vec::with_capacity(diff.paired.pairs.len()),
            writes: Vec::new(),
            sources: ChangedSources::default(),
            stale_config: StaleConfigCheck::default(),
            storage: DataLossCheck::default(),
            cluster_roles: ClusterRoles::default(),
            renames: Renames::new(diff),
            pods: PodCheck::default(),
            written: Vec::with_capacity(diff.paired.pairs.len()),
        }
    }

    /// Adds a manifest whose resource will be at `position` in the report.
    pub fn add_observed(&mut self, pair: &'a Pair<'a>, position: usize, observed: Observation) {
        let (entry, id) = (ReportEntry { pair, position }, pair.manifest.id);
        self.entries.push(entry);
        if let Some((moment, is_refused)) = observed.replacement {
            self.writes
                .push((pair, Write::Replace { moment, is_refused }));
        }
        if let Some(facts) = observed.source {
            let arena = self.diff.arena;
            let spec = facts
                .spec
                .as_ref()
                .and_then(|it| json::parse(arena, arena.alloc_str(it)).ok());
            self.writes
                .extend(spec.map(|spec| (pair, Write::Edit(spec))));
            self.sources.note(entry, *facts);
        }
        self.add(position, observed.effects);
        self.stale_config
            .note_change(id, position, observed.changed_keys);
        let moment = observed
            .replacement
            .map_or(Moment::LAST, |(moment, _)| moment);
        self.storage.note(id, position, observed.storage, moment);
        self.renames.note(entry, observed.renames);
        self.pods.note(entry, observed.pods);
        self.written
            .extend(observed.write.map(|facts| (entry, facts)));
        if let Some(role) = observed.cluster_role {
            self.cluster_roles.note(self.diff, entry, role);
        }
        if let Some(running) = observed.running {
            self.stale_config.note_running(entry, running);
        }
    }

    /// The writes that may delete other objects.
    pub fn writes(&self) -> &[(&'a Pair<'a>, Write<'a>)] {
        &self.writes
    }

    /// Gives each resource its effects. `diff` has what the cascade prunes too, and the pruned
    /// resources are the last of `resources`.
    pub fn finish(
        mut self,
        diff: DiffInput<'a>,
        cascade: &Cascade<'a>,
        ledger: &Ledger<'a>,
        resources: &mut [Resource],
        unchecked: &mut UncheckedTopics,
    ) {
        self.diff = diff;
        let mut positions = HashMap::default();
        let first_pruned = resources.len() - diff.pruned.len();
        for (position, pruned) in (first_pruned..).zip(diff.pruned) {
            positions.insert(pruned.id.key(), position);
            if let Some(step) = cascade.deletion_of(pruned.id.key()) {
                self.observe_pruned(position, pruned, step);
                if cascade::may_own_unseen_claims(diff, step) {
                    unchecked.add_hiding(Topic::State, &step.id, &[EffectCode::LosesData]);
                }
            }
        }
        let containers = Containers::new(cascade);
        let mut contained = HashMap::default();
        if !cascade.steps.is_empty() {
            for ReportEntry { pair, position } in std::mem::take(&mut self.entries) {
                let id = pair.manifest.id;
                positions.entry(id.key()).or_insert(position);
                if let Some(deletion) = containers.deletion_of(&id) {
                    contained.insert(position, deletion);
                } else if let Some(step) = cascade.deletion_of(id.key())
                    && !matches!(step.cause, Cause::Replaced | Cause::Pruned)
                {
                    self.add(position, Vec::from_iter(cascade::deletion(step.cause)));
                    self.note_storage_of(position, step);
                }
            }
        }
        // A quota or a node port may have refused a resource since it was observed.
        self.written
            .retain(|(entry, _)| resources.get(entry.position).is_some_and(|it| !it.refused));
        let mut findings = objects::run_checks(diff, &self.written, first_pruned, &CHECKS);
        self.found.append(&mut findings.effects);
        for (id, codes) in findings.unchecked_by_object() {
            unchecked.add_hiding(Topic::State, &id, &codes);
        }
        self.found.extend(self.stale_config.stale(diff));
        self.found.extend(self.storage.losses(diff));
        self.found.extend(self.cluster_roles.aggregated(diff));
        self.pods
            .add_refusals(diff, ledger, resources, &mut self.found);
        self.renames.pair_up(diff, resources);
        self.sources.finish(diff, resources, unchecked);

        // An object is deleted with its Namespace or CRD in the end, so its other effects do not
        // matter.
        self.found
            .retain(|(position, _)| !contained.contains_key(position));
        self.found.extend(contained);
        cascade::add_parents_effects(diff, cascade, &positions, &mut self.found);

        self.found.order_by_key(|(_, effect)| effect.code);
        for (position, effect) in self.found {
            if let Some(resource) = resources.get_mut(position) {
                resource.effects.push(effect);
            }
        }
    }

    fn observe_pruned(&mut self, position: usize, pruned: &'a Pruned<'a>, step: &Step<'a>) {
        let diff = self.diff;
        let transition = Transition {
            before: step.value,
            ..Transition::empty(diff, pruned.id)
        };
        // A release Secret gives the manifest of an object that is not in the input.
        let from_release = Object {
            id: step.id,
            ..Object::without_text(step.value)
        };
        let masks = Masks::of_object(
            diff.secrets,
            diff.arena,
            transition.ty,
            pruned.object.unwrap_or(&from_release),
        );
        let mut effects = transition.masked_effects(&masks, own_effects);
        if let Some(deletion) = cascade::deletion_of_pruned(step) {
            effects.retain(|it| it.code != EffectCode::Deletes);
            effects.push(deletion);
        }
        self.add(position, effects);
        self.stale_config
            .note_change(pruned.id, position, ChangedKeys::of(&transition));
        self.note_storage_of(position, step);
        if transition.kind == Kind::ClusterRole {
            self.cluster_roles.note_pruned(position, pruned);
        }
    }

    fn note_storage_of(&mut self, position: usize, step: &Step<'a>) {
        let transition = Transition {
            before: step.value,
            ..Transition::empty(self.diff, step.id)
        };
        // A StatefulSet's claims go through the garbage collector.
        if step.propagation != Propagation::Orphan || !matches!(transition.kind, Kind::Workload(_))
        {
            self.storage.note(
                step.id,
                position,
                StorageFacts::of(&transition),
                step.moment,
            );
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
