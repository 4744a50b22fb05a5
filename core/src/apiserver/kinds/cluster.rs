//! Small rules of the kinds that describe and configure the cluster itself.

use super::super::decode;
use super::{append, default_entries};
use crate::ALLOCATED;
use crate::model::schema::Type;
use crate::model::schema::builtin::APIEXTENSIONS_V1_JSON_SCHEMA_PROPS;
use crate::model::value::{Editor, Value};

pub fn definition_defaults(spec: &mut Editor<'_>) {
    let kind = spec.text("names.kind");
    if !kind.is_empty() {
        spec.default(
            "names.singular",
            &*spec.arena.alloc_str(&kind.to_ascii_lowercase()),
        );
        spec.default(
            "names.listKind",
            &*spec.arena.alloc_str(&format!("{kind}List")),
        );
    }
    spec.default("conversion.strategy", "None");
}

/// These fields hold a schema or something else, so the table leaves them untyped.
pub fn decode_subschemas(schema: &mut Editor<'_>) {
    for field in ["items", "additionalProperties"] {
        if let subschema @ Value::Map(_) = schema.at(field) {
            schema.set(
                field,
                decode(
                    schema.arena,
                    Type::builtin(APIEXTENSIONS_V1_JSON_SCHEMA_PROPS),
                    subschema,
                    None,
                ),
            );
        }
    }
}

/// A container's default limit is its maximum, and its default request is its default limit or else its minimum.
pub fn limit_defaults(limit: &mut Editor<'_>) {
    if limit.text("type") == "Container" {
        for (field, source) in [
            ("default", "max"),
            ("defaultRequest", "default"),
            ("defaultRequest", "min"),
        ] {
            default_entries(limit, field, limit.at(source));
        }
    }
}

/// `podCIDR` is the first of `podCIDRs`, and wins where they disagree.
pub fn node_defaults(spec: &mut Editor<'_>) {
    let first = spec
        .at("podCIDRs")
        .items()
        .first()
        .copied()
        .unwrap_or_default();
    if spec.has("podCIDR") && spec.at("podCIDR") != first {
        spec.set("podCIDRs", Value::list(spec.arena, [spec.at("podCIDR")]));
    }
    spec.default("podCIDR", first);
}

pub fn prepare_node<'a>(node: &mut Editor<'a>, live: Option<Value<'a>>) {
    const NOT_READY: Value<'static> = Value::Map(&[
        ("effect", Value::Str("NoSchedule")),
        ("key", Value::Str("node.kubernetes.io/not-ready")),
    ]);
    if live.is_none_or(|live| live.at("spec.configSource").is_null()) {
        node.remove("spec.configSource");
    }
    // The admission plugin TaintNodesByCondition.
    let is_not_ready = |taint: &Value<'_>| {
        ["key", "effect"]
            .iter()
            .all(|key| taint.field(key) == NOT_READY.field(key))
    };
    if live.is_none() && !node.at("spec.taints").items().iter().any(is_not_ready) {
        append(node, "spec.taints", NOT_READY);
    }
}

/// The server records who asks, and ignores any later change to the request.
pub fn prepare_signing_request<'a>(request: &mut Editor<'a>, live: Option<Value<'a>>) {
    if let Some(live) = live {
        return request.set("spec", live.field("spec"));
    }
    request.remove("spec.extra");
    for path in ["spec.username", "spec.uid", "spec.groups"] {
        request.set(path, ALLOCATED);
    }
}

/// Of a reference to a Secret, only the name is stored.
pub fn prepare_service_account(account: &mut Editor<'_>) {
    account.each("secrets", |secret| {
        secret.value = secret
            .value
            .map_entries(secret.arena, |key, value| (key == "name").then_some(value));
    });
}

/// `deprecatedTopology` cannot be written through v1, but survives as long as the endpoints stay as they are.
pub fn prepare_endpoint_slice<'a>(slice: &mut Editor<'a>, live: Option<Value<'a>>) {
    if live.is_none_or(|live| live.field("endpoints") != slice.at("endpoints")) {
        slice.each("endpoints", |endpoint| {
            endpoint.remove("deprecatedTopology")
        });
    }
}
