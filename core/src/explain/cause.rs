//! Why a field changes, and who owns it now.

use std::cell::Cell;

use crate::compare::Difference;
use crate::ownership::{Manager, names};
use crate::path::{Id, Path, Step};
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
    predicted: Value<'a>,
    has_applied: bool,
    same_order: Cell<Option<(Path<'a>, bool)>>,
    same_value: Cell<Option<(Path<'a>, bool)>>,
}

impl<'s, 'a> Causes<'s, 'a> {
    pub fn new(
        subject: &'s Subject<'a>,
        applier: &'s Applier<'a>,
        prediction: &Prediction<'a>,
        offline: Option<(Value<'a>, Value<'a>)>,
    ) -> Self {
        let fold = |manifest| fold_aliases(subject.arena, subject.ty, manifest);
        let on_record =
            applier.apply == Apply::Client && applier.helm_entry(subject.managers).is_none();
        let previous = subject.last_applied.filter(|_| on_record).map(fold);
        let has_applied = previous.is_some()
            || subject
                .managers
                .iter()
                .any(|manager| applier.wrote(manager));
        let (sent, predicted, [same_order, same_value]) =
            (fold(prediction.sent), prediction.object, Default::default());
        Self {
            subject,
            applier,
            sent,
            previous,
            offline,
            predicted,
            has_applied,
            same_order,
            same_value,
        }
    }

    fn lookup(&self, version: Value<'a>, path: &[Step<'a>]) -> Option<Value<'a>> {
        self.subject
            .ty
            .lookup(self.subject.arena, version, path)
            .filter(|value| !value.is_null())
    }

    /// The cause, and the names of the field's owners in live.
    pub fn of(&self, difference: &Difference<'a>) -> (Cause, Vec<&'a str>) {
        let Subject {
            arena,
            ty,
            managers,
            ..
        } = *self.subject;
        let owners: Vec<_> = managers
            .iter()
            .filter(|manager| manager.touches(arena, ty, &difference.path))
            .collect();
        (self.cause(difference, &owners), names(owners.into_iter()))
    }

    fn cause(&self, Difference { op, path }: &Difference<'a>, owners: &[&Manager<'a>]) -> Cause {
        // The value that an apply sets as one piece: the atomic list around the field, or the list of a moved item.
        let first_unkeyed = path.iter().position(|step| {
            matches!(
                step,
                Step::Item {
                    id: Id::Position,
                    ..
                }
            )
        });
        let unit = path
            .split_at(first_unkeyed.unwrap_or(path.len() - usize::from(*op == Op::Move)))
            .0;

        if let Some((live, offline)) = self.offline {
            let untouched =
                |path: &[Step<'a>]| self.lookup(live, path) == self.lookup(offline, path);
            if untouched(unit) && (self.subject.has_schema || *op != Op::Remove) {
                return Cause::Admission;
            }
        }
        let Subject { managers, .. } = self.subject;
        let (sent, then) = (
            self.lookup(self.sent, path),
            self.previous
                .and_then(|previous| self.lookup(previous, path)),
        );
        let edited_by_others =
            !owners.is_empty() && owners.iter().all(|owner| self.is_outsider(owner));
        // A field that the server writes as null when it is unset goes, though the change reads as a replacement.
        let goes = *op == Op::Remove
            || (sent.is_none() && then.is_some() && self.lookup(self.predicted, path).is_none());
        if sent.is_none() && !goes {
            let reset_with_its_list = first_unkeyed.is_some() && then.is_none() && edited_by_others;
            return if reset_with_its_list {
                Cause::Drift
            } else {
                Cause::Default
            };
        }
        // What nobody owns the server put there, and it is the server that clears it.
        if goes && then.is_none() && owners.is_empty() && !managers.is_empty() {
            return Cause::Default;
        }
        let Some(previous) = self.previous else {
            return if edited_by_others {
                Cause::Drift
            } else {
                Cause::Manifest
            };
        };
        let manifest_is_unchanged = match op {
            Op::Move => self.remembering(unit, true, || {
                self.keys(previous, unit) == self.keys(self.sent, unit)
            }),
            _ if !goes => then == sent,
            _ => {
                let around = path
                    .split_at(first_unkeyed.unwrap_or(path.len().saturating_sub(1)))
                    .0;
                self.remembering(around, false, || {
                    self.lookup(previous, around) == self.lookup(self.sent, around)
                }) || (then.is_none() && edited_by_others && first_unkeyed.is_none())
            }
        };
        match manifest_is_unchanged {
            true if goes && !edited_by_others && !owners.is_empty() => Cause::Default,
            true => Cause::Drift,
            false => Cause::Manifest,
        }
    }

    /// Whether a manager edited the object, as opposed to applying it now or having made it before.
    fn is_outsider(&self, owner: &Manager<'a>) -> bool {
        let is_edit = owner.name.starts_with("kubectl") || !owner.subresource.is_empty();
        let came_before = FORERUNNERS.contains(&owner.name)
            || owner.wrote_last_applied()
            || !(self.has_applied || is_edit);
        !self.applier.inherits(owner) && !came_before
    }

    /// The changes in one list come together, and each asks the same about the whole of it.
    fn remembering(&self, list: &[Step<'a>], of_order: bool, ask: impl FnOnce() -> bool) -> bool {
        let slot = if of_order {
            &self.same_order
        } else {
            &self.same_value
        };
        let (asked, answer) = slot
            .take()
            .filter(|(asked, _)| asked == list)
            .unwrap_or_else(|| (list.to_vec(), ask()));
        slot.set(Some((asked, answer)));
        answer
    }

    fn keys(&self, version: Value<'a>, list: &[Step<'a>]) -> &'a [Value<'a>] {
        let ty = list
            .iter()
            .fold(self.subject.ty, |ty, step| ty.child(*step));
        ty.keys(
            self.subject.arena,
            self.lookup(version, list).unwrap_or_default().items(),
        )
    }
}
