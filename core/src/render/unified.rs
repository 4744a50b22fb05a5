//! A unified diff of each object's YAML. It is empty exactly when the report is not `changed`.

use std::ops::Range;

use super::line::{Line, Tone};
use super::text::Screen;
use super::{Options, entries, line_diff, phrases, sides};
use crate::{Diagnostic, Error, Report, Resource, Status};

pub(super) fn write(report: &Report, options: &Options) -> Result<String, Error> {
    let mut screen = Screen::new(options.color);
    write_errors(&mut screen, "# ", &report.diagnostics);
    for resource in &report.resources {
        if resource.status == Status::Error || resource.diagnostics.iter().any(Diagnostic::is_error)
        {
            screen.line("# ", &heading(resource));
            write_errors(&mut screen, "#   ", &resource.diagnostics);
        }
        if !matches!(resource.status, Status::Unchanged | Status::Error) {
            write_resource(&mut screen, resource, options.context)?;
        }
    }
    Ok(screen.text)
}

fn heading(resource: &Resource) -> Line {
    Line::new(
        Tone::Field,
        &format!("{} {}", resource.status, phrases::name(resource)),
    )
}

/// As comments, which `patch` and diff viewers pass over.
fn write_errors(screen: &mut Screen, prefix: &str, diagnostics: &[Diagnostic]) {
    for error in diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error())
    {
        for line in entries::of_diagnostic(error).located_lines() {
            screen.line(prefix, &line);
        }
    }
}

fn write_resource(screen: &mut Screen, resource: &Resource, context: usize) -> Result<(), Error> {
    let sides = sides(resource)?;
    let hunks = line_diff::hunks(&sides.before, &sides.after, context);
    if hunks.is_empty() {
        // The verdict rests on something that the apply leaves alone, such as counted unmanaged fields.
        screen.line("# ", &heading(resource));
        for line in entries::of_resource(resource, context)
            .iter()
            .flat_map(|entry| &entry.lines)
        {
            screen.line("#   ", line);
        }
        return Ok(());
    }
    screen.line("--- ", &file_name("live", resource, &sides.before));
    screen.line("+++ ", &file_name("predicted", resource, &sides.after));
    for hunk in hunks {
        screen.line(
            "",
            &Line::new(
                Tone::Hunk,
                &format!("@@ -{} +{} @@", extent(&hunk.before), extent(&hunk.after)),
            ),
        );
        for line in &hunk.lines {
            screen.line(&String::from_iter(line.tone.mark()), line);
        }
    }
    Ok(())
}

fn file_name(side: &str, resource: &Resource, text: &str) -> Line {
    let (kind, name) = (phrases::qualified_kind(resource), &resource.name);
    let path = match &resource.namespace {
        _ if text.is_empty() => "/dev/null".into(),
        Some(namespace) => format!("{side}/{kind}/{namespace}/{name}.yaml"),
        None => format!("{side}/{kind}/{name}.yaml"),
    };
    Line::new(Tone::Field, &path)
}

/// Lines count from 1, and an empty stretch is named by the line before it.
fn extent(lines: &Range<usize>) -> String {
    format!(
        "{},{}",
        lines.start + usize::from(!lines.is_empty()),
        lines.len()
    )
}
