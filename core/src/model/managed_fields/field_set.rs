//! One manager's fields in the FieldsV1 encoding, where `f:` names a field, `k:` a keyed item, `v:`
//! a member of a set, and `.` the node itself. This mirrors `Set` in structured-merge-diff's
//! `fieldpath`, but it looks into the JSON as it stands and decodes nothing beforehand.

use super::Ownership;
use crate::model::path::{Id, Step};
use crate::model::schema::Type;
use crate::model::value::{
    Arena, ArenaVec, Entry, MAX_SCANNED_ENTRIES, Value, json, key_order, same_text, zip,
};
use crate::sort::Sort;

const FIELD: &str = "f:";
const KEY: &str = "k:";
const MEMBER: &str = "v:";
const ITSELF: &str = ".";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FieldSet<'a>(Value<'a>);

impl<'a> FieldSet<'a> {
    pub fn new(fields_v1: Value<'a>) -> Self {
        Self(fields_v1)
    }

    /// The fields that a server-side apply of this value owns. This mirrors `toFieldSetWalker`.
    pub fn of(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Self {
        if ty.is_atomic(value) {
            return Self(Value::EMPTY_MAP);
        }
        let mut entries = Vec::new();
        for (step, child) in ty.children(arena, value) {
            let child_type = ty.child(step);
            let mut below = Self::of(arena, child_type, child).0;
            // A declared field that has parts is owned only through those. Anything else is owned
            // itself: an item, a key of a map, an atomic value, null, or an empty map.
            let is_member = match step {
                Step::Field(name) if ty.declared(name).is_some() => {
                    child_type.is_atomic(child) || child.is_empty_map()
                }
                _ => true,
            };
            match (is_member, below.is_zero()) {
                (false, true) => continue,
                (true, false) => below = below.with(arena, ITSELF, Value::EMPTY_MAP),
                _ => {}
            }
            let key = match step {
                Step::Field(name) => format!("{FIELD}{name}"),
                Step::Item {
                    id: Id::Key(key), ..
                } => format!("{KEY}{}", key.to_text()),
                Step::Item { .. } => format!("{MEMBER}{}", child.to_text()),
            };
            entries.push((&*arena.alloc_str(&key), below));
        }
        // Items that share a key are owned as one, with nothing listed below.
        entries.order_by(|a, b| key_order(a.0, b.0));
        entries.dedup_by(|repeat, first| {
            if repeat.0 == first.0 {
                first.1 = Value::EMPTY_MAP;
            }
            repeat.0 == first.0
        });
        Self(Value::map(arena.alloc_slice_copy(&entries)))
    }

    /// Whether the node itself is owned, and not just something below it.
    pub fn is_member(self) -> bool {
        // A dot sorts before every prefix.
        matches!(self.0.entries(), [] | [(ITSELF, _), ..])
    }

    /// Whether nothing below the node is listed.
    pub fn is_leaf(self) -> bool {
        matches!(self.0.entries(), [] | [(ITSELF, _)])
    }

    /// Whether the node is listed as a bare `{}`, which is how an atomic value is owned.
    pub(super) fn is_bare(self) -> bool {
        self.0.is_zero()
    }

    /// Whether the node is a map of maps, under keys that the encoding has.
    pub(super) fn is_well_formed(self) -> bool {
        let is_child = |(key, child): &Entry<'_>| {
            let is_key = matches!(
                key.as_bytes(),
                [b'.'] | [b'f' | b'v' | b'i', b':', ..] | [b'k', b':', b'{', .., b'}']
            );
            is_key && child.is_map()
        };
        self.0.is_map() && self.0.entries().iter().all(is_child)
    }

    /// How many fields or items are listed directly below the node, if it is well formed.
    pub fn child_count(self) -> Option<usize> {
        let itself = matches!(self.0.entries(), [(ITSELF, _), ..]);
        let count = self.0.entries().len() - usize::from(itself);
        self.is_well_formed().then_some(count)
    }

    fn with_prefix(self, prefix: &'static str) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.0.entries().iter();
        entries.filter_map(move |(key, child)| Some((key.strip_prefix(prefix)?, Self(*child))))
    }

    /// The listed fields, in key order.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.with_prefix(FIELD)
    }

    /// The listed items of a list. A key that is not JSON names no item, and is passed over.
    pub fn items(self, arena: &'a Arena) -> impl Iterator<Item = (Id<'a>, Self)> {
        let read = |prefix, id: fn(Value<'a>) -> Id<'a>| {
            self.with_prefix(prefix)
                .filter_map(move |(text, child)| Some((id(json::parse(arena, text).ok()?), child)))
        };
        read(KEY, Id::Key).chain(read(MEMBER, Id::Member))
    }

    /// The child under the key `prefix` + `name`. Every step of a server-side merge comes here, so
    /// the two parts are compared where they lie and never joined into a new string.
    fn find(self, prefix: &str, name: &str) -> Option<Self> {
        let entries = self.0.entries();
        if entries.len() <= MAX_SCANNED_ENTRIES {
            for &(key, child) in entries {
                if key.len() == name.len() + 2
                    && let Some((head, rest)) = key.split_at_checked(2)
                    && same_text(rest, name)
                    && same_text(head, prefix)
                {
                    return Some(Self(child));
                }
            }
            return None;
        }
        let order = |(key, _): &Entry<'_>| match key.strip_prefix(prefix) {
            Some(rest) => key_order(rest, name),
            None => key_order(key, prefix),
        };
        let (_, child) = entries.get(entries.binary_search_by(order).ok()?)?;
        Some(Self(*child))
    }

    #[inline]
    pub fn field(self, name: &str) -> Option<Self> {
        self.find(FIELD, name)
    }

    pub fn item(self, arena: &'a Arena, id: Id<'a>) -> Option<Self> {
        if self.is_leaf() {
            return None;
        }
        let (prefix, text) = match id {
            Id::Key(key) => (KEY, key.to_text()),
            Id::Member(member) => (MEMBER, member.to_text()),
            Id::Position => return None,
        };
        if let Some(child) = self.find(prefix, &text) {
            return Some(child);
        }
        // Go escapes more characters than JSON needs, so keys with those are compared as values.
        if !text.contains(['<', '>', '&', '\\', '\u{2028}', '\u{2029}']) {
            return None;
        }
        let (_, child) = self.items(arena).find(|(listed, _)| *listed == id)?;
        Some(child)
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

    /// How much this set owns of the node at a path, counting an atomic value around the node.
    pub fn ownership_at(
        self,
        arena: &'a Arena,
        mut ty: Type<'a>,
        path: &[Step<'a>],
    ) -> Option<Ownership<'a>> {
        // At the root, an empty set owns nothing.
        if self.is_leaf() {
            return None;
        }
        let mut ownership = Ownership::Listed(self);
        for &step in path {
            ownership = ownership.step(arena, ty, step)?;
            ty = ty.child(step);
        }
        Some(ownership)
    }

    /// This mirrors `Set.Union`.
    pub fn union(self, arena: &'a Arena, other: Self) -> Self {
        let mut merged = ArenaVec::new_in(arena);
        // A bare `{}` owns its node, which takes a dot to say once the node has children.
        let has_dot = self.0.get(ITSELF).is_some() || other.0.get(ITSELF).is_some();
        if self.is_leaf() != other.is_leaf() && !has_dot {
            merged.push((ITSELF, Value::EMPTY_MAP));
        }
        for (key, ours, theirs) in zip(self.0, other.0) {
            match (ours, theirs) {
                (Some(ours), Some(theirs)) => {
                    merged.push((key, Self(ours).union(arena, Self(theirs)).0));
                }
                (Some(only), None) | (None, Some(only)) => merged.push((key, only)),
                (None, None) => {}
            }
        }
        Self(Value::map(merged.into_bump_slice()))
    }

    /// Whether this set lists anything that another lacks.
    pub fn exceeds(self, other: Self) -> bool {
        // `{}` and `{".": {}}` say the same.
        if self.is_leaf() && other.is_leaf() {
            return false;
        }
        zip(self.0, other.0).any(|(_, ours, theirs)| match (ours, theirs) {
            (Some(ours), Some(theirs)) => Self(ours).exceeds(Self(theirs)),
            (Some(_), None) => true,
            (None, _) => false,
        })
    }

    /// The part of a value that this set owns, in which items keep their key fields. This mirrors
    /// `TypedValue.ExtractItems` with `WithAppendKeyFields`.
    pub fn extract(self, arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
        if Ownership::Listed(self).is_whole(ty, value) {
            return value;
        }
        if !value.is_list() {
            return value.map_entries(arena, |key, child| {
                Some(self.field(key)?.extract(arena, ty.field(key), child))
            });
        }
        value.map_items(arena, |_, item| {
            let id = ty.id(arena, item);
            let listed = self.item(arena, id)?;
            match id {
                Id::Key(_) => Some(id.restore_key(arena, listed.extract(arena, ty.item(), item))),
                Id::Member(_) | Id::Position => Some(item),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::schema::builtin;

    #[test]
    fn an_apply_owns_items_leaves_and_empty_maps_but_not_the_structs_around_them() {
        let spec = json!({
            "containers": [{"name": "a", "args": ["x"], "resources": {}, "env": [], "ports": null}],
            "affinity": {"nodeAffinity": {}},
            "imagePullSecrets": [],
            "volumes": [{"name": "twice"}, {"name": "twice"}],
            "undeclared": {"a": {"b": 1}},
        });
        let expected = json!({
            "f:containers": {r#"k:{"name":"a"}"#: {
                ".": {}, "f:name": {}, "f:args": {}, "f:resources": {}, "f:ports": {},
            }},
            "f:affinity": {"f:nodeAffinity": {}},
            "f:volumes": {r#"k:{"name":"twice"}"#: {}},
            "f:undeclared": {".": {}, "f:a": {".": {}, "f:b": {}}},
        });
        let arena = Arena::new();
        let spec = Value::from_json(&arena, &spec).unwrap();
        let owned = FieldSet::of(&arena, Type::builtin(builtin::CORE_V1_POD_SPEC), spec);
        assert_eq!(owned.0.to_json(), expected);
    }
}
