//! The admission plugins that are on by default. Each file has one, under its upstream name.

mod default_toleration_seconds;
mod namespace_lifecycle;
mod priority;
mod storage_object_in_use_protection;
mod taint_nodes_by_condition;

use super::{ApiServer, Request};
use crate::model::schema::builtin::{CORE_V1_NODE, CORE_V1_POD};
use crate::model::value::Editor;
use crate::report::Diagnostic;

const NOT_READY: &str = "node.kubernetes.io/not-ready";

/// The mutating phase, which returns its denials. `object` is null for a deletion.
pub fn admit<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    object: &mut Editor<'a>,
) -> Vec<Diagnostic> {
    let denials = Vec::from_iter(namespace_lifecycle::admit(server, request));
    if object.value.is_null() {
        return denials;
    }
    match (server.ty.origin(), server.live) {
        (CORE_V1_POD, live) => {
            priority::admit(object, live);
            default_toleration_seconds::admit(object, live);
        }
        (CORE_V1_NODE, None) => taint_nodes_by_condition::admit(object),
        (kind, None) => storage_object_in_use_protection::admit(kind, object),
        (_, Some(_)) => {}
    }
    denials
}
