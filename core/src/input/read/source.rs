//! One text of the input, which turns byte offsets into lines and columns.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use foldhash::HashMap;

use super::line_index::{LineIndex, code_units};
use super::{ByteRange, Problem, Role, starts_of_separators};
use crate::parallel::lock;
use crate::report::{Position, Range};

/// Helm's `renderResources` writes this before the output of each template.
const HELM_COMMENT: &str = "# Source: ";

pub struct SourceText<'a> {
    pub name: Option<&'a str>,
    pub role: Role,
    pub text: &'a str,
    lines: OnceLock<LineIndex>,
    /// The offsets of Helm's comments, in order.
    helm_comments: OnceLock<Vec<usize>>,
    /// For each line on which a masked value starts or ends, where the first such value starts.
    concealed: Mutex<HashMap<u32, Position>>,
    /// How often a value has been concealed.
    concealments: AtomicUsize,
    mentions_a_secret: OnceLock<bool>,
    pub enclosing: EnclosingText<'a>,
}

/// What a cache entry needs to know about the whole text that it is part of.
#[derive(Clone, Copy)]
pub struct EnclosingText<'a> {
    pub lines_before: u32,
    /// The template that the last of Helm's comments before the cache entry names.
    pub template: Option<&'a str>,
    pub is_last: bool,
    /// The cache entry is known to hold one document and no more.
    pub is_one_document: bool,
    pub mentions_a_secret: bool,
}

/// Facts that take a pass over a text to find. A session finds them once for each cache entry.
#[derive(Default)]
pub struct TextSummary {
    pub line_breaks: u32,
    pub code_units: usize,
    pub mentions_a_secret: bool,
    helm_comments: Vec<usize>,
}

impl TextSummary {
    pub fn of(text: &str) -> Self {
        Self {
            line_breaks: memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32,
            code_units: code_units(text),
            mentions_a_secret: mentions_a_secret(text),
            helm_comments: helm_comments(text),
        }
    }
}

fn mentions_a_secret(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), b"Secret").is_some()
}

/// A file may have such a comment of its own, often the URL that a CRD was copied from. Helm's is
/// a path, and the first in its document.
fn helm_comments(text: &str) -> Vec<usize> {
    let mut found = Vec::new();
    let (mut last, mut has_comment) = (0, false);
    for offset in memchr::memmem::find_iter(text.as_bytes(), HELM_COMMENT) {
        let (before, rest) = text.split_at(offset);
        if offset > 0 && !before.ends_with(['\n', '\u{feff}']) {
            continue;
        }
        has_comment &= starts_of_separators(before.split_at(last).1)
            .next()
            .is_none();
        last = offset;
        let is_url = rest.lines().next().is_some_and(|line| line.contains("://"));
        if !has_comment && !is_url {
            found.push(offset);
            has_comment = true;
        }
    }
    found
}

impl<'a> SourceText<'a> {
    pub fn new(name: Option<&'a str>, role: Role, text: &'a str) -> Self {
        Self {
            name,
            role,
            text,
            lines: OnceLock::new(),
            helm_comments: OnceLock::new(),
            concealed: Mutex::default(),
            concealments: AtomicUsize::new(0),
            mentions_a_secret: OnceLock::new(),
            enclosing: EnclosingText {
                lines_before: 0,
                template: None,
                is_last: true,
                is_one_document: false,
                mentions_a_secret: false,
            },
        }
    }

    /// Marks the text as one cache entry of a longer text.
    pub fn within(self, enclosing: EnclosingText<'a>, summary: &TextSummary) -> Self {
        Self {
            enclosing,
            helm_comments: summary.helm_comments.clone().into(),
            mentions_a_secret: enclosing.mentions_a_secret.into(),
            ..self
        }
    }

    fn position(&self, offset: usize) -> Position {
        let lines = self.lines.get_or_init(|| LineIndex::new(self.text));
        let mut position = lines.position(self.text, offset);
        position.line += self.enclosing.lines_before;
        position
    }

    /// A range of the text. A range that is backwards or outside the text gives an empty string.
    pub fn slice(&self, bytes: ByteRange) -> &'a str {
        self.text.get(bytes).unwrap_or("")
    }

    /// The text from an offset to the end of its line, with the line break.
    pub fn rest_of_line(&self, offset: usize) -> &'a str {
        self.slice(offset..self.text.len())
            .split_inclusive('\n')
            .next()
            .unwrap_or("")
    }

    /// The lines and columns of a byte range, without any white space at its end.
    pub fn range(&self, bytes: ByteRange) -> Range {
        let end = bytes.start + self.slice(bytes.clone()).trim_end().len();
        Range {
            source: self.name.map(Into::into),
            template: self.helm_template_before(bytes.start).map(Into::into),
            start: self.before_concealed(self.position(bytes.start)),
            end: self.before_concealed(self.position(end)),
        }
    }

    /// Any column after a masked value would give away the value's length. So from now on, every
    /// later position on the value's first line, and all of its last line, is reported as the start
    /// of the value.
    pub fn conceal(&self, value: ByteRange) {
        let end = value.start + self.slice(value.clone()).trim_end().len();
        let (first, last) = (self.position(value.start), self.position(end));
        let start = self.before_concealed(first);
        self.concealments.fetch_add(1, Relaxed);
        for line in [first.line, last.line] {
            let mut concealed = lock(&self.concealed);
            let earliest = concealed.entry(line).or_insert(start);
            *earliest = earlier(*earliest, start);
        }
    }

    pub fn concealments(&self) -> usize {
        self.concealments.load(Relaxed)
    }

    fn before_concealed(&self, position: Position) -> Position {
        if self.concealments() == 0 {
            return position;
        }
        match lock(&self.concealed).get(&position.line) {
            Some(&start) => earlier(start, position),
            None => position,
        }
    }

    /// Unreadable input cannot be masked. If the text may hold a Secret, the range is widened to
    /// whole lines, so that it gives away no value's length.
    pub fn to_whole_line(&self, mut range: Range) -> Range {
        if *self
            .mentions_a_secret
            .get_or_init(|| mentions_a_secret(self.text))
        {
            range.start.column = 1;
            range.end = Position {
                line: range.end.line + 1,
                column: 1,
            };
        }
        range
    }

    /// A problem at a byte range. Its range ends with the first line at the latest.
    pub fn problem(&self, bytes: ByteRange, what: &str, help: &'static str) -> Problem {
        // A parser may point past the end, or into the middle of a character.
        let mut start = bytes.start.min(bytes.end).min(self.text.len());
        while !self.text.is_char_boundary(start) {
            start -= 1;
        }
        let range = self.range(start..bytes.end.min(start + self.rest_of_line(start).len()));
        Problem {
            message: format!("{}: {what}", self.location(&range)),
            help,
            range: Some(self.to_whole_line(range)),
        }
    }

    /// For example, `app.yaml:12`.
    pub fn location(&self, range: &Range) -> String {
        match self.name {
            Some(name) => format!("{name}:{}", range.start.line),
            None => format!("{}, line {}", self.role.describe(), range.start.line),
        }
    }

    /// The template that is named by the last of Helm's comments before an offset.
    pub fn helm_template_before(&self, offset: usize) -> Option<&'a str> {
        let comments = self.helm_comments.get_or_init(|| helm_comments(self.text));
        let (before, _) = comments.split_at(comments.partition_point(|&start| start < offset));
        match before.last() {
            Some(start) => Some(self.rest_of_line(start + HELM_COMMENT.len()).trim()),
            None => self.enclosing.template,
        }
    }
}

fn earlier(one: Position, other: Position) -> Position {
    std::cmp::min_by_key(one, other, |position| (position.line, position.column))
}

#[cfg(test)]
mod tests {
    use crate::input::Input;
    use crate::input::read::{Role, read};
    use crate::model::value::Arena;

    #[test]
    fn a_files_own_source_comment_names_no_template() {
        let text = "---\n# Source: c/crds/x.yaml\n# Source: upstream/crd.yaml\na: 1\n---\n\
                    # Source: https://example.com/crds.yaml\nb: 1\n";
        let (arena, input) = (Arena::new(), Input::from(text));
        let documents = read(&arena, &input, Role::Manifests).documents;
        let found = Vec::from_iter(documents.iter().map(|it| it.origin.helm_template()));
        assert_eq!(found, [Some("c/crds/x.yaml"); 2]);
    }

    #[test]
    fn a_document_belongs_to_the_template_of_the_last_comment() {
        let text = "a: 1\n---\n# Source: c/crds/x.yaml\nb: |\n  # Source: not/a/comment\n---\n\
                    c: 1\n---\n# Source: c/empty.yaml\n---\n# Source: c/y.yaml\nitems: [{d: 1}]\n";
        for text in [
            text.to_owned(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        ] {
            let (arena, input) = (Arena::new(), Input::from(&text));
            let documents = read(&arena, &input, Role::Manifests).documents;
            let found: Vec<_> = documents
                .iter()
                .map(|each| each.origin.helm_template())
                .collect();
            let crds = Some("c/crds/x.yaml");
            assert_eq!(found, [None, crds, crds, Some("c/y.yaml")]);
        }
    }
}
