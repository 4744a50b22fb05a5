//! Which lines of a manifest an edit of a block string is on.

use super::NoteKind;
use super::fields::{old_part, old_text};
use crate::render::line::Line;
use crate::render::line_diff::{self, Hunk};
use crate::render::phrases::count;
use crate::report::Change;

/// One edited place in a string. Its lines are the manifest's, and count from 1.
pub(super) struct Edit {
    pub line: usize,
    pub last_line: usize,
    pub kind: NoteKind,
    pub summary: String,
    pub diff: Vec<Line>,
}

/// There are none unless the lines below the key spell the new string out. They do not where it is
/// masked, or written with escapes.
pub(super) fn edits(change: &Change, lines: &[&str]) -> Vec<Edit> {
    let before = change.before.as_ref().and_then(|value| value.as_str());
    let after = change.after.as_ref().and_then(|value| value.as_str());
    let (Some(before), Some(after), Some(range)) = (before, after, &change.range) else {
        return Vec::new();
    };
    let key_line = range.start.line as usize;
    let block = lines.get(key_line..range.end.line as usize).unwrap_or(&[]);
    if block.is_empty() {
        return Vec::new();
    }
    if !is_literal(block, after) {
        return Vec::from_iter(in_folded(block, key_line + 1, before, after));
    }

    let (old, new) = (
        Vec::from_iter(before.lines()),
        Vec::from_iter(after.lines()),
    );
    let mut edits = Vec::new();
    for hunk in line_diff::hunks(before, after, 0) {
        // Lines that were taken from the end are noted on the last that is left.
        let last = block.len() - 1;
        let (start, end) = (hunk.after.start, hunk.after.end.saturating_sub(1));
        let (kind, summary) = describe(&hunk, &old, &new);
        edits.push(Edit {
            line: key_line + 1 + start.min(last),
            last_line: key_line + 1 + end.max(start).min(last),
            kind,
            summary,
            diff: hunk.lines,
        });
    }
    edits
}

/// Whether each line of the block is a line of the string, as it is after `|`.
fn is_literal(block: &[&str], string: &str) -> bool {
    let written = block.iter().map(|line| line.trim());
    written.eq(string.trim_end().lines().map(str::trim))
}

fn describe(hunk: &Hunk, old: &[&str], new: &[&str]) -> (NoteKind, String) {
    let removed = old.get(hunk.before.clone()).unwrap_or(&[]);
    let added = new.get(hunk.after.clone()).unwrap_or(&[]);
    match (removed, added) {
        ([], _) => (
            NoteKind::Added,
            format!("adds {}", count(added.len(), "line")),
        ),
        (_, []) => {
            let is_at_the_end = hunk.after.start >= new.len();
            let side = if is_at_the_end { "below" } else { "above" };
            let lines = count(removed.len(), "line");
            (NoteKind::Removed, format!("removes {lines} {side}"))
        }
        ([was], [is]) if was.trim() == is.trim() => {
            (NoteKind::Changed, "changes the white space".into())
        }
        // A line of a block has no quotes in the manifest either, and JSON's own would need escapes.
        ([was], [is]) => (
            NoteKind::Changed,
            format!("was: {}", old_part(was.trim(), is.trim())),
        ),
        _ => (
            NoteKind::Changed,
            format!("replaces {}", count(removed.len(), "line")),
        ),
    }
}

/// Folding joins lines, so the stretch that differs is found by following the string along them.
fn in_folded(block: &[&str], first_line: usize, before: &str, after: &str) -> Option<Edit> {
    let (shared_start, shared_end) = line_diff::shared_ends(before.as_bytes(), after.as_bytes());
    let mut rest = after;
    let (mut line, mut last_line) = (None, first_line);
    for (index, written) in block.iter().enumerate() {
        rest = rest.trim_start();
        if rest.len() > shared_end {
            last_line = first_line + index;
        }
        rest = rest.strip_prefix(written.trim())?;
        if line.is_none() && after.len() - rest.len() >= shared_start {
            line = Some(first_line + index);
        }
    }
    let line = line.filter(|_| rest.trim().is_empty())?;
    Some(Edit {
        line,
        last_line: last_line.max(line),
        kind: NoteKind::Changed,
        summary: format!("was {}", old_text(before, after)),
        diff: Vec::new(),
    })
}
