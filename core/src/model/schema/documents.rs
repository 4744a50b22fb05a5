//! The kinds that a CRD or a cluster's OpenAPI v3 document defines.

use super::compile::{Compiler, builtin_name};
use super::constraints::Constraints;
use super::{Kind, TypeTable, flag};
use crate::model::value::Value;

const GVK: &str = "x-kubernetes-group-version-kind";

pub fn is_crd(object: Value<'_>) -> bool {
    object.field("kind").text() == "CustomResourceDefinition"
        && object.field("apiVersion").text() == "apiextensions.k8s.io/v1"
}

/// The group and the kind that a CRD defines.
pub fn defined_kind(crd: Value<'_>) -> (&str, &str) {
    let spec = crd.field("spec");
    (spec.field("group").text(), spec.at("names.kind").text())
}

/// Adds the kinds of a CRD among the manifests. Its rules for values are much of the work, so they
/// are compiled only if some object `is_validated` by them.
pub fn add_manifest_crd(table: &mut TypeTable, crd: Value<'_>, is_validated: bool) {
    // A CRD that is malformed is reported as the manifest that it is.
    add_crd(table, crd, is_validated).ok();
}

/// Adds a document's kinds to a table, or says why it cannot.
pub fn add_document(table: &mut TypeTable, document: Value<'_>) -> Result<(), String> {
    if is_crd(document) {
        return add_crd(table, document, true);
    }
    if document.at("components.schemas").is_map() {
        add_openapi(table, document);
        return Ok(());
    }
    // A group with no kinds of its own, such as /openapi/v3/version.
    if document.field("openapi").text().starts_with('3') {
        return Ok(());
    }
    if document.get("swagger").is_some() {
        return Err("this is OpenAPI v2; fetch the documents under /openapi/v3 instead".into());
    }
    Err("this is neither an apiextensions.k8s.io/v1 CustomResourceDefinition nor OpenAPI v3".into())
}

fn add_crd(table: &mut TypeTable, crd: Value<'_>, is_validated: bool) -> Result<(), String> {
    let spec = crd.field("spec");
    for required in ["group", "names.kind", "versions"] {
        if spec.at(required).is_zero() {
            let name = crd.at("metadata.name").text();
            return Err(format!("the CRD {name} has no spec.{required}"));
        }
    }
    let mut compiler = Compiler::new(table, Value::Null);
    let mut storage_version = None;
    let mut other_versions = Vec::new();
    for version in spec.field("versions").items() {
        let schema = version.at("schema.openAPIV3Schema");
        if !schema.is_map() {
            continue;
        }
        let mut flags = flag::FROM_CRD;
        if version.at("subresources.status").is_null() {
            flags |= flag::WRITES_STATUS;
        }
        if spec.at("conversion.strategy").text() != "Webhook" {
            flags |= flag::NO_CONVERSION;
        }
        let type_id = compiler.custom_resource(schema, flags);
        if version.field("storage").is_true() {
            storage_version = Some(type_id);
        } else {
            other_versions.push(type_id);
        }
        compiler.table.add_kind(Kind {
            api_version: api_version(spec.field("group"), version.field("name")).into(),
            kind: spec.at("names.kind").text().to_owned().into(),
            plural: spec.at("names.plural").text().to_owned().into(),
            namespaced: spec.field("scope").as_str().map(|scope| scope != "Cluster"),
            type_id,
            constraints: is_validated.then(|| Box::new(Constraints::of(schema))),
        });
    }
    // What a conversion webhook does is not known.
    if let Some(storage_version) = storage_version
        && spec.at("conversion.strategy").text() != "Webhook"
    {
        for version in other_versions {
            table.storage_versions.push((version, storage_version));
        }
    }
    Ok(())
}

fn add_openapi(table: &mut TypeTable, document: Value<'_>) {
    let components = document.at("components.schemas");
    let mut compiler = Compiler::new(table, components);
    for &(name, schema) in components.entries() {
        // A schema with several kinds, such as DeleteOptions, is no resource.
        let [gvk] = *schema.field(GVK).items() else {
            continue;
        };
        let kind = gvk.field("kind").text();
        if kind.ends_with("List") && schema.at("properties.items").is_map() {
            continue;
        }
        let endpoint = PatchEndpoint::find(document, gvk);
        let is_go_type = builtin_name(name).is_some()
            || endpoint.is_some_and(|endpoint| endpoint.takes_strategic_patch);
        let type_id = if is_go_type {
            compiler.go_type(name)
        } else if endpoint.is_some_and(|endpoint| !endpoint.has_status) {
            compiler.custom_resource(schema, flag::WRITES_STATUS)
        } else {
            compiler.custom_resource(schema, 0)
        };
        compiler.table.add_kind(Kind {
            api_version: api_version(gvk.field("group"), gvk.field("version")).into(),
            kind: kind.to_owned().into(),
            plural: endpoint.map_or("", |it| it.plural).to_owned().into(),
            namespaced: endpoint.map(|it| it.namespaced),
            type_id,
            constraints: (!is_go_type).then(|| Box::new(Constraints::of(schema))),
        });
    }
}

fn api_version(group: Value<'_>, version: Value<'_>) -> String {
    match group.text() {
        "" => version.text().to_owned(),
        group => format!("{group}/{}", version.text()),
    }
}

/// What the URL at which one object is patched says of its kind.
#[derive(Clone, Copy)]
struct PatchEndpoint<'a> {
    plural: &'a str,
    namespaced: bool,
    /// Only kinds that are Go types do.
    takes_strategic_patch: bool,
    /// Its status is a subresource.
    has_status: bool,
}

impl<'a> PatchEndpoint<'a> {
    fn find(document: Value<'a>, gvk: Value<'a>) -> Option<Self> {
        for &(url, methods) in document.field("paths").entries() {
            let patch = methods.field("patch");
            if let Some(collection) = url.strip_suffix("/{name}")
                && patch.field(GVK) == gvk
            {
                let content_types = patch.at("requestBody.content");
                let strategic = content_types.get("application/strategic-merge-patch+json");
                return Some(Self {
                    plural: collection.rsplit('/').next()?,
                    namespaced: collection.contains("{namespace}"),
                    takes_strategic_patch: strategic.is_some(),
                    has_status: document
                        .field("paths")
                        .get(&format!("{url}/status"))
                        .is_some(),
                });
            }
        }
        None
    }
}
