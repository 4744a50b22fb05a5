//! Values that the server picks when it stores an object: addresses, node ports, a uid. They cannot
//! be predicted, so each is [`Value::Unknown`].

use super::service::{allocates_node_ports, has_cluster_ip, has_health_check_port, node_ports};
use crate::model::schema::TypeId;
use crate::model::schema::builtin::CORE_V1_SERVICE;
use crate::model::value::{Editor, KeyIndex, Value};

/// A Service's storage does this before its strategy runs. See `beginCreate` and `beginUpdate`.
pub fn allocate<'a>(kind: TypeId, object: &mut Editor<'a>, live: Option<Value<'a>>) {
    if kind != CORE_V1_SERVICE {
        return;
    }
    let live = live.map(|service| service.field("spec"));
    object.within("spec", |spec| {
        if let Some(live) = live {
            keep_cluster_ips(spec, live);
            keep_node_ports(spec, live);
        }
        if has_cluster_ip(spec.value) {
            let with_addresses = live.filter(|live| has_cluster_ip(*live));
            choose_ip_families(spec, with_addresses);
            if with_addresses.is_none() {
                allocate_cluster_ips(spec);
            }
        }
        allocate_node_ports(spec, live.is_none());
    });
}

/// An update that leaves out the addresses keeps them. See `patchAllocatedValues`.
fn keep_cluster_ips<'a>(spec: &mut Editor<'a>, live: Value<'a>) {
    if !has_cluster_ip(live) || !has_cluster_ip(spec.value) {
        return;
    }
    spec.default("clusterIP", live.field("clusterIP"));
    spec.default("clusterIPs", live.field("clusterIPs"));
    // A client may know only the older field. See `normalizeClusterIPs`.
    let address = spec.at("clusterIP");
    if address != live.field("clusterIP") && spec.at("clusterIPs") == live.field("clusterIPs") {
        spec.set("clusterIPs", Value::list(spec.arena, [address]));
    }
}

/// A port with no `nodePort` keeps that of the live port of its name, unless the update gives that
/// number to another port. See `patchAllocatedValues`.
fn keep_node_ports<'a>(spec: &mut Editor<'a>, live: Value<'a>) {
    if allocates_node_ports(live) && allocates_node_ports(spec.value) {
        let arena = spec.arena;
        let taken = KeyIndex::new(arena, Value::list(arena, node_ports(spec.value)).items());
        let live_ports = live.field("ports").items();
        let names = Value::list(arena, live_ports.iter().map(|port| port.field("name")));
        let names = KeyIndex::new(arena, names.items());
        spec.each("ports", |port| {
            let namesake = names
                .first(port.at("name"))
                .and_then(|at| live_ports.get(at));
            if let Some(number) = namesake.and_then(|old| old.get("nodePort"))
                && taken.first(number).is_none()
            {
                port.default("nodePort", number);
            }
        });
    }
    if has_health_check_port(live) && has_health_check_port(spec.value) {
        spec.default("healthCheckNodePort", live.field("healthCheckNodePort"));
    }
}

/// A new Service is taken to be in a single-stack IPv4 cluster. See `initIPFamilyFields`.
fn choose_ip_families<'a>(spec: &mut Editor<'a>, live: Option<Value<'a>>) {
    if let Some(live) = live {
        spec.default("ipFamilyPolicy", live.field("ipFamilyPolicy"));
        spec.default("ipFamilies", live.field("ipFamilies"));
    }
    // Such a Service has no addresses of the cluster's, so it can have both families anywhere.
    let is_headless_without_selector = spec.text("clusterIP") == "None" && !spec.has("selector");
    let policy = if is_headless_without_selector {
        "RequireDualStack"
    } else {
        "SingleStack"
    };
    spec.default("ipFamilyPolicy", policy);
    let family = if spec.text("clusterIP").contains(':') {
        "IPv6"
    } else {
        "IPv4"
    };
    spec.default("ipFamilies", Value::list(spec.arena, [family.into()]));

    if spec.text("ipFamilyPolicy") == "SingleStack" {
        // Going back to one family gives up the second, unless the same write names it anew.
        for field in ["ipFamilies", "clusterIPs"] {
            let is_unchanged = live.is_some_and(|live| live.field(field) == spec.at(field));
            if is_unchanged && let [first, _] = spec.at(field).items() {
                spec.set(field, Value::list(spec.arena, [*first]));
            }
        }
    } else if is_headless_without_selector && let [only] = spec.at("ipFamilies").items() {
        let other = if only.text() == "IPv4" {
            "IPv6"
        } else {
            "IPv4"
        };
        spec.set("ipFamilies", Value::list(spec.arena, [*only, other.into()]));
    }
}

/// See `allocClusterIPs`.
fn allocate_cluster_ips(spec: &mut Editor<'_>) {
    spec.default("clusterIP", Value::Unknown);
    spec.default(
        "clusterIPs",
        Value::list(spec.arena, [spec.at("clusterIP")]),
    );
}

/// See `initNodePorts`, `updateNodePorts` and `allocHealthCheckNodePort`.
fn allocate_node_ports(spec: &mut Editor<'_>, is_creation: bool) {
    if allocates_node_ports(spec.value) {
        let mut numbered = spec.at("ports").items().to_vec();
        numbered.retain(|port| !port.field("nodePort").is_null());
        let numbers = Value::list(spec.arena, numbered.iter().map(|port| port.field("port")));
        let numbers = KeyIndex::new(spec.arena, numbers.items());
        spec.each("ports", |port| {
            // A new Service gives one number to a port on both protocols.
            if is_creation
                && let Some(twin) = numbers
                    .first(port.at("port"))
                    .and_then(|at| numbered.get(at))
            {
                port.default("nodePort", twin.field("nodePort"));
            }
            port.default("nodePort", Value::Unknown);
        });
    }
    if has_health_check_port(spec.value) {
        spec.default("healthCheckNodePort", Value::Unknown);
    }
}
