//! Matches what is left of a list without keys: a removed item with an added one that lies between
//! the same two neighbours.

use super::similarity::{MAX_COMPARED, similarity};
use super::{Indices, Matching};
use crate::model::value::Value;

impl Matching {
    pub(super) fn by_position(&mut self, live: &[Value<'_>], next: &[Value<'_>]) {
        // The items that stay in order cut both lists into gaps. So does the end of the lists.
        let mut gap_ends = Vec::new();
        for (index, partner) in self.partners.iter().enumerate() {
            if let Some(partner) = partner
                && !partner.moved
            {
                gap_ends.push(Indices {
                    live: partner.live,
                    next: index,
                });
            }
        }
        gap_ends.push(Indices {
            live: live.len(),
            next: next.len(),
        });

        let score = |in_live: usize, in_next: usize| match (live.get(in_live), next.get(in_next)) {
            (Some(a), Some(b)) => similarity(*a, *b),
            _ => 0,
        };
        let mut start = Indices { live: 0, next: 0 };
        for end in gap_ends {
            let removed: Vec<_> = (start.live..end.live)
                .filter(|index| self.is_free_in_live(*index))
                .collect();
            let added: Vec<_> = (start.next..end.next)
                .filter(|index| self.is_free_in_next(*index))
                .collect();
            if removed.len() <= added.len() {
                let chosen = choose_in_order(&removed, &added, score);
                for (live, next) in removed.into_iter().zip(chosen) {
                    self.pair_in_order(Indices { live, next });
                }
            } else {
                let chosen = choose_in_order(&added, &removed, |next, live| score(live, next));
                for (next, live) in added.into_iter().zip(chosen) {
                    self.pair_in_order(Indices { live, next });
                }
            }
            start = Indices {
                live: end.live + 1,
                next: end.next + 1,
            };
        }
    }
}

/// Chooses for each of the `fewer` items the most similar of the `more`, keeping the order and
/// leaving enough for the rest. Of equally similar items the first wins.
fn choose_in_order(
    fewer: &[usize],
    more: &[usize],
    score: impl Fn(usize, usize) -> usize,
) -> Vec<usize> {
    let mut chosen = Vec::with_capacity(fewer.len());
    let mut unchosen = more.iter().copied();
    let mut spare = more.len() - fewer.len();
    for &item in fewer {
        let mut skipped = 0;
        if spare > 0 {
            let mut best = 0;
            for (offset, other) in unchosen
                .clone()
                .take(spare.min(MAX_COMPARED) + 1)
                .enumerate()
            {
                let score = score(item, other);
                if score > best {
                    best = score;
                    skipped = offset;
                }
            }
        }
        chosen.extend(unchosen.nth(skipped));
        spare -= skipped;
    }
    chosen
}
