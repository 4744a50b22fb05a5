//! The difference between two texts, line by line.

use std::ops::Range;

use similar::DiffOp;
use similar::algorithms::{Capture, Replace, myers};

use super::line::{Line, Tone};

/// The search limits its own work as Git's does, yet its time grows faster than the text. Where
/// more lines than this lie between the first and the last change, on both sides together, they
/// are shown as replaced whole.
const MAX_SEARCHED_LINES: usize = 200_000;

/// Changed lines that lie close together, with their context.
pub(super) struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
    pub lines: Vec<Line>,
}

/// There is no hunk exactly when the texts are equal.
pub(super) fn hunks(before: &str, after: &str, context: usize) -> Vec<Hunk> {
    let (before, after) = (lines_of(before), lines_of(after));
    let context = context.min(before.len());
    let groups = similar::group_diff_ops(edits(&before, &after), context);
    groups
        .iter()
        .filter_map(|group| hunk(group, &before, &after))
        .collect()
}

/// Each line keeps its line break, so that losing the last one is a change.
fn lines_of(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn hunk(group: &[DiffOp], before: &[&str], after: &[&str]) -> Option<Hunk> {
    let mut lines = Vec::new();
    for edit in group {
        if let DiffOp::Equal { .. } = edit {
            push_lines(&mut lines, Tone::Context, before, edit.old_range());
        } else {
            push_lines(&mut lines, Tone::Removed, before, edit.old_range());
            push_lines(&mut lines, Tone::Added, after, edit.new_range());
        }
    }
    let (first, last) = (group.first()?, group.last()?);
    Some(Hunk {
        before: first.old_range().start..last.old_range().end,
        after: first.new_range().start..last.new_range().end,
        lines,
    })
}

fn push_lines(lines: &mut Vec<Line>, tone: Tone, side: &[&str], range: Range<usize>) {
    for text in side.iter().take(range.end).skip(range.start) {
        let mut line = Line::new(tone, text.strip_suffix('\n').unwrap_or(text));
        if !text.ends_with('\n') && tone != Tone::Context {
            line.add_remark("no newline");
        }
        lines.push(line);
    }
}

/// How many elements two sequences share at their start, and how many more at their end.
pub(super) fn shared_ends<T: PartialEq>(left: &[T], right: &[T]) -> (usize, usize) {
    let start = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let from_the_end = left
        .iter()
        .skip(start)
        .rev()
        .zip(right.iter().skip(start).rev());
    (start, from_the_end.take_while(|(a, b)| a == b).count())
}

pub(super) fn edits(before: &[&str], after: &[&str]) -> Vec<DiffOp> {
    let (start, end) = shared_ends(before, after);
    let old = start..before.len() - end;
    let new = start..after.len() - end;
    if old.len() + new.len() > MAX_SEARCHED_LINES {
        return vec![
            DiffOp::Equal {
                old_index: 0,
                new_index: 0,
                len: start,
            },
            DiffOp::Replace {
                old_index: start,
                old_len: old.len(),
                new_index: start,
                new_len: new.len(),
            },
            DiffOp::Equal {
                old_index: old.end,
                new_index: new.end,
                len: end,
            },
        ];
    }
    let mut found = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut found, before, 0..before.len(), after, 0..after.len());
    found.into_inner().into_ops()
}
