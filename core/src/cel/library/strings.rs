//! The first version of cel-go's `ext.Strings`. Positions count characters.

use super::Library;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 0,
    functions: ".charAt .indexOf .lastIndexOf .lowerAscii .upperAscii .replace .split .substring \
                .trim .join",
    call,
};

const OUT_OF_RANGE: Failure<'static> = Failure::Error("index out of range");

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    match (name, arguments) {
        (".charAt", [Str(text), Int(at)]) => {
            let rest = split_at(text, *at).ok_or(OUT_OF_RANGE)?.1;
            Ok(Str(split_at(rest, 1).map_or("", |parts| parts.0)))
        }
        (".indexOf" | ".lastIndexOf", [Str(text), Str(part)]) => {
            index_of(evaluator, name == ".indexOf", text, part, None)
        }
        (".indexOf" | ".lastIndexOf", [Str(text), Str(part), Int(from)]) => {
            index_of(evaluator, name == ".indexOf", text, part, Some(*from))
        }
        (".lowerAscii", [Str(text)]) => evaluator.string(&text.to_ascii_lowercase()),
        (".upperAscii", [Str(text)]) => evaluator.string(&text.to_ascii_uppercase()),
        (".trim", [Str(text)]) => Ok(Str(text.trim())),
        (".replace", [Str(text), Str(old), Str(new)]) => replace(evaluator, text, old, new, -1),
        (".replace", [Str(text), Str(old), Str(new), Int(most)]) => {
            replace(evaluator, text, old, new, *most)
        }
        (".split", [Str(text), Str(separator)]) => split(evaluator, text, separator, -1),
        (".split", [Str(text), Str(separator), Int(most)]) => {
            split(evaluator, text, separator, *most)
        }
        (".substring", [Str(text), Int(start)]) => {
            Ok(Str(split_at(text, *start).ok_or(OUT_OF_RANGE)?.1))
        }
        (".substring", [Str(text), Int(start), Int(end)]) => {
            let head = split_at(text, *end).ok_or(OUT_OF_RANGE)?.0;
            Ok(Str(split_at(head, *start).ok_or(OUT_OF_RANGE)?.1))
        }
        (".join", [List(list)]) => join(evaluator, &evaluator.items(*list)?, "").map(Str),
        (".join", [List(list), Str(separator)]) => {
            join(evaluator, &evaluator.items(*list)?, separator).map(Str)
        }
        _ => Err(NO_OVERLOAD),
    }
}

/// Cuts a text after so many characters, if it has them.
fn split_at(text: &str, characters: i64) -> Option<(&str, &str)> {
    let mut boundaries = text.char_indices().map(|it| it.0).chain([text.len()]);
    text.split_at_checked(boundaries.nth(characters.try_into().ok()?)?)
}

/// A negative limit is none.
pub fn limit(most: i64) -> usize {
    most.try_into().unwrap_or(usize::MAX)
}

/// The first match that starts at `from` or later, or else the last that starts there or earlier.
fn index_of<'a>(
    evaluator: &Evaluator<'a>,
    is_forward: bool,
    text: &str,
    part: &str,
    from: Option<i64>,
) -> Outcome<'a> {
    let length = text.chars().count() as i64;
    let start = from.unwrap_or(if is_forward { 0 } else { length });
    let is_past_the_end = from.unwrap_or(0) >= length;
    // Older servers fail where newer ones find nothing, and some find an empty text anywhere.
    let is_outside = !(0..=length).contains(&start);
    if (evaluator.minor < 33 && (is_past_the_end || is_outside)) || (part.is_empty() && is_outside)
    {
        return Err(Failure::Unknown);
    }
    let (before, after) = split_at(text, start.min(length)).ok_or(OUT_OF_RANGE)?;
    let found = if part.is_empty() {
        Some(before.len())
    } else if is_past_the_end {
        None
    } else if is_forward {
        after.find(part).map(|at| before.len() + at)
    } else {
        let end = (start + part.chars().count() as i64).min(length);
        split_at(text, end).and_then(|parts| parts.0.rfind(part))
    };
    let prefix = found.and_then(|at| text.get(..at));
    Ok(prefix.map_or(Int(-1), |it| CelValue::count(it.chars().count())))
}

fn replace<'a>(
    evaluator: &Evaluator<'a>,
    text: &str,
    old: &str,
    new: &str,
    most: i64,
) -> Outcome<'a> {
    let mut replaced = String::new();
    for (at, piece) in text.splitn(limit(most).saturating_add(1), old).enumerate() {
        if at > 0 {
            evaluator.spend_on_bytes(new.len() + 8)?;
            replaced.push_str(new);
        }
        replaced.push_str(piece);
    }
    evaluator.string(&replaced)
}

/// See Go's `strings.SplitN`.
fn split<'a>(evaluator: &Evaluator<'a>, text: &'a str, separator: &str, most: i64) -> Outcome<'a> {
    let mut pieces = Vec::new();
    let mut rest = Some(text).filter(|_| most != 0 && !(text.is_empty() && separator.is_empty()));
    while let Some(text) = rest {
        evaluator.spend_on_values(1)?;
        let cut = match separator {
            _ if pieces.len() + 1 == limit(most) => None,
            "" => split_at(text, 1).filter(|parts| !parts.1.is_empty()),
            _ => text.split_once(separator),
        };
        pieces.push(Str(cut.map_or(text, |parts| parts.0)));
        rest = cut.map(|parts| parts.1);
    }
    evaluator.list(&pieces)
}

pub fn join<'a>(
    evaluator: &Evaluator<'a>,
    items: &[CelValue<'a>],
    separator: &str,
) -> Outcome<'a, &'a str> {
    let mut joined = String::new();
    for (at, item) in items.iter().enumerate() {
        let Str(text) = item else {
            return Err(NO_OVERLOAD);
        };
        evaluator.spend_on_bytes(text.len() + separator.len())?;
        joined.push_str(if at == 0 { "" } else { separator });
        joined.push_str(text);
    }
    evaluator.text(&joined)
}
