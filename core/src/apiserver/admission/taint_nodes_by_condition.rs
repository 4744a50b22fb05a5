//! `TaintNodesByCondition`: a new node takes no pods until it is ready.

use super::NOT_READY;
use crate::model::value::{Editor, Value};

pub fn admit(node: &mut Editor<'_>) {
    const TAINT: Value<'static> = Value::map(&[
        ("effect", Value::Str("NoSchedule")),
        ("key", Value::Str(NOT_READY)),
    ]);
    let is_tainted = node.at("spec.taints").items().iter().any(|taint| {
        taint.field("key").text() == NOT_READY && taint.field("effect").text() == "NoSchedule"
    });
    if !is_tainted {
        node.append_once("spec.taints", TAINT);
    }
}
