use kubedelta::{ALLOCATED, Change};
use serde_json::{Value, json};

use crate::support::*;

fn brief(change: &Change) -> String {
    format!(
        "{} {}{}",
        change.op,
        change.pointer,
        change
            .from
            .as_ref()
            .map(|from| format!(" from {from}"))
            .unwrap_or_default()
    )
}

fn between(live: Value, desired: Value) -> Vec<String> {
    only(diff(json!({}), &gadget(desired), &applied(&gadget(live))))
        .changes
        .iter()
        .map(brief)
        .collect()
}

#[test]
fn a_change_is_the_highest_lone_node_or_the_deepest_difference() {
    let changes = between(
        json!({"a": {"b": 1}, "c": [{"d": 1, "e": 1}]}),
        json!({"c": [{"d": 2, "e": 1}], "f/~": {"g": 1}}),
    );
    assert_eq!(
        changes,
        ["remove /spec/a", "replace /spec/c/0/d", "add /spec/f~1~0"]
    );
}

#[test]
fn lists_without_keys_show_the_least_edit() {
    assert_eq!(
        between(json!(["a", "b"]), json!(["x", "a", "b"])),
        ["add /spec/0"]
    );
    assert_eq!(
        between(json!(["a", "b", "c"]), json!(["a", "c"])),
        ["remove /spec/1"]
    );
    assert_eq!(
        between(json!(["a", "b", "c", "d"]), json!(["b", "c", "d", "a"])),
        ["move /spec/3 from /spec/0"]
    );
    let repeats = between(
        json!(["-x", "1", "-y", "1", "-z", "a"]),
        json!(["-x", "2", "-y", "1", "-z", "b"]),
    );
    assert_eq!(repeats, ["replace /spec/1", "replace /spec/5"]);
    let beside_new = between(
        json!([{"host": "a", "port": 1}]),
        json!([{"host": "b", "port": 3}, {"host": "a", "port": 2}]),
    );
    assert_eq!(beside_new, ["add /spec/0", "replace /spec/1/port"]);
}

#[test]
fn keyed_items_are_named_by_key_and_moved_least() {
    let containers = |names: &str| {
        deployment(
            names
                .chars()
                .map(|name| json!({"name": name, "image": "i:1"}))
                .collect(),
        )
    };
    let resource = only(diff(
        json!({}),
        &containers("dabc"),
        &applied(&containers("abcd")),
    ));
    assert_eq!(
        paths(&resource.changes),
        [r#".spec.template.spec.containers[name="d"]"#]
    );
    assert_eq!(
        brief(&resource.changes[0]),
        format!("move {CONTAINERS}/0 from {CONTAINERS}/3")
    );
}

#[test]
fn namespaces_are_filled_in_or_dropped_by_scope() {
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
        "metadata": {"name": "r"}});
    let homeless = |object: &Value| edited(object, &[("/metadata/namespace", Value::Null)]);
    let (map, global) = (config_map("a", json!({})), gadget(json!({})));
    let desired = json!([
        homeless(&map),
        edited(&role, &[("/metadata/namespace", json!("shop"))]),
        global
    ]);
    let report = diff(
        json!({"namespace": "shop"}),
        &desired,
        &json!([map, role, homeless(&global)]),
    );
    assert_eq!(
        statuses(&report),
        ["a unchanged", "r unchanged", "g unchanged"]
    );
    let namespaces: Vec<_> = report
        .resources
        .iter()
        .map(|resource| resource.namespace.as_deref())
        .collect();
    assert_eq!(namespaces, [Some("shop"), None, None]);
}

#[test]
fn pruning_spares_what_a_controller_owns() {
    let [kept, stray, owned] = ["kept", "stray", "owned"].map(|name| config_map(name, json!({})));
    let owned = edited(
        &owned,
        &[(
            "/metadata/ownerReferences",
            json!([{"uid": "1", "controller": true}]),
        )],
    );
    let live = json!([kept, stray, owned]);
    assert_eq!(
        statuses(&diff(json!({"prune": true}), &kept, &live)),
        ["kept unchanged", "stray pruned"]
    );
    assert!(!diff(json!({}), &kept, &live).changed);
}

#[test]
fn normalize_gives_what_the_server_would_store() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}]}, status: {}}";
    let stored = differ(json!({})).normalize(service).unwrap().remove(0);
    assert_eq!(
        stored["metadata"],
        json!({"name": "s", "namespace": "default"})
    );
    assert_eq!(
        stored["spec"]["ports"],
        json!([{"port": 80, "protocol": "TCP", "targetPort": 80}])
    );
    assert_eq!(
        (&stored["spec"]["clusterIP"], stored.get("status")),
        (&json!(ALLOCATED), None)
    );
}

#[test]
fn a_long_keyed_list_is_matched_however_its_items_shift() {
    let with_env = |numbers: Vec<usize>, value: &str| {
        let env: Value = numbers
            .iter()
            .map(
                |n| json!({"name": format!("V{n}"), "value": if *n == 7 { value } else { "same" }}),
            )
            .collect();
        deployment(json!([{"name": "app", "image": "i:1", "env": env}]))
    };
    let manifest = with_env((0..40).collect(), "right");
    let drifted = with_env((100..120).chain(0..40).collect(), "wrong");
    let live = edited(&applied(&manifest), &[("/spec", drifted["spec"].clone())]);
    let [change] = &only(diff(json!({}), &manifest, &live)).changes[..] else {
        panic!("not one change")
    };
    assert_eq!(
        (change.pointer.clone(), change.cause.as_str()),
        (format!("{CONTAINERS}/0/env/27/value"), "drift")
    );
}
