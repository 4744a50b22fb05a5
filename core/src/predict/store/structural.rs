//! A custom resource under its structural schema: unknown fields are pruned, nulls dropped and defaults set.

use crate::schema::{Field, Shape, Type, flag};
use crate::value::{Arena, Value};

pub fn decode<'a>(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
    match (ty.shape(), value) {
        // The metadata of the object, or of one embedded in it.
        (Shape::Map, _) if !ty.is(flag::CUSTOM) => super::decode(arena, ty, value, None),
        (Shape::Map, Value::Map(_)) => {
            let given = value.map_entries(arena, |key, child| {
                let ty = ty.known(key)?;
                let keeps_null = ty.is(flag::NULLABLE) || (ty.shape() == Shape::Any && !ty.is(flag::CUSTOM));
                (keeps_null || !child.is_null()).then(|| decode(arena, ty, child))
            });
            let with_default = |map: Value<'a>, field: &'a Field| match field.default_value(arena) {
                Some(default) => map.with(arena, &field.name, decode(arena, ty.of(field), default)),
                None => map,
            };
            let unset =
                ty.fields().iter().filter(|field| !field.default.is_empty() && given.get(&field.name).is_none());
            unset.fold(given, with_default)
        }
        (Shape::List, _) => value.map_items(arena, |_, item| Some(decode(arena, ty.item(), item))),
        _ => value,
    }
}
