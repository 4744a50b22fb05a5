//! What a value becomes when the server decodes it and writes it out again.

mod go_type;
mod scalar;
mod structural;

pub use self::scalar::{canonicalize, fits};
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, Value};

/// Decodes and fills in defaults. Whatever is shared with `stored` has been through this already, and is skipped.
pub fn decode<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    value: Value<'a>,
    stored: Option<Value<'a>>,
) -> Value<'a> {
    let decoded = if ty.is(flag::CUSTOM) {
        structural::store(arena, ty, value)
    } else {
        go_type::Decoder {
            arena,
            defaults: true,
            closed: false,
        }
        .decode(ty, value, stored)
    };
    // A schema may fill in a status, which is never compared.
    decoded.without(arena, "status")
}

/// Respells a value as its Go type would, with no defaults.
pub fn canonical<'a>(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
    go_type::Decoder {
        arena,
        defaults: false,
        closed: false,
    }
    .decode(ty, value, None)
}

/// With no schema, a null is taken to be dropped, as it is for any field that is not `nullable`.
pub fn without_new_nulls<'a>(
    arena: &'a Arena,
    value: Value<'a>,
    live: Option<Value<'a>>,
) -> Value<'a> {
    let live = live.unwrap_or_default();
    if value.same(live) {
        return value;
    }
    let value = value.map_items(arena, |at, item| {
        Some(without_new_nulls(
            arena,
            item,
            live.items().get(at).copied(),
        ))
    });
    value.map_entries(arena, |key, child| {
        let kept = !child.is_null() || live.get(key).is_some_and(Value::is_null);
        kept.then(|| without_new_nulls(arena, child, live.get(key)))
    })
}
