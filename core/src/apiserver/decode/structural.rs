//! A custom resource under its structural schema: unknown fields are pruned, nulls dropped and
//! defaults set. This mirrors `pruning.Prune`, `defaulting.PruneNonNullableNullsWithoutDefaults`
//! and `defaulting.Default` in apiextensions-apiserver, in one walk.

use super::go_type::{Decoder, UnknownFields};
use super::growth::Growth;
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, ArenaVec, Size, Value, into_map};

pub fn decode<'a>(
    arena: &'a Arena,
    growth: &Growth<'a>,
    ty: Type<'a>,
    object: Value<'a>,
) -> Value<'a> {
    let decoded = decode_in_version(arena, growth, ty, object);
    let Some(storage_version) = ty.storage() else {
        return decoded;
    };
    // It is pruned and defaulted in the storage version too, and pruned again on the way back.
    let stored = decode_in_version(arena, growth, storage_version, decoded);
    Coercer {
        arena,
        growth,
        sets_defaults: false,
    }
    .coerce(ty, stored)
}

pub fn decode_in_version<'a>(
    arena: &'a Arena,
    growth: &Growth<'a>,
    ty: Type<'a>,
    object: Value<'a>,
) -> Value<'a> {
    Coercer {
        arena,
        growth,
        sets_defaults: true,
    }
    .coerce(ty, object)
}

struct Coercer<'g, 'a> {
    arena: &'a Arena,
    growth: &'g Growth<'a>,
    sets_defaults: bool,
}

impl<'a> Coercer<'_, 'a> {
    fn coerce(&self, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
        self.growth.descend();
        let coerced = match (ty.shape(), value) {
            (Shape::Map, Value::Map(_)) => self.map(ty, value),
            // A null item cannot be dropped, so it stays, for validation to find.
            (Shape::List, _) => value.map_items(self.arena, |_, item| {
                Some(self.child(ty, ty.item(), item).unwrap_or(item))
            }),
            _ => value,
        };
        self.growth.ascend();
        coerced
    }

    fn map(&self, ty: Type<'a>, map: Value<'a>) -> Value<'a> {
        let map = map.map_entries(self.arena, |key, child| {
            self.child(ty, ty.known(key)?, child)
        });
        if self.sets_defaults && self.growth.admits_search(ty.fields().len()) {
            self.with_defaults(ty, map)
        } else {
            map
        }
    }

    fn with_defaults(&self, ty: Type<'a>, map: Value<'a>) -> Value<'a> {
        let mut entries = ArenaVec::new_in(self.arena);
        for field in ty.fields() {
            if !field.default.is_empty()
                && map.get(&field.name).is_none()
                && !self.growth.is_over()
                && let Some(default) = field.default_value(self.arena)
                && self.growth.admits(&field.name, default)
            {
                entries.push((&*field.name, self.coerce(ty.of(field), default)));
            }
        }
        if entries.is_empty() {
            return map;
        }
        entries.extend_from_slice_copy(map.entries());
        let filled = into_map(self.arena, entries.into_bump_slice_mut());
        if map.is_zero() {
            // An empty map took no room, and this one does.
            self.growth.add(Size::of_node(filled).values - 1);
        }
        filled
    }

    /// `None` for a null that is dropped.
    fn child(&self, parent: Type<'a>, ty: Type<'a>, value: Value<'a>) -> Option<Value<'a>> {
        if is_metadata(ty) {
            return Some(self.metadata(parent, ty, value));
        }
        // An untyped value is kept as it is, even a null.
        if value.is_null() && ty.is(flag::CUSTOM) && !ty.is(flag::NULLABLE) {
            if self.growth.is_over() {
                return None;
            }
            let default = ty.default_for_null(self.arena)?;
            let is_admitted = self.growth.admits("", default);
            return is_admitted.then(|| self.coerce(ty, default));
        }
        Some(self.coerce(ty, value))
    }

    /// Metadata goes through the Go type. See `objectmeta.Coerce`.
    fn metadata(&self, object: Type<'a>, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
        // Where the schema is the cluster's own, it is known that the server drops what ObjectMeta
        // lacks.
        let unknown_fields = if object.is(flag::CLOSED) {
            UnknownFields::Drop
        } else {
            UnknownFields::Keep
        };
        let decoder = Decoder {
            arena: self.arena,
            growth: self.growth,
            defaults: None,
            unknown_fields,
        };
        let metadata = decoder.decode(ty, value, Value::Null);
        if metadata.get("creationTimestamp") == Some(Value::Null) {
            return metadata.without(self.arena, "creationTimestamp");
        }
        metadata
    }
}

/// The metadata of the object, or of one embedded in it, is the only Go struct in its schema.
fn is_metadata(ty: Type<'_>) -> bool {
    ty.shape() == Shape::Map && !ty.is(flag::CUSTOM)
}
