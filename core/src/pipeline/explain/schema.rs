//! A schema that is missing, or a live object in another version than its manifest.

use crate::model::schema::{Catalog, builtin};
use crate::model::{Finding, Identity, nearest};
use crate::pipeline::case::Case;
use crate::report::{Code, Diagnostic};

pub fn findings<'a>(case: &Case<'a>) -> Vec<Finding<'a>> {
    let id = &case.pair.manifest.id;
    let mut found = Vec::new();
    if case.dry_run.is_none() && !case.server().has_schema {
        let message = format!(
            "there is no schema for {} {}, so a removal may only be a default",
            id.api_version, id.kind
        );
        let help = how_to_get_a_schema(case.context.catalog, id);
        found.push(Diagnostic::new(Code::MissingSchema, message, help).into());
    }
    if let Some(live) = &case.pair.live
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
    let served = builtin::KINDS
        .iter()
        .filter(|known| known.api_version == id.api_version && known.resource.is_some());
    match nearest(id.kind, served.map(|known| known.kind)) {
        Some(kind) => format!("Did you mean {kind}?"),
        None => "Give its CRD, or the cluster's OpenAPI v3, as a schema.".into(),
    }
}
