//! Which API versions of which built-in kinds a Kubernetes version serves.

use super::KubernetesVersion;
use crate::model::schema::builtin::KINDS;
use crate::model::schema::group_of;
use crate::model::schema::releases::NONE;

/// The group that the first workloads and network kinds were moved out of.
const EXTENSIONS: &str = "extensions";

/// How a Kubernetes version stands to one API version of one kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ApiStatus {
    Served,
    /// It is in alpha or beta, and served only where a cluster turns it on.
    Optional,
    /// It comes with Kubernetes 1.`first`.
    NotYet {
        first: u8,
    },
    /// `kube_version` is the first minor version without it, and `replacement` the `apiVersion` in
    /// which this Kubernetes version serves the kind.
    Removed {
        kube_version: u8,
        replacement: Option<&'static str>,
    },
    /// The group is built in, but no known Kubernetes version has this kind in this version.
    NoSuchKind,
    /// The group is not built in.
    Foreign,
}

impl KubernetesVersion {
    pub fn api_status(&self, api_version: &str, kind: &str) -> ApiStatus {
        let found = KINDS
            .iter()
            .find(|row| row.kind == kind && row.api_version == api_version);
        let Some(row) = found else {
            return if is_builtin_group(group_of(api_version)) {
                ApiStatus::NoSuchKind
            } else {
                ApiStatus::Foreign
            };
        };
        if row.served.contains(self.minor()) {
            return ApiStatus::Served;
        }
        match (row.available.first(), row.available.last()) {
            (Some(first), _) if self.minor() < first => ApiStatus::NotYet { first },
            (_, Some(last)) if self.minor() > last => ApiStatus::Removed {
                kube_version: last + 1,
                replacement: self.replacement(group_of(api_version), kind),
            },
            _ => ApiStatus::Optional,
        }
    }

    /// Each `apiVersion` and kind that the Kubernetes version serves by default.
    pub fn served_kinds(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        KINDS
            .iter()
            .filter(|row| row.served.contains(self.minor()))
            .map(|row| (row.api_version, row.kind))
    }

    /// The highest stable version in which a kind is served.
    fn replacement(&self, group: &str, kind: &str) -> Option<&'static str> {
        let mut highest = None;
        for (api_version, served) in self.served_kinds() {
            let is_successor = group == EXTENSIONS || group == group_of(api_version);
            if served == kind && is_successor && !api_version.contains("beta") {
                highest = highest.max(Some(api_version));
            }
        }
        highest
    }
}

/// A group that no Kubernetes version serves by default does not count, since a CRD may have its
/// name.
fn is_builtin_group(group: &str) -> bool {
    group == EXTENSIONS
        || KINDS
            .iter()
            .any(|row| row.served != NONE && group_of(row.api_version) == group)
}

#[cfg(test)]
mod tests {
    use super::ApiStatus::*;
    use super::*;

    #[test]
    fn knows_when_versions_came_and_went() {
        let removed = |kube_version, replacement| Removed {
            kube_version,
            replacement,
        };
        let (flow, beta_flow) = (
            "flowcontrol.apiserver.k8s.io/v1",
            "flowcontrol.apiserver.k8s.io/v1beta3",
        );
        let ingress = removed(22, Some("networking.k8s.io/v1"));
        let autoscaler = removed(26, Some("autoscaling/v2"));
        for (version, api_version, kind, status) in [
            ("1.31", beta_flow, "FlowSchema", Served),
            ("1.32", beta_flow, "FlowSchema", removed(32, Some(flow))),
            ("1.29", "extensions/v1beta1", "Ingress", ingress),
            (
                "1.29",
                "autoscaling/v2beta2",
                "HorizontalPodAutoscaler",
                autoscaler,
            ),
            (
                "1.29",
                "policy/v1beta1",
                "PodSecurityPolicy",
                removed(25, None),
            ),
            (
                "1.33",
                "resource.k8s.io/v1",
                "DeviceClass",
                NotYet { first: 34 },
            ),
            ("1.33", "resource.k8s.io/v1beta1", "DeviceClass", Optional),
            ("1.33", "apps/v1", "deployment", NoSuchKind),
            ("1.33", "example.com/v1", "Deployment", Foreign),
        ] {
            let kube_version = KubernetesVersion::new(Some(version), &Default::default()).unwrap();
            assert_eq!(
                kube_version.api_status(api_version, kind),
                status,
                "{api_version} {kind}"
            );
        }
    }
}
