//! The manifest to send so that ignored fields keep their live values.

use super::rules::Rules;
use crate::model::managed_fields::Ownership;
use crate::model::path::{Id, Path, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::pipeline::resource_input::ResourceInput;
use crate::report::Apply;
use crate::rules::{Versions, rewrite};

/// `manifest` has live's values in the ignored fields already, which is all that a client-side
/// apply needs. A server-side apply also leaves out those that another manager owns, so that the
/// manager can go on changing them.
pub fn to_apply<'a>(
    input: &ResourceInput<'a>,
    rules: &Rules<'_, 'a>,
    live: Value<'a>,
    manifest: Value<'a>,
) -> Value<'a> {
    if input.applier.apply == Apply::Client {
        return manifest;
    }
    let server = input.server();
    let arena = server.arena;
    let others: Vec<_> = server
        .managers
        .iter()
        .filter(|manager| !input.applier.inherits(manager))
        .collect();

    let mut holds_live_value = false;
    let mut leave_to_others = |path: &[Step<'a>], ignored: Versions<'a>| {
        let ownerships: Vec<_> = others
            .iter()
            .filter_map(|other| other.fields.ownership_at(arena, server.ty, path))
            .collect();
        let value = ignored.next?;
        let rest = without_owned(arena, ignored.ty, &mut path.to_vec(), value, &ownerships);
        holds_live_value |= rest.is_some() && ignored.live.is_some() && !is_identity(path);
        rest
    };
    let root = Versions::root(server.ty, live, manifest);
    let selection = rules.select(root);
    let rest = rewrite(
        arena,
        &selection,
        root,
        &mut Vec::new(),
        &mut leave_to_others,
    );
    let rest = without_emptied(arena, manifest, rest.unwrap_or(manifest));

    // A value copied from live goes stale, so the apply is made to fail if live changes first.
    let live_object = input.pair.live.as_ref();
    match live_object.and_then(|live| live.metadata().get("resourceVersion")) {
        Some(version) if holds_live_value => {
            rest.with_path(arena, "metadata.resourceVersion", Some(version))
        }
        _ => rest,
    }
}

/// Whether a field names the object or a list item. It stays, whoever else owns it.
fn is_identity(path: &[Step<'_>]) -> bool {
    match path {
        [Step::Field("apiVersion" | "kind")] => true,
        [Step::Field("metadata"), Step::Field("name" | "namespace")] => true,
        [
            ..,
            Step::Item {
                id: Id::Key(key), ..
            },
            Step::Field(name),
        ] => key.get(name).is_some(),
        _ => false,
    }
}

/// The value at a path without what others own of it, or `None` if nothing is left.
fn without_owned<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    path: &mut Path<'a>,
    value: Value<'a>,
    ownerships: &[Ownership<'a>],
) -> Option<Value<'a>> {
    // Part of an atomic value cannot be left out, because the apply would delete that part.
    if ownerships.is_empty() || ownerships.contains(&Ownership::Inside) || is_identity(path) {
        return Some(value);
    }
    if ownerships
        .iter()
        .any(|owned| owned.covers(arena, ty, value))
    {
        return None;
    }
    let rest = ty.map_children(arena, value, |step, child| {
        let of_child: Vec<_> = ownerships
            .iter()
            .filter_map(|owned| owned.step(arena, ty, step))
            .collect();
        path.push(step);
        let rest = without_owned(arena, ty.child(step), path, child, &of_child);
        path.pop();
        rest
    });
    let was_emptied = rest.is_zero() && !rest.same(value);
    if was_emptied { None } else { Some(rest) }
}

/// Drops the maps and lists that are empty only because their contents were left out.
fn without_emptied<'a>(arena: &'a Arena, before: Value<'a>, after: Value<'a>) -> Value<'a> {
    after.map_entries(arena, |key, child| match before.get(key) {
        Some(old) if !old.same(child) && (child.is_map() || child.is_list()) => {
            let rest = without_emptied(arena, old, child);
            if rest.is_zero() { None } else { Some(rest) }
        }
        _ => Some(child),
    })
}
