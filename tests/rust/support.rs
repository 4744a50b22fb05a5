use kubedelta::{Change, Code, Deploy, Diagnostic, Differ, Input, Options, Report, Resource};
use serde_json::{Value, json};

pub fn differ(options: Value) -> Differ {
    Differ::new(Options::from_value(options).unwrap()).unwrap()
}

pub fn options_error(options: Value) -> String {
    Options::from_value(options)
        .and_then(Differ::new)
        .unwrap_err()
        .to_string()
}

pub fn diff(options: Value, desired: &Value, live: &Value) -> Report {
    differ(options).diff(desired, live)
}

/// The one resource of a diff.
pub fn only(mut report: Report) -> Resource {
    assert_eq!(report.resources.len(), 1, "{report:#?}");
    report.resources.remove(0)
}

pub fn named<'a>(source: &str, text: &'a str) -> Input<'a> {
    let mut input = Input::new();
    input.push_text(Some(source), text);
    input
}

pub fn paths(changes: &[Change]) -> Vec<&str> {
    changes.iter().map(|change| change.path.as_str()).collect()
}

pub fn statuses(report: &Report) -> Vec<String> {
    report
        .resources
        .iter()
        .map(|resource| format!("{} {}", resource.name, resource.status))
        .collect()
}

pub fn all_with(report: &Report, code: Code) -> Vec<&Diagnostic> {
    let all = report.diagnostics.iter().chain(
        report
            .resources
            .iter()
            .flat_map(|resource| &resource.diagnostics),
    );
    all.filter(|diagnostic| diagnostic.code == code).collect()
}

/// The message and help of the one diagnostic with a code.
#[track_caller]
pub fn says(report: &Report, code: Code) -> String {
    let [found] = all_with(report, code)[..] else {
        panic!("not one {code} in {report:#?}")
    };
    format!(
        "{}: {} / {}",
        found.severity,
        found.message,
        found.help.as_deref().unwrap()
    )
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "{part:?} is not in {text:?}"));
}

/// An object with each pointer set, or removed for null.
pub fn edited(object: &Value, edits: &[(&str, Value)]) -> Value {
    let mut object = object.clone();
    for (pointer, value) in edits {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match object.pointer_mut(parent).unwrap() {
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = value.clone(),
            Value::Object(map) if value.is_null() => _ = map.remove(key).unwrap(),
            parent => parent[key] = value.clone(),
        }
    }
    object
}

/// A manifest as a live object that a client-side apply made.
pub fn applied(manifest: &Value) -> Value {
    let mut live = manifest.clone();
    live["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        manifest.to_string().into();
    live
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "shop"},
        "data": data})
}

/// A custom resource with no schema.
pub fn gadget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Gadget",
        "metadata": {"name": "g", "namespace": "shop"}, "spec": spec})
}

/// The CRD of [`gadget`], with a schema for its spec.
pub fn gadget_crd(spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub const CONTAINERS: &str = "/spec/template/spec/containers";

pub fn deployment(containers: Value) -> Value {
    let labels = json!({"app": "web"});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "shop",
            "labels": {"app.kubernetes.io/version": "1", "tier": "front"}},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
        },
    })
}

pub fn web() -> Value {
    deployment(json!([{"name": "app", "image": "app:1"}]))
}

pub fn core_list(kind: &str, items: Value) -> Value {
    json!({"apiVersion": "v1", "kind": format!("{kind}List"), "items": items})
}

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// A first deploy beside the other objects of a cluster.
pub fn diff_beside(options: Value, desired: &Value, state: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_cluster_state(state))
}
