//! The kinds that a CRD or a cluster's OpenAPI v3 document defines.

use super::compile::{Compiler, builtin_name};
use super::{Kind, Table, flag};
use crate::model::value::Value;

const GVK: &str = "x-kubernetes-group-version-kind";

pub fn is_crd(object: Value<'_>) -> bool {
    object.field("kind").text() == "CustomResourceDefinition"
        && object.field("apiVersion").text() == "apiextensions.k8s.io/v1"
}

/// Adds a document's kinds to a table, or says why it cannot.
pub fn add_document(table: &mut Table, document: Value<'_>) -> Result<(), String> {
    if is_crd(document) {
        return add_crd(table, document);
    }
    if document.at("components.schemas").is_map() {
        add_openapi(table, document);
        return Ok(());
    }
    // A group with no kinds of its own, such as /openapi/v3/version.
    if document.field("openapi").text().starts_with('3') {
        return Ok(());
    }
    Err(match document.get("swagger") {
        Some(_) => "this is OpenAPI v2; fetch the documents under /openapi/v3 instead".into(),
        None => {
            "this is neither an apiextensions.k8s.io/v1 CustomResourceDefinition nor OpenAPI v3"
                .into()
        }
    })
}

fn add_crd(table: &mut Table, crd: Value<'_>) -> Result<(), String> {
    let spec = crd.field("spec");
    let required = ["group", "names.kind", "versions"];
    if let Some(missing) = required.iter().find(|path| spec.at(path).is_zero()) {
        return Err(format!(
            "the CRD {} has no spec.{missing}",
            crd.at("metadata.name").text()
        ));
    }
    let mut compiler = Compiler::new(table, Value::Null);
    let (mut storage, mut others) = (None, Vec::new());
    for version in spec.field("versions").items() {
        let schema = version.at("schema.openAPIV3Schema");
        if !schema.is_map() {
            continue;
        }
        let type_id = compiler.custom_resource(schema, flag::FROM_CRD);
        if version.field("storage").is_true() {
            storage = Some(type_id);
        } else {
            others.push(type_id);
        }
        compiler.table().add_kind(Kind {
            api_version: format!(
                "{}/{}",
                spec.field("group").text(),
                version.field("name").text()
            )
            .into(),
            kind: spec.at("names.kind").text().to_owned().into(),
            plural: spec.at("names.plural").text().to_owned().into(),
            namespaced: spec.field("scope").as_str().map(|scope| scope != "Cluster"),
            type_id,
        });
    }
    // What a conversion webhook does is not known.
    if let Some(storage) = storage.filter(|_| spec.at("conversion.strategy").text() != "Webhook") {
        table
            .storage_versions
            .extend(others.into_iter().map(|version| (version, storage)));
    }
    Ok(())
}

fn add_openapi(table: &mut Table, document: Value<'_>) {
    let components = document.at("components.schemas");
    let mut compiler = Compiler::new(table, components);
    for &(name, schema) in components.entries() {
        let [gvk] = *schema.field(GVK).items() else {
            continue;
        };
        let (group, version, kind) = (
            gvk.field("group").text(),
            gvk.field("version").text(),
            gvk.field("kind").text(),
        );
        if kind.ends_with("List") && schema.at("properties.items").is_map() {
            continue;
        }
        let endpoint = document
            .field("paths")
            .entries()
            .iter()
            .find_map(|(url, methods)| {
                let patch = methods.field("patch");
                Some((url.strip_suffix("/{name}")?, patch)).filter(|_| patch.field(GVK) == gvk)
            });
        // Only kinds that are Go types take strategic merge patches.
        let takes_strategic_patch = endpoint.is_some_and(|(_, patch)| {
            patch
                .at("requestBody.content")
                .get("application/strategic-merge-patch+json")
                .is_some()
        });
        let type_id = if takes_strategic_patch || builtin_name(name).is_some() {
            compiler.go_type(name)
        } else {
            compiler.custom_resource(schema, 0)
        };
        compiler.table().add_kind(Kind {
            api_version: if group.is_empty() {
                version.to_owned()
            } else {
                format!("{group}/{version}")
            }
            .into(),
            kind: kind.to_owned().into(),
            plural: endpoint
                .and_then(|(url, _)| url.rsplit('/').next())
                .unwrap_or_default()
                .to_owned()
                .into(),
            namespaced: endpoint.map(|(url, _)| url.contains("{namespace}")),
            type_id,
        });
    }
}
