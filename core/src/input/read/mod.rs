//! Input to objects, as kubectl reads it. Lists are flattened, and a server's replies are taken apart.

mod lines;
mod locate;
mod object;
mod outline;
mod reply;
mod scalar;
mod tape;
mod text;
mod yaml;

use std::rc::Rc;

pub use self::locate::Origin;
use self::locate::Source;
pub use self::object::Object;
pub use self::reply::{Refusal, Response};
use crate::input::{Input, Part};
use crate::limits::{MAX_TEXT_BYTES, too_deep};
use crate::model::value::{Arena, Value};
use crate::{Code, Diagnostic, Range};

/// What an input is for, which decides what it may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Exactly what kubectl would take.
    Kubectl,
    Manifests,
    Live,
    DryRun,
    /// Schemas and configuration, which need not be Kubernetes objects.
    Settings,
}

/// A map from the input, not yet known to be a Kubernetes object.
pub struct Document<'a> {
    pub value: Value<'a>,
    pub origin: Origin<'a>,
}

/// Input that cannot be used. The message says where it is.
#[derive(Debug, Clone)]
pub struct Problem {
    pub message: String,
    pub help: &'static str,
    pub range: Option<Range>,
}

impl Problem {
    pub fn diagnostic(&self, code: Code) -> Diagnostic {
        Diagnostic::new(code, &self.message, self.help).with_range(self.range.clone())
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}. {}", self.message, self.help)
    }
}

#[derive(Default)]
pub struct Contents<'a> {
    pub documents: Vec<Document<'a>>,
    pub replies: Vec<Response<'a>>,
    pub problems: Vec<Problem>,
}

impl<'a> Contents<'a> {
    /// Everything as a reply, for input that comes from a server.
    pub fn into_replies(self) -> Vec<Response<'a>> {
        let bodies = self.documents.into_iter().map(|body| Response {
            body: Some(body),
            ..Response::default()
        });
        let problems = self.problems.into_iter().map(|problem| Response {
            problem: Some(problem),
            ..Response::default()
        });
        bodies.chain(self.replies).chain(problems).collect()
    }

    /// For callers that need all of the input or none of it.
    pub fn into_documents(self) -> Result<Vec<Document<'a>>, String> {
        match self.problems.first() {
            Some(problem) => Err(problem.to_string()),
            None => Ok(self.documents),
        }
    }
}

pub fn read<'a>(arena: &'a Arena, input: &'a Input<'a>, role: Role) -> Contents<'a> {
    read_with(arena, role, |reader| reader.parts(&input.parts))
}

/// Reads values that are in the arena already, as if a host had given them.
pub fn read_values<'a>(arena: &'a Arena, values: &[Value<'a>], role: Role) -> Contents<'a> {
    read_with(arena, role, |reader| {
        for value in values {
            reader.host_value(*value, None);
        }
    })
}

fn read_with<'a>(arena: &'a Arena, role: Role, feed: impl FnOnce(&mut Reader<'a>)) -> Contents<'a> {
    let mut reader = Reader {
        arena,
        role,
        contents: Contents::default(),
        count: 0,
        open_list: None,
    };
    feed(&mut reader);
    if let Some(origin) = reader.open_list.take() {
        reader.problem(
            &origin,
            "the List has more pages",
            "Fetch them with its metadata.continue, and give them all in order.",
        );
    }
    reader.contents
}

const NOT_AN_OBJECT: &str = "Give Kubernetes objects, a List of them, or their YAML or JSON text.";
const OVER_A_LIMIT: &str = "Split the input, or leave out what no cluster would accept.";

struct Reader<'a> {
    arena: &'a Arena,
    role: Role,
    contents: Contents<'a>,
    /// How many of the host's own objects came so far, to number them in messages.
    count: usize,
    /// A page of live objects whose last page has not come yet.
    open_list: Option<Origin<'a>>,
}

impl<'a> Reader<'a> {
    fn parts(&mut self, parts: &'a [Part<'a>]) {
        for part in parts {
            match part {
                Part::All(parts) => self.parts(parts),
                Part::Text { source, text } => self.text(source.as_deref(), text),
                Part::Value(value) => {
                    self.converted(Value::from_json(self.arena, value).ok_or_else(too_deep))
                }
                Part::Tape(tape) => self.converted(tape::read(self.arena, tape)),
                Part::Unreadable { source, problem } => {
                    let origin = self.next_origin(source.as_deref());
                    self.problem(
                        &origin,
                        problem,
                        "Mend this input; no verdict is given without it.",
                    );
                }
            }
        }
    }

    fn next_origin(&mut self, source: Option<&'a str>) -> Origin<'a> {
        self.count += 1;
        Origin::host(source, self.role, self.count)
    }

    fn problem(&mut self, origin: &Origin<'a>, what: &str, help: &'static str) {
        self.contents.problems.push(origin.problem(what, help));
    }

    fn converted(&mut self, value: Result<Value<'a>, String>) {
        match value {
            Ok(value) => self.host_value(value, None),
            Err(what) => {
                let origin = self.next_origin(None);
                self.problem(&origin, &what, NOT_AN_OBJECT);
            }
        }
    }

    fn host_value(&mut self, value: Value<'a>, source: Option<&'a str>) {
        match value {
            Value::Null => {}
            Value::Str(text) => self.text(source, text),
            Value::List(items) => items.iter().for_each(|item| self.host_value(*item, source)),
            Value::Map([("text", Value::Str(text))]) => self.text(source, text),
            Value::Map([("source", name), ("text", Value::Str(text))]) => {
                self.text(name.as_str(), text)
            }
            _ => {
                let origin = self.next_origin(source);
                self.document(value, origin);
            }
        }
    }

    fn text(&mut self, name: Option<&'a str>, text: &'a str) {
        if text.len() > MAX_TEXT_BYTES {
            let origin = self.next_origin(name);
            let what = format!("longer than the limit of {MAX_TEXT_BYTES} bytes");
            return self.problem(&origin, &what, OVER_A_LIMIT);
        }
        if self.role == Role::DryRun {
            return self.transcript(name, text);
        }
        self.plain_text(name, text);
    }

    fn plain_text(&mut self, name: Option<&'a str>, text: &'a str) {
        let source = Rc::new(Source::new(name, self.role, text));
        text::read(self.arena, &source, &mut |parsed| match parsed {
            Ok((Value::Null, _)) => {}
            Ok((value, origin)) => self.document(value, origin),
            Err(problem) => self.contents.problems.push(problem),
        });
    }

    fn document(&mut self, value: Value<'a>, origin: Origin<'a>) {
        let kind = value.field("kind").text();
        let items = value
            .get("items")
            .filter(|items| items.is_list() || (items.is_null() && !kind.is_empty()));
        let from_server = matches!(self.role, Role::Live | Role::DryRun);
        match (value, items) {
            (Value::List(items), _) if self.role != Role::Kubectl => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| self.document(*item, origin.item(None, at)));
            }
            (Value::Map(_), Some(items)) if kind.is_empty() || kind.ends_with("List") => {
                let has_more = self.role == Role::Live && !value.at("metadata.continue").is_zero();
                self.open_list = has_more.then(|| origin.clone());
                for (at, item) in items.items().iter().enumerate() {
                    self.document(
                        self.typed_like(*item, value),
                        origin.item(Some("items"), at),
                    );
                }
            }
            (Value::Map(_), _) if from_server && reply::is_reply(value) => {
                self.reply(value, &origin)
            }
            (Value::Map(_), _) => self.contents.documents.push(Document { value, origin }),
            _ => self.problem(
                &origin,
                &format!("expected an object, found {}", value.describe()),
                NOT_AN_OBJECT,
            ),
        }
    }

    /// The items of a `DeploymentList`, as the server sends it, do not say what they are.
    fn typed_like(&self, item: Value<'a>, list: Value<'a>) -> Value<'a> {
        let kind = list
            .field("kind")
            .text()
            .strip_suffix("List")
            .unwrap_or_default();
        if kind.is_empty() || !item.is_map() || !item.field("kind").is_zero() {
            return item;
        }
        item.with(self.arena, "kind", kind.into()).with(
            self.arena,
            "apiVersion",
            list.field("apiVersion"),
        )
    }
}
