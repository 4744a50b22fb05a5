//! The `kubedelta` command: reads files, charts and the cluster, calls the core, and prints.

mod arguments;
mod base;
mod cluster;
mod diff;
mod files;
mod helm;
mod kubectl;
mod manifests;
mod options;
mod output;
mod process;
mod progress;
mod relay;
mod snapshot;

use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use kubedelta::render::Spelling;
use kubedelta::{Report, ffi};

use self::arguments::{Arguments, Command, ExternalDiffArguments, OutputFlags};

/// An error that stops the command before it has a report.
type Trouble = Box<dyn std::error::Error + Send + Sync>;

/// The exit codes of `kubectl diff`.
enum Exit {
    Success = 0,
    Changes = 1,
    Trouble = 2,
}

fn main() -> ExitCode {
    let exit = match run() {
        Ok(exit) => exit,
        Err(trouble) => {
            output::say_trouble(&trouble);
            Exit::Trouble
        }
    };
    ExitCode::from(exit as u8)
}

fn run() -> Result<Exit, Trouble> {
    if is_called_by_kubectl() {
        let arguments = ExternalDiffArguments::parse();
        return finish(&diff::run_external(&arguments)?, &arguments.output);
    }
    match Arguments::parse().command {
        Command::Diff(arguments) => finish(&diff::run(&arguments)?, &arguments.output),
        Command::Helm(arguments) => finish(&helm::run(&arguments)?, &arguments.output),
        Command::Snapshot(arguments) => {
            snapshot::run(&arguments)?;
            Ok(Exit::Success)
        }
        Command::Watchdog(watched) => {
            process::watch(&watched)?;
            Ok(Exit::Success)
        }
    }
}

/// `kubectl diff` puts its two folders before any argument of ours. The working folder may well
/// have folders named `helm` and after the release, so a subcommand goes first.
fn is_called_by_kubectl() -> bool {
    let mut words = std::env::args_os().skip(1);
    let (Some(first), Some(second)) = (words.next(), words.next()) else {
        return false;
    };
    let is_subcommand = first.to_str().is_some_and(Command::has_subcommand);
    !is_subcommand && Path::new(&first).is_dir() && Path::new(&second).is_dir()
}

fn finish(report: &Report, flags: &OutputFlags) -> Result<Exit, Trouble> {
    output::print(report, flags)?;
    let tripped = report.matching(&flags.fail_on);
    // Where no manifest could be read, the errors say all that there is to do.
    let is_unread = !report.ok && report.resources.is_empty();
    for found in tripped
        .iter()
        .filter(|it| !is_unread || it.unchecked.is_none())
    {
        match report
            .unchecked
            .iter()
            .find(|gap| Some(gap.topic) == found.unchecked)
        {
            Some(gap) => output::say(&format!(
                "--fail-on: {} To accept this, add --allow-unchecked {}.",
                ffi::fill_in(&found.to_string(), &gap.options, Spelling::Flags),
                gap.topic
            )),
            None => output::say(&format!("--fail-on: {found}")),
        }
    }
    let any_change_counts = flags.fail_on.is_empty() && !flags.exit_zero;
    if !report.ok || tripped.iter().any(|found| found.unchecked.is_some()) {
        Ok(Exit::Trouble)
    } else if !tripped.is_empty() || (report.changed && any_change_counts) {
        Ok(Exit::Changes)
    } else {
        Ok(Exit::Success)
    }
}
