//! The native filters that jaq has only for its own values, or in a form that cannot be bounded.

use std::collections::BinaryHeap;
use std::iter::{empty, once};

use jaq_core::native::{Filter, Fun, bome, unary, v};
use jaq_core::{Bind, Cv, Error, Exn, Native, RunPtr, ValR, ValT, ValX};
use jaq_json::Val;
use jaq_std::ValT as _;

use super::Data;
use super::fuel;
use super::meter::TICK;
use super::metered::Metered;
use super::values::{text_of, to_jq};
use crate::limits::{MAX_DEPTH, too_deep};
use crate::model::budget::values_in;
use crate::model::value::{Arena, json};

/// They take the place of jaq's filters of the same names.
pub fn natives() -> impl Iterator<Item = Fun<Data>> {
    let filter = || Box::from([Bind::Fun(())]);
    let all: [Filter<RunPtr<Data>>; 12] = [
        ("length", v(0), |(_, input)| bome(length(input))),
        ("tojson", v(0), |(_, input)| {
            bome(Ok(input.to_string().into()))
        }),
        ("fromjson", v(0), |(_, input)| bome(from_json(&input))),
        ("has", v(1), |call| unary(call, has)),
        ("contains", v(1), |call| {
            unary(call, |whole, part| Ok(contains(&whole, &part)?.into()))
        }),
        ("indices", v(1), |call| unary(call, indices)),
        ("bsearch", v(1), |call| unary(call, binary_search)),
        ("sort", v(0), |(_, input)| {
            bome(items_of(input).map(|items| sorted(items).into_iter().collect()))
        }),
        ("sort_by", filter(), |call| Box::new(once(sort_by(call)))),
        ("group_by", filter(), |call| Box::new(once(group_by(call)))),
        // `debug` passes its input on, and there is nowhere to write to.
        ("debug_empty", v(0), |_| Box::new(empty())),
        ("stderr_empty", v(0), |_| Box::new(empty())),
    ];
    let all = all.into_iter().map(jaq_core::native::run::<Data>);
    all.chain([(TICK, v(0), tick())])
}

/// A tick may stand anywhere in a path or an update, so it must work in all three modes.
fn tick() -> Native<Data> {
    // A halt is what `try` does not catch.
    fn pay<'a>() -> ValX<'a, (), Metered> {
        fuel::tick().map_err(|_| Exn::halt(1))
    }
    Native::<Data>::new(|(_, value)| Box::new(once(pay().map(|()| value))))
        .with_paths(|(_, (value, path))| {
            // A path can go on through null for ever, and jaq drops it by recursion.
            if path.get(2 * MAX_DEPTH).is_some() {
                fuel::exhaust();
            }
            Box::new(once(pay().map(|()| (value, path))))
        })
        .with_update(|(_, value), update| match pay() {
            Ok(()) => update(value),
            Err(halt) => Box::new(once(Err(halt))),
        })
}

fn items_of(list: Metered) -> ValR<Vec<Metered>, Metered> {
    list.into_seq().map_err(|it| Error::typ(it, "array"))
}

fn length(value: Metered) -> ValR<Metered> {
    match &value.0 {
        Val::Null => Ok(0usize.into()),
        Val::Bool(_) => Err(Error::str(format_args!("{value} has no length"))),
        Val::Num(_) if value < 0usize.into() => -value,
        Val::Num(_) => Ok(value),
        Val::Arr(items) => Ok(items.len().into()),
        Val::Obj(map) => Ok(map.len().into()),
        Val::TStr(_) | Val::BStr(_) => Ok(text_of(&value)?.chars().count().into()),
    }
}

fn from_json(input: &Metered) -> ValR<Metered> {
    let text = text_of(input)?;
    fuel::spend(values_in(text))?;
    let arena = Arena::new();
    let error = match json::parse(&arena, text) {
        Ok(value) => return Ok(Metered(to_jq(value))),
        Err(error) => error.to_string(),
    };
    if error.starts_with(&too_deep()) {
        return Err(fuel::exhaust());
    }
    // `tonumber` comes here too, and takes `007` and `+1`.
    match (text.parse::<isize>(), text.parse::<f64>()) {
        (Ok(integer), _) => Ok(integer.into()),
        (_, Ok(number)) if number.is_finite() => Ok(number.into()),
        _ => Err(Error::str(format_args!(
            "cannot parse {input} as JSON: {error}"
        ))),
    }
}

fn has(holder: Metered, key: Metered) -> ValR<Metered> {
    fuel::weigh(&key.0)?;
    let is_there = match (&holder.0, key.as_isize()) {
        (Val::Null, _) => false,
        (Val::Obj(map), _) => map.contains_key(&key.0),
        (Val::Arr(items), Some(index)) => usize::try_from(index).is_ok_and(|it| it < items.len()),
        _ => return Err(Error::index(holder, key)),
    };
    Ok(is_there.into())
}

fn contains(whole: &Metered, part: &Metered) -> ValR<bool, Metered> {
    fuel::spend(1)?;
    let holds = |whole: &Val, part: &Val| {
        contains(&Metered(whole.clone()), &Metered(part.clone())).is_ok_and(|holds| holds)
    };
    // A pair that cannot be paid for ends the search, as one that holds does.
    let ends_search = |whole: &Val, part: &Val| holds(whole, part) || fuel::steps_left().is_none();
    Ok(match (&whole.0, &part.0) {
        (Val::TStr(_), Val::TStr(_)) => {
            memchr::memmem::find(whole.try_as_bytes()?, part.try_as_bytes()?).is_some()
        }
        (Val::Arr(items), Val::Arr(wanted)) => wanted
            .iter()
            .all(|part| items.iter().any(|item| ends_search(item, part))),
        (Val::Obj(map), Val::Obj(wanted)) => wanted.iter().all(|(key, part)| {
            fuel::spend_on_top(key).is_ok() && map.get(key).is_some_and(|it| holds(it, part))
        }),
        _ => whole == part,
    })
}

fn indices(whole: Metered, part: Metered) -> ValR<Metered> {
    match (&whole.0, &part.0) {
        (Val::TStr(_), Val::TStr(_)) => {
            let (text, part) = (text_of(&whole)?, text_of(&part)?);
            let mut found = Vec::new();
            for (position, (offset, first)) in text.char_indices().enumerate() {
                if part.starts_with(first) {
                    fuel::spend(1)?;
                    fuel::spend_on_text(part.len())?;
                    if text.split_at(offset).1.starts_with(part) {
                        found.push(Metered::from(position));
                    }
                }
            }
            Ok(found.into_iter().collect())
        }
        (Val::Arr(_), Val::Arr(_)) => whole.index(&part),
        (Val::Arr(_), _) => whole.index(&once(part).collect()),
        _ => Err(Error::index(whole, part)),
    }
}

fn binary_search(list: Metered, wanted: Metered) -> ValR<Metered> {
    Ok(match items_of(list)?.binary_search(&wanted) {
        Ok(index) => index.into(),
        Err(index) => (-1 - index as isize).into(),
    })
}

/// The standard sorts may panic on an order that is not total, and jq's is not: NaN is less than
/// itself. Nor is it once the fuel has run out. A heap takes any order.
pub fn sorted<T: Ord>(items: Vec<T>) -> Vec<T> {
    BinaryHeap::from(items).into_sorted_vec()
}

/// An item after its key and its position, which keeps the sort stable.
type Keyed = (Vec<Metered>, usize, Metered);

fn sorted_by_key((mut context, input): Cv<'_, Data>) -> ValX<'_, Vec<Keyed>, Metered> {
    let (filter, context) = context.pop_fun();
    let mut keyed = Vec::new();
    for (position, item) in items_of(input)?.into_iter().enumerate() {
        let key = filter.run((context.clone(), item.clone()));
        keyed.push((key.collect::<Result<_, _>>()?, position, item));
    }
    Ok(sorted(keyed))
}

fn sort_by(call: Cv<'_, Data>) -> ValX<'_, Metered> {
    let keyed = sorted_by_key(call)?;
    Ok(keyed.into_iter().map(|(_, _, item)| item).collect())
}

fn group_by(call: Cv<'_, Data>) -> ValX<'_, Metered> {
    let keyed = sorted_by_key(call)?;
    let groups = keyed.chunk_by(|left, right| left.0 == right.0);
    let items = |group: &[Keyed]| group.iter().map(|it| it.2.clone()).collect::<Metered>();
    Ok(groups.map(items).collect())
}
