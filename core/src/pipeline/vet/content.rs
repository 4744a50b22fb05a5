//! Whether a dry run was made from this manifest, and what to say where that is in doubt.

use std::cell::LazyCell;

use super::inquiry::{Explanation, Inquiry};
use super::{Fit, misfit};
use crate::model::Finding;
use crate::model::path::{Path, Step};
use crate::model::value::Value;
use crate::pipeline::case::Case;
use crate::pipeline::keep;
use crate::pipeline::predict::Predicted;
use crate::report::{Apply, Code, Method, Severity};
use crate::rules::MatchingRule;

pub fn fit<'a>(case: &Case<'a>, predicted: &Predicted<'a>, rules: &[MatchingRule<'a>]) -> Fit<'a> {
    let inquiry = Inquiry::new(case, predicted);
    // Rules and decryption alter what is sent.
    let is_sent_as_known = rules.is_empty() && !predicted.plan.has_placeholders;
    if is_sent_as_known && inquiry.recorded.is_some() && inquiry.last_sent_differs() {
        let what = "the dry run's last-applied annotation holds another manifest";
        return Fit::Misfit(misfit(None, what));
    }
    let is_proven =
        case.pair.dry_run_was_requested || (is_sent_as_known && inquiry.recorded.is_some());
    let Some(live) = predicted.live else {
        return if is_proven { Fit::Fits } else { Fit::Unproven };
    };
    let own_changes = LazyCell::new(|| inquiry.units_of_its_own(live));
    let is_sent_by_another = |unit: &&Path<'a>| inquiry.was_sent_but_is_not_declared(unit);
    if is_sent_as_known
        && case.applier.apply == Apply::Server
        && let Some(unit) = own_changes.iter().find(is_sent_by_another)
    {
        let what = "was sent for the dry run, but is not in this manifest";
        return Fit::Misfit(misfit(Some(unit), what));
    }
    let mut changes = inquiry.units_changed(live, predicted.offline);
    let is_lacking = |unit: &Path<'a>| inquiry.at(predicted.next, unit) == inquiry.at(live, unit);
    if changes.iter().any(is_lacking) && !rules.is_empty() {
        // The dry run may be of `toApply`, which rightly lacks the changes that rules ignore.
        changes = inquiry.units_changed(live, offline_under_rules(case, predicted, rules));
    }

    let (mut unexplained, mut likely_defaults) = (None, None);
    for unit in changes.iter().filter(|unit| is_lacking(unit)) {
        match inquiry.explain(live, unit) {
            Explanation::Admission => {}
            Explanation::UnknownDefaults => likely_defaults = likely_defaults.or(Some(unit)),
            Explanation::Unknown => unexplained = unexplained.or(Some(unit)),
            Explanation::OlderManifest => {
                let what = "changes with this manifest, but the dry run is of another";
                return Fit::Misfit(misfit(Some(unit), what));
            }
        }
    }
    let likely_defaults = likely_defaults.filter(|_| !case.pair.dry_run_was_requested);
    let Some(unit) = unexplained else {
        let is_altered = |unit: &Path<'a>| {
            !is_lacking(unit)
                && inquiry.at(predicted.next, unit) != inquiry.at(predicted.offline, unit)
        };
        return match likely_defaults {
            Some(unit) => Fit::FitsWith(defaults_note(unit)),
            None if !is_proven && changes.iter().any(is_altered) => Fit::Unproven,
            None => Fit::Fits,
        };
    };

    if case.pair.dry_run_was_requested {
        let what = "changes with this manifest but not in the dry run, so admission seems to undo \
                    the change";
        let help = "If that is not meant, look at the cluster's mutating webhooks and policies.";
        let note = Finding::at(Code::DryRunUnreadable, unit, what, help);
        return Fit::FitsWith(note.with_severity(Severity::Info));
    }
    let what = "changes with this manifest but not in the dry run, which is stale unless admission \
                undoes the change";
    let help = "Make the dry run again. If admission does undo the change, give `previous`.";
    let doubt = Finding::at(Code::DryRunUnreadable, unit, what, help);
    let mut doubt = doubt.with_severity(Severity::Warning);
    if own_changes.is_empty() && changes.iter().all(is_lacking) {
        doubt.diagnostic.message += "; the prediction is offline";
        return Fit::Misfit(doubt);
    }
    doubt.diagnostic.message += "; the manifest's changes are added to it";
    Fit::Incomplete(doubt)
}

fn defaults_note<'a>(unit: &[Step<'a>]) -> Finding<'a> {
    let what = "has more in the dry run than in this manifest, which is taken for defaults";
    let help = "Give the CRD in `schemas`, to tell its defaults from a stale dry run.";
    Finding::at(Code::DryRunUnreadable, unit, what, help).with_severity(Severity::Info)
}

fn offline_under_rules<'a>(
    case: &Case<'a>,
    predicted: &Predicted<'a>,
    rules: &[MatchingRule<'a>],
) -> Value<'a> {
    let offline = Predicted {
        next: predicted.offline,
        method: Method::Offline,
        ..predicted.clone()
    };
    let (kept, _) = keep::keep(case, &offline, rules, &|| false);
    kept.next
}
