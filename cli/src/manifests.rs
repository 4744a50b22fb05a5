//! The manifests of `kubedelta diff`, from files, kustomize or any command, in either revision.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use kubedelta::ffi::{mark_as_rendered, renderer_failure};
use kubedelta::{Deploy, Input};

use crate::arguments::DiffArguments;
use crate::base::{Base, InBase, Sources};
use crate::files::{self, Files};
use crate::kubectl::Kubectl;
use crate::{Trouble, output, relay};

pub struct Manifests<'a> {
    pub arguments: &'a DiffArguments,
    pub kubectl: &'a Kubectl,
    pub base: Option<&'a Base>,
}

impl Manifests<'_> {
    /// A deploy of the manifests, with the previous ones if they were asked for.
    pub fn read(&self, files: &mut Files) -> Result<Deploy<'static>, Trouble> {
        let arguments = self.arguments;
        let mut deploy = Deploy::new(self.desired(files)?);
        let mut may_be_empty = (arguments.filename.is_empty(), false);
        // To the core, an input that is absent is not the same as an empty one.
        if let Some(base) = self.base {
            deploy = deploy.with_previous(self.in_base(base)?);
            let is_removed = arguments.filename.iter().all(|it| files::is_absent(it));
            may_be_empty = (is_removed, true);
        } else if !arguments.previous.is_empty() {
            deploy = deploy.with_previous(self.previous(files)?);
            may_be_empty.1 = arguments
                .previous
                .iter()
                .any(|it| files::is_kustomization(it));
        }
        mark_as_rendered(&mut deploy, may_be_empty.0, may_be_empty.1);
        Ok(deploy)
    }

    /// A command is taken to render each folder that it names.
    pub fn sources(&self) -> Sources<'_> {
        let scripts = self.arguments.render.iter();
        let words = scripts
            .flat_map(|it| it.split(|it: char| it.is_whitespace() || "'\";|&()".contains(it)));
        let folders = words.map(PathBuf::from).filter(|it| it.is_dir());
        Sources {
            files: &self.arguments.filename,
            folders: folders.chain(self.arguments.kustomize.clone()).collect(),
        }
    }

    fn desired(&self, files: &mut Files) -> Result<Input<'static>, Trouble> {
        let mut input = Input::new();
        for path in &self.arguments.filename {
            if !self.is_removed(path)? {
                self.check_folder(path)?;
                // An empty pipe is what a failed command leaves, even beside other manifests.
                let is_pipe = !path.is_file() && !path.is_dir();
                if is_pipe && self.arguments.filename.len() > 1 && !self.allows_empty() {
                    files.add_unless_empty(path, &mut input)?;
                } else {
                    files.add(path, &mut input)?;
                }
            }
        }
        for folder in &self.arguments.kustomize {
            if !self.is_removed(folder)? {
                self.add_kustomization(folder, None, &mut input)?;
            }
        }
        for script in &self.arguments.render {
            self.add_rendered(shell(script), None, &mut input)?;
        }
        Ok(input)
    }

    /// Both revisions must be read by the same rule, which is that of git.
    fn check_folder(&self, path: &Path) -> Result<(), Trouble> {
        let Some(base) = self.base.filter(|_| path.is_dir()) else {
            return Ok(());
        };
        base.require_checked_out(path)?;
        base.ignored_manifest_in(path)
            .map_or(Ok(()), |file| Err(unversioned(&file)))
    }

    /// Whether only the base revision has a path. One that neither revision has is a mistake.
    fn is_removed(&self, path: &Path) -> Result<bool, Trouble> {
        let Some(base) = self.base else {
            return Ok(false);
        };
        let (name, commit) = (path.display(), base.short_id());
        if path.as_os_str() == "-" {
            return Err(
                "--base cannot read standard input in another revision; give the command \
                        that writes it to --render"
                    .into(),
            );
        }
        if !files::is_absent(path) {
            return Ok(false);
        }
        base.require_checked_out(path)?;
        match base.find(path)? {
            InBase::At(copy) if !files::is_absent(&copy) => {
                output::say(&format!("{name} was removed since {commit}"));
                Ok(true)
            }
            _ => Err(
                format!("{name} has no manifests, either in the checkout or in {commit}").into(),
            ),
        }
    }

    fn previous(&self, files: &mut Files) -> Result<Input<'static>, Trouble> {
        let paths = &self.arguments.previous;
        let mut input = Input::new();
        for path in paths {
            if files::is_kustomization(path) {
                self.add_kustomization(path, None, &mut input)?;
            } else if paths.len() > 1 && !self.allows_empty() {
                files.add_unless_empty(path, &mut input)?;
            } else {
                files.add(path, &mut input)?;
            }
        }
        Ok(input)
    }

    fn in_base(&self, base: &Base) -> Result<Input<'static>, Trouble> {
        let mut input = Input::new();
        let mut seen = Vec::new();
        for path in self
            .arguments
            .filename
            .iter()
            .chain(&self.arguments.kustomize)
        {
            let Some(copy) = find_versioned(base, path)?.filter(|it| !seen.contains(it)) else {
                continue;
            };
            // A folder may have gained or lost its kustomization, as Flux and Argo CD allow.
            if files::is_kustomization(&copy) {
                self.add_kustomization(&copy, Some(base), &mut input)?;
            } else {
                files::add_renamed(&copy, |file| base.name_of(file), &mut input);
            }
            seen.push(copy);
        }
        if !self.arguments.render.is_empty()
            && let Some(folder) = find_versioned(base, Path::new("."))?
        {
            for script in &self.arguments.render {
                let mut command = shell(&base.redirect_paths(script));
                base.enter(&folder, &mut command);
                self.add_rendered(command, Some(base), &mut input)?;
            }
        }
        Ok(input)
    }

    fn add_kustomization(
        &self,
        folder: &Path,
        base: Option<&Base>,
        input: &mut Input,
    ) -> Result<(), Trouble> {
        let name = base.map_or_else(|| folder.display().to_string(), |it| it.name_of(folder));
        let command = self
            .kubectl
            .kustomize(folder, &self.arguments.kustomize_flags.for_kubectl());
        let result = self.run(command, base);
        let (status, manifests) = result.map_err(|error| self.kubectl.cannot_run(&error))?;
        if !status.success() {
            let hint = base.map_or("", |_| {
                ". That revision lacks what git ignores; if a command makes such a file, give it \
                 and the build to --render"
            });
            return Err(format!("kubectl kustomize could not build {name}{hint}").into());
        }
        input.push_bytes(Some(&format!("<kustomize {name}>")), &manifests);
        Ok(())
    }

    /// Messages do not quote the command, since it may hold a password.
    fn add_rendered(
        &self,
        command: Command,
        base: Option<&Base>,
        input: &mut Input,
    ) -> Result<(), Trouble> {
        let place = base.map_or(String::new(), |base| format!(" in {}", base.short_id()));
        let result = self.run(command, base);
        let (status, manifests) = result.map_err(|error| format!("cannot run a shell: {error}"))?;
        if !status.success() {
            let advice = match self.base {
                Some(_) => {
                    ". If the application is new or removed, write `test ! -e FOLDER || COMMAND` \
                     and add --allow-empty"
                }
                None => "",
            };
            return Err(format!("--render: the command failed{place} ({status}){advice}").into());
        }
        let mut alone = Input::new();
        alone.push_bytes(None, &manifests);
        if !self.allows_empty() && kubedelta::load(alone).is_ok_and(|objects| objects.is_empty()) {
            return Err(format!(
                "--render: the command printed no manifests{place}; if that is intended, add \
                 --allow-empty"
            )
            .into());
        }
        input.push_bytes(Some(&format!("<render{place}>")), &manifests);
        Ok(())
    }

    /// Runs a renderer, and shows its messages.
    fn run(&self, mut command: Command, base: Option<&Base>) -> io::Result<(ExitStatus, Vec<u8>)> {
        let reveals_secrets = self.arguments.comparison.reveal_secrets == Some(true);
        let folder = base.map(Base::private_folder);
        let output = relay::run(command.stdin(Stdio::null()), folder, reveals_secrets)?;
        match base {
            Some(base) => relay::show(
                base.without_private_paths(&output.stderr).as_bytes(),
                renderer_failure,
            ),
            None => relay::show(&output.stderr, renderer_failure),
        }
        Ok((output.status, output.stdout))
    }

    fn allows_empty(&self) -> bool {
        self.arguments.comparison.allow_empty == Some(true)
    }
}

/// The copy of a path, or `None` if the path is new. What git does not track must not pass for new,
/// since that would hide every change and deletion.
fn find_versioned(base: &Base, path: &Path) -> Result<Option<PathBuf>, Trouble> {
    let name = path.display();
    match base.find(path)? {
        InBase::At(copy) => Ok(Some(copy)),
        InBase::Missing => {
            output::say(&format!("{name} is new since {}", base.short_id()));
            Ok(None)
        }
        InBase::Unversioned => Err(unversioned(path)),
    }
}

fn unversioned(path: &Path) -> Trouble {
    format!(
        "--base: git ignores {}, or it is outside the repository, so it has no earlier revision. If \
         a command makes it, give that command to --render",
        path.display()
    )
    .into()
}

/// Bash drops the status of `$(command)` in an argument and of `<(command)`, so a subshell that
/// fails tells the script itself. Before version 4.4 it has no `inherit_errexit`.
#[cfg(unix)]
const BASH_PRELUDE: &str = "shopt -s inherit_errexit 2>/dev/null || :; set -E; trap 'exit 1' USR1; \
    trap '[[ $BASH_SUBSHELL = 0 || $- != *e* ]] || kill -USR1 $$' ERR";

/// A script that fails as soon as any of its commands does. Otherwise a failure before a `|` or a
/// `;` would leave manifests out, and they would read as deleted.
#[cfg(unix)]
fn shell(script: &str) -> Command {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .chain(["/bin".into()])
        .map(|folder| folder.join("bash"));
    let (program, script) = match candidates.find(|it| it.is_file()) {
        Some(bash) => (bash, format!("{BASH_PRELUDE}\n{script}")),
        // Systems that lack bash have BusyBox or a BSD shell, which know `pipefail` too.
        None => ("/bin/sh".into(), script.to_owned()),
    };
    let mut command = Command::new(program);
    command.args(["-e", "-o", "pipefail", "-c", "--", &script]);
    command
}

#[cfg(windows)]
fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(
        command.args(["/D", "/S", "/C"]),
        format!("\"{script}\""),
    );
    command
}
