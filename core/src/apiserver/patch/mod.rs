//! A patch as a tree, and its spelling on the wire.

mod apply;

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
    Set(Value<'a>),
    Map {
        /// Sorted by key.
        entries: &'a [(&'a str, Patch<'a>)],
        /// A map whose non-null keys are the only ones to survive.
        retain: Option<Value<'a>>,
    },
    List(&'a ListPatch<'a>),
}

#[derive(Debug)]
pub struct ListPatch<'a> {
    /// `None` for a list of scalars, which are their own keys.
    pub merge_key: Option<&'a str>,
    pub upserts: &'a [(Value<'a>, Patch<'a>)],
    pub deletes: &'a [Value<'a>],
    /// The keys of the manifest's items.
    pub order: &'a [Value<'a>],
}

pub fn keys_of<'a>(
    arena: &'a Arena,
    merge_key: Option<&str>,
    items: &'a [Value<'a>],
) -> &'a [Value<'a>] {
    merge_key.map_or(items, |key| {
        arena.alloc_slice_fill_iter(items.iter().map(|item| item.field(key)))
    })
}

impl<'a> Patch<'a> {
    pub fn to_value(self, arena: &'a Arena) -> Value<'a> {
        let (entries, retain) = match self {
            Self::Set(value) => return value,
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
            let keys = map
                .entries()
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, _)| Value::Str(key));
            out.push(("$retainKeys", Value::list(arena, keys)));
        }
        sorted_map(arena, &out)
    }
}

impl<'a> ListPatch<'a> {
    fn write(&self, arena: &'a Arena, name: &'a str, out: &mut Vec<Entry<'a>>) {
        let directive = |prefix: &str| &*arena.alloc_str(&format!("{prefix}/{name}"));
        let keyed = |item: Value<'a>, key| {
            self.merge_key
                .map_or(key, |merge_key| item.with(arena, merge_key, key))
        };
        let order = self.order.iter().map(|key| keyed(Value::Null, *key));
        if !self.order.is_empty() {
            out.push((directive("$setElementOrder"), Value::list(arena, order)));
        }
        let mut items: Vec<_> = self
            .upserts
            .iter()
            .map(|(key, patch)| keyed(patch.to_value(arena), *key))
            .collect();
        if self.merge_key.is_some() {
            items.extend(
                self.deletes
                    .iter()
                    .map(|key| keyed(Value::Map(&[("$patch", Value::Str("delete"))]), *key)),
            );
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
