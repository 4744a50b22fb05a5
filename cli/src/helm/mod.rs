//! `kubedelta helm`: has the user's Helm render an upgrade, and tells the core how it is applied.

mod capabilities;
mod crds;
mod offline;
mod program;
mod subcharts;

use kubedelta::ffi::{check_release_size, mark_as_rendered, note_crds_left_out};
use kubedelta::{Deploy, Differ, Input, Report};
use serde_json::json;

use self::capabilities::Capabilities;
use self::crds::Crds;
use self::program::{Helm, Major};
use crate::arguments::{DeployerFlags, HelmArguments, HelmFlags};
use crate::cluster::Cluster;
use crate::files::Files;
use crate::kubectl::Kubectl;
use crate::{Trouble, options, output};

/// What Helm would deploy.
struct Rendered {
    /// The manifests, hooks included.
    text: String,
    is_server_side: bool,
    /// The release as Helm would store it, or nothing where the chart was only templated.
    release: String,
}

pub fn run(arguments: &HelmArguments) -> Result<Report, Trouble> {
    let flags = &arguments.helm_flags;
    flags.check()?;
    if arguments.offline.are_given() {
        return offline::run(arguments);
    }
    check_storage_driver()?;
    let kubectl = kubectl_like_helm(arguments);
    let namespace = release_namespace(arguments, &kubectl)?;
    let helm = Helm::new(arguments, &namespace)?;
    let cluster = Cluster::connect(&kubectl, arguments.cluster.server_dry_run)?;

    let is_upgrade = helm.release_exists()?;
    let has_crds = !flags.is_on("skip-crds") && helm.chart_has_crds()?;
    // Helm's own dry run reuses values, numbers the revision and looks objects up as the real
    // upgrade will. It leaves out only `crds/`, which an upgrade never touches.
    let rendered = if has_crds && !is_upgrade {
        render_with_crds(&helm, flags, &cluster)?
    } else {
        helm.dry_run()?
    };
    let differ = differ(arguments, &helm, &rendered)?;
    let mut desired = Input::new();
    desired.push_text(Some("<helm>"), rendered.text);
    let mut deploy = Deploy::new(desired);
    mark_as_rendered(&mut deploy, true, false);
    let mut report = cluster.diff(&differ, &deploy)?;
    check_release_size(&mut report, &rendered.release);
    if has_crds && is_upgrade {
        match crds::diff(&helm, flags, &cluster) {
            Ok(crds) => note_crds_left_out(&mut report, &crds),
            Err(_) => output::say("the chart's crds/ could not be compared with the cluster"),
        }
    }
    Ok(report)
}

/// The core reads releases only from Secrets, so a release in other storage would look like a new
/// install.
fn check_storage_driver() -> Result<(), Trouble> {
    match std::env::var("HELM_DRIVER").as_deref() {
        Err(_) | Ok("" | "secret" | "secrets") => Ok(()),
        Ok(driver) => Err(format!(
            "HELM_DRIVER={driver} cannot be used: releases are read only from Secrets. Give \
             `helm get manifest` to `kubedelta diff --previous` instead"
        )
        .into()),
    }
}

fn kubectl_like_helm(arguments: &HelmArguments) -> Kubectl {
    let mut kubectl = Kubectl::new(&arguments.kubectl, &arguments.cluster.connection);
    if arguments.cluster.connection.context.is_none()
        && let Some(context) = std::env::var_os("HELM_KUBECONTEXT")
    {
        kubectl.add_flag("context", &context);
    }
    for (name, value) in arguments.helm_flags.for_kubectl() {
        kubectl.add_flag(name, &value);
    }
    kubectl
}

fn release_namespace(arguments: &HelmArguments, kubectl: &Kubectl) -> Result<String, Trouble> {
    match &arguments.namespace {
        Some(namespace) if !namespace.is_empty() => Ok(namespace.clone()),
        _ => Ok(kubectl.context()?.namespace.unwrap_or("default".into())),
    }
}

/// An install creates `crds/` before it renders the templates.
fn render_with_crds(
    helm: &Helm,
    flags: &HelmFlags,
    cluster: &Cluster,
) -> Result<Rendered, Trouble> {
    // Finding the CRDs takes a render of its own.
    if let Some((name, path)) = crds::piped_values(flags) {
        return Err(format!(
            "--{name} cannot read the pipe {path}, since the first install of a chart with crds/ \
             is rendered twice; save it to a file, or give --skip-crds"
        )
        .into());
    }
    let mut capabilities = Capabilities::of(cluster)?;
    let crds = Crds::of(helm, &capabilities)?;
    let mut rendered = if crds.are_served_by(&capabilities) {
        helm.dry_run()?
    } else {
        // The dry run would fail on the kinds that the cluster lacks so far, or leave out the
        // templates that test for them.
        if helm.major == Major::Helm4 {
            output::say("the chart's CRDs are not installed yet, so `lookup` finds nothing");
        }
        capabilities.api_versions.extend(crds.api_versions);
        helm.template(&capabilities)?
    };
    rendered.text.insert_str(0, &crds.manifests);
    Ok(rendered)
}

fn differ(arguments: &HelmArguments, helm: &Helm, rendered: &Rendered) -> Result<Differ, Trouble> {
    let flags = &arguments.helm_flags;
    let mut deployer = DeployerFlags {
        release: Some(arguments.release.clone()),
        namespace: Some(helm.namespace.to_owned()),
        ..DeployerFlags::default()
    };
    match helm.major {
        Major::Helm3 => deployer.deployer = Some("helm3".into()),
        Major::Helm4 => {
            deployer.deployer = Some("helm4".into());
            deployer.force_conflicts = Some(flags.is_on("force-conflicts"));
        }
    }
    if rendered.is_server_side {
        deployer.server_side = true;
    } else {
        deployer.apply = Some("client".into());
    }
    let mut options = options::read(
        &deployer,
        &arguments.comparison,
        &arguments.output,
        &mut Files::default(),
    )?;
    options.config.push(json!({
        "kind": "HelmFlags",
        "takeOwnership": flags.is_on("take-ownership"),
        "forceReplace": flags.is_on("force") || flags.is_on("force-replace"),
        "createNamespace": flags.is_on("create-namespace"),
        "noHooks": flags.is_on("no-hooks"),
    }));
    Ok(Differ::new(options)?)
}
