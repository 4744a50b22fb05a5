//! Which parts of a live object are still unread after a diff, in each form of input.

use serde_json::json;

use super::{DiffContext, diff, read};
use crate::input::{Deploy, Input, Tape};
use crate::model::schema::{Catalog, TypeTable};
use crate::model::value::{Arena, Value};
use crate::options::{Options, Settings};
use crate::report::Status;
use crate::{ffi, render};

fn service(port: i64) -> serde_json::Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"type": "LoadBalancer", "ports": [{"port": 80, "targetPort": port}]}})
}

fn live_service(manager: &str, operation: &str) -> serde_json::Value {
    let item = json!({".": {}, "f:port": {}, "f:targetPort": {}});
    let spec = json!({"f:type": {}, "f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: item}});
    let mut live = service(8080);
    live["metadata"]["managedFields"] = json!([
        {"manager": manager, "operation": operation, "apiVersion": "v1", "fieldsV1": {"f:spec": spec}},
        {"manager": "cloud", "operation": "Update", "apiVersion": "v1", "subresource": "status",
            "fieldsV1": {"f:status": {"f:loadBalancer": {"f:ingress": {}}}}},
    ]);
    if operation == "Update" {
        live["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": service(8080).to_string()});
    }
    live["status"] = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}});
    live
}

fn in_each_form(object: &serde_json::Value) -> [Input<'static>; 3] {
    let [mut yaml, mut json, mut tape] = [(); 3].map(|()| Input::new());
    yaml.push_text(None, render::yaml(object));
    json.push_text(None, format!("{object:#}"));
    let arena = Arena::new();
    ffi::push_tape(
        &mut tape,
        Tape::of(Value::from_json(&arena, object).unwrap()),
    );
    [yaml, json, tape]
}

fn unread_keys(value: Value<'_>) -> Vec<String> {
    let mut keys = Vec::from_iter(value.items().iter().flat_map(|item| unread_keys(*item)));
    for &(key, child) in value.entries() {
        match child {
            Value::Map(map) if map.is_unread() => keys.push(key.into()),
            _ => keys.extend(unread_keys(child)),
        }
    }
    keys
}

#[track_caller]
fn assert_unread(port: i64, live: &serde_json::Value, status: Status, expected: &[&str]) {
    let (settings, crds) = (
        Settings::new(&Options::default()).unwrap(),
        TypeTable::new(),
    );
    let context = DiffContext {
        settings: &settings,
        kube_version: &settings.kube_version,
        catalog: Catalog::new(&crds, &settings.schemas, settings.kube_version.minor()),
        namespace: "default",
    };
    for input in in_each_form(live) {
        let (arena, manifest) = (Arena::new(), service(port));
        let deploy = Deploy::new(&manifest).with_live(input);
        let documents = read(&arena, &deploy);
        let object = documents.live.as_ref().unwrap().values().next().unwrap();
        let report = diff(&arena, context, documents, Vec::new(), None);
        assert_eq!(report.resources.first().unwrap().status, status);
        assert_eq!(unread_keys(object), expected);
        assert_eq!(&object.to_json(), live);
    }
}

#[test]
fn an_unchanged_object_has_its_status_and_its_listed_fields_unread() {
    let live = live_service("kubectl-client-side-apply", "Update");
    assert_unread(
        8080,
        &live,
        Status::Unchanged,
        &["f:spec", "f:status", "status"],
    );
}

#[test]
fn a_change_asks_only_for_its_owners_and_for_what_its_effects_need() {
    let live = live_service("kubectl-client-side-apply", "Update");
    assert_unread(9090, &live, Status::Modified, &["f:status"]);
}

#[test]
fn a_server_side_apply_asks_only_for_its_own_fields() {
    let live = live_service("kubectl", "Apply");
    assert_unread(8080, &live, Status::Unchanged, &["f:status", "status"]);
}
