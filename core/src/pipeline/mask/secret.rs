//! What of a Secret is secret.

use super::hider::Hider;
use crate::model::Identity;
use crate::model::schema::{Type, builtin};
use crate::model::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    /// Kubernetes' own. All is hidden but what is known to be harmless, since a misspelt or
    /// misplaced `data` holds secrets too.
    BuiltIn,
    /// A kind such as ClusterSecret, or a part of an object that says `kind: Secret`. Only `data`
    /// and `stringData` are hidden.
    Lookalike,
}

impl SecretKind {
    pub fn of(id: &Identity<'_>) -> Option<Self> {
        let kind = id.kind.trim();
        if id.group().contains('.') {
            return (kind.ends_with("Secret") || kind == "secret").then_some(Self::Lookalike);
        }
        // One typo leaves one end or the other as it is.
        let has_one_typo = (5..=8).contains(&kind.len())
            && (kind.starts_with("Sec") || kind.ends_with("et"))
            && strsim::osa_distance(kind, "Secret") <= 1;
        (has_one_typo || kind.eq_ignore_ascii_case("secret")).then_some(Self::BuiltIn)
    }

    /// The kind of a map inside another object, such as a template's `objects`. A reference to a
    /// Secret has no data, so nothing of it is hidden.
    pub fn of_part(value: Value<'_>) -> Option<Self> {
        if !value.field("kind").text().eq_ignore_ascii_case("secret") {
            return None;
        }
        let is_whole = value.field("apiVersion").text() == "v1" && value.field("metadata").is_map();
        Some(if is_whole {
            Self::BuiltIn
        } else {
            Self::Lookalike
        })
    }

    pub fn hide<'a>(self, hider: Hider<'a>, secret: Value<'a>, other: Value<'a>) -> Value<'a> {
        secret.map_entries(hider.arena, |key, value| {
            let is_data =
                key.eq_ignore_ascii_case("data") || key.eq_ignore_ascii_case("stringData");
            Some(match (key, value) {
                _ if self == Self::BuiltIn && !is_valid_key(key) => return None,
                (_, Value::Null) => value,
                _ if is_data => hide_data(hider, value, other.get(key)),
                _ if self == Self::Lookalike => value,
                ("apiVersion" | "kind" | "type", Value::Str(_)) => value,
                ("immutable", Value::Bool(_)) => value,
                ("metadata", Value::Map(_)) => hide_misplaced(hider, value, other.field(key)),
                _ => hider.hide(value, other.get(key)),
            })
        })
    }
}

/// Whether a Secret may have this key. In `{password:x}` a missing space makes the value part of it.
pub fn is_valid_key(key: &str) -> bool {
    key.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

pub fn hide_data<'a>(hider: Hider<'a>, data: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
    if data.entries().iter().all(|(key, _)| is_valid_key(key)) {
        hider.hide_values(data, other)
    } else {
        hider.hide(data, other)
    }
}

/// Hides what does not belong in metadata, such as data that is indented too far.
fn hide_misplaced<'a>(hider: Hider<'a>, metadata: Value<'a>, other: Value<'a>) -> Value<'a> {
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
            return is_valid_key(field).then(|| hider.hide(value, other.get(field)));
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
