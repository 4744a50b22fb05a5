//! `dangling`: an object needs another, or a key or a port of it, that is not there after the
//! deploy.
//!
//! A reference that was broken before is no doing of this deploy, unless new pods stumble over it.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::creators::{Creators, is_filled_in, is_in_every_cluster};
use super::generated_secrets::{self, GeneratedSecrets};
use super::kind::Kind;
use super::objects::{Action, DATA_FIELDS, Findings, Object, Objects};
use super::references::{Need, Part, Reference, is_of_flux, references};
use super::workload::pod_template;
use crate::deployer::is_hook;
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{Lookup, ObjectKey, Order};
use crate::report::{Effect, EffectCode};

pub fn check<'a>(objects: Objects<'_, 'a>, findings: &mut Findings<'a>) {
    let takes_anything = objects.diff.state.prunes_anything() || objects.any(&may_lose_a_part);
    let is_referrer = |object: &Object<'a>| match (object.kind, object.action) {
        (Kind::Role | Kind::ClusterRole, _) => false,
        (Kind::Other, _)
            if !is_of_flux(&object.id) && pod_template(Kind::Other, object.after).is_none() =>
        {
            false
        }
        (Kind::Config, _) if object.after.field("type").is_null() => false,
        (_, Action::Changes) => true,
        (_, Action::Keeps) => takes_anything,
        // The token of an account is meant to go with it.
        (Kind::Config, Action::Leaves) => false,
        (_, Action::Leaves) => takes_anything && !object.belongs_to_a_workload(),
        (_, Action::Deletes | Action::Skips) => false,
    };
    let check = DanglingCheck {
        objects,
        creators: OnceCell::new(),
        generated: OnceCell::new(),
    };
    for referrer in objects.select(&is_referrer) {
        if !objects.has_finished(referrer) {
            check.referrer(referrer, findings);
        }
    }
}

fn may_lose_a_part(object: &Object<'_>) -> bool {
    let (before, after) = (object.before, object.after);
    match object.kind {
        _ if object.action != Action::Changes || before.is_null() => false,
        Kind::Service => before.at("spec.ports") != after.at("spec.ports"),
        Kind::Gateway => before.at("spec.listeners") != after.at("spec.listeners"),
        Kind::Other => generated_secrets::is_source(object),
        Kind::Config => DATA_FIELDS.iter().any(|field| {
            let mut keys = before.field(field).entries().iter();
            keys.any(|(key, _)| after.field(field).get(key).is_none())
        }),
        _ => false,
    }
}

/// What the deploy leaves of the target of a reference.
enum Verdict {
    Fine,
    Unknown,
    Deleted,
    NeverExisted,
    ComesTooLate,
    PartComesTooLate,
    LosesPart,
    NeverHadPart,
}

struct DanglingCheck<'t, 'a> {
    objects: Objects<'t, 'a>,
    creators: OnceCell<Creators<'a>>,
    generated: OnceCell<GeneratedSecrets<'a>>,
}

impl<'a> DanglingCheck<'_, 'a> {
    fn referrer(&self, referrer: &Object<'a>, findings: &mut Findings<'a>) {
        let (kind, namespace) = (referrer.kind, referrer.id.namespace);
        let transition = self.objects.transition(referrer);
        let mut old = Vec::new();
        if referrer.action == Action::Changes {
            old = references(kind, namespace, transition.old());
        }
        let needed_before = old.iter().filter(|it| it.need != Need::Optional);
        let needed_before: HashSet<_> = needed_before.map(|it| (it.target, it.part)).collect();
        let mut versions = vec![(references(kind, namespace, transition.next()), "needs")];
        if referrer.run.keeps_old_pods {
            versions.push((old, "its old pods need"));
        }

        let mut named = HashSet::default();
        for (references, verb) in versions {
            for reference in references {
                let (target, part) = (reference.target, reference.part);
                let is_new =
                    referrer.action == Action::Changes && !needed_before.contains(&(target, part));
                let stops_new_pods =
                    referrer.run.has_new_pods && reference.need == Need::ToStart && verb == "needs";
                let name = name_from(namespace, target);
                let (what, is_taken) =
                    match self.verdict(referrer, &reference, is_new || stops_new_pods) {
                        Verdict::Fine => continue,
                        Verdict::Unknown => {
                            findings
                                .unchecked
                                .extend(is_new.then_some((referrer.id, EffectCode::Dangling)));
                            continue;
                        }
                        Verdict::Deleted => (name, true),
                        Verdict::NeverExisted => (format!("{name}, which does not exist"), false),
                        Verdict::ComesTooLate => (
                            format!("{name}, which is created only after this hook has run"),
                            false,
                        ),
                        Verdict::PartComesTooLate => (
                            format!(
                                "{part} of {name}, which is added only after this hook has run"
                            ),
                            false,
                        ),
                        Verdict::LosesPart => {
                            (format!("{part} of {name}, which this deploy removes"), true)
                        }
                        Verdict::NeverHadPart => {
                            (format!("{part} of {name}, which does not exist"), false)
                        }
                    };
                if !named.insert(what.clone()) {
                    continue;
                }
                if referrer.action != Action::Leaves {
                    findings.add(
                        referrer,
                        reference
                            .field
                            .effect(EffectCode::Dangling, format!("{verb} {what}")),
                    );
                } else if is_taken && let Some(cause) = self.cause(target) {
                    let outsider = name_from(target.namespace, referrer.id.key());
                    let message = format!("{outsider}, outside this deploy, needs {what}");
                    findings.add(cause, Effect::new(EffectCode::Dangling, message));
                }
            }
        }
    }

    /// The resource that carries the effect for a referrer that has none in the report.
    fn cause(&self, target: ObjectKey<'a>) -> Option<&Object<'a>> {
        let keys = [target, ObjectKey::namespace(target.namespace)].into_iter();
        keys.filter_map(|key| self.objects.get(key))
            .find(|it| it.position.is_some())
    }

    /// `is_put_to_use` says that the reference counts even if the deploy takes nothing from it.
    fn verdict(
        &self,
        referrer: &Object<'a>,
        reference: &Reference<'a>,
        is_put_to_use: bool,
    ) -> Verdict {
        let (state, target) = (self.objects.diff.state, reference.target);
        if reference.need == Need::Optional || (reference.need == Need::AtFirst && !is_put_to_use) {
            return Verdict::Fine;
        }
        let namespace = ObjectKey::namespace(target.namespace);
        let is_known = state.get(target) != Lookup::Unknown;
        let object = self.objects.get(target).filter(|_| is_known);
        if state.is_pruned(target) || state.is_pruned(namespace) {
            let comes_back = is_put_back(target) || self.creators().will_create(target);
            return match referrer.run.ends_before_pruning || comes_back {
                true => Verdict::Fine,
                false => Verdict::Deleted,
            };
        }
        if object.is_none_or(|it| it.pair.is_none())
            && let Some(verdict) = self.verdict_on_generated(referrer, reference, is_put_to_use)
        {
            return verdict;
        }
        let Some(object) = object else {
            if !is_put_to_use
                || reference.need == Need::IfItExists
                || is_put_back(target)
                || is_in_every_cluster(target)
                || self.creators().will_create(target)
            {
                return Verdict::Fine;
            }
            return match state.after(target) {
                Lookup::Live(_) | Lookup::Deployed(_) => Verdict::Fine,
                Lookup::Absent
                    if !is_placeholder(target.name)
                        && !self.creators().may_create(target, referrer) =>
                {
                    Verdict::NeverExisted
                }
                _ if reference.need == Need::AtFirst => Verdict::Fine,
                Lookup::Absent | Lookup::Unknown => Verdict::Unknown,
            };
        };
        // The deployer waits for a hook's pod, so it never gets as far as the target.
        if reference.need == Need::ToStart
            && matches!(referrer.kind, Kind::Workload(Workload::Job | Workload::Pod))
            && referrer.pair.is_some_and(|it| is_hook(it.manifest.value))
            && state.order(target, referrer.id.key()) == Order::After
            && !is_put_back(target)
        {
            if state.before(target) == Lookup::Absent {
                return Verdict::ComesTooLate;
            }
            if !object.before.is_null()
                && !has_part(object.before, reference.part)
                && has_part(object.after, reference.part)
            {
                return Verdict::PartComesTooLate;
            }
        }
        let wanted = match object.pair {
            Some(pair) if object.action == Action::Skips => pair.manifest.value,
            _ => object.after,
        };
        if has_part(wanted, reference.part) || has_part(object.after, reference.part) {
            return Verdict::Fine;
        }
        let had_part = !object.before.is_null() && has_part(object.before, reference.part);
        if (!had_part && !is_put_to_use) || self.creators().will_create(target) {
            Verdict::Fine
        } else if had_part {
            Verdict::LosesPart
        } else if is_placeholder(&reference.part.to_string())
            || (object.kind == Kind::Config && is_filled_in(wanted))
        {
            Verdict::Unknown
        } else {
            Verdict::NeverHadPart
        }
    }

    /// What is wrong, if anything, with a reference to a Secret that a controller generates.
    fn verdict_on_generated(
        &self,
        referrer: &Object<'a>,
        reference: &Reference<'a>,
        is_put_to_use: bool,
    ) -> Option<Verdict> {
        let target = Some(reference.target).filter(|it| it.kind == "Secret")?;
        let secrets = (self.generated).get_or_init(|| GeneratedSecrets::new(self.objects));
        let before = secrets.before.get(&target);
        let Some(after) = secrets.after.get(&target) else {
            let is_missed = before.is_some()
                && !referrer.run.ends_before_pruning
                && !self.creators().will_create(target);
            return is_missed.then_some(Verdict::Deleted);
        };
        let (Part::Variable(key) | Part::File(key)) = reference.part else {
            return None;
        };
        if after.has_key(key)? || is_placeholder(key) {
            None
        } else if before.is_some_and(|it| it.has_key(key) != Some(false)) {
            Some(Verdict::LosesPart)
        } else {
            is_put_to_use.then_some(Verdict::NeverHadPart)
        }
    }

    fn creators(&self) -> &Creators<'a> {
        self.creators.get_or_init(|| Creators::new(self.objects))
    }
}

fn has_part(object: Value<'_>, part: Part<'_>) -> bool {
    let has_key = |field: &&str, key| object.field(field).get(key).is_some();
    match part {
        Part::Whole => true,
        // The kubelet makes no variables from `binaryData`.
        Part::Variable(key) => ["data", "stringData"].iter().any(|it| has_key(it, key)),
        Part::File(key) => DATA_FIELDS.iter().any(|it| has_key(it, key)),
        Part::Listener(name) => {
            let mut listeners = object.at("spec.listeners").items().iter();
            listeners.any(|it| it.field("name").text() == name)
        }
        // Such a Service is only a DNS name.
        Part::Port(_) if object.at("spec.type").text() == "ExternalName" => true,
        Part::Port(port) => {
            let mut ports = object.at("spec.ports").items().iter();
            ports.any(|it| it.field("port") == port || it.field("name") == port)
        }
    }
}

/// Controllers put these in every namespace, and back when they are deleted.
fn is_put_back(key: ObjectKey<'_>) -> bool {
    matches!(
        (key.kind, key.name),
        ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt")
    )
}

/// Whether Flux, SOPS or a plugin has yet to fill in a name.
fn is_placeholder(name: &str) -> bool {
    name.contains(['$', '[', '<'])
}

/// The namespace is named only where it is not `namespace`.
fn name_from(namespace: &str, target: ObjectKey<'_>) -> String {
    if target.namespace.is_empty() || target.namespace == namespace {
        format!("{} {}", target.kind, target.name)
    } else {
        format!("{} {}/{}", target.kind, target.namespace, target.name)
    }
}
