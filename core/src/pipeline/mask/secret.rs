//! What of a Secret is secret.

use super::masks::Hider;
use crate::model::Identity;
use crate::model::bytes::decode_bytes;
use crate::model::managed_fields::LAST_APPLIED;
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

    /// Hides more of `partly_masked`, which is `object` under the user's own masks.
    pub(super) fn hide<'a>(
        self,
        hider: &mut Hider<'_, 'a>,
        object: Value<'a>,
        partly_masked: Value<'a>,
        other: Value<'a>,
    ) -> Value<'a> {
        let masked = partly_masked.map_entries(hider.arena, |key, value| {
            let (real, theirs) = (object.field(key), other.get(key));
            Some(match (key, value) {
                (_, Value::Null) => value,
                ("data" | "stringData", _) => hider.hide_values(real, theirs),
                _ if self == Self::Namesake => value,
                ("apiVersion" | "kind" | "type", Value::Str(_)) => value,
                ("immutable", Value::Bool(_)) => value,
                ("metadata", _) => hide_misplaced(hider, value, other.field(key)),
                _ => hider.hide(real, theirs),
            })
        });
        let data = [
            object.field("data"),
            object.field("stringData"),
            other.field("data"),
            other.field("stringData"),
        ];
        hide_copies(hider, masked, other, &data)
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
        if object_meta.declared(field).is_none() {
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

/// Tools keep copies of an object, or of one of the values in its `data` maps, in annotations.
pub(super) fn hide_copies<'a>(
    hider: &mut Hider<'_, 'a>,
    object: Value<'a>,
    other: Value<'a>,
    data: &[Value<'a>],
) -> Value<'a> {
    let annotations = object.at("metadata.annotations");
    let masked = annotations.map_entries(hider.arena, |key, value| {
        let text = value.text();
        let mut secrets = data.iter().flat_map(|map| map.entries());
        if key == LAST_APPLIED
            || looks_like_a_manifest(text)
            || secrets.any(|(_, secret)| quotes(text, secret.text()))
        {
            return Some(hider.hide(value, other.at("metadata.annotations").get(key)));
        }
        Some(value)
    });
    if masked.same(annotations) {
        return object;
    }
    object.with_path(hider.arena, "metadata.annotations", Some(masked))
}

fn looks_like_a_manifest(text: &str) -> bool {
    let is_document = text.trim_start().starts_with('{') || text.contains('\n');
    let has_key = |key| text.contains(&format!("\"{key}\"")) || text.contains(&format!("\n{key}:"));
    is_document
        && ["data", "stringData", "apiVersion"]
            .into_iter()
            .any(has_key)
}

/// Whether a text holds a secret, as it is or decoded, or is a long part of one.
fn quotes(text: &str, secret: &str) -> bool {
    // Shorter ones may match by chance.
    const SHORTEST_SECRET: usize = 8;
    const SHORTEST_PART: usize = 32;

    let text = text.as_bytes();
    if text.len() < SHORTEST_SECRET {
        return false;
    }
    let contains = |whole: &[u8], part: &[u8]| memchr::memmem::find(whole, part).is_some();
    let overlaps = |secret: &[u8]| {
        (secret.len() >= SHORTEST_SECRET && contains(text, secret))
            || (text.len() >= SHORTEST_PART && contains(secret, text))
    };
    overlaps(secret.as_bytes())
        || decode_bytes(secret).is_some_and(|decoded| overlaps(decoded.trim_ascii()))
}
