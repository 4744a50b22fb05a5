//! The label and annotation by which Argo CD tracks an Application's objects. See
//! `resourceTracking`.

use super::{Config, is_manager};
use crate::deployer::tracking::{TrackingLabels, annotation, label};
use crate::deployer::{Applier, DeployTarget, DeployerConfig, DeployerSetup, Owner};
use crate::model::Identity;
use crate::model::schema::is_crd;
use crate::model::value::{Arena, Value};

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
/// Argo CD's default label, which charts set too.
const INSTANCE_LABEL: &str = "app.kubernetes.io/instance";
/// The label that Argo CD's Helm chart and documentation use instead of the default.
const OWN_INSTANCE_LABEL: &str = "argocd.argoproj.io/instance";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TrackingMethod {
    Annotation,
    Label,
    AnnotationAndLabel,
}

/// The key of the tracking label, as far as the settings or a live object show it.
fn label_key<'a>(config: &'a Config, live: Option<Value<'_>>) -> &'a str {
    match &config.instance_label {
        Some(key) => key,
        None if live.is_some_and(|it| label(it, OWN_INSTANCE_LABEL).is_some()) => {
            OWN_INSTANCE_LABEL
        }
        None => INSTANCE_LABEL,
    }
}

/// The Application that a live object names.
pub fn owner<'a>(config: &Config, live: Value<'a>) -> Option<Owner<'a>> {
    if config.tracking_method != Some(TrackingMethod::Label)
        && let Some(id) = annotation(live, TRACKING_ID)
    {
        let name = id.split(':').next()?;
        return Some(Owner::Application { name });
    }
    owner_by_label(config, live)
}

fn owner_by_label<'a>(config: &Config, live: Value<'a>) -> Option<Owner<'a>> {
    let key = label_key(config, Some(live));
    let name = label(live, key)?;
    let tracks_by_label = match config.tracking_method {
        Some(method) => method == TrackingMethod::Label,
        None if key != INSTANCE_LABEL => true,
        // Any chart may set the default label, so it counts only on what Argo CD has written.
        None => {
            let mut entries = live.at("metadata.managedFields").items().iter();
            entries.any(|entry| is_manager(entry.field("manager").text()))
        }
    };
    tracks_by_label.then_some(Owner::Application { name })
}

/// Like [`owner`], but uses this deploy's tracking method. With annotation tracking, a label alone
/// was set by the chart and not by Argo CD.
pub fn owner_in<'a>(setup: &DeployerSetup<'a>, live: Value<'a>) -> Option<Owner<'a>> {
    if tracks_by_annotation(setup) && annotation(live, TRACKING_ID).is_none() {
        return None;
    }
    let config = &setup.config.argocd;
    let by_label = owner_by_label(config, live).filter(|_| tracks_by_label(setup));
    by_label.or_else(|| owner(config, live))
}

fn tracks_by_label(setup: &DeployerSetup<'_>) -> bool {
    let is_known = setup.config.argocd.tracking_method.is_some() || setup.example.is_some();
    is_known && !tracks_by_annotation(setup)
}

/// The output of `argocd app manifests` has the tracking id, or else Argo CD's own label.
pub fn is_rendered(manifest: Value<'_>) -> bool {
    (annotation(manifest, TRACKING_ID).or(label(manifest, OWN_INSTANCE_LABEL))).is_some()
}

fn tracks_by_annotation(setup: &DeployerSetup<'_>) -> bool {
    match setup.config.argocd.tracking_method {
        Some(method) => method != TrackingMethod::Label,
        None => setup
            .example
            .is_some_and(|it| annotation(it, TRACKING_ID).is_some()),
    }
}

/// The Application that is being synced: the one in `config`, or else the one that live shows.
pub fn wanted_application<'a>(
    config: &'a DeployerConfig,
    shown: Option<Owner<'a>>,
    live: &[&[Value<'a>]],
) -> Option<Owner<'a>> {
    let shown = shown.filter(|owner| matches!(owner, Owner::Application { .. }));
    let application = config.argocd.application.as_ref();
    let Some(name) = application.and_then(|it| it.name.as_deref()) else {
        return shown;
    };
    let mut live = live.iter().copied().flatten();
    match live.find(|object| has_qualified_name(&config.argocd, **object)) {
        Some(object) => owner(&config.argocd, *object),
        None => Some(Owner::Application { name }),
    }
}

/// Whether a live object names the Application of `config` as NAMESPACE_NAME. That is its name
/// outside Argo CD's own namespace, which only live can tell. See `Application.InstanceName`.
pub fn has_qualified_name(config: &Config, live: Value<'_>) -> bool {
    let (Some(application), Some(Owner::Application { name })) =
        (&config.application, owner(config, live))
    else {
        return false;
    };
    let wanted = (application.namespace.as_deref()).zip(application.name.as_deref());
    wanted.is_some() && name.split_once('_') == wanted
}

/// The objects in an Application's status, if it has one.
pub fn tracked_objects<'a>(arena: &'a Arena, application: Value<'a>) -> Option<Vec<Identity<'a>>> {
    let Value::List(resources) = application.at("status.resources") else {
        return None;
    };
    let identify = |resource: &Value<'a>| {
        let version = resource.field("version").text();
        Identity {
            api_version: match resource.field("group").text() {
                "" => version,
                group => arena.alloc_str(&format!("{group}/{version}")),
            },
            ..Identity::of(*resource, *resource)
        }
    };
    Some(resources.iter().map(identify).collect())
}

/// Whether Argo CD tracks a live object as part of the Application.
pub fn is_tracked<'a>(setup: &DeployerSetup<'a>, live: Value<'a>) -> bool {
    let config = &setup.config.argocd;
    let actual = owner_in(setup, live);
    if actual.is_none() || (setup.owner.is_some() && actual != setup.owner) {
        return false;
    }
    // Label tracking reads no annotation. See `GetAppName`.
    if tracks_by_label(setup) && actual == owner_by_label(config, live) {
        return true;
    }
    let installation = annotation(live, INSTALLATION_ID);
    if config.installation_id.is_some() && installation != config.installation_id.as_deref() {
        return false;
    }
    let Some(tracking_id) = annotation(live, TRACKING_ID) else {
        return true;
    };
    // An object that merely has a copy of another's annotations is not tracked. See
    // `isSelfReferencedObj`.
    let id = Identity::of_object(live);
    let mut parts = tracking_id.splitn(3, ':').skip(1);
    let kind = parts.next().and_then(|kind| kind.split_once('/'));
    let namespaced_name = parts
        .next()
        .and_then(|namespaced_name| namespaced_name.split_once('/'));
    let is_here = |(namespace, name)| name == id.name && ["", namespace].contains(&id.namespace);
    kind == Some((id.group(), id.kind)) && namespaced_name.is_some_and(is_here)
}

/// A manifest with the Application's tracking label or annotation, which overrides the manifest's.
/// See `SetAppInstance`.
pub fn with_tracking_labels<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    manifest: Value<'a>,
) -> Value<'a> {
    let (setup, server) = (applier.setup, &target.server);
    let config = &setup.config.argocd;
    let mut labels = TrackingLabels::new(server.arena, manifest);
    let live_owner = tracking_application(setup, target);
    let tracked = server.live.filter(|_| live_owner.is_some());
    // Newer versions of Argo CD do not track CRDs.
    if is_crd(manifest) && tracked.is_none() {
        return manifest;
    }
    let example = tracked.or(setup.example);
    let name = match setup.owner {
        Some(Owner::Application { name }) if setup.claims_every_manifest() => Some(name),
        Some(Owner::Application { name }) => live_owner.or(Some(name)),
        _ => live_owner,
    };
    let Some(name) = name else { return manifest };

    let key = label_key(config, example);
    let method = match (config.tracking_method, example) {
        (Some(method), _) => method,
        (None, Some(example)) if annotation(example, TRACKING_ID).is_none() => {
            TrackingMethod::Label
        }
        (None, Some(example)) => {
            // A label that has this value, and that the manifest lacks, is Argo CD's.
            let adds_label =
                label(example, key) == Some(as_label(name)) && label(manifest, key).is_none();
            if adds_label && (tracked.is_some() || key != INSTANCE_LABEL) {
                TrackingMethod::AnnotationAndLabel
            } else {
                TrackingMethod::Annotation
            }
        }
        (None, None) if server.live.is_none() => TrackingMethod::Annotation,
        // Nothing shows how this installation tracks objects.
        (None, None) => return manifest,
    };

    match method {
        TrackingMethod::Label => labels.label(key, name),
        TrackingMethod::AnnotationAndLabel => labels.label(key, as_label(name)),
        TrackingMethod::Annotation => {}
    }
    if method != TrackingMethod::Label {
        let id = target.id.or_namespace(setup.namespace);
        let own = tracked.and_then(|live| annotation(live, TRACKING_ID));
        // Only an Application tells the namespace that goes into a cluster-scoped object's id.
        let keeps_own = target.id.namespace.is_empty() && config.application.is_none();
        let tracking_id = own.filter(|_| keeps_own).unwrap_or_else(|| {
            let (group, kind) = (id.group(), id.kind);
            let text = format!("{name}:{group}/{kind}:{}/{}", id.namespace, id.name);
            server.arena.alloc_str(&text)
        });
        labels.annotate(TRACKING_ID, tracking_id);
        match &config.installation_id {
            Some(installation) => labels.annotate(INSTALLATION_ID, installation),
            None => labels.carry_annotation(example, INSTALLATION_ID),
        }
    }
    labels.manifest
}

/// A long name is cut to the length of a label's value, and then back to a letter or digit. See
/// `TruncateLabel`.
fn as_label(name: &str) -> &str {
    match name.get(..63).filter(|start| *start != name) {
        Some(start) => start.trim_end_matches(|it: char| !it.is_ascii_alphanumeric()),
        None => name,
    }
}

/// The Application that the live object's tracking label or annotation names.
fn tracking_application<'a>(
    setup: &DeployerSetup<'a>,
    target: &DeployTarget<'a>,
) -> Option<&'a str> {
    let live = target.server.live?;
    if let Some(Owner::Application { name }) = owner_in(setup, live) {
        return Some(name);
    }
    // The default label counts on what Argo CD has written, which `live` itself no longer shows.
    let was_written = target.server.managers.iter().any(|it| is_manager(it.name));
    let may_track_by_label =
        !tracks_by_annotation(setup) && setup.config.argocd.instance_label.is_none();
    label(live, INSTANCE_LABEL).filter(|_| was_written && may_track_by_label)
}
