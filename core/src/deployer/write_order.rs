//! The order in which each deployer writes its manifests.

use super::DeployerSetup;
use super::helm::{is_in_crds_folder, is_upgrade, may_be_another_tool};
use super::hooks::{ARGOCD_HOOK, HELM_HOOK, is_hook, lists_any};
use super::order::sync_wave;
use super::tracking::annotation;
use crate::input::read::Object;
use crate::model::value::Value;
use crate::model::{Step, WriteTime};
use crate::report::Deployer;

/// Helm's `InstallOrder`, less the kinds that no server has any more. Argo CD's `kindOrder` is the
/// same without PriorityClass.
const KIND_ORDER: &[&str] = &[
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
];

const CRD_PHASE: i8 = -2;
const PRE_PHASE: i8 = -1;
const MAIN_PHASE: i8 = 0;
const POST_PHASE: i8 = 1;

impl DeployerSetup<'_> {
    /// The earliest and the latest step at which a manifest is written. `position` is its place
    /// among the manifests. This is `None` for a hook that may not run.
    pub fn write_steps<'a>(&self, manifest: &Object<'a>, position: usize) -> Option<[Step<'a>; 2]> {
        let at_rank = |rank| Step {
            rank,
            ..Step::default()
        };
        let step = match self.deployer {
            None | Some(Deployer::Kubectl) => at_rank(position),
            Some(Deployer::Helm3 | Deployer::Helm4) => self.helm_step(manifest)?,
            Some(Deployer::Flux) => at_rank(flux_stage(manifest.id.kind)),
            Some(Deployer::ArgoCd) => return argocd_steps(manifest),
        };
        Some([step, step])
    }

    pub fn write_time<'a>(
        &self,
        application: usize,
        [earliest, latest]: [Step<'a>; 2],
    ) -> WriteTime<'a> {
        WriteTime {
            application,
            earliest,
            latest,
            pauses_after_wave: self.deployer == Some(Deployer::ArgoCd),
        }
    }

    /// The deployer, if it looks up a manifest's kind before it writes a CRD. Helm writes those of
    /// `crds/` first, and one text may hold several releases. So the text must say that both are
    /// templates of one chart.
    pub fn looks_up_before_writing(
        &self,
        manifest: &Object<'_>,
        crd: &Object<'_>,
    ) -> Option<Deployer> {
        let charts = [manifest.origin.helm_template(), crd.origin.helm_template()]
            .map(|path| path?.split('/').next());
        self.deployer.filter(|deployer| match deployer {
            Deployer::Kubectl => true,
            Deployer::Helm3 | Deployer::Helm4 => {
                matches!(charts, [Some(one), Some(other)] if one == other)
                    && !is_in_crds_folder(&crd.origin)
                    && !may_be_another_tool(self)
            }
            Deployer::Flux | Deployer::ArgoCd => false,
        })
    }

    /// Helm creates the objects of one kind at once. See `sortManifestsByKind` and `hookByWeight`.
    fn helm_step<'a>(&self, manifest: &Object<'a>) -> Option<Step<'a>> {
        if is_in_crds_folder(&manifest.origin) {
            return Some(Step {
                phase: CRD_PHASE,
                ..Step::default()
            });
        }
        if manifest.annotation(HELM_HOOK).is_none() {
            let (kind, rank) = (manifest.id.kind, kind_rank(manifest.id.kind));
            // Helm 4 has moved these ahead of the kinds that it does not know.
            let is_moved =
                self.deployer == Some(Deployer::Helm4) && kind.ends_with("WebhookConfiguration");
            return Some(Step {
                rank: rank + usize::from(rank == KIND_ORDER.len() && !is_moved),
                name: kind,
                ..Step::default()
            });
        }
        let phase_among = |pre: &str, post: &str| {
            [(pre, PRE_PHASE), (post, POST_PHASE)]
                .into_iter()
                .find(|(event, _)| lists_any(manifest.value, HELM_HOOK, &[event]))
                .map(|(_, phase)| phase)
        };
        let phase = phase_among("pre-upgrade", "post-upgrade")?;
        if !is_upgrade(self) && phase_among("pre-install", "post-install") != Some(phase) {
            return None;
        }
        Some(Step {
            phase,
            wave: number(manifest.value, "helm.sh/hook-weight").unwrap_or(0),
            rank: 0,
            name: manifest.id.name,
        })
    }
}

/// Within a stage Flux makes all its dry runs before any write. See `ApplyAllStaged`.
fn flux_stage(kind: &str) -> usize {
    match kind {
        "CustomResourceDefinition" | "Namespace" | "ClusterRole" => 0,
        _ if kind.ends_with("Class") => 1,
        _ => 2,
    }
}

/// See `syncTasks.Less`.
fn argocd_steps<'a>(manifest: &Object<'a>) -> Option<[Step<'a>; 2]> {
    let (value, kind) = (manifest.value, manifest.id.kind);
    let runs_in = |phase, helm_events: &[&str]| match annotation(value, ARGOCD_HOOK) {
        Some(_) => lists_any(value, ARGOCD_HOOK, &[phase]),
        None => lists_any(value, HELM_HOOK, helm_events),
    };
    let phase = if runs_in("PreSync", &["pre-install", "pre-upgrade"]) {
        PRE_PHASE
    } else if !is_hook(value) || runs_in("Sync", &[]) {
        MAIN_PHASE
    } else if runs_in("PostSync", &["post-install", "post-upgrade"]) {
        POST_PHASE
    } else {
        return None;
    };
    let step = Step {
        phase,
        wave: sync_wave(value),
        rank: match kind {
            "PriorityClass" => KIND_ORDER.len(),
            _ => kind_rank(kind),
        },
        name: "",
    };
    // Argo CD moves these ahead of the first object that needs them. See `syncTasks.adjust`.
    let may_move_up = matches!(kind, "Namespace" | "CustomResourceDefinition");
    Some([if may_move_up { Step::FIRST } else { step }, step])
}

/// The kinds that are not in the table come last.
fn kind_rank(kind: &str) -> usize {
    let rank = KIND_ORDER.iter().position(|it| *it == kind);
    rank.unwrap_or(KIND_ORDER.len())
}

fn number(manifest: Value<'_>, key: &str) -> Option<i64> {
    annotation(manifest, key)?.parse().ok()
}
