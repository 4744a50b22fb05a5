//! What the server and kubectl write on an object for their own use. None of it is ever a change.

use crate::model::managed_fields::LAST_APPLIED;
use crate::model::value::{Arena, Value};

pub const DAEMON_SET_GENERATION: &str = "deprecated.daemonset.template.generation";

/// An object without its status and bookkeeping, in the namespace that the request names. That
/// namespace is empty for a cluster-scoped object. See
/// `EnsureObjectNamespaceMatchesRequestNamespace`.
pub fn without_bookkeeping<'a>(
    arena: &'a Arena,
    object: Value<'a>,
    namespace: &'a str,
) -> Value<'a> {
    let metadata = object.field("metadata");
    let metadata = metadata.map_entries(arena, |key, value| match key {
        "managedFields" | "resourceVersion" | "generation" | "uid" | "creationTimestamp"
        | "selfLink" => None,
        "annotations" => {
            let rest = value
                .without(arena, LAST_APPLIED)
                .without(arena, DAEMON_SET_GENERATION);
            let is_empty = rest.is_null() || rest.is_empty_map();
            if is_empty { None } else { Some(rest) }
        }
        _ => Some(value),
    });
    let metadata = if namespace.is_empty() {
        metadata.without(arena, "namespace")
    } else {
        metadata.with(arena, "namespace", namespace.into())
    };
    object.map_entries(arena, |key, value| match key {
        "status" => None,
        "metadata" => Some(metadata),
        _ => Some(value),
    })
}
