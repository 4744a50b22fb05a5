//! Secrets inside other objects: among a template's `objects`, as a provider's `manifest`, or as
//! JSON or YAML in a string.

use std::cell::Cell;

use memchr::memmem;

use super::encodings::{Unescaped, encoded_runs, is_base64, passes_decoded};
use super::masks::Hider;
use super::secret::SecretKind;
use crate::input::read::{Role, read_values};
use crate::model::path::Step;
use crate::model::value::{Arena, Value, zip};
use crate::rules::{Cover, Versions, rewrite};

/// No shorter text can hold a Secret with a value.
const SHORTEST_TEXT: usize = "kind: Secret\ndata: a".len();
/// The base64 of `Secret` at each of its three alignments, and that of the start of gzip.
const ENCODED_MARKS: [&str; 4] = ["U2VjcmV0", "NlY3Jld", "TZWNyZX", "H4sI"];
/// Parsing needs stack of its own, so a text that lies deeper is judged by its words alone.
const MAX_DEPTH_PARSED: usize = 24;
/// The depth that a text adds, so that few texts within texts are parsed.
const DEPTH_OF_A_TEXT: usize = 8;

/// Looks for Secrets in the versions of one object. They are asked about often and are much alike,
/// so only what differs from the last version that had none is looked into.
#[derive(Default)]
pub struct Search<'a> {
    clean: Cell<Value<'a>>,
}

impl<'a> Search<'a> {
    /// Whether there is a Secret anywhere below the root of an object.
    pub fn finds_one_in(&self, object: Value<'a>) -> bool {
        if object.is_null() || object.same(self.clean.get()) {
            return false;
        }
        let is_found = has_one_below(object, self.clean.get(), 0);
        if !is_found {
            self.clean.set(object);
        }
        is_found
    }
}

/// `clean` is what stands at the same place in a version that has no Secret.
fn has_one_below<'a>(value: Value<'a>, clean: Value<'a>, depth: usize) -> bool {
    let is_or_has = |child: Value<'a>, clean: Option<Value<'a>>| {
        let clean = clean.unwrap_or_default();
        match child {
            _ if child.same(clean) => false,
            Value::Str(text) => text_holds_one(text, depth),
            Value::Map(_) | Value::List(_) => {
                is_secret(child) || has_one_below(child, clean, depth + 1)
            }
            _ => false,
        }
    };
    match value {
        Value::List(items) => {
            let mut clean_items = clean.items().iter().copied();
            items
                .iter()
                .any(|item| is_or_has(*item, clean_items.next()))
        }
        _ => zip(value, clean)
            .any(|(_, child, clean)| child.is_some_and(|child| is_or_has(child, clean))),
    }
}

/// A reference to a Secret has the same `kind`, but no data.
fn is_secret(value: Value<'_>) -> bool {
    let kind = value.field("kind").text();
    if kind == "SecretList" {
        return value.field("items").is_list();
    }
    kind.eq_ignore_ascii_case("secret")
        && (is_whole_object(value) || value.entries().iter().any(|(key, _)| is_data(key)))
}

fn is_whole_object(secret: Value<'_>) -> bool {
    secret.field("apiVersion").text() == "v1" && secret.field("metadata").is_map()
}

fn is_data(key: &str) -> bool {
    key.eq_ignore_ascii_case("data") || key.eq_ignore_ascii_case("stringData")
}

fn text_holds_one(text: &str, depth: usize) -> bool {
    if text.len() < SHORTEST_TEXT {
        return false;
    }
    if !names_a_secret(text.as_bytes()) {
        return passes_decoded(text, &names_a_secret) || has_an_encoded_one(text.as_bytes());
    }
    // Aliases could make a small text a great deal of work.
    if depth > MAX_DEPTH_PARSED || (text.contains(" &") && text.contains('*')) {
        return true;
    }
    let arena = Arena::new();
    let contents = read_values(&arena, &[Value::Str(text)], Role::Settings);
    let documents = Value::list(&arena, contents.documents.iter().map(|it| it.value));
    // A template or a script does not parse, and a comment is not in what does.
    !contents.problems.is_empty()
        || text.contains('#')
        || has_one_below(documents, Value::Null, depth + DEPTH_OF_A_TEXT)
}

/// Whether a part of a text, such as a script or a cloud-init file, is a Secret in base64.
fn has_an_encoded_one(text: &[u8]) -> bool {
    // Any run that is long enough covers one of these chunks, and prose fails each at once.
    let is_encoded = |chunk: &[u8]| chunk.iter().all(|byte| is_base64(*byte));
    if !text.chunks_exact(SHORTEST_TEXT).any(is_encoded) {
        return false;
    }
    let mut joined = text.to_vec();
    joined.retain(|byte| !byte.is_ascii_whitespace());
    let has_mark = |mark: &&str| memmem::find(&joined, mark.as_bytes()).is_some();
    ENCODED_MARKS.iter().any(has_mark) && !encoded_runs(&joined, &names_a_secret).is_empty()
}

/// Whether a text has the words of a Secret's manifest, in JSON or YAML, however it is quoted.
pub fn names_a_secret(text: &[u8]) -> bool {
    if !memchr::memchr_iter(b'S', text).any(|at| text.split_at(at).1.starts_with(b"Secret")) {
        return false;
    }
    let mut words = Unescaped::new(text).bytes;
    words.retain(|byte| !b"\"'".contains(byte));
    // Some writers of JSON put a space before each colon.
    words.dedup_by(|colon, space| {
        let is_spaced = (*space, *colon) == (b' ', b':');
        if is_spaced {
            *space = b':';
        }
        is_spaced
    });
    let is_followed = |phrase: &str, test: fn(u8) -> bool| {
        memmem::find_iter(&words, phrase)
            .any(|at| words.get(at + phrase.len()).is_none_or(|next| test(*next)))
    };
    let ends_kind = |next: u8| !next.is_ascii_alphanumeric() || next == b'L';
    let has_data = memmem::find_iter(&words, "data:")
        .any(|at| !words.split_at(at).0.ends_with(b"meta"))
        || memmem::find(&words, b"stringData:").is_some();
    has_data && (is_followed("kind: Secret", ends_kind) || is_followed("kind:Secret", ends_kind))
}

/// Covers each Secret below the root, and each text that holds one in either version.
struct Nested {
    depth: usize,
}

impl<'a> Cover<'a> for Nested {
    type Why = ();

    fn step(&self, _: &Versions<'a>, _: Step<'a>, _: &Versions<'a>) -> Option<Self> {
        let depth = self.depth + 1;
        Some(Self { depth })
    }

    fn covers(&self, node: &Versions<'a>) -> Option<()> {
        let depth = self.depth.checked_sub(1)?;
        let is_covered = match node.next? {
            Value::Str(text) => {
                text_holds_one(text, depth)
                    || node.live.is_some_and(|it| text_holds_one(it.text(), depth))
            }
            value => is_secret(value),
        };
        is_covered.then_some(())
    }
}

/// The next version of `root`, with the Secrets in it hidden.
pub(super) fn hide<'a>(hider: &mut Hider<'_, 'a>, root: Versions<'a>) -> Value<'a> {
    let arena = hider.arena;
    let mut hide = |_: &[Step<'a>], node: Versions<'a>| {
        let (value, other) = (node.next?, node.live.unwrap_or_default());
        if !value.is_map() {
            return Some(hider.hide(value, node.live));
        }
        Some(if value.field("kind").text() == "SecretList" {
            let others = other.field("items").items();
            let items = value.field("items").map_items(arena, |position, item| {
                let other = others.get(position).copied().unwrap_or_default();
                Some(SecretKind::BuiltIn.hide(hider, item, other))
            });
            value.with(arena, "items", items)
        } else if is_whole_object(value) {
            SecretKind::BuiltIn.hide(hider, value, other)
        } else {
            value.map_entries(arena, |key, child| {
                if is_data(key) && !child.is_null() {
                    return Some(hider.hide_values(child, other.get(key)));
                }
                Some(child)
            })
        })
    };
    rewrite(
        arena,
        &Nested { depth: 0 },
        root,
        &mut Vec::new(),
        &mut hide,
    )
    .unwrap_or_default()
}
