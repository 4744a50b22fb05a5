//! Which objects a quota with scopes counts.

use crate::apiserver::edit::CONTAINER_LISTS;
use crate::apiserver::pod_resources::{LIMITS, REQUESTS};
use crate::model::quantity::nanos;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::{CORE_V1_PERSISTENT_VOLUME_CLAIM, CORE_V1_POD};
use crate::model::value::Value;

/// An object must be in every scope. See `podMatchesScopeFunc` and `pvcMatchesScopeFunc`.
pub fn match_object(quota: Value<'_>, kind: TypeId, object: Value<'_>) -> bool {
    let spec = object.field("spec");
    let is_in = |scope: Value<'_>, selector: Value<'_>| match (kind, scope.text()) {
        (CORE_V1_POD, "Terminating") => !spec.field("activeDeadlineSeconds").is_null(),
        (CORE_V1_POD, "NotTerminating") => spec.field("activeDeadlineSeconds").is_null(),
        (CORE_V1_POD, "BestEffort") => is_best_effort(spec),
        (CORE_V1_POD, "NotBestEffort") => !is_best_effort(spec),
        (CORE_V1_POD, "CrossNamespacePodAffinity") => has_affinity_across_namespaces(spec),
        (CORE_V1_POD, "PriorityClass") => selects(selector, spec.field("priorityClassName")),
        (CORE_V1_PERSISTENT_VOLUME_CLAIM, "VolumeAttributesClass") => {
            selects(selector, spec.field("volumeAttributesClassName"))
        }
        _ => false,
    };
    let mut scopes = quota.at("spec.scopes").items().iter();
    let mut selectors = quota
        .at("spec.scopeSelector.matchExpressions")
        .items()
        .iter();
    scopes.all(|scope| is_in(*scope, Value::Null))
        && selectors.all(|selector| is_in(selector.field("scopeName"), *selector))
}

/// A null selector asks only that there is a class.
fn selects(selector: Value<'_>, class: Value<'_>) -> bool {
    let is_listed = selector.field("values").items().contains(&class);
    match selector.field("operator").text() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "DoesNotExist" => class.is_zero(),
        _ => !class.is_zero(),
    }
}

/// See `ComputePodQOS`.
fn is_best_effort(spec: Value<'_>) -> bool {
    let containers = CONTAINER_LISTS.iter().flat_map(|it| spec.field(it).items());
    let asks_for = |amount: Value<'_>| amount.is_unknown() || nanos(amount) > Some(0);
    !containers.chain([&spec]).any(|holder| {
        let mut lists = [REQUESTS, LIMITS].into_iter().map(|path| holder.at(path));
        lists.any(|list| asks_for(list.field("cpu")) || asks_for(list.field("memory")))
    })
}

/// See `usesCrossNamespacePodAffinity`.
fn has_affinity_across_namespaces(spec: Value<'_>) -> bool {
    let crosses = |term: Value<'_>| {
        !term.field("namespaces").is_zero() || !term.field("namespaceSelector").is_null()
    };
    ["affinity.podAffinity", "affinity.podAntiAffinity"]
        .iter()
        .any(|path| {
            let terms = |name| spec.at(path).field(name).items().iter();
            terms("requiredDuringSchedulingIgnoredDuringExecution").any(|term| crosses(*term))
                || terms("preferredDuringSchedulingIgnoredDuringExecution")
                    .any(|weighted| crosses(weighted.field("podAffinityTerm")))
        })
}
