//! Which release an object belongs to, and what Helm deletes.

use crate::deployer::tracking::{TrackingLabels, annotation, label};
use crate::deployer::{
    Applier, DeletionPolicy, DeployTarget, DeployerConfig, DeployerSetup, FoundIn, Owner, flux,
};
use crate::model::managed_fields::Manager;
use crate::model::value::Value;
use crate::report::{Code, Diagnostic};
use crate::sort::Sort;

pub const OBJECT_SELECTOR: &str = "app.kubernetes.io/managed-by=Helm";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

/// The release that a live object names.
pub fn owner(live: Value<'_>) -> Option<Owner<'_>> {
    let name = annotation(live, RELEASE_NAME)?;
    let own_namespace = live.at("metadata.namespace").text();
    let namespace = annotation(live, RELEASE_NAMESPACE).unwrap_or(own_namespace);
    Some(Owner::Release { name, namespace })
}

/// The releases that some live objects belong to, each once.
pub fn releases_named_by<'a>(config: &DeployerConfig, live: &[Value<'a>]) -> Vec<Owner<'a>> {
    let owners = live.iter().filter_map(|object| Owner::of(config, *object));
    let mut releases = Vec::from_iter(owners.filter(|it| matches!(it, Owner::Release { .. })));
    releases.order();
    releases.dedup();
    releases
}

/// The releases whose Secrets a diff can use when it has no `previous`.
pub fn releases_to_read<'a>(
    config: &'a DeployerConfig,
    namespace: &'a str,
    live: &[Value<'a>],
) -> Vec<Owner<'a>> {
    let is_another_tool = config.deployer.is_some_and(|deployer| !deployer.is_helm());
    match &config.release {
        _ if is_another_tool || config.is_verbatim => Vec::new(),
        Some(name) => vec![Owner::Release { name, namespace }],
        None => releases_named_by(config, live),
    }
}

/// The release that is being deployed: the one that is named, or else the one that live shows.
pub fn wanted_release<'a>(
    config: &'a DeployerConfig,
    namespace: &'a str,
    shown: Option<Owner<'a>>,
) -> Option<Owner<'a>> {
    match &config.release {
        Some(name) => Some(Owner::Release { name, namespace }),
        None => shown.filter(|owner| matches!(owner, Owner::Release { .. })),
    }
}

pub fn owns_tracking_labels(entry: &Manager<'_>) -> bool {
    let metadata = entry.fields.field("metadata");
    let annotations = metadata.and_then(|metadata| metadata.field("annotations"));
    annotations.is_some_and(|annotations| annotations.field(RELEASE_NAME).is_some())
}

/// A manifest with the release's label and annotations, which win over the chart's own. See
/// `setMetadataVisitor`.
pub fn with_tracking_labels<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    manifest: Value<'a>,
) -> Value<'a> {
    let (setup, live) = (applier.setup, target.server.live);
    let deploy_owner = setup.owner.filter(|it| matches!(it, Owner::Release { .. }));
    let live_owner = live.and_then(owner);
    let is_surely_tracked = live.is_none() || setup.claims_every_manifest();
    let release = if is_surely_tracked {
        deploy_owner.or(live_owner)
    } else {
        live_owner.or(deploy_owner.filter(|_| setup.example.is_some()))
    };

    // Helm reads the labels as text to add its own, which makes a null an empty string.
    let mut labels = TrackingLabels::new(target.server.arena, manifest);
    for (key, value) in manifest.at("metadata.labels").entries() {
        if value.is_null() {
            labels.label(key, "");
        }
    }
    if let Some(Owner::Release { name, namespace }) = release {
        labels.annotate(RELEASE_NAME, name);
        labels.annotate(RELEASE_NAMESPACE, namespace);
    }
    let has_the_label = live.is_some_and(|live| label(live, MANAGED_BY) == Some("Helm"));
    if release.is_some() || is_surely_tracked || has_the_label {
        labels.label(MANAGED_BY, "Helm");
    }
    flux::add_helm_release_labels(setup, live, &mut labels);
    labels.manifest
}

/// Helm refuses an object that is new to the release and exists already, unless it has the
/// release's tracking labels. See `existingResourceConflict`.
pub fn adoption_refusal(applier: &Applier<'_>, target: &DeployTarget<'_>) -> Option<Diagnostic> {
    let (setup, live) = (applier.setup, target.server.live?);
    if target.previous.is_some() || super::flags(setup).take_ownership {
        return None;
    }
    let wanted = setup.owner.filter(|it| matches!(it, Owner::Release { .. }));
    let actual = owner(live);
    let is_labelled = label(live, MANAGED_BY) == Some("Helm");
    if is_labelled && actual.is_some() && (actual == wanted || wanted.is_none()) {
        return None;
    }
    // Without a release Secret, an object that Helm wrote may be in the release and have lost a
    // tracking label.
    let was_written = target.server.managers.iter().any(super::is_entry);
    let was_a_hook = super::is_hook(live);
    let has_other_owner = actual.is_some() && actual != wanted && setup.claims_every_manifest();
    if !setup.knows_history
        && !has_other_owner
        && !was_a_hook
        && (was_written || target.server.managers.is_empty())
    {
        return None;
    }
    let whose = match actual {
        Some(other) if Some(other) != wanted => format!("belongs to {other}"),
        _ if was_a_hook => "was a hook, which lacks the release's label and annotations".to_owned(),
        _ => "lacks the release's label and annotations".to_owned(),
    };
    Some(Diagnostic::new(
        Code::DeployRefused,
        format!(
            "the object exists and {whose}, so Helm will refuse the release: invalid ownership"
        ),
        "Rename it in the chart, delete the live object, or adopt it with --take-ownership.",
    ))
}

pub fn is_kept(object: Value<'_>) -> bool {
    annotation(object, RESOURCE_POLICY) == Some("keep")
}

/// Helm deletes what the last revision had and this one lacks. See `Client.update`.
pub fn deletion_policy<'a>(
    setup: &DeployerSetup<'a>,
    object: Value<'a>,
    found_in: FoundIn,
) -> DeletionPolicy<'a> {
    let actual = owner(object);
    let is_own = actual.is_some() && (actual == setup.owner || setup.owner.is_none());
    if found_in == FoundIn::LiveOnly && (!is_own || super::is_hook(object)) {
        return DeletionPolicy::NotManaged;
    }
    if is_kept(object) {
        return DeletionPolicy::Keep(format!("it has {RESOURCE_POLICY}: keep"));
    }
    match actual {
        // An upgrade does not check which release owns the object now.
        Some(other) if !is_own => DeletionPolicy::DeleteFrom(other),
        _ => DeletionPolicy::Delete,
    }
}
