//! Where the changed lines of a YAML block string, such as a ConfigMap's file, are in the manifest.

use serde_json::Value;

use super::line::{Line, Tone};
use super::{escape, values};
use crate::report::{Change, InnerChange, Position, Range};

/// An added or a removed line, and the index in the new string at which it stands or stood.
type Edit = (usize, Line);

/// Whether the manifest has one line for each line of the new string, below its key. That is so
/// for a literal block, and not for a folded or a quoted string.
pub(super) fn is_one(change: &Change) -> bool {
    let (Some(Value::String(_)), Some(Value::String(after)), Some(range)) =
        (&change.before, &change.after, &change.range)
    else {
        return false;
    };
    let below_key = range.end.line.saturating_sub(range.start.line) as usize;
    below_key > 0 && below_key == after.trim_end().lines().count()
}

/// For each line that shows the change, the line of the manifest that it tells of.
pub(super) fn ranges(change: &Change, shown: &[Line]) -> Vec<Option<Range>> {
    let (Some(Value::String(before)), Some(Value::String(after)), Some(whole)) =
        (&change.before, &change.after, &change.range)
    else {
        return Vec::new();
    };
    let mut edits = edits(before, after);
    let mut keys = change.inner.iter().peekable();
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
        ranges.push(index.map(|index| line_of(whole, index)));
    }
    ranges
}

fn edits(before: &str, after: &str) -> Vec<Edit> {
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
fn likeliest_edit(key: &InnerChange, edits: &[Edit]) -> Option<usize> {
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

/// One whole line of the string. What was removed from its end is placed on its last line.
fn line_of(whole: &Range, index: usize) -> Range {
    let line = (whole
        .start
        .line
        .saturating_add(1)
        .saturating_add(index as u32))
    .min(whole.end.line);
    let next_line = Position {
        line: line.saturating_add(1),
        column: 1,
    };
    Range {
        start: Position { line, column: 1 },
        end: if line == whole.end.line {
            whole.end
        } else {
            next_line
        },
        ..whole.clone()
    }
}
