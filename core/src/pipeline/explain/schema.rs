//! A kind that is not served, a schema that is missing, or a live object in another version than
//! its manifest.

use crate::apiserver::unserved_kind;
use crate::model::schema::Catalog;
use crate::model::{Finding, Identity};
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Code, Diagnostic};

pub fn findings<'a>(input: &ResourceInput<'a>) -> Vec<Finding<'a>> {
    let id = &input.pair.manifest.id;
    let live_version = input.pair.live.as_ref().map(|live| live.id.api_version);
    if input.dry_run.is_none()
        && let Some(unserved) = unserved_kind(input.server(), id, live_version)
    {
        return vec![unserved];
    }
    let mut found = Vec::new();
    if input.dry_run.is_none() && !input.server().has_schema {
        let message = format!(
            "there is no schema for {} {}, so a removal may only be a default",
            id.api_version, id.kind
        );
        let help = how_to_get_a_schema(input.context.catalog, id);
        found.push(Diagnostic::new(Code::MissingSchema, message, help).into());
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
    }
    found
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
