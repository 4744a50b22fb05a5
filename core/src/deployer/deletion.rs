//! The deletion policy: whether the deployer deletes an object that has no manifest.

use super::{DeployerSetup, Owner, argocd, flux, helm, kubectl};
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
