//! The words for resources, values and places that all formats share.

use serde_json::Value;

use crate::report::{ALLOCATED, Deployer, MASKS, Method, Range, Resource, Status};

/// A value that is only mentioned is cut off after this many characters.
const BRIEF_LENGTH: usize = 80;

/// The text of a value that stands for another: a mask, or one that the server will pick.
pub(super) fn placeholder(value: &Value) -> Option<&str> {
    value
        .as_str()
        .filter(|text| MASKS.contains(text) || *text == ALLOCATED)
}

/// A value on one short line.
pub(super) fn brief(value: &Value) -> String {
    let mut text = match placeholder(value) {
        Some(placeholder) => placeholder.to_owned(),
        None => value.to_string(),
    };
    if let Some((cut, _)) = text.char_indices().nth(BRIEF_LENGTH) {
        text.truncate(cut);
        text.push('…');
    }
    text
}

/// For example, `modified Deployment.apps shop/web`.
pub(super) fn heading(resource: &Resource) -> String {
    format!("{} {}", resource.status, name(resource))
}

/// For example, `Deployment.apps shop/web`.
pub(super) fn name(resource: &Resource) -> String {
    let kind = qualified_kind(resource);
    match &resource.namespace {
        Some(namespace) => format!("{kind} {namespace}/{}", resource.name),
        None => format!("{kind} {}", resource.name),
    }
}

/// The kind with its group, as kubectl takes it.
pub(super) fn qualified_kind(resource: &Resource) -> String {
    match resource.api_version.split_once('/') {
        Some((group, _)) => format!("{}.{group}", resource.kind),
        None => resource.kind.clone(),
    }
}

/// The deployer as its users call it. kubectl goes without saying.
pub(super) fn deployer(resource: &Resource) -> Option<&'static str> {
    match resource.deployer? {
        Deployer::Kubectl => None,
        Deployer::Helm3 => Some("Helm 3"),
        Deployer::Helm4 => Some("Helm 4"),
        Deployer::Flux => Some("Flux"),
        Deployer::ArgoCd => Some("Argo CD"),
    }
}

/// What the verdict rests on, such as "Helm 4, server-side apply by helm, predicted offline".
pub(super) fn basis(resource: &Resource) -> String {
    let mut parts = Vec::new();
    if let Some(deployer) = deployer(resource) {
        parts.push(deployer.to_owned());
    }
    if matches!(resource.status, Status::Modified | Status::Unchanged)
        && let Some(manager) = &resource.field_manager
    {
        parts.push(format!("{}-side apply by {manager}", resource.apply));
    }
    if !matches!(resource.status, Status::Pruned | Status::Error) {
        parts.push(match resource.method {
            Method::DryRun => "from a dry run".into(),
            Method::Offline => "predicted offline".into(),
        });
    }
    parts.join(", ")
}

/// `file:line:column`, which terminals and editors turn into a link.
pub(super) fn location(range: &Range) -> String {
    let start = range.start;
    match &range.source {
        Some(source) => format!("{source}:{}:{}", start.line, start.column),
        None => format!("line {}", start.line),
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}
