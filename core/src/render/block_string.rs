//! Where the lines of a YAML block string, such as a ConfigMap's file, are in the manifest.

use std::ops::RangeInclusive;

use super::line::{Line, Tone};
use super::{escape, line_diff, values};
use crate::report::{Change, InnerChange, Position, Range};

/// An added or a removed line, and the index in the new string at which it stands or stood.
type ChangedLine = (usize, Line);

/// A string that changes, and that the manifest writes on the lines below its key.
pub(super) struct BlockString<'a> {
    pub before: &'a str,
    pub after: &'a str,
    /// From the key to the end of the string.
    pub range: &'a Range,
    inner: &'a [InnerChange],
}

impl<'a> BlockString<'a> {
    pub fn of(change: &'a Change) -> Option<Self> {
        let range = change.range.as_ref();
        Some(Self {
            before: change.before.as_ref()?.as_str()?,
            after: change.after.as_ref()?.as_str()?,
            range: range.filter(|it| it.end.line > it.start.line)?,
            inner: &change.inner,
        })
    }

    /// Whether the manifest has as many lines below the key as the new string has. That is so for a
    /// literal block, and not for a folded or a quoted string.
    pub fn looks_literal(&self) -> bool {
        let below_key = self.range.end.line - self.range.start.line;
        below_key as usize == self.after.trim_end().lines().count()
    }

    /// As [`Self::looks_literal`], but checked against the lines of the manifest's text.
    pub fn is_literal_in(&self, manifest: &[&str]) -> bool {
        let written = self.written_in(manifest).iter().map(|line| line.trim());
        self.looks_literal() && written.eq(self.after.trim_end().lines().map(str::trim))
    }

    fn written_in<'m>(&self, manifest: &'m [&'m str]) -> &'m [&'m str] {
        let below_key = self.range.start.line as usize..self.range.end.line as usize;
        manifest.get(below_key).unwrap_or(&[])
    }

    /// The manifest's line, counted from 1, for the line at an index of a literal block. What was
    /// removed from the end is placed on the last line.
    pub fn line(&self, index: usize) -> u32 {
        let first = self.range.start.line + 1;
        first.saturating_add(index as u32).min(self.range.end.line)
    }

    /// The manifest's lines that hold the changed part of a folded string. Folding joins lines, so
    /// the string is followed along them. It is `None` if the string is masked or has escapes.
    pub fn folded_lines(&self, manifest: &[&str]) -> Option<RangeInclusive<u32>> {
        let (shared_start, shared_end) =
            line_diff::shared_ends(self.before.as_bytes(), self.after.as_bytes());
        let mut rest = self.after;
        let (mut first, mut last) = (None, 0);
        for (index, written) in self.written_in(manifest).iter().enumerate() {
            rest = rest.trim_start();
            if rest.len() > shared_end {
                last = index;
            }
            rest = rest.strip_prefix(written.trim())?;
            if first.is_none() && self.after.len() - rest.len() >= shared_start {
                first = Some(index);
            }
        }
        let first = first.filter(|_| rest.trim().is_empty())?;
        Some(self.line(first)..=self.line(last.max(first)))
    }

    /// For each line that shows the change of a literal block, its line in the manifest.
    pub fn ranges(&self, shown: &[Line]) -> Vec<Option<Range>> {
        let mut edits = edits(self.before, self.after);
        let mut keys = self.inner.iter().peekable();
        let mut index = None;
        let mut ranges = Vec::with_capacity(shown.len());
        for line in shown {
            if !matches!(line.tone, Tone::Added | Tone::Removed | Tone::Changed) {
                ranges.push(None);
                continue;
            }
            let is_its_line =
                |key: &&InnerChange| line.text().starts_with(&escape::controls(&key.path));
            let position = match keys.next_if(is_its_line) {
                Some(key) => likeliest_edit(key, &edits),
                None => edits.iter().position(|(_, edit)| edit == line),
            };
            // A line that is no edit of its own is a part of the value of the key above it.
            if let Some(position) = position {
                index = Some(edits.remove(position).0);
            }
            ranges.push(index.map(|index| self.line_range(index)));
        }
        ranges
    }

    fn line_range(&self, index: usize) -> Range {
        let line = self.line(index);
        let start = Position { line, column: 1 };
        let end = if line == self.range.end.line {
            self.range.end
        } else {
            Position {
                line: line + 1,
                column: 1,
            }
        };
        Range {
            start,
            end,
            ..self.range.clone()
        }
    }
}

fn edits(before: &str, after: &str) -> Vec<ChangedLine> {
    let mut edits = Vec::new();
    for hunk in values::text_hunks(before, after, 0) {
        let mut index = hunk.after.start;
        for line in hunk.lines {
            let is_added = line.tone == Tone::Added;
            edits.push((index, line));
            index += usize::from(is_added);
        }
    }
    edits
}

/// A key inside a string has no position. Its line is taken to be the first edit that has both its
/// name and its value, else the first with either.
fn likeliest_edit(key: &InnerChange, edits: &[ChangedLine]) -> Option<usize> {
    let (tone, value) = match &key.after {
        Some(after) => (Tone::Added, after),
        None => (Tone::Removed, key.before.as_ref()?),
    };
    let value = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    let name = key.path.rsplit(['.', '[']).next()?.trim_matches(['"', ']']);
    let mut with_either = None;
    for (position, (_, line)) in edits.iter().enumerate() {
        match (line.text().contains(name), line.text().contains(&value)) {
            _ if line.tone != tone => {}
            (true, true) => return Some(position),
            (false, false) => {}
            _ => with_either = with_either.or(Some(position)),
        }
    }
    with_either.or((!edits.is_empty()).then_some(0))
}
