use kubedelta::{Code, Status};
use serde_json::{Value, json};

use super::*;

const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

fn synced(sync_options: &[&str]) -> Value {
    json!({"config": application(sync_options), "prune": true, "objects": true})
}

#[test]
fn replace_drops_what_others_added_and_force_recreates() {
    let manifest = config_map("a", json!({"k": "1"}));
    let live = edited_by_hand(&by_argocd(&manifest, "shop"), "added", "2");
    assert!(!diff(synced(&[]), &manifest, &live).changed);
    let resource = only(diff(synced(&["Replace=true"]), &manifest, &live));
    assert_eq!(paths(&resource.changes), [".data.added"]);

    let forced = |image, options| annotated(&job(image), SYNC_OPTIONS, options);
    for options in ["Force=true,Replace=true", "Force=true"] {
        let live = by_argocd(&forced("run:1", options), "shop");
        let report = diff(synced(&[]), &forced("run:2", options), &live);
        assert_eq!(
            (report.ok, statuses(&report)),
            (true, vec!["migrate replaced".into()])
        );
    }
}

#[test]
fn a_binding_with_another_role_is_recreated_client_side_only() {
    let binding = |role| {
        json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": "readers", "namespace": "shop"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole",
                "name": role},
        })
    };
    let live = by_argocd(&binding("view"), "shop");
    assert_eq!(
        only(diff(synced(&[]), &binding("edit"), &live)).status,
        Status::Replaced
    );
    assert!(!diff(synced(&["ServerSideApply=true"]), &binding("edit"), &live).ok);
}

#[test]
fn argo_cd_prunes_only_what_it_tracks() {
    let [stays, goes, others, copy] =
        ["stays", "goes", "others", "copy"].map(|name| config_map(name, json!({})));
    let spared = annotated(
        &config_map("spared", json!({})),
        SYNC_OPTIONS,
        "Prune=false",
    );
    let live = json!([
        by_argocd(&stays, "shop"),
        by_argocd(&goes, "shop"),
        by_argocd(&spared, "shop"),
        by_argocd(&others, "other"),
        annotated(
            &copy,
            "argocd.argoproj.io/tracking-id",
            "shop:/ConfigMap:shop/goes"
        ),
        config_map("bystander", json!({})),
    ]);
    assert_eq!(
        statuses(&diff(synced(&[]), &stays, &live)),
        ["stays unchanged", "goes pruned"]
    );
    // Only Argo CD 3.4 and later read the Application's own option.
    let report = diff(synced(&["Prune=false"]), &stays, &live);
    assert_eq!(statuses(&report), ["stays unchanged", "goes pruned"]);
    assert_has(
        &says(&report, Code::UnsupportedSetting),
        &["warning", "3.4"],
    );
}

#[test]
fn an_object_moves_between_applications_unless_that_is_to_fail() {
    let manifest = config_map("a", json!({}));
    let live = by_argocd(&manifest, "other");
    let report = diff(synced(&[]), &manifest, &live);
    assert_has(&says(&report, Code::ResourceMoved), &["other", "shop"]);
    assert_eq!(
        only(report).changes[0].after,
        Some(json!("shop:/ConfigMap:shop/a"))
    );
    let report = diff(synced(&["FailOnSharedResource=true"]), &manifest, &live);
    assert_has(&says(&report, Code::DeployRefused), &["error"]);
}

#[test]
fn the_tracking_label_wins_over_the_charts() {
    const INSTANCE: &str = "app.kubernetes.io/instance";
    let manifest = labelled(&config_map("a", json!({})), INSTANCE, "release");
    let live = applied(&labelled(&manifest, INSTANCE, "shop"));
    let live = owned(&live, "argocd-controller", "Update", &live);
    assert!(!diff(json!({}), &manifest, &live).changed);
    assert!(!diff(synced(&[]), &manifest, &live).changed);

    let settings = json!({"kind": "ConfigMap", "metadata": {"name": "argocd-cm"},
        "data": {"application.resourceTrackingMethod": "label",
            "application.instanceLabelKey": "app"}});
    let options = json!({"config": [application(&[]), settings], "objects": true});
    let created = only(diff(options, &manifest, &json!([])))
        .predicted
        .unwrap();
    assert_eq!(
        created["metadata"]["labels"],
        json!({INSTANCE: "release", "app": "shop"})
    );
}

#[test]
fn kubectls_own_migration_runs_whatever_argo_cd_is_told() {
    let [old, new] = [json!({"k": "1", "x": "2"}), json!({"k": "1"})].map(|it| config_map("a", it));
    let options = synced(&["ServerSideApply=true", "ClientSideApplyMigration=false"]);
    assert_eq!(
        paths(&only(diff(options, &new, &by_argocd(&old, "shop"))).changes),
        [".data.x"]
    );

    let live = edited_by_hand(&by_argocd(&new, "shop"), "x", "2");
    let mut options = synced(&["ServerSideApply=true"]);
    assert!(!diff(options.clone(), &new, &live).changed);
    let key = "argocd.argoproj.io/client-side-apply-migration-manager";
    options["config"] = annotated(&options["config"], key, "kubectl-edit");
    assert_eq!(
        paths(&only(diff(options, &new, &live)).changes),
        [".data.x"]
    );
}

#[test]
fn rules_are_read_as_argo_cd_reads_them() {
    let manifest = config_map("a", json!({"k": "1"}));
    let live = edited_by_hand(&by_argocd(&manifest, "shop"), "k", "2");
    let with_rule = |name: &str, sync_options| {
        let mut options = synced(sync_options);
        let rule = json!({"kind": "ConfigMap", "name": name, "jsonPointers": ["/data"]});
        options["config"]["spec"]["ignoreDifferences"] = json!([rule]);
        diff(options, &manifest, &live)
    };
    assert!(with_rule("*", &[]).changed);
    assert_eq!(
        all_with(&with_rule("a", &[]), Code::IgnoredButApplied).len(),
        1
    );
    let respected = with_rule("a", &["RespectIgnoreDifferences=true"]);
    assert_eq!(
        (
            respected.changed,
            all_with(&respected, Code::IgnoredButApplied).len()
        ),
        (false, 0)
    );

    let settings = json!({"kind": "ConfigMap", "metadata": {"name": "argocd-cm"},
        "data": {"resource.customizations.ignoreDifferences.all": "jqpathexpressions: [.data]"}});
    assert!(!diff(json!({"config": settings}), &manifest, &live).changed);
}

#[test]
fn the_annotations_that_argo_cd_hides_are_masked() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}});
    let [old, new] =
        ["first-token", "second-token"].map(|it| annotated(&secret, "example.com/token", it));
    let settings = json!({"kind": "ConfigMap", "metadata": {"name": "argocd-cm"},
        "data": {"resource.sensitive.mask.annotations": "other, example.com/token"}});
    let report = diff(
        json!({"config": settings, "objects": true}),
        &new,
        &applied(&old),
    );
    assert_eq!(statuses(&report), ["db modified"]);
    assert!(!serde_json::to_string(&report).unwrap().contains("-token"));
}

#[test]
fn the_later_of_two_sources_wins() {
    let [first, last] = ["1", "2"].map(|value| config_map("a", json!({"k": value})));
    let report = diff(
        synced(&[]),
        &json!([first, last]),
        &by_argocd(&last, "shop"),
    );
    assert!(!report.changed);
    assert_has(&says(&report, Code::DuplicateResource), &["warning"]);
}
