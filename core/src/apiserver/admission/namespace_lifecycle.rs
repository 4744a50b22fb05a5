//! `NamespaceLifecycle`: nothing is written to a namespace that does not exist, nothing is created
//! in one that is being deleted, and the system's namespaces stay.

use super::plugin::Plugin;
use crate::apiserver::Operation;
use crate::model::schema::builtin::CORE_V1_NAMESPACE;
use crate::model::{Lookup, ObjectKey};
use crate::report::{Code, Diagnostic};

const IMMORTAL: [&str; 3] = ["default", "kube-system", "kube-public"];

pub fn admit(plugin: &mut Plugin<'_, '_>) {
    let (server, id) = (plugin.server, plugin.request.id);
    let namespace = id.namespace;
    let denial = if let Operation::Delete = plugin.request.operation {
        if server.ty.origin() != CORE_V1_NAMESPACE || !IMMORTAL.contains(&id.name) {
            return;
        }
        Diagnostic::new(
            Code::AdmissionDenied,
            format!("the server never deletes the namespace {}", id.name),
            "Keep its manifest, or tell the deployer not to prune it.",
        )
    } else if namespace.is_empty() {
        return;
    } else if server.state.namespace(namespace) == Lookup::Absent {
        Diagnostic::new(
            Code::DeployRefused,
            format!("the namespace {namespace} does not exist, and this deploy does not create it"),
            "Check its name, create it, or add it to the manifests.",
        )
    } else if plugin.is_creation() && is_terminating(plugin) {
        Diagnostic::new(
            Code::DeployRefused,
            format!(
                "the namespace {namespace} is being terminated, so nothing can be created in it"
            ),
            "Wait until it is gone, and create it again. Its status says what it is waiting for.",
        )
    } else {
        return;
    };
    plugin.review.add(denial);
}

fn is_terminating(plugin: &Plugin<'_, '_>) -> bool {
    let key = ObjectKey::namespace(plugin.request.id.namespace);
    let namespace = plugin.server.state.before(key).object().unwrap_or_default();
    namespace.at("status.phase").text() == "Terminating"
        || !namespace.at("metadata.deletionTimestamp").is_null()
}
