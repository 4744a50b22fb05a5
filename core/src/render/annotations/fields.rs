//! The notes on a resource's fields.

use serde_json::Value;

use super::{MAX_LINES, Note, NoteKind, blocks, first_line, in_words};
use crate::model::path::pointer_tokens;
use crate::render::entry::Entry;
use crate::render::line::Line;
use crate::render::{Options, causes, changes, crd, phrases, values};
use crate::report::{Change, Effect, Op, Resource};

/// A note gives this many characters of an old value, so that its cause stays in sight.
const VALUE_WIDTH: usize = 36;

/// The characters that are kept on each side of the part in which a long value differs.
const MARGIN: usize = 12;

/// `lines` are those of the manifest's text.
pub(super) fn notes(entry: &Entry<'_>, lines: &[&str]) -> Vec<Note> {
    let resource = entry.resource;
    let mut notes = Vec::new();
    for change in entry.changes() {
        notes.extend(of_change(resource, change, lines));
    }
    for change in &resource.ignored {
        let reason = change.reason.as_deref().unwrap_or("a rule");
        let mut note = on_its_line(resource, change, &summary(change, lines), "ignored");
        let remark = format!("ignored: {reason}");
        note.add_detail(change.shown_path(), &remark, &values(resource, change));
        note.kind = NoteKind::Quiet;
        notes.push(note);
    }
    for field in &resource.unmanaged {
        let live = field.after.as_ref().map_or("absent".into(), short);
        let words = format!("{} is {live}", last_field(field));
        let mut note = on_its_line(resource, field, &words, "unmanaged");
        let remark = causes::explain_unmanaged(resource, field);
        note.add_detail(field.shown_path(), &remark, &[]);
        note.kind = NoteKind::Quiet;
        notes.push(note);
    }
    notes
}

/// A change has one note, unless it edits a block string in several places.
fn of_change(resource: &Resource, change: &Change, lines: &[&str]) -> Vec<Note> {
    let (path, cause) = (change.shown_path(), causes::explain_in(resource, change));
    let edits = blocks::edits(change, lines);
    let mut notes = Vec::new();
    for edit in &edits {
        let text = format!("{} ({})", edit.summary, change.cause);
        let mut note = Note::new(edit.line, edit.kind, &text);
        note.last_line = edit.last_line;
        if edits.len() == 1 {
            note.add_detail(path, &cause, &values(resource, change));
        } else {
            note.add_detail(path, &cause, &edit.diff);
        }
        notes.push(note);
    }
    if notes.is_empty() {
        let words = summary(change, lines);
        let mut note = on_its_line(resource, change, &words, change.cause.as_str());
        if let Some(range) = &change.range
            && change.op == Op::Add
            && is_on_its_own_line(change, lines)
        {
            note.last_line = range.end.line as usize;
        }
        note.add_detail(path, &cause, &values(resource, change));
        notes.push(note);
    }
    let effects = resource.effects.iter().filter(|it| comes_from(it, change));
    let effects: Vec<String> = effects.take(MAX_LINES + 1).map(in_words).collect();
    for note in &mut notes {
        note.effects.clone_from(&effects);
    }
    notes
}

fn on_its_line(resource: &Resource, change: &Change, words: &str, tag: &str) -> Note {
    let kind = match change.op {
        Op::Add => NoteKind::Added,
        Op::Remove => NoteKind::Removed,
        Op::Replace | Op::Move => NoteKind::Changed,
    };
    let line = first_line(change.range.as_ref().or(resource.range.as_ref()));
    Note::new(line, kind, &format!("{words} ({tag})"))
}

/// Whether the change's line starts with its field. A field that the text lacks has its parent's
/// line, and one in a flow map shares its line with others.
fn is_on_its_own_line(change: &Change, lines: &[&str]) -> bool {
    let line = lines.get(first_line(change.range.as_ref()).saturating_sub(1));
    let line = line.map_or("", |line| line.trim_start());
    let field = last_field(change);
    if field.ends_with(']') {
        return change.op != Op::Remove && line.starts_with("- ");
    }
    let from_key = line.trim_start_matches(['-', ' ', '"', '\'']);
    let after_key = from_key.strip_prefix(field);
    after_key.is_some_and(|rest| rest.starts_with([':', '"', '\'']))
}

/// The last key of a change's path, with any list items that follow it: `env[name="MODE"]`. The
/// pointer has the key whole, which may hold dots.
fn last_field(change: &Change) -> &str {
    let path = change.path.as_str();
    let start_of = |key: &String| match path.strip_suffix(&format!(".{key}")) {
        Some(parent) => Some(parent.len()),
        None => path.rfind(&format!(".{key}[")),
    };
    let tokens = pointer_tokens(&change.pointer).unwrap_or_default();
    let start = tokens.iter().rev().find_map(start_of);
    start.and_then(|dot| path.get(dot + 1..)).unwrap_or(path)
}

fn values(resource: &Resource, change: &Change) -> Vec<Line> {
    let is_crd = crd::is_crd(resource);
    changes::values_of(change, is_crd, &Options::default())
}

/// There is little room beside a line, so its own key is not repeated.
fn summary(change: &Change, lines: &[&str]) -> String {
    let is_own = is_on_its_own_line(change, lines);
    let field = last_field(change);
    let old_value = match (&change.before, &change.after) {
        (Some(before), _) if phrases::placeholder(before).is_some() => None,
        (Some(Value::String(before)), Some(Value::String(after))) => Some(old_text(before, after)),
        (before, _) => before.as_ref().map(short),
    };
    let object = if is_own { "this" } else { field };
    match (change.op, old_value) {
        (Op::Add, _) => format!("adds {object}"),
        (Op::Remove, _) => format!("removes {object}"),
        (Op::Move, _) => format!("moves {object}"),
        (Op::Replace, None) => format!("changes {object}"),
        (Op::Replace, Some(old)) if is_own => format!("was {old}"),
        (Op::Replace, Some(old)) => format!("{field} was {old}"),
    }
}

/// A text in quotes. Of a long one it is the part that differs from the new text.
pub(super) fn old_text(before: &str, after: &str) -> String {
    Value::from(old_part(before, after)).to_string()
}

pub(super) fn old_part(before: &str, after: &str) -> String {
    let (old, new): (Vec<char>, Vec<char>) = (before.chars().collect(), after.chars().collect());
    if old.len() <= 2 * MARGIN {
        return before.to_owned();
    }
    let part = values::differing_part(&old, &new, MARGIN);
    phrases::abbreviate(&part, VALUE_WIDTH)
}

fn short(value: &Value) -> String {
    phrases::abbreviate(&phrases::brief(value), VALUE_WIDTH)
}

/// Whether the effect's field contains the change's field, or the reverse. An effect with no field
/// applies to the whole resource.
fn comes_from(effect: &Effect, change: &Change) -> bool {
    let holds = |outer: &str, inner: &str| {
        let rest = inner.strip_prefix(outer);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    match &effect.path {
        Some(path) => holds(path, &change.path) || holds(&change.path, path),
        None => true,
    }
}
