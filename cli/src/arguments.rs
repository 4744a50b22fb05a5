//! The command line. The comments here are the text of `--help`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Args, ColorChoice, Parser, Subcommand, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  kubedelta diff -f manifests/                    against the cluster, through kubectl
  kubedelta diff -f app.yaml --live live.yaml     against saved objects
  helm template shop ./chart | kubedelta diff -f -
  KUBECTL_EXTERNAL_DIFF=kubedelta kubectl diff -f app.yaml

Exit codes: 0 no changes, 1 changes, 2 trouble.";

/// Shows what applying Kubernetes manifests will change in a cluster, and why. It never writes to the cluster.
#[derive(Parser)]
#[command(name = "kubedelta", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compare manifests with the cluster, or with saved live objects
    #[command(after_help = EXAMPLES)]
    Diff(Diff),
}

#[derive(Args)]
pub struct Diff {
    /// Manifests: a file, a folder, or - for standard input. Repeatable
    #[arg(short, long, value_name = "PATH", required = true, num_args = 1..)]
    pub filename: Vec<PathBuf>,
    /// Live objects, as `kubectl get -o yaml --show-managed-fields` saves them. Repeatable [default: read the cluster]
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "Cluster")]
    pub live: Vec<PathBuf>,
    /// Saved results of a server dry run, to use as the prediction. Repeatable
    #[arg(long, value_name = "PATH", requires = "live")]
    pub dry_run: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub cluster: Cluster,
    #[command(flatten)]
    pub options: OptionFlags,
}

/// Compares the two folders that `kubectl diff` writes
#[derive(Parser)]
#[command(name = "kubedelta")]
pub struct ExternalDiff {
    pub live: PathBuf,
    pub merged: PathBuf,
    /// kubectl moves the word here from `KUBECTL_EXTERNAL_DIFF="kubedelta diff"`
    #[arg(hide = true, value_parser = ["diff"])]
    _command: Option<String>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub options: OptionFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    #[arg(short = 'o', long = "output", value_enum, default_value_t = Format::Text, help = "How to write the report")]
    pub format: Format,
    /// `auto` colours a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
    /// Unchanged lines around each change in a line diff
    #[arg(short = 'U', long, value_name = "N", default_value_t = 3)]
    pub context_lines: usize,
    /// Leave sections out of Markdown until it has at most this many bytes
    #[arg(long, value_name = "BYTES")]
    pub max_length: Option<usize>,
    /// Exit 0 when there are changes. Trouble is still 2
    #[arg(long)]
    pub exit_zero: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Unified,
    Markdown,
    Html,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the cluster (without --live)")]
pub struct Cluster {
    /// Ask the server for dry runs, which needs permission to write. Where it is lacking, predict offline
    #[arg(long)]
    pub server_dry_run: bool,
    /// The kubeconfig context
    #[arg(long, value_name = "NAME")]
    pub context: Option<OsString>,
    /// The kubeconfig file
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<OsString>,
    /// How long kubectl waits for one request, such as 30s
    #[arg(long, value_name = "TIME")]
    pub request_timeout: Option<OsString>,
    /// The program to run [default: kubectl]
    #[arg(long, value_name = "PROGRAM")]
    pub kubectl: Option<OsString>,
}

#[derive(Args)]
#[command(next_help_heading = "Predicting and comparing")]
pub struct OptionFlags {
    /// Take options from an Argo CD Application, argocd-cm, a Flux HelmRelease or a file of options. Repeatable
    #[arg(long, value_name = "PATH")]
    pub config: Vec<PathBuf>,
    /// How the manifests are applied [default: auto]
    #[arg(long, value_name = "HOW", value_parser = ["auto", "client", "server"])]
    pub apply: Option<String>,
    /// The same as --apply server
    #[arg(long, conflicts_with = "apply")]
    pub server_side: bool,
    /// Who applies, for server-side apply [default: worked out from live]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    /// First take over the fields of client-side apply [default: true for the manager kubectl]
    #[arg(long, switch())]
    pub migrate_client_side: Option<bool>,
    /// For manifests that name none [default: the context's namespace, or `default`]
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// CRDs and OpenAPI v3 documents. Repeatable
    #[arg(long, value_name = "PATH", alias = "schema")]
    pub schemas: Vec<PathBuf>,
    /// Feature gates that the cluster sets otherwise than by default
    #[arg(long, value_name = "NAME=BOOL,...", value_delimiter = ',', value_parser = feature_gate)]
    pub feature_gates: Vec<(String, bool)>,
    /// Fields of custom resources that hold a Kubernetes type, as YAML or in a file. Repeatable
    #[arg(long, value_name = "YAML|FILE")]
    pub known_type_fields: Vec<String>,
    /// Keep this field's live value on every resource. The path is spelt as in a report. Repeatable
    #[arg(long, value_name = "FIELD")]
    pub ignore: Vec<String>,
    /// Rules in Argo CD's form, as YAML or in a file. Repeatable
    #[arg(long, value_name = "YAML|FILE")]
    pub ignore_differences: Vec<String>,
    /// Ignore the rules of aggregated ClusterRoles
    #[arg(long, switch())]
    pub ignore_aggregated_roles: Option<bool>,
    /// Count admission noise in a dry run as changes
    #[arg(long, switch())]
    pub include_mutation_webhook: Option<bool>,
    /// Honour Argo CD's per-resource annotations, hooks included
    #[arg(long, switch())]
    pub argocd_annotations: Option<bool>,
    /// Report the objects in --live that have no manifest and no controlling owner
    #[arg(long, switch())]
    pub prune: Option<bool>,
    /// Globs for the field managers that are people's tools [default: kubectl's editing commands and dashboards]
    #[arg(long, value_name = "GLOB,...", value_delimiter = ',')]
    pub hand_tools: Option<Vec<String>>,
    /// Count what people added by hand as changes
    #[arg(long, switch())]
    pub count_unmanaged: Option<bool>,
    /// Show created and pruned objects whole, and add live, predicted and toApply to JSON
    #[arg(long, switch())]
    pub objects: Option<bool>,
    /// Mask a further field on every resource, or the fields that rules select. Repeatable
    #[arg(long, value_name = "FIELD|YAML|FILE")]
    pub mask: Vec<String>,
    /// Do not mask
    #[arg(long, switch())]
    pub reveal_secrets: Option<bool>,
}

fn feature_gate(setting: &str) -> Result<(String, bool), &'static str> {
    let parsed = setting
        .split_once('=')
        .and_then(|(name, state)| Some((name.into(), state.parse().ok()?)));
    parsed.ok_or("expected NAME=true or NAME=false")
}

/// A flag that also takes `=false`, to override `--config`.
trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let optional_value = self.value_name("BOOL").num_args(0..=1).require_equals(true);
        optional_value
            .default_missing_value("true")
            .hide_possible_values(true)
    }
}
