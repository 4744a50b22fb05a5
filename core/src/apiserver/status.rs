//! Which objects have a status, and that of one that no cluster has shown us, where validation
//! depends on it.

use super::ApiServer;
use crate::model::schema::builtin::{CORE_V1_PERSISTENT_VOLUME_CLAIM, OLDEST};
use crate::model::schema::{Type, flag};
use crate::model::value::Value;

/// Whether the server writes a status into every object of a kind, if only an empty one. A
/// status that is newer than the oldest known release may be optional.
pub fn is_written_with_status(ty: Type<'_>) -> bool {
    ty.declared("status").is_some()
        && !ty.is(flag::CUSTOM)
        && ty.releases_of("status").contains(OLDEST)
}

impl<'a> ApiServer<'a> {
    /// What a new object has. See `SetDefaults_PersistentVolumeClaim`.
    pub fn status_on_creation(&self) -> Value<'a> {
        match self.ty.origin() {
            CORE_V1_PERSISTENT_VOLUME_CLAIM => Value::Map(&[("phase", Value::Str("Pending"))]),
            _ => Value::Null,
        }
    }

    /// What the object has once its controller has done its work, if that allows more updates.
    pub fn status_in_use(&self) -> Option<Value<'a>> {
        match self.ty.origin() {
            CORE_V1_PERSISTENT_VOLUME_CLAIM => Some(Value::Map(&[("phase", Value::Str("Bound"))])),
            _ => None,
        }
    }
}
