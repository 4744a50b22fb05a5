//! Input that is stale, cut off or damaged must not pass for proof that nothing changes.

mod cut_off;
mod properties;
mod replies;
mod stale;
mod written;

use kubedelta::{Code, Diagnostic, Report};
use serde_json::{Value, json};

use crate::support::*;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// An object as a server returns it, with one manager called `ci`.
fn served(object: &Value, operation: &str, fields: Value) -> Value {
    let mut live = object.clone();
    let metadata = &mut live["metadata"];
    metadata["uid"] = "5d1c".into();
    metadata["resourceVersion"] = "70".into();
    metadata["creationTimestamp"] = "2026-01-01T00:00:00Z".into();
    metadata["managedFields"] = json!([{
        "manager": "ci", "operation": operation, "apiVersion": object["apiVersion"],
        "time": "2026-01-01T00:00:00Z", "fieldsType": "FieldsV1", "fieldsV1": fields,
    }]);
    live
}

/// The same after a client-side apply.
fn served_client_side(manifest: &Value, mut fields: Value) -> Value {
    fields["f:metadata"]["f:annotations"] = json!({".": {}, format!("f:{LAST_APPLIED}"): {}});
    served(&applied(manifest), "Update", fields)
}

fn server_side() -> Value {
    json!({"apply": "server", "fieldManager": "ci"})
}

fn binding(users: &[&str]) -> Value {
    let group = "rbac.authorization.k8s.io";
    let subject = |name| json!({"apiGroup": group, "kind": "User", "name": name});
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "RoleBinding",
        "metadata": {"name": "admins", "namespace": "shop"},
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "admin"},
        "subjects": Vec::from_iter(users.iter().map(subject)),
    })
}

/// The diagnostics that cast doubt on the input.
fn doubts(report: &Report) -> Vec<&Diagnostic> {
    let codes = [
        Code::UnreadableInput,
        Code::DryRunUnreadable,
        Code::RemovalsUnknown,
    ];
    codes
        .iter()
        .flat_map(|code| all_with(report, *code))
        .collect()
}
