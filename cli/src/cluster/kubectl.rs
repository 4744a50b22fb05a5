//! Running kubectl.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use crate::Trouble;
use crate::arguments::Cluster;

const POD_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

pub struct Kubectl {
    program: OsString,
    /// The user's flags, for every run.
    flags: Vec<OsString>,
}

pub struct Run {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Kubectl {
    pub fn new(cluster: &Cluster) -> Self {
        let given = [
            ("--context=", &cluster.context),
            ("--kubeconfig=", &cluster.kubeconfig),
            ("--request-timeout=", &cluster.request_timeout),
        ];
        let flags = given.into_iter().filter_map(|(name, value)| {
            Some([name.as_ref(), &**value.as_ref()?].join("".as_ref()))
        });
        Self {
            program: cluster.kubectl.clone().unwrap_or_else(|| "kubectl".into()),
            flags: flags.collect(),
        }
    }

    /// Where kubectl would put a manifest that names no namespace, if not in `default`.
    pub fn namespace(&self) -> Result<Option<String>, Trouble> {
        let run = self.run(
            &[
                "config",
                "view",
                "--minify",
                "--output=jsonpath={.contexts[0].context.namespace}",
            ],
            "",
        )?;
        let namespace = if run.succeeded {
            run.stdout
        } else if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            // In a pod, kubectl needs no context.
            std::env::var("POD_NAMESPACE")
                .or_else(|_| std::fs::read_to_string(POD_NAMESPACE))
                .unwrap_or_default()
        } else {
            let advice = "choose a cluster with --context or --kubeconfig, or give saved objects with --live";
            return Err(format!(
                "kubectl has no usable context ({}); {advice}",
                run.stderr.trim()
            )
            .into());
        };
        Ok(Some(namespace.trim().to_owned()).filter(|namespace| !namespace.is_empty()))
    }

    /// Fails only where kubectl cannot be started.
    pub fn run(&self, arguments: &[&str], stdin: &str) -> Result<Run, Trouble> {
        let mut command = Command::new(&self.program);
        command.args(arguments).args(&self.flags);
        let started = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = started.map_err(|error| {
            format!(
                "cannot run {}: {error}; install it, or give saved objects with --live",
                self.program.display()
            )
        })?;
        let pipe = child.stdin.take();
        let output = thread::scope(|scope| {
            // kubectl may answer before it has read everything. If it stops reading, its exit code says why.
            scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(stdin.as_bytes())));
            child.wait_with_output()
        })?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Run {
            succeeded: output.status.success(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        })
    }
}
