//! The server's half: applying a strategic or a JSON merge patch.

use super::{Dialect, ListPatch, Patch, keys_of};
use crate::model::value::{Arena, KeyIndex, Rebuild, Value, key_order, zip};

/// `None` for a value that is absent afterwards.
pub fn apply<'a>(
    arena: &'a Arena,
    dialect: Dialect,
    live: Option<Value<'a>>,
    patch: &Patch<'a>,
) -> Option<Value<'a>> {
    match *patch {
        Patch::Delete => None,
        // A list that replaces a list is taken as it is.
        Patch::Set(value) if value.is_list() && live.is_some_and(Value::is_list) => Some(value),
        Patch::Set(value) => Some(without_nulls(arena, dialect, value)),
        Patch::List(list) => Some(Value::List(apply_to_list(
            arena,
            live.unwrap_or_default().items(),
            list,
        ))),
        Patch::Map { entries, retain } => {
            let old = live.unwrap_or_default().entries();
            let mut map = Rebuild::new(arena, old);
            let retained = |key: &str| retain.is_none_or(|keys| !keys.field(key).is_null());
            let mut rest = old
                .iter()
                .filter(|(key, _)| retained(key))
                .copied()
                .peekable();
            for (key, patch) in entries {
                while let Some(untouched) = rest.next_if(|(name, _)| key_order(name, key).is_lt()) {
                    map.push(untouched);
                }
                let live = rest
                    .next_if(|(name, _)| name == key)
                    .map(|(_, value)| value);
                if let Some(value) = apply(arena, dialect, live, patch) {
                    map.push((key, value));
                }
            }
            rest.for_each(|untouched| map.push(untouched));
            Some(Value::Map(map.finish()))
        }
    }
}

pub fn without_nulls<'a>(arena: &'a Arena, dialect: Dialect, value: Value<'a>) -> Value<'a> {
    match value {
        Value::List(_) if dialect == Dialect::Strategic => {
            value.map_items(arena, |_, item| Some(without_nulls(arena, dialect, item)))
        }
        _ => value.map_entries(arena, |_, child| {
            (!child.is_null()).then(|| without_nulls(arena, dialect, child))
        }),
    }
}

fn apply_to_list<'a>(
    arena: &'a Arena,
    live: &'a [Value<'a>],
    patch: &ListPatch<'a>,
) -> &'a [Value<'a>] {
    let deleted = KeyIndex::new(arena, patch.deletes);
    let is_deleted = |key: Value<'a>| deleted.first(key).is_some();
    let mut merged: Vec<_> = keys_of(arena, patch.merge_key, live)
        .iter()
        .copied()
        .zip(live.iter().copied())
        .collect();
    // Maps are deleted before the list is put in order, and scalars after.
    merged.retain(|(key, _)| patch.merge_key.is_none() || !is_deleted(*key));

    let kept = KeyIndex::new(
        arena,
        arena.alloc_slice_fill_iter(merged.iter().map(|(key, _)| *key)),
    );
    for (key, item_patch) in patch.upserts {
        let just_added = merged
            .len()
            .checked_sub(1)
            .filter(|_| merged.last().is_some_and(|(last, _)| last == key));
        match (
            kept.first(*key)
                .or(just_added)
                .and_then(|at| merged.get_mut(at)),
            item_patch,
        ) {
            (Some((_, item)), Patch::Set(duplicate)) => *item = overlay(arena, *item, *duplicate),
            (Some((_, item)), _) => {
                *item = apply(arena, Dialect::Strategic, Some(*item), item_patch).unwrap_or(*item)
            }
            (None, Patch::Set(item)) => merged.push((*key, *item)),
            (None, _) => {}
        }
    }

    if patch.merge_key.is_none() && !patch.upserts.is_empty() {
        let members = KeyIndex::new(
            arena,
            arena.alloc_slice_fill_iter(merged.iter().map(|(key, _)| *key)),
        );
        let mut at = 0..;
        merged.retain(|(key, _)| members.first(*key) == at.next());
    }

    let mut list = Rebuild::new(arena, live);
    let ordered = in_order(arena, merged, patch.order, live.len());
    ordered
        .into_iter()
        .filter(|(key, _)| !is_deleted(*key))
        .for_each(|(_, item)| list.push(item));
    list.finish()
}

/// A second item with the same key is merged into the first.
fn overlay<'a>(arena: &'a Arena, under: Value<'a>, over: Value<'a>) -> Value<'a> {
    if !under.is_map() || !over.is_map() {
        return over;
    }
    let entries = zip(under, over).filter_map(|(key, under, over)| match (under, over) {
        (_, Some(Value::Null)) => None,
        (Some(under), Some(over)) => Some((key, overlay(arena, under, over))),
        _ => Some((key, under.or(over)?)),
    });
    Value::Map(arena.alloc_slice_copy(&entries.collect::<Vec<_>>()))
}

type Keyed<'a> = (Value<'a>, Value<'a>);

/// The manifest's items come in its order. An item that only live has goes before the first of them that it stood
/// before. The server edits the live list in place, so new items that fill the room left by deleted ones count as
/// having stood there.
fn in_order<'a>(
    arena: &'a Arena,
    merged: Vec<Keyed<'a>>,
    order: &'a [Value<'a>],
    live_len: usize,
) -> Vec<Keyed<'a>> {
    let stood = KeyIndex::new(
        arena,
        arena.alloc_slice_fill_iter(merged.iter().take(live_len).map(|(key, _)| *key)),
    );
    let wanted = KeyIndex::new(arena, order);
    let (mut ours, mut theirs): (Vec<_>, Vec<_>) = merged
        .into_iter()
        .partition(|(key, _)| wanted.first(*key).is_some());
    ours.sort_by_cached_key(|(key, _)| wanted.first(*key));
    theirs.sort_by_cached_key(|(key, _)| stood.first(*key));

    let mut ordered = Vec::with_capacity(ours.len() + theirs.len());
    let mut theirs = theirs.into_iter().peekable();
    for item in ours {
        let place = stood.first(item.0);
        while let Some(earlier) =
            theirs.next_if(|(key, _)| place.is_some() && stood.first(*key) < place)
        {
            ordered.push(earlier);
        }
        ordered.push(item);
    }
    ordered.extend(theirs);
    ordered
}
