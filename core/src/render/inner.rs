//! The changed keys of JSON or YAML inside a string.

use serde_json::Value;

use super::line::{Line, Tone};
use super::phrases::{brief, count};
use super::{Options, values};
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

    // Keys do not show a comment, and in YAML one may matter, as `#cloud-config` does.
    let is_json = |text: &Value| text.as_str().is_some_and(starts_as_json);
    let is_yaml = !is_json(before) || !is_json(after);
    let may_hide_more = is_yaml && !comments(before).eq(comments(after));
    if may_hide_more || options.verbose {
        lines.extend(values::replacement(before, after, options.context));
    }
    lines
}

fn starts_as_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && text.trim_end().ends_with(['}', ']'])
}

/// What follows a `#` on each line. Some of these may be inside strings.
fn comments(text: &Value) -> impl Iterator<Item = &str> {
    let lines = text.as_str().unwrap_or("").lines();
    lines.filter_map(|line| {
        let line = line.trim_start();
        line.strip_prefix('#')
            .or_else(|| Some(line.split_once(" #")?.1))
    })
}

/// One line where that leaves nothing out, and else the key above its values.
fn in_full(key: &InnerChange, context: usize) -> Vec<Line> {
    let is_short = |value: &Value| !brief(value).ends_with('…');
    if key.before.iter().chain(&key.after).all(is_short) {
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
