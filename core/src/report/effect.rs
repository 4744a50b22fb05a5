//! What a deploy does beyond changing fields. `docs/effects.md` says when each effect is given.

use serde::{Deserialize, Serialize};

use super::Range;

/// A consequence of the deploy for one resource.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    pub code: EffectCode,
    /// A short phrase that reads well after the code: `3 → 5`.
    pub message: String,
    /// The field that it comes from, spelt as a change's path is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For `pods-refused`, the place to change in the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

impl Effect {
    pub(crate) fn new(code: EffectCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            path: None,
            range: None,
        }
    }
}

words! {
    /// The stable name of a kind of effect. The most dangerous comes first, and sorts first.
    EffectCode {
        /// What a claim, a volume, a Namespace or a CRD holds is deleted with it.
        LosesData = "loses-data",
        /// What a Kustomization, HelmRelease, Application or ApplicationSet deployed is deleted.
        Uninstalls = "uninstalls",
        /// The object is pruned or replaced.
        Deletes = "deletes",
        /// A workload is accepted, but admission refuses some or all of its new pods.
        PodsRefused = "pods-refused",
        /// The object needs another, or a key or a port of it, that will not exist.
        Dangling = "dangling",
        /// A Service loses its pods, its target port or its external address.
        Unreachable = "unreachable",
        /// Traffic can come or go where it could not.
        Exposes = "exposes",
        /// A workload's pods gain what the baseline level of Pod Security forbids.
        Privileges = "privileges",
        /// Traffic can no longer come or go where it could.
        Isolates = "isolates",
        /// A CRD no longer takes what its clients may send.
        BreaksApi = "breaks-api",
        /// A role gains permissions, or a binding gives a role to more subjects.
        Grants = "grants",
        /// A role loses permissions, or a binding takes a role from subjects.
        Revokes = "revokes",
        /// A workload's pods keep running with configuration that has changed.
        StaleConfig = "stale-config",
        /// A workload's pods are replaced.
        Restarts = "restarts",
        /// A workload's replicas change.
        Scales = "scales",
        /// A container's image changes.
        Image = "image",
        /// A hook that is new or has changed runs in this deploy.
        RunsHook = "runs-hook",
    }
}
