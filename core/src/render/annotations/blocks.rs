//! Editor notes for the edited lines of a block string.

use super::NoteKind;
use super::fields::{old_part, old_text};
use crate::render::block_string::BlockString;
use crate::render::line::Line;
use crate::render::line_diff::{self, Hunk};
use crate::render::phrases::count;
use crate::report::Change;

/// One edit of a string. Its lines are the manifest's, and count from 1.
pub(super) struct BlockEdit {
    pub line: usize,
    pub last_line: usize,
    pub kind: NoteKind,
    pub summary: String,
    pub diff: Vec<Line>,
}

/// There are none unless the lines below the key hold the new string as it is. They do not where
/// the string is masked, or is written with escapes.
pub(super) fn edits(change: &Change, manifest: &[&str]) -> Vec<BlockEdit> {
    let Some(block) = BlockString::of(change) else {
        return Vec::new();
    };
    let (before, after) = (block.before, block.after);
    if !block.is_literal_in(manifest) {
        return Vec::from_iter(block.folded_lines(manifest).map(|lines| BlockEdit {
            line: *lines.start() as usize,
            last_line: *lines.end() as usize,
            kind: NoteKind::Changed,
            summary: format!("was {}", old_text(before, after)),
            diff: Vec::new(),
        }));
    }

    let [old, new] = [before, after].map(|text| Vec::from_iter(text.lines()));
    let mut edits = Vec::new();
    for hunk in line_diff::hunks(before, after, 0) {
        let (first, last) = (hunk.after.start, hunk.after.end.saturating_sub(1));
        let (kind, summary) = describe(&hunk, &old, &new);
        edits.push(BlockEdit {
            line: block.line(first) as usize,
            last_line: block.line(last.max(first)) as usize,
            kind,
            summary,
            diff: hunk.lines,
        });
    }
    edits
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
