//! Goes through the parts of an input, and sorts what they hold into documents, responses and
//! problems.

use std::rc::Rc;

use super::source::Source;
use super::{Contents, Document, OVER_A_LIMIT, Origin, Role, response, tape, text};
use crate::input::Part;
use crate::limits::{MAX_TEXT_BYTES, too_deep};
use crate::model::value::{Arena, Value};

const NOT_AN_OBJECT: &str = "Give Kubernetes objects, a List of them, or their YAML or JSON text.";

pub(super) struct Reader<'a> {
    pub arena: &'a Arena,
    pub role: Role,
    pub contents: Contents<'a>,
    /// How many of the host's own objects have come so far, to number them in messages.
    host_objects: usize,
    /// A page of live objects whose last page has not come yet.
    unfinished_list: Option<Origin<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Arena, role: Role) -> Self {
        Self {
            arena,
            role,
            contents: Contents::default(),
            host_objects: 0,
            unfinished_list: None,
        }
    }

    pub fn finish(mut self) -> Contents<'a> {
        if let Some(origin) = self.unfinished_list.take() {
            let help = "Fetch them with its metadata.continue, and give them all in order.";
            self.problem(&origin, "the List has more pages", help);
        }
        self.contents
    }

    /// Reads something by itself, and returns what it holds without adding that to the contents.
    pub fn apart(&mut self, read: impl FnOnce(&mut Self)) -> Contents<'a> {
        let outer = std::mem::take(&mut self.contents);
        read(self);
        std::mem::replace(&mut self.contents, outer)
    }

    pub fn read_parts(&mut self, parts: &'a [Part<'a>]) {
        for part in parts {
            match part {
                Part::All(parts) => self.read_parts(parts),
                Part::Text { source, text } => self.read_text(source.as_deref(), text),
                Part::Value(json) => match Value::from_json(self.arena, json) {
                    Some(value) => self.read_host_value(value, None),
                    None => self.host_problem(None, &too_deep(), NOT_AN_OBJECT),
                },
                Part::Tape(tape) => match tape::read(self.arena, tape) {
                    Ok(value) => self.read_host_value(value, None),
                    Err(what) => self.host_problem(None, &what, NOT_AN_OBJECT),
                },
                Part::Unreadable { source, problem } => {
                    let help = "Mend this input; no verdict is given without it.";
                    self.host_problem(source.as_deref(), problem, help);
                }
            }
        }
    }

    /// Reads an object, a text, `{source, text}`, or a list of these.
    pub fn read_host_value(&mut self, value: Value<'a>, name: Option<&'a str>) {
        match value {
            Value::Null => {}
            Value::Str(text) | Value::Map(&[("text", Value::Str(text))]) => {
                self.read_text(name, text);
            }
            Value::Map([("source", source), ("text", Value::Str(text))]) => {
                self.read_text(source.as_str(), text);
            }
            Value::List(items) => {
                for item in items {
                    self.read_host_value(*item, name);
                }
            }
            _ => {
                let origin = self.next_host_origin(name);
                self.read_document(value, origin);
            }
        }
    }

    fn read_text(&mut self, name: Option<&'a str>, text: &'a str) {
        if text.len() > MAX_TEXT_BYTES {
            let what = format!("longer than the limit of {MAX_TEXT_BYTES} bytes");
            self.host_problem(name, &what, OVER_A_LIMIT);
        } else if self.role == Role::DryRun {
            self.read_transcript(name, text);
        } else {
            self.read_documents(name, text);
        }
    }

    /// Reads a text that holds nothing but YAML or JSON documents.
    pub fn read_documents(&mut self, name: Option<&'a str>, text: &'a str) {
        let source = Rc::new(Source::new(name, self.role, text));
        text::read(self.arena, &source, &mut |parsed| match parsed {
            Ok(document) if document.value.is_null() => {}
            Ok(document) => self.read_document(document.value, document.origin),
            Err(problem) => self.contents.problems.push(problem),
        });
    }

    fn read_document(&mut self, value: Value<'a>, origin: Origin<'a>) {
        let is_from_server = matches!(self.role, Role::Live | Role::DryRun);
        match value {
            Value::List(items) if self.role != Role::Kubectl => {
                for (index, item) in items.iter().enumerate() {
                    self.read_document(*item, origin.item(None, index));
                }
            }
            Value::Map(_) if is_list_object(value) => self.read_list_object(value, &origin),
            Value::Map(_) if is_from_server && response::is_response(value) => {
                self.read_response(value, &origin);
            }
            Value::Map(_) => self.contents.documents.push(Document { value, origin }),
            _ => {
                let what = format!("expected an object, found {}", value.describe());
                self.problem(&origin, &what, NOT_AN_OBJECT);
            }
        }
    }

    /// This mirrors `unstructuredJSONScheme.decodeToList` and kubectl's `FlattenListVisitor`.
    fn read_list_object(&mut self, list: Value<'a>, origin: &Origin<'a>) {
        let has_more = self.role == Role::Live && !list.at("metadata.continue").is_zero();
        self.unfinished_list = if has_more { Some(origin.clone()) } else { None };

        let item_kind = list.field("kind").text().strip_suffix("List").unwrap_or("");
        for (index, mut item) in list.field("items").items().iter().copied().enumerate() {
            // The items of a `DeploymentList`, as the server sends it, do not say what they are.
            if !item_kind.is_empty() && item.is_map() && item.field("kind").is_zero() {
                item = item.with(self.arena, "kind", item_kind.into());
                item = item.with(self.arena, "apiVersion", list.field("apiVersion"));
            }
            self.read_document(item, origin.item(Some("items"), index));
        }
    }

    fn next_host_origin(&mut self, name: Option<&'a str>) -> Origin<'a> {
        self.host_objects += 1;
        Origin::host(name, self.role, self.host_objects)
    }

    fn host_problem(&mut self, name: Option<&'a str>, what: &str, help: &'static str) {
        let origin = self.next_host_origin(name);
        self.problem(&origin, what, help);
    }

    fn problem(&mut self, origin: &Origin<'a>, what: &str, help: &'static str) {
        self.contents.problems.push(origin.problem(what, help));
    }
}

/// Whether a map is a `List` or the like. Go writes an empty one with `items: null`.
fn is_list_object(value: Value<'_>) -> bool {
    let kind = value.field("kind").text();
    match value.get("items") {
        Some(Value::List(_)) => kind.is_empty() || kind.ends_with("List"),
        Some(Value::Null) => kind.ends_with("List"),
        _ => false,
    }
}
