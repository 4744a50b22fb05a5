//! The three native filters behind jq's `test`, `match`, `capture`, `scan`, `split` and `sub`, on a
//! small engine for regular expressions.

use jaq_core::native::{Filter, Fun, bome, v};
use jaq_core::{Cv, Error, RunPtr, ValR};
use jaq_json::Val;
use regex_lite::{Captures, Match, Regex, RegexBuilder};

use super::metered::Metered;
use super::values::{string, text_of};
use super::{Data, fuel};
use crate::model::regex_cost::RegexCost;

/// The keys and values that describe one group of a match.
const STEPS_PER_GROUP: usize = 8;

/// What a filter returns of its input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pieces {
    Matches,
    /// The text before, between and after the matches.
    Gaps,
    /// Gaps and matches in turn.
    Both,
}

pub fn natives() -> impl Iterator<Item = Fun<Data>> {
    let all: [Filter<RunPtr<Data>>; 3] = [
        ("matches", v(2), |call| bome(search(call, Pieces::Matches))),
        ("split_", v(2), |call| bome(search(call, Pieces::Gaps))),
        ("split_matches", v(2), |call| {
            bome(search(call, Pieces::Both))
        }),
    ];
    all.into_iter().map(jaq_core::native::run::<Data>)
}

fn search((mut context, input): Cv<'_, Data>, wanted: Pieces) -> ValR<Metered> {
    // The arguments are `(pattern; flags)`, and the last comes off the stack first.
    let flags = context.pop_var();
    let pattern = context.pop_var();
    let text = text_of(&input)?;
    let pattern = text_of(&pattern)?;
    // jq lets null stand for no flags.
    let flags = text_of(&flags).unwrap_or("");

    let cost = RegexCost::of(pattern);
    fuel::spend(pattern.len().saturating_add(cost.of_compiling()))?;
    let regex = RegexBuilder::new(pattern)
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(1 << 16)
        .build()
        .map_err(Error::str)?;
    fuel::spend(cost.of_search(text.len()))?;

    let most_matches = if flags.contains('g') { usize::MAX } else { 1 };
    let mut pieces = Vec::new();
    let (mut gap_start, mut characters_before) = (0, 0);
    for captures in regex.captures_iter(text).take(most_matches) {
        let Some(whole) = captures.get(0) else {
            continue;
        };
        if most_matches > 1 {
            fuel::spend(cost.of_looking_ahead(text.len() - whole.end()))?;
        }
        fuel::spend(STEPS_PER_GROUP * captures.len())?;
        fuel::spend_on_text(whole.len().saturating_mul(captures.len()))?;
        let gap = text.get(gap_start..whole.start()).unwrap_or("");
        characters_before += gap.chars().count();
        if wanted != Pieces::Matches {
            pieces.push(string(gap));
        }
        if wanted != Pieces::Gaps {
            pieces.push(describe_groups(&regex, &captures, whole, characters_before));
        }
        gap_start = whole.end();
        characters_before += whole.as_str().chars().count();
    }
    if wanted != Pieces::Matches {
        pieces.extend(text.get(gap_start..).map(string));
    }
    Ok(Metered(pieces.into_iter().collect()))
}

/// One match as jaq's definitions expect it: a list of the groups that took part.
fn describe_groups(
    regex: &Regex,
    captures: &Captures<'_>,
    whole: Match<'_>,
    characters_before: usize,
) -> Val {
    let mut groups = Vec::new();
    for (group, name) in captures.iter().zip(regex.capture_names()) {
        let Some(group) = group else {
            continue;
        };
        let before = whole.as_str().get(..group.start() - whole.start());
        let offset = characters_before + before.map_or(0, |it| it.chars().count());
        let mut fields = vec![
            (string("offset"), Val::from(offset)),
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
