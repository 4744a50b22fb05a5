//! `DefaultTolerationSeconds`: a pod stays on a failed node for five minutes, unless it says
//! otherwise.

use super::NOT_READY;
use crate::model::value::{Editor, Value, sorted_map};

const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

pub fn admit<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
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
