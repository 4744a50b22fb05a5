//! Writing the report.

use std::io::{self, Write};

use anstream::AutoStream;
use clap::ColorChoice;
use kubedelta::{Report, Severity, render};

use crate::Trouble;
use crate::arguments::{Format, Output};

pub fn print(report: &Report, output: &Output) -> Result<(), Trouble> {
    let mut options = render::Options::default();
    options.color = match output.color {
        ColorChoice::Auto => AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        choice => choice == ColorChoice::Always,
    };
    options.context = output.context_lines;
    options.max_length = output.max_length;
    let text = match output.format {
        Format::Json => serde_json::to_string_pretty(report)? + "\n",
        Format::Text => render::report(report, render::Format::Text, &options)?,
        Format::Markdown => render::report(report, render::Format::Markdown, &options)?,
        Format::Html => render::report(report, render::Format::Html, &options)?,
        Format::Unified => {
            print_warnings(report);
            render::report(report, render::Format::Unified, &options)?
        }
    };
    let mut stdout = AutoStream::always(io::stdout().lock());
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // A reader such as `head` has seen enough. The exit code still tells the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(|error| format!("cannot write the report: {error}").into()),
    }
}

/// A unified diff has no place for them.
fn print_warnings(report: &Report) {
    let general = report
        .diagnostics
        .iter()
        .map(|diagnostic| (String::new(), diagnostic));
    let of_resources = report.resources.iter().flat_map(|resource| {
        resource
            .diagnostics
            .iter()
            .map(move |each| (format!("{} {}: ", resource.kind, resource.name), each))
    });
    for (subject, warning) in general
        .chain(of_resources)
        .filter(|(_, each)| each.severity == Severity::Warning)
    {
        let line = format!("warning[{}]: {subject}{}", warning.code, warning.message);
        let _ = writeln!(io::stderr(), "{}", inert(&line));
    }
}

/// For messages that quote the user's text outside a rendering.
pub fn inert(text: &str) -> String {
    let spelt_out = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    text.chars().map(spelt_out).collect()
}
