//! A report as an editor shows it: notes on the lines of a manifest, and diagnostics.

mod blocks;
mod fields;

use std::collections::BTreeMap;

use serde::Serialize;

use super::entry::{self, DisplayStatus, Entry};
use super::line::Line;
use super::{Options, escape, phrases, plan, sections};
use crate::report::{Diagnostic, Effect, EffectCode, Range, Report};

/// A hover has room for this many lines of one change, and for as many effects.
const MAX_LINES: usize = 30;

/// What an editor shows in one file. No text in it holds an invisible character.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Annotations {
    /// At most one starts on each line, and they are in the order of their lines.
    pub notes: Vec<Note>,
    /// The diagnostics that the text rendering shows. A diagnostic without a range gets its
    /// resource's range.
    pub diagnostics: Vec<Diagnostic>,
}

/// What there is to say about one line, or about a few that change together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Note {
    /// Lines count from 1.
    pub line: usize,
    pub last_line: usize,
    pub kind: NoteKind,
    /// A few words to follow the line: `was 4 (drift)`.
    pub text: String,
    pub details: Vec<NoteDetail>,
    /// What the changes here lead to: `scales: 4 → 2`.
    pub effects: Vec<String>,
}

words! {
    /// How a note is to be coloured. Where several meet on a line, the earliest of these counts.
    NoteKind {
        /// The resource is refused, or could not be compared.
        Error = "error",
        Changed = "changed",
        Added = "added",
        Removed = "removed",
        /// The note does not affect the status, as for an ignored change.
        Quiet = "quiet",
    }
}

/// One change or resource, for a hover.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NoteDetail {
    /// The field's path, or the resource's name.
    pub title: String,
    /// The cause of a change, or what becomes of a resource.
    pub remark: String,
    /// The values as the lines of a diff. It is empty for a resource.
    pub diff: String,
}

/// The notes and diagnostics for the manifests that were given as `text`, under the name `source`.
/// A resource with no manifest, such as a pruned resource, is noted on the first line.
pub fn annotate(report: &Report, source: Option<&str>, text: &str) -> Annotations {
    let is_here = |range: &Option<Range>| match range {
        Some(range) => range.source.as_deref() == source,
        None => true,
    };
    let lines: Vec<&str> = text.lines().collect();
    let mut notes = BTreeMap::new();
    let mut diagnostics = Vec::new();
    for diagnostic in &report.diagnostics {
        if is_here(&diagnostic.range) {
            diagnostics.extend(for_editor(diagnostic, None));
        }
    }
    for entry in entry::most_dangerous_first(report) {
        let resource = entry.resource;
        if !is_here(&resource.range) {
            continue;
        }
        for diagnostic in &resource.diagnostics {
            diagnostics.extend(for_editor(diagnostic, resource.range.as_ref()));
        }
        let of_fields = fields::notes(&entry, &lines);
        for note in of_resource(&entry).into_iter().chain(of_fields) {
            notes.entry(note.line).or_insert_with(Vec::new).push(note);
        }
    }
    Annotations {
        notes: notes.into_values().filter_map(merged).collect(),
        diagnostics,
    }
}

fn for_editor(diagnostic: &Diagnostic, fallback: Option<&Range>) -> Option<Diagnostic> {
    if !sections::is_shown(diagnostic, &Options::default()) {
        return None;
    }
    let message_lines: Vec<String> = diagnostic.message.lines().map(escape::controls).collect();
    let mut shown = diagnostic.clone();
    shown.message = message_lines.join("\n");
    shown.help = diagnostic.help.as_deref().map(escape::controls);
    shown.range = diagnostic.range.as_ref().or(fallback).cloned();
    Some(shown)
}

/// What becomes of a resource as a whole, unless its changes say it all.
fn of_resource(entry: &Entry<'_>) -> Option<Note> {
    let resource = entry.resource;
    let (kind, action) = match entry.status {
        DisplayStatus::Refused => (NoteKind::Error, "will be refused".into()),
        DisplayStatus::Error => (NoteKind::Error, "could not be compared".into()),
        DisplayStatus::Pruned => (NoteKind::Removed, "will be deleted".into()),
        DisplayStatus::Replaced => (NoteKind::Removed, "will be deleted and created anew".into()),
        DisplayStatus::Created => (NoteKind::Added, "will be created".into()),
        DisplayStatus::Renamed => {
            let old_name = resource.renamed_from.as_deref().unwrap_or("another");
            (NoteKind::Changed, format!("takes the place of {old_name}"))
        }
        _ if resource.effects.is_empty() => return None,
        DisplayStatus::Modified | DisplayStatus::Unchanged => {
            (NoteKind::Quiet, entry.status.word().into())
        }
    };
    let name = phrases::name(resource);
    let mut parts = Vec::new();
    if resource.range.is_none() {
        parts.push(format!("{name} {action}"));
    } else if entry.status != DisplayStatus::Modified {
        parts.push(action.clone());
    }
    for alike in plan::by_code(resource) {
        let is_told = kind == NoteKind::Removed && alike.iter().all(is_deletion);
        if !is_told {
            parts.push(plan::describe_effects(alike));
        }
    }
    let line = first_line(resource.range.as_ref());
    let mut note = Note::new(line, kind, &parts.join("; "));
    note.add_detail(&name, &action, &[]);
    note.effects = resource.effects.iter().map(in_words).collect();
    Some(note)
}

fn is_deletion(effect: &Effect) -> bool {
    effect.code == EffectCode::Deletes
}

fn in_words(effect: &Effect) -> String {
    escape::controls(&format!("{}: {}", effect.code, effect.message))
}

fn first_line(range: Option<&Range>) -> usize {
    range.map_or(1, |range| range.start.line as usize)
}

/// Merges the notes of one line, keeping the first note's text.
fn merged(notes: Vec<Note>) -> Option<Note> {
    let others = notes.len().checked_sub(1)?;
    let mut notes = notes.into_iter();
    let mut first = notes.next()?;
    for note in notes {
        first.kind = first.kind.min(note.kind);
        first.last_line = first.last_line.max(note.last_line);
        first.details.extend(note.details);
        for effect in note.effects {
            if first.effects.len() <= MAX_LINES && !first.effects.contains(&effect) {
                first.effects.push(effect);
            }
        }
    }
    if others > 0 {
        first.text.push_str(&format!(", and {others} more"));
    }
    if first.effects.len() > MAX_LINES {
        first.effects.truncate(MAX_LINES);
        first.effects.push("and more".into());
    }
    Some(first)
}

impl Note {
    fn new(line: usize, kind: NoteKind, text: &str) -> Self {
        Self {
            line,
            last_line: line,
            kind,
            text: escape::controls(text),
            details: Vec::new(),
            effects: Vec::new(),
        }
    }

    fn add_detail(&mut self, title: &str, remark: &str, values: &[Line]) {
        let mut diff = Vec::new();
        for line in values.iter().take(MAX_LINES) {
            let text = format!("{}{}", line.text(), line.remarks());
            diff.push(match line.tone.mark() {
                Some(mark) => format!("{mark} {text}"),
                None => text,
            });
        }
        if values.len() > MAX_LINES {
            diff.push(phrases::count(values.len() - MAX_LINES, "more line"));
        }
        self.details.push(NoteDetail {
            title: escape::controls(title),
            remark: escape::controls(remark),
            diff: diff.join("\n"),
        });
    }
}
