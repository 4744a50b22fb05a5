//! What each fuzz target does with its input. None may panic, and each checks what must hold of any
//! result.

mod cel;
pub(crate) mod helm;
pub mod schemas;

use std::sync::LazyLock;

use kubedelta::render::{self, Format};
use kubedelta::{Differ, Input, Options, Report, Severity, Status};
use serde_json::{Value, json};

pub use self::cel::cel;
pub use self::helm::helm_release;
pub use self::schemas::schema;
use crate::fixtures::{self, Fixture};

/// Stands between the several texts of one input.
pub const SEPARATOR: &str = "\n~~~\n";

pub type Target = fn(&str);

pub const TARGETS: [(&str, Target); 9] = [
    ("yaml", yaml),
    ("dry_run", dry_run),
    ("managed_fields", managed_fields),
    ("quantity", quantity),
    ("rules", rules),
    ("diff", diff),
    ("schema", schema),
    ("helm_release", helm_release),
    ("cel", cel),
];

static DEPLOYMENT: LazyLock<Fixture> = LazyLock::new(|| {
    fixtures::all()
        .remove("hand-edits-server")
        .expect("the fixture")
});

fn differ(options: Value) -> Option<Differ> {
    Options::from_value(options).and_then(Differ::new).ok()
}

fn check(report: &Report) {
    for resource in &report.resources {
        let has_error = resource
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error);
        assert!(resource.status != Status::Unchanged || !has_error);
        match resource.status {
            Status::Error => assert!(
                !report.ok,
                "a resource lacks a verdict, and no error says why"
            ),
            Status::Modified => assert!(!resource.changes.is_empty()),
            _ => {}
        }
        if !matches!(resource.status, Status::Modified | Status::Replaced) {
            assert_eq!(resource.changes, []);
        }
        if let (Some(live), Some(predicted)) = (&resource.live, &resource.predicted) {
            assert_eq!(live == predicted, resource.changes.is_empty());
        }
    }
}

/// What is read is written as YAML, and reads back the same.
pub fn yaml(text: &str) {
    for object in kubedelta::load(text).unwrap_or_default() {
        assert_eq!(kubedelta::load(&render::yaml(&object)), Ok(vec![object]));
    }
}

pub fn dry_run(text: &str) {
    let (differ, input) = (
        differ(json!({"objects": true})).expect("good options"),
        &DEPLOYMENT.input,
    );
    check(&differ.diff_with_dry_run(&input.desired, input.live(), text));
    check(&differ.diff_with_dry_run(
        &input.desired,
        input.live(),
        &json!({"status": 200, "body": text, "warnings": [text]}),
    ));
}

/// Under a schema, and as the only source of one.
pub fn managed_fields(text: &str) {
    let Ok(entries) = serde_json::from_str::<Value>(text) else {
        return;
    };
    let (mut desired, mut live) = (
        DEPLOYMENT.input.desired.clone(),
        DEPLOYMENT.input.live().clone(),
    );
    live["metadata"]["managedFields"] = entries;
    let differ = differ(
        json!({"objects": true, "ignoreDifferences": [{"managedFieldsManagers": ["kubectl-set"]}]}),
    );
    for kind in ["Deployment", "Unknown"] {
        (desired["kind"], live["kind"]) = (kind.into(), kind.into());
        check(&differ.as_ref().expect("good options").diff(&desired, &live));
    }
}

/// A quantity or a duration as it was stored is stored the same again.
pub fn quantity(text: &str) {
    let types = ["core/Quantity", "meta/v1/Duration"]
        .map(|name| json!({"kind": "Pod", "field": name, "type": name}));
    let differ = differ(json!({"knownTypeFields": types})).expect("good options");
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"},
        "spec": {"overhead": {"cpu": text}}, "core/Quantity": text, "meta/v1/Duration": text});
    let stored = differ.normalize(&pod).expect("a readable object");
    assert_eq!(differ.normalize(&stored[0]), Ok(stored.clone()));
}

/// Each way to write a rule or a mask. A rule never adds a change.
pub fn rules(text: &str) {
    let input = &DEPLOYMENT.input;
    let plain = differ(json!({}))
        .expect("good options")
        .diff(&input.desired, input.live());
    let lists = ["jsonPointers", "jqPathExpressions", "paths"].map(|list| json!({list: [text]}));
    let scopes =
        ["kind", "labelSelector"].map(|part| json!({part: text, "group": "*", "paths": [".spec"]}));
    for rule in lists.into_iter().chain(scopes) {
        for differ in ["ignoreDifferences", "mask"]
            .into_iter()
            .filter_map(|option| differ(json!({option: [rule], "objects": true})))
        {
            let report = differ.diff(&input.desired, input.live());
            check(&report);
            assert!(report.resources[0].changes.len() <= plain.resources[0].changes.len());
        }
    }
}

/// Options, manifests, live objects and dry runs, through to every rendering.
pub fn diff(text: &str) {
    let mut parts = text.split(SEPARATOR);
    let Some(differ) = differ(json!({"config": parts.next(), "objects": true})) else {
        return;
    };
    let [desired, live, dry_run] =
        std::array::from_fn(|_| parts.next().map_or_else(Input::new, Input::from));
    let report = differ.diff_with_dry_run(&desired, &live, &dry_run);
    check(&report);
    for &format in Format::ALL {
        let shown = render::report(&report, format, &Default::default()).expect("a rendering");
        assert_eq!(
            shown.is_empty(),
            format == Format::Unified && !report.changed
        );
    }
}

/// Inputs to start each target from, made of the fixtures.
pub fn seeds() -> Vec<(&'static str, String)> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let mut seeds = Vec::new();
    for Fixture { options, input, .. } in fixtures::all().into_values() {
        let dry_run = (!input.dry_run.is_null()).then(|| text(&input.dry_run));
        let parts = [
            text(&options),
            render::yaml(&input.desired),
            text(input.live()),
        ]
        .into_iter()
        .chain(dry_run.clone());
        seeds.push(("diff", parts.collect::<Vec<_>>().join(SEPARATOR)));
        seeds.push(("yaml", render::yaml(&input.desired)));
        seeds.push((
            "managed_fields",
            input.live()["metadata"]["managedFields"].to_string(),
        ));
        seeds.extend(dry_run.map(|text| ("dry_run", text)));
    }
    let written = [
        (
            "yaml",
            "kind: A\napiVersion: v1\na: &a {b: 0x1F, on: !!binary aGk=}\n\
             c: {<<: [*a], d: 1_0.5e3}\ne: >+\n  f\n--- # g\n{}",
        ),
        (
            "dry_run",
            "W0102 03:04:05.0 7 warnings.go:70] a\nThe Job \"b\" is invalid: \n* c\n\
             Error from server (Forbidden): d",
        ),
        ("dry_run", r#"299 - "a, \"b\"", 299 - "c" "date""#),
        ("quantity", "-1.5Gi"),
        ("quantity", "12.0e-4"),
        ("quantity", "1h0.5m3µs"),
        (
            "rules",
            r#".spec.*.spec.containers[name="a*",x=1].env[0][="b"]"#,
        ),
        ("rules", "/spec/template/spec/containers/0/a~1b"),
        ("rules", "a in (b,c),!d,e!=f"),
        ("rules", "{Dep*,[a-z]?}"),
        (
            "rules",
            r#".spec | .. | objects
               | select(.name | tostring | test("^a"; "i") or IN("b") or length * 2 > 3)
               | .env[-1:]"#,
        ),
        (
            "rules",
            r#"def f($a): reduce range($a) as [$b] ({}; .["\($b)"] += 1);
               try getpath(f(2) | to_entries | map(.key)) catch ."#,
        ),
    ];
    seeds.extend(written.map(|(target, text)| (target, text.to_owned())));
    seeds.extend(cel::SEEDS.map(|text| ("cel", text.to_owned())));
    seeds.extend(schemas::seeds().into_iter().map(|text| ("schema", text)));
    seeds.extend(helm::seeds().into_iter().map(|text| ("helm_release", text)));
    seeds
}
