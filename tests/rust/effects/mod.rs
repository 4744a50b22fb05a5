//! Effects. `tests/server/test_effects.py` has the real controllers judge them too.

mod access;
mod dangling;
mod definitions;
mod endpoints;
mod exposure;
mod gate;
mod network_policies;
mod references;
mod renames;
mod saved_copies;
mod storage;
mod workloads;

use kubedelta::{Deploy, Report};
use serde_json::{Value, json};

use crate::support::differ;

/// The report on going from one revision to the next.
fn upgrade_with(options: Value, previous: &[Value], desired: &[Value]) -> Report {
    // A deploy needs a manifest, even where all that it does is prune.
    let anchor = object("v1", "ConfigMap", "anchor", json!({}));
    let [previous, desired] =
        [previous, desired].map(|objects| json!([objects, std::slice::from_ref(&anchor)].concat()));
    differ(options).diff_deploy(&Deploy::new(&desired).with_previous(&previous))
}

#[track_caller]
fn upgrade(previous: &[Value], desired: &[Value]) -> Vec<String> {
    let report = upgrade_with(json!({}), previous, desired);
    assert!(report.ok, "{report:#?}");
    effects(&report)
}

/// As [`upgrade`], beside the other objects of a cluster.
#[track_caller]
fn upgrade_in(state: &[Value], previous: &[Value], desired: &[Value]) -> Report {
    let anchor = [object("v1", "ConfigMap", "anchor", json!({}))];
    let [previous, desired] = [previous, desired].map(|it| json!([it, &anchor].concat()));
    let state = json!(state);
    let deploy = Deploy::new(&desired)
        .with_previous(&previous)
        .with_cluster_state(&state);
    let report = differ(json!({})).diff_deploy(&deploy);
    assert!(report.ok, "{report:#?}");
    report
}

/// A typed list, which proves that no other object of its kind exists.
fn list(api_version: &str, kind: &str, items: &[Value]) -> Value {
    json!({"apiVersion": api_version, "kind": format!("{kind}List"), "items": items})
}

fn with_code(code: &str, mut lines: Vec<String>) -> Vec<String> {
    lines.retain(|line| line.contains(&format!(" {code}: ")));
    lines
}

/// The unchecked topics that close a gate on a code.
fn open_topics(report: &Report, code: &str) -> Vec<String> {
    let gaps = report
        .unchecked
        .iter()
        .filter(|it| it.codes.contains(&code.parse().unwrap()));
    gaps.map(|it| it.topic.to_string()).collect()
}

/// Each effect as `name code: message`.
fn effects(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for resource in &report.resources {
        for effect in &resource.effects {
            lines.push(format!(
                "{} {}: {}",
                resource.name, effect.code, effect.message
            ));
        }
    }
    lines
}

fn object(api_version: &str, kind: &str, name: &str, mut rest: Value) -> Value {
    rest["apiVersion"] = api_version.into();
    rest["kind"] = kind.into();
    rest["metadata"]["name"] = name.into();
    rest["metadata"]["namespace"] = "shop".into();
    rest
}

/// A workload of the group `apps` named `web`, with more fields in its spec and its pod's spec.
fn workload(kind: &str, mut spec: Value, mut pod: Value) -> Value {
    if pod["containers"].is_null() {
        pod["containers"] = json!([{}]);
    }
    let container = pod["containers"][0].as_object_mut().unwrap();
    container.entry("name").or_insert("app".into());
    container.entry("image").or_insert("app:1".into());
    let labels = json!({"app": "web"});
    spec["selector"] = json!({"matchLabels": labels});
    spec["template"] = json!({"metadata": {"labels": labels}, "spec": pod});
    object("apps/v1", kind, "web", json!({"spec": spec}))
}

const NONE: [&str; 0] = [];
