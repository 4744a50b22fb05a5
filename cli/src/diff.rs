//! `kubedelta diff`, and the command's part in `kubectl diff`.

use std::path::Path;

use kubedelta::ffi::{note_changed_config, read_values};
use kubedelta::{Deploy, Differ, Report};

use crate::arguments::{DiffArguments, ExternalDiffArguments};
use crate::base::{Base, InBase};
use crate::cluster::Cluster;
use crate::files::{self, Files};
use crate::kubectl::Kubectl;
use crate::manifests::Manifests;
use crate::progress::Progress;
use crate::{Trouble, options};

pub fn run(arguments: &DiffArguments) -> Result<Report, Trouble> {
    let mut files = Files::default();
    let differ = Differ::new(options::read(
        &arguments.deployer,
        &arguments.comparison,
        &arguments.output,
        &mut files,
    )?)?;
    let kubectl = Kubectl::new(&arguments.kubectl, &arguments.cluster.connection);
    let base = arguments.base.as_deref().map(Base::check_out).transpose()?;
    let manifests = Manifests {
        arguments,
        kubectl: &kubectl,
        base: base.as_ref(),
    };
    let deploy = with_saved_objects(manifests.read(&mut files)?, arguments, &mut files)?;
    let mut report = compare(arguments, &differ, &kubectl, deploy)?;
    if let Some(base) = &base
        && arguments.no_cluster
    {
        for path in &arguments.comparison.config {
            if let InBase::At(copy) = base.find(path)? {
                note_changed_config(&mut report, &differ, &objects_in(&copy), &objects_in(path));
            }
        }
    }
    Ok(report)
}

fn compare(
    arguments: &DiffArguments,
    differ: &Differ,
    kubectl: &Kubectl,
    mut deploy: Deploy<'_>,
) -> Result<Report, Trouble> {
    if arguments.no_cluster || !arguments.live.is_empty() {
        let progress = Progress::start();
        progress.begin("comparing");
        return Ok(differ.diff_deploy(&deploy));
    }
    if differ.namespace().is_none()
        && let Some(namespace) = kubectl.context()?.namespace
    {
        deploy = deploy.with_default_namespace(namespace);
    }
    Cluster::connect(kubectl, arguments.cluster.server_dry_run)?.diff(differ, &deploy)
}

/// A `config` of the base revision that cannot be read deployed nothing.
fn objects_in(path: &Path) -> Vec<serde_json::Value> {
    let input = Files::default().input(&[path.to_owned()]).ok();
    input
        .and_then(|it| read_values(&it).ok())
        .unwrap_or_default()
}

/// Compares the two folders that `kubectl diff` writes.
pub fn run_external(arguments: &ExternalDiffArguments) -> Result<Report, Trouble> {
    let options = options::read(
        &arguments.deployer,
        &arguments.comparison,
        &arguments.output,
        &mut Files::default(),
    )?;
    let live = files::every_file(&arguments.live);
    let merged = files::every_file(&arguments.merged);
    Ok(kubedelta::ffi::diff_stored(options, &live, &merged)?)
}

fn with_saved_objects(
    mut deploy: Deploy<'static>,
    arguments: &DiffArguments,
    files: &mut Files,
) -> Result<Deploy<'static>, Trouble> {
    if !arguments.live.is_empty() {
        deploy = deploy.with_live(files.input(&arguments.live)?);
    }
    if !arguments.cluster_state.is_empty() {
        deploy = deploy.with_cluster_state(files.input(&arguments.cluster_state)?);
    }
    if !arguments.dry_run.is_empty() {
        deploy = deploy.with_dry_run(files.input(&arguments.dry_run)?);
    }
    Ok(deploy)
}
