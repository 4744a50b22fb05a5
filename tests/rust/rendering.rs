//! Changes in the user's terms, from manifests to text.

use kubedelta::render::{self, Format};
use kubedelta::{Code, Deploy, InnerChange, Report};
use serde_json::{Value, json};

use crate::support::*;

fn revisions(options: Value, previous: &Value, desired: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

fn text(report: &Report, options: Value) -> String {
    let options = render::Options::from_value(options).unwrap();
    render::report(report, Format::Text, &options).unwrap()
}

fn file_edit(options: Value, before: &str, after: &str) -> Report {
    let with = |text| config_map("c", json!({"app.conf": text}));
    revisions(options, &with(before), &with(after))
}

fn inner(before: &str, after: &str) -> Vec<String> {
    let spelt = |key: &InnerChange| {
        let (before, after) = (json!(key.before), json!(key.after));
        format!("{} {}: {before} {after}", key.op, key.path)
    };
    let resource = only(file_edit(json!({}), before, after));
    resource.changes[0].inner.iter().map(spelt).collect()
}

#[test]
fn json_or_yaml_in_a_string_shows_its_changed_keys() {
    let expected = ["replace .db.port: 1 2", r#"add .["x.y"]: null true"#];
    let json = (r#"{"db": {"port": 1}}"#, r#"{"x.y":true,"db":{"port":2}}"#);
    assert_eq!(inner(json.0, json.1), expected);
    let yaml = ("db:\n  port: 1\n", "db:\r\n  port: 2\r\nx.y: true\r\n");
    assert_eq!(inner(yaml.0, yaml.1), expected);
    assert_eq!(inner(yaml.0, json.1), expected);

    // It is not kubectl that will read it.
    let versions = inner("on: 1.10\n", "on: 1.1\n");
    assert_eq!(versions, [r#"replace .on: "1.10" 1.1"#]);

    let shown = text(&file_edit(json!({}), json.0, json.1), json!({}));
    assert_has(&shown, &[".data[\"app.conf\"]\n    ~ .db.port: 1 → 2\n"]);
}

#[test]
fn a_string_that_keys_would_misrepresent_is_shown_by_its_lines() {
    let deep = |leaf| ["[".repeat(200), leaf, "]".repeat(200)].concat();
    for (before, after) in [
        ("listen 80;\n", "listen 81;\n"),
        ("note: old", "note: new"),
        ("a: 1\n---\nb: 1\n", "a: 2\n---\nb: 2\n"),
        ("a: &x 1\nb: *x\n", "a: &x 2\nb: *x\n"),
        ("a: !env X\n", "a: !file X\n"),
        ("a: 1\na: 2\n", "a: 3\na: 2\n"),
        ("a: 1\nb: \"1.10\"\n", "a: 2\nb: 1.10\n"),
        ("a: 1\nb: NO\n", "a: 2\nb: 'NO'\n"),
        ("[1, 12345678901234567890]", "[2, 12345678901234567891]"),
        (r#"{"a": 1}"#, r#"{"a": 2"#),
        (r#"{"a": 1}"#, r#"{"a":1}"#),
        (&deep("1".into()), &deep("2".into())),
    ] {
        assert_eq!(inner(before, after), [""; 0], "{after}");
        let shown = text(&file_edit(json!({}), before, after), json!({}));
        assert_has(&shown, &["\n    - ", "\n    + "]);
    }
}

#[test]
fn a_changed_comment_shows_beside_the_changed_keys() {
    let report = file_edit(json!({}), "#cloud-config\na: 1\n", "a: 2\n");
    assert_has(
        &text(&report, json!({})),
        &["~ .a: 1 → 2", "- #cloud-config"],
    );
}

#[test]
fn a_masked_string_is_never_looked_into() {
    let (before, after) = (r#"{"hidden": 1}"#, r#"{"hidden": 2}"#);
    let secret = |text| {
        let more = [("/kind", json!("Secret")), ("/data", Value::Null)];
        let mut secret = edited(&config_map("s", json!({})), &more);
        secret["stringData"] = json!({"app.json": text});
        secret
    };
    let mask = json!({"mask": [{"kind": "ConfigMap", "paths": [".data"]}]});
    for report in [
        revisions(json!({}), &secret(before), &secret(after)),
        file_edit(mask, before, after),
    ] {
        let saved = report.to_json().unwrap();
        assert!(report.changed && !saved.contains("hidden"), "{saved}");
    }
}

#[test]
fn a_path_copied_from_the_text_ignores_that_field_and_no_other() {
    let keys = [
        "a.b",
        "a",
        "b",
        "a.b.c",
        "x[0]",
        "*",
        "x*",
        "q\"uote",
        "back\\slash",
        "two words",
        "",
        "é",
        "right\u{202e}left",
        "line\nbreak",
        "]",
        "0",
    ];
    let with = |value: i32| {
        let mut spec: serde_json::Map<_, _> = keys
            .map(|key| (key.into(), json!(value)))
            .into_iter()
            .collect();
        spec["a"] = json!({"b": value});
        gadget(json!({"map": spec, "list": [{"k.e.y": value}]}))
    };
    let (live, desired) = (applied(&with(1)), with(2));
    let shown = text(&diff(json!({}), &desired, &live), json!({}));
    assert_has(&shown, &[".spec.map[\"a.b\"]\n", ".spec.map.a.b\n"]);

    let changes = only(diff(json!({}), &desired, &live)).changes;
    let paths: Vec<_> = shown
        .lines()
        .filter(|it| it.starts_with("  .spec"))
        .collect();
    assert_eq!(paths.len(), keys.len() + 1, "{shown}");
    for path in paths {
        let rule = json!({"group": "*", "kind": "*", "paths": [path.trim()]});
        let report = diff(json!({"ignoreDifferences": [rule]}), &desired, &live);
        let verbose = text(&report, json!({"verbose": true}));
        assert_has(&verbose, &[&format!("ignored {}: 1 → 2", path.trim())]);
        // The server's own spelling, `.a.b`, also stands for the key with a dot in it.
        let expected = if path.ends_with(".a.b") { 2 } else { 1 };
        assert_eq!(only(report).ignored.len(), expected, "{path}");
        let under = changes.iter().filter(|it| it.is_under(path).unwrap());
        assert_eq!(under.count(), expected, "{path}");
    }
}

#[test]
fn a_change_is_under_its_items_by_key_index_or_wildcard() {
    let pod = |image: &str| {
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"},
            "spec": {"containers": [{"name": "a", "image": "a"}, {"name": "b.c", "image": image}]}})
    };
    let changes = only(diff(json!({}), &pod("new"), &applied(&pod("old")))).changes;
    for (path, expected) in [
        ("spec", true),
        (".spec.containers[name=\"b.c\"]", true),
        (".spec.containers[name=b*].image", true),
        (".spec.containers[1].image", true),
        (".spec.containers[*].image", true),
        ("/spec/containers/1", true),
        (".spec.container", false),
        (".spec.containers[name=\"a\"]", false),
        (".spec.containers[0]", false),
        (".spec.containers[*].image.tag", false),
    ] {
        assert_eq!(changes[0].is_under(path), Ok(expected), "{path}");
    }
    assert!(changes[0].is_under(".spec.containers[").is_err());
}

#[test]
fn a_place_in_helms_output_names_its_template() {
    let rendered = "---\n# Source: shop/templates/config.yaml\napiVersion: v1\nkind: ConfigMap\n\
                    metadata: {name: c, namespace: shop}\ndata: {a: new}\n";
    let live = applied(&config_map("c", json!({"a": "old"})));
    let report = differ(json!({})).diff(named("stdin", rendered), &live);
    let place = "(shop/templates/config.yaml, rendered at stdin:6:8)";
    assert_has(&text(&report, json!({})), &[place]);
}

fn definition(words: &str, port: Value) -> Value {
    let endpoint = json!({"type": "object", "description": words, "properties": {"port": port}});
    let holder = json!({"type": "object", "properties": {"endpoint": endpoint}});
    let named_so = json!({"type": "string", "description": words, "maxLength": words.len()});
    let schema = json!({"type": "object", "description": words, "properties": {
        "read": holder, "write": holder, "admin": holder, "description": named_so}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [
                {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}},
            ],
        },
    })
}

#[test]
fn a_definitions_descriptions_and_repeats_fold_into_counts() {
    let before = definition("Old words", json!({"type": "integer"}));
    let after = definition("New wording", json!({"type": "integer", "minimum": 1}));
    let report = revisions(json!({}), &before, &after);
    assert_eq!(report.resources[0].changes.len(), 9);

    let shown = text(&report, json!({}));
    assert_has(
        &shown,
        &[
            ".admin.properties.endpoint.properties.port.minimum\n    + 1\n",
            "and the same in 2 more places",
            ".properties.description.maxLength",
            "5 changed descriptions",
        ],
    );
    assert!(!shown.contains("New wording"), "{shown}");
    let verbose = text(&report, json!({"verbose": true}));
    assert_eq!(verbose.matches("New wording").count(), 5, "{verbose}");
    assert_eq!(verbose.matches(".minimum").count(), 3, "{verbose}");
}

#[test]
fn advice_on_an_ignored_change_suits_the_deployer() {
    let rule = json!({"kind": "ConfigMap", "paths": [".data"]});
    let with = |value| config_map("c", json!({"a": value}));
    for (deployer, is_argo_cd) in [("kubectl", false), ("helm3", false), ("argocd", true)] {
        let options = json!({"deployer": deployer, "ignoreDifferences": [rule]});
        let help = says(
            &revisions(options, &with("1"), &with("2")),
            Code::IgnoredButApplied,
        );
        assert_eq!(
            help.contains("RespectIgnoreDifferences"),
            is_argo_cd,
            "{help}"
        );
    }
}

#[test]
fn a_role_reads_as_permissions() {
    let role = |verbs: &[&[&str]]| {
        let rule = |verbs| json!({"apiGroups": [""], "resources": ["pods"], "verbs": verbs});
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role",
            "metadata": {"name": "r"}, "rules": Vec::from_iter(verbs.iter().map(rule))})
    };
    let before = role(&[&["get", "list"]]);
    for (after, lines) in [
        (
            role(&[&["delete"], &["list"]]),
            "  .rules\n    + delete on pods\n    - get on pods\n",
        ),
        (
            role(&[&["list"], &["get"]]),
            "no permission gained or lost\n",
        ),
    ] {
        let report = revisions(json!({}), &before, &after);
        let shown = text(&report, json!({}));
        assert!(
            shown.contains(lines) && !shown.contains(".rules["),
            "{shown}"
        );
        assert_has(&text(&report, json!({"verbose": true})), &[".rules[0]"]);
    }
}

#[test]
fn a_hashed_name_reads_as_one_edit() {
    let with = |name, mode| config_map(name, json!({"mode": mode, "same": "x"}));
    let (before, after) = (
        with("conf-97t26c544m", "slow"),
        with("conf-57k69g6486", "fast"),
    );
    let report = revisions(json!({"objects": true}), &before, &after);
    let shown = text(&report, json!({}));
    assert_has(
        &shown,
        &[
            "1 resource: 1 renamed",
            "was conf-97t26c544m",
            "- slow\n    + fast\n",
        ],
    );
    let unified = render::report(&report, Format::Unified, &Default::default()).unwrap();
    assert_has(&unified, &["-  mode: slow\n+  mode: fast\n   same: x\n"]);
}
