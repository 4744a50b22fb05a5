//! Running other programs so that none outlives the command.
//!
//! A signal handler cannot do that, since SIGKILL runs none. So each program gets a watchdog: a
//! second copy of this executable, which waits on a pipe that only the command holds open. However
//! the command dies, the system closes the pipe, and the watchdog ends the program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use clap::Args;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};
use tempfile::TempDir;

use crate::Trouble;

const FOLDER_PREFIX: &str = "kubedelta-private-";

/// How long an interrupted program gets to clean up. `flux build`, for one, edits the user's
/// kustomization while it runs, and puts it back on SIGINT.
const GRACE_PERIOD: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A new folder that only this user may enter.
pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(FOLDER_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir()
}

/// A private folder that is removed when this is dropped, and also if the command is killed.
pub struct WatchedFolder {
    folder: TempDir,
    _watchdog: Watchdog,
}

impl WatchedFolder {
    pub fn new() -> io::Result<Self> {
        let folder = private_folder()?;
        let _watchdog = Watchdog::start(None, Some(folder.path()))?;
        Ok(Self { folder, _watchdog })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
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
    match Watchdog::start(Some(&child), folder) {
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
    for process in with_descendants(&list_processes(), &[Pid::from_u32(child.id())]) {
        process.kill();
    }
    // That finds nothing on a system whose processes cannot be listed.
    let _ = child.kill();
    let _ = child.wait();
}

fn list_processes() -> System {
    let mut system = System::new();
    let only_parents = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_parents);
    system
}

/// What a user calls kubectl is often a wrapper that starts the real one. A process group would
/// hold both, but one of its own cannot read the terminal, which a login prompt needs.
fn with_descendants<'s>(system: &'s System, roots: &[Pid]) -> Vec<&'s Process> {
    let mut found: Vec<&Process> = Vec::new();
    let mut pending = Vec::from_iter(roots.iter().filter_map(|root| system.process(*root)));
    while let Some(parent) = pending.pop() {
        if found.iter().any(|it| it.pid() == parent.pid()) {
            continue;
        }
        found.push(parent);
        for process in system.processes().values() {
            // On Windows, a process keeps its dead parent's id, which a newer one may have taken.
            let is_younger = process.start_time() >= parent.start_time();
            if process.parent() == Some(parent.pid()) && is_younger {
                pending.push(process);
            }
        }
    }
    found.retain(|process| process.status() != ProcessStatus::Zombie);
    found
}

/// Interrupts a program and its descendants, and kills those that outlast the grace period.
fn interrupt(root: Pid) {
    let mut running = Vec::new();
    for process in with_descendants(&list_processes(), &[root]) {
        // Windows has no such signal.
        if process.kill_with(Signal::Interrupt).is_none() {
            process.kill();
        }
        running.push(process.pid());
    }
    let deadline = Instant::now() + GRACE_PERIOD;
    while !running.is_empty() {
        std::thread::sleep(POLL_INTERVAL);
        let system = list_processes();
        let left = with_descendants(&system, &running);
        if Instant::now() >= deadline {
            for process in left {
                process.kill();
            }
            return;
        }
        running = left.into_iter().map(Process::pid).collect();
    }
}

/// The command's end of a watchdog. Dropping it calls the watchdog off.
struct Watchdog(Child);

impl Watchdog {
    fn start(program: Option<&Child>, folder: Option<&Path>) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("watchdog");
        command.args(program.map(|it| flag("process", it.id().to_string())));
        command.args(folder.map(|it| flag("folder", it)));
        // A CI runner cancels a job by killing its whole process group.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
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
    #[arg(long)]
    process: Option<u32>,
    #[arg(long)]
    folder: Option<PathBuf>,
}

/// The main function of a watchdog process.
pub fn watch(watched: &Watched) -> Result<(), Trouble> {
    // Ctrl-C, or a signal to every process of this name, must not end the watchdog first.
    ctrlc::set_handler(|| ())?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    if let Some(process) = watched.process {
        interrupt(Pid::from_u32(process));
    }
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
