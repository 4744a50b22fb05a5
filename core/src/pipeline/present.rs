//! From the arena to the report: values are masked, paths are spelt, and each is given its place in the user's text.

use super::Case;
use super::quoted::is_quoted;
use crate::compare::Difference;
use crate::explain::{Causes, Finding};
use crate::mask::{Masks, Scrubber, View};
use crate::path::{Id, Side, Step, follow, pointer, spell};
use crate::predict::{Prediction, Subject};
use crate::read::Identity;
use crate::value::Value;
use crate::{
    Apply, Cause, Change, Code, Conflict, Diagnostic, Method, Op, Range, Resource, Status,
};

/// Differences between two versions, each with the reason that it is ignored for, if it is.
pub struct Group<'a> {
    pub live: Value<'a>,
    pub next: Value<'a>,
    pub differences: Vec<(Difference<'a>, Option<&'a str>)>,
}

impl<'a> Group<'a> {
    pub fn of(live: Value<'a>, next: Value<'a>, differences: Vec<Difference<'a>>) -> Self {
        Self {
            live,
            next,
            differences: differences
                .into_iter()
                .map(|difference| (difference, None))
                .collect(),
        }
    }
}

#[derive(Default)]
pub struct Outcome<'a> {
    /// Set where the changes do not decide it.
    pub status: Option<Status>,
    pub prediction: Prediction<'a>,
    pub live: Option<Value<'a>>,
    pub next: Value<'a>,
    /// The offline prediction, where a dry run is used in its place.
    pub offline: Option<Value<'a>>,
    pub to_apply: Option<Value<'a>>,
    pub changes: Option<Group<'a>>,
    pub ignored: Vec<Group<'a>>,
    pub unmanaged: Option<Group<'a>>,
    pub findings: Vec<Finding<'a>>,
}

pub fn blank(id: &Identity<'_>, status: Status) -> Resource {
    Resource {
        api_version: id.api_version.into(),
        kind: id.kind.into(),
        namespace: (!id.namespace.is_empty()).then(|| id.namespace.into()),
        name: id.name.into(),
        status,
        method: Method::Offline,
        apply: Apply::Client,
        field_manager: None,
        changes: Vec::new(),
        ignored: Vec::new(),
        unmanaged: Vec::new(),
        conflicts: Vec::new(),
        diagnostics: Vec::new(),
        range: None,
        live: None,
        predicted: None,
        to_apply: None,
    }
}

pub fn resource<'a>(case: &Case<'a>, masks: &Masks<'a>, mut outcome: Outcome<'a>) -> Resource {
    let manifest = &case.pair.manifest;
    let findings = std::mem::take(&mut outcome.findings);
    let presenter = Presenter {
        case,
        masks,
        outcome: &outcome,
        view: masks.view(outcome.live.unwrap_or_default(), outcome.next),
    };
    let mut resource = Resource {
        method: if case.dry_run.is_some() {
            Method::DryRun
        } else {
            Method::Offline
        },
        apply: case.applier.apply,
        field_manager: Some(case.applier.name.into()),
        changes: presenter.changes(outcome.changes.iter()),
        ignored: presenter.changes(outcome.ignored.iter()),
        unmanaged: presenter.changes(outcome.unmanaged.iter()),
        conflicts: presenter.conflicts(),
        diagnostics: presenter.diagnostics(findings),
        range: manifest.origin.range(&[]),
        ..blank(&manifest.id, Status::Unchanged)
    };
    resource
        .unmanaged
        .iter_mut()
        .for_each(|added| added.cause = Cause::Drift);
    resource.status = match outcome.status {
        Some(status) => status,
        None if !resource.changes.is_empty() => Status::Modified,
        None if resource.diagnostics.iter().any(Diagnostic::is_error) => Status::Error,
        None => Status::Unchanged,
    };
    if case.settings.options.objects == Some(true) && !case.pair.failed {
        presenter.add_objects(&mut resource);
    }
    resource
}

struct Presenter<'s, 'a> {
    case: &'s Case<'a>,
    masks: &'s Masks<'a>,
    outcome: &'s Outcome<'a>,
    view: View<'a>,
}

impl<'a> Presenter<'_, 'a> {
    fn changes<'g>(&self, groups: impl Iterator<Item = &'g Group<'a>>) -> Vec<Change>
    where
        'a: 'g,
    {
        let mut changes = Vec::new();
        for group in groups.filter(|group| !group.differences.is_empty()) {
            let offline = self.outcome.live.zip(self.outcome.offline);
            let causes = Causes::new(
                &self.case.subject,
                &self.case.applier,
                &self.outcome.prediction,
                offline,
            );
            let view = self.masks.view(group.live, group.next);
            changes.extend(
                group
                    .differences
                    .iter()
                    .map(|(difference, reason)| self.change(&causes, view, difference, *reason)),
            );
        }
        // Several differences inside one masked value are one change.
        if !self.masks.is_empty() {
            changes.dedup_by(|a, b| {
                (a.op, &a.pointer) == (Op::Replace, &b.pointer) && b.op == Op::Replace
            });
        }
        changes
    }

    fn change(
        &self,
        causes: &Causes<'_, 'a>,
        view: View<'a>,
        difference: &Difference<'a>,
        reason: Option<&str>,
    ) -> Change {
        let (cause, owners) = causes.of(difference);
        let path = self.masks.visible(view, &difference.path);
        let (op, side) = if path.len() < difference.path.len() {
            (Op::Replace, Side::Next)
        } else {
            (difference.op, difference.side())
        };
        let value = |version, side| {
            follow(version, &path, side)
                .filter(|_| op != Op::Move)
                .map(Value::to_json)
        };
        Change {
            op,
            path: spell(&path, side),
            pointer: pointer(&path, side),
            from: (op == Op::Move).then(|| pointer(&path, Side::Live)),
            before: value(view.live, Side::Live),
            after: value(view.next, Side::Next),
            cause,
            owners: owners.into_iter().map(Into::into).collect(),
            range: self.range(&difference.path),
            reason: reason.map(Into::into),
        }
    }

    /// Follows a path into the manifest as far as it goes there.
    fn range(&self, path: &[Step<'a>]) -> Option<Range> {
        let (manifest, Subject { arena, ty, .. }) = (&self.case.pair.manifest, &self.case.subject);
        if !manifest.origin.is_text() {
            return None;
        }
        let (mut ty, mut value, mut own) = (*ty, manifest.value, Vec::with_capacity(path.len()));
        for &step in path {
            let step = match (step, path) {
                (Step::Field("data"), [_, Step::Field(key), ..])
                    if value.field("stringData").get(key).is_some() =>
                {
                    Step::Field("stringData")
                }
                (Step::Field("data"), _) if value.get("data").is_none() => {
                    Step::Field("stringData")
                }
                (Step::Field(_), _) => step,
                (item, _) => match ty
                    .position(arena, value.items(), item)
                    .or_else(|| spelt_otherwise(value, item))
                {
                    Some(at) => Step::item(Id::Position, at),
                    None => break,
                },
            };
            (ty, value) = (
                ty.child(step),
                step.child(value, Side::Next).unwrap_or_default(),
            );
            own.push(step);
        }
        manifest.origin.range(&own)
    }

    fn conflicts(&self) -> Vec<Conflict> {
        let conflicts = self.outcome.prediction.conflicts.iter();
        let spelt = |path| spell(&self.masks.visible(self.view, path), Side::Next);
        conflicts
            .map(|conflict| Conflict {
                manager: conflict.manager.into(),
                path: spelt(&conflict.path),
            })
            .collect()
    }

    fn diagnostics(&self, findings: Vec<Finding<'a>>) -> Vec<Diagnostic> {
        let mut scrubber = None;
        let present = |Finding {
                           mut diagnostic,
                           path,
                       }: Finding<'a>| {
            if let Some(path) = path {
                let shown = self.masks.visible(self.view, &path);
                let side = if shown
                    .iter()
                    .any(|step| matches!(step, Step::Item { next: None, .. }))
                {
                    Side::Live
                } else {
                    Side::Next
                };
                let name = if shown.is_empty() {
                    "the object".into()
                } else {
                    spell(&shown, side)
                };
                diagnostic.message = format!("{name} {}", diagnostic.message);
                return diagnostic
                    .at(pointer(&shown, side))
                    .with_range(self.range(&path));
            }
            if is_quoted(&diagnostic) && !self.masks.is_empty() {
                diagnostic.message = scrubber
                    .get_or_insert_with(|| self.scrubber())
                    .scrub(&diagnostic.message, 0);
            }
            let range = diagnostic.range.take().or_else(|| self.range(&[]));
            diagnostic.with_range(range)
        };
        findings.into_iter().map(present).collect()
    }

    fn scrubber(&self) -> Scrubber {
        let Case {
            subject, dry_run, ..
        } = self.case;
        let mut scrubber = Scrubber::default();
        let versions = [
            Some(subject.desired),
            subject.live,
            subject.last_applied,
            *dry_run,
        ];
        versions
            .into_iter()
            .flatten()
            .for_each(|version| self.masks.collect(version, &mut scrubber));
        scrubber
    }

    fn add_objects(&self, resource: &mut Resource) {
        resource.live = self.outcome.live.map(|_| self.view.live.to_json());
        resource.predicted = Some(self.view.next.to_json());
        resource.to_apply = self
            .outcome
            .to_apply
            .filter(|manifest| !self.masks.touches(*manifest))
            .map(Value::to_json);
        if resource.to_apply.is_none() {
            let help = "Set revealSecrets to get it, and treat the report as a secret then.";
            resource.diagnostics.push(Diagnostic::new(
                Code::ToApplyWithheld,
                "toApply would hold a masked value",
                help,
            ));
        }
    }
}

/// The place of an item that a step names by client-side apply's key, which may be only part of its identity.
fn spelt_otherwise(list: Value<'_>, step: Step<'_>) -> Option<usize> {
    let Step::Item {
        id: Id::Key(key),
        next: Some(at),
        ..
    } = step
    else {
        return None;
    };
    let item = list.items().get(at)?;
    key.entries()
        .iter()
        .all(|(name, value)| item.get(name) == Some(*value))
        .then_some(at)
}
