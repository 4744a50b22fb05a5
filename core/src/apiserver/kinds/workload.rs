//! The kinds that run pods, and their autoscaler.

use crate::ALLOCATED;
use crate::model::value::{Editor, Value, json};

pub fn deployment_defaults(spec: &mut Editor<'_>) {
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    spec.default("progressDeadlineSeconds", 600);
    spec.default("strategy.type", "RollingUpdate");
    if spec.text("strategy.type") == "RollingUpdate" {
        spec.default("strategy.rollingUpdate.maxUnavailable", "25%");
        spec.default("strategy.rollingUpdate.maxSurge", "25%");
    }
}

pub fn daemon_set_defaults(spec: &mut Editor<'_>) {
    spec.default("revisionHistoryLimit", 10);
    spec.default("updateStrategy.type", "RollingUpdate");
    if spec.text("updateStrategy.type") == "RollingUpdate" {
        spec.default("updateStrategy.rollingUpdate.maxUnavailable", 1);
        spec.default("updateStrategy.rollingUpdate.maxSurge", 0);
    }
}

pub fn stateful_set_defaults(spec: &mut Editor<'_>) {
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    spec.default("podManagementPolicy", "OrderedReady");
    spec.default("persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain");
    spec.default("persistentVolumeClaimRetentionPolicy.whenScaled", "Retain");
    // A strategy that names its type gets no `rollingUpdate`.
    if !spec.has("updateStrategy.type") {
        spec.set("updateStrategy.type", "RollingUpdate");
        spec.default("updateStrategy.rollingUpdate", Value::EMPTY_MAP);
    }
    if spec.text("updateStrategy.type") == "RollingUpdate"
        && spec.has("updateStrategy.rollingUpdate")
    {
        spec.default("updateStrategy.rollingUpdate.partition", 0);
    }
    spec.each("volumeClaimTemplates", |claim| {
        claim.set("apiVersion", "v1");
        claim.set("kind", "PersistentVolumeClaim");
        claim.default_zero("status.phase", "Pending");
    });
}

pub fn replication_controller_defaults(controller: &mut Editor<'_>) {
    let labels = controller.at("spec.template.metadata.labels");
    controller.default("spec.selector", labels);
    controller.default("metadata.labels", labels);
}

pub fn job_defaults(job: &mut Editor<'_>) {
    job.default("metadata.labels", job.at("spec.template.metadata.labels"));
    job.within("spec", |spec| {
        if !spec.has("parallelism") {
            spec.default("completions", 1);
        }
        spec.default("parallelism", 1);
        spec.default(
            "backoffLimit",
            if spec.has("backoffLimitPerIndex") {
                i64::from(i32::MAX)
            } else {
                6
            },
        );
        spec.default("completionMode", "NonIndexed");
        spec.default("suspend", false);
        spec.default("manualSelector", false);
        spec.default(
            "podReplacementPolicy",
            if spec.has("podFailurePolicy") {
                "Failed"
            } else {
                "TerminatingOrFailed"
            },
        );
    });
}

/// A new Job selects its pods by its own uid, unless it says otherwise.
pub fn generate_job_selector(job: &mut Editor<'_>) {
    if job.at("spec.manualSelector").is_true() {
        return;
    }
    let (arena, name, uid) = (job.arena, job.at("metadata.name"), Value::Str(ALLOCATED));
    let given = job.at("spec.template.metadata.labels");
    let generated = [
        ("job-name", name),
        ("batch.kubernetes.io/job-name", name),
        ("controller-uid", uid),
        (UID_LABEL, uid),
    ];
    let missing = generated.iter().filter(|(key, _)| given.get(key).is_none());
    let labels = missing.fold(given, |labels, (key, value)| {
        labels.with(arena, key, *value)
    });
    // A Job with no labels shares the template's map, so it gets these too.
    if job.at("metadata.labels").same(given) {
        job.set("metadata.labels", labels);
    }
    job.set("spec.template.metadata.labels", labels);
    job.set(
        "spec.selector.matchLabels",
        job.at("spec.selector.matchLabels")
            .with(arena, UID_LABEL, uid),
    );
}

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";

pub fn cron_job_defaults(spec: &mut Editor<'_>) {
    spec.default("concurrencyPolicy", "Allow");
    spec.default("suspend", false);
    spec.default("successfulJobsHistoryLimit", 3);
    spec.default("failedJobsHistoryLimit", 1);
}

/// autoscaling/v1 is stored as v2, whose default metric comes back unless an annotation carries others.
pub fn first_autoscaler_defaults(autoscaler: &mut Editor<'_>) {
    autoscaler.default("spec.minReplicas", 1);
    if autoscaler
        .at("metadata.annotations")
        .get(super::versions::METRICS)
        .is_none()
    {
        autoscaler.default("spec.targetCPUUtilizationPercentage", 80);
    }
}

pub fn autoscaler_defaults(spec: &mut Editor<'_>) {
    const CPU: &str = r#"[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]"#;
    const UP: &str = r#"[{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}]"#;
    const DOWN: &str = r#"[{"type":"Percent","value":100,"periodSeconds":15}]"#;

    spec.default("minReplicas", 1);
    let mut defaults = vec![("metrics", CPU)];
    if spec.has("behavior") {
        spec.default("behavior.scaleUp.stabilizationWindowSeconds", 0);
        spec.default("behavior.scaleUp.selectPolicy", "Max");
        spec.default("behavior.scaleDown.selectPolicy", "Max");
        defaults.extend([
            ("behavior.scaleUp.policies", UP),
            ("behavior.scaleDown.policies", DOWN),
        ]);
    }
    for (path, default) in defaults {
        if !spec.has(path) {
            spec.set(path, json::parse(spec.arena, default).unwrap_or_default());
        }
    }
}
