//! Repeating on one version of an object an edit that was made to another.

use crate::model::align::{Aligned, align};
use crate::model::path::{Id, Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value, sorted_map, zip};

/// Makes to `target` the edit that leads from `before` to `after`. The target may be a manifest, which has only some
/// of their fields.
pub fn carry_over<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    target: Value<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> Value<'a> {
    edit(arena, ty, Some(target), Some(before), Some(after)).unwrap_or(target)
}

fn edit<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    target: Option<Value<'a>>,
    before: Option<Value<'a>>,
    after: Option<Value<'a>>,
) -> Option<Value<'a>> {
    let given = target.unwrap_or_default();
    match (before, after) {
        _ if before == after => target,
        (Some(before @ Value::Map(_)), Some(after @ Value::Map(_))) => {
            let untouched = given
                .entries()
                .iter()
                .filter(|(key, _)| before.get(key).or(after.get(key)).is_none());
            let edited = zip(before, after).filter_map(|(key, before, after)| {
                Some((
                    key,
                    edit(arena, ty.field(key), given.get(key), before, after)?,
                ))
            });
            let entries: Vec<_> = untouched.copied().chain(edited).collect();
            (target.is_some() || !entries.is_empty()).then(|| sorted_map(arena, &entries))
        }
        // An atomic list that the target does not spell out can only be given whole.
        (Some(Value::List(before)), Some(Value::List(after)))
            if ty.is_associative() || given.items().len() == before.len() =>
        {
            let mut items = align(arena, ty, after, before);
            items.retain(|item| item.live.is_some());
            items.sort_by_cached_key(|item| item.step.index(Side::Live));
            let edited = |Aligned {
                              step,
                              live: after,
                              next: before,
                              ..
                          }| {
                let own = ty.find(arena, given, step);
                let edited = edit(arena, ty.item(), own, before, after)?;
                Some(if own.is_some() {
                    edited
                } else {
                    with_key(arena, step, edited)
                })
            };
            let mut list: Vec<_> = items.into_iter().filter_map(edited).collect();
            let is_foreign = |(step, _): &(Step<'a>, _)| {
                [before, after]
                    .iter()
                    .all(|items| ty.position(arena, items, *step).is_none())
            };
            list.extend(
                ty.children(arena, given)
                    .filter(is_foreign)
                    .map(|(_, item)| item),
            );
            Some(Value::list(arena, list))
        }
        _ => after,
    }
}

fn with_key<'a>(arena: &'a Arena, step: Step<'a>, item: Value<'a>) -> Value<'a> {
    let Step::Item {
        id: Id::Key(key), ..
    } = step
    else {
        return item;
    };
    key.entries()
        .iter()
        .fold(item, |item, (name, value)| item.with(arena, name, *value))
}
