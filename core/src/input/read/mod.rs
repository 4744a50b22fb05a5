//! Reads input into objects as kubectl does. Lists are flattened, and a server's responses are
//! taken apart.

mod object;
mod reader;
mod tool_files;

// The forms that input comes in.
mod block_yaml;
mod cached;
mod embedded;
mod line_breaks;
mod pages;
mod read_ahead;
mod refusal;
mod response;
mod scalar;
mod tape;
mod text;
mod transcript;
mod warning_header;
mod yaml;

// Where things are in the user's text.
mod line_index;
mod origin;
mod outline;
mod source;

pub use self::cached::{ParsedDocument, parse_text};
pub use self::embedded::{EmbeddedOutline, embedded_document};
pub use self::object::Object;
pub use self::origin::Origin;
use self::read_ahead::ReadAhead;
use self::reader::Reader;
pub use self::refusal::{Refusal, RefusalKind};
pub use self::response::Response;
pub use self::source::TextSummary;
pub use self::tape::read as parse_tape;
pub use self::text::starts_of_separators;
pub use self::tool_files::is_about_tool_files;
use crate::input::cache::CachedText;
use crate::input::{Input, InputPart};
use crate::model::value::{Arena, Place, Value};
use crate::report::{Code, Diagnostic, Range};

const OVER_A_LIMIT: &str = "Split the input, or leave out what no cluster would accept.";

/// A range of byte offsets in a text.
type ByteRange = std::ops::Range<usize>;

/// What an input is for, which decides what it may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Exactly what kubectl would take.
    Kubectl,
    Manifests,
    /// What was deployed last.
    Previous,
    Live,
    DryRun,
    ClusterState,
    /// Schemas and configuration, which need not be Kubernetes objects.
    Settings,
}

impl Role {
    /// Whether a report points at the fields of such documents.
    fn needs_offsets(self) -> bool {
        self == Self::Manifests
    }

    /// Where a parser starts in such a document, which decides what it leaves unread.
    pub(super) fn place(self) -> Place {
        match self {
            Self::Live | Self::ClusterState => Place::LiveObject,
            _ => Place::Elsewhere,
        }
    }

    /// What messages call an input that has no name of its own.
    fn describe(self) -> &'static str {
        match self {
            Self::Kubectl | Self::Settings => "the input",
            Self::Manifests => "the manifests",
            Self::Previous => "the previous manifests",
            Self::Live => "the live objects",
            Self::DryRun => "the dry run",
            Self::ClusterState => "the cluster state",
        }
    }
}

/// A map from the input, not yet known to be a Kubernetes object.
pub struct Document<'a> {
    pub value: Value<'a>,
    pub origin: Origin<'a>,
}

/// Input that cannot be used. The message starts with the location.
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

/// All that an input holds.
#[derive(Default)]
pub struct Contents<'a> {
    pub documents: Vec<Document<'a>>,
    pub replies: Vec<Response<'a>>,
    pub problems: Vec<Problem>,
    /// The lists of one kind in a cluster state. Their items are among the documents.
    pub typed_lists: Vec<Value<'a>>,
    /// One of the texts holds nothing but white space.
    pub has_blank_text: bool,
}

impl<'a> Contents<'a> {
    /// Every object, those in replies too.
    pub fn values(&self) -> impl Iterator<Item = Value<'a>> {
        let bodies = self.replies.iter().flat_map(|response| &response.body);
        self.documents.iter().chain(bodies).map(|it| it.value)
    }

    /// Everything as a response, for input that comes from a server.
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

    /// For callers that need the whole input, and fail on any problem.
    pub fn into_documents(self) -> Result<Vec<Document<'a>>, String> {
        match self.problems.first() {
            Some(problem) => Err(problem.to_string()),
            None => Ok(self.documents),
        }
    }
}

pub fn read<'a>(arena: &'a Arena, input: &'a Input<'a>, role: Role) -> Contents<'a> {
    let [contents] = read_together(arena, [(input, role)]);
    contents
}

/// Gives the same as reading each input in turn, but the threads share the parsing of all of them.
pub fn read_together<'a, const N: usize>(
    arena: &'a Arena,
    inputs: [(&'a Input<'a>, Role); N],
) -> [Contents<'a>; N] {
    let mut ahead = ReadAhead::of(arena, &inputs);
    inputs.map(|(input, role)| {
        arena
            .budget()
            .add_input(InputPart::total_bytes(&input.parts));
        let mut reader = Reader::new(arena, role);
        reader.read_ahead = std::mem::take(&mut ahead);
        reader.read_parts(&input.parts);
        ahead = std::mem::take(&mut reader.read_ahead);
        reader.finish()
    })
}

/// Reads values that are in the arena already, as if a host had given them.
pub fn read_values<'a>(arena: &'a Arena, values: &[Value<'a>], role: Role) -> Contents<'a> {
    let mut reader = Reader::new(arena, role);
    for value in values {
        reader.read_host_value(*value, None);
    }
    reader.finish()
}

/// As [`read_values`], for texts that a session has cached.
pub fn read_cached_texts<'a>(
    arena: &'a Arena,
    texts: impl Iterator<Item = &'a CachedText>,
    role: Role,
) -> Contents<'a> {
    let mut reader = Reader::new(arena, role);
    for text in texts {
        reader.read_cached_text(text);
    }
    reader.finish()
}

/// The items of a list, or any other value by itself.
fn one_or_many<'v, 'a>(value: &'v Value<'a>) -> &'v [Value<'a>] {
    match value {
        Value::List(items) => items,
        one => std::slice::from_ref(one),
    }
}
