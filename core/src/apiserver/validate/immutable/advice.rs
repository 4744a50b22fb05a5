//! What to say of a refused change: the field as the server names it, and a way out.

use crate::model::path::Step;
use crate::model::schema::builtin::*;
use crate::model::schema::{Type, TypeId, flag};

/// The field of the server's cause, where that is not the changed field's own path.
pub fn blamed_field(kind: TypeId, minor: u8, path: &[Step<'_>]) -> Option<&'static str> {
    let name = |depth: usize| match path.get(depth) {
        Some(Step::Field(name)) => *name,
        _ => "",
    };
    Some(match (kind, name(0), name(1)) {
        (APPS_V1_STATEFUL_SET, ..) if minor >= 37 => return None,
        (CORE_V1_SERVICE, _, "clusterIP") => "spec.clusterIPs[0]",
        (CORE_V1_SERVICE, _, "ipFamilies") => "spec.ipFamilies[0]",
        (BATCH_V1_JOB, _, "template") => "spec.template",
        (CORE_V1_POD, _, "tolerations") => "spec.tolerations",
        (CORE_V1_PERSISTENT_VOLUME, _, "volumeMode") => "volumeMode",
        (CORE_V1_PERSISTENT_VOLUME, _, "nodeAffinity") => "nodeAffinity",
        (CORE_V1_PERSISTENT_VOLUME, "spec", _) => "spec.persistentvolumesource",
        (CORE_V1_PERSISTENT_VOLUME_CLAIM, "metadata", _) => {
            "metadata.annotations.volume.beta.kubernetes.io/storage-class"
        }
        (STORAGE_V1_CSI_DRIVER, _, "attachRequired") => "spec.attachedRequired",
        (EVENTS_V1_EVENT, "regarding", _) => "involvedObject",
        (EVENTS_V1_EVENT, "note", _) => "message",
        (EVENTS_V1_EVENT, "deprecatedCount", _) => "count",
        (EVENTS_V1_EVENT, "deprecatedFirstTimestamp", _) => "firstTimestamp",
        (EVENTS_V1_EVENT, "deprecatedLastTimestamp", _) => "lastTimestamp",
        (EVENTS_V1_EVENT, "deprecatedSource", _) => "source",
        (
            APPS_V1_STATEFUL_SET
            | CORE_V1_POD
            | CORE_V1_PERSISTENT_VOLUME_CLAIM
            | RESOURCE_V1_RESOURCE_CLAIM
            | RESOURCE_V1_RESOURCE_CLAIM_TEMPLATE
            | STORAGE_V1_VOLUME_ATTACHMENT,
            "spec",
            _,
        ) => "spec",
        _ => return None,
    })
}

/// What to do if the change is wanted, and what that costs.
pub fn way_out(ty: Type<'_>) -> &'static str {
    match ty.origin() {
        CORE_V1_PERSISTENT_VOLUME_CLAIM => {
            "make a new claim and copy the data over. If you delete this one, its data is lost, \
             unless its volume's reclaim policy is Retain."
        }
        CORE_V1_PERSISTENT_VOLUME => {
            "make a new volume. If you delete this one, its data is lost, unless its reclaim \
             policy is Retain."
        }
        APPS_V1_STATEFUL_SET => {
            "delete the StatefulSet with --cascade=orphan, which keeps its pods and claims, and \
             create it again."
        }
        APPS_V1_DEPLOYMENT | APPS_V1_DAEMON_SET | APPS_V1_REPLICA_SET => {
            "deploy it under a new name and then delete this one. Deleting it first stops its pods."
        }
        BATCH_V1_JOB => "give the Job a new name or delete it first. Either way it runs again.",
        CORE_V1_SERVICE => {
            "delete the Service and create it again, which interrupts traffic and may change its \
             addresses."
        }
        CORE_V1_SECRET | CORE_V1_CONFIG_MAP => {
            "use a new name for it, here and in the pods, or delete it and create it again."
        }
        RBAC_V1_ROLE_BINDING | RBAC_V1_CLUSTER_ROLE_BINDING => {
            "run kubectl auth reconcile, which deletes the binding and creates it again."
        }
        APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION => {
            "make a new CRD and move the resources over. If you delete this one, every resource \
             of its kind is lost."
        }
        STORAGE_V1_STORAGE_CLASS => {
            "delete the class and create it again. Volumes that exist stay as they are."
        }
        _ if ty.is(flag::CUSTOM) => {
            "delete the object and create it again. Its controller may then delete what it \
             manages, data included."
        }
        _ => "delete the object and create it again.",
    }
}
