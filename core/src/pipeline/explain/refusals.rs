//! What the model of the server would refuse. A dry run that the server accepted overrules it.

use crate::apiserver::ApiServer;
use crate::apiserver::validate::{self, Submission, Verdict};
use crate::model::Finding;
use crate::model::path::{Side, format_path};
use crate::model::value::Value;
use crate::pipeline::ignore::Filtered;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Apply, Code, Diagnostic, Method, Severity};

fn submission<'a>(input: &ResourceInput<'a>, predicted: &Predicted<'a>) -> Submission<'a> {
    Submission {
        merged: predicted.written.merged,
        ..predicted.plan.submission(&input.applier, &input.target)
    }
}

/// Unknown fields, wrong types and duplicate keys.
pub fn of_the_manifest<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
) -> Vec<Finding<'a>> {
    let submission = submission(input, predicted);
    let mut found = validate::manifest(input.server(), &submission);
    if let Some(dry_run) = input.dry_run {
        found.retain_mut(|finding| stands_beside(input, dry_run, finding));
    }
    if predicted.plan.met_duplicates || predicted.written.met_duplicates {
        add_earlier_duplicates(input, &submission, &mut found);
    }
    found
}

/// What is wrong with the object that the apply would store. `earlier` is what was found so far.
pub fn of_the_object<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    filtered: &Filtered<'a>,
    earlier: &[Finding<'a>],
) -> Verdict<'a> {
    if predicted.method == Method::DryRun || !predicted.plan.writes() {
        return Verdict::default();
    }
    let is_decodable = !earlier.iter().any(stops_decoding) && !predicted.plan.has_placeholders;
    // The live object is spelt as the prediction is, so that a known type is no change.
    let server = predicted.plan.action.meets(&ApiServer {
        live: predicted.live,
        ..*input.server()
    });
    let submission = submission(input, predicted);
    let mut verdict = validate::object(&server, &submission, filtered.next, is_decodable);
    if !verdict.refusals.is_empty() && !filtered.next.same(predicted.next) {
        // It is not known whether ignored fields will be sent, so a refusal must hold either way.
        let of_a_plain_apply = validate::object(&server, &submission, predicted.next, is_decodable);
        verdict
            .refusals
            .retain(|finding| of_a_plain_apply.refusals.contains(finding));
    }
    if !input.setup.has_cluster
        && let Some(live_status) = server.status_in_use()
    {
        let in_use = ApiServer {
            live_status,
            ..server
        };
        let sure = validate::object(&in_use, &submission, filtered.next, is_decodable).refusals;
        for finding in verdict.refusals.iter_mut().filter(|it| !sure.contains(it)) {
            finding.diagnostic.severity = Severity::Warning;
            finding.diagnostic.message += ", unless the claim is bound by then";
        }
    }
    verdict
}

/// Whether the server gives up on a manifest before it applies the rules for values.
fn stops_decoding(finding: &Finding<'_>) -> bool {
    let diagnostic = &finding.diagnostic;
    diagnostic.is_error() && matches!(diagnostic.code, Code::InvalidType | Code::DuplicateKey)
}

/// The report's one note on the CEL rules that were passed over in all of its resources.
pub fn unevaluated_rules(count: usize) -> Option<Diagnostic> {
    let message = match count {
        0 => return None,
        1 => "1 CEL rule of a custom resource was not evaluated".to_owned(),
        _ => format!("{count} CEL rules of custom resources were not evaluated"),
    };
    let help = "The server may refuse the apply for one of them. A dry run would tell.";
    Some(Diagnostic::new(Code::CelNotEvaluated, message, help))
}

/// Whether a finding still holds, given what the server made of the manifest. It is reworded if
/// the dry run settles what it only suspected.
fn stands_beside<'a>(
    input: &ResourceInput<'a>,
    dry_run: Value<'a>,
    finding: &mut Finding<'a>,
) -> bool {
    if let (Code::UnknownField, Some(path)) = (finding.diagnostic.code, &finding.path) {
        let server = input.server();
        if server.ty.lookup(server.arena, dry_run, path).is_some() {
            return false;
        }
        finding.diagnostic.message = "is not in the schema, and the server drops it".into();
    }
    !finding.diagnostic.is_error()
}

/// Adds the duplicate keys of what was there before the manifest, each path once.
fn add_earlier_duplicates<'a>(
    input: &ResourceInput<'a>,
    submission: &Submission<'a>,
    found: &mut Vec<Finding<'a>>,
) {
    let server = input.server();
    let mut versions = vec![(server.live, "the live object")];
    if submission.apply == Apply::Client {
        versions.push((server.last_applied, "the last manifest"));
    }
    let spelt = |finding: &Finding<'a>| {
        finding
            .path
            .as_deref()
            .map(|path| format_path(path, Side::Next))
    };
    for (version, name) in versions {
        let Some(version) = version else { continue };
        let reported: foldhash::HashSet<_> = found
            .iter()
            .filter(|finding| finding.diagnostic.code == Code::DuplicateKey)
            .map(spelt)
            .collect();
        for duplicate in validate::duplicates(server, submission, version, name) {
            if !reported.contains(&spelt(&duplicate)) {
                found.push(duplicate);
            }
        }
    }
}
