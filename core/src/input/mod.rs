//! What a host hands over: texts, objects and server replies.

pub(crate) mod cache;
mod deploy;
pub(crate) mod read;
mod saved_report;
mod state;
mod tape;

use std::borrow::Cow;
use std::fmt;

pub use self::deploy::Deploy;
pub(crate) use self::deploy::MayBeEmpty;
pub use self::saved_report::from_json;
pub(crate) use self::state::StateInput;
pub use self::tape::Tape;
use crate::error::Error;
use crate::limits::{MAX_DEPTH, MAX_TEXT_BYTES, too_long};

/// Any number of YAML or JSON texts and objects, read in order. `Debug` prints their names and
/// sizes, and never their content.
///
/// ```
/// let mut manifests = kubedelta::Input::new();
/// let text = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
/// manifests.push_text(Some("app.yaml"), text);
/// assert_eq!(kubedelta::load(&manifests)?.len(), 1);
/// # Ok::<(), kubedelta::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Input<'a> {
    pub(crate) parts: Vec<InputPart<'a>>,
}

#[derive(Clone)]
pub(crate) enum InputPart<'a> {
    Text {
        source: Option<String>,
        text: Cow<'a, str>,
    },
    Value(Cow<'a, serde_json::Value>),
    Tape(Tape),
    Unreadable {
        source: Option<String>,
        problem: String,
    },
    /// The parts of another input, borrowed.
    All(&'a [InputPart<'a>]),
    Cached(&'a cache::CachedPart),
}

impl InputPart<'_> {
    /// The size of the part: the bytes of a text, or of the strings in an object.
    fn bytes(&self) -> usize {
        match self {
            Self::Text { text, .. } => text.len(),
            Self::Value(json) => string_bytes(json, MAX_DEPTH),
            Self::Tape(tape) => tape.text.len(),
            Self::Unreadable { .. } => 0,
            Self::All(parts) => Self::total_bytes(parts),
            Self::Cached(cached) => cached.bytes(),
        }
    }

    fn total_bytes(parts: &[Self]) -> usize {
        parts.iter().map(Self::bytes).fold(0, usize::saturating_add)
    }
}

/// The content may be a Secret, so only names and sizes are printed.
impl fmt::Debug for InputPart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, source) = match self {
            Self::All(parts) => return parts.fmt(f),
            Self::Text { source, .. } => ("Text", source),
            Self::Unreadable { source, .. } => ("Unreadable", source),
            Self::Value(_) | Self::Tape(_) => ("Value", &None),
            Self::Cached(_) => ("Cached", &None),
        };
        f.debug_struct(kind)
            .field("source", source)
            .field("bytes", &self.bytes())
            .finish()
    }
}

fn string_bytes(json: &serde_json::Value, levels: usize) -> usize {
    let of_child = |child| string_bytes(child, levels - 1);
    match json {
        serde_json::Value::String(text) => text.len(),
        serde_json::Value::Array(items) if levels > 0 => items.iter().map(of_child).sum(),
        serde_json::Value::Object(map) if levels > 0 => map.values().map(of_child).sum(),
        _ => 0,
    }
}

impl<'a> Input<'a> {
    /// An input with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds YAML or JSON text. `source` names it in messages and ranges.
    pub fn push_text(&mut self, source: Option<&str>, text: impl Into<Cow<'a, str>>) {
        self.push(InputPart::Text {
            source: source.map(Into::into),
            text: text.into(),
        });
    }

    /// Adds a file's bytes: UTF-8, or UTF-16 with a byte order mark, as kubectl takes them.
    pub fn push_bytes(&mut self, source: Option<&str>, bytes: &[u8]) {
        match decode(bytes) {
            Ok(text) => self.push_text(source, text.into_owned()),
            Err(problem) => self.push_unreadable(source, problem.to_string()),
        }
    }

    /// As [`Self::push_bytes`], without a copy where the bytes are the text already.
    pub(crate) fn push_file(&mut self, source: Option<&str>, bytes: Vec<u8>) {
        match decode(&bytes) {
            Ok(Cow::Borrowed(text)) if text.len() == bytes.len() => {
                self.push_text(source, String::from_utf8(bytes).unwrap_or_default());
            }
            _ => self.push_bytes(source, &bytes),
        }
    }

    /// Adds an object, a `List`, a text, `{source, text}`, a server's reply, or a list of these.
    pub fn push_value(&mut self, value: serde_json::Value) {
        self.push(InputPart::Value(Cow::Owned(value)));
    }

    /// Adds input that the host could not fetch or convert, so that the report is not `ok` and
    /// nothing is pruned.
    pub fn push_unreadable(&mut self, source: Option<&str>, problem: impl Into<String>) {
        self.push(InputPart::Unreadable {
            source: source.map(Into::into),
            problem: problem.into(),
        });
    }

    /// For the bindings: adds what [`Self::push_value`] takes, as a tape of a host's objects.
    pub(crate) fn push_tape(&mut self, tape: Tape) {
        self.push(InputPart::Tape(tape));
    }

    fn push(&mut self, part: InputPart<'a>) {
        self.parts.push(part);
    }

    fn of(part: InputPart<'a>) -> Self {
        Self { parts: vec![part] }
    }
}

/// For the bindings: a file's text, as [`Input::push_bytes`] reads it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(Error::Input(too_long()));
    }
    // A byte order mark overrides the encoding, and the flag says that some bytes were invalid.
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(Error::Input(
            "the text is not valid UTF-8; save it as UTF-8".into(),
        )),
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Self::of(InputPart::Text {
            source: None,
            text: text.into(),
        })
    }
}

impl<'a> From<&'a String> for Input<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl<'a> From<&'a serde_json::Value> for Input<'a> {
    fn from(value: &'a serde_json::Value) -> Self {
        Self::of(InputPart::Value(Cow::Borrowed(value)))
    }
}

impl<'a> From<&'a Input<'_>> for Input<'a> {
    fn from(input: &'a Input<'_>) -> Self {
        Self::of(InputPart::All(&input.parts))
    }
}
