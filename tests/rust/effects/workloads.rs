use std::slice::from_ref;

use serde_json::{Value, json};

use super::{NONE, effects, object, upgrade, upgrade_with, workload};
use crate::support::{applied, diff, edited, only};

fn versioned(kind: &str, spec: Value, version: u32) -> Value {
    workload(kind, spec, json!({"hostname": format!("v{version}")}))
}

fn partitioned(partition: u32) -> Value {
    json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": partition}}})
}

#[test]
fn a_new_template_restarts_the_pods_unless_something_holds_them() {
    let on_delete = json!({"updateStrategy": {"type": "OnDelete"}});
    let recreate = json!({"replicas": 2, "strategy": {"type": "Recreate"}});
    for (kind, spec, expected) in [
        ("Deployment", json!({"replicas": 3}), Some("3 pods")),
        ("Deployment", recreate, Some("2 pods, all at once")),
        ("Deployment", json!({"paused": true}), None),
        ("Deployment", json!({"replicas": 0}), None),
        ("StatefulSet", json!({}), Some("1 pod")),
        (
            "StatefulSet",
            partitioned(1),
            Some("2 pods, from partition 1 up"),
        ),
        ("StatefulSet", partitioned(3), None),
        ("StatefulSet", on_delete.clone(), None),
        ("DaemonSet", json!({}), Some("its pod on each node")),
        ("DaemonSet", on_delete, None),
        ("ReplicaSet", json!({}), None),
    ] {
        let [old, new] = [1, 2].map(|version| versioned(kind, spec.clone(), version));
        let expected = Vec::from_iter(expected.map(|it| format!("web restarts: {it}")));
        assert_eq!(upgrade(&[old], &[new]), expected, "{kind} {spec}");
    }
}

#[test]
fn pods_that_only_come_or_go_do_not_restart() {
    let at = |replicas, version| {
        [versioned(
            "Deployment",
            json!({"replicas": replicas}),
            version,
        )]
    };
    assert_eq!(upgrade(&at(0, 1), &at(2, 2)), ["web scales: 0 → 2"]);
    assert_eq!(upgrade(&at(2, 1), &at(0, 2)), ["web scales: 2 → 0"]);
    assert_eq!(upgrade(&[], &at(2, 1)), NONE);
    assert_eq!(upgrade(&at(2, 1), &[]), ["web deletes: it has no manifest"]);
}

#[test]
fn a_respelt_quantity_restarts_only_a_stateful_set() {
    for (kind, restarts) in [("Deployment", 0), ("DaemonSet", 0), ("StatefulSet", 1)] {
        let [old, new] = ["1Gi", "1073741824"].map(|memory| {
            let container = json!({"resources": {"limits": {"memory": memory}}});
            workload(kind, json!({}), json!({"containers": [container]}))
        });
        assert_eq!(upgrade(&[old], &[new]).len(), restarts, "{kind}");
    }
}

#[test]
fn a_rollout_that_was_held_back_shows_in_the_status() {
    let released = |kind, held: Value, free: Value, updated: u32| {
        let mut live = applied(&versioned(kind, held, 1));
        live["status"] =
            json!({"observedGeneration": 2, "replicas": 3, "updatedReplicas": updated});
        effects(&diff(json!({}), &versioned(kind, free, 1), &live))
    };
    let (paused, resumed) = (
        json!({"replicas": 3, "paused": true}),
        json!({"replicas": 3}),
    );
    assert_eq!(
        released("Deployment", paused.clone(), resumed.clone(), 0),
        ["web restarts: 3 pods, as the paused rollout resumes"]
    );
    assert_eq!(released("Deployment", paused, resumed, 3), NONE);
    assert_eq!(
        released("StatefulSet", partitioned(2), partitioned(1), 1),
        ["web restarts: 1 pod that the strategy held back"]
    );
    assert_eq!(
        released("StatefulSet", partitioned(2), partitioned(0), 3),
        NONE
    );
}

fn cron_job(init: &str, main: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "initContainers": [{"name": "init", "image": init}],
        "containers": [{"name": "app", "image": main}]});
    let spec = json!({"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": pod}}}});
    object("batch/v1", "CronJob", "nightly", json!({"spec": spec}))
}

#[test]
fn an_image_is_named_by_what_differs_and_has_the_path_of_its_change() {
    let old = cron_job("busybox", "registry:5000/app:1.2");
    let new = cron_job("alpine:3", "registry:5000/app:1.3");
    let report = upgrade_with(json!({}), &[old], &[new]);
    assert_eq!(
        effects(&report),
        [
            "nightly image: init busybox → alpine:3",
            "nightly image: app 1.2 → 1.3"
        ]
    );
    let resource = &report.resources[0];
    for effect in &resource.effects {
        assert!(
            resource
                .changes
                .iter()
                .any(|it| Some(&it.path) == effect.path.as_ref())
        );
    }
}

#[test]
fn a_masked_value_is_in_no_message() {
    let rule = json!({"jqPathExpressions": ["..|.containers?[]?|.image"]});
    let (old, new) = (cron_job("a:1", "app:hush1"), cron_job("a:2", "app:hush2"));
    let report = upgrade_with(json!({"mask": [rule]}), &[old], &[new]);
    assert_eq!(
        effects(&report),
        ["nightly image: init 1 → 2", "nightly image: (masked)"]
    );
    assert!(!serde_json::to_string(&report).unwrap().contains("hush"));
}

#[test]
fn a_refused_resource_has_no_effects_and_a_replaced_one_has() {
    let old = versioned("Deployment", json!({"paused": false}), 1);
    let labels = json!({"app": "other"});
    let mut new = edited(
        &old,
        &[
            ("/spec/selector/matchLabels", labels.clone()),
            ("/spec/template/metadata/labels", labels),
        ],
    );
    let refused = upgrade_with(json!({}), from_ref(&old), from_ref(&new));
    assert!(!refused.ok);
    assert_eq!(effects(&refused), NONE);

    new["metadata"]["annotations"] = json!({"kustomize.toolkit.fluxcd.io/force": "enabled"});
    assert_eq!(
        effects(&upgrade_with(json!({"deployer": "flux"}), &[old], &[new])),
        [
            "web deletes: it is created anew",
            "web restarts: all its pods at once"
        ]
    );
}

#[test]
fn an_ignored_field_has_its_effect_unless_the_deployer_has_the_rule() {
    let [live, desired] =
        [5, 2].map(|count| versioned("Deployment", json!({"replicas": count}), 1));
    let rules =
        json!([{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]);
    let plain = diff(json!({"ignoreDifferences": rules}), &desired, &live);
    assert_eq!(effects(&plain), ["web scales: 5 → 2"]);

    let application = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": "shop"}, "spec": {"ignoreDifferences": rules,
            "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}}});
    let respected = only(diff(json!({"config": [application]}), &desired, &live));
    assert_eq!(
        (respected.ignored.len(), respected.effects),
        (1, Vec::new())
    );
}

#[test]
fn a_namesake_in_another_group_is_no_workload() {
    let [old, new] = [1, 2].map(|version| {
        let deployment = versioned("Deployment", json!({"replicas": version}), version);
        edited(&deployment, &[("/apiVersion", json!("example.com/v1"))])
    });
    assert_eq!(upgrade(&[old], &[new]), NONE);
}

#[test]
fn a_workload_whose_namespace_is_pruned_goes_and_does_not_restart() {
    let namespace = object("v1", "Namespace", "shop", json!({}));
    let [old, new] = [1, 2].map(|version| versioned("Deployment", json!({}), version));
    assert_eq!(
        upgrade(&[namespace, old], &[new]),
        [
            "web deletes: it is deleted with its Namespace",
            "anchor deletes: it is deleted with its Namespace",
            "shop loses-data: everything in the namespace is deleted",
            "shop deletes: it has no manifest",
        ]
    );
}

#[test]
fn an_image_that_restarts_nothing_says_why() {
    for (kind, spec, why) in [
        (
            "DaemonSet",
            json!({"updateStrategy": {"type": "OnDelete"}}),
            "only as pods are deleted (OnDelete)",
        ),
        (
            "StatefulSet",
            json!({"updateStrategy": {"rollingUpdate": {"partition": 1}}}),
            "but the partition holds back the running pods",
        ),
        (
            "Deployment",
            json!({"paused": true}),
            "once the paused rollout resumes",
        ),
        (
            "Deployment",
            json!({"replicas": 0}),
            "with no replicas to run it",
        ),
        ("ReplicaSet", json!({}), "only as pods are deleted"),
    ] {
        let with = |image| {
            [workload(
                kind,
                spec.clone(),
                json!({"containers": [{"image": image}]}),
            )]
        };
        assert_eq!(
            upgrade(&with("app:1"), &with("app:2")),
            [format!("web image: app 1 → 2, {why}")]
        );
    }
}
