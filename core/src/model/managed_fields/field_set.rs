//! One manager's fields in the FieldsV1 encoding: `f:` names a field, `k:` a keyed item, `v:` a set member,
//! and `.` the node itself.

use crate::model::path::{Id, Step};
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, ArenaVec, Entry, Value, json, key_order, same_text, zip};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FieldSet<'a>(Value<'a>);

/// How much of a node a manager owns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ownership<'a> {
    /// The node lies inside an atomic value that the manager owns.
    Inside,
    Listed(FieldSet<'a>),
}

impl<'a> FieldSet<'a> {
    pub fn new(fields_v1: Value<'a>) -> Self {
        Self(fields_v1)
    }

    /// The fields that a write of this value would own.
    pub fn of(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Self {
        let mut set = Value::EMPTY_MAP;
        for (step, child) in ty.children(arena, value).filter(|_| !ty.is_atomic(value)) {
            let key = match step {
                Step::Field(name) => format!("f:{name}"),
                Step::Item {
                    id: Id::Key(key), ..
                } => format!("k:{}", key.to_text()),
                Step::Item { .. } => format!("v:{}", child.to_text()),
            };
            let mut below = Self::of(arena, ty.child(step), child).0;
            if value.is_list() && !below.is_zero() {
                below = below.with(arena, ".", Value::EMPTY_MAP);
            }
            set = set.with(arena, arena.alloc_str(&key), below);
        }
        Self(set)
    }

    /// Whether the node itself is owned, and not just something below it.
    pub fn is_member(self) -> bool {
        self.0.entries().first().is_none_or(|(key, _)| *key == ".")
    }

    /// Whether nothing below the node is listed.
    pub fn is_leaf(self) -> bool {
        matches!(self.0.entries(), [] | [(".", _)])
    }

    fn with_prefix(self, prefix: &'static str) -> impl Iterator<Item = (&'a str, Self)> {
        self.0
            .entries()
            .iter()
            .filter_map(move |(key, child)| Some((key.strip_prefix(prefix)?, Self(*child))))
    }

    /// The listed fields, in key order.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.with_prefix("f:")
    }

    /// The listed items of a list.
    pub fn items(self, arena: &'a Arena) -> impl Iterator<Item = (Id<'a>, Self)> {
        let read = |prefix, id: fn(Value<'a>) -> Id<'a>| {
            self.with_prefix(prefix)
                .filter_map(move |(text, child)| Some((id(json::parse(arena, text).ok()?), child)))
        };
        read("k:", Id::Key).chain(read("v:", Id::Member))
    }

    fn find(self, prefix: &str, name: &str) -> Option<Self> {
        let entries = self.0.entries();
        if entries.len() <= 16 {
            let is_it = |key: &str| {
                key.len() == name.len() + 2
                    && key.split_at_checked(2).is_some_and(|(head, rest)| {
                        same_text(rest, name) && same_text(head, prefix)
                    })
            };
            return entries
                .iter()
                .find(|(key, _)| is_it(key))
                .map(|entry| Self(entry.1));
        }
        let order = |(key, _): &Entry<'_>| match key.strip_prefix(prefix) {
            Some(rest) => key_order(rest, name),
            None => key_order(key, prefix),
        };
        entries
            .get(entries.binary_search_by(order).ok()?)
            .map(|entry| Self(entry.1))
    }

    #[inline]
    pub fn field(self, name: &str) -> Option<Self> {
        self.find("f:", name)
    }

    pub fn item(self, arena: &'a Arena, id: Id<'a>) -> Option<Self> {
        let (prefix, key) = match id {
            _ if self.is_leaf() => return None,
            Id::Position => return None,
            Id::Key(key) => ("k:", key),
            Id::Member(member) => ("v:", member),
        };
        let text = key.to_text();
        self.find(prefix, &text).or_else(|| {
            // Go escapes more than JSON needs, so such keys are compared as values.
            let spelt_otherwise = text.contains(['<', '>', '&', '\\', '\u{2028}', '\u{2029}']);
            spelt_otherwise
                .then(|| self.items(arena).find(|(listed, _)| *listed == id))?
                .map(|(_, child)| child)
        })
    }

    pub fn child(self, arena: &'a Arena, step: Step<'a>) -> Option<Self> {
        match step {
            Step::Field(name) => self.field(name),
            Step::Item { id, .. } => self.item(arena, id),
        }
    }

    /// What is listed at exactly this path.
    pub fn at(self, arena: &'a Arena, path: &[Step<'a>]) -> Option<Self> {
        path.iter()
            .try_fold(self, |set, step| set.child(arena, *step))
    }

    pub fn ownership_at(
        self,
        arena: &'a Arena,
        ty: Type<'a>,
        path: &[Step<'a>],
    ) -> Option<Ownership<'a>> {
        let root = (!self.is_leaf()).then_some((Ownership::Listed(self), ty))?;
        let descend = |(claim, ty): (Ownership<'a>, Type<'a>), step: &_| {
            Some((claim.step(arena, ty, *step)?, ty.child(*step)))
        };
        path.iter().try_fold(root, descend).map(|(claim, _)| claim)
    }

    pub fn union(self, arena: &'a Arena, other: Self) -> Self {
        let mut merged = ArenaVec::new_in(arena);
        if self.is_leaf() != other.is_leaf() && self.0.get(".").or(other.0.get(".")).is_none() {
            merged.push((".", Value::EMPTY_MAP));
        }
        merged.extend(zip(self.0, other.0).filter_map(|(key, ours, theirs)| {
            match (ours, theirs) {
                (Some(ours), Some(theirs)) => Some((key, Self(ours).union(arena, Self(theirs)).0)),
                _ => Some((key, ours.or(theirs)?)),
            }
        }));
        Self(Value::Map(merged.into_bump_slice()))
    }

    /// Whether this set lists anything that another lacks.
    pub fn exceeds(self, other: Self) -> bool {
        zip(self.0, other.0).any(|(_, ours, theirs)| match (ours, theirs) {
            (Some(ours), Some(theirs)) => Self(ours).exceeds(Self(theirs)),
            _ => ours.is_some() && !(other.is_leaf() && self.is_leaf()),
        })
    }

    /// The part of a value that this set owns. Items keep their key fields.
    pub fn extract(self, arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
        if Ownership::Listed(self).is_whole(ty, value) {
            return value;
        }
        let items = value.map_items(arena, |_, item| {
            let id = ty.id(arena, item);
            let owned = self.item(arena, id)?.extract(arena, ty.item(), item);
            let Id::Key(key) = id else { return Some(item) };
            Some(key.entries().iter().fold(owned, |owned, (name, value)| {
                owned.with(arena, name, *value)
            }))
        });
        items.map_entries(arena, |key, child| {
            Some(self.field(key)?.extract(arena, ty.field(key), child))
        })
    }
}

impl<'a> Ownership<'a> {
    /// The claim on a child of a node of this type. Owning an atomic node is owning all below it, and where there
    /// is no schema a listed leaf is taken to be atomic.
    pub fn step(self, arena: &'a Arena, ty: Type<'a>, step: Step<'a>) -> Option<Self> {
        let Self::Listed(set) = self else {
            return Some(self);
        };
        let atomic = match step {
            Step::Field(_) => ty.is(flag::ATOMIC) || (ty.shape() == Shape::Any && set.0.is_zero()),
            Step::Item { id, .. } => id == Id::Position,
        };
        if atomic {
            Some(Self::Inside)
        } else {
            set.child(arena, step).map(Self::Listed)
        }
    }

    fn is_whole(self, ty: Type<'a>, value: Value<'a>) -> bool {
        let Self::Listed(set) = self else { return true };
        ty.is_atomic(value) || (ty.shape() == Shape::Any && set.0.is_zero())
    }

    /// Whether the node and everything in it is owned.
    pub fn covers(self, arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> bool {
        let child = |step, child| {
            self.step(arena, ty, step)
                .is_some_and(|claim| claim.covers(arena, ty.child(step), child))
        };
        match self {
            Self::Listed(set) if !self.is_whole(ty, value) => {
                set.is_member()
                    && ty
                        .children(arena, value)
                        .all(|(step, value)| child(step, value))
            }
            _ => true,
        }
    }
}
