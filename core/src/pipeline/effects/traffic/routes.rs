//! `exposes` for an Ingress or a route: the hosts and paths that it newly sends to a backend.

use foldhash::HashSet;

use super::exposure::{beyond, exposes};
use crate::model::value::Value;
use crate::pipeline::effects::objects::listed;
use crate::pipeline::effects::transition::Transition;
use crate::report::Effect;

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

pub fn ingress(transition: &Transition<'_>) -> Vec<Effect> {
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
    effects
}

/// A route's Gateways, hosts and rules are compared one by one, as their product may be large.
pub fn route(transition: &Transition<'_>) -> Vec<Effect> {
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
