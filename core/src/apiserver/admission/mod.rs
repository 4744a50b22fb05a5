//! The admission plugins that are on by default. Each file has one, under its upstream name. A plugin
//! that needs an object which the state does not show changes nothing and denies nothing.

mod default_ingress_class;
mod default_storage_class;
mod default_toleration_seconds;
mod limit_ranger;
mod lookup;
mod mutating_admission_policy;
mod namespace_lifecycle;
mod persistent_volume_claim_resize;
mod plugin;
mod pod_security;
mod policy;
mod priority;
mod resource_quota;
mod review;
mod runtime_class;
mod service_account;
mod storage_object_in_use_protection;
mod taint_nodes_by_condition;
mod validating_admission_policy;
mod webhook;

use self::plugin::Plugin;
pub use self::pod_security::{Level, Standard};
use self::policy::Phase;
pub use self::resource_quota::Charge;
pub use self::review::{Review, allow_for_mutation};
use super::{ApiServer, Request};
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value};

const NOT_READY: &str = "node.kubernetes.io/not-ready";

/// The mutating phase, in the order of `AllOrderedPlugins`. `object` is null for a deletion.
pub fn admit<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    object: &mut Editor<'a>,
    review: &mut Review<'a>,
) {
    let plugin = &mut Plugin {
        server,
        request,
        review,
    };
    namespace_lifecycle::admit(plugin);
    if !object.value.is_null() {
        admit_by_kind(plugin, object);
    }
    if !server.state.shows_dynamic_admission() {
        return plugin
            .review
            .ends_unknown("the admission policies and webhooks");
    }
    if !object.value.is_null() {
        mutating_admission_policy::admit(plugin, object, admit_by_kind);
    }
    webhook::note_matches(plugin, Phase::Mutating, object.value);
}

fn admit_by_kind<'a>(plugin: &mut Plugin<'_, 'a>, object: &mut Editor<'a>) {
    let kind = plugin.server.ty.origin();
    match kind {
        CORE_V1_POD => {
            limit_ranger::admit(plugin, object);
            service_account::admit(plugin, object);
            priority::admit(plugin, object);
            default_toleration_seconds::admit(object, plugin.server.live);
            runtime_class::admit(plugin, object);
        }
        CORE_V1_NODE if plugin.is_creation() => taint_nodes_by_condition::admit(object),
        CORE_V1_PERSISTENT_VOLUME_CLAIM => default_storage_class::admit(plugin, object),
        NETWORKING_V1_INGRESS => default_ingress_class::admit(plugin, object),
        _ => {}
    }
    if plugin.is_creation() {
        storage_object_in_use_protection::admit(kind, object);
    }
}

/// The validating phase, which sees an object as it would be stored, once validation has passed it.
/// The built-in plugins come first, then policies, webhooks and quotas. `object` is null for a
/// deletion.
pub fn validate<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    object: Value<'a>,
    review: &mut Review<'a>,
) {
    let object = match server.ty.origin() {
        CORE_V1_POD => service_account::with_token_volume_named(server.arena, object),
        _ => object,
    };
    let earlier = review.findings.len();
    let plugin = &mut Plugin {
        server,
        request,
        review,
    };
    if !object.is_null() {
        validate_by_kind(plugin, object);
    }
    if server.state.shows_dynamic_admission() {
        validating_admission_policy::validate(plugin, object);
        webhook::note_matches(plugin, Phase::Validating, object);
    }
    if !object.is_null() {
        resource_quota::validate(plugin, object);
    }
    if let Some(mutator) = review.unknown_mutator {
        for finding in review.findings.iter_mut().skip(earlier) {
            allow_for_mutation(finding, mutator);
        }
    }
}

fn validate_by_kind<'a>(plugin: &mut Plugin<'_, 'a>, object: Value<'a>) {
    match plugin.server.ty.origin() {
        CORE_V1_POD => limit_ranger::validate_pod(plugin, object),
        CORE_V1_PERSISTENT_VOLUME_CLAIM => {
            limit_ranger::validate_claim(plugin, object);
            persistent_volume_claim_resize::validate(plugin, object);
        }
        CORE_V1_NAMESPACE => pod_security::validate_namespace(plugin, object),
        SCHEDULING_V1_PRIORITY_CLASS => priority::validate_class(plugin, object),
        _ => {}
    }
    pod_security::validate(plugin, object);
}
