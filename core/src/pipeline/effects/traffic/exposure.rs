//! The ways into the cluster: `exposes` for a Service, an Ingress or a route that opens one, and
//! `unreachable` for a Service that gives up its external address.

use foldhash::HashSet;

use super::pod_sets::protocol;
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
            Kind::Ingress => ingress(&transition),
            _ => route(&transition),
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
fn beyond(mut items: Vec<String>, others: Vec<String>) -> Vec<String> {
    let mut seen: HashSet<_> = others.into_iter().collect();
    items.retain(|it| seen.insert(it.clone()));
    items
}

fn exposes(field: Node<'_>, message: String) -> Effect {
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

/// Some requests, and where they go.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mapping<'a> {
    /// This is empty for any host.
    host: &'a str,
    /// It has no `/` at its end.
    path: &'a str,
    is_prefix: bool,
    backend: &'a str,
    /// What else a route asks of a request: its method, headers and query. Null asks nothing.
    conditions: [Value<'a>; 3],
}

impl<'a> Mapping<'a> {
    fn new(host: &'a str, path: &'a str, path_type: &str, backend: &'a str) -> Self {
        Self {
            host,
            path: path.trim_end_matches('/'),
            is_prefix: path_type != "Exact",
            backend,
            conditions: [Value::Null; 3],
        }
    }

    /// Whether one of `others` sent all these requests to the same backend.
    fn is_within(self, others: &HashSet<Mapping<'_>>) -> bool {
        let mut looser = vec![self];
        for dropped in 0..self.conditions.len() {
            for mut mapping in looser.clone() {
                let condition = mapping.conditions.get_mut(dropped);
                if condition.is_some_and(|it| !std::mem::take(it).is_null()) {
                    looser.push(mapping);
                }
            }
        }
        looser.into_iter().any(|it| it.has_its_path_within(others))
    }

    fn has_its_path_within(self, others: &HashSet<Mapping<'_>>) -> bool {
        let wildcard = self
            .host
            .split_once('.')
            .map(|(_, domain)| format!("*.{domain}"));
        let hosts = [self.host, "", wildcard.as_deref().unwrap_or("")];
        let folders = self
            .path
            .match_indices('/')
            .filter_map(|(at, _)| self.path.get(..at));
        let prefixes = folders.chain([self.path]).map(|path| (path, true));
        prefixes
            .chain([(self.path, self.is_prefix)])
            .any(|(path, is_prefix)| {
                hosts.iter().any(|host| {
                    others.contains(&Mapping {
                        host,
                        path,
                        is_prefix,
                        ..self
                    })
                })
            })
    }
}

/// The mappings that are new, in words.
fn new_mappings(old: Vec<Mapping<'_>>, new: Vec<Mapping<'_>>) -> Vec<String> {
    let old: HashSet<_> = old.into_iter().collect();
    let words = new.iter().filter(|it| !it.is_within(&old)).map(|it| {
        let path = if it.path.is_empty() { "/" } else { it.path };
        format!("{}{path} to {}", it.host, it.backend)
    });
    beyond(words.collect(), Vec::new())
}

fn ingress(transition: &Transition<'_>) -> Vec<Effect> {
    fn mappings(ingress: Value<'_>) -> Vec<Mapping<'_>> {
        fn name(backend: Value<'_>) -> &str {
            backend
                .at("service.name")
                .as_str()
                .unwrap_or(backend.at("resource.name").text())
        }
        let default = ingress
            .field("spec")
            .get("defaultBackend")
            .filter(|it| it.is_map());
        let mut all = Vec::from_iter(default.map(|it| Mapping::new("", "", "Prefix", name(it))));
        for rule in ingress.at("spec.rules").items() {
            for path in rule.at("http.paths").items() {
                let [text, path_type] = ["path", "pathType"].map(|it| path.field(it).text());
                all.push(Mapping::new(
                    rule.field("host").text(),
                    text,
                    path_type,
                    name(path.field("backend")),
                ));
            }
        }
        all
    }
    fn class(ingress: Value<'_>) -> &str {
        let annotation = ingress
            .at("metadata.annotations")
            .field("kubernetes.io/ingress.class");
        annotation
            .as_str()
            .unwrap_or(ingress.at("spec.ingressClassName").text())
    }
    let (old, new, spec) = (
        transition.before,
        transition.after,
        transition.next().field("spec"),
    );
    let mut effects = Vec::new();
    let added = new_mappings(mappings(old), mappings(new));
    if !added.is_empty() {
        effects.push(exposes(spec.field("rules"), listed(&added)));
    }
    // An Ingress with no class may have had this one by default.
    if class(old) != class(new) && !class(old).is_empty() && !class(new).is_empty() {
        effects.push(exposes(
            spec.field("ingressClassName"),
            format!("its rules through the class {}", class(new)),
        ));
    }
    effects.extend(lifted_limits(transition));
    effects
}

/// A route's Gateways, hosts and rules are compared one by one, as their product may be large.
fn route(transition: &Transition<'_>) -> Vec<Effect> {
    let (old, new, spec) = (
        transition.before,
        transition.after,
        transition.next().field("spec"),
    );
    let namespace = transition.id.namespace;
    let (old_gateways, new_gateways) = (gateways(old, namespace), gateways(new, namespace));
    if new_gateways.is_empty() {
        return Vec::new();
    }
    let hosts = |route: Value<'_>| {
        let names = route.at("spec.hostnames").items().iter();
        let names = Vec::from_iter(names.map(|it| it.text().to_owned()));
        if names.is_empty() {
            vec![ANY_HOST.to_owned()]
        } else {
            names
        }
    };
    let mut effects = Vec::new();
    // A parent with no section or port is all of its listeners.
    let attached: HashSet<_> = old_gateways.iter().collect();
    let is_new = |it: &&(String, String)| {
        !attached.contains(it) && !attached.contains(&(it.0.clone(), String::new()))
    };
    let added = Vec::from_iter(
        new_gateways
            .iter()
            .filter(is_new)
            .map(|(gateway, listener)| format!("{gateway}{listener}")),
    );
    if !added.is_empty() {
        effects.push(exposes(
            spec.field("parentRefs"),
            format!("{} through Gateway {}", listed(&hosts(new)), listed(&added)),
        ));
    }
    if old_gateways.is_empty() {
        return effects;
    }
    let old_hosts: HashSet<_> = hosts(old).into_iter().collect();
    let mut added = hosts(new);
    added.retain(|host| {
        let mut wildcards = host
            .match_indices('.')
            .filter_map(|(at, _)| Some(format!("*{}", host.get(at..)?)));
        !old_hosts.contains(host)
            && !old_hosts.contains(ANY_HOST)
            && !wildcards.any(|it| old_hosts.contains(&it))
    });
    if !added.is_empty() {
        effects.push(exposes(spec.field("hostnames"), listed(&added)));
    }
    let added = new_mappings(route_mappings(old), route_mappings(new));
    if !added.is_empty() {
        effects.push(exposes(spec.field("rules"), listed(&added)));
    }
    effects
}

const ANY_HOST: &str = "any host";

/// Each Gateway, with the listener or port if one is named. A parent that is a Service belongs to
/// a mesh, and is no way in.
fn gateways(route: Value<'_>, namespace: &str) -> Vec<(String, String)> {
    let parents = route.at("spec.parentRefs").items().iter();
    let parents = parents.filter(|it| it.field("kind").text() != "Service");
    let words = parents.map(|parent| {
        let name = parent.field("name").text();
        let gateway = match parent.field("namespace").as_str() {
            Some(other) if other != namespace => format!("{other}/{name}"),
            _ => name.to_owned(),
        };
        let listener = match (parent.field("sectionName"), parent.field("port")) {
            (Value::Str(section), _) => format!(" (listener {section})"),
            (_, Value::Int(port)) => format!(" (port {port})"),
            _ => String::new(),
        };
        (gateway, listener)
    });
    words.collect()
}

fn route_mappings(route: Value<'_>) -> Vec<Mapping<'_>> {
    /// The Gateway API allows a rule no more matches than this.
    const MAX_MATCHES: usize = 64;
    let mut all = Vec::new();
    for rule in route.at("spec.rules").items() {
        let matches = Some(rule.field("matches").items()).filter(|it| !it.is_empty());
        for condition in matches.unwrap_or(&[Value::Null]).iter().take(MAX_MATCHES) {
            let path = condition
                .at("path.value")
                .as_str()
                .unwrap_or(condition.at("method.service").text());
            // A GRPCRoute's method is a map, whose service stands for the path.
            let method = condition.field("method");
            let method = if method.is_map() {
                method.field("method")
            } else {
                method
            };
            let conditions = [
                method,
                condition.field("headers"),
                condition.field("queryParams"),
            ];
            let conditions = conditions.map(|it| if it.is_zero() { Value::Null } else { it });
            let path_type = condition.at("path.type").text();
            for backend in rule.field("backendRefs").items() {
                let mapping = Mapping::new("", path, path_type, backend.field("name").text());
                all.push(Mapping {
                    conditions,
                    ..mapping
                });
            }
        }
    }
    all
}
