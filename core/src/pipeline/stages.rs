//! Takes one manifest through the stages that need no other resource.

use super::capacity::Needs;
use super::check_dry_run::{self, DryRunCheck};
use super::effects::{self, Observation};
use super::explain::{self, Explained};
use super::ignore::{self, RuleUses};
use super::mask::{self, DiffSecrets, Masks};
use super::resource_input::ResourceInput;
use super::{compare, inside_string, predict, resource, unchecked};
use crate::deployer::Action;
use crate::model::value::Value;
use crate::report::{Diagnostic, Resource, Topic};

/// All that one manifest adds to a report.
pub struct ResourceResult {
    /// This is `None` for a manifest that the deployer leaves out.
    pub resource: Option<Resource>,
    pub findings: ResourceFacts,
}

/// What a manifest adds besides its resource.
#[derive(Clone, Default)]
pub struct ResourceFacts {
    /// Why it is left out, if it is.
    pub notes: Vec<Diagnostic>,
    pub ignore_rules: RuleUses,
    pub mask_rules: RuleUses,
    pub observation: Observation,
    pub needs: Needs,
    /// How many CEL rules have an unknown result.
    pub unevaluated_rules: usize,
    pub unchecked: Vec<Topic>,
    /// What keeps the topic `admission` unchecked, such as "the webhooks".
    pub unknown_to_admission: Vec<String>,
}

pub fn run<'a>(input: &ResourceInput<'a>, secrets: &'a DiffSecrets<'a>) -> ResourceResult {
    let manifest = &input.pair.manifest;
    let mut masks = Masks::of_resource(secrets, input);
    let settings = input.context.settings;
    let rules = settings.rules_for(input.setup.config, &manifest.id, &input.labelled_versions());
    let mut findings = ResourceFacts {
        ignore_rules: RuleUses::untried(&rules),
        mask_rules: mask::mask_uses(&mut masks, &manifest.id, input.labelled_versions()),
        ..ResourceFacts::default()
    };
    if input.pair.failed {
        let explained = explain::failure(input);
        return finish(input, secrets, &masks, explained, &[], findings);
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
    let is_unproven = matches!(fit, DryRunCheck::Unproven(_));
    let doubt = match fit {
        DryRunCheck::Matches => None,
        DryRunCheck::Unproven(doubt) => doubt,
        DryRunCheck::MatchesWith(doubt) => Some(doubt),
        DryRunCheck::Incomplete(doubt) => {
            predicted.next = predicted.with_offline_changes(input, predicted.next);
            Some(doubt)
        }
        DryRunCheck::Mismatch(reason) => return run(&input.without_dry_run(reason), secrets),
    };
    let (filtered, uses) = ignore::filter(input, &predicted, &rules, &|| masks.is_empty());
    findings.ignore_rules = uses;
    let mut written = vec![filtered.written];
    if is_unproven {
        written.push(predicted.with_offline_changes(input, filtered.written));
    }
    let compared = compare::compare(input, filtered);
    let mut explained = explain::explain(input, &predicted, compared);
    explained.findings.extend(doubt);
    findings.unchecked = unchecked::topics(input, &predicted, &explained);
    findings.unknown_to_admission = unchecked::of_admission(input, &predicted, &explained);
    finish(input, secrets, &masks, explained, &written, findings)
}

fn finish<'a>(
    input: &ResourceInput<'a>,
    secrets: &DiffSecrets<'_>,
    masks: &Masks<'a>,
    explained: Explained<'a>,
    written: &[Value<'a>],
    mut findings: ResourceFacts,
) -> ResourceResult {
    let explained = explain::within_limits(input, explained);
    findings.unevaluated_rules = explained.unevaluated_rules;
    findings.observation = effects::observe(input, masks, &explained, written);
    findings.needs = Needs::of(input, &explained, written);
    if findings.needs.has_unchecked_port(input.server().state) {
        findings
            .unknown_to_admission
            .push(unchecked::NODE_PORTS.into());
    }
    let mut resource = resource::build(input, masks, secrets, explained.after_hook_cleanup());
    inside_string::add_inner_changes(&mut resource.changes);
    ResourceResult {
        resource: Some(resource),
        findings,
    }
}
