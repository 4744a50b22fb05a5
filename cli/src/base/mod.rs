//! `--base`: the files of an earlier git revision, in a private folder.

mod changes;
mod copy;
mod git;
mod merge_base;
mod unseen;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::copy::Copier;
pub use self::copy::without_dots;
pub use self::git::is_tracked;
use self::git::{REPOSITORY_VARIABLES, Repository};
pub use self::unseen::Sources;
use crate::files::{is_manifest, is_missing, manifests_in};
use crate::process::WatchedFolder;
use crate::{Trouble, output};

const SHORT_ID_LENGTH: usize = 7;

pub struct Base {
    repository: Repository,
    working_folder: PathBuf,
    commit: String,
    /// The top of the copy. It has the name of the checkout's folder, which a renderer may use.
    copy: PathBuf,
    private: WatchedFolder,
}

/// What the base revision has for a path of the checkout.
pub enum InBase {
    /// Its copy.
    At(PathBuf),
    Missing,
    /// No revision has it, because git ignores it or it is outside the repository.
    Unversioned,
}

impl Base {
    pub fn check_out(revision: &str) -> Result<Self, Trouble> {
        Self::try_check_out(revision).map_err(|trouble| format!("--base: {trouble}").into())
    }

    fn try_check_out(revision: &str) -> Result<Self, Trouble> {
        let working_folder = std::env::current_dir()?.canonicalize()?;
        let repository = Repository::around(&working_folder)?;
        let commit = merge_base::find(&repository, revision)?;
        let private = WatchedFolder::new()?;
        let name = repository.root.file_name().unwrap_or("checkout".as_ref());
        let copy = private.path().canonicalize()?.join(name);
        let copier = Copier {
            root: &repository.root,
            copy: &copy,
            private: private.path(),
        };
        copier.copy(&repository, &commit, &copy)?;
        Ok(Self {
            repository,
            working_folder,
            commit,
            copy,
            private,
        })
    }

    pub fn short_id(&self) -> &str {
        self.commit.get(..SHORT_ID_LENGTH).unwrap_or(&self.commit)
    }

    pub fn private_folder(&self) -> &Path {
        self.private.path()
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.copy)
    }

    /// A file of the copy as `git show` takes it, such as `1a2b3c4:./apps/shop.yaml`.
    pub fn name_of(&self, in_copy: &Path) -> String {
        let path = in_copy.strip_prefix(&self.copy).unwrap_or(in_copy);
        format!("{}:./{}", self.short_id(), path.display())
    }

    /// Where a file or folder of the checkout is in the base revision, even if it was moved since.
    pub fn find(&self, path: &Path) -> Result<InBase, Trouble> {
        let Some(inside) = self.within_checkout(path) else {
            return Ok(InBase::Unversioned);
        };
        let in_copy = self.copy.join(&inside);
        if !is_missing(&in_copy) {
            return Ok(InBase::At(in_copy));
        }
        if self.repository.ignores(&inside) {
            return Ok(InBase::Unversioned);
        }
        // It may be reached through a link that is new.
        if let Ok(real) = path.canonicalize()
            && real != self.repository.root.join(&inside)
        {
            return self.find(&real);
        }
        let Some(old) = self.moved_from(&inside)? else {
            return Ok(InBase::Missing);
        };
        output::say(&format!(
            "{} was {} in {}",
            path.display(),
            old.display(),
            self.short_id()
        ));
        Ok(InBase::At(self.copy.join(old)))
    }

    /// A path from the top of the checkout. Links are followed only on the way to the checkout,
    /// since those within it may lead elsewhere in the base revision.
    fn within_checkout(&self, path: &Path) -> Option<PathBuf> {
        if path.as_os_str() == "-" {
            return None;
        }
        let absolute = without_dots(&self.working_folder.join(path));
        let ancestors = Vec::from_iter(absolute.ancestors());
        ancestors.into_iter().rev().find_map(|ancestor| {
            let real = ancestor.canonicalize().ok()?;
            let inside = real.strip_prefix(&self.repository.root).ok()?;
            let rest = absolute.strip_prefix(ancestor).ok()?;
            Some(inside.components().chain(rest.components()).collect())
        })
    }

    pub fn ignores(&self, path: &Path) -> bool {
        let inside = self.within_checkout(path);
        inside.is_some_and(|it| self.repository.ignores(&it))
    }

    pub fn may_track(&self, path: &Path) -> bool {
        self.within_checkout(path).is_some() && !self.ignores(path)
    }

    /// Manifests that a sparse checkout leaves out would read as deleted.
    pub fn require_checked_out(&self, path: &Path) -> Result<(), Trouble> {
        let Some(inside) = self.within_checkout(path) else {
            return Ok(());
        };
        for entry in self.repository.list(&["-t"], &inside)? {
            if let Some(file) = entry.strip_prefix("S ")
                && is_manifest(file.as_ref())
                && is_missing(&self.repository.root.join(file))
            {
                return Err(format!(
                    "--base: this sparse checkout leaves out {file}; add its folder with `git \
                     sparse-checkout add`"
                )
                .into());
            }
        }
        Ok(())
    }

    /// A manifest in a folder of the checkout that no revision has, because git ignores it.
    pub fn ignored_manifest_in(&self, folder: &Path) -> Option<PathBuf> {
        manifests_in(folder).find(|file| {
            let inside = self.within_checkout(file);
            inside
                .is_some_and(|it| is_missing(&self.copy.join(&it)) && self.repository.ignores(&it))
        })
    }

    /// The working folder's place in the copy, which is empty if the folder is new.
    pub fn working_folder_in_copy(&self) -> Result<PathBuf, Trouble> {
        if let InBase::At(folder) = self.find(Path::new("."))? {
            return Ok(folder);
        }
        let folder = self
            .copy
            .join(self.working_folder.strip_prefix(&self.repository.root)?);
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// A program's message, with the copy's files named as [`Self::name_of`] names them.
    pub fn without_private_paths(&self, message: &[u8]) -> String {
        let name = format!("{}:.", self.short_id());
        String::from_utf8_lossy(message).replace(&*self.copy.to_string_lossy(), &name)
    }

    /// Has a program run as it would in a checkout of the base revision, in this folder of the copy.
    pub fn enter(&self, folder: &Path, command: &mut Command) {
        command.current_dir(folder);
        for (name, value) in std::env::vars_os() {
            // Such as GITHUB_WORKSPACE, through which a script would read the new files.
            let path = Path::new(&value);
            if path.is_absolute()
                && let Some(inside) = self.within_checkout(path)
                && self.copy.join(&inside).exists()
            {
                command.env(name, self.copy.join(inside).components().as_path());
            }
        }
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.env("PWD", folder);
    }

    /// A shell command with its absolute paths into the checkout, as `$PWD` leaves them, pointed at
    /// the copy. Otherwise both revisions would render the new files, and nothing would differ.
    pub fn redirect_paths(&self, script: &str) -> String {
        let is_delimiter = |it: char| it.is_whitespace() || "'\"`=,:;|&<>()".contains(it);
        let mut redirected = script.to_owned();
        for root in self.spellings_of_root() {
            let mut parts = redirected.split(root.as_str());
            let mut joined = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let rest = part.split(is_delimiter).next().unwrap_or_default();
                let starts_a_word = joined.chars().next_back().is_none_or(is_delimiter);
                let is_versioned = match rest.strip_prefix('/') {
                    Some(inside) => !self.repository.ignores(Path::new(inside)),
                    None => rest.is_empty(),
                };
                if starts_a_word && is_versioned {
                    joined += &self.copy.to_string_lossy();
                } else {
                    joined += &root;
                }
                joined += part;
            }
            redirected = joined;
        }
        redirected
    }

    /// The checkout's real path, the path through links by which the shell knows it, and its paths
    /// from a variable, such as `$HOME/repo`.
    fn spellings_of_root(&self) -> Vec<String> {
        let root = &self.repository.root;
        let logical = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
        let is_root = |it: &&Path| it != root && it.canonicalize().is_ok_and(|real| real == *root);
        let mut spellings = Vec::new();
        for path in logical
            .ancestors()
            .find(is_root)
            .into_iter()
            .chain([root.as_path()])
        {
            spellings.push(path.to_string_lossy().into_owned());
            for (name, value) in std::env::vars_os() {
                let (name, folder) = (name.display(), Path::new(&value));
                let real = folder.canonicalize().unwrap_or(folder.to_owned());
                if folder.is_absolute()
                    && let Ok(rest) = path.strip_prefix(folder).or(path.strip_prefix(real))
                    && !rest.as_os_str().is_empty()
                {
                    let mut forms = vec![format!("${name}"), format!("${{{name}}}")];
                    forms.extend([format!("\"${name}\""), format!("\"${{{name}}}\"")]);
                    forms.extend((name.to_string() == "HOME").then(|| "~".to_owned()));
                    spellings.extend(forms.iter().map(|it| format!("{it}/{}", rest.display())));
                }
            }
        }
        spellings
    }
}
