//! Changes that only follow from ignored ones, as a Service's node ports follow from its type.

use crate::apiserver::without_bookkeeping;
use crate::deployer::DeployTarget;
use crate::model::path::Step;
use crate::model::value::{Arena, Value};
use crate::pipeline::resource_input::ResourceInput;
use crate::rules::{Cover, Versions};

/// Covers what a plain apply changes, but an apply that respects the rules would leave.
pub struct Derived<'a> {
    arena: &'a Arena,
    plain: Option<Value<'a>>,
    with_rules: Option<Value<'a>>,
}

impl<'a> Derived<'a> {
    /// `plain` is the offline prediction, and `manifest` has live's values in the ignored fields.
    pub fn new(input: &ResourceInput<'a>, plain: Value<'a>, manifest: Value<'a>) -> Self {
        let arena = input.server().arena;
        let content = without_bookkeeping(arena, manifest, input.pair.manifest.id.namespace);
        let compared_status = input
            .target
            .desired
            .get("status")
            .and(manifest.get("status"));
        let target = DeployTarget {
            desired: content.with_option(arena, "status", compared_status),
            ..input.target
        };
        let plan = input.applier.plan(&target);
        Self {
            arena,
            plain: Some(plain),
            with_rules: Some(plan.object(&input.applier, &target)),
        }
    }
}

impl<'a> Cover<'a> for Derived<'a> {
    type Why = ();

    fn step(&self, parent: &Versions<'a>, step: Step<'a>, _: &Versions<'a>) -> Option<Self> {
        let child = |version: Option<Value<'a>>| parent.ty.find(self.arena, version?, step);
        let derived = Self {
            arena: self.arena,
            plain: child(self.plain),
            with_rules: child(self.with_rules),
        };
        (derived.plain != derived.with_rules).then_some(derived)
    }

    fn covers(&self, node: &Versions<'a>) -> Option<()> {
        let is_derived = self.with_rules == node.live && self.plain == node.next;
        (is_derived && !node.both_are_containers()).then_some(())
    }
}
