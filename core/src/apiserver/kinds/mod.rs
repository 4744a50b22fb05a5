//! What the server knows of each built-in kind beyond its schema. The merges never branch on a kind.

mod cluster;
mod defaults;
mod gates;
mod pod;
mod secret;
mod service;
mod storage;
mod versions;
mod workload;

pub use self::defaults::set_defaults;
pub use self::gates::{Gated, drop_gated};
pub use self::pod::APP_ARMOR;
pub use self::versions::{Conversion, undo_pruning};
use crate::model::schema::builtin::*;
use crate::model::schema::{Type, TypeId};
use crate::model::value::{Arena, Editor, Value};

/// The finalizers that the admission plugin StorageObjectInUseProtection gives to new objects.
const PROTECTED: [(TypeId, &str); 3] = [
    (CORE_V1_PERSISTENT_VOLUME, "kubernetes.io/pv-protection"),
    (
        CORE_V1_PERSISTENT_VOLUME_CLAIM,
        "kubernetes.io/pvc-protection",
    ),
    (
        STORAGE_V1_VOLUME_ATTRIBUTES_CLASS,
        "kubernetes.io/vac-protection",
    ),
];

/// What the server allocates, carries over from live or clears, just before it stores a decoded object.
pub fn prepare<'a>(kind: TypeId, object: &mut Editor<'a>, live: Option<Value<'a>>) {
    if let Some(live) = live {
        object.set(
            "metadata.deletionTimestamp",
            live.at("metadata.deletionTimestamp"),
        );
        object.set(
            "metadata.deletionGracePeriodSeconds",
            live.at("metadata.deletionGracePeriodSeconds"),
        );
    }
    let owners = object.at("metadata.ownerReferences");
    if owners.items().len() > 1 {
        let is_first =
            |at, owner| owners.items().iter().position(|other| *other == owner) == Some(at);
        object.set(
            "metadata.ownerReferences",
            owners.map_items(object.arena, |at, it| is_first(at, it).then_some(it)),
        );
    }
    match (kind, live) {
        (CORE_V1_SERVICE, _) => service::prepare(object, live),
        (CORE_V1_POD, _) => pod::prepare(object, live),
        (CORE_V1_NODE, _) => cluster::prepare_node(object, live),
        (CORE_V1_SERVICE_ACCOUNT, _) => cluster::prepare_service_account(object),
        (DISCOVERY_V1_ENDPOINT_SLICE, _) => cluster::prepare_endpoint_slice(object, live),
        (CERTIFICATES_V1_CERTIFICATE_SIGNING_REQUEST, _) => {
            cluster::prepare_signing_request(object, live)
        }
        (CORE_V1_PERSISTENT_VOLUME_CLAIM, _) => storage::sync_data_source(object, live),
        (BATCH_V1_JOB, None) => workload::generate_job_selector(object),
        (CORE_V1_NAMESPACE, None) => append(object, "spec.finalizers", "kubernetes".into()),
        (CORE_V1_NAMESPACE, Some(live)) => {
            object.set("spec.finalizers", live.at("spec.finalizers"))
        }
        _ => {}
    }
    if let (Some((_, finalizer)), None) = (
        PROTECTED.iter().find(|(protected, _)| *protected == kind),
        live,
    ) {
        append(object, "metadata.finalizers", Value::Str(finalizer));
    }
}

/// A manifest with its write-only spellings, which is a Secret's `stringData`, moved to where they are stored.
pub fn fold_aliases<'a>(arena: &'a Arena, ty: Type<'a>, manifest: Value<'a>) -> Value<'a> {
    let mut manifest = Editor::new(arena, manifest);
    if ty.origin() == CORE_V1_SECRET {
        secret::fold_string_data(&mut manifest);
    }
    manifest.value
}

/// Adds to the map at a path the entries whose keys it lacks.
fn default_entries<'a>(object: &mut Editor<'a>, path: &'a str, defaults: Value<'a>) {
    for &(key, value) in defaults.entries() {
        if object.at(path).get(key).is_none() {
            object.set(path, object.at(path).with(object.arena, key, value));
        }
    }
}

/// Adds an item to the list at a path, unless it is there.
fn append<'a>(object: &mut Editor<'a>, path: &'a str, item: Value<'a>) {
    let items = object.at(path).items();
    if !items.contains(&item) {
        object.set(
            path,
            Value::list(object.arena, items.iter().copied().chain([item])),
        );
    }
}
