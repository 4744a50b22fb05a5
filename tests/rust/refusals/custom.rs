//! Custom resources under their schemas: ratcheting, patterns and nulls.

use kubedelta::Status;
use serde_json::{Value, json};

use super::{refused, refused_anew};
use crate::support::*;

fn with_schema(release: &str, properties: Value) -> Value {
    let schema = gadget_crd(json!({"type": "object", "properties": properties}));
    json!({"kubernetesVersion": release, "schemas": [schema]})
}

#[test]
fn a_custom_resource_is_ratcheted_from_the_release_that_ratchets() {
    let properties =
        || json!({"size": {"type": "integer", "maximum": 3}, "note": {"type": "string"}});
    let live = applied(&gadget(json!({"size": 5})));
    let noted = gadget(json!({"size": 5, "note": "n"}));
    assert_eq!(
        refused(with_schema("1.30", properties()), &noted, &live),
        [""; 0]
    );
    assert_eq!(
        refused(with_schema("1.29", properties()), &noted, &live),
        ["spec.size"]
    );
    let smaller = gadget(json!({"size": 4}));
    assert_eq!(
        refused(with_schema("1.30", properties()), &smaller, &live),
        ["spec.size"]
    );
}

#[test]
fn a_pattern_that_only_go_can_read_refuses_nothing() {
    let properties = json!({
        "plain": {"type": "string", "pattern": "^\\p{Lu}+$"},
        "negated": {"type": "string", "not": {"pattern": "^\\p{Lu}+$"}},
        "angled": {"type": "string", "pattern": "^\\<a\\>$"},
    });
    let desired = gadget(json!({"plain": "É", "negated": "é", "angled": "<a>"}));
    assert_eq!(
        refused_anew(with_schema("1.34", properties), &desired),
        [""; 0]
    );
}

/// The gadget's CRD, with another version as the one that is stored.
fn stored_as_beta(spec: Value, stored_spec: Value) -> Value {
    let mut crd = gadget_crd(spec);
    let mut stored = gadget_crd(stored_spec)["spec"]["versions"][0].take();
    stored["name"] = "v1beta1".into();
    let served = edited(&crd["spec"]["versions"][0], &[("/storage", json!(false))]);
    crd["spec"]["versions"] = json!([stored, served]);
    crd
}

#[test]
fn a_map_that_server_side_apply_empties_becomes_null() {
    let limits = json!({"type": "object", "properties": {"cpu": {"type": "string"}}});
    let spec = json!({"type": "object", "properties": {"limits": limits}});
    let entry = json!({
        "manager": "ci",
        "operation": "Apply",
        "apiVersion": "example.com/v1",
        "fieldsV1": {"f:spec": {"f:limits": {"f:cpu": {}}}},
    });
    let limited = gadget(json!({"limits": {"cpu": "1"}}));
    let live = edited(&limited, &[("/metadata/managedFields", json!([entry]))]);
    for crd in [gadget_crd(spec.clone()), stored_as_beta(spec.clone(), spec)] {
        let options = json!({"kubernetesVersion": "1.34", "apply": "server",
            "fieldManager": "ci", "schemas": [crd]});
        assert_eq!(
            refused(options, &gadget(json!({"limits": {}})), &live),
            ["spec.limits"]
        );
    }
}

#[test]
fn a_null_in_a_custom_resource_is_refused_only_server_side() {
    let text = json!({"type": "string"});
    let properties = json!({
        "plain": text,
        "items": {"type": "array", "items": {"type": "object", "properties": {"name": text}}},
        "entries": {"type": "object", "additionalProperties": text},
        "nullable": {"type": "string", "nullable": true},
        "listed": {"type": "string", "nullable": true, "enum": ["a", null]},
        "defaulted": {"type": "string", "default": "a"},
        "untyped": {"x-kubernetes-preserve-unknown-fields": true},
    });
    let client_side = with_schema("1.34", properties);
    let server_side = edited(&client_side, &[("/apply", json!("server"))]);
    // Dropping the null would leave this object unchanged.
    let live = gadget(json!({"defaulted": "a"}));
    for (spec, fields) in [
        (json!({"plain": null}), &["spec.plain"][..]),
        (json!({"items": null}), &["spec.items"]),
        (json!({"items": [{"name": null}]}), &["spec.items[0].name"]),
        (json!({"entries": {"a": null}}), &["spec.entries.a"]),
        (json!({"listed": null}), &["spec.listed"]),
        (json!({"nullable": null}), &[]),
        (json!({"defaulted": null}), &[]),
        (json!({"untyped": null}), &[]),
    ] {
        let desired = gadget(spec);
        assert_eq!(refused_anew(server_side.clone(), &desired), fields);
        assert_eq!(refused(server_side.clone(), &desired, &live), fields);
        assert_eq!(refused_anew(client_side.clone(), &desired), [""; 0]);
    }
}

#[test]
fn a_default_replaces_a_null_in_a_field_that_the_storage_version_lacks() {
    let added = json!({"plain": {"type": "number"}, "defaulted": {"type": "number", "default": 1}});
    let spec = json!({"type": "object", "properties": added});
    let crd = stored_as_beta(spec, json!({"type": "object"}));
    let options = json!({"apply": "server", "schemas": [crd]});
    let desired = gadget(json!({"plain": null, "defaulted": null}));
    assert_eq!(refused_anew(options, &desired), ["spec.plain"]);
}

#[test]
fn a_null_status_that_is_no_subresource_is_like_any_other_null() {
    let mut crd = gadget_crd(json!({"type": "object"}));
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"] =
        json!({"type": "object", "properties": {"phase": {"type": "string"}}});
    let (mut desired, mut live) = (gadget(json!({})), gadget(json!({})));
    desired["status"] = Value::Null;
    live["status"] = json!({"phase": "Ready"});

    let server_side = json!({"apply": "server", "schemas": [crd]});
    assert_eq!(refused_anew(server_side, &desired), ["status"]);
    let report = diff(
        json!({"apply": "client", "schemas": [crd]}),
        &desired,
        &live,
    );
    assert_eq!(report.resources[0].status, Status::Modified);
    assert_eq!(report.resources[0].changes[0].path, ".status");
}
