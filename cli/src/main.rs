//! The `kubedelta` command: reads files and the cluster, calls the core, and prints.

mod arguments;
mod cluster;
mod files;
mod options;
mod output;
mod progress;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use kubedelta::{Differ, Report};

use self::arguments::{Arguments, Command, Diff, ExternalDiff};
use self::files::Files;
use self::progress::Progress;

/// What stops the command before it has a report.
type Trouble = Box<dyn std::error::Error + Send + Sync>;

const DIFFERENT: u8 = 1;
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let outcome = if is_called_by_kubectl() {
        external_diff(&ExternalDiff::parse())
    } else {
        let Command::Diff(arguments) = Arguments::parse().command;
        diff(&arguments)
    };
    ExitCode::from(outcome.unwrap_or_else(|trouble| {
        let _ = writeln!(
            std::io::stderr(),
            "kubedelta: {}",
            output::inert(&trouble.to_string())
        );
        TROUBLE
    }))
}

/// `kubectl diff` puts its two folders before any argument of ours.
fn is_called_by_kubectl() -> bool {
    let mut arguments = std::env::args_os().skip(1);
    let mut is_folder = || {
        arguments
            .next()
            .is_some_and(|word| word != "diff" && Path::new(&word).is_dir())
    };
    is_folder() && is_folder()
}

fn diff(arguments: &Diff) -> Result<u8, Trouble> {
    let mut files = Files::default();
    let options = options::read(&arguments.options, &arguments.output, &mut files)?;
    let desired = files.input(&arguments.filename)?;
    let report = if arguments.live.is_empty() {
        cluster::diff(&desired, options, &arguments.cluster)?
    } else {
        let (live, dry_run) = (
            files.input(&arguments.live)?,
            files.input(&arguments.dry_run)?,
        );
        let progress = Progress::start();
        progress.begin("comparing", 0);
        Differ::new(options)?.diff_with_dry_run(desired, live, dry_run)
    };
    finish(&report, &arguments.output)
}

fn external_diff(arguments: &ExternalDiff) -> Result<u8, Trouble> {
    let options = options::read(&arguments.options, &arguments.output, &mut Files::default())?;
    let (live, merged) = (
        files::every_file(&arguments.live),
        files::every_file(&arguments.merged),
    );
    finish(
        &kubedelta::diff_stored(options, &live, &merged)?,
        &arguments.output,
    )
}

/// Prints the report, and gives the exit code that `kubectl diff` would.
fn finish(report: &Report, output: &arguments::Output) -> Result<u8, Trouble> {
    output::print(report, output)?;
    Ok(match (report.ok, report.changed && !output.exit_zero) {
        (false, _) => TROUBLE,
        (true, true) => DIFFERENT,
        (true, false) => 0,
    })
}
