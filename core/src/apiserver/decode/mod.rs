//! What a value becomes when the server decodes it, defaults it and writes it out again.

mod go_type;
mod growth;
mod scalar;
mod structural;

use self::go_type::Decoder;
pub use self::go_type::{UnknownFields, type_of_field};
use self::growth::Growth;
pub use self::scalar::{fits, parses};
use super::KubernetesVersion;
use crate::model::schema::{Type, builtin, flag};
use crate::model::value::{Arena, Value};

/// Decodes a whole object and fills in its defaults. Whatever it shares with `stored` has been
/// through this already, and is skipped.
pub fn decode<'a>(
    arena: &'a Arena,
    kube_version: &'a KubernetesVersion,
    ty: Type<'a>,
    object: Value<'a>,
    stored: Option<Value<'a>>,
    unknown_fields: UnknownFields,
) -> Value<'a> {
    if arena.overrun().is_some() {
        return object;
    }
    let growth = Growth::new(arena, object);
    let decoded = if ty.is(flag::CUSTOM) {
        structural::decode(arena, &growth, ty, object)
    } else {
        // No defaults are registered for this kind, so its overhead is not rounded as a pod's is.
        let has_defaults = ty.origin() != builtin::NODE_V1_RUNTIME_CLASS;
        let decoder = Decoder {
            arena,
            growth: &growth,
            defaults: if has_defaults {
                Some(kube_version)
            } else {
                None
            },
            unknown_fields,
        };
        let decoded = decoder.decode(ty, object, stored.unwrap_or(Value::Null));
        // Until 1.33 the Go type always writes this, and on the object itself it is bookkeeping.
        decoded.with_path(arena, "metadata.creationTimestamp", None)
    };
    let decoded = growth.finish(decoded);
    // A custom resource comes with a status only where that is no subresource, and so is compared.
    if ty.is(flag::CUSTOM) && object.get("status").is_some() {
        return decoded;
    }
    // A schema may fill one in.
    decoded.without(arena, "status")
}

/// A custom resource as validation sees it, which is before any conversion for storage.
pub fn in_own_version<'a>(arena: &'a Arena, ty: Type<'a>, object: Value<'a>) -> Value<'a> {
    let growth = Growth::new(arena, object);
    let decoded = structural::decode_in_version(arena, &growth, ty, object);
    let decoded = growth.finish(decoded);
    // A schema may fill in a status that the object lacks.
    decoded.with_option(
        arena,
        "status",
        object.get("status").and(decoded.get("status")),
    )
}

/// A value as its Go type would write it, with no defaults.
pub fn canonical<'a>(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
    let growth = Growth::new(arena, value);
    let decoder = Decoder {
        arena,
        growth: &growth,
        defaults: None,
        unknown_fields: UnknownFields::Keep,
    };
    let decoded = decoder.decode(ty, value, Value::Null);
    growth.finish(decoded)
}

/// With no schema, a null is taken to be dropped, as it is for any field that is not `nullable`.
/// One that `live` has in the same place shows that the field is nullable.
pub fn without_new_nulls<'a>(arena: &'a Arena, value: Value<'a>, live: Value<'a>) -> Value<'a> {
    if value.same(live) {
        return value;
    }
    if value.is_list() {
        return value.map_items(arena, |at, item| {
            let live = live.items().get(at).copied().unwrap_or(Value::Null);
            Some(without_new_nulls(arena, item, live))
        });
    }
    value.map_entries(arena, |key, child| {
        if child.is_null() && live.get(key) != Some(Value::Null) {
            return None;
        }
        Some(without_new_nulls(arena, child, live.field(key)))
    })
}
