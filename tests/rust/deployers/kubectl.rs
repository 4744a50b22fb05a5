use kubedelta::{Code, Status};
use serde_json::{Value, json};

use super::*;

fn by_kubectl(manifest: &Value) -> Value {
    let live = applied(manifest);
    owned(&live, "kubectl-client-side-apply", "Update", &live)
}

#[test]
fn kubectl_migrates_under_any_name_and_a_bare_request_does_not() {
    let [old, new] = [json!({"k": "1", "x": "2"}), json!({"k": "1"})].map(|it| config_map("a", it));
    let mut options = json!({"apply": "server", "fieldManager": "ci"});
    let report = diff(options.clone(), &new, &by_kubectl(&old));
    assert_has(&says(&report, Code::StrandedField), &[".data.x"]);
    assert_eq!(only(report).deployer, None);
    options["deployer"] = "kubectl".into();
    assert_eq!(
        paths(&only(diff(options, &new, &by_kubectl(&old))).changes),
        [".data.x"]
    );
}

#[test]
fn the_map_that_held_last_applied_is_not_stranded() {
    let manifest = config_map("a", json!({"k": "1"}));
    let mut live = annotated(&by_kubectl(&manifest), "revision", "1");
    let annotations = json!({"metadata": {"annotations": {"revision": "1"}}});
    live = owned(&live, "controller", "Update", &annotations);
    live["metadata"]["managedFields"][0]["fieldsV1"]["f:metadata"]["f:annotations"]["."] =
        json!({});
    let report = diff(
        json!({"deployer": "kubectl", "apply": "server"}),
        &manifest,
        &live,
    );
    assert_eq!(
        only(report)
            .diagnostics
            .iter()
            .find(|it| it.code == Code::StrandedField),
        None
    );
}

#[test]
fn a_conflict_is_an_error_without_force() {
    let manifest = config_map("a", json!({"k": "1"}));
    let live = edited_by_hand(&owned(&manifest, "ci", "Apply", &manifest), "k", "2");
    for (force, severity) in [(true, "warning"), (false, "error")] {
        let report = diff(json!({"forceConflicts": force}), &manifest, &live);
        assert_has(
            &says(&report, Code::ApplyConflict),
            &[severity, "kubectl-edit"],
        );
    }
}

#[test]
fn another_tools_key_that_leaves_a_plain_manifest_is_a_removal() {
    let manifest = labelled(&config_map("a", json!({})), "app", "shop");
    for key in [
        "applyset.kubernetes.io/part-of",
        "kustomize.toolkit.fluxcd.io/name",
    ] {
        let live = applied(&labelled(&manifest, key, "x"));
        assert_eq!(
            only(diff(json!({}), &manifest, &live)).status,
            Status::Modified,
            "{key}"
        );
    }
}

#[test]
fn an_object_that_was_only_created_does_not_say_what_left() {
    let [old, new] = [json!({"k": "1", "x": "2"}), json!({"k": "1"})].map(|it| config_map("a", it));
    let live = owned(&old, "kubectl-create", "Update", &old);
    assert_has(
        &says(&diff(json!({}), &new, &live), Code::RemovalsUnknown),
        &["last-applied"],
    );
    assert_has(
        &says(&deploy(json!({}), &new, &live, &old), Code::StrandedField),
        &[".data.x"],
    );
}

#[test]
fn an_apply_with_no_time_came_after_the_one_that_set_the_values() {
    let [old, new] = [json!({"k": "1", "x": "2"}), json!({"k": "1"})].map(|it| config_map("a", it));
    let live = owned(
        &owned(&old, "former", "Apply", &old),
        "current",
        "Apply",
        &new,
    );
    let live = edited(&live, &[("/metadata/managedFields/1/time", Value::Null)]);
    assert_eq!(
        only(diff(json!({}), &new, &live)).field_manager.as_deref(),
        Some("current")
    );
}

#[test]
fn a_scale_by_hand_is_unmanaged_but_an_autoscalers_and_a_restart_are_not() {
    let manifest = edited(&web(), &[("/spec/replicas", Value::Null)]);
    let restart = json!({"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"});
    let live = edited(
        &owned(&manifest, "ci", "Apply", &manifest),
        &[
            ("/spec/replicas", json!(5)),
            ("/spec/template/metadata/annotations", restart.clone()),
        ],
    );
    let part = json!({"spec": {"template": {"metadata": {"annotations": restart}}}});
    let live = owned(&live, "kubectl-rollout", "Update", &part);
    assert_eq!(
        paths(&only(diff(json!({}), &manifest, &live)).unmanaged),
        [".spec.replicas"]
    );

    let autoscaler = json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
    });
    assert_eq!(
        only(diff(json!({}), &manifest, &json!([live, autoscaler]))).unmanaged,
        []
    );
}

#[test]
fn a_selector_prunes_what_kubectl_applied_in_the_manifests_namespaces() {
    let member = |object: Value| labelled(&object, "set", "shop");
    let [stays, goes, unapplied] =
        ["stays", "goes", "unapplied"].map(|name| member(config_map(name, json!({}))));
    let elsewhere = edited(&goes, &[("/metadata/namespace", json!("other"))]);
    let live = json!([
        applied(&stays),
        applied(&goes),
        unapplied,
        applied(&elsewhere),
        applied(&member(gadget(json!({}))))
    ]);
    let report = diff(
        json!({"selector": "set=shop", "prune": true}),
        &stays,
        &live,
    );
    assert_eq!(
        statuses(&report),
        ["stays unchanged", "goes pruned", "g pruned"]
    );
    assert_has(
        &says(&report, Code::UnsupportedSetting),
        &["--prune-allowlist"],
    );
}

#[test]
fn selector_and_applyset_are_checked() {
    for (options, error) in [
        (json!({"selector": "a in b"}), "selector"),
        (
            json!({"applyset": "gadgets.example.com/g"}),
            "configmap/NAME",
        ),
        (json!({"selector": "a", "applyset": "b"}), "not both"),
        (json!({"selector": "a", "deployer": "flux"}), "kubectl's"),
    ] {
        assert_has(&options_error(options), &[error]);
    }
}

#[test]
fn a_move_to_another_api_version_is_noted() {
    let old = gadget(json!({"size": 1}));
    let in_v2 = |object: &Value| edited(object, &[("/apiVersion", json!("example.com/v2"))]);
    let report = diff(json!({}), &in_v2(&old), &in_v2(&applied(&old)));
    assert!(!report.changed);
    assert_has(
        &says(&report, Code::VersionMismatch),
        &["info", "from example.com/v1 to example.com/v2"],
    );
    assert!(
        all_with(
            &diff(json!({}), &old, &applied(&old)),
            Code::VersionMismatch
        )
        .is_empty()
    );
}
