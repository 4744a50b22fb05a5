//! `pods-refused`: a workload is accepted, but its controller cannot create its pods.
//!
//! A controller tries again until the deploy is over, so its pod meets the cluster as the deploy
//! leaves it. Whether pods fit under a quota depends on the other workloads, and waits for
//! [`PodCheck::add_refusals`].

mod admit;
mod outsiders;
mod quota;
mod rollout;
mod template;

use foldhash::HashSet;

use self::admit::Refusal;
use self::quota::Demand;
use self::rollout::Rollout;
use super::kind::Kind;
use super::transition::Transition;
use super::workload;
use crate::apiserver::{ApiServer, Moment};
use crate::model::path::{Path, Side, Step, format_path};
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{ClusterState, Identity, Lookup, ObjectKey};
use crate::pipeline::DiffInput;
use crate::pipeline::capacity::Ledger;
use crate::pipeline::mask::Masks;
use crate::pipeline::ranges::range_in_manifest;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic, Effect, EffectCode, Resource};
use crate::sort::Sort;

/// The kinds in a namespace that decide on its pods, besides the Namespace itself.
const NAMESPACED_RULES: [&str; 2] = ["LimitRange", "ResourceQuota"];

/// What is known of one workload's pods.
#[derive(Clone, Default)]
pub struct PodFacts {
    pub refusal: Option<Effect>,
    /// What the state does not show, but admission would read.
    pub unknown: Vec<String>,
    /// The refusal leaves every old pod running.
    replaces_none: bool,
    demands: Vec<Demand>,
    /// No mask hides the pod's resources or their number.
    shows_amounts: bool,
}

/// The facts of a manifest that the deployer writes, changed or not.
pub fn observe<'a>(
    input: &ResourceInput<'a>,
    masks: &Masks<'a>,
    transition: &Transition<'a>,
    is_hook: bool,
) -> PodFacts {
    let server = input.server();
    if transition.kind == Kind::Namespace || NAMESPACED_RULES.contains(&transition.id.kind) {
        let unknown = outsiders::unknown(server.state, transition.id);
        return PodFacts {
            unknown: Vec::from_iter(unknown.map(Into::into)),
            ..PodFacts::default()
        };
    }
    // The deployer waits for a hook's Job, which so meets only what has been written before it.
    let (mut facts, refusal) = if is_hook && transition.kind == Kind::Workload(Workload::Job) {
        let run = Transition {
            before: Value::Null,
            status: Value::Null,
            ..*transition
        };
        judge(server, &run, Moment::OwnWrite)
    } else {
        judge(server, transition, Moment::AfterDeploy)
    };
    if let Some((outcome, refusal)) = refusal {
        let (effect, path) = worded(masks, transition, &outcome, refusal);
        let range = range_in_manifest(input, &path);
        facts.refusal = Some(Effect { range, ..effect });
    }
    facts.shows_amounts = facts.demands.is_empty() || shows_amounts(masks, transition.after);
    facts
}

/// The facts of a workload, and the refusal with what follows from it. Its new pods are made at `moment`.
fn judge<'a>(
    server: &ApiServer<'a>,
    transition: &Transition<'a>,
    moment: Moment,
) -> (PodFacts, Option<(String, Refusal<'a>)>) {
    let (state, namespace) = (server.state, transition.id.namespace);
    let mut facts = PodFacts::default();
    let workload = match transition.kind {
        Kind::Workload(Workload::Pod) => return (facts, None),
        Kind::Workload(workload) if !workload::has_finished(transition) => workload,
        _ => return (facts, None),
    };
    let has_new_rules = changed_rules(state, namespace).next().is_some();
    let quotas = state.list("", "ResourceQuota", namespace).objects;
    let is_unchanged = !transition.is_replaced && transition.before == transition.after;
    if is_unchanged && !has_new_rules && quotas.is_empty() {
        return (facts, None);
    }
    let rollout = Rollout::of(workload, transition);
    let has_new_pods = rollout.is_active && (rollout.new > 0 || rollout.has_new_template);
    // A quota with no status does not say what is in use, so every workload counts.
    let is_counted = quotas.iter().any(|it| {
        let quota = it.before.object().unwrap_or_default();
        rollout.kept != rollout.running || quota.at("status.used").is_null()
    });
    if !has_new_pods && !has_new_rules && !is_counted {
        return (facts, None);
    }
    if !knows_of_rules(state, namespace) {
        if has_new_pods {
            facts.unknown.push("the namespace".into());
        }
        return (facts, None);
    }

    let send = |object: Value<'a>, moment| {
        (!object.is_null()).then(|| admit::pod(server, workload, transition, moment))
    };
    let needs_old = !has_new_pods || !quotas.is_empty();
    let old = needs_old
        .then(|| send(transition.before, Moment::BeforeDeploy))
        .flatten();
    let was_refused = old.as_ref().is_some_and(|it| it.refusal.is_some());
    // Otherwise a refusal would be no doing of this deploy.
    let is_judged = has_new_pods || (rollout.is_active && has_new_rules && !was_refused);
    let mut demand = Demand {
        old: old.map_or(Vec::new(), |it| it.charges),
        is_old_exact: !workload::has_outdated_pods(transition),
        is_observed: workload::is_observed(transition),
        is_judged,
        ..Demand::of(rollout, Vec::new())
    };
    let mut refusal = None;
    if let Some(new) = is_judged.then(|| send(transition.after, moment)).flatten() {
        facts
            .unknown
            .extend(new.unknown.iter().map(|it| (*it).to_owned()));
        demand.new = new.charges;
        refusal = new.refusal.map(|it| (rollout.outcome(0), it));
    }
    if workload == Workload::StatefulSet && rollout.new > 0 {
        for (claim, claims) in admit::claims(server, transition) {
            facts
                .unknown
                .extend(claim.unknown.iter().map(|it| (*it).to_owned()));
            let outcome = || "a new pod's claim is refused, so the pod is not created".to_owned();
            refusal = refusal.or(claim.refusal.map(|it| (outcome(), it)));
            facts.demands.push(Demand {
                is_claim: true,
                ..Demand::of(claims, claim.charges)
            });
        }
    }
    if refusal.is_some() {
        facts.replaces_none = rollout.old_pods(0) == rollout.running;
        facts.demands.clear();
        demand.is_refused = true;
    }
    facts.demands.push(demand);
    facts
        .demands
        .retain(|it| !it.old.is_empty() || !it.new.is_empty());
    facts.unknown.order();
    facts.unknown.dedup();
    (facts, refusal)
}

/// The Namespace, LimitRanges and quotas that the deploy changes, in a namespace that was there.
fn changed_rules<'s, 'a>(
    state: &'s ClusterState<'a>,
    namespace: &'a str,
) -> impl Iterator<Item = ObjectKey<'a>> + 's {
    let own = ObjectKey::namespace(namespace);
    let listed = NAMESPACED_RULES.into_iter();
    let listed = listed.flat_map(move |kind| state.list("", kind, namespace).objects);
    let keys = listed.map(|it| it.key).chain([own]);
    keys.filter(move |key| state.is_changed(*key) && state.after(own) != Lookup::Absent)
}

/// Whether the state has anything by which a pod could be refused. If not, none is built.
fn knows_of_rules<'a>(state: &ClusterState<'a>, namespace: &'a str) -> bool {
    let has_any = |group, kind, namespace| !state.list(group, kind, namespace).objects.is_empty();
    state.namespace(namespace).object().is_some()
        || NAMESPACED_RULES
            .iter()
            .any(|kind| has_any("", kind, namespace))
        || has_any(
            "admissionregistration.k8s.io",
            "ValidatingAdmissionPolicyBinding",
            "",
        )
        || state.has_whole_list("", "ServiceAccount", namespace)
        || state.has_whole_list("scheduling.k8s.io", "PriorityClass", "")
        || state.has_whole_list("node.k8s.io", "RuntimeClass", "")
}

/// The effect of a refusal, without masked values, and the path of the field to change.
fn worded<'a>(
    masks: &Masks<'a>,
    transition: &Transition<'a>,
    outcome: &str,
    refusal: Refusal<'a>,
) -> (Effect, Path<'a>) {
    let Refusal {
        finding, template, ..
    } = refusal;
    let mut reason = Diagnostic {
        code: Code::AdmissionDenied,
        ..finding.diagnostic
    };
    masks.clean(&mut reason, finding.quotation.as_ref());

    let names_a_field = finding.path.is_some();
    let path = finding.path.unwrap_or_else(|| template.clone());
    let visible = masks.visible(masks.view(transition.before, transition.after), &path);
    let mut message = format!("{outcome}: ");
    if names_a_field {
        // The template's own path is the same in every message, and the effect has it.
        let within = visible.get(template.len()..).unwrap_or_default();
        let within = within
            .strip_prefix(&[Step::Field("spec")])
            .unwrap_or(within);
        let subject = format_path(within, Side::Next);
        message += subject.strip_prefix('.').unwrap_or("a masked field");
        message += " ";
    }
    message += &reason.message;
    if refusal.other_reasons > 0 {
        message += &format!(" (and {} more)", refusal.other_reasons);
    }
    let effect = Effect {
        path: Some(format_path(&visible, Side::Next)),
        ..Effect::new(EffectCode::PodsRefused, message)
    };
    (effect, path)
}

fn shows_amounts<'a>(masks: &Masks<'a>, object: Value<'a>) -> bool {
    fn hides_amounts(real: Value<'_>, shown: Value<'_>) -> bool {
        let in_entry = |&(key, value): &(&str, Value<'_>)| match key {
            "resources" | "replicas" | "parallelism" => value != shown.field(key),
            _ => hides_amounts(value, shown.field(key)),
        };
        let in_item = |(at, item): (usize, &Value<'_>)| {
            hides_amounts(*item, shown.items().get(at).copied().unwrap_or_default())
        };
        !real.same(shown)
            && (real.entries().iter().any(in_entry) || real.items().iter().enumerate().any(in_item))
    }
    !hides_amounts(object, masks.alone(object))
}

/// One workload's facts, and where its effect goes.
struct Subject<'a> {
    id: Identity<'a>,
    place: Place<'a>,
    facts: PodFacts,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    /// It has a manifest, and a resource at this position in the report.
    Own(super::ReportEntry<'a>),
    /// It is outside the deploy, or pruned.
    Outside,
}

/// Gathers the workloads of a whole diff.
#[derive(Default)]
pub struct PodCheck<'a> {
    subjects: Vec<Subject<'a>>,
}

/// An effect, with the position of its resource in the report.
pub struct PodRefusal {
    pub position: usize,
    pub effect: Effect,
    /// No pod is replaced, so the workload does not restart after all.
    pub replaces_none: bool,
}

impl<'a> PodCheck<'a> {
    pub(super) fn note(&mut self, entry: super::ReportEntry<'a>, facts: PodFacts) {
        if facts.refusal.is_some() || !facts.demands.is_empty() {
            self.subjects.push(Subject {
                id: entry.pair.manifest.id,
                place: Place::Own(entry),
                facts,
            });
        }
    }

    /// Adds to the effects that were `found`, each with the position of its resource. A workload
    /// that replaces no pod after all loses its `restarts`.
    pub fn add_refusals(
        self,
        diff: DiffInput<'a>,
        ledger: &Ledger<'a>,
        resources: &[Resource],
        found: &mut Vec<(usize, Effect)>,
    ) {
        let refusals = self.refusals(diff, ledger, resources);
        let stuck = refusals.iter().filter(|it| it.replaces_none);
        let stuck: HashSet<_> = stuck.map(|it| it.position).collect();
        found.retain(|(at, effect)| effect.code != EffectCode::Restarts || !stuck.contains(at));
        found.extend(refusals.into_iter().map(|it| (it.position, it.effect)));
    }

    fn refusals(
        mut self,
        diff: DiffInput<'a>,
        ledger: &Ledger<'a>,
        resources: &[Resource],
    ) -> Vec<PodRefusal> {
        self.subjects.retain(|it| match it.place {
            Place::Own(entry) => resources.get(entry.position).is_some_and(|it| !it.refused),
            Place::Outside => true,
        });
        let mut outsiders = outsiders::Outsiders::new(diff, resources);
        outsiders.add_subjects(&mut self.subjects);
        let shortages = quota::shortages(diff, ledger, &self.subjects);
        let mut found = Vec::new();
        for (subject, shortage) in self.subjects.into_iter().zip(shortages) {
            match (subject.place, shortage, subject.facts.refusal) {
                (Place::Own(entry), _, Some(effect)) => found.push(PodRefusal {
                    position: entry.position,
                    effect,
                    replaces_none: subject.facts.replaces_none,
                }),
                (Place::Own(entry), Some(shortage), None) => found.push(shortage.on(entry)),
                (Place::Outside, Some(shortage), _) => {
                    outsiders.add_refusal(subject.id, Some(shortage.quota), &shortage.message);
                }
                (_, None, _) => {}
            }
        }
        found.extend(outsiders.refusals);
        found
    }
}
