//! Whether the pods of all workloads fit under their namespace's quotas, at the end of their
//! rollouts and on the way there.

use foldhash::HashMap;

use super::rollout::Rollout;
use super::{PodRefusal, Subject};
use crate::apiserver::Charge;
use crate::model::ObjectKey;
use crate::model::path::{Side, Step, format_path};
use crate::model::quantity::Quantity;
use crate::model::workload::Workload;
use crate::pipeline::DiffInput;
use crate::pipeline::capacity::{Account, Ledger};
use crate::pipeline::effects::ReportEntry;
use crate::report::{Effect, EffectCode};

/// What one workload's pods, or its claims from one template, are charged.
#[derive(Clone)]
pub struct Demand {
    pub rollout: Rollout,
    /// For each old pod.
    pub old: Vec<Charge>,
    /// For each new pod.
    pub new: Vec<Charge>,
    /// This is false where some running pods are from an earlier template than the live one.
    pub is_old_exact: bool,
    /// A controller has counted the old pods.
    pub is_observed: bool,
    /// A shortage would be this deploy's doing.
    pub is_judged: bool,
    /// Admission refuses the new pods for another reason.
    pub is_refused: bool,
    pub is_claim: bool,
}

impl Demand {
    pub fn of(rollout: Rollout, new: Vec<Charge>) -> Self {
        Self {
            rollout,
            old: Vec::new(),
            new,
            is_old_exact: true,
            is_observed: false,
            is_judged: true,
            is_refused: false,
            is_claim: false,
        }
    }

    /// Each resource that it is charged for, with the amounts of an old pod and of a new one.
    fn amounts(&self) -> impl Iterator<Item = (&Charge, i128, i128)> {
        let amount_in = |list: &[Charge], charge: &Charge| {
            list.iter()
                .find(|it| it.is_like(charge))
                .map_or(0, |it| it.amount)
        };
        let only_old = self
            .old
            .iter()
            .filter(move |it| amount_in(&self.new, it) == 0);
        self.new.iter().chain(only_old).map(move |charge| {
            let (old, new) = (amount_in(&self.old, charge), amount_in(&self.new, charge));
            (
                charge,
                if self.is_old_exact { old } else { old.max(new) },
                new,
            )
        })
    }

    /// How much more it uses once its rollout is over.
    fn growth(&self, old: i128, new: i128) -> i128 {
        let rollout = self.rollout;
        let (made, left) = match self.is_refused {
            true => (0, rollout.old_pods(0)),
            false if rollout.is_batch() => (0, rollout.kept),
            false => (rollout.new, rollout.kept),
        };
        let freed = old.saturating_mul((rollout.running - left).into());
        new.saturating_mul(made.into()).saturating_sub(freed)
    }
}

/// What all workloads do to one account.
#[derive(Default)]
struct Totals {
    running: i128,
    /// The part of it for pods that a status shows to run on the live template.
    seen_running: i128,
    /// This is zero or negative.
    shrinkage: i128,
    growth: i128,
    growing_workloads: usize,
}

pub struct Shortage<'a> {
    pub quota: ObjectKey<'a>,
    pub message: String,
    /// The dotted path of the field to change.
    field: &'static str,
    /// How many new pods are let in.
    ready: i64,
    replaces_none: bool,
}

impl Shortage<'_> {
    pub(super) fn on(self, entry: ReportEntry<'_>) -> PodRefusal {
        let path = Vec::from_iter(self.field.split('.').map(Step::Field));
        PodRefusal {
            position: entry.position,
            effect: Effect {
                path: Some(format_path(&path, Side::Next)),
                range: entry.pair.manifest.origin.range(&path),
                ..Effect::new(EffectCode::PodsRefused, self.message)
            },
            replaces_none: self.replaces_none,
        }
    }
}

/// For each subject, the shortage that stops it first.
pub(super) fn shortages<'a>(
    diff: DiffInput<'a>,
    ledger: &Ledger<'a>,
    subjects: &[Subject<'a>],
) -> Vec<Option<Shortage<'a>>> {
    let mut all_totals: HashMap<_, Totals> = HashMap::default();
    for subject in subjects {
        for demand in &subject.facts.demands {
            for (charge, old, new) in demand.amounts() {
                let totals = all_totals
                    .entry(Account::new(subject.id.namespace, charge))
                    .or_default();
                let running = old.saturating_mul(demand.rollout.running.into());
                let growth = demand.growth(old, new);
                totals.running = totals.running.saturating_add(running);
                if demand.is_observed && demand.is_old_exact {
                    totals.seen_running = totals.seen_running.saturating_add(running);
                }
                totals.shrinkage = totals.shrinkage.saturating_add(growth.min(0));
                totals.growth = totals.growth.saturating_add(growth.max(0));
                totals.growing_workloads += usize::from(growth > 0);
            }
        }
    }
    let first_shortage = |subject: &Subject<'a>| {
        let mut found = Vec::new();
        for demand in subject
            .facts
            .demands
            .iter()
            .filter(|it| it.is_judged && !it.is_refused)
        {
            for (charge, old, new) in demand.amounts().filter(|it| it.2 > 0) {
                let account = Account::new(subject.id.namespace, charge);
                let room = Room::of(diff, ledger, &account, all_totals.get(&account)?);
                found.extend(room.and_then(|it| it.shortage(demand, old, new, subject)));
            }
        }
        found.into_iter().min_by_key(|it| it.ready)
    };
    subjects.iter().map(first_shortage).collect()
}

/// One account before any new pod is made.
struct Room<'t, 'a> {
    quota: ObjectKey<'a>,
    resource: &'t str,
    hard: Quantity,
    used: i128,
    was_exceeded: bool,
    totals: &'t Totals,
}

impl<'t, 'a> Room<'t, 'a> {
    fn of(
        diff: DiffInput<'a>,
        ledger: &Ledger<'a>,
        account: &'t Account<'a>,
        totals: &'t Totals,
    ) -> Option<Self> {
        // With no status, at least the known workloads' pods are in use.
        let counted = account
            .before(diff, "status.used")
            .map_or(totals.running, Quantity::nanos);
        // The count can miss a pod for minutes, and old pods may be older than a LimitRange's
        // default. Either way they must not give back more than they are charged.
        let used = counted.max(totals.seen_running);
        let old_hard = account.before(diff, "spec.hard");
        Some(Self {
            quota: account.key(diff),
            resource: &account.resource,
            hard: account.hard(diff)?,
            used: used.saturating_add(ledger.added(account)),
            was_exceeded: old_hard.is_some_and(|hard| counted > hard.nanos()),
            totals,
        })
    }

    fn shortage(
        &self,
        demand: &Demand,
        old: i128,
        new: i128,
        subject: &Subject<'a>,
    ) -> Option<Shortage<'a>> {
        let (rollout, totals) = (demand.rollout, self.totals);
        let growth = demand.growth(old, new);
        // Controllers try again, so what other workloads give back is free sooner or later.
        let left = self
            .hard
            .nanos()
            .saturating_sub(self.used)
            .saturating_sub(totals.shrinkage);
        let free = left.saturating_add(growth.min(0));
        let noun = if demand.is_claim { "claim" } else { "pod" };
        let mut need = format!("each new {noun} needs {}", self.hard.text_of(new));
        let template = rollout.workload.pod_template().unwrap_or_default();
        let size = match rollout.workload {
            Workload::Job => "spec.parallelism",
            Workload::CronJob | Workload::DaemonSet => template,
            _ => "spec.replicas",
        };

        let (ready, outcome, field) = if rollout.new == 0 {
            if self.was_exceeded || new - old <= left {
                return None;
            }
            (0, rollout.outcome(0), template)
        } else if let Some(ready) = rollout.sticks_at(old, new, free) {
            let fits_in_the_end = growth <= free && !rollout.is_batch();
            if fits_in_the_end {
                need += " while the old pods still run";
            }
            let field = match rollout.workload {
                _ if demand.is_claim => "spec.volumeClaimTemplates",
                Workload::Deployment if fits_in_the_end => "spec.strategy",
                _ if fits_in_the_end => "spec.updateStrategy",
                _ if rollout.has_new_template && (rollout.running > 0 || ready == 0) => template,
                _ => size,
            };
            let outcome = match demand.is_claim {
                true => format!("only {ready} of its {} new claims fit", rollout.new),
                false => rollout.outcome(ready),
            };
            (ready, outcome, field)
        } else if growth > 0 && totals.growth > left && totals.growing_workloads > 1 {
            // Which of them goes short is a race between their controllers.
            let outcome = format!("not all of this deploy's new {noun}s fit, and these may not");
            (rollout.new, outcome, size)
        } else {
            return None;
        };

        let message = match subject.facts.shows_amounts {
            true => format!(
                "{outcome}: the ResourceQuota {} allows {} of {}, with {} in use, and {need}",
                self.quota.name,
                self.hard.text_of(self.hard.nanos()),
                self.resource,
                self.hard.text_of(self.used),
            ),
            false => format!(
                "the ResourceQuota {} lacks {}",
                self.quota.name, self.resource
            ),
        };
        Some(Shortage {
            quota: self.quota,
            message,
            field,
            ready,
            replaces_none: !demand.is_claim
                && ready < rollout.new
                && rollout.old_pods(ready) == rollout.running,
        })
    }
}
