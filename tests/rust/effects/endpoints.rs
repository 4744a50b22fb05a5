//! `unreachable` by a Service's endpoints. `tests/server/test_effects.py` has a controller judge it.

use serde_json::{Value, json};

use super::{NONE, effects, list, object, open_topics, upgrade_in, with_code, workload};

fn service(selector: Value, target: Value) -> Value {
    object(
        "v1",
        "Service",
        "front",
        json!({"spec": {"selector": selector, "ports": [{"port": 80, "targetPort": target}]}}),
    )
}

fn pods(kind: &str, spec: Value, track: &str, port: &str) -> Value {
    let mut web = workload(
        kind,
        spec,
        json!({"containers": [{"ports": [{"name": port, "containerPort": 8080}]}]}),
    );
    web["spec"]["template"]["metadata"]["labels"]["track"] = track.into();
    web
}

fn web(track: &str, port: &str) -> Value {
    pods("Deployment", json!({}), track, port)
}

fn front(track: &str) -> Value {
    service(json!({"app": "web", "track": track}), "http".into())
}

fn unreachable(state: &[Value], previous: &[Value], desired: &[Value]) -> Vec<String> {
    with_code(
        "unreachable",
        effects(&upgrade_in(state, previous, desired)),
    )
}

const NO_PODS: &str =
    "front unreachable: it selected Deployment web, and will select no known pods";

#[test]
fn a_service_is_unreachable_when_it_loses_its_pods_or_their_port() {
    let old = [front("a"), web("a", "http")];
    let after = |desired: &[Value]| unreachable(&[], &old, desired);
    assert_eq!(after(&[front("a"), web("b", "http")]), [NO_PODS]);
    assert_eq!(after(&[front("b"), web("a", "http")]), [NO_PODS]);
    assert_eq!(after(&[front("a")]), [NO_PODS]);
    assert_eq!(
        after(&[
            front("a"),
            pods("Deployment", json!({"replicas": 0}), "a", "http")
        ]),
        [NO_PODS]
    );
    assert_eq!(
        after(&[front("a"), web("a", "api")]),
        ["front unreachable: it will find no port named http for its port 80"]
    );
    assert_eq!(
        after(&[service(json!({}), "http".into()), web("a", "http")]).len(),
        1
    );

    assert_eq!(after(&[front("b"), web("b", "http")]), NONE);
    assert_eq!(
        after(&[front("a"), pods("StatefulSet", json!({}), "a", "http")]),
        NONE
    );
    assert_eq!(
        after(&[service(json!({"app": "web"}), 9090.into()), web("a", "api")]),
        NONE
    );
    let mut rollout = web("a", "http");
    (rollout["apiVersion"], rollout["kind"]) = ("argoproj.io/v1alpha1".into(), "Rollout".into());
    assert_eq!(after(&[front("a"), rollout]), NONE);
    assert_eq!(unreachable(&[], &[], &[front("b"), web("a", "http")]), NONE);
}

#[test]
fn pods_that_are_held_back_keep_their_labels() {
    let set = |track| {
        pods(
            "StatefulSet",
            json!({"updateStrategy": {"type": "OnDelete"}}),
            track,
            "http",
        )
    };
    let now = NO_PODS.replace("Deployment", "StatefulSet");
    assert_eq!(
        unreachable(&[], &[front("a"), set("a")], &[front("b"), set("b")]),
        [now.as_str()]
    );
    assert_eq!(
        unreachable(&[], &[front("a"), set("a")], &[front("a"), set("b")]),
        [format!(
            "{now} once the pods that are held back are replaced"
        )]
    );
}

#[test]
fn a_service_for_one_pod_of_a_stateful_set_goes_with_that_pod() {
    let one = service(
        json!({"statefulset.kubernetes.io/pod-name": "web-1"}),
        80.into(),
    );
    let with = |replicas| {
        [
            one.clone(),
            pods("StatefulSet", json!({"replicas": replicas}), "a", "http"),
        ]
    };
    assert_eq!(unreachable(&[], &with(3), &with(2)), NONE);
    assert_eq!(unreachable(&[], &with(3), &with(1)).len(), 1);
}

#[test]
fn services_and_pods_outside_the_deploy_count() {
    assert_eq!(
        unreachable(&[front("a")], &[web("a", "http")], &[web("b", "http")]),
        [
            "web unreachable: Service front, outside this deploy, selected Deployment web, and will select no known pods"
        ]
    );
    let other = pods("DaemonSet", json!({}), "a", "http");
    assert_eq!(
        unreachable(&[other], &[front("a"), web("a", "http")], &[front("a")]),
        NONE
    );

    let (old, new) = ([front("a")], [front("b")]);
    assert_eq!(
        open_topics(&upgrade_in(&[], &old, &new), "unreachable"),
        ["state"]
    );
    let state = [
        list("apps/v1", "Deployment", &[web("a", "http")]),
        list("apps/v1", "StatefulSet", &[]),
        list("apps/v1", "DaemonSet", &[]),
    ];
    assert_eq!(
        unreachable(&state, &old, &new),
        [NO_PODS.replace("known ", "")]
    );
}

#[test]
fn a_label_that_a_program_sets_on_its_pods_is_believed() {
    let metadata = json!({"labels": {"app": "web", "role": "leader"},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-1"}]});
    let leader = [object(
        "v1",
        "Pod",
        "web-1-x",
        json!({"metadata": metadata}),
    )];
    let with = |selector| [service(selector, 80.into()), web("a", "http")];
    let (old, new) = (with(json!({"app": "web"})), with(json!({"role": "leader"})));
    assert_eq!(unreachable(&leader, &old, &new), NONE);
    assert_eq!(unreachable(&[], &old, &new), [NO_PODS]);
}

#[test]
fn a_load_balancer_exposes_the_pods_that_it_turns_to() {
    let mut admin = web("b", "http");
    admin["metadata"]["name"] = "admin".into();
    let exposed = |kind: &str, own_track, selected| {
        let revision = |own_track, selected| {
            let mut front = front(selected);
            front["spec"]["type"] = kind.into();
            [front, web(own_track, "http"), admin.clone()]
        };
        let report = upgrade_in(&[], &revision("a", "a"), &revision(own_track, selected));
        with_code("exposes", effects(&report))
    };
    assert_eq!(
        exposed("LoadBalancer", "a", "b"),
        ["front exposes: Deployment admin, which it now selects"]
    );
    assert_eq!(exposed("LoadBalancer", "c", "c"), NONE);
    assert_eq!(exposed("ClusterIP", "a", "b"), NONE);
}
