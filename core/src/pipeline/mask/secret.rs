//! What of a Secret is secret.

use super::masks::Hider;
use crate::model::Identity;
use crate::model::schema::{Type, builtin};
use crate::model::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    /// Kubernetes' own. All is hidden but what is known to be harmless, since a misspelt or
    /// misplaced `data` holds secrets too.
    BuiltIn,
    /// Another group's kind of the same name, in which only `data` and `stringData` are hidden.
    Namesake,
}

impl SecretKind {
    pub fn of(id: &Identity<'_>) -> Option<Self> {
        let is_spelt_right = id.kind.eq_ignore_ascii_case("secret");
        if id.group().contains('.') {
            return is_spelt_right.then_some(Self::Namesake);
        }
        let has_one_typo =
            (5..=8).contains(&id.kind.len()) && strsim::osa_distance(id.kind.trim(), "Secret") <= 1;
        (is_spelt_right || has_one_typo).then_some(Self::BuiltIn)
    }

    pub(super) fn hide<'a>(
        self,
        hider: &mut Hider<'_, 'a>,
        secret: Value<'a>,
        other: Value<'a>,
    ) -> Value<'a> {
        secret.map_entries(hider.arena, |key, value| {
            Some(match (key, value) {
                (_, Value::Null) => value,
                ("data" | "stringData", _) => hider.hide_values(value, other.get(key)),
                _ if self == Self::Namesake => value,
                ("apiVersion" | "kind" | "type", Value::Str(_)) => value,
                ("immutable", Value::Bool(_)) => value,
                ("metadata", Value::Map(_)) => hide_misplaced(hider, value, other.field(key)),
                _ => hider.hide(value, other.get(key)),
            })
        })
    }
}

/// Hides what does not belong in metadata, such as data that is indented too far.
fn hide_misplaced<'a>(
    hider: &mut Hider<'_, 'a>,
    metadata: Value<'a>,
    other: Value<'a>,
) -> Value<'a> {
    let arena = hider.arena;
    let object_meta = Type::builtin(builtin::META_V1_OBJECT_META);
    metadata.map_entries(arena, |field, value| {
        let fits = match field {
            "labels" | "annotations" => value.is_map(),
            "finalizers" => value.is_list() && value.items().iter().all(|it| it.as_str().is_some()),
            "ownerReferences" | "managedFields" => value.is_list(),
            _ => !value.is_map() && !value.is_list(),
        };
        if object_meta.declared(field).is_none() || !(fits || value.is_zero()) {
            return Some(hider.hide(value, other.get(field)));
        }
        if !matches!(field, "labels" | "annotations") {
            return Some(value);
        }
        Some(value.map_entries(arena, |key, text| {
            if text.is_map() || text.is_list() {
                return Some(hider.hide(text, other.field(field).get(key)));
            }
            Some(text)
        }))
    })
}
