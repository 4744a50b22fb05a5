//! The one line that sums up a report.

use super::phrases::count;
use crate::report::{Code, Diagnostic, Report, Severity, Status};

/// The verdict and its counts on one line. It holds none of the user's text.
pub fn summary(report: &Report) -> String {
    let resources = count(report.resources.len(), "resource");
    let mut line = format!("{}. {resources}", verdict(report));
    let statuses = status_counts(report);
    if !statuses.is_empty() {
        line.extend([": ", &statuses.join(", ")]);
    }
    let findings = finding_counts(report);
    if !findings.is_empty() {
        line.extend(["; ", &findings.join(", ")]);
    }
    line + "."
}

fn verdict(report: &Report) -> String {
    let (verdict, conjunction) = match (report.ok, report.changed) {
        (false, _) => ("Errors found", "and"),
        (true, true) => ("Changes found", "and"),
        (true, false) => ("No changes", "but"),
    };
    if all_diagnostics(report).any(|diagnostic| diagnostic.code == Code::DeletionsUnknown) {
        format!("{verdict}, {conjunction} deletions were not looked for")
    } else {
        verdict.into()
    }
}

fn status_counts(report: &Report) -> Vec<String> {
    let mut counts = Vec::new();
    for (status, words) in [
        (Status::Modified, "modified"),
        (Status::Replaced, "replaced"),
        (Status::Created, "created"),
        (Status::Pruned, "pruned"),
        (Status::Error, "without a verdict"),
        (Status::Unchanged, "unchanged"),
    ] {
        let number = report
            .resources
            .iter()
            .filter(|resource| resource.status == status)
            .count();
        if number > 0 {
            counts.push(format!("{number} {words}"));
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
