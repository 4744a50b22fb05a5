//! Which lists of the cluster state a deploy needs.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;

use crate::model::Identity;
use crate::model::value::Value;
use crate::model::workload::Workload;

/// A built-in kind, by its `apiVersion` and name.
pub type StateKind = (&'static str, &'static str);

pub const NAMESPACE: StateKind = ("v1", "Namespace");
const SECRET: StateKind = ("v1", "Secret");
const CONFIG_MAP: StateKind = ("v1", "ConfigMap");
const CLAIM: StateKind = ("v1", "PersistentVolumeClaim");
const SERVICE: StateKind = ("v1", "Service");
const SERVICE_ACCOUNT: StateKind = ("v1", "ServiceAccount");
const LIMIT_RANGE: StateKind = ("v1", "LimitRange");
const QUOTA: StateKind = ("v1", "ResourceQuota");
const INGRESS: StateKind = ("networking.k8s.io/v1", "Ingress");
const NETWORK_POLICY: StateKind = ("networking.k8s.io/v1", "NetworkPolicy");
const ROLE: StateKind = ("rbac.authorization.k8s.io/v1", "Role");
const CLUSTER_ROLE: StateKind = ("rbac.authorization.k8s.io/v1", "ClusterRole");
const INGRESS_CLASS: StateKind = ("networking.k8s.io/v1", "IngressClass");
const PRIORITY_CLASS: StateKind = ("scheduling.k8s.io/v1", "PriorityClass");
const RUNTIME_CLASS: StateKind = ("node.k8s.io/v1", "RuntimeClass");
const STORAGE_CLASS: StateKind = ("storage.k8s.io/v1", "StorageClass");

const WORKLOADS: &[StateKind] = &[
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
    ("v1", "ReplicationController"),
    ("v1", "Pod"),
];

/// Those whose pods go on running with what they read at their start.
const LASTING_WORKLOADS: &[StateKind] = WORKLOADS.split_at(3).0;

/// What the admission plugins read for any pod.
const FOR_PODS: &[StateKind] = &[LIMIT_RANGE, QUOTA, SERVICE_ACCOUNT, PRIORITY_CLASS];

/// Every kind that a deploy may need, besides Namespaces and admission's own kinds.
pub fn all_kinds() -> Vec<StateKind> {
    let referenced = [CONFIG_MAP, SECRET, CLAIM, SERVICE, INGRESS, NETWORK_POLICY];
    let classes = [INGRESS_CLASS, RUNTIME_CLASS, STORAGE_CLASS];
    [
        FOR_PODS,
        &classes,
        &referenced,
        &[ROLE, CLUSTER_ROLE],
        WORKLOADS,
    ]
    .concat()
}

/// One object of a deploy.
pub struct Touched<'a> {
    pub id: Identity<'a>,
    /// This is `None` for an object that the deploy may delete.
    pub manifest: Option<Value<'a>>,
    pub live: Option<Value<'a>>,
}

/// The kinds to list, each with its namespace. The empty name stands for all namespaces.
#[derive(Default)]
pub struct Needs<'a>(pub BTreeSet<(StateKind, &'a str)>);

impl<'a> Needs<'a> {
    pub fn add_object(&mut self, object: &Touched<'a>) {
        let id = object.id;
        let namespace = match (id.group(), id.kind) {
            ("", "Namespace") => id.name,
            _ => id.namespace,
        };
        let mut add = |kinds: &[StateKind]| self.0.extend(kinds.iter().map(|it| (*it, namespace)));
        let Some(manifest) = object.manifest else {
            return needs_of_deletion(&id, &mut add);
        };
        // A quota can count the objects of any kind.
        if object.live.is_none() && !id.namespace.is_empty() {
            add(&[QUOTA]);
        }
        if let Some(workload) = Workload::of(&id) {
            needs_of_workload(workload, manifest, object.live, &mut add);
        }
        match (id.group(), id.kind) {
            ("", "ConfigMap" | "Secret") if loses_a_key(manifest, object.live) => add(WORKLOADS),
            ("", "ConfigMap" | "Secret") if changes_a_value(manifest, object.live) => {
                add(LASTING_WORKLOADS)
            }
            ("", "PersistentVolumeClaim") => add(&[LIMIT_RANGE, QUOTA, STORAGE_CLASS]),
            ("", "Namespace") if object.live.is_none() => {}
            // These can stop a workload that is no part of the deploy from replacing its pods.
            ("", "Namespace" | "LimitRange" | "ResourceQuota") => {
                add(WORKLOADS);
                add(FOR_PODS);
            }
            ("", "Service") => {
                add(&[QUOTA]);
                if object
                    .live
                    .is_some_and(|live| !keeps_its_targets(manifest, live))
                {
                    add(WORKLOADS);
                    add(&[INGRESS]);
                }
                if takes_a_node_port(manifest, object.live) {
                    self.0.insert((SERVICE, ""));
                }
            }
            ("networking.k8s.io", "Ingress") => {
                add(&[INGRESS_CLASS, SERVICE]);
                if has_key(manifest.field("spec"), &["secretName"]) {
                    add(&[SECRET]);
                }
            }
            ("networking.k8s.io", "NetworkPolicy") => {
                add(WORKLOADS);
                add(&[NETWORK_POLICY]);
            }
            ("gateway.networking.k8s.io", "Gateway") => add(&[SECRET]),
            ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => add(&[SERVICE]),
            ("", "ServiceAccount") if has_key(manifest, &["imagePullSecrets"]) => add(&[SECRET]),
            // The role of a binding is immutable, so only a new binding can name a new one.
            ("rbac.authorization.k8s.io", _) if object.live.is_none() => {
                match manifest.at("roleRef.kind").text() {
                    "Role" => add(&[ROLE]),
                    "ClusterRole" => self.0.extend([(CLUSTER_ROLE, "")]),
                    _ => {}
                }
            }
            (
                "admissionregistration.k8s.io" | "apiregistration.k8s.io" | "apiextensions.k8s.io",
                _,
            ) => {
                let webhooks = manifest.field("webhooks").items().iter().copied();
                let callers = webhooks.chain([manifest.at("spec.conversion.webhook")]);
                let services = callers
                    .map(|it| it.at("clientConfig.service"))
                    .chain([manifest.at("spec.service")]);
                let namespaces = services.filter_map(|it| it.field("namespace").as_str());
                self.0
                    .extend(namespaces.map(|namespace| (SERVICE, namespace)));
            }
            ("scheduling.k8s.io", "PriorityClass") => add(&[PRIORITY_CLASS]),
            _ => {}
        }
    }
}

fn needs_of_workload(
    workload: Workload,
    manifest: Value<'_>,
    live: Option<Value<'_>>,
    add: &mut dyn FnMut(&[StateKind]),
) {
    add(FOR_PODS);
    let by_key: [(StateKind, &[&str]); 6] = [
        (
            CONFIG_MAP,
            &["configMap", "configMapRef", "configMapKeyRef"],
        ),
        (
            SECRET,
            &[
                "secret",
                "secretName",
                "secretRef",
                "secretKeyRef",
                "imagePullSecrets",
                "nodePublishSecretRef",
            ],
        ),
        (CLAIM, &["claimName", "volumeClaimTemplates"]),
        (STORAGE_CLASS, &["volumeClaimTemplates", "ephemeral"]),
        (RUNTIME_CLASS, &["runtimeClassName"]),
        (SERVICE, &["serviceName"]),
    ];
    for (kind, keys) in by_key {
        if has_key(manifest.field("spec"), keys) {
            add(&[kind]);
        }
    }
    // A Service may lose these pods, or their port, and other workloads may still serve it.
    // Their labels also decide which NetworkPolicies they have.
    if live.is_some_and(|live| !keeps_its_pods(workload, manifest, live)) {
        add(&[SERVICE, NETWORK_POLICY]);
        add(WORKLOADS);
    }
}

/// Whether Services and NetworkPolicies are sure to see a workload's pods as they did.
fn keeps_its_pods<'v>(workload: Workload, manifest: Value<'v>, live: Value<'v>) -> bool {
    let as_seen = |object: Value<'v>| {
        let template = workload
            .pod_template()
            .map_or(object, |path| object.at(path));
        let containers =
            ["spec.initContainers", "spec.containers"].map(|it| template.at(it).items());
        let ports = containers.into_iter().flatten().copied().map(|container| {
            (
                container.field("restartPolicy"),
                ports_of(container, "containerPort"),
            )
        });
        let held_back = ["spec.ordinals", "spec.paused"].map(|it| object.at(it));
        (
            template.at("metadata.labels"),
            Vec::from_iter(ports),
            held_back,
        )
    };
    let replicas = manifest.at("spec.replicas");
    // Without `replicas` one pod is left at least, but a Service may select a StatefulSet's by name.
    let keeps_replicas = replicas == live.at("spec.replicas")
        || (replicas.is_null() && workload != Workload::StatefulSet);
    keeps_replicas && as_seen(manifest) == as_seen(live)
}

/// Whether a Service is sure to keep its selector and its ports.
fn keeps_its_targets<'v>(manifest: Value<'v>, live: Value<'v>) -> bool {
    let targets = |service: Value<'v>| {
        let spec = service.field("spec");
        let named = spec.field("ports").items().iter();
        let named = Vec::from_iter(named.map(|port| port.field("targetPort").as_str()));
        (
            spec.field("selector"),
            ports_of(spec, "port"),
            named,
            spec.field("externalName"),
        )
    };
    targets(manifest) == targets(live)
}

/// The name, number and protocol of each port of a container or of a Service's spec.
fn ports_of<'v>(parent: Value<'v>, number: &str) -> Vec<[Value<'v>; 3]> {
    let ports = parent.field("ports").items().iter();
    let protocol = |port: &Value<'v>| port.get("protocol").unwrap_or("TCP".into());
    ports
        .map(|it| [it.field("name"), it.field(number), protocol(it)])
        .collect()
}

fn needs_of_deletion(id: &Identity<'_>, add: &mut dyn FnMut(&[StateKind])) {
    let others: &[StateKind] = match (id.group(), id.kind) {
        _ if Workload::of(id).is_some() => &[SERVICE],
        ("", "Secret" | "Service") => &[INGRESS],
        ("", "ConfigMap" | "PersistentVolumeClaim" | "ServiceAccount") => &[],
        ("networking.k8s.io", "NetworkPolicy") => &[NETWORK_POLICY],
        _ => return,
    };
    add(others);
    add(WORKLOADS);
}

fn has_key(value: Value<'_>, keys: &[&str]) -> bool {
    let mut entries = value.entries().iter();
    entries.any(|(key, child)| keys.contains(key) || has_key(*child, keys))
        || value.items().iter().any(|item| has_key(*item, keys))
}

fn loses_a_key(manifest: Value<'_>, live: Option<Value<'_>>) -> bool {
    const FIELDS: [&str; 3] = ["data", "binaryData", "stringData"];
    let is_kept = |key| {
        FIELDS
            .iter()
            .any(|it| manifest.field(it).get(key).is_some())
    };
    let live = live.unwrap_or_default();
    let mut entries = FIELDS.iter().flat_map(|it| live.field(it).entries());
    entries.any(|(key, _)| !is_kept(key))
}

/// Whether a key of a live ConfigMap or Secret may get another value.
fn changes_a_value<'v>(manifest: Value<'v>, live: Option<Value<'v>>) -> bool {
    let is_kept =
        |field, &(key, value): &(&str, Value<'v>)| match manifest.field("stringData").get(key) {
            Some(text) => BASE64_STANDARD.encode(text.text()) == value.text(),
            None => manifest.field(field).get(key) == Some(value),
        };
    let live = live.unwrap_or_default();
    ["data", "binaryData"].into_iter().any(|field| {
        !live
            .field(field)
            .entries()
            .iter()
            .all(|it| is_kept(field, it))
    })
}

/// Whether a Service asks for a node port that it does not have yet.
fn takes_a_node_port(manifest: Value<'_>, live: Option<Value<'_>>) -> bool {
    fn node_ports(service: Value<'_>) -> impl Iterator<Item = i64> {
        let ports = service.at("spec.ports").items().iter();
        let ports = ports.map(|port| port.field("nodePort"));
        let ports = ports.chain([service.at("spec.healthCheckNodePort")]);
        ports.filter_map(Value::as_int).filter(|port| *port != 0)
    }
    let held: HashSet<_> = node_ports(live.unwrap_or_default()).collect();
    node_ports(manifest).any(|port| !held.contains(&port))
}
