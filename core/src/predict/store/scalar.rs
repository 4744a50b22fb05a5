//! Scalars that the server parses, and so writes back in its own spelling.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::schema::Shape;
use crate::value::quantity::Quantity;
use crate::value::{Arena, Value, duration};

/// Go's decoder does not mind stray bits after the last byte.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// Go's decoder skips line breaks.
pub fn decode_bytes(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.replace(['\r', '\n'], "")).ok()
}

pub fn encode_bytes<'a>(arena: &'a Arena, bytes: &[u8]) -> Value<'a> {
    Value::Str(arena.alloc_str(&BASE64.encode(bytes)))
}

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
pub fn respell<'a>(arena: &'a Arena, shape: Shape, value: Value<'a>) -> Option<Value<'a>> {
    match shape {
        Shape::Quantity => Some(Quantity::of(value)?.spelling(arena, value)),
        Shape::Bytes => Some(encode_bytes(arena, &decode_bytes(value.as_str()?)?)),
        Shape::Duration => Some(Value::Str(
            arena.alloc_str(&duration::canonical(value.as_str()?)?),
        )),
        Shape::Time | Shape::MicroTime => {
            let digits = if shape == Shape::Time { 0 } else { 6 };
            Some(Value::Str(
                arena.alloc_str(&super::time::in_utc(value.as_str()?, digits)?),
            ))
        }
        _ => fits(shape, value).then_some(value),
    }
}
