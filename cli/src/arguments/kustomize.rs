//! The flags of `kubectl kustomize` that decide what it builds.

use std::ffi::OsString;

use clap::Args;

use crate::process::flag;

#[derive(Args)]
#[command(next_help_heading = "Passed to kustomize")]
pub struct KustomizeFlags {
    /// Render the charts under `helmCharts`
    #[arg(long)]
    enable_helm: bool,
    /// The Helm that renders them
    #[arg(long, value_name = "PROGRAM")]
    helm_command: Option<OsString>,
    /// The API versions in their .Capabilities. Repeatable
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<OsString>,
    /// The Kubernetes version in their .Capabilities
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<OsString>,
    /// LoadRestrictionsNone lets a kustomization load files from outside its folder
    #[arg(long, value_name = "RESTRICTION")]
    load_restrictor: Option<OsString>,
    /// Run kustomize's plugins
    #[arg(long)]
    enable_alpha_plugins: bool,
}

impl KustomizeFlags {
    pub fn for_kubectl(&self) -> Vec<OsString> {
        let switches = [
            ("enable-helm", self.enable_helm),
            ("enable-alpha-plugins", self.enable_alpha_plugins),
        ];
        let values = [
            ("helm-command", self.helm_command.as_slice()),
            ("helm-api-versions", self.helm_api_versions.as_slice()),
            ("helm-kube-version", self.helm_kube_version.as_slice()),
            ("load-restrictor", self.load_restrictor.as_slice()),
        ];
        let mut flags = Vec::new();
        for (name, is_on) in switches {
            flags.extend(is_on.then(|| flag(name, "true")));
        }
        for (name, values) in values {
            flags.extend(values.iter().map(|value| flag(name, value)));
        }
        flags
    }
}
