//! Paths as reports spell them, with wildcards: `.spec.containers[name="istio-*"].env[*].value`.
//!
//! Keys are not quoted and may hold dots, so a pattern is not parsed ahead. It is consumed as text, step by step.

use super::Failure;
use crate::model::path::{Id, Side, Step};
use crate::model::value::{Arena, Value, json};

pub fn check(text: &str) -> Result<String, Failure> {
    let help = r#"Copy a path from a report, such as .spec.containers[name="app"].image, and use * for any key or item."#;
    match text.trim() {
        "" | "." => Err(Failure::new("is empty", help)),
        pointer if pointer.starts_with('/') => Err(Failure::new(
            "is a JSON pointer",
            "List it under jsonPointers.",
        )),
        path if path.matches('[').count() > path.matches(']').count() && !path.contains('"') => {
            Err(Failure::new("has a bracket that is not closed", help))
        }
        path => Ok(format!(".{}", path.strip_prefix('.').unwrap_or(path))),
    }
}

/// What may be left of a pattern after a step to `child`. `side` says which of an item's indices is meant.
pub fn advance<'p>(
    arena: &Arena,
    pattern: &'p str,
    step: Step<'_>,
    side: Side,
    child: Value<'_>,
    mut rest: impl FnMut(&'p str),
) {
    match (step, pattern.split_at_checked(1)) {
        (Step::Field(key), Some((".", pattern))) => {
            let ends = pattern
                .match_indices(['.', '['])
                .map(|(at, _)| at)
                .chain([pattern.len()]);
            let splits = ends.filter_map(|end| pattern.split_at_checked(end));
            splits
                .filter(|(name, _)| matches_text(name, key))
                .for_each(|(_, after)| rest(after));
        }
        (Step::Item { id, .. }, Some(("[", pattern))) => {
            let Some((test, after)) = split_unquoted(pattern, ']') else {
                return;
            };
            let matches = match test.parse::<usize>() {
                Ok(index) => step.index(side) == Some(index),
                Err(_) => test == "*" || matches_item(arena, test, id, child),
            };
            matches.then(|| rest(after));
        }
        _ => {}
    }
}

fn split_unquoted(text: &str, separator: char) -> Option<(&str, &str)> {
    let (mut quoted, mut escaped) = (false, false);
    text.split_once(|char| {
        quoted ^= char == '"' && !escaped;
        escaped = char == '\\' && !escaped;
        char == separator && !quoted
    })
}

/// `=value` for the item itself, or `field=value,...` for some of its fields.
fn matches_item(arena: &Arena, mut tests: &str, id: Id<'_>, item: Value<'_>) -> bool {
    if let Some(wanted) = tests.strip_prefix('=') {
        return matches_value(arena, wanted, item);
    }
    loop {
        let (test, rest) = split_unquoted(tests, ',').unwrap_or((tests, ""));
        let Some((field, wanted)) = test.split_once('=') else {
            return false;
        };
        let defaulted = if let Id::Key(key) = id {
            key.get(field.trim())
        } else {
            None
        };
        if !item
            .get(field.trim())
            .or(defaulted)
            .is_some_and(|value| matches_value(arena, wanted.trim(), value))
        {
            return false;
        }
        if rest.is_empty() {
            return true;
        }
        tests = rest;
    }
}

fn matches_value(arena: &Arena, wanted: &str, value: Value<'_>) -> bool {
    match (
        json::parse(arena, wanted).unwrap_or(Value::Str(wanted)),
        value,
    ) {
        (Value::Str(pattern), Value::Str(text)) => matches_text(pattern, text),
        (Value::Str("*"), _) => true,
        (wanted, _) => wanted.to_text() == value.to_text(),
    }
}

/// `*` stands for any run of characters, slashes and dots too.
pub fn matches_text(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(last));
    between
        .and_then(|text| {
            middle
                .split('*')
                .try_fold(text, |text, part| Some(text.split_once(part)?.1))
        })
        .is_some()
}
