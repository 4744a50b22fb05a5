//! The garbage collector, which deletes an object once all of its owners are gone. See
//! `attemptToDeleteItem`.

use super::known::{Group, owner_keys};
use super::{Cause, Step, Walk};
use crate::deployer::Propagation;
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::value::Value;

enum OwnerState {
    /// This is assumed of an owner that the input lacks, since the collector would have removed a
    /// reference to nothing.
    Stays,
    /// It was gone before this deploy.
    Absent,
    /// It is deleted by the step at this position.
    Deleted(usize),
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn collect_dependents(&mut self, position: usize) {
        let Some(owner) = self.cascade.steps.get(position) else {
            return;
        };
        for dependent in self.known.group(Group::OwnedBy(owner.id.key())) {
            if self.has_lost_last_owner(dependent.object)
                && let Some(step) = self.collection(dependent.object)
            {
                self.delete(step);
            }
        }
    }

    /// This is true once for each object, and looks at each of its references about once.
    fn has_lost_last_owner(&mut self, dependent: &Object<'a>) -> bool {
        let references = dependent.value.at("metadata.ownerReferences").items();
        let key = dependent.id.key();
        let before = self.owners_gone.get(&key).copied().unwrap_or(0);
        let is_gone = |it: &&Value<'a>| !matches!(self.owner(dependent, **it), OwnerState::Stays);
        let gone = before + references.iter().skip(before).take_while(is_gone).count();
        self.owners_gone.insert(key, gone);
        gone > before && gone == references.len()
    }

    fn owner(&self, dependent: &Object<'a>, reference: Value<'a>) -> OwnerState {
        let uid = reference.field("uid").text();
        let is_another = |owner: Value<'_>| {
            let actual = owner.at("metadata.uid").text();
            !uid.is_empty() && !actual.is_empty() && uid != actual
        };
        for key in owner_keys(&dependent.id, reference) {
            if is_another(self.known.value(key)) || self.diff.paired.known_absent.contains(&key) {
                return OwnerState::Absent;
            }
            if let Some(position) = self.cascade.deleted.get(&key) {
                return OwnerState::Deleted(*position);
            }
        }
        OwnerState::Stays
    }

    /// The deletion of an object whose owners are gone, unless each of them orphans it. Where only
    /// some do, the order decides, and the object is taken to be deleted.
    fn collection(&self, dependent: &Object<'a>) -> Option<Step<'a>> {
        let Object { id, value, .. } = *dependent;
        let mut owners = Vec::new();
        for reference in value.at("metadata.ownerReferences").items() {
            if let OwnerState::Deleted(position) = self.owner(dependent, *reference)
                && let Some(owner) = self.cascade.steps.get(position)
                && owner.propagation != Propagation::Orphan
            {
                owners.push((position, owner));
            }
        }
        let &(position, owner) = owners.first()?;
        let finalizers = value.at("metadata.finalizers").items();
        let is_foreground = |(_, it): &(_, &Step<'_>)| it.propagation == Propagation::Foreground;
        let has_finalizer = |name| finalizers.contains(&Value::Str(name));
        let propagation = if owners.iter().any(is_foreground) || has_finalizer("foregroundDeletion")
        {
            Propagation::Foreground
        } else if has_finalizer("orphan") {
            Propagation::Orphan
        } else {
            Propagation::Background
        };
        Some(Step {
            propagation,
            is_listed: !is_routine(&id, &owner.id),
            follows: owners.iter().map(|(position, _)| *position).collect(),
            ..owner.then(position, id, value, Cause::Owner(owner.id))
        })
    }
}

/// Whether an object is one that a controller makes and deletes in the course of every day.
fn is_routine(id: &Identity<'_>, owner: &Identity<'_>) -> bool {
    match (id.group(), id.kind) {
        ("", "Pod" | "Endpoints")
        | ("apps", "ReplicaSet" | "ControllerRevision")
        | ("discovery.k8s.io", "EndpointSlice") => true,
        ("batch", "Job") => owner.kind == "CronJob",
        // The claim of an ephemeral volume is named after its pod.
        ("", "PersistentVolumeClaim") => owner.kind == "Pod" && id.name.starts_with(owner.name),
        _ => false,
    }
}
