//! JSON or YAML inside a string, such as a ConfigMap's file.
//!
//! A program other than kubectl will read the string, so YAML is taken as written: the key `on`
//! stays a word, and the version `1.10` keeps its zero.

use std::borrow::Cow;

use granit_parser::Event;

use super::outline::{self, Outline};
use super::yaml::{Events, is_plain};
use super::{ByteRange, scalar};
use crate::model::path::{Side, Step};
use crate::model::value::{Arena, Value, json, sorted_map};

/// Levels of maps and lists. A report holds such a value below levels of its own.
const MAX_DEPTH: usize = 100;

/// What becomes of an unquoted scalar that JSON would write otherwise, such as `1.10` or `NO`.
#[derive(Clone, Copy)]
enum Unquoted {
    /// The scalar is read as a string.
    AsWritten,
    /// The scalar is marked, so that it differs from every quoted string.
    Marked,
}

#[derive(Clone, Copy)]
pub struct EmbeddedDocument<'a> {
    pub value: Value<'a>,
    /// Like `value`, but `1.10` differs from `"1.10"`. Use it only for comparing.
    pub strict: Value<'a>,
}

/// The map or list that a text holds. Returns `None` for any other text, and for a text whose
/// value would misrepresent it: one with several documents, aliases, tags, a repeated key in YAML,
/// or a JSON number with too many digits.
pub fn embedded_document<'a>(arena: &'a Arena, text: &'a str) -> Option<EmbeddedDocument<'a>> {
    if text.trim_start().starts_with(['{', '['])
        && let Ok(value) = json::parse_within(arena, text, MAX_DEPTH)
    {
        let strict = value;
        return (!has_rounded_integer(value)).then_some(EmbeddedDocument { value, strict });
    }
    // One line with a colon is more often a sentence than a map.
    if !text.contains('\n') || has_later_document(text) {
        return None;
    }
    Some(EmbeddedDocument {
        value: yaml_document(arena, text, Unquoted::AsWritten)?,
        strict: yaml_document(arena, text, Unquoted::Marked)?,
    })
}

/// Where the nodes of an embedded document are in its text.
pub struct EmbeddedOutline<'t> {
    text: &'t str,
    top_level: Vec<Outline>,
}

impl<'t> EmbeddedOutline<'t> {
    /// `text` is one that [`embedded_document`] reads.
    pub fn new(text: &'t str) -> Self {
        let top_level = outline::of_yaml(text, 0..text.len());
        Self { text, top_level }
    }

    /// The bytes of a node with its key, and those of its value alone. `side` says which of an
    /// item's two indices is meant.
    pub fn find(&self, path: &[Step<'_>], side: Side) -> Option<(ByteRange, ByteRange)> {
        let (mut found, mut children) = (None, &self.top_level);
        for step in path {
            let node = match step {
                Step::Field(_) => Outline::find(children, self.text, *step)?,
                Step::Item { .. } => children.get(step.index(side)?)?,
            };
            found = Some((node.start..node.value.end, node.value.clone()));
            children = node.children.get()?;
        }
        found
    }
}

fn yaml_document<'a>(arena: &'a Arena, text: &'a str, unquoted: Unquoted) -> Option<Value<'a>> {
    let mut events = Events::new(text);
    let first = next(&mut events)?;
    let value = node(arena, &mut events, unquoted, first, 0)?;
    let is_whole = matches!(events.next(), Ok(None));
    (is_whole && (value.is_map() || value.is_list())).then_some(value)
}

fn has_rounded_integer(value: Value<'_>) -> bool {
    match value {
        Value::Float(number) => number.fract() == 0.0,
        Value::List(items) => items.iter().any(|item| has_rounded_integer(*item)),
        Value::Map(map) => map
            .entries()
            .iter()
            .any(|entry| has_rounded_integer(entry.1)),
        _ => false,
    }
}

fn has_later_document(text: &str) -> bool {
    let is_blank = |line: &&str| line.trim().is_empty() || line.starts_with('#');
    let mut later_lines = text.lines().skip_while(is_blank).skip(1);
    later_lines.any(|line| line.starts_with("---") || line.starts_with("..."))
}

fn next<'a>(events: &mut Events<'a>) -> Option<Event<'a>> {
    let (event, _) = events.next().ok()??;
    Some(event)
}

fn node<'a>(
    arena: &'a Arena,
    events: &mut Events<'a>,
    unquoted: Unquoted,
    event: Event<'a>,
    depth: usize,
) -> Option<Value<'a>> {
    if depth >= MAX_DEPTH || event.tag().is_some() {
        return None;
    }
    match event {
        Event::Scalar { value, style, .. } => {
            let text = in_arena(arena, value);
            Some(if is_plain(style) {
                plain(arena, text, unquoted)
            } else {
                Value::Str(text)
            })
        }
        Event::SequenceStart { .. } => {
            let mut items = Vec::new();
            loop {
                match next(events)? {
                    Event::SequenceEnd { .. } => break,
                    item => items.push(node(arena, events, unquoted, item, depth + 1)?),
                }
            }
            Some(Value::List(arena.alloc_slice_copy(&items)))
        }
        Event::MappingStart { .. } => {
            let mut entries = Vec::new();
            loop {
                let key = match next(events)? {
                    Event::MappingEnd { .. } => break,
                    Event::Scalar { value, .. } => in_arena(arena, value),
                    _ => return None,
                };
                let value = next(events)?;
                entries.push((key, node(arena, events, unquoted, value, depth + 1)?));
            }
            let map = sorted_map(arena, &entries);
            (map.entries().len() == entries.len()).then_some(map)
        }
        _ => None,
    }
}

fn in_arena<'a>(arena: &'a Arena, text: Cow<'a, str>) -> &'a str {
    match text {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => arena.alloc_str(&text),
    }
}

/// An unquoted scalar is a number or a boolean only where JSON would write it the same way.
fn plain<'a>(arena: &'a Arena, text: &'a str, unquoted: Unquoted) -> Value<'a> {
    match (scalar::plain(text), unquoted) {
        (Ok(value @ (Value::Null | Value::Str(_))), _) => value,
        (Ok(value), _) if value.to_text() == text => value,
        (_, Unquoted::AsWritten) => Value::Str(text),
        (_, Unquoted::Marked) => Value::Str(arena.alloc_str(&format!("\0{text}"))),
    }
}
