use kubedelta::{Cause, Code, Deploy, Op, Report};
use serde_json::{Value, json};

use super::*;

fn revisions(options: Value, desired: &Value, previous: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

#[test]
fn two_revisions_show_what_left_under_every_deployer() {
    let app = json!({"name": "app", "image": "app:1"});
    let main = json!([
        deployment(json!([app, {"name": "proxy", "image": "proxy:1"}])),
        config_map("dropped", json!({})),
    ]);
    for deployer in ["auto", "kubectl", "helm3", "helm4", "flux", "argocd"] {
        let report = revisions(json!({"deployer": deployer}), &web(), &main);
        assert_eq!(
            statuses(&report),
            ["web modified", "dropped pruned"],
            "{deployer}"
        );
        let changes = &report.resources[0].changes;
        assert_eq!(
            paths(changes),
            [r#".spec.template.spec.containers[name="proxy"]"#]
        );
        assert_eq!(
            (changes[0].op, changes[0].cause),
            (Op::Remove, Cause::Manifest)
        );
        assert!(!revisions(json!({"deployer": deployer}), &main, &main).changed);
    }
}

#[test]
fn an_empty_cluster_is_not_an_absent_one() {
    let manifest = config_map("a", json!({}));
    let report = deploy(json!({}), &manifest, &json!([]), &manifest);
    assert_eq!(statuses(&report), ["a created"]);
}

#[test]
fn nothing_is_pruned_when_that_is_turned_off_or_excluded() {
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    for options in [json!({"prune": false}), json!({"exclude": [{"name": "b"}]})] {
        assert_eq!(
            statuses(&revisions(options, &a, &json!([a, b]))),
            ["a unchanged"]
        );
    }
    let report = diff(
        json!({"exclude": [{"kind": "ConfigMap", "name": "a"}]}),
        &json!([a, b]),
        &json!([]),
    );
    assert_eq!(statuses(&report), ["b created"]);
    assert_has(
        &options_error(json!({"exclude": [{"paths": [".data"]}]})),
        &["exclude[0]"],
    );
}

#[test]
fn a_previous_manifest_that_cannot_be_read_is_an_error() {
    let manifest = config_map("a", json!({}));
    let report = revisions(json!({}), &manifest, &json!([manifest, "kind: [oops"]));
    assert_has(
        &says(&report, Code::UnreadableInput),
        &["error", "the previous manifests"],
    );
}

#[test]
fn previous_tells_a_deletion_by_hand_from_a_new_field() {
    let manifest = config_map("a", json!({"kept": "1", "lost": "2"}));
    let rest = config_map("a", json!({"kept": "1"}));
    let live = owned(&rest, "ci", "Apply", &rest);
    let cause_after =
        |previous| only(deploy(json!({}), &manifest, &live, previous)).changes[0].cause;
    assert_eq!(cause_after(&manifest), Cause::Drift);
    assert_eq!(cause_after(&rest), Cause::Manifest);
}

#[test]
fn plain_manifests_as_live_get_help_that_names_previous() {
    let report = diff(json!({}), &web(), &web());
    assert_has(
        &says(&report, Code::RemovalsUnknown),
        &["give them as `previous`"],
    );
}

#[test]
fn between_revisions_a_claim_may_grow_if_it_is_bound() {
    let claim = |size| {
        json!({
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"],
                "resources": {"requests": {"storage": size}}},
        })
    };
    let report = revisions(json!({}), &claim("2Gi"), &claim("1Gi"));
    assert_has(
        &says(&report, Code::ImmutableField),
        &["warning", "unless the claim is bound"],
    );
}
