//! `kubectl apply`, which Argo CD runs too, and a bare request under some field manager.

pub mod client_side;
mod go_sort;
mod selection;
mod three_way;

pub use self::client_side::read_last_applied;
pub use self::selection::{ApplySet, PART_OF, Selector, prunes_by_default, selects};
use super::applier::Takeover;
use super::guess::tool_called;
use super::tracking::{TrackingLabels, annotation, label};
use super::{Action, Applier, DeployTarget, Plan, argocd, flux, helm, preconditions};
use crate::model::managed_fields::{LAST_APPLIED, Manager};
use crate::model::value::Value;
use crate::report::{Apply, Code, Deployer, Diagnostic};

/// kubectl's field manager with `--server-side`.
pub const SERVER_SIDE: &str = "kubectl";
pub const CLIENT_SIDE: &str = "kubectl-client-side-apply";
/// The server gives this manager the fields of an object that had no managedFields.
pub const BEFORE_FIRST_APPLY: &str = "before-first-apply";

pub fn is_kubectl(manager: &str) -> bool {
    manager.starts_with("kubectl")
}

/// Whether an entry is the server's or kubectl's own bookkeeping, and stands for no applier.
pub fn is_bookkeeping(entry: &Manager<'_>) -> bool {
    ["kubectl-last-applied", BEFORE_FIRST_APPLY].contains(&entry.name)
}

/// Whether an entry is from a command that edits an object, and takes fields from its applier.
pub fn is_edit(entry: &Manager<'_>) -> bool {
    let command = entry.name.strip_prefix("kubectl-");
    let edits = ["edit", "patch", "set", "label", "annotate", "rollout"];
    !entry.applied && command.is_some_and(|command| edits.contains(&command))
}

/// Whether an entry is from an earlier way of deploying. Overwriting it undoes nobody's edit.
pub fn is_earlier_deployer(entry: &Manager<'_>) -> bool {
    ["kubectl-create", BEFORE_FIRST_APPLY].contains(&entry.name) || entry.wrote_last_applied()
}

/// Whether a live object was made by `kubectl apply`, under its own field manager or this one.
pub fn was_applied(live: Value<'_>, field_manager: Option<&str>) -> bool {
    let is_own_apply = |entry: &Value<'_>| {
        entry.field("operation").text() == "Apply"
            && entry.field("manager").text() == field_manager.unwrap_or(SERVER_SIDE)
    };
    let entries = live.at("metadata.managedFields").items();
    annotation(live, LAST_APPLIED).is_some() || entries.iter().any(is_own_apply)
}

/// kubectl migrates from client-side apply under any field manager. See `migrateToSSAIfNecessary`.
pub fn applier<'a>(mut applier: Applier<'a>, target: &DeployTarget<'a>) -> Applier<'a> {
    if applier.deployer == Some(Deployer::Kubectl) {
        applier.takeover = Takeover::ClientSide { and: None };
    }
    if applier.setup.config.argocd_annotations == Some(true) {
        return argocd::applier_by_annotations(applier, target);
    }
    applier
}

pub fn plan<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    if applier.setup.config.argocd_annotations == Some(true) && !applier.setup.config.is_verbatim {
        return argocd::plan(applier, target);
    }
    let sent = with_tracking_labels(applier, target, target.desired);
    let previous = target
        .previous
        .map(|it| with_tracking_labels(applier, target, it));
    let mut plan = Plan {
        is_strict: applier.deployer.is_some(),
        ..apply(applier, target, sent, previous)
    };
    let early_refusal = plan.refusal_before_takeover(applier, target);
    plan.notes.extend(early_refusal);
    if applier.setup.config.applyset.is_some() && label(target.desired, PART_OF).is_some() {
        // See `ApplySet.AddLabels`.
        plan.notes.push(Diagnostic::new(
            Code::DeployRefused,
            format!("the manifest has the label {PART_OF}, which kubectl refuses with --applyset"),
            "Remove the label. kubectl sets it.",
        ));
    }
    plan
}

/// Adds an ApplySet's label. Without one it adds the tracking labels of a deployer that is known
/// only by its field manager, so that they are not reported as removed.
pub fn with_tracking_labels<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    manifest: Value<'a>,
) -> Value<'a> {
    if let Some(applyset) = &applier.setup.config.applyset {
        let arena = target.server.arena;
        let mut labels = TrackingLabels::new(arena, manifest);
        labels.label(
            PART_OF,
            arena.alloc_str(&applyset.id(applier.setup.namespace)),
        );
        return labels.manifest;
    }
    if applier.is_named() || target.server.live.is_none() {
        return manifest;
    }
    let manifest = match tool_called(applier.name, applier.apply) {
        Some(Deployer::Helm3 | Deployer::Helm4) => {
            helm::with_tracking_labels(applier, target, manifest)
        }
        Some(Deployer::Flux) => flux::with_tracking_labels(applier, target, manifest),
        Some(Deployer::ArgoCd) => argocd::with_tracking_labels(applier, target, manifest),
        Some(Deployer::Kubectl) | None => manifest,
    };
    // kpt and Config Sync apply through kubectl's library, and may leave its manager's name.
    let mut labels = TrackingLabels::new(target.server.arena, manifest);
    labels.carry_annotation(target.server.live, "config.k8s.io/owning-inventory");
    labels.manifest
}

/// `kubectl apply` of a manifest that has its tracking labels. See `ApplyOptions.applyOneObject`.
pub fn apply<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    sent: Value<'a>,
    previous: Option<Value<'a>>,
) -> Plan<'a> {
    let mut plan = match applier.apply {
        Apply::Server => server_side(applier, target, sent, previous),
        Apply::Client => client_side(target, sent, previous),
    };
    // A bare request may come from a program that drops the bookkeeping first.
    if applier.deployer.is_some() && !applier.setup.config.is_verbatim {
        plan.notes.extend(preconditions::refusal(&plan, target));
    }
    plan
}

fn client_side<'a>(
    target: &DeployTarget<'a>,
    sent: Value<'a>,
    previous: Option<Value<'a>>,
) -> Plan<'a> {
    let server = &target.server;
    let Some(live) = server.live else {
        let object = client_side::for_creation(server.arena, sent);
        return Plan {
            writes_last_applied: true,
            ..Plan::new(Action::Create(object), sent)
        };
    };
    // An object with no managedFields may have been stripped of its annotation too.
    let fallback = previous.filter(|_| server.managers.is_empty());
    let base = server.last_applied.or(fallback);
    let mut plan = Plan {
        previous: previous.or(base),
        writes_last_applied: true,
        ..client_side::three_way(server, base, sent, live)
    };
    if plan.previous.is_none() && !server.managers.is_empty() {
        plan.notes.push(Diagnostic::new(
            Code::RemovalsUnknown,
            "the live object has no last-applied annotation, so this apply removes nothing, and \
             fields that left the manifest stay unseen",
            "Give the manifests that it was made from as `previous`, to see which fields stay.",
        ));
    }
    plan
}

/// To migrate, kubectl applies, takes the fields over and applies again. If the server refuses the
/// second apply, kubectl only warns, and the first stands.
fn server_side<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    sent: Value<'a>,
    previous: Option<Value<'a>>,
) -> Plan<'a> {
    let plan_of = |applier: &Applier<'a>| Plan {
        previous,
        ..Plan::new(applier.server_side(&target.server, previous), sent)
    };
    let plan = plan_of(applier);
    let Takeover::ClientSide { and } = applier.takeover else {
        return plan;
    };
    let migrates = target
        .server
        .managers
        .iter()
        .any(|it| applier.takes_over(it));
    if !migrates || !plan.is_invalid_update(applier, target) {
        return plan;
    }
    // Argo CD has done its own part of the takeover before it runs kubectl.
    let first_applier = Applier {
        takeover: and.map_or(Takeover::Nobody, Takeover::UpdatesOf),
        ..*applier
    };
    let mut first = plan_of(&first_applier);
    if and.is_none()
        && let Some(response) = plan.response_before_takeover(applier, target)
    {
        first.response = response.clone().into();
    }
    if first.is_invalid_update(&first_applier, target) {
        return plan;
    }
    first.notes.push(Diagnostic::new(
        Code::StrandedField,
        "the fields that client-side apply set and the manifest lacks will stay for now, because \
         the server refuses the object without them",
        "kubectl warns about this only once. Add the fields back to the manifest, or the next \
         apply will fail.",
    ));
    first
}
