//! The one built-in kind that a group serves in two versions with different fields: the autoscaler. Server-side apply
//! converts an object to the version in which each manager wrote, so this needs to be true only to where values go.

use crate::model::schema::builtin::*;
use crate::model::schema::{Type, TypeId};
use crate::model::value::{Arena, Editor, Value, sorted_map};

type Convert = fn(&mut Editor<'_>);

/// The other version of a kind.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub api_version: &'static str,
    type_id: TypeId,
    there: Convert,
    back: Convert,
}

impl Conversion {
    pub fn of(ty: Type<'_>) -> Option<Self> {
        let (api_version, type_id, there, back): (_, _, Convert, Convert) = match ty.origin() {
            AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER => (
                "autoscaling/v1",
                AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER,
                autoscaler_to_v1,
                autoscaler_to_v2,
            ),
            AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER => (
                "autoscaling/v2",
                AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER,
                autoscaler_to_v2,
                autoscaler_to_v1,
            ),
            _ => return None,
        };
        Some(Self {
            api_version,
            type_id,
            there,
            back,
        })
    }

    pub fn ty<'a>(self) -> Type<'a> {
        Type::builtin(self.type_id)
    }

    pub fn convert<'a>(self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        edited(arena, object, self.there)
    }

    pub fn convert_back<'a>(self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        edited(arena, object, self.back)
    }
}

fn edited<'a>(arena: &'a Arena, object: Value<'a>, convert: Convert) -> Value<'a> {
    let mut object = Editor::new(arena, object);
    convert(&mut object);
    object.value
}

/// Where v1 carries what it has no field for. Values go in and out as they are, since they are only compared.
pub const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";
const CPU_TARGET: &str = "spec.targetCPUUtilizationPercentage";

fn annotate<'a>(object: &mut Editor<'a>, key: &'a str, value: Value<'a>) {
    let value = Some(value).filter(|value| !value.is_zero());
    let annotations = object
        .at("metadata.annotations")
        .with_option(object.arena, key, value);
    object.set(
        "metadata.annotations",
        if annotations.is_zero() {
            Value::Null
        } else {
            annotations
        },
    );
}

fn autoscaler_to_v1(autoscaler: &mut Editor<'_>) {
    let (arena, metrics) = (autoscaler.arena, autoscaler.at("spec.metrics"));
    let cpu_target = |metric: &Value<'_>| {
        metric
            .at("resource.target.averageUtilization")
            .as_int()
            .filter(|_| metric.at("resource.name").text() == "cpu")
    };
    let others = metrics.map_items(arena, |_, metric| {
        cpu_target(&metric)
            .is_none()
            .then(|| retyped(arena, metric))
    });
    autoscaler.set(
        CPU_TARGET,
        metrics
            .items()
            .iter()
            .find_map(cpu_target)
            .map_or(Value::Null, Value::Int),
    );
    annotate(autoscaler, METRICS, others);
    annotate(autoscaler, BEHAVIOR, autoscaler.at("spec.behavior"));
    autoscaler.remove("spec.metrics");
    autoscaler.remove("spec.behavior");
}

/// v1 has no type for a metric's target, so it is told again from the amount that is given.
fn retyped<'a>(arena: &'a Arena, metric: Value<'a>) -> Value<'a> {
    metric.map_entries(arena, |kind, source| {
        let mut source = Editor::new(arena, source);
        source.within("target", |target| {
            let (name, amounts): (_, &[_]) = match kind {
                "resource" | "containerResource" if target.has("averageUtilization") => {
                    ("Utilization", &["averageUtilization", "averageValue"])
                }
                "external" if target.has("value") => ("Value", &["value", "averageValue"]),
                "object" if !target.has("averageValue") => ("Value", &["value"]),
                "object" => ("AverageValue", &["value", "averageValue"]),
                _ => ("AverageValue", &["averageValue"]),
            };
            target.value = target.value.map_entries(arena, |key, amount| {
                amounts.contains(&key).then_some(amount)
            });
            target.set("type", name);
        });
        Some(source.value)
    })
}

fn autoscaler_to_v2(autoscaler: &mut Editor<'_>) {
    let (arena, annotations) = (autoscaler.arena, autoscaler.at("metadata.annotations"));
    let mut metrics = match annotations.field(METRICS) {
        text @ Value::Str(_) => vec![text],
        others => others.items().to_vec(),
    };
    if autoscaler.has(CPU_TARGET) {
        let target = sorted_map(
            arena,
            &[
                ("type", "Utilization".into()),
                ("averageUtilization", autoscaler.at(CPU_TARGET)),
            ],
        );
        let resource = sorted_map(arena, &[("name", "cpu".into()), ("target", target)]);
        metrics.push(sorted_map(
            arena,
            &[("type", "Resource".into()), ("resource", resource)],
        ));
    }
    autoscaler.set(
        "spec.metrics",
        if metrics.is_empty() {
            Value::Null
        } else {
            Value::list(arena, metrics)
        },
    );
    autoscaler.set("spec.behavior", annotations.field(BEHAVIOR));
    autoscaler.remove(CPU_TARGET);
    annotate(autoscaler, METRICS, Value::Null);
    annotate(autoscaler, BEHAVIOR, Value::Null);
}

/// The server converts what pruning left to the other version, and brings back whole each value that is still there.
/// That is any part of v2's `behavior`, which is one annotation in v1, and always v1's metrics, which have a default.
pub fn undo_pruning<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    merged: Value<'a>,
    pruned: Value<'a>,
) -> Value<'a> {
    let mut pruned = Editor::new(arena, pruned);
    if ty.origin() == AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER {
        pruned.set(CPU_TARGET, merged.at(CPU_TARGET));
        annotate(
            &mut pruned,
            METRICS,
            merged.at("metadata.annotations").field(METRICS),
        );
    } else {
        pruned.within("spec.behavior", |behavior| {
            behavior.value = merged.at("spec.behavior")
        });
    }
    pruned.value
}
