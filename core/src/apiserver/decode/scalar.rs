//! Scalars that the server parses, and so writes back in canonical form.

use crate::model::bytes::{decode_bytes, encode_bytes};
use crate::model::quantity::Quantity;
use crate::model::schema::Shape;
use crate::model::time::Precision;
use crate::model::value::{Arena, Value};
use crate::model::{duration, time};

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

/// Whether the server can parse a scalar as a shape.
pub fn parses<'a>(arena: &'a Arena, shape: Shape, value: Value<'a>) -> bool {
    fits(shape, value)
        && match shape {
            Shape::Quantity => Quantity::of(value).is_some(),
            Shape::Bytes => value.as_str().and_then(decode_bytes).is_some(),
            _ => canonicalize(arena, shape, value).is_some(),
        }
}

/// A scalar as its Go type writes it, or `None` for one that the server cannot parse.
pub fn canonicalize<'a>(arena: &'a Arena, shape: Shape, value: Value<'a>) -> Option<Value<'a>> {
    let text = match shape {
        Shape::Quantity => return Some(Quantity::of(value)?.spelling(arena, value)),
        Shape::Bytes => return Some(encode_bytes(arena, &decode_bytes(value.as_str()?)?)),
        Shape::Duration => duration::canonical(value.as_str()?)?,
        Shape::Time => time::canonical(value.as_str()?, Precision::Seconds)?,
        Shape::MicroTime => time::canonical(value.as_str()?, Precision::Microseconds)?,
        _ if fits(shape, value) => return Some(value),
        _ => return None,
    };
    Some(Value::Str(arena.alloc_str(&text)))
}
