//! Hooks, which Helm and Argo CD run at each deploy and do not keep in sync.
//!
//! A hook is reported when there is evidence that it changed. Otherwise it is only noted, or a
//! chart with a hook could never be said to have no changes.

use super::tracking::annotation;
use super::{Action, Applier, DeployTarget, Plan};
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::{Code, Diagnostic, Topic};

pub const HELM_HOOK: &str = "helm.sh/hook";
pub const ARGOCD_HOOK: &str = "argocd.argoproj.io/hook";

/// Whether Helm or Argo CD would take a manifest for a hook. See `hook.IsHook` in Argo CD.
pub fn is_hook(manifest: Value<'_>) -> bool {
    annotation(manifest, ARGOCD_HOOK).is_some()
        || annotation(manifest, HELM_HOOK).is_some_and(|events| events != "crd-install")
}

/// The note on a hook that gets a new name at each run, and so has nothing to be compared with.
pub fn unnamed_hook(manifest: Value<'_>) -> Option<Diagnostic> {
    let prefix = manifest.at("metadata.generateName").as_str()?;
    let id = Identity::of_object(manifest);
    (id.name.is_empty() && is_hook(manifest)).then(|| {
        Diagnostic::new(
            Code::HookSkipped,
            format!("{id}{prefix} is a hook with a generated name, so it is not compared"),
            "It is created anew whenever it runs.",
        )
    })
}

/// Whether a comma-separated annotation contains one of `words`.
pub fn lists_any(manifest: Value<'_>, key: &str, words: &[&str]) -> bool {
    let Some(list) = annotation(manifest, key) else {
        return false;
    };
    let is_wanted = |word: &str| words.iter().any(|it| it.eq_ignore_ascii_case(word.trim()));
    list.split(',').any(is_wanted)
}

pub fn runs_on_upgrade(manifest: Value<'_>) -> bool {
    lists_any(manifest, HELM_HOOK, &["pre-upgrade", "post-upgrade"])
}

pub fn runs_on_install(manifest: Value<'_>) -> bool {
    lists_any(manifest, HELM_HOOK, &["pre-install", "post-install"])
}

/// The plan for a hook that this deploy does not run.
pub fn not_run<'a>(target: &DeployTarget<'a>) -> Plan<'a> {
    left_out(target, "is a hook that this deploy does not run")
}

/// The plan for a hook that runs. `ordinary` is what the tool would do for a manifest that is not a
/// hook, and `deletes_first` is whether it deletes the object of the last run before it creates the
/// next.
pub fn run<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    ordinary: Plan<'a>,
    deletes_first: bool,
) -> Plan<'a> {
    let (setup, server) = (applier.setup, &target.server);
    let has_changed = match (target.previous, server.live) {
        (Some(previous), _) => previous != target.desired,
        // The release Secret has every hook that the last revision ran, so this object is from
        // another revision.
        (None, Some(_)) if setup.revision.is_some() => true,
        (None, Some(live)) => ordinary.object(applier, target) != live,
        (None, None) if setup.knows_history => true,
        (None, None) => {
            return Plan {
                unchecked: vec![Topic::Hooks],
                ..left_out(target, "is a hook with no earlier run to be compared with")
            };
        }
    };
    if !has_changed {
        return left_out(
            target,
            "is a hook that has not changed, though it runs again",
        );
    }
    if server.live.is_some() && deletes_first {
        return Plan::new(Action::Recreate(ordinary.sent), ordinary.sent);
    }
    ordinary
}

fn left_out<'a>(target: &DeployTarget<'a>, predicate: &str) -> Plan<'a> {
    let note = Diagnostic::new(
        Code::HookSkipped,
        format!("{} {predicate}", target.id),
        "A hook is reported when it differs from its live object or from its previous manifest.",
    );
    Plan {
        notes: vec![note],
        ..Plan::new(Action::LeaveOut, target.desired)
    }
}
