//! The tools that deploy manifests. Each turns a manifest, the previous one and the live object
//! into one [`Action`], and says what becomes of an object that has no manifest any more.
//!
//! | Type | Holds for |
//! |---|---|
//! | [`DeployerConfig`] | A `Differ`: what the options and `config` say of the tool |
//! | [`History`], [`DeployerSetup`] | A diff: what was deployed last, and who owns the manifests |
//! | [`Applier`], [`Plan`] | A resource: who writes it, and what they send |
//!
//! No other module knows a tool's annotations or tests a field manager's name.

mod application;
mod applier;
pub mod argocd;
mod assignment;
mod config;
mod deletion;
mod duplicates;
pub mod flux;
pub mod gitops;
mod guess;
mod hand_tools;
pub mod helm;
mod history;
mod hooks;
mod import;
mod kubectl;
mod order;
mod plan;
mod preconditions;
mod request;
mod send;
mod setup;
mod skips;
mod sops;
mod tracker;
mod tracking;
mod write_order;

pub use self::application::{Application, ParentKind};
pub use self::applier::Applier;
pub use self::assignment::{Applications, DEFAULT_APPLICATION, Members, applications_among};
pub use self::config::DeployerConfig;
pub use self::deletion::{DeletionPolicy, FoundIn, Neighbours};
pub use self::duplicates::Duplicate;
pub use self::hand_tools::{HandTools, with_routine_edits};
pub use self::history::History;
pub use self::hooks::{
    HELM_HOOK, HookRun, ManifestRole, ReportedHook, Versions, generated_name_prefix, is_hook,
};
pub use self::import::{Imported, deserialize, each_document};
pub use self::kubectl::read_last_applied;
pub use self::kubectl::{ApplySet, Selector};
pub use self::order::{Moment, Propagation, PruneWaves, may_replace};
pub use self::plan::{Action, Plan};
pub use self::request::WriteRequest;
pub use self::setup::{ApplicationInCluster, DeployerEvidence, DeployerSetup};
pub use self::sops::is_encrypted;
pub use self::tracker::Tracker;
pub use self::tracking::Owner;
use crate::apiserver::ApiServer;
use crate::input::read::Origin;
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::Deployer;

/// One manifest and the server that it goes to. Manifests are without status and bookkeeping.
#[derive(Clone, Copy)]
pub struct DeployTarget<'a> {
    pub server: ApiServer<'a>,
    pub id: Identity<'a>,
    pub origin: &'a Origin<'a>,
    pub desired: Value<'a>,
    /// The manifest with its bookkeeping, and without the default namespace.
    pub as_written: Value<'a>,
    /// The manifest that was deployed last, where the diff was told of it.
    pub previous: Option<Value<'a>>,
}

impl Deployer {
    /// The tool's name in a sentence.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Kubectl => "kubectl",
            Self::Helm3 | Self::Helm4 => "Helm",
            Self::Flux => "Flux",
            Self::ArgoCd => "Argo CD",
        }
    }

    pub(crate) fn is_helm(self) -> bool {
        matches!(self, Self::Helm3 | Self::Helm4)
    }
}
