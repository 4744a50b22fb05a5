//! `NamespaceLifecycle`: nothing is written to a namespace that does not exist.

use crate::apiserver::{ApiServer, Operation, Request};
use crate::model::Lookup;
use crate::report::{Code, Diagnostic};

pub fn admit<'a>(server: &ApiServer<'a>, request: &Request<'a>) -> Option<Diagnostic> {
    let namespace = request.id.namespace;
    let is_deletion = matches!(request.operation, Operation::Delete);
    if is_deletion || server.state.namespace(namespace) != Lookup::Absent {
        return None;
    }
    Some(Diagnostic::new(
        Code::DeployRefused,
        format!("the namespace {namespace} does not exist, and this deploy does not create it"),
        "Check its name, create it, or add it to the manifests.",
    ))
}
