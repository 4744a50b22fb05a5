//! The places of a document's nodes in its text. The document has been read once already, so it is valid and within
//! the nesting limit.

use std::cell::OnceCell;
use std::ops::Range;

use granit_parser::{Event, Span};

use super::scalar;
use super::yaml::{Events, is_plain, offset};
use crate::model::path::{Side, Step};
use crate::model::value::{Value, key_order};

/// A node's place: from its key, if it has one, to the end of its value.
pub struct Outline {
    key: Key,
    pub start: usize,
    pub value: Range<usize>,
    /// A list's items in order, or a map's entries sorted by key.
    pub children: OnceCell<Vec<Outline>>,
}

enum Key {
    /// It stands in the text as it is.
    Written(Range<usize>),
    Resolved(Box<str>),
}

impl Outline {
    pub fn new(value: Range<usize>) -> Self {
        Self {
            key: Key::Written(0..0),
            start: value.start,
            value,
            children: OnceCell::new(),
        }
    }

    fn key<'t>(&'t self, text: &'t str) -> &'t str {
        match &self.key {
            Key::Written(bytes) => text.get(bytes.clone()).unwrap_or_default(),
            Key::Resolved(key) => key,
        }
    }

    /// Of two equal keys the later counts.
    pub fn find<'o>(children: &'o [Self], text: &str, step: Step<'_>) -> Option<&'o Self> {
        let Step::Field(name) = step else {
            return children.get(step.index(Side::Next)?);
        };
        let after = children.partition_point(|child| key_order(child.key(text), name).is_le());
        children
            .get(after.checked_sub(1)?)
            .filter(|child| child.key(text) == name)
    }
}

fn by_key(mut entries: Vec<Outline>, text: &str) -> Vec<Outline> {
    entries.sort_by(|a, b| key_order(a.key(text), b.key(text)));
    entries
}

/// The children of one JSON value. Theirs are found when they are asked for.
pub fn of_json(text: &str, value: Range<usize>) -> Vec<Outline> {
    let bytes = text
        .as_bytes()
        .get(..value.end.saturating_sub(1))
        .unwrap_or_default();
    let is_map = match bytes.get(value.start) {
        Some(open @ (b'{' | b'[')) => *open == b'{',
        _ => return Vec::new(),
    };
    let mut at = value.start + 1;
    let mut next = || {
        let start = at
            + bytes
                .get(at..)?
                .iter()
                .position(|byte| !b" \t\r\n,:".contains(byte))?;
        at = start + json_len(bytes.get(start..)?);
        Some(start..at)
    };
    let mut children = Vec::with_capacity(8);
    while let Some(first) = next() {
        let Some(value) = is_map.then(&mut next).flatten() else {
            children.push(Outline::new(first));
            continue;
        };
        let key = match text
            .get(first.clone())
            .filter(|quoted| quoted.contains('\\'))
        {
            Some(escaped) => Key::Resolved(
                serde_json::from_str::<String>(escaped)
                    .unwrap_or_default()
                    .into(),
            ),
            None => Key::Written(first.start + 1..first.end - 1),
        };
        children.push(Outline {
            key,
            start: first.start,
            ..Outline::new(value)
        });
    }
    if is_map {
        by_key(children, text)
    } else {
        children
    }
}

/// The length of the value that valid JSON starts with. Not checking it again makes this several times as fast.
fn json_len(json: &[u8]) -> usize {
    if !matches!(json.first(), Some(b'"' | b'{' | b'[')) {
        return json
            .iter()
            .position(|byte| b" \t\r\n,".contains(byte))
            .unwrap_or(json.len())
            .max(1);
    }
    let (mut rest, mut depth) = (json.iter(), 0);
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => {
                while rest.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\')
                    && rest.next().is_some()
                {}
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    json.len() - rest.len()
}

/// The children of a YAML document's root, with all that is below them.
pub fn of_yaml(text: &str, document: Range<usize>) -> Vec<Outline> {
    let mut events = Events::new(text.get(document.clone()).unwrap_or_default());
    let Ok(Some((event, span))) = events.next() else {
        return Vec::new();
    };
    yaml_node(&mut events, (text, document.start), &event, span)
        .children
        .take()
        .unwrap_or_default()
}

fn yaml_node(
    events: &mut Events<'_>,
    (text, base): (&str, usize),
    event: &Event<'_>,
    span: Span,
) -> Outline {
    let mut value = base + offset(span.start)..base + offset(span.end);
    let is_map = matches!(event, Event::MappingStart { .. });
    let is_container = is_map || matches!(event, Event::SequenceStart { .. });
    let (mut children, mut key) = (Vec::new(), None);
    while let Some(Ok(Some((event, span)))) = is_container.then(|| events.next()) {
        if !event.is_node() {
            // Only a closing bracket is part of the value. A block ends where the next thing starts.
            value.end = if span.is_empty() {
                value.end
            } else {
                base + offset(span.end)
            };
            break;
        }
        let mut child = yaml_node(events, (text, base), &event, span);
        value.end = value.end.max(child.value.end);
        if is_map && key.is_none() {
            key = Some((Key::Resolved(yaml_key(&event)), child.start));
            continue;
        }
        if let Some((name, start)) = key.take() {
            (child.key, child.start) = (name, start);
        }
        children.push(child);
    }
    Outline {
        children: OnceCell::from(if is_map {
            by_key(children, text)
        } else {
            children
        }),
        ..Outline::new(value)
    }
}

fn yaml_key(event: &Event<'_>) -> Box<str> {
    let Some((text, style)) = event.scalar() else {
        return "".into();
    };
    match scalar::plain(text) {
        Ok(value @ (Value::Bool(_) | Value::Int(_))) if is_plain(style) => value.to_text().into(),
        _ => text.into(),
    }
}
