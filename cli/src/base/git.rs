//! The runs of git. None of them writes to the user's repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::{Trouble, process};

/// The variables by which a hook's git tells its children which repository to use.
pub const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// These keep git from starting hooks or daemons, from writing beside the index, and from leaving
/// files out of a checkout.
const SETTINGS: [&str; 7] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

pub struct Repository {
    pub git_dir: PathBuf,
    /// The top of the checkout. That of a submodule which was removed does not exist.
    pub root: PathBuf,
}

/// A submodule or a symbolic link in a commit.
pub struct TreeEntry {
    pub path: PathBuf,
    /// This is `None` for a link.
    pub submodule_commit: Option<String>,
}

impl Repository {
    /// The repository that holds a folder.
    pub fn around(folder: &Path) -> Result<Self, Trouble> {
        let ask = |flag| -> Result<PathBuf, Trouble> {
            let answer = output_of(git(folder).args(["rev-parse", flag]))?;
            Ok(Path::new(answer.trim_end_matches('\n')).canonicalize()?)
        };
        Ok(Self {
            root: ask("--show-toplevel")?,
            git_dir: ask("--absolute-git-dir")?,
        })
    }

    pub fn command(&self) -> Command {
        self.command_in(&self.root)
    }

    /// A command line that takes `folder` as the repository's checkout.
    pub fn command_in(&self, folder: &Path) -> Command {
        let mut command = git(folder);
        command
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", folder);
        command
    }

    /// A command line that needs no checkout.
    fn bare_command(&self) -> Command {
        self.command_in(&self.git_dir)
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let mut command = self.bare_command();
        command.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        let id = output_of(command.arg(format!("{revision}^{{commit}}"))).ok()?;
        Some(id.trim().to_owned()).filter(|id| id.bytes().all(|it| it.is_ascii_hexdigit()))
    }

    /// Where a file of the git directory is. A linked worktree shares most of them.
    pub fn path_of(&self, name: &str) -> Result<PathBuf, Trouble> {
        let answer = output_of(self.bare_command().args(["rev-parse", "--git-path", name]))?;
        Ok(self.git_dir.join(answer.trim_end_matches('\n')))
    }

    pub fn object_format(&self) -> Result<String, Trouble> {
        let answer = output_of(
            self.bare_command()
                .args(["rev-parse", "--show-object-format"]),
        )?;
        Ok(answer.trim().to_owned())
    }

    pub fn ignores(&self, path: &Path) -> bool {
        let mut command = self.command();
        // `./` keeps a name that starts with a colon from being read as a pattern.
        command
            .args(["check-ignore", "--quiet", "--"])
            .arg(Path::new(".").join(path));
        run(&mut command).is_ok_and(|output| output.status.success())
    }

    /// What `git ls-files` prints with these flags, for a path from the top of the checkout.
    pub fn list(&self, flags: &[&str], path: &Path) -> Result<Vec<String>, Trouble> {
        let mut command = self.command();
        command
            .args(["--literal-pathspecs", "ls-files", "-z"])
            .args(flags);
        let listing = output_of(command.arg("--").arg(Path::new(".").join(path)))?;
        Ok(listing.split_terminator('\0').map(Into::into).collect())
    }

    /// The commit at which the index has a submodule.
    pub fn staged_submodule(&self, path: &Path) -> Option<String> {
        let mut command = self.command();
        command.args(["--literal-pathspecs", "ls-files", "--stage", "--"]);
        let listing = output_of(command.arg(path)).ok()?;
        let commit = listing.strip_prefix("160000 ")?.split(' ').next()?;
        Some(commit.to_owned())
    }
}

/// Whether the repository or the submodule around a file has it in its index.
pub fn is_tracked(file: &Path) -> bool {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
        return false;
    };
    let flags = ["--literal-pathspecs", "ls-files", "--error-unmatch", "--"];
    output_of(git(folder).args(flags).arg(name)).is_ok()
}

/// The submodules and links of the commit that a copy has checked out.
pub fn submodules_and_links(copy: &Path) -> Result<Vec<TreeEntry>, Trouble> {
    let listing = output_of(git(copy).args(["ls-files", "--stage", "-z"]))?;
    let entries = listing.split('\0').filter_map(|line| {
        let (fields, path) = line.split_once('\t')?;
        let mut fields = fields.split(' ');
        let submodule_commit = match fields.next()? {
            "160000" => Some(fields.next()?.to_owned()),
            "120000" => None,
            _ => return None,
        };
        Some(TreeEntry {
            path: path.into(),
            submodule_commit,
        })
    });
    Ok(entries.collect())
}

/// The name under which a copy's `.gitmodules` lists the submodule at a path.
pub fn submodule_name(copy: &Path, path: &Path) -> Option<String> {
    let mut command = git(copy);
    command.args([
        "config",
        "--file=.gitmodules",
        "-z",
        "--get-regexp",
        r"\.path$",
    ]);
    output_of(&mut command).ok()?.split('\0').find_map(|entry| {
        let (key, value) = entry.split_once('\n')?;
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        (OsStr::new(value) == path).then(|| name.to_owned())
    })
}

pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).arg("--no-optional-locks");
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command.stdin(Stdio::null()).stderr(Stdio::piped());
    command
}

/// What a run that succeeds prints.
pub fn output_of(command: &mut Command) -> Result<String, Trouble> {
    stdout_of(run(command)?)
}

/// As [`output_of`], for a run that may take long and writes to a private folder.
pub fn watched_output_of(command: &mut Command, folder: &Path) -> Result<String, Trouble> {
    stdout_of(process::run(command, Some(folder)).map_err(cannot_run)?)
}

fn run(command: &mut Command) -> Result<Output, Trouble> {
    command.output().map_err(cannot_run)
}

fn cannot_run(error: std::io::Error) -> Trouble {
    format!("cannot run git: {error}").into()
}

fn stdout_of(output: Output) -> Result<String, Trouble> {
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let lines = Vec::from_iter(complaint.lines().map(str::trim));
        return Err(format!("git failed: {}", lines.join(" ")).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
