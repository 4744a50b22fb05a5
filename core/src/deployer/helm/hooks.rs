//! Helm's hooks. They are no part of the release's manifest, and get none of its tracking labels.
//! See `Configuration.execHook`.

use super::ownership::{self, is_kept};
use super::upgrade::write;
use super::{flags, flags_of, is_upgrade, may_be_another_tool};
use crate::deployer::hooks::{
    self, HELM_DELETE_POLICY, HELM_HOOK, HookRun, ManifestRole, Versions, generated_name_prefix,
    lists_any, words,
};
use crate::deployer::plan::ServerSide;
use crate::deployer::tracking::annotation;
use crate::deployer::{Action, Applier, DeployTarget, DeployerSetup, Plan, flux};
use crate::model::schema::is_crd;
use crate::model::value::Value;
use crate::report::{Apply, Code, Diagnostic};

/// The first two are an install's, and the next two an upgrade's.
const EVENTS: [&str; 10] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "post-rollback",
    "test",
    "test-success",
];

/// Helm reads only its own annotation. See `manifestFile.sort`.
pub fn is_hook(manifest: Value<'_>) -> bool {
    annotation(manifest, HELM_HOOK).is_some()
}

/// Whether the hook runs before and after an install, and before and after an upgrade. Helm drops a
/// hook that names an event which it does not know.
fn events(manifest: Value<'_>) -> [bool; 4] {
    let is_known = |word: &str| EVENTS.iter().any(|it| it.eq_ignore_ascii_case(word));
    let is_valid = words(manifest, HELM_HOOK).all(is_known);
    let [a, b, c, d, ..] = EVENTS;
    [a, b, c, d].map(|event| is_valid && lists_any(manifest, HELM_HOOK, &[event]))
}

/// No policy deletes a CRD. See `deleteHookByPolicy`.
fn is_deleted_before(manifest: Value<'_>) -> bool {
    !is_crd(manifest)
        && (annotation(manifest, HELM_DELETE_POLICY).is_none()
            || lists_any(manifest, HELM_DELETE_POLICY, &["before-hook-creation"]))
}

fn is_deleted_on_success(manifest: Value<'_>) -> bool {
    !is_crd(manifest) && lists_any(manifest, HELM_DELETE_POLICY, &["hook-succeeded"])
}

/// Whether the last revision's manifest has the object.
fn was_ordinary(setup: &DeployerSetup<'_>, versions: Versions<'_>) -> bool {
    match (versions.previous, versions.live) {
        (Some(previous), _) => !is_hook(previous),
        (None, Some(live)) if !setup.knows_history => {
            !is_hook(live) && ownership::owner(live).is_some()
        }
        (None, _) => false,
    }
}

/// Whether the hook runs before and after this deploy, which may be an install or an upgrade.
fn phases(setup: &DeployerSetup<'_>, versions: Versions<'_>, is_first: bool) -> [bool; 2] {
    let [pre_install, post_install, pre_upgrade, post_upgrade] = events(versions.desired);
    let (install, upgrade) = ([pre_install, post_install], [pre_upgrade, post_upgrade]);
    let either = if upgrade.contains(&true) {
        upgrade
    } else {
        install
    };
    match (versions.previous, versions.live) {
        _ if is_first => either,
        (Some(_), _) => upgrade,
        // Argo CD runs both.
        (None, _) if may_be_another_tool(setup) => either,
        _ if is_upgrade(setup) => upgrade,
        _ if setup.knows_history => install,
        // The hook has run before, so this is an upgrade even if nothing else shows it.
        (None, Some(_)) => upgrade,
        (None, None) if setup.owner.is_some() => install,
        (None, None) => either,
    }
}

/// `is_first` is set where the manifest is only deployed to stand in for the live object.
pub fn role(setup: &DeployerSetup<'_>, versions: Versions<'_>, is_first: bool) -> ManifestRole {
    let manifest = versions.desired;
    if !is_hook(manifest) {
        return ManifestRole::Ordinary;
    }
    let [pre, post] = phases(setup, versions, is_first);
    // The deploy before this one may have been an install or an upgrade.
    let no_hooks = flags(setup).no_hooks && (!is_first || flags_of(setup, true).no_hooks);
    let when = match (pre, post) {
        _ if no_hooks => return ManifestRole::IdleHook,
        (false, false) => return ManifestRole::IdleHook,
        (true, true) => "before and after the deploy",
        (true, false) => "before the deploy",
        (false, true) => "after the deploy",
    };

    // Between the two phases, the upgrade deletes what has left the release's manifest, unless it
    // then finds the resource policy on the object.
    let was_ordinary = was_ordinary(setup, versions);
    let deployed = versions.live.or(versions.previous);
    let is_pruned = was_ordinary && !is_kept(deployed.filter(|_| !pre).unwrap_or(manifest));
    ManifestRole::Hook(HookRun {
        when,
        follows_pruning: post,
        deletes_before: is_deleted_before(manifest) || (is_pruned && post),
        deletes_after: is_deleted_on_success(manifest) || (is_pruned && !post),
        was_transient: deployed.is_some_and(|it| is_hook(it) && is_deleted_on_success(it)),
        was_ordinary,
    })
}

/// The plan for a manifest that is a hook, or else `None`.
pub fn plan_hook<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Option<Plan<'a>> {
    let run = match role(applier.setup, target.versions(), applier.is_first_deploy) {
        ManifestRole::Ordinary => return None,
        ManifestRole::IdleHook => return Some(hooks::not_run(applier, target)),
        ManifestRole::Hook(run) => run,
    };
    let post_rendered = flux::post_rendered_hook(applier.setup, target);
    let sent = target.named(post_rendered.unwrap_or(target.desired));
    let mut plan = write(applier, target, sent, false);
    if applier.apply == Apply::Server && !target.server.managers.is_empty() {
        // Helm takes over no fields of a hook.
        plan.action = Action::Apply(ServerSide::default());
    }
    plan.notes = Vec::from_iter(refusal(applier, target, run, &plan));
    if post_rendered.is_some() {
        flux::check_post_rendering(applier.setup, target, &mut plan);
    }
    Some(run.plan(applier, target, plan))
}

/// Helm only ever creates a hook: client-side with a POST, and server-side with an apply that does
/// not force conflicts.
fn refusal<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    run: HookRun,
    plan: &Plan<'a>,
) -> Option<Diagnostic> {
    let refuse = |message, help| Some(Diagnostic::new(Code::DeployRefused, message, help));
    let manifest = target.desired;
    let is_server_side = applier.apply == Apply::Server;
    let is_ever_deleted = is_deleted_before(manifest) || is_deleted_on_success(manifest);
    if generated_name_prefix(manifest).is_some() {
        if !is_server_side && !is_ever_deleted {
            return None;
        }
        return refuse(
            "Helm fails on a hook that has only a generateName, since it applies and deletes hooks \
             by name",
            "Give the hook a name, which may hold .Release.Revision.",
        );
    }

    let [pre, post] = phases(applier.setup, target.versions(), applier.is_first_deploy);
    let is_pruned_first = run.deletes_before && !pre;
    let meets_live =
        run.finds_an_object(applier, target) && !is_deleted_before(manifest) && !is_pruned_first;
    let meets_itself = pre && post && !is_ever_deleted && !run.deletes_before;
    let help = if is_crd(manifest) {
        "Helm never deletes a CRD that is a hook. Make it an ordinary template."
    } else {
        "Add before-hook-creation to helm.sh/hook-delete-policy, or delete the live object."
    };
    if !is_server_side && (meets_live || meets_itself) {
        return refuse(
            "the hook exists already and Helm does not delete it first, so creating it will fail",
            help,
        );
    }
    let response = plan.response(applier, target).filter(|_| meets_live)?;
    if response.merged.conflicts.is_empty() && !(run.deletes_after && response.is_invalid()) {
        return None;
    }
    refuse(
        "the hook exists already and Helm does not delete it first, so it is applied over the live \
         object, which will fail",
        help,
    )
}
