use kubedelta::{Code, Method, Report};
use serde_json::{Value, json};

use crate::support::*;

fn map(name: &str, value: &str) -> Value {
    config_map(name, json!({"key": value}))
}

/// The manifests equal live, so a change can only come from the dry run.
fn with(names: &[&str], dry_run: Value) -> Report {
    let objects: Value = names.iter().map(|name| map(name, "1")).collect();
    differ(json!({})).diff_with_dry_run(&objects, &objects, &dry_run)
}

fn reply(name: &str, status: u16, body: Value) -> Value {
    json!({"for": {"apiVersion": "v1", "kind": "ConfigMap", "namespace": "shop", "name": name},
        "status": status, "body": body})
}

fn status(code: u16, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code,
        "message": message})
}

fn warnings(report: &Report) -> Vec<&str> {
    all_with(report, Code::ServerWarning)
        .iter()
        .map(|warning| warning.message.as_str())
        .collect()
}

#[test]
fn warnings_are_parted_from_the_object_wherever_they_stand() {
    let (json, yaml) = (
        map("a", "2"),
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\ndata: {key: '2'}\n",
    );
    for text in [
        format!("Warning: one {{x}}\nWarning: two\n{json:#}\n"),
        format!("{json}. Warning: one {{x}}\nWarning: two\n"),
        format!("{json:#}\n. Warning: one {{x}}. Warning: two"),
        format!("Warning: one {{x}}\r\nWarning: two {json}"),
        format!("W0102 03:04:05.000006   7 warnings.go:70] one {{x}}\n{yaml}Warning: two\n"),
    ] {
        let report = with(&["a"], json!(text));
        assert_eq!(
            (warnings(&report), statuses(&report)),
            (vec!["one {x}", "two"], vec!["a modified".into()]),
            "{text}"
        );
        assert!(report.ok);
    }
}

#[test]
fn a_value_that_looks_like_a_warning_is_none() {
    let report = with(
        &["a"],
        json!(map("a", "x\nWarning: y. Warning: z").to_string()),
    );
    assert_eq!(
        (warnings(&report).len(), only(report).method),
        (0, Method::DryRun)
    );
}

#[test]
fn joined_warning_headers_are_split_outside_their_quotes() {
    let headers = json!([
        r#"299 - "a, \"b\"", 299 - "c" "Mon, 01 Jan 2030 00:00:00 GMT""#,
        "plain"
    ]);
    let report = with(
        &["a"],
        edited(&reply("a", 200, map("a", "1")), &[("/warnings", headers)]),
    );
    assert_eq!(warnings(&report), [r#"a, "b""#, "c", "plain"]);
}

#[test]
fn a_refusal_goes_to_the_resource_that_it_names() {
    let invalid = edited(
        &status(422, "no"),
        &[("/details", json!({"kind": "configmaps", "name": "b"}))],
    );
    for refusal in [
        invalid,
        reply("b", 502, json!("<html>Bad Gateway")),
        json!("The ConfigMap \"b\" is invalid: \n* data: no\n"),
    ] {
        assert_eq!(
            statuses(&with(&["a", "b"], refusal)),
            ["a unchanged", "b error"]
        );
    }
    assert_eq!(statuses(&with(&["a"], status(422, "no"))), ["a error"]);
    let nameless = with(&["a", "b"], status(422, "no"));
    assert_eq!(
        (nameless.ok, nameless.diagnostics[0].code),
        (false, Code::DryRunRejected)
    );
}

#[test]
fn lacking_permission_is_a_warning_and_a_denial_an_error() {
    let forbidden = status(
        403,
        r#"configmaps "a" is forbidden: User "viewer" cannot patch resource "configmaps""#,
    );
    let report = with(&["a"], reply("a", 403, forbidden));
    assert_has(
        &says(&report, Code::DryRunRejected),
        &["warning", "offline"],
    );
    assert!(!report.changed);
    assert!(
        !with(
            &["a"],
            reply(
                "a",
                403,
                status(403, r#"admission webhook "policy" denied the request"#)
            )
        )
        .ok
    );
}

#[test]
fn an_unusable_dry_run_never_reads_as_unchanged() {
    let cut = map("a", "1").to_string()[..40].to_owned();
    for dry_run in [
        json!(cut),
        json!(""),
        json!("Warning: only this"),
        reply("a", 200, Value::Null),
        reply("a", 200, map("b", "1")),
    ] {
        let report = with(&["a"], dry_run.clone());
        assert_eq!(
            (
                all_with(&report, Code::DryRunUnreadable).len(),
                statuses(&report)
            ),
            (1, vec!["a error".into()]),
            "{dry_run}"
        );
    }
}

#[test]
fn yaml_that_is_cut_off_is_noticed_though_it_parses() {
    let live = edited(&map("a", "1"), &[("/metadata/uid", json!("u"))]);
    let cut = "apiVersion: v1\ndata: {key: '1'}\nkind: ConfigMap\nmetadata:\n  creationTimestamp: x\n  name: a\n  namespace: shop\n";
    assert_has(
        &says(
            &differ(json!({})).diff_with_dry_run(&map("a", "1"), &live, cut),
            Code::DryRunUnreadable,
        ),
        &["cut off"],
    );
}

#[test]
fn a_reply_may_hold_a_list() {
    let listed = |items: Value| json!({"status": 200, "body": {"kind": "List", "items": items}});
    assert_eq!(
        statuses(&with(
            &["a", "b"],
            listed(json!([map("a", "2"), map("b", "1")]))
        )),
        ["a modified", "b unchanged"]
    );
    let both = json!([map("a", "1"), map("b", "1")]);
    assert_eq!(
        statuses(&diff(json!({}), &both, &listed(both.clone()))),
        ["a unchanged", "b unchanged"]
    );
    assert_eq!(
        statuses(&diff(json!({}), &both, &listed(json!([])))),
        ["a created", "b created"]
    );
}

#[test]
fn live_that_is_another_object_or_only_a_page_makes_no_creation() {
    let page = |more: &str| json!({"kind": "List", "metadata": {"continue": more}, "items": []});
    for (live, status) in [
        (reply("a", 200, map("z", "1")), "a error"),
        (page("next"), "a error"),
        (json!([page("next"), page("")]), "a created"),
    ] {
        assert_eq!(statuses(&diff(json!({}), &map("a", "1"), &live)), [status]);
    }
}
