//! Which release, Kustomization or Application owns the manifests of one diff, and which tool
//! deploys them.

use std::collections::BTreeMap;

use super::flux::Inventory;
use super::helm::{self, ReleaseCache, Revision};
use super::history::History;
use super::{DeployerConfig, Owner, argocd, flux};
use crate::input::read::{Contents, Object};
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::value::{Arena, Value};
use crate::report::Deployer;

/// A session keys each resource's result on the value of its setup.
#[derive(Clone, Copy, Hash)]
pub struct DeployerSetup<'a> {
    pub config: &'a DeployerConfig,
    /// The namespace of manifests that name none.
    pub namespace: &'a str,
    /// The tool that the options, `config` or `previous` name.
    pub named: Option<Deployer>,
    /// The deployer of the manifests as a whole: `named`, or else detected from the live objects.
    pub deployer: Option<Deployer>,
    pub owner: Option<Owner<'a>>,
    /// The [`tracking_metadata`] of one of the owner's live objects, which shows how the deployer
    /// labels and applies objects.
    pub example: Option<Value<'a>>,
    pub revision: Option<Revision<'a>>,
    /// All previous manifests are known, so an object without a previous manifest is new.
    pub knows_history: bool,
    /// There is at least one previous manifest.
    pub has_previous: bool,
    /// This is false where two revisions are compared.
    pub has_cluster: bool,
    /// What Flux has applied, where that is known.
    pub inventory: Option<&'a Inventory>,
}

/// The inputs of a diff that show which tool deploys, and what it deployed last.
pub struct DeployerEvidence<'s, 'a> {
    pub manifests: &'s [&'s Object<'a>],
    /// The live objects that have a manifest. This is `None` where two revisions are compared.
    pub deployed: Option<&'s [Value<'a>]>,
    pub other_live: &'s [Value<'a>],
    pub previous: Option<Contents<'a>>,
    pub inventory: Option<&'a Inventory>,
    pub release_cache: Option<&'a ReleaseCache>,
}

/// What a read of the cluster has found out about one application.
#[derive(Default)]
pub struct ApplicationInCluster {
    /// What its Kustomization says that Flux has applied.
    pub inventory: Option<Inventory>,
    /// Its Helm release has no revision yet.
    pub release_is_new: bool,
}

impl<'a> DeployerSetup<'a> {
    pub fn new(
        arena: &'a Arena,
        config: &'a DeployerConfig,
        namespace: &'a str,
        mut evidence: DeployerEvidence<'_, 'a>,
    ) -> (Self, History<'a>) {
        let deployed = evidence.deployed.unwrap_or(&[]);
        let shown = config
            .labelled_owner()
            .or_else(|| Owner::of_most(config, deployed));
        let history = History::read(arena, config, namespace, &mut evidence, shown);

        let helm = helm::major_version(config, history.revision.as_ref(), deployed);
        let names_release = config.release.is_some() && config.helm_release.is_none();
        let named = match config.deployer {
            _ if config.is_verbatim => None,
            None if history.names_helm || names_release => Some(helm),
            deployer => deployer,
        };
        let is_chart = |manifest: &&Object<'a>| manifest.origin.helm_template().is_some();
        let deployer = match shown {
            _ if config.is_verbatim => None,
            _ if named.is_some() => named,
            _ if config.helm_release.is_some() => Some(helm),
            Some(Owner::Release { .. }) => Some(helm),
            Some(Owner::Kustomization { .. }) => Some(Deployer::Flux),
            Some(Owner::Application { .. }) => Some(Deployer::ArgoCd),
            None if evidence.deployed.is_none() && evidence.manifests.iter().any(is_chart) => {
                Some(helm)
            }
            None => None,
        };

        let owner = match (deployer, &history.revision) {
            (Some(Deployer::Helm3 | Deployer::Helm4), Some(revision)) => Some(revision.owner()),
            (Some(Deployer::Helm3 | Deployer::Helm4), None) => {
                helm::wanted_release(config, namespace, shown)
            }
            (Some(Deployer::Flux), _) => flux::wanted_kustomization(config, shown),
            (Some(Deployer::ArgoCd), _) => {
                argocd::wanted_application(config, shown, &[deployed, evidence.other_live])
            }
            _ => None,
        };
        let mut live = deployed.iter().chain(evidence.other_live).copied();
        let example = owner.and_then(|owner| live.find(|it| Owner::of(config, *it) == Some(owner)));

        let in_config = config.kustomization.as_ref();
        let setup = Self {
            config,
            namespace,
            named,
            deployer,
            owner,
            example: example.map(|object| tracking_metadata(arena, object)),
            revision: history.revision,
            knows_history: history.is_whole,
            has_previous: !history.manifests.is_empty(),
            has_cluster: evidence.deployed.is_some(),
            inventory: evidence.inventory.or(in_config.map(|it| &it.inventory)),
        };
        (setup, history)
    }

    /// The setup for manifests that have no owner and no deployer.
    pub fn plain(config: &'a DeployerConfig, namespace: &'a str) -> Self {
        Self {
            config,
            namespace,
            named: None,
            deployer: None,
            owner: None,
            example: None,
            revision: None,
            knows_history: false,
            has_previous: false,
            has_cluster: true,
            inventory: None,
        }
    }

    /// Whether every manifest is known to belong to the owner. Otherwise the input may hold objects
    /// of several deployers.
    pub(super) fn claims_every_manifest(&self) -> bool {
        self.named.is_some() || self.knows_history
    }

    /// The namespace that the deployer creates if it is missing.
    pub fn created_namespace(&self) -> Option<&'a str> {
        let creates = match self.deployer {
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::flags(self).create_namespace,
            Some(Deployer::ArgoCd) => self.config.argocd.creates_namespace(),
            _ => false,
        };
        creates.then_some(self.namespace)
    }
}

impl<'a> Owner<'a> {
    /// The owner that at least half of some live objects name.
    pub fn of_most(config: &DeployerConfig, live: &[Value<'a>]) -> Option<Self> {
        let mut counts = BTreeMap::new();
        for owner in live.iter().filter_map(|object| Self::of(config, *object)) {
            *counts.entry(owner).or_insert(0) += 1;
        }
        let (owner, count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        (count * 2 >= live.len()).then_some(owner)
    }
}

/// An object with only the metadata that deployers write. The rest changes often under a watch,
/// and would have a session diff every resource again.
fn tracking_metadata<'a>(arena: &'a Arena, object: Value<'a>) -> Value<'a> {
    let is_deployers = |entry: &Value<'_>| entry.field("subresource").text() != "status";
    let metadata = object.field("metadata");
    let metadata = metadata.map_entries(arena, |key, value| match key {
        "labels" => Some(value),
        "annotations" => Some(value.without(arena, LAST_APPLIED)),
        "managedFields" => Some(value.map_items(arena, |_, it| Some(it).filter(is_deployers))),
        _ => None,
    });
    Value::EMPTY_MAP.with(arena, "metadata", metadata)
}
