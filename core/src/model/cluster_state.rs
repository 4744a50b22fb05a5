//! The other objects of the cluster, with this deploy laid over them.
//!
//! A resource's stages learn about other objects only from here. Every look-up can be recorded, so
//! a session knows what each result depends on.

mod expressions;
mod known;
mod order;
mod table;

use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};

pub use self::expressions::Expressions;
pub use self::known::{KnownObject, ListScope, Listing};
pub use self::order::{Order, Step, WriteTime};
use self::table::ObjectTable;
use super::cel_source::CelSource;
use super::schema::{defined_kind, is_crd};
use super::value::Value;
use super::{Identity, ObjectKey};
use crate::parallel::lock;

/// The API group of admission policies and webhook configurations.
pub const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

#[derive(Clone, Default)]
pub struct ClusterState<'a> {
    objects: ObjectTable<'a>,
    /// The groups and kinds whose objects are all known in a scope.
    whole: HashSet<(&'a str, &'a str, ListScope<'a>)>,
    /// These are in the order of `objects`.
    write_times: Vec<Option<WriteTime<'a>>>,
    /// The answers to the look-ups that are not by an object's own key.
    answers: HashMap<(Index, ObjectKey<'a>), Lookup<'a>>,
    expressions: Expressions,
    /// In a session, the look-ups so far while they are being recorded.
    recorder: Option<Arc<Mutex<Option<Vec<Query>>>>>,
}

/// The answer to a look-up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lookup<'a> {
    /// The object is in the cluster, and this deploy leaves it as it is.
    Live(Value<'a>),
    /// This deploy creates or updates the object.
    Deployed(Value<'a>),
    /// There is no such object.
    Absent,
    /// The input does not say whether there is one.
    Unknown,
}

impl<'a> Lookup<'a> {
    /// The object, live or deployed.
    pub fn object(self) -> Option<Value<'a>> {
        match self {
            Self::Live(object) | Self::Deployed(object) => Some(object),
            Self::Absent | Self::Unknown => None,
        }
    }
}

/// The answer to any recorded look-up.
#[derive(Hash)]
pub enum Answer<'s, 'a> {
    One(Lookup<'a>),
    Many(Listing<'s, 'a>),
    Order(Order),
}

/// What a look-up's key stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Index {
    Object,
    Before,
    After,
    List,
    ListEverywhere,
    WholeList,
    Order,
    OrderWithPause,
    DynamicAdmission,
    AutoscalerOf,
    CrdOf,
    SavedCopy,
    Pruned,
    AnyPruned,
    Needed,
    Secrets,
}

/// A recorded look-up. It owns its keys, so that it can be repeated in a later diff.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query(Index, [[String; 4]; 2]);

const NO_KEY: ObjectKey<'static> = ObjectKey::core("", "", "");

/// Look-ups.
impl<'a> ClusterState<'a> {
    /// An object as the deploy's writes find it. Pruning comes after the writes.
    pub fn get(&self, key: ObjectKey<'a>) -> Lookup<'a> {
        self.look_up(Index::Object, key)
    }

    /// An object before the deploy, which is never `Deployed`.
    pub fn before(&self, key: ObjectKey<'a>) -> Lookup<'a> {
        self.look_up(Index::Before, key)
    }

    /// An object as the deploy leaves it. One that is pruned is `Absent`.
    pub fn after(&self, key: ObjectKey<'a>) -> Lookup<'a> {
        self.look_up(Index::After, key)
    }

    /// The objects of a kind in one namespace. The empty namespace is the cluster scope.
    pub fn list(&self, group: &'a str, kind: &'a str, namespace: &'a str) -> Listing<'_, 'a> {
        let key = ObjectKey {
            namespace,
            ..kind_key(group, kind)
        };
        self.note(Index::List, [key, NO_KEY]);
        let objects = self.objects.in_namespace(group, kind, namespace);
        Listing {
            objects,
            is_whole: self.is_whole(key) && all_are_known(objects),
        }
    }

    /// Whether the input has a whole list of a kind. Unlike [`Self::list`], the answer does not change
    /// with the list's objects.
    pub fn has_whole_list(&self, group: &'a str, kind: &'a str, namespace: &'a str) -> bool {
        let key = ObjectKey {
            namespace,
            ..kind_key(group, kind)
        };
        self.look_up(Index::WholeList, key) == Lookup::Absent
    }

    /// The objects of a namespaced kind in all namespaces.
    pub fn list_everywhere(&self, group: &'a str, kind: &'a str) -> Listing<'_, 'a> {
        self.note(Index::ListEverywhere, [kind_key(group, kind), NO_KEY]);
        let objects = self.objects.of_kind(group, kind);
        let is_listed = self.whole.contains(&(group, kind, ListScope::Everywhere));
        Listing {
            objects,
            is_whole: is_listed && all_are_known(objects),
        }
    }

    /// Whether the deployer is certain to write `object` before `resource`, or after it.
    pub fn order(&self, object: ObjectKey<'a>, resource: ObjectKey<'a>) -> Order {
        self.order_by(Index::Order, object, resource)
    }

    /// As [`Self::order`], but it is `Before` only if the deployer also pauses between the two.
    pub fn order_with_pause(&self, object: ObjectKey<'a>, resource: ObjectKey<'a>) -> Order {
        self.order_by(Index::OrderWithPause, object, resource)
    }

    fn order_by(&self, index: Index, object: ObjectKey<'a>, resource: ObjectKey<'a>) -> Order {
        self.note(index, [object, resource]);
        let Some((first, second)) = self.write_time(object).zip(self.write_time(resource)) else {
            return Order::Unknown;
        };
        match first.against(second) {
            Order::Before if index == Index::OrderWithPause && !first.pauses_before(second) => {
                Order::Unknown
            }
            order => order,
        }
    }

    fn write_time(&self, key: ObjectKey<'a>) -> Option<&WriteTime<'a>> {
        self.write_times.get(self.objects.position(key)?)?.as_ref()
    }

    /// Whether anything is known of the cluster's admission policies or webhooks.
    pub fn shows_dynamic_admission(&self) -> bool {
        self.look_up(Index::DynamicAdmission, NO_KEY) != Lookup::Unknown
    }

    /// An expression of one of those. It is not recorded, because its text is all that it has.
    pub fn expression(&self, text: &str) -> Option<&CelSource> {
        self.expressions.get(text)
    }

    /// An object as the write of `resource` finds it. This is `Unknown` if the deploy writes the
    /// object too, and the order of the two writes is not certain.
    pub fn at_write_of(&self, key: ObjectKey<'a>, resource: ObjectKey<'a>) -> Lookup<'a> {
        match self.get(key) {
            Lookup::Deployed(_) if key == resource => self.before(key),
            deployed @ Lookup::Deployed(_) => match self.order(key, resource) {
                Order::Before => deployed,
                Order::After => self.before(key),
                Order::Unknown => Lookup::Unknown,
            },
            other => other,
        }
    }

    /// Whether the deploy creates, changes or prunes an object. A manifest counts as a change unless
    /// its prediction stands in for it.
    pub fn is_changed(&self, key: ObjectKey<'a>) -> bool {
        self.before(key).object() != self.after(key).object()
    }

    /// The first step at which an object may be written. It is not recorded, so it is only for the
    /// work that spans resources.
    pub fn earliest_write(&self, key: ObjectKey<'a>) -> Option<Step<'a>> {
        Some(self.write_time(key)?.earliest)
    }

    pub fn namespace(&self, name: &'a str) -> Lookup<'a> {
        self.get(ObjectKey::core("Namespace", "", name))
    }

    /// Whether a CRD defines a kind. It is `Absent` only for one whose manifest is skipped. The answer
    /// holds no object, because a session would compare all of that in each diff.
    pub fn crd(&self, group: &'a str, kind: &'a str) -> Lookup<'a> {
        self.look_up(Index::CrdOf, kind_key(group, kind))
    }

    /// The group and kind of each policy's params.
    pub fn param_kinds(&self) -> Vec<(&'a str, &'a str)> {
        let mut kinds = Vec::new();
        for kind in ["MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"] {
            for known in self.list(ADMISSION_GROUP, kind, "").objects {
                let versions = known.before.object().into_iter().chain(known.manifest);
                for params in versions.filter_map(|it| it.field("spec").get("paramKind")) {
                    let id = Identity::of(params, Value::Null);
                    if !kinds.contains(&(id.group(), id.kind)) {
                        kinds.push((id.group(), id.kind));
                    }
                }
            }
        }
        kinds
    }

    /// Whether an autoscaler is known to scale a workload.
    pub fn is_autoscaled(&self, workload: ObjectKey<'a>) -> bool {
        self.look_up(Index::AutoscalerOf, workload) != Lookup::Unknown
    }

    /// Where two revisions are compared, the object as the given state has it.
    pub fn saved_copy(&self, key: ObjectKey<'a>) -> Option<Value<'a>> {
        self.look_up(Index::SavedCopy, key).object()
    }

    /// Whether this deploy deletes an object because it has no manifest, or is a hook that does not last.
    pub fn is_pruned(&self, key: ObjectKey<'a>) -> bool {
        self.look_up(Index::Pruned, key) == Lookup::Absent
    }

    /// Whether a hook's run bears on other objects, such as a workload that needs it.
    pub fn is_needed(&self, hook: ObjectKey<'a>) -> bool {
        self.look_up(Index::Needed, hook) != Lookup::Unknown
    }

    pub fn prunes_anything(&self) -> bool {
        self.look_up(Index::AnyPruned, NO_KEY) == Lookup::Absent
    }

    /// Every version of every Secret that the diff was given, or at least its secret fields.
    pub fn secrets(&self) -> &'a [Value<'a>] {
        match self.look_up(Index::Secrets, NO_KEY) {
            Lookup::Live(secrets) => secrets.items(),
            _ => &[],
        }
    }

    fn look_up(&self, index: Index, key: ObjectKey<'a>) -> Lookup<'a> {
        self.note(index, [key, NO_KEY]);
        match index {
            Index::Object => self.known(key).written(),
            Index::Before => self.known(key).before,
            Index::After => self.known(key).after(),
            Index::WholeList if self.is_whole(key) => Lookup::Absent,
            _ => *self.answers.get(&(index, key)).unwrap_or(&Lookup::Unknown),
        }
    }

    fn known(&self, key: ObjectKey<'a>) -> KnownObject<'a> {
        let given = self.objects.get(key).copied();
        given.unwrap_or_else(|| self.not_given(key))
    }

    fn not_given(&self, key: ObjectKey<'a>) -> KnownObject<'a> {
        KnownObject {
            key,
            before: match self.is_whole(key) {
                true => Lookup::Absent,
                false => Lookup::Unknown,
            },
            manifest: None,
            is_skipped: false,
            prediction: None,
            is_pruned: false,
        }
    }

    /// Whether a whole list covers the kind and the namespace of a key.
    fn is_whole(&self, key: ObjectKey<'a>) -> bool {
        [ListScope::Namespace(key.namespace), ListScope::Everywhere]
            .iter()
            .any(|scope| self.whole.contains(&(key.group, key.kind, *scope)))
    }

    fn note(&self, index: Index, keys: [ObjectKey<'a>; 2]) {
        if let Some(recorder) = &self.recorder
            && let Some(queries) = &mut *lock(recorder)
            && queries
                .last()
                .is_none_or(|last| last.parts() != (index, keys))
        {
            queries.push(Query(index, keys.map(|key| words(key).map(str::to_owned))));
        }
    }

    /// Runs `work`, and also returns the look-ups that it made.
    pub fn record<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Query>) {
        let swap = |queries| std::mem::replace(&mut *lock(self.recorder.as_ref()?), queries);
        swap(Some(Vec::new()));
        let result = work();
        (result, swap(None).unwrap_or_default())
    }

    /// Repeats a recorded look-up.
    pub fn answer(&self, query: &'a Query) -> Answer<'_, 'a> {
        let (index, [key, other]) = query.parts();
        match index {
            Index::List => Answer::Many(self.list(key.group, key.kind, key.namespace)),
            Index::ListEverywhere => Answer::Many(self.list_everywhere(key.group, key.kind)),
            Index::Order | Index::OrderWithPause => Answer::Order(self.order_by(index, key, other)),
            _ => Answer::One(self.look_up(index, key)),
        }
    }
}

/// Building. Of two answers for one key, the later counts.
impl<'a> ClusterState<'a> {
    /// Says that every object of a kind in a scope is about to be inserted.
    pub fn mark_whole(&mut self, group: &'a str, kind: &'a str, scope: ListScope<'a>) {
        self.whole.insert((group, kind, scope));
        self.note_group(group);
    }

    /// Sets what an object is before the deploy, or with `Deployed` its manifest.
    pub fn set(&mut self, key: ObjectKey<'a>, answer: Lookup<'a>) {
        self.note_group(key.group);
        if let Some(object) = answer.object() {
            self.note_expressions(key.group, object);
        }
        self.update(key, &|known| match answer {
            Lookup::Deployed(manifest) => known.manifest = Some(manifest),
            before => known.before = before,
        });
    }

    fn update(&mut self, key: ObjectKey<'a>, change: &dyn Fn(&mut KnownObject<'a>)) {
        if let Some(known) = self.objects.get_mut(key) {
            return change(known);
        }
        let mut known = self.not_given(key);
        change(&mut known);
        self.objects.push(known);
    }

    fn note_expressions(&mut self, group: &str, object: Value<'a>) {
        if group == ADMISSION_GROUP {
            self.expressions.add_all(object);
        }
    }

    fn note_group(&mut self, group: &str) {
        if group == ADMISSION_GROUP {
            self.answers
                .insert((Index::DynamicAdmission, NO_KEY), Lookup::Live(Value::Null));
        }
    }

    /// Lets look-ups be recorded. `session` has the expressions of the last diff, and gets those of
    /// this one.
    pub fn join_session(&mut self, session: &mut Expressions) {
        self.recorder = Some(Arc::default());
        self.expressions.share_with(session);
    }

    /// Makes the lists, once every object has been set.
    pub fn sort(&mut self) {
        self.objects.sort();
        self.write_times = vec![None; self.objects.len()];
    }

    /// This comes after [`Self::sort`].
    pub fn set_write_time(&mut self, key: ObjectKey<'a>, time: WriteTime<'a>) {
        let position = self.objects.position(key);
        if let Some(slot) = position.and_then(|at| self.write_times.get_mut(at)) {
            *slot = Some(time);
        }
    }

    /// As [`Self::set`], and the object also counts as a CRD or an autoscaler.
    pub fn insert(&mut self, id: Identity<'a>, answer: Lookup<'a>) {
        self.set(id.key(), answer);
        let Some(object) = answer.object() else {
            return;
        };
        if is_crd(object) {
            let (group, kind) = defined_kind(object);
            let key = kind_key(group, kind);
            let answer = match answer {
                Lookup::Deployed(_) => Lookup::Deployed(Value::Null),
                _ => Lookup::Live(Value::Null),
            };
            self.answers.insert((Index::CrdOf, key), answer);
        } else if let Some(target) = scale_target(object, id.namespace) {
            self.answers.insert((Index::AutoscalerOf, target), answer);
        }
    }

    /// Notes a manifest that the deployer does not write, since masks still depend on it. A
    /// namespace that the deployer creates by itself stays deployed.
    pub fn set_skipped(&mut self, id: Identity<'a>, manifest: Value<'a>) {
        self.update(id.key(), &|known| {
            if known.manifest.is_none() {
                (known.manifest, known.is_skipped) = (Some(manifest), true);
            }
        });
        match (
            self.known(id.key()).before,
            scale_target(manifest, id.namespace),
        ) {
            (Lookup::Absent, _) if is_crd(manifest) => {
                let (group, kind) = defined_kind(manifest);
                let key = (Index::CrdOf, kind_key(group, kind));
                self.answers.entry(key).or_insert(Lookup::Absent);
            }
            // It may well be at work.
            (Lookup::Unknown, Some(target)) => {
                self.answers
                    .insert((Index::AutoscalerOf, target), Lookup::Live(manifest));
            }
            _ => {}
        }
    }

    /// From now on, look-ups answer with this in place of the object's manifest.
    pub fn set_prediction(&mut self, key: ObjectKey<'a>, object: Value<'a>) {
        self.note_expressions(key.group, object);
        self.update(key, &|known| known.prediction = Some(object));
    }

    pub fn set_secrets(&mut self, secrets: &'a [Value<'a>]) {
        let answer = Lookup::Live(Value::List(secrets));
        self.answers.insert((Index::Secrets, NO_KEY), answer);
    }

    pub fn set_saved_copy(&mut self, key: ObjectKey<'a>, object: Value<'a>) {
        let answer = Lookup::Live(object);
        self.answers.insert((Index::SavedCopy, key), answer);
    }

    pub fn mark_needed(&mut self, hook: ObjectKey<'a>) {
        let answer = Lookup::Deployed(Value::Null);
        self.answers.insert((Index::Needed, hook), answer);
    }

    pub fn mark_pruned(&mut self, key: ObjectKey<'a>) {
        self.update(key, &|known| known.is_pruned = true);
        for entry in [(Index::Pruned, key), (Index::AnyPruned, NO_KEY)] {
            self.answers.insert(entry, Lookup::Absent);
        }
    }
}

impl Query {
    fn parts(&self) -> (Index, [ObjectKey<'_>; 2]) {
        let keys = self.1.each_ref();
        let keys = keys.map(|[group, kind, namespace, name]| ObjectKey {
            group,
            ..ObjectKey::core(kind, namespace, name)
        });
        (self.0, keys)
    }
}

fn words(key: ObjectKey<'_>) -> [&str; 4] {
    [key.group, key.kind, key.namespace, key.name]
}

fn all_are_known(objects: &[KnownObject<'_>]) -> bool {
    let is_known = |it: &KnownObject<'_>| !matches!(it.after(), Lookup::Unknown);
    objects.iter().all(is_known)
}

fn kind_key<'a>(group: &'a str, kind: &'a str) -> ObjectKey<'a> {
    ObjectKey {
        group,
        kind,
        ..NO_KEY
    }
}

/// The workload that a HorizontalPodAutoscaler scales, or any kind with the same field.
fn scale_target<'a>(object: Value<'a>, namespace: &'a str) -> Option<ObjectKey<'a>> {
    let reference = object.field("spec").get("scaleTargetRef")?;
    let target = Identity {
        api_version: reference.field("apiVersion").as_str().unwrap_or("apps/v1"),
        kind: reference.field("kind").as_str().unwrap_or("Deployment"),
        namespace,
        name: reference.field("name").text(),
    };
    Some(target.key())
}
