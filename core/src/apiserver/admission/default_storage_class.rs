//! `DefaultStorageClass`: a new claim that names no class gets the cluster's default.

use super::plugin::{Plugin, default_class};
use crate::model::value::{Editor, Value};

pub const STORAGE_CLASS: (&str, &str) = ("storage.k8s.io", "StorageClass");
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const DEFAULT_ANNOTATIONS: [&str; 2] = [
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
];

pub fn admit<'a>(plugin: &mut Plugin<'_, 'a>, claim: &mut Editor<'a>) {
    if !plugin.is_creation() || class_of(claim.value).is_some() {
        return;
    }
    let classes = plugin.find_all(STORAGE_CLASS, "", "the StorageClasses");
    if let Some(name) = default_class(&classes, &DEFAULT_ANNOTATIONS) {
        claim.set("spec.storageClassName", name);
    }
}

/// See `GetPersistentVolumeClaimClass`.
pub fn class_of(claim: Value<'_>) -> Option<&str> {
    let annotated = claim.at("metadata.annotations").get(CLASS_ANNOTATION);
    (annotated.unwrap_or(claim.at("spec.storageClassName"))).as_str()
}
