//! What the model of the server would refuse. A dry run that the server accepted overrules it.

use crate::apiserver::{
    ApiServer, Response, Verdict, allow_for_mutation, as_unknown_field_warning,
};
use crate::model::Finding;
use crate::model::path::{Side, format_path};
use crate::model::value::Value;
use crate::pipeline::ignore::Filtered;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Apply, Code, Diagnostic, Method, Severity};

/// Unknown fields, wrong types and duplicate keys.
pub fn of_the_manifest<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    response: &Response<'a>,
) -> Vec<Finding<'a>> {
    let mut found = response.schema_findings().to_vec();
    // A deployer that is only guessed may not ask for strict validation after all.
    if response.request.apply() == Apply::Client && !input.applier.is_named() {
        found.iter_mut().for_each(as_unknown_field_warning);
    }
    if let Some(dry_run) = input.dry_run {
        found.retain_mut(|finding| stands_beside(input, dry_run, finding));
    }
    if predicted.plan.met_duplicates || response.merged.met_duplicates {
        add_earlier_duplicates(input, response, &mut found);
    }
    found
}

/// What is wrong with the object that the apply would store.
pub fn of_the_object<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    filtered: &Filtered<'a>,
) -> Verdict<'a> {
    let (Some(response), Method::Offline) = (&predicted.response, predicted.method) else {
        return Verdict::default();
    };
    // The live object is as canonical as the prediction, so that a known type is no change.
    let server = ApiServer {
        live: response.server.live.and(predicted.live),
        ..response.server
    };
    let mut verdict = response.verdict_if(&server, filtered.next);
    if verdict.refusals.is_empty() {
        return verdict;
    }
    if !filtered.next.same(predicted.next) {
        // It is not known whether ignored fields will be sent, so a refusal must hold either way.
        let if_sent = response.verdict_if(&server, predicted.next).refusals;
        verdict.refusals.retain(|it| if_sent.contains(it));
    }
    if !input.setup.has_cluster
        && let Some(server) = server.with_bound_claim()
    {
        let if_bound = response.verdict_if(&server, filtered.next).refusals;
        for finding in verdict
            .refusals
            .iter_mut()
            .filter(|it| !if_bound.contains(it))
        {
            finding.diagnostic.severity = Severity::Warning;
            finding.diagnostic.message += ", unless the claim is bound by then";
        }
    }
    if let Some(mutator) = response.mutating_phase.unknown_mutator {
        for finding in &mut verdict.refusals {
            allow_for_mutation(finding, mutator);
        }
    }
    verdict
}

/// The report's one note on the CEL rules whose result is unknown, in all of its resources.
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
    response: &Response<'a>,
    found: &mut Vec<Finding<'a>>,
) {
    let server = input.server();
    let mut versions = vec![(server.live, "the live object")];
    if response.request.apply() == Apply::Client {
        versions.push((server.last_applied, "the last manifest"));
    }
    let field_path = |finding: &Finding<'a>| {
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
            .map(field_path)
            .collect();
        for duplicate in response.duplicates_in(version, name) {
            if !reported.contains(&field_path(&duplicate)) {
                found.push(duplicate);
            }
        }
    }
}
