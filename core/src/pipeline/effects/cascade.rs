//! The effects of a [`Cascade`]: why each object goes, and `uninstalls` on the parents.

use foldhash::{HashMap, HashSet};

use super::kind::Kind;
use crate::deployer::Propagation;
use crate::deployer::gitops::{GitOpsKind, sources};
use crate::model::schema::{defined_kind, flag};
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{Identity, Lookup, ObjectKey};
use crate::pipeline::DiffInput;
use crate::pipeline::cascade::{Cascade, Cause, Children, Step};
use crate::report::{Effect, EffectCode};

/// The Namespaces and CRDs that are deleted for good. They also take along the objects that this
/// deploy has only just created.
#[derive(Default)]
pub struct Containers<'a> {
    namespaces: HashSet<&'a str>,
    /// The group and kind of each CRD. One that is known only by its name has no kind.
    kinds: HashSet<(&'a str, &'a str)>,
}

impl<'a> Containers<'a> {
    pub fn new(cascade: &Cascade<'a>) -> Self {
        let mut containers = Self::default();
        for step in cascade.steps.iter().filter(|step| !step.comes_back) {
            match Kind::of(&step.id) {
                Kind::Namespace => containers.namespaces.insert(step.id.name),
                Kind::Crd => containers.kinds.insert(defined_kind(step.value)),
                _ => continue,
            };
        }
        containers
    }

    pub fn deletion_of(&self, id: &Identity<'_>) -> Option<Effect> {
        if self.namespaces.contains(id.namespace) {
            deletion(Cause::Namespace)
        } else if self.kinds.contains(&(id.group(), id.kind)) {
            deletion(Cause::Crd)
        } else {
            None
        }
    }
}

/// `deletes` on an object that goes with another.
pub fn deletion(cause: Cause<'_>) -> Option<Effect> {
    let (path, other) = match cause {
        Cause::Namespace => (".metadata.namespace", "its Namespace".into()),
        Cause::Crd => (".kind", "its CRD".into()),
        Cause::Owner(owner) => (".metadata.ownerReferences", format!("its owner, {owner}")),
        Cause::Parent(parent) => (".metadata", format!("what {parent} deployed")),
        Cause::Pruned | Cause::Replaced | Cause::Edited(_) => return None,
    };
    Some(at(
        path,
        EffectCode::Deletes,
        format!("it is deleted with {other}"),
    ))
}

/// The `deletes` of a pruned object, where there is more to say than that it has no manifest.
pub fn deletion_of_pruned(step: &Step<'_>) -> Option<Effect> {
    let Some(Children::Stay(setting)) = step.children else {
        return deletion(step.cause);
    };
    let message = format!("what it deployed stays, because {}", setting.clause);
    Some(at(setting.path, EffectCode::Deletes, message))
}

fn at(path: &str, code: EffectCode, message: String) -> Effect {
    Effect {
        path: Some(path.into()),
        ..Effect::new(code, message)
    }
}

/// What is known of the data that goes with a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    None,
    Possible,
    Found,
}

/// Adds `uninstalls` and what comes with it. `found` has every other effect, with the position of
/// its resource in the report.
pub fn add_parents_effects<'a>(
    diff: DiffInput<'a>,
    cascade: &Cascade<'a>,
    positions: &HashMap<ObjectKey<'a>, usize>,
    found: &mut Vec<(usize, Effect)>,
) {
    let steps = &cascade.steps;
    if steps.iter().all(|step| step.children.is_none()) {
        return;
    }
    let losing = found
        .iter()
        .filter(|(_, it)| it.code == EffectCode::LosesData);
    let losing: HashSet<_> = losing.map(|(position, _)| *position).collect();
    let own_losses =
        steps.iter().map(
            |step| match (positions.get(&step.id.key()), step.children) {
                (Some(position), _) if losing.contains(position) => Loss::Found,
                (
                    _,
                    Some(Children::Go {
                        has_unnamed: true, ..
                    }),
                ) => Loss::Possible,
                // The option `exclude` has left it out of the report, so it was not looked at.
                (None, None) if step.is_listed => Loss::Possible,
                _ if may_hide_data(diff, step) => Loss::Possible,
                _ => Loss::None,
            },
        );
    let losses = spread_to_causes(steps, own_losses.collect());
    // An ApplicationSet uninstalls nothing if its Applications leave what they deployed.
    let goes_on = |step: &Step<'_>| match step.children {
        Some(Children::Go { has_unnamed, .. }) => {
            has_unnamed || GitOpsKind::of(&step.id) != Some(GitOpsKind::ApplicationSet)
        }
        _ => false,
    };
    let uninstalls = spread_to_causes(steps, steps.iter().map(goes_on).collect());

    for ((step, loss), uninstalls) in steps.iter().zip(losses).zip(uninstalls) {
        let position = positions.get(&step.id.key());
        let mut add = |effect| found.extend(position.map(|position| (*position, effect)));
        let successor = match step.children {
            Some(Children::Go { successor, .. }) if uninstalls => successor,
            _ => continue,
        };
        let mut message = "what it deployed is deleted".to_owned();
        if let Some(successor) = successor {
            message += &format!(", unless {successor} takes it over first");
        }
        if let Cause::Edited(edit) = step.cause {
            add(at(
                edit.path,
                EffectCode::Uninstalls,
                format!("{}, so {message}", edit.clause),
            ));
            add(Effect::new(EffectCode::Deletes, message));
        } else {
            add(Effect::new(EffectCode::Uninstalls, message));
        }
        match loss {
            Loss::Found => add(Effect::new(
                EffectCode::LosesData,
                "what it deployed holds data",
            )),
            Loss::Possible => add(Effect::new(
                EffectCode::LosesData,
                "what it deployed may hold data",
            )),
            Loss::None => {}
        }
    }
}

/// Gives each step the greatest value among itself and all that follows from it.
fn spread_to_causes<T: Copy + Ord>(steps: &[Step<'_>], mut values: Vec<T>) -> Vec<T> {
    let mut pending = Vec::from_iter(0..steps.len());
    while let Some(position) = pending.pop() {
        let (Some(step), Some(&value)) = (steps.get(position), values.get(position)) else {
            continue;
        };
        for &cause in &step.follows {
            if let Some(known) = values.get_mut(cause).filter(|known| **known < value) {
                *known = value;
                pending.push(cause);
            }
        }
    }
    values
}

/// Whether a deleted custom resource may own claims, for all that the input shows. It may do so
/// through other custom resources, which a snapshot lacks.
pub fn may_own_unseen_claims<'a>(diff: DiffInput<'a>, step: &Step<'a>) -> bool {
    if step.propagation == Propagation::Orphan || !may_hide_data(diff, step) {
        return false;
    }
    let (id, wants_storage) = (step.id, asks_for_storage(step.value.field("spec")));
    let may_lead_to_it = |reference: &Value<'a>| {
        let owner = Identity::of(*reference, *reference).or_namespace(id.namespace);
        let is_related =
            owner.group() == id.group() || (wants_storage && Kind::of(&owner) == Kind::Other);
        is_related && diff.state.before(owner.key()) == Lookup::Unknown
    };
    let claims = diff.state.list("", "PersistentVolumeClaim", id.namespace);
    let mut known = claims.objects.iter().filter_map(|it| it.after().object());
    (wants_storage && !claims.is_whole)
        || known.any(|claim| {
            claim
                .at("metadata.ownerReferences")
                .items()
                .iter()
                .any(may_lead_to_it)
        })
}

fn asks_for_storage(value: Value<'_>) -> bool {
    let is_about_storage = |key: &str| {
        let key = key.to_ascii_lowercase();
        ["storage", "persisten", "volumeclaim"]
            .iter()
            .any(|it| key.contains(it))
    };
    let mut entries = value.entries().iter();
    entries.any(|(key, child)| is_about_storage(key) || asks_for_storage(*child))
        || value.items().iter().copied().any(asks_for_storage)
}

/// Whether an object may take data along that the input does not show.
fn may_hide_data(diff: DiffInput<'_>, step: &Step<'_>) -> bool {
    let id = &step.id;
    match Kind::of(id) {
        Kind::Workload(Workload::StatefulSet) => step.value.is_null(),
        // An operator may own claims in the name of a custom resource. In a cluster, they have been
        // looked for.
        Kind::Other if !diff.paired.has_related => {
            let ty = diff.context.catalog.type_of(id.api_version, id.kind);
            let is_custom = ty.is_none_or(|ty| ty.is(flag::CUSTOM));
            is_custom && GitOpsKind::of(id).is_none() && !sources::is_source(id)
        }
        _ => false,
    }
}
