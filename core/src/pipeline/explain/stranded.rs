//! Fields that left the manifest, but that the apply will not remove.

use crate::apiserver::fold_aliases;
use crate::model::Finding;
use crate::model::managed_fields::{Manager, Owners, names};
use crate::model::path::{Path, Side, Step, format_path};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value, sorted_map};
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Apply, Code};
use crate::sort::Sort;

pub fn findings<'a>(input: &ResourceInput<'a>, predicted: &Predicted<'a>) -> Vec<Finding<'a>> {
    let server = input.server();
    let (arena, ty) = (server.arena, server.ty);
    let (Some(live), false) = (server.live, predicted.is_recreation()) else {
        return Vec::new();
    };

    let mut owners = Owners::new(arena, ty, server.managers);
    let mut dropped = Vec::new();
    for path in predicted
        .response
        .iter()
        .flat_map(|it| &it.merged.kept_by_others)
    {
        add_given_up(input, &mut owners, live, &mut path.clone(), &mut dropped);
    }
    let plan = &predicted.plan;
    let earlier_manifests = [
        plan.previous
            .filter(|previous| plan.base.is_none_or(|base| !base.same(*previous))),
        plan.base.or_else(|| earlier_last_applied(input)),
        owned_string_data(input),
    ];
    for earlier in earlier_manifests.into_iter().flatten() {
        let earlier = fold_aliases(arena, ty, earlier);
        let sent = fold_aliases(arena, ty, predicted.plan.sent);
        find_dropped(arena, ty, earlier, sent, &mut Vec::new(), &mut dropped);
    }

    let at = |version: Value<'a>, path: &[Step<'a>]| {
        ty.lookup(arena, version, path)
            .filter(|value| !value.is_null())
    };
    dropped.retain(|path| {
        let after = at(predicted.next, path);
        after.is_some() && after == at(live, path)
    });
    if dropped.is_empty() {
        return Vec::new();
    }
    // A field that only returns to its default is not stranded.
    let defaulted = server.defaulted(predicted.plan.sent);
    dropped.retain(|path| at(defaulted, path) != at(predicted.next, path));
    dropped.order_by_cached_key(|path| format_path(path, Side::Live));
    dropped.dedup_by_key(|path| format_path(path, Side::Live));
    dropped
        .iter()
        .map(|path| finding(input, owners.touching(path), path))
        .collect()
}

/// Adds a field that the applier gives up. For a map, it adds the entries that the applier owned
/// instead of the map itself.
fn add_given_up<'a>(
    input: &ResourceInput<'a>,
    owners: &mut Owners<'a>,
    live: Value<'a>,
    path: &mut Path<'a>,
    dropped: &mut Vec<Path<'a>>,
) {
    let server = input.server();
    let ty = path.iter().fold(server.ty, |ty, step| ty.child(*step));
    let value = server
        .ty
        .lookup(server.arena, live, path)
        .unwrap_or(Value::Null);
    if !value.is_map() || ty.is_atomic(value) || matches!(path.last(), Some(Step::Item { .. })) {
        dropped.push(path.clone());
        return;
    }
    for (key, _) in value.entries() {
        path.push(Step::Field(key));
        if owners
            .touching(path)
            .iter()
            .any(|it| input.applier.inherits(it))
        {
            add_given_up(input, owners, live, path, dropped);
        }
        path.pop();
    }
}

/// last-applied, unless it is from someone's `kubectl apply` after the server-side applier's own.
fn earlier_last_applied<'a>(input: &ResourceInput<'a>) -> Option<Value<'a>> {
    let managers = input.server().managers;
    if let Some(own) = managers.iter().find(|entry| input.applier.wrote(entry)) {
        let is_later = |entry: &Manager<'a>| entry.time > own.time && entry.wrote_last_applied();
        if managers.iter().any(is_later) {
            return None;
        }
    }
    input.server().last_applied
}

/// The keys of a Secret's `stringData` that a server-side applier owns. The server never stores
/// them there, so giving one up removes nothing.
fn owned_string_data<'a>(input: &ResourceInput<'a>) -> Option<Value<'a>> {
    let server = input.server();
    let mut entries = server.managers.iter();
    let own = entries.find(|entry| entry.applied && input.applier.wrote(entry))?;
    let owned = own.fields.field("stringData")?.fields();
    let keys: Vec<_> = owned.map(|(key, _)| (key, Value::Str(""))).collect();
    let string_data = sorted_map(server.arena, &keys);
    Some(Value::EMPTY_MAP.with(server.arena, "stringData", string_data))
}

/// Adds the paths of the leaves and items that an earlier manifest has and this one lacks.
fn find_dropped<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    earlier: Value<'a>,
    sent: Value<'a>,
    path: &mut Path<'a>,
    dropped: &mut Vec<Path<'a>>,
) {
    if ty.is_atomic(earlier) {
        return;
    }
    for (step, child) in ty.children(arena, earlier) {
        let still_sent = ty.find(arena, sent, step);
        if still_sent == Some(child) {
            continue;
        }
        let child_type = ty.child(step);
        let is_one_piece =
            !child.is_map() || matches!(step, Step::Item { .. }) || child_type.is_atomic(child);
        path.push(step);
        if still_sent.is_none() && is_one_piece {
            dropped.push(path.clone());
        } else {
            let still_sent = still_sent.unwrap_or(Value::Null);
            find_dropped(arena, child_type, child, still_sent, path, dropped);
        }
        path.pop();
    }
}

fn finding<'a>(
    input: &ResourceInput<'a>,
    mut remaining_owners: Vec<Manager<'a>>,
    path: &[Step<'a>],
) -> Finding<'a> {
    // Ownership keeps a field alive only under server-side apply.
    remaining_owners
        .retain(|entry| input.applier.apply == Apply::Server && !input.applier.inherits(entry));
    let owners = names(remaining_owners.iter()).join(" and ");
    let (reason, help) = if remaining_owners.is_empty() {
        (
            "the server keeps it".to_owned(),
            "Migrating ownership would not remove it. Remove it with kubectl edit or patch.",
        )
    } else if remaining_owners
        .iter()
        .all(|owner| owner.wrote_last_applied())
    {
        (
            format!("{owners} still owns it"),
            "Migrating ownership would remove it: run kubectl apply --server-side, and set \
             `migrateClientSide` to see the effect.",
        )
    } else {
        (
            format!("{owners} still owns it"),
            "Migrating ownership would not remove it. Have its owner give it up, or remove it \
             with kubectl edit or patch.",
        )
    };
    let predicate = format!("left the manifest but will stay, because {reason}");
    Finding::at(Code::StrandedField, path, predicate, help)
}
