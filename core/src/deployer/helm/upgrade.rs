//! What Helm does with one manifest. See `Upgrade.performUpgrade` and `Client.Update`.

use super::{estimate, ownership};
use crate::deployer::hooks::{self, HELM_HOOK};
use crate::deployer::kubectl::client_side;
use crate::deployer::tracking::annotation;
use crate::deployer::{Action, Applier, DeployTarget, DeployerSetup, Plan, flux};
use crate::input::read::Origin;
use crate::model::schema::{flag, is_crd};
use crate::model::value::Value;
use crate::report::{Apply, Code, Deployer, Diagnostic, Topic};

const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

pub fn plan<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    if annotation(target.desired, HELM_HOOK).is_some() {
        return plan_hook(applier, target);
    }
    if is_from_crds_folder(applier.setup, target) {
        return plan_crd(applier, target);
    }
    let sent = ownership::with_tracking_labels(applier, target, target.desired);
    let mut plan = write(applier, target, sent);
    plan.previous = target
        .previous
        .map(|previous| ownership::with_tracking_labels(applier, target, previous));
    if let Some(note) = flux::unwatched_drift(applier, target, &plan) {
        return Plan::skip(target, note);
    }
    plan.notes
        .extend(ownership::adoption_refusal(applier, target));
    plan.notes.extend(two_names_refusal(applier, target));
    if flux::post_renders(applier.setup, target.desired) {
        plan.unchecked.push(Topic::Rendering);
    }
    plan
}

/// Helm 4 checks this of each object that is new to the release. See `validateNameAndGenerateName`.
fn two_names_refusal(applier: &Applier<'_>, target: &DeployTarget<'_>) -> Option<Diagnostic> {
    let may_be_released =
        target.previous.is_some() || (target.server.live.is_some() && !applier.setup.knows_history);
    let prefix = target.desired.at("metadata.generateName").text();
    if applier.deployer != Some(Deployer::Helm4) || may_be_released || prefix.is_empty() {
        return None;
    }
    Some(Diagnostic::new(
        Code::DeployRefused,
        "Helm 4 refuses a new object that has both metadata.name and metadata.generateName",
        "Remove generateName, which has no effect beside a name.",
    ))
}

fn write<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>, sent: Value<'a>) -> Plan<'a> {
    let server = &target.server;
    let replaces = applier.setup.config.helm_flags.force_replace;
    if applier.apply == Apply::Server {
        let mut plan = Plan::new(applier.server_side(server, target.previous), sent);
        plan.is_strict = true;
        if target.previous.is_none() {
            plan.base = estimate::owned_part(applier, server);
        }
        if replaces && server.live.is_some() {
            plan.notes.push(Diagnostic::new(
                Code::DeployRefused,
                "Helm refuses --force-replace together with server-side apply",
                "Leave the flag out, or add --server-side=false.",
            ));
        }
        return plan;
    }
    match server.live {
        None => Plan::new(Action::Create(sent), sent),
        Some(_) if replaces => Plan::new(Action::Replace(sent), sent),
        Some(live) => patch(applier, target, sent, live),
    }
}

/// Helm's base is the last revision's manifest, which it keeps in the release. See `createPatch`.
fn patch<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    sent: Value<'a>,
    live: Value<'a>,
) -> Plan<'a> {
    let (setup, server) = (applier.setup, &target.server);
    // Helm has no Go type for these, and so looks at the two manifests only.
    let is_unstructured = server.ty.is(flag::CUSTOM) || target.id.kind == "APIService";
    let (base, is_estimate) = match target.previous {
        Some(previous) => (previous, false),
        // An adopted object is its own base.
        None if setup.knows_history => (sent, false),
        None => (estimate::base(applier, server, sent, is_unstructured), true),
    };

    let mut plan = if is_unstructured {
        let three_way = client_side::merge_patch(server.arena, Some(base), sent, live);
        let is_taken_on_install = setup.config.helm_flags.take_ownership && !is_upgrade(setup);
        if is_taken_on_install || flux::corrects_drift(setup, target) {
            three_way
        } else {
            Plan {
                repair: Some(three_way.action),
                ..client_side::merge_patch(server.arena, Some(base), sent, base)
            }
        }
    } else {
        client_side::three_way(server, Some(base), sent, live)
    };
    if is_estimate {
        plan.notes.push(Diagnostic::new(
            Code::RemovalsUnknown,
            "Helm patches from the last revision's manifest, which was not given, so what it \
             removes is estimated from managedFields",
            "Give Helm's release Secrets, or the manifests of the last revision, as `previous`.",
        ));
    }
    plan
}

fn is_upgrade(setup: &DeployerSetup<'_>) -> bool {
    setup.revision.is_some() || setup.example.is_some()
}

/// A hook gets none of the release's tracking labels. See `Configuration.execHook`.
fn plan_hook<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let (setup, manifest) = (applier.setup, target.desired);
    let on_upgrade = hooks::runs_on_upgrade(manifest);
    // If the hook has run before, this is an upgrade, even if nothing else shows it.
    let has_run = target.server.live.is_some() || target.previous.is_some();
    let runs = if is_upgrade(setup) || has_run {
        on_upgrade
    } else {
        hooks::runs_on_install(manifest) || (on_upgrade && setup.owner.is_none())
    };
    if !runs || setup.config.helm_flags.no_hooks {
        return hooks::not_run(target);
    }

    let deletes_first = annotation(manifest, DELETE_POLICY).is_none()
        || hooks::lists_any(manifest, DELETE_POLICY, &["before-hook-creation"]);
    let is_deleted_after = hooks::lists_any(manifest, DELETE_POLICY, &["hook-succeeded"]);
    let mut ordinary = write(applier, target, manifest);
    ordinary.notes.clear();
    // A hook that is deleted once it has succeeded is live only while it runs, or after a failure.
    let is_in_the_way = target.server.live.is_some() && !deletes_first && !is_deleted_after;
    if is_in_the_way && applier.apply == Apply::Client {
        ordinary.notes.push(Diagnostic::new(
            Code::DeployRefused,
            "the hook exists already and Helm does not delete it first, so creating it will fail",
            format!("Add before-hook-creation to {DELETE_POLICY}, or delete the live object."),
        ));
        return ordinary;
    }
    hooks::run(applier, target, ordinary, deletes_first || is_deleted_after)
}

/// The path is CHART/crds/…, with charts/SUBCHART/ any number of times before crds.
pub fn is_from_crds(origin: &Origin<'_>) -> bool {
    let path = origin.helm_template().unwrap_or("");
    let mut folders = path.split('/').skip(1).step_by(2);
    folders.find(|folder| *folder != "charts") == Some("crds")
}

fn is_from_crds_folder(setup: &DeployerSetup<'_>, target: &DeployTarget<'_>) -> bool {
    if !is_crd(target.desired) {
        return false;
    }
    if target.origin.helm_template().is_some() {
        return is_from_crds(target.origin);
    }
    // Only from that folder does Helm create a CRD without tracking labels.
    let server = &target.server;
    let is_untracked = server
        .live
        .is_some_and(|live| ownership::owner(live).is_none());
    let is_written_by_helm = server.managers.iter().any(super::is_entry);
    is_untracked && is_written_by_helm && target.previous.is_none() && is_upgrade(setup)
}

/// An install creates the CRDs in `crds/`, and nothing upgrades them. See `Install.installCRDs`.
fn plan_crd<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let setup = applier.setup;
    let is_absent = target.server.live.is_none();
    // Server-side, Helm creates with an apply, which also changes a CRD that exists.
    let applies_on_install = applier.apply == Apply::Server && setup.knows_history;
    let is_install = !is_upgrade(setup) && target.previous.is_none();
    if (is_install && (is_absent || applies_on_install)) || flux::upgrades_crds(setup, is_absent) {
        let mut plan = write(applier, target, target.desired);
        plan.notes.clear();
        return plan;
    }
    let note = Diagnostic::new(
        Code::ResourceSkipped,
        format!(
            "{} is in the chart's crds folder, which an upgrade never applies",
            target.id
        ),
        "If the CRD has changed, apply it by itself with kubectl.",
    );
    Plan::skip(target, note)
}
