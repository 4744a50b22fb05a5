//! The admission plugins that are on by default. Each file has one, under its upstream name.

mod default_toleration_seconds;
mod namespace_lifecycle;
mod priority;
mod review;
mod storage_object_in_use_protection;
mod taint_nodes_by_condition;

pub use self::review::Review;
use super::{ApiServer, Request};
use crate::model::schema::builtin::{CORE_V1_NODE, CORE_V1_POD};
use crate::model::value::{Editor, Value};

const NOT_READY: &str = "node.kubernetes.io/not-ready";

/// The mutating phase, in the order of `AllOrderedPlugins`. `object` is null for a deletion.
pub fn admit<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    object: &mut Editor<'a>,
    review: &mut Review<'a>,
) {
    if let Some(denial) = namespace_lifecycle::admit(server, request) {
        review.add(denial);
    }
    if !object.value.is_null() {
        admit_by_kind(server, object);
    }
}

fn admit_by_kind<'a>(server: &ApiServer<'a>, object: &mut Editor<'a>) {
    match (server.ty.origin(), server.live) {
        (CORE_V1_POD, live) => {
            priority::admit(object, live);
            default_toleration_seconds::admit(object, live);
        }
        (CORE_V1_NODE, None) => taint_nodes_by_condition::admit(object),
        (kind, None) => storage_object_in_use_protection::admit(kind, object),
        (_, Some(_)) => {}
    }
}

/// The validating phase, which sees an object as it would be stored, once validation has passed it.
/// The built-in plugins come first, then policies, webhooks and quotas. `object` is null for a
/// deletion.
pub fn validate<'a>(
    _server: &ApiServer<'a>,
    _request: &Request<'a>,
    _object: Value<'a>,
    _review: &mut Review<'a>,
) {
}
