//! `dangling`: an object that stays needs one that the deploy deletes.

use foldhash::HashSet;

use super::kind::{Kind, Workload};
use super::references::{Reference, core_key, references};
use super::transition::Transition;
use super::workload;
use crate::model::ObjectKey;
use crate::pipeline::prune::Pruned;
use crate::report::{Effect, EffectCode};

/// The pruned objects that another object could refer to. A replaced object exists again
/// afterwards, so it does not count.
pub struct Deletions<'a>(HashSet<ObjectKey<'a>>);

impl<'a> Deletions<'a> {
    pub fn new(pruned: &[Pruned<'a>]) -> Self {
        let keys = pruned.iter().map(|pruned| pruned.id.key());
        Self(keys.filter(may_be_referenced).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn dangling(&self, transition: &Transition<'_>, restarts: bool) -> Vec<Effect> {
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
                if self.breaks(&reference, namespace) && named.insert(target) {
                    let message = format!("{verb} {}", name_from(namespace, target));
                    effects.push(reference.field.effect(EffectCode::Dangling, message));
                }
            }
        }
        effects
    }

    /// `namespace` is the referrer's. If that namespace is deleted, the referrer is deleted too.
    fn breaks(&self, reference: &Reference<'_>, namespace: &str) -> bool {
        let target = reference.target;
        let goes_with_its_namespace = target.namespace != namespace
            && self
                .0
                .contains(&core_key("Namespace", "", target.namespace));
        !reference.is_optional && (self.0.contains(&target) || goes_with_its_namespace)
    }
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
