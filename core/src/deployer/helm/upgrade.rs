//! What Helm does with one manifest. See `Upgrade.performUpgrade` and `Client.Update`.

use super::{crds, estimate, flags, hooks, is_upgrade, ownership};
use crate::deployer::kubectl::client_side;
use crate::deployer::{Action, Applier, DeployTarget, Plan, argocd, flux, generated_name_prefix};
use crate::model::schema::flag;
use crate::model::value::Value;
use crate::report::{Apply, Code, Deployer, Diagnostic};

pub fn plan<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    if let Some(plan) = hooks::plan_hook(applier, target) {
        return plan;
    }
    if generated_name_prefix(target.desired).is_some() {
        return argocd::plan(applier, target); // Only Argo CD's annotation makes it a hook.
    }
    // What was a hook is new to the release's manifest.
    let target = &DeployTarget {
        previous: target.previous.filter(|it| !hooks::is_hook(*it)),
        ..*target
    };
    if let Some(plan) = crds::plan_crd(applier, target) {
        return plan;
    }
    let sent = ownership::with_tracking_labels(applier, target, target.desired);
    let replaces = flags(applier.setup).force_replace;
    let mut plan = write(applier, target, sent, replaces);
    plan.previous = target
        .previous
        .map(|previous| ownership::with_tracking_labels(applier, target, previous));
    if let Some(note) = flux::unwatched_drift(applier, target, &plan) {
        return Plan::skip(target, note);
    }
    plan.notes
        .extend(ownership::adoption_refusal(applier, target));
    plan.notes.extend(two_names_refusal(applier, target));
    flux::check_post_rendering(applier.setup, target, &mut plan);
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

/// `replaces` asks for a PUT in place of a patch.
pub(super) fn write<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    sent: Value<'a>,
    replaces: bool,
) -> Plan<'a> {
    let server = &target.server;
    if applier.apply == Apply::Server {
        let mut plan = Plan::new(applier.server_side(server, target.previous), sent);
        plan.is_strict = true;
        if target.previous.is_none() {
            plan.base = estimate::owned_part(applier, server);
        }
        // helm-controller drops the flag instead.
        if replaces && server.live.is_some() && applier.setup.config.helm_release.is_none() {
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
        let is_taken_on_install = flags(setup).take_ownership && !is_upgrade(setup);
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
