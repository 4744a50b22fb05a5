//! Goes through the parts of an input, and sorts their content into documents, responses and
//! problems.

use std::sync::Arc;

use super::pages::ListPages;
use super::read_ahead::ReadAhead;
use super::source::SourceText;
use super::{Contents, Document, OVER_A_LIMIT, Origin, Role, response, tape, text, tool_files};
use crate::input::cache::Stamp;
use crate::input::{InputPart, Tape};
use crate::limits::{
    MAX_ALIAS_VALUES, MAX_DEPTH, MAX_NESTED_TEXTS, MAX_TEXT_BYTES, too_deep, too_long,
};
use crate::model::budget::values_in;
use crate::model::value::{Arena, Value};

pub(super) const NOT_AN_OBJECT: &str =
    "Give Kubernetes objects, a List of them, or their YAML or JSON text.";

pub(super) struct Reader<'a> {
    pub arena: &'a Arena,
    pub role: Role,
    pub contents: Contents<'a>,
    /// How many of the host's own objects have come so far, to number them in messages.
    host_objects: usize,
    pages: ListPages<'a>,
    pub read_ahead: ReadAhead<'a>,
    /// How many texts enclose the value that is being read.
    pub open_texts: usize,
    /// How many lists and replies enclose that value, across all the texts.
    depth: usize,
    /// The stamp of the next document, while cached input is read.
    pub stamp: Option<Stamp>,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Arena, role: Role) -> Self {
        Self {
            arena,
            role,
            contents: Contents::default(),
            host_objects: 0,
            pages: ListPages::default(),
            read_ahead: ReadAhead::default(),
            open_texts: 0,
            depth: 0,
            stamp: None,
        }
    }

    pub fn finish(mut self) -> Contents<'a> {
        if let Some(origin) = self.pages.first_unfinished() {
            let help = "Fetch them with its metadata.continue, and give them all in order.";
            self.problem(&origin, "the List has more pages", help);
        }
        if matches!(self.role, Role::Manifests | Role::Previous) {
            tool_files::set_aside(&mut self.contents);
        }
        self.contents
    }

    /// Runs `read`, and returns what it found in place of adding that to `self.contents`.
    pub fn apart(&mut self, read: impl FnOnce(&mut Self)) -> Contents<'a> {
        let outer = std::mem::take(&mut self.contents);
        read(self);
        std::mem::replace(&mut self.contents, outer)
    }

    pub fn read_parts(&mut self, parts: &'a [InputPart<'a>]) {
        for part in parts {
            match part {
                InputPart::All(parts) => self.read_parts(parts),
                InputPart::Text { source, text } => self.read_text(source.as_deref(), text),
                InputPart::Value(json) => match Value::from_json(self.arena, json) {
                    Some(value) => self.read_host_value(value, None),
                    None => self.host_problem(None, &too_deep(), NOT_AN_OBJECT),
                },
                InputPart::Tape(tape) => self.read_tape(tape),
                InputPart::Unreadable { source, problem } => {
                    self.unreadable(source.as_deref(), problem)
                }
                InputPart::Cached(cached) => self.read_cached(cached),
            }
        }
    }

    pub fn read_tape(&mut self, tape: &'a Tape) {
        match tape::read(self.arena, tape, self.role.place()) {
            Ok(value) => self.read_host_value(value, None),
            Err(what) => self.host_problem(None, &what, NOT_AN_OBJECT),
        }
    }

    pub fn unreadable(&mut self, name: Option<&'a str>, problem: &str) {
        let help = "Fix this input. The diff is incomplete without it.";
        self.host_problem(name, problem, help);
    }

    /// Reads an object, a text, `{source, text}`, or a list of these.
    pub fn read_host_value(&mut self, value: Value<'a>, name: Option<&'a str>) {
        match (value, value.entries()) {
            (Value::Null, _) => {}
            (Value::Str(text), _) | (_, &[("text", Value::Str(text))]) => {
                self.read_text(name, text);
            }
            (_, [("source", source), ("text", Value::Str(text))]) => {
                self.read_text(source.as_str(), text);
            }
            (Value::List(items), _) => {
                self.depth += 1;
                for item in items {
                    self.read_host_value(*item, name);
                }
                self.depth -= 1;
            }
            _ => {
                let origin = self.next_host_origin(name);
                self.read_document(value, origin);
            }
        }
    }

    pub fn read_text(&mut self, name: Option<&'a str>, text: &'a str) {
        if let Err(what) = self.check_text_limits(text) {
            self.host_problem(name, &what, OVER_A_LIMIT);
            return;
        }
        self.contents.has_blank_text |= text.trim().is_empty();
        self.open_texts += 1;
        if self.role == Role::DryRun {
            self.read_transcript(name, text);
        } else {
            self.read_documents(name, text);
        }
        self.open_texts -= 1;
    }

    fn check_text_limits(&self, text: &str) -> Result<(), String> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(too_long());
        }
        if self.open_texts >= MAX_NESTED_TEXTS {
            return Err(format!(
                "replies are nested deeper than the limit of {MAX_NESTED_TEXTS} texts"
            ));
        }
        // Aliases can give one text as the body of any number of replies.
        if self.open_texts > 0 && !self.arena.budget().spend(values_in(text)) {
            return Err(format!(
                "the bodies of replies expand past the limit of {MAX_ALIAS_VALUES} values, \
                 with the other documents"
            ));
        }
        Ok(())
    }

    /// Reads a text that holds nothing but YAML or JSON documents.
    pub fn read_documents(&mut self, name: Option<&'a str>, text: &'a str) {
        self.read_source(&Arc::new(SourceText::new(name, self.role, text)));
    }

    pub fn read_source(&mut self, source: &Arc<SourceText<'a>>) {
        let mut ahead = std::mem::take(&mut self.read_ahead);
        text::read(self.arena, source, &mut ahead, &mut |parsed| match parsed {
            Ok(document) if document.value.is_null() => {}
            Ok(document) => self.read_document(document.value, document.origin),
            Err(problem) => self.contents.problems.push(problem),
        });
        self.read_ahead = ahead;
    }

    /// Each text may nest as deep as the limit, so the depth is also counted across texts.
    pub fn read_document(&mut self, value: Value<'a>, origin: Origin<'a>) {
        if self.depth >= MAX_DEPTH {
            self.problem(&origin, &too_deep(), OVER_A_LIMIT);
            return;
        }
        self.depth += 1;
        self.sort_document(value, origin);
        self.depth -= 1;
    }

    fn sort_document(&mut self, value: Value<'a>, mut origin: Origin<'a>) {
        let is_from_server = matches!(self.role, Role::Live | Role::DryRun);
        match value {
            Value::List(items) if self.role != Role::Kubectl => {
                for (index, item) in items.iter().enumerate() {
                    self.read_document(*item, origin.item(None, index, items.len()));
                }
            }
            Value::Map(_) if is_list_object(value) => self.read_list_object(value, &origin),
            Value::Map(_) if is_from_server && response::is_response(value) => {
                self.read_response(value, &origin);
            }
            Value::Map(_) => {
                // Past the limit some documents are refused, and the numbers of the others shift.
                origin.set_stamp(self.stamp.filter(|_| !self.arena.budget().is_exceeded()));
                self.stamp = self.stamp.map(Stamp::next);
                self.contents.documents.push(Document { value, origin });
            }
            _ => {
                let what = format!("expected an object, found {}", value.describe());
                self.problem(&origin, &what, NOT_AN_OBJECT);
            }
        }
    }

    /// This mirrors `unstructuredJSONScheme.decodeToList` and kubectl's `FlattenListVisitor`.
    fn read_list_object(&mut self, list: Value<'a>, origin: &Origin<'a>) {
        if !matches!(self.role, Role::Kubectl | Role::Settings) {
            self.pages.add(list, origin);
        }
        let mut items = list.field("items").items();
        let count = items.len();
        // kubectl writes a List's keys in order, so its kind comes after its items.
        if list.field("kind").is_zero() && list.get("apiVersion").is_some() {
            let what = "the List has no kind, so it seems cut off";
            self.problem(origin, what, "Fetch or save the complete text again.");
            items = items.split_last().map_or(items, |(_, whole)| whole);
        }

        let item_kind = list.field("kind").text().strip_suffix("List").unwrap_or("");
        if self.role == Role::ClusterState && !item_kind.is_empty() {
            self.contents.typed_lists.push(list);
        }
        for (index, mut item) in items.iter().copied().enumerate() {
            // The items of a `DeploymentList`, as the server sends it, do not say what they are.
            if !item_kind.is_empty() && item.is_map() && item.field("kind").is_zero() {
                item = item.with(self.arena, "kind", item_kind.into());
                item = item.with(self.arena, "apiVersion", list.field("apiVersion"));
            }
            self.read_document(item, origin.item(Some("items"), index, count));
        }
    }

    fn next_host_origin(&mut self, name: Option<&'a str>) -> Origin<'a> {
        self.host_objects += 1;
        Origin::host(name, self.role, self.host_objects)
    }

    pub fn host_problem(&mut self, name: Option<&'a str>, what: &str, help: &'static str) {
        let origin = self.next_host_origin(name);
        self.problem(&origin, what, help);
    }

    fn problem(&mut self, origin: &Origin<'a>, what: &str, help: &'static str) {
        self.contents.problems.push(origin.problem(what, help));
    }
}

/// Whether a map is a `List` or the like. Go writes an empty list with `items: null`.
fn is_list_object(value: Value<'_>) -> bool {
    let kind = value.field("kind").text();
    match value.get("items") {
        Some(Value::List(_)) => kind.is_empty() || kind.ends_with("List"),
        Some(Value::Null) => kind.ends_with("List"),
        _ => false,
    }
}
