//! The manifest laid over live, by list and map type. See `mergingWalker` in structured-merge-diff.

use crate::model::schema::{Shape, Type};
use crate::model::value::{Arena, KeyIndex, Rebuild, Value, zip};

pub struct Merged<'a> {
    pub object: Value<'a>,
    /// A list that was merged had two live items with one key.
    pub met_duplicates: bool,
}

pub fn merge<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    live: Value<'a>,
    manifest: Value<'a>,
) -> Merged<'a> {
    let mut merger = Merger {
        arena,
        met_duplicates: false,
    };
    let object = merger.value(ty, live, manifest);
    Merged {
        object,
        met_duplicates: merger.met_duplicates,
    }
}

struct Merger<'a> {
    arena: &'a Arena,
    met_duplicates: bool,
}

impl<'a> Merger<'a> {
    fn value(&mut self, ty: Type<'a>, live: Value<'a>, wanted: Value<'a>) -> Value<'a> {
        let merges = !ty.is_atomic(live) && !live.is_zero();
        match (live, wanted) {
            (Value::Map(_), Value::Map(_)) if merges => self.map(ty, live, wanted),
            (Value::List(live), Value::List(wanted)) if merges => {
                Value::List(self.list(ty, live, wanted))
            }
            // A null over a container that merges counts as an empty container.
            (_, Value::Null) if merges && ty.shape() != Shape::Any => live,
            // Live's own value is returned, so that later steps see at once that it is unchanged.
            _ if live == wanted => live,
            _ => wanted,
        }
    }

    fn map(&mut self, ty: Type<'a>, live: Value<'a>, wanted: Value<'a>) -> Value<'a> {
        let mut map = Rebuild::new(self.arena, live.entries());
        for (key, live, wanted) in zip(live, wanted) {
            let value = match (live, wanted) {
                (Some(live @ (Value::Map(_) | Value::List(_))), Some(wanted)) => {
                    self.value(ty.field(key), live, wanted)
                }
                (_, Some(value)) | (Some(value), None) => value,
                (None, None) => continue,
            };
            map.push((key, value));
        }
        Value::map(map.finish())
    }

    /// The manifest's items come in its order. An item that only live has keeps its place among
    /// the shared items that are not reordered. See `visitListItems`.
    fn list(
        &mut self,
        ty: Type<'a>,
        live: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
    ) -> &'a [Value<'a>] {
        let arena = self.arena;
        let live_keys = KeyIndex::new(arena, ty.keys(arena, live));
        let wanted_keys = KeyIndex::new(arena, ty.keys(arena, wanted));
        self.met_duplicates |= live_keys.first_repeat().is_some();

        let mut list = Rebuild::new(arena, live);
        // These are the keys that both lists have and that are still to come, in the new order.
        let is_in_live = |key: &&Value<'a>| live_keys.first(**key).is_some();
        let mut shared = wanted_keys.keys().iter().filter(is_in_live).peekable();
        let (mut at_live, mut at_wanted) = (0, 0);
        while at_live < live.len() || at_wanted < wanted.len() {
            let wanted_key = wanted_keys.keys().get(at_wanted);
            if let (Some(key), Some(item)) = (live_keys.keys().get(at_live), live.get(at_live)) {
                let Some(place_in_wanted) = wanted_keys.first(*key) else {
                    list.push(*item);
                    at_live += 1;
                    continue;
                };
                let is_next = wanted_key == Some(key);
                // An item that the manifest moves is passed over here, and merged in its turn.
                let is_moved = !is_next && shared.peek().is_some_and(|next| *next != key);
                if is_moved {
                    at_live += 1;
                    continue;
                }
                if is_next || place_in_wanted < at_wanted {
                    at_live += 1;
                }
            }
            if let (Some(key), Some(item)) = (wanted_key, wanted.get(at_wanted)) {
                // Where live has a key twice, the manifest's item replaces both.
                let mut namesakes = live_keys.all(*key).filter_map(|at| live.get(at));
                list.push(match (namesakes.next(), namesakes.next()) {
                    (Some(only), None) => self.value(ty.item(), *only, *item),
                    _ => *item,
                });
                shared.next_if(|next| *next == key);
                at_wanted += 1;
            }
        }
        list.finish()
    }
}
