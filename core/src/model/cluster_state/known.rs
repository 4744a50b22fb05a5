//! What is known of one object, and of one kind's objects, before the deploy and after it.

use super::Lookup;
use crate::model::ObjectKey;
use crate::model::value::Value;

/// One object that the cluster has, or that the deploy brings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KnownObject<'a> {
    pub key: ObjectKey<'a>,
    /// The object before the deploy, which is never `Deployed`.
    pub before: Lookup<'a>,
    /// Its manifest as it was given, with no defaults and perhaps no namespace.
    pub manifest: Option<Value<'a>>,
    /// The deployer does not write the manifest.
    pub is_skipped: bool,
    /// What the deploy stores, which is worked out only for a skipped object and for an update of a
    /// kind that admission reads.
    pub prediction: Option<Value<'a>>,
    /// The deploy deletes it.
    pub is_pruned: bool,
}

impl<'a> KnownObject<'a> {
    /// The object after the deploy's writes. Pruning comes later.
    pub fn written(&self) -> Lookup<'a> {
        let written = self
            .prediction
            .or(self.manifest.filter(|_| !self.is_skipped));
        written.map_or(self.before, Lookup::Deployed)
    }

    /// The object as the deploy leaves it.
    pub fn after(&self) -> Lookup<'a> {
        if self.is_pruned {
            return Lookup::Absent;
        }
        self.written()
    }
}

/// The objects of one kind, sorted by namespace and name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Listing<'s, 'a> {
    pub objects: &'s [KnownObject<'a>],
    /// There is proof that no other object exists, before the deploy or after it.
    pub is_whole: bool,
}

/// The namespaces in which a list has every object of its kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ListScope<'a> {
    /// The empty name stands for the cluster scope.
    Namespace(&'a str),
    Everywhere,
}
