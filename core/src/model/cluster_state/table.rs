//! The known objects, each held once, to be found by its key and listed by its kind.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{KnownObject, Lookup};
use crate::model::ObjectKey;
use crate::model::value::{key_order, same_text};
use crate::sort::Sort;

#[derive(Clone, Default)]
pub struct ObjectTable<'a> {
    objects: Vec<KnownObject<'a>>,
    /// So many of the objects, from the first on, are sorted by key and appear in lists.
    listed: usize,
    /// The position of each object, under the hash of its key.
    positions: HashTable<usize>,
    hasher: RandomState,
}

impl<'a> ObjectTable<'a> {
    /// A position holds until the table is sorted.
    pub fn position(&self, key: ObjectKey<'a>) -> Option<usize> {
        if self.objects.is_empty() {
            return None;
        }
        let has_key = |&at: &usize| self.objects.get(at).is_some_and(|it| it.key == key);
        let position = self.positions.find(self.hasher.hash_one(key), has_key);
        position.copied()
    }

    pub fn get(&self, key: ObjectKey<'a>) -> Option<&KnownObject<'a>> {
        self.objects.get(self.position(key)?)
    }

    pub fn get_mut(&mut self, key: ObjectKey<'a>) -> Option<&mut KnownObject<'a>> {
        let position = self.position(key)?;
        self.objects.get_mut(position)
    }

    /// Adds an object whose key the table lacks. It is in no list until the table is sorted.
    pub fn push(&mut self, object: KnownObject<'a>) {
        self.objects.push(object);
        self.add_position(self.objects.len() - 1);
    }

    fn add_position(&mut self, position: usize) {
        let key_at = |at: usize| self.objects.get(at).map(|it| it.key);
        let hash = |&at: &usize| key_at(at).map_or(0, |key| self.hasher.hash_one(key));
        self.positions
            .insert_unique(hash(&position), position, hash);
    }

    /// Lists the objects that exist before the deploy or after it.
    pub fn sort(&mut self) {
        let is_absent = |it: &KnownObject<'a>| matches!(it.written(), Lookup::Absent);
        self.objects.order_by_key(|it| (is_absent(it), it.key));
        self.objects.shrink_to_fit();
        self.listed = self.objects.partition_point(|it| !is_absent(it));
        self.positions.clear();
        for position in 0..self.objects.len() {
            self.add_position(position);
        }
    }

    /// The number of objects, with those that are known to be absent.
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// The listed objects of a kind, sorted by namespace and name.
    pub fn of_kind(&self, group: &str, kind: &str) -> &[KnownObject<'a>] {
        let order = |it: &KnownObject<'a>| {
            key_order(it.key.group, group).then_with(|| key_order(it.key.kind, kind))
        };
        let (listed, _) = self.objects.split_at(self.listed);
        let (_, rest) = listed.split_at(listed.partition_point(|it| order(it).is_lt()));
        let (objects, _) = rest.split_at(rest.partition_point(|it| order(it).is_eq()));
        objects
    }

    /// Those of them that are in one namespace.
    pub fn in_namespace(&self, group: &str, kind: &str, namespace: &str) -> &[KnownObject<'a>] {
        let all = self.of_kind(group, kind);
        let start = all.partition_point(|it| key_order(it.key.namespace, namespace).is_lt());
        let (_, rest) = all.split_at(start);
        let count = rest.partition_point(|it| same_text(it.key.namespace, namespace));
        rest.split_at(count).0
    }
}
