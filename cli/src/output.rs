//! Writing the report, and messages beside it.

use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use clap::ColorChoice;
use kubedelta::render::{self, Spelling};
use kubedelta::{Code, Diagnostic, Report, Severity, ffi};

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
    options.verbose = flags.verbose;
    options.spelling = Spelling::Flags;
    let rendered = |format| render::report(report, format, &options);
    let written = match flags.format {
        Format::Json => write_json(report),
        Format::Summary => write_text(&rendered(render::Format::Summary)?),
        Format::Text => write_text(&rendered(render::Format::Text)?),
        Format::Markdown => write_text(&rendered(render::Format::Markdown)?),
        Format::Html => write_text(&rendered(render::Format::Html)?),
        Format::Unified => {
            print_warnings(report);
            write_text(&rendered(render::Format::Unified)?)
        }
    };
    match written {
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

/// Says what stopped the command. The core's errors name options, which here are flags.
pub fn say_trouble(trouble: &Trouble) {
    match trouble.downcast_ref() {
        Some(error) => say(&ffi::describe(error, Spelling::Flags)),
        None => say(&trouble.to_string()),
    }
}

/// Warnings go to standard error, because a unified diff cannot show them.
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
    let Diagnostic {
        severity,
        code,
        message,
        ..
    } = diagnostic;
    // An empty diff must not pass for "No changes" where deletions were not looked for.
    if *severity == Severity::Warning || *code == Code::DeletionsUnknown {
        write_to_stderr(&format!("{severity}[{code}]: {subject}{message}"));
    }
}

fn write_json(report: &Report) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    ffi::write_json_pretty(report, &mut stdout)?;
    writeln!(stdout)?;
    stdout.flush()
}

fn write_text(text: &str) -> io::Result<()> {
    let mut stdout = AutoStream::always(io::stdout().lock());
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// The line may quote the user's text, so control characters are escaped.
fn write_to_stderr(line: &str) {
    let _ = writeln!(io::stderr(), "{}", ffi::escape_controls(line));
}
