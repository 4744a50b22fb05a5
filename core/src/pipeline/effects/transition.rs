//! One object before and after the deploy, and how its effects keep masked values out.

use foldhash::HashSet;

use super::DiffInput;
use super::kind::Kind;
use super::node::Node;
use crate::model::Identity;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::pipeline::mask::Masks;
use crate::report::{Effect, EffectCode, MASKED};

#[derive(Clone, Copy)]
pub struct Transition<'a> {
    pub arena: &'a Arena,
    pub ty: Type<'a>,
    pub kind: Kind,
    pub id: Identity<'a>,
    /// This is null for a creation, and for a deletion of which only the name is known.
    pub before: Value<'a>,
    /// This is null for a deletion.
    pub after: Value<'a>,
    /// The live object's status.
    pub status: Value<'a>,
    pub is_replaced: bool,
}

impl<'a> Transition<'a> {
    /// A transition with null on both sides, as a base for objects that have no prediction.
    pub fn empty(diff: DiffInput<'a>, id: Identity<'a>) -> Self {
        Self {
            arena: diff.arena,
            ty: diff.type_of(&id),
            kind: Kind::of(&id),
            id,
            before: Value::Null,
            after: Value::Null,
            status: Value::Null,
            is_replaced: false,
        }
    }

    pub fn is_creation(&self) -> bool {
        self.before.is_null() && !self.after.is_null()
    }

    /// Whether the object is pruned.
    pub fn is_deletion(&self) -> bool {
        self.after.is_null()
    }

    pub fn old(&self) -> Node<'a> {
        Node::root(self.arena, self.ty, self.before)
    }

    pub fn next(&self) -> Node<'a> {
        Node::root(self.arena, self.ty, self.after)
    }

    /// The effects that `find` returns, without masked values.
    pub fn masked_effects(
        &self,
        masks: &Masks<'a>,
        find: impl Fn(&Self) -> Vec<Effect>,
    ) -> Vec<Effect> {
        let real = find(self);
        // A deletion's message has no value in it.
        if real.iter().all(|effect| effect.code == EffectCode::Deletes) {
            return real;
        }
        match self.masked(masks) {
            Some(masked) => without_masked_values(real, &find(&masked)),
            None => real,
        }
    }

    /// It is `None` where nothing is masked.
    pub fn masked(&self, masks: &Masks<'a>) -> Option<Self> {
        let view = masks.view(self.before, self.after);
        view.has_masks.then_some(Self {
            before: view.live,
            after: view.next,
            ..*self
        })
    }
}

/// Real values decide which effects there are. An effect keeps its message only if the masked
/// objects give the same message, so no message and no path can hold a masked value.
pub fn without_masked_values(real: Vec<Effect>, from_masked: &[Effect]) -> Vec<Effect> {
    let harmless: HashSet<_> = from_masked.iter().collect();
    let mut shown = Vec::new();
    for effect in real {
        if harmless.contains(&effect) {
            shown.push(effect);
        } else {
            shown.push(Effect::new(effect.code, MASKED));
        }
    }
    shown.dedup();
    shown
}
