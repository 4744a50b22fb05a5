//! Estimates Helm's previous manifest from its entry in managedFields.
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

/// The base for a patch. For a patch that ignores the live object, the base also needs the fields
/// that other managers have edited.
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
    let node = OwnedNode {
        owned,
        sent: Some(sent),
        defaulted: Some(server.defaulted(sent)),
    };
    let mut base = without_defaults(server, ty, node).unwrap_or(Value::EMPTY_MAP);

    // A chart that writes a Secret's stringData has most likely always done so.
    if sent.get("data").is_none() && sent.get("stringData").is_some() {
        let keys = base
            .field("data")
            .map_entries(arena, |_, _| Some("".into()));
        base = base.without(arena, "data");
        base = base.with_option(arena, "stringData", keys.is_map().then_some(keys));
    }
    // Where someone else has set a field of the manifest, the chart's value is assumed to be
    // unchanged.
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
struct OwnedNode<'a> {
    owned: Value<'a>,
    sent: Option<Value<'a>>,
    /// The manifest with its defaults.
    defaulted: Option<Value<'a>>,
}

/// The owned fields, without the defaults that were never in a manifest.
fn without_defaults<'a>(
    server: &ApiServer<'a>,
    ty: Type<'a>,
    node: OwnedNode<'a>,
) -> Option<Value<'a>> {
    let Some(defaulted) = node.defaulted else {
        return Some(node.owned);
    };
    if node.sent.is_none() && node.owned == defaulted {
        return None;
    }
    let arena = server.arena;
    let owned = without_own_defaults(server, ty, node);
    let rest = ty.map_children(arena, owned, |step, child| {
        if let Step::Item {
            id: Id::Position | Id::Member(_),
            ..
        } = step
        {
            return Some(child);
        }
        let child = OwnedNode {
            owned: child,
            sent: node.sent.and_then(|sent| ty.find(arena, sent, step)),
            defaulted: ty.find(arena, defaulted, step),
        };
        without_defaults(server, ty.child(step), child)
    });
    let was_all_defaults = node.sent.is_none() && rest.is_empty_map();
    (!was_all_defaults).then_some(rest)
}

/// Drops the scalars that follow from the struct's other old values, as `imagePullPolicy: Always`
/// follows from an image that was `latest`.
fn without_own_defaults<'a>(
    server: &ApiServer<'a>,
    ty: Type<'a>,
    node: OwnedNode<'a>,
) -> Value<'a> {
    let (Some(sent), false) = (node.sent, ty.is(flag::CUSTOM)) else {
        return node.owned;
    };
    let mut rest = node.owned;
    for &(key, value) in node.owned.entries() {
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

/// Adds to `map` the entries of `other` that it lacks, recursively.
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
