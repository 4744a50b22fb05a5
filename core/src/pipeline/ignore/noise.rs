//! Admission noise in a dry run. A change is shown unless it is proven to be noise.

use crate::model::managed_fields::{ChildOwners, Manager, ManagerIndex, Ownership};
use crate::model::path::Step;
use crate::model::value::{Arena, Value};
use crate::model::workload::is_pod_template;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::Method;
use crate::rules::{Cover, Versions};

/// What one manager owns of a node, before and after the dry run.
#[derive(Clone, Copy)]
struct OwnershipChange<'a> {
    is_applier: bool,
    before: Option<Ownership<'a>>,
    after: Option<Ownership<'a>>,
}

/// Covers a change that the offline prediction lacks, in a field that the applier does not own
/// and that no other manager gains or loses.
pub struct Noise<'a> {
    arena: &'a Arena,
    owners: Vec<OwnershipChange<'a>>,
    index: Option<ChildOwners<'a>>,
    /// What the offline prediction has at this node.
    offline: Option<Value<'a>>,
}

impl<'a> Noise<'a> {
    /// This is `None` where noise is to be shown, or where nothing can be proven because the
    /// applier is a guess or managedFields are missing.
    pub fn new(input: &ResourceInput<'a>, predicted: &Predicted<'a>) -> Option<Self> {
        let (before, after) = (input.server().managers, input.dry_run_managers);
        let applier = &input.applier;
        if applier.guessed || applier.shows_admission || before.is_empty() || after.is_empty() {
            return None;
        }
        if predicted.method != Method::DryRun {
            return None;
        }
        let (index_before, index_after) = (ManagerIndex::new(before), ManagerIndex::new(after));
        let ownership = |entry: &Manager<'a>| Ownership::Listed(entry.fields);
        let owners = before.iter().chain(after).map(|manager| OwnershipChange {
            is_applier: manager.name == applier.name && manager.subresource.is_empty(),
            before: index_before.find(manager).map(ownership),
            after: index_after.find(manager).map(ownership),
        });
        Some(Self::of_node(
            input.server().arena,
            owners.collect(),
            Some(predicted.offline),
        ))
    }

    fn of_node(
        arena: &'a Arena,
        owners: Vec<OwnershipChange<'a>>,
        offline: Option<Value<'a>>,
    ) -> Self {
        let ownerships = owners.iter().enumerate().flat_map(|(position, owner)| {
            [owner.before, owner.after]
                .into_iter()
                .flatten()
                .map(move |owned| (position, owned))
        });
        Self {
            arena,
            index: ChildOwners::new(arena, owners.len(), ownerships),
            owners,
            offline,
        }
    }
}

impl<'a> Cover<'a> for Noise<'a> {
    type Why = ();

    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self> {
        // Any change in a pod template starts a rollout, whoever makes it.
        let mut versions = [child.live, child.next].into_iter().flatten();
        if versions.any(|version| is_pod_template(child.ty, version)) {
            return None;
        }
        let of_child = |owned: Option<Ownership<'a>>| owned?.step(self.arena, parent.ty, step);
        let mut owners = Vec::new();
        for owner in &*ChildOwners::narrow(self.index.as_ref(), &self.owners, parent.ty, step) {
            let (before, after) = (of_child(owner.before), of_child(owner.after));
            if before.is_some() || after.is_some() {
                owners.push(OwnershipChange {
                    is_applier: owner.is_applier,
                    before,
                    after,
                });
            }
        }
        let offline = self
            .offline
            .and_then(|offline| parent.ty.find(self.arena, offline, step));
        Some(Self::of_node(self.arena, owners, offline))
    }

    fn covers(&self, node: &Versions<'a>) -> Option<()> {
        // A container is left to its children, of which one may be a pod template.
        if node.both_are_containers() || self.offline != node.live {
            return None;
        }
        let is_unaffected =
            |owner: &OwnershipChange<'a>| !owner.is_applier && owner.before == owner.after;
        self.owners.iter().all(is_unaffected).then_some(())
    }
}
