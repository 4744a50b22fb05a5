//! The workloads that have no manifest. A pruned one gives its room back. One that is outside the
//! deploy may be hit by a new rule, and then the effect goes to the object that has the rule.

use foldhash::HashMap;

use super::{NAMESPACED_RULES, Place, PodRefusal, Subject, changed_rules, judge};
use super::{shows_amounts, worded};
use crate::apiserver::Moment;
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{ClusterState, Identity, Lookup, ObjectKey};
use crate::pipeline::DiffInput;
use crate::pipeline::effects::transition::Transition;
use crate::pipeline::mask::Masks;
use crate::report::{Effect, EffectCode, Resource};
use crate::sort::Sort;

/// The API version and kind of each workload that goes on making pods.
const WORKLOADS: [(&str, &str); 6] = [
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "CronJob"),
    ("apps/v1", "ReplicaSet"),
    ("v1", "ReplicationController"),
];

/// The namespace whose pods an object has rules for.
fn ruled_namespace(key: ObjectKey<'_>) -> Option<&str> {
    match key.kind {
        _ if !key.group.is_empty() => None,
        "Namespace" => Some(key.name),
        kind => NAMESPACED_RULES.contains(&kind).then_some(key.namespace),
    }
}

/// What the state lacks to show all the workloads that a change to this object bears on.
pub fn unknown<'a>(state: &ClusterState<'a>, id: Identity<'a>) -> Option<&'static str> {
    let namespace = ruled_namespace(id.key())?;
    let rules = if id.kind == "Namespace" {
        "metadata.labels"
    } else {
        "spec"
    };
    let [old, new] = [state.before(id.key()), state.after(id.key())];
    if old.object().unwrap_or_default().at(rules) == new.object().unwrap_or_default().at(rules) {
        return None;
    }
    let is_new = state.before(ObjectKey::namespace(namespace)) == Lookup::Absent;
    let kinds = ["Deployment", "StatefulSet", "DaemonSet"];
    let are_listed = kinds
        .iter()
        .all(|kind| state.list("apps", kind, namespace).is_whole);
    (!is_new && !are_listed).then_some("the namespace's workloads")
}

pub struct Outsiders<'a> {
    diff: DiffInput<'a>,
    /// The position in the report of each Namespace, LimitRange and quota that the deploy changes.
    changed: HashMap<ObjectKey<'a>, usize>,
    pub refusals: Vec<PodRefusal>,
}

impl<'a> Outsiders<'a> {
    pub fn new(diff: DiffInput<'a>, resources: &[Resource]) -> Self {
        let mut changed = HashMap::default();
        for (position, resource) in resources.iter().enumerate() {
            let namespace = resource.namespace.as_deref().unwrap_or("");
            let key = ObjectKey::core(&resource.kind, namespace, &resource.name);
            if resource.api_version != "v1" || resource.refused || ruled_namespace(key).is_none() {
                continue;
            }
            let [kind, namespace, name] =
                [key.kind, namespace, key.name].map(|it| &*diff.arena.alloc_str(it));
            let key = ObjectKey::core(kind, namespace, name);
            if diff.state.is_changed(key) {
                changed.insert(key, position);
            }
        }
        Self {
            diff,
            changed,
            refusals: Vec::new(),
        }
    }

    pub fn add_subjects(&mut self, subjects: &mut Vec<Subject<'a>>) {
        let diff = self.diff;
        for pruned in diff
            .pruned
            .iter()
            .filter(|it| Workload::of(&it.id).is_some())
        {
            if let Some(object) = pruned.object {
                subjects.push(self.subject(pruned.id, [object.value, Value::Null], None));
            }
        }
        let mut namespaces =
            Vec::from_iter(self.changed.keys().filter_map(|it| ruled_namespace(*it)));
        namespaces.order();
        namespaces.dedup();
        for namespace in namespaces {
            for (api_version, kind) in WORKLOADS {
                let id = Identity {
                    api_version,
                    kind,
                    namespace,
                    name: "",
                };
                for known in diff.state.list(id.group(), kind, namespace).objects {
                    let Lookup::Live(object) = known.after() else {
                        continue;
                    };
                    // A Deployment speaks for its ReplicaSets.
                    let mut owners = object.at("metadata.ownerReferences").items().iter();
                    if !owners.any(|it| it.field("kind").text() == "Deployment") {
                        let id = Identity {
                            name: known.key.name,
                            ..id
                        };
                        subjects.push(self.subject(id, [object; 2], known.manifest));
                    }
                }
            }
        }
    }

    /// `skipped` is its manifest, if it has one that the deployer leaves out.
    fn subject(
        &mut self,
        id: Identity<'a>,
        [before, after]: [Value<'a>; 2],
        skipped: Option<Value<'a>>,
    ) -> Subject<'a> {
        let diff = self.diff;
        let transition = Transition {
            before,
            after,
            status: before.field("status"),
            ..Transition::empty(diff, id)
        };
        let server = diff.context.server(diff.arena, diff.state, &id);
        let (mut facts, refusal) = judge(&server, &transition, Moment::AfterDeploy);
        if refusal.is_some() || !facts.demands.is_empty() {
            let mut masks = Masks::of_value(diff.secrets, diff.arena, transition.ty, &id, before);
            if let Some(manifest) = skipped {
                masks = masks.with_previous(manifest, true);
            }
            facts.shows_amounts = shows_amounts(&masks, before);
            if let Some((outcome, refusal)) = refusal {
                let by = refusal.by;
                let (effect, _) = worded(&masks, &transition, &outcome, refusal);
                self.add_refusal(id, by, &effect.message);
            }
        }
        Subject {
            id,
            place: Place::Outside,
            facts,
        }
    }

    /// If the deploy does not change `by`, another of its changes has made that object's rule bite.
    pub fn add_refusal(&mut self, id: Identity<'a>, by: Option<ObjectKey<'a>>, message: &str) {
        let mut causes = by
            .into_iter()
            .chain(changed_rules(self.diff.state, id.namespace));
        if let Some(&position) = causes.find_map(|key| self.changed.get(&key)) {
            let message = format!(
                "{} {} is outside this deploy, and {message}",
                id.kind, id.name
            );
            self.refusals.push(PodRefusal {
                position,
                effect: Effect::new(EffectCode::PodsRefused, message),
                replaces_none: false,
            });
        }
    }
}
