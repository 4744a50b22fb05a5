//! The runs of Helm. None of them writes to the cluster.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use kubedelta::ffi::helm_failure;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Rendered;
use super::capabilities::Capabilities;
use super::offline::Revision;
use crate::arguments::{HelmArguments, Use};
use crate::process::{self, flag};
use crate::{Trouble, relay};

/// Before Helm 3.13 a dry run could not reach the cluster, so `lookup` found nothing.
const OLDEST_HELM3_MINOR: u32 = 13;

/// How the lines start that Helm prints while it downloads or verifies a chart and its subcharts.
const DOWNLOAD_MESSAGES: [&str; 14] = [
    "...",
    "Already downloaded ",
    "Chart Hash Verified: ",
    "Deleting outdated charts",
    "Dependency ",
    "Digest: ",
    "Downloading ",
    "Getting updates ",
    "Hang tight ",
    "Pulled: ",
    "Saving ",
    "Signed by: ",
    "Update Complete.",
    "Using Key With Fingerprint: ",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Major {
    Helm3,
    Helm4,
}

/// The user's Helm, for one release and chart.
pub struct Helm<'a> {
    arguments: &'a HelmArguments,
    /// A name on the PATH, or a path that holds in any working folder.
    program: PathBuf,
    pub namespace: &'a str,
    pub major: Major,
    reveals_secrets: bool,
}

/// A row of `helm dependency list`.
pub struct Dependency {
    pub repository: String,
    pub is_missing: bool,
}

/// What `helm list` prints of a release.
#[derive(Deserialize)]
struct ListedRelease {
    name: String,
}

/// What `helm upgrade` prints.
#[derive(Deserialize)]
struct Release {
    info: Info,
    #[serde(default)]
    manifest: String,
    #[serde(default)]
    hooks: Vec<Hook>,
    /// Helm 3 has none.
    apply_method: Option<ApplyMethod>,
}

#[derive(Deserialize)]
struct Info {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    PendingInstall,
    PendingUpgrade,
}

#[derive(Deserialize, PartialEq)]
enum ApplyMethod {
    #[serde(rename = "csa")]
    ClientSide,
    #[serde(rename = "ssa")]
    ServerSide,
}

#[derive(Deserialize)]
struct Hook {
    path: String,
    manifest: String,
    #[serde(default)]
    events: Vec<String>,
}

impl Hook {
    fn runs_for(&self, release: &Release) -> bool {
        let events = match release.info.status {
            Status::PendingInstall => ["pre-install", "post-install"],
            Status::PendingUpgrade => ["pre-upgrade", "post-upgrade"],
        };
        self.events.iter().any(|own| events.contains(&own.as_str()))
    }
}

impl<'a> Helm<'a> {
    pub fn new(arguments: &'a HelmArguments, namespace: &'a str) -> Result<Self, Trouble> {
        let mut command = Command::new(&arguments.helm);
        command.args(["version", "--short"]);
        let major =
            major_of(stdout_of(run(&mut command, None, true)?, "tell its version")?.trim())?;
        if major == Major::Helm3 {
            for name in ["server-side", "force-conflicts", "force-replace"] {
                if arguments.helm_flags.last(name).is_some() {
                    return Err(format!("--{name} is a flag of Helm 4, and this is Helm 3").into());
                }
            }
        }
        let mut program = PathBuf::from(&arguments.helm);
        if program.components().count() > 1 {
            program = std::path::absolute(program)?;
        }
        Ok(Self {
            arguments,
            program,
            namespace,
            major,
            reveals_secrets: arguments.comparison.reveal_secrets == Some(true),
        })
    }

    /// Whether the deploy is an upgrade. An uninstalled release is installed anew.
    pub fn release_exists(&self) -> Result<bool, Trouble> {
        let name = &self.arguments.release;
        let mut command = self.command(&["list", "--output=json"], &[]);
        command.args(["--deployed", "--failed", "--pending"]);
        command.args(["--superseded", "--uninstalling"]);
        command.arg(flag("filter", format!("^{name}$")));
        let releases: Vec<ListedRelease> = json_in(&self.output_of(command, "list the releases")?)?;
        Ok(releases.iter().any(|release| release.name == *name))
    }

    /// Whether the chart or any subchart, enabled or not, has something in `crds/`.
    pub fn chart_has_crds(&self) -> Result<bool, Trouble> {
        // Subcharts that are still to be downloaded may have some.
        if self.arguments.helm_flags.is_on("dependency-update") {
            return Ok(true);
        }
        Ok(self.all_crds()?.contains("apiVersion"))
    }

    /// The text of `crds/` in the chart and in every subchart, enabled or not.
    pub fn all_crds(&self) -> Result<String, Trouble> {
        let mut command = self.command(&["show", "crds"], &[Use::Chart]);
        command.arg("--").arg(&self.arguments.chart);
        self.output_of(command, "read the chart")
    }

    /// The upgrade or install, as Helm prepares it against the cluster.
    pub fn dry_run(&self) -> Result<Rendered, Trouble> {
        let uses = [Use::Chart, Use::Render, Use::PostRender, Use::Upgrade];
        let mut command = self.command(&["upgrade", "--install", "--output=json"], &uses);
        command.arg("--dry-run=server");
        let output = self.render(command, None)?;
        let release: Release = json_in(&output)?;

        let mut text = release.manifest.clone();
        if !self.arguments.helm_flags.is_on("no-hooks") {
            for hook in &release.hooks {
                if hook.runs_for(&release) {
                    text += &format!("\n---\n# Source: {}\n{}\n", hook.path, hook.manifest);
                }
            }
        }
        Ok(Rendered {
            text,
            is_server_side: release.apply_method == Some(ApplyMethod::ServerSide),
            release: output,
        })
    }

    /// An install on a cluster with these capabilities, which Helm does not check against the real
    /// one.
    pub fn template(&self, capabilities: &Capabilities) -> Result<Rendered, Trouble> {
        let uses = [Use::Chart, Use::Render, Use::PostRender];
        let output = self.render(self.template_command(capabilities, &uses), None)?;
        Ok(self.templated(&output))
    }

    /// Renders a revision with no cluster.
    pub fn template_offline(
        &self,
        revision: &Revision<'_>,
        capabilities: &Capabilities,
        is_upgrade: bool,
    ) -> Result<Rendered, Trouble> {
        let mut command = self.offline_command(revision, capabilities, is_upgrade)?;
        let action = if is_upgrade { "an upgrade to " } else { "" };
        let purpose = format!("render {action}{}", revision.description);
        let output = run(&mut command, None, self.reveals_secrets)?;
        relay::show(&output.stderr, helm_failure);
        Ok(self.templated(&stdout_of(output, &purpose)?))
    }

    /// As [`Self::template_offline`], for an upgrade that may fail in silence.
    pub fn try_upgrade_offline(
        &self,
        revision: &Revision<'_>,
        capabilities: &Capabilities,
    ) -> Option<Rendered> {
        let mut command = self.offline_command(revision, capabilities, true).ok()?;
        let output = process::run(command.stderr(Stdio::null()), None).ok()?;
        Some(self.templated(&stdout_of(output, "render").ok()?))
    }

    fn offline_command(
        &self,
        revision: &Revision<'_>,
        capabilities: &Capabilities,
        is_upgrade: bool,
    ) -> Result<Command, Trouble> {
        let mut command = self.command(&["template", "--skip-tests", "--dry-run=client"], &[]);
        command.args(
            revision
                .flags
                .for_helm(&[Use::Chart, Use::Render, Use::PostRender]),
        );
        command.args(is_upgrade.then_some("--is-upgrade"));
        command.args((!revision.flags.is_on("skip-crds")).then_some("--include-crds"));
        capabilities.add_flags_to(&mut command);
        command
            .arg("--")
            .arg(&self.arguments.release)
            .arg(&revision.chart);
        // A post-renderer reads files from Helm's working folder.
        if let Some(base) = revision.base
            && revision.flags.last("post-renderer").is_some()
        {
            base.enter(&base.working_folder_in_copy()?, &mut command);
        }
        Ok(command)
    }

    /// The subcharts that a chart's folder asks for.
    pub fn dependencies(&self, chart: &Path) -> Result<Vec<Dependency>, Trouble> {
        let mut list = self.command(&["dependency", "list", "--max-col-width=9999"], &[]);
        list.arg("--").arg(chart);
        let table = self.output_of(list, "read the chart")?;
        let rows = table.lines().skip(1).filter_map(|row| {
            let mut cells = row.split('\t').map(str::trim).skip(2);
            Some(Dependency {
                repository: cells.next()?.to_owned(),
                is_missing: cells.next()? == "missing",
            })
        });
        Ok(rows.collect())
    }

    /// Fills a chart's `charts/`, as its `Chart.lock` pins them.
    pub fn build_dependencies(&self, chart: &Path, downloads: bool) -> Result<(), Trouble> {
        let updates = self.arguments.helm_flags.is_on("dependency-update");
        let verb = if updates { "update" } else { "build" };
        let mut build = self.command(&["dependency", verb], &[]);
        build.args((!downloads).then_some("--skip-refresh"));
        for name in [
            "plain-http",
            "registry-config",
            "repository-cache",
            "repository-config",
        ] {
            build.args(
                self.arguments
                    .helm_flags
                    .last(name)
                    .map(|it| flag(name, it)),
            );
        }
        build.arg("--").arg(chart);
        self.output_of(build, "build the chart's dependencies")?;
        Ok(())
    }

    /// What `helm template` printed.
    pub fn templated(&self, output: &str) -> Rendered {
        // A download's messages come before the manifests. Helm starts those with `---`, but a
        // post-renderer need not.
        let is_post_rendered = self.arguments.helm_flags.last("post-renderer").is_some();
        let is_message = |line: &&str| match is_post_rendered {
            true => DOWNLOAD_MESSAGES.iter().any(|it| line.starts_with(it)),
            false => !line.starts_with("---"),
        };
        let manifests = String::from_iter(output.split_inclusive('\n').skip_while(is_message));
        let server_side = self.arguments.helm_flags.last("server-side");
        Rendered {
            text: format!("---\n{manifests}"),
            is_server_side: self.major == Major::Helm4 && server_side != Some(OsStr::new("false")),
            release: String::new(),
        }
    }

    /// Writes an install's files into a private folder, with `crds/`. An install does not
    /// post-render those.
    pub fn template_into(&self, folder: &Path, capabilities: &Capabilities) -> Result<(), Trouble> {
        let mut command = self.template_command(capabilities, &[Use::Chart, Use::Render]);
        command
            .arg("--include-crds")
            .arg(flag("output-dir", folder));
        self.render(command, Some(folder))?;
        Ok(())
    }

    fn template_command(&self, capabilities: &Capabilities, uses: &[Use]) -> Command {
        let mut command = self.command(&["template", "--skip-tests"], uses);
        // `server` lets Helm 3 look objects up. It would also have Helm 4 ask the cluster for its
        // capabilities and check every kind.
        command.arg(match self.major {
            Major::Helm3 => "--dry-run=server",
            Major::Helm4 => "--dry-run=client",
        });
        capabilities.add_flags_to(&mut command);
        command
    }

    fn render(&self, mut command: Command, folder: Option<&Path>) -> Result<String, Trouble> {
        let HelmArguments { release, chart, .. } = self.arguments;
        command.arg("--").arg(release).arg(chart);
        let output = run(&mut command, folder, self.reveals_secrets)?;
        relay::show(&output.stderr, helm_failure);
        stdout_of(output, "prepare the release")
    }

    fn output_of(&self, mut command: Command, purpose: &str) -> Result<String, Trouble> {
        let output = run(&mut command, None, self.reveals_secrets)?;
        relay::show(&output.stderr, helm_failure);
        stdout_of(output, purpose)
    }

    fn command(&self, words: &[&str], uses: &[Use]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(words).arg(flag("namespace", self.namespace));
        if let Some(context) = &self.arguments.cluster.connection.context {
            command.arg(flag("kube-context", context));
        }
        if let Some(kubeconfig) = &self.arguments.cluster.connection.kubeconfig {
            command.arg(flag("kubeconfig", kubeconfig));
        }
        command.args(self.arguments.helm_flags.for_helm(uses));
        command.env_remove("HELM_DEBUG");
        command
    }
}

/// Of a version such as `v3.19.0+g5a0d4fe`.
fn major_of(version: &str) -> Result<Major, Trouble> {
    let mut parts = version.trim_start_matches('v').split(['.', '+']);
    let mut number = || parts.next()?.parse::<u32>().ok();
    match (number(), number()) {
        (Some(3), Some(OLDEST_HELM3_MINOR..)) => Ok(Major::Helm3),
        (Some(4), _) => Ok(Major::Helm4),
        _ => Err(format!("Helm {version} cannot be used: it must be 3.13 or later, or 4").into()),
    }
}

/// Helm shares the command's standard input, for `--values -` and prompts.
fn run(
    command: &mut Command,
    folder: Option<&Path>,
    reveals_secrets: bool,
) -> Result<Output, Trouble> {
    relay::run(command, folder, reveals_secrets).map_err(|error| {
        let program = command.get_program().display();
        format!("cannot run {program}: {error}; install it, or name it with --helm").into()
    })
}

fn stdout_of(output: Output, purpose: &str) -> Result<String, Trouble> {
    if !output.status.success() {
        return Err(format!("Helm could not {purpose}").into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Helm's JSON is its last line, after any messages about downloads.
fn json_in<T: DeserializeOwned>(output: &str) -> Result<T, Trouble> {
    let line = output.lines().next_back().ok_or("Helm printed nothing")?;
    // The parser's own message may quote the text, which holds Secrets.
    serde_json::from_str(line).map_err(|_| "Helm did not print the JSON that was asked for".into())
}
