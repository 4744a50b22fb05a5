//! Semantic versions: `library.SemverLib`.

use std::cmp::Ordering;

use super::Library;
use super::comparison;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};
use crate::model::formats::{is_digits, is_made_of};

pub const LIBRARY: Library = Library {
    since: 33,
    functions: "semver isSemver .major .minor .patch .isGreaterThan .isLessThan .compareTo",
    call,
};

#[derive(Debug, Clone, Copy)]
pub struct Semver<'a> {
    numbers: [u64; 3],
    prerelease: Option<&'a str>,
}

impl<'a> Semver<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (text, build) = cut(text, '+');
        let (text, prerelease) = cut(text, '-');
        let is_identifier = |part: &str| !part.is_empty() && is_made_of(part, b"-");
        let is_ranked =
            |part: &str| is_identifier(part) && (!is_digits(part) || number(part).is_some());
        let mut parts = text.splitn(3, '.').map(number);
        let numbers = [parts.next()??, parts.next()??, parts.next()??];
        let is_valid = build.is_none_or(|it| it.split('.').all(is_identifier))
            && prerelease.is_none_or(|it| it.split('.').all(is_ranked));
        is_valid.then_some(Self {
            numbers,
            prerelease,
        })
    }

    pub fn compare(&self, evaluator: &Evaluator<'a>, other: &Self) -> Outcome<'a, Ordering> {
        /// Numbers come before words.
        fn rank(part: &str) -> (bool, Option<u64>, &str) {
            (!is_digits(part), number(part), part)
        }
        let by_prerelease = match (self.prerelease, other.prerelease) {
            (Some(ours), Some(theirs)) => {
                evaluator.spend_on_bytes(ours.len() + theirs.len())?;
                ours.split('.').map(rank).cmp(theirs.split('.').map(rank))
            }
            (ours, theirs) => ours.is_none().cmp(&theirs.is_none()),
        };
        Ok(self.numbers.cmp(&other.numbers).then(by_prerelease))
    }
}

fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    match text.split_once(separator) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

fn number(text: &str) -> Option<u64> {
    let is_plain = text == "0" || (is_digits(text) && !text.starts_with('0'));
    text.parse().ok().filter(|_| is_plain)
}

/// Takes off a `v` and leading zeros, and fills in missing numbers. See `normalizeAndParse`.
fn normalize(text: &str) -> String {
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    let mut normal = String::new();
    for separator in ["", ".", "."] {
        normal.push_str(separator);
        let part = parts.next().unwrap_or("0");
        let trimmed = if part.len() > 1 {
            part.trim_start_matches('0')
        } else {
            part
        };
        if part.len() > 1 && !trimmed.starts_with(|it: char| it.is_ascii_digit()) {
            normal.push('0');
        }
        normal.push_str(trimmed);
    }
    normal
}

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    let version = match (name, arguments) {
        (".major", [CelValue::Semver(it)]) => return Ok(Int(it.numbers[0] as i64)),
        (".minor", [CelValue::Semver(it)]) => return Ok(Int(it.numbers[1] as i64)),
        (".patch", [CelValue::Semver(it)]) => return Ok(Int(it.numbers[2] as i64)),
        (_, [CelValue::Semver(left), CelValue::Semver(right)]) => {
            return comparison(name, left.compare(evaluator, right)?);
        }
        (_, [Str(text)] | [Str(text), Bool(false)]) => Semver::parse(text),
        (_, [Str(text), Bool(true)]) => Semver::parse(evaluator.text(&normalize(text))?),
        _ => return Err(NO_OVERLOAD),
    };
    match name {
        "isSemver" => Ok(Bool(version.is_some())),
        "semver" => {
            let version = version.ok_or(Failure::Error("the string is not a semantic version"))?;
            evaluator.spend_on_values(2)?;
            Ok(CelValue::Semver(evaluator.arena.alloc(version)))
        }
        _ => Err(NO_OVERLOAD),
    }
}
