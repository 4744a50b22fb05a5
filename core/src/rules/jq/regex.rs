//! The three natives behind jq's `test`, `match`, `capture`, `scan`, `split` and `sub`, on a small regex engine.

use std::iter::once;

use jaq_core::native::{Fun, v};
use jaq_core::{Cv, Error, Native, ValX, ValXs};
use jaq_json::Val;
use jaq_std::ValT;
use regex_lite::{Captures, Regex, RegexBuilder};

use super::fuel::Metered;

pub fn natives() -> impl Iterator<Item = Fun<Metered>> {
    let all: [(_, Native<Metered>); 3] = [
        ("matches", Native::new(|cv| run(cv, true, false))),
        ("split_", Native::new(|cv| run(cv, false, true))),
        ("split_matches", Native::new(|cv| run(cv, true, true))),
    ];
    all.into_iter().map(|(name, native)| (name, v(2), native))
}

fn run(cv: Cv<'_, Metered>, matches: bool, gaps: bool) -> ValXs<'_, Val> {
    Box::new(once(pieces(cv, matches, gaps)))
}

fn text_of(value: &Val) -> Result<&str, Error<Val>> {
    value
        .as_utf8_bytes()
        .and_then(|bytes| str::from_utf8(bytes).ok())
        .ok_or_else(|| Error::typ(value.clone(), "string"))
}

/// The matches in the input, the text between them, or both in turn.
fn pieces((mut ctx, input): Cv<'_, Metered>, matches: bool, gaps: bool) -> ValX<'_, Val> {
    let (flags, pattern) = (ctx.pop_var(), ctx.pop_var());
    let (text, pattern, flags) = (
        text_of(&input)?,
        text_of(&pattern)?,
        text_of(&flags).unwrap_or_default(),
    );
    let regex = RegexBuilder::new(pattern)
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(1 << 16)
        .build()
        .map_err(Error::str)?;
    ctx.data().spend_on_text(text.len() + 16 * pattern.len())?;

    let (mut pieces, mut from) = (Vec::new(), 0);
    let gap = |from, to| gaps.then(|| Val::from(text.get(from..to).unwrap_or_default().to_owned()));
    for captures in regex
        .captures_iter(text)
        .take(if flags.contains('g') { usize::MAX } else { 1 })
    {
        let Some(whole) = captures.get(0) else {
            continue;
        };
        ctx.data().spend_on_text(whole.end() * captures.len())?;
        pieces.extend(
            gap(from, whole.start())
                .into_iter()
                .chain(matches.then(|| groups(&regex, &captures, text))),
        );
        from = whole.end();
    }
    Ok(pieces.into_iter().chain(gap(from, text.len())).collect())
}

fn groups(regex: &Regex, captures: &Captures<'_>, text: &str) -> Val {
    let describe = |(group, name): (Option<regex_lite::Match<'_>>, Option<&str>)| {
        let (group, chars) = (group?, |text: &str| Val::from(text.chars().count()));
        let fields = [
            ("offset", chars(text.get(..group.start())?)),
            ("length", chars(group.as_str())),
            ("string", group.as_str().to_owned().into()),
        ];
        let fields = fields
            .into_iter()
            .chain(name.map(|name| ("name", name.to_owned().into())));
        Some(Val::obj(
            fields
                .map(|(key, value)| (key.to_owned().into(), value))
                .collect(),
        ))
    };
    captures
        .iter()
        .zip(regex.capture_names())
        .filter_map(describe)
        .collect()
}
