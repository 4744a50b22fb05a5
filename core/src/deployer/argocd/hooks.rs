//! Argo CD's hooks. It runs Helm's hooks as its own at every sync, those for an install too.

use super::{deletion_policy, reads_annotations, sync};
use crate::deployer::hooks::{
    self, ARGOCD_HOOK, HELM_DELETE_POLICY, HELM_HOOK, HookRun, ManifestRole, Versions,
    generated_name_prefix, is_hook, words,
};
use crate::deployer::{Applier, DeletionPolicy, DeployTarget, DeployerSetup, FoundIn, Plan};
use crate::model::value::Value;

const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";

/// Helm's annotation counts only where Argo CD's own names no type. See `hook.Types`.
fn types(manifest: Value<'_>) -> Vec<&str> {
    const KNOWN: [&str; 7] = [
        "PreSync",
        "Sync",
        "PostSync",
        "SyncFail",
        "Skip",
        "PreDelete",
        "PostDelete",
    ];
    let own = Vec::from_iter(words(manifest, ARGOCD_HOOK).filter(|it| KNOWN.contains(it)));
    if !own.is_empty() {
        return own;
    }
    let of_helm = words(manifest, HELM_HOOK).filter_map(|event| match event {
        "pre-install" | "pre-upgrade" => Some("PreSync"),
        "post-install" | "post-upgrade" => Some("PostSync"),
        _ => None,
    });
    of_helm.collect()
}

fn has_policy(manifest: Value<'_>, own: &str, of_helm: &str) -> bool {
    words(manifest, DELETE_POLICY).any(|it| it == own)
        || words(manifest, HELM_DELETE_POLICY).any(|it| it == of_helm)
}

fn is_deleted_on_success(manifest: Value<'_>) -> bool {
    has_policy(manifest, "HookSucceeded", "hook-succeeded")
}

/// Whether a manifest is one of the sync's targets. One that is skipped still keeps its live object
/// from being pruned. See `splitHooks`.
pub fn is_target(setup: &DeployerSetup<'_>, manifest: Value<'_>) -> bool {
    !reads_annotations(setup) || !is_hook(manifest) || types(manifest) == ["Skip"]
}

/// See `syncPhases` and `hook.DeletePolicies`.
pub fn role<'a>(setup: &DeployerSetup<'a>, versions: Versions<'a>) -> ManifestRole {
    let manifest = versions.desired;
    let needs_a_name = generated_name_prefix(manifest).is_some();
    if !is_hook(manifest) || !(reads_annotations(setup) || needs_a_name) {
        return ManifestRole::Ordinary;
    }
    let types = types(manifest);
    let [pre, during, post] = ["PreSync", "Sync", "PostSync"].map(|it| types.contains(&it));
    let when = match (pre, during, post) {
        (false, false, false) => return ManifestRole::IdleHook,
        (true, _, true) => "before and after the sync",
        (true, _, false) => "before the sync",
        (false, true, _) => "during the sync",
        (false, false, true) => "after the sync",
    };

    let deployed = versions.live.or(versions.previous);
    let ordinary = deployed.filter(|object| !is_hook(*object));
    let found_in = match versions.live {
        Some(_) if setup.has_cluster => FoundIn::HistoryAndLive,
        _ => FoundIn::HistoryOnly,
    };
    // The object has no target any more. Only a PreSync hook takes its place before the pruning.
    let is_pruned_first = !pre
        && setup.config.prune != Some(false)
        && ordinary.is_some_and(|object| {
            matches!(
                deletion_policy(setup, object, found_in),
                DeletionPolicy::Delete
            )
        });
    let deletes_after = is_deleted_on_success(manifest);
    let has_other_policy = deletes_after || has_policy(manifest, "HookFailed", "hook-failed");
    ManifestRole::Hook(HookRun {
        when,
        follows_pruning: during || post,
        deletes_before: has_policy(manifest, "BeforeHookCreation", "before-hook-creation")
            || !has_other_policy
            || is_pruned_first,
        deletes_after,
        was_transient: ordinary.is_none() && deployed.is_some_and(is_deleted_on_success),
        was_ordinary: ordinary.is_some(),
    })
}

/// The plan for a manifest that is a hook, or else `None`.
pub fn plan_hook<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Option<Plan<'a>> {
    let run = match role(applier.setup, target.versions()) {
        ManifestRole::Ordinary => return None,
        ManifestRole::IdleHook if types(target.desired).contains(&"SyncFail") => {
            return Some(hooks::run_on_failure(applier, target));
        }
        ManifestRole::IdleHook => return Some(hooks::not_run(applier, target)),
        ManifestRole::Hook(run) => run,
    };
    let named = DeployTarget {
        desired: target.named(target.desired),
        ..*target
    };
    let mut write = sync(applier, &named);
    write.notes.clear();
    Some(run.plan(applier, target, write))
}
