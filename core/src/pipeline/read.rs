//! The first stage: the host's texts and objects become documents.

use super::DiffContext;
use crate::deployer::gitops::RelatedObjects;
use crate::deployer::helm::ReleaseCache;
use crate::deployer::{ApplicationInCluster, Applications, DeployerConfig, applications_among};
use crate::input::read::{self, Contents, Role};
use crate::input::{Deploy, MayBeEmpty, StateInput};
use crate::model::value::{Arena, Value};

/// All that a diff is given, read but not yet matched up.
pub struct Documents<'a> {
    pub desired: Contents<'a>,
    /// This is `None` where two revisions are compared, with no cluster.
    pub live: Option<Contents<'a>>,
    pub dry_runs: Contents<'a>,
    /// The dry runs answer requests that were made for these manifests.
    pub dry_runs_were_requested: bool,
    pub previous: Option<Contents<'a>>,
    pub cluster_state: StateInput<'a>,
    pub may_be_empty: MayBeEmpty,
    /// What the cluster says of each application, by its number.
    pub applications_in_cluster: &'a [ApplicationInCluster],
    /// This is `None` unless a cluster was read.
    pub related: Option<&'a RelatedObjects<'a>>,
    /// The namespaces that the cluster is known to lack.
    pub absent_namespaces: &'a [&'a str],
    /// A session's cache of decoded Helm release Secrets.
    pub release_cache: Option<&'a ReleaseCache>,
}

impl<'a> Documents<'a> {
    fn live_objects(&self) -> Vec<Value<'a>> {
        self.live.iter().flat_map(Contents::values).collect()
    }

    /// The settings of the applications that are among the manifests.
    pub fn application_configs(
        &self,
        arena: &'a Arena,
        context: DiffContext<'a>,
    ) -> Vec<DeployerConfig> {
        let settings = context.settings;
        let manifests = [&self.desired].into_iter().chain(&self.previous);
        let manifests = Vec::from_iter(manifests.flat_map(|it| &it.documents));
        applications_among(
            arena,
            &settings.deployer,
            &settings.applications,
            &manifests,
            &self.live_objects(),
        )
    }

    pub fn applications(
        &self,
        context: DiffContext<'a>,
        among_manifests: &'a [DeployerConfig],
    ) -> Applications<'a> {
        let settings = context.settings;
        let mut applications = Applications::new(
            &settings.deployer,
            context.namespace,
            &settings.applications,
            among_manifests,
        );
        if applications.count() > 1 {
            applications.add_live(&self.live_objects());
        }
        applications
    }

    /// Every object that was given, hooks and duplicates too.
    pub fn objects(&self) -> Vec<Value<'a>> {
        let optional = self.live.iter().chain(&self.previous);
        let all = optional.chain([&self.desired, &self.dry_runs, &self.cluster_state.contents]);
        let related = self.related.iter().flat_map(|it| &it.found).copied();
        all.flat_map(Contents::values).chain(related).collect()
    }
}

pub fn read<'a>(arena: &'a Arena, deploy: &'a Deploy<'a>) -> Documents<'a> {
    let (desired, live) = match &deploy.live {
        Some(live) => {
            let inputs = [(live, Role::Live), (&deploy.desired, Role::Manifests)];
            let [live, desired] = read::read_together(arena, inputs);
            (desired, Some(live))
        }
        None => {
            let blank = Contents {
                has_blank_text: true,
                ..Contents::default()
            };
            let desired = read::read(arena, &deploy.desired, Role::Manifests);
            (desired, deploy.previous.is_none().then_some(blank))
        }
    };
    Documents {
        desired,
        live,
        dry_runs: read::read(arena, &deploy.dry_run, Role::DryRun),
        dry_runs_were_requested: false,
        previous: read_previous(arena, deploy),
        cluster_state: StateInput::given(arena, deploy).unwrap_or_default(),
        may_be_empty: deploy.may_be_empty,
        applications_in_cluster: &[],
        related: None,
        absent_namespaces: &[],
        release_cache: None,
    }
}

pub fn read_previous<'a>(arena: &'a Arena, deploy: &'a Deploy<'a>) -> Option<Contents<'a>> {
    Some(read::read(arena, deploy.previous.as_ref()?, Role::Previous))
}
