//! A report as titled sections of lines, which text, Markdown and HTML each write in their own way.

use std::collections::HashMap;

use super::line::{Line, Tone};
use super::paragraphs::{self, Paragraph, Sharing};
use super::{phrases, summary};
use crate::report::{Diagnostic, Report, Resource, Severity, Status};

/// A paragraph that at least this many resources have is shown once, under their names.
const SHARED_FROM: usize = 3;

/// The most bytes in a line of resource names.
const NAMES_WIDTH: usize = 100;

pub(super) struct Page {
    pub sections: Vec<Section>,
    pub summary: Line,
}

pub(super) struct Section {
    pub title: Line,
    pub lines: Vec<Line>,
}

impl Section {
    pub fn has_error(&self) -> bool {
        self.lines.iter().any(|line| line.tone == Tone::Error)
    }
}

impl Page {
    pub fn of(report: &Report, context: usize) -> Self {
        let by_resource: Vec<Vec<Paragraph>> = report
            .resources
            .iter()
            .map(|resource| paragraphs::of_resource(resource, context))
            .collect();
        let shared = shared_paragraphs(&by_resource);

        let mut sections = Vec::new();
        for (resource, paragraphs) in report.resources.iter().zip(&by_resource) {
            sections.extend(resource_section(resource, paragraphs, &shared));
        }
        sections.extend(shared_sections(&report.resources, &by_resource, shared));
        sections.extend(general_section(report));

        let tone = if report.ok { Tone::Field } else { Tone::Error };
        Self {
            sections,
            summary: Line::new(tone, &summary(report)),
        }
    }

    /// The sections with errors, then the others.
    pub fn errors_first(&self) -> Vec<&Section> {
        let (mut sections, others): (Vec<_>, Vec<_>) = self
            .sections
            .iter()
            .partition(|section| section.has_error());
        sections.extend(others);
        sections
    }
}

/// For the lines of each shared paragraph, the indices of the resources that have it.
type SharedParagraphs<'a> = HashMap<&'a [Line], Vec<usize>>;

fn shared_paragraphs(by_resource: &[Vec<Paragraph>]) -> SharedParagraphs<'_> {
    let mut shared = SharedParagraphs::new();
    for (index, paragraphs) in by_resource.iter().enumerate() {
        for paragraph in paragraphs {
            if paragraph.sharing.is_none() {
                continue;
            }
            let holders = shared.entry(&paragraph.lines).or_default();
            if holders.last() != Some(&index) {
                holders.push(index);
            }
        }
    }
    shared.retain(|_, holders| holders.len() >= SHARED_FROM);
    shared
}

/// A resource has no section if it is unchanged with nothing to say, or shared sections say it all.
fn resource_section(
    resource: &Resource,
    paragraphs: &[Paragraph],
    shared: &SharedParagraphs,
) -> Option<Section> {
    let mut lines = Vec::new();
    let mut shared_changes = 0;
    for paragraph in paragraphs {
        let is_shared = shared.contains_key(paragraph.lines.as_slice());
        match paragraph.sharing {
            Some(Sharing::Change) if is_shared => shared_changes += 1,
            Some(Sharing::Note) if is_shared => {}
            _ => lines.extend(paragraph.located_lines()),
        }
    }
    if lines.is_empty() && (resource.status == Status::Unchanged || shared_changes > 0) {
        return None;
    }
    if shared_changes > 0 {
        let more = phrases::count(shared_changes, "more change");
        lines.push(Line::new(
            Tone::Quiet,
            &format!("{more}, shared with other resources"),
        ));
    }

    let tone = match resource.status {
        Status::Unchanged => Tone::Quiet,
        Status::Modified => Tone::Warning,
        Status::Created => Tone::Added,
        Status::Pruned | Status::Replaced => Tone::Removed,
        Status::Error => Tone::Error,
    };
    let mut title = Line::new(tone, &phrases::heading(resource));
    title.add_remark(&phrases::basis(resource));
    Some(Section { title, lines })
}

/// For each set of resources, one section for the changes that they share and one for the notes.
fn shared_sections(
    resources: &[Resource],
    by_resource: &[Vec<Paragraph>],
    mut shared: SharedParagraphs,
) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let mut positions: HashMap<(Sharing, Vec<usize>), usize> = HashMap::new();
    for paragraph in by_resource.iter().flatten() {
        let Some(sharing) = paragraph.sharing else {
            continue;
        };
        // Taking the paragraph out makes sure that it is shown only once.
        let Some(holders) = shared.remove(paragraph.lines.as_slice()) else {
            continue;
        };
        let position = *positions
            .entry((sharing, holders.clone()))
            .or_insert(sections.len());
        if position == sections.len() {
            let members: Vec<_> = holders.iter().filter_map(|&at| resources.get(at)).collect();
            sections.push(start_shared_section(sharing, &members));
        }
        if let Some(section) = sections.get_mut(position) {
            section.lines.extend_from_slice(&paragraph.lines);
        }
    }
    sections
}

/// A section that so far holds only the names of its resources.
fn start_shared_section(sharing: Sharing, members: &[&Resource]) -> Section {
    let number = members.len();
    let title = match sharing {
        Sharing::Change => Line::new(
            Tone::Warning,
            &format!("modified {number} resources in the same way"),
        ),
        Sharing::Note => Line::new(Tone::Quiet, &format!("notes on {number} resources")),
    };
    let mut rows: Vec<String> = Vec::new();
    for member in members {
        let name = phrases::name(member);
        match rows.last_mut() {
            Some(row) if row.len() + name.len() < NAMES_WIDTH => row.extend([", ", &name]),
            _ => rows.push(format!("in {name}")),
        }
    }
    Section {
        title,
        lines: rows.iter().map(|row| Line::new(Tone::Quiet, row)).collect(),
    }
}

/// A diagnostic of the severity `info`, which many resources may repeat.
struct Information<'a> {
    diagnostic: &'a Diagnostic,
    first_resource: &'a Resource,
    count: usize,
}

/// The resources' information, with each message once, and then the report's own diagnostics.
fn general_section(report: &Report) -> Option<Section> {
    let mut lines = Vec::new();
    for information in gather_information(report) {
        let mut paragraph = paragraphs::of_diagnostic(information.diagnostic);
        paragraph.location = Some(match information.count {
            1 => phrases::name(information.first_resource),
            count => format!("{count} resources"),
        });
        lines.extend(paragraph.located_lines());
    }
    for diagnostic in &report.diagnostics {
        lines.extend(paragraphs::of_diagnostic(diagnostic).located_lines());
    }
    if lines.is_empty() {
        return None;
    }
    Some(Section {
        title: Line::new(Tone::Field, "general"),
        lines,
    })
}

fn gather_information(report: &Report) -> Vec<Information<'_>> {
    let mut gathered: Vec<Information> = Vec::new();
    let mut positions = HashMap::new();
    for resource in &report.resources {
        for diagnostic in &resource.diagnostics {
            if diagnostic.severity != Severity::Info {
                continue;
            }
            let position = *positions
                .entry(&diagnostic.message)
                .or_insert(gathered.len());
            match gathered.get_mut(position) {
                Some(known) => known.count += 1,
                None => {
                    gathered.push(Information {
                        diagnostic,
                        first_resource: resource,
                        count: 1,
                    });
                }
            }
        }
    }
    gathered
}
