//! Removing what the applier owned before, no longer sends, and nobody else owns.

use super::super::{ApiServer, ApplyRequest};
use crate::model::managed_fields::FieldSet;
use crate::model::path::{Path, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};

pub struct Pruner<'a> {
    arena: &'a Arena,
    root: Type<'a>,
    owned: Option<FieldSet<'a>>,
    others: Vec<FieldSet<'a>>,
    path: Path<'a>,
    pub kept_by_others: Vec<Path<'a>>,
}

impl<'a> Pruner<'a> {
    pub fn new(server: &ApiServer<'a>, request: &ApplyRequest<'a>) -> Self {
        let name = request.manager;
        let sets = |own| {
            server
                .managers
                .iter()
                .filter(move |m| m.is_applier(name) == own)
                .map(|m| m.fields)
        };
        Self {
            arena: server.arena,
            root: server.ty,
            owned: sets(true).reduce(|all, set| all.union(server.arena, set)),
            others: sets(false).collect(),
            path: Vec::with_capacity(12),
            kept_by_others: Vec::new(),
        }
    }

    pub fn prune(&mut self, merged: Value<'a>, sent: Value<'a>) -> Value<'a> {
        self.owned.map_or(merged, |owned| {
            self.children(self.root, merged, owned, Some(sent), true)
        })
    }

    /// `held` is false below a node that nobody owns, where the server lets all go that the applier owned.
    fn children(
        &mut self,
        ty: Type<'a>,
        value: Value<'a>,
        owned: FieldSet<'a>,
        sent: Option<Value<'a>>,
        held: bool,
    ) -> Value<'a> {
        if owned.is_leaf() || ty.is_atomic(value) {
            return value;
        }
        let arena = self.arena;
        let visit = |step, child: Value<'a>| {
            let sent = sent.and_then(|sent| ty.find(arena, sent, step));
            // Most of what an applier owns is scalars that it still sends.
            if held && sent.is_some() && !child.is_map() && !child.is_list() {
                return Some(child);
            }
            let Some(owned) = owned.child(arena, step) else {
                return Some(child);
            };
            self.path.push(step);
            let child = self.node(ty, step, child, owned, sent, held);
            self.path.pop();
            child
        };
        let rest = ty.map_children(arena, value, visit);
        // A container that this empties becomes null.
        if rest.is_zero() && !value.is_zero() {
            Value::Null
        } else {
            rest
        }
    }

    fn node(
        &mut self,
        parent: Type<'a>,
        step: Step<'a>,
        value: Value<'a>,
        owned: FieldSet<'a>,
        sent: Option<Value<'a>>,
        held: bool,
    ) -> Option<Value<'a>> {
        // Owning something inside a declared field counts as owning the field. Not so for an item or a map's key.
        let declared = if let Step::Field(name) = step {
            parent.declared(name)
        } else {
            None
        };
        let ty = declared.map_or_else(|| parent.child(step), |field| parent.of(field));
        let owns = |set: FieldSet<'a>| declared.is_some() || set.is_member();

        let still_sent = sent.is_some_and(|sent| declared.is_none() || claims_anything(ty, sent));
        let held = held
            && (still_sent
                || self
                    .others
                    .iter()
                    .any(|set| set.at(self.arena, &self.path).is_some_and(owns)));
        if owns(owned) && !held {
            return None;
        }
        let within_kept = self
            .kept_by_others
            .last()
            .is_some_and(|kept| is_prefix(kept, &self.path));
        if held && sent.is_none() && owned.is_member() && !within_kept {
            self.kept_by_others.push(self.path.clone());
        }
        Some(self.children(ty, value, owned, sent, held))
    }
}

/// An empty list with keys claims no field, and neither does a struct that holds nothing else.
fn claims_anything(ty: Type<'_>, sent: Value<'_>) -> bool {
    match sent {
        _ if ty.is_atomic(sent) => true,
        Value::Map(entries @ [_, ..]) => entries.iter().any(|(key, child)| {
            ty.declared(key)
                .is_none_or(|field| claims_anything(ty.of(field), *child))
        }),
        Value::List(items) => !items.is_empty(),
        _ => true,
    }
}

fn is_prefix<'a>(outer: &[Step<'a>], inner: &[Step<'a>]) -> bool {
    inner.get(..outer.len()) == Some(outer)
}
