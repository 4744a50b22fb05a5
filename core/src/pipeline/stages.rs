//! Takes one manifest through the stages that need no other resource.

use super::case::Case;
use super::effects::{Effects, Observation};
use super::explain::{self, Explained, Prerequisites};
use super::keep::{self, RuleUses};
use super::mask::{self, Masks, ServerMessages};
use super::vet::{self, Fit};
use super::{compare, inner, predict};
use crate::deployer::Action;
use crate::model::value::Value;
use crate::report::{Diagnostic, Resource};

/// All that one manifest adds to a report.
pub struct Outcome {
    /// This is `None` for a manifest that the deployer leaves out.
    pub resource: Option<Resource>,
    pub findings: Findings,
}

/// What a manifest adds besides its resource.
#[derive(Clone, Default)]
pub struct Findings {
    /// Why it is left out, if it is.
    pub notes: Vec<Diagnostic>,
    pub ignore_rules: RuleUses,
    pub mask_rules: RuleUses,
    pub observation: Observation,
    /// How many CEL rules the server would evaluate.
    pub unevaluated_rules: usize,
}

/// What the stages may ask of the whole diff.
#[derive(Clone, Copy)]
pub struct Stages<'s, 'a> {
    pub prerequisites: &'s Prerequisites<'a>,
    pub messages: &'s ServerMessages<'a>,
    pub effects: &'s Effects<'a>,
}

impl Stages<'_, '_> {
    pub fn run(self, case: &Case<'_>) -> Outcome {
        let manifest = &case.pair.manifest;
        let masks = Masks::of_case(case);
        let all_rules = &case.context.settings.rules;
        let rules = all_rules.matching(&manifest.id, &case.labelled_versions());
        let mut findings = Findings {
            ignore_rules: RuleUses::untried(&rules),
            mask_rules: mask::mask_uses(case, &masks),
            ..Findings::default()
        };
        if case.pair.failed {
            let explained = explain::failure(case, self.prerequisites);
            return self.finish(case, &masks, explained, None, findings);
        }

        let predicted = predict::predict(case);
        if let Action::LeaveOut = predicted.plan.action {
            masks.conceal_lengths(manifest);
            for note in predicted.plan.notes {
                findings
                    .notes
                    .push(note.with_range(manifest.origin.range(&[])));
            }
            return Outcome {
                resource: None,
                findings,
            };
        }
        let doubt = match vet::vet(case, &predicted, &rules) {
            Fit::Fits => None,
            Fit::FitsWith(doubt) => Some(doubt),
            Fit::Misfit(reason) => return self.run(&case.without_dry_run(reason)),
        };
        let (kept, uses) = keep::keep(case, &predicted, &rules, &masks);
        findings.ignore_rules = uses;
        let written = predicted.plan.writes().then_some(kept.written);
        let compared = compare::compare(case, kept);
        let mut explained = explain::explain(case, &predicted, compared, self.prerequisites);
        explained.findings.extend(doubt);
        self.finish(case, &masks, explained, written, findings)
    }

    fn finish<'c>(
        self,
        case: &Case<'c>,
        masks: &Masks<'c>,
        explained: Explained<'c>,
        written: Option<Value<'c>>,
        mut findings: Findings,
    ) -> Outcome {
        let explained = explain::within_limits(case, explained, self.prerequisites);
        findings.unevaluated_rules = explained.unevaluated_rules;
        findings.observation = self.effects.observe(case, masks, &explained, written);
        let mut resource = mask::mask(case, masks, self.messages, explained);
        inner::add_inner_changes(&mut resource.changes);
        Outcome {
            resource: Some(resource),
            findings,
        }
    }
}
