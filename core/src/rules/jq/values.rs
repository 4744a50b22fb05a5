//! Converts objects to jq's values, and jq's paths back.

use std::ops::Range;

use jaq_core::{Error, ValR};
use jaq_json::{Num, Val};
use jaq_std::ValT;

use super::fuel::{self, Paid};
use super::metered::Metered;
use crate::model::value::{Arena, Value};

pub fn string(text: &str) -> Val {
    Val::from(text.to_owned())
}

pub fn text_of(value: &Metered) -> ValR<&str, Metered> {
    match value.as_utf8_bytes().map(str::from_utf8) {
        Some(Ok(text)) => Ok(text),
        _ => Err(Error::typ(value.clone(), "string")),
    }
}

pub fn to_jq(value: Value<'_>) -> Val {
    match value {
        Value::Null => Val::Null,
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => Val::Num(Num::from_integral(number)),
        Value::Float(number) => number.into(),
        Value::Str(text) => string(text),
        // A rule sees the object as a report shows it.
        Value::Unknown => string(crate::report::ALLOCATED),
        Value::List(items) => items.iter().map(|item| to_jq(*item)).collect(),
        Value::Map(map) => Val::obj(
            map.entries()
                .iter()
                .map(|(key, child)| (string(key), to_jq(*child)))
                .collect(),
        ),
    }
}

/// Adds the plain paths that one of jq's stands for. jq's may count from the end of a list, or run
/// through a slice, and one that ends in a slice stands for each item in it.
pub fn add_paths<'a>(
    arena: &'a Arena,
    object: Value<'a>,
    path: &Val,
    paths: &mut Vec<Value<'a>>,
) -> Paid {
    let Val::Arr(steps) = path else {
        return Ok(());
    };
    let mut value = object;
    let mut plain = Vec::with_capacity(steps.len());
    // The items of `value` that the last step selected, if that step was a slice.
    let mut slice: Option<Range<usize>> = None;
    for step in steps.iter() {
        let window = slice.take().unwrap_or(0..value.items().len());
        if let Some(key) = step.as_utf8_bytes() {
            let key = &*arena.alloc_str(&String::from_utf8_lossy(key));
            plain.push(Value::Str(key));
            value = value.field(key);
        } else if let Val::Obj(bounds) = step {
            let bound = |name, default| match bounds.get(&string(name)).and_then(Val::as_isize) {
                Some(index) => clamped_position(&window, index),
                None => default,
            };
            slice = Some(bound("start", window.start)..bound("end", window.end));
        } else if let Some(index) = step.as_isize()
            && let Some(position) = position(&window, index)
            && window.contains(&position)
            && let Some(item) = value.items().get(position)
        {
            plain.push(Value::Int(position as i64));
            value = *item;
        } else {
            return Ok(());
        }
    }
    match slice {
        Some(positions) => {
            fuel::spend(positions.len().saturating_mul(1 + plain.len()))?;
            for position in positions {
                let item = Value::Int(position as i64);
                paths.push(Value::list(arena, plain.iter().copied().chain([item])));
            }
        }
        None => paths.push(Value::list(arena, plain)),
    }
    Ok(())
}

/// The position in a list of an index into part of it. A negative index counts from the end.
fn position(window: &Range<usize>, index: isize) -> Option<usize> {
    let origin = if index < 0 { window.end } else { window.start };
    origin.checked_add_signed(index)
}

/// A bound of a slice, which jq takes to the nearest end if it lies outside.
fn clamped_position(window: &Range<usize>, index: isize) -> usize {
    match position(window, index) {
        Some(position) => position.min(window.end).max(window.start),
        None => window.start,
    }
}
