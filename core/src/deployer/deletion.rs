//! What becomes of an object that has no manifest.

use super::{Owner, Setup, argocd, flux, helm};
use crate::model::value::Value;
use crate::report::{Code, Deployer, Diagnostic};

/// Why an object is thought of at all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// The previous manifests or an inventory have it, and it is live.
    Recorded,
    /// The same, but the live objects that were given lack it, so its marks cannot be seen.
    RecordedOnly,
    /// It is merely among the live objects.
    Found,
}

pub enum Fate<'a> {
    Deleted,
    /// It is deleted, although it belongs to another owner by now.
    DeletedFrom(Owner<'a>),
    /// The deployer would delete it, were it not for this.
    Kept(String),
    /// It is none of the deployer's business.
    Untouched,
}

impl<'a> Setup<'a> {
    /// One file is often a small part of a release, so deletions are looked for only when asked.
    pub fn looks_for_deletions(&self) -> bool {
        let implied = self.knows_history || self.profile.release.is_some();
        self.profile.prune.unwrap_or(implied)
    }

    /// Whether live objects that no record names may be deleted too.
    pub fn searches_live(&self) -> bool {
        let has_inventory = self.inventory.is_some_and(|it| it.entries.is_some());
        match self.deployer {
            _ if !self.looks_for_deletions() => false,
            Some(Deployer::Helm3 | Deployer::Helm4) => !self.knows_history,
            Some(Deployer::Flux) if has_inventory => false,
            _ => self.profile.prune == Some(true),
        }
    }

    /// `object` is the live one, or else its previous manifest.
    pub fn fate(&self, object: Value<'a>, evidence: Evidence) -> Fate<'a> {
        if self.profile.is_verbatim {
            return Fate::Deleted;
        }
        // A controller copies the labels or annotations of an object to those that it makes.
        let owners = object.at("metadata.ownerReferences").items();
        let is_controlled = owners.iter().any(|it| it.field("controller").is_true());
        if is_controlled && evidence == Evidence::Found {
            return Fate::Untouched;
        }
        match self.deployer {
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::fate(self, object, evidence),
            Some(Deployer::Flux) => flux::fate(self, object, evidence),
            Some(Deployer::ArgoCd) => argocd::fate(self, object, evidence),
            Some(Deployer::Kubectl) | None if self.profile.argocd_annotations == Some(true) => {
                argocd::fate_by_annotations(&self.profile.argocd, object)
            }
            Some(Deployer::Kubectl) | None => Fate::Deleted,
        }
    }

    /// The word that a tool which deletes objects is at work, and that this diff cannot tell
    /// which. `seen` is such a tool among those of the resources.
    pub fn deletions_unknown(&self, seen: Option<Deployer>) -> Option<Diagnostic> {
        let deployer = self
            .deployer
            .or(seen)
            .filter(|it| *it != Deployer::Kubectl)?;
        if self.knows_history || self.profile.prune.is_some() || self.profile.is_verbatim {
            return None;
        }
        let title = deployer.title();
        let (message, help) = if self.profile.release.is_some() {
            (
                "the release's record was not given, so deletions were looked for only among the \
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
