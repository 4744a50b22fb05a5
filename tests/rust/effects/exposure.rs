//! `exposes` for the ways into the cluster, `unreachable` for an address, and `privileges`.

use std::slice::from_ref;

use serde_json::{Value, json};

use super::{NONE, effects, object, open_topics, upgrade, upgrade_with, with_code, workload};
use crate::support::diff;

fn service(kind: &str, mut spec: Value) -> [Value; 1] {
    spec["type"] = kind.into();
    spec.as_object_mut()
        .unwrap()
        .entry("ports")
        .or_insert(json!([{"name": "a", "port": 80}]));
    [object("v1", "Service", "web", json!({"spec": spec}))]
}

#[test]
fn a_service_opens_and_closes_with_its_type() {
    let [inside, node_port, balanced] =
        ["ClusterIP", "NodePort", "LoadBalancer"].map(|it| service(it, json!({})));
    assert_eq!(upgrade(&[], &inside), NONE);
    for old in [&[][..], &inside, &node_port] {
        assert_eq!(
            upgrade(old, &balanced),
            ["web exposes: TCP 80 through a load balancer"]
        );
    }
    assert_eq!(
        upgrade(&inside, &node_port),
        ["web exposes: TCP 80 through node ports"]
    );
    assert_eq!(
        upgrade(&node_port, &inside),
        ["web unreachable: it gives up its node ports"]
    );
    assert_eq!(
        upgrade(&balanced, &node_port),
        ["web unreachable: it gives up its load balancer's address"]
    );
    assert_eq!(with_code("unreachable", upgrade(&balanced, &[])).len(), 1);
    let two = service(
        "LoadBalancer",
        json!({"ports": [{"name": "a", "port": 80}, {"name": "b", "port": 22}]}),
    );
    assert_eq!(
        upgrade(&balanced, &two),
        ["web exposes: TCP 22 through a load balancer"]
    );
    let external = service("ClusterIP", json!({"externalIPs": ["192.0.2.1"]}));
    assert_eq!(
        upgrade(&inside, &external),
        ["web exposes: TCP 80 at 192.0.2.1"]
    );
    assert_eq!(
        upgrade(&external, &inside),
        ["web unreachable: it gives up the external IP 192.0.2.1"]
    );

    let mut live = balanced[0].clone();
    live["status"] = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}});
    assert_eq!(
        effects(&diff(json!({}), &inside[0], &live)),
        ["web unreachable: it gives up its load balancer's address 192.0.2.7"]
    );
}

#[test]
fn a_load_balancer_that_admits_more_sources_exposes() {
    let from =
        |ranges: &[&str]| service("LoadBalancer", json!({"loadBalancerSourceRanges": ranges}));
    let old = from(&["10.0.0.0/9", "10.128.0.0/9"]);
    assert_eq!(upgrade(&old, &from(&["10.0.0.0/8"])), NONE);
    assert_eq!(
        upgrade(&old, &from(&["10.0.0.0/7"])),
        ["web exposes: traffic from 10.0.0.0/7"]
    );
    assert_eq!(
        upgrade(&old, &from(&[])),
        ["web exposes: traffic from anywhere"]
    );
    assert_eq!(upgrade(&from(&[]), &old), NONE);
    let mut internal = from(&[]);
    internal[0]["metadata"]["annotations"] =
        json!({"networking.gke.io/load-balancer-type": "Internal"});
    assert_eq!(
        with_code("exposes", upgrade(&internal, &from(&[]))),
        ["web exposes: its load balancer is no longer internal"]
    );
}

fn ingress(host: &str, path: &str, backend: &str) -> [Value; 1] {
    let path = json!({"path": path, "pathType": "Prefix", "backend": {"service": {"name": backend, "port": {"number": 80}}}});
    let spec = json!({"rules": [{"host": host, "http": {"paths": [path]}}]});
    [object(
        "networking.k8s.io/v1",
        "Ingress",
        "web",
        json!({"spec": spec}),
    )]
}

#[test]
fn an_ingress_exposes_the_requests_that_it_did_not_send_there() {
    let old = ingress("*.example.com", "/api", "api");
    assert_eq!(
        upgrade(&[], &old),
        ["web exposes: *.example.com/api to api"]
    );
    assert_eq!(
        upgrade(&old, &ingress("a.example.com", "/api/v1/", "api")),
        NONE
    );
    for new in [
        ingress("*.example.com", "/", "api"),
        ingress("*.example.com", "/apis", "api"),
        ingress("example.org", "/api", "api"),
        ingress("*.example.com", "/api", "admin"),
    ] {
        assert_eq!(
            with_code("exposes", upgrade(&old, &new)).len(),
            1,
            "{}",
            new[0]
        );
    }
}

#[test]
fn a_route_exposes_through_new_gateways_hosts_and_paths() {
    let route = |gateway, hosts: &[&str], path| {
        let rule =
            json!({"matches": [{"path": {"value": path}}], "backendRefs": [{"name": "api"}]});
        let spec = json!({"parentRefs": [{"name": gateway}], "hostnames": hosts, "rules": [rule]});
        [object(
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "web",
            json!({"spec": spec}),
        )]
    };
    let old = route("inner", &["a.test"], "/v1");
    assert_eq!(
        upgrade(&old, &route("public", &["a.test"], "/v1")),
        ["web exposes: a.test through Gateway public"]
    );
    assert_eq!(
        upgrade(&old, &route("inner", &[], "/v1")),
        ["web exposes: any host"]
    );
    assert_eq!(
        upgrade(&old, &route("inner", &["a.test"], "/")),
        ["web exposes: / to api"]
    );
    assert_eq!(
        upgrade(&old, &route("inner", &["a.test"], "/v1/users")),
        NONE
    );
}

#[test]
fn a_masked_host_is_not_named_even_where_it_stays() {
    let options = json!({"mask": [{"kind": "Ingress", "jsonPointers": ["/spec/rules/0/host"]}]});
    let report = upgrade_with(
        options,
        &ingress("hidden.test", "/a", "api"),
        &ingress("hidden.test", "/b", "api"),
    );
    assert_eq!(effects(&report), ["web exposes: (masked)"]);
}

#[test]
fn a_gate_on_traffic_closes_when_deletions_were_not_looked_for() {
    let report = diff(json!({}), &service("ClusterIP", json!({}))[0], &json!([]));
    for code in ["exposes", "isolates", "unreachable"] {
        assert_eq!(open_topics(&report, code), ["deletions"]);
    }
    assert_eq!(open_topics(&report, "privileges"), NONE);
}

#[test]
fn pods_have_privileges_when_they_gain_what_the_baseline_forbids() {
    let with = |pod| workload("DaemonSet", json!({}), pod);
    let host_path =
        |name, path| with(json!({"volumes": [{"name": name, "hostPath": {"path": path}}]}));
    let context = |context| with(json!({"containers": [{"securityContext": context}]}));
    let gained =
        |old: &Value, new: &Value| with_code("privileges", upgrade(from_ref(old), from_ref(new)));
    let plain = with(json!({}));
    for (new, expected) in [
        (context(json!({"privileged": true})), "privileged"),
        (
            context(json!({"capabilities": {"add": ["CHOWN", "SYS_ADMIN"]}})),
            "capability SYS_ADMIN",
        ),
        (with(json!({"hostNetwork": true})), "hostNetwork"),
        (host_path("logs", "/var/log"), "hostPath /var/log"),
    ] {
        let expected = [format!("web privileges: {expected}")];
        assert_eq!(gained(&plain, &new), expected);
        assert_eq!(upgrade(&[], from_ref(&new)), expected);
        assert_eq!(gained(&new, &plain), NONE);
    }
    let logs = host_path("logs", "/var/log");
    assert_eq!(gained(&logs, &host_path("renamed", "/var/log/")), NONE);
    assert_eq!(
        gained(&logs, &host_path("logs", "/")),
        ["web privileges: hostPath /"]
    );
    assert_eq!(gained(&plain, &context(json!({"runAsUser": 0}))), NONE);
}

#[test]
fn a_route_exposes_when_it_drops_a_condition() {
    let route = |condition: Value| {
        let rule = json!({"matches": [condition], "backendRefs": [{"name": "web"}]});
        let spec = json!({"spec": {"parentRefs": [{"name": "edge"}], "rules": [rule]}});
        [object(
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "route",
            spec,
        )]
    };
    let wide = route(json!({"method": "GET"}));
    let narrow = route(json!({"method": "GET", "headers": [{"name": "x-staff", "value": "1"}]}));
    assert_eq!(upgrade(&narrow, &wide), ["route exposes: / to web"]);
    assert_eq!(upgrade(&wide, &narrow), NONE);
}

#[test]
fn a_second_privileged_container_is_a_gain() {
    let with = |init: bool, app: bool| {
        let context = |privileged| json!({"privileged": privileged});
        let pod = json!({"initContainers": [{"name": "init", "image": "a", "securityContext": context(init)}],
            "containers": [{"securityContext": context(app)}]});
        [workload("Deployment", json!({}), pod)]
    };
    let gained = |new: [Value; 1]| with_code("privileges", upgrade(&with(true, false), &new));
    assert_eq!(gained(with(true, true)), ["web privileges: privileged"]);
    assert_eq!(gained(with(false, true)), NONE);
}

#[test]
fn a_load_balancer_that_is_internal_by_default_is_made_public() {
    let old = service("LoadBalancer", json!({}));
    let mut new = old.clone();
    new[0]["metadata"]["annotations"] =
        json!({"service.beta.kubernetes.io/aws-load-balancer-scheme": "internet-facing"});
    assert_eq!(
        upgrade(&old, &new),
        ["web exposes: its load balancer is no longer internal"]
    );
}

#[test]
fn a_custom_resource_with_a_pod_template_gains_privileges_too() {
    let rollout = |pod| {
        let spec = workload("Deployment", json!({}), pod)["spec"].take();
        [object(
            "argoproj.io/v1alpha1",
            "Rollout",
            "web",
            json!({"spec": spec}),
        )]
    };
    assert_eq!(
        upgrade(&rollout(json!({})), &rollout(json!({"hostPID": true}))),
        ["web privileges: hostPID"]
    );
}
