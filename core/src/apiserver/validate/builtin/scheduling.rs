//! Where a pod may run, from `pkg/apis/core/validation`.

use super::*;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// The part of `ValidatePodSpec` that is for the scheduler.
pub fn pod_scheduling(spec: Field<'_>) {
    spec.at("nodeSelector").check(meta::labels);
    spec.at("tolerations").each(toleration);
    spec.at("affinity").check(affinity);
    spec.at("topologySpreadConstraints")
        .check(spread_constraints);
    for gate in spec.at("schedulingGates").unique().items() {
        gate.at("name").as_parent().is(QUALIFIED_NAME);
    }
}

/// `ValidateTolerations`
pub fn toleration(toleration: Field<'_>) {
    let operator = toleration.at("operator");
    let value = toleration.at("value").spelt("operator");
    if toleration.at("key").is(QUALIFIED_NAME).is_empty() && operator.text() != "Exists" {
        operator.refuse("must be Exists when there is no key");
    }
    match operator.text() {
        "" | "Equal" => _ = value.is(LABEL_VALUE),
        "Exists" => value.forbidden("when the operator is Exists"),
        "Lt" | "Gt" if !operator.gate_is_off(Gate::TaintTolerationComparisonOperators) => {}
        _ => _ = operator.one_of(&["Equal", "Exists"]),
    }
    let effect = toleration.at("effect").one_of(TOLERATION_EFFECT);
    if toleration.has("tolerationSeconds") && effect.text() != "NoExecute" {
        effect.refuse("must be NoExecute when there are tolerationSeconds");
    }
}

/// `validateAffinity`
fn affinity(affinity: Field<'_>) {
    let nodes = affinity.at("nodeAffinity");
    nodes.at(REQUIRED).check(node_selector);
    nodes.at(PREFERRED).each(|term| {
        term.at("weight").between(1, 100);
        node_selector_term(term.at("preference"));
    });
    for name in ["podAffinity", "podAntiAffinity"] {
        affinity.at(name).at(REQUIRED).each(pod_affinity_term);
        affinity.at(name).at(PREFERRED).each(|term| {
            term.at("weight").between(1, 100);
            pod_affinity_term(term.at("podAffinityTerm"));
        });
    }
}

/// `ValidateNodeSelector`
pub fn node_selector(selector: Field<'_>) {
    for term in selector.at("nodeSelectorTerms").required().items() {
        node_selector_term(*term);
        if term.since(33) {
            term.at("matchExpressions")
                .each(|it| _ = it.at("values").each_is(LABEL_VALUE));
        }
    }
}

/// `ValidateNodeSelectorTerm`
fn node_selector_term(term: Field<'_>) {
    term.at("matchExpressions").each(|requirement| {
        requirement.at("key").is(QUALIFIED_NAME);
        let operator = requirement
            .at("operator")
            .one_of(NODE_SELECTOR_REQUIREMENT_OPERATOR);
        meta::values_fit_operator(requirement);
        if matches!(operator.text(), "Gt" | "Lt") {
            requirement.at("values").required().max_items(1);
        }
    });
    term.at("matchFields").each(|requirement| {
        requirement.at("key").one_of(&["metadata.name"]);
        requirement.at("operator").one_of(&["In", "NotIn"]);
        requirement
            .at("values")
            .required()
            .max_items(1)
            .each_is(DNS_SUBDOMAIN);
    });
}

/// `validatePodAffinityTerm`
fn pod_affinity_term(term: Field<'_>) {
    term.at("labelSelector").check(meta::label_selector);
    term.at("namespaceSelector").check(meta::label_selector);
    term.at("topologyKey").required().is(QUALIFIED_NAME);
    for namespace in term.at("namespaces").spelt("namespace").items() {
        namespace.as_parent().is(DNS_LABEL);
    }
    label_keys(term, "matchLabelKeys");
    label_keys(term, "mismatchLabelKeys");
    let mismatched = term.at("mismatchLabelKeys").index_by(&[]);
    for key in term.at("matchLabelKeys").items() {
        if mismatched.first(key.value()).is_some() {
            key.refuse("is also in mismatchLabelKeys");
        }
    }
}

/// `validateLabelKeys`
fn label_keys<'a>(term: Field<'a>, name: &'a str) {
    let keys = term.at(name).each_is(QUALIFIED_NAME);
    if !term.has("labelSelector") {
        keys.forbidden("without a labelSelector");
    }
}

/// `validateTopologySpreadConstraints`
fn spread_constraints(constraints: Field<'_>) {
    for constraint in constraints.items() {
        constraint.at("maxSkew").at_least(1);
        constraint.at("topologyKey").required();
        let action = constraint.at("whenUnsatisfiable");
        action.one_of(TOPOLOGY_SPREAD_CONSTRAINT_WHEN_UNSATISFIABLE);
        let min_domains = constraint.at("minDomains").at_least(1);
        if action.text() != "DoNotSchedule" {
            min_domains.forbidden("unless whenUnsatisfiable is DoNotSchedule");
        }
        constraint
            .at("nodeAffinityPolicy")
            .one_of(TOPOLOGY_SPREAD_CONSTRAINT_NODE_AFFINITY_POLICY);
        constraint
            .at("nodeTaintsPolicy")
            .one_of(TOPOLOGY_SPREAD_CONSTRAINT_NODE_TAINTS_POLICY);
        constraint.at("labelSelector").check(meta::label_selector);
        label_keys(*constraint, "matchLabelKeys");
    }
    // The server blames the first of the two.
    let pairs = constraints.index_by(&["topologyKey", "whenUnsatisfiable"]);
    if let Some(first) = pairs
        .first_repeat()
        .and_then(|at| pairs.first(*pairs.keys().get(at)?))
    {
        let pair = constraints
            .item(first)
            .at("topologyKey")
            .spelt("{topologyKey, whenUnsatisfiable}");
        pair.refuse("is repeated with the same whenUnsatisfiable");
    }
}
