//! The pod that a controller makes from a workload's template, and a StatefulSet's claims. What the
//! controller makes up, such as a name or a hash, is unknown.

use crate::model::value::{Arena, Editor, Value, sorted_map};
use crate::model::workload::Workload;

/// The taints that a DaemonSet's pods tolerate, with their effects. See
/// `AddOrUpdateDaemonPodTolerations`.
const DAEMON_TOLERATIONS: [(&str, &str); 6] = [
    ("node.kubernetes.io/not-ready", "NoExecute"),
    ("node.kubernetes.io/unreachable", "NoExecute"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"),
    ("node.kubernetes.io/unschedulable", "NoSchedule"),
];

const JOB_LABELS: [&str; 4] = [
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "controller-uid",
    "job-name",
];

/// See `GetPodFromTemplate`.
pub fn pod<'a>(arena: &'a Arena, workload: Workload, object: Value<'a>) -> Value<'a> {
    let template = object.at(workload.pod_template().unwrap_or_default());
    let mut pod = from_template(arena, "Pod", template);
    let (mut kind, mut name) = (object.field("kind"), object.at("metadata.name"));
    let mut api_version = object.field("apiVersion");
    let labels: &[&str] = match workload {
        Workload::Deployment => {
            (api_version, kind, name) = ("apps/v1".into(), "ReplicaSet".into(), Value::Unknown);
            &["pod-template-hash"]
        }
        Workload::StatefulSet => {
            add_identity(&mut pod, object);
            &[
                "apps.kubernetes.io/pod-index",
                "controller-revision-hash",
                "statefulset.kubernetes.io/pod-name",
            ]
        }
        Workload::DaemonSet => {
            bind_to_a_node(&mut pod);
            &["controller-revision-hash", "pod-template-generation"]
        }
        Workload::CronJob => {
            (kind, name) = ("Job".into(), Value::Unknown);
            &JOB_LABELS
        }
        Workload::Job | Workload::ReplicaSet | Workload::Pod => &[],
    };
    for label in labels {
        let labels = pod.at("metadata.labels").with(arena, label, Value::Unknown);
        pod.set("metadata.labels", labels);
    }
    let owner = [
        ("apiVersion", api_version),
        ("blockOwnerDeletion", true.into()),
        ("controller", true.into()),
        ("kind", kind),
        ("name", name),
        ("uid", Value::Unknown),
    ];
    pod.set(
        "metadata.ownerReferences",
        Value::list(arena, [sorted_map(arena, &owner)]),
    );
    pod.set("metadata.generateName", Value::Unknown);
    pod.value
}

/// See `getPersistentVolumeClaims`.
pub fn claim<'a>(arena: &'a Arena, set: Value<'a>, template: Value<'a>) -> Value<'a> {
    let mut claim = from_template(arena, "PersistentVolumeClaim", template);
    for &(label, value) in set.at("spec.selector.matchLabels").entries() {
        claim.set(
            "metadata.labels",
            claim.at("metadata.labels").with(arena, label, value),
        );
    }
    claim.value
}

fn from_template<'a>(arena: &'a Arena, kind: &'a str, template: Value<'a>) -> Editor<'a> {
    let mut object = Editor::new(arena, Value::EMPTY_MAP);
    object.set("apiVersion", "v1");
    object.set("kind", kind);
    object.set("metadata.name", Value::Unknown);
    for path in [
        "metadata.annotations",
        "metadata.finalizers",
        "metadata.labels",
        "spec",
    ] {
        object.set(path, template.at(path));
    }
    object
}

/// A volume for each claim takes the place of the template's volume of that name. See
/// `initIdentity` and `updateStorage`.
fn add_identity<'a>(pod: &mut Editor<'a>, set: Value<'a>) {
    let arena = pod.arena;
    pod.set("spec.hostname", Value::Unknown);
    pod.set("spec.subdomain", set.at("spec.serviceName"));
    let templates = set.at("spec.volumeClaimTemplates").items();
    let names = Vec::from_iter(templates.iter().map(|it| it.at("metadata.name")));
    let source = sorted_map(arena, &[("claimName", Value::Unknown)]);
    let claimed = (names.iter())
        .map(|&name| sorted_map(arena, &[("name", name), ("persistentVolumeClaim", source)]));
    let own = pod.at("spec.volumes").items().iter().copied();
    let volumes = claimed.chain(own.filter(|it| !names.contains(&it.field("name"))));
    if !names.is_empty() {
        pod.set("spec.volumes", Value::list(arena, volumes));
    }
}

/// See `ReplaceDaemonSetPodNodeNameNodeAffinity`.
fn bind_to_a_node(pod: &mut Editor<'_>) {
    let arena = pod.arena;
    let only = |key, item| sorted_map(arena, &[(key, Value::list(arena, [item]))]);
    let node_name = only("values", Value::Unknown)
        .with(arena, "key", "metadata.name".into())
        .with(arena, "operator", "In".into());
    pod.set(
        "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        only("nodeSelectorTerms", only("matchFields", node_name)),
    );
    let mut tolerations = pod.at("spec.tolerations").items().to_vec();
    let network = ("node.kubernetes.io/network-unavailable", "NoSchedule");
    let network = pod.at("spec.hostNetwork").is_true().then_some(network);
    for (key, effect) in DAEMON_TOLERATIONS.into_iter().chain(network) {
        let fields = [("effect", effect), ("key", key), ("operator", "Exists")];
        let toleration = sorted_map(arena, &fields.map(|(name, text)| (name, text.into())));
        if !tolerations.contains(&toleration) {
            tolerations.push(toleration);
        }
    }
    pod.set("spec.tolerations", Value::list(arena, tolerations));
}
