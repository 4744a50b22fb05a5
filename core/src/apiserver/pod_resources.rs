//! The resources of a whole pod, which follow from those of its containers: their totals, and the
//! defaults of its own `resources`.

use super::edit::CONTAINER_LISTS;
use super::{Gate, KubernetesVersion};
use crate::model::quantity::Quantity;
use crate::model::value::{Arena, Editor, Value};

pub const LIMITS: &str = "resources.limits";
pub const REQUESTS: &str = "resources.requests";

/// This is how it is done until 1.36: on every write. See `SetDefaults_Pod`.
pub fn default_when_decoded(kube_version: &KubernetesVersion, spec: &mut Editor<'_>) {
    if !has_own_resources(kube_version, spec)
        || kube_version.enables(Gate::PodLevelResourcesFixDefaulting)
    {
        return;
    }
    default_huge_page_limits(spec);
    if spec.has(LIMITS) {
        default_requests(spec);
    }
}

/// From 1.37 it is done once, after admission has added its containers. See
/// `DefaultPodLevelResources`.
pub fn default_when_created(kube_version: &KubernetesVersion, spec: &mut Editor<'_>) {
    if has_own_resources(kube_version, spec)
        && kube_version.enables(Gate::PodLevelResourcesFixDefaulting)
    {
        default_huge_page_limits(spec);
        default_requests(spec);
        default_limits(spec);
    }
}

fn has_own_resources(kube_version: &KubernetesVersion, spec: &Editor<'_>) -> bool {
    kube_version.enables(Gate::PodLevelResources) && (spec.has(LIMITS) || spec.has(REQUESTS))
}

/// Where every container has a limit, so does the pod: their total, or its own request if that is
/// more. See `defaultPodLevelLimits`.
fn default_limits(spec: &mut Editor<'_>) {
    for &(resource, request) in spec.at(REQUESTS).entries() {
        let is_limited = |container: &Value<'_>| container.at(LIMITS).get(resource).is_some();
        if containers(spec.value).all(is_limited)
            && let Some(total) = total(spec.value, LIMITS, resource)
        {
            let requests_more = Quantity::of(request).is_some_and(|it| it.nanos() > total.nanos());
            let limit = if requests_more {
                request
            } else {
                total.written(spec.arena)
            };
            spec.default_entry(LIMITS, resource, limit);
        }
    }
}

/// A pod limits huge pages to its containers' total. See `defaultHugePagePodLimits`.
fn default_huge_page_limits(spec: &mut Editor<'_>) {
    for container in containers(spec.value) {
        for &(resource, _) in container.at(LIMITS).entries() {
            if resource.starts_with("hugepages-")
                && spec.at(REQUESTS).get(resource).is_none()
                && let Some(total) = total(spec.value, LIMITS, resource)
            {
                spec.default_entry(LIMITS, resource, total.written(spec.arena));
            }
        }
    }
}

/// A pod requests what its containers do, or else its limits. See `defaultPodRequests`.
fn default_requests(spec: &mut Editor<'_>) {
    for resource in ["cpu", "memory"] {
        if let Some(total) = total(spec.value, REQUESTS, resource) {
            spec.default_entry(REQUESTS, resource, total.written(spec.arena));
        }
    }
    spec.default_entries(REQUESTS, spec.at(LIMITS));
}

/// A pod's requests or limits. Its own take the place of its containers' total. See `PodRequests`
/// and `PodLimits`.
pub fn of_pod<'a>(arena: &'a Arena, spec: Value<'a>, path: &str) -> Value<'a> {
    let mut amounts = spec.at(path);
    let all = || {
        CONTAINER_LISTS
            .iter()
            .flat_map(|list| spec.field(list).items())
    };
    for &(resource, _) in all().flat_map(|container| container.at(path).entries()) {
        if amounts.get(resource).is_none() {
            let is_known = !all().any(|it| it.at(path).field(resource).is_unknown());
            let sum = total(spec, path, resource).filter(|_| is_known);
            amounts = amounts.with(
                arena,
                resource,
                sum.map_or(Value::Unknown, |it| it.written(arena)),
            );
        }
    }
    amounts
}

fn containers(spec: Value<'_>) -> impl Iterator<Item = &Value<'_>> {
    CONTAINER_LISTS
        .into_iter()
        .flat_map(move |list| spec.field(list).items())
}

/// The most of a resource that a pod's containers have under `path` at one time. Init containers
/// run one by one, but sidecars run on beside whatever starts after them. See
/// `AggregateContainerRequests`.
fn total(spec: Value<'_>, path: &str, resource: &str) -> Option<Quantity> {
    let amount = |container: &Value<'_>| Quantity::of(container.at(path).field(resource));
    let mut while_running = None;
    for container in spec.field("containers").items() {
        while_running = sum(while_running, amount(container));
    }
    let mut sidecars = None;
    let mut while_starting = None;
    for container in spec.field("initContainers").items() {
        while_starting = larger(while_starting, sum(amount(container), sidecars));
        if container.field("restartPolicy").text() == "Always" {
            sidecars = sum(sidecars, amount(container));
            while_running = sum(while_running, amount(container));
        }
    }
    larger(while_running, while_starting)
}

fn sum(a: Option<Quantity>, b: Option<Quantity>) -> Option<Quantity> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.plus(b)),
        _ => a.or(b),
    }
}

/// Of two equal amounts the first is kept, and with it its notation.
fn larger(a: Option<Quantity>, b: Option<Quantity>) -> Option<Quantity> {
    match (a, b) {
        (Some(a), Some(b)) if b.nanos() > a.nanos() => Some(b),
        _ => a.or(b),
    }
}
