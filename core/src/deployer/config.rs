//! What the options and the `config` files say of the deployer.

use super::{Application, ApplySet, Selector, argocd, flux, helm};
use crate::model::value::Value;
use crate::report::{Apply, Deployer};

#[derive(Default, Hash)]
pub struct DeployerConfig {
    pub deployer: Option<Deployer>,
    pub apply: Option<Apply>,
    pub field_manager: Option<String>,
    pub migrate_client_side: Option<bool>,
    pub force_conflicts: Option<bool>,
    pub prune: Option<bool>,
    /// The Helm release name. Its objects that are not in the manifests are reported as deleted.
    pub release: Option<String>,
    pub selector: Option<Selector>,
    pub applyset: Option<ApplySet>,
    /// The options name a namespace for the manifests that have none.
    pub has_namespace: bool,
    pub include_mutation_webhook: Option<bool>,
    pub argocd_annotations: Option<bool>,
    /// The manifests are sent unchanged, and an object without a manifest is deleted. This is set
    /// for dry-run results, which a deployer has already processed.
    pub is_verbatim: bool,

    pub application: Application,
    pub helm_flags: helm::Flags,
    pub helm_release: Option<flux::HelmRelease>,
    pub kustomization: Option<flux::Kustomization>,
    pub argocd: argocd::Config,
}

impl DeployerConfig {
    /// Whether the deployer takes a manifest. One that kubectl's selector leaves out counts as
    /// absent, so its live object may be pruned.
    pub fn takes(&self, manifest: Value<'_>) -> bool {
        self.selector.as_ref().is_none_or(|it| it.matches(manifest))
    }

    /// The requested apply mode. A field manager alone means server-side.
    pub fn apply_mode(&self) -> Option<Apply> {
        match (self.apply, &self.field_manager) {
            (None, Some(_)) => Some(Apply::Server),
            (apply, _) => apply,
        }
    }

    /// The same apply mode, without a deployer that adds labels to a manifest or skips it.
    pub fn without_tool(&self) -> Self {
        Self {
            apply: self.apply_mode(),
            is_verbatim: true,
            ..Self::default()
        }
    }

    /// Returns an error if the settings contradict each other.
    pub fn check(&self) -> Result<(), String> {
        let Some(deployer) = self.deployer else {
            return Ok(());
        };
        match (deployer, self.apply) {
            (Deployer::Helm3, Some(Apply::Server)) => {
                Err("Helm 3 cannot apply server-side; for Helm 4, set `deployer` to helm4".into())
            }
            (Deployer::Flux, Some(Apply::Client)) => {
                Err("Flux always applies server-side, so apply cannot be client".into())
            }
            _ if self.selector.is_some() && self.applyset.is_some() => {
                Err("kubectl takes either `selector` or `applyset`, and not both".into())
            }
            _ if deployer != Deployer::Kubectl
                && (self.selector.is_some() || self.applyset.is_some()) =>
            {
                Err(format!(
                    "`selector` and `applyset` are kubectl's, but the deployer is {deployer}"
                ))
            }
            _ if self.release.is_some() && self.helm_release.is_none() && !deployer.is_helm() => {
                Err(format!(
                    "release names a Helm release, but the deployer is {deployer}"
                ))
            }
            _ => Ok(()),
        }
    }
}
