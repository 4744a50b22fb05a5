//! `RuntimeClass`: a new pod gets the overhead, node selector and tolerations of its class.

use super::plugin::Plugin;
use crate::model::quantity::nanos;
use crate::model::value::{Editor, Value, zip};
use crate::model::{Lookup, ObjectKey};

const RUNTIME_CLASS: (&str, &str) = ("node.k8s.io", "RuntimeClass");

pub fn admit<'a>(plugin: &mut Plugin<'_, 'a>, pod: &mut Editor<'a>) {
    if !plugin.is_creation() {
        return;
    }
    let name = pod.at("spec.runtimeClassName").as_str();
    let key = ObjectKey::cluster_scoped(RUNTIME_CLASS, name.unwrap_or(""));
    let spec = || plugin.root(pod.value).field("spec");
    let (class, spec) = match name {
        None if !pod.has("spec.overhead") => return,
        None => (Value::Null, spec()),
        Some(name) => match (spec(), plugin.find(key, "the RuntimeClasses")) {
            (spec, Lookup::Live(class) | Lookup::Deployed(class)) => (class, spec),
            (_, Lookup::Unknown) => return,
            (spec, Lookup::Absent) => {
                let predicate = format!("names the RuntimeClass {name}, which does not exist");
                let help = "Check its name, or create it first.";
                return plugin.deny(key, spec.field("runtimeClassName"), predicate, help);
            }
        },
    };

    let overhead = class.at("overhead.podFixed");
    let differs = |(_, given, fixed): (_, Option<Value<'a>>, Option<Value<'a>>)| {
        given.and_then(nanos) != fixed.and_then(nanos)
    };
    let given = pod.at("spec.overhead");
    if !given.is_zero() && zip(given, overhead).any(differs) {
        let predicate = "must be the overhead that the pod's RuntimeClass defines".into();
        let help = "Remove the field. Admission sets it.";
        plugin.deny(key, spec.field("overhead"), predicate, help);
    } else if !overhead.is_zero() {
        pod.set("spec.overhead", overhead);
    }

    let scheduling = class.field("scheduling");
    for &(label, value) in scheduling.field("nodeSelector").entries() {
        let own = spec.field("nodeSelector").field(label);
        if !own.value.is_null() && own.value != value {
            let predicate = format!("conflicts with the RuntimeClass {}", key.name);
            let help = "Remove it, or give it the value that the class has.";
            plugin.deny(key, own, predicate, help);
        }
        pod.default_entry("spec.nodeSelector", label, value);
    }
    if !scheduling.is_null() {
        let lists = [pod.at("spec.tolerations"), scheduling.field("tolerations")];
        let merged = without_covered(&lists.map(Value::items).concat());
        pod.set_unless_empty("spec.tolerations", Value::list(pod.arena, merged));
    }
}

/// Leaves out each toleration that another one covers. See `MergeTolerations`.
fn without_covered<'a>(tolerations: &[Value<'a>]) -> Vec<Value<'a>> {
    let mut kept: Vec<Value<'a>> = Vec::new();
    for (at, &toleration) in tolerations.iter().enumerate() {
        let mut later = tolerations.iter().skip(at + 1);
        let is_covered = kept.iter().any(|it| covers(*it, toleration))
            || later.any(|it| *it != toleration && covers(*it, toleration));
        if !is_covered {
            kept.push(toleration);
        }
    }
    kept
}

/// See `isSuperset`.
fn covers(wide: Value<'_>, narrow: Value<'_>) -> bool {
    let is_same = |field| wide.field(field).text() == narrow.field(field).text();
    let takes_any_value = wide.field("operator").text() == "Exists";
    let seconds = |it: Value<'_>| it.field("tolerationSeconds").as_int().unwrap_or(i64::MAX);
    let effect = wide.field("effect").text();
    wide == narrow
        || ((is_same("key") || (wide.field("key").is_zero() && takes_any_value))
            && (is_same("effect") || effect.is_empty())
            && (effect != "NoExecute" || seconds(wide) >= seconds(narrow))
            && (takes_any_value
                || (narrow.field("operator").text() == "Equal" && is_same("value"))))
}
