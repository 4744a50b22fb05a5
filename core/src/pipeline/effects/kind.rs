//! The kinds that effects are known for. A kind of the same name in another group is `Other`.

use crate::deployer::gitops::GitOpsKind;
use crate::model::Identity;
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::report::{EffectCode, Topic};

pub const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Workload(Workload),
    /// A ConfigMap or a Secret.
    Config,
    Claim,
    Volume,
    Namespace,
    ServiceAccount,
    Role,
    ClusterRole,
    /// A RoleBinding or a ClusterRoleBinding.
    Binding,
    /// A CustomResourceDefinition.
    Crd,
    Service,
    NetworkPolicy,
    Ingress,
    Gateway,
    /// A route of the Gateway API.
    Route,
    /// A configuration of admission webhooks.
    Webhooks,
    ApiService,
    Autoscaler,
    Other,
}

impl Kind {
    pub fn of(id: &Identity<'_>) -> Self {
        if let Some(workload) = Workload::of(id) {
            return Self::Workload(workload);
        }
        match (id.group(), id.kind) {
            ("", "ConfigMap" | "Secret") => Self::Config,
            ("", "PersistentVolumeClaim") => Self::Claim,
            ("", "PersistentVolume") => Self::Volume,
            ("", "Namespace") => Self::Namespace,
            ("", "ServiceAccount") => Self::ServiceAccount,
            (RBAC, "Role") => Self::Role,
            (RBAC, "ClusterRole") => Self::ClusterRole,
            (RBAC, "RoleBinding" | "ClusterRoleBinding") => Self::Binding,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Crd,
            ("", "Service") => Self::Service,
            ("networking.k8s.io", "NetworkPolicy") => Self::NetworkPolicy,
            ("networking.k8s.io", "Ingress") => Self::Ingress,
            ("gateway.networking.k8s.io", "Gateway") => Self::Gateway,
            (
                "gateway.networking.k8s.io",
                "HTTPRoute" | "GRPCRoute" | "TLSRoute" | "TCPRoute" | "UDPRoute",
            ) => Self::Route,
            (
                "admissionregistration.k8s.io",
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
            ) => Self::Webhooks,
            ("apiregistration.k8s.io", "APIService") => Self::ApiService,
            ("autoscaling", "HorizontalPodAutoscaler") => Self::Autoscaler,
            _ => Self::Other,
        }
    }
}

/// The effects that may go unseen when a topic is unchecked for this manifest.
pub fn effects_at_stake(
    topic: Topic,
    id: &Identity<'_>,
    manifest: Value<'_>,
) -> &'static [EffectCode] {
    use EffectCode::*;
    let policy = manifest.at("spec.persistentVolumeClaimRetentionPolicy.whenScaled");
    let loses_claims = policy.text() == "Delete";
    match (topic, Kind::of(id)) {
        // Patches can change anything, and a hook that is not compared may be new.
        (Topic::Rendering | Topic::Children, _) => EffectCode::ALL,
        (Topic::Encrypted, _) if GitOpsKind::of(id).is_some() => EffectCode::ALL,
        (Topic::Hooks, Kind::Role | Kind::ClusterRole | Kind::Binding) => &[Grants],
        (Topic::Hooks, Kind::Workload(_)) => &[PodsRefused, Privileges],
        (
            Topic::Hooks | Topic::Admission | Topic::Conflicts | Topic::Deletions | Topic::State,
            _,
        ) => &[],

        (Topic::Removals, Kind::Config) => &[Dangling, StaleConfig],
        (_, Kind::Config) => &[StaleConfig],
        (_, Kind::Service) => &[Dangling, Unreachable, Exposes],
        (_, Kind::Ingress | Kind::Route) => &[Exposes],
        (_, Kind::NetworkPolicy) => &[Exposes, Isolates],
        (_, Kind::Workload(_)) if loses_claims => &[
            LosesData,
            PodsRefused,
            Unreachable,
            Exposes,
            Privileges,
            Isolates,
            Restarts,
            Scales,
            Image,
        ],
        (Topic::Removals, Kind::Workload(_)) => &[
            PodsRefused,
            Unreachable,
            Exposes,
            Isolates,
            Restarts,
            Scales,
        ],
        (Topic::Removals, Kind::Role | Kind::ClusterRole | Kind::Binding) => &[Revokes],
        (Topic::Removals, _) => &[],
        (Topic::Encrypted, Kind::Workload(_)) => &[
            PodsRefused,
            Unreachable,
            Exposes,
            Privileges,
            Isolates,
            Restarts,
            Scales,
            Image,
        ],
        (Topic::Encrypted, Kind::Role | Kind::ClusterRole | Kind::Binding) => &[Grants, Revokes],
        (Topic::Encrypted, Kind::Crd) => &[BreaksApi],
        (Topic::Encrypted, _) => &[],
    }
}

/// The effects that may follow from deleting an object and creating it again.
pub fn effects_of_deleting(id: &Identity<'_>) -> &'static [EffectCode] {
    use EffectCode::*;
    match Kind::of(id) {
        Kind::Workload(Workload::Job | Workload::Pod) => &[],
        Kind::Workload(_) => &[LosesData, Deletes, Restarts],
        Kind::Claim | Kind::Volume | Kind::Namespace | Kind::Crd => &[LosesData, Deletes],
        Kind::Service => &[Deletes, Unreachable],
        _ => &[Deletes],
    }
}
