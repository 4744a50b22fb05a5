//! The defaults of volumes, claims and storage drivers.

use super::pod::pull_policy;
use crate::apiserver::{Gate, KubernetesVersion};
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value};

pub fn set_defaults(kube_version: &KubernetesVersion, ty: TypeId, value: &mut Editor<'_>) {
    match ty {
        CORE_V1_VOLUME => volume(kube_version, value),
        CORE_V1_SECRET_VOLUME_SOURCE
        | CORE_V1_CONFIG_MAP_VOLUME_SOURCE
        | CORE_V1_DOWNWARD_API_VOLUME_SOURCE
        | CORE_V1_PROJECTED_VOLUME_SOURCE => value.default("defaultMode", 0o644),
        CORE_V1_SERVICE_ACCOUNT_TOKEN_PROJECTION => value.default("expirationSeconds", 3600),
        CORE_V1_HOST_PATH_VOLUME_SOURCE => value.default("type", ""),

        // From 1.31 on, the schema has the defaults of these four sources.
        CORE_V1_RBD_VOLUME_SOURCE | CORE_V1_RBD_PERSISTENT_VOLUME_SOURCE => {
            value.default("pool", "rbd");
            value.default("user", "admin");
            value.default("keyring", "/etc/ceph/keyring");
        }
        CORE_V1_ISCSI_VOLUME_SOURCE | CORE_V1_ISCSI_PERSISTENT_VOLUME_SOURCE => {
            value.default("iscsiInterface", "default");
        }
        CORE_V1_SCALE_IO_VOLUME_SOURCE | CORE_V1_SCALE_IO_PERSISTENT_VOLUME_SOURCE => {
            value.default("storageMode", "ThinProvisioned");
            value.default("fsType", "xfs");
        }
        CORE_V1_AZURE_DISK_VOLUME_SOURCE => {
            value.default("cachingMode", "ReadWrite");
            value.default("kind", "Shared");
            value.default("fsType", "ext4");
            value.default("readOnly", false);
        }

        CORE_V1_PERSISTENT_VOLUME => {
            value.default("spec.persistentVolumeReclaimPolicy", "Retain");
            value.default("spec.volumeMode", "Filesystem");
        }
        CORE_V1_PERSISTENT_VOLUME_CLAIM_SPEC => value.default("volumeMode", "Filesystem"),
        STORAGE_V1_STORAGE_CLASS => {
            value.default("reclaimPolicy", "Delete");
            value.default("volumeBindingMode", "Immediate");
        }
        STORAGE_V1_CSI_DRIVER_SPEC => csi_driver(kube_version, value),
        _ => {}
    }
}

fn volume(kube_version: &KubernetesVersion, volume: &mut Editor<'_>) {
    let has_source = volume.value.entries().iter().any(|(key, _)| *key != "name");
    if !has_source {
        volume.set("emptyDir", Value::EMPTY_MAP);
    }
    if kube_version.enables(Gate::ImageVolume) {
        volume.within("image", |image| {
            image.default("pullPolicy", pull_policy(image.text("reference")));
        });
    }
}

/// See `SetDefaults_CSIDriver`.
fn csi_driver(kube_version: &KubernetesVersion, spec: &mut Editor<'_>) {
    spec.default("attachRequired", true);
    spec.default("podInfoOnMount", false);
    spec.default("storageCapacity", false);
    spec.default("requiresRepublish", false);
    spec.default("fsGroupPolicy", "ReadWriteOnceWithFSType");
    spec.default(
        "volumeLifecycleModes",
        Value::List(&[Value::Str("Persistent")]),
    );
    if kube_version.enables(Gate::SELinuxMountReadWriteOncePod) {
        spec.default("seLinuxMount", false);
    }
    if kube_version.enables(Gate::VolumeLimitScaling) {
        spec.default("preventPodSchedulingIfMissing", false);
    }
}
