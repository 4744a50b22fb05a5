//! Requests, limits and quotas, from `pkg/apis/core/validation`.

use super::*;
use crate::model::quantity::Quantity;
use crate::model::value::KeyIndex;

/// One, in the billionths that amounts are counted in.
const ONE: i128 = 1_000_000_000;
const HUGE_PAGES: &str = "hugepages-";
/// What a quota can count, with no domain before it.
const COUNTED: &[&str] = &[
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

/// `IsNativeResource`
fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// `IsOvercommitAllowed`
fn may_overcommit(name: &str) -> bool {
    is_native(name) && !name.starts_with(HUGE_PAGES)
}

/// `IsStandardContainerResourceName`
fn is_compute(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with(HUGE_PAGES)
}

/// `IsStandardQuotaResourceName`
fn is_standard_in_quota(name: &str) -> bool {
    match name.split_once('.') {
        Some(("requests", resource)) => is_compute(resource) || resource == "storage",
        Some(("limits", resource)) => is_compute(resource) && !resource.starts_with(HUGE_PAGES),
        _ => is_compute(name) || COUNTED.contains(&name),
    }
}

/// `validateContainerResourceName`
pub static CONTAINER_RESOURCE: &Format = &Format {
    name: "a resource of containers",
    help: "Use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name like example.com/gpu.",
    accepts: |name| {
        let is_allowed = match name.contains('/') {
            true => is_native(name) || !name.starts_with("requests."),
            false => is_compute(name),
        };
        is_allowed && is_qualified_name(name)
    },
};

/// `ValidateResourceQuotaResourceName`
static QUOTA_RESOURCE: &Format = &Format {
    name: "a resource of quotas",
    help: "Use a name like requests.cpu, limits.memory, pods or count/deployments.apps.",
    accepts: |name| is_qualified_name(name) && (name.contains('/') || is_standard_in_quota(name)),
};

/// `validateResourceName`
static ANY_RESOURCE: &Format = &Format {
    name: "a resource",
    help: "Use a standard name such as storage, or one with a domain.",
    accepts: |name| name == "storage" || (QUOTA_RESOURCE.accepts)(name),
};

/// `ValidateResourceQuantityValue`
fn quantity(amount: Field<'_>) {
    let name = amount.name();
    let is_extended = !is_native(name) && !name.starts_with("requests.");
    let is_fraction = amount
        .not_negative()
        .amount()
        .is_some_and(|amount| amount % ONE != 0);
    if is_fraction && (is_extended || COUNTED.contains(&name)) {
        amount.refuse("must be a whole number");
    }
}

/// Checks a container's requests or limits.
pub fn resource_list(list: Field<'_>) {
    for amount in list.entries() {
        quantity(amount.key_is(CONTAINER_RESOURCE));
        if let Some(size) = amount.name().strip_prefix(HUGE_PAGES) {
            let page = Quantity::of(size.into()).map_or(0, Quantity::nanos);
            let bytes = amount
                .amount()
                .map_or(0, |it| it.saturating_add(ONE - 1) / ONE * ONE);
            if page <= 0 || page % ONE != 0 || bytes % page != 0 {
                amount.refuse("must be a whole number of pages");
            }
        }
    }
}

/// `validateResourceRequirements`
pub fn requirements(resources: Field<'_>) {
    let (requests, limits) = (resources.at("requests"), resources.at("limits"));
    resource_list(requests);
    resource_list(limits);
    for request in requests.entries() {
        let limit = limits.key(request.name());
        if may_overcommit(request.name()) {
            if limit.exists() && request.amount() > limit.amount() {
                request.as_parent().refuse_with(
                    "is greater than its limit",
                    "Lower the request, or raise the limit.",
                );
            }
        } else if !limit.exists() {
            limit
                .as_parent()
                .refuse("is required for a resource that cannot be overcommitted");
        } else if request.amount() != limit.amount() {
            request
                .as_parent()
                .refuse("must equal its limit, as it cannot be overcommitted");
        }
    }
    let names = || {
        requests
            .value()
            .entries()
            .iter()
            .chain(limits.value().entries())
    };
    if names().any(|(name, _)| name.starts_with(HUGE_PAGES))
        && !names().any(|(name, _)| matches!(*name, "cpu" | "memory"))
    {
        resources.refuse("must have cpu or memory beside huge pages");
    }
}

/// `validateResourceClaimNames`
pub fn claim_references<'a>(references: Field<'a>, claims_of_pod: &KeyIndex<'a>) {
    for reference in references.unique().items() {
        let name = reference.at("name").as_parent().required();
        if name.exists() && claims_of_pod.first(name.value()).is_none() {
            name.refuse("names none of the pod's resourceClaims");
        }
        reference.at("request").is(DNS_LABEL);
    }
}

/// `validatePodResources`
pub fn pod_resources(spec: Field<'_>) {
    let resources = spec.at("resources");
    if !resources.exists() {
        return;
    }
    resources.at("claims").forbidden("for a whole pod");
    requirements(resources);
    let (requests, limits) = (resources.at("requests"), resources.at("limits"));
    for amount in requests.entries().iter().chain(limits.entries()) {
        if !matches!(amount.name(), "cpu" | "memory") && !amount.name().starts_with(HUGE_PAGES) {
            amount.forbidden("for a whole pod");
        }
    }
    // `validatePodResourceConsistency`. Init containers can only add to what is needed.
    let containers = spec.at("containers").items();
    for name in ["cpu", "memory"] {
        let mut needed: i128 = 0;
        for container in containers {
            let own = container.at("resources");
            needed = needed.saturating_add(own.at("requests").key(name).amount().unwrap_or(0));
            let limit = limits.key(name);
            if limit.exists() && own.at("limits").key(name).amount() > limit.amount() {
                limit.refuse("is less than the limit of a container");
            }
        }
        if requests
            .key(name)
            .amount()
            .is_some_and(|requested| requested < needed)
        {
            requests
                .key(name)
                .refuse("is less than the sum of the containers' requests");
        }
    }
}

/// `ValidateLimitRange`
pub fn limit_range(range: Field<'_>) {
    for limit in range.at("spec").at("limits").unique_by("type").items() {
        let limit_type = limit.at("type").is(QUALIFIED_NAME);
        if !limit_type.text().contains('/') {
            limit_type.one_of(&["Container", "Pod", "PersistentVolumeClaim"]);
        }
        let (min, max) = (limit.at("min"), limit.at("max"));
        match limit_type.text() {
            "Pod" => limit.forbid(&["default", "defaultRequest"], "for the type Pod"),
            "PersistentVolumeClaim" if !min.has("storage") && !max.has("storage") => {
                limit
                    .at("min")
                    .spelt("limits")
                    .refuse("or max must have storage");
            }
            _ => {}
        }
        let is_for_pods = matches!(limit_type.text(), "Container" | "Pod");
        for name in [
            "min",
            "max",
            "default",
            "defaultRequest",
            "maxLimitRequestRatio",
        ] {
            for amount in limit.at(name).entries() {
                amount.key_is(if is_for_pods {
                    CONTAINER_RESOURCE
                } else {
                    ANY_RESOURCE
                });
            }
        }
        limit_order(*limit);
    }
}

fn limit_order(limit: Field<'_>) {
    // The lesser field, the greater one, and the one that the server blames.
    const ORDER: &[[&str; 3]] = &[
        ["min", "max", "min"],
        ["min", "defaultRequest", "defaultRequest"],
        ["defaultRequest", "max", "defaultRequest"],
        ["defaultRequest", "default", "defaultRequest"],
        ["min", "default", "default"],
        ["default", "max", "default"],
    ];
    for [lesser, greater, blamed] in ORDER {
        for amount in limit.at(lesser).entries() {
            let bound = limit.at(greater).key(amount.name());
            if bound.exists() && amount.amount() > bound.amount() {
                let predicate = format!("puts {lesser} above {greater}");
                limit.at(blamed).key(amount.name()).refuse(&predicate);
            }
        }
    }
    for ratio in limit.at("maxLimitRequestRatio").entries() {
        let bound = |name| {
            limit
                .at(name)
                .key(ratio.name())
                .amount()
                .map(|it| it as f64)
        };
        let times = ratio.amount().unwrap_or(ONE) as f64 / ONE as f64;
        if times < 1.0 {
            ratio.refuse("must be at least 1");
        } else if let (Some(min), Some(max)) = (bound("min"), bound("max"))
            && min > 0.0
            && times > max / min * 1.001
        {
            ratio.refuse("is greater than max divided by min");
        }
    }
    for request in limit.at("defaultRequest").entries() {
        let default = limit.at("default").key(request.name());
        if !may_overcommit(request.name())
            && default.exists()
            && default.amount() != request.amount()
        {
            request.refuse("must equal the default limit, as it cannot be overcommitted");
        }
    }
}

/// `ValidateResourceQuotaSpec`
pub fn resource_quota(quota: Field<'_>) {
    let spec = quota.at("spec");
    let hard = spec.at("hard");
    for amount in hard.entries() {
        quantity(amount.key_is(QUOTA_RESOURCE));
    }
    let scopes = spec.at("scopes");
    let named: Vec<_> = scopes.items().iter().map(|it| it.as_parent()).collect();
    quota_scopes(scopes, &named, hard);

    let requirements = spec.at("scopeSelector").at("matchExpressions");
    let mut named = Vec::new();
    for requirement in requirements.items() {
        let requirement = requirement.as_parent();
        let operator = requirement.at("operator");
        if matches!(
            requirement.text_of("scopeName"),
            "PriorityClass" | "VolumeAttributesClass"
        ) {
            operator.one_of(SCOPED_RESOURCE_SELECTOR_REQUIREMENT_OPERATOR);
        } else {
            operator.one_of(&["Exists"]);
        }
        meta::values_fit_operator(requirement);
        named.push(requirement.at("scopeName"));
    }
    quota_scopes(requirements, &named, hard);
}

/// `validateResourceQuotaScopes`, and the same in `validateScopedResourceSelectorRequirement`.
fn quota_scopes<'a>(list: Field<'a>, scopes: &[Field<'a>], hard: Field<'a>) {
    for scope in scopes {
        scope.one_of(RESOURCE_QUOTA_SPEC_SCOPES);
        // `IsResourceQuotaScopeValidForResource`
        let covers = |name: &str| match scope.text() {
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => {
                matches!(name, "persistentvolumeclaims" | "requests.storage")
            }
            _ => name == "pods" || name.ends_with("cpu") || name.ends_with("memory"),
        };
        let mut names = hard.value().entries().iter().map(|(name, _)| *name);
        if names.any(|name| is_standard_in_quota(name) && !covers(name)) {
            list.refuse("has a scope that does not apply to every resource in hard");
            break;
        }
    }
    let has = |name: &str| scopes.iter().any(|scope| scope.text() == name);
    if (has("BestEffort") && has("NotBestEffort")) || (has("Terminating") && has("NotTerminating"))
    {
        list.refuse("has a scope and its opposite");
    }
}
