//! A request with placeholders may have a `${VARIABLE}` where the real one has a value.

use crate::apiserver::Request;
use crate::model::value::{Arena, Value};

pub fn is_variable(value: Value<'_>) -> bool {
    value.text().contains("${")
}

/// An object with the live value in place of each variable, which may well stand for that.
pub fn taken_as_unchanged<'a>(
    arena: &'a Arena,
    request: &Request<'_>,
    object: Value<'a>,
    live: Value<'a>,
) -> Value<'a> {
    match object {
        _ if !request.has_placeholders => object,
        Value::Map(_) => object.map_entries(arena, |key, child| {
            Some(taken_as_unchanged(arena, request, child, live.field(key)))
        }),
        Value::List(_) => object.map_items(arena, |position, item| {
            let live = live.items().get(position).copied().unwrap_or_default();
            Some(taken_as_unchanged(arena, request, item, live))
        }),
        _ if is_variable(object) && !live.is_null() => live,
        _ => object,
    }
}
