//! `dangling` for keys, ports, objects that never existed, and referrers outside the deploy.

use serde_json::{Value, json};

use super::{
    NONE, effects, list, object, open_topics, upgrade, upgrade_in, upgrade_with, with_code,
    workload,
};
use crate::support::{config_map, diff};

fn reader(source: &str, name: &str, key: &str) -> Value {
    let variable = json!({"name": "A", "valueFrom": {source: {"name": name, "key": key}}});
    workload(
        "Deployment",
        json!({}),
        json!({"containers": [{"env": [variable]}]}),
    )
}

fn dangling(state: &[Value], previous: &[Value], desired: &[Value]) -> Vec<String> {
    with_code("dangling", effects(&upgrade_in(state, previous, desired)))
}

fn of_gateway_api(kind: &str, name: &str, spec: Value) -> Value {
    object(
        "gateway.networking.k8s.io/v1",
        kind,
        name,
        json!({"spec": spec}),
    )
}

fn no_secrets() -> [Value; 1] {
    [list("v1", "Secret", &[])]
}

#[test]
fn a_key_dangles_when_it_goes_or_never_was() {
    let web = reader("configMapKeyRef", "conf", "mode");
    let with = |data| [web.clone(), config_map("conf", data)];
    let (old, new) = (
        with(json!({"mode": "a", "x": "b"})),
        with(json!({"x": "b"})),
    );
    assert_eq!(
        dangling(&[], &old, &new),
        ["web dangling: needs key mode of ConfigMap conf, which this deploy removes"]
    );
    assert_eq!(
        dangling(&[], &[], &new),
        ["web dangling: needs key mode of ConfigMap conf, which does not exist"]
    );
    assert_eq!(
        dangling(&[], &new, &with(json!({"y": "b"}))),
        NONE,
        "it was broken before"
    );
    assert_eq!(
        dangling(&[], &[], &with(json!({}))),
        NONE,
        "an empty one is there to be filled in"
    );

    let mut binary = with(json!({"x": "b"}));
    binary[1]["binaryData"] = json!({"mode": "YQ=="});
    assert_eq!(dangling(&[], &old, &binary).len(), 1);
    let volume = json!({"name": "v", "configMap": {"name": "conf", "items": [{"key": "mode", "path": "m"}]}});
    binary[0] = workload("Deployment", json!({}), json!({"volumes": [volume]}));
    assert_eq!(dangling(&[], &old, &binary), NONE);
    assert_eq!(
        dangling(&[], &old, &[binary[0].clone(), new[1].clone()]).len(),
        1
    );
}

#[test]
fn a_key_that_the_apply_leaves_in_place_does_not_dangle() {
    let live = config_map("conf", json!({"mode": "set by another", "x": "1"}));
    let desired = json!([
        reader("configMapKeyRef", "conf", "mode"),
        config_map("conf", json!({"x": "2"}))
    ]);
    assert_eq!(effects(&diff(json!({}), &desired, &json!([live]))), NONE);
}

#[test]
fn a_port_dangles_for_each_sort_of_caller() {
    let service = |name, port| {
        object(
            "v1",
            "Service",
            "api",
            json!({"spec": {"ports": [{"name": name, "port": port}]}}),
        )
    };
    let ingress = |port| {
        let spec = json!({"defaultBackend": {"service": {"name": "api", "port": port}}});
        object(
            "networking.k8s.io/v1",
            "Ingress",
            "web",
            json!({"spec": spec}),
        )
    };
    let route = json!({"spec": {"rules": [{"backendRefs": [{"name": "api", "port": 443}]}]}});
    let webhook = json!({"name": "a.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "shop", "name": "api"}}});
    let (admission, webhooks) = (
        "admissionregistration.k8s.io/v1",
        json!({"webhooks": [webhook]}),
    );
    for (referrer, after, expected) in [
        (
            ingress(json!({"number": 443})),
            service("https", 8443),
            "443 of Service api",
        ),
        (
            ingress(json!({"name": "https"})),
            service("tls", 443),
            "https of Service api",
        ),
        (
            object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", route),
            service("https", 8443),
            "443 of Service api",
        ),
        (
            object(admission, "MutatingWebhookConfiguration", "web", webhooks),
            service("https", 8443),
            "443 of Service shop/api",
        ),
    ] {
        let found = upgrade(
            &[referrer.clone(), service("https", 443)],
            &[referrer, after],
        );
        assert_eq!(
            found,
            [format!(
                "web dangling: needs port {expected}, which this deploy removes"
            )]
        );
    }
    let by_name = ingress(json!({"name": "https"}));
    assert_eq!(
        upgrade(
            &[by_name.clone(), service("https", 443)],
            &[by_name, service("https", 8443)]
        ),
        NONE
    );
}

#[test]
fn an_object_that_never_existed_dangles_only_where_a_list_proves_it() {
    let web = [reader("secretKeyRef", "token", "a")];
    assert_eq!(
        dangling(&no_secrets(), &[], &web),
        ["web dangling: needs Secret token, which does not exist"]
    );
    let unproven = upgrade_in(&[], &[], &web);
    assert_eq!(effects(&unproven), NONE);
    assert_eq!(open_topics(&unproven, "dangling"), ["state"]);

    let token = |key: &str| {
        [object(
            "v1",
            "Secret",
            "token",
            json!({"data": {key: "YQ=="}}),
        )]
    };
    let there = upgrade_in(&token("a"), &[], &web);
    assert!(effects(&there).is_empty() && open_topics(&there, "dangling").is_empty());
    assert_eq!(
        dangling(&token("b"), &[], &web),
        ["web dangling: needs key a of Secret token, which does not exist"]
    );
}

#[test]
fn an_old_broken_reference_dangles_only_when_new_pods_meet_it() {
    let old = [reader("secretKeyRef", "token", "a")];
    let mut new = old.clone();
    new[0]["metadata"]["labels"] = json!({"version": "2"});
    assert_eq!(dangling(&no_secrets(), &old, &new), NONE);
    new[0]["spec"]["template"]["spec"]["hostname"] = "new".into();
    assert_eq!(dangling(&no_secrets(), &old, &new).len(), 1);
    assert_eq!(open_topics(&upgrade_in(&[], &old, &new), "dangling"), NONE);
}

#[test]
fn what_a_controller_creates_does_not_dangle() {
    let web = reader("secretKeyRef", "token", "a");
    let secret = object("v1", "Secret", "token", json!({"data": {"a": "YQ=="}}));
    for (api_version, kind, name, spec) in [
        (
            "cert-manager.io/v1",
            "Certificate",
            "other",
            json!({"secretName": "token"}),
        ),
        (
            "external-secrets.io/v1",
            "ExternalSecret",
            "token",
            json!({}),
        ),
        (
            "external-secrets.io/v1",
            "ExternalSecret",
            "other",
            json!({"target": {"name": "token"}}),
        ),
        ("bitnami.com/v1alpha1", "SealedSecret", "token", json!({})),
    ] {
        let desired = [
            web.clone(),
            object(api_version, kind, name, json!({"spec": spec})),
        ];
        let report = upgrade_in(&no_secrets(), &[], &desired);
        assert!(
            effects(&report).is_empty() && open_topics(&report, "dangling").is_empty(),
            "{kind}"
        );
        assert_eq!(
            dangling(&[], &[web.clone(), secret.clone()], &desired),
            NONE,
            "{kind} takes over"
        );
    }
    let for_another = object(
        "cert-manager.io/v1",
        "Certificate",
        "token",
        json!({"spec": {"secretName": "tokne"}}),
    );
    assert_eq!(dangling(&no_secrets(), &[], &[web, for_another]).len(), 1);

    let claim = json!({"metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let volume = |claim| json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]});
    let set = workload(
        "StatefulSet",
        json!({"volumeClaimTemplates": [claim]}),
        volume("overridden"),
    );
    let no_claims = [list("v1", "PersistentVolumeClaim", &[])];
    let found = |claim| {
        dangling(
            &no_claims,
            &[],
            &[set.clone(), workload("DaemonSet", json!({}), volume(claim))],
        )
    };
    assert_eq!(found("data-web-0"), NONE);
    assert_eq!(found("logs-web-0").len(), 1);
}

#[test]
fn the_work_of_a_hook_or_an_operator_is_unknown() {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
    let hook = json!({"metadata": {"annotations": {"helm.sh/hook": "pre-install,pre-upgrade"}}, "spec": {"template": {"spec": pod}}});
    let role =
        json!({"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]});
    let check = |other: Value| {
        let desired = json!([reader("secretKeyRef", "db-app", "a"), other]);
        let (live, state) = (json!([]), json!(no_secrets()));
        let deploy = kubedelta::Deploy::new(&desired)
            .with_live(&live)
            .with_cluster_state(&state);
        let report = crate::support::differ(json!({"deployer": "helm3", "prune": false}))
            .diff_deploy(&deploy);
        (
            with_code("dangling", effects(&report)).len(),
            open_topics(&report, "dangling"),
        )
    };
    for other in [
        object("batch/v1", "Job", "setup", hook),
        object("postgresql.cnpg.io/v1", "Cluster", "db", json!({})),
        object("rbac.authorization.k8s.io/v1", "Role", "controller", role),
    ] {
        assert_eq!(check(other), (0, vec!["state".to_owned()]));
    }
    assert_eq!(
        check(object(
            "monitoring.coreos.com/v1",
            "ServiceMonitor",
            "db",
            json!({})
        )),
        (1, Vec::new())
    );
}

#[test]
fn a_referrer_outside_the_deploy_is_named_on_what_it_loses() {
    let outsider = reader("configMapKeyRef", "conf", "mode");
    let mut replica_set = outsider.clone();
    replica_set["kind"] = "ReplicaSet".into();
    replica_set["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}]);
    let (state, old) = (
        [outsider, replica_set],
        [config_map("conf", json!({"mode": "a"}))],
    );
    let needs = "conf dangling: Deployment web, outside this deploy, needs";
    assert_eq!(
        dangling(&state, &old, &[]),
        [format!("{needs} ConfigMap conf")]
    );
    assert_eq!(
        dangling(&state, &old, &[config_map("conf", json!({"other": "a"}))]),
        [format!(
            "{needs} key mode of ConfigMap conf, which this deploy removes"
        )]
    );
}

#[test]
fn a_masked_key_is_not_named() {
    let options = json!({"mask": [{"kind": "Deployment", "jsonPointers": ["/spec/template/spec/containers/0/env"]}]});
    let with = |data| {
        [
            reader("configMapKeyRef", "conf", "hidden-key"),
            config_map("conf", data),
        ]
    };
    let report = upgrade_with(options, &with(json!({"hidden-key": "a"})), &with(json!({})));
    assert_eq!(
        with_code("dangling", effects(&report)),
        ["web dangling: (masked)"]
    );
}

#[test]
fn a_hook_dangles_if_what_it_needs_is_created_after_it() {
    let dangling_in = |events: &str, has_config: bool| {
        let container =
            json!({"name": "a", "image": "a", "envFrom": [{"configMapRef": {"name": "conf"}}]});
        let pod = json!({"restartPolicy": "Never", "containers": [container]});
        let hook = json!({"metadata": {"annotations": {"helm.sh/hook": events}}, "spec": {"template": {"spec": pod}}});
        let desired = [
            config_map("conf", json!({})),
            object("batch/v1", "Job", "migrate", hook),
        ];
        let previous = &desired[..usize::from(has_config)];
        with_code(
            "dangling",
            effects(&upgrade_with(
                json!({"deployer": "helm3"}),
                previous,
                &desired,
            )),
        )
    };
    assert_eq!(
        dangling_in("pre-install,pre-upgrade", false),
        ["migrate dangling: needs ConfigMap conf, which is created only after this hook has run"]
    );
    assert_eq!(dangling_in("pre-install,pre-upgrade", true), NONE);
    assert_eq!(dangling_in("post-install,post-upgrade", false), NONE);
}

#[test]
fn a_class_a_gateway_or_a_scale_target_dangles_when_it_is_pruned() {
    let web = workload(
        "Deployment",
        json!({}),
        json!({"priorityClassName": "high"}),
    );
    let class = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
        "metadata": {"name": "high"}, "value": 1});
    let route = of_gateway_api(
        "HTTPRoute",
        "route",
        json!({"parentRefs": [{"name": "edge"}]}),
    );
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"spec": {"scaleTargetRef": target, "maxReplicas": 3}});
    let autoscaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", spec);
    for (referrer, needed, expected) in [
        (&web, &class, "web dangling: needs PriorityClass high"),
        (
            &route,
            &of_gateway_api("Gateway", "edge", json!({})),
            "route dangling: needs Gateway edge",
        ),
        (&autoscaler, &web, "scaler dangling: needs Deployment web"),
    ] {
        let both = [referrer.clone(), needed.clone()];
        assert_eq!(dangling(&[], &both, &both[..1]), [expected]);
    }
}

#[test]
fn a_generated_secret_goes_with_its_source_and_has_the_keys_that_it_names() {
    let external = |spec| {
        object(
            "external-secrets.io/v1",
            "ExternalSecret",
            "db",
            json!({"spec": spec}),
        )
    };
    let fetching =
        |key: &str| external(json!({"data": [{"secretKey": key, "remoteRef": {"key": "db"}}]}));
    let sealed = |key: &str| {
        let spec = json!({"spec": {"encryptedData": {key: "AgB"}}});
        object("bitnami.com/v1alpha1", "SealedSecret", "db", spec)
    };
    let web = || reader("secretKeyRef", "db", "url");
    for source in [&fetching as &dyn Fn(&str) -> Value, &sealed] {
        let old = [web(), source("url")];
        assert_eq!(dangling(&[], &[], &old), NONE);
        assert_eq!(
            dangling(&[], &old, &[web()]),
            ["web dangling: needs Secret db"]
        );
        assert_eq!(
            dangling(&[], &old, &[web(), source("uri")]),
            ["web dangling: needs key url of Secret db, which this deploy removes"]
        );
        assert_eq!(
            dangling(&[], &[], &[web(), source("uri")]),
            ["web dangling: needs key url of Secret db, which does not exist"]
        );
    }
    let old = [web(), fetching("url")];
    for successor in [
        sealed("url"),
        external(json!({"dataFrom": [{"extract": {"key": "db"}}]})),
        external(json!({"target": {"template": {"data": {"url": "{{ .host }}"}}}})),
    ] {
        assert_eq!(dangling(&[], &old, &[web(), successor]), NONE);
    }
    let orphaning = external(json!({"target": {"creationPolicy": "Orphan"}}));
    assert_eq!(dangling(&[], &[web(), orphaning], &[web()]), NONE);
}

#[test]
fn a_hook_cannot_read_a_key_that_is_added_after_it() {
    let mut job = reader("configMapKeyRef", "conf", "url");
    let mut template = job["spec"]["template"].take();
    template["spec"]["restartPolicy"] = "Never".into();
    let dangling_in = |event: &str| {
        let metadata = json!({"annotations": {"helm.sh/hook": event}});
        let job = json!({"metadata": metadata, "spec": {"template": template}});
        let desired = [
            object("batch/v1", "Job", "migrate", job),
            config_map("conf", json!({"a": "1", "url": "2"})),
        ];
        let previous = [config_map("conf", json!({"a": "1"}))];
        let report = upgrade_with(json!({"deployer": "helm4"}), &previous, &desired);
        with_code("dangling", effects(&report))
    };
    assert_eq!(
        dangling_in("pre-upgrade"),
        [
            "migrate dangling: needs key url of ConfigMap conf, which is added only after this hook has run"
        ]
    );
    assert_eq!(dangling_in("post-upgrade"), NONE);
}

#[test]
fn a_new_reference_to_a_class_dangles_only_if_the_state_proves_it_absent() {
    let spec = json!({"ingressClassName": "typo", "defaultBackend": {"resource": {"kind": "Bucket", "name": "a"}}});
    let ingress = object(
        "networking.k8s.io/v1",
        "Ingress",
        "web",
        json!({"spec": spec}),
    );
    let spec = json!({"storageClassName": "typo", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = object("v1", "PersistentVolumeClaim", "web", json!({"spec": spec}));
    for (referrer, group, kind) in [
        (ingress, "networking.k8s.io/v1", "IngressClass"),
        (claim, "storage.k8s.io/v1", "StorageClass"),
    ] {
        let (state, referrer) = ([list(group, kind, &[])], [referrer]);
        assert_eq!(
            dangling(&state, &[], &referrer),
            [format!(
                "web dangling: needs {kind} typo, which does not exist"
            )]
        );
        assert_eq!(dangling(&state, &referrer, &referrer), NONE);
        assert_eq!(
            open_topics(&upgrade_in(&[], &[], &referrer), "dangling"),
            NONE
        );
    }
}

#[test]
fn a_route_needs_its_listener_and_a_rollout_its_configuration() {
    let with_listener = |name: &str| {
        [
            of_gateway_api("Gateway", "edge", json!({"listeners": [{"name": name}]})),
            of_gateway_api(
                "HTTPRoute",
                "web",
                json!({"parentRefs": [{"name": "edge", "sectionName": "https"}]}),
            ),
        ]
    };
    assert_eq!(
        dangling(&[], &with_listener("https"), &with_listener("tls")),
        ["web dangling: needs listener https of Gateway edge, which this deploy removes"]
    );

    let spec = reader("configMapKeyRef", "conf", "mode")["spec"].take();
    let rollout = object(
        "argoproj.io/v1alpha1",
        "Rollout",
        "web",
        json!({"spec": spec}),
    );
    let old = [rollout, config_map("conf", json!({"mode": "a"}))];
    assert_eq!(
        dangling(&[], &old, &old[..1]),
        ["web dangling: needs ConfigMap conf"]
    );
}

#[test]
fn a_helm_release_needs_its_source_its_values_and_what_it_depends_on() {
    let release = |name, spec| {
        object(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            name,
            json!({"spec": spec}),
        )
    };
    let web = release(
        "web",
        json!({"chartRef": {"kind": "OCIRepository", "name": "chart"}, "dependsOn": [{"name": "db"}],
        "valuesFrom": [{"kind": "ConfigMap", "name": "values"}, {"kind": "ConfigMap", "name": "more", "optional": true}]}),
    );
    let old = [
        web,
        object(
            "source.toolkit.fluxcd.io/v1",
            "OCIRepository",
            "chart",
            json!({}),
        ),
        release("db", json!({})),
        config_map("values", json!({})),
        config_map("more", json!({})),
    ];
    assert_eq!(
        dangling(&[], &old, &old[..1]),
        ["OCIRepository chart", "ConfigMap values", "HelmRelease db"]
            .map(|it| format!("web dangling: needs {it}"))
    );
    assert_eq!(
        open_topics(&upgrade_in(&[], &[], &old[..1]), "dangling"),
        ["children"]
    );
}

#[test]
fn a_workload_outside_the_deploy_keeps_the_value_that_it_has_read() {
    let state = [reader("configMapKeyRef", "conf", "mode")];
    let conf = |mode, other| [config_map("conf", json!({"mode": mode, "other": other}))];
    let after = |desired: &[Value]| effects(&upgrade_in(&state, &conf("a", "a"), desired));
    assert_eq!(
        after(&conf("b", "a")),
        ["conf stale-config: read at the start of Deployment web, outside this deploy"]
    );
    assert_eq!(after(&conf("a", "b")), NONE);
}
