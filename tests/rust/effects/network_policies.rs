//! NetworkPolicies as traffic gained and lost.

use serde_json::{Value, json};

use super::{NONE, effects, list, object, open_topics, upgrade_in, upgrade_with, workload};

fn policy(name: &str, selector: Value, mut spec: Value) -> Value {
    spec["podSelector"] = json!({"matchLabels": selector});
    object(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        name,
        json!({"spec": spec}),
    )
}

fn admits(rule: Value) -> Value {
    policy("rules", json!({"app": "web"}), json!({"ingress": [rule]}))
}

fn from(cidrs: &[&str]) -> Value {
    admits(json!({"from": Vec::from_iter(cidrs.iter().map(|it| json!({"ipBlock": {"cidr": it}})))}))
}

fn deny_all() -> Value {
    policy("deny", json!({}), json!({}))
}

fn web() -> Value {
    workload(
        "Deployment",
        json!({}),
        json!({"containers": [{"ports": [{"name": "http", "containerPort": 8080}]}]}),
    )
}

#[track_caller]
fn traffic(state: &[Value], previous: &[Value], desired: &[Value]) -> Vec<String> {
    let mut found = effects(&upgrade_in(state, previous, desired));
    found.retain(|it| it.contains(" exposes: ") || it.contains(" isolates: "));
    found
}

#[track_caller]
fn edit(old: Value, new: Value) -> Vec<String> {
    traffic(&[web()], &[old], &[new])
}

#[test]
fn an_emptied_rule_admits_everything_and_no_rule_admits_nothing() {
    let old = from(&["10.0.0.0/8"]);
    assert_eq!(
        edit(old.clone(), from(&[])),
        ["rules exposes: ingress to Deployment web from anywhere"]
    );
    assert_eq!(
        traffic(&[], std::slice::from_ref(&old), &[from(&[])]),
        ["rules exposes: ingress to pods with app=web from anywhere"]
    );
    let closed = policy("rules", json!({"app": "web"}), json!({"ingress": []}));
    assert_eq!(
        edit(old.clone(), closed),
        ["rules isolates: ingress to Deployment web from 10.0.0.0/8"]
    );
    assert_eq!(
        edit(from(&[]), old),
        ["rules isolates: ingress to Deployment web from anywhere, except from 10.0.0.0/8"]
    );
}

#[test]
fn rules_that_are_only_rewritten_change_no_traffic() {
    let on = |ports| admits(json!({"ports": ports}));
    let peer = |peer| admits(json!({"from": [peer]}));
    let in_shop = json!({"matchLabels": {"kubernetes.io/metadata.name": "shop"}});
    let listed = json!({"matchExpressions": [{"key": "a", "operator": "In", "values": ["b"]}]});
    for (one, other) in [
        (from(&["10.0.0.0/8"]), from(&["10.128.0.0/9", "10.0.0.0/9"])),
        (
            from(&["10.0.0.0/9"]),
            peer(json!({"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.128.0.0/9"]}})),
        ),
        (
            on(json!([{"port": 80, "endPort": 81}])),
            on(json!([{"port": 81}, {"port": 80, "protocol": "TCP"}])),
        ),
        (on(json!([{"port": "http"}])), on(json!([{"port": 8080}]))),
        (
            peer(json!({"podSelector": {"matchLabels": {"a": "b"}}})),
            peer(json!({"podSelector": listed, "namespaceSelector": in_shop})),
        ),
    ] {
        assert_eq!(edit(one.clone(), other.clone()), NONE, "{other}");
        assert_eq!(edit(other, one.clone()), NONE, "{one}");
    }
}

#[test]
fn one_peer_that_becomes_two_admits_more() {
    let (pods, namespaces) = (
        json!({"matchLabels": {"app": "api"}}),
        json!({"matchLabels": {"team": "a"}}),
    );
    let ports = json!([{"port": 80}]);
    let both = admits(
        json!({"from": [{"podSelector": pods, "namespaceSelector": namespaces}], "ports": ports}),
    );
    let either = admits(
        json!({"from": [{"podSelector": pods}, {"namespaceSelector": namespaces}], "ports": ports}),
    );
    assert_eq!(
        edit(both, either),
        [
            "rules exposes: ingress to Deployment web from all pods in namespaces with team=a on TCP 80",
            "rules exposes: ingress to Deployment web from pods with app=api on TCP 80",
        ]
    );
}

#[test]
fn the_other_policies_of_the_same_pods_count() {
    let (narrow, wide) = ([from(&["10.1.0.0/16"])], [from(&["10.0.0.0/8"])]);
    let open = policy("open", json!({}), json!({"ingress": [{}]}));
    assert_eq!(traffic(&[web(), open], &narrow, &wide), NONE);

    // Alone, a new policy takes traffic away. Beside a default-deny, it adds some.
    let whole = list("networking.k8s.io/v1", "NetworkPolicy", &[]);
    assert!(traffic(&[web()], &[], &wide)[0].starts_with("rules isolates"));
    assert_eq!(
        open_topics(&upgrade_in(&[web()], &[], &wide), "exposes"),
        ["state"]
    );
    assert_eq!(
        open_topics(&upgrade_in(&[web(), whole], &[], &wide), "exposes"),
        NONE
    );
    let state = [web(), deny_all()];
    assert_eq!(
        traffic(&state, &[], &wide),
        ["rules exposes: ingress to Deployment web from 10.0.0.0/8"]
    );
    assert_eq!(
        traffic(&state, &wide, &[]),
        ["rules isolates: ingress to Deployment web from 10.0.0.0/8"]
    );
}

#[test]
fn a_deleted_default_deny_exposes_the_pods_that_have_no_other_policy() {
    assert_eq!(
        traffic(&[web()], &[deny_all()], &[]),
        ["deny exposes: ingress to all pods from anywhere"]
    );
    assert_eq!(
        traffic(&[web(), from(&["10.0.0.0/8"])], &[deny_all()], &[]),
        ["deny exposes: ingress to any other pod from anywhere"]
    );
    let both = policy(
        "deny",
        json!({}),
        json!({"policyTypes": ["Ingress", "Egress"]}),
    );
    assert_eq!(
        edit(deny_all(), both),
        ["deny isolates: egress from all pods to anywhere"]
    );
}

#[test]
fn pods_that_come_or_go_with_their_policy_gain_and_lose_nothing() {
    let application = [web(), from(&["10.0.0.0/8"])];
    assert_eq!(traffic(&[], &[], &application), NONE);
    assert_eq!(traffic(&[], &application, &[]), NONE);
    let workloads = ["Deployment", "StatefulSet", "DaemonSet"].map(|it| list("apps/v1", it, &[]));
    let no_pods = [&workloads[..], &[list("v1", "Pod", &[])]].concat();
    assert_eq!(traffic(&no_pods, &[], &application[1..]), NONE);
}

#[test]
fn a_changed_label_counts_unless_the_policy_follows_it() {
    let pods = |name: &str, version: &str| {
        let mut pods = web();
        pods["metadata"]["name"] = name.into();
        pods["spec"]["template"]["metadata"]["labels"][name] = version.into();
        pods
    };
    let rules = |own, peer| {
        policy(
            "rules",
            json!({"db": own}),
            json!({"ingress": [{"from": [{"podSelector": {"matchLabels": {"api": peer}}}]}]}),
        )
    };
    let old = [pods("db", "1"), pods("api", "1"), rules("1", "1")];
    assert_eq!(
        traffic(
            &[],
            &old,
            &[pods("db", "2"), pods("api", "2"), rules("2", "2")]
        ),
        NONE
    );
    assert_eq!(
        traffic(
            &[],
            &old,
            &[pods("db", "2"), pods("api", "1"), rules("1", "1")]
        ),
        ["rules exposes: ingress to Deployment db from anywhere"]
    );
    assert_eq!(
        traffic(
            &[],
            &old,
            &[pods("db", "1"), pods("api", "2"), rules("1", "1")]
        ),
        ["rules isolates: ingress to Deployment db from Deployment api"]
    );
}

#[test]
fn a_masked_range_is_not_named() {
    let options =
        json!({"mask": [{"kind": "NetworkPolicy", "jsonPointers": ["/spec/ingress/0/from"]}]});
    let report = upgrade_with(
        options,
        &[from(&["10.0.0.0/8"])],
        &[from(&["172.16.0.0/12"])],
    );
    assert_eq!(
        effects(&report),
        ["rules exposes: (masked)", "rules isolates: (masked)"]
    );
}

#[test]
fn rules_that_are_too_many_to_compare_close_both_gates() {
    let many = |first: usize| {
        let ports = Vec::from_iter((first..first + 2000).map(|it| json!({"port": it})));
        admits(json!({"ports": ports}))
    };
    let found = edit(many(1), many(3000));
    assert!(
        found.len() == 2 && found.iter().all(|it| it.ends_with("too many to compare")),
        "{found:?}"
    );
}

#[test]
fn a_namespace_comes_and_goes_with_its_labels() {
    let rules =
        admits(json!({"from": [{"namespaceSelector": {"matchLabels": {"trusted": "yes"}}}]}));
    let with = |trusted: &str, version: &str| {
        let labels = json!({"trusted": trusted, "version": version});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab", "labels": labels}});
        [rules.clone(), namespace]
    };
    assert_eq!(
        traffic(&[], &with("no", "1"), &with("yes", "1")),
        [
            "rules exposes: ingress from namespace lab, whose labels now match NetworkPolicy shop/rules"
        ]
    );
    assert!(traffic(&[], &with("yes", "1"), &with("no", "1"))[0].starts_with("rules isolates: "));
    assert_eq!(traffic(&[], &with("yes", "1"), &with("yes", "2")), NONE);
}

#[test]
fn a_named_port_that_moves_leaves_a_policy_with_its_number_behind() {
    let mut moved = web();
    moved["spec"]["template"]["spec"]["containers"][0]["ports"][0]["containerPort"] = 9090.into();
    let under = |port: Value| {
        let policy = [admits(json!({"ports": [{"port": port}]}))];
        traffic(&policy, &[web()], std::slice::from_ref(&moved))
    };
    assert_eq!(
        under(8080.into()),
        ["web isolates: its port http moves to TCP 9090, which no policy admits"]
    );
    assert!(!under("http".into()).iter().any(|it| it.contains("moves")));
    assert_eq!(under(5432.into()), NONE);
}

#[test]
fn a_port_name_that_the_pods_lack_admits_nothing() {
    let on = |ports: &[&str]| {
        admits(json!({"ports": Vec::from_iter(ports.iter().map(|it| json!({"port": it})))}))
    };
    assert_eq!(edit(on(&["http"]), on(&["http", "metrics"])), NONE);
}
