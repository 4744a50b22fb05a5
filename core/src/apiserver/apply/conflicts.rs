//! The fields of other managers that an apply sets to something else.

use super::super::{ApiServer, ApplyRequest};
use crate::model::managed_fields::Manager;
use crate::model::path::{Path, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Editor, KeyIndex, Value, zip};

#[derive(Debug, Clone)]
pub struct FieldConflict<'a> {
    pub manager: &'a str,
    pub path: Path<'a>,
}

/// Values are compared before the server respells them, so `1000m` does conflict with another manager's `1`.
pub fn find<'a>(
    server: &ApiServer<'a>,
    request: &ApplyRequest<'a>,
    live: Value<'a>,
    merged: Value<'a>,
) -> Vec<FieldConflict<'a>> {
    let ApiServer { arena, ty, .. } = *server;
    let others: Vec<_> = server
        .managers
        .iter()
        .filter(|manager| !manager.is_applier(request.manager))
        .copied()
        .collect();
    let mut conflicts = Vec::new();
    // Live has annotations if last-applied was among them.
    let mut live = Editor::new(arena, live);
    if server.last_applied.is_some() {
        live.default("metadata.annotations", Value::EMPTY_MAP);
    }
    let live = live.value;
    Finder {
        arena,
        path: Vec::new(),
        conflicts: &mut conflicts,
    }
    .visit(ty, Some(live), merged, &others);

    // The server lets kubectl take over what client-side apply set and nobody has changed since.
    if let Some(previous) = server.last_applied.filter(|_| request.trusts_last_applied) {
        conflicts.retain(|conflict| {
            let then = ty.lookup(arena, previous, &conflict.path);
            then.is_none() || then != ty.lookup(arena, live, &conflict.path)
        });
    }
    conflicts
}

struct Finder<'c, 'a> {
    arena: &'a Arena,
    path: Path<'a>,
    conflicts: &'c mut Vec<FieldConflict<'a>>,
}

impl<'a> Finder<'_, 'a> {
    /// Each of `owners` holds what it lists at this node.
    fn visit(
        &mut self,
        ty: Type<'a>,
        live: Option<Value<'a>>,
        merged: Value<'a>,
        owners: &[Manager<'a>],
    ) {
        if owners.is_empty() {
            return;
        }
        let atomic = ty.is_atomic(merged) && !merged.is_null()
            || live.is_some_and(|live| ty.is_atomic(live) && !live.is_null());
        let changed = live
            .is_none_or(|live| (atomic || (live.is_zero() && merged.is_zero())) && live != merged);
        if changed {
            let claimants = owners
                .iter()
                .filter(|owner| atomic || owner.fields.is_member());
            self.conflicts.extend(claimants.map(|owner| FieldConflict {
                manager: owner.name,
                path: self.path.clone(),
            }));
        }
        if atomic {
            return;
        }
        let live = live.unwrap_or_default();
        for (key, live, merged) in zip(live, merged) {
            merged
                .into_iter()
                .for_each(|merged| self.descend(ty, Step::Field(key), live, merged, owners));
        }
        let live_keys = KeyIndex::new(self.arena, ty.keys(self.arena, live.items()));
        let merged_keys = KeyIndex::new(self.arena, ty.keys(self.arena, merged.items()));
        for (at, (item, key)) in merged.items().iter().zip(merged_keys.keys()).enumerate() {
            let nth = merged_keys
                .all(*key)
                .position(|other| other == at)
                .unwrap_or_default();
            // Duplicates that become one item are removed, and the item is added.
            let matched = live_keys
                .all(*key)
                .nth(nth)
                .filter(|_| live_keys.all(*key).count() == merged_keys.all(*key).count());
            let step = Step::Item {
                id: ty.id(self.arena, *item),
                live: matched,
                next: Some(at),
            };
            self.descend(
                ty,
                step,
                matched.and_then(|at| live.items().get(at).copied()),
                *item,
                owners,
            );
        }
    }

    fn descend(
        &mut self,
        ty: Type<'a>,
        step: Step<'a>,
        live: Option<Value<'a>>,
        merged: Value<'a>,
        owners: &[Manager<'a>],
    ) {
        if live.is_some_and(|live| live.same(merged)) {
            return;
        }
        let narrow = |owner: &Manager<'a>| {
            Some(Manager {
                fields: owner.fields.child(self.arena, step)?,
                ..*owner
            })
        };
        let owners: Vec<_> = owners.iter().filter_map(narrow).collect();
        self.path.push(step);
        self.visit(ty.child(step), live, merged, &owners);
        self.path.pop();
    }
}
