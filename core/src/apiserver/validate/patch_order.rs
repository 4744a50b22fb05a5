//! A strategic merge patch that cannot be made or applied, because a list has one key twice with
//! another between them.
//!
//! The patch holds the changed items with equal keys side by side, and `$setElementOrder` holds
//! the manifest's order. `validatePatchWithSetOrderList` wants the first to fit into the second.

use crate::model::value::{Arena, KeyIndex, Value};

/// Whether the patch from a live list to the manifest's is sure to be refused.
pub fn is_refused<'a>(
    arena: &'a Arena,
    merge_key: &str,
    wanted: &'a [Value<'a>],
    live: &'a [Value<'a>],
) -> bool {
    // A list that live lacks is sent whole.
    if live.is_empty() {
        return false;
    }
    let index = |items: &'a [Value<'a>]| {
        let keys = arena.alloc_slice_fill_iter(items.iter().map(|item| item.field(merge_key)));
        KeyIndex::new(arena, keys)
    };
    let (wanted_keys, live_keys) = (index(wanted), index(live));
    let mut order = wanted_keys.keys().iter();
    for (position, key) in wanted_keys.keys().iter().enumerate() {
        if wanted_keys.first(*key) != Some(position) {
            continue;
        }
        let (twins, live_twins) = (
            with_key(wanted, &wanted_keys, *key),
            with_key(live, &live_keys, *key),
        );
        for _ in 0..surely_changed(&twins, &live_twins) {
            if !order.any(|next| next == key) {
                return true;
            }
        }
    }
    false
}

fn with_key<'a>(items: &[Value<'a>], keys: &KeyIndex<'a>, key: Value<'a>) -> Vec<Value<'a>> {
    keys.all(key)
        .filter_map(|position| items.get(position).copied())
        .collect()
}

/// How many of the items with one key are in the patch, however kubectl pairs them with live's.
fn surely_changed(wanted: &[Value<'_>], live: &[Value<'_>]) -> usize {
    /// Comparing every pair takes quadratic time.
    const MOST_COMPARED: usize = 16;
    let unpaired = wanted.len().saturating_sub(live.len());
    if live.len() > MOST_COMPARED {
        return unpaired;
    }
    let is_new = |item: &&Value<'_>| live.iter().all(|old| sets_a_string_anew(**item, *old));
    wanted.iter().filter(is_new).count().max(unpaired)
}

fn sets_a_string_anew(item: Value<'_>, old: Value<'_>) -> bool {
    let mut fields = item.entries().iter();
    fields.any(|(name, value)| value.as_str().is_some() && !old.field(name).same(*value))
}
