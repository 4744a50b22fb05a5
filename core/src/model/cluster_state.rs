//! The other objects of the cluster, with this deploy laid over them.
//!
//! A resource's stages learn about other objects only from here. Every look-up can be recorded, so
//! a session knows what each result depends on.

use std::cell::RefCell;

use foldhash::HashMap;

use super::schema::{defined_kind, is_crd};
use super::value::Value;
use super::{Identity, ObjectKey};

#[derive(Default)]
pub struct ClusterState<'a> {
    answers: HashMap<(Index, ObjectKey<'a>), Lookup<'a>>,
    /// The look-ups so far, while they are being recorded.
    recorded: RefCell<Option<Vec<Query>>>,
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

/// What a look-up's key stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Index {
    Object,
    AutoscalerOf,
    CrdOf,
    Pruned,
    AnyPruned,
    Secrets,
}

/// A recorded look-up. It owns its key, so that it can be repeated in a later diff.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query(Index, [String; 4]);

const NO_KEY: ObjectKey<'static> = ObjectKey::core("", "", "");

/// Look-ups.
impl<'a> ClusterState<'a> {
    /// An object as the deploy's writes find it. Pruning comes after the writes.
    pub fn get(&self, key: ObjectKey<'a>) -> Lookup<'a> {
        self.look_up(Index::Object, key)
    }

    pub fn namespace(&self, name: &'a str) -> Lookup<'a> {
        self.get(ObjectKey::core("Namespace", "", name))
    }

    /// The CRD that defines a kind.
    pub fn crd(&self, group: &'a str, kind: &'a str) -> Lookup<'a> {
        self.look_up(Index::CrdOf, kind_key(group, kind))
    }

    /// Whether an autoscaler is known to scale a workload.
    pub fn is_autoscaled(&self, workload: ObjectKey<'a>) -> bool {
        self.look_up(Index::AutoscalerOf, workload) != Lookup::Unknown
    }

    /// Whether this deploy deletes an object because it has no manifest.
    pub fn is_pruned(&self, key: ObjectKey<'a>) -> bool {
        self.look_up(Index::Pruned, key) == Lookup::Absent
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
        if let Some(queries) = &mut *self.recorded.borrow_mut()
            && queries
                .last()
                .is_none_or(|last| last.parts() != (index, key))
        {
            let words = [key.group, key.kind, key.namespace, key.name];
            queries.push(Query(index, words.map(str::to_owned)));
        }
        let answer = self.answers.get(&(index, key));
        answer.copied().unwrap_or(Lookup::Unknown)
    }

    /// Runs `work`, and also returns the look-ups that it made.
    pub fn record<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Query>) {
        self.recorded.replace(Some(Vec::new()));
        let result = work();
        (result, self.recorded.take().unwrap_or_default())
    }

    /// Repeats a recorded look-up.
    pub fn answer(&self, query: &'a Query) -> Lookup<'a> {
        let (index, key) = query.parts();
        self.look_up(index, key)
    }
}

/// Building. Of two answers for one key, the later counts.
impl<'a> ClusterState<'a> {
    pub fn insert(&mut self, id: Identity<'a>, answer: Lookup<'a>) {
        self.answers.insert((Index::Object, id.key()), answer);
        let (Lookup::Live(object) | Lookup::Deployed(object)) = answer else {
            return;
        };
        if is_crd(object) {
            let (group, kind) = defined_kind(object);
            let key = kind_key(group, kind);
            self.answers.insert((Index::CrdOf, key), answer);
        } else if let Some(target) = scale_target(object, id.namespace) {
            self.answers.insert((Index::AutoscalerOf, target), answer);
        }
    }

    pub fn set_secrets(&mut self, secrets: &'a [Value<'a>]) {
        let answer = Lookup::Live(Value::List(secrets));
        self.answers.insert((Index::Secrets, NO_KEY), answer);
    }

    pub fn mark_pruned(&mut self, key: ObjectKey<'a>) {
        for entry in [(Index::Pruned, key), (Index::AnyPruned, NO_KEY)] {
            self.answers.insert(entry, Lookup::Absent);
        }
    }
}

impl Query {
    fn parts(&self) -> (Index, ObjectKey<'_>) {
        let [group, kind, namespace, name] = &self.1;
        let key = ObjectKey {
            group,
            ..ObjectKey::core(kind, namespace, name)
        };
        (self.0, key)
    }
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
