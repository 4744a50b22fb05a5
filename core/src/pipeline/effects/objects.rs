//! Every object that the diff knows, before the deploy and after it, for the effects that one
//! object has on another.
//!
//! `ClusterState` has manifests, since the stages read it. This has what the stages predicted, so a
//! key that another manager owns stays, and a refused change does not happen.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::kind::Kind;
use super::transition::{Transition, without_masked_values};
use super::{DiffInput, ReportEntry, workload};
use crate::deployer::{flux, is_hook};
use crate::input::Tape;
use crate::input::read::parse_tape;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::value::{Place, Value, key_order};
use crate::model::workload::Workload;
use crate::model::{Identity, Lookup, ObjectKey};
use crate::pipeline::mask::Masks;
use crate::pipeline::pair::Pair;
use crate::report::{Effect, EffectCode};
use crate::sort::Sort;

/// The fields of a ConfigMap or a Secret that have its keys.
pub const DATA_FIELDS: [&str; 3] = ["data", "stringData", "binaryData"];

/// What is kept of a manifest that the deployer writes.
#[derive(Clone)]
pub struct WriteFacts {
    differs: bool,
    /// This is `None` where the manifest says as much.
    prediction: Option<Arc<Tape>>,
    pub run: RunFacts,
}

/// How an object's pods and requests come and go in the deploy.
#[derive(Clone, Copy, Default)]
pub struct RunFacts {
    pub is_replaced: bool,
    pub has_finished: bool,
    pub has_new_pods: bool,
    /// Some pods stay on the template that was live before the deploy.
    pub keeps_old_pods: bool,
    /// It is a hook that is done before anything is pruned.
    pub ends_before_pruning: bool,
}

impl WriteFacts {
    pub fn of(
        transition: &Transition<'_>,
        differs: bool,
        has_dry_run: bool,
        restarts: bool,
    ) -> Self {
        let (before, after) = (transition.before, transition.after);
        let has_partition = transition.kind == Kind::Workload(Workload::StatefulSet)
            && workload::held_back(after) > 0;
        let differs = differs && !keeps_its_keys(transition);
        let is_as_manifest = transition.is_creation() && !has_dry_run;
        Self {
            differs,
            prediction: (differs && !is_as_manifest)
                .then(|| kept_part(transition))
                .flatten(),
            run: RunFacts {
                is_replaced: transition.is_replaced,
                has_finished: workload::has_finished(transition),
                has_new_pods: restarts || workload::replicas(after) > workload::replicas(before),
                keeps_old_pods: workload::keeps_pods(transition) && (!restarts || has_partition),
                ends_before_pruning: false,
            },
        }
    }
}

/// Whether only the values or the labels of a ConfigMap or a Secret change. Other objects need only
/// its keys.
fn keeps_its_keys(transition: &Transition<'_>) -> bool {
    let (before, after) = (transition.before, transition.after);
    let has_same_keys = |field: &&str| {
        let [old, new] =
            [before, after].map(|it| it.field(field).entries().iter().map(|(key, _)| key));
        old.eq(new)
    };
    transition.kind == Kind::Config
        && !transition.is_creation()
        && !transition.is_replaced
        && before.at("metadata.annotations") == after.at("metadata.annotations")
        && DATA_FIELDS.iter().all(has_same_keys)
}

/// The part of a prediction that bears on other objects.
fn kept_part(transition: &Transition<'_>) -> Option<Arc<Tape>> {
    let arena = transition.arena;
    match transition.kind {
        Kind::Claim | Kind::Volume | Kind::Namespace | Kind::Crd => return None,
        Kind::Role | Kind::ClusterRole | Kind::Other => return None,
        _ => {}
    }
    let kept = transition.after.map_entries(arena, |key, value| match key {
        "status" => None,
        "metadata" => Some(value.map_entries(arena, |key, value| match key {
            "managedFields" => None,
            "annotations" => Some(value.without(arena, LAST_APPLIED)),
            _ => Some(value),
        })),
        _ if DATA_FIELDS.contains(&key) => Some(value.map_entries(arena, |_, _| Some("".into()))),
        _ => Some(value),
    });
    Some(Tape::of(kept).into())
}

/// What the deploy does to an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// It is created, updated or replaced.
    Changes,
    /// It has a manifest, which changes nothing or is skipped.
    Keeps,
    Deletes,
    /// Its manifest is refused, is unreadable, or is a hook that runs as it did before. So it has
    /// no effects and causes none.
    Skips,
    /// It is outside the deploy, or the deployer leaves its manifest out.
    Leaves,
}

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub id: Identity<'a>,
    pub kind: Kind,
    pub action: Action,
    /// The index of its resource in the report, if it can have effects.
    pub position: Option<usize>,
    pub pair: Option<&'a Pair<'a>>,
    /// This is null for a creation, and where only the name is known.
    pub before: Value<'a>,
    /// This is null for a deletion.
    pub after: Value<'a>,
    pub run: RunFacts,
}

impl<'a> Object<'a> {
    pub fn name(&self) -> String {
        format!("{} {}", self.id.kind, self.id.name)
    }

    pub fn is_changed_or_deleted(&self) -> bool {
        matches!(self.action, Action::Changes | Action::Deletes)
    }

    /// Whether a built-in workload speaks for it, as a Deployment does for its ReplicaSets.
    pub fn belongs_to_a_workload(&self) -> bool {
        self.pair.is_none() && workload::is_owned_by_a_workload(self.before)
    }
}

/// What a check finds.
#[derive(Default)]
pub struct Findings<'a> {
    /// Each comes with the position of its resource in the report.
    pub effects: Vec<(usize, Effect)>,
    /// The effects that an object may have, for all that the input shows.
    pub unchecked: Vec<(Identity<'a>, EffectCode)>,
}

impl<'a> Findings<'a> {
    pub fn unchecked_by_object(&self) -> Vec<(Identity<'a>, Vec<EffectCode>)> {
        let mut all = self.unchecked.clone();
        all.order_by(|(a, _), (b, _)| row_order(a.key(), b.key()));
        let groups = all.chunk_by(|(a, _), (b, _)| a.key() == b.key());
        groups
            .filter_map(|it| Some((it.first()?.0, it.iter().map(|(_, code)| *code).collect())))
            .collect()
    }

    pub fn add(&mut self, object: &Object<'_>, effect: Effect) {
        self.effects
            .extend(object.position.map(|position| (position, effect)));
    }
}

pub type Check = for<'t, 'a> fn(Objects<'t, 'a>, &mut Findings<'a>);

struct Row<'a> {
    object: Object<'a>,
    masked: OnceCell<Object<'a>>,
}

/// Runs each check, and runs it again on the masked objects to see which messages may be shown.
/// `written` is in the order of the manifests. The pruned resources start at `first_pruned`.
pub fn run_checks<'a>(
    diff: DiffInput<'a>,
    written: &'a [(ReportEntry<'a>, WriteFacts)],
    first_pruned: usize,
    checks: &[Check],
) -> Findings<'a> {
    let mut all = Findings::default();
    if !diff.state.prunes_anything() && !written.iter().any(|(_, facts)| facts.differs) {
        return all;
    }
    let rows = rows(diff, written, first_pruned);
    for check in checks {
        let run = |is_masked| {
            let mut findings = Findings::default();
            check(
                Objects {
                    diff,
                    rows: &rows,
                    is_masked,
                },
                &mut findings,
            );
            let mut by_position = BTreeMap::<_, Vec<_>>::new();
            for (position, effect) in findings.effects {
                by_position.entry(position).or_default().push(effect);
            }
            (by_position, findings.unchecked)
        };
        let (real, unchecked) = run(false);
        all.unchecked.extend(unchecked);
        if real.is_empty() {
            continue;
        }
        let (masked, _) = run(true);
        for (position, effects) in real {
            let harmless = masked.get(&position).map_or(&[][..], Vec::as_slice);
            let shown = without_masked_values(effects, harmless).into_iter();
            all.effects.extend(shown.map(|effect| (position, effect)));
        }
    }
    all
}

/// The rows are sorted by namespace, so no finding depends on the order of the input.
fn rows<'a>(
    diff: DiffInput<'a>,
    written: &'a [(ReportEntry<'a>, WriteFacts)],
    first_pruned: usize,
) -> Vec<Row<'a>> {
    let (paired, state) = (diff.paired, diff.state);
    let as_it_is = |id: Identity<'a>, action| {
        let before = state.before(id.key()).object().unwrap_or_default();
        let (kind, run) = (Kind::of(&id), RunFacts::default());
        Object {
            id,
            kind,
            action,
            position: None,
            pair: None,
            before,
            after: before,
            run,
        }
    };
    let mut objects = Vec::new();
    let mut written = written.iter().peekable();
    for pair in &paired.pairs {
        let mut object = as_it_is(pair.manifest.id, Action::Skips);
        object.pair = Some(pair);
        let written = written.next_if(|(it, _)| std::ptr::eq(it.pair, pair));
        if ran_long_ago(pair, object.before) {
            continue;
        }
        if let Some((entry, facts)) = written {
            (object.position, object.run) = (Some(entry.position), facts.run);
            object.action = Action::Keeps;
            if facts.differs || object.before.is_null() {
                let tape = facts.prediction.as_ref();
                let predicted =
                    tape.and_then(|tape| parse_tape(diff.arena, tape, Place::Elsewhere).ok());
                object.after = predicted.unwrap_or(pair.manifest.value);
                object.action = Action::Changes;
            }
        } else if pair.is_skipped {
            let Some(outsider) = left_alone(diff, pair) else {
                continue;
            };
            (object.before, object.after) = (outsider, outsider);
            object.action = Action::Leaves;
        }
        objects.push(object);
    }
    for (position, pruned) in (first_pruned..).zip(diff.pruned) {
        objects.push(Object {
            position: Some(position),
            ..as_it_is(pruned.id, Action::Deletes)
        });
    }
    let others = paired
        .extraneous
        .iter()
        .chain(&paired.departed)
        .map(|it| it.id);
    for id in others.chain(paired.given_state.objects.iter().map(|(id, _)| *id)) {
        objects.extend(Some(as_it_is(id, Action::Leaves)).filter(|it| !it.before.is_null()));
    }

    // Of two rows for one object, the earlier says more.
    objects.order_by(|a, b| row_order(a.id.key(), b.id.key()));
    objects.dedup_by_key(|it| it.id.key());
    let mut rows = Vec::with_capacity(objects.len());
    for mut object in objects {
        let namespace = ObjectKey::namespace(object.id.namespace);
        if state.prunes_anything()
            && (state.is_pruned(object.id.key()) || state.is_pruned(namespace))
        {
            (object.action, object.after) = (Action::Deletes, Value::Null);
        }
        rows.push(Row {
            object,
            masked: OnceCell::new(),
        });
    }
    rows
}

/// Whether a Job or a hook's Pod is not run again, and no status says that it is still at work.
fn ran_long_ago(pair: &Pair<'_>, before: Value<'_>) -> bool {
    let is_task = match Workload::of(&pair.manifest.id) {
        Some(Workload::Job) => true,
        Some(Workload::Pod) => is_hook(pair.manifest.value),
        _ => false,
    };
    is_task && before.field("status").is_zero() && pair.is_skipped
}

/// The object of a manifest that the deployer leaves out, if it may be there.
fn left_alone<'a>(diff: DiffInput<'a>, pair: &'a Pair<'a>) -> Option<Value<'a>> {
    match diff.state.before(pair.manifest.id.key()) {
        // Most likely it was deployed before it was left alone, and can be harmed.
        Lookup::Unknown if !is_hook(pair.manifest.value) => diff.deployed(pair).map(|it| it.value),
        before => before.object(),
    }
}

fn row_order(one: ObjectKey<'_>, other: ObjectKey<'_>) -> Ordering {
    key_order(one.namespace, other.namespace)
        .then_with(|| key_order(one.kind, other.kind))
        .then_with(|| key_order(one.name, other.name))
        .then_with(|| key_order(one.group, other.group))
}

/// The objects of the cluster or of one namespace, with their real values or with masks.
#[derive(Clone, Copy)]
pub struct Objects<'t, 'a> {
    pub diff: DiffInput<'a>,
    rows: &'t [Row<'a>],
    is_masked: bool,
}

impl<'t, 'a> Objects<'t, 'a> {
    pub fn get(self, key: ObjectKey<'a>) -> Option<&'t Object<'a>> {
        let compare = |row: &Row<'a>| row_order(row.object.id.key(), key);
        let position = self.rows.binary_search_by(compare).ok()?;
        self.rows.get(position).map(|row| self.view(row))
    }

    /// The objects that `wanted` picks. It is given their real values.
    pub fn select(self, wanted: &dyn Fn(&Object<'a>) -> bool) -> Vec<&'t Object<'a>> {
        let rows = self.rows.iter().filter(|row| wanted(&row.object));
        rows.map(|row| self.view(row)).collect()
    }

    pub fn any(self, wanted: &dyn Fn(&Object<'a>) -> bool) -> bool {
        self.rows.iter().any(|row| wanted(&row.object))
    }

    /// Each namespace that is there after the deploy, with its objects.
    pub fn by_namespace(self) -> Vec<(&'a str, Self)> {
        let mut namespaces = Vec::new();
        for rows in self
            .rows
            .chunk_by(|a, b| a.object.id.namespace == b.object.id.namespace)
        {
            let name = rows.first().map_or("", |row| row.object.id.namespace);
            if !self.diff.state.is_pruned(ObjectKey::namespace(name)) {
                namespaces.push((name, Self { rows, ..self }));
            }
        }
        namespaces
    }

    pub fn transition(self, object: &Object<'a>) -> Transition<'a> {
        Transition {
            before: object.before,
            after: object.after,
            status: object.before.field("status"),
            is_replaced: object.run.is_replaced,
            ..Transition::empty(self.diff, object.id)
        }
    }

    /// Whether a Job or a Pod has run to its end.
    pub fn has_finished(self, object: &Object<'a>) -> bool {
        match object.pair {
            Some(_) if object.action != Action::Leaves => object.run.has_finished,
            _ => workload::has_finished(&self.transition(object)),
        }
    }

    fn view(self, row: &'t Row<'a>) -> &'t Object<'a> {
        if !self.is_masked {
            return &row.object;
        }
        row.masked.get_or_init(|| self.masked(row.object))
    }

    /// A message may quote values that do not change, so each version is masked as a whole.
    fn masked(self, object: Object<'a>) -> Object<'a> {
        let (diff, id) = (self.diff, object.id);
        let mut masks = Masks::of_value(
            diff.secrets,
            diff.arena,
            diff.type_of(&id),
            &id,
            object.before,
        );
        if let Some(pair) = object.pair {
            masks = masks.and(&pair.manifest);
        }
        let manifests = object
            .pair
            .map(|pair| [pair.previous.as_deref(), Some(&pair.manifest)]);
        let mut versions = [object.before, object.after].map(|it| masks.alone(it));
        // Flux may have filled in the variables of either manifest from a Secret.
        for manifest in manifests.into_iter().flatten().flatten() {
            if flux::has_variables(manifest.value) {
                masks = masks.with_previous(manifest.value, true);
                versions = versions.map(|it| masks.alone(it));
            }
        }
        let [before, after] = versions;
        Object {
            before,
            after,
            ..object
        }
    }
}

/// Names the first few of some things, and counts the rest.
pub fn listed<T: AsRef<str>>(names: &[T]) -> String {
    const MOST_NAMED: usize = 4;
    let first = Vec::from_iter(names.iter().take(MOST_NAMED).map(AsRef::as_ref)).join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
