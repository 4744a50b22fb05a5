//! The rules of the built-in kinds, one function for each of the server's own.
//!
//! They see the object after decoding and defaulting. A field that Go omits when it is empty is
//! absent then, and one that Go always writes is there with its zero value. Rules that need other
//! objects or the cluster's settings are left out.

mod access;
mod admission;
mod autoscaling;
mod batch;
mod cluster;
mod config;
mod container;
mod crd;
mod cron;
mod devices;
pub mod expressions;
mod flow_control;
pub mod meta;
mod networking;
mod pod;
mod resources;
mod scheduling;
mod security;
mod service;
mod storage;
mod structural;
mod volumes;
mod workloads;

use super::declared::*;
use super::field::{Field, either};
use crate::apiserver::Gate;
use crate::model::formats::*;
use crate::model::schema::TypeId;
use crate::model::schema::builtin as types;
use crate::model::value::Value;

type Rule = fn(Field<'_>);

pub fn validate(kind: TypeId, object: Field<'_>) {
    let (name, rule) = rules_of(kind, object);
    let metadata = object.at("metadata");
    meta::object_meta(metadata, name);
    if checks_finalizer_names(kind) {
        metadata.at("finalizers").each(meta::finalizer_name);
    }
    rule(object);
}

/// The form of a kind's names, and its rule for all but the metadata.
fn rules_of(kind: TypeId, object: Field<'_>) -> (&'static Format, Rule) {
    use types::*;
    match kind {
        CORE_V1_POD => (DNS_SUBDOMAIN, pod::pod),
        CORE_V1_POD_TEMPLATE => (DNS_SUBDOMAIN, |it| it.at("template").check(pod::template)),
        CORE_V1_REPLICATION_CONTROLLER => (DNS_SUBDOMAIN, workloads::replication_controller),
        APPS_V1_DEPLOYMENT => (DNS_SUBDOMAIN, workloads::deployment),
        APPS_V1_REPLICA_SET => (DNS_SUBDOMAIN, workloads::replica_set),
        APPS_V1_DAEMON_SET => (DNS_SUBDOMAIN, workloads::daemon_set),
        APPS_V1_STATEFUL_SET => (DNS_LABEL, workloads::stateful_set),
        APPS_V1_CONTROLLER_REVISION => (DNS_SUBDOMAIN, workloads::controller_revision),
        POLICY_V1_POD_DISRUPTION_BUDGET => (PATH_SEGMENT, workloads::disruption_budget),
        BATCH_V1_JOB => (DNS_SUBDOMAIN, batch::job),
        BATCH_V1_CRON_JOB => (DNS_SUBDOMAIN, batch::cron_job),
        AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER | AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER => {
            (DNS_SUBDOMAIN, autoscaling::autoscaler)
        }

        CORE_V1_SERVICE => (service::name_format(object), service::service),
        CORE_V1_ENDPOINTS => (DNS_SUBDOMAIN, service::endpoints),
        DISCOVERY_V1_ENDPOINT_SLICE => (DNS_SUBDOMAIN, service::endpoint_slice),
        NETWORKING_V1_INGRESS => (DNS_SUBDOMAIN, networking::ingress),
        NETWORKING_V1_INGRESS_CLASS => (DNS_SUBDOMAIN, networking::ingress_class),
        NETWORKING_V1_NETWORK_POLICY => (DNS_SUBDOMAIN, networking::network_policy),
        NETWORKING_V1_IP_ADDRESS => (STRICT_IP, networking::ip_address),
        NETWORKING_V1_SERVICE_CIDR => (DNS_SUBDOMAIN, networking::service_cidr),

        CORE_V1_CONFIG_MAP => (DNS_SUBDOMAIN, config::config_map),
        CORE_V1_SECRET => (DNS_SUBDOMAIN, config::secret),
        CORE_V1_LIMIT_RANGE => (DNS_SUBDOMAIN, resources::limit_range),
        CORE_V1_RESOURCE_QUOTA => (DNS_SUBDOMAIN, resources::resource_quota),

        CORE_V1_PERSISTENT_VOLUME => (DNS_SUBDOMAIN, storage::volume),
        CORE_V1_PERSISTENT_VOLUME_CLAIM => (DNS_SUBDOMAIN, storage::claim),
        STORAGE_V1_STORAGE_CLASS => (DNS_SUBDOMAIN, storage::storage_class),
        STORAGE_V1_VOLUME_ATTRIBUTES_CLASS => (DNS_SUBDOMAIN, storage::attributes_class),
        STORAGE_V1_VOLUME_ATTACHMENT => (DNS_SUBDOMAIN, storage::attachment),
        STORAGE_V1_CSI_DRIVER => (DNS_SUBDOMAIN, storage::csi_driver),
        STORAGE_V1_CSI_NODE => (DNS_SUBDOMAIN, storage::csi_node),
        STORAGE_V1_CSI_STORAGE_CAPACITY => (DNS_SUBDOMAIN, storage::csi_capacity),

        CORE_V1_SERVICE_ACCOUNT => (DNS_SUBDOMAIN, |_| {}),
        RBAC_V1_ROLE => (PATH_SEGMENT, access::role),
        RBAC_V1_CLUSTER_ROLE => (PATH_SEGMENT, access::cluster_role),
        RBAC_V1_ROLE_BINDING => (PATH_SEGMENT, access::role_binding),
        RBAC_V1_CLUSTER_ROLE_BINDING => (PATH_SEGMENT, access::cluster_role_binding),
        CERTIFICATES_V1_CERTIFICATE_SIGNING_REQUEST => (PATH_SEGMENT, access::signing_request),
        CERTIFICATES_V1_CLUSTER_TRUST_BUNDLE => (PATH_SEGMENT, access::trust_bundle),
        CERTIFICATES_V1_POD_CERTIFICATE_REQUEST => (DNS_SUBDOMAIN, access::pod_certificate_request),

        ADMISSIONREGISTRATION_V1_MUTATING_WEBHOOK_CONFIGURATION
        | ADMISSIONREGISTRATION_V1_VALIDATING_WEBHOOK_CONFIGURATION => {
            (DNS_SUBDOMAIN, admission::webhook_configuration)
        }
        ADMISSIONREGISTRATION_V1_VALIDATING_ADMISSION_POLICY => {
            (DNS_SUBDOMAIN, admission::validating_policy)
        }
        ADMISSIONREGISTRATION_V1_VALIDATING_ADMISSION_POLICY_BINDING => {
            (DNS_SUBDOMAIN, admission::validating_binding)
        }
        ADMISSIONREGISTRATION_V1_MUTATING_ADMISSION_POLICY => {
            (DNS_SUBDOMAIN, admission::mutating_policy)
        }
        ADMISSIONREGISTRATION_V1_MUTATING_ADMISSION_POLICY_BINDING => {
            (DNS_SUBDOMAIN, admission::mutating_binding)
        }
        APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION => (DNS_SUBDOMAIN, crd::definition),
        APIREGISTRATION_V1_API_SERVICE => (PATH_SEGMENT, cluster::api_service),
        FLOWCONTROL_V1_FLOW_SCHEMA | FLOWCONTROL_V1BETA3_FLOW_SCHEMA => {
            (DNS_SUBDOMAIN, flow_control::flow_schema)
        }
        FLOWCONTROL_V1_PRIORITY_LEVEL_CONFIGURATION
        | FLOWCONTROL_V1BETA3_PRIORITY_LEVEL_CONFIGURATION => {
            (DNS_SUBDOMAIN, flow_control::priority_level)
        }

        CORE_V1_NAMESPACE => (DNS_LABEL, cluster::namespace),
        CORE_V1_NODE => (DNS_SUBDOMAIN, cluster::node),
        NODE_V1_RUNTIME_CLASS => (DNS_SUBDOMAIN, cluster::runtime_class),
        SCHEDULING_V1_PRIORITY_CLASS => (DNS_SUBDOMAIN, cluster::priority_class),
        COORDINATION_V1_LEASE => (DNS_SUBDOMAIN, cluster::lease),
        STORAGEMIGRATION_V1_STORAGE_VERSION_MIGRATION => (DNS_SUBDOMAIN, cluster::migration),
        CORE_V1_EVENT => (PATH_SEGMENT, cluster::core_event),
        EVENTS_V1_EVENT => (DNS_SUBDOMAIN, cluster::event),

        RESOURCE_V1_DEVICE_CLASS => (DNS_SUBDOMAIN, devices::device_class),
        RESOURCE_V1_RESOURCE_CLAIM => (DNS_SUBDOMAIN, devices::claim),
        RESOURCE_V1_RESOURCE_CLAIM_TEMPLATE => (DNS_SUBDOMAIN, devices::claim_template),
        RESOURCE_V1_RESOURCE_SLICE => (DNS_SUBDOMAIN, devices::slice),
        RESOURCE_V1_DEVICE_TAINT_RULE => (DNS_SUBDOMAIN, devices::taint_rule),
        _ => (PATH_SEGMENT, |_| {}),
    }
}

/// Most kinds use the core group's `ValidateObjectMeta`, which asks more than apimachinery's.
fn checks_finalizer_names(kind: TypeId) -> bool {
    use types::*;
    !matches!(
        kind,
        ANY | POLICY_V1_POD_DISRUPTION_BUDGET
            | ADMISSIONREGISTRATION_V1_MUTATING_WEBHOOK_CONFIGURATION
            | ADMISSIONREGISTRATION_V1_VALIDATING_WEBHOOK_CONFIGURATION
            | ADMISSIONREGISTRATION_V1_VALIDATING_ADMISSION_POLICY
            | ADMISSIONREGISTRATION_V1_VALIDATING_ADMISSION_POLICY_BINDING
            | ADMISSIONREGISTRATION_V1_MUTATING_ADMISSION_POLICY
            | ADMISSIONREGISTRATION_V1_MUTATING_ADMISSION_POLICY_BINDING
            | APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION
            | APIREGISTRATION_V1_API_SERVICE
            | NODE_V1_RUNTIME_CLASS
            | COORDINATION_V1_LEASE
            | CORE_V1_EVENT
    )
}

const MAX_INT32: i64 = i32::MAX as i64;

/// `IsValidPortNum`
fn port_number(port: Field<'_>) {
    port.between(1, 65535);
}

/// `ValidatePortNumOrName`
fn port_number_or_name(port: Field<'_>) {
    port_number(port.is(PORT_NAME));
}

/// `IsValidIPForLegacyField`
fn ip(address: Field<'_>) {
    address.is(if address.gate_is_on(Gate::StrictIPCIDRValidation) {
        STRICT_IP
    } else {
        IP
    });
}

/// `IsValidCIDRForLegacyField`
fn cidr(range: Field<'_>) {
    range.is(if range.gate_is_on(Gate::StrictIPCIDRValidation) {
        STRICT_CIDR
    } else {
        CIDR
    });
}
