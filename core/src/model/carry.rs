//! Repeats on one version of an object an edit that was made to another.

use crate::model::align::align;
use crate::model::path::{Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value, sorted_map, zip};
use crate::sort::Sort;

/// Makes to `target` the edit that leads from `before` to `after`. The target may be a manifest,
/// which has only some of their fields.
pub fn carry_over<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    target: Value<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> Value<'a> {
    edit(arena, ty, Some(target), Some(before), Some(after)).unwrap_or(target)
}

/// `None` stands for a node that is absent, in the arguments and in the result.
fn edit<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    target: Option<Value<'a>>,
    before: Option<Value<'a>>,
    after: Option<Value<'a>>,
) -> Option<Value<'a>> {
    if before == after {
        return target;
    }
    let target_or_null = target.unwrap_or(Value::Null);
    match (before, after) {
        (Some(before @ Value::Map(_)), Some(after @ Value::Map(_))) => {
            let edited = edit_map(arena, ty, target_or_null, before, after);
            if target.is_none() && edited.entries().is_empty() {
                return None;
            }
            Some(edited)
        }
        // An atomic list that the target does not list in full can only be given whole.
        (Some(Value::List(before)), Some(Value::List(after)))
            if ty.is_associative() || target_or_null.items().len() == before.len() =>
        {
            Some(edit_list(arena, ty, target_or_null, before, after))
        }
        _ => after,
    }
}

fn edit_map<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    target: Value<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> Value<'a> {
    let mut entries = Vec::new();
    for &(key, value) in target.entries() {
        if before.get(key).is_none() && after.get(key).is_none() {
            entries.push((key, value));
        }
    }
    for (key, before, after) in zip(before, after) {
        if let Some(value) = edit(arena, ty.field(key), target.get(key), before, after) {
            entries.push((key, value));
        }
    }
    sorted_map(arena, &entries)
}

/// The result has the order of `after`, and then the items that only the target has.
fn edit_list<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    target: Value<'a>,
    before: &'a [Value<'a>],
    after: &'a [Value<'a>],
) -> Value<'a> {
    // The edits that are carried over put live values back, so `after` takes the live side.
    let mut aligned = align(arena, ty, after, before);
    aligned.retain(|item| item.live.is_some());
    aligned.order_by_key(|item| item.step.index(Side::Live).unwrap_or(0));

    let mut items = Vec::new();
    for item in aligned {
        let in_target = ty.find(arena, target, item.step);
        let Some(mut edited) = edit(arena, ty.item(), in_target, item.next, item.live) else {
            continue;
        };
        if let (None, Step::Item { id, .. }) = (in_target, item.step) {
            edited = id.restore_key(arena, edited);
        }
        items.push(edited);
    }
    for (step, item) in ty.children(arena, target) {
        if ty.position(arena, before, step).is_none() && ty.position(arena, after, step).is_none() {
            items.push(item);
        }
    }
    Value::list(arena, items)
}
