//! A live object's status and listed fields are left unread until a stage asks for them, which must
//! change no report.

use kubedelta::limits::MAX_DEPTH;
use kubedelta::render::yaml;
use kubedelta::{Code, Deploy, Input, Report, Slot, Status};
use kubedelta_tests::fixtures::{self, Inputs};
use serde_json::{Value, json};

use crate::support::*;

/// kubectl puts no quotes around the keys of a field set.
fn as_kubectl_writes(live: &Value) -> String {
    let unquoted = |line: &str| {
        let (indent, rest) = line.split_once('"')?;
        let (key, value) = rest.rsplit_once("\":")?;
        let key: String = serde_json::from_str(&format!("\"{key}\"")).ok()?;
        let is_listed = key == "." || key.starts_with("f:") || key.starts_with("k:");
        (is_listed && indent.trim().is_empty() && !key.contains(' '))
            .then(|| format!("{indent}{key}:{value}\n"))
    };
    let text = yaml(live);
    let lines = text.lines();
    lines
        .map(|line| unquoted(line).unwrap_or(format!("{line}\n")))
        .collect()
}

#[track_caller]
fn checked_report(mut options: Value, input: &Inputs, live: &str) -> Report {
    options["objects"] = true.into();
    let differ = differ(options);
    let mut deploy = Deploy::new(&input.desired)
        .with_dry_run(&input.dry_run)
        .with_cluster_state(&input.cluster_state);
    let mut session = differ.session();
    session.set(Slot::Desired, "", &input.desired).unwrap();
    session.set(Slot::Live, "", live).unwrap();
    session.set(Slot::DryRun, "", &input.dry_run).unwrap();
    session
        .set(Slot::ClusterState, "", &input.cluster_state)
        .unwrap();
    if let Some(previous) = &input.previous {
        deploy = deploy.with_previous(previous);
        session.set(Slot::Previous, "", previous).unwrap();
    }
    let with_live = |live: Input<'_>| differ.diff_deploy(&deploy.clone().with_live(live));
    let report = with_live(live.into());
    assert_eq!(&report, session.diff(), "{live}");
    // A value is read whole, and so is YAML with a tab, which only the general parser takes.
    match serde_json::from_str::<Value>(live) {
        Ok(value) if report.ok => assert_eq!(report, with_live((&value).into()), "{live}"),
        Err(_) if report.ok && !live.starts_with('{') => {
            assert_eq!(
                report,
                with_live((&format!("{live}#\t\n")).into()),
                "{live}"
            );
        }
        _ => {}
    }
    report
}

fn inputs(given: Value) -> Inputs {
    serde_json::from_value(given).unwrap()
}

#[test]
fn the_fixtures_give_one_report() {
    let mut with_listed_fields = 0;
    for fixture in fixtures::all().into_values() {
        let live = match fixture.input.live() {
            Value::Array(items) if items.iter().all(|it| it["metadata"].is_object()) => {
                json!({"apiVersion": "v1", "kind": "List", "items": items})
            }
            live if live["metadata"].is_object() => live.clone(),
            _ => continue,
        };
        checked_report(fixture.options.clone(), &fixture.input, &live.to_string());
        let live = as_kubectl_writes(&live);
        with_listed_fields += usize::from(live.contains(" f:spec:\n"));
        checked_report(fixture.options, &fixture.input, &live);
    }
    assert!(with_listed_fields > 30, "{with_listed_fields}");
}

#[test]
fn a_status_among_the_items_of_a_custom_resource_is_content() {
    let with_phase = |phase| {
        let items = json!([{"status": {"kept": "a", "phase": phase}}]);
        edited(&gadget(json!({})), &[("/items", items)])
    };
    let live = as_kubectl_writes(&applied(&with_phase("old")));
    let input = inputs(json!({"desired": with_phase("old")}));
    let resource = only(checked_report(json!({}), &input, &live));
    assert_eq!(resource.status, Status::Unchanged);
    let input = inputs(json!({"desired": with_phase("new")}));
    let resource = only(checked_report(json!({}), &input, &live));
    assert_eq!(paths(&resource.changes), [".items[0].status.phase"]);
}

#[test]
fn a_syntax_error_is_found_in_a_part_that_no_stage_asks_for() {
    let manifest = gadget(json!({"size": 1}));
    let input = inputs(json!({"desired": manifest}));
    for status in [
        "  a: 1\n   b: 2\n",
        "  a: \"open\n",
        "  a:\n    b: 1\n  - c: 2\n",
        "  null: 1\n",
    ] {
        let live = format!("{}status:\n{status}", yaml(&applied(&manifest)));
        let report = checked_report(json!({}), &input, &live);
        assert!(
            !all_with(&report, Code::UnreadableInput).is_empty(),
            "{status}"
        );
    }
}

#[test]
fn json_that_cannot_be_read_is_found_in_a_part_that_no_stage_asks_for() {
    let manifest = gadget(json!({"size": 1}));
    let input = inputs(json!({"desired": manifest}));
    let live = edited(&applied(&manifest), &[("/status", json!({"a": "here"}))]).to_string();
    let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
    for (value, is_readable) in [
        (r#""\ud83d\udd25""#.to_owned(), true),
        (r#""\ud83d""#.into(), false),
        ("1e99".into(), true),
        ("1e999".into(), false),
        (nested(MAX_DEPTH - 2), true),
        (nested(MAX_DEPTH - 1), false),
    ] {
        let report = checked_report(json!({}), &input, &live.replace("\"here\"", &value));
        let errors = all_with(&report, Code::UnreadableInput);
        assert_eq!(errors.is_empty(), is_readable, "{value}");
    }
}

#[test]
fn a_credential_or_a_masked_field_in_a_status_is_hidden() {
    let rule = json!({"kind": "Gadget", "group": "*", "jsonPointers": ["/status/note"]});
    for (field, mask) in [("password", json!([])), ("note", json!([rule]))] {
        let with_text = |it| edited(&gadget(json!({})), &[("/status", json!({field: it}))]);
        let mut live = applied(&with_text("hunter2-old"));
        let last_applied = json!({"f:kubectl.kubernetes.io/last-applied-configuration": {}});
        let fields = json!({"f:status": {format!("f:{field}"): {}}, "f:metadata": {"f:annotations": last_applied}});
        live["metadata"]["managedFields"] = json!([{"manager": "kubectl-client-side-apply",
            "operation": "Update", "apiVersion": live["apiVersion"], "fieldsV1": fields}]);
        let input = inputs(json!({"desired": with_text("hunter2-new")}));
        for live in [as_kubectl_writes(&live), live.to_string()] {
            let shown = |options| checked_report(options, &input, &live).to_json().unwrap();
            assert!(shown(json!({"revealSecrets": true})).contains("hunter2-old"));
            assert!(!shown(json!({"mask": mask})).contains("hunter2"), "{field}");
        }
    }
}
