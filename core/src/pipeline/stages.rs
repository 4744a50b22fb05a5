//! Takes one manifest through the stages that need no other resource.

use super::case::Case;
use super::effects::{Effects, Observation};
use super::explain::{self, Explained, Prerequisites};
use super::keep::{self, RuleUses};
use super::mask::{self, DiffSecrets, Masks};
use super::vet::{self, Fit};
use super::{compare, inner, predict, resource, unchecked};
use crate::deployer::Action;
use crate::model::value::Value;
use crate::report::{Diagnostic, Resource, Topic};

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
    pub unchecked: Vec<Topic>,
}

/// What the stages may ask of the whole diff.
#[derive(Clone, Copy)]
pub struct Stages<'s, 'a> {
    pub prerequisites: &'s Prerequisites<'a>,
    pub secrets: &'s DiffSecrets<'a>,
    pub effects: &'s Effects<'a>,
}

impl Stages<'_, '_> {
    pub fn run(self, case: &Case<'_>) -> Outcome {
        let manifest = &case.pair.manifest;
        let mut masks = Masks::of_case(self.secrets, case);
        let all_rules = &case.context.settings.rules;
        let rules = all_rules.matching(&manifest.id, &case.labelled_versions());
        let mut findings = Findings {
            ignore_rules: RuleUses::untried(&rules),
            mask_rules: mask::mask_uses(case, &mut masks),
            ..Findings::default()
        };
        if case.pair.failed {
            let explained = explain::failure(case, self.prerequisites);
            return self.finish(case, &masks, explained, &[], findings);
        }

        let mut predicted = predict::predict(case);
        if let Action::LeaveOut = predicted.plan.action {
            masks.conceal_lengths(manifest, || false);
            findings.unchecked = predicted.plan.unchecked;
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
        let fit = vet::vet(case, &predicted, &rules);
        let is_unproven = matches!(fit, Fit::Unproven);
        let doubt = match fit {
            Fit::Fits | Fit::Unproven => None,
            Fit::FitsWith(doubt) => Some(doubt),
            Fit::Incomplete(doubt) => {
                predicted.next = predicted.with_offline_changes(case, predicted.next);
                Some(doubt)
            }
            Fit::Misfit(reason) => return self.run(&case.without_dry_run(reason)),
        };
        let (kept, uses) = keep::keep(case, &predicted, &rules, &|| masks.is_empty());
        findings.ignore_rules = uses;
        let mut written = Vec::from_iter(predicted.plan.writes().then_some(kept.written));
        if is_unproven {
            written.push(predicted.with_offline_changes(case, kept.written));
        }
        let compared = compare::compare(case, kept);
        let mut explained = explain::explain(case, &predicted, compared, self.prerequisites);
        explained.findings.extend(doubt);
        findings.unchecked = unchecked::topics(case, &predicted, &explained);
        self.finish(case, &masks, explained, &written, findings)
    }

    fn finish<'c>(
        self,
        case: &Case<'c>,
        masks: &Masks<'c>,
        explained: Explained<'c>,
        written: &[Value<'c>],
        mut findings: Findings,
    ) -> Outcome {
        let explained = explain::within_limits(case, explained, self.prerequisites);
        findings.unevaluated_rules = explained.unevaluated_rules;
        findings.observation = self.effects.observe(case, masks, &explained, written);
        let mut resource = resource::build(case, masks, self.secrets, explained);
        inner::add_inner_changes(&mut resource.changes);
        Outcome {
            resource: Some(resource),
            findings,
        }
    }
}
