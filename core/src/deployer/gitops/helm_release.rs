//! When helm-controller uninstalls a HelmRelease's release.

use super::{NamedChildren, Setting, differs, sources};
use crate::deployer::helm::{self, ReleaseCache};
use crate::deployer::tracking::annotation;
use crate::deployer::{DeletionPolicy, Owner, flux};
use crate::model::Identity;
use crate::model::value::{Arena, Value};

pub const STORAGE_NAMESPACE: &str = ".spec.storageNamespace";

/// The chart that a `chartRef` leads to, before and after the deploy. An unknown one is empty.
pub type ChartNames<'a> = [&'a str; 2];

pub struct ReleaseName<'a> {
    pub name: String,
    namespace: &'a str,
    pub storage_namespace: &'a str,
}

impl<'a> ReleaseName<'a> {
    /// See `HelmRelease.GetReleaseName`.
    pub(super) fn wanted(id: &Identity<'a>, object: Value<'a>) -> Self {
        let given = |field| {
            object
                .field("spec")
                .field(field)
                .as_str()
                .filter(|it| !it.is_empty())
        };
        Self {
            name: flux::shortened_release_name(
                match (given("releaseName"), given("targetNamespace")) {
                    (None, Some(target)) => format!("{target}-{}", id.name),
                    (name, _) => name.unwrap_or(id.name).into(),
                },
            ),
            namespace: given("targetNamespace").unwrap_or(id.namespace),
            storage_namespace: given("storageNamespace").unwrap_or(id.namespace),
        }
    }

    /// The release in the status, or else the one that the spec asks for.
    pub(super) fn installed(id: &Identity<'a>, object: Value<'a>) -> Self {
        let (wanted, latest) = (Self::wanted(id, object), latest_snapshot(object));
        let stored_in = object.at("status.storageNamespace").as_str();
        Self {
            name: latest
                .field("name")
                .as_str()
                .map_or(wanted.name, String::from),
            namespace: latest
                .field("namespace")
                .as_str()
                .unwrap_or(wanted.namespace),
            storage_namespace: stored_in.unwrap_or(wanted.storage_namespace),
        }
    }

    pub(super) fn owns(&self, live: Value<'_>) -> bool {
        let (name, namespace) = (self.name.as_str(), self.namespace);
        helm::owner(live) == Some(Owner::Release { name, namespace })
    }
}

impl std::fmt::Display for ReleaseName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// See `Snapshots.Latest`.
fn latest_snapshot(object: Value<'_>) -> Value<'_> {
    let history = object.at("status.history").items().iter().copied();
    let latest = history.max_by_key(|it| it.field("version").as_int());
    latest.unwrap_or_default()
}

/// A HelmRelease that has no status, with the one that a live object of its release implies.
pub fn as_installed<'a>(
    arena: &'a Arena,
    object: Value<'a>,
    child: Value<'a>,
) -> Option<Value<'a>> {
    let Some(Owner::Release { name, namespace }) = helm::owner(child) else {
        return None;
    };
    // An earlier uninstall may have left an object that is kept.
    if !matches!(deletion_policy(child), DeletionPolicy::Delete) {
        return None;
    }
    let snapshot = Value::EMPTY_MAP.with(arena, "name", name.into());
    let history = Value::list(arena, [snapshot.with(arena, "namespace", namespace.into())]);
    Some(object.with_path(arena, "status.history", Some(history)))
}

/// See `ReleaseTargetChanged`.
pub fn retargeted<'a>(
    id: &Identity<'a>,
    before: Value<'a>,
    after: Value<'a>,
    charts: ChartNames<'_>,
) -> Option<Setting> {
    let (old, new) = (
        ReleaseName::installed(id, before),
        ReleaseName::wanted(id, after),
    );
    let (path, clause) = if differs(old.namespace, new.namespace) {
        (".spec.targetNamespace", "its target namespace changes")
    } else if differs(&old.name, &new.name) {
        (".spec.releaseName", "its release name changes")
    } else if changes_chart(before, after, charts) {
        let has_reference = !after.at("spec.chartRef").is_null();
        let path = if has_reference {
            ".spec.chartRef"
        } else {
            ".spec.chart.spec.chart"
        };
        (path, "its chart changes")
    } else if differs(old.storage_namespace, new.storage_namespace) {
        (STORAGE_NAMESPACE, "its storage namespace changes")
    } else {
        return None;
    };
    Some(Setting { path, clause })
}

/// Flux goes by the name in Chart.yaml. That is taken to be the end of the chart's path or URL.
fn changes_chart(before: Value<'_>, after: Value<'_>, [old, new]: ChartNames<'_>) -> bool {
    let [old, new] = [(before, old), (after, new)].map(|(object, referenced)| {
        let own = object.at("spec.chart.spec.chart").as_str();
        own.map_or(referenced, sources::last_segment)
    });
    let installed = latest_snapshot(before).field("chartName").text();
    // Only a Helm repository is sure to list a chart under its own name.
    let is_exact = after.at("spec.chart.spec.sourceRef.kind").text() == "HelmRepository";
    let changes = match installed {
        "" => !old.is_empty() && differs(old, new),
        _ => differs(installed, new) && (is_exact || old != new),
    };
    let strategy = after.at("spec.upgrade.chartNameChangeStrategy").text();
    changes && !new.is_empty() && strategy != "InPlaceUpdate"
}

/// The manifests in the release's Secrets. Secrets that cannot be read name nothing.
pub fn children<'a>(
    arena: &'a Arena,
    cache: Option<&'a ReleaseCache>,
    secrets: &[Value<'a>],
) -> NamedChildren<'a> {
    let release = match helm::open_release(arena, cache, secrets) {
        Ok(Some(release)) => release,
        Ok(None) | Err(_) => return NamedChildren::default(),
    };
    let manifests = release.manifests.iter().map(|it| it.value);
    let with_identity = |it: Value<'a>| {
        (
            Identity::of_object(it).or_namespace(release.revision.namespace),
            it,
        )
    };
    NamedChildren {
        children: manifests.map(with_identity).collect(),
        // After a failed upgrade, the revision that is uninstalled is not the one that was opened.
        is_whole: release.diagnostics.is_empty(),
    }
}

/// An uninstall goes by the release's manifests, whoever has the object now. See
/// `filterManifestsToKeep`.
pub fn deletion_policy<'a>(manifest: Value<'_>) -> DeletionPolicy<'a> {
    let policy = annotation(manifest, "helm.sh/resource-policy").unwrap_or("");
    if annotation(manifest, "helm.sh/hook").is_some() {
        DeletionPolicy::NotManaged
    } else if policy.trim().eq_ignore_ascii_case("keep") {
        DeletionPolicy::Keep("it has helm.sh/resource-policy: keep".into())
    } else {
        DeletionPolicy::Delete
    }
}
