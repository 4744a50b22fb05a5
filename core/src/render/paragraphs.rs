//! The lines that describe one thing about a resource, such as an unmanaged field or a diagnostic.

use serde::Serialize;
use serde_json::Value;

use super::entry::{DisplayStatus, Entry};
use super::line::{Line, Tone};
use super::phrases::{self, brief};
use super::{Options, causes, changes, escape, plan, role, values};
use crate::report::{
    Change, Code, Conflict, Diagnostic, Op, Range, Resource, Severity, Status, Unchecked,
};

pub(super) struct Paragraph {
    pub lines: Vec<Line>,
    /// Where it is in the user's text. This is kept apart from the lines, so that those can be
    /// equal across resources.
    pub location: Option<String>,
    pub range: Option<Range>,
    /// For a diagnostic or an unchecked topic, the parts that the lines were made from.
    pub notice: Option<Notice>,
    /// `None` for a paragraph that must stand under its own resource.
    pub sharing: Option<Sharing>,
}

/// The kind of section that a paragraph moves to when many resources have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Change,
    Note,
}

/// A diagnostic or an unchecked topic, with the host's names for the options. Its texts are
/// escaped as a line's are.
#[derive(Serialize)]
pub(super) struct Notice {
    /// The severity, or `unchecked`.
    label: &'static str,
    /// The code or the topic.
    code: &'static str,
    message: Vec<String>,
    help: Option<String>,
}

impl Notice {
    fn new(label: &'static str, code: &'static str, message: &str, help: Option<String>) -> Self {
        Self {
            label,
            code,
            message: message.lines().map(escape::controls).collect(),
            help: help.as_deref().map(escape::controls),
        }
    }

    fn into_paragraph(self, tone: Tone) -> Paragraph {
        let first = self.message.first().map_or("", String::as_str);
        let mut lines = vec![Line::new(
            tone,
            &format!("{}[{}]: {first}", self.label, self.code),
        )];
        for more in self.message.iter().skip(1) {
            lines.push(Line::new(tone, &format!("  {more}")));
        }
        if let Some(help) = &self.help {
            lines.push(Line::new(Tone::Quiet, &format!("  help: {help}")));
        }
        Paragraph {
            notice: Some(self),
            ..Paragraph::alone(lines)
        }
    }
}

impl Paragraph {
    pub fn alone(lines: Vec<Line>) -> Self {
        Self {
            lines,
            location: None,
            range: None,
            notice: None,
            sharing: None,
        }
    }

    fn note(line: Line) -> Self {
        Self {
            sharing: Some(Sharing::Note),
            ..Self::alone(vec![line])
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

/// All that there is to say about a resource, the changes first. Errors are left out, since the
/// plan has them, and so is information, which the report gathers at its end.
pub(super) fn of_entry(
    entry: &Entry<'_>,
    shows_warning: fn(&Diagnostic) -> bool,
    options: &Options,
) -> Vec<Paragraph> {
    let resource = entry.resource;
    let mut paragraphs = Vec::new();
    for lines in [overflow_effects(entry, options), whole_object(entry)] {
        if !lines.is_empty() {
            paragraphs.push(Paragraph::alone(lines));
        }
    }
    paragraphs.extend(changes::of_entry(entry, options));
    for change in resource.ignored.iter().filter(|_| options.verbose) {
        paragraphs.push(of_ignored(change));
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
        if diagnostic.severity == Severity::Warning && shows_warning(diagnostic) {
            paragraphs.push(of_diagnostic(diagnostic, options));
        }
    }
    paragraphs
}

pub(super) fn of_diagnostic(diagnostic: &Diagnostic, options: &Options) -> Paragraph {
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
    let fill_in = |text: &str| options.fill_in(text, &diagnostic.options);
    let message = if diagnostic.message_names_options() {
        fill_in(message)
    } else {
        message.clone()
    };
    let help = diagnostic.help.as_deref().map(fill_in);
    let notice = Notice::new(severity.as_str(), code.as_str(), &message, help);

    let mut location = None;
    if let Some(range) = &diagnostic.range {
        let message_says_where = range
            .source
            .as_ref()
            .is_some_and(|source| message.starts_with(source));
        location = if message_says_where {
            range.template.clone()
        } else {
            Some(phrases::location(range))
        };
    }
    Paragraph {
        location,
        range: diagnostic.range.clone(),
        sharing,
        ..notice.into_paragraph(tone)
    }
}

/// A diagnostic that stands for those of some resources, away from their own sections.
pub(super) fn of_repeated(
    diagnostic: &Diagnostic,
    resources: &[&Resource],
    options: &Options,
) -> Paragraph {
    let mut paragraph = of_diagnostic(diagnostic, options);
    let names = phrases::names_or_kinds(resources);
    paragraph.location = Some(match (resources, &paragraph.location) {
        ([_], Some(location)) => format!("{names}; {location}"),
        _ => names,
    });
    paragraph
}

pub(super) fn of_unchecked(gap: &Unchecked, options: &Options) -> Paragraph {
    let help = options.fill_in(&gap.help, &gap.options);
    Notice::new("unchecked", gap.topic.as_str(), &gap.message, Some(help))
        .into_paragraph(Tone::Quiet)
}

/// The effects that the plan only counts, unless they stand in for the changes to a role's rules.
fn overflow_effects(entry: &Entry<'_>, options: &Options) -> Vec<Line> {
    let has_permissions_below = role::reads_as_permissions(entry) && !options.verbose;
    let mut lines = Vec::new();
    for effect in plan::overflow_effects(entry.resource) {
        if !(has_permissions_below && role::is_permission(effect)) {
            let text = format!("{}: {}", effect.code, effect.message);
            lines.push(Line::new(Tone::Warning, &text));
        }
    }
    lines
}

/// What happens to the object as a whole. A created or pruned one is shown if the report holds it.
fn whole_object(entry: &Entry<'_>) -> Vec<Line> {
    let resource = entry.resource;
    match (resource.status, &resource.live, &resource.predicted) {
        _ if entry.status == DisplayStatus::Renamed => Vec::new(),
        (Status::Created, _, Some(predicted)) => values::whole(Tone::Added, predicted),
        (Status::Pruned, Some(live), _) => values::whole(Tone::Removed, live),
        _ if entry.status == DisplayStatus::Replaced => vec![replaced()],
        _ => Vec::new(),
    }
}

pub(super) fn replaced() -> Line {
    Line::new(Tone::Warning, "the object is deleted and created anew")
}

pub(super) fn of_ignored(change: &Change) -> Paragraph {
    let what = match (&change.before, &change.after) {
        _ if change.op == Op::Move => changes::movement(change),
        (Some(before), Some(after)) => format!("{} → {}", brief(before), brief(after)),
        (Some(before), None) => format!("{} → (removed)", brief(before)),
        (None, after) => format!(
            "(absent) → {}",
            brief(after.as_ref().unwrap_or(&Value::Null))
        ),
    };
    let path = change.shown_path();
    let mut line = Line::new(Tone::Quiet, &format!("ignored {path}: {what}"));
    if let Some(reason) = &change.reason {
        line.add_remark(reason);
    }
    Paragraph {
        range: change.range.clone(),
        ..Paragraph::note(line)
    }
}

fn unmanaged(resource: &Resource, field: &Change) -> Line {
    let live = match &field.after {
        Some(value) => brief(value),
        None => "(absent)".into(),
    };
    let path = field.shown_path();
    let mut line = Line::new(Tone::Warning, &format!("unmanaged {path}: {live}"));
    line.add_remark(&causes::explain_unmanaged(resource, field));
    line
}

fn conflict(conflict: &Conflict) -> Line {
    let mut line = Line::new(Tone::Warning, &format!("conflict {}", conflict.path));
    line.add_remark(&format!("owned by {}", conflict.manager));
    line
}
