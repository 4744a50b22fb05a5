//! Services and their endpoints, from `pkg/apis/core/validation` and
//! `pkg/apis/discovery/validation`.

use super::*;
use crate::model::address::Address;

/// The form of a Service's name, wherever it is named.
pub fn name_format(near: Field<'_>) -> &'static Format {
    if near.gate_is_off(Gate::RelaxedServiceNameValidation) {
        DNS_1035_LABEL
    } else {
        DNS_LABEL
    }
}

/// `ValidateService`
pub fn service(service: Field<'_>) {
    let spec = service.at("spec");
    let service_type = spec.at("type").one_of(SERVICE_SPEC_TYPE).text();
    if service_type == "ExternalName" {
        external_name(spec);
    } else {
        cluster_ips(spec);
        if spec.text_of("clusterIP") != "None" {
            spec.at("ports").required();
        } else if service_type != "ClusterIP" {
            let address = spec.at("clusterIP").spelt("clusterIPs[0]");
            address.refuse("may only be None for the type ClusterIP");
        }
    }
    ports(spec.at("ports"), service_type);
    spec.at("selector").check(meta::labels);
    spec.at("externalIPs").each(routable_ip);
    spec.at("sessionAffinity")
        .one_of(SERVICE_SPEC_SESSION_AFFINITY);
    spec.at("sessionAffinityConfig")
        .at("clientIP")
        .at("timeoutSeconds")
        .between(1, 86400);
    traffic_policies(spec, service_type);

    let annotations = service.at("metadata").at("annotations");
    load_balancer(spec, annotations);
    let mode = annotations.key("service.kubernetes.io/topology-mode");
    let hints = annotations.key("service.kubernetes.io/topology-aware-hints");
    if mode.exists() && hints.exists() && mode.value() != hints.value() {
        mode.refuse("differs from the annotation topology-aware-hints");
    }
}

fn external_name(spec: Field<'_>) {
    const WHEN: &str = "for the type ExternalName";
    spec.forbid(&["clusterIPs", "ipFamilies", "ipFamilyPolicy"], WHEN);
    spec.at("clusterIP").spelt("clusterIPs").forbidden(WHEN);
    let name = spec.at("externalName").required();
    if name.exists() {
        name.holding(name.text().strip_suffix('.').unwrap_or(name.text()))
            .is(DNS_SUBDOMAIN);
    }
}

/// `ValidateServiceClusterIPsRelatedFields`, and what `initIPFamilies` refuses in any cluster.
fn cluster_ips(spec: Field<'_>) {
    let (primary, addresses) = (spec.at("clusterIP"), spec.at("clusterIPs"));
    let first = addresses.item(0);
    if primary.value().is_unknown() {
        if !spec.is_update() && !first.value().is_unknown() {
            addresses.forbidden("without clusterIP");
        }
    } else if primary.exists() && first.exists() && first.value() != primary.value() {
        addresses.refuse("must start with clusterIP");
    }

    let families = spec
        .at("ipFamilies")
        .each_one_of(&["IPv4", "IPv6"])
        .unique();
    let policy = spec
        .at("ipFamilyPolicy")
        .one_of(SERVICE_SPEC_IP_FAMILY_POLICY);
    if policy.text() == "SingleStack" && (families.count() == 2 || addresses.count() == 2) {
        policy.refuse("must be PreferDualStack or RequireDualStack for two families");
    }
    if first.text() == "None" {
        addresses.max_items(1);
        return;
    }
    addresses.max_items(2).each(ip);
    let family_of = |index| Address::parse(addresses.item(index).text()).map(Address::family);
    if family_of(0).is_some() && family_of(0) == family_of(1) {
        addresses.refuse("may have only one address of each family");
    }
    for (index, family) in families.items().iter().enumerate() {
        if family_of(index).is_some_and(|actual| actual != family.text()) {
            addresses
                .item(index)
                .refuse("does not match the IP family at the same index of ipFamilies");
        }
    }
}

/// `validateServicePort`, and the checks for duplicates in `ValidateService`.
fn ports(ports: Field<'_>, service_type: &str) {
    for port in ports
        .unique_by("name")
        .unique_items_by(&["port", "protocol"])
        .items()
    {
        if ports.count() > 1 && !port.has("name") {
            port.at("name")
                .refuse("is required where there is more than one port");
        }
        port.at("name").is(DNS_LABEL);
        port_number(port.at("port"));
        port_number_or_name(port.at("targetPort"));
        port.at("protocol").one_of(SERVICE_PORT_PROTOCOL);
        port.at("appProtocol").is(QUALIFIED_NAME);
        // Which node ports there are is up to the cluster.
        if service_type == "ClusterIP" {
            port.at("nodePort").forbidden("for the type ClusterIP");
        }
    }
    for port in ports.repeats(&["nodePort", "protocol"]) {
        if port.has("nodePort") {
            port.at("nodePort").duplicate();
        }
    }
}

/// `validateServiceExternalTrafficPolicy` and its neighbours.
fn traffic_policies(spec: Field<'_>, service_type: &str) {
    let external = spec.at("externalTrafficPolicy");
    let is_external = match service_type {
        "ClusterIP" => spec.has("externalIPs"),
        "ExternalName" => false,
        _ => true,
    };
    if is_external {
        external.one_of(SERVICE_SPEC_EXTERNAL_TRAFFIC_POLICY);
    } else {
        external.forbidden("for a Service that cannot be reached from outside");
    }
    let health_port = spec.at("healthCheckNodePort");
    if service_type == "LoadBalancer" && external.text() == "Local" {
        port_number(health_port);
    } else {
        health_port.forbidden("except for a LoadBalancer whose externalTrafficPolicy is Local");
    }
    spec.at("internalTrafficPolicy")
        .one_of(SERVICE_SPEC_INTERNAL_TRAFFIC_POLICY);
    let distribution = spec.at("trafficDistribution");
    if spec.gate_is_off(Gate::PreferSameTrafficDistribution) {
        distribution.one_of(&["PreferClose"]);
    } else {
        distribution.one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    }
}

fn load_balancer<'a>(spec: Field<'a>, annotations: Field<'a>) {
    let ranges = spec
        .at("loadBalancerSourceRanges")
        .spelt("LoadBalancerSourceRanges");
    let annotated = annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges");
    if spec.text_of("type") != "LoadBalancer" {
        const WHEN: &str = "unless the type is LoadBalancer";
        spec.forbid(
            &["allocateLoadBalancerNodePorts", "loadBalancerClass"],
            WHEN,
        );
        ranges.forbidden(WHEN);
        annotated.forbidden(WHEN);
        return;
    }
    spec.at("loadBalancerClass").is(QUALIFIED_NAME);
    for range in ranges.items() {
        cidr(range.holding(range.text().trim()));
    }
    if !ranges.exists() && !annotated.text().trim().is_empty() {
        for range in annotated.text().split(',') {
            annotated.holding(range.trim()).is(CIDR);
        }
    }
}

fn routable_ip(address: Field<'_>) {
    ip(address);
    address.is(ROUTABLE_IP);
}

/// `validateEndpointSubsets`
pub fn endpoints(endpoints: Field<'_>) {
    endpoints.at("subsets").each(|subset| {
        if subset.count_of(&["addresses", "notReadyAddresses"]) == 0 {
            subset.refuse("must have addresses or notReadyAddresses");
        }
        for name in ["addresses", "notReadyAddresses"] {
            subset.at(name).each(endpoint_names);
            subset
                .at(name)
                .each(|address| routable_ip(address.at("ip")));
        }
        let ports = subset.at("ports");
        for port in ports.items() {
            if ports.count() > 1 {
                port.at("name").required();
            }
            port_number(port.at("port"));
            endpoint_port(*port);
        }
    });
}

fn endpoint_names(endpoint: Field<'_>) {
    endpoint.at("hostname").is(DNS_LABEL);
    endpoint.at("nodeName").is(DNS_SUBDOMAIN);
}

fn endpoint_port(port: Field<'_>) {
    port.at("name").optional().is(DNS_LABEL);
    port.at("protocol").one_of(ENDPOINT_PORT_PROTOCOL);
    port.at("appProtocol").is(QUALIFIED_NAME);
}

/// `ValidateEndpointSlice`
pub fn endpoint_slice(slice: Field<'_>) {
    let address_type = slice
        .at("addressType")
        .one_of(ENDPOINT_SLICE_ADDRESS_TYPE)
        .text();
    for endpoint in slice.at("endpoints").max_items(1000).items() {
        for address in endpoint.at("addresses").required().max_items(100).items() {
            if address_type == "FQDN" {
                address.is(DOMAIN);
                continue;
            }
            routable_ip(*address);
            if Address::parse(address.text()).is_some_and(|it| it.family() != address_type) {
                address.refuse("is not of the slice's addressType");
            }
        }
        endpoint_names(*endpoint);
        for (name, format) in [("forZones", LABEL_VALUE), ("forNodes", DNS_SUBDOMAIN)] {
            for hint in endpoint
                .at("hints")
                .at(name)
                .max_items(8)
                .unique_by("name")
                .items()
            {
                hint.at("name").is(format);
            }
        }
    }
    slice.at("ports").each(endpoint_port);
    for port in slice.at("ports").repeats(&["name"]) {
        port.at("name").duplicate();
    }
}
