//! Two walks over two versions of an object, steered by what covers a node.

use crate::Op;
use crate::model::align::{Aligned, align};
use crate::model::difference::Difference;
use crate::model::path::{Id, Path, Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Rebuild, Value, zip};

/// One place in both versions.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub ty: Type<'a>,
    pub live: Option<Value<'a>>,
    pub next: Option<Value<'a>>,
}

impl<'a> Versions<'a> {
    pub fn root(ty: Type<'a>, live: Value<'a>, next: Value<'a>) -> Self {
        Self {
            ty,
            live: Some(live),
            next: Some(next),
        }
    }

    /// The value on one side, or null where that side has none.
    pub fn on(&self, side: Side) -> Value<'a> {
        let value = match side {
            Side::Live => self.live,
            Side::Next => self.next,
        };
        value.unwrap_or(Value::Null)
    }

    pub fn is_shared(&self) -> bool {
        self.live
            .zip(self.next)
            .is_some_and(|(live, next)| live.same(next))
    }

    /// Whether both versions have a map or a list here.
    pub fn both_are_containers(&self) -> bool {
        let is_container = |value: Value<'a>| value.is_map() || value.is_list();
        self.live.is_some_and(is_container) && self.next.is_some_and(is_container)
    }

    /// Builds the next version of a map again from what `change` gives for each key.
    fn rebuild_map(
        &self,
        arena: &'a Arena,
        mut change: impl FnMut(Step<'a>, Self) -> Option<Value<'a>>,
    ) -> Value<'a> {
        let next = self.next.unwrap_or_default();
        let mut map = Rebuild::new(arena, next.entries());
        for (key, live, next) in zip(self.live.unwrap_or_default(), next) {
            let child = change(
                Step::Field(key),
                Self {
                    ty: self.ty.field(key),
                    live,
                    next,
                },
            );
            child.into_iter().for_each(|child| map.push((key, child)));
        }
        Value::Map(map.finish())
    }

    fn items(&self, arena: &'a Arena) -> Vec<Aligned<'a>> {
        align(
            arena,
            self.ty,
            self.live.unwrap_or_default().items(),
            self.next.unwrap_or_default().items(),
        )
    }

    fn item(&self, item: &Aligned<'a>) -> Self {
        Self {
            ty: self.ty.item(),
            live: item.live,
            next: item.next,
        }
    }
}

pub trait Cover<'a>: Sized {
    type Why;

    /// `None` where nothing in the child can be covered.
    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self>;

    fn covers(&self, node: &Versions<'a>) -> Option<Self::Why>;

    /// Whether two items that only their place makes a pair are selected by their content, and only one of them.
    fn tells_apart(&self, _step: Step<'a>, _live: Value<'a>, _next: Value<'a>) -> bool {
        false
    }
}

/// The next version with live's value back wherever that is covered, and the differences that this undid.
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
    (walk.node(cover, root).unwrap_or_default(), walk.undone)
}

struct Restore<'a, Why> {
    arena: &'a Arena,
    path: Path<'a>,
    undone: Vec<(Difference<'a>, Why)>,
}

impl<'a, Why> Restore<'a, Why> {
    fn node<C: Cover<'a, Why = Why>>(
        &mut self,
        cover: &C,
        node: Versions<'a>,
    ) -> Option<Value<'a>> {
        if let Some(why) = cover.covers(&node) {
            if node.live != node.next {
                self.undone
                    .push((Difference::new(&self.path, node.live, node.next), why));
            }
            return node.live;
        }
        let (live, next) = (node.live.unwrap_or_default(), node.next.unwrap_or_default());
        let both = |is: fn(Value<'a>) -> bool| {
            [live, next]
                .into_iter()
                .all(|side| is(side) || side.is_null())
        };
        let item = if let Some(Step::Item { id, .. }) = self.path.last() {
            Some(*id)
        } else {
            None
        };
        // Part of an item cannot be kept, or kept out, without the item.
        let lone_item = item.is_some() && (node.live.is_none() || node.next.is_none());
        if lone_item || !(both(Value::is_map) || both(Value::is_list)) {
            return node.next;
        }

        let undone_before = self.undone.len();
        let kept = match both(Value::is_map) {
            true => node.rebuild_map(self.arena, |step, child| {
                self.child(cover, &node, step, child)
            }),
            false => self.list(cover, &node),
        };
        // An item that takes another's place under a new name is not the one whose values were to be kept.
        if item == Some(Id::Position) && kept.field("name") != live.field("name") {
            self.undone.truncate(undone_before);
        }
        match kept {
            _ if self.undone.len() == undone_before => node.next,
            Value::Map([]) | Value::List([]) if live.is_null() => node.live,
            _ => Some(kept),
        }
    }

    fn child<C: Cover<'a, Why = Why>>(
        &mut self,
        cover: &C,
        parent: &Versions<'a>,
        step: Step<'a>,
        child: Versions<'a>,
    ) -> Option<Value<'a>> {
        let Some(inner) = (!child.is_shared())
            .then(|| cover.step(parent, step, &child))
            .flatten()
        else {
            return child.next;
        };
        self.path.push(step);
        let kept = self.node(&inner, child);
        self.path.pop();
        kept
    }

    fn list<C: Cover<'a, Why = Why>>(&mut self, cover: &C, node: &Versions<'a>) -> Value<'a> {
        // Each item goes with the live index of the last that stands where live has it.
        let (mut kept, mut moved_back, mut after) = (Vec::new(), Vec::new(), 0);
        for item in node
            .items(self.arena)
            .into_iter()
            .flat_map(|item| apart(cover, item))
            .flatten()
        {
            let place = item.step.index(Side::Live).map(|at| at + 1);
            let covered = || {
                cover
                    .step(node, item.step, &node.item(&item))?
                    .covers(&node.item(&item))
            };
            let value = self.child(cover, node, item.step, node.item(&item));
            if let Some((why, place)) = item.moved.then(covered).flatten().zip(place) {
                self.undone.push((
                    Difference {
                        op: Op::Move,
                        path: [self.path.as_slice(), &[item.step]].concat(),
                    },
                    why,
                ));
                moved_back.extend(value.map(|value| (place, value)));
            } else {
                after = place.filter(|_| !item.moved).unwrap_or(after);
                kept.extend(value.map(|value| (after, value)));
            }
        }
        kept.append(&mut moved_back);
        kept.sort_by_cached_key(|(place, _)| *place);
        Value::list(self.arena, kept.into_iter().map(|(_, value)| value))
    }
}

/// An item, or the removal and the addition that it really is.
fn apart<'a>(cover: &impl Cover<'a>, item: Aligned<'a>) -> [Option<Aligned<'a>>; 2] {
    let (
        Step::Item {
            id: id @ Id::Position,
            live,
            next,
        },
        Some(old),
        Some(new),
    ) = (item.step, item.live, item.next)
    else {
        return [Some(item), None];
    };
    let same_name = old.get("name").is_some() && old.get("name") == new.get("name");
    if item.moved || same_name || old == new || !cover.tells_apart(item.step, old, new) {
        return [Some(item), None];
    }
    let removal = Aligned {
        step: Step::Item {
            id,
            live,
            next: None,
        },
        next: None,
        ..item
    };
    [
        Some(removal),
        Some(Aligned {
            step: Step::Item {
                id,
                live: None,
                next,
            },
            live: None,
            ..item
        }),
    ]
}

/// The next version with each covered node of it replaced or dropped, whether it differs from live or not.
pub fn rewrite<'a, C: Cover<'a>>(
    arena: &'a Arena,
    cover: &C,
    node: Versions<'a>,
    path: &mut Path<'a>,
    change: &mut dyn FnMut(&[Step<'a>], Versions<'a>) -> Option<Value<'a>>,
) -> Option<Value<'a>> {
    let next = node.next?;
    if cover.covers(&node).is_some() {
        return change(path, node);
    }
    let mut visit = |step, child: Versions<'a>| {
        let Some(inner) = child.next.and_then(|_| cover.step(&node, step, &child)) else {
            return child.next;
        };
        path.push(step);
        let rewritten = rewrite(arena, &inner, child, path, change);
        path.pop();
        rewritten
    };
    Some(match next {
        Value::Map(_) => node.rebuild_map(arena, visit),
        Value::List(_) => {
            let mut items = node
                .items(arena)
                .into_iter()
                .filter(|item| item.next.is_some());
            next.map_items(arena, |_, _| {
                items
                    .next()
                    .and_then(|item| visit(item.step, node.item(&item)))
            })
        }
        _ => next,
    })
}
