//! Works out a resource's status, its diagnostics, and the cause of each change.

mod admission;
mod apply;
mod cause;
mod damaged_live;
mod dry_run;
mod refusals;
mod rules;
mod schema;
mod stranded;

use self::cause::Causes;
pub use self::dry_run::unaddressed;
pub use self::refusals::unevaluated_rules;
pub use self::rules::{idle_rules, near_miss_masks};
use super::compare::Compared;
use super::ignore::Filtered;
use super::predict::Predicted;
use super::resource_input::ResourceInput;
use crate::apiserver::FieldConflict;
use crate::deployer::ReportedHook;
use crate::model::Finding;
use crate::model::difference::Difference;
use crate::model::value::Value;
use crate::report::{Cause, Code, Diagnostic, Method, Status};

/// All that the report will say of a resource, with its real values still in it.
pub struct Explained<'a> {
    pub status: Status,
    pub method: Method,
    pub hook: Option<ReportedHook>,
    pub live: Option<Value<'a>>,
    /// This is `None` where the input allows no prediction.
    pub next: Option<Value<'a>>,
    pub to_apply: Option<Value<'a>>,
    pub changes: Option<ChangeSet<'a>>,
    pub ignored: Vec<ChangeSet<'a>>,
    pub unmanaged: Option<ChangeSet<'a>>,
    pub conflicts: Vec<FieldConflict<'a>>,
    pub findings: Vec<Finding<'a>>,
    /// How many CEL rules have an unknown result.
    pub unevaluated_rules: usize,
    /// What admission could not know, where that matters.
    pub unknown_to_admission: Vec<&'a str>,
}

impl Explained<'_> {
    /// A hook that takes the place of a live object and is then deleted leaves no object behind.
    pub fn after_hook_cleanup(self) -> Self {
        let is_gone = |hook: ReportedHook| hook.run.deletes_after && hook.deletion_matters;
        if !self.hook.is_some_and(is_gone) || self.status != Status::Replaced {
            return self;
        }
        Self {
            status: Status::Pruned,
            next: None,
            to_apply: None,
            changes: None,
            ignored: Vec::new(),
            unmanaged: None,
            ..self
        }
    }

    pub fn is_refused(&self) -> bool {
        self.findings.iter().any(|it| it.diagnostic.is_refusal())
    }
}

/// Changes, with the two versions of the object that their paths run through.
pub struct ChangeSet<'a> {
    pub before: Value<'a>,
    pub after: Value<'a>,
    pub changes: Vec<ExplainedChange<'a>>,
}

pub struct ExplainedChange<'a> {
    pub difference: Difference<'a>,
    pub cause: Cause,
    pub owners: Vec<&'a str>,
    /// Why it is ignored, if it is.
    pub reason: Option<&'a str>,
}

/// The result for a resource whose input is unusable. Its status is `error`.
pub fn failure<'a>(input: &ResourceInput<'a>) -> Explained<'a> {
    let from_server = dry_run::server_diagnostics(input.pair, input.server().state);
    let diagnostics = input.pair.diagnostics.iter().cloned().chain(from_server);
    Explained {
        status: Status::Error,
        hook: None,
        method: if input.dry_run.is_some() {
            Method::DryRun
        } else {
            Method::Offline
        },
        live: None,
        next: None,
        to_apply: None,
        changes: None,
        ignored: Vec::new(),
        unmanaged: None,
        conflicts: Vec::new(),
        findings: diagnostics.map(Finding::from).collect(),
        unevaluated_rules: 0,
        unknown_to_admission: Vec::new(),
    }
}

/// A resource that exceeded a limit gets the status `error`, whatever the stages returned.
pub fn within_limits<'a>(input: &ResourceInput<'a>, explained: Explained<'a>) -> Explained<'a> {
    let Some(what) = input.server().arena.overrun() else {
        return explained;
    };
    let help = "Look in the schema for a recursive default, or for nested lists with defaults.";
    let mut failed = failure(input);
    let error = Diagnostic::new(Code::UnreadableInput, what, help);
    failed.findings.push(error.into());
    failed
}

pub fn explain<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    compared: Compared<'a>,
) -> Explained<'a> {
    let filtered = compared.filtered;
    let mut findings = findings(input, predicted, &filtered, &compared.changes);
    let verdict = refusals::of_the_object(input, predicted, &filtered);
    findings.extend(verdict.refusals);
    let mut admission = admission::review(predicted, &filtered);
    findings.extend(admission.findings);
    findings.extend(admission::being_deleted(input));

    let status = if filtered.live.is_none() {
        Status::Created
    } else if predicted.is_recreation() {
        Status::Replaced
    } else if !compared.changes.is_empty() {
        Status::Modified
    } else if findings.iter().any(|found| found.diagnostic.is_error()) {
        Status::Error
    } else {
        Status::Unchanged
    };
    // What is sent again unchanged has been let in before, so only a known doubt counts.
    if matches!(status, Status::Unchanged | Status::Error) && !admission.is_undecided {
        admission.unknown.clear();
    }
    let mut explained = Explained {
        status,
        method: predicted.method,
        hook: predicted.plan.hook,
        live: filtered.live,
        next: Some(compared.next),
        to_apply: Some(filtered.to_apply),
        changes: None,
        ignored: Vec::new(),
        unmanaged: None,
        conflicts: apply::conflicts(predicted, &filtered),
        findings,
        unevaluated_rules: verdict.unevaluated_rules,
        unknown_to_admission: admission.unknown,
    };

    let nothing_differs = compared.changes.is_empty()
        && compared.unmanaged.is_empty()
        && filtered
            .ignored
            .iter()
            .all(|pass| pass.differences.is_empty());
    let Some(live) = filtered.live.filter(|_| !nothing_differs) else {
        return explained;
    };
    let mut causes = Causes::new(input, predicted);
    let changes = compared.changes.into_iter();
    explained.changes = Some(ChangeSet {
        before: live,
        after: compared.next,
        changes: changes.map(|change| causes.explain(change)).collect(),
    });
    for pass in filtered.ignored {
        let with_reason = |(difference, reason)| ExplainedChange {
            reason: Some(reason),
            ..causes.explain(difference)
        };
        explained.ignored.push(ChangeSet {
            before: live,
            after: pass.next,
            changes: pass.differences.into_iter().map(with_reason).collect(),
        });
    }
    if let Some(bare) = filtered.without_hand_edits {
        let as_drift = |addition| ExplainedChange {
            cause: Cause::Drift,
            ..causes.explain(addition)
        };
        explained.unmanaged = Some(ChangeSet {
            before: bare,
            after: filtered.next,
            changes: compared.unmanaged.into_iter().map(as_drift).collect(),
        });
    }
    explained
}

fn findings<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    filtered: &Filtered<'a>,
    changes: &[Difference<'a>],
) -> Vec<Finding<'a>> {
    let plan = &predicted.plan;
    let mut diagnostics = input.pair.diagnostics.clone();
    diagnostics.extend(plan.notes.iter().cloned());
    if plan.action.can_be_tried() {
        diagnostics.extend(dry_run::server_diagnostics(
            input.pair,
            input.server().state,
        ));
    }

    let mut findings: Vec<_> = diagnostics.into_iter().map(Finding::from).collect();
    findings.extend(input.dry_run_mismatch.clone());
    if let Some(response) = &predicted.response {
        findings.extend(damaged_live::removal_warning(input, predicted));
        findings.extend(schema::findings(input, changes));
        findings.extend(refusals::of_the_manifest(input, predicted, response));
        findings.extend(apply::findings(input, predicted, filtered));
        findings.extend(stranded::findings(input, predicted));
        findings.extend(rules::findings(filtered, &input.applier));
    }
    findings
}
