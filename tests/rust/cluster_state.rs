//! The input `clusterState`, given or read from a cluster.

use kubedelta::{Code, Deploy, Purpose, Reply, Report, Request, Slot, Topic};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_typed_list_proves_that_a_namespace_is_absent_in_a_diff_and_in_a_session() {
    let desired = config_map("settings", json!({}));
    let mut session = differ(json!({})).session();
    session.set(Slot::Desired, "", &desired).unwrap();
    for (state, is_refused) in [
        (json!([namespace("bank")]), false),
        (core_list("Namespace", json!([])), true),
        (core_list("Namespace", json!([namespace("shop")])), false),
        (core_list("Namespace", json!([namespace("bank")])), true),
        (core_list("", json!([namespace("bank")])), false),
    ] {
        let fresh = diff_beside(json!({}), &desired, &state);
        session.set(Slot::ClusterState, "", &state).unwrap();
        assert_eq!(session.diff(), &fresh, "{state}");
        assert_eq!(only(fresh).refused, is_refused, "{state}");
    }
}

#[test]
fn state_is_never_compared_or_pruned() {
    let desired = config_map("settings", json!({}));
    let state = json!([applied(&config_map("other", json!({})))]);
    let report = diff_beside(json!({"prune": true}), &desired, &state);
    assert_eq!(statuses(&report), ["settings created"]);
}

#[test]
fn bad_state_is_an_error_that_proves_nothing_and_loses_no_resource() {
    let state = json!([core_list("Namespace", json!([])), "a: [", {"kind": "Status"}]);
    let report = diff_beside(json!({}), &config_map("settings", json!({})), &state);
    let errors = all_with(&report, Code::UnreadableInput);
    assert_eq!(errors.len(), 2, "{report:#?}");
    assert!(
        errors
            .iter()
            .all(|it| it.message.contains("the cluster state"))
    );
    assert!(!report.ok);
    assert!(!only(report).refused);
}

#[test]
fn a_crd_in_the_state_or_among_the_live_objects_is_a_schema() {
    let size = json!({"size": {"type": "integer", "default": 3}});
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": size}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [{"name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": schema}}],
        },
    });
    let (options, desired) = (json!({"objects": true}), gadget(json!({})));
    for report in [
        diff_beside(options.clone(), &desired, &crd),
        diff(options, &desired, &crd),
    ] {
        assert_eq!(only(report).predicted.unwrap()["spec"], json!({"size": 3}));
    }
}

#[test]
fn a_value_of_a_secret_in_the_state_is_masked_where_a_manifest_repeats_it() {
    let secret =
        json!({"metadata": {"name": "login"}, "stringData": {"word": "swordfish-and-chips"}});
    let desired = config_map("settings", json!({"dish": "swordfish-and-chips"}));
    let report = diff_beside(
        json!({"objects": true}),
        &desired,
        &core_list("Secret", json!([secret])),
    );
    assert!(!report.to_json().unwrap().contains("swordfish"));
}

/// Plays a cluster that has `live`, and gives each read of the state to `answer`. Returns the paths
/// of those reads, and the report.
fn against_cluster(
    deploy: &Deploy<'_>,
    live: &Value,
    answer: impl Fn(&Request) -> (u16, String),
) -> (Vec<String>, Report) {
    let differ = differ(json!({"kubernetesVersion": "1.34"}));
    let (mut paths, mut replies) = (Vec::new(), Vec::new());
    loop {
        let requests = differ.deploy_requests(deploy, &replies, false);
        if requests.is_empty() {
            return (paths, differ.diff_deploy_replies(deploy, &replies));
        }
        for request in requests {
            let (status, body) = match request.purpose {
                Purpose::State => {
                    paths.push(request.path.clone());
                    answer(&request)
                }
                _ => (200, live.to_string()),
            };
            replies.push(Reply::new(&request, status, body, Vec::new()));
        }
    }
}

fn last_segments(paths: &[String]) -> Vec<&str> {
    paths
        .iter()
        .filter_map(|it| it.rsplit('/').next())
        .collect()
}

#[test]
fn a_diff_reads_only_the_state_that_its_manifests_need() {
    let live = applied(&config_map("settings", json!({"a": "1", "b": "1"})));
    let forbidden = |_: &Request| (403, String::new());
    let edited = config_map("settings", json!({"a": "1", "b": "2"}));
    let (paths, _) = against_cluster(&Deploy::new(&edited), &live, forbidden);
    assert_eq!(
        last_segments(&paths),
        [
            "shop",
            "mutatingwebhookconfigurations",
            "validatingwebhookconfigurations",
            "validatingadmissionpolicies",
            "validatingadmissionpolicybindings",
            "mutatingadmissionpolicies",
            "mutatingadmissionpolicybindings",
            "daemonsets",
            "deployments",
            "statefulsets",
        ]
    );

    let loses_a_key = config_map("settings", json!({"a": "1"}));
    let (paths, _) = against_cluster(&Deploy::new(&loses_a_key), &live, forbidden);
    assert!(last_segments(&paths).contains(&"deployments"));

    let (paths, _) = against_cluster(&Deploy::new(&web()), &applied(&web()), forbidden);
    let read = last_segments(&paths);
    assert!(
        read.contains(&"limitranges") && !read.contains(&"secrets"),
        "{read:?}"
    );

    let deploy = Deploy::new(&edited).with_cluster_state("");
    assert!(against_cluster(&deploy, &live, forbidden).0.is_empty());
}

#[test]
fn the_params_of_a_bound_policy_are_read() {
    let answer = |request: &Request| {
        let (kind, spec) = match request.path.rsplit('/').next() {
            Some("validatingadmissionpolicies") => (
                "ValidatingAdmissionPolicy",
                json!({"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}}),
            ),
            Some("validatingadmissionpolicybindings") => (
                "ValidatingAdmissionPolicyBinding",
                json!({"policyName": "limits", "paramRef": {"name": "a", "namespace": "rules"}}),
            ),
            _ => return (404, String::new()),
        };
        let item = json!({"metadata": {"name": "limits"}, "spec": spec});
        (200, core_list(kind, json!([item])).to_string())
    };
    let desired = config_map("settings", json!({}));
    let (paths, _) = against_cluster(&Deploy::new(&desired), &desired, answer);
    assert_eq!(paths.last().unwrap(), "/api/v1/namespaces/rules/configmaps");
}

#[test]
fn a_read_that_fails_or_is_not_understood_is_unchecked_and_no_error() {
    let live = applied(&web());
    let desired = edited(&web(), &[("/spec/replicas", json!(3))]);
    for (status, body) in [
        (403, r#"{"kind": "Status", "message": "forbidden"}"#),
        (404, ""),
        (500, "oops"),
        (200, ""),
        (200, "{}"),
        (200, r#"{"items": []}"#),
        (200, r#"{"apiVersion": "v1", "kind": "List", "items": []}"#),
    ] {
        let (_, report) = against_cluster(&Deploy::new(&desired), &live, |_| (status, body.into()));
        assert!(report.ok, "{status} {body}: {report:#?}");
        let gap = report
            .unchecked
            .iter()
            .find(|it| it.topic == Topic::Admission);
        assert_has(
            &gap.unwrap().message,
            &[
                "the cluster state could not be read",
                "mutatingwebhookconfigurations",
            ],
        );
        assert_eq!(only(report).effects.len(), 1, "it only scales");
    }
}
