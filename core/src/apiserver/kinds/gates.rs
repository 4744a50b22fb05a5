//! Fields of features that are off by default. The server drops them unless live uses the feature already.

use super::super::ApiServer;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Arena, Editor, Value, split_path};

/// A field that the server drops, and the feature gate that would keep it.
#[derive(Debug, Clone)]
pub struct Gated {
    pub gate: &'static str,
    /// Dotted.
    pub path: String,
}

/// A feature gate and its fields. A path runs through every item of a list, and `*` through every value of a map.
/// Words after a path say what else goes, or which value is spared.
type Gate = (&'static str, &'static [&'static str]);

const POD_SPEC: &[Gate] = &[
    (
        "ClusterTrustBundleProjection",
        &["volumes.projected.sources.clusterTrustBundle"],
    ),
    (
        "PodCertificateRequest",
        &["volumes.projected.sources.podCertificate"],
    ),
    ("ImageVolume", &["volumes.image with its holder"]),
    ("HostnameOverride", &["hostnameOverride"]),
    (
        "ContainerStopSignals",
        &[
            "containers.lifecycle.stopSignal and its holder if alone",
            "initContainers.lifecycle.stopSignal and its holder if alone",
        ],
    ),
    (
        "ContainerRestartRules",
        &[
            "containers.restartPolicy",
            "containers.restartPolicyRules",
            "initContainers.restartPolicy unless Always",
            "initContainers.restartPolicyRules",
        ],
    ),
];

const DEVICE_CLAIM: &[Gate] = &[(
    "DRAConsumableCapacity",
    &[
        "requests.exactly.capacity",
        "requests.firstAvailable.capacity",
    ],
)];

const RESOURCE_SLICE: &[Gate] = &[
    ("DRADeviceTaints", &["devices.taints"]),
    (
        "DRAConsumableCapacity",
        &[
            "devices.allowMultipleAllocations",
            "devices.capacity.*.requestPolicy",
        ],
    ),
    (
        "DRADeviceBindingConditions",
        &[
            "devices.bindsToNode",
            "devices.bindingConditions",
            "devices.bindingFailureConditions",
        ],
    ),
    (
        "DRAPartitionableDevices",
        &[
            "perDeviceNodeSelection",
            "sharedCounters",
            "devices.consumesCounters",
            "devices.nodeName",
            "devices.nodeSelector",
            "devices.allNodes",
        ],
    ),
];

/// Kinds, where in them the paths start, and the gates.
const GATED: [(&[TypeId], &str, &[Gate]); 12] = [
    (
        &[
            APPS_V1_DEPLOYMENT,
            APPS_V1_STATEFUL_SET,
            APPS_V1_DAEMON_SET,
            APPS_V1_REPLICA_SET,
            BATCH_V1_JOB,
            CORE_V1_REPLICATION_CONTROLLER,
        ],
        "spec.template.spec",
        POD_SPEC,
    ),
    (&[CORE_V1_POD], "spec", POD_SPEC),
    (&[CORE_V1_POD_TEMPLATE], "template.spec", POD_SPEC),
    (
        &[BATCH_V1_CRON_JOB],
        "spec.jobTemplate.spec.template.spec",
        POD_SPEC,
    ),
    (
        &[APPS_V1_STATEFUL_SET],
        "spec.updateStrategy",
        &[(
            "MaxUnavailableStatefulSet",
            &["rollingUpdate.maxUnavailable"],
        )],
    ),
    (
        &[AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER],
        "spec.behavior",
        &[("HPAConfigurableTolerance", &["*.tolerance"])],
    ),
    (
        &[COORDINATION_V1_LEASE],
        "spec",
        &[(
            "CoordinatedLeaderElection",
            &["strategy", "preferredHolder"],
        )],
    ),
    (
        &[STORAGE_V1_CSI_DRIVER],
        "spec",
        &[(
            "MutableCSINodeAllocatableCount",
            &["nodeAllocatableUpdatePeriodSeconds"],
        )],
    ),
    (
        &[RESOURCE_V1_DEVICE_CLASS],
        "spec",
        &[("DRAExtendedResource", &["extendedResourceName"])],
    ),
    (&[RESOURCE_V1_RESOURCE_CLAIM], "spec.devices", DEVICE_CLAIM),
    (
        &[RESOURCE_V1_RESOURCE_CLAIM_TEMPLATE],
        "spec.spec.devices",
        DEVICE_CLAIM,
    ),
    (&[RESOURCE_V1_RESOURCE_SLICE], "spec", RESOURCE_SLICE),
];

pub fn drop_gated<'a>(server: &ApiServer<'a>, object: &mut Editor<'a>, dropped: &mut Vec<Gated>) {
    let ApiServer { arena, ty, .. } = *server;
    for &(_, root, gates) in GATED
        .iter()
        .filter(|(kinds, ..)| kinds.contains(&ty.origin()))
    {
        let (live, given) = (server.live.unwrap_or_default().at(root), object.at(root));
        for &(gate, paths) in gates.iter().filter(|_| !given.same(live)) {
            let is_touched = |key| {
                given
                    .get(key)
                    .is_none_or(|child| !child.same(live.field(key)))
            };
            for path in paths
                .iter()
                .filter(|path| is_touched(split_path(path).0) && is_set(given, path))
            {
                if !server.release.enables(gate) && !paths.iter().any(|path| is_set(live, path)) {
                    object.set(
                        root,
                        without(arena, object.at(root), path).unwrap_or_default(),
                    );
                    object.within(root, |spec| {
                        super::pod::drop_mounts_of_lost_volumes(spec, given)
                    });
                    dropped.push(Gated {
                        gate,
                        path: format!("{root}.{}", field_name(path)),
                    });
                }
            }
        }
    }
}

fn field_name(path: &str) -> &str {
    path.bytes()
        .position(|byte| byte == b' ')
        .and_then(|end| path.get(..end))
        .unwrap_or(path)
}

fn is_set(value: Value<'_>, path: &str) -> bool {
    match (value, split_path(path)) {
        (Value::List(items), _) => items.iter().any(|item| is_set(*item, path)),
        (_, ("*", Some(rest))) => value
            .entries()
            .iter()
            .any(|(_, child)| is_set(*child, rest)),
        (_, (key, Some(rest))) => value.get(key).is_some_and(|child| is_set(child, rest)),
        (_, (_, None)) => value.get(field_name(path)).is_some_and(|child| {
            path.split_once(" unless ")
                .is_none_or(|(_, allowed)| child.text() != allowed)
        }),
    }
}

/// `None` where nothing of the value is left to store.
fn without<'a>(arena: &'a Arena, value: Value<'a>, path: &str) -> Option<Value<'a>> {
    match (value, split_path(path)) {
        _ if !is_set(value, path) => Some(value),
        (Value::List(_), _) => Some(value.map_items(arena, |_, item| without(arena, item, path)))
            .filter(|it| !it.is_zero()),
        (_, (name, Some(rest))) => Some(value.map_entries(arena, |key, child| {
            if name == key || name == "*" {
                without(arena, child, rest)
            } else {
                Some(child)
            }
        })),
        _ if path.ends_with(" with its holder") => None,
        _ => Some(value.without(arena, field_name(path)))
            .filter(|rest| !rest.is_zero() || !path.ends_with(" if alone")),
    }
}
