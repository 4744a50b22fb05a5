//! Replaces or drops the covered nodes of an object, as masking does.

use super::{Cover, Versions};
use crate::model::path::{Path, Step};
use crate::model::value::{Arena, Rebuild, Value};

/// The next version with each covered node replaced by what `change` gives for it, whether or not
/// the node differs from the live one. `None` drops a node.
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
    let mut rewrite_child = |step, child: Versions<'a>| {
        let value = child.next?;
        let Some(inner) = cover.step(&node, step, &child) else {
            return Some(value);
        };
        path.push(step);
        let rewritten = rewrite(arena, &inner, child, path, change);
        path.pop();
        rewritten
    };
    match next {
        Value::Map(_) => Some(node.rebuild_map(arena, rewrite_child)),
        Value::List(items) => {
            let mut list = Rebuild::new(arena, items);
            for item in node.items(arena) {
                if let Some(value) = rewrite_child(item.step, node.item(&item)) {
                    list.push(value);
                }
            }
            Some(Value::List(list.finish()))
        }
        _ => Some(next),
    }
}
