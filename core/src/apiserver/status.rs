//! Which objects have a status, and that of one that no cluster has shown us, where validation
//! depends on it.

use super::ApiServer;
use crate::model::schema::builtin::{CORE_V1_PERSISTENT_VOLUME_CLAIM, OLDEST};
use crate::model::schema::{Type, flag};
use crate::model::value::Value;

/// Whether the server writes a status into every object of a kind, if only an empty one. A status
/// that is newer than the oldest known Kubernetes version may be optional.
pub fn is_written_with_status(ty: Type<'_>) -> bool {
    ty.declared("status").is_some()
        && !ty.is(flag::CUSTOM)
        && ty.releases_of("status").contains(OLDEST)
}

impl<'a> ApiServer<'a> {
    /// The live object's status, on which some rules for updates depend.
    pub fn live_status(&self) -> Value<'a> {
        self.stored.field("status")
    }

    /// The server once it has created an object. See `SetDefaults_PersistentVolumeClaim`.
    pub fn with_new_object(&self, object: Value<'a>) -> Self {
        let server = Self {
            stored: object,
            live: Some(object),
            ..*self
        };
        server.with_claim_phase("Pending").unwrap_or(server)
    }

    /// The server once a controller has bound the live claim, which allows more updates. It is
    /// `None` for any other object.
    pub fn with_bound_claim(&self) -> Option<Self> {
        self.with_claim_phase("Bound")
    }

    fn with_claim_phase(&self, phase: &'a str) -> Option<Self> {
        if self.ty.origin() != CORE_V1_PERSISTENT_VOLUME_CLAIM || self.live.is_none() {
            return None;
        }
        let stored = (self.stored).with_path(self.arena, "status.phase", Some(phase.into()));
        Some(Self { stored, ..*self })
    }
}
