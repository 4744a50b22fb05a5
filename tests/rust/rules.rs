use kubedelta::{Code, Report};
use serde_json::{Value, json};

use crate::support::*;

const IMAGE: &str = r#".spec.template.spec.containers[name="app"].image"#;
const VERSION: &str = ".metadata.labels.app.kubernetes.io/version";

/// The version label, the replicas and the image all change.
fn under(rule: Value) -> Report {
    let mut desired = edited(
        &deployment(json!([{"name": "app", "image": "app:2"}])),
        &[("/spec/replicas", json!(3))],
    );
    desired["metadata"]["labels"]["app.kubernetes.io/version"] = "2".into();
    diff(
        json!({"ignoreDifferences": [rule], "objects": true}),
        &desired,
        &applied(&web()),
    )
}

#[test]
fn scopes_select_resources() {
    for (scope, matches) in [
        (
            json!({"group": "apps", "kind": "Deployment", "name": "web", "namespace": "shop"}),
            true,
        ),
        (json!({"group": "*", "kind": "*"}), true),
        (
            json!({"group": "ap?s", "kind": "{Deployment,StatefulSet}", "name": "w*"}),
            true,
        ),
        (json!({}), true),
        (json!({"kind": "Deployment"}), false),
        (
            json!({"group": "apps", "kind": "Deployment", "namespace": "other"}),
            false,
        ),
        (
            json!({"labelSelector": "tier in (front, back),!canary,tier!=db"}),
            true,
        ),
        (json!({"labelSelector": "tier=back"}), false),
        (
            json!({"labelSelector": {"matchLabels": {"tier": "front"}}}),
            true,
        ),
        (
            json!({
                "labelSelector": {
                    "matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}],
                },
            }),
            false,
        ),
    ] {
        let report = under(edited(
            &scope,
            &[("/jsonPointers", json!(["/spec/replicas"]))],
        ));
        assert_eq!(
            all_with(&report, Code::RuleUnmatched).is_empty(),
            matches,
            "{scope}"
        );
        assert_eq!(only(report).ignored.len(), usize::from(matches), "{scope}");
    }
}

#[test]
fn paths_take_wildcards() {
    for (path, ignored) in [
        (IMAGE, &[IMAGE][..]),
        (VERSION, &[VERSION]),
        (".metadata.labels.app.kubernetes.io/*", &[VERSION]),
        ("spec.template.spec.containers[*].image", &[IMAGE]),
        (r#".spec.*.spec.containers[name="a*"].image"#, &[IMAGE]),
        (".spec.template.spec.containers[0].image", &[IMAGE]),
        (r#".spec.template.spec.containers[name="other"].image"#, &[]),
        (".spec.replica", &[]),
        (".spec.template", &[".spec.template"]),
    ] {
        assert_eq!(
            paths(&only(under(json!({"path": path}))).ignored),
            ignored,
            "{path}"
        );
    }
}

#[test]
fn a_pointer_is_a_path_too() {
    let resource = only(under(json!({"paths": ["/spec/replicas"]})));
    assert_eq!(paths(&resource.ignored), [".spec.replicas"]);
}

#[test]
fn an_ignored_change_keeps_its_values_and_names_its_rule() {
    let resource = only(under(json!({"jsonPointers": ["/spec/replicas"]})));
    let ignored = &resource.ignored[0];
    assert_eq!(
        (&ignored.before, &ignored.after),
        (&Some(json!(2)), &Some(json!(3)))
    );
    assert_eq!(
        ignored.reason.as_deref(),
        Some("ignoreDifferences[0] (jsonPointers: /spec/replicas)")
    );
    assert_eq!(paths(&resource.changes), [VERSION, IMAGE]);
    let sent = resource.to_apply.unwrap();
    assert_eq!(
        (&sent["spec"]["replicas"], sent.pointer(CONTAINERS)),
        (&json!(2), Some(&json!([{"name": "app", "image": "app:2"}])))
    );
}

#[test]
fn a_rule_that_does_nothing_says_so_with_the_fix() {
    let pointer = |pointer| json!({"jsonPointers": [pointer]});
    for (rule, code, said) in [
        (
            json!({"kind": "Deployment", "paths": [".spec"]}),
            Code::RuleUnmatched,
            r#"group: "apps""#,
        ),
        (
            json!({"group": "apps", "kind": "deployments", "paths": [".spec"]}),
            Code::RuleUnmatched,
            r#"kind: "Deployment""#,
        ),
        (
            pointer("/spec/replicsa"),
            Code::RuleUnmatched,
            "Did you mean /spec/replicas?",
        ),
        (
            pointer("/metadata/labels/app.kubernetes.io/version"),
            Code::RuleUnmatched,
            "app.kubernetes.io~1version",
        ),
        (
            pointer("/spec/template/spec/containers/*/image"),
            Code::RuleUnmatched,
            "[*]",
        ),
        (pointer("/spec/paused"), Code::RuleUnmatched, "info: "),
        (
            pointer("spec.replicas"),
            Code::RuleFailed,
            "try /spec/replicas",
        ),
        (
            json!({"group": "apps", "kind": "Deployment"}),
            Code::RuleFailed,
            "names no field",
        ),
        (
            json!({"managedFieldsManagers": ["hpa"]}),
            Code::RuleFailed,
            "--show-managed-fields",
        ),
    ] {
        let report = under(rule);
        assert_has(&says(&report, code), &[said]);
        assert_eq!(only(report).changes.len(), 3);
    }
}

#[test]
fn rules_hide_additions_and_removals_and_leave_their_siblings() {
    let options = json!({"ignoreDifferences": [{"paths": [".spec.*.kept"]}], "objects": true});
    let (live, desired) = (
        gadget(json!({"old": {"kept": 1, "b": 1}})),
        gadget(json!({"new": {"kept": 2, "b": 2}})),
    );
    let resource = only(diff(options, &desired, &applied(&live)));
    assert_eq!(
        paths(&resource.ignored),
        [".spec.new.kept", ".spec.old.kept"]
    );
    assert_eq!(paths(&resource.changes), [".spec.new", ".spec.old.b"]);
    assert_eq!(
        resource.to_apply.unwrap()["spec"],
        json!({"new": {"b": 2}, "old": {"kept": 1}})
    );
}

#[test]
fn rules_do_nothing_to_a_creation_or_inside_a_new_item() {
    let options = json!({"ignoreDifferences": [{"paths": [".spec[*].weight"]}], "objects": true});
    let desired = gadget(json!([{"name": "new", "weight": 1}]));
    for live in [
        Value::Null,
        gadget(json!([])),
        gadget(json!([{"name": "old", "weight": 9}])),
    ] {
        let resource = only(diff(options.clone(), &desired, &live));
        assert_eq!(
            (resource.ignored.len(), resource.to_apply),
            (0, Some(desired.clone())),
            "{live}"
        );
    }
}

#[test]
fn an_index_means_the_live_item_wherever_it_moves() {
    let containers = |images: [(&str, &str); 2]| {
        deployment(
            images
                .map(|(name, image)| json!({"name": name, "image": image}))
                .into(),
        )
    };
    let options = json!({
        "ignoreDifferences": [{"jsonPointers": [format!("{CONTAINERS}/0/image")]}],
        "objects": true,
    });
    let (live, desired) = (
        containers([("a", "a:1"), ("b", "b:1")]),
        containers([("b", "b:2"), ("a", "a:2")]),
    );
    assert_eq!(
        only(diff(options, &desired, &applied(&live))).to_apply,
        Some(containers([("b", "b:2"), ("a", "a:1")]))
    );
}

#[test]
fn an_ignored_immutable_field_is_no_error() {
    let desired = edited(
        &web(),
        &[("/spec/selector/matchLabels/app", json!("other"))],
    );
    assert!(!diff(json!({}), &desired, &web()).ok);
    assert!(
        !diff(
            json!({"ignoreDifferences": [{"paths": [".spec.selector"]}]}),
            &desired,
            &web()
        )
        .changed
    );
}

/// The spec to send for a custom resource, and the paths that still change.
fn shaped(rule: Value, live: Value, desired: Value) -> (Value, Vec<String>) {
    let resource = only(diff(
        json!({"ignoreDifferences": [rule], "objects": true}),
        &gadget(desired),
        &applied(&gadget(live)),
    ));
    (
        resource.to_apply.unwrap()["spec"].clone(),
        resource
            .changes
            .into_iter()
            .map(|change| change.path)
            .collect(),
    )
}

#[test]
fn an_item_selected_by_content_does_not_swallow_the_one_in_its_place() {
    let [a, injected, new] =
        ["a", "injected", "new"].map(|key| json!({"key": key, "effect": "NoSchedule"}));
    for rule in [
        json!({"jqPathExpressions": [r#".spec[] | select(.key == "injected")"#]}),
        json!({"path": r#".spec[key="injected"]"#}),
    ] {
        assert_eq!(
            shaped(rule, json!([a, injected]), json!([a, new])),
            (json!([a, injected, new]), vec![".spec[2]".into()])
        );
    }
}

#[test]
fn ignored_values_follow_items_that_have_no_name() {
    let route = |host, weight| json!({"to": {"host": host}, "weight": weight});
    let (sent, _) = shaped(
        json!({"path": ".spec[*].weight"}),
        json!([route("a", 30), route("b", 70)]),
        json!([route("b", 90), route("a", 10)]),
    );
    assert_eq!(sent, json!([route("b", 70), route("a", 30)]));
}

#[test]
fn a_rule_over_an_item_hides_its_move() {
    assert_eq!(
        shaped(
            json!({"path": r#".spec[="c"]"#}),
            json!(["a", "b", "c"]),
            json!(["c", "a", "b"])
        ),
        (json!(["a", "b", "c"]), vec![])
    );
}

#[test]
fn what_the_server_derives_from_an_ignored_field_is_ignored_too() {
    let running_as = |name| {
        edited(
            &web(),
            &[("/spec/template/spec/serviceAccountName", json!(name))],
        )
    };
    let options =
        json!({"ignoreDifferences": [{"path": ".spec.template.spec.serviceAccountName"}]});
    let resource = only(diff(
        options,
        &running_as("new"),
        &applied(&running_as("old")),
    ));
    assert_eq!(
        (resource.changes.len(), paths(&resource.ignored)[1]),
        (0, ".spec.template.spec.serviceAccount")
    );
}

fn owned_by(object: &Value, entries: &[(&str, &str, Value)]) -> Value {
    let entry = |(name, operation, fields): &(&str, &str, Value)| {
        json!({
            "manager": name,
            "operation": operation,
            "apiVersion": object["apiVersion"],
            "fieldsV1": fields,
        })
    };
    edited(
        object,
        &[(
            "/metadata/managedFields",
            entries.iter().map(entry).collect(),
        )],
    )
}

#[test]
fn to_apply_keeps_the_key_of_an_item_that_it_shares() {
    let item = json!({".": {}, "f:name": {}, "f:workingDir": {}});
    let containers = json!({r#"k:{"name":"app"}"#: item});
    let fields = json!({"f:spec": {"f:template": {"f:spec": {"f:containers": containers}}}});
    let with_dir = |dir| deployment(json!([{"name": "app", "image": "app:1", "workingDir": dir}]));
    let options = json!({
        "fieldManager": "ci",
        "objects": true,
        "ignoreDifferences": [{"managedFieldsManagers": ["tuner"]}],
    });
    let live = owned_by(&with_dir("/theirs"), &[("tuner", "Apply", fields)]);
    assert_eq!(
        only(diff(options, &with_dir("/ours"), &live)).to_apply,
        Some(web())
    );
}

#[test]
fn a_misspelt_applier_and_a_broken_rule_on_a_creation_are_named() {
    let manifest = config_map("a", json!({"a": "1"}));
    let live = owned_by(
        &manifest,
        &[("deployer", "Apply", json!({"f:data": {"f:a": {}}}))],
    );
    assert_has(
        &says(
            &diff(json!({"fieldManager": "deploy-er"}), &manifest, &live),
            Code::UnknownManager,
        ),
        &["Did you mean deployer"],
    );
    let broken = json!({"ignoreDifferences": [{"jqPathExpressions": [".a |||"]}]});
    assert_has(
        &says(&diff(broken, &manifest, &Value::Null), Code::RuleFailed),
        &["not valid jq"],
    );
}

#[test]
fn overwriting_what_an_earlier_tool_made_is_no_drift() {
    let cause_under = |manager| {
        let live = owned_by(
            &config_map("a", json!({"a": "1"})),
            &[(manager, "Update", json!({"f:data": {"f:a": {}}}))],
        );
        only(diff(
            json!({"fieldManager": "ci"}),
            &config_map("a", json!({"a": "2"})),
            &live,
        ))
        .changes[0]
            .cause
            .as_str()
    };
    assert_eq!(
        (cause_under("installer"), cause_under("kubectl-edit")),
        ("manifest", "drift")
    );
}

/// The paths that still change under a rule, where every number of the spec goes from 1 to 2.
fn left_by(rule: &[&str]) -> Vec<String> {
    let version = |n: u8| {
        let spec = json!({"*.example.com": {"a": n}, "a.example.com": {"a": n}, "q\"]\u{200b}": n});
        let mut object = gadget(spec);
        object["*"] = n.into();
        object["metadata"]["finalizers"] = match n {
            1 => json!(["x"]),
            _ => json!(["x", "a/*", "a/b"]),
        };
        object
    };
    let options = json!({"ignoreDifferences": [{"paths": rule}]});
    let changes = only(diff(options, &version(2), &version(1))).changes;
    changes.into_iter().map(|change| change.path).collect()
}

#[test]
fn a_reported_path_with_a_star_is_a_rule_for_that_field_alone() {
    let all = left_by(&[]);
    assert_eq!(
        all[..5],
        [
            r#".["*"]"#,
            r#".metadata.finalizers[=="a/*"]"#,
            r#".metadata.finalizers[="a/b"]"#,
            r#".spec["*.example.com"].a"#,
            ".spec.a.example.com.a",
        ]
    );
    for path in &all {
        let others = all.iter().filter(|other| *other != path);
        assert_eq!(left_by(&[path]), Vec::from_iter(others.cloned()), "{path}");
    }
}

#[test]
fn any_key_may_be_a_json_string_in_brackets() {
    for (quoted, bare) in [
        (r#".spec["a.example.com"].a"#, ".spec.a.example.com.a"),
        (r#"["spec"].["a.example.com"]["a"]"#, ".spec.a.example.com"),
        (r#".*["\u0061.example.com"]"#, ".spec.a.example.com"),
        (r#".spec["q\"]\u200b"]"#, ".spec.q*"),
    ] {
        assert_eq!(left_by(&[quoted]), left_by(&[bare]), "{quoted}");
        assert_eq!(left_by(&[quoted]).len(), left_by(&[]).len() - 1);
    }
    assert_eq!(left_by(&[r#".spec["a.*"]"#]), left_by(&[]));
}

#[test]
fn an_error_in_a_config_file_has_the_line_of_its_field() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\n\
                       spec:\n  ignoreDifferences:\n  - kind: A\n    jsonPointer: [/a]\n";
    for (text, line, start) in [
        (application, 7, "spec.ignoreDifferences"),
        (
            "prune: true\nexclude:\n- {kind: A}\n- {}\n",
            4,
            "config exclude[1]",
        ),
        ("prune: true\nmask: [\n", 2, "invalid YAML"),
    ] {
        let options = json!({"config": {"source": "a.yaml", "text": text}});
        let outcome = kubedelta::Options::from_value(options).and_then(kubedelta::Differ::new);
        let Err(kubedelta::Error::Options(error)) = outcome else {
            panic!("{text} was accepted");
        };
        assert_eq!(error.place(), Some(("a.yaml", line)), "{error}");
        assert_eq!(error.options(), ["config"]);
        assert!(error.reason().starts_with(start), "{error}");
    }
}

#[test]
fn a_path_reaches_a_key_of_json_or_yaml_in_a_string() {
    let with_rule = |rule: Value, before: &str, after: &str| {
        let with = |text| config_map("c", json!({"app.conf": text}));
        let options = json!({"ignoreDifferences": [rule], "objects": true});
        diff(options, &with(after), &applied(&with(before)))
    };
    // What is left of the change, which is also what `toApply` sends.
    let shown = |before: &str, after: &str| {
        let rule = json!({"paths": [r#".data["app.conf"].auth.seed"#]});
        let report = with_rule(rule, before, after);
        assert!(all_with(&report, Code::RuleUnmatched).is_empty());
        let resource = only(report);
        let sent = resource.to_apply.unwrap()["data"]["app.conf"].clone();
        assert_eq!(resource.changes.is_empty(), sent == before);
        sent
    };
    let yaml = "port: 1\nauth:\n  seed: one # random\n";
    assert_eq!(shown(yaml, &yaml.replace("one", "two")), yaml);
    assert_eq!(
        shown("port: 1\nauth: {}\n", "port: 1\nauth:\n  seed: 5\n"),
        "port: 1\nauth: {}\n"
    );
    let json = r#"{"auth": {"seed": [1], "on": true}}"#;
    assert_eq!(shown(json, r#"{"auth": {"on": true}}"#), json);

    // Whatever else changes still shows, with the live value of the ignored key.
    for other in [("port: 1", "port: 2"), ("random", "fixed")] {
        let expected = yaml.replace(other.0, other.1);
        assert_eq!(shown(yaml, &expected.replace("one", "two")), expected);
    }

    let with_space = "# cloud-config\nauth: {seed: 1}\n";
    assert_eq!(
        shown(
            "#cloud-config\nauth: {seed: 1}\n",
            &with_space.replace('1', "2")
        ),
        with_space
    );
    assert_eq!(
        shown(r#"{"auth": {"seed": 1}}"#, "auth:\n  seed: 2\n"),
        "auth:\n  seed: 1\n"
    );

    // To Argo CD, a pointer ends at the string.
    let pointer = json!({"jsonPointers": ["/data/app.conf/auth/seed"]});
    let report = with_rule(pointer, yaml, &yaml.replace("one", "two"));
    assert_eq!(paths(&only(report).changes), [".data.app.conf"]);
}

#[test]
fn no_rule_that_reaches_into_a_string_lets_a_credential_through() {
    let report_with = |options: Value, before: &str, after: &str| {
        let with = |text| config_map("c", json!({"c": text}));
        diff(options, &with(after), &applied(&with(before)))
            .to_json()
            .unwrap()
    };
    let masked = report_with(
        json!({"mask": [{"path": ".data.c.ts"}]}),
        "ts: hunter2\na: 1\n",
        "ts: hunter3\na: 2\n",
    );
    let renamed = report_with(
        json!({"ignoreDifferences": [{"path": ".data.c.env[*].name"}]}),
        "env:\n- name: FOO\n  value: x\n",
        "env:\n- name: DB_PASSWORD\n  value: hunter2\n",
    );
    for report in [masked, renamed] {
        assert!(
            report.contains("(masked") && !report.contains("hunter"),
            "{report}"
        );
    }
}
