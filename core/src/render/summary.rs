//! The one line that sums up a report.

use super::outcome::{self, Entry, Outcome};
use super::phrases::count;
use crate::report::{Code, Diagnostic, Report, Severity};

/// What "No changes" must not be read without.
const CAVEATS: [(Code, &str); 5] = [
    (Code::ApplyConflict, "an apply has conflicts"),
    (
        Code::IgnoredButApplied,
        "an apply would still change what is ignored",
    ),
    (Code::DryRunUnreadable, "a dry run is in doubt"),
    (Code::RemovalsUnknown, "removed fields may not show"),
    (Code::DeletionsUnknown, DELETIONS_UNKNOWN),
];

const DELETIONS_UNKNOWN: &str = "deletions were not looked for";

/// The verdict and its counts on one line. It holds none of the user's text.
pub fn summary(report: &Report) -> String {
    let entries = outcome::entries(report);
    let mut line = format!("{}. {}", verdict(report), count(entries.len(), "resource"));
    let outcomes = outcome_counts(&entries);
    if !outcomes.is_empty() {
        line.extend([": ", &outcomes.join(", ")]);
    }
    let findings = finding_counts(report);
    if !findings.is_empty() {
        line.extend(["; ", &findings.join(", ")]);
    }
    line + "."
}

fn verdict(report: &Report) -> String {
    let has = |code| all_diagnostics(report).any(|diagnostic| diagnostic.code == code);
    if report.changed {
        let verdict = if report.ok {
            "Changes found"
        } else {
            "Errors found"
        };
        if has(Code::DeletionsUnknown) {
            return format!("{verdict}, and {DELETIONS_UNKNOWN}");
        }
        return verdict.into();
    }
    let mut caveats = Vec::new();
    for (code, words) in CAVEATS {
        if has(code) {
            caveats.push(words);
        }
    }
    if caveats.is_empty() {
        "No changes".into()
    } else {
        format!("No changes, but {}", caveats.join(", and "))
    }
}

fn outcome_counts(entries: &[Entry<'_>]) -> Vec<String> {
    use Outcome::*;
    let mut counts = Vec::new();
    for outcome in [
        Refused, Modified, Renamed, Replaced, Created, Pruned, NoVerdict, Unchanged,
    ] {
        let number = entries.iter().filter(|it| it.outcome == outcome).count();
        match outcome {
            _ if number == 0 => {}
            NoVerdict => counts.push(format!("{number} without a verdict")),
            _ => counts.push(format!("{number} {}", outcome.word())),
        }
    }
    counts
}

fn finding_counts(report: &Report) -> Vec<String> {
    let with_severity = |severity| {
        all_diagnostics(report)
            .filter(|diagnostic| diagnostic.severity == severity)
            .count()
    };
    let mut conflicts = 0;
    let mut ignored = 0;
    let mut unmanaged = 0;
    for resource in &report.resources {
        conflicts += resource.conflicts.len();
        ignored += resource.ignored.len();
        unmanaged += resource.unmanaged.len();
    }

    let mut counts = Vec::new();
    for (number, noun) in [
        (with_severity(Severity::Error), "error"),
        (with_severity(Severity::Warning), "warning"),
        (conflicts, "conflict"),
        (ignored, "ignored change"),
        (unmanaged, "unmanaged field"),
    ] {
        if number > 0 {
            counts.push(count(number, noun));
        }
    }
    counts
}

fn all_diagnostics(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    let of_resources = report
        .resources
        .iter()
        .flat_map(|resource| &resource.diagnostics);
    of_resources.chain(&report.diagnostics)
}
