//! A chart with the subcharts that a fresh clone would build, in a private folder.
//!
//! Git usually ignores the archives in `charts/`, so the base revision lacks them and the checkout's
//! may be stale. Helm builds only one level of them, and writes into the chart.

use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::program::Helm;
use crate::Trouble;
use crate::base::{Base, InBase, is_tracked, without_dots};

/// The chart to render in place of a folder of either revision.
pub fn with_subcharts(chart: &Path, helm: &Helm, base: &Base) -> Result<PathBuf, Trouble> {
    if !chart.join("charts").exists() && helm.dependencies(chart)?.is_empty() {
        return Ok(chart.to_owned());
    }
    let mut builder = Builder {
        helm,
        base,
        started: Vec::new(),
    };
    let chart = without_dots(&std::path::absolute(chart)?);
    builder.build(&chart)?;
    Ok(builder.copy_of(&chart))
}

struct Builder<'a> {
    helm: &'a Helm<'a>,
    base: &'a Base,
    /// Charts may share a subchart, or depend on each other.
    started: Vec<PathBuf>,
}

impl Builder<'_> {
    /// Copies keep their whole paths, so that `file://../db` leads from one to the other.
    fn copy_of(&self, path: &Path) -> PathBuf {
        let mut copy = self.base.private_folder().join(".charts");
        let parts = path.components();
        copy.extend(parts.filter(|it| matches!(it, Component::Normal(_))));
        copy
    }

    fn build(&mut self, chart: &Path) -> Result<(), Trouble> {
        // Helm says so if it needs a chart that is not there.
        if !chart.join("Chart.yaml").exists() || self.started.iter().any(|it| it == chart) {
            return Ok(());
        }
        self.started.push(chart.to_owned());
        self.copy(chart)?;
        for unpacked in fs::read_dir(chart.join("charts")).into_iter().flatten() {
            self.build(&unpacked?.path())?;
        }
        let copy = self.copy_of(chart);
        let dependencies = self.helm.dependencies(&copy)?;
        if !dependencies.iter().any(|it| it.is_missing) {
            return Ok(());
        }
        let mut downloads = false;
        for dependency in dependencies {
            match dependency.repository.strip_prefix("file://").map(Path::new) {
                Some(path) if path.is_relative() => self.build(&without_dots(&chart.join(path)))?,
                Some(path) if matches!(self.base.find(path)?, InBase::At(_)) => {
                    return Err(format!(
                        "--base: both revisions would read the subchart {}; make its path relative",
                        dependency.repository
                    )
                    .into());
                }
                Some(_) => {}
                None => downloads = true,
            }
        }
        self.helm.build_dependencies(&copy, downloads)
    }

    fn copy(&self, chart: &Path) -> Result<(), Trouble> {
        let entries = WalkDir::new(chart).follow_links(true).into_iter();
        for entry in entries.filter_entry(|it| it.file_name() != ".git") {
            let entry = entry?;
            let (path, copy) = (entry.path(), self.copy_of(entry.path()));
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy)?;
            } else if entry.file_type().is_file() && !copy.exists() && !self.is_built(path) {
                fs::copy(path, copy)?;
            }
        }
        Ok(())
    }

    /// Whether a file is what an earlier `helm dependency build` has left in the checkout.
    fn is_built(&self, file: &Path) -> bool {
        let is_archive = file.extension().is_some_and(|it| it == "tgz")
            && file.parent().is_some_and(|it| it.ends_with("charts"));
        let is_lock = file.ends_with("Chart.lock") || file.ends_with("requirements.lock");
        (is_archive && !is_tracked(file)) || (is_lock && self.base.ignores(file))
    }
}
