//! The objects that are known to stand in the cluster, indexed for following deletions.

use foldhash::{HashMap, HashSet};

use crate::deployer::gitops::{GitOpsKind, Parent};
use crate::deployer::helm;
use crate::input::read::Object;
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};
use crate::pipeline::DiffInput;
use crate::pipeline::pair::Pair;

/// A live object, or else a previous manifest.
#[derive(Clone, Copy)]
pub struct Existing<'a> {
    pub object: &'a Object<'a>,
    pub is_live: bool,
}

/// What several objects have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group<'a> {
    /// They have an owner of this group, kind and name. The namespace is their own, or else empty.
    OwnedBy(ObjectKey<'a>),
    TrackedBy(Parent<'a>),
    Namespace(&'a str),
    Kind(&'a str, &'a str),
    /// The namespace and the release name of release Secrets.
    ReleaseSecrets(&'a str, &'a str),
}

#[derive(Default)]
pub struct KnownObjects<'a> {
    existing: HashMap<ObjectKey<'a>, Existing<'a>>,
    groups: HashMap<Group<'a>, Vec<Existing<'a>>>,
    pub manifests: HashMap<ObjectKey<'a>, &'a Pair<'a>>,
    /// The previous manifests of each parent.
    pub previous_children: HashMap<Parent<'a>, Vec<&'a Object<'a>>>,
    /// The parents among the manifests, by their [`GitOpsKind::content`].
    pub parents_by_content: HashMap<String, Identity<'a>>,
}

impl<'a> KnownObjects<'a> {
    pub fn new(diff: DiffInput<'a>) -> Self {
        let paired = diff.paired;
        let mut known = Self::default();
        for pair in &paired.pairs {
            let Object { id, value, .. } = pair.manifest;
            known.manifests.insert(id.key(), pair);
            if let Some(parent) = GitOpsKind::of(&id) {
                known.parents_by_content.insert(parent.content(value), id);
            }
            if let Some(object) = diff.deployed(pair) {
                known.add(diff, object, paired.has_cluster);
            }
        }
        for object in paired.extraneous.iter().chain(&paired.related) {
            known.add(diff, object, true);
        }
        for object in &paired.departed {
            if !paired.known_absent.contains(&object.id.key()) {
                known.add(diff, object, false);
            }
        }
        let staying = paired.pairs.iter().filter_map(|pair| {
            let setup = pair.previous_setup.unwrap_or(diff.setups.of(pair));
            Some((setup, pair.previous.as_deref()?))
        });
        for (setup, object) in staying.chain(diff.setups.departed(paired)) {
            let names = Parent::of_manifest(setup, object.value).into_iter();
            for name in names.filter(|it| !it.is(&object.id)) {
                known
                    .previous_children
                    .entry(name)
                    .or_default()
                    .push(object);
            }
        }
        known
    }

    fn add(&mut self, diff: DiffInput<'a>, object: &'a Object<'a>, is_live: bool) {
        let (id, value) = (object.id, object.value);
        if self.existing.contains_key(&id.key()) {
            return;
        }
        let existing = Existing { object, is_live };
        self.existing.insert(id.key(), existing);

        let mut groups = vec![
            Group::Namespace(id.namespace),
            Group::Kind(id.group(), id.kind),
        ];
        for reference in value.at("metadata.ownerReferences").items() {
            groups.extend(owner_keys(&id, *reference).map(Group::OwnedBy));
        }
        if is_live {
            let config = diff.setups.default_setup().config;
            groups.extend(Parent::tracking(config, value).map(Group::TrackedBy));
        }
        if helm::is_release_secret(value) {
            groups.push(Group::ReleaseSecrets(
                id.namespace,
                helm::release_name(value),
            ));
        }
        let mut seen = HashSet::default();
        for group in groups.into_iter().filter(|it| seen.insert(*it)) {
            self.groups.entry(group).or_default().push(existing);
        }
    }

    pub fn get(&self, key: ObjectKey<'a>) -> Option<Existing<'a>> {
        self.existing.get(&key).copied()
    }

    /// The object, or null.
    pub fn value(&self, key: ObjectKey<'a>) -> Value<'a> {
        self.get(key).map_or(Value::Null, |it| it.object.value)
    }

    pub fn group(&self, group: Group<'a>) -> &[Existing<'a>] {
        self.groups.get(&group).map_or(&[], Vec::as_slice)
    }
}

/// An owner is in its dependent's namespace, or else it is cluster-scoped.
pub fn owner_keys<'a>(dependent: &Identity<'a>, reference: Value<'a>) -> [ObjectKey<'a>; 2] {
    let owner = Identity::of(reference, reference).key();
    [dependent.namespace, ""].map(|namespace| ObjectKey { namespace, ..owner })
}
