//! Pruning and conflicts where some ownership is recorded under another API version, whose fields differ.

use super::super::kinds::{Sibling, undo_pruning};
use super::super::{Applier, Prediction, Subject, canonical};
use super::prune::Pruner;
use super::{conflicts, prune};
use crate::ownership::{FieldSet, Manager};
use crate::value::Value;

/// The server forgets an entry in a version that it cannot convert to, and with it what that manager owned.
pub fn counted_managers<'a>(subject: &Subject<'a>) -> &'a [Manager<'a>] {
    let (api_version, kind) = (
        subject.desired.field("apiVersion").text(),
        subject.desired.field("kind").text(),
    );
    let counts = |manager: &Manager<'a>| {
        [api_version, ""].contains(&manager.api_version)
            || subject
                .catalog
                .may_convert(kind, api_version, manager.api_version)
    };
    if subject.managers.iter().all(counts) {
        return subject.managers;
    }
    subject.arena.alloc_slice_copy(
        &subject
            .managers
            .iter()
            .copied()
            .filter(counts)
            .collect::<Vec<_>>(),
    )
}

/// Pruning happens in the version that the applier used last, and each conflict is found in its owner's version.
pub fn finish<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    sibling: Sibling,
    (live, merged): (Value<'a>, Value<'a>),
    out: &mut Prediction<'a>,
) -> Value<'a> {
    let Subject { arena, ty, .. } = *subject;
    let is_there = |manager: &Manager<'a>| manager.api_version == sibling.api_version;
    let convert = |object| sibling.convert(arena, object);
    let applied_there = subject
        .managers
        .iter()
        .any(|manager| applier.wrote(manager) && is_there(manager));

    // What a manager owns in the other version is whatever the values that it owns turn into.
    let translated = subject.managers.iter().map(|manager| {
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
            &Subject {
                ty: sibling.ty(),
                managers,
                ..*subject
            },
            applier,
        );
        let pruned = pruner.prune(convert(merged), convert(out.sent));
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
                &Subject {
                    managers,
                    ..*subject
                },
                applier,
                merged,
                out,
            ),
        )
    };

    let (there, here): (Vec<_>, Vec<_>) = subject.managers.iter().copied().partition(is_there);
    let [there, here] = [there, here].map(|managers| &*arena.alloc_slice_copy(&managers));
    out.conflicts = conflicts::find(
        &Subject {
            managers: here,
            ..*subject
        },
        applier,
        live,
        pruned,
    );
    // A conversion goes through Go types, which respell the values.
    let [live, next] = [live, pruned].map(|object| convert(canonical(arena, ty, object)));
    out.conflicts.extend(conflicts::find(
        &Subject {
            ty: sibling.ty(),
            managers: there,
            ..*subject
        },
        applier,
        live,
        next,
    ));
    pruned
}
