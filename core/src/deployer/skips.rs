//! The manifests that a deployer does not write, whatever they hold. The other objects must know
//! this before any plan is made, so each deployer's plan and these functions ask the same rules.

use super::hooks::{ManifestRole, Versions};
use super::{DeployerSetup, flux, helm};
use crate::input::read::Object;
use crate::model::value::{Arena, Value};
use crate::report::Deployer;

impl<'a> DeployerSetup<'a> {
    /// Whether this deploy leaves a manifest's object as it is, or leaves it absent.
    pub fn skips(&self, arena: &'a Arena, manifest: &Object<'a>, versions: Versions<'a>) -> bool {
        // Where two revisions are compared, the previous manifest shows only that the object exists.
        let stand_in =
            (versions.previous.is_some() && !self.has_cluster).then_some(Value::EMPTY_MAP);
        let in_cluster = Versions {
            live: versions.live.or(stand_in),
            ..versions
        };
        matches!(self.role_of(versions), ManifestRole::IdleHook)
            || self.passes_over(arena, manifest, in_cluster, false)
    }

    /// Whether a first deploy of a previous manifest would have left an object in the cluster.
    pub fn leaves_an_object(&self, arena: &'a Arena, previous: &Object<'a>) -> bool {
        let versions = Versions {
            desired: previous.value,
            previous: None,
            live: None,
        };
        let lasts = match self.role_in(versions, true) {
            ManifestRole::Ordinary => true,
            ManifestRole::IdleHook => false,
            ManifestRole::Hook(run) => !run.deletes_after,
        };
        lasts && !self.passes_over(arena, previous, versions, true)
    }

    /// The deployer's own reasons not to write a manifest that is no hook.
    fn passes_over(
        &self,
        arena: &'a Arena,
        manifest: &Object<'a>,
        versions: Versions<'a>,
        is_first: bool,
    ) -> bool {
        match self.writer() {
            // The Kustomization's `commonMetadata` may be new.
            Some(Deployer::Flux) if is_first => flux::skips_manifest(versions.desired),
            Some(Deployer::Flux) => flux::skips(arena, self, versions),
            Some(Deployer::ArgoCd) => self.config.argocd.excludes(&manifest.id),
            Some(version @ (Deployer::Helm3 | Deployer::Helm4)) => {
                !is_first && helm::skips_crd(version, self, &manifest.origin, versions)
            }
            Some(Deployer::Kubectl) | None => false,
        }
    }
}
