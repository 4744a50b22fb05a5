//! The command line. The comments on flags are the text of `--help`.

mod helm;
mod kustomize;
mod snapshot;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{Arg, ArgGroup, Args, ColorChoice, Parser, Subcommand, ValueEnum};
use kubedelta::{AnyCode, Topic};

pub use self::helm::{HelmFlags, Use};
use self::kustomize::KustomizeFlags;
pub use self::snapshot::SnapshotArguments;
use crate::process::Watched;

const EXAMPLES: &str = "\
Examples:
  kubedelta diff -f manifests/                                   against the cluster
  kubedelta diff -f app.yaml --live live.yaml                    against saved objects
  kubedelta diff -k overlays/prod --base main --no-cluster       a pull request
  kubedelta diff -f new.yaml --previous old.yaml --no-cluster    two revisions
  kubedelta helm shop ./chart -n shop -f values.yaml             a Helm upgrade
  kubedelta snapshot -n shop > state.yaml                        for --cluster-state
  KUBECTL_EXTERNAL_DIFF=kubedelta kubectl diff -f app.yaml

Exit codes: 0 no changes, 1 changes, 2 error.";

/// Shows what applying Kubernetes manifests will change in a cluster, and why. It never writes to
/// the cluster.
#[derive(Parser)]
#[command(name = "kubedelta", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compare manifests with the cluster, with saved live objects or with an earlier revision
    #[command(after_help = EXAMPLES)]
    Diff(Box<DiffArguments>),
    /// Show what `helm upgrade --install` would do
    #[command(args_override_self = true)]
    Helm(Box<HelmArguments>),
    /// Print the cluster's policies, quotas, CRDs and other state without credentials, for
    /// `diff --cluster-state`
    Snapshot(SnapshotArguments),
    #[command(hide = true)]
    Watchdog(Watched),
}

#[derive(Args)]
#[command(group = ArgGroup::new("earlier").args(["previous", "base"]))]
pub struct DiffArguments {
    /// Manifests: a file, a folder, or - for standard input. Repeatable
    #[arg(short, long, value_name = "PATH", num_args = 1..)]
    #[arg(required_unless_present_any = ["kustomize", "render"])]
    pub filename: Vec<PathBuf>,
    /// Manifests that `kubectl kustomize` builds from this folder. Repeatable
    #[arg(short, long, value_name = "DIR")]
    pub kustomize: Vec<PathBuf>,
    /// Manifests that this shell command prints, such as `flux build` or `helmfile template`.
    /// Repeatable
    #[arg(long, value_name = "COMMAND")]
    pub render: Vec<String>,
    /// Take --previous from git: the same -f, -k and --render in the merge base of REV and HEAD
    #[arg(long, value_name = "REV", value_parser = NonEmptyStringValueParser::new())]
    pub base: Option<String>,
    /// What was deployed last: manifests, a kustomization's folder or Helm's release Secrets.
    /// Repeatable
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub previous: Vec<PathBuf>,
    /// Compare with what deploying --previous or --base would store, and read no cluster
    #[arg(long, requires = "earlier", conflicts_with_all = ["live", "ClusterFlags"])]
    pub no_cluster: bool,
    /// Live objects, as `kubectl get -o yaml --show-managed-fields` saves them. Repeatable
    /// [default: read the cluster]
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "ClusterFlags")]
    pub live: Vec<PathBuf>,
    /// Saved results of a server dry run, to use as the prediction. Repeatable
    #[arg(
        long,
        value_name = "PATH",
        requires = "live",
        conflicts_with = "no_cluster"
    )]
    pub dry_run: Vec<PathBuf>,
    /// Objects that bear on the deploy and are no part of it, such as policies, quotas and CRDs, as
    /// `kubedelta snapshot` saves them. Repeatable [default: read from the cluster]
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub cluster_state: Vec<PathBuf>,
    /// The kubectl to run
    #[arg(long, value_name = "PROGRAM", default_value = "kubectl")]
    pub kubectl: OsString,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub cluster: ClusterFlags,
    #[command(flatten)]
    pub deployer: DeployerFlags,
    #[command(flatten)]
    pub comparison: ComparisonFlags,
    #[command(flatten)]
    pub kustomize_flags: KustomizeFlags,
}

#[derive(Args)]
pub struct HelmArguments {
    /// The release's name
    pub release: String,
    /// The chart, in any form that Helm takes
    pub chart: OsString,
    /// The release's namespace [default: the context's, or `default`]
    #[arg(short, long, value_name = "NAME", env = "HELM_NAMESPACE")]
    pub namespace: Option<String>,
    /// The Helm to run: 3.13 or later, or 4
    #[arg(long, value_name = "PROGRAM", default_value = "helm")]
    pub helm: OsString,
    /// The kubectl to run
    #[arg(long, value_name = "PROGRAM", default_value = "kubectl")]
    pub kubectl: OsString,
    #[command(flatten)]
    pub helm_flags: HelmFlags,
    #[command(flatten)]
    pub offline: OfflineHelmFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub cluster: ClusterFlags,
    #[command(flatten)]
    pub comparison: ComparisonFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Without a cluster")]
#[command(group = ArgGroup::new("earlier").multiple(true).conflicts_with("ClusterFlags").args(
    ["base", "previous", "previous_chart", "previous_version", "previous_values", "previous_set"]
))]
pub struct OfflineHelmFlags {
    /// Read no cluster. Compare with the release that --base or the --previous flags describe,
    /// which imply this flag
    #[arg(long, requires = "earlier")]
    pub no_cluster: bool,
    /// The release had the chart and the values files of the merge base of REV and HEAD
    #[arg(long, value_name = "REV", value_parser = NonEmptyStringValueParser::new())]
    pub base: Option<String>,
    /// The release had this chart [default: CHART]
    #[arg(long, value_name = "CHART")]
    pub previous_chart: Option<OsString>,
    /// The release had this version of the chart [default: --version]
    #[arg(long, value_name = "VERSION")]
    pub previous_version: Option<OsString>,
    /// The release had these values, and none from -f or --set. Repeatable
    #[arg(long, value_name = "FILE")]
    pub previous_values: Vec<OsString>,
    /// As --previous-values, in the form of --set. Repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub previous_set: Vec<OsString>,
    /// The release's manifests or its release Secrets, already saved. Repeatable
    #[arg(long, value_name = "PATH")]
    #[arg(conflicts_with_all = ["base", "previous_chart", "previous_version", "previous_values", "previous_set"])]
    pub previous: Vec<PathBuf>,
    /// Policies, quotas, CRDs and other state, as `kubedelta snapshot` saves them. Repeatable
    #[arg(long, value_name = "PATH", requires = "earlier")]
    pub cluster_state: Vec<PathBuf>,
    /// API versions to add to the chart's .Capabilities. Repeatable
    #[arg(
        short,
        long,
        value_name = "VERSION",
        value_delimiter = ',',
        requires = "earlier"
    )]
    pub api_versions: Vec<String>,
}

impl OfflineHelmFlags {
    /// Whether the flags describe the release that is deployed, so that no cluster is read.
    pub fn are_given(&self) -> bool {
        self.base.is_some()
            || self.previous_chart.is_some()
            || self.previous_version.is_some()
            || self.has_own_values()
            || !self.previous.is_empty()
    }

    pub fn has_own_values(&self) -> bool {
        !self.previous_values.is_empty() || !self.previous_set.is_empty()
    }
}

/// Compares the two folders that `kubectl diff` writes
#[derive(Parser)]
#[command(name = "kubedelta")]
pub struct ExternalDiffArguments {
    pub live: PathBuf,
    pub merged: PathBuf,
    /// kubectl moves the word here from `KUBECTL_EXTERNAL_DIFF="kubedelta diff"`
    #[arg(hide = true, value_parser = ["diff"])]
    _command: Option<String>,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub deployer: DeployerFlags,
    #[command(flatten)]
    pub comparison: ComparisonFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// How to write the report
    #[arg(short = 'o', long = "output", value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// `auto` colours a terminal, unless NO_COLOR is set
    #[arg(long, alias = "colour", value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
    /// Unchanged lines around each change in a line diff
    #[arg(short = 'U', long, value_name = "N", default_value_t = 3)]
    pub context_lines: usize,
    /// Show what is otherwise folded into a count, such as each ignored change
    #[arg(short, long)]
    pub verbose: bool,
    /// Limit Markdown to this many bytes, dropping the least dangerous details first
    #[arg(long, value_name = "BYTES")]
    pub max_length: Option<usize>,
    /// Exit 0 when there are changes. Errors still exit 2
    #[arg(long)]
    pub exit_zero: bool,
    /// Exit 1 only for these effects or diagnostics, such as loses-data,deletes. Other changes
    /// exit 0. Exit 2 if one of them could not be checked. Repeatable
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = code)]
    pub fail_on: Vec<AnyCode>,

    /// Let --fail-on pass although these topics were not checked, such as encrypted. Repeatable
    #[arg(long, value_name = "TOPIC,...", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Topic::ALL.iter().map(|it| it.as_str())))]
    pub allow_unchecked: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Summary,
    Json,
    Unified,
    Markdown,
    Html,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the cluster")]
#[group(args = ["server_dry_run", "context", "kubeconfig", "request_timeout"])]
pub struct ClusterFlags {
    /// Ask the server for dry runs, which needs permission to write. Without that permission,
    /// predict offline
    #[arg(long)]
    pub server_dry_run: bool,
    #[command(flatten)]
    pub connection: ConnectionFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the cluster")]
pub struct ConnectionFlags {
    /// The kubeconfig context
    #[arg(long, alias = "kube-context", value_name = "NAME")]
    pub context: Option<OsString>,
    /// The kubeconfig file
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<OsString>,
    /// How long to wait for one request, such as 30s [default: no limit]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    pub request_timeout: Option<Duration>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "How the manifests are deployed")]
pub struct DeployerFlags {
    /// The tool that deploys [default: from --config, else detected from the live objects]
    #[arg(long, value_name = "TOOL")]
    #[arg(value_parser = ["auto", "kubectl", "helm3", "helm4", "flux", "argocd"])]
    pub deployer: Option<String>,
    /// Helm release name. Its objects that are not in the manifests are reported as deleted
    #[arg(long, value_name = "NAME")]
    pub release: Option<String>,
    /// Namespace for manifests that have none [default: the context's namespace, or `default`]
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// Report the objects that have no manifest and that the deployer would delete
    #[arg(long, switch())]
    pub prune: Option<bool>,
    /// As for kubectl apply: take only the manifests, and prune only the objects, that match
    #[arg(short = 'l', long, value_name = "LABELS")]
    pub selector: Option<String>,
    /// As for kubectl apply: the ApplySet's parent, as NAME, secret/NAME or configmap/NAME.
    /// Implies --prune
    #[arg(long, value_name = "PARENT")]
    pub applyset: Option<String>,
    /// How the manifests are applied [default: auto]
    #[arg(long, value_name = "HOW", value_parser = ["auto", "client", "server"])]
    pub apply: Option<String>,
    /// The same as --apply server
    #[arg(long, conflicts_with = "apply")]
    pub server_side: bool,
    /// Field manager for server-side apply [default: detected from the live objects]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    /// With =false, a conflict in a server-side apply is an error [default: true]
    #[arg(long, switch())]
    pub force_conflicts: Option<bool>,
    /// First take over the fields of client-side apply [default: as the deployer does]
    #[arg(long, switch())]
    pub migrate_client_side: Option<bool>,
    /// Honour Argo CD's per-resource annotations, hooks included
    #[arg(long, switch())]
    pub argocd_annotations: Option<bool>,
}

#[derive(Args)]
#[command(next_help_heading = "Predicting and comparing")]
pub struct ComparisonFlags {
    /// Take options from an Argo CD Application, argocd-cm, a Flux Kustomization or HelmRelease,
    /// or a file of options. Repeatable
    #[arg(long, value_name = "PATH")]
    pub config: Vec<PathBuf>,
    /// Kubernetes version to predict for, such as 1.31 [default: the cluster's, else the newest
    /// known]
    #[arg(long, value_name = "VERSION", alias = "kube-version")]
    pub kubernetes_version: Option<String>,
    /// CRDs and OpenAPI v3 documents. Repeatable
    #[arg(long, value_name = "PATH", alias = "schema")]
    pub schemas: Vec<PathBuf>,
    /// Feature gates that the cluster sets differently from the Kubernetes defaults
    #[arg(long, value_name = "NAME=BOOL,...", value_delimiter = ',', value_parser = feature_gate)]
    pub feature_gates: Vec<(String, bool)>,
    /// Fields of custom resources that hold a Kubernetes type, as YAML or in a file. Repeatable
    #[arg(long, value_name = "YAML|FILE")]
    pub known_type_fields: Vec<String>,
    /// Resources to leave out, selected as by an ignore rule: '{kind: Secret}'. Repeatable
    #[arg(long, value_name = "YAML|FILE")]
    pub exclude: Vec<String>,
    /// Ignore this field on every resource. Write its path as a report shows it. Repeatable
    #[arg(long, value_name = "FIELD")]
    pub ignore: Vec<String>,
    /// Ignore rules in Argo CD's format, as YAML or in a file. Repeatable
    #[arg(long, value_name = "YAML|FILE")]
    pub ignore_differences: Vec<String>,
    /// Ignore the rules of aggregated ClusterRoles
    #[arg(long, switch())]
    pub ignore_aggregated_roles: Option<bool>,
    /// Count what mutating webhooks change in a dry run as changes
    #[arg(long, switch())]
    pub include_mutation_webhook: Option<bool>,
    /// Globs for the field managers that count as manual edits [default: kubectl's editing commands
    /// and dashboards]
    #[arg(long, value_name = "GLOB,...", value_delimiter = ',')]
    pub hand_tools: Option<Vec<String>>,
    /// Count fields that were added by hand as changes
    #[arg(long, switch())]
    pub count_unmanaged: Option<bool>,
    /// Show created and pruned objects whole, and add live, predicted and toApply to JSON
    #[arg(long, switch())]
    pub objects: Option<bool>,
    /// Mask a further field on every resource, or the fields that rules select. Repeatable
    #[arg(long, value_name = "FIELD|YAML|FILE")]
    pub mask: Vec<String>,
    /// Accept no manifests, an empty --previous, or an empty --config or --mask file
    #[arg(long, switch())]
    pub allow_empty: Option<bool>,

    /// Show secret values instead of masking them
    #[arg(long, switch())]
    pub reveal_secrets: Option<bool>,
}

/// Parses a `--fail-on` code. The error does not name the flag, because clap does.
fn code(word: &str) -> Result<AnyCode, String> {
    word.parse().map_err(|error| match error {
        kubedelta::Error::Options(what) => what.to_string(),
        other => other.to_string(),
    })
}

fn feature_gate(setting: &str) -> Result<(String, bool), &'static str> {
    match setting.split_once('=') {
        Some((name, "true")) => Ok((name.to_owned(), true)),
        Some((name, "false")) => Ok((name.to_owned(), false)),
        _ => Err("expected NAME=true or NAME=false"),
    }
}

/// As client-go's `ParseTimeout`, to which a bare number is seconds.
fn timeout(text: &str) -> Result<Duration, humantime::DurationError> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) => humantime::parse_duration(text),
    }
}

/// A flag that also takes `=false`, as kubectl's and Helm's do. That lets it override `--config`.
trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        self.value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .hide_possible_values(true)
    }
}
