use kubedelta::Report;
use kubedelta::render::{self, Format};
use serde_json::{Value, json};

pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

pub fn resource(name: &str, status: &str, more: Value) -> Value {
    let base = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": name,
        "status": status, "method": "offline", "apply": "server", "fieldManager": "helm",
        "changes": [], "ignored": [], "unmanaged": [], "conflicts": [], "diagnostics": [],
    });
    merged(base, more)
}

pub fn replace(path: &str, before: impl Into<Value>, after: impl Into<Value>) -> Value {
    let (before, after) = (before.into(), after.into());
    json!({
        "op": "replace",
        "path": path,
        "pointer": "",
        "before": before,
        "after": after,
        "cause": "manifest",
        "owners": [],
    })
}

pub fn modified(name: &str, changes: &[Value]) -> Value {
    resource(name, "modified", json!({"changes": changes}))
}

pub fn report(resources: &[Value]) -> Report {
    let ok = !json!(resources)
        .to_string()
        .contains(r#""severity":"error""#);
    let changed = !ok
        || resources
            .iter()
            .any(|resource| resource["status"] != "unchanged");
    let report = json!({
        "formatVersion": 1,
        "ok": ok,
        "changed": changed,
        "resources": resources,
        "diagnostics": [],
    });
    Report::from_json(&report.to_string()).unwrap()
}

pub fn show(resources: &[Value], format: Format, options: Value) -> String {
    render::report(
        &report(resources),
        format,
        &render::Options::from_value(options).unwrap(),
    )
    .unwrap()
}

pub fn text(resources: &[Value]) -> String {
    show(resources, Format::Text, Value::Null)
}

pub fn diagnostic(code: &str, severity: &str, message: &str) -> Value {
    json!({"code": code, "severity": severity, "message": message})
}

#[track_caller]
pub fn assert_in_order(shown: &str, parts: &[&str]) {
    let mut rest = shown;
    for part in parts {
        assert!(
            rest.contains(part),
            "{part:?} is missing or too early in {shown}"
        );
        rest = rest.split_once(part).unwrap().1;
    }
}
