//! How to find, in a cluster, the objects that a deployer keeps track of.

use super::{DeployerSetup, Owner, argocd, flux, helm, kubectl};
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::Deployer;

/// A resource of the deployer's own whose status lists its objects.
#[derive(Clone, Copy)]
pub enum Tracker<'a> {
    Kustomization { namespace: &'a str, name: &'a str },
    Application { namespace: &'a str, name: &'a str },
}

impl<'a> Tracker<'a> {
    /// The segments of its URL.
    pub fn path(&self) -> [&'a str; 7] {
        let (group, version, plural, namespace, name) = match *self {
            Self::Kustomization { namespace, name } => (
                "kustomize.toolkit.fluxcd.io",
                "v1",
                "kustomizations",
                namespace,
                name,
            ),
            Self::Application { namespace, name } => {
                ("argoproj.io", "v1alpha1", "applications", namespace, name)
            }
        };
        [
            "apis",
            group,
            version,
            "namespaces",
            namespace,
            plural,
            name,
        ]
    }
}

impl<'a> DeployerSetup<'a> {
    pub fn tracker(&self) -> Option<Tracker<'a>> {
        match self.owner? {
            Owner::Release { .. } => None,
            Owner::Kustomization { name, namespace } => {
                Some(Tracker::Kustomization { namespace, name })
            }
            Owner::Application { name } => {
                let own_namespace = self.config.argocd.application_namespace();
                let (namespace, name) = name.split_once('_').unwrap_or((own_namespace, name));
                Some(Tracker::Application { namespace, name })
            }
        }
    }

    /// A label selector that all of the deployer's objects match, if there is one.
    pub fn label_selector(&self) -> Option<String> {
        if let Some(applyset) = &self.config.applyset {
            return Some(format!(
                "{}={}",
                kubectl::PART_OF,
                applyset.id(self.namespace)
            ));
        }
        if let Some(selector) = &self.config.selector {
            return Some(selector.text.clone());
        }
        match self.owner? {
            Owner::Release { .. } => Some(helm::OBJECT_SELECTOR.to_owned()),
            Owner::Kustomization { name, namespace } => Some(flux::owner_selector(name, namespace)),
            Owner::Application { .. } => None,
        }
    }

    /// The namespaces that may have the deployer's objects although no manifest is for them. A
    /// plain `kubectl apply --prune` looks in none.
    pub fn other_namespaces(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let has_own = match self.owner {
            Some(Owner::Release { .. }) => true,
            Some(_) => self.config.has_namespace,
            None => self.config.applyset.is_some(),
        };
        (self.config.argocd.namespaces()).chain(has_own.then_some(self.namespace))
    }

    /// Whether nothing says in which namespaces an Application has its objects.
    pub fn may_use_any_namespace(&self) -> bool {
        self.deployer == Some(Deployer::ArgoCd) && self.config.argocd.namespaces().next().is_none()
    }

    /// Events are many, and nobody deploys them. A cluster-scoped object could be anyone's, so its
    /// kind is listed only where labels tell whose it is, or where kubectl prunes it regardless.
    pub fn is_worth_listing(&self, kind: &Identity<'_>, is_namespaced: bool) -> bool {
        let has_labels = self.owner.is_some() || self.label_selector().is_some();
        kind.kind != "Event" && (is_namespaced || has_labels || kubectl::prunes_by_default(kind))
    }

    /// Whether an object that was found by listing is one that this deployer has put there.
    pub fn has_deployed(&self, live: Value<'a>) -> bool {
        let config = self.config;
        match self.deployer {
            _ if config.selector.is_some() || config.applyset.is_some() => {
                kubectl::selects(self, live, super::FoundIn::LiveOnly)
            }
            Some(Deployer::Kubectl) | None => {
                Owner::of(config, live).is_none()
                    && kubectl::was_applied(live, config.field_manager.as_deref())
            }
            _ if self.owner.is_none() => false,
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::owner(live) == self.owner,
            Some(Deployer::Flux) => flux::owner(live) == self.owner,
            Some(Deployer::ArgoCd) => {
                argocd::owner_in(self, live) == self.owner
                    || argocd::owner(&config.argocd, live) == self.owner
                    || argocd::has_qualified_name(&config.argocd, live)
            }
        }
    }
}
