//! Matches items with equal keys, so that as few as possible count as moved.

use std::cmp::Reverse;

use super::{Indices, Matching};
use crate::model::value::{Arena, KeyIndex, Value};
use crate::sort::Sort;

/// Items that share a key are tried in every combination only if the live list has at most this
/// many. That keeps the work on a long list of repeats linear.
const MAX_COMBINED: usize = 16;

impl Matching {
    pub(super) fn by_key<'a>(
        &mut self,
        arena: &'a Arena,
        mut live: &'a [Value<'a>],
        mut next: &'a [Value<'a>],
    ) {
        // Two versions of a list usually start and end alike, and those items need no search.
        let mut head = 0;
        while let ([a, live_rest @ ..], [b, next_rest @ ..]) = (live, next)
            && a == b
        {
            self.pair_in_order(Indices {
                live: head,
                next: head,
            });
            (live, next) = (live_rest, next_rest);
            head += 1;
        }
        while let ([live_rest @ .., a], [next_rest @ .., b]) = (live, next)
            && a == b
        {
            (live, next) = (live_rest, next_rest);
            self.pair_in_order(Indices {
                live: head + live.len(),
                next: head + next.len(),
            });
        }

        let mut candidates = with_equal_keys(arena, live, next);
        for candidate in &mut candidates {
            candidate.live += head;
            candidate.next += head;
        }
        // With the candidates of one next item in falling order, a rising run holds one at most.
        candidates.order_by_key(|candidate| (candidate.next, Reverse(candidate.live)));
        for indices in longest_rising_run(&candidates) {
            self.pair_in_order(indices);
        }
        for indices in candidates {
            self.pair_as_moved(indices);
        }
    }
}

fn with_equal_keys<'a>(
    arena: &'a Arena,
    live_keys: &'a [Value<'a>],
    next_keys: &'a [Value<'a>],
) -> Vec<Indices> {
    let live_index = KeyIndex::new(arena, live_keys);
    let next_index = KeyIndex::new(arena, next_keys);
    let mut candidates = Vec::new();
    for (position, &key) in next_keys.iter().enumerate() {
        if next_index.first(key) != Some(position) {
            continue;
        }
        let in_live: Vec<usize> = live_index.all(key).collect();
        if in_live.len() <= MAX_COMBINED {
            for next in next_index.all(key) {
                candidates.extend(in_live.iter().map(|&live| Indices { live, next }));
            }
        } else {
            for (next, live) in next_index.all(key).zip(in_live) {
                candidates.push(Indices { live, next });
            }
        }
    }
    candidates
}

/// The longest subsequence of the candidates whose live indices rise, found by patience sorting.
fn longest_rising_run(candidates: &[Indices]) -> Vec<Indices> {
    /// The last candidate of a run.
    struct RunEnd {
        live: usize,
        position: usize,
    }

    // For each length, the run of that length that ends on the lowest live index.
    let mut ends: Vec<RunEnd> = Vec::new();
    // For each candidate, the position of the one before it in its run.
    let mut predecessors = Vec::with_capacity(candidates.len());
    for (position, candidate) in candidates.iter().enumerate() {
        let length = ends.partition_point(|end| end.live < candidate.live);
        let (shorter_runs, _) = ends.split_at(length);
        predecessors.push(shorter_runs.last().map(|end| end.position));
        let end = RunEnd {
            live: candidate.live,
            position,
        };
        match ends.get_mut(length) {
            Some(slot) => *slot = end,
            None => ends.push(end),
        }
    }

    let mut run = Vec::with_capacity(ends.len());
    let mut cursor = ends.last().map(|end| end.position);
    while let Some(position) = cursor {
        run.extend(candidates.get(position));
        cursor = predecessors.get(position).copied().flatten();
    }
    run
}
