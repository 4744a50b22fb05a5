//! `exposes` and `isolates`: NetworkPolicies as the traffic that pods gain and lose.
//!
//! A pod that no policy selects has all traffic, and any other has what its policies allow between
//! them. So each set of pods is judged under all of its policies, before and after the deploy.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::flows::{Direction, Flow, Home, Peer, Port, describe_pods, flows};
use super::pod_sets::{
    declared_ports, has_pods, knows_all_pods, labels, pod_sets, protocol, template,
};
use crate::model::label_index::LabelIndex;
use crate::model::label_selector::{describe, example_labels, keys_of, selects};
use crate::model::value::{Value, zip};
use crate::model::{Lookup, ObjectKey};
use crate::pipeline::effects::kind::Kind;
use crate::pipeline::effects::objects::{Action, Findings, Object, Objects, listed};
use crate::report::{Effect, EffectCode};

/// How many flows a policy may have in one direction, and how many pairs of flows are compared for
/// one set of pods.
const MAX_FLOWS: usize = 20_000;
const MAX_COMPARISONS: usize = 1_000_000;

pub fn check<'a>(objects: Objects<'_, 'a>, findings: &mut Findings<'a>) {
    for (namespace, objects) in objects.by_namespace() {
        let policies = objects.select(&|it| it.kind == Kind::NetworkPolicy);
        let mut keys = HashSet::default();
        for policy in &policies {
            add_selector_keys(policy.before.field("spec"), &mut keys);
            add_selector_keys(policy.after.field("spec"), &mut keys);
        }
        let looks_different = |it: &Object<'a>| {
            it.action == Action::Changes && has_pods(it) && {
                let subject = Subject::of(it);
                subject.differs_in(&keys) || !subject.moved_ports().is_empty()
            }
        };
        if policies.iter().any(|it| is_edited(it))
            || (!policies.is_empty() && objects.any(&looks_different))
        {
            PolicyCheck::new(namespace, objects, policies, &keys).run(findings);
        }
    }
}

fn is_edited(policy: &Object<'_>) -> bool {
    policy.is_changed_or_deleted() && policy.before.field("spec") != policy.after.field("spec")
}

/// Adds the labels by which a policy picks pods, as its own or as peers.
fn add_selector_keys<'a>(value: Value<'a>, keys: &mut HashSet<&'a str>) {
    keys.extend(keys_of(value.field("podSelector")));
    for list in ["ingress", "egress", "from", "to"] {
        for item in value.field(list).items() {
            add_selector_keys(*item, keys);
        }
    }
}

/// Before the deploy or after it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Time {
    Before,
    After,
}

impl Time {
    fn other(self) -> Self {
        self.pick(Self::After, Self::Before)
    }

    fn pick<T>(self, before: T, after: T) -> T {
        if self == Self::Before { before } else { after }
    }

    /// The effect of traffic that is allowed only at this time.
    fn code(self) -> EffectCode {
        self.pick(EffectCode::Isolates, EffectCode::Exposes)
    }
}

/// Pods with the same labels: a workload's, or those that only a policy's selector tells of.
struct Subject<'t, 'a> {
    name: String,
    owner: Option<&'t Object<'a>>,
    before: Value<'a>,
    after: Value<'a>,
    /// They had no traffic that they could lose.
    are_new: bool,
}

impl<'t, 'a> Subject<'t, 'a> {
    /// Pods that only come or only go have their one template at both times.
    fn of(owner: &'t Object<'a>) -> Self {
        let manifest = owner.pair.map_or(Value::Null, |pair| pair.manifest.value);
        let first_of = |versions: [Value<'a>; 3]| {
            let templates = versions.map(|it| template(owner.kind, it));
            templates
                .into_iter()
                .find(|it| !it.is_null())
                .unwrap_or_default()
        };
        Self {
            name: owner.name(),
            owner: Some(owner),
            before: first_of([owner.before, owner.after, manifest]),
            after: first_of([owner.after, owner.before, manifest]),
            are_new: owner.before.is_null(),
        }
    }

    fn labels(&self, time: Time) -> Value<'a> {
        labels(time.pick(self.before, self.after)).unwrap_or_default()
    }

    /// The named ports that get another number, each with the old one and the new.
    fn moved_ports(&self) -> Vec<(&'a str, [Port<'a>; 2])> {
        let mut moved = Vec::new();
        for port in declared_ports(self.after) {
            let (name, protocol) = (port.field("name").text(), protocol(port));
            let [old, new] =
                [self.before, self.after].map(|it| Port::Named(protocol, name).resolved(it));
            if !name.is_empty() && old != new && matches!(old, Port::Numbers(_)) {
                moved.push((name, [old, new]));
            }
        }
        moved
    }

    fn differs_in(&self, keys: &HashSet<&str>) -> bool {
        let mut all = zip(self.labels(Time::Before), self.labels(Time::After));
        all.any(|(key, old, new)| old != new && keys.contains(key))
    }
}

/// One version of a policy, in one direction.
struct Rules<'t, 'a> {
    policy: &'t Object<'a>,
    /// This is `None` if there are too many.
    flows: Option<Vec<Flow<'a>>>,
}

/// What one set of pods is allowed at one time.
struct Allowed<'t, 'a> {
    policies: Vec<&'t Object<'a>>,
    flows: Vec<Flow<'a>>,
    /// The policy that each flow comes from. There is none where no policy selects the pods.
    sources: Vec<&'t Object<'a>>,
    is_complete: bool,
}

/// An effect without the pods that it is about: its resource's position, and its words.
type Wording = (usize, EffectCode, Direction, String);

struct PolicyCheck<'t, 'a> {
    objects: Objects<'t, 'a>,
    home: Home<'a>,
    policies: Vec<&'t Object<'a>>,
    subjects: Vec<Subject<'t, 'a>>,
    /// The subjects by their labels before the deploy, and after it.
    indexes: (LabelIndex<'a>, LabelIndex<'a>),
    /// The subjects with a changed label that some policy reads.
    relabelled: HashSet<usize>,
    knows_all_policies: bool,
}

impl<'t, 'a> PolicyCheck<'t, 'a> {
    fn new(
        namespace: &'a str,
        objects: Objects<'t, 'a>,
        policies: Vec<&'t Object<'a>>,
        keys: &HashSet<&str>,
    ) -> Self {
        let (arena, state) = (objects.diff.arena, objects.diff.state);
        let is_new_namespace = state.before(ObjectKey::namespace(namespace)) == Lookup::Absent;
        let indexes = |subjects: &[Subject<'t, 'a>]| {
            let index =
                |time| LabelIndex::new(subjects.iter().map(|it| Some(it.labels(time))).collect());
            (index(Time::Before), index(Time::After))
        };
        let mut subjects = Vec::from_iter(pod_sets(objects).into_iter().map(Subject::of));

        // Where a selector matches no known pods, or all pods, an example stands for the others.
        let knows_all_pods =
            knows_all_pods(objects, namespace) && state.list("", "Pod", namespace).is_whole;
        let (known, mut seen) = (indexes(&subjects), HashSet::default());
        for policy in policies.iter().filter(|it| is_edited(it)) {
            for version in [policy.before, policy.after]
                .into_iter()
                .filter(|it| !it.is_null())
            {
                let selector = version.at("spec.podSelector");
                let terms = describe(selector);
                let is_unmatched = || {
                    known.0.selected_by(selector).is_empty()
                        && known.1.selected_by(selector).is_empty()
                };
                if seen.insert(terms.clone()) && (terms.is_empty() || is_unmatched()) {
                    let example = Value::EMPTY_MAP.with_path(
                        arena,
                        "metadata.labels",
                        Some(example_labels(arena, selector)),
                    );
                    let name = if terms.is_empty() {
                        OTHER_PODS.into()
                    } else {
                        describe_pods(selector)
                    };
                    subjects.push(Subject {
                        name,
                        owner: None,
                        before: example,
                        after: example,
                        are_new: is_new_namespace || (knows_all_pods && !terms.is_empty()),
                    });
                }
            }
        }
        let relabelled = subjects
            .iter()
            .enumerate()
            .filter(|(_, it)| it.differs_in(keys));
        Self {
            objects,
            home: Home::new(arena, namespace),
            policies,
            indexes: indexes(&subjects),
            relabelled: relabelled.map(|(at, _)| at).collect(),
            subjects,
            knows_all_policies: is_new_namespace
                || state
                    .list("networking.k8s.io", "NetworkPolicy", namespace)
                    .is_whole,
        }
    }

    fn index(&self, time: Time) -> &LabelIndex<'a> {
        time.pick(&self.indexes.0, &self.indexes.1)
    }

    fn run(&self, findings: &mut Findings<'a>) {
        let mut names = BTreeMap::<Wording, Vec<&str>>::new();
        for direction in [Direction::Ingress, Direction::Egress] {
            let (before, after) = (
                self.rules(Time::Before, direction),
                self.rules(Time::After, direction),
            );
            for (at, subject) in self.subjects.iter().enumerate() {
                if subject.owner.is_some_and(|it| it.after.is_null()) {
                    continue;
                }
                let [old, new] = [&before, &after].map(|(rules, by_subject)| {
                    let positions = by_subject.get(&at).into_iter().flatten();
                    Vec::from_iter(positions.filter_map(|it| rules.get(*it)))
                });
                if direction == Direction::Ingress {
                    add_ports_left_behind(subject, &old, &new, findings);
                }
                if self.relabelled.is_empty()
                    && !old.iter().chain(&new).any(|it| is_edited(it.policy))
                {
                    continue;
                }
                let receiver = |template| {
                    if direction == Direction::Ingress {
                        template
                    } else {
                        Value::Null
                    }
                };
                let (old, new) = (
                    Allowed::of(&old, receiver(subject.before)),
                    Allowed::of(&new, receiver(subject.after)),
                );
                for (time, own, other) in [(Time::After, &new, &old), (Time::Before, &old, &new)] {
                    if time == Time::Before && subject.are_new {
                        continue;
                    }
                    // An unknown policy may select the pods too, and then these flows do count.
                    if !self.knows_all_policies && other.policies.is_empty() {
                        let edited = own.sources.iter().find(|it| is_edited(it));
                        findings
                            .unchecked
                            .extend(edited.map(|it| (it.id, time.code())));
                    }
                    for (cause, traffic) in self.only_at(time, direction, subject, own, other) {
                        let of_effect = names
                            .entry((cause, time.code(), direction, traffic))
                            .or_default();
                        if of_effect.last() != Some(&subject.name.as_str()) {
                            of_effect.push(&subject.name);
                        }
                    }
                }
            }
        }
        let staying = self
            .subjects
            .iter()
            .filter(|it| it.owner.is_none_or(|it| !it.after.is_null()));
        let (staying, old) = staying.fold((0, 0), |(all, old), it| {
            (all + 1, old + usize::from(!it.are_new))
        });
        let of_policies: HashSet<_> = self.policies.iter().filter_map(|it| it.position).collect();
        for ((position, code, direction, traffic), names) in names {
            let all = if code == EffectCode::Isolates {
                old
            } else {
                staying
            };
            let pods = match names.contains(&OTHER_PODS) && names.len() == all {
                true => "all pods".into(),
                false => listed(&names),
            };
            let (field, (_, preposition)) = (direction.field(), direction.prepositions());
            let effect = Effect {
                path: of_policies
                    .contains(&position)
                    .then(|| format!(".spec.{field}")),
                ..Effect::new(code, format!("{field} {preposition} {pods} {traffic}"))
            };
            findings.effects.push((position, effect));
        }
    }

    /// The policies that limit a direction, and for each subject the positions of its own.
    fn rules(
        &self,
        time: Time,
        direction: Direction,
    ) -> (Vec<Rules<'t, 'a>>, HashMap<usize, Vec<usize>>) {
        let (mut rules, mut by_subject) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        for &policy in &self.policies {
            let version = time.pick(policy.before, policy.after);
            let spec = version.get("spec").unwrap_or(Value::EMPTY_MAP);
            if !version.is_null() && direction.is_limited_by(spec) {
                for subject in self.index(time).selected_by(spec.field("podSelector")) {
                    by_subject.entry(subject).or_default().push(rules.len());
                }
                let flows = flows(
                    self.objects.diff.arena,
                    self.home,
                    spec,
                    direction,
                    MAX_FLOWS,
                );
                rules.push(Rules { policy, flows });
            }
        }
        (rules, by_subject)
    }

    /// The traffic that `own` allows and `other` does not, in words, each with the position of the
    /// resource that is the cause.
    fn only_at(
        &self,
        time: Time,
        direction: Direction,
        subject: &Subject<'t, 'a>,
        own: &Allowed<'t, 'a>,
        other: &Allowed<'t, 'a>,
    ) -> Vec<(usize, String)> {
        let (preposition, _) = direction.prepositions();
        // A policy that is outside the deploy has no resource, and then the pods are the cause.
        let position = |policy: &Object<'a>, pods: &Subject<'t, 'a>| {
            policy.position.or_else(|| pods.owner?.position)
        };
        let unchanged: HashSet<_> = other.flows.iter().collect();
        let comparisons = own
            .flows
            .iter()
            .filter(|it| !unchanged.contains(it))
            .count()
            .saturating_mul(other.flows.len());
        if !own.is_complete || !other.is_complete || comparisons > MAX_COMPARISONS {
            let edited = own
                .policies
                .iter()
                .chain(&other.policies)
                .filter(|it| is_edited(it));
            let traffic = "may change: the rules are too many to compare";
            return edited
                .filter_map(|it| Some((it.position?, traffic.into())))
                .collect();
        }

        // Each entry is a cause and a peer, with its ports and the part of it that stays.
        let mut found = BTreeMap::<(usize, String), (Vec<Port<'a>>, Vec<Flow<'a>>)>::new();
        for (at, &flow) in own.flows.iter().enumerate() {
            let causes = own
                .sources
                .get(at)
                .map_or(other.policies.as_slice(), std::slice::from_ref);
            let (left_out, follows_labels) = self.relabelled_peers(time, flow, other);
            if unchanged.contains(&flow) || flow.is_covered_by(&other.flows) || follows_labels {
                for peer in left_out {
                    for cause in causes.iter().filter_map(|it| position(it, peer)) {
                        found
                            .entry((cause, peer.name.clone()))
                            .or_default()
                            .0
                            .push(flow.port);
                    }
                }
                continue;
            }
            for cause in causes.iter().filter_map(|it| position(it, subject)) {
                let (ports, staying) = found
                    .entry((cause, flow.peer.describe(self.home)))
                    .or_default();
                ports.push(flow.port);
                if time == Time::Before {
                    staying.extend(other.flows.iter().filter(|it| flow.covers(**it)));
                }
            }
        }
        let words = found.into_iter().map(|((cause, peer), (ports, staying))| {
            let mut traffic = format!("{preposition} {peer}{}", on_ports(&ports));
            if !staying.is_empty() {
                traffic += &format!(", except {}", self.describe_all(preposition, &staying));
            }
            (cause, traffic)
        });
        words.collect()
    }

    /// Of the known pods that a flow admits at `time`, those that `other` does not admit because
    /// of a changed label. Also whether the flow's selector only changes along with their labels.
    fn relabelled_peers(
        &self,
        time: Time,
        flow: Flow<'a>,
        other: &Allowed<'t, 'a>,
    ) -> (Vec<&Subject<'t, 'a>>, bool) {
        let selector = flow
            .peer
            .local_selector(self.home)
            .filter(|_| !self.relabelled.is_empty());
        let Some(selector) = selector.filter(|it| keys_of(*it).next().is_some()) else {
            return (Vec::new(), false);
        };
        let is_admitted = |labels| {
            other
                .flows
                .iter()
                .any(|it| it.port.covers(flow.port) && it.peer.has_local_pod(self.home, labels))
        };
        let (mut left_out, mut has_moved, mut all_are_admitted) = (Vec::new(), false, true);
        for at in self.index(time).selected_by(selector) {
            let Some(peer) = self.subjects.get(at) else {
                continue;
            };
            let (labels, other_labels) = (peer.labels(time), peer.labels(time.other()));
            let stays_admitted = is_admitted(other_labels);
            all_are_admitted &= stays_admitted;
            if self.relabelled.contains(&at) {
                left_out.extend((!stays_admitted).then_some(peer));
                has_moved |= !selects(selector, other_labels) || !is_admitted(labels);
            }
        }
        (left_out, has_moved && all_are_admitted)
    }

    fn describe_all(&self, preposition: &str, flows: &[Flow<'a>]) -> String {
        let mut by_peer = BTreeMap::<_, Vec<_>>::new();
        for flow in flows {
            let peer = match flow.peer {
                Peer::Anywhere => String::new(),
                peer => format!(" {preposition} {}", peer.describe(self.home)),
            };
            by_peer.entry(peer).or_default().push(flow.port);
        }
        let words = by_peer
            .iter()
            .map(|(peer, ports)| format!("{peer}{}", on_ports(ports)).trim_start().to_owned());
        listed(&Vec::from_iter(words))
    }
}

/// A pod's named port moves, and its policies go on admitting only the old number.
fn add_ports_left_behind<'t, 'a>(
    subject: &Subject<'t, 'a>,
    old: &[&Rules<'t, 'a>],
    new: &[&Rules<'t, 'a>],
    findings: &mut Findings<'a>,
) {
    let Some(owner) = subject.owner.filter(|it| it.action == Action::Changes) else {
        return;
    };
    let admits = |rules, template, port| {
        let flows = Allowed::of(rules, template).flows;
        flows.iter().any(|it| it.port.covers(port))
    };
    for (name, [old_port, new_port]) in subject.moved_ports() {
        if admits(old, subject.before, old_port) && !admits(new, subject.after, new_port) {
            let number = new_port.describe().unwrap_or_default();
            let message = format!("its port {name} moves to {number}, which no policy admits");
            findings.add(owner, Effect::new(EffectCode::Isolates, message));
        }
    }
}

const OTHER_PODS: &str = "any other pod";

impl<'t, 'a> Allowed<'t, 'a> {
    /// `receiver` is the pod template in which the names of ports are looked up, or null.
    fn of(rules: &[&Rules<'t, 'a>], receiver: Value<'a>) -> Self {
        let mut allowed = Self {
            policies: rules.iter().map(|it| it.policy).collect(),
            flows: Vec::from_iter(rules.is_empty().then_some(Flow::EVERYTHING)),
            sources: Vec::new(),
            is_complete: rules.iter().all(|it| it.flows.is_some()),
        };
        for rules in rules {
            for flow in rules.flows.iter().flatten() {
                let port = flow.port.resolved(receiver);
                // A name that the pods do not have admits nothing.
                if matches!(port, Port::Named(..)) && receiver.at("spec.containers").is_list() {
                    continue;
                }
                allowed.flows.push(Flow { port, ..*flow });
                allowed.sources.push(rules.policy);
            }
        }
        allowed
    }
}

/// It is empty for any port.
fn on_ports(ports: &[Port<'_>]) -> String {
    let mut seen = HashSet::default();
    let words = ports
        .iter()
        .filter(|it| seen.insert(**it))
        .map(|it| it.describe());
    words
        .collect::<Option<Vec<_>>>()
        .map_or(String::new(), |words| format!(" on {}", listed(&words)))
}
