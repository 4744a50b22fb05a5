//! `Priority`: a pod gets the priority of its class. Only the classes that every cluster has are
//! known.

use crate::model::value::{Editor, Value};

pub fn admit<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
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
        pod.default("spec.priority", Value::Unknown);
        pod.default("spec.preemptionPolicy", Value::Unknown);
    }
}
