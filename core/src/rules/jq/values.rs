//! Objects into jq, and its paths back.

use jaq_json::{Num, Val};
use jaq_std::ValT;

use crate::model::value::{Arena, Value};

pub fn to_jq(value: Value<'_>) -> Val {
    match value {
        Value::Null => Val::Null,
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => Val::Num(Num::from_integral(number)),
        Value::Float(number) => number.into(),
        Value::Str(text) => text.to_owned().into(),
        Value::List(items) => items.iter().map(|item| to_jq(*item)).collect(),
        Value::Map(entries) => Val::obj(
            entries
                .iter()
                .map(|(key, child)| ((*key).to_owned().into(), to_jq(*child)))
                .collect(),
        ),
    }
}

/// Adds the plain paths that one of jq's stands for. Those may count from the end, or run through a slice.
pub fn add_paths<'a>(arena: &'a Arena, object: Value<'a>, path: &Val, out: &mut Vec<Value<'a>>) {
    let Val::Arr(steps) = path else { return };
    let (mut value, mut plain) = (object, Vec::with_capacity(steps.len()));
    let mut slice: Option<std::ops::Range<usize>> = None;
    for step in steps.iter() {
        let window = slice.take().unwrap_or(0..value.items().len());
        let place = |index: isize| {
            if index < 0 {
                window.end.checked_add_signed(index)
            } else {
                window.start.checked_add_signed(index)
            }
        };
        if let Some(key) = step.as_utf8_bytes() {
            let key = &*arena.alloc_str(&String::from_utf8_lossy(key));
            plain.push(Value::Str(key));
            value = value.field(key);
        } else if let Val::Obj(bounds) = step {
            let bound = |name: &str| {
                bounds
                    .get(&Val::from(name.to_owned()))
                    .and_then(Val::as_isize)
            };
            let within = |index| {
                place(index)
                    .unwrap_or_default()
                    .clamp(window.start, window.end.max(window.start))
            };
            slice = Some(
                bound("start").map_or(window.start, within)
                    ..bound("end").map_or(window.end, within),
            );
        } else {
            let Some(at) = step
                .as_isize()
                .and_then(place)
                .filter(|at| window.contains(at))
            else {
                return;
            };
            plain.push(Value::Int(at as i64));
            value = value.items().get(at).copied().unwrap_or_default();
        }
    }
    let path_to = |last: Option<usize>| {
        Value::list(
            arena,
            plain
                .iter()
                .copied()
                .chain(last.map(|at| Value::Int(at as i64))),
        )
    };
    match slice {
        Some(items) => out.extend(items.map(|at| path_to(Some(at)))),
        None => out.push(path_to(None)),
    }
}
