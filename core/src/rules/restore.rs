//! Puts live values back into a prediction wherever they are covered.

use super::inside_string::restore_keys;
use super::{Cover, Versions};
use crate::model::align::Aligned;
use crate::model::difference::Difference;
use crate::model::path::{Id, Path, Side, Step};
use crate::model::value::{Arena, Value};
use crate::sort::Sort;

/// The next version with the live value back wherever that is covered, and the differences that
/// this undid.
pub fn restore<'a, C: Cover<'a>>(
    arena: &'a Arena,
    cover: &C,
    root: Versions<'a>,
) -> (Value<'a>, Vec<(Difference<'a>, C::Why)>) {
    let mut walk = Restore {
        arena,
        path: Vec::new(),
        undone: Vec::new(),
    };
    let restored = walk.node(cover, root).unwrap_or(Value::Null);
    (restored, walk.undone)
}

struct Restore<'a, C: Cover<'a>> {
    arena: &'a Arena,
    path: Path<'a>,
    undone: Vec<(Difference<'a>, C::Why)>,
}

/// An item of a restored list, with where it belongs.
struct PlacedItem<'a> {
    value: Value<'a>,
    /// It comes after this many items of the live list.
    after: usize,
}

impl<'a, C: Cover<'a>> Restore<'a, C> {
    /// The restored node, or `None` if it is to be absent.
    fn node(&mut self, cover: &C, node: Versions<'a>) -> Option<Value<'a>> {
        if let Some(why) = cover.covers(&node) {
            if node.live != node.next {
                self.undone
                    .push((Difference::new(&self.path, node.live, node.next), why));
            }
            return node.live;
        }
        let item_id = match self.path.last() {
            Some(Step::Item { id, .. }) => Some(*id),
            _ => None,
        };
        // Part of an item cannot be restored if the item itself is added or removed.
        if item_id.is_some() && (node.live.is_none() || node.next.is_none()) {
            return node.next;
        }

        let undone_before = self.undone.len();
        let live = node.on(Side::Live);
        let restored = match (live, node.on(Side::Next)) {
            (Value::Map(_) | Value::Null, Value::Map(_) | Value::Null) => node
                .rebuild_map(self.arena, |step, child| {
                    self.child(cover, &node, step, child)
                }),
            (Value::List(_) | Value::Null, Value::List(_) | Value::Null) => self.list(cover, &node),
            (Value::Str(live), Value::Str(next)) if live != next => {
                return self.string(cover, node);
            }
            _ => return node.next,
        };
        // An item that takes another's position under a new name must not get the other's values.
        if item_id == Some(Id::Position) && restored.field("name") != live.field("name") {
            self.undone.truncate(undone_before);
        }
        if self.undone.len() == undone_before {
            return node.next;
        }
        // An added map or list is dropped too, if all of its contents are ignored.
        if live.is_null() && (restored.is_empty_map() || matches!(restored, Value::List([]))) {
            return node.live;
        }
        Some(restored)
    }

    fn string(&mut self, cover: &C, node: Versions<'a>) -> Option<Value<'a>> {
        let Some((restored, why)) = restore_keys(self.arena, cover, &node) else {
            return node.next;
        };
        self.undone
            .push((Difference::new(&self.path, node.live, node.next), why));
        Some(restored.into())
    }

    fn child(
        &mut self,
        cover: &C,
        parent: &Versions<'a>,
        step: Step<'a>,
        child: Versions<'a>,
    ) -> Option<Value<'a>> {
        if child.is_shared() {
            return child.next;
        }
        let Some(inner) = cover.step(parent, step, &child) else {
            return child.next;
        };
        self.path.push(step);
        let restored = self.node(&inner, child);
        self.path.pop();
        restored
    }

    /// Restores each item, and takes a covered item that moved back to its live position.
    fn list(&mut self, cover: &C, list: &Versions<'a>) -> Value<'a> {
        let mut items = Vec::new();
        let mut moved_back = Vec::new();
        // The number of live items up to the last one that has not moved.
        let mut after = 0;
        for item in split_false_pairs(cover, list.items(self.arena)) {
            let versions = list.item(&item);
            let restored = self.child(cover, list, item.step, versions);
            if let Some(index) = item.step.index(Side::Live) {
                if !item.moved {
                    after = index + 1;
                } else if let Some(inner) = cover.step(list, item.step, &versions)
                    && let Some(why) = inner.covers(&versions)
                {
                    self.undone
                        .push((Difference::of_move(&self.path, item.step), why));
                    if let Some(value) = restored {
                        moved_back.push(PlacedItem {
                            value,
                            after: index + 1,
                        });
                    }
                    continue;
                }
            }
            if let Some(value) = restored {
                items.push(PlacedItem { value, after });
            }
        }
        items.append(&mut moved_back);
        items.order_by_key(|item| item.after);
        Value::list(self.arena, items.into_iter().map(|item| item.value))
    }
}

/// Turns each edit that is really one item in the place of another into a removal and an addition.
fn split_false_pairs<'a>(cover: &impl Cover<'a>, items: Vec<Aligned<'a>>) -> Vec<Aligned<'a>> {
    let mut split = Vec::with_capacity(items.len());
    for item in items {
        match item.step {
            Step::Item {
                id: id @ Id::Position,
                live,
                next,
            } if is_false_pair(cover, item) => {
                let removal = Step::Item {
                    id,
                    live,
                    next: None,
                };
                let addition = Step::Item {
                    id,
                    live: None,
                    next,
                };
                split.push(Aligned {
                    step: removal,
                    next: None,
                    ..item
                });
                split.push(Aligned {
                    step: addition,
                    live: None,
                    ..item
                });
            }
            _ => split.push(item),
        }
    }
    split
}

fn is_false_pair<'a>(cover: &impl Cover<'a>, item: Aligned<'a>) -> bool {
    let (Some(live), Some(next)) = (item.live, item.next) else {
        return false;
    };
    let has_same_name = live.get("name").is_some() && live.get("name") == next.get("name");
    !item.moved && !has_same_name && live != next && cover.tells_apart(item.step, live, next)
}
