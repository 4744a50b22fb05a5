//! `unreachable`: a Service had endpoints, and will have none for some port. This follows the
//! EndpointSlice controller.

use foldhash::{HashMap, HashSet};

use super::exposure::is_external;
use super::pod_sets::{
    has_pods, is_batch, knows_all_pods, labels, pod_sets, port_number, protocol, template,
};
use crate::deployer::is_hook;
use crate::model::label_index::LabelIndex;
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::pipeline::effects::kind::Kind;
use crate::pipeline::effects::objects::{Action, Findings, Object, Objects, listed};
use crate::pipeline::effects::workload::{held_back, is_paused, ordinals, replicas};
use crate::report::{Effect, EffectCode};

/// The StatefulSet controller adds these labels to each pod.
const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
const POD_INDEX: &str = "apps.kubernetes.io/pod-index";

pub fn check<'a>(objects: Objects<'_, 'a>, findings: &mut Findings<'a>) {
    for (namespace, objects) in objects.by_namespace() {
        if !objects.any(&may_cost_endpoints) {
            continue;
        }
        let services = objects.select(&|it| {
            it.kind == Kind::Service
                && !matches!(it.action, Action::Deletes | Action::Skips)
                && !selector(it.before).is_zero()
        });
        if !services.is_empty() {
            let check = EndpointCheck::new(namespace, objects);
            for service in services {
                check.service(service, findings);
            }
        }
    }
}

fn may_cost_endpoints(object: &Object<'_>) -> bool {
    object.is_changed_or_deleted()
        && !object.before.is_null()
        && (object.kind == Kind::Service || has_pods(object))
}

/// A Service that is only a DNS name has no endpoints, whatever its selector.
fn selector(service: Value<'_>) -> Value<'_> {
    match service.at("spec.type").text() {
        "ExternalName" => Value::Null,
        _ => service.at("spec.selector"),
    }
}

/// The pods that one object has from one template.
#[derive(Clone)]
struct Pods<'t, 'a> {
    owner: &'t Object<'a>,
    template: Value<'a>,
    /// For a StatefulSet these are the pods' ordinals. Otherwise they only say that there are some.
    ordinals: std::ops::Range<i64>,
}

impl<'t, 'a> Pods<'t, 'a> {
    fn of(owner: &'t Object<'a>, version: Value<'a>) -> Self {
        Self {
            owner,
            template: template(owner.kind, version),
            ordinals: ordinals(version),
        }
    }

    fn are_selected_by(&self, selector: Value<'a>) -> bool {
        let is_set = self.owner.kind == Kind::Workload(Workload::StatefulSet);
        let has_ordinal = |text: Option<&str>| {
            text.and_then(|it| it.parse().ok())
                .is_some_and(|it| self.ordinals.contains(&it))
        };
        selector.entries().iter().all(|&(key, value)| match key {
            POD_NAME if is_set => has_ordinal(
                value
                    .text()
                    .strip_prefix(self.owner.id.name)
                    .and_then(|it| it.strip_prefix('-')),
            ),
            POD_INDEX if is_set => has_ordinal(value.as_str()),
            _ => self.template.at("metadata.labels").field(key).same(value),
        })
    }

    /// A target port that is a number need not be declared.
    fn have_target_of(&self, port: Value<'a>) -> bool {
        let name = port.field("targetPort").text();
        name.is_empty() || port_number(self.template, name, protocol(port)).is_some()
    }
}

/// All the pods of a namespace at one time.
struct Fleet<'t, 'a> {
    pods: Vec<Pods<'t, 'a>>,
    index: LabelIndex<'a>,
}

impl<'t, 'a> Fleet<'t, 'a> {
    fn new(mut pods: Vec<Pods<'t, 'a>>) -> Self {
        pods.retain(|it| !it.template.is_null() && !it.ordinals.is_empty());
        let index = LabelIndex::new(pods.iter().map(|it| labels(it.template)).collect());
        Self { pods, index }
    }

    fn selected_by(&self, service: Value<'a>) -> impl Iterator<Item = &Pods<'t, 'a>> {
        let selector = selector(service);
        let mut wanted = selector.entries().to_vec();
        wanted.retain(|(key, _)| ![POD_NAME, POD_INDEX].contains(key));
        let candidates = self.index.candidates(&wanted).iter();
        let candidates = candidates.filter_map(|at| self.pods.get(*at));
        candidates.filter(move |it| it.are_selected_by(selector))
    }

    /// The first pods that a Service selects and that have the target of `port`, which may be null.
    fn serving(&self, service: Value<'a>, port: Value<'a>) -> Option<&Pods<'t, 'a>> {
        self.selected_by(service).find(|it| it.have_target_of(port))
    }
}

/// How a Service loses endpoints.
struct Loss<'t, 'a> {
    /// Whose pods it had.
    owner: &'t Object<'a>,
    /// The position of the port that loses them, or `None` if no pod is selected.
    port: Option<usize>,
}

struct EndpointCheck<'t, 'a> {
    objects: Objects<'t, 'a>,
    before: Fleet<'t, 'a>,
    /// The pods once the controllers are done with this deploy.
    after: Fleet<'t, 'a>,
    /// The pods once those that a strategy holds back have been replaced too.
    later: Fleet<'t, 'a>,
    live_pods: Fleet<'t, 'a>,
    /// The Services whose endpoints the deploy writes by itself.
    with_own_endpoints: HashSet<&'a str>,
    knows_all_pods: bool,
}

impl<'t, 'a> EndpointCheck<'t, 'a> {
    fn new(namespace: &'a str, objects: Objects<'t, 'a>) -> Self {
        let (mut lent, mut with_own_endpoints) = (HashSet::default(), HashSet::default());
        for other in objects.select(&|it| it.kind == Kind::Other && it.action != Action::Deletes) {
            // An Argo Rollout can run the template of a Deployment that has no replicas itself.
            lent.extend(other.after.at("spec.workloadRef.name").as_str());
            let service = other
                .after
                .at("metadata.labels")
                .field("kubernetes.io/service-name");
            match other.id.kind {
                "Endpoints" if other.pair.is_some() => with_own_endpoints.insert(other.id.name),
                "EndpointSlice" if other.pair.is_some() => {
                    with_own_endpoints.insert(service.text())
                }
                _ => false,
            };
        }
        let (mut before, mut after, mut later) = (Vec::new(), Vec::new(), Vec::new());
        for owner in pod_sets(objects) {
            let manifest = owner.pair.map_or(Value::Null, |pair| pair.manifest.value);
            if is_batch(owner.kind) || (is_hook(manifest) && owner.id.kind == "Pod") {
                continue;
            }
            let (old, mut new) = (Pods::of(owner, owner.before), Pods::of(owner, owner.after));
            if lent.contains(owner.id.name) {
                new.ordinals = 0..1;
            }
            after.extend(pods_after(&old, &new));
            before.push(old);
            later.push(new);
            if owner.action == Action::Skips {
                after.push(Pods::of(owner, manifest));
                later.push(Pods::of(owner, manifest));
            }
        }
        let live_pods = objects.select(&|it| it.id.kind == "Pod" && it.belongs_to_a_workload());
        Self {
            objects,
            before: Fleet::new(before),
            after: Fleet::new(after),
            later: Fleet::new(later),
            live_pods: Fleet::new(live_pods.iter().map(|it| Pods::of(it, it.before)).collect()),
            with_own_endpoints,
            knows_all_pods: knows_all_pods(objects, namespace),
        }
    }

    fn service(&self, service: &Object<'a>, findings: &mut Findings<'a>) {
        let (old, new) = (service.before, service.after);
        let next = self.objects.transition(service).next();
        if new.at("spec.type").text() == "ExternalName"
            || self.with_own_endpoints.contains(service.id.name)
        {
            return;
        }
        if selector(new).is_zero() {
            let message = "it loses its selector, so its endpoints no longer follow the pods";
            return findings.add(
                service,
                next.at("spec.selector")
                    .effect(EffectCode::Unreachable, message),
            );
        }
        if self.selects_by_a_label_set_at_run_time(new) {
            return;
        }
        self.add_newly_exposed(service, findings);
        let at_once = self.loss(service, &self.after).map(|loss| (loss, ""));
        let later = || {
            Some((
                self.loss(service, &self.later)?,
                " once the pods that are held back are replaced",
            ))
        };
        let Some((loss, when)) = at_once.or_else(later) else {
            let is_retargeted =
                selector(old) != selector(new) || named_targets(old) != named_targets(new);
            if is_retargeted
                && !self.knows_all_pods
                && self.after.serving(new, Value::Null).is_none()
            {
                findings
                    .unchecked
                    .push((service.id, EffectCode::Unreachable));
            }
            return;
        };
        let port = loss
            .port
            .and_then(|at| next.each("spec.ports").get(at).copied());
        let (field, what) = match port {
            Some(port) => {
                let (number, target) =
                    (port.value.field("port").to_text(), port.text("targetPort"));
                (
                    port.field("targetPort"),
                    format!("will find no port named {target} for its port {number}{when}"),
                )
            }
            None => {
                let pods = if self.knows_all_pods {
                    "pods"
                } else {
                    "known pods"
                };
                (
                    next.at("spec.selector"),
                    format!(
                        "selected {}, and will select no {pods}{when}",
                        loss.owner.name()
                    ),
                )
            }
        };
        if service.action == Action::Leaves {
            let message = format!("{}, outside this deploy, {what}", service.name());
            findings.add(loss.owner, Effect::new(EffectCode::Unreachable, message));
        } else {
            findings.add(
                service,
                field.effect(EffectCode::Unreachable, format!("it {what}")),
            );
        }
    }

    /// A Service that is reached from outside turns to pods that were there without it.
    fn add_newly_exposed(&self, service: &Object<'a>, findings: &mut Findings<'a>) {
        let (old, new) = (service.before, service.after);
        if !is_external(new) || selector(old) == selector(new) {
            return;
        }
        let is_newly_selected = |pods: &&Pods<'t, 'a>| {
            let was = Pods::of(pods.owner, pods.owner.before);
            !was.template.is_null() && !was.are_selected_by(selector(old))
        };
        let newly_selected = self.later.selected_by(new).filter(is_newly_selected);
        let names = Vec::from_iter(newly_selected.map(|it| it.owner.name()));
        if !names.is_empty() {
            let field = self.objects.transition(service).next().at("spec.selector");
            let message = format!("{}, which it now selects", listed(&names));
            findings.add(service, field.effect(EffectCode::Exposes, message));
        }
    }

    /// A program may label its own pods, as a database does with its leader. No template shows that.
    fn selects_by_a_label_set_at_run_time(&self, service: Value<'a>) -> bool {
        let mut keys = selector(service).entries().iter().map(|(key, _)| *key);
        let is_in_no_template =
            |key| ![POD_NAME, POD_INDEX].contains(&key) && !self.before.index.has_key(key);
        keys.any(is_in_no_template) && self.live_pods.serving(service, Value::Null).is_some()
    }

    fn loss(&self, service: &Object<'a>, fleet: &Fleet<'t, 'a>) -> Option<Loss<'t, 'a>> {
        let (old, new) = (service.before, service.after);
        let owner = self.before.serving(old, Value::Null)?.owner;
        let (old_ports, new_ports) = (old.at("spec.ports").items(), new.at("spec.ports").items());
        let (mut served_before, mut first_owner) = (HashMap::default(), None);
        for &port in old_ports {
            if let Some(pods) = self.before.serving(old, port) {
                served_before.extend(identities(port).map(|identity| (identity, pods.owner)));
                first_owner.get_or_insert(pods.owner);
            }
        }
        if fleet.serving(new, Value::Null).is_none() {
            return (old_ports.is_empty() || first_owner.is_some())
                .then_some(Loss { owner, port: None });
        }
        let mut serves_any = new_ports.is_empty();
        for (at, &port) in new_ports.iter().enumerate() {
            if fleet.serving(new, port).is_some() {
                serves_any = true;
            } else if let Some(owner) = identities(port).iter().find_map(|it| served_before.get(it))
            {
                return Some(Loss {
                    owner,
                    port: Some(at),
                });
            }
        }
        first_owner.filter(|_| !serves_any).map(|owner| Loss {
            owner,
            port: Some(0),
        })
    }
}

/// The pods that a workload has once its controller is done, given those of its two versions.
fn pods_after<'t, 'a>(old: &Pods<'t, 'a>, new: &Pods<'t, 'a>) -> Vec<Pods<'t, 'a>> {
    let owner = old.owner;
    let is_update = !owner.before.is_null() && !owner.after.is_null() && !owner.run.is_replaced;
    let had = replicas(owner.before);
    let staying = match owner.kind {
        _ if !is_update => 0,
        // A paused Deployment scales the ReplicaSet that it has.
        Kind::Workload(Workload::Deployment) if is_paused(owner.after) => i64::MAX,
        Kind::Workload(Workload::ReplicaSet) => had,
        // A pod below the partition is created from the old revision, but OnDelete uses the new.
        Kind::Workload(_) if held_back(owner.after) == i64::MAX => had,
        Kind::Workload(_) => held_back(owner.after),
        _ => 0,
    };
    let (start, end) = (new.ordinals.start, new.ordinals.end);
    let split = start.saturating_add(staying).min(end);
    vec![
        Pods {
            ordinals: start..split,
            ..old.clone()
        },
        Pods {
            ordinals: split..end,
            ..new.clone()
        },
    ]
}

/// Clients know a Service's port by its number or by its name.
fn identities(port: Value<'_>) -> [(&str, Value<'_>); 2] {
    [
        (protocol(port), port.field("port")),
        ("", port.field("name").text().into()),
    ]
}

fn named_targets(service: Value<'_>) -> Vec<&str> {
    let ports = service.at("spec.ports").items().iter();
    ports
        .filter_map(|it| it.field("targetPort").as_str())
        .collect()
}
