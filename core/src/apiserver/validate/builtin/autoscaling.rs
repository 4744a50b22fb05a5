//! HorizontalPodAutoscalers, from `pkg/apis/autoscaling/validation`.

use super::*;

/// Each type of metric, with the field that holds its source.
const SOURCES: &[(&str, &str)] = &[
    ("Object", "object"),
    ("External", "external"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
];

/// `validateHorizontalPodAutoscalerSpec`, which sees both API versions in the form of the second.
pub fn autoscaler(autoscaler: Field<'_>) {
    let spec = autoscaler.at("spec");
    let min = spec
        .at("minReplicas")
        .at_least(i64::from(spec.gate_is_off(Gate::HPAScaleToZero)));
    let max = spec.at("maxReplicas").at_least(1);
    if max.int() > 0 && max.int() < min.int() {
        max.refuse("is less than minReplicas");
    }

    let target = spec.at("scaleTargetRef");
    object_reference(target);
    if target.since(34)
        && target.changed()
        && target.text_of("kind") != "ReplicationController"
        && target
            .text_of("apiVersion")
            .split_once('/')
            .is_none_or(|(group, _)| group.is_empty())
    {
        target
            .at("apiVersion")
            .refuse_with("has no API group", "Write it like apps/v1.");
    }

    let first_metric = "spec.metrics[0].resource.target.averageUtilization";
    spec.at("targetCPUUtilizationPercentage")
        .spelt_from_root(first_metric)
        .at_least(1);
    let metrics = spec.at("metrics");
    metrics.each(metric);
    let is_outside = |metric: &Field<'_>| matches!(metric.text_of("type"), "Object" | "External");
    if min.value() == Value::Int(0) && metrics.exists() && !metrics.items().iter().any(is_outside) {
        metrics.refuse("must have an Object or External metric to scale to zero");
    }
    for name in ["scaleUp", "scaleDown"] {
        spec.at("behavior").at(name).check(scaling_rules);
    }
}

/// `ValidateCrossVersionObjectReference`
fn object_reference(reference: Field<'_>) {
    reference.at("kind").required().is(PATH_SEGMENT);
    reference.at("name").required().is(PATH_SEGMENT);
    if reference.since(34) {
        reference.at("apiVersion").is(API_VERSION);
    }
}

/// `validateMetricSpec`
fn metric(metric: Field<'_>) {
    let types: Vec<_> = SOURCES.iter().map(|(name, _)| *name).collect();
    let metric_type = metric.at("type").one_of(&types).text();
    for (name, field) in SOURCES {
        if *name == metric_type {
            metric.at(field).must_exist().check(source);
        } else if types.contains(&metric_type) {
            metric.at(field).forbidden("for this type of metric");
        }
    }
}

/// `validateObjectSource` and its like, with `validateMetricTarget`.
fn source(source: Field<'_>) {
    let target = source.at("target");
    target
        .at("type")
        .one_of(&["Utilization", "Value", "AverageValue"]);
    target.at("averageUtilization").at_least(1);
    let (value, average) = (
        target.at("value").positive(),
        target.at("averageValue").positive(),
    );
    if matches!(source.name(), "resource" | "containerResource") {
        source.at("name").required();
        if target.has("averageUtilization") {
            average.forbidden("beside averageUtilization");
        } else if !average.exists() {
            target
                .at("averageUtilization")
                .refuse("or averageValue is required");
        }
    } else {
        source.at("metric").at("name").required().is(PATH_SEGMENT);
        if source.name() == "pods" || !value.exists() {
            average.must_exist();
        }
    }
    match source.name() {
        "object" => object_reference(source.at("describedObject")),
        "external" if average.exists() => value.forbidden("beside averageValue"),
        "containerResource" => {
            source
                .at("name")
                .optional()
                .is(resources::CONTAINER_RESOURCE);
            source.at("container").required().is(DNS_LABEL);
        }
        _ => {}
    }
}

/// `validateScalingRules`
fn scaling_rules(rules: Field<'_>) {
    rules.at("stabilizationWindowSeconds").between(0, 3600);
    rules.at("selectPolicy").one_of(&["Max", "Min", "Disabled"]);
    rules.at("tolerance").not_negative();
    for policy in rules.at("policies").required().items() {
        policy.at("type").one_of(&["Pods", "Percent"]);
        policy.at("value").at_least(1);
        policy.at("periodSeconds").between(1, 1800);
    }
}
