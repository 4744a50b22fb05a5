//! The deletion policy: whether the deployer deletes an object that has no manifest.

use super::hooks::{ManifestRole, Versions, is_hook};
use super::{DeployerSetup, Owner, argocd, flux, helm, kubectl};
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::{Code, Deployer, Diagnostic};

/// Where an object without a manifest was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FoundIn {
    /// The previous manifests or an inventory have it, and it is live.
    HistoryAndLive,
    /// The previous manifests or an inventory have it, but the given live objects do not, so its
    /// tracking labels are unknown.
    HistoryOnly,
    /// It is merely among the live objects.
    LiveOnly,
}

pub enum DeletionPolicy<'a> {
    Delete,
    /// The object is deleted, although it now belongs to this other owner.
    DeleteFrom(Owner<'a>),
    /// The deployer keeps the object, for this reason.
    Keep(String),
    /// The deployer keeps the object only if this holds, and only the live object could show that.
    KeepIf(String),
    /// The deployer does not manage the object.
    NotManaged,
}

/// What a deletion policy depends on besides the object itself.
#[derive(Default)]
pub struct Neighbours<'a> {
    /// The namespaces of the manifests.
    pub namespaces: foldhash::HashSet<&'a str>,
    /// The claims of the StatefulSets that stay.
    pub claims: argocd::StatefulSetClaims,
}

impl<'a> DeployerSetup<'a> {
    /// One file is often a small part of a release, so deletions are looked for only when asked.
    pub fn looks_for_deletions(&self) -> bool {
        let implied = self.knows_history || self.config.release.is_some();
        self.config.prune.unwrap_or(implied)
    }

    /// Whether to also look for deletions among live objects that are in no previous manifest or
    /// inventory.
    pub fn searches_live(&self) -> bool {
        let has_inventory = self.inventory.is_some_and(|it| it.entries.is_some());
        match self.deployer {
            _ if !self.looks_for_deletions() => false,
            Some(Deployer::Helm3 | Deployer::Helm4) => !self.knows_history,
            Some(Deployer::Flux) if has_inventory => false,
            _ => self.config.prune == Some(true),
        }
    }

    /// Whether the deployer deletes the object of a manifest once the manifest is gone. Helm's hooks
    /// and its `crds/` are no part of a release's manifest.
    pub fn prunes_objects_of(&self, manifest: &Object<'a>) -> bool {
        !self.deployer.is_some_and(Deployer::is_helm)
            || !(helm::is_hook(manifest.value) || helm::is_in_crds_folder(&manifest.origin))
    }

    /// An object that was kept in sync is as good as removed when its manifest becomes a hook that
    /// does not run, or moves to `crds/`. This returns it as the deployer then finds it.
    pub fn displaced<'o>(
        &self,
        manifest: &'o Object<'a>,
        previous: Option<&'o Object<'a>>,
        live: Option<&'o Object<'a>>,
    ) -> Option<(&'o Object<'a>, FoundIn)> {
        let versions = Versions {
            desired: manifest.value,
            previous: previous.map(|it| it.value),
            live: live.map(|it| it.value),
        };
        let is_idle_hook = matches!(self.role_of(versions), ManifestRole::IdleHook);
        let is_helm = self.deployer.is_some_and(Deployer::is_helm);
        let found = match (previous, live) {
            (Some(_), Some(live)) => (live, FoundIn::HistoryAndLive),
            (Some(previous), None) => (previous, FoundIn::HistoryOnly),
            (None, Some(live)) if self.searches_live() => (live, FoundIn::LiveOnly),
            _ => return None,
        };
        if !is_helm {
            let is_dropped = is_idle_hook && !argocd::is_target(self, manifest.value);
            return (is_dropped && !is_hook(found.0.value)).then_some(found);
        }
        if previous.is_some_and(|it| !self.prunes_objects_of(it)) {
            return None;
        }
        if is_idle_hook {
            return Some(found);
        }
        // A previous manifest that has lost its `# Source:` comment may be from `crds/` itself.
        let is_tracked = versions.live.is_some_and(|it| helm::owner(it).is_some());
        let was_a_template = match previous {
            Some(previous) => {
                self.revision.is_some() || previous.origin.helm_template().is_some() || is_tracked
            }
            None => is_tracked && self.config.prune == Some(true),
        };
        if !helm::is_in_crds_folder(&manifest.origin) || !was_a_template {
            return None;
        }
        // helm-controller writes the CRD first, which removes the last manifest's resource policy.
        if helm::controller_overwrites_crds(self) && versions.previous.is_some_and(helm::is_kept) {
            return Some((manifest, FoundIn::HistoryOnly));
        }
        Some(found)
    }

    /// `object` is the live object, or else its previous manifest.
    pub fn deletion_policy(&self, object: Value<'a>, found_in: FoundIn) -> DeletionPolicy<'a> {
        if self.config.is_verbatim {
            return DeletionPolicy::Delete;
        }
        // A controller copies the labels or annotations of an object to those that it makes.
        let owners = object.at("metadata.ownerReferences").items();
        let is_controlled = owners.iter().any(|it| it.field("controller").is_true());
        if is_controlled && found_in == FoundIn::LiveOnly {
            return DeletionPolicy::NotManaged;
        }
        match self.deployer {
            Some(Deployer::Helm3 | Deployer::Helm4) => {
                helm::deletion_policy(self, object, found_in)
            }
            Some(Deployer::Flux) => flux::deletion_policy(self, object, found_in),
            Some(Deployer::ArgoCd) => argocd::deletion_policy(self, object, found_in),
            Some(Deployer::Kubectl) if !kubectl::selects(self, object, found_in) => {
                match found_in {
                    FoundIn::LiveOnly => DeletionPolicy::NotManaged,
                    _ => DeletionPolicy::Keep("it lacks the labels by which kubectl prunes".into()),
                }
            }
            Some(Deployer::Kubectl) | None if self.config.argocd_annotations == Some(true) => {
                argocd::deletion_policy_of_annotations(object)
            }
            Some(Deployer::Kubectl) | None => DeletionPolicy::Delete,
        }
    }

    /// Why an object stays although its deletion policy says to delete it.
    pub fn spares(
        &self,
        id: &Identity<'_>,
        object: Value<'_>,
        neighbours: &Neighbours<'_>,
    ) -> Option<String> {
        if self.deployer == Some(Deployer::ArgoCd) {
            return argocd::spares(&self.config.argocd, id, object, &neighbours.claims);
        }
        // See `pruner.pruneAll`.
        let is_visited = id.namespace.is_empty() || neighbours.namespaces.contains(id.namespace);
        (self.config.selector.is_some() && !is_visited)
            .then(|| "kubectl prunes only in the manifests' namespaces".into())
    }

    /// The warning for a deletion that depends on the tool's version or flags, which are unknown.
    pub fn deletion_caveat(&self, id: &Identity<'_>, object: Value<'_>) -> Option<Diagnostic> {
        if self.config.selector.is_some() && !kubectl::prunes_by_default(id) {
            return Some(Diagnostic::new(
                Code::UnsupportedSetting,
                "kubectl prunes this kind only if --prune-allowlist names it, and the diff assumes \
                 that it does",
                "If it does not, the object stays. Leave the kind out with `exclude`.",
            ));
        }
        argocd::deletion_caveat(&self.config.argocd, object)
    }

    /// The diagnostic for a deployer that prunes, when this diff cannot tell what it will delete.
    /// `seen` is such a deployer that was detected on one of the resources.
    pub fn deletions_unknown(&self, seen: Option<Deployer>) -> Option<Diagnostic> {
        let deployer = self
            .deployer
            .or(seen)
            .filter(|it| *it != Deployer::Kubectl)?;
        if self.knows_history || self.config.prune.is_some() || self.config.is_verbatim {
            return None;
        }
        let title = deployer.title();
        let (message, help) = if self.config.release.is_some() {
            (
                "the release Secrets were not given, so deletions were looked for only among the \
                 live objects"
                    .to_owned(),
                "Give Helm's release Secrets as `previous`.",
            )
        } else {
            (
                format!(
                    "{title} deletes objects that leave the manifests, and deletions were not \
                         looked for"
                ),
                if deployer.is_helm() {
                    "If these are all of the release's manifests, set `release` or give `previous`."
                } else {
                    "If these are all of the manifests, set `prune` or give `previous`."
                },
            )
        };
        Some(Diagnostic::new(Code::DeletionsUnknown, message, help))
    }
}
