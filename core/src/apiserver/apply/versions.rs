//! Pruning and conflicts where some ownership is recorded under another API version, whose fields
//! differ.

use super::conflicts::{self, FieldConflict};
use super::conversion::{Conversion, loses_behavior, undo_pruning};
use super::prune::{self, Pruned};
use crate::apiserver::{ApiServer, Request, canonical};
use crate::model::managed_fields::{FieldSet, Manager};
use crate::model::value::Value;

/// The server forgets an entry in a version that it cannot convert to, and with it what that
/// manager owned. See `IsMissingVersionError`.
pub fn counted_managers<'a>(server: &ApiServer<'a>, manifest: Value<'a>) -> &'a [Manager<'a>] {
    let api_version = manifest.field("apiVersion").text();
    let kind = manifest.field("kind").text();
    let counts = |manager: &Manager<'a>| {
        [api_version, ""].contains(&manager.api_version)
            || server
                .catalog
                .may_convert(kind, api_version, manager.api_version)
    };
    if server.managers.iter().all(counts) {
        return server.managers;
    }
    managers_that(server, counts)
}

/// The kind's other version, if its fields differ and some manager wrote in it.
pub fn other_version_in_use(server: &ApiServer<'_>) -> Option<Conversion> {
    let other = Conversion::of(server.ty)?;
    let is_used = server
        .managers
        .iter()
        .any(|manager| other.was_used_by(manager));
    if is_used { Some(other) } else { None }
}

/// Pruning happens in the version that the applier used last. What a manager owns in another
/// version than its own is whatever the values that it owns turn into.
pub fn prune<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    other: Conversion,
    merged: Value<'a>,
) -> Pruned<'a> {
    let applied_in_other =
        |it: &Manager<'a>| it.is_applier(request.field_manager) && other.was_used_by(it);
    if server.managers.iter().any(applied_in_other) {
        prune_in_other_version(server, request, other, merged)
    } else {
        prune_in_this_version(server, request, other, merged)
    }
}

fn prune_in_this_version<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    other: Conversion,
    merged: Value<'a>,
) -> Pruned<'a> {
    let ApiServer { arena, ty, .. } = *server;
    let converted = other.convert(arena, merged);
    let managers = arena.alloc_slice_copy(server.managers);
    for manager in managers.iter_mut() {
        if other.was_used_by(manager) {
            let owned = manager.fields.extract(arena, other.ty(ty), converted);
            manager.fields = FieldSet::of(arena, ty, other.convert_back(arena, owned));
        }
    }
    let mut pruned = prune::prune(
        &ApiServer {
            managers,
            ..*server
        },
        request,
        merged,
    );
    if loses_behavior(request, managers) {
        pruned.object = pruned.object.with_path(arena, "spec.behavior", None);
    }
    pruned.object = undo_pruning(arena, ty, merged, pruned.object);
    pruned
}

fn prune_in_other_version<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    other: Conversion,
    merged: Value<'a>,
) -> Pruned<'a> {
    let (arena, ty) = (server.arena, other.ty(server.ty));
    let managers = arena.alloc_slice_copy(server.managers);
    for manager in managers.iter_mut() {
        if !other.was_used_by(manager) {
            let owned = manager.fields.extract(arena, server.ty, merged);
            manager.fields = FieldSet::of(arena, ty, other.convert(arena, owned));
        }
    }
    let request = Request {
        manifest: other.convert(arena, request.manifest),
        ..*request
    };
    let converted = other.convert(arena, merged);
    let pruned = prune::prune(
        &ApiServer {
            ty,
            managers,
            ..*server
        },
        &request,
        converted,
    );
    let object = other.convert_back(arena, undo_pruning(arena, ty, converted, pruned.object));
    Pruned {
        // A conversion goes through Go types, which drop nulls.
        object: canonical(arena, server.ty, object),
        // Its paths are the other version's, so they would mean nothing in the manifest.
        kept_by_others: Vec::new(),
        gives_up_nothing: false,
    }
}

/// Each conflict is found in the version of the manager that it is with.
pub fn conflicts<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    other: Conversion,
    live: Value<'a>,
    pruned: Value<'a>,
) -> Vec<FieldConflict<'a>> {
    let ApiServer { arena, ty, .. } = *server;
    let in_this = ApiServer {
        managers: managers_that(server, |manager| !other.was_used_by(manager)),
        ..*server
    };
    let in_other = ApiServer {
        ty: other.ty(ty),
        managers: managers_that(server, |manager| other.was_used_by(manager)),
        ..*server
    };
    // A conversion goes through Go types, which canonicalize the values.
    let convert = |object| other.convert(arena, canonical(arena, ty, object));
    let mut found = conflicts::find(&in_this, request, live, pruned);
    found.extend(conflicts::find(
        &in_other,
        request,
        convert(live),
        convert(pruned),
    ));
    found
}

fn managers_that<'a>(
    server: &ApiServer<'a>,
    is_chosen: impl Fn(&Manager<'a>) -> bool,
) -> &'a [Manager<'a>] {
    let mut chosen = server.managers.to_vec();
    chosen.retain(is_chosen);
    server.arena.alloc_slice_copy(&chosen)
}
