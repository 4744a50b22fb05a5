//! Defaults by Go type, which hold wherever the type occurs. A value's children have had theirs
//! already, and so have fields whose default is in the schema.
//!
//! Unless a comment names another function, the rule for a type `X` mirrors `SetDefaults_X` in
//! `pkg/apis/GROUP/VERSION/defaults.go`. Each does what conversion to the internal type and back
//! would do too, since that always follows.

mod cluster;
mod pod;
mod volume;
mod workload;

pub use self::workload::cpu_metric;
use super::service::{has_cluster_ip, is_externally_accessible, is_load_balancer};
use super::{KubernetesVersion, secret};
use crate::model::quantity::Quantity;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

pub fn set_defaults(kube_version: &KubernetesVersion, ty: TypeId, value: &mut Editor<'_>) {
    match ty {
        // Pods
        CORE_V1_POD => pod::pod(kube_version, value),
        CORE_V1_POD_TEMPLATE_SPEC => pod::drop_init_container_annotations(value),
        CORE_V1_POD_SPEC => pod::spec(kube_version, value),
        CORE_V1_CONTAINER | CORE_V1_EPHEMERAL_CONTAINER => pod::container(value),
        CORE_V1_PROBE => {
            value.default("timeoutSeconds", 1);
            value.default("periodSeconds", 10);
            value.default("successThreshold", 1);
            value.default("failureThreshold", 3);
        }
        CORE_V1_HTTP_GET_ACTION => {
            value.default("path", "/");
            value.default("scheme", "HTTP");
        }
        CORE_V1_OBJECT_FIELD_SELECTOR => value.default("apiVersion", "v1"),
        CORE_V1_RESOURCE_LIST => round_up_to_thousandths(value),

        // Workloads
        APPS_V1_DEPLOYMENT_SPEC => workload::deployment(value),
        APPS_V1_STATEFUL_SET_SPEC => workload::stateful_set(kube_version, value),
        APPS_V1_DAEMON_SET_SPEC => workload::daemon_set(value),
        APPS_V1_REPLICA_SET_SPEC => value.default("replicas", 1),
        CORE_V1_REPLICATION_CONTROLLER => workload::replication_controller(value),
        BATCH_V1_JOB => workload::job(kube_version, value),
        BATCH_V1_CRON_JOB_SPEC => workload::cron_job(value),
        BATCH_V1_POD_FAILURE_POLICY_ON_POD_CONDITIONS_PATTERN => {
            value.default_zero("status", "True");
        }
        AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER => workload::autoscaler_v1(value),
        AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER_SPEC => workload::autoscaler_v2(value),

        // Networking. A port's defaults come from its Service, Endpoints or NetworkPolicy.
        CORE_V1_SERVICE_SPEC => service(value),
        CORE_V1_SERVICE_PORT => value.default_zero("targetPort", value.at("port")),
        CORE_V1_ENDPOINT_PORT | NETWORKING_V1_NETWORK_POLICY_PORT => {
            value.default("protocol", "TCP");
        }
        DISCOVERY_V1_ENDPOINT_PORT => {
            value.default("name", "");
            value.default("protocol", "TCP");
        }
        NETWORKING_V1_INGRESS_CLASS_PARAMETERS_REFERENCE => value.default("scope", "Cluster"),
        NETWORKING_V1_NETWORK_POLICY_SPEC => network_policy(value),

        // Access. A `roleRef` gets its default from its binding.
        CORE_V1_SECRET => {
            value.default("type", "Opaque");
            secret::fold_string_data(value);
        }
        RBAC_V1_ROLE_REF => value.default_zero("apiGroup", RBAC_GROUP),
        RBAC_V1_SUBJECT if matches!(value.text("kind"), "User" | "Group") => {
            value.default("apiGroup", RBAC_GROUP);
        }

        // Devices
        RESOURCE_V1_EXACT_DEVICE_REQUEST | RESOURCE_V1_DEVICE_SUB_REQUEST => {
            value.default("allocationMode", "ExactCount");
            if value.text("allocationMode") == "ExactCount" {
                value.default("count", 1);
            }
        }
        RESOURCE_V1_DEVICE_TAINT => value.default("timeAdded", Value::Unknown),

        _ => {
            volume::set_defaults(kube_version, ty, value);
            cluster::set_defaults(ty, value);
        }
    }
}

/// See `SetDefaults_ResourceList`.
fn round_up_to_thousandths(resources: &mut Editor<'_>) {
    let arena = resources.arena;
    resources.value = resources
        .value
        .map_entries(arena, |_, amount| match Quantity::of(amount) {
            Some(quantity) if quantity.nanos() % 1_000_000 != 0 => {
                Some(quantity.rounded_up(-3).spelling(arena, amount))
            }
            _ => Some(amount),
        });
}

/// See `SetDefaults_Service`.
fn service(spec: &mut Editor<'_>) {
    spec.default("type", "ClusterIP");
    spec.default("sessionAffinity", "None");
    match spec.text("sessionAffinity") {
        "None" => spec.remove("sessionAffinityConfig"),
        "ClientIP" => spec.default("sessionAffinityConfig.clientIP.timeoutSeconds", 10800),
        _ => {}
    }
    if is_externally_accessible(spec.value) {
        spec.default("externalTrafficPolicy", "Cluster");
    }
    if has_cluster_ip(spec.value) {
        spec.default("internalTrafficPolicy", "Cluster");
    } else {
        // The server hides it on every read. See `defaultOnReadService`.
        spec.remove("internalTrafficPolicy");
    }
    if is_load_balancer(spec.value) {
        spec.default("allocateLoadBalancerNodePorts", true);
    }
}

/// See `SetDefaults_NetworkPolicy`.
fn network_policy(spec: &mut Editor<'_>) {
    const INGRESS: &[Value<'static>] = &[Value::Str("Ingress")];
    const BOTH: &[Value<'static>] = &[Value::Str("Ingress"), Value::Str("Egress")];
    let types = if spec.has("egress") { BOTH } else { INGRESS };
    spec.default("policyTypes", Value::List(types));
}
