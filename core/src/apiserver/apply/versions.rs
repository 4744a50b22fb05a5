//! Pruning and conflicts where some ownership is recorded under another API version, whose fields differ.

use super::super::kinds::{Conversion, undo_pruning};
use super::super::{ApiServer, ApplyRequest, Written, canonical};
use super::prune::Pruner;
use super::{conflicts, prune};
use crate::model::managed_fields::{FieldSet, Manager};
use crate::model::value::Value;

/// The server forgets an entry in a version that it cannot convert to, and with it what that manager owned.
pub fn counted_managers<'a>(server: &ApiServer<'a>, manifest: Value<'a>) -> &'a [Manager<'a>] {
    let (api_version, kind) = (
        manifest.field("apiVersion").text(),
        manifest.field("kind").text(),
    );
    let counts = |manager: &Manager<'a>| {
        [api_version, ""].contains(&manager.api_version)
            || server
                .catalog
                .may_convert(kind, api_version, manager.api_version)
    };
    if server.managers.iter().all(counts) {
        return server.managers;
    }
    server.arena.alloc_slice_copy(
        &server
            .managers
            .iter()
            .copied()
            .filter(counts)
            .collect::<Vec<_>>(),
    )
}

/// Pruning happens in the version that the applier used last, and each conflict is found in its owner's version.
pub fn finish<'a>(
    server: &ApiServer<'a>,
    request: &ApplyRequest<'a>,
    sibling: Conversion,
    (live, merged): (Value<'a>, Value<'a>),
    out: &mut Written<'a>,
) -> Value<'a> {
    let ApiServer { arena, ty, .. } = *server;
    let is_there = |manager: &Manager<'a>| manager.api_version == sibling.api_version;
    let convert = |object| sibling.convert(arena, object);
    let applied_there = server
        .managers
        .iter()
        .any(|manager| manager.is_applier(request.manager) && is_there(manager));

    // What a manager owns in the other version is whatever the values that it owns turn into.
    let translated = server.managers.iter().map(|manager| {
        let (ty, owned) = match (is_there(manager), applied_there) {
            (true, false) => (
                ty,
                sibling.convert_back(
                    arena,
                    manager.fields.extract(arena, sibling.ty(), convert(merged)),
                ),
            ),
            (false, true) => (
                sibling.ty(),
                convert(manager.fields.extract(arena, ty, merged)),
            ),
            _ => return *manager,
        };
        Manager {
            fields: FieldSet::of(arena, ty, owned),
            ..*manager
        }
    });
    let managers = &*arena.alloc_slice_fill_iter(translated);
    let pruned = if applied_there {
        let mut pruner = Pruner::new(
            &ApiServer {
                ty: sibling.ty(),
                managers,
                ..*server
            },
            request,
        );
        let pruned = pruner.prune(convert(merged), convert(request.manifest));
        sibling.convert_back(
            arena,
            undo_pruning(arena, sibling.ty(), convert(merged), pruned),
        )
    } else {
        undo_pruning(
            arena,
            ty,
            merged,
            prune(
                &ApiServer {
                    managers,
                    ..*server
                },
                request,
                merged,
                out,
            ),
        )
    };

    let (there, here): (Vec<_>, Vec<_>) = server.managers.iter().copied().partition(is_there);
    let [there, here] = [there, here].map(|managers| &*arena.alloc_slice_copy(&managers));
    out.conflicts = conflicts::find(
        &ApiServer {
            managers: here,
            ..*server
        },
        request,
        live,
        pruned,
    );
    // A conversion goes through Go types, which canonicalize the values.
    let [live, next] = [live, pruned].map(|object| convert(canonical(arena, ty, object)));
    out.conflicts.extend(conflicts::find(
        &ApiServer {
            ty: sibling.ty(),
            managers: there,
            ..*server
        },
        request,
        live,
        next,
    ));
    pruned
}
