//! What one object uses, by the names that quotas have for it. This mirrors `Usage` of each
//! evaluator in `pkg/quota/v1/evaluator/core`.

use crate::apiserver::ApiServer;
use crate::apiserver::admission::default_storage_class::class_of;
use crate::apiserver::pod_resources::{self, LIMITS, REQUESTS};
use crate::apiserver::service::{allocates_node_ports, is_load_balancer, node_ports};
use crate::model::Identity;
use crate::model::quantity::{ONE, nanos};
use crate::model::schema::builtin::*;
use crate::model::value::{Arena, Value};

/// Amounts are in billionths. One that is unknown is left out.
type Usage = Vec<(String, i128)>;

pub fn of<'a>(server: &ApiServer<'a>, id: &Identity<'a>, object: Value<'a>) -> Usage {
    let spec = object.field("spec");
    let mut usage = match server.ty.origin() {
        CORE_V1_POD => of_pod(server.arena, spec),
        CORE_V1_PERSISTENT_VOLUME_CLAIM => of_claim(object),
        CORE_V1_SERVICE => of_service(spec),
        RESOURCE_V1_RESOURCE_CLAIM => of_devices(spec),
        _ => Vec::new(),
    };
    let mut versions = server.catalog.siblings(id.group(), id.kind);
    let Some(plural) = versions.find_map(|it| Some(&*it.plural).filter(|it| !it.is_empty())) else {
        return usage;
    };
    if !id.group().is_empty() {
        usage.push((format!("count/{plural}.{}", id.group()), ONE));
        return usage;
    }
    usage.push((format!("count/{plural}"), ONE));
    if matches!(
        plural,
        "configmaps"
            | "persistentvolumeclaims"
            | "pods"
            | "replicationcontrollers"
            | "resourcequotas"
            | "secrets"
            | "services"
    ) {
        usage.push((plural.into(), ONE));
    }
    usage
}

/// See `podComputeUsageHelper`.
fn of_pod<'a>(arena: &'a Arena, spec: Value<'a>) -> Usage {
    let mut usage = Vec::new();
    let overhead = spec.field("overhead");
    let mut requests = pod_resources::of_pod(arena, spec, REQUESTS);
    for &(resource, _) in overhead.entries() {
        requests = requests.with(arena, resource, requests.field(resource));
    }
    let with_overhead = |resource, amount| {
        let [own, added] = [amount, overhead.field(resource)].map(|it| nanos(it).unwrap_or(0));
        own.saturating_add(added)
    };
    let is_basic = |resource| matches!(resource, "cpu" | "memory" | "ephemeral-storage");
    for &(resource, amount) in requests.entries() {
        let amount = with_overhead(resource, amount);
        usage.push((format!("requests.{resource}"), amount));
        if is_basic(resource) || resource.starts_with("hugepages-") {
            usage.push((resource.into(), amount));
        }
    }
    for &(resource, amount) in pod_resources::of_pod(arena, spec, LIMITS).entries() {
        if is_basic(resource) {
            usage.push((
                format!("limits.{resource}"),
                with_overhead(resource, amount),
            ));
        }
    }
    usage
}

fn of_claim(claim: Value<'_>) -> Usage {
    let size = nanos(claim.at("spec.resources.requests.storage")).unwrap_or(0);
    let mut usage = vec![("requests.storage".to_owned(), size)];
    if let Some(class) = class_of(claim) {
        for (resource, amount) in [("requests.storage", size), ("persistentvolumeclaims", ONE)] {
            usage.push((
                format!("{class}.storageclass.storage.k8s.io/{resource}"),
                amount,
            ));
        }
    }
    usage
}

fn of_service(spec: Value<'_>) -> Usage {
    let ports = match allocates_node_ports(spec) {
        true => spec.field("ports").items().len(),
        false => node_ports(spec).count(),
    };
    let balancers = i128::from(is_load_balancer(spec));
    vec![
        ("services.nodeports".into(), ports as i128 * ONE),
        ("services.loadbalancers".into(), balancers * ONE),
    ]
}

/// A request for all devices is charged the most that it could get. Alternatives are not counted.
fn of_devices(spec: Value<'_>) -> Usage {
    const MOST_DEVICES: i64 = 32;
    let mut usage: Usage = Vec::new();
    for request in spec.at("devices.requests").items() {
        let request = request.field("exactly");
        let count = match request.field("allocationMode").text() {
            "All" => MOST_DEVICES,
            _ => request.field("count").as_int().unwrap_or(0),
        };
        let class = request.field("deviceClassName").text();
        let name = format!("{class}.deviceclass.resource.k8s.io/devices");
        match usage.iter_mut().find(|it| it.0 == name) {
            Some(earlier) => earlier.1 += i128::from(count) * ONE,
            None => usage.push((name, i128::from(count) * ONE)),
        }
    }
    usage
}
