//! Tells which item of one version of a list is which item of another.
//!
//! Items match by key. In a list without keys they match by `name` if each has its own, and else by
//! value. What is then left matches by position, so that an edited item shows as an edit.

mod by_key;
mod by_position;
mod similarity;

use crate::model::path::Step;
use crate::model::schema::Type;
use crate::model::value::{Arena, KeyIndex, Value};

/// An item that is in one version of the list or in both.
#[derive(Debug, Clone, Copy)]
pub struct Aligned<'a> {
    pub step: Step<'a>,
    pub live: Option<Value<'a>>,
    pub next: Option<Value<'a>>,
    /// It is one of the fewest items that must move to give the new order.
    pub moved: bool,
}

/// The items of the next list in order. An item that only the live list has comes after its
/// predecessors there.
pub fn align<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    live: &'a [Value<'a>],
    next: &'a [Value<'a>],
) -> Vec<Aligned<'a>> {
    let matching = match_items(arena, ty, live, next);
    let aligned = |in_live: Option<usize>, in_next: Option<usize>, moved| {
        let live = in_live.and_then(|index| live.get(index).copied());
        let next = in_next.and_then(|index| next.get(index).copied());
        let id = ty.id(arena, next.or(live).unwrap_or(Value::Null));
        Aligned {
            step: Step::Item {
                id,
                live: in_live,
                next: in_next,
            },
            live,
            next,
            moved,
        }
    };

    let mut items = Vec::with_capacity(live.len().max(next.len()));
    let mut removed = (0..live.len())
        .filter(|index| matching.is_free_in_live(*index))
        .peekable();
    for (index, partner) in matching.partners.iter().enumerate() {
        let Some(partner) = partner else {
            items.push(aligned(None, Some(index), false));
            continue;
        };
        if !partner.moved {
            while let Some(gone) = removed.next_if(|gone| *gone < partner.live) {
                items.push(aligned(Some(gone), None, false));
            }
        }
        items.push(aligned(Some(partner.live), Some(index), partner.moved));
    }
    for gone in removed {
        items.push(aligned(Some(gone), None, false));
    }
    items
}

fn match_items<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    live: &'a [Value<'a>],
    next: &'a [Value<'a>],
) -> Matching {
    let mut matching = Matching {
        partners: vec![None; next.len()],
        is_taken: vec![false; live.len()],
    };
    if ty.is_associative() {
        matching.by_key(arena, ty.keys(arena, live), ty.keys(arena, next));
        return matching;
    }
    if let Some(live_names) = distinct_names(arena, live)
        && let Some(next_names) = distinct_names(arena, next)
    {
        matching.by_key(arena, live_names, next_names);
    } else {
        let next_keys = similarity::with_edits_undone(arena, live, next);
        matching.by_key(arena, ty.keys(arena, live), next_keys);
    }
    matching.by_position(live, next);
    matching
}

/// The `name` of each item, if all have one and no two are the same.
fn distinct_names<'a>(arena: &'a Arena, items: &'a [Value<'a>]) -> Option<&'a [Value<'a>]> {
    if items
        .iter()
        .any(|item| item.field("name").as_str().is_none())
    {
        return None;
    }
    let names = &*arena.alloc_slice_fill_iter(items.iter().map(|item| item.field("name")));
    match KeyIndex::new(arena, names).first_repeat() {
        Some(_) => None,
        None => Some(names),
    }
}

/// The indices that one item has in the two lists.
#[derive(Clone, Copy)]
struct Indices {
    live: usize,
    next: usize,
}

/// The live item that an item of the next list is matched with.
#[derive(Clone, Copy)]
struct Partner {
    live: usize,
    moved: bool,
}

struct Matching {
    /// One for each item of the next list.
    partners: Vec<Option<Partner>>,
    /// One for each item of the live list.
    is_taken: Vec<bool>,
}

impl Matching {
    fn is_free_in_live(&self, index: usize) -> bool {
        self.is_taken.get(index) == Some(&false)
    }

    fn is_free_in_next(&self, index: usize) -> bool {
        matches!(self.partners.get(index), Some(None))
    }

    fn pair_in_order(&mut self, indices: Indices) {
        self.pair(
            indices.next,
            Partner {
                live: indices.live,
                moved: false,
            },
        );
    }

    fn pair_as_moved(&mut self, indices: Indices) {
        self.pair(
            indices.next,
            Partner {
                live: indices.live,
                moved: true,
            },
        );
    }

    /// Matches two items, unless either is matched already.
    fn pair(&mut self, next: usize, partner: Partner) {
        if let Some(is_taken @ false) = self.is_taken.get_mut(partner.live)
            && let Some(slot @ None) = self.partners.get_mut(next)
        {
            *is_taken = true;
            *slot = Some(partner);
        }
    }
}
