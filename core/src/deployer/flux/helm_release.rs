//! A Flux `HelmRelease`, and what helm-controller does beyond Helm.

use super::Switch;
use super::config::{CommonMetadata, ignore_rules, not_applied, warn_if_suspended};
use crate::Error;
use crate::deployer::helm::Flags;
use crate::deployer::tracking::{TrackingLabels, label};
use crate::deployer::{Applier, DeployTarget, DeployerConfig, DeployerSetup, Imported, Plan};
use crate::model::difference::compare;
use crate::model::value::Value;
use crate::report::{Apply, Code, Diagnostic, Topic};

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
    /// Whether hooks pass the post-renderers, if `postRenderStrategy` says.
    post_renders_hooks: Option<bool>,
    /// How an install applies, if the HelmRelease says how either action does.
    pub install_apply: Option<Apply>,
    install: ActionSettings,
    upgrade: ActionSettings,
}

/// What `spec.install` or `spec.upgrade` says. See `newInstall` and `newUpgrade`.
#[derive(Hash)]
pub struct ActionSettings {
    pub flags: Flags,
    crds: CrdPolicy,
}

/// What an install or an upgrade does with the chart's `crds` folder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CrdPolicy {
    Skip,
    Create,
    CreateReplace,
}

impl HelmRelease {
    pub fn action(&self, is_install: bool) -> &ActionSettings {
        if is_install {
            &self.install
        } else {
            &self.upgrade
        }
    }
}

impl ActionSettings {
    fn of(spec: Value<'_>, action: &str) -> Self {
        let settings = spec.field(action);
        let mut flags = Flags::default();
        flags.take_ownership = !settings.field("disableTakeOwnership").is_true();
        flags.force_replace = settings.field("force").is_true();
        flags.no_hooks = settings.field("disableHooks").is_true();
        flags.create_namespace = spec.at("install.createNamespace").is_true();
        // The manual has Skip as an upgrade's default, but see `crdPolicyOrDefault`.
        let crds = match settings.field("crds").text() {
            "Skip" => CrdPolicy::Skip,
            "CreateReplace" => CrdPolicy::CreateReplace,
            _ => CrdPolicy::Create,
        };
        Self { flags, crds }
    }
}

/// A name that is too long for Helm ends in a hash of the whole. See `release.ShortenName`.
pub fn shortened_release_name(name: String) -> String {
    let Some(start) = name.get(..40).filter(|_| name.len() > 53) else {
        return name;
    };
    let [a, b, c, d, e, f, ..] = hmac_sha256::Hash::hash(name.as_bytes());
    format!(
        "{start}-{:012x}",
        u64::from_be_bytes([0, 0, a, b, c, d, e, f])
    )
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
    if !spec.field("postRenderers").is_zero() {
        imported.notices.push(not_applied(label, "postRenderers"));
    }
    warn_if_suspended(label, spec, imported);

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
    imported.release = Some(shortened_release_name(release)).filter(|release| !release.is_empty());
    imported.apply = match spec.at("upgrade.serverSideApply").text() {
        "enabled" => Some(Apply::Server),
        "disabled" => Some(Apply::Client),
        _ => None,
    };

    let storage_namespace = spec.field("storageNamespace").as_str().or(namespace);
    config.helm_release = Some(HelmRelease {
        name: name.to_owned(),
        namespace: namespace.map(str::to_owned),
        storage_namespace: storage_namespace.map(str::to_owned),
        common_metadata: CommonMetadata::of(label, spec)?,
        corrects_drift: spec.at("driftDetection.mode").text() == "enabled",
        has_post_renderers: !spec.field("postRenderers").is_zero(),
        post_renders_hooks: (spec.field("postRenderStrategy").as_str()).map(|it| it != "nohooks"),
        install_apply: match spec.at("install.serverSideApply") {
            Value::Bool(false) => Some(Apply::Client),
            Value::Bool(true) => Some(Apply::Server),
            _ => imported.apply.and(Some(Apply::Server)),
        },
        install: ActionSettings::of(spec, "install"),
        upgrade: ActionSettings::of(spec, "upgrade"),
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

/// A hook with what the controller's own post-renderers add, or `None` if hooks do not pass them.
/// They do by default from helm-controller 1.6 on, and the last run shows which it was.
pub fn post_rendered_hook<'a>(
    setup: &DeployerSetup<'a>,
    target: &DeployTarget<'a>,
) -> Option<Value<'a>> {
    let recorded = target.previous.filter(|_| setup.revision.is_some());
    let last_run = recorded.or(target.server.live);
    let release = setup.config.helm_release.as_ref();
    let was_labelled = last_run.map(|it| label(it, NAME_LABEL).is_some());
    let setting = release.and_then(|it| it.post_renders_hooks);
    if !setting.or(was_labelled).unwrap_or(release.is_some()) {
        return None;
    }
    let mut labels = TrackingLabels::new(target.server.arena, target.desired);
    add_helm_release_labels(setup, last_run, &mut labels);
    Some(labels.manifest)
}

/// A CRD of the chart's `crds` folder as the controller writes it. See `setOriginVisitor`.
pub fn with_origin_labels<'a>(setup: &DeployerSetup<'a>, target: &DeployTarget<'a>) -> Value<'a> {
    let mut labels = TrackingLabels::new(target.server.arena, target.desired);
    if let Some(release) = &setup.config.helm_release {
        labels.label(NAME_LABEL, &release.name);
        let namespace = release.namespace.as_deref();
        labels.label(NAMESPACE_LABEL, namespace.unwrap_or(setup.namespace));
    }
    labels.manifest
}

/// Adds what follows from the controller's passing a manifest through kustomize.
pub fn check_post_rendering(
    setup: &DeployerSetup<'_>,
    target: &DeployTarget<'_>,
    plan: &mut Plan<'_>,
) {
    let Some(release) = &setup.config.helm_release else {
        return;
    };
    if release.has_post_renderers && label(target.desired, NAME_LABEL).is_none() {
        plan.unchecked.push(Topic::Rendering);
    }
    if let Some(range) = target.origin.repeated_key() {
        let refusal = Diagnostic::new(
            Code::DeployRefused,
            "a map has the same key twice, so helm-controller's post-renderer will refuse the release",
            "Keep one of the two. Helm by itself takes the later value.",
        );
        plan.notes.push(refusal.with_range(Some(range)));
    }
}

/// Whether the controller undoes drift in this object, in custom resources too.
pub fn corrects_drift(setup: &DeployerSetup<'_>, target: &DeployTarget<'_>) -> bool {
    let release = setup.config.helm_release.as_ref();
    release.is_some_and(|it| it.corrects_drift)
        && !DRIFT_DETECTION_DISABLED.is_on_either(target.desired, target.server.live)
}

/// This is `None` where Helm runs by itself.
pub fn crd_policy(setup: &DeployerSetup<'_>, is_install: bool) -> Option<CrdPolicy> {
    Some(setup.config.helm_release.as_ref()?.action(is_install).crds)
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
    if !is_flux_release
        || !DRIFT_DETECTION_DISABLED.is_on_either(target.desired, target.server.live)
    {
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
