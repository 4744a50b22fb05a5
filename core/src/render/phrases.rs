//! The wording of resource names, values and locations that all formats share.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::report::{ALLOCATED, Deployer, MASKS, Range, Resource};

/// A value that is only mentioned is cut off after this many characters.
const BRIEF_LENGTH: usize = 80;

/// The most bytes in a line of resource names.
pub(super) const NAMES_WIDTH: usize = 100;

/// The text of a value that stands for another: a mask, or one that the server will pick.
pub(super) fn placeholder(value: &Value) -> Option<&str> {
    value
        .as_str()
        .filter(|text| MASKS.contains(text) || *text == ALLOCATED)
}

/// A value on one short line.
pub(super) fn brief(value: &Value) -> String {
    match placeholder(value) {
        Some(placeholder) => placeholder.to_owned(),
        None => cut(&value.to_string(), BRIEF_LENGTH),
    }
}

/// The first characters of a text, and the number of those that are left out.
pub(super) fn cut(text: &str, length: usize) -> String {
    let kept = abbreviate(text, length);
    match text.chars().count().saturating_sub(length) {
        0 => kept,
        more => format!("{kept} ({})", count(more, "more character")),
    }
}

/// The first characters of a text and an ellipsis, for where there is no room for a count.
pub(super) fn abbreviate(text: &str, length: usize) -> String {
    let mut kept: String = text.chars().take(length).collect();
    if kept.len() < text.len() {
        kept.push('…');
    }
    kept
}

/// Whether [`brief`] gives the whole value.
pub(super) fn is_brief(value: &Value) -> bool {
    value.to_string().chars().count() <= BRIEF_LENGTH
}

/// The names of some resources, or if they are too many for a line, the number of each kind.
pub(super) fn names_or_kinds(resources: &[&Resource]) -> String {
    let names = Vec::from_iter(resources.iter().take(NAMES_WIDTH).map(|it| name(it))).join(", ");
    if resources.len() == 1 || names.len() <= NAMES_WIDTH {
        return names;
    }
    let mut by_kind = BTreeMap::new();
    for resource in resources {
        *by_kind.entry(resource.kind.as_str()).or_insert(0) += 1;
    }
    let kinds = by_kind
        .iter()
        .map(|(kind, number)| format!("{kind} ({number})"));
    Vec::from_iter(kinds).join(", ")
}

/// For example, `Deployment.apps shop/web`.
pub(super) fn name(resource: &Resource) -> String {
    name_as(resource, &resource.name)
}

/// Like [`name`], but with another `metadata.name`.
pub(super) fn name_as(resource: &Resource, name: &str) -> String {
    let kind = qualified_kind(resource);
    match &resource.namespace {
        Some(namespace) => format!("{kind} {namespace}/{name}"),
        None => format!("{kind} {name}"),
    }
}

/// The kind with its group, as kubectl takes it.
pub(super) fn qualified_kind(resource: &Resource) -> String {
    match resource.api_version.split_once('/') {
        Some((group, _)) => format!("{}.{group}", resource.kind),
        None => resource.kind.clone(),
    }
}

/// The deployer's display name. It is `None` for kubectl, the default.
pub(super) fn deployer(resource: &Resource) -> Option<&'static str> {
    match resource.deployer? {
        Deployer::Kubectl => None,
        Deployer::Helm3 => Some("Helm 3"),
        Deployer::Helm4 => Some("Helm 4"),
        Deployer::Flux => Some("Flux"),
        Deployer::ArgoCd => Some("Argo CD"),
    }
}

/// `file:line:column`, which terminals and editors turn into a link. In Helm's output the template
/// comes first, though the line is the output's and not the template's.
pub(super) fn location(range: &Range) -> String {
    let start = range.start;
    let position = match &range.source {
        Some(source) => format!("{source}:{}:{}", start.line, start.column),
        None => format!("line {}", start.line),
    };
    match &range.template {
        Some(template) => format!("{template}, rendered at {position}"),
        None => position,
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}
