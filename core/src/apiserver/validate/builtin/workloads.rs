//! The kinds that keep pods running, from `pkg/apis/apps/validation`, and their disruption budgets.

use super::*;
use crate::model::label_selector::{has_labels, selects};

/// `ValidateDeploymentSpec`
pub fn deployment(deployment: Field<'_>) {
    let spec = deployment.at("spec");
    controller_spec(spec);
    spec.at("template").check(pod::template);
    spec.at("revisionHistoryLimit").at_least(0);
    let deadline = spec.at("progressDeadlineSeconds").at_least(0);
    if deadline.exists() && deadline.int() <= spec.at("minReadySeconds").int() {
        deadline.refuse("must be greater than minReadySeconds");
    }

    // `ValidateDeploymentStrategy`
    let strategy = spec.at("strategy");
    let rolling = strategy.at("rollingUpdate");
    match strategy
        .at("type")
        .as_parent()
        .one_of(DEPLOYMENT_STRATEGY_TYPE)
        .text()
    {
        "Recreate" => rolling.forbidden("when the strategy's type is Recreate"),
        "RollingUpdate" => {
            let (unavailable, surge) = (rolling.at("maxUnavailable"), rolling.at("maxSurge"));
            if [share_of_pods(unavailable), count_or_percent(surge)] == [Some(0), Some(0)] {
                unavailable.refuse("may not be 0 when maxSurge is 0");
            }
        }
        _ => {}
    }
}

/// `ValidateReplicaSetSpec`
pub fn replica_set(set: Field<'_>) {
    controller_spec(set.at("spec"));
    set.at("spec").at("template").check(pod::template);
}

/// `ValidateDaemonSetSpec`
pub fn daemon_set(set: Field<'_>) {
    let spec = set.at("spec");
    controller_spec(spec);
    if !spec.has("selector") {
        template_labels(spec).refuse("cannot be selected without spec.selector");
    }
    spec.at("template").check(pod::template);
    spec.at("revisionHistoryLimit").at_least(0);

    // `ValidateDaemonSetUpdateStrategy`
    let strategy = spec.at("updateStrategy");
    let strategy_type = strategy
        .at("type")
        .as_parent()
        .one_of(DAEMON_SET_UPDATE_STRATEGY_TYPE);
    if strategy_type.text() == "RollingUpdate" {
        let rolling = strategy.at("rollingUpdate");
        let (unavailable, surge) = (rolling.at("maxUnavailable"), rolling.at("maxSurge"));
        match [share_of_pods(unavailable), share_of_pods(surge)] {
            [Some(0), Some(0)] => unavailable.refuse("may not be 0 when maxSurge is 0"),
            [Some(1..), Some(1..)] => surge.refuse("must be 0 unless maxUnavailable is 0"),
            _ => {}
        }
    }
}

/// `ValidateStatefulSetSpec`
pub fn stateful_set(set: Field<'_>) {
    let spec = set.at("spec");
    controller_spec(spec);
    spec.at("podManagementPolicy")
        .one_of(STATEFUL_SET_SPEC_POD_MANAGEMENT_POLICY);
    spec.at("ordinals").at("start").at_least(0);
    for name in ["whenDeleted", "whenScaled"] {
        spec.at("persistentVolumeClaimRetentionPolicy")
            .at(name)
            .one_of(&["Retain", "Delete"]);
    }

    let strategy = spec.at("updateStrategy");
    let rolling = strategy.at("rollingUpdate");
    let strategy_type = strategy.at("type").as_parent();
    if set.gate_is_off(Gate::StatefulSetRecreateStrategy) {
        strategy_type.one_of(&["RollingUpdate", "OnDelete"]);
    } else {
        strategy_type.one_of(STATEFUL_SET_UPDATE_STRATEGY_TYPE);
    }
    if strategy_type.text() == "OnDelete" {
        rolling.forbidden("when the strategy's type is OnDelete");
    }
    rolling.at("partition").at_least(0);
    if share_of_pods(rolling.at("maxUnavailable")) == Some(0) {
        rolling.at("maxUnavailable").refuse("may not be 0");
    }

    let (template, claims) = (spec.at("template"), spec.at("volumeClaimTemplates"));
    if set.before(34) {
        // The pod's spec was left to be refused when the controller made a pod of it.
        pod::template_metadata(template);
    } else if template.changed() {
        pod::template_with_claims(template, Value::List(claims.value().items()));
    }
    if !set.is_update() && !set.before(33) {
        spec.at("serviceName").optional().is(DNS_LABEL);
    }
    if !set.is_update() && !set.before(34) {
        claims.each(storage::claim);
        // Each claim becomes a volume of the pod.
        for (index, claim) in claims.items().iter().enumerate() {
            let as_volume = format!("spec.template.spec.volumes[{index}].name");
            let name = claim.at("metadata").at("name");
            name.spelt_from_root(set.arena().alloc_str(&as_volume))
                .is(DNS_LABEL);
        }
    }
}

/// `ValidateReplicationControllerSpec`
pub fn replication_controller(controller: Field<'_>) {
    let spec = controller.at("spec");
    spec.at("replicas").at_least(0);
    spec.at("minReadySeconds").at_least(0);
    let selector = spec.at("selector").required();
    if spec.at("template").must_exist().exists() {
        if !has_labels(template_labels(spec).value(), selector.value()) {
            refuse_unselected(spec);
        }
        spec.at("template").check(pod::template);
        runs_for_ever(spec);
    }
}

/// `ValidateControllerRevision`
pub fn controller_revision(revision: Field<'_>) {
    revision.at("data").must_exist();
    revision.at("revision").at_least(0);
}

/// `ValidatePodDisruptionBudgetSpec`
pub fn disruption_budget(budget: Field<'_>) {
    let spec = budget.at("spec");
    spec.at_most_one_of(&["minAvailable", "maxUnavailable"]);
    share_of_pods(spec.at("minAvailable"));
    share_of_pods(spec.at("maxUnavailable"));
    spec.at("selector").check(meta::label_selector);
    spec.at("unhealthyPodEvictionPolicy")
        .one_of(POD_DISRUPTION_BUDGET_SPEC_UNHEALTHY_POD_EVICTION_POLICY);
}

/// What the controllers of the apps group have in common.
fn controller_spec(spec: Field<'_>) {
    spec.at("replicas").at_least(0);
    spec.at("minReadySeconds").at_least(0);
    spec.at("selector").required();
    selector_and_labels(spec);
    runs_for_ever(spec);
}

/// Checks a selector, and that it selects the template's pods.
pub fn selector_and_labels(spec: Field<'_>) {
    let selector = spec.at("selector");
    selector.check(meta::label_selector);
    if !selects(selector.value(), template_labels(spec).value()) {
        refuse_unselected(spec);
    }
}

pub fn template_labels(spec: Field<'_>) -> Field<'_> {
    spec.at("template").at("metadata").at("labels")
}

fn refuse_unselected(spec: Field<'_>) {
    let help = "Give the template every label that the selector asks for.";
    template_labels(spec).refuse_with("does not match spec.selector", help);
}

fn runs_for_ever(spec: Field<'_>) {
    let pod = spec.at("template").at("spec");
    pod.at("restartPolicy").one_of(&["Always"]);
    pod.at("activeDeadlineSeconds")
        .forbidden("for pods that a controller keeps running");
}

/// `ValidatePositiveIntOrPercent`. Returns the number, if there is a valid one.
fn count_or_percent(amount: Field<'_>) -> Option<i64> {
    let Value::Str(text) = amount.at_least(0).value() else {
        return amount.value().as_int();
    };
    let digits = text.strip_suffix('%').filter(|digits| is_digits(digits));
    if digits.is_none() {
        let help = "Write a number without quotes, or a percentage such as 25%.";
        amount.refuse_with("is neither a number nor a percentage", help);
    }
    digits?.parse().ok()
}

/// The same, with `IsNotMoreThan100Percent`.
fn share_of_pods(amount: Field<'_>) -> Option<i64> {
    let number = count_or_percent(amount);
    if amount.value().as_str().is_some() && number > Some(100) {
        amount.refuse("may not be more than 100%");
    }
    number
}
