//! The nulls that validation sees in a custom resource, though the prediction lacks them.
//!
//! Decoding a request drops each null that is not `nullable`. A server-side apply is merged without
//! being decoded, so its nulls go only when the object is stored. These are the manifest's own, and
//! those that pruning leaves where it empties a map or a list.

use crate::apiserver::{ApiServer, Operation, Response};
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, Rebuild, Value, zip};

pub const HELP: &str = "Leave the field out of the manifest, or give it a value. Server-side apply \
    keeps a null, and makes one where {} or [] replaces a value.";

pub fn put_back<'a>(
    server: &ApiServer<'a>,
    response: &Response<'a>,
    object: Value<'a>,
) -> Value<'a> {
    if !matches!(response.request.operation, Operation::Apply) || !server.has_schema {
        return object;
    }
    with_nulls_of(server.arena, server.ty, object, response.merged.object)
}

fn with_nulls_of<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    decoded: Value<'a>,
    merged: Value<'a>,
) -> Value<'a> {
    if !ty.is(flag::CUSTOM) || decoded.same(merged) {
        return decoded;
    }
    if !decoded.is_map() {
        return decoded.map_items(arena, |at, item| {
            let merged = merged.items().get(at).copied().unwrap_or(item);
            Some(with_nulls_of(arena, ty.item(), item, merged))
        });
    }
    let mut map = Rebuild::new(arena, decoded.entries());
    for (key, decoded, merged) in zip(decoded, merged) {
        let value = match (decoded, merged) {
            (Some(decoded), Some(merged)) => with_nulls_of(arena, ty.field(key), decoded, merged),
            (Some(default), None) => default,
            (None, Some(Value::Null)) if keeps_null(arena, ty, key) => Value::Null,
            (None, _) => continue,
        };
        map.push((key, value));
    }
    Value::map(map.finish())
}

/// A default takes a null's place, even where the storage version then prunes the field.
fn keeps_null<'a>(arena: &'a Arena, map: Type<'a>, key: &str) -> bool {
    let has_default = match map.declared(key) {
        Some(field) => !field.default.is_empty(),
        None => map.field(key).default_for_null(arena).is_some(),
    };
    map.field(key).is(flag::CUSTOM) && !has_default
}
