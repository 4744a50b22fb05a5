use kubedelta::{Code, Input, Status};
use serde_json::json;

use crate::support::*;

const GOOD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: good, namespace: shop}\n\
                    data: {a: '2'}\n---\n";

#[test]
fn a_bad_manifest_is_named_and_costs_no_other_and_nothing_is_pruned() {
    let live = json!([
        config_map("good", json!({"a": "1"})),
        config_map("other", json!({}))
    ]);
    for (bad, said) in [
        ("kind: [unclosed\n", &["all.yaml:6", "invalid YAML"][..]),
        (
            "kind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n",
            &["all.yaml:8", "unrendered Helm template"],
        ),
        (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: 'x-{{ .Values.x }}'}\n",
            &["metadata.name", "Helm"],
        ),
        (
            "apiVersion: v1\nmetadata: {name: x}\n",
            &["all.yaml:6", "no kind"],
        ),
        ("apiVersion: v1\nkind: ConfigMap\n", &["no metadata.name"]),
        (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: 7}\n",
            &["metadata.name is a number", "quotes"],
        ),
        ("api_version: v1\nkind: ConfigMap\n", &["snake_case"]),
        ("# a comment\r---\r", &["all.yaml:6", "carriage return"]),
        ("just words\n", &["expected an object, found a string"]),
        (
            "{\"kind\": \"ConfigMap\",\n\"data\": {",
            &["all.yaml:7", "cut off"],
        ),
    ] {
        let report =
            differ(json!({"prune": true})).diff(named("all.yaml", &format!("{GOOD}{bad}")), &live);
        assert_has(&says(&report, Code::UnreadableInput), said);
        assert_eq!(
            (report.ok, statuses(&report)),
            (false, vec!["good modified".to_owned()])
        );
    }
}

#[test]
fn one_broken_line_of_json_costs_no_other() {
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    let report = differ(json!({})).diff(&format!("{a}\n{{\"kind\": oops\n{b}\n"), Input::new());
    assert_eq!(statuses(&report), ["a created", "b created"]);
    assert_has(&says(&report, Code::UnreadableInput), &["line 2"]);
}

#[test]
fn no_manifests_is_an_error_and_prunes_nothing() {
    let report =
        differ(json!({"prune": true})).diff("# nothing\n---\n", &config_map("a", json!({})));
    assert_eq!(
        (report.ok, report.changed, report.resources.len()),
        (false, true, 0)
    );
}

#[test]
fn a_resource_given_twice_has_no_verdict() {
    let report = differ(json!({})).diff(named("all.yaml", &GOOD.repeat(2)), GOOD);
    assert_eq!(statuses(&report), ["good error"]);
    assert_has(
        &says(&report, Code::DuplicateResource),
        &["all.yaml:6", "first at all.yaml:1"],
    );
}

#[test]
fn unreadable_live_makes_no_creation() {
    let desired = json!([GOOD, config_map("new", json!({}))]);
    let report = differ(json!({})).diff(&desired, &format!("{GOOD}kind: 'cut"));
    assert_eq!(statuses(&report), ["good unchanged", "new error"]);
}

#[test]
fn a_resource_with_an_error_is_never_unchanged() {
    let manifest = config_map("a", json!({"port": 8080}));
    let report = diff(json!({}), &manifest, &manifest);
    assert_has(
        &says(&report, Code::InvalidType),
        &["error: .data.port is a number, not a string", "quotes"],
    );
    assert_eq!(report.resources[0].status, Status::Error);
}

#[test]
fn a_misspelt_field_is_compared_and_named() {
    let desired = deployment(json!([{"name": "app", "image": "app:1", "workingDri": "/"}]));
    let report = diff(json!({}), &desired, &web());
    assert_has(
        &says(&report, Code::UnknownField),
        &[
            "warning",
            r#"[name="app"].workingDri"#,
            "Did you mean workingDir?",
        ],
    );
    assert_eq!(only(report).changes.len(), 1);
}

#[test]
fn duplicate_keys_are_a_warning_for_kubectl_and_a_refusal_for_the_server() {
    let env = json!([{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]);
    let desired = deployment(json!([{"name": "app", "image": "app:1", "env": env}]));
    assert_has(
        &says(
            &diff(json!({"apply": "client"}), &desired, &web()),
            Code::DuplicateKey,
        ),
        &["warning", r#"env[name="A"]"#],
    );
    assert_has(
        &says(
            &diff(json!({"apply": "server"}), &desired, &web()),
            Code::DuplicateKey,
        ),
        &["error"],
    );
}

#[test]
fn live_in_another_version_is_named() {
    let live = edited(
        &gadget(json!({"a": 1})),
        &[("/apiVersion", json!("example.com/v1beta1"))],
    );
    let report = diff(json!({}), &gadget(json!({"a": 1})), &live);
    assert_has(
        &says(&report, Code::VersionMismatch),
        &["example.com/v1beta1"],
    );
    assert_has(
        &says(&report, Code::RemovalsUnknown),
        &["--show-managed-fields"],
    );
    assert_eq!(statuses(&report), ["g unchanged"]);
}

#[test]
fn bad_options_raise_and_name_the_option() {
    for (options, said) in [
        (json!({"fieldmanager": "x"}), "unknown field `fieldmanager`"),
        (json!({"apply": "both"}), "apply: unknown variant"),
        (
            json!({"ignoreDifferences": [{"jsonPointer": ["/a"]}]}),
            "ignoreDifferences[0]",
        ),
        (
            json!({"ignoreDifferences": [{"labelSelector": "a in b"}]}),
            "not a label selector",
        ),
        (json!({"schemas": [{"kind": "ConfigMap"}]}), "schemas[0]"),
        (
            json!({"mask": [{"jqPathExpressions": [".a | ("]}]}),
            "mask[0]",
        ),
        (
            json!({"knownTypeFields": [{"kind": "A", "field": "b", "type": "core/v1/Nope"}]}),
            "core/v1/Nope",
        ),
    ] {
        assert_has(&options_error(options), &[said]);
    }
}

#[test]
fn the_manual_lists_every_code() {
    let manual = include_str!("../../docs/diagnostics.md");
    Code::ALL
        .iter()
        .for_each(|code| assert_has(manual, &[&format!("| `{code}` |")]));
}
