//! A custom resource under its structural schema: unknown fields are pruned, nulls dropped and defaults set.

use super::go_type::Decoder;
use crate::model::schema::{Field, Shape, Type, flag};
use crate::model::value::{Arena, Value};

/// A write in a version other than the storage version is pruned and defaulted in that one too.
pub fn store<'a>(arena: &'a Arena, ty: Type<'a>, object: Value<'a>) -> Value<'a> {
    let decoded = decode(arena, ty, object, true);
    let read_back = |storage| decode(arena, ty, decode(arena, storage, decoded, true), false);
    ty.storage().map_or(decoded, read_back)
}

fn decode<'a>(arena: &'a Arena, ty: Type<'a>, value: Value<'a>, defaults: bool) -> Value<'a> {
    let child = |child_type: Type<'a>, child: Value<'a>| match child {
        Value::Null if child_type.is(flag::NULLABLE) || !child_type.is(flag::CUSTOM) => {
            Some(if is_metadata(child_type) {
                Value::EMPTY_MAP
            } else {
                child
            })
        }
        Value::Null => Some(decode(
            arena,
            child_type,
            child_type.default_for_null(arena)?,
            defaults,
        )),
        // Where the schema is the cluster's own, it is known that the server drops what ObjectMeta lacks.
        _ if is_metadata(child_type) => Some(
            Decoder {
                arena,
                defaults,
                closed: ty.is(flag::CLOSED),
            }
            .decode(child_type, child, None),
        ),
        _ => Some(decode(arena, child_type, child, defaults)),
    };
    match (ty.shape(), value) {
        (Shape::Map, Value::Map(_)) => {
            let given = value.map_entries(arena, |key, value| child(ty.known(key)?, value));
            let with_default = |map: Value<'a>, field: &'a Field| match field.default_value(arena) {
                Some(default) => map.with(
                    arena,
                    &field.name,
                    decode(arena, ty.of(field), default, defaults),
                ),
                None => map,
            };
            let is_unset = |field: &&Field| {
                defaults && !field.default.is_empty() && given.get(&field.name).is_none()
            };
            ty.fields()
                .iter()
                .filter(is_unset)
                .fold(given, with_default)
        }
        (Shape::List, _) => value.map_items(arena, |_, item| child(ty.item(), item).or(Some(item))),
        _ => value,
    }
}

/// The metadata of the object, or of one embedded in it.
fn is_metadata(ty: Type<'_>) -> bool {
    ty.shape() == Shape::Map && !ty.is(flag::CUSTOM)
}
