//! What of a Secret is secret.

use super::Hider;
use crate::ownership::LAST_APPLIED;
use crate::predict::decode_bytes;
use crate::read::Identity;
use crate::schema::{Type, builtin};
use crate::value::Value;

#[derive(Clone, Copy)]
pub enum Extent {
    /// All but what is known to be harmless, since a misspelt or misplaced `data` holds secrets too.
    AllButNames,
    /// `data` and `stringData`, for another group's kind of the same name.
    Data,
}

impl Extent {
    pub fn of(id: &Identity<'_>) -> Option<Self> {
        let extent = if id.group().contains('.') {
            Self::Data
        } else {
            Self::AllButNames
        };
        let is_misspelt =
            || !id.group().contains('.') && strsim::osa_distance(id.kind.trim(), "Secret") <= 1;
        (id.kind.eq_ignore_ascii_case("secret")
            || ((5..=8).contains(&id.kind.len()) && is_misspelt()))
        .then_some(extent)
    }

    /// Masks `partly`, which is `object` with other masks on it already.
    pub(super) fn hide<'a>(
        self,
        hider: &mut Hider<'_, 'a>,
        (object, partly): (Value<'a>, Value<'a>),
        other: Value<'a>,
    ) -> Value<'a> {
        let (arena, object_meta) = (hider.arena, Type::builtin(builtin::META_V1_OBJECT_META));
        let masked = partly.map_entries(arena, |key, value| {
            let (real, theirs) = (object.field(key), other.get(key));
            Some(match (self, key, value) {
                (_, _, Value::Null) => value,
                (_, "data" | "stringData", _) => hider.hide_within(real, theirs, false),
                (Self::Data, ..)
                | (_, "apiVersion" | "kind" | "type", Value::Str(_))
                | (_, "immutable", Value::Bool(_)) => value,
                (_, "metadata", _) => value.map_entries(arena, |key, child| {
                    let theirs = theirs.and_then(|theirs| theirs.get(key));
                    Some(match key {
                        "labels" | "annotations" if child.is_map() => {
                            child.map_entries(arena, |key, text| {
                                let is_nested = text.is_map() || text.is_list();
                                Some(if is_nested {
                                    hider.hide(text, theirs.and_then(|theirs| theirs.get(key)))
                                } else {
                                    text
                                })
                            })
                        }
                        _ if object_meta.declared(key).is_some() => child,
                        _ => hider.hide(child, theirs),
                    })
                }),
                _ => hider.hide(real, theirs),
            })
        });
        let data =
            [object, other].map(|version| ["data", "stringData"].map(|key| version.field(key)));
        hide_copies(hider, masked, other, data.as_flattened())
    }
}

/// Tools keep copies of an object, or of one of its values, in annotations.
pub(super) fn hide_copies<'a>(
    hider: &mut Hider<'_, 'a>,
    object: Value<'a>,
    other: Value<'a>,
    data: &[Value<'a>],
) -> Value<'a> {
    let annotations = object.at("metadata.annotations");
    let masked = annotations.map_entries(hider.arena, |key, value| {
        let text = value.text();
        let has_key = |name| {
            [format!("\"{name}\""), format!("\n{name}:")]
                .iter()
                .any(|spelt| text.contains(spelt))
        };
        let is_document = text.trim_start().starts_with('{') || text.contains('\n');
        let is_copy = key == LAST_APPLIED
            || (is_document
                && ["data", "stringData", "apiVersion"]
                    .into_iter()
                    .any(has_key));
        let theirs = other.at("metadata.annotations").get(key);
        Some(
            if is_copy
                || data
                    .iter()
                    .flat_map(|map| map.entries())
                    .any(|(_, secret)| quotes(text, secret.text()))
            {
                hider.hide(value, theirs)
            } else {
                value
            },
        )
    });
    if masked.same(annotations) {
        object
    } else {
        object.with_path(hider.arena, "metadata.annotations", Some(masked))
    }
}

/// Whether a text holds a value, as it is or decoded, or is a long part of one. Short ones may match by chance.
fn quotes(text: &str, value: &str) -> bool {
    let within = |part: &[u8], whole: &[u8], least| {
        part.len() >= least && memchr::memmem::find(whole, part).is_some()
    };
    let overlaps =
        |bytes: &[u8]| within(bytes, text.as_bytes(), 8) || within(text.as_bytes(), bytes, 32);
    text.len() >= 8
        && (overlaps(value.as_bytes())
            || decode_bytes(value).is_some_and(|bytes| overlaps(bytes.trim_ascii())))
}
