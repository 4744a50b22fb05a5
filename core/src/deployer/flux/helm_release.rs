//! A Flux `HelmRelease`, and what helm-controller does beyond Helm.

use super::Switch;
use super::config::{CommonMetadata, ignore_rules, warn_about_unapplied_fields};
use crate::Error;
use crate::deployer::tracking::{TrackingLabels, label};
use crate::deployer::{Applier, DeployTarget, DeployerConfig, DeployerSetup, Imported, Plan};
use crate::model::difference::compare;
use crate::model::value::Value;
use crate::report::{Apply, Code, Diagnostic};

const NAME_LABEL: &str = "helm.toolkit.fluxcd.io/name";
const NAMESPACE_LABEL: &str = "helm.toolkit.fluxcd.io/namespace";
const DRIFT_DETECTION_DISABLED: Switch =
    Switch::new("helm.toolkit.fluxcd.io/driftDetection", "disabled");

#[derive(Hash)]
pub struct HelmRelease {
    name: String,
    namespace: Option<String>,
    /// The namespace of the release Secrets.
    pub storage_namespace: Option<String>,
    common_metadata: CommonMetadata,
    corrects_drift: bool,
    has_post_renderers: bool,
    crds_on_upgrade: CrdPolicy,
}

/// What an upgrade does with the chart's `crds` folder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CrdPolicy {
    Skip,
    Create,
    CreateReplace,
}

pub fn import_helm_release(
    config: &mut DeployerConfig,
    label: &str,
    document: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    let spec = document.field("spec");
    let rules = spec.at("driftDetection.ignore");
    imported.rules = ignore_rules(&format!("{label}: driftDetection.ignore"), rules)
        .map_err(|error| error.inside(&["spec", "driftDetection", "ignore"]))?;
    warn_about_unapplied_fields(label, spec, &["postRenderers"], imported);
    if config.helm_release.is_some() {
        let why = "is a second HelmRelease, so only its ignore rules are used; diff each release separately";
        imported.warn_unsupported(label, why);
        return Ok(());
    }

    let name = document.at("metadata.name").text();
    let namespace = document.at("metadata.namespace").as_str();
    let target_namespace = spec.field("targetNamespace").as_str();
    imported.namespace = target_namespace.or(namespace).map(str::to_owned);
    // See `HelmRelease.GetReleaseName`.
    let release = match (spec.field("releaseName").as_str(), target_namespace) {
        (Some(release), _) => release.to_owned(),
        (None, Some(target)) => format!("{target}-{name}"),
        (None, None) => name.to_owned(),
    };
    if release.len() > 53 {
        let why = "gives a release name that Flux shortens with a hash; set `release`";
        imported.warn_unsupported(label, why);
    }
    imported.release = Some(release).filter(|release| !release.is_empty());
    imported.apply = match spec.at("upgrade.serverSideApply").text() {
        "enabled" => Some(Apply::Server),
        "disabled" => Some(Apply::Client),
        _ => None,
    };

    let flags = &mut config.helm_flags;
    flags.take_ownership = !spec.at("upgrade.disableTakeOwnership").is_true();
    flags.force_replace = spec.at("upgrade.force").is_true();
    flags.no_hooks = spec.at("upgrade.disableHooks").is_true();
    flags.create_namespace = spec.at("install.createNamespace").is_true();
    let storage_namespace = spec.field("storageNamespace").as_str().or(namespace);
    config.helm_release = Some(HelmRelease {
        name: name.to_owned(),
        namespace: namespace.map(str::to_owned),
        storage_namespace: storage_namespace.map(str::to_owned),
        common_metadata: CommonMetadata::of(label, spec)?,
        corrects_drift: spec.at("driftDetection.mode").text() == "enabled",
        has_post_renderers: !spec.field("postRenderers").is_zero(),
        crds_on_upgrade: match spec.at("upgrade.crds").text() {
            "Create" => CrdPolicy::Create,
            "CreateReplace" => CrdPolicy::CreateReplace,
            _ => CrdPolicy::Skip,
        },
    });
    Ok(())
}

/// Adds what helm-controller's own post-renderers do: `commonMetadata` and `OriginLabels`.
pub fn add_helm_release_labels<'a>(
    setup: &DeployerSetup<'a>,
    live: Option<Value<'a>>,
    labels: &mut TrackingLabels<'a>,
) {
    if let Some(release) = &setup.config.helm_release {
        release.common_metadata.put_on(labels);
        let is_labelled = live.is_none_or(|live| label(live, NAME_LABEL).is_some());
        if let (Some(namespace), true) = (&release.namespace, is_labelled || setup.knows_history) {
            labels.label(NAME_LABEL, &release.name);
            labels.label(NAMESPACE_LABEL, namespace);
        }
    }
    labels.carry_label(live.or(setup.example), NAME_LABEL);
    labels.carry_label(live.or(setup.example), NAMESPACE_LABEL);
}

/// Whether the controller patches the chart's output, and this manifest has not been patched yet.
pub fn post_renders(setup: &DeployerSetup<'_>, manifest: Value<'_>) -> bool {
    let release = setup.config.helm_release.as_ref();
    release.is_some_and(|it| it.has_post_renderers) && label(manifest, NAME_LABEL).is_none()
}

/// Whether the controller undoes drift in this object, in custom resources too.
pub fn corrects_drift(setup: &DeployerSetup<'_>, target: &DeployTarget<'_>) -> bool {
    let release = setup.config.helm_release.as_ref();
    release.is_some_and(|it| it.corrects_drift) && !DRIFT_DETECTION_DISABLED.is_on_either(target)
}

/// Whether an upgrade writes a CRD from the chart's `crds` folder.
pub fn upgrades_crds(setup: &DeployerSetup<'_>, is_absent: bool) -> bool {
    let release = setup.config.helm_release.as_ref();
    match release.map(|release| release.crds_on_upgrade) {
        Some(CrdPolicy::CreateReplace) => true,
        Some(CrdPolicy::Create) => is_absent,
        Some(CrdPolicy::Skip) | None => false,
    }
}

/// The note on an object that has only drifted, and that the controller is told not to watch.
pub fn unwatched_drift<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    plan: &Plan<'a>,
) -> Option<Diagnostic> {
    let server = &target.server;
    let live = server.live?;
    let is_flux_release =
        applier.setup.config.helm_release.is_some() || label(live, NAME_LABEL).is_some();
    if !is_flux_release || !DRIFT_DETECTION_DISABLED.is_on_either(target) {
        return None;
    }
    let next = plan.object(applier, target);
    let differences = compare(server.arena, server.ty, live, next);
    let is_only_drift = match plan.previous {
        Some(previous) => previous == plan.sent,
        None => differences.iter().all(|difference| {
            let mut others = server.managers.iter().filter(|entry| !applier.wrote(entry));
            others.any(|entry| entry.touches(server.arena, server.ty, &difference.path))
        }),
    };
    (is_only_drift && !differences.is_empty()).then(|| {
        Diagnostic::new(
            Code::ResourceSkipped,
            format!(
                "{} has drifted, but it has {DRIFT_DETECTION_DISABLED}, so Flux leaves it",
                target.id
            ),
            "The next upgrade of the release may still undo the drift.",
        )
    })
}
