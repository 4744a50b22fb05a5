//! The wording that all formats share.

use serde_json::Value;

use crate::report::MASKS;
use crate::{
    ALLOCATED, Cause, Change, Diagnostic, Method, Op, Range, Report, Resource, Severity, Status,
};

/// Characters of a value that is only mentioned.
const BRIEF_LENGTH: usize = 80;

/// The cause of a change in words, such as "drift: kubectl-edit changed this".
pub fn explain(change: &Change) -> String {
    let who = if change.owners.is_empty() {
        "someone".into()
    } else {
        change.owners.join(", ")
    };
    let after = change.after.as_ref().unwrap_or(&Value::Null);
    let how = match (change.cause, change.op) {
        (Cause::Manifest, Op::Add) => "adds this".into(),
        (Cause::Manifest, Op::Remove) => "no longer has this".into(),
        (Cause::Manifest, Op::Replace) => "changes this".into(),
        (Cause::Manifest, Op::Move) => "reorders this".into(),
        (Cause::Drift, Op::Add) => "this was removed from the live object".into(),
        (Cause::Drift, Op::Remove) => format!("{who} added this"),
        (Cause::Drift, Op::Replace) => format!("{who} changed this"),
        (Cause::Drift, Op::Move) => "the live object has another order".into(),
        (Cause::Default, _) if after == ALLOCATED => "the server will pick a value".into(),
        (Cause::Default, Op::Add) => "the server fills this in".into(),
        (Cause::Default, Op::Remove) => "the server drops this".into(),
        (Cause::Default, Op::Replace) => {
            format!("left the manifest, so it returns to {}", brief(after))
        }
        (Cause::Default, Op::Move) => "the server reorders this".into(),
        (Cause::Admission, _) => String::from("only the dry run shows this"),
    };
    format!("{}: {how}", change.cause)
}

/// The text of a value that stands for another: a mask, or one that the server will pick.
pub(super) fn placeholder(value: &Value) -> Option<&str> {
    value
        .as_str()
        .filter(|text| MASKS.contains(text) || *text == ALLOCATED)
}

/// A value on one short line.
pub(super) fn brief(value: &Value) -> String {
    let mut text = placeholder(value).map_or_else(|| value.to_string(), Into::into);
    if let Some((cut, _)) = text.char_indices().nth(BRIEF_LENGTH) {
        text.truncate(cut);
        text.push('…');
    }
    text
}

/// `Deployment.apps shop/web`, with the group as kubectl takes it.
pub(super) fn name(resource: &Resource) -> String {
    let Resource { name, .. } = resource;
    match &resource.namespace {
        Some(namespace) => format!("{} {namespace}/{name}", qualified_kind(resource)),
        None => format!("{} {name}", qualified_kind(resource)),
    }
}

pub(super) fn qualified_kind(resource: &Resource) -> String {
    match resource.api_version.split_once('/') {
        Some((group, _)) => format!("{}.{group}", resource.kind),
        None => resource.kind.clone(),
    }
}

/// What the verdict rests on.
pub(super) fn basis(resource: &Resource) -> String {
    let source = match (resource.status, resource.method) {
        (Status::Pruned | Status::Error, _) => return String::new(),
        (_, Method::DryRun) => "from a dry run",
        (_, Method::Offline) => "predicted offline",
    };
    match (resource.status, &resource.field_manager) {
        (Status::Created, _) | (_, None) => source.into(),
        (_, Some(manager)) => format!("{}-side apply by {manager}, {source}", resource.apply),
    }
}

/// `file:line:column`, which terminals and editors turn into a link.
pub(super) fn location(range: Option<&Range>) -> String {
    match range {
        Some(Range {
            source: Some(source),
            start,
            ..
        }) => format!("{source}:{}:{}", start.line, start.column),
        Some(Range { start, .. }) => format!("line {}", start.line),
        None => String::new(),
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The verdict and its counts on one line. It holds none of the user's text.
pub fn summary(report: &Report) -> String {
    let resources = &report.resources;
    let with_status = |status| {
        resources
            .iter()
            .filter(|resource| resource.status == status)
            .count()
    };
    let with_severity = |severity| {
        let all = resources
            .iter()
            .flat_map(|resource| &resource.diagnostics)
            .chain(&report.diagnostics);
        all.filter(|diagnostic: &&Diagnostic| diagnostic.severity == severity)
            .count()
    };
    let mut statuses = Vec::new();
    for status in [
        Status::Modified,
        Status::Created,
        Status::Pruned,
        Status::Error,
        Status::Unchanged,
    ] {
        let word = if status == Status::Error {
            "without a verdict"
        } else {
            status.as_str()
        };
        statuses.extend(
            Some(with_status(status))
                .filter(|&number| number > 0)
                .map(|n| format!("{n} {word}")),
        );
    }
    let mut findings = Vec::new();
    for (number, noun) in [
        (with_severity(Severity::Error), "error"),
        (with_severity(Severity::Warning), "warning"),
        (
            resources
                .iter()
                .map(|resource| resource.conflicts.len())
                .sum(),
            "conflict",
        ),
        (
            resources
                .iter()
                .map(|resource| resource.ignored.len())
                .sum(),
            "ignored change",
        ),
        (
            resources
                .iter()
                .map(|resource| resource.unmanaged.len())
                .sum(),
            "unmanaged field",
        ),
    ] {
        findings.extend((number > 0).then(|| count(number, noun)));
    }
    let verdict = match (report.ok, report.changed) {
        (false, _) => "Errors found",
        (true, true) => "Changes found",
        (true, false) => "No changes",
    };
    let mut summary = format!("{verdict}. {}", count(resources.len(), "resource"));
    for (separator, counts) in [(": ", statuses), ("; ", findings)] {
        if !counts.is_empty() {
            summary.push_str(separator);
            summary.push_str(&counts.join(", "));
        }
    }
    summary + "."
}
