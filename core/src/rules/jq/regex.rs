//! The three native filters behind jq's `test`, `match`, `capture`, `scan`, `split` and `sub`, on a
//! small engine for regular expressions.

use std::iter::once;

use jaq_core::native::{Fun, v};
use jaq_core::{Cv, Error, Native, ValX, ValXs};
use jaq_json::Val;
use jaq_std::ValT;
use regex_lite::{Captures, Regex, RegexBuilder};

use super::fuel::Metered;
use super::values::string;

/// What a filter returns of its input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pieces {
    Matches,
    /// The text before, between and after the matches.
    Gaps,
    /// Gaps and matches in turn.
    Both,
}

pub fn natives() -> impl Iterator<Item = Fun<Metered>> {
    let all: [(_, Native<Metered>); 3] = [
        ("matches", Native::new(|call| run(call, Pieces::Matches))),
        ("split_", Native::new(|call| run(call, Pieces::Gaps))),
        ("split_matches", Native::new(|call| run(call, Pieces::Both))),
    ];
    all.into_iter().map(|(name, native)| (name, v(2), native))
}

fn run(call: Cv<'_, Metered>, wanted: Pieces) -> ValXs<'_, Val> {
    Box::new(once(search(call, wanted)))
}

fn text_of(value: &Val) -> Result<&str, Error<Val>> {
    match value.as_utf8_bytes().map(str::from_utf8) {
        Some(Ok(text)) => Ok(text),
        _ => Err(Error::typ(value.clone(), "string")),
    }
}

fn search((mut context, input): Cv<'_, Metered>, wanted: Pieces) -> ValX<'_, Val> {
    // The arguments are `(pattern; flags)`, and the last comes off the stack first.
    let flags = context.pop_var();
    let pattern = context.pop_var();
    let text = text_of(&input)?;
    let pattern = text_of(&pattern)?;
    // jq lets null stand for no flags.
    let flags = text_of(&flags).unwrap_or("");

    let regex = RegexBuilder::new(pattern)
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(1 << 16)
        .build()
        .map_err(Error::str)?;
    context
        .data()
        .spend_on_text(text.len() + 16 * pattern.len())?;

    let most_matches = if flags.contains('g') { usize::MAX } else { 1 };
    let mut pieces = Vec::new();
    let mut gap_start = 0;
    for captures in regex.captures_iter(text).take(most_matches) {
        let Some(whole) = captures.get(0) else {
            continue;
        };
        // Each group's offset is counted in characters from the start of the text.
        context.data().spend_on_text(whole.end() * captures.len())?;
        if wanted != Pieces::Matches {
            pieces.extend(text.get(gap_start..whole.start()).map(string));
        }
        if wanted != Pieces::Gaps {
            pieces.push(describe_groups(&regex, &captures, text));
        }
        gap_start = whole.end();
    }
    if wanted != Pieces::Matches {
        pieces.extend(text.get(gap_start..).map(string));
    }
    Ok(pieces.into_iter().collect())
}

/// One match as jaq's definitions expect it: a list of the groups that took part.
fn describe_groups(regex: &Regex, captures: &Captures<'_>, text: &str) -> Val {
    let mut groups = Vec::new();
    for (group, name) in captures.iter().zip(regex.capture_names()) {
        let Some(group) = group else {
            continue;
        };
        let (before, _) = text.split_at(group.start());
        let mut fields = vec![
            (string("offset"), Val::from(before.chars().count())),
            (string("length"), Val::from(group.as_str().chars().count())),
            (string("string"), string(group.as_str())),
        ];
        if let Some(name) = name {
            fields.push((string("name"), string(name)));
        }
        groups.push(Val::obj(fields.into_iter().collect()));
    }
    groups.into_iter().collect()
}
