//! A unified diff of each object's YAML. It is empty exactly when the report is not `changed`.
//!
//! What a diff cannot show is written in `#` comments, which `patch` and diff viewers pass over.

use std::ops::Range;

use super::entry::{self, DisplayStatus, Entry};
use super::line::{Line, Tone};
use super::text::Terminal;
use super::{Options, line_diff, paragraphs, phrases, sides};
use crate::error::Error;
use crate::report::{Diagnostic, Report, Resource, Status};

pub(super) fn write(report: &Report, options: &Options) -> Result<String, Error> {
    let mut terminal = Terminal::new(options.color);
    write_errors(&mut terminal, "# ", &report.diagnostics, options);
    for entry in entry::entries(report) {
        if entry.has_failed() {
            write_heading(&mut terminal, &entry);
            write_errors(&mut terminal, "#   ", &entry.resource.diagnostics, options);
        }
        if !matches!(entry.resource.status, Status::Unchanged | Status::Error) {
            write_entry(&mut terminal, &entry, options)?;
        }
    }
    Ok(terminal.text)
}

fn write_heading(terminal: &mut Terminal, entry: &Entry<'_>) {
    let mut heading = Line::new(Tone::Field, &entry.heading());
    if let Some(deployer) = phrases::deployer(entry.resource) {
        heading.add_remark(deployer);
    }
    terminal.line("# ", &heading);
}

fn write_errors(
    terminal: &mut Terminal,
    prefix: &str,
    diagnostics: &[Diagnostic],
    options: &Options,
) {
    for diagnostic in diagnostics {
        if diagnostic.is_error() {
            for line in paragraphs::of_diagnostic(diagnostic, options).located_lines() {
                terminal.line(prefix, &line);
            }
        }
    }
}

fn write_entry(terminal: &mut Terminal, entry: &Entry<'_>, options: &Options) -> Result<(), Error> {
    let resource = entry.resource;
    let mut texts = sides(resource)?;
    if let Some((_, former)) = entry.former {
        texts.before = sides(former)?.before;
    }
    let hunks = line_diff::hunks(&texts.before, &texts.after, options.context);
    if hunks.is_empty() {
        // The object ends up as it was. It is replaced by an identical object, or unmanaged fields
        // count.
        write_heading(terminal, entry);
        for paragraph in paragraphs::of_entry(entry, |_| true, options) {
            for line in &paragraph.lines {
                terminal.line("#   ", line);
            }
        }
        return Ok(());
    }
    if entry.status == DisplayStatus::Replaced {
        // The hunks alone would read as a modification.
        write_heading(terminal, entry);
        terminal.line("#   ", &paragraphs::replaced());
    }

    let live = entry.former.map_or(resource, |(_, former)| former);
    terminal.line("--- ", &file_name("live", live, &texts.before));
    terminal.line("+++ ", &file_name("predicted", resource, &texts.after));
    for hunk in hunks {
        let header = format!("@@ -{} +{} @@", extent(&hunk.before), extent(&hunk.after));
        terminal.line("", &Line::new(Tone::Hunk, &header));
        for line in &hunk.lines {
            terminal.line(line.tone.mark().unwrap_or(""), line);
        }
    }
    Ok(())
}

fn file_name(folder: &str, resource: &Resource, content: &str) -> Line {
    if content.is_empty() {
        return Line::new(Tone::Field, "/dev/null");
    }
    let kind = phrases::qualified_kind(resource);
    let path = match &resource.namespace {
        Some(namespace) => format!("{folder}/{kind}/{namespace}/{}.yaml", resource.name),
        None => format!("{folder}/{kind}/{}.yaml", resource.name),
    };
    Line::new(Tone::Field, &path)
}

/// Lines count from 1, and an empty range is named by the line before it.
fn extent(lines: &Range<usize>) -> String {
    let first = if lines.is_empty() {
        lines.start
    } else {
        lines.start + 1
    };
    format!("{first},{}", lines.len())
}
