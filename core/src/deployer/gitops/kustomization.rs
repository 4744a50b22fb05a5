//! When kustomize-controller deletes what a Kustomization deployed.

use super::{Parent, SUSPENDED, Scope, Setting, Uninstall, differs, is_suspended};
use crate::deployer::{DeletionPolicy, flux};
use crate::model::value::Value;

/// See `finalizerShouldDeleteResources`.
pub fn spares_children(kustomization: Value<'_>) -> Option<Setting> {
    let (path, clause) = match kustomization.at("spec.deletionPolicy").text() {
        _ if is_suspended(kustomization) => return Some(SUSPENDED),
        "Orphan" => (".spec.deletionPolicy", "its deletionPolicy is Orphan"),
        "" | "MirrorPrune" if !prunes(kustomization) => {
            (".spec.prune", "it does not have prune: true")
        }
        _ => return None,
    };
    Some(Setting { path, clause })
}

/// A variable in place of the boolean may turn out true.
fn prunes(kustomization: Value<'_>) -> bool {
    !kustomization.at("spec.prune").is_zero()
}

/// An edit that gives the objects other names, so that the old ones leave the inventory.
pub fn retargeted<'a>(before: Value<'a>, after: Value<'a>) -> Option<(Setting, Scope<'a>)> {
    let texts = |field| [before, after].map(|it| it.field("spec").field(field).text());
    let changes = |field| differs(texts(field)[0], texts(field)[1]);
    let [former, target] = texts("targetNamespace");
    let (path, clause, scope) = if !prunes(after) {
        return None;
    } else if changes("namePrefix") {
        (
            ".spec.namePrefix",
            "its name prefix changes",
            Scope::Renamed,
        )
    } else if changes("nameSuffix") {
        (
            ".spec.nameSuffix",
            "its name suffix changes",
            Scope::Renamed,
        )
    } else if changes("targetNamespace") && !target.is_empty() {
        let scope = Scope::Outside(target, former);
        (
            ".spec.targetNamespace",
            "its target namespace changes",
            scope,
        )
    } else {
        return None;
    };
    Some((Setting { path, clause }, scope))
}

/// See `deleteObjects`.
pub fn deletion_policy<'a>(
    uninstall: &Uninstall<'a>,
    child: Value<'a>,
    is_live: bool,
) -> DeletionPolicy<'a> {
    let is_own = |owner| Parent::of_owner(owner).is_some_and(|it| it.is(&uninstall.id));
    match flux::owner(child) {
        Some(other) if !is_own(other) => DeletionPolicy::Keep(format!("it has moved to {other}")),
        None if is_live => DeletionPolicy::Keep("it lacks the Kustomization's labels".into()),
        _ => flux::policy_of_switches(child, is_live),
    }
}
