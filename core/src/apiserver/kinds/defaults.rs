//! Defaults by Go type, which hold wherever the type occurs. A value's children have had theirs already.

use super::{cluster, pod, secret, service, storage, workload};
use crate::apiserver::quantity::Quantity;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value};

const RBAC: &str = "rbac.authorization.k8s.io";

pub fn set_defaults(ty: TypeId, v: &mut Editor<'_>) {
    match ty {
        CORE_V1_POD => pod::pod_defaults(v),
        CORE_V1_POD_SPEC => pod::spec_defaults(v),
        CORE_V1_CONTAINER | CORE_V1_EPHEMERAL_CONTAINER => pod::container_defaults(v),
        CORE_V1_PROBE => {
            v.default("timeoutSeconds", 1);
            v.default("periodSeconds", 10);
            v.default("successThreshold", 1);
            v.default("failureThreshold", 3);
        }
        CORE_V1_HTTP_GET_ACTION => {
            v.default("path", "/");
            v.default("scheme", "HTTP");
        }
        CORE_V1_OBJECT_FIELD_SELECTOR => v.default("apiVersion", "v1"),
        CORE_V1_RESOURCE_LIST => round_to_thousandths(v),
        CORE_V1_VOLUME if v.value.entries().iter().all(|(key, _)| *key == "name") => {
            v.set("emptyDir", Value::EMPTY_MAP)
        }
        CORE_V1_SECRET_VOLUME_SOURCE
        | CORE_V1_CONFIG_MAP_VOLUME_SOURCE
        | CORE_V1_DOWNWARD_API_VOLUME_SOURCE
        | CORE_V1_PROJECTED_VOLUME_SOURCE => v.default("defaultMode", 0o644),
        CORE_V1_SERVICE_ACCOUNT_TOKEN_PROJECTION => v.default("expirationSeconds", 3600),
        CORE_V1_IMAGE_VOLUME_SOURCE => {
            v.default("pullPolicy", pod::pull_policy(v.text("reference")))
        }
        CORE_V1_HOST_PATH_VOLUME_SOURCE => v.default("type", ""),

        APPS_V1_DEPLOYMENT_SPEC => workload::deployment_defaults(v),
        APPS_V1_STATEFUL_SET_SPEC => workload::stateful_set_defaults(v),
        APPS_V1_DAEMON_SET_SPEC => workload::daemon_set_defaults(v),
        APPS_V1_REPLICA_SET_SPEC => v.default("replicas", 1),
        CORE_V1_REPLICATION_CONTROLLER => workload::replication_controller_defaults(v),
        BATCH_V1_JOB => workload::job_defaults(v),
        BATCH_V1_CRON_JOB_SPEC => workload::cron_job_defaults(v),
        BATCH_V1_POD_FAILURE_POLICY_ON_POD_CONDITIONS_PATTERN => v.default_zero("status", "True"),
        AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER => workload::first_autoscaler_defaults(v),
        AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER_SPEC => workload::autoscaler_defaults(v),

        CORE_V1_SERVICE_SPEC => service::spec_defaults(v),
        CORE_V1_SERVICE_PORT => v.default_zero("targetPort", v.at("port")),
        CORE_V1_ENDPOINT_PORT => v.default("protocol", "TCP"),
        DISCOVERY_V1_ENDPOINT_PORT => {
            v.default("name", "");
            v.default("protocol", "TCP");
        }
        NETWORKING_V1_INGRESS_CLASS_PARAMETERS_REFERENCE => v.default("scope", "Cluster"),
        NETWORKING_V1_NETWORK_POLICY_PORT => v.default("protocol", "TCP"),
        NETWORKING_V1_NETWORK_POLICY_SPEC => {
            const BOTH: &[Value<'static>] = &[Value::Str("Ingress"), Value::Str("Egress")];
            v.default(
                "policyTypes",
                Value::List(if v.has("egress") {
                    BOTH
                } else {
                    &[Value::Str("Ingress")]
                }),
            );
        }

        CORE_V1_SECRET => secret::defaults(v),
        CORE_V1_NAMESPACE => {
            let labels = v.at("metadata.labels").with(
                v.arena,
                "kubernetes.io/metadata.name",
                v.at("metadata.name"),
            );
            v.set("metadata.labels", labels);
        }
        CORE_V1_PERSISTENT_VOLUME => {
            v.default("spec.persistentVolumeReclaimPolicy", "Retain");
            v.default("spec.volumeMode", "Filesystem");
        }
        CORE_V1_PERSISTENT_VOLUME_CLAIM_SPEC => v.default("volumeMode", "Filesystem"),
        STORAGE_V1_CSI_DRIVER_SPEC => storage::driver_defaults(v),
        STORAGE_V1_STORAGE_CLASS => {
            v.default("reclaimPolicy", "Delete");
            v.default("volumeBindingMode", "Immediate");
        }

        RBAC_V1_ROLE_REF => v.default_zero("apiGroup", RBAC),
        RBAC_V1_SUBJECT if matches!(v.text("kind"), "User" | "Group") => {
            v.default("apiGroup", RBAC)
        }

        ADMISSIONREGISTRATION_V1_VALIDATING_WEBHOOK => webhook_defaults(v),
        ADMISSIONREGISTRATION_V1_MUTATING_WEBHOOK => {
            webhook_defaults(v);
            v.default("reinvocationPolicy", "Never");
        }
        ADMISSIONREGISTRATION_V1_RULE_WITH_OPERATIONS
        | ADMISSIONREGISTRATION_V1_NAMED_RULE_WITH_OPERATIONS => {
            v.default("scope", "*");
        }
        ADMISSIONREGISTRATION_V1_VALIDATING_ADMISSION_POLICY_SPEC => {
            v.default("failurePolicy", "Fail")
        }
        ADMISSIONREGISTRATION_V1_MATCH_RESOURCES => match_defaults(v),
        ADMISSIONREGISTRATION_V1_SERVICE_REFERENCE
        | APIEXTENSIONS_V1_SERVICE_REFERENCE
        | APIREGISTRATION_V1_SERVICE_REFERENCE => v.default("port", 443),
        APIEXTENSIONS_V1_JSON_SCHEMA_PROPS => cluster::decode_subschemas(v),
        APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION_SPEC => cluster::definition_defaults(v),

        CORE_V1_LIMIT_RANGE_ITEM => cluster::limit_defaults(v),
        CORE_V1_NODE_SPEC => cluster::node_defaults(v),
        SCHEDULING_V1_PRIORITY_CLASS => v.default("preemptionPolicy", "PreemptLowerPriority"),
        FLOWCONTROL_V1_FLOW_SCHEMA_SPEC => v.default_zero("matchingPrecedence", 1000),
        FLOWCONTROL_V1_LIMITED_PRIORITY_LEVEL_CONFIGURATION => {
            v.default("nominalConcurrencyShares", 30);
            v.default("lendablePercent", 0);
        }
        FLOWCONTROL_V1_EXEMPT_PRIORITY_LEVEL_CONFIGURATION => {
            v.default("nominalConcurrencyShares", 0);
            v.default("lendablePercent", 0);
        }
        FLOWCONTROL_V1_QUEUING_CONFIGURATION => {
            v.default_zero("handSize", 8);
            v.default_zero("queues", 64);
            v.default_zero("queueLengthLimit", 50);
        }
        RESOURCE_V1_EXACT_DEVICE_REQUEST | RESOURCE_V1_DEVICE_SUB_REQUEST => {
            v.default("allocationMode", "ExactCount");
            if v.text("allocationMode") == "ExactCount" {
                v.default("count", 1);
            }
        }
        RESOURCE_V1_DEVICE_TAINT => v.default("timeAdded", crate::ALLOCATED),
        _ => {}
    }
}

fn round_to_thousandths(resources: &mut Editor<'_>) {
    let arena = resources.arena;
    resources.value = resources.value.map_entries(arena, |_, amount| {
        let too_fine = Quantity::of(amount).filter(|quantity| quantity.nanos() % 1_000_000 != 0);
        Some(too_fine.map_or(amount, |quantity| {
            quantity.rounded_up(-3).spelling(arena, amount)
        }))
    });
}

fn webhook_defaults(webhook: &mut Editor<'_>) {
    webhook.default("failurePolicy", "Fail");
    webhook.default("timeoutSeconds", 10);
    match_defaults(webhook);
}

fn match_defaults(matcher: &mut Editor<'_>) {
    matcher.default("matchPolicy", "Equivalent");
    matcher.default("namespaceSelector", Value::EMPTY_MAP);
    matcher.default("objectSelector", Value::EMPTY_MAP);
}
