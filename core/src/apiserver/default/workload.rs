//! The defaults of the kinds that run pods, and of their autoscaler.

use crate::apiserver::apply::METRICS_ANNOTATION;
use crate::apiserver::{Gate, KubernetesVersion};
use crate::model::value::{Arena, Editor, Value, sorted_map};

/// See `SetDefaults_Deployment`.
pub fn deployment(spec: &mut Editor<'_>) {
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    spec.default("progressDeadlineSeconds", 600);
    spec.default("strategy.type", "RollingUpdate");
    if spec.text("strategy.type") == "RollingUpdate" {
        spec.default("strategy.rollingUpdate.maxUnavailable", "25%");
        spec.default("strategy.rollingUpdate.maxSurge", "25%");
    }
}

/// See `SetDefaults_DaemonSet`.
pub fn daemon_set(spec: &mut Editor<'_>) {
    spec.default("revisionHistoryLimit", 10);
    spec.default("updateStrategy.type", "RollingUpdate");
    if spec.text("updateStrategy.type") == "RollingUpdate" {
        spec.default("updateStrategy.rollingUpdate.maxUnavailable", 1);
        spec.default("updateStrategy.rollingUpdate.maxSurge", 0);
    }
}

/// See `SetDefaults_StatefulSet`.
pub fn stateful_set(kube_version: &KubernetesVersion, spec: &mut Editor<'_>) {
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    spec.default("podManagementPolicy", "OrderedReady");
    if kube_version.enables(Gate::StatefulSetAutoDeletePVC) {
        spec.default("persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain");
        spec.default("persistentVolumeClaimRetentionPolicy.whenScaled", "Retain");
    }
    // A strategy that names its type gets no `rollingUpdate`.
    if !spec.has("updateStrategy.type") {
        spec.set("updateStrategy.type", "RollingUpdate");
        spec.default("updateStrategy.rollingUpdate", Value::EMPTY_MAP);
    }
    if spec.text("updateStrategy.type") == "RollingUpdate" {
        spec.within("updateStrategy.rollingUpdate", |rolling_update| {
            rolling_update.default("partition", 0);
            if kube_version.enables(Gate::MaxUnavailableStatefulSet) {
                rolling_update.default("maxUnavailable", 1);
            }
        });
    }
    // See `Convert_apps_StatefulSetSpec_To_v1_StatefulSetSpec` and
    // `SetDefaults_PersistentVolumeClaim`.
    spec.each("volumeClaimTemplates", |claim| {
        claim.set("apiVersion", "v1");
        claim.set("kind", "PersistentVolumeClaim");
        claim.default_zero("status.phase", "Pending");
    });
}

/// See `SetDefaults_ReplicationController`.
pub fn replication_controller(controller: &mut Editor<'_>) {
    let labels = controller.at("spec.template.metadata.labels");
    controller.default("spec.selector", labels);
    controller.default("metadata.labels", labels);
    controller.default("spec.replicas", 1);
}

/// A CronJob's template gets none of these. See `SetDefaults_Job`.
pub fn job(kube_version: &KubernetesVersion, job: &mut Editor<'_>) {
    job.default("metadata.labels", job.at("spec.template.metadata.labels"));
    job.within("spec", |spec| {
        if !spec.has("parallelism") {
            spec.default("completions", 1);
        }
        spec.default("parallelism", 1);
        let backoff_limit = if spec.has("backoffLimitPerIndex") {
            i32::MAX
        } else {
            6
        };
        spec.default("backoffLimit", i64::from(backoff_limit));
        spec.default("completionMode", "NonIndexed");
        spec.default("suspend", false);
        spec.default("manualSelector", false);
        if kube_version.enables(Gate::JobPodReplacementPolicy) {
            let policy = if spec.has("podFailurePolicy") {
                "Failed"
            } else {
                "TerminatingOrFailed"
            };
            spec.default("podReplacementPolicy", policy);
        }
    });
}

/// See `SetDefaults_CronJob`.
pub fn cron_job(spec: &mut Editor<'_>) {
    spec.default("concurrencyPolicy", "Allow");
    spec.default("suspend", false);
    spec.default("successfulJobsHistoryLimit", 3);
    spec.default("failedJobsHistoryLimit", 1);
}

/// The share of requested CPU at which an autoscaler with no metrics aims, in percent.
const DEFAULT_CPU_UTILIZATION: i64 = 80;

/// This version is stored as v2, whose default metric comes back unless an annotation carries
/// others.
pub fn autoscaler_v1(autoscaler: &mut Editor<'_>) {
    autoscaler.default("spec.minReplicas", 1);
    if autoscaler
        .at("metadata.annotations")
        .get(METRICS_ANNOTATION)
        .is_none()
    {
        autoscaler.default(
            "spec.targetCPUUtilizationPercentage",
            DEFAULT_CPU_UTILIZATION,
        );
    }
}

/// See `SetDefaults_HorizontalPodAutoscaler` and `SetDefaults_HorizontalPodAutoscalerBehavior`.
pub fn autoscaler_v2(spec: &mut Editor<'_>) {
    let arena = spec.arena;
    spec.default("minReplicas", 1);
    if !spec.has("metrics") {
        let metric = cpu_metric(arena, DEFAULT_CPU_UTILIZATION.into());
        spec.set("metrics", Value::list(arena, [metric]));
    }
    spec.within("behavior", |behavior| {
        let four_pods = scaling_policy(arena, "Pods", 4);
        let all_pods = scaling_policy(arena, "Percent", 100);
        behavior.default("scaleUp.stabilizationWindowSeconds", 0);
        behavior.default("scaleUp.selectPolicy", "Max");
        behavior.default(
            "scaleUp.policies",
            Value::list(arena, [four_pods, all_pods]),
        );
        behavior.default("scaleDown.selectPolicy", "Max");
        behavior.default("scaleDown.policies", Value::list(arena, [all_pods]));
    });
}

/// A v2 metric that aims at an average use of CPU, in percent.
pub fn cpu_metric<'a>(arena: &'a Arena, utilization: Value<'a>) -> Value<'a> {
    let mut metric = Editor::new(arena, Value::EMPTY_MAP);
    metric.set("type", "Resource");
    metric.set("resource.name", "cpu");
    metric.set("resource.target.type", "Utilization");
    metric.set("resource.target.averageUtilization", utilization);
    metric.value
}

fn scaling_policy<'a>(arena: &'a Arena, unit: &'a str, amount: i64) -> Value<'a> {
    let entries = [
        ("periodSeconds", 15.into()),
        ("type", unit.into()),
        ("value", amount.into()),
    ];
    sorted_map(arena, &entries)
}
