//! The kinds of `pkg/apis/networking/validation`.

use super::*;
use crate::model::address::{Address, Cidr};

/// `ValidateIngressCreate` and `ValidateIngressSpec`.
pub fn ingress(ingress: Field<'_>) {
    let spec = ingress.at("spec");
    if spec.count_of(&["defaultBackend", "rules"]) == 0 {
        spec.refuse("must have defaultBackend or rules");
    }
    spec.at("defaultBackend").check(backend);
    spec.at("rules").each(rule);
    spec.at("tls").each(|tls| {
        tls.at("hosts").each_is(HOST);
        tls.at("secretName").is(DNS_SUBDOMAIN);
    });
    let class = spec.at("ingressClassName").is(DNS_SUBDOMAIN);
    let annotations = ingress.at("metadata").as_parent().at("annotations");
    let annotated = annotations.at("kubernetes.io/ingress.class");
    if !ingress.is_update()
        && class.exists()
        && annotated.exists()
        && class.value() != annotated.value()
    {
        annotated.refuse("differs from spec.ingressClassName");
    }
}

/// `validateIngressRules`
fn rule(rule: Field<'_>) {
    let host = rule.at("host").is(HOST);
    if Address::parse(host.text()).is_some() {
        host.refuse("must be a DNS name, not an IP address");
    }
    rule.at("http")
        .check(|http| http.at("paths").required().each(http_path));
}

/// `validateHTTPIngressPath`
fn http_path(route: Field<'_>) {
    let path = route.at("path").is(ABSOLUTE_PATH);
    let path_type = route
        .at("pathType")
        .must_exist()
        .one_of(HTTP_INGRESS_PATH_PATH_TYPE);
    if matches!(path_type.text(), "Exact" | "Prefix") {
        let text = path.required().text();
        let has_dot_step = text.split('/').any(|step| matches!(step, "." | ".."));
        if has_dot_step || ["//", "%2f", "%2F"].iter().any(|part| text.contains(part)) {
            path.refuse("may not have //, %2F, or . or .. as a segment");
        }
    }
    backend(route.at("backend"));
}

/// `validateIngressBackend`
fn backend(backend: Field<'_>) {
    backend.exactly_one_of(&["service", "resource"]);
    backend.at("resource").check(typed_reference);
    let service = backend.at("service");
    if service.exists() {
        service
            .at("name")
            .required()
            .is(service::name_format(service));
        let port = service.at("port");
        port.at("name").is(PORT_NAME);
        port_number(port.at("number"));
        service
            .as_parent()
            .at("port")
            .as_parent()
            .exactly_one_of(&["name", "number"]);
    }
}

/// `validateIngressTypedLocalObjectReference`
fn typed_reference(reference: Field<'_>) {
    reference.at("apiGroup").is(DNS_SUBDOMAIN);
    reference.at("kind").required().is(PATH_SEGMENT);
    reference.at("name").required().is(PATH_SEGMENT);
}

/// `validateIngressClassSpec`
pub fn ingress_class(class: Field<'_>) {
    let spec = class.at("spec");
    spec.at("controller")
        .required()
        .is(DOMAIN_AND_PATH)
        .max_bytes(250);
    spec.at("parameters").check(|parameters| {
        typed_reference(parameters);
        let namespace = parameters.at("namespace");
        match parameters
            .at("scope")
            .one_of(&["Cluster", "Namespace"])
            .text()
        {
            "Namespace" => _ = namespace.must_exist().is(DNS_LABEL),
            _ => namespace.forbidden("unless the scope is Namespace"),
        }
    });
}

/// `ValidateNetworkPolicySpec`
pub fn network_policy(policy: Field<'_>) {
    let spec = policy.at("spec");
    spec.at("podSelector").check(meta::label_selector);
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.at(direction).items() {
            rule.at("ports").each(policy_port);
            rule.at(peers).each(peer);
        }
    }
    spec.at("policyTypes")
        .max_items(2)
        .each_one_of(NETWORK_POLICY_SPEC_POLICY_TYPES);
}

/// `ValidateNetworkPolicyPort`
fn policy_port(range: Field<'_>) {
    range.at("protocol").one_of(NETWORK_POLICY_PORT_PROTOCOL);
    port_number_or_name(range.at("port"));
    match range.at("port").value() {
        Value::Int(first) => _ = range.at("endPort").between(first, 65535),
        _ => range.at("endPort").forbidden("unless port is a number"),
    }
}

/// `ValidateNetworkPolicyPeer` and `ValidateIPBlock`.
fn peer(peer: Field<'_>) {
    const SELECTORS: &[&str] = &["podSelector", "namespaceSelector"];
    let block = peer.at("ipBlock");
    if block.exists() == (peer.count_of(SELECTORS) > 0) {
        peer.refuse(
            "must have either ipBlock, or one or both of podSelector and namespaceSelector",
        );
    }
    for name in SELECTORS {
        peer.at(name).check(meta::label_selector);
    }
    if block.exists() {
        cidr(block.at("cidr").required());
    }
    for exception in block.at("except").items() {
        cidr(*exception);
        if let (Some(whole), Some(part)) = (
            Cidr::parse(block.text_of("cidr")),
            Cidr::parse(exception.text()),
        ) && !whole.strictly_contains(part)
        {
            exception.refuse("must be a part of cidr, and not all of it");
        }
    }
}

/// `validateIPAddressParentReference`
pub fn ip_address(address: Field<'_>) {
    let name = address.at("metadata").at("name");
    if name.text().contains(|c: char| c.is_ascii_uppercase()) {
        name.refuse("must be in lower case");
    }
    address
        .at("spec")
        .at("parentRef")
        .must_exist()
        .check(|parent| {
            parent.at("group").is(DNS_SUBDOMAIN);
            parent.at("resource").required().is(PATH_SEGMENT);
            parent.at("name").required().is(PATH_SEGMENT);
            parent.at("namespace").is(PATH_SEGMENT);
        });
}

/// `ValidateServiceCIDR`
pub fn service_cidr(range: Field<'_>) {
    one_range_for_each_family(range.at("spec").at("cidrs").required().each_is(STRICT_CIDR));
}

pub fn one_range_for_each_family(ranges: Field<'_>) {
    let family_of = |index| Cidr::parse(ranges.item(index).text()).map(|it| it.address.family());
    if ranges.count() > 2 || (ranges.count() == 2 && family_of(0) == family_of(1)) {
        ranges.refuse("may have only one range of each IP family");
    }
}
