//! Dry runs of another manifest or of another live object.

use kubedelta::{Cause, Code, Deploy, Method, Report, Status};
use serde_json::{Value, json};

use super::*;

fn settings(value: &str) -> Value {
    config_map("settings", json!({"a": value}))
}

fn served_settings(value: &str) -> Value {
    served(&settings(value), "Apply", json!({"f:data": {"f:a": {}}}))
}

fn tried(options: Value, desired: &Value, live: &Value, dry_run: &Value) -> Report {
    differ(options).diff_with_dry_run(desired, live, dry_run)
}

fn outcome(report: &Report) -> (Status, Method) {
    (report.resources[0].status, report.resources[0].method)
}

#[test]
fn a_dry_run_of_another_state_is_set_aside() {
    let live = served_settings("1");
    for (pointer, value, said) in [
        ("/metadata/uid", "other", &["error", "uid"]),
        (
            "/metadata/resourceVersion",
            "69",
            &["warning", "resourceVersion"],
        ),
        (
            "/metadata/resourceVersion",
            "71",
            &["warning", "resourceVersion"],
        ),
        ("/apiVersion", "v2", &["warning", "version"]),
    ] {
        let dry_run = edited(&served_settings("2"), &[(pointer, json!(value))]);
        let report = tried(server_side(), &settings("2"), &live, &dry_run);
        assert_has(&says(&report, Code::DryRunUnreadable), said);
        assert_eq!(outcome(&report), (Status::Modified, Method::Offline));
    }
}

#[test]
fn a_status_that_moves_between_the_two_reads_spoils_nothing() {
    let manifest = gadget(json!({"size": 1}));
    let mut live = served(&manifest, "Apply", json!({"f:spec": {"f:size": {}}}));
    live["status"] = json!({"ready": false});
    live["metadata"]["generation"] = 4.into();
    let moved = [
        ("/status/ready", json!(true)),
        ("/metadata/resourceVersion", json!("75")),
    ];
    let dry_run = edited(&live, &moved);
    let report = tried(server_side(), &manifest, &live, &dry_run);
    assert_eq!(
        (outcome(&report), doubts(&report)),
        ((Status::Unchanged, Method::DryRun), vec![])
    );

    for more in [
        ("/metadata/generation", json!(3)),
        (
            "/metadata/managedFields/0/time",
            json!("2025-01-01T00:00:00Z"),
        ),
    ] {
        let report = tried(server_side(), &manifest, &live, &edited(&dry_run, &[more]));
        assert_has(&says(&report, Code::DryRunUnreadable), &["resourceVersion"]);
    }
}

#[test]
fn a_dry_run_that_lacks_what_the_manifest_adds_edits_or_drops_is_set_aside() {
    let old = config_map("settings", json!({"a": "1", "b": "1"}));
    let fields = json!({"f:data": {"f:a": {}, "f:b": {}}});
    for (options, live) in [
        (server_side(), served(&old, "Apply", fields.clone())),
        (json!({}), served(&old, "Apply", fields.clone())),
        (json!({}), served_client_side(&old, fields.clone())),
        (json!({}), applied(&old)),
    ] {
        for (key, value) in [("c", json!("1")), ("a", json!("2")), ("b", Value::Null)] {
            let desired = edited(&old, &[(&format!("/data/{key}"), value)]);
            let report = tried(options.clone(), &desired, &live, &live);
            let said = says(&report, Code::DryRunUnreadable);
            assert_has(&said, &["warning", &format!(".data.{key} "), "offline"]);
            assert_eq!(outcome(&report), (Status::Modified, Method::Offline));
        }
    }
}

#[test]
fn last_applied_gives_away_the_dry_run_of_a_manifest_in_between() {
    let [live, dry_run] = ["1", "2"].map(|value| applied(&settings(value)));
    let report = tried(json!({}), &settings("3"), &live, &dry_run);
    assert_has(&says(&report, Code::DryRunUnreadable), &["last-applied"]);
    assert_eq!(only(report).changes[0].after, Some(json!("3")));
}

#[test]
fn a_webhook_may_set_another_value_than_the_manifest() {
    let (live, dry_run) = (served_settings("1"), served_settings("mutated"));
    let report = tried(server_side(), &settings("1"), &live, &dry_run);
    assert!(doubts(&report).is_empty());
    assert_eq!(only(report).changes[0].cause, Cause::Admission);
}

#[test]
fn a_webhook_that_undoes_a_change_is_believed_where_the_manifest_is_on_record() {
    let desired = settings("plain");
    let fields = json!({"f:data": {"f:a": {}}});
    let client_side = edited(
        &served_client_side(&desired, fields),
        &[("/data/a", json!("mutated"))],
    );
    let by_previous = served_settings("mutated");
    let deploy = Deploy::new(&desired)
        .with_live(&by_previous)
        .with_dry_run(&by_previous);
    for report in [
        tried(json!({}), &desired, &client_side, &client_side),
        differ(server_side()).diff_deploy(&deploy.with_previous(&desired)),
    ] {
        assert_eq!(
            (outcome(&report), doubts(&report)),
            ((Status::Unchanged, Method::DryRun), vec![])
        );
    }
}

#[test]
fn a_webhook_that_visibly_mutates_the_object_is_believed_with_a_warning() {
    let stamped = |stamp| {
        let annotations = ("/metadata/annotations", json!({"stamp": stamp}));
        edited(&served_settings("mutated"), &[annotations])
    };
    let report = tried(
        server_side(),
        &settings("plain"),
        &stamped("1"),
        &stamped("2"),
    );
    assert_has(
        &says(&report, Code::DryRunUnreadable),
        &["warning", ".data.a"],
    );
    assert_eq!(outcome(&report), (Status::Unchanged, Method::DryRun));
}

#[test]
fn a_dry_run_may_lack_a_change_that_a_rule_ignores() {
    let mut options = server_side();
    options["ignoreDifferences"] = json!([{"paths": [".data.a"]}]);
    let live = served_settings("1");
    let report = tried(options, &settings("2"), &live, &live);
    assert_eq!(
        (outcome(&report), doubts(&report)),
        ((Status::Unchanged, Method::DryRun), vec![])
    );
}

#[test]
fn a_field_that_the_applier_sent_is_not_taken_for_admission() {
    let live = served_settings("1");
    let abandoned = config_map("settings", json!({"a": "1", "b": "1"}));
    let by_webhook = served(&abandoned, "Apply", json!({"f:data": {"f:a": {}}}));
    let report = tried(server_side(), &settings("1"), &live, &by_webhook);
    assert!(doubts(&report).is_empty());
    assert_eq!(only(report).ignored[0].cause, Cause::Admission);

    let sent = served(
        &abandoned,
        "Apply",
        json!({"f:data": {"f:a": {}, "f:b": {}}}),
    );
    let report = tried(server_side(), &settings("2"), &live, &sent);
    assert_has(
        &says(&report, Code::DryRunUnreadable),
        &["warning", ".data.b "],
    );
    assert_eq!(paths(&only(report).changes), [".data.a"]);
}

#[test]
fn a_client_side_dry_run_does_not_hide_drift() {
    let mut live = served_client_side(&settings("1"), json!({"f:data": {}}));
    live["data"]["a"] = "by hand".into();
    let mut edit = served(&live, "Update", json!({"f:data": {"f:a": {}}}));
    let entry = &mut edit["metadata"]["managedFields"][0];
    entry["manager"] = "kubectl-edit".into();
    let entries = live["metadata"]["managedFields"].as_array_mut().unwrap();
    entries.push(entry.take());

    let printed = edited(&live, &[("/metadata/managedFields", Value::Null)]);
    let report = tried(json!({}), &settings("1"), &live, &printed);
    assert_has(&says(&report, Code::DryRunUnreadable), &["warning"]);
    assert_eq!(outcome(&report), (Status::Modified, Method::Offline));
}

#[test]
fn with_no_schema_a_dry_run_that_keeps_likely_defaults_is_used_with_a_note() {
    let routes = |route: Value| gadget(json!({"routes": [route]}));
    let stored = routes(json!({"to": "a", "weight": 1}));
    let live = served(&stored, "Apply", json!({"f:spec": {"f:routes": {}}}));
    let report = tried(server_side(), &routes(json!({"to": "a"})), &live, &live);
    assert_has(
        &says(&report, Code::DryRunUnreadable),
        &["info", "defaults"],
    );
    assert_eq!(outcome(&report), (Status::Unchanged, Method::DryRun));

    let report = tried(server_side(), &routes(json!({"to": "b"})), &live, &live);
    assert_eq!(outcome(&report), (Status::Modified, Method::Offline));
}
