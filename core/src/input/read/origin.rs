//! Where in the user's input a document or a field is. Values carry no positions. Those of a
//! manifest in block YAML are kept beside it, and any other text is scanned again when a change or a
//! diagnostic asks.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use super::block_yaml::NodeOffsets;
use super::outline::{self, Outline};
use super::source::SourceText;
use super::{ByteRange, Problem, Role};
use crate::input::cache::Stamp;
use crate::model::path::{Id, Step};
use crate::parallel::lock;
use crate::report::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

/// Where a document is in its text.
#[derive(Clone)]
pub struct DocumentSpan {
    pub syntax: Syntax,
    /// The whole document, with the comments around its content.
    pub bytes: ByteRange,
    pub content: ByteRange,
    /// The offsets of its nodes, if the parser kept them.
    pub nodes: Option<Arc<Vec<NodeOffsets>>>,
}

/// The part of a text that holds one document.
pub struct DocumentText<'a> {
    source: Arc<SourceText<'a>>,
    span: DocumentSpan,
    /// The positions of the document's nodes, as far as they have been scanned.
    outline: Mutex<Option<Box<Outline>>>,
}

/// Where a document came from.
#[derive(Clone)]
pub enum Origin<'a> {
    /// An object that the host passed, or an item of such a `List`. It has a number but no line.
    Host {
        name: Option<&'a str>,
        role: Role,
        number: usize,
        item: Option<usize>,
        stamp: Option<Stamp>,
    },
    /// A document of a text. For an item of a `List`, `within` leads from the document to the item.
    Text {
        document: Arc<DocumentText<'a>>,
        within: Vec<Step<'static>>,
        /// Nothing follows the document in its text.
        is_last: bool,
        stamp: Option<Stamp>,
    },
}

impl<'a> Origin<'a> {
    pub fn host(name: Option<&'a str>, role: Role, number: usize) -> Self {
        Self::Host {
            name,
            role,
            number,
            item: None,
            stamp: None,
        }
    }

    pub fn text(source: &Arc<SourceText<'a>>, span: DocumentSpan) -> Self {
        let is_last = source.enclosing.is_last && span.bytes.end == source.text.len();
        let document = DocumentText {
            source: Arc::clone(source),
            span,
            outline: Mutex::default(),
        };
        Self::Text {
            document: Arc::new(document),
            within: Vec::new(),
            is_last,
            stamp: None,
        }
    }

    /// The origin of an item of the list under a field, or of the document itself as a list.
    /// `count` is the length of that list.
    pub fn item(&self, field: Option<&'static str>, index: usize, count: usize) -> Self {
        let mut origin = self.clone();
        match &mut origin {
            Self::Host { item, .. } => *item = Some(index),
            Self::Text {
                document,
                within,
                is_last,
                ..
            } => {
                *is_last = *is_last && index + 1 == count && !document.ends_with_kind();
                if let Some(field) = field {
                    within.push(Step::Field(field));
                }
                within.push(Step::item(Id::Position, index));
            }
        }
        origin
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. })
    }

    pub fn is_yaml(&self) -> bool {
        matches!(self, Self::Text { document, .. } if document.span.syntax == Syntax::Yaml)
    }

    /// Whether this is YAML that nothing follows in its text, and that may therefore be truncated.
    pub fn ends_a_yaml_text(&self) -> bool {
        self.is_yaml() && matches!(self, Self::Text { is_last: true, .. })
    }

    /// Whether the node at a path, or else its nearest parent, is the last thing in its text. This
    /// scans the document again.
    pub fn is_last_in_text(&self, path: &[Step<'_>]) -> bool {
        let Self::Text {
            document,
            within,
            is_last: true,
            ..
        } = self
        else {
            return false;
        };
        let (_, value) = document.node(within.iter().chain(path).copied());
        value.end >= document.span.content.end
    }

    /// Whether this ends a text of YAML that has no line break at its end.
    pub fn stops_within_a_line(&self) -> bool {
        let has_no_break = matches!(self, Self::Text { document, .. }
            if !document.source.text.ends_with('\n'));
        has_no_break && self.ends_a_yaml_text()
    }

    /// The path in the nearest `# Source:` comment before the document, as `helm template` writes
    /// them. The later documents of one template may have no comment of their own.
    pub fn helm_template(&self) -> Option<&'a str> {
        match self {
            Self::Text { document, .. } => document
                .source
                .helm_template_before(document.span.content.start),
            Self::Host { .. } => None,
        }
    }

    /// Where the node at a path is, or else its nearest parent. The path's indices on the next side
    /// must be the document's own.
    pub fn range(&self, path: &[Step<'_>]) -> Option<Range> {
        match self {
            Self::Text {
                document, within, ..
            } => Some(document.range(within.iter().copied().chain(path.iter().copied()))),
            Self::Host { .. } => None,
        }
    }

    /// Where a key starts that its map has twice. The parsed value has only the later one.
    pub fn repeated_key(&self) -> Option<Range> {
        let Self::Text {
            document, within, ..
        } = self
        else {
            return None;
        };
        // The parser that keeps offsets takes no document with a repeated key.
        if !self.is_yaml() || !within.is_empty() || document.span.nodes.is_some() {
            return None;
        }
        // A look at any child has the whole document scanned.
        document.node([Step::Field("kind")].into_iter());
        let outline = lock(&document.outline);
        let start = outline.as_ref()?.repeated_key(document.source.text)?;
        Some(document.source.range(start..start))
    }

    /// Keeps later ranges in this text from giving away the length of the value at a path.
    pub fn conceal(&self, path: &[Step<'_>]) {
        if let Self::Text {
            document, within, ..
        } = self
        {
            let (_, value) = document.node(within.iter().copied().chain(path.iter().copied()));
            document.source.conceal(value);
        }
    }

    /// Frees the outline, which is several times the size of the text. The items of a `List` share
    /// one outline, so it is not freed for them.
    pub fn drop_outline(&self) {
        if let Self::Text {
            document, within, ..
        } = self
            && within.is_empty()
        {
            lock(&document.outline).take();
        }
    }

    /// Whether this and a later document may have a line in common. What one conceals then bears on
    /// the other's ranges.
    pub fn may_share_a_line_with(&self, later: &Self) -> bool {
        let (
            Self::Text {
                document: first, ..
            },
            Self::Text {
                document: second, ..
            },
        ) = (self, later)
        else {
            return false;
        };
        let between = first
            .source
            .slice(first.span.bytes.end..second.span.bytes.start);
        Arc::ptr_eq(&first.source, &second.source) && !between.contains('\n')
    }

    /// The size of the document's text, or nothing for a host's object.
    pub fn text_bytes(&self) -> Option<usize> {
        match self {
            Self::Text {
                document, within, ..
            } if within.is_empty() => Some(document.span.bytes.len()),
            _ => None,
        }
    }

    /// The name that the input was given, which is usually its file.
    pub fn source_name(&self) -> Option<&'a str> {
        match self {
            Self::Text { document, .. } => document.source.name,
            Self::Host { name, .. } => *name,
        }
    }

    /// The location for a message: `app.yaml:12`, or else a name or an object's number.
    pub fn location(&self) -> String {
        match self {
            Self::Text {
                document, within, ..
            } => document
                .source
                .location(&document.range(within.iter().copied())),
            Self::Host {
                name: Some(name), ..
            } => (*name).to_owned(),
            Self::Host {
                role, number, item, ..
            } => match item {
                Some(item) => format!("{}, object {number}, items[{item}]", role.describe()),
                None => format!("{}, object {number}", role.describe()),
            },
        }
    }

    pub fn problem(&self, what: &str, help: &'static str) -> Problem {
        Problem {
            message: format!("{}: {what}", self.location()),
            help,
            range: match self {
                Self::Text { document, .. } => {
                    self.range(&[]).map(|it| document.source.to_whole_line(it))
                }
                Self::Host { .. } => None,
            },
        }
    }
}

/// What a session needs in order to tell whether a document has changed.
impl Origin<'_> {
    pub fn span(&self) -> Option<DocumentSpan> {
        let Self::Text { document, .. } = self else {
            return None;
        };
        Some(document.span.clone())
    }

    /// Only a cached document has a stamp.
    pub fn stamp(&self) -> Option<Stamp> {
        let (Self::Host { stamp, .. } | Self::Text { stamp, .. }) = self;
        *stamp
    }

    pub fn set_stamp(&mut self, new: Option<Stamp>) {
        let (Self::Host { stamp, .. } | Self::Text { stamp, .. }) = self;
        *stamp = new;
    }

    /// All that the stages can learn of a cached document, except its line number.
    pub fn version(&self) -> Option<impl Hash> {
        let in_text = self.source().map(|source| {
            let position = (source.name, source.enclosing.template);
            (position, source.concealments())
        });
        let is_last = matches!(self, Self::Text { is_last: true, .. });
        Some((self.stamp()?, in_text, is_last))
    }

    /// In a cached text, the number of lines before the document's entry.
    pub fn lines_before(&self) -> u32 {
        self.source().map_or(0, |it| it.enclosing.lines_before)
    }

    /// How many values have been concealed in the document's text so far.
    pub fn concealments(&self) -> usize {
        self.source().map_or(0, |it| it.concealments())
    }

    /// Whether it is certain that no other document shares a line with this document.
    pub fn has_own_lines(&self) -> bool {
        matches!(self, Self::Text { document, within, .. }
            if within.is_empty() && document.source.enclosing.is_one_document)
    }

    fn source(&self) -> Option<&SourceText<'_>> {
        match self {
            Self::Text { document, .. } => Some(&document.source),
            Self::Host { .. } => None,
        }
    }
}

impl DocumentText<'_> {
    /// Whether a List's kind comes after its items, as kubectl writes it.
    fn ends_with_kind(&self) -> bool {
        if self.span.syntax == Syntax::Json {
            return false;
        }
        let text = self.source.slice(self.span.bytes.clone());
        let kind = memchr::memmem::rfind(text.as_bytes(), b"\nkind:");
        kind.and_then(|at| text.get(at..))
            .is_some_and(|rest| !rest.contains("\nitems:"))
    }

    fn range<'s>(&self, path: impl Iterator<Item = Step<'s>>) -> Range {
        let (start, value) = self.node(path);
        self.source.range(start..value.end)
    }

    /// Where the node at a path starts, with its key, and where its value is.
    fn node<'s>(&self, path: impl Iterator<Item = Step<'s>>) -> (usize, ByteRange) {
        let mut outline = lock(&self.outline);
        let mut node: &Outline =
            outline.get_or_insert_with(|| Outline::new(self.span.content.clone()).into());
        for step in path {
            let children = node.children.get_or_init(|| self.scan_children(node));
            match Outline::find(children, self.source.text, step) {
                Some(child) => node = child,
                None => break,
            }
        }
        (node.start, node.value.clone())
    }

    /// JSON is scanned one node at a time. YAML is scanned whole, when its root is first asked.
    fn scan_children(&self, node: &Outline) -> Vec<Outline> {
        let (text, bytes) = (self.source.text, self.span.bytes.clone());
        match (&self.span.nodes, self.span.syntax) {
            (Some(nodes), _) => outline::of_offsets(text, bytes.start, nodes, node),
            (None, Syntax::Json) => outline::of_json(text, node.value.clone()),
            (None, Syntax::Yaml) => outline::of_yaml(text, bytes),
        }
    }
}
