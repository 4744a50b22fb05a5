//! One text of the input, which turns byte offsets into lines and columns.

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;

use super::line_index::LineIndex;
use super::{Bytes, Problem, Role};
use crate::report::{Position, Range};

/// Helm's `renderResources` writes this before the output of each template.
const HELM_COMMENT: &str = "# Source: ";

pub struct Source<'a> {
    name: Option<&'a str>,
    role: Role,
    pub text: &'a str,
    lines: OnceCell<LineIndex>,
    /// The offsets of Helm's comments, in order.
    helm_comments: OnceCell<Vec<usize>>,
    /// For each line on which a hidden value starts or ends, where the first such value starts.
    concealed: RefCell<HashMap<u32, Position>>,
    mentions_a_secret: OnceCell<bool>,
}

impl<'a> Source<'a> {
    pub fn new(name: Option<&'a str>, role: Role, text: &'a str) -> Self {
        Self {
            name,
            role,
            text,
            lines: OnceCell::new(),
            helm_comments: OnceCell::new(),
            concealed: RefCell::default(),
            mentions_a_secret: OnceCell::new(),
        }
    }

    /// A stretch of the text. One that is empty, backwards or outside the text gives nothing.
    pub fn slice(&self, bytes: Bytes) -> &'a str {
        self.text.get(bytes).unwrap_or("")
    }

    /// The text from an offset to the end of its line, with the line break.
    pub fn rest_of_line(&self, offset: usize) -> &'a str {
        self.slice(offset..self.text.len())
            .split_inclusive('\n')
            .next()
            .unwrap_or("")
    }

    /// The lines and columns of a stretch, less any white space at its end.
    pub fn range(&self, bytes: Bytes) -> Range {
        let lines = self.lines.get_or_init(|| LineIndex::new(self.text));
        let end = bytes.start + self.slice(bytes.clone()).trim_end().len();
        Range {
            source: self.name.map(Into::into),
            template: self.helm_template_before(bytes.start).map(Into::into),
            start: self.before_concealed(lines.position(self.text, bytes.start)),
            end: self.before_concealed(lines.position(self.text, end)),
        }
    }

    /// Any column after a hidden value would give away its length. So from now on, the start of
    /// this value stands for all that follows on its first line, and for all of its last.
    pub fn conceal(&self, value: Bytes) {
        let lines = self.lines.get_or_init(|| LineIndex::new(self.text));
        let end = value.start + self.slice(value.clone()).trim_end().len();
        let (first, last) = (
            lines.position(self.text, value.start),
            lines.position(self.text, end),
        );
        let start = self.before_concealed(first);
        for line in [first.line, last.line] {
            let mut concealed = self.concealed.borrow_mut();
            let earliest = concealed.entry(line).or_insert(start);
            *earliest = earlier(*earliest, start);
        }
    }

    fn before_concealed(&self, position: Position) -> Position {
        match self.concealed.borrow().get(&position.line) {
            Some(&start) => earlier(start, position),
            None => position,
        }
    }

    /// Nothing is known of input that cannot be used, so where it may be a Secret, its range runs to
    /// the start of the next line and gives away no length.
    pub fn to_whole_line(&self, mut range: Range) -> Range {
        if *self
            .mentions_a_secret
            .get_or_init(|| self.text.contains("Secret"))
        {
            range.end = Position {
                line: range.end.line + 1,
                column: 1,
            };
        }
        range
    }

    /// A problem that runs from an offset to the end of its line.
    pub fn problem(&self, offset: usize, what: &str, help: &'static str) -> Problem {
        // A parser may point past the end, or into the middle of a character.
        let mut start = offset.min(self.text.len());
        while !self.text.is_char_boundary(start) {
            start -= 1;
        }
        let range = self.range(start..start + self.rest_of_line(start).len());
        Problem {
            message: format!("{}: {what}", self.place(&range)),
            help,
            range: Some(self.to_whole_line(range)),
        }
    }

    /// For example, `app.yaml:12`.
    pub fn place(&self, range: &Range) -> String {
        match self.name {
            Some(name) => format!("{name}:{}", range.start.line),
            None => format!("{}, line {}", self.role.describe(), range.start.line),
        }
    }

    /// The template that is named by the last of Helm's comments before an offset.
    pub fn helm_template_before(&self, offset: usize) -> Option<&'a str> {
        let comments = self.helm_comments.get_or_init(|| {
            memchr::memmem::find_iter(self.text.as_bytes(), HELM_COMMENT)
                .filter(|&start| self.starts_line(start))
                .collect()
        });
        let (before, _) = comments.split_at(comments.partition_point(|&start| start < offset));
        Some(
            self.rest_of_line(before.last()? + HELM_COMMENT.len())
                .trim(),
        )
    }

    fn starts_line(&self, offset: usize) -> bool {
        offset == 0 || self.slice(0..offset).ends_with(['\n', '\u{feff}'])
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
