//! Jobs and CronJobs, from `pkg/apis/batch/validation`.

use super::*;

/// `ValidateJob`
pub fn job(job: Field<'_>) {
    let spec = job.at("spec");
    job_spec(spec);
    spec.at("selector").must_exist();
    workloads::selector_and_labels(spec);
    if job.is_update() {
        return;
    }
    let name = job.at("metadata").at("name");
    if !spec.at("manualSelector").is_true() {
        generated_selector(spec, name);
    }
    let completions = spec.at("completions").int();
    if spec.text_of("completionMode") == "Indexed"
        && completions > 0
        && !is_dns_label(&format!("{}-{}", name.text(), completions - 1))
    {
        name.refuse(
            "with the last completion index appended is not a DNS label, which a pod's host name \
             must be",
        );
    }
}

/// `validateGeneratedSelector`
fn generated_selector<'a>(spec: Field<'a>, name: Field<'a>) {
    const HELP: &str = "Leave the selector and its labels to the server, or set manualSelector.";
    let is_generated = |label: Field<'a>| match label
        .name()
        .strip_prefix("batch.kubernetes.io/")
        .unwrap_or(label.name())
    {
        "job-name" => Some(label.value() == name.value()),
        "controller-uid" => Some(label.value().is_unknown()),
        _ => None,
    };
    for label in workloads::template_labels(spec).entries() {
        if is_generated(*label) == Some(false) {
            label.refuse_with("is not what the server generates for this Job", HELP);
        }
    }
    let selector = spec.at("selector");
    if selector
        .at("matchLabels")
        .entries()
        .iter()
        .any(|it| is_generated(*it) != Some(true))
    {
        selector.refuse_with("is not what the server generates for this Job", HELP);
    }
}

/// `validateJobSpec`
fn job_spec(spec: Field<'_>) {
    for name in [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ] {
        spec.at(name).at_least(0);
    }
    spec.at("managedBy").is(DOMAIN_AND_PATH).max_bytes(63);
    if spec
        .at("completionMode")
        .one_of(JOB_SPEC_COMPLETION_MODE)
        .text()
        == "Indexed"
    {
        indexed(spec);
    } else {
        const INDEXED_ONLY: &[&str] =
            &["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"];
        spec.forbid(INDEXED_ONLY, "unless completionMode is Indexed");
    }

    spec.at("template").check(pod::template);
    let restart_policy = spec.at("template").at("spec").at("restartPolicy");
    if spec.has("podFailurePolicy") {
        failure_policy(spec);
        spec.at("podReplacementPolicy").one_of(&["Failed"]);
        restart_policy.one_of(&["Never"]);
    } else {
        spec.at("podReplacementPolicy")
            .one_of(JOB_SPEC_POD_REPLACEMENT_POLICY);
        restart_policy.one_of(&["OnFailure", "Never"]);
    }
}

fn indexed(spec: Field<'_>) {
    const MANY: i64 = 100_000;
    let completions = spec.at("completions");
    // A CronJob's template has no defaults yet, and so the server asks for this there too.
    completions.must_exist();
    spec.at("parallelism").between(0, MANY);
    let max_failed = spec.at("maxFailedIndexes").between(0, MANY);
    if max_failed.exists() {
        spec.at("backoffLimitPerIndex").must_exist();
        if completions.exists() && max_failed.int() > completions.int() {
            max_failed.refuse("is greater than completions");
        }
    }
    if completions.int() > MANY && spec.has("backoffLimitPerIndex") {
        max_failed.must_exist().between(0, MANY / 10);
        spec.at("parallelism").between(0, MANY / 10);
    }

    // `validateSuccessPolicy`
    let policy = spec.at("successPolicy");
    policy.require(&["rules"]);
    for rule in policy.at("rules").max_items(20).items() {
        if rule.count_of(&["succeededCount", "succeededIndexes"]) == 0 {
            rule.refuse("must have succeededCount or succeededIndexes");
        }
        let indexes = rule.at("succeededIndexes");
        let mut most = completions.int();
        if indexes.exists() {
            match count_indexes(indexes.text(), completions.int()) {
                Some(count) => most = count,
                None => indexes.refuse("must list ascending indexes below completions, like 1,3-5"),
            }
        }
        rule.at("succeededCount").between(0, most);
    }
}

/// `validateIndexesFormat`
fn count_indexes(list: &str, completions: i64) -> Option<i64> {
    let (mut count, mut previous) = (0, -1);
    for range in list.split(',').filter(|_| !list.is_empty()) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (i64, i64) = (first.parse().ok()?, last.parse().ok()?);
        if first <= previous || last < first || last >= completions {
            return None;
        }
        count += (last - first).saturating_add(1);
        previous = last;
    }
    Some(count)
}

/// `validatePodFailurePolicy`
fn failure_policy(spec: Field<'_>) {
    let pod = spec.at("template").at("spec");
    for rule in spec
        .at("podFailurePolicy")
        .at("rules")
        .max_items(20)
        .items()
    {
        let action = rule.at("action").one_of(POD_FAILURE_POLICY_RULE_ACTION);
        if action.text() == "FailIndex" && !spec.has("backoffLimitPerIndex") {
            action.refuse("may only be FailIndex with backoffLimitPerIndex");
        }
        rule.exactly_one_of(&["onExitCodes", "onPodConditions"]);
        rule.at("onPodConditions").max_items(20).each(|pattern| {
            pattern.at("type").is(QUALIFIED_NAME);
            pattern.at("status").one_of(&["True", "False", "Unknown"]);
        });
        let codes = rule.at("onExitCodes");
        codes.check(exit_codes);
        let name = codes.at("containerName");
        if name.exists() && !pod::all_containers(pod).any(|it| it.text_of("name") == name.text()) {
            name.refuse("names no container of the pod");
        }
    }
}

/// `validatePodFailurePolicyRuleOnExitCodes`
fn exit_codes(codes: Field<'_>) {
    let operator = codes
        .at("operator")
        .one_of(POD_FAILURE_POLICY_ON_EXIT_CODES_REQUIREMENT_OPERATOR);
    let values = codes.at("values").required().max_items(255).unique();
    for value in values.items() {
        if value.int() == 0 && operator.text() == "In" {
            value.refuse("may not be 0 with the operator In");
        }
    }
    if !values.value().items().is_sorted() {
        values.refuse("must be in ascending order");
    }
}

/// `ValidateCronJobCreate` and `validateCronJobSpec`.
pub fn cron_job(cron_job: Field<'_>) {
    if !cron_job.is_update() {
        // The controller adds eleven characters to make a Job's name.
        cron_job.at("metadata").at("name").max_bytes(52);
    }
    let spec = cron_job.at("spec");
    let schedule = spec.at("schedule").required();
    if !schedule.text().contains("TZ") {
        schedule.is(cron::SCHEDULE);
    } else if spec.has("timeZone") || !cron_job.is_update() || schedule.changed() {
        schedule.refuse_with("may not name a time zone", "Name it in spec.timeZone.");
    }
    spec.at("timeZone").is(cron::TIME_ZONE);
    spec.at("concurrencyPolicy")
        .one_of(CRON_JOB_SPEC_CONCURRENCY_POLICY);
    for name in [
        "startingDeadlineSeconds",
        "successfulJobsHistoryLimit",
        "failedJobsHistoryLimit",
    ] {
        spec.at(name).at_least(0);
    }

    // `ValidateJobTemplateSpec`
    let job = spec.at("jobTemplate").at("spec");
    job_spec(job);
    job.at("selector").forbidden("in a CronJob");
    if job.at("manualSelector").is_true() {
        job.at("manualSelector").forbidden("in a CronJob");
    }
}
