//! `runs-hook`, and what hooks mean for the objects that outlast the deploy.

use super::kind::Kind;
use super::node::Node;
use super::references::{Need, Reference, references};
use super::transition::Transition;
use crate::deployer::{HookRun, ManifestRole, ReportedHook, is_hook};
use crate::input::read::Object;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::model::workload::Workload;
use crate::model::{ClusterState, Identity, ObjectKey};
use crate::pipeline::pair::{Paired, Setups};
use crate::report::{Deployer, Effect, EffectCode};

/// Tells the state which hooks bear on other objects, and which of those will be gone. It must
/// already know what is pruned.
pub fn add_hooks_to_state<'a>(
    arena: &'a Arena,
    paired: &Paired<'a>,
    setups: &Setups<'a>,
    state: &mut ClusterState<'a>,
) {
    let mut hooks: Vec<(&Object<'a>, HookRun)> = Vec::new();
    let mut lasting = Vec::new();
    let mut gone_early = foldhash::HashSet::default();
    for pair in &paired.pairs {
        match setups.of(pair).role_of(pair.versions()) {
            ManifestRole::Hook(run) => {
                hooks.push((&pair.manifest, run));
                // Helm deletes a hook when its phase ends, and Argo CD when the whole sync does.
                let is_helm = setups.of(pair).deployer.is_some_and(Deployer::is_helm);
                if is_helm && run.deletes_after && !run.follows_pruning {
                    gone_early.insert(pair.manifest.id.key());
                }
            }
            ManifestRole::IdleHook => {}
            ManifestRole::Ordinary => lasting.push((pair.manifest.id, pair.manifest.value)),
        }
    }
    if hooks.is_empty() {
        return;
    }
    // An object with an owner, such as the pod of a hook's Job, needs no more than its owner does.
    let live = paired.extraneous.iter().map(|it| (it.id, it.value));
    let others = live.chain(paired.given_state.objects.iter().copied());
    lasting.extend(others.filter(|(id, object)| {
        let has_owner = !object.at("metadata.ownerReferences").is_zero();
        !has_owner && !is_hook(*object) && !state.is_pruned(id.key())
    }));

    let references_of = |id: Identity<'a>, object| {
        let root = Node::root(arena, Type::any(), object);
        references(Kind::of(&id), id.namespace, root)
    };
    let targets_of =
        |id, object| Vec::from_iter(references_of(id, object).iter().map(|it| it.target));
    let targets = |hook: &Object<'a>| targets_of(hook.id, hook.value);
    let mut needed = foldhash::HashSet::default();
    for (id, object) in lasting {
        needed.extend(targets_of(id, object));
        needed.insert(ObjectKey::core("Namespace", "", id.namespace));
    }
    // Whoever needs an account needs its permissions.
    for (hook, _) in &hooks {
        let is_needed_account =
            |it: &ObjectKey<'a>| it.kind == "ServiceAccount" && needed.contains(it);
        if Kind::of(&hook.id) == Kind::Binding && targets(hook).iter().any(is_needed_account) {
            let roles = targets(hook).into_iter();
            needed.extend(roles.filter(|it| it.kind != "ServiceAccount"));
            needed.insert(hook.id.key());
        }
    }

    // A hook that will miss a pruned object is reported too, so that it can be said to dangle.
    for (hook, _) in hooks.iter().filter(|(_, run)| run.follows_pruning) {
        for Reference { target, need, .. } in references_of(hook.id, hook.value) {
            let is_gone = need != Need::Optional && gone_early.contains(&target);
            if is_gone || state.is_pruned(target) {
                state.mark_needed(hook.id.key());
                needed.extend(is_gone.then_some(target));
            }
        }
    }
    for (hook, run) in hooks {
        if needed.contains(&hook.id.key()) {
            state.mark_needed(hook.id.key());
            if run.deletes_after {
                state.mark_pruned(hook.id.key());
            }
        }
    }
}

/// A hook whose deletion costs nothing has the effects of an update from its last run.
pub fn transition_of(hook: Option<ReportedHook>, transition: Transition<'_>) -> Transition<'_> {
    match hook {
        Some(hook) if transition.is_replaced && !hook.deletion_matters => Transition {
            is_replaced: false,
            status: Value::Null,
            ..transition
        },
        _ => transition,
    }
}

/// Whether the hook is done with other objects before any of them is deleted.
pub fn ends_before_pruning(hook: ReportedHook, kind: Kind) -> bool {
    let runs_to_its_end = matches!(kind, Kind::Workload(Workload::Job | Workload::Pod));
    !hook.run.follows_pruning && (runs_to_its_end || hook.run.deletes_after)
}

/// Adds the effects that a hook has because it is one.
pub fn add_effects(hook: ReportedHook, transition: &Transition<'_>, effects: &mut Vec<Effect>) {
    effects.retain(|effect| effect.code != EffectCode::Deletes);
    if hook.deletion_matters {
        let message = match (hook.run.deletes_after, hook.run.was_ordinary) {
            (true, true) => "it becomes a hook, and is gone after the deploy",
            (true, false) => "it is a hook that is gone after the deploy",
            (false, true) => "it becomes a hook, and is created anew",
            (false, false) => "it is a hook, which every deploy creates anew",
        };
        let annotations = transition.next().at("metadata.annotations");
        effects.push(annotations.effect(EffectCode::Deletes, message));
    }
    if hook.is_new_or_changed {
        effects.push(Effect::new(EffectCode::RunsHook, hook.run.when));
    }
}

/// Whether a Job asks to be replaced at each sync, as one does in place of a hook.
pub fn is_rerun_by_argocd(transition: &Transition<'_>) -> bool {
    let annotations = transition.after.at("metadata.annotations");
    let options = annotations.field("argocd.argoproj.io/sync-options").text();
    (transition.id.group(), transition.id.kind) == ("batch", "Job")
        && options.contains("Replace=true")
}
