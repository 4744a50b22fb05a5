//! The plan in a reviewer's order, and the warnings that go with it.

use kubedelta::render::{self, Format};
use kubedelta::{Code, Deploy, Report, Topic};
use serde_json::{Value, json};

use crate::support::*;

fn revisions(previous: Vec<Value>, desired: Vec<Value>) -> Report {
    let (previous, desired) = (json!(previous), json!(desired));
    differ(json!({})).diff_deploy(&Deploy::new(&desired).with_previous(&previous))
}

fn rendered(report: &Report, format: Format, options: Value) -> String {
    let options = render::Options::from_value(options).unwrap();
    render::report(report, format, &options).unwrap()
}

/// The lines of the summary after the verdict and the basis.
fn plan(report: &Report) -> Vec<String> {
    let summary = rendered(report, Format::Summary, json!({}));
    summary.lines().skip(2).map(|it| it.trim().into()).collect()
}

fn in_chart(version: &str, name: &str, data: Value) -> Value {
    let labels = json!({"chart": version});
    edited(&config_map(name, data), &[("/metadata/labels", labels)])
}

fn release(version: &str, labelled: usize, last: Value) -> Vec<Value> {
    let plain = |number| in_chart(version, &format!("c{number}"), json!({}));
    let mut objects: Vec<_> = (0..labelled).map(plain).collect();
    objects.push(in_chart(version, "settings", last));
    objects
}

#[test]
fn resources_that_change_in_the_same_way_take_one_line_after_the_others() {
    let upgrade = |labelled| {
        let mut desired = release("2", labelled, json!({"mode": "b"}));
        desired.push(config_map("new", json!({})));
        revisions(release("1", labelled, json!({"mode": "a"})), desired)
    };
    assert_eq!(
        plan(&upgrade(30)),
        [
            r#"modified ConfigMap shop/settings  (.data.mode: "a" → "b", 1 more change)"#,
            "created ConfigMap shop/new",
            r#"modified 30 resources in the same way: ConfigMap (30)  (.metadata.labels.chart: "1" → "2")"#,
        ]
    );
    assert_has(
        &plan(&upgrade(3))[2],
        &["shop/c0, ConfigMap shop/c1, ConfigMap shop/c2"],
    );
    assert_eq!(plan(&upgrade(2)).len(), 4);
    let verbose = rendered(&upgrade(30), Format::Summary, json!({"verbose": true}));
    assert_has(&verbose, &["shop/c29"]);
}

#[test]
fn masked_changes_never_share_a_line() {
    let all = |value: &str| {
        let with = |name| config_map(name, json!({"password": format!("{value}-of-{name}")}));
        Vec::from(["a", "b", "c"].map(with))
    };
    let lines = plan(&revisions(all("old-secret"), all("new-secret")));
    assert_eq!(
        lines[2],
        "modified ConfigMap shop/c  (changes .data.password)"
    );
}

#[test]
fn a_line_names_a_few_changes_and_counts_many() {
    let line = |before: Value, after: Value| {
        plan(&revisions(release("1", 3, before), release("2", 3, after))).remove(0)
    };
    let own = line(json!({"a": "1", "b": "1"}), json!({"a": "2", "c": "3"}));
    assert_has(
        &own,
        &[r#"(.data.a: "1" → "2", removes .data.b, adds .data.c: "3", 1 more change)"#],
    );
    let all = |value| json!({"a": value, "b": value, "c": value, "d": value});
    assert_has(&line(all("1"), all("2")), &["(5 changes)"]);

    let file = |port| json!({"app.yaml": format!("db:\n  port: {port}\n")});
    let report = revisions(release("1", 0, file(1)), release("1", 0, file(2)));
    let path = r#".data["app.yaml"].db.port"#;
    assert_has(&plan(&report)[0], &[&format!("({path}: 1 → 2)")]);
    let change = &report.resources[0].changes[0];
    assert!(change.is_under(path).unwrap());
    assert!(!change.is_under(r#".data["app.yaml"].db.po"#).unwrap());
}

#[test]
fn a_change_that_an_effect_gives_is_not_named_again() {
    let with = |image| deployment(json!([{"name": "app", "image": image}]));
    assert_eq!(
        plan(&revisions(vec![with("app:1")], vec![with("app:2")])),
        ["modified Deployment.apps shop/web  restarts; image: app 1 → 2"]
    );
}

#[test]
fn a_missing_schema_is_reported_once_and_only_beside_a_removal() {
    let gadgets = |specs: [Value; 4]| {
        let named = |(number, spec)| {
            edited(
                &gadget(spec),
                &[("/metadata/name", json!(format!("g{number}")))],
            )
        };
        Vec::from_iter(specs.into_iter().enumerate().map(named))
    };
    let (both, one) = (json!({"a": 1, "b": 1}), json!({"a": 1}));
    let previous = gadgets([both.clone(), both.clone(), one.clone(), one.clone()]);
    let report = revisions(previous, gadgets([one.clone(), json!({"b": 1}), one, both]));
    let severities = all_with(&report, Code::MissingSchema).into_iter();
    let severities = Vec::from_iter(severities.map(|it| it.severity.as_str()));
    assert_eq!(severities, ["warning", "warning", "info"]);
    let lines = plan(&report);
    assert_has(&lines[0], &["g3"]);
    assert_has(
        &lines[1],
        &["g0", "with no schema, this may only be a default"],
    );
    let text = rendered(&report, Format::Text, json!({}));
    assert_eq!(text.matches("[missing-schema]").count(), 1, "{text}");
}

#[test]
fn an_object_with_no_field_to_remove_leaves_no_removal_unchecked() {
    let removals_unchecked = |kind: &str, extra: &[(&str, Value)]| {
        let manifest = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "web"}});
        let live = edited(&edited(&manifest, &[("/metadata/uid", json!("1"))]), extra);
        let report = diff(json!({"fieldManager": "robot"}), &manifest, &live);
        report
            .unchecked
            .iter()
            .any(|it| it.topic == Topic::Removals)
    };
    assert!(!removals_unchecked("ServiceAccount", &[]));
    assert!(!removals_unchecked(
        "Namespace",
        &[("/spec", json!({"finalizers": ["kubernetes"]}))]
    ));
    assert!(removals_unchecked(
        "ServiceAccount",
        &[("/automountServiceAccountToken", json!(false))]
    ));
}

#[test]
fn the_summary_gives_each_of_the_servers_warnings_once() {
    let objects = json!(["a", "b"].map(|name| config_map(name, json!({}))));
    let mut saved = json!(diff(json!({}), &objects, &json!([])));
    for resource in saved["resources"].as_array_mut().unwrap() {
        resource["diagnostics"] =
            json!([{"code": "server-warning", "severity": "warning", "message": "v1 is old"}]);
    }
    let report = Report::from_json(&saved.to_string()).unwrap();
    let warning = "warning[server-warning]: v1 is old  (ConfigMap shop/a, ConfigMap shop/b)";
    assert_eq!(plan(&report)[0], warning);
    let text = rendered(&report, Format::Text, json!({}));
    assert_eq!(text.matches("v1 is old").count(), 1, "{text}");
}

#[test]
fn a_long_line_costs_no_other_section_and_says_how_much_is_cut() {
    let (mut previous, mut desired) = (Vec::new(), Vec::new());
    for number in 0..4 {
        let name = format!("board{number}");
        previous.push(config_map(&name, json!({"x": "1"})));
        desired.push(config_map(
            &name,
            json!({"x": "1", "json": "p".repeat(20_000 + number)}),
        ));
    }
    previous.push(config_map("policy", json!({"anonymous": "never"})));
    desired.push(config_map("policy", json!({"anonymous": "always"})));
    let report = revisions(previous, desired);
    let markdown = rendered(&report, Format::Markdown, json!({"maxLength": 65536}));
    assert_has(&markdown, &["+   always", "p… (19700 more characters)"]);
}

#[test]
fn a_binding_names_everybody_first_and_counts_the_other_subjects() {
    let group = |name: String| json!({"kind": "Group", "name": name});
    let mut subjects: Vec<_> = (0..20).map(|it| group(format!("a-team-{it}"))).collect();
    subjects.push(group("system:unauthenticated".into()));
    let binding = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
        "metadata": {"name": "all"}, "roleRef": {"kind": "ClusterRole", "name": "edit"},
        "subjects": subjects});
    let lines = plan(&diff(json!({}), &binding, &json!([])));
    assert_has(
        &lines[0],
        &[
            "grants: ClusterRole edit to Group system:unauthenticated and",
            "19 more",
        ],
    );
}

#[test]
fn the_lines_of_a_string_follow_its_keys_where_those_leave_something_out() {
    let shows_lines = |before: &str, after: &str| {
        let with = |text| vec![config_map("c", json!({"f": text}))];
        let text = rendered(
            &revisions(with(before), with(after)),
            Format::Text,
            json!({}),
        );
        assert_has(&text, &["~ .z: 1 → 2"]);
        text.contains("\n    - ") || text.contains("\n    + ")
    };
    assert!(!shows_lines("a: 1\nb: 1\nz: 1\n", "a: 1\nb: 1\nz: 2\n"));
    assert!(shows_lines("a: 1\nb: 1\nz: 1\n", "b: 1\na: 1\nz: 2\n"));
    assert!(shows_lines("a: 1\nz: 1\n", "# new\na: 1\nz: 2\n"));
    assert!(shows_lines(
        r#"{"a": false, "z": 1}"#,
        r#"{"a": true, "a": false, "z": 2}"#
    ));
}
