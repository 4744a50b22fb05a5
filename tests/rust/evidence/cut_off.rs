//! Lists and objects that have lost a part, and managedFields that cannot be read.

use kubedelta::{Code, Deploy, Status, render};
use serde_json::{Value, json};

use super::*;

/// An object's YAML up to where some text starts.
fn cut_before(object: &Value, text: &str) -> String {
    let whole = render::yaml(object);
    whole[..whole.rfind(text).unwrap()].to_owned()
}

#[test]
fn a_list_with_no_kind_is_an_error_in_every_input() {
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    let list = json!({"apiVersion": "v1", "items": [a, b]});
    for cut in [json!(render::yaml(&list)), json!(list.to_string()), list] {
        let whole = Deploy::new(&a).with_live(&a);
        for deploy in [
            Deploy::new(&cut).with_live(&a),
            Deploy::new(&a).with_live(&cut),
            whole.clone().with_previous(&cut),
            whole.with_dry_run(&cut),
        ] {
            let report = differ(json!({})).diff_deploy(&deploy);
            assert!(!report.ok);
            assert!(
                doubts(&report)
                    .iter()
                    .any(|it| it.message.contains("no kind"))
            );
        }
    }
}

#[test]
fn a_page_must_be_followed_by_its_own_next_one() {
    let page = |name: &str, metadata: Value| {
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "metadata": metadata,
            "items": [{"metadata": {"name": name, "namespace": "shop"}}]})
    };
    let more =
        |left: u8| json!({"resourceVersion": "9", "continue": "x", "remainingItemCount": left});
    let last = |version: &str| json!({"resourceVersion": version});
    let secrets =
        json!({"apiVersion": "v1", "kind": "SecretList", "metadata": last("9"), "items": []});
    let uncounted = json!({"resourceVersion": "9", "continue": "x"});
    for (pages, status) in [
        (
            json!([page("a", more(2)), page("b", more(1)), page("c", last("9"))]),
            "created",
        ),
        (
            json!([page("a", more(1)), secrets, page("b", last("9"))]),
            "created",
        ),
        (json!([page("a", more(2)), page("c", last("9"))]), "error"),
        (json!([page("a", more(1)), page("b", last("12"))]), "error"),
        (json!([page("a", more(1)), secrets]), "error"),
        (json!([page("a", uncounted), page("a", last("9"))]), "error"),
    ] {
        let report = diff(json!({}), &config_map("new", json!({})), &pages);
        assert_eq!(statuses(&report), [format!("new {status}")], "{pages}");
    }
}

fn tolerant(operation: &str) -> Value {
    let tolerations =
        json!([{"key": "gpu", "operator": "Exists"}, {"key": "spot", "operator": "Exists"}]);
    let manifest = edited(&web(), &[("/spec/template/spec/tolerations", tolerations)]);
    let fields = json!({"f:spec": {"f:template": {"f:spec": {"f:tolerations": {}}}}});
    let mut live = match operation {
        "Apply" => served(&manifest, operation, fields),
        _ => served_client_side(&manifest, fields),
    };
    live["status"] = json!({"replicas": 2});
    live
}

#[test]
fn live_that_ends_before_its_listed_fields_has_no_verdict() {
    let other = config_map("after-it", json!({}));
    let cut = |operation| cut_before(&tolerant(operation), "      tolerations:");
    let parsed = kubedelta::load(&cut("Update")).unwrap();
    for live in [json!(cut("Apply")), json!(cut("Update"))] {
        let report = diff(json!({}), &json!([web(), other]), &live);
        assert_eq!(statuses(&report), ["web error", "after-it error"]);
        assert_has(&doubts(&report)[0].message, &["cut off", "managedFields"]);
    }
    assert_eq!(
        statuses(&diff(json!({}), &web(), &json!(parsed))),
        ["web error"]
    );
}

#[test]
fn live_that_only_lacks_its_status_gets_a_verdict_and_a_warning() {
    let report = diff(
        json!({}),
        &web(),
        &json!(cut_before(&tolerant("Apply"), "status:")),
    );
    assert_has(
        &says(&report, Code::RemovalsUnknown),
        &["warning", "no status"],
    );
    assert_eq!(statuses(&report), ["web modified"]);
}

#[test]
fn last_applied_shows_a_cut_inside_an_atomic_list() {
    let fields = json!({"f:roleRef": {}, "f:subjects": {}});
    let [one, two] = [binding(&["ann"]), binding(&["ann", "mallory"])];
    let [served_one, served_two] = [&one, &two].map(|it| served_client_side(it, fields.clone()));
    for lost in ["- apiGroup", "  name: mallory", "lory\n"] {
        let cut = json!(cut_before(&served_two, lost));
        assert_has(
            &says(&diff(json!({}), &one, &cut), Code::UnreadableInput),
            &["cut off"],
        );
        let report = differ(json!({})).diff_with_dry_run(&two, &served_one, &cut);
        assert_has(
            &says(&report, Code::DryRunUnreadable),
            &["error", "cut off"],
        );
        assert_eq!(statuses(&report), ["admins modified"]);
    }
}

#[test]
fn a_list_that_someone_else_shortened_or_that_was_applied_empty_is_whole() {
    let two = binding(&["ann", "bob"]);
    let mut edited_by_hand = served_client_side(&two, json!({"f:roleRef": {}}));
    edited_by_hand["subjects"].as_array_mut().unwrap().pop();
    let fields = json!({"f:roleRef": {}, "f:subjects": {}});
    let empty = edited(
        &served(&two, "Apply", fields),
        &[("/subjects", Value::Null)],
    );
    for (desired, live) in [(two, edited_by_hand), (binding(&[]), empty)] {
        let report = diff(json!({}), &desired, &json!(render::yaml(&live)));
        assert!(doubts(&report).is_empty(), "{report:#?}");
    }
}

#[test]
fn a_listed_item_that_live_lacks_casts_doubt_only_on_its_removal() {
    let fields = json!({"f:metadata": {"f:finalizers": {"v:\"example.com/a\"": {}}}});
    let bare = config_map("a", json!({}));
    let live = served(&bare, "Apply", fields);
    let said = says(&diff(server_side(), &bare, &live), Code::RemovalsUnknown);
    assert_has(&said, &[".metadata.finalizers is listed"]);
    let declaring = edited(&bare, &[("/metadata/finalizers", json!(["example.com/a"]))]);
    assert!(doubts(&diff(server_side(), &declaring, &live)).is_empty());
}

#[test]
fn a_listed_item_that_live_lacks_casts_doubt_when_its_list_is_emptied() {
    let with_finalizers = |names: &[&str]| {
        let bare = config_map("a", json!({}));
        edited(&bare, &[("/metadata/finalizers", json!(names))])
    };
    let listed = json!({"v:\"example.com/a\"": {}, "v:\"example.com/b\"": {}});
    let fields = json!({"f:metadata": {"f:finalizers": listed}});
    let both = with_finalizers(&["example.com/a", "example.com/b"]);
    let one = [("/metadata/finalizers", json!(["example.com/a"]))];
    for (options, whole) in [
        (server_side(), served(&both, "Apply", fields.clone())),
        (json!({}), served_client_side(&both, fields)),
    ] {
        let live = edited(&whole, &one);
        let report = diff(options.clone(), &with_finalizers(&[]), &live);
        assert_has(&says(&report, Code::RemovalsUnknown), &["is listed"]);
        let with_more = edited(&both, &[("/data", json!({"new": "1"}))]);
        assert!(doubts(&diff(options, &with_more, &live)).is_empty());
    }
}

#[test]
fn a_listed_map_that_live_lacks_casts_doubt_even_if_it_held_only_empty_maps() {
    let security = "/spec/template/spec/containers/0/securityContext";
    let before = edited(&web(), &[(security, json!({"capabilities": {}}))]);
    let name = &web()["spec"]["template"]["spec"]["containers"][0]["name"];
    let container = json!({".": {}, "f:securityContext": {".": {}, "f:capabilities": {}}});
    let containers = json!({format!("k:{{\"name\":{name}}}"): container});
    let fields = json!({"f:spec": {"f:template": {"f:spec": {"f:containers": containers}}}});
    let live = edited(
        &served_client_side(&before, fields),
        &[(security, Value::Null), ("/status", json!({"replicas": 2}))],
    );
    let said = says(&diff(json!({}), &web(), &live), Code::RemovalsUnknown);
    assert_has(&said, &["securityContext is listed"]);
}

#[test]
fn managed_fields_that_cannot_be_read_are_named() {
    let fields = json!({"f:data": {"f:a": {}, "f:b": {}}});
    let live = served(
        &config_map("a", json!({"a": "1", "b": "1"})),
        "Apply",
        fields.clone(),
    );
    let desired = config_map("a", json!({"a": "1"}));
    assert_eq!(
        only(diff(server_side(), &desired, &live)).status,
        Status::Modified
    );
    for (pointer, value) in [
        ("/0/fieldsV1", Value::Null),
        ("/0/fieldsV1", json!(fields.to_string())),
        ("/0/fieldsV1", json!({"data": {"b": {}}})),
        ("/0/fieldsV1/f:data", json!({"f_b": {}})),
        ("/0/fieldsV1/f:data", json!("…")),
        ("/0/fieldsType", json!("FieldsV2")),
        ("/0/operation", Value::Null),
        ("/0/manager", Value::Null),
        ("/0/fieldsV1", json!({})),
        ("/0", json!("ci")),
    ] {
        let damaged = edited(
            &live,
            &[(&format!("/metadata/managedFields{pointer}"), value)],
        );
        let said = says(
            &diff(server_side(), &desired, &damaged),
            Code::RemovalsUnknown,
        );
        assert_has(&said, &["cannot be read"]);
    }
}
