//! A report as titled sections of lines, which text, Markdown and HTML each dress in their own way.

use std::collections::HashMap;

use super::entries::{self, Entry, Folds};
use super::line::{Line, Tone};
use super::phrases;
use crate::{Diagnostic, Report, Resource, Severity, Status};

/// An entry that this many resources have is shown once.
const FOLD_FROM: usize = 3;

/// Bytes in a line of resource names.
const NAMES_WIDTH: usize = 100;

pub(super) struct Outline {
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

/// For each entry that may be folded, the indices of the resources that have it.
type Holders<'a> = HashMap<&'a [Line], Vec<usize>>;

impl Outline {
    pub fn of(report: &Report, context: usize) -> Self {
        let entries: Vec<_> = report
            .resources
            .iter()
            .map(|resource| entries::of_resource(resource, context))
            .collect();
        let shared = shared_entries(&entries);
        let own = report.resources.iter().zip(&entries);
        let mut sections: Vec<_> = own
            .filter_map(|(resource, own)| resource_section(resource, own, &shared))
            .collect();
        sections.extend(folded_sections(&report.resources, &entries, shared));
        sections.extend(general_section(report));
        let tone = if report.ok { Tone::Field } else { Tone::Error };
        Self {
            sections,
            summary: Line::new(tone, &phrases::summary(report)),
        }
    }
}

fn shared_entries(entries: &[Vec<Entry>]) -> Holders<'_> {
    let mut holders = Holders::new();
    for (index, own) in entries.iter().enumerate() {
        for entry in own.iter().filter(|entry| entry.folds != Folds::Never) {
            let indices = holders.entry(&entry.lines).or_default();
            if indices.last() != Some(&index) {
                indices.push(index);
            }
        }
    }
    holders.retain(|_, indices| indices.len() >= FOLD_FROM);
    holders
}

/// Nothing for a resource whose verdict needs no section, or is told by a folded one.
fn resource_section(resource: &Resource, entries: &[Entry], shared: &Holders) -> Option<Section> {
    let (mut lines, mut folded_changes) = (Vec::new(), 0);
    for entry in entries {
        if shared.contains_key(entry.lines.as_slice()) {
            folded_changes += usize::from(entry.folds == Folds::AsChange);
        } else {
            lines.extend(entry.located_lines());
        }
    }
    if lines.is_empty() && (resource.status == Status::Unchanged || folded_changes > 0) {
        return None;
    }
    if folded_changes > 0 {
        let more = phrases::count(folded_changes, "more change");
        lines.push(Line::new(
            Tone::Quiet,
            &format!("{more}, shared with other resources"),
        ));
    }
    let tone = match resource.status {
        Status::Unchanged => Tone::Quiet,
        Status::Modified | Status::Replaced => Tone::Warning,
        Status::Created => Tone::Added,
        Status::Pruned => Tone::Removed,
        Status::Error => Tone::Error,
    };
    let title = Line::new(
        tone,
        &format!("{} {}", resource.status, phrases::name(resource)),
    );
    Some(Section {
        title: title.with_aside(&phrases::basis(resource)),
        lines,
    })
}

/// One section for the changes, and one for the notes, that each set of resources shares.
fn folded_sections(
    resources: &[Resource],
    entries: &[Vec<Entry>],
    mut shared: Holders,
) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let mut positions = HashMap::new();
    for entry in entries.iter().flatten() {
        let Some(holders) = shared.remove(entry.lines.as_slice()) else {
            continue;
        };
        let position =
            *positions
                .entry((entry.folds, holders))
                .or_insert_with_key(|(folds, holders)| {
                    let members: Vec<_> = holders
                        .iter()
                        .filter_map(|&index| resources.get(index))
                        .collect();
                    sections.push(folded_section(*folds, &members));
                    sections.len() - 1
                });
        if let Some(section) = sections.get_mut(position) {
            section.lines.extend_from_slice(&entry.lines);
        }
    }
    sections
}

fn folded_section(folds: Folds, members: &[&Resource]) -> Section {
    let title = match folds {
        Folds::AsChange => Line::new(
            Tone::Warning,
            &format!("modified {} resources in the same way", members.len()),
        ),
        _ => Line::new(
            Tone::Quiet,
            &format!("notes on {} resources", members.len()),
        ),
    };
    let mut rows: Vec<String> = Vec::new();
    for name in members.iter().map(|member| phrases::name(member)) {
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

/// The resources' information, each piece once, then the report's own diagnostics.
fn general_section(report: &Report) -> Option<Section> {
    let mut pieces: Vec<(&Diagnostic, &Resource, usize)> = Vec::new();
    let mut positions = HashMap::new();
    for resource in &report.resources {
        for info in resource
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Info)
        {
            let position = *positions.entry(&info.message).or_insert(pieces.len());
            match pieces.get_mut(position) {
                Some((_, _, count)) => *count += 1,
                None => pieces.push((info, resource, 1)),
            }
        }
    }
    let information = pieces.into_iter().map(|(info, first, count)| {
        let location = if count == 1 {
            phrases::name(first)
        } else {
            format!("{count} resources")
        };
        Entry {
            location,
            ..entries::of_diagnostic(info)
        }
    });
    let all = information.chain(report.diagnostics.iter().map(entries::of_diagnostic));
    let lines: Vec<_> = all.flat_map(|entry| entry.located_lines()).collect();
    (!lines.is_empty()).then(|| Section {
        title: Line::new(Tone::Field, "general"),
        lines,
    })
}
