//! The user's kubectl, which knows every way of logging in.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::Trouble;
use crate::arguments::ConnectionFlags;
use crate::process::{self, flag};

const POD_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

#[derive(Clone)]
pub struct Kubectl {
    program: OsString,
    /// The flags that choose the cluster and the user, for every run.
    flags: Vec<OsString>,
    /// The server's URL, where a flag gives it in place of the kubeconfig.
    server: Option<String>,
    /// How long one request may take.
    pub timeout: Option<Duration>,
}

/// What the command needs to know of the kubeconfig's context.
pub struct KubeContext {
    pub namespace: Option<String>,
    pub server: Option<String>,
}

impl Kubectl {
    pub fn new(program: &OsStr, flags: &ConnectionFlags) -> Self {
        let mut kubectl = Self {
            program: program.to_owned(),
            flags: Vec::new(),
            server: None,
            timeout: flags.request_timeout.filter(|timeout| !timeout.is_zero()),
        };
        if let Some(context) = &flags.context {
            kubectl.add_flag("context", context);
        }
        if let Some(kubeconfig) = &flags.kubeconfig {
            kubectl.add_flag("kubeconfig", kubeconfig);
        }
        kubectl
    }

    pub fn add_flag(&mut self, name: &str, value: &OsStr) {
        if name == "server" {
            self.server = Some(value.to_string_lossy().into_owned());
        }
        self.flags.push(flag(name, value));
    }

    /// A command line for the chosen cluster. It shares the command's standard input and error,
    /// where a credential plugin prompts.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).args(&self.flags);
        command
    }

    /// Fails only where kubectl cannot be started.
    pub fn run(&self, command: &mut Command, folder: Option<&Path>) -> Result<Output, Trouble> {
        process::run(command, folder).map_err(|error| self.cannot_run(&error))
    }

    pub fn cannot_run(&self, error: &io::Error) -> Trouble {
        let program = self.program.display();
        format!("cannot run {program}: {error}; install it, or name it with --kubectl").into()
    }

    pub fn context(&self) -> Result<KubeContext, Trouble> {
        let mut command = self.command(&["config", "view", "--minify", "--output=json"]);
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        let output = self.run(&mut command, None)?;
        if !output.status.success() {
            return self.without_context(String::from_utf8_lossy(&output.stderr).trim());
        }
        let config: Value = serde_json::from_slice(&output.stdout)
            .map_err(|error| format!("cannot read what `kubectl config view` printed: {error}"))?;
        let text = |pointer| Some(config.pointer(pointer)?.as_str()?.to_owned());
        let server = self.server.clone();
        Ok(KubeContext {
            namespace: text("/contexts/0/context/namespace"),
            server: server.or_else(|| text("/clusters/0/cluster/server")),
        })
    }

    /// kubectl needs no context in a pod, or when it is told the server.
    fn without_context(&self, complaint: &str) -> Result<KubeContext, Trouble> {
        let is_in_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        if !is_in_pod && self.server.is_none() {
            return Err(format!(
                "kubectl has no usable context ({complaint}); choose a cluster with --context or \
                 --kubeconfig, or give saved objects with --live"
            )
            .into());
        }
        Ok(KubeContext {
            namespace: if is_in_pod { pod_namespace() } else { None },
            server: self.server.clone(),
        })
    }

    /// The command line that builds a kustomization.
    pub fn kustomize(&self, folder: &Path, flags: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("kustomize").args(flags).arg("--").arg(folder);
        command
    }
}

/// As client-go's `inClusterClientConfig.Namespace`.
fn pod_namespace() -> Option<String> {
    let from_environment = std::env::var("POD_NAMESPACE").ok();
    let from_file = std::fs::read_to_string(POD_NAMESPACE).ok();
    for candidate in [from_environment, from_file].into_iter().flatten() {
        if !candidate.trim().is_empty() {
            return Some(candidate.trim().to_owned());
        }
    }
    None
}
