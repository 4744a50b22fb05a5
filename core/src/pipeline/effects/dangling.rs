//! `dangling`: an object that stays needs one that the deploy deletes.

use foldhash::HashSet;

use super::kind::Kind;
use super::node::Node;
use super::references::{Reference, references};
use super::transition::Transition;
use super::workload;
use crate::model::workload::Workload;
use crate::model::{ClusterState, ObjectKey};
use crate::pipeline::DiffInput;
use crate::pipeline::pair::Pair;
use crate::report::{Effect, EffectCode};

pub fn effects<'a>(
    transition: &Transition<'a>,
    state: &ClusterState<'a>,
    restarts: bool,
) -> Vec<Effect> {
    if workload::has_finished(transition) {
        return Vec::new();
    }
    let namespace = transition.id.namespace;
    let mut versions = vec![(transition.next(), "needs")];
    if keeps_old_pods(transition, restarts) && !transition.before.same(transition.after) {
        versions.push((transition.old(), "its old pods need"));
    }
    let mut named = HashSet::default();
    let mut effects = Vec::new();
    for (version, verb) in versions {
        for reference in references(transition.kind, namespace, version) {
            let target = reference.target;
            if is_broken(&reference, namespace, state) && named.insert(target) {
                let message = format!("{verb} {}", name_from(namespace, target));
                effects.push(reference.field.effect(EffectCode::Dangling, message));
            }
        }
    }
    effects
}

/// Whether any version of an object refers to one that is deleted.
pub fn may_dangle<'a>(diff: DiffInput<'a>, pair: &'a Pair<'a>) -> bool {
    let id = pair.manifest.id;
    let versions = [
        Some(&pair.manifest),
        diff.deployed(pair),
        pair.dry_run.as_ref(),
    ];
    versions.into_iter().flatten().any(|version| {
        let root = Node::root(diff.arena, diff.type_of(&id), version.value);
        let references = references(Kind::of(&id), id.namespace, root);
        references
            .iter()
            .any(|it| is_broken(it, id.namespace, diff.state))
    })
}

/// `namespace` is the referrer's. If that namespace is deleted, the referrer is deleted too.
fn is_broken<'a>(reference: &Reference<'a>, namespace: &str, state: &ClusterState<'a>) -> bool {
    let target = reference.target;
    let is_deleted = |key| may_be_referenced(&key) && state.is_pruned(key);
    let goes_with_its_namespace = target.namespace != namespace
        && is_deleted(ObjectKey::core("Namespace", "", target.namespace));
    !reference.is_optional && (is_deleted(target) || goes_with_its_namespace)
}

fn may_be_referenced(key: &ObjectKey<'_>) -> bool {
    match (key.kind, key.name) {
        // Controllers put these back in every namespace.
        ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt") => false,
        (kind, _) => matches!(
            kind,
            "ConfigMap"
                | "Secret"
                | "PersistentVolumeClaim"
                | "ServiceAccount"
                | "Service"
                | "Role"
                | "ClusterRole"
                | "Namespace"
        ),
    }
}

/// Whether some pods stay on the template that was live before the deploy.
fn keeps_old_pods(transition: &Transition<'_>, restarts: bool) -> bool {
    let has_partition = transition.kind == Kind::Workload(Workload::StatefulSet)
        && workload::held_back(transition.after) > 0;
    workload::keeps_pods(transition) && (!restarts || has_partition)
}

/// The namespace is named only where it is not the referrer's.
fn name_from(namespace: &str, target: ObjectKey<'_>) -> String {
    if target.namespace.is_empty() || target.namespace == namespace {
        format!("{} {}", target.kind, target.name)
    } else {
        format!("{} {}/{}", target.kind, target.namespace, target.name)
    }
}
