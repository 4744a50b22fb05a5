//! The positions of a document's nodes in its text. The document has been read once already, so it
//! is valid and within the nesting limit.

use std::cell::OnceCell;

use granit_parser::{Event, Span};

use super::block_yaml::NodeOffsets;
use super::yaml::{Events, is_plain, offset};
use super::{ByteRange, scalar};
use crate::model::path::{Side, Step};
use crate::model::value::{Value, key_order};
use crate::sort::Sort;

/// A node's position: from its key, if it has one, to the end of its value.
pub struct Outline {
    key: KeyText,
    pub start: usize,
    pub value: ByteRange,
    /// A list's items in order, or a map's entries sorted by key.
    pub children: OnceCell<Vec<Outline>>,
    /// Its position among the offsets that the parser kept, if it kept any.
    position: usize,
}

enum KeyText {
    /// The key is in the text as it is.
    Written(ByteRange),
    /// The key had to be unescaped or converted.
    Resolved(Box<str>),
}

impl Outline {
    pub fn new(value: ByteRange) -> Self {
        Self {
            key: KeyText::Written(0..0),
            start: value.start,
            value,
            children: OnceCell::new(),
            position: 0,
        }
    }

    fn key<'t>(&'t self, text: &'t str) -> &'t str {
        match &self.key {
            KeyText::Written(bytes) => text.get(bytes.clone()).unwrap_or_default(),
            KeyText::Resolved(key) => key,
        }
    }

    /// Where a key starts that its map has had already, in this node or in a scanned one below it.
    pub fn repeated_key(&self, text: &str) -> Option<usize> {
        let children = self.children.get()?;
        let repeats = |(first, second): &(&Self, &Self)| {
            !first.key(text).is_empty() && first.key(text) == second.key(text)
        };
        match children.iter().zip(children.iter().skip(1)).find(repeats) {
            Some((_, second)) => Some(second.start),
            None => children.iter().find_map(|child| child.repeated_key(text)),
        }
    }

    /// The child that a step names. Of two equal keys the later counts.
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

fn sorted_by_key(mut entries: Vec<Outline>, text: &str) -> Vec<Outline> {
    entries.order_by(|a, b| key_order(a.key(text), b.key(text)));
    entries
}

/// The children of one node, from the offsets of a document that starts at `base` in the text.
pub fn of_offsets(
    text: &str,
    base: usize,
    nodes: &[NodeOffsets],
    parent: &Outline,
) -> Vec<Outline> {
    let end = nodes.get(parent.position).map_or(0, |it| it.next as usize);
    let (mut children, mut position, mut is_map) = (Vec::new(), parent.position + 1, false);
    while let Some(node) = nodes.get(position).filter(|_| position < end) {
        let [start, key_end, value_start, value_end] =
            [node.start, node.key_end, node.value_start, node.value_end]
                .map(|it| base + it as usize);
        is_map = node.key_end > 0;
        let key = match text.as_bytes().get(start) {
            _ if !is_map => 0..0,
            Some(b'"' | b'\'') => start + 1..key_end - 1,
            _ => start..key_end,
        };
        children.push(Outline {
            key: KeyText::Written(key),
            start,
            position,
            ..Outline::new(value_start..value_end)
        });
        position = node.next as usize;
    }
    if is_map {
        sorted_by_key(children, text)
    } else {
        children
    }
}

/// The children of one JSON value. Their own children are found when they are asked for.
pub fn of_json(text: &str, value: ByteRange) -> Vec<Outline> {
    let is_map = match text.as_bytes().get(value.start) {
        Some(b'{') => true,
        Some(b'[') => false,
        _ => return Vec::new(),
    };
    let mut scanner = JsonScanner {
        text,
        unread: value.start + 1..value.end - 1,
    };
    let mut children = Vec::with_capacity(8);
    if !is_map {
        while let Some(item) = scanner.next_value() {
            children.push(Outline::new(item));
        }
        return children;
    }
    while let Some(key) = scanner.next_value()
        && let Some(value) = scanner.next_value()
    {
        children.push(Outline {
            start: key.start,
            key: json_key(text, key),
            ..Outline::new(value)
        });
    }
    sorted_by_key(children, text)
}

fn json_key(text: &str, quoted: ByteRange) -> KeyText {
    if let Some(written) = text.get(quoted.clone())
        && written.contains('\\')
        && let Ok(key) = serde_json::from_str::<String>(written)
    {
        return KeyText::Resolved(key.into());
    }
    KeyText::Written(quoted.start + 1..quoted.end - 1)
}

/// Steps through the keys and values between two brackets.
struct JsonScanner<'t> {
    text: &'t str,
    unread: ByteRange,
}

impl JsonScanner<'_> {
    fn next_value(&mut self) -> Option<ByteRange> {
        let unread = self.text.as_bytes().get(self.unread.clone())?;
        let gap = unread
            .iter()
            .position(|byte| !b" \t\r\n,:".contains(byte))?;
        let start = self.unread.start + gap;
        self.unread.start = start + json_len(unread.get(gap..)?);
        Some(start..self.unread.start)
    }
}

/// The length of the value that valid JSON starts with. Not checking the JSON again makes this
/// several times as fast as a parser.
fn json_len(json: &[u8]) -> usize {
    if !matches!(json.first(), Some(b'"' | b'{' | b'[')) {
        let end = json.iter().position(|byte| b" \t\r\n,".contains(byte));
        return end.unwrap_or(json.len()).max(1);
    }
    let mut rest = json.iter();
    let mut depth = 0;
    while let Some(byte) = rest.next() {
        match byte {
            // Go on to the closing quote, stepping over whatever follows a backslash.
            b'"' => {
                while let Some(b'\\') = rest.find(|byte| matches!(byte, b'"' | b'\\')) {
                    rest.next();
                }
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
pub fn of_yaml(text: &str, document: ByteRange) -> Vec<Outline> {
    let Some(yaml) = text.get(document.clone()) else {
        return Vec::new();
    };
    let mut scanner = YamlScanner {
        text,
        base: document.start,
        events: Events::new(yaml),
    };
    match scanner.events.next() {
        Ok(Some((event, span))) => scanner.children(&event, &mut scanner.bytes(span)),
        _ => Vec::new(),
    }
}

struct YamlScanner<'t> {
    text: &'t str,
    /// The offset of the document in the text.
    base: usize,
    events: Events<'t>,
}

impl YamlScanner<'_> {
    fn bytes(&self, span: Span) -> ByteRange {
        self.base + offset(span.start)..self.base + offset(span.end)
    }

    /// The node that an event starts.
    fn node(&mut self, event: &Event<'_>, span: Span) -> Outline {
        let mut value = self.bytes(span);
        let children = self.children(event, &mut value);
        Outline {
            children: OnceCell::from(children),
            ..Outline::new(value)
        }
    }

    /// The children of the node that an event starts. `value` grows to take them in.
    fn children(&mut self, start: &Event<'_>, value: &mut ByteRange) -> Vec<Outline> {
        let is_map = match start {
            Event::MappingStart { .. } => true,
            Event::SequenceStart { .. } => false,
            _ => return Vec::new(),
        };
        let mut children = Vec::new();
        // In a map, the key whose value comes next.
        let mut key: Option<Outline> = None;
        while let Ok(Some((event, span))) = self.events.next() {
            if !event.is_node() {
                // A closing bracket is part of the value. The end of a block takes no room, and
                // lies where the next thing starts.
                if !span.is_empty() {
                    value.end = self.bytes(span).end;
                }
                break;
            }
            let child = self.node(&event, span);
            value.end = value.end.max(child.value.end);
            match key.take() {
                Some(key) => children.push(Outline {
                    key: key.key,
                    start: key.start,
                    ..child
                }),
                None if is_map => {
                    key = Some(Outline {
                        key: KeyText::Resolved(yaml_key(&event)),
                        ..child
                    });
                }
                None => children.push(child),
            }
        }
        if is_map {
            sorted_by_key(children, self.text)
        } else {
            children
        }
    }
}

/// A key as JSON has it, so that `on` is found as `true`.
fn yaml_key(event: &Event<'_>) -> Box<str> {
    let Some((text, style)) = event.scalar() else {
        return "".into();
    };
    match scalar::plain(text) {
        Ok(value @ (Value::Bool(_) | Value::Int(_))) if is_plain(style) => value.to_text().into(),
        _ => text.into(),
    }
}
