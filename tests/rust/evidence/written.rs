//! Input that is whole, but easily taken for something else.

use kubedelta::{Cause, Code, Status};
use serde_json::{Value, json};

use super::*;

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

#[test]
fn two_objects_with_no_separator_are_an_error_that_quotes_neither() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {k: hunter22}\n";
    let in_a_list = format!(
        "kind: List\nitems:\n-\n{}",
        format!("{secret}{HEAD}")
            .lines()
            .map(|line| format!("  {line}\n"))
            .collect::<String>()
    );
    for text in [format!("{secret}{HEAD}"), HEAD.repeat(2), in_a_list] {
        for report in [
            differ(json!({})).diff(&text, HEAD),
            differ(json!({})).diff(HEAD, &text),
        ] {
            assert_has(&report.diagnostics[0].message, &["run together"]);
            assert!(!report.ok && !json!(report).to_string().contains("hunter22"));
        }
    }
    let merged = "<<: {apiVersion: v1, kind: Secret, metadata: {name: s}}\n";
    for text in [
        format!("{merged}{HEAD}"),
        format!("{HEAD}kind: ConfigMap\n"),
    ] {
        assert_eq!(kubedelta::load(&text).unwrap()[0]["kind"], "ConfigMap");
    }
}

/// Each value is what kubectl 1.34 reads.
#[test]
fn unicode_line_breaks_end_a_line_as_they_do_for_kubectl() {
    for (written, read) in [
        ("# c\u{2028}  k: v", json!({"k": "v"})),
        ("# c\u{85}  k: v", json!({"k": "v"})),
        ("k: p\u{2029}  z: w", json!({"k": "p", "z": "w"})),
        ("k: p \u{2028}    q", json!({"k": "p\u{2028}q"})),
        ("k: \"p \u{2028} q\u{85}r\"", json!({"k": "p\u{2028}q r"})),
        ("k: 'p\u{2028}q'", json!({"k": "p\u{2028}q"})),
        (
            "k: |\n\n    p\u{2028}    q\n     r\u{2029}     s\u{2028}  z: w",
            json!({"k": "\np\u{2028}q\n r\u{2029} s\u{2028}", "z": "w"}),
        ),
        (
            "k: |-\n    x\n\u{2028}     y\n\u{2029}\n    z",
            json!({"k": "x\n\u{2028} y\n\u{2029}\nz"}),
        ),
    ] {
        let loaded = kubedelta::load(&format!("{HEAD}data:\n  {written}\n"));
        assert_eq!(loaded.unwrap()[0]["data"], read, "{written:?}");
    }
}

#[test]
fn live_in_a_version_of_another_shape_has_no_verdict() {
    let autoscaler = |version: &str| {
        json!({"apiVersion": format!("autoscaling/{version}"), "kind": "HorizontalPodAutoscaler",
            "metadata": {"name": "web"}, "spec": {"maxReplicas": 5}})
    };
    for (desired, live) in [("v2", "v1"), ("v1", "v2")] {
        let report = diff(json!({}), &autoscaler(desired), &autoscaler(live));
        assert_has(&says(&report, Code::VersionMismatch), &["error", desired]);
        assert_eq!(statuses(&report), ["web error"]);
    }
}

#[test]
fn the_same_names_in_another_namespace_get_a_hint() {
    let live = config_map("a", json!({}));
    let report = differ(json!({})).diff(HEAD, &live);
    assert_eq!(statuses(&report), ["a created"]);
    assert_has(
        &says(&report, Code::NamespaceMismatch),
        &["ConfigMap shop/a", "`namespace`"],
    );

    let explicit = edited(&live, &[("/metadata/namespace", json!("default"))]);
    for report in [
        diff(json!({}), &explicit, &live),
        differ(json!({})).diff(HEAD, &json!([live, explicit])),
    ] {
        assert!(all_with(&report, Code::NamespaceMismatch).is_empty());
    }
}

fn with_gadget_schema(schema: Value, subresources: Value) -> Value {
    let version = json!({"name": "v1", "served": true, "storage": true,
        "schema": {"openAPIV3Schema": schema}, "subresources": subresources});
    json!({"schemas": [{
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "versions": [version],
            "names": {"kind": "Gadget", "plural": "gadgets"}},
    }]})
}

#[test]
fn a_status_is_compared_where_it_is_no_subresource() {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let plain = with_gadget_schema(open.clone(), Value::Null);
    let bare = gadget(json!({}));
    let [old, new] = [1, 2].map(|n| edited(&bare, &[("/status", json!({"a": n}))]));
    let owned = served(&old, "Apply", json!({"f:status": {".": {}, "f:a": {}}}));
    for (options, desired, live, changed) in [
        (plain.clone(), &new, &old, vec![".status.a"]),
        (plain.clone(), &bare, &applied(&old), vec![".status"]),
        (plain, &bare, &old, vec![]),
        (json!({}), &new, &owned, vec![".status.a"]),
        (json!({}), &new, &old, vec![]),
        (
            with_gadget_schema(open, json!({"status": {}})),
            &new,
            &old,
            vec![],
        ),
    ] {
        assert_eq!(paths(&only(diff(options, desired, live)).changes), changed);
    }
}

#[test]
fn a_null_that_is_stored_is_the_manifests_own_change() {
    let field = json!({"type": "string", "nullable": true});
    let spec = json!({"type": "object", "properties": {"box": field}});
    let options = with_gadget_schema(
        json!({"type": "object", "properties": {"spec": spec}}),
        Value::Null,
    );
    let live = served(
        &gadget(json!({"box": "x"})),
        "Apply",
        json!({"f:spec": {"f:box": {}}}),
    );
    let change = only(diff(options, &gadget(json!({"box": null})), &live))
        .changes
        .remove(0);
    assert_eq!(
        (change.cause, change.after),
        (Cause::Manifest, Some(Value::Null))
    );
}

#[test]
fn a_time_that_no_calendar_has_is_refused() {
    let lease = json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "l"}, "spec": {"renewTime": "2024/02/30 99:00:00Z"}});
    let report = diff(json!({}), &lease, &lease);
    assert_has(&says(&report, Code::InvalidType), &["renewTime"]);
    assert_eq!(only(report).status, Status::Error);
}
