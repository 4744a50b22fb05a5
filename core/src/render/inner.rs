//! The changed keys of JSON or YAML inside a string.

use foldhash::HashMap;
use serde_json::Value;
use similar::DiffTag;

use super::line::{Line, Tone};
use super::phrases::{brief, count, is_brief};
use super::{Options, line_diff, values};
use crate::report::{InnerChange, Op};

/// Past this many lines for one string, each key takes one line, and the last keys are counted.
const MAX_LINES: usize = 40;

pub(super) fn lines(
    before: &Value,
    after: &Value,
    keys: &[InnerChange],
    options: &Options,
) -> Vec<Line> {
    let mut lines = Vec::new();
    for key in keys {
        lines.extend(in_full(key, options.context));
        if lines.len() > MAX_LINES && !options.verbose {
            lines = keys.iter().take(MAX_LINES).map(on_one_line).collect();
            if keys.len() > MAX_LINES {
                let more = count(keys.len() - MAX_LINES, "more changed key");
                lines.push(Line::new(Tone::Hunk, &more));
            }
            break;
        }
    }

    if options.verbose || !accounts_for_all(keys, before, after) {
        lines.extend(values::replacement(before, after, options.context));
    }
    lines
}

/// Whether each word that one text has in place of the other's is in a changed key or its value.
/// Keys do not show a comment, their own order or a repeated key, and any of those may matter.
fn accounts_for_all(keys: &[InnerChange], before: &Value, after: &Value) -> bool {
    let [old, new] = [before, after].map(|text| words(text.as_str().unwrap_or("")));
    let (mut removed, mut added) = (String::new(), String::new());
    for key in keys {
        for (side, value) in [(&mut removed, &key.before), (&mut added, &key.after)] {
            if let Some(value) = value {
                side.extend([" ", if key.op == Op::Replace { "" } else { &key.path }]);
                add_texts(value, side);
            }
        }
    }
    let (mut lost, mut gained) = (Vec::new(), Vec::new());
    for edit in line_diff::edits(&old, &new) {
        if edit.tag() != DiffTag::Equal {
            lost.extend(old.get(edit.old_range()).unwrap_or_default());
            gained.extend(new.get(edit.new_range()).unwrap_or_default());
        }
    }
    are_among(&lost, &removed) && are_among(&gained, &added)
}

/// Runs of letters and digits. A comment's `#` is one too, so that a line which becomes a comment
/// differs from a line that goes.
fn words(text: &str) -> Vec<&str> {
    let parts = text.split(|it: char| !it.is_alphanumeric() && it != '#');
    parts.filter(|part| !part.is_empty()).collect()
}

/// Appends every key and scalar of a value.
fn add_texts(value: &Value, texts: &mut String) {
    match value {
        Value::String(text) => texts.extend([" ", text]),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Value::Object(entries) => {
            for (key, value) in entries {
                texts.extend([" ", key]);
                add_texts(value, texts);
            }
        }
        scalar => texts.extend([" ", &scalar.to_string()]),
    }
}

/// Whether a text has each of some words at least as often as they are listed.
fn are_among(wanted: &[&str], text: &str) -> bool {
    let mut left: HashMap<&str, usize> = HashMap::default();
    for word in words(text) {
        *left.entry(word).or_default() += 1;
    }
    wanted.iter().all(|word| match left.get_mut(word) {
        Some(number @ 1..) => {
            *number -= 1;
            true
        }
        _ => false,
    })
}

/// One line where that leaves nothing out, and else the key above its values.
fn in_full(key: &InnerChange, context: usize) -> Vec<Line> {
    if key.before.iter().chain(&key.after).all(is_brief) {
        return vec![on_one_line(key)];
    }
    let below = match (&key.before, &key.after) {
        (Some(before), Some(after)) => values::replacement(before, after, context),
        (Some(before), None) => values::whole(Tone::Removed, before),
        (None, Some(after)) => values::whole(Tone::Added, after),
        (None, None) => Vec::new(),
    };
    let mut lines = vec![Line::new(tone(key), &format!("{}:", key.path))];
    lines.extend(below.into_iter().map(|line| line.indented(2)));
    lines
}

fn on_one_line(key: &InnerChange) -> Line {
    let what = match (&key.before, &key.after) {
        (Some(Value::String(before)), Some(Value::String(after))) => {
            let (before, after) = values::differing_parts(before, after);
            format!("{} → {}", brief(&before), brief(&after))
        }
        (Some(before), Some(after)) => format!("{} → {}", brief(before), brief(after)),
        (Some(only), None) | (None, Some(only)) => brief(only),
        (None, None) => "moves here".into(),
    };
    Line::new(tone(key), &format!("{}: {what}", key.path))
}

fn tone(key: &InnerChange) -> Tone {
    match key.op {
        Op::Add => Tone::Added,
        Op::Remove => Tone::Removed,
        Op::Replace | Op::Move => Tone::Changed,
    }
}
