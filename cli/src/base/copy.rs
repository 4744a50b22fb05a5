//! Writes a commit's files to a folder, as a checkout would.
//!
//! `git worktree` would write to the user's repository, and `git archive` leaves out submodules and
//! whatever has the attribute `export-ignore`. So the copy is a repository of its own that borrows
//! the user's objects. That also serves a renderer which asks git for the root or the commit.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use super::git::{self, Repository, git, output_of, watched_output_of};
use crate::Trouble;
use crate::process::flag;

pub struct Copier<'a> {
    /// The top of the user's checkout.
    pub root: &'a Path,
    /// The top of the copy.
    pub copy: &'a Path,
    /// The private folder that holds the copy.
    pub private: &'a Path,
}

impl Copier<'_> {
    /// Copies the user's repository, or one of its submodules, to the folder `to`.
    pub fn copy(&self, repository: &Repository, commit: &str, to: &Path) -> Result<(), Trouble> {
        fs::create_dir_all(to)?;
        let format = flag("object-format", repository.object_format()?);
        output_of(git(to).args(["init", "--quiet", "--template="]).arg(format))?;
        let mut objects = repository.path_of("objects")?.into_os_string();
        objects.push("\n");
        fs::write(
            to.join(".git/objects/info/alternates"),
            objects.as_encoded_bytes(),
        )?;
        let shallow = repository.path_of("shallow")?;
        if shallow.exists() {
            fs::copy(shallow, to.join(".git/shallow"))?;
        }

        // The user's repository does the checkout, since it has the filters, such as git-crypt.
        let mut command = repository.command_in(to);
        keep_new_objects_in(to, &mut command);
        command.env("GIT_INDEX_FILE", to.join(".git/index"));
        watched_output_of(
            command.args(["read-tree", "--reset", "-u", commit]),
            self.private,
        )?;
        output_of(git(to).args(["update-ref", "--no-deref", "HEAD", commit]))?;

        for entry in git::submodules_and_links(to)? {
            match entry.submodule_commit {
                Some(commit) => self.copy_submodule(repository, &entry.path, &commit, to)?,
                None => self.redirect_link(&to.join(entry.path))?,
            }
        }
        Ok(())
    }

    fn copy_submodule(
        &self,
        parent: &Repository,
        path: &Path,
        commit: &str,
        parent_copy: &Path,
    ) -> Result<(), Trouble> {
        let root = parent.root.join(path);
        let shown = root
            .strip_prefix(self.root)
            .unwrap_or(&root)
            .display()
            .to_string();
        let submodule = if root.join(".git").exists() {
            Repository::around(&root)?
        } else if parent.staged_submodule(path).as_deref() == Some(commit) {
            // It has not changed and is not checked out, so it is empty in both revisions.
            return Ok(());
        } else {
            let name = git::submodule_name(parent_copy, path).unwrap_or_default();
            let git_dir = parent.path_of("modules")?.join(name);
            if !git_dir.join("HEAD").exists() {
                return Err(format!(
                    "the submodule {shown} has changed, and this clone lacks it; run `git \
                     submodule update --init --recursive`, in the base revision if it was removed"
                )
                .into());
            }
            Repository { git_dir, root }
        };
        if submodule.commit(commit).is_none() {
            return Err(format!(
                "the submodule {shown} lacks its commit of the base revision; run `git -C {shown} \
                 fetch origin {commit}`"
            )
            .into());
        }
        self.copy(&submodule, commit, &parent_copy.join(path))
    }

    /// An absolute link into the checkout would show its new files as the old ones, and a relative
    /// link out of it would lead nowhere.
    fn redirect_link(&self, link: &Path) -> Result<(), Trouble> {
        // Where links are turned off, git writes a plain file.
        let (Ok(target), Some(folder)) = (fs::read_link(link), link.parent()) else {
            return Ok(());
        };
        let original_folder = self.root.join(folder.strip_prefix(self.copy)?);
        let original = without_dots(&original_folder.join(&target));
        let redirected = match original.strip_prefix(self.root) {
            Ok(_) if target.is_relative() => return Ok(()),
            Ok(inside) => self.copy.join(inside),
            Err(_) => original,
        };
        fs::remove_file(link)?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(redirected, link)?;
        #[cfg(windows)]
        match redirected.is_dir() {
            true => std::os::windows::fs::symlink_dir(redirected, link)?,
            false => std::os::windows::fs::symlink_file(redirected, link)?,
        }
        Ok(())
    }
}

/// A partial clone downloads the objects that it lacks. This has them stored with the copy.
pub fn keep_new_objects_in(copy: &Path, command: &mut Command) {
    command.env("GIT_OBJECT_DIRECTORY", copy.join(".git/objects"));
}

/// Resolves `.` and `..` without asking the file system.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}
