//! One finding as lines: a change, an ignored change, an unmanaged field, a conflict or a diagnostic.

use serde_json::Value;

use super::line::{Line, Tone};
use super::phrases::{self, brief, placeholder};
use super::{line_diff, yaml};
use crate::report::MASKS;
use crate::{Cause, Change, Code, Diagnostic, Op, Resource, Severity, Status};

/// Two strings longer than this are shown without most of the start and the end that they share.
const LONG_STRING: usize = 120;

pub(super) struct Entry {
    pub lines: Vec<Line>,
    /// Where it is in the user's text. Kept apart from the lines, which can then be equal across resources.
    pub location: String,
    pub folds: Folds,
}

/// What equal entries on several resources are folded as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Folds {
    AsChange,
    AsNote,
    Never,
}

impl Entry {
    fn note(line: Line) -> Self {
        Self {
            lines: vec![line],
            location: String::new(),
            folds: Folds::AsNote,
        }
    }

    pub fn located_lines(&self) -> Vec<Line> {
        let mut lines = self.lines.iter().cloned();
        let first = lines.next().map(|line| line.with_aside(&self.location));
        first.into_iter().chain(lines).collect()
    }
}

/// All that there is to say about a resource, the changes first, except for mere information.
pub(super) fn of_resource(resource: &Resource, context: usize) -> Vec<Entry> {
    let mut entries = Vec::from_iter(whole_object(resource));
    for change in &resource.changes {
        entries.push(of_change(change, resource, context));
    }
    for change in &resource.ignored {
        entries.push(Entry::note(ignored(change)));
    }
    for field in &resource.unmanaged {
        entries.push(Entry::note(unmanaged(field)));
    }
    let are_explained = resource
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.code == Code::ApplyConflict);
    for conflict in resource.conflicts.iter().filter(|_| !are_explained) {
        let line = Line::new(Tone::Warning, &format!("conflict {}", conflict.path));
        entries.push(Entry::note(
            line.with_aside(&format!("owned by {}", conflict.manager)),
        ));
    }
    entries.extend(
        resource
            .diagnostics
            .iter()
            .filter(|each| each.severity != Severity::Info)
            .map(of_diagnostic),
    );
    entries
}

pub(super) fn of_diagnostic(diagnostic: &Diagnostic) -> Entry {
    let Diagnostic {
        severity,
        code,
        message,
        ..
    } = diagnostic;
    let (tone, folds) = match severity {
        Severity::Error => (Tone::Error, Folds::Never),
        Severity::Warning => (Tone::Warning, Folds::AsNote),
        Severity::Info => (Tone::Quiet, Folds::AsNote),
    };
    let mut message = message.lines();
    let mut lines = vec![Line::new(
        tone,
        &format!("{severity}[{code}]: {}", message.next().unwrap_or("")),
    )];
    lines.extend(message.map(|more| Line::new(tone, &format!("  {more}"))));
    lines.extend(
        diagnostic
            .help
            .iter()
            .map(|help| Line::new(Tone::Quiet, &format!("  help: {help}"))),
    );
    let source = diagnostic
        .range
        .as_ref()
        .and_then(|range| range.source.as_deref());
    let says_where = source.is_some_and(|source| diagnostic.message.starts_with(source));
    Entry {
        lines,
        location: phrases::location(diagnostic.range.as_ref().filter(|_| !says_where)),
        folds,
    }
}

/// A created or pruned object, where the report holds it.
fn whole_object(resource: &Resource) -> Option<Entry> {
    let lines = match resource.status {
        Status::Created => value_lines(Tone::Added, resource.predicted.as_ref()?),
        Status::Pruned => value_lines(Tone::Removed, resource.live.as_ref()?),
        _ => return None,
    };
    Some(Entry {
        lines,
        location: String::new(),
        folds: Folds::Never,
    })
}

fn of_change(change: &Change, resource: &Resource, context: usize) -> Entry {
    let mut heading = Line::new(Tone::Field, &change.path).with_aside(&phrases::explain(change));
    let has_other_owner = |applier| change.owners.iter().any(|owner| owner != applier);
    if change.cause != Cause::Drift && resource.field_manager.as_ref().is_some_and(has_other_owner)
    {
        heading = heading.with_aside(&format!("owned by {}", change.owners.join(", ")));
    }
    let mut lines = vec![heading];
    match (&change.before, &change.after) {
        _ if change.op == Op::Move => lines.push(Line::new(Tone::Context, &movement(change))),
        (Some(before), Some(after)) => lines.extend(replacement(before, after, context)),
        (Some(before), None) => lines.extend(value_lines(Tone::Removed, before)),
        (None, Some(after)) => lines.extend(value_lines(Tone::Added, after)),
        (None, None) => {}
    }
    // Masks look alike whatever they hide, so they do not show that two changes are the same.
    let is_masked = lines
        .iter()
        .any(|line| MASKS.iter().any(|mask| line.text().contains(mask)));
    let folds = if is_masked {
        Folds::Never
    } else {
        Folds::AsChange
    };
    Entry {
        lines,
        location: phrases::location(change.range.as_ref()),
        folds,
    }
}

fn movement(change: &Change) -> String {
    let index = |pointer: &str| pointer.rsplit('/').next().unwrap_or("").to_owned();
    format!(
        "moves from index {} to {}",
        index(change.from.as_deref().unwrap_or("?")),
        index(&change.pointer)
    )
}

fn ignored(change: &Change) -> Line {
    let what = match (&change.before, &change.after) {
        _ if change.op == Op::Move => movement(change),
        (Some(before), Some(after)) => format!("{} -> {}", brief(before), brief(after)),
        (Some(before), None) => format!("{} -> (removed)", brief(before)),
        (None, after) => format!(
            "(absent) -> {}",
            brief(after.as_ref().unwrap_or(&Value::Null))
        ),
    };
    let line = Line::new(Tone::Quiet, &format!("ignored {}: {what}", change.path));
    line.with_aside(change.reason.as_deref().unwrap_or(""))
}

fn unmanaged(field: &Change) -> Line {
    let value = brief(
        field
            .after
            .as_ref()
            .or(field.before.as_ref())
            .unwrap_or(&Value::Null),
    );
    let who = if field.owners.is_empty() {
        "hand".into()
    } else {
        field.owners.join(", ")
    };
    let line = Line::new(Tone::Warning, &format!("unmanaged {}: {value}", field.path));
    line.with_aside(&format!("added by {who}; an apply leaves it"))
}

fn replacement(before: &Value, after: &Value, context: usize) -> Vec<Line> {
    let both = |before: &Value, after: &Value| {
        let mut lines = value_lines(Tone::Removed, before);
        lines.extend(value_lines(Tone::Added, after));
        lines
    };
    match (before.as_str(), after.as_str()) {
        (Some(old), Some(new)) if old.contains('\n') || new.contains('\n') => {
            text_diff(old, new, context)
        }
        (Some(old), Some(new)) if old.len().min(new.len()) > LONG_STRING => {
            let (old, new) = (Vec::from_iter(old.chars()), Vec::from_iter(new.chars()));
            both(
                &differing_part(&old, &new).into(),
                &differing_part(&new, &old).into(),
            )
        }
        _ => both(before, after),
    }
}

fn text_diff(before: &str, after: &str, context: usize) -> Vec<Line> {
    // A last line break is worth a remark only where one text has it.
    let ending = if before.ends_with('\n') || after.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let mut lines = Vec::new();
    for hunk in line_diff::hunks(
        &[before, ending].concat(),
        &[after, ending].concat(),
        context,
    ) {
        lines.push(Line::new(
            Tone::Hunk,
            &format!("@@ line {} @@", hunk.after.start + 1),
        ));
        lines.extend(hunk.lines);
    }
    lines
}

/// `text` with an ellipsis for most of what it shares with `other` at either end.
fn differing_part(text: &[char], other: &[char]) -> String {
    let start = text.iter().zip(other).take_while(|(a, b)| a == b).count();
    let room = text.len().min(other.len()) - start;
    let end = text
        .iter()
        .rev()
        .zip(other.iter().rev())
        .take(room)
        .take_while(|(a, b)| a == b)
        .count();
    let (skip, drop) = (
        start.saturating_sub(LONG_STRING / 4),
        end.saturating_sub(LONG_STRING / 4),
    );
    let ellipsis = |omitted: usize| (omitted > 0).then_some(&'…');
    let kept = text.iter().take(text.len() - drop).skip(skip);
    ellipsis(skip)
        .into_iter()
        .chain(kept)
        .chain(ellipsis(drop))
        .collect()
}

/// A value as YAML, whose quotes tell `"5"` from `5`.
fn value_lines(tone: Tone, value: &Value) -> Vec<Line> {
    let text = placeholder(value).map_or_else(|| yaml(value), Into::into);
    text.split_terminator('\n')
        .map(|line| Line::new(tone, line))
        .collect()
}
