//! The objects that stand for a namespace's pods.

use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::pipeline::effects::kind::Kind;
use crate::pipeline::effects::objects::{Object, Objects};
use crate::pipeline::effects::workload::pod_template;

/// The workloads, the bare Pods, and the custom resources with a pod template, such as a Rollout.
pub fn pod_sets<'t, 'a>(objects: Objects<'t, 'a>) -> Vec<&'t Object<'a>> {
    objects.select(&|it| has_pods(it) && !it.belongs_to_a_workload() && !objects.has_finished(it))
}

/// Whether the state lists the kinds of workload that keep pods running.
pub fn knows_all_pods<'a>(objects: Objects<'_, 'a>, namespace: &'a str) -> bool {
    let is_listed = |kind| objects.diff.state.list("apps", kind, namespace).is_whole;
    ["Deployment", "StatefulSet", "DaemonSet"]
        .into_iter()
        .all(is_listed)
}

pub fn has_pods(object: &Object<'_>) -> bool {
    let manifest = object.pair.map_or(Value::Null, |pair| pair.manifest.value);
    [object.before, manifest]
        .iter()
        .any(|it| !template(object.kind, *it).is_null())
}

/// The pod template in one version of an object, or the Pod itself. It is null if there is none.
pub fn template(kind: Kind, object: Value<'_>) -> Value<'_> {
    match pod_template(kind, object) {
        Some(path) => object.at(path),
        None if kind == Kind::Workload(Workload::Pod) => object,
        None => Value::Null,
    }
}

/// The labels of a pod template, or `None` if it is null.
pub fn labels(template: Value<'_>) -> Option<Value<'_>> {
    (!template.is_null()).then(|| template.at("metadata.labels"))
}

/// The protocol of a port of any kind.
pub fn protocol(port: Value<'_>) -> &str {
    port.field("protocol")
        .as_str()
        .filter(|it| !it.is_empty())
        .unwrap_or("TCP")
}

/// The ports that a pod's containers and sidecars declare.
pub fn declared_ports(template: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let sidecars = template.at("spec.initContainers").items().iter();
    let sidecars = sidecars.filter(|it| it.field("restartPolicy").text() == "Always");
    let containers = template.at("spec.containers").items().iter();
    let ports = containers.chain(sidecars).map(|it| it.field("ports"));
    ports.flat_map(|it| it.items()).copied()
}

/// The number of a named port. See `FindPort`.
pub fn port_number(template: Value<'_>, name: &str, wanted_protocol: &str) -> Option<i64> {
    let port = declared_ports(template)
        .find(|it| it.field("name").text() == name && protocol(*it) == wanted_protocol)?;
    port.field("containerPort").as_int()
}

/// Whether the pods are there only until their work is done.
pub fn is_batch(kind: Kind) -> bool {
    matches!(kind, Kind::Workload(Workload::Job | Workload::CronJob))
}
