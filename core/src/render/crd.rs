//! A CustomResourceDefinition without its prose, so that what changes in its API stands out.

use foldhash::HashMap;
use serde_json::Value;

use super::line::{Line, Tone};
use super::values;
use crate::report::{Cause, Change, Resource};

/// A schema that takes more lines than this is shown with only the names of its properties.
const WHOLE_SCHEMA_LINES: usize = 12;

/// Which part of a CRD a node is. A property may be named `description` too, and a default value
/// may have such a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CrdPart {
    Root,
    /// Part of `spec`, above the schemas.
    Spec,
    Schema,
    /// The `properties` of a schema.
    Properties,
    /// The list under `allOf`, `anyOf` or `oneOf`.
    Alternatives,
    Description,
    Other,
}

impl CrdPart {
    fn at(pointer: &str) -> Self {
        pointer.split('/').skip(1).fold(Self::Root, Self::child)
    }

    fn child(self, key: &str) -> Self {
        match (self, key) {
            (Self::Spec | Self::Schema, "description") => Self::Description,
            (Self::Spec, "openAPIV3Schema") => Self::Schema,
            (Self::Root, "spec") | (Self::Spec, _) => Self::Spec,
            (Self::Schema, "properties") => Self::Properties,
            (Self::Schema, "allOf" | "anyOf" | "oneOf") => Self::Alternatives,
            (Self::Schema, "items" | "additionalProperties" | "not") => Self::Schema,
            (Self::Properties | Self::Alternatives, _) => Self::Schema,
            _ => Self::Other,
        }
    }
}

pub(super) fn is_crd(resource: &Resource) -> bool {
    resource.kind == "CustomResourceDefinition"
        && resource.api_version.starts_with("apiextensions.k8s.io/")
}

pub(super) fn is_description(change: &Change) -> bool {
    CrdPart::at(&change.pointer) == CrdPart::Description
}

/// A schema has no references, so one Go type that changes shows in every place that uses it. For
/// each change and its lines, this gives how many later ones are the same change to a property of
/// the same name under a parent of the same name, or `None` for those later ones.
pub(super) fn repeats(changes: &[(&Change, Vec<Line>)]) -> Vec<Option<usize>> {
    let mut repeats = Vec::with_capacity(changes.len());
    let mut firsts: HashMap<(Vec<&str>, &[Line]), usize> = HashMap::default();
    for (position, (change, lines)) in changes.iter().enumerate() {
        let ending = change.pointer.rsplit('/').take(3).collect();
        let is_foldable =
            change.cause == Cause::Manifest && change.pointer.contains("/properties/");
        let first = if is_foldable {
            *firsts.entry((ending, lines)).or_insert(position)
        } else {
            position
        };
        repeats.push((first == position).then_some(0));
        if first < position
            && let Some(Some(number)) = repeats.get_mut(first)
        {
            *number += 1;
        }
    }
    repeats
}

/// A part of a CRD that is added or removed, without its descriptions.
pub(super) fn outline(tone: Tone, value: &Value, pointer: &str) -> Vec<Line> {
    let mut value = value.clone();
    shorten(&mut value, CrdPart::at(pointer), false);
    let lines = values::whole(tone, &value);
    if lines.len() <= WHOLE_SCHEMA_LINES {
        return lines;
    }
    shorten(&mut value, CrdPart::at(pointer), true);
    values::whole(tone, &value)
}

fn shorten(value: &mut Value, part: CrdPart, only_names: bool) {
    match value {
        Value::Object(properties) if only_names && part == CrdPart::Properties => {
            let names: Vec<&str> = properties.keys().map(String::as_str).collect();
            *value = format!("({})", names.join(", ")).into();
        }
        Value::Object(fields) => {
            if part.child("description") == CrdPart::Description {
                fields.remove("description");
            }
            for (key, field) in fields {
                shorten(field, part.child(key), only_names);
            }
        }
        Value::Array(items) => {
            for item in items {
                shorten(item, part.child(""), only_names);
            }
        }
        _ => {}
    }
}
