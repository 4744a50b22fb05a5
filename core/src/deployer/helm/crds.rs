//! A chart's `crds/` folder, which is no part of the release's manifest.

use super::upgrade::write;
use super::{apply_mode, is_upgrade, may_be_another_tool, ownership};
use crate::deployer::flux::{self, CrdPolicy};
use crate::deployer::{Action, Applier, DeployTarget, DeployerSetup, Plan, Versions};
use crate::input::read::Origin;
use crate::model::schema::is_crd;
use crate::report::{Apply, Code, Deployer, Diagnostic, Report, Severity, Status};

/// The path is CHART/crds/…, with charts/SUBCHART/ any number of times before crds.
pub fn is_in_crds_folder(origin: &Origin<'_>) -> bool {
    let path = origin.helm_template().unwrap_or_default();
    let mut folders = path.split('/').skip(1).step_by(2);
    folders.find(|folder| *folder != "charts") == Some("crds")
}

fn is_from_crds_folder(applier: &Applier<'_>, target: &DeployTarget<'_>) -> bool {
    if !is_crd(target.desired) {
        return false;
    }
    if target.origin.helm_template().is_some() {
        return is_in_crds_folder(target.origin);
    }
    // Only from that folder does Helm create a CRD without tracking labels.
    let server = &target.server;
    let is_untracked = server
        .live
        .is_some_and(|live| ownership::owner(live).is_none() && !super::is_hook(live));
    let is_written_by_helm = server.managers.iter().any(super::is_entry);
    is_untracked && is_written_by_helm && target.previous.is_none() && is_upgrade(applier.setup)
}

/// The plan for a CRD of that folder, or else `None`. Helm writes these only for an install, and
/// helm-controller as its policy says. See `Install.installCRDs`, and `applyCRDs` in the controller.
pub fn plan_crd<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Option<Plan<'a>> {
    if !is_from_crds_folder(applier, target) {
        return None;
    }
    if target.server.state.is_pruned(target.id.key()) {
        // It has moved here from the templates.
        return Some(Plan::new(Action::LeaveOut, target.desired));
    }
    let setup = applier.setup;
    let why = reason_to_skip(setup, applier.apply, target.versions());
    let Some(why) = why.filter(|_| !applier.is_first_deploy) else {
        let sent = flux::with_origin_labels(setup, target);
        let mut plan = write(applier, target, sent, true);
        plan.notes.clear();
        return Some(plan);
    };
    let note = |predicate, help| {
        let message = format!("{} {predicate} the chart's crds folder, {why}", target.id);
        Diagnostic::new(Code::ResourceSkipped, message, help)
    };
    let mut plan = Plan::skip(
        target,
        note(
            "is in",
            "If the CRD has changed, apply it by itself with kubectl.",
        ),
    );
    // Two revisions show whether it has changed.
    if !setup.has_cluster {
        let predicate = target.previous.map_or("is new in", |_| "has changed in");
        let warning =
            note(predicate, "Apply it by itself with kubectl.").with_severity(Severity::Warning);
        plan.notes = Vec::from_iter((target.previous != Some(target.desired)).then_some(warning));
    }
    Some(plan)
}

fn reason_to_skip(
    setup: &DeployerSetup<'_>,
    apply: Apply,
    versions: Versions<'_>,
) -> Option<&'static str> {
    let is_install = !is_upgrade(setup) && versions.previous.is_none();
    let of_controller = flux::crd_policy(setup, is_install);
    // Server-side, Helm creates with an apply, which also changes a CRD that exists.
    let overwrites = apply == Apply::Server && (setup.knows_history || of_controller.is_some());
    match of_controller {
        Some(CrdPolicy::Skip) => Some("which the HelmRelease skips"),
        None if !is_install => Some("which an upgrade never applies"),
        None | Some(CrdPolicy::Create) if versions.live.is_some() && !overwrites => {
            Some("from which only missing CRDs are created")
        }
        _ => None,
    }
}

/// Whether a manifest is a CRD of that folder that this deploy is certain not to write.
pub fn skips_crd(
    version: Deployer,
    setup: &DeployerSetup<'_>,
    origin: &Origin<'_>,
    versions: Versions<'_>,
) -> bool {
    is_crd(versions.desired)
        && is_in_crds_folder(origin)
        && (setup.config.helm_release.is_some() || !may_be_another_tool(setup))
        && reason_to_skip(setup, apply_mode(version, setup, None), versions).is_some()
}

/// Whether helm-controller writes over the CRDs that exist when it upgrades the release.
pub fn controller_overwrites_crds(setup: &DeployerSetup<'_>) -> bool {
    match flux::crd_policy(setup, false) {
        Some(CrdPolicy::CreateReplace) => true,
        Some(CrdPolicy::Create) => setup
            .deployer
            .is_some_and(|version| apply_mode(version, setup, None) == Apply::Server),
        Some(CrdPolicy::Skip) | None => false,
    }
}

/// The one warning about the CRDs that an upgrade will not apply, given what applying them would
/// change. The upgrade's own report has those that it deletes.
pub fn crds_left_out(upgrade: &Report, applied: &Report) -> Option<Diagnostic> {
    let reported = upgrade.resources.iter().map(|it| (&it.kind, &it.name));
    let reported = foldhash::HashSet::from_iter(reported);
    let mut parts = Vec::new();
    for (status, predicate) in [
        (Status::Modified, "with changes"),
        (Status::Created, "that the cluster lacks"),
    ] {
        let mut crds = applied
            .resources
            .iter()
            .filter(|it| it.status == status && !reported.contains(&(&it.kind, &it.name)));
        let Some(first) = crds.next() else {
            continue;
        };
        let (count, names) = match crds.count() {
            0 => ("a CRD".to_owned(), first.name.clone()),
            more => (
                format!("{} CRDs", more + 1),
                format!("{} and {more} more", first.name),
            ),
        };
        parts.push(format!("{count} {predicate} ({names})"));
    }
    if parts.is_empty() {
        return None;
    }
    let warning = Diagnostic::new(
        Code::ResourceSkipped,
        format!(
            "the chart's crds/ has {}, but Helm will leave the cluster's CRDs as they are",
            parts.join(" and ")
        ),
        "Apply them before the upgrade: helm show crds CHART | kubectl apply --server-side -f -",
    );
    Some(warning.with_severity(Severity::Warning))
}
