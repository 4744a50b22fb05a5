//! The defaults of the kinds that describe and configure the cluster itself.

use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value};

pub fn set_defaults(ty: TypeId, value: &mut Editor<'_>) {
    match ty {
        CORE_V1_NAMESPACE => {
            let (labels, name) = (value.at("metadata.labels"), value.at("metadata.name"));
            let labels = labels.with(value.arena, "kubernetes.io/metadata.name", name);
            value.set("metadata.labels", labels);
        }
        CORE_V1_LIMIT_RANGE_ITEM => limit_range_item(value),
        CORE_V1_NODE_SPEC => sync_pod_cidrs(value),
        SCHEDULING_V1_PRIORITY_CLASS => value.default("preemptionPolicy", "PreemptLowerPriority"),

        // Admission and extensions
        ADMISSIONREGISTRATION_V1_VALIDATING_WEBHOOK => webhook(value),
        ADMISSIONREGISTRATION_V1_MUTATING_WEBHOOK => {
            webhook(value);
            value.default("reinvocationPolicy", "Never");
        }
        // See `SetDefaults_Rule`.
        ADMISSIONREGISTRATION_V1_RULE_WITH_OPERATIONS
        | ADMISSIONREGISTRATION_V1_NAMED_RULE_WITH_OPERATIONS => value.default("scope", "*"),
        ADMISSIONREGISTRATION_V1_VALIDATING_ADMISSION_POLICY_SPEC
        | ADMISSIONREGISTRATION_V1_MUTATING_ADMISSION_POLICY_SPEC => {
            value.default("failurePolicy", "Fail");
        }
        ADMISSIONREGISTRATION_V1_MATCH_RESOURCES => match_resources(value),
        ADMISSIONREGISTRATION_V1_SERVICE_REFERENCE
        | APIEXTENSIONS_V1_SERVICE_REFERENCE
        | APIREGISTRATION_V1_SERVICE_REFERENCE => value.default("port", 443),
        APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION_SPEC => custom_resource_definition(value),

        // Priority and fairness
        FLOWCONTROL_V1_FLOW_SCHEMA_SPEC | FLOWCONTROL_V1BETA3_FLOW_SCHEMA_SPEC => {
            value.default_zero("matchingPrecedence", 1000);
        }
        FLOWCONTROL_V1_LIMITED_PRIORITY_LEVEL_CONFIGURATION => {
            value.default("nominalConcurrencyShares", 30);
            value.default("lendablePercent", 0);
        }
        FLOWCONTROL_V1BETA3_PRIORITY_LEVEL_CONFIGURATION => priority_level_v1beta3(value),
        FLOWCONTROL_V1_EXEMPT_PRIORITY_LEVEL_CONFIGURATION
        | FLOWCONTROL_V1BETA3_EXEMPT_PRIORITY_LEVEL_CONFIGURATION => {
            value.default("nominalConcurrencyShares", 0);
            value.default("lendablePercent", 0);
        }
        FLOWCONTROL_V1_QUEUING_CONFIGURATION | FLOWCONTROL_V1BETA3_QUEUING_CONFIGURATION => {
            value.default_zero("handSize", 8);
            value.default_zero("queues", 64);
            value.default_zero("queueLengthLimit", 50);
        }
        _ => {}
    }
}

/// A container's default limit is its maximum. Its default request is its default limit, or else
/// its minimum.
fn limit_range_item(limit: &mut Editor<'_>) {
    if limit.text("type") == "Container" {
        limit.default_entries("default", limit.at("max"));
        limit.default_entries("defaultRequest", limit.at("default"));
        limit.default_entries("defaultRequest", limit.at("min"));
    }
}

/// `podCIDR` is the first of `podCIDRs`, and wins where they disagree. See
/// `Convert_v1_NodeSpec_To_core_NodeSpec`.
fn sync_pod_cidrs(spec: &mut Editor<'_>) {
    let first = spec.at("podCIDRs").items().first().copied();
    match (spec.value.get("podCIDR"), first) {
        (Some(single), _) if Some(single) != first => {
            spec.set("podCIDRs", Value::list(spec.arena, [single]));
        }
        (None, Some(first)) => spec.set("podCIDR", first),
        _ => {}
    }
}

fn webhook(webhook: &mut Editor<'_>) {
    webhook.default("failurePolicy", "Fail");
    webhook.default("timeoutSeconds", 10);
    match_resources(webhook);
}

fn match_resources(matcher: &mut Editor<'_>) {
    matcher.default("matchPolicy", "Equivalent");
    matcher.default("namespaceSelector", Value::EMPTY_MAP);
    matcher.default("objectSelector", Value::EMPTY_MAP);
}

fn custom_resource_definition(spec: &mut Editor<'_>) {
    let (arena, kind) = (spec.arena, spec.text("names.kind"));
    if !kind.is_empty() {
        spec.default(
            "names.singular",
            &*arena.alloc_str(&kind.to_ascii_lowercase()),
        );
        spec.default("names.listKind", &*arena.alloc_str(&format!("{kind}List")));
    }
    spec.default("conversion.strategy", "None");
}

/// This version cannot tell zero shares from none, so an annotation says that zero is meant.
fn priority_level_v1beta3(level: &mut Editor<'_>) {
    const MEANS_ZERO: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
    let means_zero = level.at("metadata.annotations").get(MEANS_ZERO).is_some();
    level.within("spec.limited", |limited| {
        if !means_zero {
            limited.default_zero("nominalConcurrencyShares", 30);
        }
        limited.default("lendablePercent", 0);
    });
    // The annotation is not stored. It is written anew for as long as it is true.
    let is_zero = level.at("spec.limited.nominalConcurrencyShares") == Value::Int(0);
    if means_zero && !is_zero {
        let rest = level
            .at("metadata.annotations")
            .without(level.arena, MEANS_ZERO);
        level.set_unless_empty("metadata.annotations", rest);
    }
}
