//! How the checkout differs from the base revision. Paths are from the top of the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use super::Base;
use super::copy::keep_new_objects_in;
use super::git::watched_output_of;
use crate::Trouble;
use crate::files::{is_missing, manifests_in};

impl Base {
    /// The files that were added, edited or deleted, whether or not git has been told.
    pub(super) fn changed_files(&self) -> Result<Vec<PathBuf>, Trouble> {
        let mut files = self.diff_index(&["--name-only"])?;
        let flags = ["--others", "--exclude-standard"];
        let untracked = self.repository.list(&flags, Path::new(""))?;
        files.extend(untracked.into_iter().map(PathBuf::from));
        // Git lists a file that was only touched, unless it may write to its index.
        files.retain(|file| !self.has_same_content(file, file));
        Ok(files)
    }

    pub(super) fn is_deleted(&self, file: &Path) -> bool {
        is_missing(&self.repository.root.join(file))
    }

    /// The path whose manifests are all gone from the checkout, and whose files are now at this one.
    pub(super) fn moved_from(&self, inside: &Path) -> Result<Option<PathBuf>, Trouble> {
        let fields = self.diff_index(&["--find-renames", "--diff-filter=R", "--name-status"])?;
        let is_renamed = |old: &Path, new: &Path| {
            let mut renames = fields.chunks_exact(3);
            // Git sees no rename to a file that has not been added.
            renames.any(|it| matches!(it, [_status, from, to] if from == old && to == new))
                || self.has_same_content(old, new)
        };
        let changed = self.changed_files()?;
        let deleted = Vec::from_iter(changed.iter().filter(|it| self.is_deleted(it)));
        let mut candidates = Vec::new();
        for new in &changed {
            let Ok(below) = new.strip_prefix(inside) else {
                continue;
            };
            for old in &deleted {
                if old.ends_with(below) && is_renamed(old, new) {
                    candidates.extend(old.ancestors().nth(below.components().count()));
                }
            }
        }
        candidates.retain(|old| {
            manifests_in(&self.copy.join(old)).all(|file| {
                file.strip_prefix(&self.copy)
                    .is_ok_and(|it| self.is_deleted(it))
            })
        });
        let votes = |path: &&Path| candidates.iter().filter(|it| *it == path).count();
        Ok(candidates
            .iter()
            .copied()
            .max_by_key(votes)
            .map(Path::to_owned))
    }

    fn has_same_content(&self, old: &Path, new: &Path) -> bool {
        fs::read(self.copy.join(old))
            .is_ok_and(|old| fs::read(self.repository.root.join(new)).is_ok_and(|new| old == new))
    }

    fn diff_index(&self, flags: &[&str]) -> Result<Vec<PathBuf>, Trouble> {
        let mut command = self.repository.command();
        keep_new_objects_in(&self.copy, &mut command);
        command.args(["diff-index", "-z"]).args(flags);
        let listing = watched_output_of(command.args([&self.commit, "--"]), self.private.path())?;
        Ok(listing.split_terminator('\0').map(Into::into).collect())
    }
}
