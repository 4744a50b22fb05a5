//! `Priority`: a pod gets the priority of its class, or of the cluster's default class.

use super::plugin::Plugin;
use crate::model::value::{Editor, Value};
use crate::model::{Lookup, ObjectKey};

const PRIORITY_CLASS: (&str, &str) = ("scheduling.k8s.io", "PriorityClass");
const CLASSES: &str = "the PriorityClasses";
const PREEMPTS: Value<'static> = Value::Str("PreemptLowerPriority");

pub fn admit<'a>(plugin: &mut Plugin<'_, 'a>, pod: &mut Editor<'a>) {
    if let Some(live) = plugin.server.live {
        pod.default("spec.priority", live.at("spec.priority"));
        pod.default("spec.preemptionPolicy", live.at("spec.preemptionPolicy"));
        return;
    }
    let name = pod.text("spec.priorityClassName");
    let mut key = ObjectKey::cluster_scoped(PRIORITY_CLASS, name);
    let of_class = |class: Value<'a>| {
        let policy = class.get("preemptionPolicy").unwrap_or(PREEMPTS);
        (class.get("value").unwrap_or(0.into()), policy)
    };
    let (priority, policy) = match name {
        "system-cluster-critical" => (2_000_000_000.into(), PREEMPTS),
        "system-node-critical" => (2_000_001_000.into(), PREEMPTS),
        "" => {
            let classes = plugin.find_all(PRIORITY_CLASS, "", CLASSES);
            match global_default(&classes.objects) {
                Some((default, class)) => {
                    key = default;
                    pod.set("spec.priorityClassName", default.name);
                    of_class(class)
                }
                None if classes.is_whole => (0.into(), PREEMPTS),
                None => {
                    pod.default("spec.priority", 0);
                    pod.default("spec.preemptionPolicy", PREEMPTS);
                    return;
                }
            }
        }
        _ => match plugin.find(key, CLASSES) {
            Lookup::Live(class) | Lookup::Deployed(class) => of_class(class),
            Lookup::Unknown => (Value::Unknown, Value::Unknown),
            Lookup::Absent => {
                plugin.deny(
                    key,
                    plugin.root(pod.value).at("spec.priorityClassName"),
                    format!("names the PriorityClass {name}, which does not exist"),
                    "Check its name, or create it first.",
                );
                (Value::Unknown, Value::Unknown)
            }
        },
    };
    for (path, value) in [
        ("spec.priority", priority),
        ("spec.preemptionPolicy", policy),
    ] {
        if pod.has(path) && !value.is_unknown() && pod.at(path) != value {
            plugin.deny(
                key,
                plugin.root(pod.value).at(path),
                format!("must be {}, which is what admission sets", value.to_text()),
                "Remove the field, and name a PriorityClass in priorityClassName.",
            );
        }
        pod.default(path, value);
    }
}

/// Only one class may be the default. See `validatePriorityClass`.
pub fn validate_class<'a>(plugin: &mut Plugin<'_, 'a>, class: Value<'a>) {
    if !class.field("globalDefault").is_true() {
        return;
    }
    let classes = plugin.find_all(PRIORITY_CLASS, "", CLASSES);
    if let Some((other, _)) = global_default(&classes.objects)
        && other.name != plugin.request.id.name
    {
        plugin.deny(
            other,
            plugin.root(class).field("globalDefault"),
            format!(
                "must not be true, because {} is the default already",
                other.name
            ),
            "Unset globalDefault in the other class first.",
        );
    }
}

/// If a race has left several defaults, the lowest counts. See `getDefaultPriorityClass`.
fn global_default<'a>(
    classes: &[(ObjectKey<'a>, Value<'a>)],
) -> Option<(ObjectKey<'a>, Value<'a>)> {
    let defaults = (classes.iter().copied()).filter(|it| it.1.field("globalDefault").is_true());
    defaults.min_by_key(|it| it.1.field("value").as_int().unwrap_or(0))
}
