//! What a Service's type implies. Its defaults, its allocation and its strategy all ask this of a
//! spec.

use crate::model::value::Value;

/// See `needsClusterIP`.
pub fn has_cluster_ip(spec: Value<'_>) -> bool {
    spec.field("type").text() != "ExternalName"
}

pub fn is_load_balancer(spec: Value<'_>) -> bool {
    spec.field("type").text() == "LoadBalancer"
}

/// See `needsNodePort` in the strategy.
pub fn may_have_node_ports(spec: Value<'_>) -> bool {
    is_load_balancer(spec) || spec.field("type").text() == "NodePort"
}

/// See `shouldAllocateNodePorts`.
pub fn allocates_node_ports(spec: Value<'_>) -> bool {
    if is_load_balancer(spec) {
        return spec.field("allocateLoadBalancerNodePorts").is_true();
    }
    may_have_node_ports(spec)
}

/// See `NeedsHealthCheck`.
pub fn has_health_check_port(spec: Value<'_>) -> bool {
    is_load_balancer(spec) && spec.field("externalTrafficPolicy").text() == "Local"
}

/// See `ExternallyAccessible`.
pub fn is_externally_accessible(spec: Value<'_>) -> bool {
    may_have_node_ports(spec) || (has_cluster_ip(spec) && !spec.field("externalIPs").is_zero())
}

pub fn node_ports(spec: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    spec.field("ports")
        .items()
        .iter()
        .filter_map(|port| port.get("nodePort"))
}
