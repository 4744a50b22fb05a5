//! The fields of other managers that an apply sets to something else. See `Updater.update` in
//! structured-merge-diff.

use crate::apiserver::{ApiServer, Request};
use crate::model::managed_fields::{ChildOwners, Manager, Ownership};
use crate::model::path::{Path, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Editor, KeyIndex, Value, zip};

/// The one field manager that the server treats apart. See `lastAppliedManager`.
const KUBECTL: &str = "kubectl";

#[derive(Debug, Clone)]
pub struct FieldConflict<'a> {
    pub manager: &'a str,
    pub path: Path<'a>,
}

/// Values are compared before the server canonicalizes them, so `1000m` does conflict with another
/// manager's `1`.
pub fn find<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    live: Value<'a>,
    merged: Value<'a>,
) -> Vec<FieldConflict<'a>> {
    let ApiServer { arena, ty, .. } = *server;
    let mut others = server.managers.to_vec();
    others.retain(|manager| !manager.is_applier(request.field_manager));
    // Live comes without last-applied, but the server sees annotations if that was among them.
    let mut live = Editor::new(arena, live);
    if server.last_applied.is_some() {
        live.default("metadata.annotations", Value::EMPTY_MAP);
    }
    let live = live.value;

    let mut finder = Finder {
        arena,
        path: Vec::new(),
        conflicts: Vec::new(),
    };
    finder.visit(ty, Some(live), merged, &others);
    let mut conflicts = finder.conflicts;

    // The server lets kubectl take over what client-side apply set and nobody has changed since.
    // See `allowedConflictsFromLastApplied`.
    if request.field_manager == KUBECTL
        && let Some(last_applied) = server.last_applied
    {
        conflicts.retain(|conflict| {
            let applied = ty.lookup(arena, last_applied, &conflict.path);
            applied.is_none() || applied != ty.lookup(arena, live, &conflict.path)
        });
    }
    conflicts
}

/// Where each merged item is in the live list. Items with one key pair up in order. If their number
/// changes, the old ones count as removed and the new ones as added.
fn partners<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    live: &'a [Value<'a>],
    merged: &'a [Value<'a>],
) -> Vec<Option<usize>> {
    let mut partners = vec![None; merged.len()];
    let live_keys = KeyIndex::new(arena, ty.keys(arena, live));
    let merged_keys = KeyIndex::new(arena, ty.keys(arena, merged));
    for (first, &key) in merged_keys.keys().iter().enumerate() {
        if merged_keys.first(key) != Some(first)
            || live_keys.all(key).count() != merged_keys.all(key).count()
        {
            continue;
        }
        for (at, at_live) in merged_keys.all(key).zip(live_keys.all(key)) {
            if let Some(partner) = partners.get_mut(at) {
                *partner = Some(at_live);
            }
        }
    }
    partners
}

struct Finder<'a> {
    arena: &'a Arena,
    path: Path<'a>,
    conflicts: Vec<FieldConflict<'a>>,
}

impl<'a> Finder<'a> {
    /// The `fields` of each of `owners` are what it lists at and below this node.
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
        let is_one_piece = |value: Value<'a>| !value.is_null() && ty.is_atomic(value);
        let is_atomic = is_one_piece(merged) || live.is_some_and(is_one_piece);
        // A container itself changes only by coming to be, or between null and empty.
        let is_changed = match live {
            None => true,
            Some(live) if is_atomic || (live.is_zero() && merged.is_zero()) => live != merged,
            Some(_) => false,
        };
        if is_changed {
            for owner in owners {
                if is_atomic || owner.fields.is_member() {
                    let path = self.path.clone();
                    self.conflicts.push(FieldConflict {
                        manager: owner.name,
                        path,
                    });
                }
            }
        }
        if is_atomic {
            return;
        }
        let arena = self.arena;
        let ownerships = owners.iter().map(|it| Ownership::Listed(it.fields));
        let index = ChildOwners::new(self.arena, owners.len(), ownerships.enumerate());
        let mut descend = |step, live, merged| {
            let owners = ChildOwners::narrow(index.as_ref(), owners, ty, step);
            self.descend(ty, step, live, merged, &owners);
        };
        let live = live.unwrap_or(Value::Null);
        for (key, live, merged) in zip(live, merged) {
            // A removal is no conflict.
            if let Some(merged) = merged {
                descend(Step::Field(key), live, merged);
            }
        }
        let (live, merged) = (live.items(), merged.items());
        for (at, (&item, at_live)) in merged
            .iter()
            .zip(partners(arena, ty, live, merged))
            .enumerate()
        {
            let step = Step::Item {
                id: ty.id(arena, item),
                live: at_live,
                next: Some(at),
            };
            descend(step, at_live.and_then(|at| live.get(at).copied()), item);
        }
    }

    fn descend(
        &mut self,
        parent: Type<'a>,
        step: Step<'a>,
        live: Option<Value<'a>>,
        merged: Value<'a>,
        owners: &[Manager<'a>],
    ) {
        if live.is_some_and(|live| live.same(merged)) {
            return;
        }
        let mut owners_of_child = Vec::new();
        for owner in owners {
            if let Some(fields) = owner.fields.child(self.arena, step) {
                owners_of_child.push(Manager { fields, ..*owner });
            }
        }
        self.path.push(step);
        self.visit(parent.child(step), live, merged, &owners_of_child);
        self.path.pop();
    }
}
