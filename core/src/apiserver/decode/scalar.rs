//! Scalars that the server parses, and so writes back in its own spelling.

use crate::apiserver::quantity::Quantity;
use crate::apiserver::{duration, time};
use crate::model::bytes::{decode_bytes, encode_bytes};
use crate::model::schema::Shape;
use crate::model::value::{Arena, Value};

/// Whether a value is of the JSON type that a shape takes.
pub fn fits(shape: Shape, value: Value<'_>) -> bool {
    use Shape::*;
    matches!(
        (shape, value),
        (Any, _)
            | (_, Value::Null)
            | (Bool, Value::Bool(_))
            | (Int | Float | IntOrStr | Quantity, Value::Int(_))
            | (Float | Quantity, Value::Float(_))
            | (
                Str | Bytes | Time | MicroTime | Duration | Quantity | IntOrStr,
                Value::Str(_)
            )
            | (Map, Value::Map(_))
            | (List, Value::List(_))
    )
}

/// `None` for a value that the server cannot parse.
pub fn canonicalize<'a>(arena: &'a Arena, shape: Shape, value: Value<'a>) -> Option<Value<'a>> {
    match shape {
        Shape::Quantity => Some(Quantity::of(value)?.spelling(arena, value)),
        Shape::Bytes => Some(encode_bytes(arena, &decode_bytes(value.as_str()?)?)),
        Shape::Duration => Some(Value::Str(
            arena.alloc_str(&duration::canonical(value.as_str()?)?),
        )),
        Shape::Time | Shape::MicroTime => {
            let digits = if shape == Shape::Time { 0 } else { 6 };
            Some(Value::Str(
                arena.alloc_str(&time::in_utc(value.as_str()?, digits)?),
            ))
        }
        _ => fits(shape, value).then_some(value),
    }
}
