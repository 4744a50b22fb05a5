//! Running other programs so that none outlives the command.
//!
//! A signal handler cannot do that, since SIGKILL runs none. So each program gets a watchdog: a
//! second copy of this executable, which waits on a pipe that only the command holds open. However
//! the command dies, the system closes the pipe, and the watchdog ends the program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use clap::Args;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tempfile::TempDir;

use crate::Trouble;

const FOLDER_PREFIX: &str = "kubedelta-private-";

/// A new folder that only this user may enter.
pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(FOLDER_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir()
}

fn is_private_folder(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(FOLDER_PREFIX))
}

/// Runs a program to its end, and gives what it printed. `folder` is removed if the command is
/// killed meanwhile.
pub fn run(command: &mut Command, folder: Option<&Path>) -> io::Result<Output> {
    let (child, _watchdog) = spawn(command.stdout(Stdio::piped()), folder)?;
    child.wait_with_output()
}

fn spawn(command: &mut Command, folder: Option<&Path>) -> io::Result<(Child, Watchdog)> {
    let mut child = command.spawn()?;
    match Watchdog::start(&child, folder) {
        Ok(watchdog) => Ok((child, watchdog)),
        Err(error) => {
            end(&mut child);
            Err(error)
        }
    }
}

/// A program that runs until this is dropped.
#[cfg(unix)]
pub struct Background {
    child: Child,
    _watchdog: Watchdog,
}

#[cfg(unix)]
impl Background {
    /// `folder` is removed if the command is killed.
    pub fn start(command: &mut Command, folder: &Path) -> io::Result<Self> {
        let (child, _watchdog) = spawn(command, Some(folder))?;
        Ok(Self { child, _watchdog })
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

#[cfg(unix)]
impl Drop for Background {
    fn drop(&mut self) {
        if self.is_running() {
            end(&mut self.child);
        }
    }
}

fn end(child: &mut Child) {
    kill_with_descendants(child.id());
    // That finds nothing on a system whose processes cannot be listed.
    let _ = child.kill();
    let _ = child.wait();
}

/// What a user calls kubectl is often a wrapper that starts the real one. A process group would
/// hold both, but one of its own cannot read the terminal, which a login prompt needs.
fn kill_with_descendants(root: u32) {
    let mut system = System::new();
    let only_parents = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_parents);
    let mut pending = Vec::from_iter(system.process(Pid::from_u32(root)));
    while let Some(parent) = pending.pop() {
        parent.kill();
        for process in system.processes().values() {
            // On Windows, a process keeps its dead parent's id, which a newer one may have taken.
            let is_younger = process.start_time() >= parent.start_time();
            if process.parent() == Some(parent.pid()) && is_younger {
                pending.push(process);
            }
        }
    }
}

/// The command's end of a watchdog. Dropping it calls the watchdog off.
struct Watchdog(Child);

impl Watchdog {
    fn start(watched: &Child, folder: Option<&Path>) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("watchdog").arg(watched.id().to_string());
        command.args(folder);
        command.stdin(Stdio::piped());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(command.spawn()?))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// What a watchdog cleans up.
#[derive(Args)]
pub struct Watched {
    process: u32,
    folder: Option<PathBuf>,
}

/// The main function of a watchdog process.
pub fn watch(watched: &Watched) -> Result<(), Trouble> {
    // Ctrl-C, or a signal to every process of this name, must not end the watchdog first.
    ctrlc::set_handler(|| ())?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    kill_with_descendants(watched.process);
    if let Some(folder) = &watched.folder
        && is_private_folder(folder)
    {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// `--name=value` as one argument, so that no value can be taken for a flag.
pub fn flag(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut argument = OsString::from(format!("--{name}="));
    argument.push(value);
    argument
}
