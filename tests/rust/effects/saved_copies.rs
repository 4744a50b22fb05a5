//! Between two revisions, what the cluster state shows of the deploy's own objects.

use kubedelta::{Deploy, Report, Status};
use serde_json::{Value, json};

use super::{NONE, effects, object, upgrade_in, with_code, workload};
use crate::support::differ;

fn diff_in(options: Value, state: Value, previous: Value, desired: Value) -> Report {
    let deploy = Deploy::new(&desired).with_previous(&previous);
    differ(options).diff_deploy(&deploy.with_cluster_state(&state))
}

#[test]
fn an_autoscaled_workload_has_the_replicas_of_its_copy() {
    let web = |spec, cpu| {
        let pod = json!({"containers": [{"resources": {"requests": {"cpu": cpu}}}]});
        workload("Deployment", spec, pod)
    };
    let refused_with = |replicas: i64| {
        let (hard, used) = (json!({"requests.cpu": "1"}), format!("{replicas}00m"));
        let quota = json!({"spec": {"hard": hard}, "status": {"hard": hard, "used": {"requests.cpu": used}}});
        let state = [
            object("v1", "ResourceQuota", "quota", quota),
            web(json!({"replicas": replicas}), "100m"),
        ];
        let report = upgrade_in(&state, &[web(json!({}), "100m")], &[web(json!({}), "400m")]);
        assert_eq!(with_code("scales", effects(&report)), NONE);
        with_code("pods-refused", effects(&report)).len()
    };
    assert_eq!([refused_with(1), refused_with(5)], [0, 1]);
}

#[test]
fn a_claim_is_bound_if_its_copy_is() {
    let claim = |size| {
        let spec = json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
        object("v1", "PersistentVolumeClaim", "data", json!({"spec": spec}))
    };
    let mut bound = claim("1Gi");
    bound["status"] = json!({"phase": "Bound"});
    let grow = |expands: bool, options| {
        let class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"},
            "provisioner": "example.com/disk", "allowVolumeExpansion": expands});
        diff_in(options, json!([class, bound]), claim("1Gi"), claim("2Gi"))
    };
    assert!(grow(false, json!({})).resources[0].refused);

    let forcing = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "shop", "namespace": "flux-system"}, "spec": {"force": true, "prune": true}});
    let report = grow(true, json!({"config": [forcing]}));
    assert_eq!(report.resources[0].status, Status::Modified);
    assert_eq!(effects(&report), NONE);
}

#[test]
fn a_policy_sees_the_labels_of_a_pruned_objects_copy() {
    let admission = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "keep"}, "spec": spec});
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"], "resources": ["configmaps"]});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "!has(oldObject.metadata.labels)"}]});
    let policy = admission("ValidatingAdmissionPolicy", policy);
    let binding = json!({"policyName": "keep", "validationActions": ["Deny"]});
    let binding = admission("ValidatingAdmissionPolicyBinding", binding);
    let is_refused = |copy| {
        let [old, new] = ["old", "new"].map(|name| object("v1", "ConfigMap", name, json!({})));
        let state = json!([policy, binding, object("v1", "ConfigMap", "old", copy)]);
        diff_in(json!({}), state, old, new).resources[1].refused
    };
    assert!(is_refused(
        json!({"metadata": {"labels": {"keep": "true"}}})
    ));
    assert!(!is_refused(json!({})));
}
