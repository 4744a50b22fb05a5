//! The ways into the cluster: `exposes` for a Service, an Ingress or a route that opens one, and
//! `unreachable` for a Service that gives up its external address.

use foldhash::HashSet;

use super::pod_sets::protocol;
use super::routes;
use super::spans::{Span, Spans};
use crate::model::value::Value;
use crate::pipeline::effects::kind::Kind;
use crate::pipeline::effects::node::Node;
use crate::pipeline::effects::objects::{Findings, Objects, listed};
use crate::pipeline::effects::transition::Transition;
use crate::report::{Effect, EffectCode};

/// The annotations that keep a load balancer inside its network, each with its values for that.
const INTERNAL: [(&str, &[&str]); 7] = [
    ("alb.ingress.kubernetes.io/scheme", &["internal"]),
    (
        "cloud.google.com/load-balancer-type",
        &["Internal", "internal"],
    ),
    ("networking.gke.io/load-balancer-type", &["Internal"]),
    (
        "service.beta.kubernetes.io/aws-load-balancer-internal",
        &["true", "0.0.0.0/0"],
    ),
    (
        "service.beta.kubernetes.io/aws-load-balancer-scheme",
        &["internal"],
    ),
    (
        "service.beta.kubernetes.io/azure-load-balancer-internal",
        &["true"],
    ),
    (
        "service.beta.kubernetes.io/openstack-internal-load-balancer",
        &["true"],
    ),
];

/// The annotations that list the only addresses which may connect.
const SOURCE_RANGES: [&str; 4] = [
    "alb.ingress.kubernetes.io/inbound-cidrs",
    "nginx.ingress.kubernetes.io/allowlist-source-range",
    "nginx.ingress.kubernetes.io/whitelist-source-range",
    "service.beta.kubernetes.io/load-balancer-source-ranges",
];

pub fn check<'a>(objects: Objects<'_, 'a>, findings: &mut Findings<'a>) {
    let entrances = objects.select(&|it| {
        let is_entrance = match it.kind {
            Kind::Service => is_external(it.before) || is_external(it.after),
            kind => matches!(kind, Kind::Ingress | Kind::Route),
        };
        is_entrance && it.is_changed_or_deleted()
    });
    for object in entrances {
        let transition = objects.transition(object);
        let effects = match object.kind {
            Kind::Service => [service_opens(&transition), service_closes(&transition)].concat(),
            _ if transition.is_deletion() => Vec::new(),
            Kind::Ingress => [routes::ingress(&transition), lifted_limits(&transition)].concat(),
            _ => routes::route(&transition),
        };
        for effect in effects {
            findings.add(object, effect);
        }
    }
}

fn is_load_balancer(service: Value<'_>) -> bool {
    service.at("spec.type").text() == "LoadBalancer"
}

fn has_node_ports(service: Value<'_>) -> bool {
    let allocates = service.at("spec.allocateLoadBalancerNodePorts") != false.into();
    service.at("spec.type").text() == "NodePort" || (is_load_balancer(service) && allocates)
}

pub fn is_external(service: Value<'_>) -> bool {
    is_load_balancer(service) || has_node_ports(service) || !external_ips(service).is_empty()
}

fn external_ips(service: Value<'_>) -> Vec<String> {
    let addresses = service.at("spec.externalIPs").items().iter();
    addresses.map(|it| it.text().to_owned()).collect()
}

fn ports(service: Value<'_>) -> Vec<String> {
    let ports = service.at("spec.ports").items().iter();
    ports
        .map(|it| format!("{} {}", protocol(*it), it.field("port").to_text()))
        .collect()
}

/// The items that `others` lacks, each once.
pub fn beyond(mut items: Vec<String>, others: Vec<String>) -> Vec<String> {
    let mut seen: HashSet<_> = others.into_iter().collect();
    items.retain(|it| seen.insert(it.clone()));
    items
}

pub fn exposes(field: Node<'_>, message: String) -> Effect {
    field.effect(EffectCode::Exposes, message)
}

fn service_opens(transition: &Transition<'_>) -> Vec<Effect> {
    let (old, new) = (transition.before, transition.after);
    let spec = transition.next().field("spec");
    let way = match new.at("spec.type").text() {
        "LoadBalancer" if is_internal(new) => "an internal load balancer",
        "LoadBalancer" => "a load balancer",
        "NodePort" => "node ports",
        _ => "its external IPs",
    };
    let (all_ports, mut effects) = (listed(&ports(new)), Vec::new());
    let new_ports = beyond(ports(new), ports(old));
    if (is_load_balancer(new) && !is_load_balancer(old))
        || (way == "node ports" && !has_node_ports(old))
    {
        effects.push(exposes(
            spec.field("type"),
            format!("{all_ports} through {way}"),
        ));
    } else if is_external(old) && is_external(new) {
        if !new_ports.is_empty() {
            effects.push(exposes(
                spec.field("ports"),
                format!("{} through {way}", listed(&new_ports)),
            ));
        }
        if is_load_balancer(new) {
            effects.extend(lifted_limits(transition));
        }
    }
    let new_ips = beyond(external_ips(new), external_ips(old));
    if !new_ips.is_empty() {
        effects.push(exposes(
            spec.field("externalIPs"),
            format!("{all_ports} at {}", listed(&new_ips)),
        ));
    }
    effects
}

/// See `syncLoadBalancerIfNeeded` in cloud-provider.
fn service_closes(transition: &Transition<'_>) -> Vec<Effect> {
    let (old, new) = (transition.before, transition.after);
    let mut effects = Vec::new();
    let mut add = |field, what: String| {
        let field = transition.next().at(field);
        effects.push(field.effect(EffectCode::Unreachable, format!("it gives up {what}")));
    };
    if is_load_balancer(old) {
        let given = transition.status.at("loadBalancer.ingress").items().iter();
        let given =
            given.filter_map(|it| it.field("ip").as_str().or(it.field("hostname").as_str()));
        let mut addresses = Vec::from_iter(given);
        let [old_ip, new_ip] = [old, new].map(|it| it.at("spec.loadBalancerIP").text());
        if addresses.is_empty() && !old_ip.is_empty() {
            addresses.push(old_ip);
        }
        let what = match addresses.as_slice() {
            [] => "its load balancer's address".to_owned(),
            addresses => format!("its load balancer's address {}", listed(addresses)),
        };
        let asks_for_another = new_ip != old_ip
            && !new_ip.is_empty()
            && !addresses.is_empty()
            && !addresses.contains(&new_ip);
        if !is_load_balancer(new) || (transition.is_replaced && new_ip.is_empty()) {
            add("spec.type", what);
        } else if asks_for_another {
            add("spec.loadBalancerIP", what);
        } else if is_internal(old) != is_internal(new) {
            add("metadata.annotations", what);
        }
    } else if has_node_ports(old) && !has_node_ports(new) {
        add("spec.type", "its node ports".into());
    }
    let lost_ips = beyond(external_ips(old), external_ips(new));
    if !lost_ips.is_empty() {
        add(
            "spec.externalIPs",
            format!("the external IP {}", listed(&lost_ips)),
        );
    }
    effects
}

fn is_internal(object: Value<'_>) -> bool {
    let annotations = object.at("metadata.annotations");
    INTERNAL
        .iter()
        .any(|(key, values)| values.contains(&annotations.field(key).text()))
}

/// The AWS Load Balancer Controller makes internal load balancers unless it is told this.
fn is_internet_facing(object: Value<'_>) -> bool {
    let annotations = object.at("metadata.annotations");
    INTERNAL
        .iter()
        .any(|(key, _)| annotations.field(key).text() == "internet-facing")
}

/// The ranges that may connect, or none if all may.
fn source_ranges(object: Value<'_>) -> Vec<&str> {
    let mut ranges = Vec::from_iter(
        object
            .at("spec.loadBalancerSourceRanges")
            .items()
            .iter()
            .map(|it| it.text()),
    );
    if ranges.is_empty() {
        let lists = SOURCE_RANGES
            .iter()
            .filter_map(|key| object.at("metadata.annotations").field(key).as_str());
        ranges.extend(
            lists
                .flat_map(|list| list.split(','))
                .map(str::trim)
                .filter(|it| !it.is_empty()),
        );
    }
    ranges
}

/// An entrance that stays admits more sources.
fn lifted_limits(transition: &Transition<'_>) -> Vec<Effect> {
    let (old, new) = (transition.before, transition.after);
    let annotations = transition.next().at("metadata.annotations");
    let mut effects = Vec::new();
    let becomes_public = !old.is_null() && !is_internet_facing(old) && is_internet_facing(new);
    if becomes_public || (is_internal(old) && !is_internal(new)) {
        effects.push(exposes(
            annotations,
            "its load balancer is no longer internal".into(),
        ));
    }
    let (old_ranges, mut new_ranges) = (source_ranges(old), source_ranges(new));
    if old_ranges.is_empty() || old_ranges.contains(&"0.0.0.0/0") {
        return effects;
    }
    // An annotation may list a single address.
    let span = |text: &str| {
        let prefix = if text.contains(':') { 128 } else { 32 };
        Span::of_cidr(text).or_else(|| Span::of_cidr(&format!("{text}/{prefix}")))
    };
    let admitted = Spans::new(old_ranges.iter().filter_map(|it| span(it)).collect());
    let as_written: HashSet<_> = old_ranges.iter().collect();
    if new_ranges.is_empty() {
        new_ranges.push("anywhere");
    }
    new_ranges
        .retain(|it| !as_written.contains(it) && !span(it).is_some_and(|it| admitted.contains(it)));
    if !new_ranges.is_empty() {
        let field = transition.next().at("spec.loadBalancerSourceRanges");
        let is_in_spec =
            !field.value.is_null() || !old.at("spec.loadBalancerSourceRanges").is_null();
        let field = if is_in_spec { field } else { annotations };
        effects.push(exposes(
            field,
            format!("traffic from {}", listed(&new_ranges)),
        ));
    }
    effects
}
