//! `helm upgrade --install`, of Helm 3 and Helm 4, and as Flux's helm-controller runs it.

mod decode;
mod estimate;
mod ownership;
mod release_cache;
mod release_secret;
mod upgrade;

use serde::Deserialize;

pub(super) use self::ownership::{
    OBJECT_SELECTOR, deletion_policy, owner, owns_tracking_labels, wanted_release,
    with_tracking_labels,
};
pub use self::ownership::{releases_named_by, releases_to_read};
pub use self::release_cache::ReleaseCache;
pub use self::release_secret::{
    Revision, is_release_secret, namespace_of_release_secrets, release_secret_selector,
    storage_namespace,
};
pub(super) use self::release_secret::{
    choose_release, open_release, release_name, release_secrets_of,
};
pub(super) use self::upgrade::{is_from_crds, plan};
use super::applier::Takeover;
use super::{Applier, DeployerConfig, DeployerSetup};
use crate::model::managed_fields::Manager;
use crate::model::value::Value;
use crate::report::{Apply, Deployer};

/// The flags of `helm upgrade` that have no option of their own. `config` takes them as a document
/// of the kind `HelmFlags`.
#[derive(Default, Deserialize, Hash)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Flags {
    #[serde(rename = "kind")]
    _kind: String,
    pub take_ownership: bool,
    /// Helm 3 calls it `--force`.
    pub force_replace: bool,
    pub create_namespace: bool,
    pub no_hooks: bool,
}

/// Helm's field manager is the name of its program. See `getManagedFieldsManager`.
pub(super) fn manager(config: &DeployerConfig) -> &'static str {
    match config.helm_release {
        Some(_) => "helm-controller",
        None => "helm",
    }
}

pub(super) fn is_manager(name: &str) -> bool {
    name.contains("helm")
}

/// Whether Helm wrote an entry of managedFields.
pub(super) fn is_entry(entry: &Manager<'_>) -> bool {
    !entry.wrote_last_applied() && (is_manager(entry.name) || owns_tracking_labels(entry))
}

/// The oldest Helm that supports an apply mode. Client-side, Helm 3 and Helm 4 behave the same.
pub(super) fn version_that(apply: Apply) -> Deployer {
    match apply {
        Apply::Client => Deployer::Helm3,
        Apply::Server => Deployer::Helm4,
    }
}

/// Detects Helm's major version when the options do not give it.
pub(super) fn major_version(
    config: &DeployerConfig,
    revision: Option<&Revision<'_>>,
    live: &[Value<'_>],
) -> Deployer {
    let is_helms_apply = |entry: &Value<'_>| {
        entry.field("operation").text() == "Apply" && is_manager(entry.field("manager").text())
    };
    let has_applied = |object: &Value<'_>| {
        let entries = object.at("metadata.managedFields").items();
        entries.iter().any(is_helms_apply)
    };
    let is_helm_4 = match revision {
        Some(revision) => revision.is_from_helm_4,
        None => live.iter().any(has_applied),
    };
    if is_helm_4 || config.apply == Some(Apply::Server) {
        Deployer::Helm4
    } else {
        Deployer::Helm3
    }
}

/// Helm 4 upgrades with the last revision's apply mode, and installs server-side. `shown` is the
/// mode in the live object's managedFields. See `getUpgradeServerSideValue`.
pub(super) fn apply_mode(
    version: Deployer,
    setup: &DeployerSetup<'_>,
    shown: Option<Apply>,
) -> Apply {
    if version == Deployer::Helm3 {
        return Apply::Client;
    }
    let of_revision = setup.revision.map(|revision| revision.latest_apply);
    let apply_mode = setup.config.apply.or(of_revision).or(shown);
    apply_mode.unwrap_or(Apply::Server)
}

/// Helm 4 takes over its own client-side fields when a release turns server-side. See
/// `upgradeClientSideFieldManager`.
pub(super) fn applier(mut applier: Applier<'_>) -> Applier<'_> {
    let revision = applier.setup.revision;
    if revision.is_none_or(|revision| revision.apply == Apply::Client) {
        applier.takeover = Takeover::UpdatesOf(applier.name);
    }
    applier
}
