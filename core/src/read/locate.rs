//! Where in the user's text a document or a field is. Values carry no positions: a document is scanned again, and
//! only when a change or a diagnostic asks.

use std::cell::OnceCell;
use std::ops::Range as Bytes;
use std::rc::Rc;

use granit_parser::{Event, Span};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::Lines;
use super::yaml::{Events, is_plain, offset};
use super::{Problem, Role, scalar};
use crate::Range;
use crate::path::{Side, Step};
use crate::sort::sort_by;
use crate::value::Value;

/// One text of the input.
pub struct Source<'a> {
    name: Option<&'a str>,
    role: Role,
    pub text: &'a str,
    lines: OnceCell<Lines>,
}

impl<'a> Source<'a> {
    pub fn new(name: Option<&'a str>, role: Role, text: &'a str) -> Self {
        Self { name, role, text, lines: OnceCell::new() }
    }

    pub fn slice(&self, bytes: Bytes<usize>) -> &'a str {
        self.text.get(bytes).unwrap_or_default()
    }

    fn range(&self, bytes: Bytes<usize>) -> Range {
        let lines = self.lines.get_or_init(|| Lines::new(self.text));
        let end = bytes.start + self.slice(bytes.clone()).trim_end().len();
        let (start, end) = (lines.position(self.text, bytes.start), lines.position(self.text, end));
        Range { source: self.name.map(Into::into), start, end }
    }

    /// A problem that runs from a byte to the end of its line.
    pub fn problem(&self, at: usize, what: &str, help: &'static str) -> Problem {
        let at = (0..=at.min(self.text.len())).rev().find(|at| self.text.is_char_boundary(*at)).unwrap_or_default();
        let line = self.slice(at..self.text.len()).lines().next().unwrap_or_default();
        let range = self.range(at..at + line.len());
        Problem { message: format!("{}: {what}", self.place(&range)), help, range: Some(range) }
    }

    fn place(&self, range: &Range) -> String {
        match self.name {
            Some(name) => format!("{name}:{}", range.start.line),
            None => format!("{}, line {}", role_name(self.role), range.start.line),
        }
    }
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Kubectl | Role::Settings => "the input",
        Role::Manifests => "the manifests",
        Role::Live => "the live objects",
        Role::DryRun => "the dry run",
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

/// One document of a text.
pub struct Passage<'a> {
    source: Rc<Source<'a>>,
    syntax: Syntax,
    bytes: Bytes<usize>,
    root: Outline,
}

/// A node's place: from its key, if it has one, to the end of its value.
struct Outline {
    key: Box<str>,
    start: usize,
    value: Bytes<usize>,
    /// A list's items in order, or a map's entries sorted by key.
    children: OnceCell<Vec<Outline>>,
}

/// Where a document came from.
#[derive(Clone)]
pub enum Origin<'a> {
    /// One of the host's own objects, which has only a number.
    Host { name: Option<&'a str>, role: Role, number: usize, item: Option<usize> },
    /// A document of a text, or an item of the `List` there.
    Text { passage: Rc<Passage<'a>>, within: Vec<Step<'static>> },
}

impl<'a> Origin<'a> {
    pub fn host(name: Option<&'a str>, role: Role, number: usize) -> Self {
        Self::Host { name, role, number, item: None }
    }

    pub fn text(source: &Rc<Source<'a>>, syntax: Syntax, bytes: Bytes<usize>, content: Bytes<usize>) -> Self {
        let root = Outline { key: "".into(), start: content.start, value: content, children: OnceCell::new() };
        Self::Text { passage: Rc::new(Passage { source: Rc::clone(source), syntax, bytes, root }), within: Vec::new() }
    }

    /// The origin of an item of the list under a field, or of the document itself as a list.
    pub fn item(&self, field: Option<&'static str>, index: usize) -> Self {
        let mut origin = self.clone();
        match &mut origin {
            Self::Host { item, .. } => *item = Some(index),
            Self::Text { within, .. } => {
                within.extend(field.map(Step::Field).into_iter().chain([Step::item(crate::path::Id::Position, index)]));
            }
        }
        origin
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. })
    }

    pub fn is_yaml(&self) -> bool {
        matches!(self, Self::Text { passage, .. } if passage.syntax == Syntax::Yaml)
    }

    /// The node at a path whose indices are the document's own, or else its nearest parent.
    pub fn range(&self, path: &[Step<'_>]) -> Option<Range> {
        let Self::Text { passage, within } = self else { return None };
        let mut node = &passage.root;
        for step in within.iter().copied().chain(path.iter().copied()) {
            let children = node.children.get_or_init(|| passage.scan(node));
            let child = match step {
                Step::Field(name) => {
                    let after = children.partition_point(|child| *child.key <= *name);
                    children.get(..after).and_then(<[_]>::last).filter(|child| *child.key == *name)
                }
                item => item.index(Side::Next).and_then(|at| children.get(at)),
            };
            let Some(child) = child else { break };
            node = child;
        }
        Some(passage.source.range(node.start..node.value.end))
    }

    /// `app.yaml:12`, or the nearest to that which is known.
    pub fn place(&self) -> String {
        match self {
            Self::Text { passage, .. } => self.range(&[]).map(|at| passage.source.place(&at)).unwrap_or_default(),
            Self::Host { name: Some(name), .. } => (*name).to_owned(),
            Self::Host { role, number, item: None, .. } => format!("{}, object {number}", role_name(*role)),
            Self::Host { role, number, item: Some(item), .. } => {
                format!("{}, object {number}, items[{item}]", role_name(*role))
            }
        }
    }

    pub fn problem(&self, what: &str, help: &'static str) -> Problem {
        Problem { message: format!("{}: {what}", self.place()), help, range: self.range(&[]) }
    }
}

impl Passage<'_> {
    /// JSON is outlined a level at a time, and YAML all at once from the root.
    fn scan(&self, node: &Outline) -> Vec<Outline> {
        let children = match self.syntax {
            Syntax::Json => {
                let mut reader = serde_json::Deserializer::from_str(self.source.slice(node.value.clone()));
                reader.deserialize_any(JsonLevel { text: self.source.text }).ok()
            }
            Syntax::Yaml => {
                let mut events = Events::new(self.source.slice(self.bytes.clone()));
                let root = events.next().ok().flatten();
                root.and_then(|(event, span)| yaml_outline(&mut events, self.bytes.start, &event, span).children.take())
            }
        };
        children.unwrap_or_default()
    }
}

struct JsonLevel<'a> {
    text: &'a str,
}

impl JsonLevel<'_> {
    fn outline(&self, key: Option<&RawValue>, value: &RawValue) -> Outline {
        let start = |raw: &RawValue| raw.get().as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        Outline {
            key: key.and_then(|key| serde_json::from_str::<String>(key.get()).ok()).unwrap_or_default().into(),
            start: start(key.unwrap_or(value)),
            value: start(value)..start(value) + value.get().len(),
            children: OnceCell::new(),
        }
    }
}

impl<'a> Visitor<'a> for JsonLevel<'a> {
    type Value = Vec<Outline>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some(item) = list.next_element()? {
            children.push(self.outline(None, item));
        }
        Ok(children)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            children.push(self.outline(Some(key), value));
        }
        Ok(by_key(children))
    }
}

fn by_key(mut entries: Vec<Outline>) -> Vec<Outline> {
    sort_by(&mut entries, |a, b| a.key.cmp(&b.key));
    entries
}

/// The document has been read once already, so it is valid and within the nesting limit.
fn yaml_outline(events: &mut Events<'_>, base: usize, event: &Event<'_>, span: Span) -> Outline {
    let mut value = base + offset(span.start)..base + offset(span.end);
    let is_map = matches!(event, Event::MappingStart { .. });
    let (mut children, mut key) = (Vec::new(), None);
    let is_container = is_map || matches!(event, Event::SequenceStart { .. });
    while let Some(Ok(Some((event, span)))) = is_container.then(|| events.next()) {
        if !event.is_node() {
            // Only a closing bracket is part of the value. A block ends where the next thing starts.
            value.end = if span.is_empty() { value.end } else { base + offset(span.end) };
            break;
        }
        let mut child = yaml_outline(events, base, &event, span);
        value.end = value.end.max(child.value.end);
        if is_map && key.is_none() {
            key = Some((key_name(&event), child.start));
            continue;
        }
        if let Some((name, start)) = key.take() {
            (child.key, child.start) = (name, start);
        }
        children.push(child);
    }
    let children = OnceCell::from(if is_map { by_key(children) } else { children });
    Outline { key: "".into(), start: value.start, value, children }
}

fn key_name(event: &Event<'_>) -> Box<str> {
    let Some((text, style)) = event.scalar() else { return "".into() };
    match scalar::plain(text) {
        Ok(value @ (Value::Bool(_) | Value::Int(_))) if is_plain(style) => value.to_text().into(),
        _ => text.into(),
    }
}
