//! Ignores keys of JSON or YAML inside a string. The string is edited and never written anew, so
//! whatever else changes in it, such as a comment, still shows.

use std::ops::Range;

use super::{Cover, Versions, restore};
use crate::input::read::{EmbeddedOutline, embedded_document};
use crate::model::difference::{Difference, compare};
use crate::model::path::{Side, Step, follow};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::Op;
use crate::sort::Sort;

/// The documents in both versions of a string, if both hold one.
pub(super) fn documents<'a>(arena: &'a Arena, string: &Versions<'a>) -> Option<Versions<'a>> {
    let document = |side| Some(embedded_document(arena, string.on(side).as_str()?)?.strict);
    let (live, next) = (document(Side::Live)?, document(Side::Next)?);
    Some(Versions::root(Type::any(), live, next))
}

/// The next version of a string with the live values of the covered keys, and why the first of them
/// is covered. It is `None` if no covered key differs, or if no edit of the text restores them all.
pub(super) fn restore_keys<'a, C: Cover<'a>>(
    arena: &'a Arena,
    cover: &C,
    string: &Versions<'a>,
) -> Option<(&'a str, C::Why)> {
    let cover = cover.inside_string()?;
    let documents = documents(arena, string)?;
    let (restored, undone) = restore(arena, &cover, documents);
    let (_, why) = undone.into_iter().next()?;

    let (live, next) = (string.on(Side::Live).text(), string.on(Side::Next).text());
    let ignored = compare(arena, Type::any(), restored, documents.on(Side::Next));
    let is_whole_change = restored == documents.on(Side::Live)
        && other_text(live, Side::Live, &ignored)? == other_text(next, Side::Next, &ignored)?;
    if is_whole_change {
        return Some((live, why));
    }
    let edited = arena.alloc_str(&with_live_values(live, next, &documents, restored, arena)?);
    (embedded_document(arena, edited)?.strict == restored).then_some((edited, why))
}

/// A text without the nodes that differ, and without the punctuation that they leave behind.
fn other_text(text: &str, side: Side, differences: &[Difference<'_>]) -> Option<String> {
    let outline = EmbeddedOutline::new(text);
    let absent = if side == Side::Live {
        Op::Add
    } else {
        Op::Remove
    };
    let mut edits = Vec::new();
    for difference in differences.iter().filter(|it| it.op != absent) {
        let (entry, _) = outline.find(&difference.path, side)?;
        edits.push((entry, ""));
    }
    let mut rest = edited(text, edits)?;
    if text.trim_start().starts_with(['{', '[']) && !text.contains('#') {
        rest.retain(|it| !it.is_whitespace() && it != ',');
        return Some(rest);
    }
    let lines = rest.lines().map(|line| {
        let line = line.trim_end_matches([' ', '-']);
        let emptied = line.strip_suffix(" {}").or(line.strip_suffix(" []"));
        emptied.unwrap_or(line)
    });
    Some(Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n"))
}

/// Whether a value may say what its neighbours are, as a variable's name or a flag does. Masking
/// goes by that, and would be misled if such a value were put back beside a new neighbour.
fn names_its_neighbours(path: &[Step<'_>]) -> bool {
    matches!(
        path.last(),
        Some(Step::Item { .. } | Step::Field("name" | "key" | "kind"))
    )
}

/// `next` with the text from `live` of each value that `restored` takes from there.
fn with_live_values<'a>(
    live: &str,
    next: &str,
    documents: &Versions<'a>,
    restored: Value<'a>,
    arena: &'a Arena,
) -> Option<String> {
    let (old, new) = (EmbeddedOutline::new(live), EmbeddedOutline::new(next));
    let [before, after] = [Side::Live, Side::Next].map(|side| documents.on(side));
    let mut edits = Vec::new();
    for Difference { op, path } in compare(arena, Type::any(), before, after) {
        if op == Op::Replace
            && !names_its_neighbours(&path)
            && follow(restored, &path, Side::Next) == follow(before, &path, Side::Live)
        {
            let (_, old_value) = old.find(&path, Side::Live)?;
            let (_, new_value) = new.find(&path, Side::Next)?;
            edits.push((new_value, live.get(old_value)?));
        }
    }
    edited(next, edits)
}

/// A text with some ranges replaced. It is `None` if they overlap.
fn edited(text: &str, mut edits: Vec<(Range<usize>, &str)>) -> Option<String> {
    edits.order_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        result.extend([text.get(done..range.start)?, replacement]);
        done = range.end;
    }
    Some(result + text.get(done..)?)
}
