//! The one line that sums up a report.

use super::entry::{self, DisplayStatus, Entry};
use super::phrases::count;
use crate::report::{Code, Diagnostic, Report, Severity, Topic, Unchecked};

/// The findings that "No changes" must not be read without, besides what is unchecked.
const CAVEATS: [(Code, &str); 2] = [
    (Code::ApplyConflict, "an apply has conflicts"),
    (
        Code::IgnoredButApplied,
        "an apply would still change what is ignored",
    ),
];

/// The one verdict that has no caveat.
pub(super) const NO_CHANGES: &str = "No changes";

/// The verdict and its counts on one line. It holds none of the user's text.
pub fn summary(report: &Report) -> String {
    format!("{}. {}", verdict(report), counts(report))
}

pub(super) fn counts(report: &Report) -> String {
    let entries = entry::entries(report);
    let mut line = count(entries.len(), "resource");
    let statuses = status_counts(&entries);
    if !statuses.is_empty() {
        line.extend([": ", &statuses.join(", ")]);
    }
    let findings = finding_counts(report);
    if !findings.is_empty() {
        line.extend(["; ", &findings.join(", ")]);
    }
    line + "."
}

pub(super) fn verdict(report: &Report) -> String {
    let mut gaps = report
        .unchecked
        .iter()
        .filter(|gap| qualifies_verdict(report, gap));
    if report.changed {
        let verdict = if report.ok {
            "Changes found"
        } else {
            "Errors found"
        };
        return match gaps.next() {
            Some(gap) => format!("{verdict}, and {}", in_words(gap.topic)),
            None => verdict.into(),
        };
    }
    let mut caveats = Vec::new();
    for (code, words) in CAVEATS {
        if has(report, code) {
            caveats.push(words);
        }
    }
    caveats.extend(gaps.map(|gap| in_words(gap.topic)));
    if caveats.is_empty() {
        NO_CHANGES.into()
    } else {
        format!("No changes, but {}", caveats.join(", and "))
    }
}

/// Whether the verdict itself names an unchecked topic. Deletions are named only for a tool that
/// deletes, since a plain `kubectl apply` does not.
pub(super) fn qualifies_verdict(report: &Report, gap: &Unchecked) -> bool {
    match gap.topic {
        Topic::Deletions => has(report, Code::DeletionsUnknown),
        _ => !report.changed,
    }
}

fn in_words(topic: Topic) -> &'static str {
    match topic {
        Topic::Deletions => "deletions were not looked for",
        Topic::Removals => "removed fields may not show",
        Topic::Admission => "admission was not fully checked",
        Topic::Children => "what an application deploys was not compared",
        Topic::Hooks => "a hook was not compared",
        Topic::Encrypted => "encrypted values were not compared",
        Topic::Rendering => "the deployer may alter the manifests first",
        Topic::State => "objects outside the deploy were not seen",
        Topic::Conflicts => "conflicts may not show",
    }
}

fn has(report: &Report, code: Code) -> bool {
    all_diagnostics(report).any(|diagnostic| diagnostic.code == code)
}

fn status_counts(entries: &[Entry<'_>]) -> Vec<String> {
    use DisplayStatus::*;
    let mut counts = Vec::new();
    for status in [
        Refused, Modified, Renamed, Replaced, Created, Pruned, Error, Unchanged,
    ] {
        let number = entries.iter().filter(|it| it.status == status).count();
        match status {
            _ if number == 0 => {}
            Error => counts.push(format!("{number} without a verdict")),
            _ => counts.push(format!("{number} {}", status.word())),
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
