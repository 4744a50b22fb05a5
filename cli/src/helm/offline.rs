//! `kubedelta helm --no-cluster`: compares two renders of a release.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use kubedelta::ffi::{
    kubernetes_version, mark_as_rendered, note_unstable_render, served_api_versions,
};
use kubedelta::{Deploy, Differ, Input, Options, Report};

use super::capabilities::Capabilities;
use super::crds::{Crds, piped_values};
use super::program::Helm;
use super::subcharts::with_subcharts;
use super::{Rendered, differ};
use crate::arguments::{HelmArguments, HelmFlags};
use crate::base::{Base, InBase, Sources};
use crate::files::{self, Files};
use crate::{Trouble, output};

const VALUE_FLAGS: [&str; 6] = [
    "values",
    "set",
    "set-file",
    "set-json",
    "set-literal",
    "set-string",
];

/// The flags whose files are the same for both revisions.
const PATH_FLAGS: [&str; 8] = [
    "ca-file",
    "cert-file",
    "content-cache",
    "key-file",
    "keyring",
    "registry-config",
    "repository-cache",
    "repository-config",
];

/// The chart and the values of the release, before or after the upgrade.
pub struct Revision<'a> {
    pub chart: OsString,
    pub flags: HelmFlags,
    /// The base revision, if the paths lead into its copy.
    pub base: Option<&'a Base>,
    /// What a message calls it.
    pub description: String,
}

pub fn run(arguments: &HelmArguments) -> Result<Report, Trouble> {
    let offline = &arguments.offline;
    let namespace = arguments.namespace.as_deref().filter(|it| !it.is_empty());
    let helm = Helm::new(arguments, namespace.unwrap_or("default"))?;
    let base = offline.base.as_deref().map(Base::check_out).transpose()?;
    let (old, new) = revisions(arguments, &helm, base.as_ref())?;
    for revision in old.iter().chain(&new) {
        check_flags(&revision.flags)?;
    }
    let mut files = Files::default();
    let state = files.input(&offline.cluster_state)?;
    let capabilities = capabilities(arguments, &state)?;

    // Both revisions are rendered alike, so that `.Release.IsUpgrade` alone makes no difference.
    let render = |revision: &Option<Revision>, is_upgrade| match revision {
        Some(revision) => helm.template_offline(revision, &capabilities, is_upgrade),
        None => Ok(helm.templated("")),
    };
    let try_upgrade = |revision: &Option<Revision>| match revision {
        Some(revision) => helm.try_upgrade_offline(revision, &capabilities),
        None => Some(helm.templated("")),
    };
    let is_deployed = old.is_some() || !offline.previous.is_empty();
    let as_upgrade = match is_deployed.then(|| try_upgrade(&old)).flatten() {
        // An upgrade that used to render must still do so.
        Some(previous) if old.is_some() => Some((render(&new, true)?, previous)),
        Some(previous) => try_upgrade(&new).map(|desired| (desired, previous)),
        None => None,
    };
    let is_upgrade = as_upgrade.is_some();
    let (desired, previous) = match as_upgrade {
        Some(both) => both,
        None => (render(&new, false)?, render(&old, false)?),
    };
    if is_deployed && !is_upgrade {
        // Many charts refuse an upgrade in which `lookup` does not find their passwords.
        output::say(
            "the chart does not render as an upgrade here, so it was rendered as an install",
        );
    }

    let differ = differ(arguments, &helm, &desired)?;
    let previous = match offline.previous.as_slice() {
        [] => input_of("<helm, previous>", &previous),
        paths => files.input(paths)?,
    };
    let mut deploy = Deploy::new(input_of("<helm>", &desired)).with_previous(previous);
    mark_as_rendered(&mut deploy, true, offline.previous.is_empty());
    if !offline.cluster_state.is_empty() {
        deploy = deploy.with_cluster_state(state);
    }
    let mut report = differ.diff_deploy(&deploy);
    if is_deployed && report.changed {
        let again = render(&new, is_upgrade)?;
        if again.text != desired.text {
            let renders = Deploy::new(again.text.as_str()).with_previous(desired.text.as_str());
            note_unstable_render(&mut report, &differ.diff_deploy(&renders));
        }
    }
    if let Some(base) = &base {
        let sources = Sources {
            files: &[],
            folders: vec![arguments.chart.clone().into()],
        };
        base.note_unseen_edits(&mut report, &differ, &deploy, &sources)?;
        base.note_edited_config(&mut report, &differ, &arguments.comparison.config)?;
    }
    Ok(report)
}

fn input_of(name: &str, rendered: &Rendered) -> Input<'static> {
    let mut input = Input::new();
    input.push_text(Some(name), rendered.text.clone());
    input
}

fn check_flags(flags: &HelmFlags) -> Result<(), Trouble> {
    for name in ["reuse-values", "reset-then-reuse-values"] {
        if flags.is_on(name) {
            return Err(format!("--{name} needs the cluster; give those values with -f").into());
        }
    }
    match piped_values(flags) {
        Some((_, path)) => Err(format!(
            "values cannot come from the pipe {path}, since the chart is rendered more than once; \
             save them to a file"
        )
        .into()),
        None => Ok(()),
    }
}

/// The version that the diff predicts for, and the APIs of the CRDs in the cluster state.
fn capabilities(arguments: &HelmArguments, state: &Input<'_>) -> Result<Capabilities, Trouble> {
    let mut options = Options::default();
    options.kubernetes_version = arguments.comparison.kubernetes_version.clone();
    let differ = Differ::new(options.clone())?;
    let kube_version = (options.kubernetes_version).unwrap_or_else(|| kubernetes_version(&differ));
    let mut crds = Crds::default();
    // The diff reports what is wrong with the state.
    for object in kubedelta::load(state.clone()).unwrap_or_default() {
        crds.add_api_versions(&object);
    }
    // `helm template` alone knows no kinds, and lacks some groups.
    crds.api_versions.extend(served_api_versions(&differ));
    crds.api_versions
        .extend(arguments.offline.api_versions.iter().cloned());
    Ok(Capabilities {
        kube_version,
        api_versions: crds.api_versions,
    })
}

/// The old and the new revision. Either is `None` where its chart does not exist, and the old one
/// also where it is given as manifests.
fn revisions<'a>(
    arguments: &HelmArguments,
    helm: &Helm,
    base: Option<&'a Base>,
) -> Result<(Option<Revision<'a>>, Option<Revision<'a>>), Trouble> {
    let revision = |description: &str| Revision {
        chart: arguments.chart.clone(),
        flags: arguments.helm_flags.clone(),
        base: None,
        description: description.to_owned(),
    };
    let (mut old, mut new) = (revision("the previous release"), revision("the release"));
    let offline = &arguments.offline;
    if !offline.previous.is_empty() {
        return Ok((None, Some(new)));
    }
    if let Some(chart) = &offline.previous_chart {
        old.chart = chart.clone();
    }
    if let Some(version) = &offline.previous_version {
        if Path::new(&old.chart).exists() && old.flags.last("repo").is_none() {
            return Err(
                "--previous-version needs a chart from a repository or a registry; for a \
                        local chart, give --previous-chart or --base"
                    .into(),
            );
        }
        old.flags.set("version", [version.clone()]);
    }
    if offline.has_own_values() {
        for name in VALUE_FLAGS {
            old.flags.set(name, []);
        }
        old.flags.set("values", offline.previous_values.clone());
        old.flags.set("set", offline.previous_set.clone());
    }
    let Some(base) = base else {
        return Ok((Some(old), Some(new)));
    };
    let chart = Path::new(&new.chart);
    let is_removed = files::is_absent(chart) && matches!(base.find(chart)?, InBase::At(_));
    if is_removed {
        base.require_checked_out(chart)?;
    } else if new.flags.last("repo").is_none() && chart.is_dir() && base.may_track(chart) {
        new.chart = with_subcharts(chart, helm, base)?.into();
    }
    Ok((in_base(old, helm, base)?, (!is_removed).then_some(new)))
}

/// A revision with its chart and its files taken from the base revision. A file that git does not
/// track, such as one with passwords, serves both revisions.
fn in_base<'a>(
    mut revision: Revision<'a>,
    helm: &Helm,
    base: &'a Base,
) -> Result<Option<Revision<'a>>, Trouble> {
    let mut is_versioned = false;
    // `None` stands for a file that is new.
    let mut locate = |name: &OsStr| -> Result<Option<OsString>, Trouble> {
        let path = Path::new(name);
        let found = base.find(path)?;
        is_versioned |= matches!(found, InBase::At(_));
        match found {
            InBase::At(copy) => Ok(Some(copy.into())),
            // It is a URL, a chart of a repository or a program on the PATH.
            _ if files::is_missing(path) => Ok(Some(name.to_owned())),
            InBase::Unversioned => Ok(Some(std::path::absolute(path)?.into())),
            InBase::Missing => {
                is_versioned = true;
                output::say(&format!(
                    "{} is new since {}",
                    path.display(),
                    base.short_id()
                ));
                Ok(None)
            }
        }
    };
    if revision.flags.last("repo").is_none() {
        let Some(chart) = locate(&revision.chart)? else {
            return Ok(None);
        };
        revision.chart = chart;
    }
    for name in ["values", "set-file", "post-renderer"] {
        let mut located = Vec::new();
        for argument in revision.flags.values(name) {
            for entry in argument.to_string_lossy().split(',') {
                let key_length = entry
                    .find('=')
                    .filter(|_| name == "set-file")
                    .map_or(0, |at| at + 1);
                let (key, path) = entry.split_at(key_length);
                located.extend(
                    locate(path.as_ref())?.map(|path| OsString::from_iter([key.into(), path])),
                );
            }
        }
        revision.flags.set(name, located);
    }
    // Helm may run in the copy.
    for name in PATH_FLAGS {
        let path = revision.flags.last(name).map(std::path::absolute);
        revision
            .flags
            .set(name, path.and_then(Result::ok).map(Into::into));
    }
    let arguments = revision.flags.values("post-renderer-args").into_iter();
    let arguments =
        Vec::from_iter(arguments.map(|it| base.redirect_paths(&it.to_string_lossy()).into()));
    revision.flags.set("post-renderer-args", arguments);

    let chart = Path::new(&revision.chart);
    if !is_versioned {
        let is_remote =
            revision.flags.last("repo").is_some() || chart.to_string_lossy().contains("://");
        let problem = if is_remote || chart.exists() {
            "git tracks neither the chart nor a values file, so both revisions would be the same;"
                .into()
        } else {
            format!(
                "there is no chart {}, either in the checkout or in {}. For a chart of a repository,",
                chart.display(),
                base.short_id()
            )
        };
        return Err(format!(
            "--base: {problem} give --previous-version or --previous-chart instead"
        )
        .into());
    }
    if base.holds(chart) && chart.is_dir() {
        revision.chart = with_subcharts(chart, helm, base)?.into();
    }
    revision.description = format!("the release of {}", base.short_id());
    revision.base = Some(base);
    Ok(Some(revision))
}
