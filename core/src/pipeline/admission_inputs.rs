//! Admission reads some kinds of objects as they are stored. The manifest of one is not that: live
//! may have labels from elsewhere, and the manifest may change nothing.

use super::pair::{Paired, Setups};
use super::predict::predict;
use super::resource_input::ResourceInput;
use super::{DiffContext, ignore};
use crate::model::schema::TypeTable;
use crate::model::value::Arena;
use crate::model::{ADMISSION_GROUP, ClusterState};

/// Puts the prediction in place of the manifest, for each such object that the deploy updates.
pub fn predict_into<'a>(
    state: &mut ClusterState<'a>,
    arena: &'a Arena,
    context: DiffContext<'a>,
    setups: &'a Setups<'a>,
    paired: &'a Paired<'a>,
) {
    // These predictions need no other object. Neither an empty state nor the table of a kind with
    // a schema owns any memory, so the arena need not drop them.
    let no_state = &*arena.alloc(ClusterState::default());
    let param_kinds = state.param_kinds();
    for pair in paired.pairs.iter().filter(|pair| !pair.failed) {
        let id = pair.manifest.id;
        let is_read = match (id.group(), id.kind) {
            ("", "Namespace" | "LimitRange" | "ResourceQuota")
            | ("scheduling.k8s.io", "PriorityClass")
            | ("node.k8s.io", "RuntimeClass")
            | ("storage.k8s.io", "StorageClass")
            | ("networking.k8s.io", "IngressClass") => true,
            // A release has many, and only a pod reads one.
            ("", "ServiceAccount") => !paired.given_state.lists.is_empty(),
            (ADMISSION_GROUP, _) => true,
            other => param_kinds.contains(&other),
        };
        if !is_read || context.catalog.type_of(id.api_version, id.kind).is_none() {
            continue;
        }
        let Some(before) = state.before(id.key()).object() else {
            continue;
        };
        let types = arena.alloc(TypeTable::new());
        let mut input = ResourceInput::new(arena, context, no_state, setups.of(pair), types, pair);
        // Where only the given state has the object, the deploy meets that copy.
        let mut given = pair.live.iter().chain(pair.previous.as_deref());
        if !given.any(|it| it.value.same(before)) {
            input = input.with_live(before);
        }
        let predicted = predict(&input);
        let versions = input.labelled_versions();
        let rules = context
            .settings
            .rules_for(input.setup.config, &id, &versions);
        let (filtered, _) = ignore::filter(&input, &predicted, &rules, &|| false);
        let mut after = before;
        if predicted.plan.writes() && predicted.live != Some(filtered.written) {
            after = filtered.written;
            for path in ["metadata.creationTimestamp", "metadata.uid"] {
                let kept = Some(before.at(path)).filter(|it| !it.is_null());
                after = after.with_path(arena, path, kept);
            }
        }
        state.set_prediction(id.key(), after);
    }
}
