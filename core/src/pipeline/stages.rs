//! Takes one manifest through the stages that need no other resource.

use super::check_dry_run::{self, DryRunCheck};
use super::effects::{Effects, Observation};
use super::explain::{self, Explained, Prerequisites};
use super::ignore::{self, RuleUses};
use super::mask::{self, DiffSecrets, Masks};
use super::resource_input::ResourceInput;
use super::{compare, inner, predict, resource, unchecked};
use crate::deployer::Action;
use crate::model::value::Value;
use crate::report::{Diagnostic, Resource, Topic};

/// All that one manifest adds to a report.
pub struct ResourceResult {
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
    pub fn run(self, input: &ResourceInput<'_>) -> ResourceResult {
        let manifest = &input.pair.manifest;
        let mut masks = Masks::of_resource(self.secrets, input);
        let all_rules = &input.context.settings.rules;
        let rules = all_rules.matching(&manifest.id, &input.labelled_versions());
        let mut findings = Findings {
            ignore_rules: RuleUses::untried(&rules),
            mask_rules: mask::mask_uses(&mut masks, &manifest.id, input.labelled_versions()),
            ..Findings::default()
        };
        if input.pair.failed {
            let explained = explain::failure(input, self.prerequisites);
            return self.finish(input, &masks, explained, &[], findings);
        }

        let mut predicted = predict::predict(input);
        if let Action::LeaveOut = predicted.plan.action {
            masks.conceal_lengths(manifest, || false);
            findings.unchecked = predicted.plan.unchecked;
            for note in predicted.plan.notes {
                findings
                    .notes
                    .push(note.with_range(manifest.origin.range(&[])));
            }
            return ResourceResult {
                resource: None,
                findings,
            };
        }
        let fit = check_dry_run::check(input, &predicted, &rules);
        let is_unproven = matches!(fit, DryRunCheck::Unproven);
        let doubt = match fit {
            DryRunCheck::Matches | DryRunCheck::Unproven => None,
            DryRunCheck::MatchesWith(doubt) => Some(doubt),
            DryRunCheck::Incomplete(doubt) => {
                predicted.next = predicted.with_offline_changes(input, predicted.next);
                Some(doubt)
            }
            DryRunCheck::Mismatch(reason) => return self.run(&input.without_dry_run(reason)),
        };
        let (filtered, uses) = ignore::filter(input, &predicted, &rules, &|| masks.is_empty());
        findings.ignore_rules = uses;
        let mut written = Vec::from_iter(predicted.plan.writes().then_some(filtered.written));
        if is_unproven {
            written.push(predicted.with_offline_changes(input, filtered.written));
        }
        let compared = compare::compare(input, filtered);
        let mut explained = explain::explain(input, &predicted, compared, self.prerequisites);
        explained.findings.extend(doubt);
        findings.unchecked = unchecked::topics(input, &predicted, &explained);
        self.finish(input, &masks, explained, &written, findings)
    }

    fn finish<'c>(
        self,
        input: &ResourceInput<'c>,
        masks: &Masks<'c>,
        explained: Explained<'c>,
        written: &[Value<'c>],
        mut findings: Findings,
    ) -> ResourceResult {
        let explained = explain::within_limits(input, explained, self.prerequisites);
        findings.unevaluated_rules = explained.unevaluated_rules;
        findings.observation = self.effects.observe(input, masks, &explained, written);
        let mut resource = resource::build(input, masks, self.secrets, explained);
        inner::add_inner_changes(&mut resource.changes);
        ResourceResult {
            resource: Some(resource),
            findings,
        }
    }
}
