//! JSON or YAML inside a string, such as a ConfigMap's file.
//!
//! Some program other than kubectl will read it, so YAML is taken as it is written: the key `on`
//! stays a word, and the version `1.10` keeps its zero.

use std::borrow::Cow;

use granit_parser::Event;

use super::scalar;
use super::yaml::{Events, is_plain};
use crate::model::value::{Arena, Value, json, sorted_map};

/// Levels of maps and lists. A report holds such a value below levels of its own.
const MAX_DEPTH: usize = 100;

/// The map or list that a text holds. It is `None` for any other text, and for YAML that its keys
/// alone would misrepresent: several documents, aliases, tags or a repeated key.
pub fn embedded_document<'a>(arena: &'a Arena, text: &'a str) -> Option<Value<'a>> {
    if text.trim_start().starts_with(['{', '['])
        && let Ok(value) = json::parse_within(arena, text, MAX_DEPTH)
    {
        return Some(value);
    }
    // One line with a colon is more often a sentence than a map.
    if !text.contains('\n') || has_later_document(text) {
        return None;
    }
    let mut events = Events::new(text);
    let first = next(&mut events)?;
    let value = node(arena, &mut events, first, 0)?;
    let is_whole = matches!(events.next(), Ok(None));
    (is_whole && (value.is_map() || value.is_list())).then_some(value)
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
                as_written(text)
            } else {
                Value::Str(text)
            })
        }
        Event::SequenceStart { .. } => {
            let mut items = Vec::new();
            loop {
                match next(events)? {
                    Event::SequenceEnd { .. } => break,
                    item => items.push(node(arena, events, item, depth + 1)?),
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
                entries.push((key, node(arena, events, value, depth + 1)?));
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
fn as_written(text: &str) -> Value<'_> {
    match scalar::plain(text) {
        Ok(value @ (Value::Null | Value::Str(_))) => value,
        Ok(value) if value.to_text() == text => value,
        _ => Value::Str(text),
    }
}
