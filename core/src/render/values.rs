//! The values of a change, as removed and added lines.

use serde_json::Value;

use super::line::{Line, Tone};
use super::phrases::placeholder;
use super::{line_diff, yaml};

/// Two strings of more bytes than this are shown without most of the start and end that they share.
const LONG_STRING: usize = 120;

/// The characters that are kept on each side of the part in which two long strings differ.
const MARGIN: usize = 30;

/// A value as YAML, whose quotes tell `"5"` from `5`.
pub(super) fn whole(tone: Tone, value: &Value) -> Vec<Line> {
    let text = match placeholder(value) {
        Some(placeholder) => placeholder.to_owned(),
        None => yaml(value),
    };
    text.split_terminator('\n')
        .map(|line| Line::new(tone, line))
        .collect()
}

/// One value that takes the place of another.
pub(super) fn replacement(before: &Value, after: &Value, context: usize) -> Vec<Line> {
    if let (Some(old), Some(new)) = (before.as_str(), after.as_str()) {
        if old.contains('\n') || new.contains('\n') {
            return text_diff(old, new, context);
        }
        if old.len().min(new.len()) > LONG_STRING {
            let (old, new) = differing_parts(old, new);
            return both(&old, &new);
        }
    }
    both(before, after)
}

fn both(before: &Value, after: &Value) -> Vec<Line> {
    let mut lines = whole(Tone::Removed, before);
    lines.extend(whole(Tone::Added, after));
    lines
}

pub(super) fn text_hunks(before: &str, after: &str, context: usize) -> Vec<line_diff::Hunk> {
    // A missing last line break is worth a remark only if the other text has one.
    let ending = if before.ends_with('\n') || after.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let before = format!("{before}{ending}");
    let after = format!("{after}{ending}");
    line_diff::hunks(&before, &after, context)
}

fn text_diff(before: &str, after: &str, context: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for hunk in text_hunks(before, after, context) {
        lines.push(Line::new(
            Tone::Hunk,
            &format!("@@ line {} @@", hunk.after.start + 1),
        ));
        lines.extend(hunk.lines);
    }
    lines
}

/// Two strings without most of the start and the end that they share.
pub(super) fn differing_parts(before: &str, after: &str) -> (Value, Value) {
    let before: Vec<char> = before.chars().collect();
    let after: Vec<char> = after.chars().collect();
    (
        differing_part(&before, &after, MARGIN).into(),
        differing_part(&after, &before, MARGIN).into(),
    )
}

/// `text` with an ellipsis for most of what it shares with `other` at either end.
pub(super) fn differing_part(text: &[char], other: &[char], margin: usize) -> String {
    let (shared_start, shared_end) = line_diff::shared_ends(text, other);
    let cut_from_start = shared_start.saturating_sub(margin);
    let cut_from_end = shared_end.saturating_sub(margin);
    let mut part = String::new();
    if cut_from_start > 0 {
        part.push('…');
    }
    part.extend(
        text.iter()
            .take(text.len() - cut_from_end)
            .skip(cut_from_start),
    );
    if cut_from_end > 0 {
        part.push('…');
    }
    part
}
