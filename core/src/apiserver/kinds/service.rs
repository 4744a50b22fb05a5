//! Services: defaults that depend on the type, and addresses and ports that the server allocates and keeps.

use crate::ALLOCATED;
use crate::model::value::{Editor, Value};

pub fn spec_defaults(spec: &mut Editor<'_>) {
    spec.default("type", "ClusterIP");
    spec.default("sessionAffinity", "None");
    match spec.text("sessionAffinity") {
        "None" => spec.remove("sessionAffinityConfig"),
        "ClientIP" => spec.default("sessionAffinityConfig.clientIP.timeoutSeconds", 10800),
        _ => {}
    }
    if is_external(spec.value) {
        spec.default("externalTrafficPolicy", "Cluster");
    }
    if has_cluster_ip(spec.value) {
        spec.default("internalTrafficPolicy", "Cluster");
    } else {
        spec.remove("internalTrafficPolicy");
    }
    if is_load_balancer(spec.value) {
        spec.default("allocateLoadBalancerNodePorts", true);
    }
}

fn has_cluster_ip(spec: Value<'_>) -> bool {
    spec.field("type").text() != "ExternalName"
}

fn is_load_balancer(spec: Value<'_>) -> bool {
    spec.field("type").text() == "LoadBalancer"
}

fn has_node_ports(spec: Value<'_>) -> bool {
    is_load_balancer(spec) || spec.field("type").text() == "NodePort"
}

fn allocates_node_ports(spec: Value<'_>) -> bool {
    has_node_ports(spec)
        && (!is_load_balancer(spec) || spec.field("allocateLoadBalancerNodePorts").is_true())
}

fn has_health_check_port(spec: Value<'_>) -> bool {
    is_load_balancer(spec) && spec.field("externalTrafficPolicy").text() == "Local"
}

fn is_external(spec: Value<'_>) -> bool {
    has_node_ports(spec) || (has_cluster_ip(spec) && !spec.field("externalIPs").is_zero())
}

type Applies = fn(Value<'_>) -> bool;

/// Fields that only some Services may have.
const DEPENDENT: [(&str, Applies); 8] = [
    ("clusterIP", has_cluster_ip),
    ("clusterIPs", has_cluster_ip),
    ("ipFamilies", has_cluster_ip),
    ("ipFamilyPolicy", has_cluster_ip),
    ("healthCheckNodePort", has_health_check_port),
    ("allocateLoadBalancerNodePorts", is_load_balancer),
    ("loadBalancerClass", is_load_balancer),
    ("externalTrafficPolicy", is_external),
];

pub fn prepare<'a>(service: &mut Editor<'a>, live: Option<Value<'a>>) {
    service.within("spec", |spec| {
        if let Some(live) = live.map(|live| live.field("spec")) {
            keep_allocated(spec, live);
            drop_left_over(spec, live);
        }
        allocate_addresses(
            spec,
            live.map(|live| live.field("spec"))
                .filter(|live| has_cluster_ip(*live)),
        );
        allocate_ports(spec, live.is_none());
    });
}

fn node_ports(spec: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    spec.field("ports")
        .items()
        .iter()
        .filter_map(|port| port.get("nodePort"))
}

fn keep_allocated<'a>(spec: &mut Editor<'a>, live: Value<'a>) {
    if has_cluster_ip(live) && has_cluster_ip(spec.value) {
        spec.default("clusterIP", live.field("clusterIP"));
        spec.default("clusterIPs", live.field("clusterIPs"));
        if spec.at("clusterIP") != live.field("clusterIP")
            && spec.at("clusterIPs") == live.field("clusterIPs")
        {
            spec.set(
                "clusterIPs",
                Value::list(spec.arena, [spec.at("clusterIP")]),
            );
        }
    }
    if allocates_node_ports(live) && allocates_node_ports(spec.value) {
        let taken: Vec<_> = node_ports(spec.value).collect();
        spec.each("ports", |port| {
            let namesake = live
                .field("ports")
                .items()
                .iter()
                .find(|old| old.field("name") == port.at("name"));
            let free = namesake
                .and_then(|old| old.get("nodePort"))
                .filter(|number| !taken.contains(number));
            port.default("nodePort", free.unwrap_or_default());
        });
    }
    if has_health_check_port(live) && has_health_check_port(spec.value) {
        spec.default("healthCheckNodePort", live.field("healthCheckNodePort"));
    }
}

/// A change of type clears the fields that the new type cannot have, unless the same write changes them.
fn drop_left_over<'a>(spec: &mut Editor<'a>, live: Value<'a>) {
    for (field, applies) in DEPENDENT {
        if applies(live) && !applies(spec.value) && spec.at(field) == live.field(field) {
            spec.remove(field);
        }
    }
    let none_is_new =
        || node_ports(spec.value).all(|number| node_ports(live).any(|old| old == number));
    if has_node_ports(live) && !has_node_ports(spec.value) && none_is_new() {
        spec.each("ports", |port| port.remove("nodePort"));
    }
}

/// A new Service is taken to be in a single-stack IPv4 cluster.
fn allocate_addresses<'a>(spec: &mut Editor<'a>, live: Option<Value<'a>>) {
    if !has_cluster_ip(spec.value) {
        return;
    }
    if let Some(live) = live {
        spec.default("ipFamilyPolicy", live.field("ipFamilyPolicy"));
        spec.default("ipFamilies", live.field("ipFamilies"));
    }
    let unselective = spec.text("clusterIP") == "None" && !spec.has("selector");
    spec.default(
        "ipFamilyPolicy",
        if unselective {
            "RequireDualStack"
        } else {
            "SingleStack"
        },
    );
    let family = if spec.text("clusterIP").contains(':') {
        "IPv6"
    } else {
        "IPv4"
    };
    spec.default("ipFamilies", Value::list(spec.arena, [family.into()]));
    if spec.text("ipFamilyPolicy") == "SingleStack" {
        // Going back to one family gives up the second, unless the same write names it anew.
        for field in ["ipFamilies", "clusterIPs"] {
            if let ([first, _], true) = (
                spec.at(field).items(),
                live.is_some_and(|live| live.field(field) == spec.at(field)),
            ) {
                spec.set(field, Value::list(spec.arena, [*first]));
            }
        }
    } else if let (true, [only]) = (unselective, spec.at("ipFamilies").items()) {
        let other = if only.text() == "IPv4" {
            "IPv6"
        } else {
            "IPv4"
        };
        spec.set("ipFamilies", Value::list(spec.arena, [*only, other.into()]));
    }
    if live.is_some() {
        return;
    }
    spec.default("clusterIP", ALLOCATED);
    spec.default(
        "clusterIPs",
        Value::list(spec.arena, [spec.at("clusterIP")]),
    );
}

fn allocate_ports(spec: &mut Editor<'_>, creating: bool) {
    if allocates_node_ports(spec.value) {
        let ports = spec.at("ports").items();
        spec.each("ports", |port| {
            // A new Service gives one number to a port on both protocols.
            let twins = ports
                .iter()
                .filter(|other| creating && other.field("port") == port.at("port"));
            let number = twins.filter_map(|twin| twin.get("nodePort")).next();
            port.default("nodePort", number.unwrap_or(ALLOCATED.into()));
        });
    }
    if has_health_check_port(spec.value) {
        spec.default("healthCheckNodePort", ALLOCATED);
    }
}
