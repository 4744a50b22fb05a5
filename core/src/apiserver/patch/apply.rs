//! The server's half of a client-side apply: applying a strategic or a JSON merge patch. This
//! mirrors `mergeMap` in apimachinery's strategicpatch.

use super::{Dialect, ListPatch, Patch, keys_of};
use crate::model::value::{Arena, KeyIndex, Rebuild, Value, key_order, zip};
use crate::sort::Sort;

/// `None` for a value that is absent afterwards.
pub fn apply<'a>(
    arena: &'a Arena,
    dialect: Dialect,
    live: Option<Value<'a>>,
    patch: &Patch<'a>,
) -> Option<Value<'a>> {
    let live = live.unwrap_or(Value::Null);
    match *patch {
        Patch::Delete => None,
        // In a strategic patch, a list that replaces a list is taken as it is.
        Patch::Set(value @ Value::List(_)) if dialect == Dialect::Strategic && live.is_list() => {
            Some(value)
        }
        // A map in a merge patch is itself a patch, whatever its maker thought that live holds.
        Patch::Set(Value::Map(map)) if dialect == Dialect::JsonMerge && live.is_map() => {
            let patches = map.entries().iter().map(|&(key, value)| match value {
                Value::Null => (key, Patch::Delete),
                _ => (key, Patch::Set(value)),
            });
            let patches = arena.alloc_slice_fill_iter(patches);
            Some(apply_to_map(arena, dialect, live, patches, None))
        }
        Patch::Set(value) => Some(without_nulls(arena, value)),
        Patch::List(list) => Some(Value::List(apply_to_list(arena, live.items(), list))),
        Patch::Map { entries, retain } => Some(apply_to_map(arena, dialect, live, entries, retain)),
    }
}

/// See `discardNullValuesFromPatch`. The server's JSON merge patch looks into lists too, though
/// RFC 7386 does not. See `pruneNulls` in evanphx/json-patch.
pub fn without_nulls<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    if value.is_list() {
        return value.map_items(arena, |_, item| Some(without_nulls(arena, item)));
    }
    value.map_entries(arena, |_, child| match child {
        Value::Null => None,
        _ => Some(without_nulls(arena, child)),
    })
}

/// Live's entries and the patch's are both sorted, so one pass serves both.
fn apply_to_map<'a>(
    arena: &'a Arena,
    dialect: Dialect,
    live: Value<'a>,
    patches: &'a [(&'a str, Patch<'a>)],
    retain: Option<Value<'a>>,
) -> Value<'a> {
    // See `applyRetainKeysDirective`.
    let is_retained = |key: &str| retain.is_none_or(|keys| !keys.field(key).is_null());
    let mut unread = live
        .entries()
        .iter()
        .filter(|(key, _)| is_retained(key))
        .peekable();
    let mut map = Rebuild::new(arena, live.entries());
    for (key, patch) in patches {
        while let Some(untouched) = unread.next_if(|(name, _)| key_order(name, key).is_lt()) {
            map.push(*untouched);
        }
        let live = unread
            .next_if(|(name, _)| name == key)
            .map(|(_, value)| *value);
        if let Some(value) = apply(arena, dialect, live, patch) {
            map.push((key, value));
        }
    }
    for untouched in unread {
        map.push(*untouched);
    }
    Value::map(map.finish())
}

/// A list item with the value of its merge key. A scalar is its own key.
#[derive(Clone, Copy)]
struct KeyedItem<'a> {
    key: Value<'a>,
    value: Value<'a>,
}

fn index_of<'a>(arena: &'a Arena, items: &[KeyedItem<'a>], count: usize) -> KeyIndex<'a> {
    let keys = arena.alloc_slice_fill_iter(items.iter().take(count).map(|item| item.key));
    KeyIndex::new(arena, keys)
}

/// See `mergeSlice`.
fn apply_to_list<'a>(
    arena: &'a Arena,
    live: &'a [Value<'a>],
    patch: &ListPatch<'a>,
) -> &'a [Value<'a>] {
    let holds_maps = patch.merge_key.is_some();
    let deleted = KeyIndex::new(arena, patch.deletes);
    let mut items = Vec::with_capacity(live.len() + patch.upserts.len());
    for (&key, &value) in keys_of(arena, patch.merge_key, live).iter().zip(live) {
        // Maps are deleted before the list is put in order, and scalars after.
        if !holds_maps || deleted.first(key).is_none() {
            items.push(KeyedItem { key, value });
        }
    }
    upsert(arena, &mut items, patch);
    if !holds_maps && !patch.upserts.is_empty() {
        items = without_repeats(arena, &items);
    }

    let mut list = Rebuild::new(arena, live);
    for item in in_order(arena, items, patch.order, live.len()) {
        if deleted.first(item.key).is_none() {
            list.push(item.value);
        }
    }
    list.finish()
}

/// Each of the patch's items is merged into the first that has its key, or else added. See
/// `mergeSliceWithoutSpecialElements`.
fn upsert<'a>(arena: &'a Arena, items: &mut Vec<KeyedItem<'a>>, patch: &ListPatch<'a>) {
    let from_live = index_of(arena, items, items.len());
    for &(key, item_patch) in patch.upserts {
        // A patch's items with one key are next to each other, so such an item was added last.
        let namesake = match from_live.first(key) {
            Some(at) => items.get_mut(at),
            None => items.last_mut().filter(|last| last.key == key),
        };
        match (namesake, item_patch) {
            (Some(item), Patch::Set(value)) => item.value = overlay(arena, item.value, value),
            (Some(item), _) => {
                if let Some(value) = apply(arena, Dialect::Strategic, Some(item.value), &item_patch)
                {
                    item.value = value;
                }
            }
            (None, Patch::Set(value)) => items.push(KeyedItem { key, value }),
            (None, _) => {}
        }
    }
}

/// See `deduplicateScalars`.
fn without_repeats<'a>(arena: &'a Arena, items: &[KeyedItem<'a>]) -> Vec<KeyedItem<'a>> {
    let index = index_of(arena, items, items.len());
    let mut distinct = Vec::with_capacity(items.len());
    for (at, item) in items.iter().enumerate() {
        if index.first(item.key) == Some(at) {
            distinct.push(*item);
        }
    }
    distinct
}

/// A whole item merged into another that has its key.
fn overlay<'a>(arena: &'a Arena, under: Value<'a>, over: Value<'a>) -> Value<'a> {
    if !under.is_map() || !over.is_map() {
        return over;
    }
    let mut map = Rebuild::new(arena, under.entries());
    for (key, under, over) in zip(under, over) {
        match (under, over) {
            (_, Some(Value::Null)) | (None, None) => {}
            (Some(under), Some(over)) => map.push((key, overlay(arena, under, over))),
            (Some(value), None) | (None, Some(value)) => map.push((key, value)),
        }
    }
    Value::map(map.finish())
}

/// The manifest's items come in its order. An item that only live has goes before the first of them
/// that it stood before. See `normalizeElementOrder` and `mergeSortedSlice`.
fn in_order<'a>(
    arena: &'a Arena,
    items: Vec<KeyedItem<'a>>,
    order: &'a [Value<'a>],
    live_len: usize,
) -> Vec<KeyedItem<'a>> {
    // The server edits the live list in place, so new items that fill the room left by deleted ones
    // count as having stood there.
    let stood = index_of(arena, &items, live_len);
    let wanted = KeyIndex::new(arena, order);
    let mut ordered = Vec::with_capacity(items.len());
    let (mut in_manifest, mut only_in_live): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|item| wanted.first(item.key).is_some());
    in_manifest.order_by_cached_key(|item| wanted.first(item.key));
    only_in_live.order_by_cached_key(|item| stood.first(item.key));

    let mut only_in_live = only_in_live.into_iter().peekable();
    for item in in_manifest {
        if let place @ Some(_) = stood.first(item.key) {
            while let Some(earlier) = only_in_live.next_if(|it| stood.first(it.key) < place) {
                ordered.push(earlier);
            }
        }
        ordered.push(item);
    }
    ordered.extend(only_in_live);
    ordered
}
