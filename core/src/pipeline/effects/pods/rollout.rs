//! How many pods a controller makes for a change, and how many of the old ones it keeps meanwhile.

use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::pipeline::effects::transition::Transition;
use crate::pipeline::effects::workload::{self, count, held_back, pods, replicas};

#[derive(Clone, Copy)]
pub struct Rollout {
    pub workload: Workload,
    /// The pods that run now.
    pub running: i64,
    /// Those of them that are to stay.
    pub kept: i64,
    /// The pods that the controller is to make.
    pub new: i64,
    /// How many pods may be missing while old ones make way.
    unavailable: i64,
    /// The pods that it makes from now on differ from those that it would have made.
    pub has_new_template: bool,
    /// The workload wants pods, now or on a schedule.
    pub is_active: bool,
}

impl Rollout {
    pub fn of(workload: Workload, transition: &Transition<'_>) -> Self {
        let (before, after) = (transition.before, transition.after);
        let template = workload.pod_template().unwrap_or_default();
        let is_fresh = transition.is_creation() || transition.is_replaced;
        let has_new_template = is_fresh || before.at(template) != after.at(template);
        let [had, wants] = [before, after].map(|it| wanted(workload, it, transition.status));
        let running = running(workload, transition).unwrap_or(had);
        let is_held = |it: Value<'_>| it.at("spec.paused").is_true();
        let rolls = workload::rolls_out(workload, transition);
        let kept = match workload {
            _ if is_fresh => 0,
            Workload::StatefulSet if rolls => held_back(after).min(running).min(wants),
            _ if rolls => 0,
            _ => running.min(wants),
        };
        // Pods that are missing already, and that this deploy does nothing about, are not new.
        let resumes = is_held(before) && !is_held(after);
        let starts = is_fresh || rolls || resumes || wants > had;
        let makes_pods = starts || (has_new_template && workload == Workload::CronJob);
        // A paused Deployment scales with the template that it has rolled out.
        let waits = is_held(after) && (has_new_template || is_held(before));
        Self {
            workload,
            running: if workload == Workload::CronJob {
                0
            } else {
                running
            },
            kept: if workload == Workload::CronJob {
                0
            } else {
                kept
            },
            new: match workload {
                _ if !makes_pods || waits => 0,
                Workload::CronJob => wants,
                _ => wants - kept,
            },
            unavailable: match is_fresh {
                true => i64::MAX,
                false => max_unavailable(workload, after, wants),
            },
            has_new_template,
            is_active: wants > 0 && !waits,
        }
    }

    /// A StatefulSet's claims are only ever added.
    pub fn of_claims(count: i64) -> Self {
        Self {
            workload: Workload::StatefulSet,
            running: 0,
            kept: 0,
            new: count,
            unavailable: 0,
            has_new_template: false,
            is_active: true,
        }
    }

    /// Its pods end by themselves, and so give their room back.
    pub fn is_batch(&self) -> bool {
        matches!(self.workload, Workload::Job | Workload::CronJob)
    }

    /// The fewest old pods that there can be while `ready` new ones run.
    pub fn old_pods(&self, ready: i64) -> i64 {
        let needed = (self.kept + self.new - ready).saturating_sub(self.unavailable);
        needed.min(self.running).max(self.kept)
    }

    /// The number of new pods that run when the next does not fit, if that ever happens. An old pod
    /// is charged `old` and a new one `new`, and `free` is the room at the start.
    pub fn sticks_at(&self, old: i128, new: i128, free: i128) -> Option<i64> {
        let is_short = |ready: i64| {
            let freed = old.saturating_mul((self.running - self.old_pods(ready)).into());
            new.saturating_mul((ready + 1).into()).saturating_sub(freed) > free
        };
        // The need rises until the first old pod can go, may then fall, and at last rises again.
        let peak = (self.kept + self.new - self.running).saturating_sub(self.unavailable);
        let was_short = |ready: i64| is_short(ready) || is_short(peak.clamp(0, ready));
        let (mut low, mut high) = (0, self.new);
        while low < high {
            let middle = low + (high - low) / 2;
            if was_short(middle) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        (low < self.new).then_some(low)
    }

    /// What follows if only `ready` new pods are let in.
    pub fn outcome(&self, ready: i64) -> String {
        let (old, wanted) = (self.old_pods(ready), self.kept + self.new);
        match (self.workload, old + ready) {
            _ if self.new == 0 => "it could not replace a pod".into(),
            (Workload::Job, 0) => "the Job will not start".into(),
            (Workload::CronJob, 0) => "its Jobs will not start".into(),
            (Workload::Job | Workload::CronJob, _) => {
                format!("only {ready} of {} can run at once", pods(wanted))
            }
            (_, 0) if self.running == 0 => "no pod will start".into(),
            (_, 0) => "an outage, as the old pods stop and no new one starts".into(),
            (_, total) if old == self.kept => format!("only {total} of {} will run", pods(wanted)),
            _ if ready == 0 => format!("the rollout sticks, with {} still serving", old_ones(old)),
            _ => format!("the rollout sticks at {ready} new and {}", old_ones(old)),
        }
    }
}

fn old_ones(count: i64) -> String {
    pods(count).replacen(' ', " old ", 1)
}

/// How many pods a workload wants at once.
fn wanted(workload: Workload, object: Value<'_>, status: Value<'_>) -> i64 {
    if object.is_null() || object.at("spec.suspend").is_true() {
        return 0;
    }
    let job = match workload {
        Workload::Job => object.field("spec"),
        Workload::CronJob => object.at("spec.jobTemplate.spec"),
        // With no status the number of nodes is unknown, but there is at least one.
        Workload::DaemonSet => return bounded(count(status, "desiredNumberScheduled")).max(1),
        _ => return bounded(replicas(object)),
    };
    let parallelism = job.field("parallelism").as_int().unwrap_or(1);
    bounded(parallelism.min(job.field("completions").as_int().unwrap_or(i64::MAX)))
}

/// How many pods the status shows, if a controller has written one.
fn running(workload: Workload, transition: &Transition<'_>) -> Option<i64> {
    let field = match workload {
        Workload::Job => return Some(bounded(count(transition.status, "active"))),
        Workload::DaemonSet => "currentNumberScheduled",
        _ => "replicas",
    };
    workload::is_observed(transition).then(|| bounded(count(transition.status, field)))
}

/// The server stores these numbers in 32 bits, so sums of a few cannot overflow.
fn bounded(count: i64) -> i64 {
    count.clamp(0, i32::MAX.into())
}

/// See `ResolveFenceposts` for a Deployment, and `UnavailableCount` for a DaemonSet.
fn max_unavailable(workload: Workload, object: Value<'_>, wanted: i64) -> i64 {
    let scaled = |value: Value<'_>, rounding: i64| {
        let percent = value
            .text()
            .strip_suffix('%')
            .and_then(|it| it.parse().ok());
        let share = percent.map(|percent| (bounded(percent) * wanted + rounding) / 100);
        bounded(share.or(value.as_int()).unwrap_or(0))
    };
    let (settings, rounding) = match workload {
        Workload::Deployment if object.at("spec.strategy.type").text() == "Recreate" => {
            return i64::MAX;
        }
        Workload::Deployment => (object.at("spec.strategy.rollingUpdate"), 0),
        Workload::DaemonSet => (object.at("spec.updateStrategy.rollingUpdate"), 99),
        _ => (object.at("spec.updateStrategy.rollingUpdate"), 0),
    };
    match scaled(settings.field("maxUnavailable"), rounding) {
        0 if scaled(settings.field("maxSurge"), 99) == 0 => 1,
        unavailable => unavailable,
    }
}
