//! What a NetworkPolicy allows, as pairs of a peer and a port, and whether other pairs cover one.

use super::pod_sets::{port_number, protocol};
use super::spans::{Span, Spans};
use crate::model::label_selector::{describe, includes, selects};
use crate::model::value::{Arena, Value};
use crate::pipeline::effects::objects::listed;
use crate::sort::Sort;

pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";
const LAST_PORT: u128 = 65535;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    /// The name of the rules in a policy's spec.
    pub fn field(self) -> &'static str {
        match self {
            Self::Ingress => "ingress",
            Self::Egress => "egress",
        }
    }

    /// The name of the peers in a rule, and the preposition for the pods that the policy selects.
    pub fn prepositions(self) -> (&'static str, &'static str) {
        match self {
            Self::Ingress => ("from", "to"),
            Self::Egress => ("to", "from"),
        }
    }

    /// See `SetDefaults_NetworkPolicy`.
    pub fn is_limited_by(self, spec: Value<'_>) -> bool {
        match spec.field("policyTypes").items() {
            _ if spec.is_null() => false,
            [] => self == Self::Ingress || !spec.field("egress").is_zero(),
            types => types
                .iter()
                .any(|it| it.text().eq_ignore_ascii_case(self.field())),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Peer<'a> {
    Anywhere,
    /// An `ipBlock`, and its addresses without the exceptions.
    Addresses(Value<'a>, &'a [Span<'a>]),
    /// The selectors of namespaces and of the pods in them.
    Pods(Value<'a>, Value<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Port<'a> {
    Any,
    Numbers(Span<'a>),
    /// A protocol and a name.
    Named(&'a str, &'a str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flow<'a> {
    pub peer: Peer<'a>,
    pub port: Port<'a>,
}

/// The namespace of the policies.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    name: &'a str,
    /// The selector of just this namespace.
    selector: Value<'a>,
}

impl<'a> Home<'a> {
    pub fn new(arena: &'a Arena, name: &'a str) -> Self {
        let labels = Value::EMPTY_MAP.with(arena, NAME_LABEL, name.into());
        Self {
            name,
            selector: Value::EMPTY_MAP.with(arena, "matchLabels", labels),
        }
    }
}

/// The flows of a policy's rules in one direction, or `None` if there are more than `limit`.
pub fn flows<'a>(
    arena: &'a Arena,
    home: Home<'a>,
    spec: Value<'a>,
    direction: Direction,
    limit: usize,
) -> Option<Vec<Flow<'a>>> {
    // A rule with no peers is for all peers, and one with no ports for all ports.
    let or_null = |list: Value<'a>| {
        Some(list.items())
            .filter(|it| !it.is_empty())
            .unwrap_or(&[Value::Null])
    };
    let mut all = Vec::new();
    for rule in spec.field(direction.field()).items() {
        let (peers, ports) = (
            or_null(rule.field(direction.prepositions().0)),
            or_null(rule.field("ports")),
        );
        if peers
            .len()
            .saturating_mul(ports.len())
            .saturating_add(all.len())
            > limit
        {
            return None;
        }
        for peer in peers {
            let peer = Peer::of(arena, home, *peer);
            all.extend(ports.iter().map(|port| Flow {
                peer,
                port: Port::of(*port),
            }));
        }
    }
    Some(all)
}

impl<'a> Peer<'a> {
    fn of(arena: &'a Arena, home: Home<'a>, peer: Value<'a>) -> Self {
        let block = peer.field("ipBlock");
        if peer.is_null() {
            Self::Anywhere
        } else if block.is_null() {
            let namespaces = peer.get("namespaceSelector").filter(|it| !it.is_null());
            Self::Pods(
                namespaces.unwrap_or(home.selector),
                peer.field("podSelector"),
            )
        } else {
            let exceptions = block.field("except").items().iter();
            let mut exceptions =
                Vec::from_iter(exceptions.filter_map(|it| Span::of_cidr(it.text())));
            exceptions.order();
            let spans = Span::of_cidr(block.field("cidr").text()).map(|it| it.without(&exceptions));
            Self::Addresses(block, arena.alloc_slice_copy(&spans.unwrap_or_default()))
        }
    }

    /// Whether an `ipBlock` takes in pods is up to the network plugin, so it is not counted on.
    fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Anywhere, _) => true,
            (Self::Pods(namespaces, pods), Self::Pods(other_namespaces, other_pods)) => {
                includes(namespaces, other_namespaces) && includes(pods, other_pods)
            }
            (Self::Addresses(_, spans), Self::Addresses(_, others)) if !others.is_empty() => others
                .iter()
                .all(|other| spans.iter().any(|it| it.contains(*other))),
            _ => self == other,
        }
    }

    /// The selector by which it picks pods of the policy's own namespace.
    pub fn local_selector(self, home: Home<'a>) -> Option<Value<'a>> {
        match self {
            Self::Pods(namespaces, pods) if includes(namespaces, home.selector) => Some(pods),
            _ => None,
        }
    }

    /// Whether it takes in a pod of the policy's own namespace.
    pub fn has_local_pod(self, home: Home<'a>, labels: Value<'a>) -> bool {
        self == Self::Anywhere
            || self
                .local_selector(home)
                .is_some_and(|it| selects(it, labels))
    }

    pub fn describe(self, home: Home<'a>) -> String {
        match self {
            Self::Anywhere => "anywhere".into(),
            Self::Addresses(block, _) => {
                let exceptions =
                    Vec::from_iter(block.field("except").items().iter().map(|it| it.text()));
                match (block.field("cidr").text(), exceptions.as_slice()) {
                    (cidr, []) => cidr.into(),
                    (cidr, _) => format!("{cidr} (but not {})", listed(&exceptions)),
                }
            }
            Self::Pods(namespaces, pods) => {
                let (pods, terms) = (describe_pods(pods), describe(namespaces));
                match terms
                    .strip_prefix(NAME_LABEL)
                    .and_then(|it| it.strip_prefix('='))
                {
                    _ if terms.is_empty() => format!("{pods} in any namespace"),
                    Some(name) if name == home.name && pods != ALL_PODS => pods,
                    Some(name) if !name.contains(',') => format!("{pods} in namespace {name}"),
                    _ => format!("{pods} in namespaces with {terms}"),
                }
            }
        }
    }
}

const ALL_PODS: &str = "all pods";

pub fn describe_pods(selector: Value<'_>) -> String {
    match describe(selector).as_str() {
        "" => ALL_PODS.into(),
        terms => format!("pods with {terms}"),
    }
}

impl<'a> Port<'a> {
    fn of(port: Value<'a>) -> Self {
        let space = protocol(port);
        let number = |field| {
            port.field(field)
                .as_int()
                .map(|it| it.unsigned_abs().into())
        };
        match (port.field("port"), number("port")) {
            _ if port.is_null() => Self::Any,
            (Value::Str(name), _) => Self::Named(space, name),
            (_, Some(first)) => Self::Numbers(Span {
                space,
                first,
                last: number("endPort").unwrap_or(first),
            }),
            (_, None) => Self::Numbers(Span {
                space,
                first: 1,
                last: LAST_PORT,
            }),
        }
    }

    /// A name becomes the number that it has in the pods which receive the traffic.
    pub fn resolved(self, template: Value<'a>) -> Self {
        let Self::Named(space, name) = self else {
            return self;
        };
        let number = port_number(template, name, space).map(|it| it.unsigned_abs().into());
        number.map_or(self, |first| {
            Self::Numbers(Span {
                space,
                first,
                last: first,
            })
        })
    }

    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Any, _) => true,
            (Self::Numbers(span), Self::Numbers(other)) => span.contains(other),
            (Self::Numbers(span), Self::Named(space, _)) => span.contains(Span {
                space,
                first: 1,
                last: LAST_PORT,
            }),
            _ => self == other,
        }
    }

    /// It is `None` for any port.
    pub fn describe(self) -> Option<String> {
        Some(match self {
            Self::Any => return None,
            Self::Named(protocol, name) => format!("{protocol} {name}"),
            Self::Numbers(Span {
                space,
                first: 1,
                last: LAST_PORT,
            }) => space.into(),
            Self::Numbers(Span { space, first, last }) if first == last => {
                format!("{space} {first}")
            }
            Self::Numbers(Span { space, first, last }) => format!("{space} {first}-{last}"),
        })
    }
}

impl<'a> Flow<'a> {
    pub const EVERYTHING: Self = Self {
        peer: Peer::Anywhere,
        port: Port::Any,
    };

    pub fn covers(self, other: Self) -> bool {
        self.port.covers(other.port) && self.peer.covers(other.peer)
    }

    /// Whether one of the others covers it, or several whose ports or addresses add up.
    pub fn is_covered_by(self, others: &[Self]) -> bool {
        let (mut ports, mut addresses) = (Vec::new(), Vec::new());
        for other in others {
            match (
                other.peer.covers(self.peer),
                other.port.covers(self.port),
                other.peer,
                other.port,
            ) {
                (true, true, ..) => return true,
                (true, false, _, Port::Numbers(span)) => ports.push(span),
                (false, true, Peer::Addresses(_, spans), _) => addresses.extend(spans),
                _ => {}
            }
        }
        let (ports, addresses) = (Spans::new(ports), Spans::new(addresses));
        matches!(self.port, Port::Numbers(span) if ports.contains(span))
            || matches!(self.peer, Peer::Addresses(_, spans) if !spans.is_empty() && spans.iter().all(|it| addresses.contains(*it)))
    }
}
