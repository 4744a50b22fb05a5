//! Fields of features that are off by default. The server drops them unless live has them already.

use super::super::Subject;
use crate::schema::TypeId;
use crate::schema::builtin::*;
use crate::value::Editor;

/// A field that the server drops, and the feature gate that would keep it.
#[derive(Debug, Clone)]
pub struct Gated {
    pub gate: &'static str,
    /// Dotted.
    pub path: String,
}

const GATED: [(TypeId, &str, &str); 3] = [
    (APPS_V1_STATEFUL_SET, "spec.updateStrategy.rollingUpdate.maxUnavailable", "MaxUnavailableStatefulSet"),
    (AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER, "spec.behavior.scaleUp.tolerance", "HPAConfigurableTolerance"),
    (AUTOSCALING_V2_HORIZONTAL_POD_AUTOSCALER, "spec.behavior.scaleDown.tolerance", "HPAConfigurableTolerance"),
];

pub fn drop_gated<'a>(subject: &Subject<'a>, object: &mut Editor<'a>, dropped: &mut Vec<Gated>) {
    for (_, path, gate) in GATED.into_iter().filter(|(kind, ..)| *kind == subject.ty.origin()) {
        let in_use = subject.live.is_some_and(|live| !live.at(path).is_null());
        if object.has(path) && !in_use && subject.feature_gates.get(gate) != Some(&true) {
            object.remove(path);
            dropped.push(Gated { gate, path: path.into() });
        }
    }
}
