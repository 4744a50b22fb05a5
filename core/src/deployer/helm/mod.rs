//! `helm upgrade --install`, of Helm 3 and Helm 4, and as Flux's helm-controller runs it.

mod crds;
mod decode;
mod estimate;
mod hooks;
mod ownership;
mod release_cache;
mod release_secret;
mod release_size;
mod upgrade;

use serde::Deserialize;

pub use self::crds::crds_left_out;
pub(super) use self::crds::skips_crd;
pub(super) use self::crds::{controller_overwrites_crds, is_in_crds_folder};
pub(super) use self::hooks::{is_hook, role};
pub(super) use self::ownership::{
    OBJECT_SELECTOR, deletion_policy, is_kept, owner, owns_tracking_labels, wanted_release,
    with_tracking_labels,
};
pub use self::ownership::{releases_named_by, releases_to_read};
pub use self::release_cache::ReleaseCache;
pub use self::release_secret::{
    Revision, is_release_secret, namespace_of_release_secrets, release_name,
    release_secret_selector, storage_namespace,
};
pub(super) use self::release_secret::{choose_release, open_release, release_secrets_of};
pub use self::release_size::{oversized_manifests, oversized_release};
pub(super) use self::upgrade::plan;
use super::applier::Takeover;
use super::{Applier, DeployerConfig, DeployerSetup};
use crate::model::managed_fields::Manager;
use crate::model::value::Value;
use crate::report::{Apply, Deployer};

/// The flags of `helm upgrade` that have no option of their own. `config` takes them as a document
/// of the kind `HelmFlags`.
#[derive(Clone, Copy, Default, Deserialize, Hash)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Flags {
    #[serde(rename = "kind")]
    _kind: FlagsKind,
    pub take_ownership: bool,
    /// Helm 3 calls it `--force`.
    pub force_replace: bool,
    pub create_namespace: bool,
    pub no_hooks: bool,
}

#[derive(Clone, Copy, Default, Deserialize, Hash)]
enum FlagsKind {
    #[default]
    HelmFlags,
}

pub(super) fn is_upgrade(setup: &DeployerSetup<'_>) -> bool {
    let has_deployed = if setup.knows_history {
        setup.has_previous
    } else {
        setup.example.is_some()
    };
    has_deployed || setup.revision.is_some()
}

/// Two revisions of a chart may just as well be deployed by Argo CD.
pub(super) fn may_be_another_tool(setup: &DeployerSetup<'_>) -> bool {
    !setup.has_cluster && setup.named.is_none()
}

/// The flags of this deploy. A HelmRelease has one set for an install and one for an upgrade.
pub(super) fn flags(setup: &DeployerSetup<'_>) -> Flags {
    flags_of(setup, !is_upgrade(setup))
}

fn flags_of(setup: &DeployerSetup<'_>, is_install: bool) -> Flags {
    match &setup.config.helm_release {
        Some(release) => release.action(is_install).flags,
        None => setup.config.helm_flags,
    }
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
        // helm-controller installs with Helm 4.
        None if config.helm_release.is_some() && live.iter().all(|it| owner(*it).is_none()) => true,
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
    let release = setup.config.helm_release.as_ref();
    if let Some(apply) = release.and_then(|it| it.install_apply.filter(|_| !is_upgrade(setup))) {
        return apply;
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
