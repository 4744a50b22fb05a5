//! `StorageObjectInUseProtection`: new storage objects get a finalizer, so that they outlast what
//! uses them.

use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::Editor;

pub fn admit(kind: TypeId, object: &mut Editor<'_>) {
    let finalizer = match kind {
        CORE_V1_PERSISTENT_VOLUME => "kubernetes.io/pv-protection",
        CORE_V1_PERSISTENT_VOLUME_CLAIM => "kubernetes.io/pvc-protection",
        STORAGE_V1_VOLUME_ATTRIBUTES_CLASS => "kubernetes.io/vac-protection",
        _ => return,
    };
    object.append_once("metadata.finalizers", finalizer.into());
}
