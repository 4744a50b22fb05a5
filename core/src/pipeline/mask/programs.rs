//! What Helm and kustomize print, which may quote values that no diff has seen: from a pipe, from an
//! earlier revision or made at random.

use super::messages::{WITHHELD, cleaned};

/// After one of these, Go prints a map or a value.
const STARTS_OF_VALUES: [&str; 7] = [
    "map[",
    "{\"",
    "value (",
    "literal source",
    "unmarshal ",
    "[patch: ",
    "anchor '",
];

/// What Helm puts before the cause of a failure.
const PREAMBLES: [&str; 4] = [
    "Error: ",
    "error: ",
    "UPGRADE FAILED: ",
    "INSTALLATION FAILED: ",
];

/// How the failures start that are about the chart, the cluster or the release, and not its values.
const FAILURES_WITHOUT_VALUES: [&str; 14] = [
    "an error occurred while checking for chart dependencies",
    "another operation",
    "chart ",
    "could not ",
    "failed to download",
    "failed to perform",
    "kubernetes cluster unreachable",
    "open ",
    "path ",
    "query: ",
    "rendered manifests contain a resource that already exists",
    "repo ",
    "unable to continue with",
    "unable to detect chart",
];

/// The usual reasons for which a template or its output is wrong.
const REASONS: [&str; 9] = [
    "nil pointer evaluating",
    "wrong type for value",
    "can't evaluate field",
    "did not find expected",
    "could not find expected",
    "mapping values are not allowed",
    "cannot unmarshal",
    "no matches for kind",
    "unknown field",
];

/// For the command: a warning of Helm's, or any message of kustomize's, up to where it quotes a value.
pub fn program_message(message: &str) -> String {
    let start_of_value = STARTS_OF_VALUES
        .iter()
        .filter_map(|it| message.find(it))
        .min();
    let shown = message.split_at(start_of_value.unwrap_or(message.len())).0;
    match cleaned(shown, &[], false) {
        (shown, false) if start_of_value.is_none() => shown,
        (shown, is_cut) => {
            let note = if is_cut { "" } else { WITHHELD };
            format!("{shown}{note}\nTo see all of it, add --reveal-secrets.\n")
        }
    }
}

/// For the command: why Helm could not render a chart. A template can print any value in any form,
/// so only Helm's own first words are shown, which give the place.
pub fn helm_failure(message: &str) -> String {
    let mut cause = message.trim_end();
    while let Some(rest) = PREAMBLES.iter().find_map(|it| cause.strip_prefix(it)) {
        cause = rest;
    }
    let lower_case = cause.to_ascii_lowercase();
    if FAILURES_WITHOUT_VALUES
        .iter()
        .any(|it| lower_case.starts_with(it))
    {
        return program_message(message);
    }
    let place = cause.strip_prefix("template: ").unwrap_or(cause);
    let Some(end) = [": ", ":\n", "\n"]
        .iter()
        .filter_map(|it| place.find(it))
        .min()
    else {
        return program_message(message);
    };
    let (place, rest) = place.split_at(end);
    let opening = message
        .split_at(message.trim_end().len() - rest.len() - place.len())
        .0;
    let (shown, _) = cleaned(&format!("{opening}{place}"), &[], false);
    let reason = REASONS.iter().find(|it| rest.contains(**it));
    let reason = reason.map_or(String::new(), |it| format!("{it} "));
    format!("{shown}: {reason}{WITHHELD}\nTo see all of it, add --reveal-secrets.\n")
}

/// For the command: why kustomize or another renderer failed. Either may have run Helm.
pub fn renderer_failure(message: &str) -> String {
    let places = ["execution error at ", "template: "];
    match places.iter().filter_map(|it| message.find(it)).min() {
        Some(start) => {
            let (own, of_helm) = message.split_at(start);
            program_message(own) + &helm_failure(of_helm)
        }
        None => program_message(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kustomize_is_cut_off_before_it_quotes_a_patch_or_an_alias() {
        for message in [
            r#"unable to parse SM or JSON patch from [patch: "op: add\nvalue: letmein"]"#,
            "MalformedYAMLError: yaml: unknown anchor 'letmein' referenced",
        ] {
            let shown = renderer_failure(message);
            assert!(shown.starts_with(message.split_at(20).0) && !shown.contains("letmein"));
        }
    }
}
