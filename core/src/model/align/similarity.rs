//! Recognises an edited item in a list without keys by how much of it is the same.

use crate::model::value::{Arena, Value, zip};

/// The most items that one edited item is compared with.
pub const MAX_COMPARED: usize = 16;

/// A score for two strings by the start that they share, or for two maps by their equal fields.
pub fn similarity(a: Value<'_>, b: Value<'_>) -> usize {
    let mut score = a
        .text()
        .bytes()
        .zip(b.text().bytes())
        .take_while(|(a, b)| a == b)
        .count();
    for (_, in_a, in_b) in zip(a, b) {
        if in_a == in_b {
            // Equal numbers and booleans say less about being the same item than equal names do.
            score += match in_a {
                Some(Value::Int(_) | Value::Float(_) | Value::Bool(_)) => 1,
                _ => 2,
            };
        }
    }
    score
}

/// The next list, with each edited map replaced by the live one that it clearly came from. The two
/// then match by value even if the item moved. Only short lists are tried.
pub fn with_edits_undone<'a>(
    arena: &'a Arena,
    live: &'a [Value<'a>],
    next: &'a [Value<'a>],
) -> &'a [Value<'a>] {
    if live.len().max(next.len()) > MAX_COMPARED {
        return next;
    }
    let removed = maps_missing_from(live, next);
    let added = maps_missing_from(next, live);
    arena.alloc_slice_fill_iter(next.iter().map(|&item| match most_similar(item, &removed) {
        // Each must be the other's best match.
        Some(original) if most_similar(original, &added) == Some(item) => original,
        _ => item,
    }))
}

fn maps_missing_from<'a>(items: &[Value<'a>], others: &[Value<'a>]) -> Vec<Value<'a>> {
    items
        .iter()
        .filter(|item| item.is_map() && !others.contains(item))
        .copied()
        .collect()
}

/// The one candidate that is more similar than all others. One equal number is not enough.
fn most_similar<'a>(item: Value<'a>, candidates: &[Value<'a>]) -> Option<Value<'a>> {
    let mut best = None;
    let mut best_score = 1;
    for &candidate in candidates {
        let score = similarity(item, candidate);
        if score > best_score {
            best = Some(candidate);
            best_score = score;
        } else if score == best_score {
            best = None;
        }
    }
    best
}
