//! Why a field changes, and who owns it now.

use super::ExplainedChange;
use crate::apiserver::fold_aliases;
use crate::model::difference::Difference;
use crate::model::managed_fields::{Manager, Owners, names};
use crate::model::path::{Path, Step, atomic_list_around};
use crate::model::value::Value;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Cause, Method, Op};

pub struct Causes<'s, 'a> {
    input: &'s ResourceInput<'a>,
    predicted: &'s Predicted<'a>,
    /// The manifest as the deployer sends it.
    sent: Value<'a>,
    /// The manifest as it was sent in the previous deploy, if it is fully known.
    previous: Option<Value<'a>>,
    /// The applier has written this object before.
    has_applied: bool,
    owners: Owners<'a>,
    same_offline: LastAnswer<'a>,
    due_to_a_policy: LastAnswer<'a>,
    same_order: LastAnswer<'a>,
    same_value: LastAnswer<'a>,
}

/// The changes in one list are adjacent, and each needs the same answer about the whole list.
/// Caching the last answer makes a long list take linear time.
#[derive(Default)]
struct LastAnswer<'a>(Option<(Path<'a>, bool)>);

impl<'a> LastAnswer<'a> {
    fn get(&self, path: &[Step<'a>]) -> Option<bool> {
        let (asked, answer) = self.0.as_ref()?;
        (asked == path).then_some(*answer)
    }

    fn set(&mut self, path: &[Step<'a>], answer: bool) -> bool {
        self.0 = Some((path.to_vec(), answer));
        answer
    }
}

impl<'s, 'a> Causes<'s, 'a> {
    pub fn new(input: &'s ResourceInput<'a>, predicted: &'s Predicted<'a>) -> Self {
        let server = input.server();
        let fold = |manifest| fold_aliases(server.arena, server.ty, manifest);
        let previous = predicted.plan.previous.map(fold);
        let has_entry = server.managers.iter().any(|it| input.applier.wrote(it));
        Self {
            input,
            predicted,
            sent: fold(predicted.plan.sent),
            previous,
            has_applied: previous.is_some() || has_entry,
            owners: Owners::new(server.arena, server.ty, server.managers),
            same_offline: LastAnswer::default(),
            due_to_a_policy: LastAnswer::default(),
            same_order: LastAnswer::default(),
            same_value: LastAnswer::default(),
        }
    }

    pub fn explain(&mut self, difference: Difference<'a>) -> ExplainedChange<'a> {
        let owners = self.owners.touching(&difference.path);
        ExplainedChange {
            cause: self.cause(&difference, &owners),
            owners: names(owners.iter()),
            difference,
            reason: None,
        }
    }

    fn cause(&mut self, difference: &Difference<'a>, owners: &[Manager<'a>]) -> Cause {
        let path = difference.path.as_slice();
        let atomic_list = atomic_list_around(path);
        // An apply sets this as one piece: an atomic list, the list of a moved item, or the field.
        let unit = match atomic_list {
            Some(list) => list,
            None if difference.op == Op::Move => parent_of(path),
            None => path,
        };
        if self.only_the_dry_run_changes(unit, difference.op) || self.is_due_to_a_policy(unit) {
            return Cause::Admission;
        }

        let sent_now = self.declared(self.sent, path);
        let sent_before = self.previous.and_then(|it| self.declared(it, path));
        let applier = &self.input.applier;
        let edited_by_others = !owners.is_empty()
            && owners
                .iter()
                .all(|owner| applier.is_outsider(owner, self.has_applied));

        // The server writes some unset fields as null, so a removal can read as a replacement.
        let left_the_manifest = sent_now.is_none() && sent_before.is_some();
        let goes = difference.op == Op::Remove
            || (left_the_manifest && self.lookup(self.predicted.stored, path).is_none());
        if sent_now.is_none() && !goes {
            let is_reset_with_its_list =
                atomic_list.is_some() && sent_before.is_none() && edited_by_others;
            return if is_reset_with_its_list {
                Cause::Drift
            } else {
                Cause::Default
            };
        }
        // A field with no owner was set by the server, which also clears it.
        let is_unowned = owners.is_empty() && !self.input.server().managers.is_empty();
        if goes && sent_before.is_none() && is_unowned {
            return Cause::Default;
        }

        let Some(previous) = self.previous else {
            return if edited_by_others {
                Cause::Drift
            } else {
                Cause::Manifest
            };
        };
        let manifest_is_unchanged = if difference.op == Op::Move {
            self.has_same_order(previous, unit)
        } else if goes {
            let was_added_by_others =
                sent_before.is_none() && edited_by_others && atomic_list.is_none();
            was_added_by_others
                || self.has_same_value(previous, atomic_list.unwrap_or(parent_of(path)))
        } else {
            sent_before == sent_now
        };
        // Between two revisions, nothing can have drifted.
        if !manifest_is_unchanged || !self.input.setup.has_cluster {
            Cause::Manifest
        } else if goes && !edited_by_others && !owners.is_empty() {
            Cause::Default
        } else {
            Cause::Drift
        }
    }

    fn only_the_dry_run_changes(&mut self, unit: &[Step<'a>], op: Op) -> bool {
        let (Method::DryRun, Some(live)) = (self.predicted.method, self.predicted.live) else {
            return false;
        };
        // With no schema, the offline prediction cannot tell what the server prunes.
        if op == Op::Remove && !self.input.server().has_schema {
            return false;
        }
        if let Some(answer) = self.same_offline.get(unit) {
            return answer;
        }
        let answer = self.lookup(live, unit) == self.lookup(self.predicted.offline, unit);
        self.same_offline.set(unit, answer)
    }

    /// Whether a mutating policy sets a field, and no edit of the manifest would change it anyway.
    fn is_due_to_a_policy(&mut self, unit: &[Step<'a>]) -> bool {
        let response = self.predicted.response.as_ref();
        let Some([before, after]) = response.and_then(|it| it.mutating_phase.mutation) else {
            return false;
        };
        if let Some(answer) = self.due_to_a_policy.get(unit) {
            return answer;
        }
        let at = |version| self.lookup(version, unit);
        let is_as_before = self.previous.is_some_and(|it| at(it) == at(self.sent));
        let is_as_live = at(before) == self.predicted.live.and_then(at);
        let answer =
            at(before) != at(after) && (is_as_live || is_as_before || at(self.sent).is_none());
        self.due_to_a_policy.set(unit, answer)
    }

    fn lookup(&self, version: Value<'a>, path: &[Step<'a>]) -> Option<Value<'a>> {
        let server = self.input.server();
        let value = server.ty.lookup(server.arena, version, path)?;
        (!value.is_null()).then_some(value)
    }

    /// What a manifest has at a path. A null says "unset", unless the field is one that stores it.
    fn declared(&self, manifest: Value<'a>, path: &[Step<'a>]) -> Option<Value<'a>> {
        let server = self.input.server();
        let value = server.ty.lookup(server.arena, manifest, path)?;
        let is_stored = || {
            let stored = server.ty.lookup(server.arena, self.predicted.next, path);
            stored == Some(Value::Null)
        };
        (!value.is_null() || is_stored()).then_some(value)
    }

    /// Whether both manifests have the same value at a path.
    fn has_same_value(&mut self, previous: Value<'a>, path: &[Step<'a>]) -> bool {
        if let Some(answer) = self.same_value.get(path) {
            return answer;
        }
        let answer = self.lookup(previous, path) == self.lookup(self.sent, path);
        self.same_value.set(path, answer)
    }

    /// Whether both manifests have the same items in the same order in a list.
    fn has_same_order(&mut self, previous: Value<'a>, list: &[Step<'a>]) -> bool {
        if let Some(answer) = self.same_order.get(list) {
            return answer;
        }
        let server = self.input.server();
        let list_type = list.iter().fold(server.ty, |ty, step| ty.child(*step));
        let keys_in = |manifest| match self.lookup(manifest, list) {
            Some(items) => list_type.keys(server.arena, items.items()),
            None => &[],
        };
        let answer = keys_in(previous) == keys_in(self.sent);
        self.same_order.set(list, answer)
    }
}

fn parent_of<'p, 'a>(path: &'p [Step<'a>]) -> &'p [Step<'a>] {
    path.split_last().map_or(path, |(_, parent)| parent)
}
