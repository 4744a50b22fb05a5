//! The mutating admission plugins that are on by default, as far as they read no other object.
//! Each function is named for its plugin, under `plugin/pkg/admission`.

use super::allocate::PLACEHOLDER;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Editor, Value, sorted_map};

const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

pub fn admit<'a>(kind: TypeId, object: &mut Editor<'a>, live: Option<Value<'a>>) {
    if kind == CORE_V1_POD {
        priority(object, live);
        default_toleration_seconds(object, live);
    }
    if live.is_none() {
        taint_nodes_by_condition(kind, object);
        storage_object_in_use_protection(kind, object);
    }
}

/// A pod gets the priority of its class. Only the classes that every cluster has are known.
fn priority<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
    if let Some(live) = live {
        pod.default("spec.priority", live.at("spec.priority"));
        pod.default("spec.preemptionPolicy", live.at("spec.preemptionPolicy"));
        return;
    }
    let known_priority = match pod.text("spec.priorityClassName") {
        "" => Some(0),
        "system-cluster-critical" => Some(2_000_000_000),
        "system-node-critical" => Some(2_000_001_000),
        _ => None,
    };
    if let Some(priority) = known_priority {
        pod.default("spec.priority", priority);
        pod.default("spec.preemptionPolicy", "PreemptLowerPriority");
    } else {
        pod.default("spec.priority", PLACEHOLDER);
        pod.default("spec.preemptionPolicy", PLACEHOLDER);
    }
}

/// A pod stays on a failed node for five minutes, unless it says otherwise.
fn default_toleration_seconds<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
    for taint in [NOT_READY, UNREACHABLE] {
        // A live pod that lacks the toleration shows that the plugin is off.
        let is_plugin_on = live.is_none_or(|live| tolerates(live, taint));
        if is_plugin_on && !tolerates(pod.value, taint) {
            let toleration = [
                ("effect", "NoExecute".into()),
                ("key", taint.into()),
                ("operator", "Exists".into()),
                ("tolerationSeconds", 300.into()),
            ];
            pod.append_once("spec.tolerations", sorted_map(pod.arena, &toleration));
        }
    }
}

fn tolerates(pod: Value<'_>, taint: &str) -> bool {
    pod.at("spec.tolerations").items().iter().any(|toleration| {
        [taint, ""].contains(&toleration.field("key").text())
            && ["NoExecute", ""].contains(&toleration.field("effect").text())
    })
}

/// A new node takes no pods until it is ready.
fn taint_nodes_by_condition(kind: TypeId, node: &mut Editor<'_>) {
    const TAINT: Value<'static> = Value::Map(&[
        ("effect", Value::Str("NoSchedule")),
        ("key", Value::Str(NOT_READY)),
    ]);
    if kind != CORE_V1_NODE {
        return;
    }
    let is_tainted = node.at("spec.taints").items().iter().any(|taint| {
        taint.field("key").text() == NOT_READY && taint.field("effect").text() == "NoSchedule"
    });
    if !is_tainted {
        node.append_once("spec.taints", TAINT);
    }
}

/// New storage objects get a finalizer, so that they outlast what uses them.
fn storage_object_in_use_protection(kind: TypeId, object: &mut Editor<'_>) {
    let finalizer = match kind {
        CORE_V1_PERSISTENT_VOLUME => "kubernetes.io/pv-protection",
        CORE_V1_PERSISTENT_VOLUME_CLAIM => "kubernetes.io/pvc-protection",
        STORAGE_V1_VOLUME_ATTRIBUTES_CLASS => "kubernetes.io/vac-protection",
        _ => return,
    };
    object.append_once("metadata.finalizers", finalizer.into());
}
