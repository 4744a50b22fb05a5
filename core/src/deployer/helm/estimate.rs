//! What Helm sent the time before, as far as its entry in managedFields shows it.
//!
//! This can only be an estimate. The entry lacks the fields that someone has edited since, and it
//! has the defaults that the server filled in.

use crate::apiserver::ApiServer;
use crate::deployer::Applier;
use crate::model::path::{Id, Step};
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, Value, sorted_map, zip};

/// The part of the live object that the applier owns.
pub fn owned_part<'a>(applier: &Applier<'a>, server: &ApiServer<'a>) -> Option<Value<'a>> {
    let entry = server.managers.iter().find(|entry| applier.wrote(entry))?;
    Some(entry.fields.extract(server.arena, server.ty, server.live?))
}

/// The base for a patch. One that does not look at live needs to know of others' edits too.
pub fn base<'a>(
    applier: &Applier<'a>,
    server: &ApiServer<'a>,
    sent: Value<'a>,
    ignores_live: bool,
) -> Value<'a> {
    let (arena, ty) = (server.arena, server.ty);
    let Some(owned) = owned_part(applier, server) else {
        return Value::EMPTY_MAP;
    };
    let place = Place {
        owned,
        sent: Some(sent),
        defaulted: Some(server.defaulted(sent)),
    };
    let mut base = without_defaults(server, ty, place).unwrap_or(Value::EMPTY_MAP);

    // A chart that writes a Secret's stringData has most likely always done so.
    if sent.get("data").is_none() && sent.get("stringData").is_some() {
        let keys = base
            .field("data")
            .map_entries(arena, |_, _| Some("".into()));
        base = base.without(arena, "data");
        base = base.with_option(arena, "stringData", keys.is_map().then_some(keys));
    }
    // Where someone else has set a field of the manifest, the chart is taken to be as it was.
    if ignores_live {
        for other in server.managers.iter().filter(|entry| !applier.wrote(entry)) {
            if !other.fields.is_leaf() {
                base = filled_in(arena, base, other.fields.extract(arena, ty, sent));
            }
        }
    }
    base
}

/// One node in each version of the object.
#[derive(Clone, Copy)]
struct Place<'a> {
    owned: Value<'a>,
    sent: Option<Value<'a>>,
    /// The manifest with its defaults.
    defaulted: Option<Value<'a>>,
}

/// What is owned, less the defaults that were never in a manifest.
fn without_defaults<'a>(
    server: &ApiServer<'a>,
    ty: Type<'a>,
    place: Place<'a>,
) -> Option<Value<'a>> {
    let Some(defaulted) = place.defaulted else {
        return Some(place.owned);
    };
    if place.sent.is_none() && place.owned == defaulted {
        return None;
    }
    let arena = server.arena;
    let owned = without_own_defaults(server, ty, place);
    let rest = ty.map_children(arena, owned, |step, child| {
        if let Step::Item {
            id: Id::Position | Id::Member(_),
            ..
        } = step
        {
            return Some(child);
        }
        let child = Place {
            owned: child,
            sent: place.sent.and_then(|sent| ty.find(arena, sent, step)),
            defaulted: ty.find(arena, defaulted, step),
        };
        without_defaults(server, ty.child(step), child)
    });
    let was_all_defaults = place.sent.is_none() && matches!(rest, Value::Map([]));
    (!was_all_defaults).then_some(rest)
}

/// Drops the scalars that follow from the struct's other old values, as `imagePullPolicy: Always`
/// follows from an image that was `latest`.
fn without_own_defaults<'a>(server: &ApiServer<'a>, ty: Type<'a>, place: Place<'a>) -> Value<'a> {
    let (Some(sent), false) = (place.sent, ty.is(flag::CUSTOM)) else {
        return place.owned;
    };
    let mut rest = place.owned;
    for &(key, value) in place.owned.entries() {
        let is_scalar = !value.is_map() && !value.is_list();
        if is_scalar && sent.get(key).is_none() && ty.declared(key).is_some() {
            let without = rest.without(server.arena, key);
            if (ApiServer { ty, ..*server }).defaulted(without).get(key) == Some(value) {
                rest = without;
            }
        }
    }
    rest
}

/// A map with the entries of another that it lacks, at every depth.
fn filled_in<'a>(arena: &'a Arena, map: Value<'a>, other: Value<'a>) -> Value<'a> {
    if !map.is_map() || !other.is_map() {
        return map;
    }
    let mut entries = Vec::new();
    for (key, own, others) in zip(map, other) {
        match (own, others) {
            (Some(own), Some(others)) => entries.push((key, filled_in(arena, own, others))),
            (Some(only), None) | (None, Some(only)) => entries.push((key, only)),
            (None, None) => {}
        }
    }
    sorted_map(arena, &entries)
}
