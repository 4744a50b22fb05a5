//! A patch as a tree, and its format on the wire.

mod apply;
pub(super) mod json_patch;

pub use self::apply::{apply, without_nulls};
use crate::model::value::{Arena, Entry, Value, sorted_map};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// For built-in kinds.
    Strategic,
    /// RFC 7386, for custom resources.
    JsonMerge,
}

impl Dialect {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Strategic => "application/strategic-merge-patch+json",
            Self::JsonMerge => "application/merge-patch+json",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Patch<'a> {
    Delete,
    /// Replaces the value whole.
    Set(Value<'a>),
    Map {
        /// Sorted by key.
        entries: &'a [(&'a str, Patch<'a>)],
        /// A map whose non-null keys are the only ones to survive.
        retain: Option<Value<'a>>,
    },
    /// Merges into a list. Only a strategic patch can.
    List(&'a ListPatch<'a>),
}

#[derive(Debug)]
pub struct ListPatch<'a> {
    /// `None` for a list of scalars, which are their own keys.
    pub merge_key: Option<&'a str>,
    /// The items to add or to change, each after its key.
    pub upserts: &'a [(Value<'a>, Patch<'a>)],
    /// The keys of the items to delete.
    pub deletes: &'a [Value<'a>],
    /// The keys of the manifest's items.
    pub order: &'a [Value<'a>],
}

/// The value of each item's merge key. With no merge key, the items are their own keys.
pub fn keys_of<'a>(
    arena: &'a Arena,
    merge_key: Option<&str>,
    items: &'a [Value<'a>],
) -> &'a [Value<'a>] {
    match merge_key {
        Some(key) => arena.alloc_slice_fill_iter(items.iter().map(|item| item.field(key))),
        None => items,
    }
}

impl<'a> Patch<'a> {
    /// The patch as it is sent.
    pub fn to_value(self, arena: &'a Arena) -> Value<'a> {
        let (entries, retain) = match self {
            Self::Set(value) => return value,
            // A list's patch is several entries of the map that holds the list.
            Self::Delete | Self::List(_) => return Value::Null,
            Self::Map { entries, retain } => (entries, retain),
        };
        let mut out = Vec::new();
        for &(key, patch) in entries {
            match patch {
                Self::List(list) => list.write(arena, key, &mut out),
                _ => out.push((key, patch.to_value(arena))),
            }
        }
        if let Some(map) = retain {
            let kept = map.entries().iter().filter(|(_, value)| !value.is_null());
            let keys = Value::list(arena, kept.map(|(key, _)| Value::Str(key)));
            out.push(("$retainKeys", keys));
        }
        sorted_map(arena, &out)
    }
}

impl<'a> ListPatch<'a> {
    /// Writes the entries that patch the list called `name`.
    fn write(&self, arena: &'a Arena, name: &'a str, out: &mut Vec<Entry<'a>>) {
        const DELETE: Value<'static> = Value::map(&[("$patch", Value::Str("delete"))]);
        let directive = |prefix: &str| &*arena.alloc_str(&format!("{prefix}/{name}"));
        let with_key = |item: Value<'a>, key: Value<'a>| match self.merge_key {
            Some(merge_key) => item.with(arena, merge_key, key),
            None => key,
        };
        if !self.order.is_empty() {
            let order = self
                .order
                .iter()
                .map(|key| with_key(Value::EMPTY_MAP, *key));
            out.push((directive("$setElementOrder"), Value::list(arena, order)));
        }
        let mut items = Vec::new();
        for &(key, patch) in self.upserts {
            items.push(with_key(patch.to_value(arena), key));
        }
        if self.merge_key.is_some() {
            items.extend(self.deletes.iter().map(|key| with_key(DELETE, *key)));
        } else if !self.deletes.is_empty() {
            out.push((
                directive("$deleteFromPrimitiveList"),
                Value::List(self.deletes),
            ));
        }
        if !items.is_empty() {
            out.push((name, Value::list(arena, items)));
        }
    }
}
