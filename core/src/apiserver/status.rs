//! The status of an object that no cluster has shown us, where validation depends on it.

use super::ApiServer;
use crate::model::schema::builtin::CORE_V1_PERSISTENT_VOLUME_CLAIM;
use crate::model::value::Value;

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
