//! The details below the plan, as titled sections in the order of their danger.

use super::entry::Entry;
use super::groups::{Group, Groups};
use super::line::{Line, Tone};
use super::paragraphs::{self, Paragraph, Sharing};
use super::phrases::{self, count};
use super::shared::Shared;
use super::{Options, plan};
use crate::report::{Code, Diagnostic, Report, Severity};

pub(super) struct Section {
    pub title: Line,
    pub lines: Vec<Line>,
    /// How many more of the resource's changes stand in shared sections.
    pub shared_changes: usize,
    /// The section holds changes or notes that several resources share.
    pub is_shared: bool,
}

impl Section {
    pub fn new(title: Line, lines: Vec<Line>) -> Self {
        Self {
            title,
            lines,
            shared_changes: 0,
            is_shared: false,
        }
    }

    /// The line that points at the shared sections.
    pub fn pointer(&self) -> Option<Line> {
        (self.shared_changes > 0).then(|| {
            let more = count(self.shared_changes, "more change");
            Line::new(Tone::Quiet, &format!("{more}, shared with other resources"))
        })
    }
}

/// `entries` are in the order of their danger. A shared section follows the most dangerous of its
/// resources.
pub(super) fn of(report: &Report, entries: &[Entry<'_>], options: &Options) -> Vec<Section> {
    let by_entry: Vec<Vec<Paragraph>> = entries
        .iter()
        .map(|entry| paragraphs::of_entry(entry, stands_under_its_resource, options))
        .collect();
    let shared = Shared::among(&by_entry);

    let mut sections = Vec::new();
    for (position, (entry, paragraphs)) in entries.iter().zip(&by_entry).enumerate() {
        sections.extend(own_section(entry, paragraphs, &shared));
        sections.extend(shared.sections_starting_at(position, paragraphs, entries));
    }
    let mut general = general(report, entries, |it| !plan::is_server_warning(it), options);
    general.extend(missing_schemas(entries, options));
    for gap in report.unchecked.iter().filter(|_| options.verbose) {
        general.push(paragraphs::of_unchecked(gap, options));
    }
    let general: Vec<Line> = general.iter().flat_map(Paragraph::located_lines).collect();
    if !general.is_empty() {
        sections.push(Section::new(Line::new(Tone::Field, "general"), general));
    }
    sections
}

/// The plan has the server's warnings, and one general note stands for all missing schemas.
fn stands_under_its_resource(warning: &Diagnostic) -> bool {
    !plan::is_server_warning(warning) && warning.code != Code::MissingSchema
}

fn missing_schemas(entries: &[Entry<'_>], options: &Options) -> Option<Paragraph> {
    let (mut first, mut resources) = (None, Vec::new());
    for &Entry { resource, .. } in entries {
        let mut diagnostics = resource.diagnostics.iter();
        if let Some(warning) = diagnostics
            .find(|it| it.code == Code::MissingSchema && it.severity == Severity::Warning)
        {
            first.get_or_insert(warning);
            resources.push(resource);
        }
    }
    let mut warning = first?.clone();
    if resources
        .windows(2)
        .any(|it| matches!(it, [a, b] if a.kind != b.kind))
    {
        warning.message = "some kinds have no schema, so a removal may only be a default".into();
    }
    Some(paragraphs::of_repeated(&warning, &resources, options))
}

/// A resource has no section where the plan and the shared sections say it all.
fn own_section(entry: &Entry<'_>, paragraphs: &[Paragraph], shared: &Shared) -> Option<Section> {
    let title = Line::new(entry.status.tone(), &entry.heading());
    let mut section = Section::new(title, Vec::new());
    for paragraph in paragraphs {
        if !shared.contains(paragraph) {
            section.lines.extend(paragraph.located_lines());
        } else if paragraph.sharing == Some(Sharing::Change) {
            section.shared_changes += 1;
        }
    }
    (!section.lines.is_empty()).then_some(section)
}

/// The report's own warnings, then each piece of information once, then a count for each rule.
pub(super) fn general(
    report: &Report,
    entries: &[Entry<'_>],
    shows_warning: fn(&Diagnostic) -> bool,
    options: &Options,
) -> Vec<Paragraph> {
    let mut notes = Vec::new();
    for diagnostic in &report.diagnostics {
        if !diagnostic.is_error() && is_shown(diagnostic, options) && shows_warning(diagnostic) {
            notes.push(paragraphs::of_diagnostic(diagnostic, options));
        }
    }

    let (mut messages, mut information) = (Groups::default(), Vec::new());
    let mut reasons = Groups::default();
    for &Entry { resource, .. } in entries {
        for diagnostic in &resource.diagnostics {
            if diagnostic.severity == Severity::Info
                && is_shown(diagnostic, options)
                && messages.add(&wording(diagnostic), resource)
            {
                information.push(diagnostic);
            }
        }
        for change in resource.ignored.iter().filter(|_| !options.verbose) {
            reasons.add(change.reason.as_deref().unwrap_or("a rule"), resource);
        }
    }
    for (diagnostic, group) in information.into_iter().zip(&messages.all) {
        let mut paragraph = paragraphs::of_diagnostic(diagnostic, options);
        paragraph.location = Some(resources_label(group));
        notes.push(paragraph);
    }
    for group in &reasons.all {
        let changes = count(group.times, "change");
        let mut line = Line::new(Tone::Quiet, &format!("ignored {changes}: {}", group.text));
        line.add_remark(&resources_label(group));
        notes.push(Paragraph::alone(vec![line]));
    }
    notes
}

pub(super) fn wording(diagnostic: &Diagnostic) -> String {
    let help = diagnostic.help.as_deref().unwrap_or("");
    format!("{}\n{help}", diagnostic.message)
}

pub(super) fn is_shown(diagnostic: &Diagnostic, options: &Options) -> bool {
    match diagnostic.code {
        _ if options.verbose || diagnostic.severity != Severity::Info => true,
        // Nearly every run has these, so they are remarks on the basis and on the verdict.
        Code::AssumedManager | Code::DeletionsUnknown => false,
        // The unchecked topic `admission` stands for this.
        Code::MissingSchema => false,
        _ => true,
    }
}

fn resources_label(group: &Group<'_>) -> String {
    match group.resources.as_slice() {
        [resource] => phrases::name(resource),
        resources => count(resources.len(), "resource"),
    }
}
