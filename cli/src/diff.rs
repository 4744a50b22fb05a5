//! `kubedelta diff`, and the command's part in `kubectl diff`.

use std::path::Path;

use kubedelta::ffi::mark_as_rendered;
use kubedelta::{Deploy, Differ, Input, Report};

use crate::arguments::{DiffArguments, ExternalDiffArguments};
use crate::cluster::Cluster;
use crate::files::{self, Files};
use crate::kubectl::Kubectl;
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
    let mut deploy = read_deploy(arguments, &kubectl, &mut files)?;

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
    Cluster::connect(&kubectl, arguments.cluster.server_dry_run)?.diff(&differ, &deploy)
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

fn read_deploy(
    arguments: &DiffArguments,
    kubectl: &Kubectl,
    files: &mut Files,
) -> Result<Deploy<'static>, Trouble> {
    let flags = &arguments.comparison;
    let add_kustomization = |folder: &Path, input: &mut Input| -> Result<(), Trouble> {
        let manifests = kubectl.kustomize(folder, flags.reveal_secrets == Some(true))?;
        input.push_bytes(
            Some(&format!("<kustomize {}>", folder.display())),
            &manifests,
        );
        Ok(())
    };
    let mut desired = files.input(&arguments.filename)?;
    for folder in &arguments.kustomize {
        add_kustomization(folder, &mut desired)?;
    }
    let mut deploy = Deploy::new(desired);

    // To the core, an input that is absent is not the same as an empty one.
    if !arguments.previous.is_empty() {
        let mut previous = Input::new();
        for path in &arguments.previous {
            if files::is_kustomization(path) {
                add_kustomization(path, &mut previous)?;
            } else if arguments.previous.len() > 1 && flags.allow_empty != Some(true) {
                files.add_unless_empty(path, &mut previous)?;
            } else {
                files.add(path, &mut previous)?;
            }
        }
        deploy = deploy.with_previous(previous);
    }
    let previous_is_built = arguments
        .previous
        .iter()
        .any(|it| files::is_kustomization(it));
    mark_as_rendered(
        &mut deploy,
        arguments.filename.is_empty(),
        previous_is_built,
    );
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
