//! The edits since the base revision that bear on a deploy, and that its two renders do not show.

use std::path::{Path, PathBuf};

use kubedelta::ffi::{self, note_changed_config, note_unseen_children, note_unseen_deletions};
use kubedelta::{Deploy, Differ, Report, Resource, Status};
use serde_json::Value;
use walkdir::WalkDir;

use super::{Base, InBase, without_dots};
use crate::files::{self, Files};
use crate::{Trouble, output};

/// Where the manifests came from, as the command line names it.
pub struct Sources<'a> {
    /// The files and folders that were read.
    pub files: &'a [PathBuf],
    /// The folders that were rendered.
    pub folders: Vec<PathBuf>,
}

impl Base {
    pub fn note_edited_config(
        &self,
        report: &mut Report,
        differ: &Differ,
        config: &[PathBuf],
    ) -> Result<(), Trouble> {
        for path in config {
            if let InBase::At(copy) = self.find(path)? {
                note_changed_config(report, differ, &objects_in(&copy), &objects_in(path));
            }
        }
        Ok(())
    }

    pub fn note_unseen_edits(
        &self,
        report: &mut Report,
        differ: &Differ,
        deploy: &Deploy<'_>,
        sources: &Sources<'_>,
    ) -> Result<(), Trouble> {
        let from_top = |paths: &[PathBuf]| {
            Vec::from_iter(paths.iter().filter_map(|it| self.within_checkout(it)))
        };
        let (files, folders) = (from_top(sources.files), from_top(&sources.folders));
        let mut unread = self.changed_files()?;
        unread.retain(|it| !files.iter().any(|read| it.starts_with(read)));
        if unread.is_empty() {
            return Ok(());
        }

        let root = &self.repository.root;
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        note_unseen_children(report, differ, deploy, &name, |paths| {
            let paths = Vec::from_iter(paths.iter().map(|it| without_dots(it.as_ref())));
            if paths.iter().any(|it| folders.contains(it)) {
                return None;
            }
            let paths = self.with_references(paths);
            // A changed submodule is listed as one path.
            let overlaps = |file: &&PathBuf| {
                paths
                    .iter()
                    .any(|it| file.starts_with(it) || it.starts_with(file))
            };
            unread
                .iter()
                .find(overlaps)
                .map(|it| it.display().to_string())
        });

        let is_new =
            |it: &PathBuf| files::is_missing(&self.copy.join(it)) && root.join(it).exists();
        let has_new_path = files.iter().chain(&folders).any(is_new);
        unread.retain(|it| files::is_manifest(it) && self.is_deleted(it));
        unread.retain(|it| {
            !folders
                .iter()
                .any(|folder| it.starts_with(folder) && !folder.as_os_str().is_empty())
        });
        for file in &unread {
            let may_be_matched = files
                .iter()
                .any(|it| self.may_share_a_pattern(file, it, &files));
            if !may_be_matched && !has_new_path {
                continue;
            }
            let is_unseen = objects_in(&self.copy.join(file)).iter().any(|object| {
                match report.resources.iter().find(|it| is_object_of(it, object)) {
                    // It has moved here, and whatever did not come along is not compared.
                    Some(resource) => has_new_path && resource.status == Status::Created,
                    None => may_be_matched && object.pointer("/metadata/name").is_some(),
                }
            });
            if is_unseen {
                note_unseen_deletions(report, differ, &file.display().to_string());
                return Ok(());
            }
        }
        if let Some(file) = unread.first()
            && has_new_path
            && report
                .resources
                .iter()
                .all(|it| it.status == Status::Created)
        {
            output::say(&format!(
                "files were deleted elsewhere, such as {}; if this application was moved from \
                 there, its deletions are not shown",
                file.display()
            ));
        }
        Ok(())
    }

    /// Whether a pattern such as `apps/*/*.yaml`, which the shell has expanded to the paths `named`,
    /// `one` among them, may have matched a file or its folder before that was deleted.
    fn may_share_a_pattern(&self, deleted: &Path, one: &Path, named: &[PathBuf]) -> bool {
        let depth = one.iter().count();
        let counterpart = PathBuf::from_iter(deleted.iter().take(depth));
        let is_file = self.repository.root.join(one).is_file();
        let may_be_wildcard = |at: usize| {
            let varies = |it: &PathBuf| {
                it.iter().take(at).eq(one.iter().take(at))
                    && it.iter().nth(at) != one.iter().nth(at)
            };
            (is_file && at + 1 == depth) || named.iter().any(varies)
        };
        let mut parts = one.iter().zip(&counterpart).enumerate();
        counterpart.iter().count() == depth
            && is_file == (counterpart == deleted)
            && self.is_deleted(&counterpart)
            && parts.all(|(at, (own, other))| own == other || may_be_wildcard(at))
    }

    /// Adds what the links, kustomizations and charts in these paths refer to outside them, such as
    /// `../base`.
    fn with_references(&self, mut pending: Vec<PathBuf>) -> Vec<PathBuf> {
        let (root, mut found) = (&self.repository.root, Vec::<PathBuf>::new());
        while let Some(path) = pending.pop() {
            if found.iter().any(|it| path.starts_with(it)) {
                continue;
            }
            let entries = WalkDir::new(root.join(&path)).into_iter();
            for entry in entries
                .filter_entry(|it| it.file_name() != ".git")
                .flatten()
            {
                let targets = references_in(entry.path());
                pending.extend(
                    targets
                        .iter()
                        .filter_map(|it| Some(it.strip_prefix(root).ok()?.to_owned())),
                );
            }
            found.push(path);
        }
        found
    }
}

fn references_in(file: &Path) -> Vec<PathBuf> {
    if file.is_symlink() {
        return Vec::from_iter(file.canonicalize());
    }
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if !files::KUSTOMIZATION_NAMES.contains(&&*name) && name != "Chart.yaml" {
        return Vec::new();
    }
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let words = text.split(|it: char| it.is_whitespace() || "'\",=[]{}".contains(it));
    let paths = words.map(|it| it.trim_start_matches("file://").trim_start_matches("./"));
    let outside = paths.filter(|it| it.starts_with(".."));
    outside
        .map(|it| without_dots(&file.with_file_name(it)))
        .collect()
}

/// A file often leaves the namespace to its deployer.
fn is_object_of(resource: &Resource, object: &Value) -> bool {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
    let namespaces = text("/metadata/namespace").zip(resource.namespace.as_deref());
    text("/kind") == Some(&resource.kind)
        && text("/metadata/name") == Some(&resource.name)
        && namespaces.is_none_or(|(own, other)| own == other)
}

/// A file of the base revision that cannot be read deployed nothing.
fn objects_in(path: &Path) -> Vec<Value> {
    let input = Files::default().input(&[path.to_owned()]).ok();
    input
        .and_then(|it| ffi::read_values(&it).ok())
        .unwrap_or_default()
}
