//! Writing the report, and messages beside it.

use std::io::{self, Write};

use anstream::AutoStream;
use clap::ColorChoice;
use kubedelta::{Diagnostic, Report, Severity, render};

use crate::Trouble;
use crate::arguments::{Format, OutputFlags};

pub fn print(report: &Report, flags: &OutputFlags) -> Result<(), Trouble> {
    let mut options = render::Options::default();
    options.color = match flags.color {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
    };
    options.context = flags.context_lines;
    options.max_length = flags.max_length;
    let text = match flags.format {
        Format::Json => serde_json::to_string_pretty(report)? + "\n",
        Format::Text => render::report(report, render::Format::Text, &options)?,
        Format::Markdown => render::report(report, render::Format::Markdown, &options)?,
        Format::Html => render::report(report, render::Format::Html, &options)?,
        Format::Unified => {
            print_warnings(report);
            render::report(report, render::Format::Unified, &options)?
        }
    };
    match write_to_stdout(&text) {
        Ok(()) => Ok(()),
        // A reader such as `head` has seen enough. The exit code still tells the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(format!("cannot write the report: {error}").into()),
    }
}

/// Writes a line of the command's own to standard error.
pub fn say(message: &str) {
    write_to_stderr(&format!("kubedelta: {message}"));
}

/// A unified diff has no place for them.
fn print_warnings(report: &Report) {
    for diagnostic in &report.diagnostics {
        print_if_warning("", diagnostic);
    }
    for resource in &report.resources {
        let subject = format!("{} {}: ", resource.kind, resource.name);
        for diagnostic in &resource.diagnostics {
            print_if_warning(&subject, diagnostic);
        }
    }
}

fn print_if_warning(subject: &str, diagnostic: &Diagnostic) {
    if diagnostic.severity == Severity::Warning {
        let Diagnostic { code, message, .. } = diagnostic;
        write_to_stderr(&format!("warning[{code}]: {subject}{message}"));
    }
}

fn write_to_stdout(text: &str) -> io::Result<()> {
    let mut stdout = AutoStream::always(io::stdout().lock());
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// The line may quote the user's text, so control characters are spelt out.
fn write_to_stderr(line: &str) {
    let mut escaped = String::new();
    for character in line.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    let _ = writeln!(io::stderr(), "{escaped}");
}
