use serde_json::{Value, json};

use super::{object, upgrade, workload};

/// The names of the resources that lose data.
#[track_caller]
fn losses(previous: &[Value], desired: &[Value]) -> Vec<String> {
    let lines = upgrade(previous, desired);
    let split = lines.iter().filter_map(|it| it.split_once(" loses-data"));
    split.map(|(name, _)| name.to_owned()).collect()
}

fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
        "storageClassName": "disks"})
}

fn volume(policy: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "csi": {"driver": "disks.example.com", "volumeHandle": "1"},
        "persistentVolumeReclaimPolicy": policy});
    object("v1", "PersistentVolume", "disk", json!({"spec": spec}))
}

fn class(policy: &str) -> Value {
    let fields = json!({"provisioner": "disks.example.com", "reclaimPolicy": policy});
    object("storage.k8s.io/v1", "StorageClass", "disks", fields)
}

#[test]
fn a_claims_data_goes_unless_its_volume_or_else_its_class_retains_it() {
    let mut claim = object(
        "v1",
        "PersistentVolumeClaim",
        "data",
        json!({"spec": claim_spec()}),
    );
    claim["spec"]["volumeName"] = "disk".into();
    for (before, after, is_lost) in [
        (vec![], vec![], true),
        (vec![class("Retain")], vec![class("Retain")], false),
        (vec![volume("Retain")], vec![volume("Retain")], false),
        (vec![volume("Delete")], vec![volume("Retain")], false),
        (vec![volume("Retain")], vec![volume("Delete")], true),
        (
            vec![volume("Delete"), class("Retain")],
            vec![volume("Delete")],
            true,
        ),
    ] {
        let found = losses(&[before.clone(), vec![claim.clone()]].concat(), &after);
        assert_eq!(
            found,
            Vec::from_iter(is_lost.then_some("data")),
            "{before:?}"
        );
    }
}

#[test]
fn a_namespace_takes_its_contents_and_a_volume_goes_by_its_policy() {
    let namespace = object("v1", "Namespace", "old", json!({}));
    assert_eq!(losses(&[namespace, volume("Retain")], &[]), ["old"]);
    assert_eq!(losses(&[volume("Delete")], &[]), ["disk"]);
}

#[test]
fn a_stateful_sets_claims_go_by_its_retention_policy() {
    let set = |replicas: u32, when: &str| {
        let spec = json!({"replicas": replicas, "persistentVolumeClaimRetentionPolicy": {when: "Delete"},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec()}]});
        [workload("StatefulSet", spec, json!({}))]
    };
    assert_eq!(losses(&set(3, "whenDeleted"), &[]), ["web"]);
    assert_eq!(
        losses(&set(3, "whenDeleted"), &set(2, "whenScaled")),
        ["web"]
    );
    assert!(losses(&set(3, "whenScaled"), &[]).is_empty());
    assert!(losses(&set(3, "whenScaled"), &set(4, "whenScaled")).is_empty());
    assert!(losses(&set(3, "whenScaled"), &set(2, "whenDeleted")).is_empty());
}
