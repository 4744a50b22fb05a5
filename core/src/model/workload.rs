//! The kinds that run pods, and where each keeps its pod spec.

use super::Identity;
use super::schema::{Type, builtin};
use super::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    Deployment,
    StatefulSet,
    DaemonSet,
    /// A ReplicaSet or a ReplicationController.
    ReplicaSet,
    Job,
    CronJob,
    Pod,
}

impl Workload {
    pub fn of(id: &Identity<'_>) -> Option<Self> {
        match (id.group(), id.kind) {
            ("apps", "Deployment") => Some(Self::Deployment),
            ("apps", "StatefulSet") => Some(Self::StatefulSet),
            ("apps", "DaemonSet") => Some(Self::DaemonSet),
            ("apps", "ReplicaSet") | ("", "ReplicationController") => Some(Self::ReplicaSet),
            ("batch", "Job") => Some(Self::Job),
            ("batch", "CronJob") => Some(Self::CronJob),
            ("", "Pod") => Some(Self::Pod),
            _ => None,
        }
    }

    /// The dotted path of the pod template. A Pod has none.
    pub fn pod_template(self) -> Option<&'static str> {
        self.pod_spec().strip_suffix(".spec")
    }

    /// The dotted path of the pod spec in an object of this kind.
    pub fn pod_spec(self) -> &'static str {
        match self {
            Self::Pod => "spec",
            Self::CronJob => "spec.jobTemplate.spec.template.spec",
            _ => "spec.template.spec",
        }
    }
}

/// Whether a value is a pod template, in a built-in kind or in a custom one.
pub fn is_pod_template(ty: Type<'_>, value: Value<'_>) -> bool {
    ty.origin() == builtin::CORE_V1_POD_TEMPLATE_SPEC || value.at("spec.containers").is_list()
}
