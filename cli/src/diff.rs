//! `kubedelta diff`, and the command's part in `kubectl diff`.

use kubedelta::{Deploy, Differ, Report};

use crate::arguments::{DiffArguments, ExternalDiffArguments};
use crate::base::Base;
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
    let mut deploy = with_saved_objects(manifests.read(&mut files)?, arguments, &mut files)?;
    let mut report = if arguments.no_cluster || !arguments.live.is_empty() {
        let progress = Progress::start();
        progress.begin("comparing");
        differ.diff_deploy(&deploy)
    } else {
        if differ.namespace().is_none()
            && let Some(namespace) = kubectl.context()?.namespace
        {
            deploy = deploy.with_default_namespace(namespace);
        }
        Cluster::connect(&kubectl, arguments.cluster.server_dry_run)?.diff(&differ, &deploy)?
    };
    if let Some(base) = &base {
        base.note_unseen_edits(&mut report, &differ, &deploy, &manifests.sources())?;
        if arguments.no_cluster {
            base.note_edited_config(&mut report, &differ, &arguments.comparison.config)?;
        }
    }
    Ok(report)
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
