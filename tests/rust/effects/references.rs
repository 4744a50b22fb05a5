use std::slice::from_ref;

use serde_json::{Value, json};

use super::{NONE, effects, object, upgrade, upgrade_with, workload};
use crate::support::{config_map, diff};

fn reader(container: Value, volume: Value) -> Value {
    let mut pod = json!({"containers": [container]});
    if let Value::Object(mut volume) = volume {
        volume.insert("name".into(), "files".into());
        pod["volumes"] = json!([volume]);
    }
    workload("Deployment", json!({}), pod)
}

fn variable(key: &str, optional: bool) -> Value {
    let source = json!({"name": "conf", "key": key, "optional": optional});
    json!({"env": [{"name": "A", "valueFrom": {"configMapKeyRef": source}}]})
}

fn mount(sub_path: &str) -> Value {
    json!({"volumeMounts": [{"name": "files", "mountPath": "/etc/x", "subPath": sub_path}]})
}

fn conf(value: &str) -> Value {
    config_map("conf", json!({"changes": value, "stays": "1"}))
}

#[test]
fn configuration_is_stale_only_where_a_changed_key_is_read_at_the_start() {
    let whole = json!({"configMap": {"name": "conf"}});
    let items = json!([{"key": "changes", "path": "a/b"}, {"key": "stays", "path": "changes"}]);
    let projected =
        json!({"projected": {"sources": [{"configMap": {"name": "conf", "items": items}}]}});
    let all = json!([{"configMapRef": {"name": "conf"}}]);
    let overridden = json!({"envFrom": all, "env": [{"name": "changes", "value": "x"}]});
    for (container, volume, expected) in [
        (variable("changes", false), Value::Null, Some("env")),
        (variable("stays", false), Value::Null, None),
        (json!({"envFrom": all}), Value::Null, Some("envFrom")),
        (
            json!({"envFrom": [{"secretRef": {"name": "conf"}}]}),
            Value::Null,
            None,
        ),
        (overridden, Value::Null, None),
        (mount("changes"), whole.clone(), Some("subPath")),
        (mount("stays"), whole.clone(), None),
        (mount(""), whole, None),
        (mount("a"), projected.clone(), Some("subPath")),
        (mount("changes"), projected, None),
    ] {
        let web = reader(container, volume);
        let expected =
            expected.map(|how| format!("web stale-config: ConfigMap conf, read through {how}"));
        assert_eq!(
            upgrade(&[web.clone(), conf("1")], &[web.clone(), conf("2")]),
            Vec::from_iter(expected),
            "{web}"
        );
    }
}

#[test]
fn pods_that_restart_or_do_not_run_are_never_stale() {
    let old = reader(variable("changes", false), Value::Null);
    let mut new = old.clone();
    new["spec"]["template"]["spec"]["hostname"] = "new".into();
    let after = |new: &Value| upgrade(&[old.clone(), conf("1")], &[new.clone(), conf("2")]);
    assert_eq!(after(&new), ["web restarts: 1 pod"]);
    new["spec"]["paused"] = true.into();
    assert_eq!(
        after(&new),
        ["web stale-config: ConfigMap conf, read through env"]
    );
    new["spec"]["replicas"] = 0.into();
    assert_eq!(after(&new), ["web scales: 1 → 0"]);
}

#[test]
fn a_secret_is_compared_as_it_is_stored() {
    let web = reader(
        json!({"envFrom": [{"secretRef": {"name": "key"}}]}),
        Value::Null,
    );
    let with = |content| [web.clone(), object("v1", "Secret", "key", content)];
    let old = with(json!({"data": {"a": "b25l"}}));
    assert_eq!(
        upgrade(&old, &with(json!({"stringData": {"a": "one"}}))),
        NONE
    );
    assert_eq!(
        upgrade(&old, &with(json!({"stringData": {"a": "two"}}))),
        ["web stale-config: Secret key, read through envFrom"]
    );
}

#[test]
fn an_optional_source_that_comes_or_goes_is_stale_and_a_needed_one_dangles() {
    let [needs, may_read] = [false, true].map(|it| reader(variable("stays", it), Value::Null));
    let stale = "web stale-config: ConfigMap conf, read through env";
    let deleted = "conf deletes: it has no manifest";
    let (without, with) = ([may_read.clone()], [may_read, conf("1")]);
    assert_eq!(upgrade(&with, &without), [stale, deleted]);
    assert_eq!(upgrade(&without, &with), [stale]);
    let (without, with) = ([needs.clone()], [needs, conf("1")]);
    assert_eq!(
        upgrade(&with, &without),
        ["web dangling: needs ConfigMap conf", deleted]
    );
    assert_eq!(upgrade(&without, &with), NONE);
}

#[test]
fn each_sort_of_referrer_dangles() {
    let rbac = "rbac.authorization.k8s.io/v1";
    let service = object(
        "v1",
        "Service",
        "gone",
        json!({"spec": {"ports": [{"port": 80}]}}),
    );
    let [secret, account, claim] = ["Secret", "ServiceAccount", "PersistentVolumeClaim"]
        .map(|kind| object("v1", kind, "gone", json!({})));
    let role = object(rbac, "Role", "gone", json!({}));
    let pod = |pod| workload("DaemonSet", json!({}), pod);
    let ingress = |spec| {
        object(
            "networking.k8s.io/v1",
            "Ingress",
            "web",
            json!({"spec": spec}),
        )
    };
    let backend = |name| json!({"service": {"name": name, "port": {"number": 80}}});
    let binding = json!({"roleRef": {"kind": "Role", "name": "gone"},
        "subjects": [{"kind": "ServiceAccount", "name": "gone"}]});
    let binding = object(rbac, "RoleBinding", "web", binding);
    let webhook = json!({"name": "a.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "shop", "name": "gone"}}});
    let webhooks = object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        "web",
        json!({"webhooks": [webhook]}),
    );
    let route = json!({"spec": {"rules": [{"backendRefs": [{"name": "gone"}]}]}});
    let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend("gone")}]);
    for (referrer, target, expected) in [
        (
            pod(json!({"imagePullSecrets": [{"name": "gone"}]})),
            &secret,
            "Secret gone",
        ),
        (
            pod(json!({"serviceAccount": "gone"})),
            &account,
            "ServiceAccount gone",
        ),
        (
            reader(json!({}), json!({"secret": {"secretName": "gone"}})),
            &secret,
            "Secret gone",
        ),
        (
            reader(
                json!({}),
                json!({"persistentVolumeClaim": {"claimName": "gone"}}),
            ),
            &claim,
            "PersistentVolumeClaim gone",
        ),
        (
            workload("StatefulSet", json!({"serviceName": "gone"}), json!({})),
            &service,
            "Service gone",
        ),
        (
            ingress(json!({"rules": [{"http": {"paths": paths}}]})),
            &service,
            "Service gone",
        ),
        (
            ingress(json!({"defaultBackend": backend("other"), "tls": [{"secretName": "gone"}]})),
            &secret,
            "Secret gone",
        ),
        (
            object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", route),
            &service,
            "Service gone",
        ),
        (webhooks, &service, "Service shop/gone"),
        (binding.clone(), &role, "Role gone"),
        (binding, &account, "ServiceAccount gone"),
    ] {
        let kept = [referrer.clone()];
        let found = upgrade(&[referrer.clone(), target.clone()], &kept);
        assert_eq!(found[0], format!("web dangling: needs {expected}"));

        let mut elsewhere = target.clone();
        elsewhere["metadata"]["namespace"] = "other".into();
        let found = upgrade(&[referrer, elsewhere], &kept);
        assert!(found.iter().all(|it| it.starts_with("gone ")), "{found:?}");
    }
}

#[test]
fn a_reference_that_leaves_dangles_only_while_the_old_pods_stay() {
    let old = [reader(variable("stays", false), Value::Null), conf("1")];
    let mut new = reader(json!({}), Value::Null);
    assert_eq!(upgrade(&old, from_ref(&new))[0], "web restarts: 1 pod");
    new["spec"]["paused"] = true.into();
    assert_eq!(
        upgrade(&old, &[new])[0],
        "web dangling: its old pods need ConfigMap conf"
    );
}

#[test]
fn a_job_that_has_finished_needs_nothing() {
    let mut container = variable("stays", false);
    container["name"] = "app".into();
    container["image"] = "app:1".into();
    let pod = json!({"restartPolicy": "Never", "containers": [container]});
    let job = object(
        "batch/v1",
        "Job",
        "once",
        json!({"spec": {"template": {"spec": pod}}}),
    );
    let dangles = |status| {
        let mut live = job.clone();
        live["status"] = status;
        let report = diff(json!({"prune": true}), &job, &json!([live, conf("1")]));
        effects(&report).contains(&"once dangling: needs ConfigMap conf".into())
    };
    assert!(dangles(json!({"active": 1})));
    assert!(!dangles(
        json!({"conditions": [{"type": "Complete", "status": "True"}]})
    ));
}

#[test]
fn a_change_that_is_refused_makes_nothing_stale() {
    let web = reader(variable("changes", false), Value::Null);
    let [old, new] = ["1", "2"].map(|value| {
        let mut immutable = conf(value);
        immutable["immutable"] = true.into();
        [web.clone(), immutable]
    });
    let report = upgrade_with(json!({}), &old, &new);
    assert!(!report.ok);
    assert_eq!(effects(&report), NONE);
}
