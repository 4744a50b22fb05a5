//! Finds the range of a stored object's field in the manifest's text.

use super::resource_input::ResourceInput;
use crate::model::path::{Id, Side, Step};
use crate::model::value::Value;
use crate::report::Range;

/// Follows a path into the manifest as far as it goes there.
pub fn range_in_manifest<'a>(input: &ResourceInput<'a>, path: &[Step<'a>]) -> Option<Range> {
    let manifest = &input.pair.manifest;
    if !manifest.origin.is_text() {
        return None;
    }
    let mut ty = input.server().ty;
    let mut value = manifest.value;
    let mut path_in_manifest = Vec::with_capacity(path.len());
    for &step in path {
        let step = match step {
            Step::Field("data") if is_in_string_data(value, path) => Step::Field("stringData"),
            Step::Field(_) => step,
            Step::Item { .. } => {
                let position = ty
                    .position(input.server().arena, value.items(), step)
                    .or_else(|| position_by_merge_key(value, step));
                let Some(position) = position else { break };
                Step::item(Id::Position, position)
            }
        };
        ty = ty.child(step);
        value = step.child(value, Side::Next).unwrap_or(Value::Null);
        path_in_manifest.push(step);
    }
    manifest.origin.range(&path_in_manifest)
}

/// A Secret's `data` may have been written as `stringData`.
fn is_in_string_data(manifest: Value<'_>, path: &[Step<'_>]) -> bool {
    if let [_, Step::Field(key), ..] = path
        && manifest.field("stringData").get(key).is_some()
    {
        return true;
    }
    manifest.get("data").is_none()
}

/// The index of an item that a step names by client-side apply's merge key, which may be only a
/// part of the item's identity.
fn position_by_merge_key(list: Value<'_>, step: Step<'_>) -> Option<usize> {
    let Step::Item {
        id: Id::Key(key),
        next: Some(position),
        ..
    } = step
    else {
        return None;
    };
    let item = list.items().get(position)?;
    let mut key_fields = key.entries().iter();
    let has_key = key_fields.all(|(name, value)| item.get(name) == Some(*value));
    has_key.then_some(position)
}
