use kubedelta::{Apply, Cause, Code, Deploy, Deployer, Op, Status, limits};
use serde_json::{Value, json};

use super::*;

fn helm(version: &str) -> Value {
    json!({"deployer": version, "release": "shop", "namespace": "shop"})
}

#[test]
fn helm_3_removes_what_its_last_manifest_had_whoever_owns_it_now() {
    let old = config_map("a", json!({"kept": "1", "dropped": "2"}));
    let live = edited_by_hand(&by_helm_3(&old), "dropped", "3");
    let new = config_map("a", json!({"kept": "1"}));
    let records = json!({"kind": "List", "items": [record(1, "deployed", &[old])]});

    let resource = only(deploy(json!({}), &new, &live, &records));
    assert_eq!(resource.deployer, Some(Deployer::Helm3));
    assert_eq!(paths(&resource.changes), [".data.dropped"]);

    // A dry run that someone made with kubectl knows nothing of Helm's manifest.
    let with_dry_run = Deploy::new(&new)
        .with_live(&live)
        .with_dry_run(&live)
        .with_previous(&records);
    let resource = only(differ(json!({})).diff_deploy(&with_dry_run));
    assert_eq!(paths(&resource.changes), [".data.dropped"]);

    let report = diff(json!({}), &new, &live);
    assert_has(
        &says(&report, Code::RemovalsUnknown),
        &["warning", "previous"],
    );
    assert_has(&says(&report, Code::DeletionsUnknown), &["Helm"]);
}

#[test]
fn a_record_among_the_live_objects_is_the_base_but_prunes_only_if_its_release_is_named() {
    let [old, new] = [json!({"k": "1", "x": "2"}), json!({"k": "1"})].map(|it| config_map("a", it));
    let other = config_map("other", json!({}));
    let live = json!([
        edited_by_hand(&by_helm_3(&old), "x", "3"),
        by_helm_3(&other),
        record(1, "deployed", &[old, other]),
    ]);
    assert_eq!(statuses(&diff(json!({}), &new, &live)), ["a modified"]);
    assert_eq!(
        statuses(&diff(helm("helm3"), &new, &live)),
        ["a modified", "other pruned"]
    );
}

#[test]
fn helm_deletes_what_left_unless_it_is_to_be_kept_even_from_another_release() {
    let [stays, goes, moved] = ["stays", "goes", "moved"].map(|name| config_map(name, json!({})));
    let kept = annotated(
        &config_map("kept", json!({})),
        "helm.sh/resource-policy",
        "keep",
    );
    let live = json!([
        by_helm_3(&stays),
        by_helm_3(&goes),
        by_helm_3(&kept),
        annotated(&by_helm_3(&moved), "meta.helm.sh/release-name", "other"),
        config_map("bystander", json!({})),
    ]);
    let previous = record(1, "deployed", &[stays.clone(), goes, kept, moved]);
    let report = deploy(json!({"prune": true}), &stays, &live, &previous);
    assert_eq!(
        statuses(&report),
        ["stays unchanged", "goes pruned", "moved pruned"]
    );
    assert_has(
        &says(&report, Code::ResourceKept),
        &["shop/kept", "resource-policy"],
    );
    assert_has(&says(&report, Code::ResourceMoved), &["shop/other"]);
}

#[test]
fn helm_upgrades_from_the_deployed_revision_and_not_from_an_unfinished_one() {
    let good = config_map("a", json!({"k": "1"}));
    let bad = config_map("a", json!({"k": "1", "broken": "yes"}));
    let after = |status| {
        let records = json!([
            record(10, status, std::slice::from_ref(&bad)),
            record(9, "deployed", std::slice::from_ref(&good)),
        ]);
        deploy(json!({}), &good, &by_helm_3(&bad), &records)
    };
    assert_eq!(statuses(&after("failed")), ["a unchanged"]);
    assert_has(
        &says(&after("failed"), Code::StrandedField),
        &["revision 10", "revision 9"],
    );
    assert_has(
        &says(&after("pending-upgrade"), Code::DeployRefused),
        &["unfinished"],
    );
}

#[test]
fn helm_refuses_an_object_that_is_not_its_own() {
    let manifest = config_map("a", json!({}));
    let foreign = owned(&manifest, "kubectl-create", "Update", &manifest);
    let report = diff(helm("helm3"), &manifest, &foreign);
    assert_has(
        &says(&report, Code::DeployRefused),
        &["error", "invalid ownership"],
    );

    let mut options = helm("helm3");
    options["config"] = json!({"kind": "HelmFlags", "takeOwnership": true});
    let report = diff(options, &manifest, &foreign);
    assert_eq!(
        (report.ok, statuses(&report)),
        (true, vec!["a modified".into()])
    );
}

#[test]
fn helms_marks_win_over_the_charts_and_are_on_creations_too() {
    let manifest = labelled(
        &config_map("a", json!({})),
        "app.kubernetes.io/managed-by",
        "chart",
    );
    assert!(!diff(json!({}), &manifest, &by_helm_3(&manifest)).changed);
    let mut options = helm("helm4");
    options["objects"] = true.into();
    let created = only(diff(options, &manifest, &json!([])))
        .predicted
        .unwrap();
    assert_eq!(created["metadata"], helm_marked(&manifest)["metadata"]);
}

#[test]
fn helm_3_leaves_drift_in_a_custom_resource() {
    let manifest = gadget(json!({"max": 10, "min": 1}));
    let drifted = by_helm_3(&gadget(json!({"min": 1})));
    let drifted = edited(&drifted, &[("/spec/max", json!(30))]);
    let drifted = labelled(&drifted, "team", "a");
    let live = owned(
        &drifted,
        "kubectl-patch",
        "Update",
        &json!({"spec": {"max": 30}}),
    );
    for report in [
        deploy(json!({}), &manifest, &live, &manifest),
        diff(json!({}), &manifest, &live),
    ] {
        let resource = only(report);
        assert_eq!(resource.status, Status::Unchanged);
        assert_eq!(paths(&resource.unmanaged), [".spec.max"]);
        assert_eq!(resource.unmanaged[0].op, Op::Replace);
    }
    let raised = gadget(json!({"max": 20, "min": 1}));
    let changes = only(deploy(json!({}), &raised, &live, &manifest)).changes;
    assert_eq!(
        (paths(&changes), changes[0].cause),
        (vec![".spec.max"], Cause::Manifest)
    );
}

#[test]
fn helm_4_goes_on_client_side_and_takes_its_fields_along_when_told_not_to() {
    let [old, new] = [json!({"k": "1", "x": "2"}), json!({"k": "1"})].map(|it| config_map("a", it));
    let (live, previous) = (by_helm_3(&old), record(1, "deployed", &[old]));
    for (apply, expected) in [("auto", Apply::Client), ("server", Apply::Server)] {
        let options = json!({"deployer": "helm4", "apply": apply});
        let resource = only(deploy(options, &new, &live, &previous));
        assert_eq!(
            (resource.apply, paths(&resource.changes)),
            (expected, vec![".data.x"])
        );
    }
    assert_has(
        &options_error(json!({"deployer": "helm3", "apply": "server"})),
        &["helm4"],
    );
}

#[test]
fn a_hook_is_replaced_if_it_changed_and_otherwise_only_noted() {
    let hook = |image, events| annotated(&job(image), "helm.sh/hook", events);
    let old = hook("run:1", "pre-upgrade");
    let live = owned(&old, "helm", "Update", &old);
    let report = diff(json!({}), &hook("run:2", "pre-upgrade"), &live);
    assert_eq!(
        (report.ok, statuses(&report)),
        (true, vec!["migrate replaced".into()])
    );
    for (manifest, words) in [
        (old, "has not changed"),
        (hook("run:2", "test"), "does not run"),
    ] {
        let report = diff(json!({}), &manifest, &live);
        assert!(!report.changed);
        assert_has(&says(&report, Code::HookSkipped), &[words]);
    }
}

#[test]
fn an_upgrade_never_applies_the_crds_folder() {
    let crd = |team| {
        let version = json!({"name": "v1", "served": true, "storage": true,
            "schema": {"openAPIV3Schema": {"type": "object"}}});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "gadgets.example.com", "labels": {"team": team}},
            "spec": {"group": "example.com", "scope": "Namespaced", "versions": [version],
                "names": {"kind": "Gadget", "plural": "gadgets"}},
        })
    };
    let from = |path| {
        json!(format!(
            "---\n# Source: {path}\n{}\n",
            crd("new").to_string().replacen('{', "{ ", 1)
        ))
    };
    for (path, status) in [
        ("shop/crds/gadget.yaml", Status::Unchanged),
        ("shop/charts/sub/crds/gadget.yaml", Status::Unchanged),
        ("shop/templates/crds/gadget.yaml", Status::Modified),
    ] {
        let resource = only(diff(helm("helm3"), &from(path), &by_helm_3(&crd("old"))));
        assert_eq!(resource.status, status, "{path}");
    }
}

#[test]
fn a_record_is_bounded_and_its_secrets_stay_masked() {
    let secret = |password| {
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"},
            "stringData": {"password": password}})
    };
    let new = secret("new-password");
    let against = |record: Value| {
        differ(json!({"objects": true})).diff_deploy(&Deploy::new(&new).with_previous(&record))
    };
    let mut dropped = secret("dropped-password");
    dropped["metadata"]["name"] = "old".into();
    let report = against(record(1, "deployed", &[secret("old-password"), dropped]));
    assert_eq!(statuses(&report), ["db modified", "old pruned"]);
    let text = serde_json::to_string(&report).unwrap();
    for value in ["old-password", "new-password", "dropped-password"] {
        assert!(
            !text.contains(value) && !text.contains(&BASE64_STANDARD.encode(value)),
            "{text}"
        );
    }

    let bomb = record_holding(1, "deployed", &vec![b' '; limits::MAX_RELEASE_BYTES + 1]);
    assert_has(&says(&against(bomb), Code::UnreadableInput), &["limit"]);
    let damaged = edited(
        &record(1, "deployed", &[]),
        &[("/data/release", json!("YUdrPQ=="))],
    );
    assert_has(
        &says(&against(damaged), Code::UnreadableInput),
        &["damaged"],
    );
}
