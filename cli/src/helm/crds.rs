//! A chart's `crds/` folders, which Helm creates before it renders an install.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use kubedelta::{Deploy, Differ, Input, Options, Report};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::capabilities::Capabilities;
use super::program::Helm;
use crate::arguments::HelmFlags;
use crate::cluster::Cluster;
use crate::{Trouble, process};

#[derive(Default)]
pub struct Crds {
    /// Each with a `# Source:` comment, which tells the core that it is from `crds/`.
    pub manifests: String,
    /// What they add to the cluster's capabilities.
    pub api_versions: BTreeSet<String>,
}

impl Crds {
    /// The CRDs of the chart and of its enabled subcharts.
    pub fn of(helm: &Helm, capabilities: &Capabilities) -> Result<Self, Trouble> {
        // On standard output, Helm's `# Source:` comments could not be told from a file's own.
        let folder = process::private_folder()?;
        helm.template_into(folder.path(), capabilities)?;
        let mut crds = Self::default();
        for entry in WalkDir::new(folder.path()).sort_by_file_name() {
            let entry = entry?;
            let path = entry.path().strip_prefix(folder.path())?;
            let source = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
            if entry.file_type().is_file() && is_in_crds_folder(&source) {
                crds.add_file(&source, &crate::files::read_file(entry.path())?)?;
            }
        }
        Ok(crds)
    }

    pub fn are_served_by(&self, capabilities: &Capabilities) -> bool {
        self.api_versions.is_subset(&capabilities.api_versions)
    }

    fn add_file(&mut self, source: &str, bytes: &[u8]) -> Result<(), Trouble> {
        let mut input = Input::new();
        input.push_bytes(Some(source), bytes);
        for object in kubedelta::load(input)? {
            self.manifests += &format!("---\n# Source: {source}\n{object}\n");
            self.add_api_versions(&object);
        }
        Ok(())
    }

    pub fn add_api_versions(&mut self, crd: &Value) {
        let text = |pointer| crd.pointer(pointer).and_then(Value::as_str);
        let versions = crd.pointer("/spec/versions").and_then(Value::as_array);
        let (Some(group), Some(kind), Some(versions)) =
            (text("/spec/group"), text("/spec/names/kind"), versions)
        else {
            return;
        };
        for version in versions {
            let is_served = version.get("served") == Some(&Value::Bool(true));
            if is_served && let Some(name) = version.get("name").and_then(Value::as_str) {
                self.api_versions.insert(format!("{group}/{name}"));
                self.api_versions.insert(format!("{group}/{name}/{kind}"));
            }
        }
    }
}

/// What applying the chart's CRDs would change in the cluster.
pub fn diff(helm: &Helm, flags: &HelmFlags, cluster: &Cluster) -> Result<Report, Trouble> {
    // Only a render tells which subcharts are enabled, and it needs all the values once more.
    let reuses_values = flags.is_on("reuse-values") || flags.is_on("reset-then-reuse-values");
    let text = if reuses_values || piped_values(flags).is_some() {
        helm.all_crds()?
    } else {
        Crds::of(helm, &Capabilities::of(cluster)?)?.manifests
    };
    let options = json!({"apply": "server", "fieldManager": "kubedelta", "allowEmpty": true});
    let mut manifests = Input::new();
    manifests.push_text(Some("<helm>"), text);
    let differ = Differ::new(Options::from_value(options)?)?;
    cluster.diff(&differ, &Deploy::new(manifests))
}

/// True of `shop/crds/a.yaml` and `shop/charts/db/crds/a.yaml`, but not of
/// `shop/templates/crds/a.yaml` or `shop/charts/crds/templates/a.yaml`.
fn is_in_crds_folder(path: &str) -> bool {
    // Every second segment is the name of a chart.
    let mut folders = path.split('/').skip(1).step_by(2);
    folders.find(|folder| *folder != "charts") == Some("crds")
}

/// A pipe among the values, with the flag that names it. The first render would leave it empty for
/// the next.
pub fn piped_values(flags: &HelmFlags) -> Option<(&'static str, String)> {
    for name in ["values", "set-file"] {
        for argument in flags.values(name) {
            for entry in argument.to_string_lossy().split(',') {
                let path = entry.split_once('=').map_or(entry, |(_key, path)| path);
                if path == "-" || (Path::new(path).exists() && !Path::new(path).is_file()) {
                    return Some((name, path.to_owned()));
                }
            }
        }
    }
    None
}
