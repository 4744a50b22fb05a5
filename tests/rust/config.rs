use kubedelta::{Apply, Code};
use serde_json::{Value, json};

use crate::support::*;

const APPLICATION: &str = "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: shop}
  syncPolicy:
    syncOptions: [ServerSideApply=true, CreateNamespace=true, Teleport=true]
  ignoreDifferences:
    - {group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}
";

fn scaled() -> Value {
    edited(&web(), &[("/spec/replicas", json!(9))])
}

fn annotated(object: &Value, key: &str, value: &str) -> Value {
    edited(object, &[("/metadata/annotations", json!({key: value}))])
}

#[test]
fn an_application_gives_rules_namespace_and_applier() {
    let desired = edited(&web(), &[("/metadata/namespace", Value::Null)]);
    let report = diff(json!({"config": APPLICATION}), &desired, &scaled());
    assert_has(
        &says(&report, Code::UnsupportedSetting),
        &["Application shop", "Teleport=true"],
    );
    let resource = only(report);
    assert_eq!(
        (resource.apply, resource.field_manager.as_deref()),
        (Apply::Server, Some("argocd-controller"))
    );
    assert_has(
        resource.ignored[0].reason.as_ref().unwrap(),
        &["Application shop: ignoreDifferences[0]"],
    );
    assert!(resource.changes.is_empty());
}

#[test]
fn options_win_over_files_and_rules_add_up() {
    let options = json!({"config": [APPLICATION, "formatVersion: 1\nprune: true\nnamespace: other"], "apply": "client",
        "ignoreDifferences": [{"paths": [".metadata.labels"]}]});
    let live = json!([
        annotated(
            &edited(&scaled(), &[("/metadata/labels/tier", json!("x"))]),
            "argocd.argoproj.io/tracking-id",
            "shop:apps/Deployment:shop/web"
        ),
        annotated(
            &config_map("stray", json!({})),
            "argocd.argoproj.io/tracking-id",
            "shop:/ConfigMap:shop/stray"
        ),
    ]);
    assert_eq!(differ(options.clone()).namespace(), Some("shop"));
    let report = diff(options, &web(), &live);
    assert_eq!(statuses(&report), ["web unchanged", "stray pruned"]);
    assert_eq!(
        (report.resources[0].apply, report.resources[0].ignored.len()),
        (Apply::Client, 2)
    );
    assert_has(
        &options_error(json!({"config": {"source": "o.yaml", "text": "prnue: true"}})),
        &["o.yaml:1", "prnue"],
    );
    assert_has(
        &options_error(json!({"config": "formatVersion: 2"})),
        &["newer"],
    );
}

#[test]
fn annotations_skip_hooks_spare_objects_and_choose_the_apply() {
    let hook = annotated(
        &config_map("hook", json!({})),
        "argocd.argoproj.io/hook",
        "PreSync",
    );
    let nameless = edited(
        &hook,
        &[
            ("/metadata/name", Value::Null),
            ("/metadata/generateName", json!("job-")),
        ],
    );
    let own_way = annotated(
        &web(),
        "argocd.argoproj.io/sync-options",
        "Validate=false, ServerSideApply=true",
    );
    let live = json!([
        own_way,
        hook,
        annotated(
            &config_map("extra", json!({})),
            "argocd.argoproj.io/compare-options",
            "IgnoreExtraneous"
        ),
        annotated(
            &config_map("precious", json!({})),
            "argocd.argoproj.io/sync-options",
            "Prune=false"
        ),
    ]);
    let report = diff(
        json!({"argocdAnnotations": true, "prune": true}),
        &json!([own_way, hook, nameless]),
        &live,
    );
    assert_eq!(
        (all_with(&report, Code::HookSkipped).len(), report.changed),
        (2, true)
    );
    assert_eq!(statuses(&report), ["web unchanged", "extra pruned"]);
    assert_eq!(report.resources[0].apply, Apply::Server);
    let plain = diff(json!({"prune": true}), &json!([own_way, hook]), &live);
    assert_eq!(
        statuses(&plain),
        [
            "web unchanged",
            "hook unchanged",
            "extra pruned",
            "precious pruned"
        ]
    );
}

#[test]
fn argocd_cm_gives_rules_known_types_and_compare_options() {
    let types = "- {field: spec.pod, type: core/v1/PodSpec}\n- {field: spec.steps.wait, type: meta/v1/Duration}\n\
        - {field: spec.size, type: core/Quantity}\n- {field: spec.x, type: core/v1/Nope}";
    let config = config_map(
        "argocd-cm",
        json!({
            "resource.customizations.ignoreDifferences.apps_Deployment": "jsonPointers:\n- /spec/replicas",
            "resource.customizations.ignoreDifferences.all": "jqPathExpressions: [.metadata.labels.tier]",
            "resource.customizations.ignoreDifferences.batch_Job": "jsonPointers: [/spec]",
            "resource.customizations.knownTypeFields.example.com_Gadget": types,
            "resource.customizations": "ConfigMap:\n  ignoreDifferences: |\n    jsonPointers: [/data]",
            "resource.compareoptions": "ignoreAggregatedRoles: true",
            "url": "https://argocd.example.com",
        }),
    );
    let spelt = |cpu: Value, wait: &str, size: &str| {
        gadget(
            json!({"pod": {"containers": [{"name": "a", "resources": {"limits": {"cpu": cpu}}}]},
                "steps": [{"wait": wait}], "size": size}),
        )
    };
    let role = |name: &str, rules: Value| {
        let mut role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
            "metadata": {"name": name}, "rules": rules});
        role["aggregationRule"] = if name == "aggregated" {
            json!({})
        } else {
            Value::Null
        };
        role
    };
    let filled = json!([{"verbs": ["get"]}]);
    let desired = json!([
        web(),
        spelt(json!(0.5), "90s", "1024Mi"),
        config_map("c", json!({"a": "1"})),
        role("aggregated", json!([])),
        role("plain", json!([]))
    ]);
    let drifted = edited(&scaled(), &[("/metadata/labels/tier", json!("x"))]);
    let live = json!([
        drifted,
        spelt(json!("500m"), "1m30s", "1Gi"),
        config_map("c", json!({"a": "2"})),
        role("aggregated", filled.clone()),
        role("plain", filled)
    ]);

    let report = diff(json!({"config": config}), &desired, &live);
    assert_eq!(
        statuses(&report),
        [
            "web unchanged",
            "g unchanged",
            "c unchanged",
            "aggregated unchanged",
            "plain modified"
        ]
    );
    assert_has(&says(&report, Code::UnsupportedSetting), &["core/v1/Nope"]);
    assert!(all_with(&report, Code::RuleUnmatched).is_empty());
    assert!(
        diff(json!({}), &desired, &live)
            .resources
            .iter()
            .all(|resource| !resource.changes.is_empty())
    );
}

#[test]
fn a_helm_release_gives_its_drift_rules() {
    let release = "
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: shop}
spec:
  postRenderers: [{kustomize: {}}]
  driftDetection:
    ignore:
      - {paths: [/spec/replicas], target: {kind: (Deployment|StatefulSet), version: v1, labelSelector: tier=front}}
      - {paths: [''], target: {kind: ConfigMap, name: gen-.*}}
";
    let maps = |value| ["gen-a", "not-gen-a"].map(|name| config_map(name, json!({"a": value})));
    let report = diff(
        json!({"config": release}),
        &json!([web(), maps("1")]),
        &json!([scaled(), maps("2")]),
    );
    assert_eq!(
        statuses(&report),
        ["web unchanged", "gen-a unchanged", "not-gen-a modified"]
    );
    assert_has(&says(&report, Code::UnsupportedSetting), &["postRenderers"]);
}

#[test]
fn an_application_applies_client_side_unless_it_says_otherwise() {
    let plain = APPLICATION
        .replace("ServerSideApply=true, ", "")
        .replace(", Replace=true", "")
        .replace(", Teleport=true", "");
    let report = diff(
        json!({"config": [plain, plain.replace("namespace: shop", "namespace: other")]}),
        &web(),
        &web(),
    );
    let resource = only(report);
    assert_eq!(
        (resource.apply, resource.field_manager.as_deref()),
        (Apply::Client, Some("argocd-controller"))
    );
}

#[test]
fn a_bare_list_of_rules_is_configuration_too() {
    assert!(
        !diff(
            json!({"config": "- {group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}"}),
            &web(),
            &scaled()
        )
        .changed
    );
}
