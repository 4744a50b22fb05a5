//! A kind that is not served, a schema that is missing, or a live object in another version than
//! its manifest.

use crate::apiserver::unserved_kind;
use crate::model::difference::Difference;
use crate::model::path::Step;
use crate::model::schema::Catalog;
use crate::model::{Finding, Identity};
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic, Op, Severity};

/// A missing schema puts only a removal in doubt, so only there is it a warning.
pub fn findings<'a>(input: &ResourceInput<'a>, changes: &[Difference<'a>]) -> Vec<Finding<'a>> {
    let id = &input.pair.manifest.id;
    let live_version = input.pair.live.as_ref().map(|live| live.id.api_version);
    if input.dry_run.is_none()
        && let Some(unserved) = unserved_kind(input.server(), id, live_version)
    {
        return vec![unserved];
    }
    let mut found = Vec::new();
    let is_written = input.server().live.is_none() || !changes.is_empty();
    if is_written && input.dry_run.is_none() && !input.server().has_schema {
        let may_be_a_default = |it: &Difference<'a>| match it.path.as_slice() {
            [.., Step::Item { .. }] | [Step::Field("spec"), Step::Field("values"), _, ..] => false,
            _ => it.op == Op::Remove,
        };
        let (severity, consequence) = match changes.iter().any(may_be_a_default) {
            true => (Severity::Warning, "a removal may only be a default"),
            false => (Severity::Info, "its fields are not validated"),
        };
        let message = format!(
            "there is no schema for {} {}, so {consequence}",
            id.api_version, id.kind
        );
        let help = how_to_get_a_schema(input.context.catalog, id);
        let diagnostic = Diagnostic::new(Code::MissingSchema, message, help);
        found.push(diagnostic.with_severity(severity).into());
    }
    if let Some(live) = &input.pair.live
        && live.id.api_version != id.api_version
    {
        let message = format!(
            "the live object is in {} and the manifest in {}, so fields may differ",
            live.id.api_version, id.api_version
        );
        let help = format!("Fetch the live object as {}.", id.api_version);
        found.push(Diagnostic::new(Code::VersionMismatch, message, help).into());
    } else if input.setup.has_cluster
        && let Some(old) = applied_version(input).filter(|old| *old != id.api_version)
    {
        let note = Diagnostic::new(
            Code::VersionMismatch,
            format!("the manifest moves from {old} to {}", id.api_version),
            "It stays the same object, so the move is no change by itself.",
        );
        found.push(note.with_severity(Severity::Info).into());
    }
    found
}

/// The API version in which the object was last deployed, where something records that.
fn applied_version<'a>(input: &ResourceInput<'a>) -> Option<&'a str> {
    let server = input.server();
    let mut own_entries = server.managers.iter().filter(|it| input.applier.wrote(it));
    let versions = [
        input.pair.previous.as_ref().map(|it| it.id.api_version),
        server.last_applied.map(|it| it.field("apiVersion").text()),
        own_entries.next_back().map(|it| it.api_version),
    ];
    versions.into_iter().flatten().find(|it| !it.is_empty())
}

fn how_to_get_a_schema(catalog: Catalog<'_>, id: &Identity<'_>) -> String {
    if let Some(other) = catalog.siblings(id.group(), id.kind).next() {
        return format!(
            "{} has a schema. Use that version if the cluster no longer serves this one.",
            other.api_version
        );
    }
    "Give its CRD, or the cluster's OpenAPI v3, in `schemas`.".into()
}
