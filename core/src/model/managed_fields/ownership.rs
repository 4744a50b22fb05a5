//! What a field set means for one node, given that owning an atomic value is owning all inside it.

use super::FieldSet;
use crate::model::path::{Id, Step};
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, Value};

/// How much of a node a manager owns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ownership<'a> {
    /// The node lies inside an atomic value that the manager owns.
    Inside,
    /// The manager's field set lists the node, with this below it.
    Listed(FieldSet<'a>),
}

impl<'a> Ownership<'a> {
    /// What the manager owns of a child, where `ty` is the type of the parent.
    pub fn step(self, arena: &'a Arena, ty: Type<'a>, step: Step<'a>) -> Option<Self> {
        let Self::Listed(set) = self else {
            return Some(Self::Inside);
        };
        let parent_is_atomic = match step {
            Step::Field(_) => ty.is(flag::ATOMIC) || is_untyped_leaf(ty, set),
            Step::Item { id, .. } => id == Id::Position,
        };
        if parent_is_atomic {
            return Some(Self::Inside);
        }
        set.child(arena, step).map(Self::Listed)
    }

    /// Whether the node is owned as one atomic value.
    pub(super) fn is_whole(self, ty: Type<'a>, value: Value<'a>) -> bool {
        match self {
            Self::Inside => true,
            Self::Listed(set) => ty.is_atomic(value) || is_untyped_leaf(ty, set),
        }
    }

    /// Whether the node and everything in it is owned.
    pub fn covers(self, arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> bool {
        if self.is_whole(ty, value) {
            return true;
        }
        if let Self::Listed(set) = self
            && !set.is_member()
        {
            return false;
        }
        ty.children(arena, value)
            .all(|(step, child)| match self.step(arena, ty, step) {
                Some(ownership) => ownership.covers(arena, ty.child(step), child),
                None => false,
            })
    }
}

/// Where there is no schema, a node that is listed with nothing below it is taken to be atomic.
fn is_untyped_leaf(ty: Type<'_>, set: FieldSet<'_>) -> bool {
    ty.shape() == Shape::Any && set.is_bare()
}
