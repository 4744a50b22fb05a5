//! Which item of one list is which item of another.

use crate::model::path::Step;
use crate::model::schema::Type;
use crate::model::value::{Arena, KeyIndex, Value, zip};

/// An item on one side or on both.
#[derive(Debug, Clone, Copy)]
pub struct Aligned<'a> {
    pub step: Step<'a>,
    pub live: Option<Value<'a>>,
    pub next: Option<Value<'a>>,
    /// It is one of the fewest items that must move to give the new order.
    pub moved: bool,
}

/// The items of the next list in order, with those that only live has after their predecessors there.
///
/// Items match by key. In a list without keys they match by `name` if each has its own, else by value, and what is
/// left matches by place, so that an edited item shows as an edit.
pub fn align<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    live: &'a [Value<'a>],
    next: &'a [Value<'a>],
) -> Vec<Aligned<'a>> {
    let by_name = (!ty.is_associative())
        .then(|| names(arena, live).zip(names(arena, next)))
        .flatten();
    let (live_keys, next_keys) =
        by_name.unwrap_or_else(|| (ty.keys(arena, live), ty.keys(arena, next)));
    let next_keys = if by_name.is_none() && !ty.is_associative() {
        as_their_likes(arena, live, next)
    } else {
        next_keys
    };
    let mut matches = Matches {
        of_next: vec![None; next.len()],
        taken: vec![false; live.len()],
    };
    matches.by_key(arena, live_keys, next_keys);
    if !ty.is_associative() {
        matches.by_place(live, next);
    }

    let aligned = |at_live: Option<usize>, at_next: Option<usize>, moved| {
        let (live, next) = (
            at_live.and_then(|at| live.get(at).copied()),
            at_next.and_then(|at| next.get(at).copied()),
        );
        let id = ty.id(arena, next.or(live).unwrap_or_default());
        Aligned {
            step: Step::Item {
                id,
                live: at_live,
                next: at_next,
            },
            live,
            next,
            moved,
        }
    };
    let mut out = Vec::with_capacity(live.len().max(next.len()));
    let mut removed = matches.unmatched_live(0..live.len()).peekable();
    for (at, matched) in matches.of_next.iter().enumerate() {
        while let Some(gone) =
            removed.next_if(|gone| matched.is_some_and(|(to, moved)| !moved && *gone < to))
        {
            out.push(aligned(Some(gone), None, false));
        }
        out.push(aligned(
            matched.map(|(to, _)| to),
            Some(at),
            matched.is_some_and(|(_, moved)| moved),
        ));
    }
    out.extend(removed.map(|gone| aligned(Some(gone), None, false)));
    out
}

fn names<'a>(arena: &'a Arena, items: &'a [Value<'a>]) -> Option<&'a [Value<'a>]> {
    let named = items
        .iter()
        .all(|item| item.field("name").as_str().is_some());
    let names = named
        .then(|| &*arena.alloc_slice_fill_iter(items.iter().map(|item| item.field("name"))))?;
    KeyIndex::new(arena, names)
        .first_repeat()
        .is_none()
        .then_some(names)
}

/// The next list with each edited map standing as the live one that it is clearly likest, so that the two match
/// even if they moved. Only short lists are tried.
fn as_their_likes<'a>(
    arena: &'a Arena,
    live: &'a [Value<'a>],
    next: &'a [Value<'a>],
) -> &'a [Value<'a>] {
    if live.len().max(next.len()) > Matches::WINDOW {
        return next;
    }
    let edited = |items: &[Value<'a>], others: &[Value<'a>]| -> Vec<_> {
        items
            .iter()
            .filter(|item| item.is_map() && !others.contains(item))
            .copied()
            .collect()
    };
    let (gone, new) = (edited(live, next), edited(next, live));
    let likest = |item: Value<'a>, others: &[Value<'a>]| {
        let most = others
            .iter()
            .map(|other| likeness(item, *other))
            .max()
            .filter(|most| *most > 1)?;
        let mut best = others
            .iter()
            .filter(|other| likeness(item, **other) == most);
        best.next().filter(|_| best.next().is_none()).copied()
    };
    let like = |item: &Value<'a>| {
        likest(*item, &gone)
            .filter(|old| likest(*old, &new) == Some(*item))
            .unwrap_or(*item)
    };
    arena.alloc_slice_fill_iter(next.iter().map(like))
}

struct Matches {
    /// For each item of the next list, its index in live and whether it moved.
    of_next: Vec<Option<(usize, bool)>>,
    taken: Vec<bool>,
}

impl Matches {
    /// Equal keys are tried in every combination only up to this many, which keeps long lists of repeats linear.
    const COMBINATIONS: usize = 16;
    /// The most items that one edited item is compared with.
    const WINDOW: usize = 16;

    fn pair(&mut self, live: usize, next: usize, moved: bool) {
        if let (Some(taken @ false), Some(slot @ None)) =
            (self.taken.get_mut(live), self.of_next.get_mut(next))
        {
            (*taken, *slot) = (true, Some((live, moved)));
        }
    }

    fn unmatched_live(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        range.filter(|at| self.taken.get(*at) == Some(&false))
    }

    fn by_key<'a>(&mut self, arena: &'a Arena, live: &'a [Value<'a>], next: &'a [Value<'a>]) {
        let head = live.iter().zip(next).take_while(|(a, b)| a == b).count();
        let (live, next) = (
            live.get(head..).unwrap_or_default(),
            next.get(head..).unwrap_or_default(),
        );
        let tail = live
            .iter()
            .rev()
            .zip(next.iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let (live, next) = (
            live.split_at(live.len() - tail).0,
            next.split_at(next.len() - tail).0,
        );
        (0..head).for_each(|at| self.pair(at, at, false));
        (0..tail).for_each(|at| self.pair(head + live.len() + at, head + next.len() + at, false));

        let (live, next) = (KeyIndex::new(arena, live), KeyIndex::new(arena, next));
        let mut candidates = Vec::new();
        for (_, key) in next
            .keys()
            .iter()
            .enumerate()
            .filter(|(at, key)| next.first(**key) == Some(*at))
        {
            let (from, to): (Vec<_>, Vec<_>) = (live.all(*key).collect(), next.all(*key).collect());
            match from.len() {
                ..=Self::COMBINATIONS => candidates.extend(
                    to.iter()
                        .flat_map(|to| from.iter().map(|from| (*to, *from))),
                ),
                _ => candidates.extend(to.into_iter().zip(from)),
            }
        }
        candidates.sort_by_cached_key(|&(to, from)| (to, std::cmp::Reverse(from)));
        longest_rising(&candidates)
            .into_iter()
            .for_each(|(to, from)| self.pair(head + from, head + to, false));
        candidates
            .into_iter()
            .for_each(|(to, from)| self.pair(head + from, head + to, true));
    }

    fn by_place(&mut self, live: &[Value<'_>], next: &[Value<'_>]) {
        let stays = |(at, matched): (usize, &Option<_>)| {
            matched.and_then(|(to, moved): (_, bool)| (!moved).then_some((to, at)))
        };
        let anchors: Vec<_> = self
            .of_next
            .iter()
            .enumerate()
            .filter_map(stays)
            .chain([(live.len(), next.len())])
            .collect();
        let mut from = (0, 0);
        for until in anchors {
            let gone: Vec<_> = self.unmatched_live(from.0..until.0).collect();
            let new: Vec<_> = (from.1..until.1)
                .filter(|at| self.of_next.get(*at) == Some(&None))
                .collect();
            let alike = |gone: usize, new: usize| {
                live.get(gone)
                    .zip(next.get(new))
                    .map_or(0, |(a, b)| likeness(*a, *b))
            };
            if gone.len() <= new.len() {
                Self::closest(&gone, &new, alike)
                    .for_each(|(gone, new)| self.pair(gone, new, false));
            } else {
                Self::closest(&new, &gone, |new, gone| alike(gone, new))
                    .for_each(|(new, gone)| self.pair(gone, new, false));
            }
            from = (until.0 + 1, until.1 + 1);
        }
    }

    /// Gives each of the fewer items the likest of the others, keeping the order.
    fn closest(
        fewer: &[usize],
        more: &[usize],
        likeness: impl Fn(usize, usize) -> usize,
    ) -> impl Iterator<Item = (usize, usize)> {
        let (mut rest, mut spare) = (more, more.len() - fewer.len());
        fewer.iter().filter_map(move |&one| {
            let window = rest.iter().take(spare.min(Self::WINDOW) + 1).enumerate();
            let (skipped, &other) = window.rev().max_by_key(|(_, other)| {
                if spare == 0 {
                    0
                } else {
                    likeness(one, **other)
                }
            })?;
            (rest, spare) = (rest.get(skipped + 1..)?, spare - skipped);
            Some((one, other))
        })
    }
}

fn likeness(a: Value<'_>, b: Value<'_>) -> usize {
    let shared_start = a
        .text()
        .bytes()
        .zip(b.text().bytes())
        .take_while(|(a, b)| a == b)
        .count();
    // Equal numbers and flags say less about being the same item than equal names do.
    let weight = |value: Value<'_>| {
        if matches!(value, Value::Int(_) | Value::Float(_) | Value::Bool(_)) {
            1
        } else {
            2
        }
    };
    shared_start
        + zip(a, b)
            .filter_map(|(_, a, b)| a.filter(|_| a == b))
            .map(weight)
            .sum::<usize>()
}

/// The longest run of pairs, in order, whose second members rise.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut ends: Vec<(usize, usize)> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, &(_, value)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|(end, _)| *end < value);
        previous.push(
            length
                .checked_sub(1)
                .and_then(|shorter| ends.get(shorter))
                .map(|(_, at)| *at),
        );
        match ends.get_mut(length) {
            Some(end) => *end = (value, at),
            None => ends.push((value, at)),
        }
    }
    let chain = std::iter::successors(ends.last().map(|(_, at)| *at), |at| {
        previous.get(*at).copied().flatten()
    });
    chain.filter_map(|at| pairs.get(at).copied()).collect()
}
