//! Why a field changes, and who owns it now.

use crate::compare::Difference;
use crate::ownership::{Manager, names};
use crate::path::{Id, Step};
use crate::predict::{Applier, Prediction, Subject, fold_aliases};
use crate::value::Value;
use crate::{Apply, Cause, Op};

/// Managers that wrote the object before the applier did. Overwriting their values undoes nobody's edit.
const FORERUNNERS: [&str; 2] = ["kubectl-create", "before-first-apply"];

pub struct Causes<'s, 'a> {
    subject: &'s Subject<'a>,
    applier: &'s Applier<'a>,
    sent: Value<'a>,
    /// The last manifest, where it is on record in full.
    previous: Option<Value<'a>>,
    /// Live and the offline prediction, where a dry run is what is being explained.
    offline: Option<(Value<'a>, Value<'a>)>,
}

impl<'s, 'a> Causes<'s, 'a> {
    pub fn new(
        subject: &'s Subject<'a>,
        applier: &'s Applier<'a>,
        prediction: &Prediction<'a>,
        offline: Option<(Value<'a>, Value<'a>)>,
    ) -> Self {
        let fold = |manifest| fold_aliases(subject.arena, subject.ty, manifest);
        let on_record = applier.apply == Apply::Client && applier.helm_entry(subject.managers).is_none();
        let previous = subject.last_applied.filter(|_| on_record).map(fold);
        Self { subject, applier, sent: fold(prediction.sent), previous, offline }
    }

    fn lookup(&self, version: Value<'a>, path: &[Step<'a>]) -> Option<Value<'a>> {
        self.subject.ty.lookup(self.subject.arena, version, path).filter(|value| !value.is_null())
    }

    /// The cause, and the names of the field's owners in live.
    pub fn of(&self, difference: &Difference<'a>) -> (Cause, Vec<&'a str>) {
        let Subject { arena, ty, managers, .. } = *self.subject;
        let owners: Vec<_> = managers.iter().filter(|manager| manager.touches(arena, ty, &difference.path)).collect();
        (self.cause(difference, &owners), names(owners.into_iter()))
    }

    fn cause(&self, Difference { op, path }: &Difference<'a>, owners: &[&Manager<'a>]) -> Cause {
        // The value that an apply sets as one piece: the atomic list around the field, or the list of a moved item.
        let first_unkeyed = path.iter().position(|step| matches!(step, Step::Item { id: Id::Position, .. }));
        let unit = path.split_at(first_unkeyed.unwrap_or(path.len() - usize::from(*op == Op::Move))).0;

        if let Some((live, offline)) = self.offline {
            let untouched = |path: &[Step<'a>]| self.lookup(live, path) == self.lookup(offline, path);
            if untouched(unit) && (self.subject.has_schema || *op != Op::Remove) {
                return Cause::Admission;
            }
        }
        let sent = self.lookup(self.sent, path);
        if sent.is_none() && *op != Op::Remove {
            return Cause::Default;
        }
        let is_outsider = |owner: &&Manager<'a>| !self.applier.inherits(owner) && !FORERUNNERS.contains(&owner.name);
        let edited_by_others =
            !owners.is_empty() && owners.iter().all(|owner| is_outsider(owner) && !owner.wrote_last_applied());
        let Some(previous) = self.previous else {
            let has_applied = self.subject.managers.iter().any(|manager| self.applier.wrote(manager));
            // A manager that lost its only field to an edit has no entry left.
            let drifted = edited_by_others && (has_applied || owners.iter().all(|owner| !owner.applied));
            return if drifted { Cause::Drift } else { Cause::Manifest };
        };
        let then = self.lookup(previous, path);
        let manifest_is_unchanged = match op {
            Op::Add | Op::Replace => then == sent,
            Op::Move => self.keys(previous, unit) == self.keys(self.sent, unit),
            Op::Remove => {
                let around = path.split_at(first_unkeyed.unwrap_or(path.len().saturating_sub(1))).0;
                self.lookup(previous, around) == self.lookup(self.sent, around)
                    || (then.is_none() && edited_by_others && first_unkeyed.is_none())
            }
        };
        match manifest_is_unchanged {
            true if *op == Op::Remove && !edited_by_others && !owners.is_empty() => Cause::Default,
            true => Cause::Drift,
            false => Cause::Manifest,
        }
    }

    fn keys(&self, version: Value<'a>, list: &[Step<'a>]) -> &'a [Value<'a>] {
        let ty = list.iter().fold(self.subject.ty, |ty, step| ty.child(*step));
        ty.keys(self.subject.arena, self.lookup(version, list).unwrap_or_default().items())
    }
}
