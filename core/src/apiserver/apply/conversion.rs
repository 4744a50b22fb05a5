//! The one built-in kind that a group serves in two versions with different fields: the
//! autoscaler. Server-side apply converts an object to the version in which each manager wrote, so
//! this needs to be true only to where values go. See `pkg/apis/autoscaling/v1/conversion.go`.

use crate::apiserver::Request;
use crate::apiserver::default::cpu_metric;
use crate::model::managed_fields::Manager;
use crate::model::schema::Type;
use crate::model::schema::builtin::{
    AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER, AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER,
};
use crate::model::value::{Arena, Editor, Value};

/// These are where v1 carries what it has no field for. The server writes JSON text there, but here
/// values go in and out as they are, since they are only compared.
pub const METRICS_ANNOTATION: &str = "autoscaling.alpha.kubernetes.io/metrics";
const BEHAVIOR_ANNOTATION: &str = "autoscaling.alpha.kubernetes.io/behavior";
const CPU_TARGET: &str = "spec.targetCPUUtilizationPercentage";

/// The way from a manifest's version to the other version of its kind.
#[derive(Clone, Copy)]
pub enum Conversion {
    AutoscalerToV1,
    AutoscalerToV2,
}

impl Conversion {
    pub fn of(ty: Type<'_>) -> Option<Self> {
        match ty.origin() {
            AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER => Some(Self::AutoscalerToV1),
            AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER => Some(Self::AutoscalerToV2),
            _ => None,
        }
    }

    /// Whether a manager wrote in the other version.
    pub fn was_used_by(self, manager: &Manager<'_>) -> bool {
        match self {
            Self::AutoscalerToV1 => manager.api_version == "autoscaling/v1",
            Self::AutoscalerToV2 => manager.api_version == "autoscaling/v2",
        }
    }

    /// The type of the other version, given that of the manifest's.
    pub fn ty(self, from: Type<'_>) -> Type<'_> {
        from.with_id(match self {
            Self::AutoscalerToV1 => AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER,
            Self::AutoscalerToV2 => AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER,
        })
    }

    pub fn convert<'a>(self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        let mut object = Editor::new(arena, object);
        match self {
            Self::AutoscalerToV1 => autoscaler_to_v1(&mut object),
            Self::AutoscalerToV2 => autoscaler_to_v2(&mut object),
        }
        object.value
    }

    pub fn convert_back<'a>(self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        match self {
            Self::AutoscalerToV1 => Self::AutoscalerToV2.convert(arena, object),
            Self::AutoscalerToV2 => Self::AutoscalerToV1.convert(arena, object),
        }
    }
}

/// Whether an autoscaler can be converted exactly: v1 has a field for all that it holds.
pub fn converts_exactly(arena: &Arena, ty: Type<'_>, autoscaler: Value<'_>) -> bool {
    let Some(conversion) = Conversion::of(ty) else {
        return false;
    };
    let converted = conversion.convert(arena, autoscaler);
    [autoscaler, converted].iter().all(|version| {
        let annotations = version.at("metadata.annotations");
        annotations.get(METRICS_ANNOTATION).is_none()
            && annotations.get(BEHAVIOR_ANNOTATION).is_none()
    })
}

/// Sets an annotation, or removes it if the value is null or empty.
fn annotate<'a>(object: &mut Editor<'a>, key: &'a str, value: Value<'a>) {
    let annotations = object.at("metadata.annotations");
    let annotations = if value.is_zero() {
        annotations.without(object.arena, key)
    } else {
        annotations.with(object.arena, key, value)
    };
    object.set_unless_empty("metadata.annotations", annotations);
}

fn autoscaler_to_v1(autoscaler: &mut Editor<'_>) {
    let (arena, metrics) = (autoscaler.arena, autoscaler.at("spec.metrics"));
    autoscaler.remove(CPU_TARGET);
    let others = metrics.map_items(arena, |_, metric| {
        let utilization = metric.at("resource.target.averageUtilization");
        if metric.at("resource.name").text() == "cpu" && utilization.as_int().is_some() {
            autoscaler.default(CPU_TARGET, utilization);
            None
        } else {
            Some(with_inferred_target_type(arena, metric))
        }
    });
    match others.items() {
        [text @ Value::Str(_)] => annotate(autoscaler, METRICS_ANNOTATION, *text),
        _ => annotate(autoscaler, METRICS_ANNOTATION, others),
    }
    annotate(
        autoscaler,
        BEHAVIOR_ANNOTATION,
        autoscaler.at("spec.behavior"),
    );
    autoscaler.remove("spec.metrics");
    autoscaler.remove("spec.behavior");
}

/// v1 has no type for a metric's target, so that is told again from the amount that is given.
fn with_inferred_target_type<'a>(arena: &'a Arena, metric: Value<'a>) -> Value<'a> {
    metric.map_entries(arena, |source_name, source| {
        let mut source = Editor::new(arena, source);
        source.within("target", |target| {
            let (target_type, amounts): (_, &[_]) = match source_name {
                "resource" | "containerResource" if target.has("averageUtilization") => {
                    ("Utilization", &["averageUtilization", "averageValue"])
                }
                "external" if target.has("value") => ("Value", &["value", "averageValue"]),
                "object" if !target.has("averageValue") => ("Value", &["value"]),
                "object" => ("AverageValue", &["value", "averageValue"]),
                _ => ("AverageValue", &["averageValue"]),
            };
            let if_carried = |key, amount| {
                if amounts.contains(&key) {
                    Some(amount)
                } else {
                    None
                }
            };
            target.value = target.value.map_entries(arena, if_carried);
            target.set("type", target_type);
        });
        Some(source.value)
    })
}

fn autoscaler_to_v2(autoscaler: &mut Editor<'_>) {
    let (arena, annotations) = (autoscaler.arena, autoscaler.at("metadata.annotations"));
    // The text that a real server wrote stands for all the metrics in it.
    let mut metrics = match annotations.field(METRICS_ANNOTATION) {
        text @ Value::Str(_) => vec![text],
        others => others.items().to_vec(),
    };
    if autoscaler.has(CPU_TARGET) {
        metrics.push(cpu_metric(arena, autoscaler.at(CPU_TARGET)));
    }
    autoscaler.set_unless_empty("spec.metrics", Value::list(arena, metrics));
    autoscaler.set("spec.behavior", annotations.field(BEHAVIOR_ANNOTATION));
    autoscaler.remove(CPU_TARGET);
    annotate(autoscaler, METRICS_ANNOTATION, Value::Null);
    annotate(autoscaler, BEHAVIOR_ANNOTATION, Value::Null);
}

/// The server converts what pruning left to the other version, and brings back whole each value
/// that is still there. That is any part of v2's `behavior`, which is one annotation in v1, and
/// always the metrics, which get a default on the way from v1. See
/// `addBackOwnedItems`.
pub fn undo_pruning<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    merged: Value<'a>,
    pruned: Value<'a>,
) -> Value<'a> {
    let mut pruned = Editor::new(arena, pruned);
    if ty.origin() == AUTOSCALING_V1_HORIZONTAL_POD_AUTOSCALER {
        let metrics = merged.at("metadata.annotations").field(METRICS_ANNOTATION);
        pruned.set(CPU_TARGET, merged.at(CPU_TARGET));
        annotate(&mut pruned, METRICS_ANNOTATION, metrics);
    } else {
        pruned.set("spec.metrics", merged.at("spec.metrics"));
        if pruned.has("spec.behavior") {
            pruned.set("spec.behavior", merged.at("spec.behavior"));
        }
    }
    pruned.value
}

/// Whether the applier's `behavior` goes whole, because all that anyone still owns of it is the
/// bare field. An empty one does not come back from v1, so it counts as given up. The managers'
/// fields must be those of v2. See `addBackDanglingItems`.
pub fn loses_behavior(request: &Request<'_>, managers: &[Manager<'_>]) -> bool {
    let mut was_owned = false;
    for manager in managers {
        let Some(owned) = manager
            .fields
            .field("spec")
            .and_then(|spec| spec.field("behavior"))
        else {
            continue;
        };
        if manager.is_applier(request.field_manager) {
            was_owned = true;
        } else if !owned.is_leaf() {
            return false;
        }
    }
    let sent = request.manifest.at("spec.behavior").entries();
    was_owned && sent.iter().all(|(_, rules)| rules.is_null())
}
