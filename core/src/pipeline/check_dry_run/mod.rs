//! Checks that a dry run was made from this manifest and this live object. Any other dry run would
//! hide changes, so the offline prediction is used instead.

mod content;
mod evidence;
mod state;

use super::predict::Predicted;
use super::resource_input::ResourceInput;
use crate::model::Finding;
use crate::model::path::Step;
use crate::report::{Code, Diagnostic, Method, Severity};
use crate::rules::MatchingRule;

const RUN_IT_AGAIN: &str = "Make the dry run again, from these manifests, when you fetch live.";

pub enum DryRunCheck<'a> {
    /// The dry run is of this manifest, or there is none.
    Matches,
    /// The dry run matches, with a note for the user.
    MatchesWith(Finding<'a>),
    /// Admission may have altered or undone some changes of the manifest, but nothing proves that.
    /// The dry run is used, and the manifest's own effects count too.
    Unproven(Option<Finding<'a>>),
    /// The dry run lacks a change of the manifest, and shows no sign of admission.
    /// The manifest's changes are added to it.
    Incomplete(Finding<'a>),
    /// The dry run is not used, for this reason.
    Mismatch(Finding<'a>),
}

pub fn check<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    rules: &[MatchingRule<'a>],
) -> DryRunCheck<'a> {
    // Under `kubectl diff` there is no manifest to check the dry run against.
    if predicted.method != Method::DryRun || input.setup.config.is_verbatim {
        return DryRunCheck::Matches;
    }
    match state::mismatch(input) {
        Some(reason) => DryRunCheck::Mismatch(reason),
        None => content::check_content(input, predicted, rules),
    }
}

/// The message is the path, if there is one, followed by `what`.
fn mismatch<'a>(path: Option<&[Step<'a>]>, what: &str) -> Finding<'a> {
    let message = format!("{what}, so the prediction is offline");
    let finding = match path {
        Some(path) => Finding::at(Code::DryRunUnreadable, path, message, RUN_IT_AGAIN),
        None => Diagnostic::new(Code::DryRunUnreadable, message, RUN_IT_AGAIN).into(),
    };
    finding.with_severity(Severity::Warning)
}
