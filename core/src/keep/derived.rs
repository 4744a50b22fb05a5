//! Changes that only follow from ignored ones, as a Service's node ports follow from its type.

use super::carry_over;
use crate::path::Step;
use crate::predict::{Applier, Subject, fold_aliases, predict};
use crate::select::{Cover, Node};
use crate::value::{Arena, Value};

/// Covers what a plain apply changes, and an apply with the ignored fields at their live values leaves.
pub struct Derived<'a> {
    arena: &'a Arena,
    plain: Option<Value<'a>>,
    shaped: Option<Value<'a>>,
}

impl<'a> Derived<'a> {
    /// `kept` is the offline prediction `plain` after the rules.
    pub fn new(
        subject: &Subject<'a>,
        applier: &Applier<'a>,
        plain: Value<'a>,
        kept: Value<'a>,
    ) -> Self {
        let Subject { arena, ty, .. } = *subject;
        let desired = carry_over(
            arena,
            ty,
            fold_aliases(arena, ty, subject.desired),
            plain,
            kept,
        );
        Self {
            arena,
            plain: Some(plain),
            shaped: Some(
                predict(
                    &Subject {
                        desired,
                        ..*subject
                    },
                    applier,
                )
                .object,
            ),
        }
    }
}

impl<'a> Cover<'a> for Derived<'a> {
    type Why = ();

    fn step(&self, parent: &Node<'a>, step: Step<'a>, _: &Node<'a>) -> Option<Self> {
        let [plain, shaped] =
            [self.plain, self.shaped].map(|version| parent.ty.find(self.arena, version?, step));
        (plain != shaped).then_some(Self {
            arena: self.arena,
            plain,
            shaped,
        })
    }

    fn covers(&self, node: &Node<'a>) -> Option<()> {
        let is_container =
            |value: Option<Value<'_>>| value.is_some_and(|value| value.is_map() || value.is_list());
        let is_leaf = !is_container(node.live) || !is_container(node.next);
        (is_leaf && self.shaped == node.live && self.plain == node.next).then_some(())
    }
}
