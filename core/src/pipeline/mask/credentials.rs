//! Hides the credentials of an object that is no Secret, by their names and by their content.

use std::ops::Range;

use foldhash::HashSet;

use super::commands::takes_password;
use super::encoded::any_decoded;
use super::hider::Hider;
use super::known::KnownValues;
use super::names::{Hint, is_harmless, looks_random};
use super::secret::{SecretKind, hide_data};
use super::text::{credentials_in, holds_a_secret, holds_an_object, merged, replace_ranges};
use crate::model::align::align;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::path::Side;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::MASKED;

/// kapp's account of how the server changed what it applied, with the values.
const KAPP_DIFF: &str = "kapp.k14s.io/original-diff";

/// Beside one of these, a `key` or a `secretKey` says which key is meant.
const FIELDS_OF_A_REFERENCE: [&str; 6] = [
    "name",
    "secretName",
    "existingSecret",
    "remoteRef",
    "operator",
    "effect",
];

pub struct CredentialWalk<'s, 'a> {
    pub hider: Hider<'a>,
    /// The values of the diff's Secrets.
    pub of_secrets: &'s dyn Fn() -> &'s KnownValues,
    /// The values that are hidden elsewhere in this object, of which an annotation may be a copy.
    pub of_object: Option<&'s dyn Fn() -> &'s KnownValues>,
    /// The object has masks that depend on where a value stands, which a copy of it escapes.
    pub hides_copies: bool,
    /// Only what differs from the other version is going to be shown.
    pub skips_unchanged: bool,
}

/// What the way to a node says of it.
#[derive(Clone, Copy)]
struct Node<'a> {
    ty: Type<'a>,
    key: &'a str,
    hint: Hint,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Content,
    /// A name, a label or an image, which is often the same word as a Secret's user or database.
    Name,
    Annotation,
    /// Part of a CRD's schema, in which keys are the names of fields and strings are mostly prose.
    Schema,
}

impl<'a> CredentialWalk<'_, 'a> {
    pub fn hide(&self, ty: Type<'a>, object: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        let root = Node {
            ty,
            key: "",
            hint: Hint::None,
            role: Role::Content,
        };
        self.map(root, object, other.unwrap_or_default())
    }

    fn node(&self, node: Node<'a>, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        match value {
            Value::Null | Value::Bool(_) | Value::Unknown => value,
            Value::Map(_) if node.key == "stringData" && node.role != Role::Schema => {
                hide_data(self.hider, value, other)
            }
            Value::Map(_) => {
                let other = other.unwrap_or_default();
                let masked = self.map(node, value, other);
                let is_listed = node.key == "SecretList";
                match SecretKind::of_part(value).or(is_listed.then_some(SecretKind::Lookalike)) {
                    Some(kind) => {
                        self.hider
                            .overlay(value, kind.hide(self.hider, value, other), masked)
                    }
                    None => masked,
                }
            }
            Value::List(items) => self.list(node, items, other.unwrap_or_default()),
            Value::Str(text) => self.text(node, text, other),
            Value::Int(_) | Value::Float(_) => {
                let digits = value.to_text();
                let is_known = || digits.len() >= 6 && (self.of_secrets)().is_one(&digits);
                let is_named = node.hint == Hint::Credential && node.hint.is_credential(&digits);
                if is_named || is_known() {
                    self.hider.hide(value, other)
                } else {
                    value
                }
            }
        }
    }

    fn map(&self, node: Node<'a>, map: Value<'a>, other: Value<'a>) -> Value<'a> {
        map.map_entries(self.hider.arena, |key, value| {
            let other = other.get(key);
            if self.skips_unchanged && other == Some(value) {
                return Some(value);
            }
            if holds_a_value(key) {
                return None;
            }
            let role = match key {
                "openAPIV3Schema" => Role::Schema,
                _ if node.role != Role::Content => node.role,
                "annotations" => Role::Annotation,
                "labels" | "matchLabels" => Role::Name,
                _ if value.as_str().is_some() && is_name(key) => Role::Name,
                _ => Role::Content,
            };
            let child = Node {
                ty: node.ty.field(key),
                key: match key {
                    "items" if map.field("kind").text() == "SecretList" => "SecretList",
                    _ => key,
                },
                hint: if role == Role::Schema {
                    Hint::None
                } else {
                    hint_of(node, map, key)
                },
                role,
            };
            Some(self.node(child, value, other))
        })
    }

    fn list(&self, node: Node<'a>, items: &'a [Value<'a>], other: Value<'a>) -> Value<'a> {
        let arena = self.hider.arena;
        let others = counterparts(arena, node.ty, items, other.items());
        Value::List(items).map_items(arena, |position, item| {
            let other = others.get(position).copied().flatten();
            if self.skips_unchanged && other == Some(item) {
                return Some(item);
            }
            let child = Node {
                ty: node.ty.item(),
                hint: hint_of_item(items, position).unwrap_or(node.hint),
                ..node
            };
            Some(self.node(child, item, other))
        })
    }

    fn text(&self, node: Node<'a>, text: &'a str, other: Option<Value<'a>>) -> Value<'a> {
        let other_text = other.and_then(Value::as_str).filter(|it| *it != text);
        // What takes the place of a credential is most likely one too.
        let replaces_one =
            || other_text.is_some_and(|it| self.is_wholly_secret(node, it)) && !is_harmless(text);
        if self.is_wholly_secret(node, text) || replaces_one() {
            return self.hider.hide(Value::Str(text), other);
        }
        let ranges = merged(self.ranges(node, text));
        match ranges.as_slice() {
            [] => return Value::Str(text),
            [only] if only.len() >= text.trim().len() => {
                return self.hider.hide(Value::Str(text), other);
            }
            _ => {}
        }

        // A part is masked as unchanged only if the other version has it after the same words.
        let other_parts: Option<HashSet<_>> = other_text.map(|other| {
            let ranges = merged(self.ranges(node, other)).into_iter();
            ranges.map(|range| with_its_name(other, range)).collect()
        });
        let masked = replace_ranges(text, ranges, |_, range| {
            let is_yaml_value = text.split_at(range.start).0.ends_with(": ")
                && text.split_at(range.end).1.starts_with(['\n', '\r']);
            match &other_parts {
                Some(parts) if !parts.contains(&with_its_name(text, range)) => {
                    match is_yaml_value {
                        // The quotes keep the file YAML, so that its changed keys can be listed.
                        true => format!("\"{}\"", self.hider.changed),
                        false => self.hider.changed.into(),
                    }
                }
                _ => MASKED.into(),
            }
        });
        Value::Str(self.hider.arena.alloc_str(&masked))
    }

    fn known(&self, node: Node<'a>) -> impl Iterator<Item = &KnownValues> {
        let of_object = self.of_object.filter(|_| node.role == Role::Annotation);
        [self.of_secrets]
            .into_iter()
            .chain(of_object)
            .map(|values| values())
    }

    fn is_wholly_secret(&self, node: Node<'a>, text: &str) -> bool {
        let is_copy = |text: &str| {
            node.role == Role::Annotation && self.hides_copies && holds_an_object(text)
        };
        let is_known = |text: &str| {
            (node.role != Role::Name || looks_random(text))
                && self.known(node).any(|it| it.is_one(text))
        };
        // No mask can be put inside an encoded or escaped copy of a value.
        let has_fragment = |text: &str| {
            node.role == Role::Annotation
                && self.known(node).any(|it| it.first_fragment(text).is_some())
        };
        let is_secret = |text: &str| {
            holds_a_secret(text) || is_copy(text) || is_known(text) || has_fragment(text)
        };
        let is_file = node.hint == Hint::Ambiguous
            && text.contains(['{', ':', '='])
            && text.trim().contains('\n');
        (node.hint.is_credential(text) && !is_file)
            || (self.hides_copies && matches!(node.key, LAST_APPLIED | KAPP_DIFF))
            || is_secret(text)
            || any_decoded(text, &|decoded| {
                is_secret(decoded) || !self.ranges(node, decoded).is_empty()
            })
    }

    fn ranges(&self, node: Node<'a>, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for values in self.known(node) {
            found.extend(values.find(text));
        }
        if matches!(node.role, Role::Name | Role::Schema) {
            found.retain(|range| text.get(range.clone()).is_some_and(looks_random));
        }
        if node.role != Role::Schema || node.key != "description" {
            found.extend(credentials_in(text));
        }
        found
    }
}

/// For each item, the item of the other version that stands for it. It is empty if there are none.
fn counterparts<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    items: &'a [Value<'a>],
    others: &'a [Value<'a>],
) -> &'a [Option<Value<'a>>] {
    if others.is_empty() {
        return &[];
    }
    let found = arena.alloc_slice_fill_copy(items.len(), None);
    for item in align(arena, ty, others, items) {
        if let Some(slot) = item.step.index(Side::Next).and_then(|at| found.get_mut(at)) {
            *slot = item.live;
        }
    }
    found
}

/// A range of a text, with the few bytes before it that name it.
fn with_its_name(text: &str, range: Range<usize>) -> &[u8] {
    let bytes = text.as_bytes();
    let before = bytes.split_at(range.start).0.iter().rev().take(24);
    let name_length = before.take_while(|byte| **byte != b'\n').count();
    bytes
        .get(range.start - name_length..range.end)
        .unwrap_or_default()
}

/// Whether a missing space has made a credential part of a key, as in `{password:x}`.
pub fn holds_a_value(key: &str) -> bool {
    let Some(sign) = key.bytes().position(|byte| matches!(byte, b':' | b'=')) else {
        return false;
    };
    let (name, value) = (key.split_at(sign).0, key.split_at(sign + 1).1);
    Hint::of(name) == Hint::Credential && !is_harmless(value)
}

fn is_name(key: &str) -> bool {
    matches!(
        key,
        "apiVersion" | "kind" | "name" | "namespace" | "image" | "key"
    ) || key.ends_with("Name")
}

/// What a map's key, its siblings and its own name say of one of its values.
fn hint_of(parent: Node<'_>, map: Value<'_>, key: &str) -> Hint {
    let has = |field: &&str| map.get(field).is_some();
    match key {
        // A parameter of an Argo CD plugin has its value under `string`.
        "value" | "string" => {
            let name = map.get("name").or(map.get("key")).map_or("", Value::text);
            let of_patch = Hint::of_pointer(map.field("path").text());
            Hint::of(name).max(of_patch).max(parent.hint)
        }
        "key" if FIELDS_OF_A_REFERENCE.iter().any(has) => Hint::None,
        "secretKey" if FIELDS_OF_A_REFERENCE.iter().any(has) && !has(&"accessKey") => {
            Hint::Ambiguous
        }
        // `encryption: {key: …}` says as much as `encryptionKey`.
        "key" | "secret" if parent.hint == Hint::None || parent.key == "auth" => {
            Hint::of(&format!("{}.{key}", parent.key))
        }
        _ if is_name(key) || key == "type" => Hint::None,
        // As in `secretKeys: {adminPasswordKey: …}`, which says where a Secret has the password.
        _ if key.ends_with("PasswordKey") => Hint::Ambiguous,
        // The keys of `passwords` are users. Those of `password` are its settings.
        _ if parent.key.ends_with('s') => Hint::of(key).max(parent.hint),
        _ => Hint::of(key),
    }
}

/// What the item before it says of an item of a list.
fn hint_of_item(items: &[Value<'_>], position: usize) -> Option<Hint> {
    let (before, item) = (*items.get(position.checked_sub(1)?)?, *items.get(position)?);
    // Helm's parameters give a variable as `env[0].name` and then `env[0].value`.
    if let Some(variable) = item.field("name").text().strip_suffix(".value") {
        let is_its_name = before.field("name").text().strip_suffix(".name") == Some(variable);
        return is_its_name.then(|| Hint::of(before.field("value").text()));
    }
    // In `args`, a flag's value may be the next item.
    let flag = before.text();
    if !flag.starts_with('-') || flag.contains('=') || item.text().starts_with("--") {
        return None;
    }
    Some(match takes_password(items.first()?.text(), flag) {
        true => Hint::Credential,
        false => Hint::of(flag),
    })
}
