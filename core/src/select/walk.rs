//! Two walks over two versions of an object, steered by what covers a node.

use crate::align::align;
use crate::compare::Difference;
use crate::path::{Id, Path, Step};
use crate::schema::Type;
use crate::value::{Arena, Rebuild, Value, zip};

/// One place in both versions.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub ty: Type<'a>,
    pub live: Option<Value<'a>>,
    pub next: Option<Value<'a>>,
}

impl<'a> Node<'a> {
    pub fn root(ty: Type<'a>, live: Value<'a>, next: Value<'a>) -> Self {
        Self { ty, live: Some(live), next: Some(next) }
    }

    pub fn is_shared(&self) -> bool {
        self.live.zip(self.next).is_some_and(|(live, next)| live.same(next))
    }

    /// Builds the next version again from what `change` gives for each child, as a map or else as a list.
    fn rebuild(
        &self,
        arena: &'a Arena,
        as_map: bool,
        mut change: impl FnMut(Step<'a>, Self) -> Option<Value<'a>>,
    ) -> Value<'a> {
        let (live, next) = (self.live.unwrap_or_default(), self.next.unwrap_or_default());
        if as_map {
            let mut map = Rebuild::new(arena, next.entries());
            for (key, live, next) in zip(live, next) {
                let child = change(Step::Field(key), Self { ty: self.ty.field(key), live, next });
                child.into_iter().for_each(|child| map.push((key, child)));
            }
            return Value::Map(map.finish());
        }
        let mut list = Rebuild::new(arena, next.items());
        for item in align(arena, self.ty, live.items(), next.items()) {
            let child = change(item.step, Self { ty: self.ty.item(), live: item.live, next: item.next });
            child.into_iter().for_each(|child| list.push(child));
        }
        Value::List(list.finish())
    }
}

pub trait Cover<'a>: Sized {
    type Why;

    /// `None` where nothing in the child can be covered.
    fn step(&self, parent: &Node<'a>, step: Step<'a>, child: &Node<'a>) -> Option<Self>;

    fn covers(&self, node: &Node<'a>) -> Option<Self::Why>;
}

/// The next version with live's value back wherever that is covered, and the differences that this undid.
pub fn restore<'a, C: Cover<'a>>(
    arena: &'a Arena,
    cover: &C,
    root: Node<'a>,
) -> (Value<'a>, Vec<(Difference<'a>, C::Why)>) {
    let mut walk = Restore { arena, path: Vec::new(), undone: Vec::new() };
    (walk.node(cover, root).unwrap_or_default(), walk.undone)
}

struct Restore<'a, Why> {
    arena: &'a Arena,
    path: Path<'a>,
    undone: Vec<(Difference<'a>, Why)>,
}

impl<'a, Why> Restore<'a, Why> {
    fn node<C: Cover<'a, Why = Why>>(&mut self, cover: &C, node: Node<'a>) -> Option<Value<'a>> {
        if let Some(why) = cover.covers(&node) {
            if node.live != node.next {
                self.undone.push((Difference::new(&self.path, node.live, node.next), why));
            }
            return node.live;
        }
        let (live, next) = (node.live.unwrap_or_default(), node.next.unwrap_or_default());
        let both = |is: fn(Value<'a>) -> bool| [live, next].into_iter().all(|side| is(side) || side.is_null());
        let item = if let Some(Step::Item { id, .. }) = self.path.last() { Some(*id) } else { None };
        // Part of an item cannot be kept, or kept out, without the item.
        let lone_item = item.is_some() && (node.live.is_none() || node.next.is_none());
        if lone_item || !(both(Value::is_map) || both(Value::is_list)) {
            return node.next;
        }

        let undone_before = self.undone.len();
        let kept = node.rebuild(self.arena, both(Value::is_map), |step, child| {
            let inner = (!child.is_shared()).then(|| cover.step(&node, step, &child)).flatten();
            let Some(inner) = inner else { return child.next };
            self.path.push(step);
            let kept = self.node(&inner, child);
            self.path.pop();
            kept
        });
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
}

/// The next version with each covered node of it replaced or dropped, whether it differs from live or not.
pub fn rewrite<'a, C: Cover<'a>>(
    arena: &'a Arena,
    cover: &C,
    node: Node<'a>,
    path: &mut Path<'a>,
    change: &mut dyn FnMut(&[Step<'a>], Node<'a>) -> Option<Value<'a>>,
) -> Option<Value<'a>> {
    let next = node.next?;
    if cover.covers(&node).is_some() {
        return change(path, node);
    }
    if !next.is_map() && !next.is_list() {
        return Some(next);
    }
    Some(node.rebuild(arena, next.is_map(), |step, child| {
        let Some(inner) = child.next.and_then(|_| cover.step(&node, step, &child)) else { return child.next };
        path.push(step);
        let rewritten = rewrite(arena, &inner, child, path, change);
        path.pop();
        rewritten
    }))
}
