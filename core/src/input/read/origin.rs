//! Where in the user's input a document or a field is. Values carry no positions, so a document's
//! text is scanned again, and only when a change or a diagnostic asks.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::outline::{self, Outline};
use super::source::Source;
use super::{Bytes, Problem, Role};
use crate::input::held::Stamp;
use crate::model::path::{Id, Step};
use crate::report::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

/// Where a document is in its text.
#[derive(Clone)]
pub struct Span {
    pub syntax: Syntax,
    /// The whole document, with the comments around its content.
    pub bytes: Bytes,
    pub content: Bytes,
}

/// The stretch of a text that holds one document.
pub struct DocumentText<'a> {
    source: Rc<Source<'a>>,
    syntax: Syntax,
    /// The whole document, with the comments around its content.
    bytes: Bytes,
    content: Bytes,
    /// As much of it as has been scanned.
    root: RefCell<Option<Box<Outline>>>,
}

/// Where a document came from.
#[derive(Clone)]
pub enum Origin<'a> {
    /// One of the host's own objects, which has only a number, or an item of it if it is a `List`.
    Host {
        name: Option<&'a str>,
        role: Role,
        number: usize,
        item: Option<usize>,
        stamp: Option<Stamp>,
    },
    /// A document of a text. For an item of a `List`, `within` leads from the document to the item.
    Text {
        document: Rc<DocumentText<'a>>,
        within: Vec<Step<'static>>,
        /// Nothing follows it in its text.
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

    pub fn text(source: &Rc<Source<'a>>, span: Span) -> Self {
        let Span {
            syntax,
            bytes,
            content,
        } = span;
        let is_last = source.surroundings.is_last && bytes.end == source.text.len();
        let document = DocumentText {
            source: Rc::clone(source),
            syntax,
            bytes,
            root: RefCell::default(),
            content,
        };
        Self::Text {
            document: Rc::new(document),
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
        matches!(self, Self::Text { document, .. } if document.syntax == Syntax::Yaml)
    }

    /// Whether this is YAML that nothing follows in its text, and so could have lost its end.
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
        value.end >= document.content.end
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
            Self::Text { document, .. } => {
                document.source.helm_template_before(document.content.start)
            }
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

    /// Frees what was scanned for ranges, which is several times the size of the text. The items
    /// of a `List` share theirs, and so keep it.
    pub fn forget_places(&self) {
        if let Self::Text {
            document, within, ..
        } = self
            && within.is_empty()
        {
            document.root.take();
        }
    }

    /// `app.yaml:12`, or the nearest to that which is known.
    pub fn place(&self) -> String {
        match self {
            Self::Text {
                document, within, ..
            } => document
                .source
                .place(&document.range(within.iter().copied())),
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
            message: format!("{}: {what}", self.place()),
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

/// What a session needs in order to tell whether a document is as it was.
impl Origin<'_> {
    pub fn span(&self) -> Option<Span> {
        let Self::Text { document, .. } = self else {
            return None;
        };
        Some(Span {
            syntax: document.syntax,
            bytes: document.bytes.clone(),
            content: document.content.clone(),
        })
    }

    /// Only a document of held input has one.
    pub fn stamp(&self) -> Option<Stamp> {
        let (Self::Host { stamp, .. } | Self::Text { stamp, .. }) = self;
        *stamp
    }

    pub fn set_stamp(&mut self, new: Option<Stamp>) {
        let (Self::Host { stamp, .. } | Self::Text { stamp, .. }) = self;
        *stamp = new;
    }

    /// Writes all that the stages can learn of the document, but for the lines before it. It gives
    /// `None` for a document with no stamp.
    pub fn write_key(&self, key: &mut impl Hasher) -> Option<()> {
        self.stamp()?.hash(key);
        if let Self::Text {
            document, is_last, ..
        } = self
        {
            let source = &document.source;
            (source.name, source.surroundings.template).hash(key);
            (is_last, source.concealments.get()).hash(key);
        }
        Some(())
    }

    /// The lines before the document's piece of a held text.
    pub fn lines_before(&self) -> u32 {
        self.source().map_or(0, |it| it.surroundings.lines_before)
    }

    /// How many values have been concealed in the document's text so far.
    pub fn concealments(&self) -> usize {
        self.source().map_or(0, |it| it.concealments.get())
    }

    /// Whether it is certain that no other document shares a line with this one.
    pub fn has_own_lines(&self) -> bool {
        matches!(self, Self::Text { document, within, .. }
            if within.is_empty() && document.source.surroundings.is_one_document)
    }

    fn source(&self) -> Option<&Source<'_>> {
        match self {
            Self::Text { document, .. } => Some(&document.source),
            Self::Host { .. } => None,
        }
    }
}

impl DocumentText<'_> {
    /// Whether a List's kind comes after its items, as kubectl writes it.
    fn ends_with_kind(&self) -> bool {
        let text = self.source.slice(self.bytes.clone());
        let kind = memchr::memmem::rfind(text.as_bytes(), b"\nkind:");
        kind.and_then(|at| text.get(at..))
            .is_some_and(|rest| !rest.contains("\nitems:"))
    }

    fn range<'s>(&self, path: impl Iterator<Item = Step<'s>>) -> Range {
        let (start, value) = self.node(path);
        self.source.range(start..value.end)
    }

    /// Where the node at a path starts, with its key, and where its value is.
    fn node<'s>(&self, path: impl Iterator<Item = Step<'s>>) -> (usize, Bytes) {
        let mut root = self.root.borrow_mut();
        let mut node: &Outline =
            root.get_or_insert_with(|| Outline::new(self.content.clone()).into());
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
        match self.syntax {
            Syntax::Json => outline::of_json(self.source.text, node.value.clone()),
            Syntax::Yaml => outline::of_yaml(self.source.text, self.bytes.clone()),
        }
    }
}
