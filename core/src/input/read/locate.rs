//! Where in the user's text a document or a field is. Values carry no positions: a document is scanned again, and
//! only when a change or a diagnostic asks.

use std::cell::OnceCell;
use std::ops::Range as Bytes;
use std::rc::Rc;

use super::lines::Lines;
use super::outline::{self, Outline};
use super::{Problem, Role};
use crate::Range;
use crate::model::path::Step;

/// One text of the input.
pub struct Source<'a> {
    name: Option<&'a str>,
    role: Role,
    pub text: &'a str,
    lines: OnceCell<Lines>,
}

impl<'a> Source<'a> {
    pub fn new(name: Option<&'a str>, role: Role, text: &'a str) -> Self {
        Self {
            name,
            role,
            text,
            lines: OnceCell::new(),
        }
    }

    pub fn slice(&self, bytes: Bytes<usize>) -> &'a str {
        self.text.get(bytes).unwrap_or_default()
    }

    fn range(&self, bytes: Bytes<usize>) -> Range {
        let lines = self.lines.get_or_init(|| Lines::new(self.text));
        let end = bytes.start + self.slice(bytes.clone()).trim_end().len();
        let (start, end) = (
            lines.position(self.text, bytes.start),
            lines.position(self.text, end),
        );
        Range {
            source: self.name.map(Into::into),
            start,
            end,
        }
    }

    /// A problem that runs from a byte to the end of its line.
    pub fn problem(&self, at: usize, what: &str, help: &'static str) -> Problem {
        let at = (0..=at.min(self.text.len()))
            .rev()
            .find(|at| self.text.is_char_boundary(*at))
            .unwrap_or_default();
        let line = self
            .slice(at..self.text.len())
            .lines()
            .next()
            .unwrap_or_default();
        let range = self.range(at..at + line.len());
        Problem {
            message: format!("{}: {what}", self.place(&range)),
            help,
            range: Some(range),
        }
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

/// Where a document came from.
#[derive(Clone)]
pub enum Origin<'a> {
    /// One of the host's own objects, which has only a number.
    Host {
        name: Option<&'a str>,
        role: Role,
        number: usize,
        item: Option<usize>,
    },
    /// A document of a text, or an item of the `List` there.
    Text {
        passage: Rc<Passage<'a>>,
        within: Vec<Step<'static>>,
    },
}

impl<'a> Origin<'a> {
    pub fn host(name: Option<&'a str>, role: Role, number: usize) -> Self {
        Self::Host {
            name,
            role,
            number,
            item: None,
        }
    }

    pub fn text(
        source: &Rc<Source<'a>>,
        syntax: Syntax,
        bytes: Bytes<usize>,
        content: Bytes<usize>,
    ) -> Self {
        let root = Outline::new(content);
        Self::Text {
            passage: Rc::new(Passage {
                source: Rc::clone(source),
                syntax,
                bytes,
                root,
            }),
            within: Vec::new(),
        }
    }

    /// The origin of an item of the list under a field, or of the document itself as a list.
    pub fn item(&self, field: Option<&'static str>, index: usize) -> Self {
        let mut origin = self.clone();
        match &mut origin {
            Self::Host { item, .. } => *item = Some(index),
            Self::Text { within, .. } => {
                within.extend(
                    field
                        .map(Step::Field)
                        .into_iter()
                        .chain([Step::item(crate::model::path::Id::Position, index)]),
                );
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
        let Self::Text { passage, within } = self else {
            return None;
        };
        let mut node = &passage.root;
        for step in within.iter().copied().chain(path.iter().copied()) {
            let children = node.children.get_or_init(|| passage.scan(node));
            let Some(child) = Outline::find(children, passage.source.text, step) else {
                break;
            };
            node = child;
        }
        Some(passage.source.range(node.start..node.value.end))
    }

    /// `app.yaml:12`, or the nearest to that which is known.
    pub fn place(&self) -> String {
        match self {
            Self::Text { passage, .. } => self
                .range(&[])
                .map(|at| passage.source.place(&at))
                .unwrap_or_default(),
            Self::Host {
                name: Some(name), ..
            } => (*name).to_owned(),
            Self::Host {
                role,
                number,
                item: None,
                ..
            } => format!("{}, object {number}", role_name(*role)),
            Self::Host {
                role,
                number,
                item: Some(item),
                ..
            } => {
                format!("{}, object {number}, items[{item}]", role_name(*role))
            }
        }
    }

    pub fn problem(&self, what: &str, help: &'static str) -> Problem {
        Problem {
            message: format!("{}: {what}", self.place()),
            help,
            range: self.range(&[]),
        }
    }
}

impl Passage<'_> {
    fn scan(&self, node: &Outline) -> Vec<Outline> {
        match self.syntax {
            Syntax::Json => outline::of_json(self.source.text, node.value.clone()),
            Syntax::Yaml => outline::of_yaml(self.source.text, self.bytes.clone()),
        }
    }
}
