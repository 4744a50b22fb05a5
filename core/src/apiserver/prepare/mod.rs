//! What each kind's strategy changes just before validation: `PrepareForCreate` and
//! `PrepareForUpdate` in `pkg/registry/GROUP/KIND/strategy.go`.

mod disabled_fields;
mod gated_fields;
mod pod;

pub use self::disabled_fields::DroppedField;
pub use self::gated_fields::{GatedField, gated_fields};
pub use self::pod::APP_ARMOR;
use super::ApiServer;
use super::request::UserInfo;
use super::service::{
    has_cluster_ip, has_health_check_port, is_externally_accessible, is_load_balancer,
    may_have_node_ports, node_ports,
};
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value};

/// Returns the fields that were dropped because their feature is off.
pub fn prepare<'a>(
    server: &ApiServer<'a>,
    user: &UserInfo<'a>,
    object: &mut Editor<'a>,
) -> Vec<DroppedField> {
    let dropped = disabled_fields::drop_disabled_fields(server, object);
    remove_repeated_owners(object);
    match server.live {
        None => prepare_for_create(server, user, object),
        Some(live) => prepare_for_update(server, object, live),
    }
    dropped
}

fn prepare_for_create<'a>(server: &ApiServer<'a>, user: &UserInfo<'a>, object: &mut Editor<'a>) {
    match server.ty.origin() {
        CORE_V1_POD => pod::prepare_for_create(server.kube_version, object),
        BATCH_V1_JOB => generate_job_selector(object),
        CORE_V1_NAMESPACE => object.append_once("spec.finalizers", "kubernetes".into()),
        CORE_V1_NODE => object.remove("spec.configSource"),
        CORE_V1_SERVICE_ACCOUNT => clean_secret_references(object),
        CORE_V1_PERSISTENT_VOLUME_CLAIM => sync_data_source(object, Value::Null),
        DISCOVERY_V1_ENDPOINT_SLICE => drop_deprecated_topology(object),
        CERTIFICATES_V1_CERTIFICATE_SIGNING_REQUEST => record_requester(object, user),
        _ => {}
    }
}

fn prepare_for_update<'a>(server: &ApiServer<'a>, object: &mut Editor<'a>, live: Value<'a>) {
    // Only a deletion sets these. See `BeforeUpdate`.
    for path in [
        "metadata.deletionTimestamp",
        "metadata.deletionGracePeriodSeconds",
    ] {
        object.set(path, live.at(path));
    }
    match server.ty.origin() {
        CORE_V1_POD => pod::prepare_for_update(server.kube_version, object, live),
        CORE_V1_SERVICE => {
            object.within("spec", |spec| {
                drop_type_dependent_fields(spec, live.field("spec"))
            });
        }
        // These change only through the subresource `finalize`.
        CORE_V1_NAMESPACE => object.set("spec.finalizers", live.at("spec.finalizers")),
        CORE_V1_NODE if live.at("spec.configSource").is_null() => {
            object.remove("spec.configSource");
        }
        CORE_V1_SERVICE_ACCOUNT => clean_secret_references(object),
        CORE_V1_PERSISTENT_VOLUME_CLAIM => sync_data_source(object, live.field("spec")),
        // It survives for as long as the endpoints stay as they are.
        DISCOVERY_V1_ENDPOINT_SLICE if live.field("endpoints") != object.at("endpoints") => {
            drop_deprecated_topology(object);
        }
        RESOURCE_V1_DEVICE_TAINT_RULE => {
            object.within("spec.taint", |taint| {
                renew_time_added(taint, live.at("spec.taint"))
            });
        }
        // A change to the request is ignored.
        CERTIFICATES_V1_CERTIFICATE_SIGNING_REQUEST => object.set("spec", live.field("spec")),
        _ => {}
    }
}

/// See `dedupOwnerReferences`.
fn remove_repeated_owners(object: &mut Editor<'_>) {
    let owners = object.at("metadata.ownerReferences");
    if owners.items().len() < 2 {
        return;
    }
    let distinct = owners.map_items(object.arena, |at, owner| {
        let is_repeat = owners
            .items()
            .iter()
            .take(at)
            .any(|earlier| *earlier == owner);
        if is_repeat { None } else { Some(owner) }
    });
    object.set("metadata.ownerReferences", distinct);
}

/// A new Job selects its pods by its own uid, unless it says otherwise. See `generateSelector`.
fn generate_job_selector(job: &mut Editor<'_>) {
    const POD_LABELS: &str = "spec.template.metadata.labels";
    const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
    if job.at("spec.manualSelector").is_true() {
        return;
    }
    // A Job that had no labels shares the template's map, so it gets the new ones too.
    let shares_labels = job.at("metadata.labels").same(job.at(POD_LABELS));
    let name = job.at("metadata.name");
    job.default_entry(POD_LABELS, "job-name", name);
    job.default_entry(POD_LABELS, "batch.kubernetes.io/job-name", name);
    job.default_entry(POD_LABELS, "controller-uid", Value::Unknown);
    job.default_entry(POD_LABELS, UID_LABEL, Value::Unknown);
    if shares_labels {
        job.set("metadata.labels", job.at(POD_LABELS));
    }
    let selector = job
        .at("spec.selector.matchLabels")
        .with(job.arena, UID_LABEL, Value::Unknown);
    job.set("spec.selector.matchLabels", selector);
}

/// A change of a Service's type clears the fields that the new type cannot have, unless the same
/// write changes them. See `dropTypeDependentFields`.
fn drop_type_dependent_fields<'a>(spec: &mut Editor<'a>, live: Value<'a>) {
    type MayHaveIt = fn(Value<'_>) -> bool;
    const DEPENDENT: [(&str, MayHaveIt); 8] = [
        ("clusterIP", has_cluster_ip),
        ("clusterIPs", has_cluster_ip),
        ("ipFamilies", has_cluster_ip),
        ("ipFamilyPolicy", has_cluster_ip),
        ("healthCheckNodePort", has_health_check_port),
        ("allocateLoadBalancerNodePorts", is_load_balancer),
        ("loadBalancerClass", is_load_balancer),
        ("externalTrafficPolicy", is_externally_accessible),
    ];
    for (field, may_have_it) in DEPENDENT {
        if may_have_it(live) && !may_have_it(spec.value) && spec.at(field) == live.field(field) {
            spec.remove(field);
        }
    }
    if may_have_node_ports(live) && !may_have_node_ports(spec.value) {
        let is_live = |number| node_ports(live).any(|old| old == number);
        if node_ports(spec.value).all(is_live) {
            spec.each("ports", |port| port.remove("nodePort"));
        }
    }
}

/// Of a reference to a Secret, only the name is stored. See `cleanSecretReferences`.
fn clean_secret_references(account: &mut Editor<'_>) {
    account.each("secrets", |secret| {
        let only_name = |key, value| if key == "name" { Some(value) } else { None };
        secret.value = secret.value.map_entries(secret.arena, only_name);
    });
}

/// A claim's `dataSource` and `dataSourceRef` are two forms of one field.
fn sync_data_source<'a>(claim: &mut Editor<'a>, live_spec: Value<'a>) {
    let had_source = live_spec
        .get("dataSource")
        .or(live_spec.get("dataSourceRef"))
        .is_some();
    claim.within("spec", |spec| {
        // By itself the older takes only claims and snapshots, and ignores anything else. See
        // `EnforceDataSourceBackwardsCompatibility`.
        let is_claim_or_snapshot = matches!(
            (
                spec.text("dataSource.apiGroup"),
                spec.text("dataSource.kind")
            ),
            ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
        );
        if !is_claim_or_snapshot && !spec.has("dataSourceRef") && !had_source {
            spec.remove("dataSource");
        }
        // See `NormalizeDataSources`.
        spec.default("dataSourceRef", spec.at("dataSource"));
        if spec.at("dataSourceRef.namespace").is_zero() {
            spec.default(
                "dataSource",
                spec.at("dataSourceRef").without(spec.arena, "namespace"),
            );
        }
    });
}

/// This field cannot be written through v1. See `dropTopologyOnV1`.
fn drop_deprecated_topology(slice: &mut Editor<'_>) {
    slice.each("endpoints", |endpoint| {
        endpoint.remove("deprecatedTopology")
    });
}

/// A taint's time says since when it has had its effect.
fn renew_time_added<'a>(taint: &mut Editor<'a>, live: Value<'a>) {
    if taint.at("effect") != live.field("effect")
        && taint.at("timeAdded") == live.field("timeAdded")
    {
        taint.set("timeAdded", Value::Unknown);
    }
}

/// The server itself says who asks for a certificate.
fn record_requester<'a>(request: &mut Editor<'a>, user: &UserInfo<'a>) {
    request.remove("spec.extra");
    request.set("spec.username", user.username);
    request.set("spec.uid", user.uid);
    request.set("spec.groups", user.groups);
}
