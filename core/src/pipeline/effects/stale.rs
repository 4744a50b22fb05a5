//! `stale-config`: pods go on running, and what they read at their start has changed.
//!
//! The kubelet refreshes the files of a mounted volume. It never refreshes the environment, or a
//! file that is mounted with `subPath`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::kind::Kind;
use super::node::Node;
use super::objects::listed;
use super::references::{ConfigSource, environment_source, variable_source, volume_sources};
use super::transition::Transition;
use super::workload::{containers, is_owned_by_a_workload, keeps_pods};
use super::{DiffInput, ReportEntry};
use crate::model::value::{Value, zip};
use crate::model::workload::Workload;
use crate::model::{Identity, Lookup, ObjectKey};
use crate::pipeline::mask::Masks;
use crate::report::{Effect, EffectCode};
use crate::sort::Sort;

#[derive(Default)]
pub struct StaleConfigCheck<'a> {
    /// Each comes with the position of its resource in the report.
    changed: HashMap<ObjectKey<'a>, (usize, ChangedKeys)>,
    running: Vec<(ReportEntry<'a>, RunningPods)>,
}

/// The keys of a ConfigMap or a Secret that are added, removed or changed.
#[derive(Clone)]
pub struct ChangedKeys {
    data: Keys,
    /// These are only ever files, and never variables.
    binary_data: Keys,
    /// The object is created or deleted. A pod that requires it has not started, or has a dangling
    /// reference.
    is_created_or_deleted: bool,
}

/// These are sorted. Every changed ConfigMap has them, so a set's fixed size would add up.
#[derive(Clone)]
struct Keys(Box<[String]>);

impl Keys {
    fn contains(&self, key: &str) -> bool {
        self.0.binary_search_by(|it| it.as_str().cmp(key)).is_ok()
    }
}

/// A workload whose pods stay.
#[derive(Clone)]
pub struct RunningPods {
    /// The containers of a bare Pod that start again, since their image changes.
    restarted: HashSet<String>,
}

impl ChangedKeys {
    pub fn of(transition: &Transition<'_>) -> Option<Self> {
        if transition.kind != Kind::Config {
            return None;
        }
        let changed_in = |fields: &[&str]| {
            let mut keys = Vec::new();
            for field in fields {
                let (before, after) = (
                    transition.before.field(field),
                    transition.after.field(field),
                );
                let changed = zip(before, after).filter(|(_, old, new)| old != new);
                keys.extend(changed.map(|(key, ..)| key));
            }
            keys.order();
            Keys(keys.into_iter().map(str::to_owned).collect())
        };
        let keys = Self {
            // A pruned Secret may be known only by its manifest.
            data: changed_in(&["data", "stringData"]),
            binary_data: changed_in(&["binaryData"]),
            is_created_or_deleted: transition.is_creation() || transition.is_deletion(),
        };
        (!keys.data.0.is_empty() || !keys.binary_data.0.is_empty()).then_some(keys)
    }
}

impl RunningPods {
    pub fn of(transition: &Transition<'_>) -> Self {
        let mut restarted = HashSet::default();
        if transition.kind == Kind::Workload(Workload::Pod) {
            let old = containers(transition.old().field("spec"));
            for (old, new) in old.iter().zip(containers(transition.next().field("spec"))) {
                if old.text("image") != new.text("image") {
                    restarted.insert(old.text("name").to_owned());
                }
            }
        }
        Self { restarted }
    }
}

impl<'a> StaleConfigCheck<'a> {
    pub fn note_change(&mut self, id: Identity<'a>, position: usize, keys: Option<ChangedKeys>) {
        if let Some(keys) = keys {
            self.changed.insert(id.key(), (position, keys));
        }
    }

    pub fn note_running(&mut self, entry: ReportEntry<'a>, running: RunningPods) {
        self.running.push((entry, running));
    }

    /// The pods that run were made from the template as it is deployed, so no prediction is needed.
    pub fn stale(&self, diff: DiffInput<'a>) -> Vec<(usize, Effect)> {
        let mut found = Vec::new();
        if self.changed.is_empty() {
            return found;
        }
        for &(ReportEntry { pair, position }, ref running) in &self.running {
            let Some(deployed) = diff.deployed(pair) else {
                continue;
            };
            let transition = Transition {
                before: deployed.value,
                after: pair.manifest.value,
                ..Transition::empty(diff, pair.manifest.id)
            };
            let masks = Masks::of_object(diff.secrets, diff.arena, transition.ty, deployed)
                .and(&pair.manifest);
            let effects = transition.masked_effects(&masks, |it| self.reads(it, running).effects);
            found.extend(effects.into_iter().map(|effect| (position, effect)));
        }
        found.extend(self.stale_outside(diff));
        found
    }

    /// A workload outside the deploy has no resource, so its effect goes to what it reads.
    fn stale_outside(&self, diff: DiffInput<'a>) -> Vec<(usize, Effect)> {
        let mut readers = BTreeMap::<usize, BTreeSet<String>>::new();
        let live = diff.paired.extraneous.iter().map(|it| (it.id, it.value));
        let known = live.chain(diff.paired.given_state.objects.iter().copied());
        for (id, object) in known.filter(|(id, _)| Workload::of(id).is_some()) {
            let transition = Transition {
                before: object,
                after: object,
                status: object.field("status"),
                ..Transition::empty(diff, id)
            };
            if !keeps_pods(&transition)
                || is_owned_by_a_workload(object)
                || !matches!(diff.state.after(id.key()), Lookup::Live(_))
            {
                continue;
            }
            let targets = self.reads(&transition, &RunningPods::of(&transition)).named;
            for (position, _) in targets.iter().filter_map(|it| self.changed.get(it)) {
                let name = format!("{} {}", id.kind, id.name);
                readers.entry(*position).or_default().insert(name);
            }
        }
        let effects = readers.into_iter().map(|(position, names)| {
            let names = listed(&Vec::from_iter(names));
            let message = format!("read at the start of {names}, outside this deploy");
            (position, Effect::new(EffectCode::StaleConfig, message))
        });
        effects.collect()
    }

    fn reads(&self, transition: &Transition<'a>, running: &RunningPods) -> PodReads<'_, 'a> {
        let mut reads = PodReads {
            changed: &self.changed,
            namespace: transition.id.namespace,
            named: HashSet::default(),
            effects: Vec::new(),
        };
        let Kind::Workload(workload) = transition.kind else {
            return reads;
        };
        let pod = transition.old().at(workload.pod_spec());
        let mut sub_paths: HashMap<&str, SubPaths<'_>> = HashMap::default();
        for container in containers(pod) {
            if running.restarted.contains(container.text("name")) {
                continue;
            }
            reads.environment(container);
            for mount in container.value.field("volumeMounts").items() {
                let of_volume = sub_paths.entry(mount.field("name").text()).or_default();
                of_volume.add(*mount);
            }
        }
        for volume in pod.each("volumes") {
            if let Some(mounted) = sub_paths.get(volume.text("name")) {
                reads.files(volume, mounted);
            }
        }
        reads
    }
}

/// The parts of one volume that are mounted by themselves.
#[derive(Default)]
struct SubPaths<'a> {
    paths: HashSet<&'a str>,
    /// One of them is known only once the pod runs.
    may_be_any: bool,
}

impl<'a> SubPaths<'a> {
    fn add(&mut self, mount: Value<'a>) {
        for field in ["subPath", "subPathExpr"] {
            let Some(path) = mount.field(field).as_str() else {
                continue;
            };
            self.may_be_any |= field == "subPathExpr" && path.contains("$(");
            if !path.is_empty() {
                self.paths.insert(cleaned(path));
            }
        }
    }

    /// Whether a file is mounted, by itself or with a folder that it is in.
    fn include(&self, file: &str) -> bool {
        let mut path = cleaned(file);
        while !self.may_be_any && !self.paths.contains(path) {
            match path.rsplit_once('/') {
                Some((folder, _)) => path = folder,
                None => return false,
            }
        }
        true
    }
}

fn cleaned(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}

/// Goes through what one pod reads at its start, and names each changed object once.
struct PodReads<'s, 'a> {
    changed: &'s HashMap<ObjectKey<'a>, (usize, ChangedKeys)>,
    namespace: &'a str,
    named: HashSet<ObjectKey<'a>>,
    effects: Vec<Effect>,
}

impl<'a> PodReads<'_, 'a> {
    /// See `makeEnvironmentVariables`, in which `env` wins over `envFrom`.
    fn environment(&mut self, container: Node<'a>) {
        let variables = container.each("env");
        for source in variables.iter().copied().filter_map(variable_source) {
            let key = source.selector.text("key");
            self.check(source, "env", |keys| keys.data.contains(key));
        }
        let items = container.each("envFrom");
        if items.is_empty() {
            return;
        }
        let overridden: HashSet<_> = variables.iter().map(|it| it.text("name")).collect();
        for item in items {
            let prefix = item.text("prefix");
            let is_read = |key: &String| !overridden.contains(format!("{prefix}{key}").as_str());
            if let Some(source) = environment_source(item) {
                self.check(source, "envFrom", |keys| keys.data.0.iter().any(is_read));
            }
        }
    }

    fn files(&mut self, volume: Node<'a>, mounted: &SubPaths<'_>) {
        for source in volume_sources(volume) {
            self.check(source, "subPath", |keys| {
                let has_changed = |key| keys.data.contains(key) || keys.binary_data.contains(key);
                let items = source.selector.value.field("items").items();
                if items.is_empty() {
                    return mounted.may_be_any || mounted.paths.iter().copied().any(has_changed);
                }
                items.iter().any(|item| {
                    has_changed(item.field("key").text())
                        && mounted.include(item.field("path").text())
                })
            });
        }
    }

    fn check(
        &mut self,
        source: ConfigSource<'a>,
        how: &str,
        is_read: impl Fn(&ChangedKeys) -> bool,
    ) {
        let name = source.selector.text(source.name_field);
        let target = ObjectKey::core(source.kind, self.namespace, name);
        let Some((_, keys)) = self.changed.get(&target) else {
            return;
        };
        let is_optional = source.selector.value.field("optional").is_true();
        if (is_optional || !keys.is_created_or_deleted)
            && is_read(keys)
            && self.named.insert(target)
        {
            let message = format!("{} {name}, read through {how}", source.kind);
            let field = source.selector.field(source.name_field);
            let effect = field.effect(EffectCode::StaleConfig, message);
            self.effects.push(effect);
        }
    }
}
