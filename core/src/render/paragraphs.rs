//! The lines that tell of one change, ignored change, unmanaged field, conflict or diagnostic.

use serde_json::Value;

use super::line::{Line, Tone};
use super::phrases::{self, brief};
use super::{causes, values};
use crate::report::{
    Cause, Change, Code, Conflict, Diagnostic, MASKS, Op, Resource, Severity, Status,
};

pub(super) struct Paragraph {
    pub lines: Vec<Line>,
    /// Where it is in the user's text. This is kept apart from the lines, so that those can be
    /// equal across resources.
    pub location: Option<String>,
    /// `None` for a paragraph that must stand under its own resource.
    pub sharing: Option<Sharing>,
}

/// The kind of section that a paragraph moves to when many resources have it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sharing {
    Change,
    Note,
}

impl Paragraph {
    fn note(line: Line) -> Self {
        Self {
            lines: vec![line],
            location: None,
            sharing: Some(Sharing::Note),
        }
    }

    /// The lines, with the location as a remark on the first.
    pub fn located_lines(&self) -> Vec<Line> {
        let mut lines = self.lines.clone();
        if let (Some(first), Some(location)) = (lines.first_mut(), &self.location) {
            first.add_remark(location);
        }
        lines
    }
}

/// All that there is to say about a resource, the changes first. Diagnostics that are only
/// information are left out, since the report gathers those at its end.
pub(super) fn of_resource(resource: &Resource, context: usize) -> Vec<Paragraph> {
    let mut paragraphs = Vec::new();
    if let Some(lines) = whole_object(resource) {
        paragraphs.push(Paragraph {
            lines,
            location: None,
            sharing: None,
        });
    }
    for change in &resource.changes {
        paragraphs.push(of_change(resource, change, context));
    }
    for change in &resource.ignored {
        paragraphs.push(Paragraph::note(ignored(change)));
    }
    for field in &resource.unmanaged {
        paragraphs.push(Paragraph::note(unmanaged(resource, field)));
    }
    let conflicts_are_explained = resource
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.code == Code::ApplyConflict);
    if !conflicts_are_explained {
        for each in &resource.conflicts {
            paragraphs.push(Paragraph::note(conflict(each)));
        }
    }
    for diagnostic in &resource.diagnostics {
        if diagnostic.severity != Severity::Info {
            paragraphs.push(of_diagnostic(diagnostic));
        }
    }
    paragraphs
}

pub(super) fn of_diagnostic(diagnostic: &Diagnostic) -> Paragraph {
    let Diagnostic {
        severity,
        code,
        message,
        ..
    } = diagnostic;
    let (tone, sharing) = match severity {
        Severity::Error => (Tone::Error, None),
        Severity::Warning => (Tone::Warning, Some(Sharing::Note)),
        Severity::Info => (Tone::Quiet, Some(Sharing::Note)),
    };
    let mut message_lines = message.lines();
    let first = message_lines.next().unwrap_or("");
    let mut lines = vec![Line::new(tone, &format!("{severity}[{code}]: {first}"))];
    for more in message_lines {
        lines.push(Line::new(tone, &format!("  {more}")));
    }
    if let Some(help) = &diagnostic.help {
        lines.push(Line::new(Tone::Quiet, &format!("  help: {help}")));
    }

    let mut location = None;
    if let Some(range) = &diagnostic.range {
        let message_says_where = range
            .source
            .as_ref()
            .is_some_and(|source| message.starts_with(source));
        if !message_says_where {
            location = Some(phrases::location(range));
        }
    }
    Paragraph {
        lines,
        location,
        sharing,
    }
}

/// What happens to the object as a whole. A created or pruned one is shown if the report holds it.
fn whole_object(resource: &Resource) -> Option<Vec<Line>> {
    match resource.status {
        Status::Created => Some(values::whole(Tone::Added, resource.predicted.as_ref()?)),
        Status::Pruned => Some(values::whole(Tone::Removed, resource.live.as_ref()?)),
        Status::Replaced => Some(vec![replaced()]),
        Status::Unchanged | Status::Modified | Status::Error => None,
    }
}

pub(super) fn replaced() -> Line {
    Line::new(Tone::Warning, "the object is deleted and created anew")
}

fn of_change(resource: &Resource, change: &Change, context: usize) -> Paragraph {
    let mut heading = Line::new(Tone::Field, &change.path);
    heading.add_remark(&causes::explain_in(resource, change));
    // The words for drift name the owners already.
    if change.cause != Cause::Drift
        && let Some(applier) = &resource.field_manager
        && change.owners.iter().any(|owner| owner != applier)
    {
        heading.add_remark(&format!("owned by {}", change.owners.join(", ")));
    }

    let mut lines = vec![heading];
    match (&change.before, &change.after) {
        _ if change.op == Op::Move => lines.push(Line::new(Tone::Context, &movement(change))),
        (Some(before), Some(after)) => lines.extend(values::replacement(before, after, context)),
        (Some(before), None) => lines.extend(values::whole(Tone::Removed, before)),
        (None, Some(after)) => lines.extend(values::whole(Tone::Added, after)),
        (None, None) => {}
    }

    // Masks look alike whatever they hide, so they do not show that two changes are the same. And
    // a replaced resource must not be listed among those that are only modified.
    let is_masked = lines
        .iter()
        .any(|line| MASKS.iter().any(|mask| line.text().contains(mask)));
    let stands_alone = is_masked || resource.status == Status::Replaced;
    Paragraph {
        lines,
        location: change.range.as_ref().map(phrases::location),
        sharing: if stands_alone {
            None
        } else {
            Some(Sharing::Change)
        },
    }
}

fn movement(change: &Change) -> String {
    let from = last_token(change.from.as_deref().unwrap_or("?"));
    format!("moves from index {from} to {}", last_token(&change.pointer))
}

fn last_token(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or(pointer, |(_, token)| token)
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
    let mut line = Line::new(Tone::Quiet, &format!("ignored {}: {what}", change.path));
    if let Some(reason) = &change.reason {
        line.add_remark(reason);
    }
    line
}

fn unmanaged(resource: &Resource, field: &Change) -> Line {
    let live = match &field.after {
        Some(value) => brief(value),
        None => "(absent)".into(),
    };
    let mut line = Line::new(Tone::Warning, &format!("unmanaged {}: {live}", field.path));
    line.add_remark(&causes::explain_unmanaged(resource, field));
    line
}

fn conflict(conflict: &Conflict) -> Line {
    let mut line = Line::new(Tone::Warning, &format!("conflict {}", conflict.path));
    line.add_remark(&format!("owned by {}", conflict.manager));
    line
}
