//! `LimitRanger`: a namespace's LimitRanges give containers default resources, and bound those of
//! containers, pods and claims.

use super::lookup::Found;
use super::plugin::{Plugin, containers};
use crate::apiserver::pod_resources::{self, LIMITS, REQUESTS};
use crate::model::ObjectKey;
use crate::model::quantity::nanos;
use crate::model::schema::node::Node;
use crate::model::value::{Editor, Value};

const ANNOTATION: &str = "kubernetes.io/limit-ranger";

fn ranges<'a>(plugin: &mut Plugin<'_, 'a>) -> Found<'a> {
    let namespace = plugin.request.id.namespace;
    let mut found = plugin.find_all(("", "LimitRange"), namespace, "the LimitRanges");
    // In a manifest, a maximum also stands for the defaults that are not given.
    for (_, range) in &mut found.objects {
        *range = plugin.server.for_kind("v1", "LimitRange").defaulted(*range);
    }
    found
}

/// Whether a container that still has no request or limit is certain to stay without. A cluster's
/// LimitRanges are read together, so one that came from the cluster stands for all.
pub fn knows_defaults(plugin: &mut Plugin<'_, '_>) -> bool {
    let found = ranges(plugin);
    let namespace = plugin.request.id.namespace;
    let known = plugin
        .server
        .state
        .list("", "LimitRange", namespace)
        .objects;
    found.is_whole || (!found.has_race && known.iter().any(|it| it.before.object().is_some()))
}

/// See `mergePodResourceRequirements`.
pub fn admit<'a>(plugin: &mut Plugin<'_, 'a>, pod: &mut Editor<'a>) {
    if !plugin.is_creation() {
        return;
    }
    let (arena, ranges) = (pod.arena, ranges(plugin).objects);
    // The server takes the ranges in no fixed order, so a default that they disagree on is unknown.
    let merged = |field| {
        let mut defaults = Value::EMPTY_MAP;
        for &(_, range) in &ranges {
            let mut own = Value::EMPTY_MAP;
            for item in items_of(range, "Container") {
                for &(resource, amount) in item.field(field).entries() {
                    own = own.with(arena, resource, amount);
                }
            }
            for &(resource, amount) in own.entries() {
                let agrees = defaults.get(resource).is_none_or(|it| it == amount);
                let amount = if agrees { amount } else { Value::Unknown };
                defaults = defaults.with(arena, resource, amount);
            }
        }
        defaults
    };
    let defaults = [
        (REQUESTS, "request", merged("defaultRequest")),
        (LIMITS, "limit", merged("default")),
    ];
    let mut notes = Vec::new();
    for (list, noun) in [
        ("spec.containers", "container"),
        ("spec.initContainers", "init container"),
    ] {
        pod.each(list, |container| {
            for (path, word, amounts) in defaults {
                let mut names = Vec::from_iter(amounts.entries().iter().map(|it| it.0));
                names.retain(|name| container.at(path).get(name).is_none());
                if !names.is_empty() {
                    let (names, name) = (names.join(", "), container.text("name"));
                    notes.push(format!("{names} {word} for {noun} {name}"));
                    container.default_entries(path, amounts);
                }
            }
        });
    }
    if notes.is_empty() {
        return;
    }
    let has_defaults = |range: Value<'a>| {
        items_of(range, "Container").any(|it| !it.field("defaultRequest").is_zero())
    };
    // Each range that sets something overwrites the note of the one before.
    let note = match ranges.iter().filter(|it| has_defaults(it.1)).count() {
        0 | 1 => {
            let note = format!("LimitRanger plugin set: {}", notes.join("; "));
            Value::Str(arena.alloc_str(&note))
        }
        _ => Value::Unknown,
    };
    let annotations = pod.at("metadata.annotations").with(arena, ANNOTATION, note);
    pod.set("metadata.annotations", annotations);
}

/// See `PodValidateLimitFunc`.
pub fn validate_pod<'a>(plugin: &mut Plugin<'_, 'a>, pod: Value<'a>) {
    if !plugin.is_creation() {
        return;
    }
    let ranges = ranges(plugin).objects;
    if ranges.is_empty() {
        return;
    }
    let may_get_defaults = !knows_defaults(plugin);
    let spec = plugin.root(pod).field("spec");
    let total = |path| pod_resources::of_pod(plugin.server.arena, spec.value, path);
    let mut subjects = vec![Subject {
        kind: "Pod",
        node: spec.field("containers"),
        requests: total(REQUESTS),
        limits: total(LIMITS),
        may_get_defaults,
    }];
    for container in containers(spec) {
        subjects.push(Subject::of("Container", container, may_get_defaults));
    }
    for (key, range) in ranges {
        for subject in &subjects {
            subject.check(plugin, key, range);
        }
    }
}

/// See `PersistentVolumeClaimValidateLimitFunc`.
pub fn validate_claim<'a>(plugin: &mut Plugin<'_, 'a>, claim: Value<'a>) {
    if !claim.at("metadata.deletionTimestamp").is_null() {
        return;
    }
    for (key, range) in ranges(plugin).objects {
        let spec = plugin.root(claim).field("spec");
        let subject = Subject {
            limits: Value::Null,
            ..Subject::of(CLAIM, spec, false)
        };
        subject.check(plugin, key, range);
    }
}

const CLAIM: &str = "PersistentVolumeClaim";

fn items_of<'a>(range: Value<'a>, kind: &str) -> impl Iterator<Item = &'a Value<'a>> {
    let items = range.at("spec.limits").items().iter();
    items.filter(move |item| item.field("type").text() == kind)
}

/// What one item of a LimitRange bounds.
struct Subject<'a> {
    kind: &'static str,
    /// What has the `resources`, or for a pod its list of containers.
    node: Node<'a>,
    requests: Value<'a>,
    limits: Value<'a>,
    may_get_defaults: bool,
}

impl<'a> Subject<'a> {
    fn of(kind: &'static str, node: Node<'a>, may_get_defaults: bool) -> Self {
        Self {
            kind,
            node,
            requests: node.value.at(REQUESTS),
            limits: node.value.at(LIMITS),
            may_get_defaults,
        }
    }

    fn check(&self, plugin: &mut Plugin<'_, 'a>, key: ObjectKey<'a>, range: Value<'a>) {
        for item in items_of(range, self.kind) {
            for (field, rule) in [
                ("min", "a minimum"),
                ("max", "a maximum"),
                (
                    "maxLimitRequestRatio",
                    "a maximum ratio of limit to request",
                ),
            ] {
                for &(resource, bound) in item.field(field).entries() {
                    let Some((path, fault)) = self.fault(field, resource, bound) else {
                        continue;
                    };
                    let (node, fault) = match (self.kind, path) {
                        ("Pod", LIMITS) => (
                            self.node,
                            format!("have a total {resource} limit that {fault}"),
                        ),
                        ("Pod", _) => (
                            self.node,
                            format!("have a total {resource} request that {fault}"),
                        ),
                        _ => (self.node.at(path).field(resource), fault.to_owned()),
                    };
                    let bound = bound.as_str().map_or(bound.to_text(), str::to_owned);
                    let predicate = format!(
                        "{fault}: the LimitRange {} has {rule} of {bound} per {}",
                        key.name, self.kind
                    );
                    let help = "Set it within the bound, or change the LimitRange.";
                    plugin.deny(key, node, predicate, help);
                }
            }
        }
    }

    /// Which amount breaks a bound, and how. See `minConstraint`, `maxLimitConstraint`,
    /// `maxRequestConstraint` and `limitRequestRatioConstraint`.
    fn fault(
        &self,
        field: &str,
        resource: &str,
        bound: Value<'a>,
    ) -> Option<(&'static str, &'static str)> {
        let (request, limit) = (self.requests.field(resource), self.limits.field(resource));
        if request.is_unknown() || limit.is_unknown() {
            return None;
        }
        let (request, limit, bound) = (nanos(request), nanos(limit), nanos(bound)?);
        let missing = |path| (!self.may_get_defaults).then_some((path, "is not set"));
        let is_claim = self.kind == CLAIM;
        match (field, request, limit) {
            ("min", None, _) => missing(REQUESTS),
            ("min", Some(request), _) if request < bound => Some((REQUESTS, "is too low")),
            ("min", _, Some(limit)) if limit < bound => Some((LIMITS, "is too low")),
            ("max", None, _) if is_claim => missing(REQUESTS),
            ("max", _, None) if !is_claim => missing(LIMITS),
            ("max", _, Some(limit)) if limit > bound => Some((LIMITS, "is too high")),
            ("max", Some(request), _) if request > bound => Some((REQUESTS, "is too high")),
            ("min" | "max", ..) => None,
            _ if is_claim => None,
            (_, None, _) => missing(REQUESTS),
            (_, _, None) => missing(LIMITS),
            (_, Some(0), _) => Some((REQUESTS, "is zero")),
            (_, _, Some(0)) => Some((LIMITS, "is zero")),
            (_, Some(request), Some(limit)) => {
                // The server compares floating-point thousandths.
                let thousandths = |nanos: i128| (nanos / 1_000_000) as f64;
                let ratio = thousandths(limit) / thousandths(request) * 1000.0;
                (ratio > thousandths(bound)).then_some((LIMITS, "is too far above the request"))
            }
        }
    }
}
