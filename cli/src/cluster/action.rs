//! The command lines that we give kubectl. None of them writes to the cluster.

use std::io::Write;

use kubedelta::{Purpose, Request, Target};
use serde_json::json;

use super::kubectl::{Kubectl, Run};
use crate::Trouble;

const BATCH_SIZE: usize = 100;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    GetPath(String),
    GetObjects,
    DryRunApply {
        server_side: bool,
        manager: String,
    },
    /// For a patch that `kubectl apply` would not make, such as Helm 3's. It takes one object at a time.
    DryRunPatch {
        strategic: bool,
        manager: String,
    },
}

impl Action {
    pub fn of(request: &Request) -> Self {
        let manager = request
            .query
            .get("fieldManager")
            .cloned()
            .unwrap_or_default();
        let is_of_type = |content_type| request.content_type.as_deref() == Some(content_type);
        match (request.purpose, &request.manifest) {
            (Purpose::DryRun, Some(_)) => Self::DryRunApply {
                server_side: is_of_type("application/apply-patch+yaml"),
                manager,
            },
            (Purpose::DryRun, None) => Self::DryRunPatch {
                strategic: is_of_type("application/strategic-merge-patch+json"),
                manager,
            },
            (Purpose::Live, _) => Self::GetObjects,
            _ => Self::GetPath(request.url.clone()),
        }
    }

    pub fn batch_size(&self) -> usize {
        if matches!(self, Self::GetObjects | Self::DryRunApply { .. }) {
            BATCH_SIZE
        } else {
            1
        }
    }

    pub fn run(&self, kubectl: &Kubectl, requests: &[&Request]) -> Result<Run, Trouble> {
        let with_objects = |arguments: &[&str]| {
            let documents: Vec<_> = requests.iter().map(|request| document(request)).collect();
            let as_json = ["--filename=-", "--output=json", "--show-managed-fields"];
            kubectl.run(&[arguments, &as_json].concat(), &documents.join("\n"))
        };
        match self {
            Self::GetPath(url) => kubectl.run(&["get", &format!("--raw={url}")], ""),
            Self::GetObjects => with_objects(&["get", "--ignore-not-found"]),
            Self::DryRunApply {
                server_side,
                manager,
            } => with_objects(&[
                "apply",
                "--dry-run=server",
                "--validate=warn",
                &format!("--server-side={server_side}"),
                &format!("--force-conflicts={server_side}"),
                &format!("--field-manager={manager}"),
            ]),
            Self::DryRunPatch { strategic, manager } => {
                // A private file, since the patch may hold a Secret's values and anyone can see a command line.
                let mut patch = tempfile::NamedTempFile::new()?;
                patch.write_all(
                    requests
                        .first()
                        .and_then(|only| only.body.as_deref())
                        .unwrap_or("")
                        .as_bytes(),
                )?;
                with_objects(&[
                    "patch",
                    "--dry-run=server",
                    if *strategic {
                        "--type=strategic"
                    } else {
                        "--type=merge"
                    },
                    &format!("--patch-file={}", patch.path().display()),
                    &format!("--field-manager={manager}"),
                ])
            }
        }
    }
}

/// What kubectl reads for a request: the manifest to apply, or else just enough to name the object.
fn document(request: &Request) -> String {
    let name = |target: &Target| {
        let metadata = json!({"name": target.name, "namespace": target.namespace});
        json!({"apiVersion": target.api_version, "kind": target.kind, "metadata": metadata})
            .to_string()
    };
    request
        .manifest
        .clone()
        .or_else(|| request.target.as_ref().map(name))
        .unwrap_or_default()
}
