//! Checks that a dry run was made from this manifest, and warns where that is uncertain.

use std::cell::LazyCell;

use super::evidence::{DryRunEvidence, Explanation};
use super::{DryRunCheck, mismatch};
use crate::model::Finding;
use crate::model::path::{Path, Step};
use crate::model::value::Value;
use crate::pipeline::ignore;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Apply, Code, Method, Severity};
use crate::rules::MatchingRule;

pub fn check_content<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    rules: &[MatchingRule<'a>],
) -> DryRunCheck<'a> {
    let evidence = DryRunEvidence::new(input, predicted);
    // Rules and decryption alter what is sent.
    let is_sent_as_known = rules.is_empty() && !predicted.plan.has_placeholders;
    if is_sent_as_known && evidence.last_applied.is_some() && evidence.last_sent_differs() {
        let what = "the dry run's last-applied annotation holds another manifest";
        return DryRunCheck::Mismatch(mismatch(None, what));
    }
    let is_proven =
        input.pair.dry_run_was_requested || (is_sent_as_known && evidence.last_applied.is_some());
    let Some(live) = predicted.live else {
        return if is_proven {
            DryRunCheck::Matches
        } else {
            DryRunCheck::Unproven(None)
        };
    };
    let own_changes = LazyCell::new(|| evidence.units_only_in_dry_run(live));
    let is_sent_by_another = |unit: &&Path<'a>| evidence.was_sent_but_is_not_declared(unit);
    if is_sent_as_known
        && input.applier.apply == Apply::Server
        && let Some(unit) = own_changes.iter().find(is_sent_by_another)
    {
        let what = "was sent for the dry run, but is not in this manifest";
        return DryRunCheck::Mismatch(mismatch(Some(unit), what));
    }
    let mut changes = evidence.changed_units(live, predicted.offline);
    let is_lacking = |unit: &Path<'a>| evidence.at(predicted.next, unit) == evidence.at(live, unit);
    if changes.iter().any(is_lacking) && !rules.is_empty() {
        // The dry run may be of `toApply`, which rightly lacks the changes that rules ignore.
        changes = evidence.changed_units(live, offline_under_rules(input, predicted, rules));
    }

    let (mut unexplained, mut likely_defaults) = (None, None);
    for unit in changes.iter().filter(|unit| is_lacking(unit)) {
        match evidence.explain(live, unit) {
            Explanation::Admission => {}
            Explanation::UnknownDefaults => likely_defaults = likely_defaults.or(Some(unit)),
            Explanation::Unknown => unexplained = unexplained.or(Some(unit)),
            Explanation::OlderManifest => {
                let what =
                    "changes with this manifest, but the dry run was made from another manifest";
                return DryRunCheck::Mismatch(mismatch(Some(unit), what));
            }
        }
    }
    let likely_defaults = likely_defaults.filter(|_| !input.pair.dry_run_was_requested);
    let Some(unit) = unexplained else {
        let is_altered = |unit: &Path<'a>| {
            !is_lacking(unit)
                && evidence.at(predicted.next, unit) != evidence.at(predicted.offline, unit)
        };
        return match likely_defaults {
            Some(unit) => DryRunCheck::MatchesWith(defaults_note(unit)),
            None if !is_proven && changes.iter().any(is_altered) => DryRunCheck::Unproven(None),
            None => DryRunCheck::Matches,
        };
    };

    if input.pair.dry_run_was_requested {
        let what = "changes with this manifest but not in the dry run, so admission seems to undo \
                    the change";
        let help = "If that is not intended, look at the cluster's mutating webhooks and policies.";
        let note = Finding::at(Code::DryRunUnreadable, unit, what, help);
        return DryRunCheck::MatchesWith(note.with_severity(Severity::Info));
    }
    let what = "changes with this manifest but not in the dry run, which is stale unless admission \
                undoes the change";
    let help = "Make the dry run again. If admission does undo the change, give `previous`.";
    let warning = Finding::at(Code::DryRunUnreadable, unit, what, help);
    let mut warning = warning.with_severity(Severity::Warning);
    if !own_changes.is_empty() {
        // Something does mutate this object, so the dry run may well be right.
        warning.diagnostic.message += "; the manifest's own effects count too";
        return DryRunCheck::Unproven(Some(warning));
    }
    if changes.iter().all(is_lacking) {
        warning.diagnostic.message += "; the prediction is offline";
        return DryRunCheck::Mismatch(warning);
    }
    warning.diagnostic.message += "; the manifest's changes are added to it";
    DryRunCheck::Incomplete(warning)
}

fn defaults_note<'a>(unit: &[Step<'a>]) -> Finding<'a> {
    let what = "has more in the dry run than in this manifest, and the extra fields are assumed to be defaults";
    let help = "Give the CRD in `schemas`, to tell its defaults from a stale dry run.";
    Finding::at(Code::DryRunUnreadable, unit, what, help).with_severity(Severity::Info)
}

fn offline_under_rules<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    rules: &[MatchingRule<'a>],
) -> Value<'a> {
    let offline = Predicted {
        next: predicted.offline,
        method: Method::Offline,
        ..predicted.clone()
    };
    let (filtered, _) = ignore::filter(input, &offline, rules, &|| false);
    filtered.next
}
