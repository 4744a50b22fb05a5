//! Removing what the applier owned before, no longer sends, and nobody else owns.
//!
//! `Updater.prune` in structured-merge-diff gets there by removing all that the applier owned and
//! adding back what anyone still owns (`addBackOwnedItems`) or nobody did (`addBackDanglingItems`).
//! This is one walk with the same result.

use crate::apiserver::{ApiServer, Request};
use crate::model::managed_fields::{FieldSet, Manager, Owners};
use crate::model::path::{Path, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};

pub struct Pruned<'a> {
    pub object: Value<'a>,
    /// Fields that the applier gives up, but that another manager keeps alive.
    pub kept_by_others: Vec<Path<'a>>,
    /// The manifest has every field that the applier owned. Two items with one key count twice,
    /// but the server refuses a manifest that has them.
    pub gives_up_nothing: bool,
}

pub fn prune<'a>(server: &ApiServer<'a>, request: &Request<'a>, merged: Value<'a>) -> Pruned<'a> {
    let arena = server.arena;
    let mut owned: Option<FieldSet<'a>> = None;
    for manager in server.managers {
        if manager.is_applier(request.field_manager) {
            owned = Some(owned.map_or(manager.fields, |it| it.union(arena, manager.fields)));
        }
    }
    let Some(owned) = owned else {
        return Pruned {
            object: merged,
            kept_by_others: Vec::new(),
            gives_up_nothing: true,
        };
    };
    let mut pruner = Pruner {
        arena,
        applier: request.field_manager,
        owners: Owners::new(arena, server.ty, server.managers),
        keeps_emptied_containers: server.kube_version.keeps_emptied_containers(),
        path: Vec::with_capacity(12),
        kept_by_others: Vec::new(),
        gives_up_nothing: true,
    };
    let claims = Claims {
        owned,
        sent: Some(request.manifest),
        is_held: true,
    };
    let object = pruner.children(server.ty, merged, claims);
    Pruned {
        object,
        kept_by_others: pruner.kept_by_others,
        gives_up_nothing: pruner.gives_up_nothing,
    }
}

/// Who wants one node of the merged object.
#[derive(Clone, Copy)]
struct Claims<'a> {
    /// What the applier owned at and below the node before this apply.
    owned: FieldSet<'a>,
    /// What the manifest has there.
    sent: Option<Value<'a>>,
    /// This is false below a node that nobody owns any more. There the server lets go of all that
    /// the applier owned, whoever else lists it.
    is_held: bool,
}

struct Pruner<'a> {
    arena: &'a Arena,
    applier: &'a str,
    owners: Owners<'a>,
    keeps_emptied_containers: bool,
    path: Path<'a>,
    kept_by_others: Vec<Path<'a>>,
    gives_up_nothing: bool,
}

impl<'a> Pruner<'a> {
    fn children(&mut self, ty: Type<'a>, value: Value<'a>, claims: Claims<'a>) -> Value<'a> {
        if claims.owned.is_leaf() || ty.is_atomic(value) {
            self.gives_up_nothing &= claims.owned.child_count() == Some(0);
            return value;
        }
        let arena = self.arena;
        let mut still_sent = 0;
        let rest = ty.map_children(arena, value, |step, child| {
            let Some(owned) = claims.owned.child(arena, step) else {
                return Some(child);
            };
            let sent = claims.sent.and_then(|sent| ty.find(arena, sent, step));
            still_sent += usize::from(sent.is_some());
            // Most of what an applier owns is scalars that it still sends.
            if claims.is_held && sent.is_some() && !child.is_map() && !child.is_list() {
                self.gives_up_nothing &= owned.is_leaf();
                return Some(child);
            }
            self.path.push(step);
            let child = self.child(
                ty,
                step,
                child,
                Claims {
                    owned,
                    sent,
                    ..claims
                },
            );
            self.path.pop();
            child
        });
        self.gives_up_nothing &= claims.owned.child_count() == Some(still_sent);
        // See `removingWalker`.
        let is_emptied = rest.is_zero() && !value.is_zero();
        if is_emptied && !self.keeps_emptied_containers {
            Value::Null
        } else {
            rest
        }
    }

    /// What is left of the child at `step`, or `None` if it goes whole.
    fn child(
        &mut self,
        parent: Type<'a>,
        step: Step<'a>,
        value: Value<'a>,
        claims: Claims<'a>,
    ) -> Option<Value<'a>> {
        let declared = match step {
            Step::Field(name) => parent.declared(name),
            _ => None,
        };
        let ty = match declared {
            Some(field) => parent.of(field),
            None => parent.child(step),
        };
        // Owning something inside a declared field counts as owning the field. That is not so for
        // an item or a map's key. See `EnsureNamedFieldsAreMembers`.
        let owns = |set: FieldSet<'a>| declared.is_some() || set.is_member();
        let is_still_sent = match (claims.sent, step) {
            (None, _) => false,
            // An item that is sent empty is emptied of live's fields too, and so has no key left.
            (Some(sent), Step::Item { .. }) if sent.is_empty_map() => value.is_zero(),
            (Some(sent), _) => declared.is_none() || claims_anything(ty, sent),
        };
        let is_owned_by = |other: &Manager<'a>| {
            !other.is_applier(self.applier)
                && other.fields.at(self.arena, &self.path).is_some_and(owns)
        };
        let is_held = claims.is_held
            && (is_still_sent || self.owners.near(&self.path).iter().any(is_owned_by));
        if !is_held && owns(claims.owned) {
            self.gives_up_nothing = false;
            return None;
        }
        if is_held && claims.sent.is_none() && claims.owned.is_member() {
            self.note_kept_by_others();
        }
        Some(self.children(ty, value, Claims { is_held, ..claims }))
    }

    /// Only the outermost such field is noted.
    fn note_kept_by_others(&mut self) {
        let last = self.kept_by_others.last();
        if !last.is_some_and(|outer| self.path.starts_with(outer)) {
            self.kept_by_others.push(self.path.clone());
        }
    }
}

/// An empty list with keys claims no field, and neither does a struct that holds nothing else. See
/// `toFieldSetWalker`.
fn claims_anything(ty: Type<'_>, sent: Value<'_>) -> bool {
    match sent {
        _ if ty.is_atomic(sent) => true,
        Value::Map(map) if !map.is_empty() => {
            map.entries()
                .iter()
                .any(|(key, child)| match ty.declared(key) {
                    Some(field) => claims_anything(ty.of(field), *child),
                    None => true,
                })
        }
        Value::List(items) => !items.is_empty(),
        _ => true,
    }
}
