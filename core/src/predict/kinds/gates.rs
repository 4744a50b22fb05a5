//! Fields of features that are off by default. The server drops them unless live uses the feature already.

use super::super::Subject;
use crate::schema::TypeId;
use crate::schema::builtin::*;
use crate::value::{Arena, Editor, Value};

/// A field that the server drops, and the feature gate that would keep it.
#[derive(Debug, Clone)]
pub struct Gated {
    pub gate: &'static str,
    /// Dotted.
    pub path: String,
}

/// A feature gate and its fields. A path runs through every item of a list, and `*` through every value of a map.
type Gate = (&'static str, &'static [&'static str]);

const POD_SPEC: &[Gate] = &[
    ("ClusterTrustBundleProjection", &["volumes.projected.sources.clusterTrustBundle"]),
    ("PodCertificateRequest", &["volumes.projected.sources.podCertificate"]),
    ("ImageVolume", &["volumes.image"]),
    ("HostnameOverride", &["hostnameOverride"]),
    ("ContainerStopSignals", &["containers.lifecycle.stopSignal", "initContainers.lifecycle.stopSignal"]),
    (
        "ContainerRestartRules",
        &["containers.restartPolicy", "containers.restartPolicyRules", "initContainers.restartPolicyRules"],
    ),
];

const DEVICE_CLAIM: &[Gate] = &[
    ("DRADeviceTaints", &["requests.exactly.tolerations", "requests.firstAvailable.tolerations"]),
    (
        "DRAConsumableCapacity",
        &["requests.exactly.capacity", "requests.firstAvailable.capacity", "constraints.distinctAttribute"],
    ),
];

const RESOURCE_SLICE: &[Gate] = &[
    ("DRADeviceTaints", &["devices.taints"]),
    ("DRAConsumableCapacity", &["devices.allowMultipleAllocations", "devices.capacity.*.requestPolicy"]),
    (
        "DRADeviceBindingConditions",
        &["devices.bindsToNode", "devices.bindingConditions", "devices.bindingFailureConditions"],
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
    (&[BATCH_V1_CRON_JOB], "spec.jobTemplate.spec.template.spec", POD_SPEC),
    (
        &[APPS_V1_STATEFUL_SET],
        "spec.updateStrategy",
        &[("MaxUnavailableStatefulSet", &["rollingUpdate.maxUnavailable"])],
    ),
    (&[AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER], "spec.behavior", &[("HPAConfigurableTolerance", &["*.tolerance"])]),
    (&[COORDINATION_V1_LEASE], "spec", &[("CoordinatedLeaderElection", &["strategy", "preferredHolder"])]),
    (&[STORAGE_V1_CSI_DRIVER], "spec", &[("MutableCSINodeAllocatableCount", &["nodeAllocatableUpdatePeriodSeconds"])]),
    (&[RESOURCE_V1_DEVICE_CLASS], "spec", &[("DRAExtendedResource", &["extendedResourceName"])]),
    (&[RESOURCE_V1_RESOURCE_CLAIM], "spec.devices", DEVICE_CLAIM),
    (&[RESOURCE_V1_RESOURCE_CLAIM_TEMPLATE], "spec.spec.devices", DEVICE_CLAIM),
    (&[RESOURCE_V1_RESOURCE_SLICE], "spec", RESOURCE_SLICE),
];

/// A struct that goes with its gated field, if it held nothing else.
const GOES_WHEN_EMPTIED: &str = "lifecycle";

pub fn drop_gated<'a>(subject: &Subject<'a>, object: &mut Editor<'a>, dropped: &mut Vec<Gated>) {
    for &(_, root, gates) in GATED.iter().filter(|(kinds, ..)| kinds.contains(&subject.ty.origin())) {
        let live = subject.live.unwrap_or_default().at(root);
        if object.at(root).same(live) {
            continue;
        }
        for &(gate, paths) in gates {
            let before = object.at(root);
            for path in paths.iter().filter(|path| is_set(before, path)) {
                if subject.feature_gates.get(gate) != Some(&true) && !paths.iter().any(|path| is_set(live, path)) {
                    object.set(root, without(object.arena, object.at(root), path));
                    dropped.push(Gated { gate, path: format!("{root}.{path}") });
                }
            }
        }
    }
}

fn is_set(value: Value<'_>, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Value::List(items), _) => items.iter().any(|item| is_set(*item, path)),
        (_, Some(("*", rest))) => value.entries().iter().any(|(_, child)| is_set(*child, rest)),
        (_, Some((key, rest))) => value.get(key).is_some_and(|child| is_set(child, rest)),
        (_, None) => value.get(path).is_some(),
    }
}

fn without<'a>(arena: &'a Arena, value: Value<'a>, path: &str) -> Value<'a> {
    match (value, path.split_once('.')) {
        (Value::List(_), _) => value.map_items(arena, |_, item| Some(without(arena, item, path))),
        (_, Some((wanted, rest))) => value.map_entries(arena, |key, child| {
            let rest = if wanted == key || wanted == "*" { without(arena, child, rest) } else { child };
            (key != GOES_WHEN_EMPTIED || !rest.is_zero() || child.is_zero()).then_some(rest)
        }),
        (_, None) => value.without(arena, path),
    }
}
