//! Hooks, which Helm and Argo CD run at each deploy and do not keep in sync.
//!
//! Each tool says how it runs a hook. This module decides which runs are worth reporting, since a
//! chart with a hook could otherwise never be said to have no changes. `docs/hooks.md` has the
//! rules.

use super::tracking::annotation;
use super::{Action, Applier, DeployTarget, DeployerSetup, Plan, argocd, helm};
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::{Code, Deployer, Diagnostic, Topic};

pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
pub const ARGOCD_HOOK: &str = "argocd.argoproj.io/hook";

/// One object as the chart has it now, as it had it before, and as the cluster has it.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub desired: Value<'a>,
    pub previous: Option<Value<'a>>,
    pub live: Option<Value<'a>>,
}

/// What a deployer takes a manifest for.
#[derive(Clone, Copy)]
pub enum ManifestRole {
    /// An object that is kept in sync.
    Ordinary,
    /// A hook that this deploy does not run.
    IdleHook,
    Hook(HookRun),
}

/// How a deployer runs a hook.
#[derive(Clone, Copy)]
pub struct HookRun {
    /// Such as "before the upgrade".
    pub when: &'static str,
    /// It runs once the objects that left the manifests have been deleted.
    pub follows_pruning: bool,
    /// An object of the same name is deleted before the hook is created.
    pub deletes_before: bool,
    /// The object is gone by the end of a deploy that succeeds.
    pub deletes_after: bool,
    /// The object of the last deploy was not meant to outlast that deploy.
    pub was_transient: bool,
    /// The last deploy kept the object in sync.
    pub was_ordinary: bool,
}

/// What the report needs to know of a hook that it lists.
#[derive(Clone, Copy)]
pub struct ReportedHook {
    pub run: HookRun,
    pub is_new_or_changed: bool,
    /// The hook's deletion takes something with it, or leaves a lasting object without it.
    pub deletion_matters: bool,
}

/// What the deletion of a hook can cost.
#[derive(Clone, Copy, PartialEq, Eq)]
enum HookKind {
    /// It runs to its end, and holds nothing afterwards.
    Task,
    /// It is whole again once it is recreated, unless something else has added to it.
    Helper,
    /// It may hold data, own other objects or serve traffic.
    Stateful,
}

impl HookKind {
    fn of(id: &Identity<'_>) -> Self {
        match (id.group(), id.kind) {
            ("batch", "Job")
            | ("", "Pod")
            | ("argoproj.io", "Workflow")
            | ("tekton.dev", "PipelineRun" | "TaskRun") => Self::Task,
            ("", "ConfigMap" | "Secret" | "ServiceAccount")
            | ("networking.k8s.io", "NetworkPolicy")
            | ("rbac.authorization.k8s.io", _) => Self::Helper,
            _ => Self::Stateful,
        }
    }
}

/// Whether Helm or Argo CD would take a manifest for a hook. See `hook.IsHook` in Argo CD.
pub fn is_hook(manifest: Value<'_>) -> bool {
    annotation(manifest, ARGOCD_HOOK).is_some()
        || annotation(manifest, HELM_HOOK).is_some_and(|events| events != "crd-install")
}

/// The `generateName` of a hook that gets a new name at each run.
pub fn generated_name_prefix(manifest: Value<'_>) -> Option<&str> {
    let metadata = manifest.field("metadata");
    let prefix = metadata.field("generateName").as_str()?;
    let is_nameless = metadata.field("name").is_zero();
    (is_nameless && !prefix.is_empty() && is_hook(manifest)).then_some(prefix)
}

/// The words of a comma-separated annotation.
pub fn words<'a>(manifest: Value<'a>, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = annotation(manifest, key).into_iter();
    list.flat_map(|list| list.split(',')).map(str::trim)
}

/// Whether a comma-separated annotation has one of some words, in any case.
pub fn lists_any(manifest: Value<'_>, key: &str, wanted: &[&str]) -> bool {
    words(manifest, key).any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

impl<'a> DeployerSetup<'a> {
    /// What the deployer of the manifests as a whole takes one of them for.
    pub fn role_of(&self, versions: Versions<'a>) -> ManifestRole {
        self.role_in(versions, false)
    }

    /// `is_first` asks about a first deploy, and not about this one.
    pub(super) fn role_in(&self, versions: Versions<'a>, is_first: bool) -> ManifestRole {
        match self.writer() {
            _ if self.config.is_verbatim => ManifestRole::Ordinary,
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::role(self, versions, is_first),
            Some(Deployer::ArgoCd) => argocd::role(self, versions),
            _ if self.config.argocd_annotations == Some(true) => argocd::role(self, versions),
            _ => ManifestRole::Ordinary,
        }
    }
}

impl<'a> DeployTarget<'a> {
    pub(super) fn versions(&self) -> Versions<'a> {
        Versions {
            desired: self.desired,
            previous: self.previous,
            live: self.server.live,
        }
    }

    /// The manifest with a name. A name that is generated ends in five characters that nobody can
    /// foresee, and is at most 63 long. See `SimpleNameGenerator`.
    pub(super) fn named(&self, manifest: Value<'a>) -> Value<'a> {
        let Some(prefix) = generated_name_prefix(manifest) else {
            return manifest;
        };
        let arena = self.server.arena;
        let name = arena.alloc_str(&format!("{prefix:.58}xxxxx"));
        manifest.with_path(arena, "metadata.name", Some(Value::Str(name)))
    }
}

impl HookRun {
    /// Whether the hook finds an object under its name. Where two revisions are compared, the last
    /// run stands in for the live object even if it is gone, so that the changes can be shown.
    pub(super) fn finds_an_object(&self, applier: &Applier<'_>, target: &DeployTarget<'_>) -> bool {
        target.server.live.is_some()
            && (applier.setup.has_cluster || !self.was_transient)
            && generated_name_prefix(target.desired).is_none()
    }

    /// `write` is how the tool writes the hook if it deletes nothing first. Its notes are the
    /// tool's refusals.
    pub(super) fn plan<'a>(
        self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
        write: Plan<'a>,
    ) -> Plan<'a> {
        let kind = HookKind::of(&target.id);
        let exists = self.finds_an_object(applier, target);
        let is_new_or_changed = is_new_or_changed(applier, target, &write);

        let has_generated_name = generated_name_prefix(target.desired).is_some();
        let deletes = self.deletes_before || self.deletes_after;
        let is_recreated = target.server.live.is_some() && (deletes || !exists);
        let mut plan = if is_recreated {
            write.recreating()
        } else {
            write
        };

        let is_needed = target.server.state.is_needed(target.id.key());
        let deletion_matters = deletes
            && match kind {
                _ if exists && self.was_ordinary => true,
                HookKind::Task => false,
                _ if is_needed => exists || self.deletes_after,
                HookKind::Stateful => exists,
                HookKind::Helper if self.deletes_after => exists && !self.was_transient,
                HookKind::Helper => exists && loses_keys(applier, target, &plan),
            };
        let lasts = kind != HookKind::Task && !self.deletes_after && !has_generated_name;
        let is_reported = match is_new_or_changed {
            _ if deletion_matters || is_needed || !plan.notes.is_empty() => true,
            _ if applier.is_first_deploy => true,
            Some(true) => true,
            Some(false) => lasts && (kind == HookKind::Stateful || repairs(applier, target, &plan)),
            None => kind == HookKind::Stateful,
        };
        if is_reported {
            plan.hook = Some(ReportedHook {
                run: self,
                is_new_or_changed: is_new_or_changed != Some(false),
                deletion_matters,
            });
            return plan;
        }
        if is_new_or_changed.is_none() {
            return Plan {
                unchecked: vec![Topic::Hooks],
                ..left_out(target, "is a hook with no earlier run to be compared with")
            };
        }
        left_out(
            target,
            "is a hook that has not changed, though it runs again",
        )
    }
}

/// This is `None` where there is nothing to compare the hook with.
fn is_new_or_changed<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    write: &Plan<'a>,
) -> Option<bool> {
    let setup = applier.setup;
    match (target.previous, target.server.live) {
        // A release Secret has the hook with the labels that helm-controller gave it.
        (Some(previous), _) => {
            Some(previous != target.desired && target.named(previous) != write.sent)
        }
        // The release Secret has every hook that the last revision ran, so this object is from
        // another revision.
        (None, Some(_)) if setup.revision.is_some() => Some(true),
        (None, Some(live)) => Some(write.object(applier, target) != live),
        (None, None) => setup.knows_history.then_some(true),
    }
}

/// Whether a ConfigMap or a Secret has keys that it will lack afterwards, and that no manifest gave
/// it.
fn loses_keys<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>, plan: &Plan<'a>) -> bool {
    let live = target.server.live.unwrap_or_default();
    let (next, previous) = (
        plan.object(applier, target),
        target.previous.unwrap_or_default(),
    );
    ["data", "binaryData"].into_iter().any(|field| {
        let known = [
            next.field(field),
            previous.field(field),
            previous.field("stringData"),
        ];
        let mut keys = live.field(field).entries().iter();
        keys.any(|(key, _)| known.iter().all(|map| map.get(key).is_none()))
    })
}

/// Whether the run brings back an object that is gone, or undoes an edit of its content.
fn repairs<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>, plan: &Plan<'a>) -> bool {
    let Some(live) = target.server.live else {
        return true;
    };
    let content = |object: Value<'a>| object.without(target.server.arena, "metadata");
    // Controllers add their Secrets to a ServiceAccount, and do so again for the next one.
    target.id.kind != "ServiceAccount" && content(plan.object(applier, target)) != content(live)
}

/// The plan for a hook that this deploy does not run. An uninstall or a rollback will, and no diff
/// comes before those, so the permissions that it would grant are unchecked.
pub fn not_run<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let mut plan = left_out(target, "is a hook that this deploy does not run");
    if target.id.group() == "rbac.authorization.k8s.io" && is_new_or_edited(applier, target) {
        plan.unchecked.push(Topic::Hooks);
    }
    plan
}

/// The plan for a hook that runs only if the deploy fails, which nobody can foresee.
pub fn run_on_failure<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let mut plan = left_out(target, "is a hook that runs only if the sync fails");
    if is_new_or_edited(applier, target) {
        plan.unchecked.push(Topic::Hooks);
    }
    plan
}

/// A chart's labels change with each version, and do not count.
fn is_new_or_edited<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> bool {
    let content = |it: Value<'a>| it.with_path(target.server.arena, "metadata.labels", None);
    match target.previous {
        Some(previous) => content(previous) != content(target.desired),
        None => applier.setup.knows_history,
    }
}

fn left_out<'a>(target: &DeployTarget<'a>, predicate: &str) -> Plan<'a> {
    let note = Diagnostic::new(
        Code::HookSkipped,
        format!("{} {predicate}", target.id),
        "A hook is reported when it is new or has changed, holds data, or is needed by another \
         object.",
    );
    Plan {
        notes: vec![note],
        ..Plan::new(Action::LeaveOut, target.desired)
    }
}
