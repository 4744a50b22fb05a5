//! Volumes, claims and drivers.

use crate::model::value::{Editor, Value};

pub fn driver_defaults(spec: &mut Editor<'_>) {
    spec.default("attachRequired", true);
    for flag in [
        "podInfoOnMount",
        "storageCapacity",
        "requiresRepublish",
        "seLinuxMount",
    ] {
        spec.default(flag, false);
    }
    spec.default("fsGroupPolicy", "ReadWriteOnceWithFSType");
    spec.default(
        "volumeLifecycleModes",
        Value::List(&[Value::Str("Persistent")]),
    );
}

/// `dataSource` and `dataSourceRef` are two spellings of one field, and the older takes only claims and snapshots.
pub fn sync_data_source<'a>(claim: &mut Editor<'a>, live: Option<Value<'a>>) {
    let live = live.unwrap_or_default().field("spec");
    claim.within("spec", |spec| {
        // CrossNamespaceVolumeDataSource is off.
        if !spec.at("dataSourceRef.namespace").is_zero()
            && live.at("dataSourceRef.namespace").is_zero()
        {
            spec.remove("dataSourceRef");
        }
        let source = (
            spec.text("dataSource.apiGroup"),
            spec.text("dataSource.kind"),
        );
        let known = matches!(
            source,
            ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
        );
        if !known
            && !spec.has("dataSourceRef")
            && live
                .get("dataSource")
                .or(live.get("dataSourceRef"))
                .is_none()
        {
            spec.remove("dataSource");
        }
        spec.default("dataSourceRef", spec.at("dataSource"));
        if spec.at("dataSourceRef.namespace").is_zero() {
            spec.default(
                "dataSource",
                spec.at("dataSourceRef").without(spec.arena, "namespace"),
            );
        }
    });
}
