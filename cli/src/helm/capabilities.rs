//! A chart's `.Capabilities`, for a render in which Helm does not ask the cluster for them.

use std::collections::BTreeSet;
use std::process::Command;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Trouble;
use crate::cluster::Cluster;
use crate::process::flag;

pub struct Capabilities {
    pub kube_version: String,
    /// Both `apps/v1` and `apps/v1/Deployment`.
    pub api_versions: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionInfo {
    git_version: String,
}

#[derive(Deserialize)]
struct ApiGroupList {
    groups: Vec<ApiGroup>,
}

#[derive(Deserialize)]
struct ApiGroup {
    versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GroupVersion {
    group_version: String,
}

#[derive(Deserialize)]
struct ApiResourceList {
    resources: Vec<ApiResource>,
}

#[derive(Deserialize)]
struct ApiResource {
    kind: String,
}

impl Capabilities {
    /// As Helm's `getCapabilities`.
    pub fn of(cluster: &Cluster) -> Result<Self, Trouble> {
        let version: VersionInfo = read(cluster, "/version")?;
        let mut capabilities = Self {
            kube_version: version.git_version,
            api_versions: BTreeSet::new(),
        };
        capabilities.add(cluster, "/api", "v1");
        let list: ApiGroupList = read(cluster, "/apis")?;
        for group in &list.groups {
            for version in &group.versions {
                capabilities.add(cluster, "/apis", &version.group_version);
            }
        }
        Ok(capabilities)
    }

    /// Gives them to `helm template`.
    pub fn add_flags_to(&self, command: &mut Command) {
        command.arg(flag("kube-version", &self.kube_version));
        for api_version in &self.api_versions {
            command.arg(flag("api-versions", api_version));
        }
    }

    fn add(&mut self, cluster: &Cluster, root: &str, api_version: &str) {
        self.api_versions.insert(api_version.to_owned());
        // Helm too goes on without the kinds of an aggregated API that is down.
        if let Ok(list) = read::<ApiResourceList>(cluster, &format!("{root}/{api_version}")) {
            for ApiResource { kind } in list.resources {
                self.api_versions.insert(format!("{api_version}/{kind}"));
            }
        }
    }
}

fn read<T: DeserializeOwned>(cluster: &Cluster, path: &str) -> Result<T, Trouble> {
    let reply = cluster.discover(path)?;
    if reply.status != 200 {
        return Err(format!("cannot read {path} of the cluster: {}", reply.body).into());
    }
    Ok(serde_json::from_str(&reply.body)?)
}
