//! Masks that hide nothing. Their silence would be a leak, so one that nearly matches says so.

use foldhash::HashSet;

use super::masks::Masks;
use crate::model::nearest;
use crate::model::value::Value;
use crate::pipeline::case::Case;
use crate::pipeline::keep::{RuleTally, SelectorUse, mend_pointer};
use crate::rules::{Selector, SelectorKind};

/// A mask with more words than this that an object lacks is for some other object.
const MAX_UNKNOWN_WORDS: usize = 2;
/// How many idle masks are tried in other spellings on one object.
const MAX_RESPELT: usize = 16;
/// The words of jq's own that a mask often has.
const JQ_WORDS: [&str; 9] = [
    "select",
    "test",
    "startswith",
    "endswith",
    "contains",
    "has",
    "and",
    "or",
    "not",
];

/// Notes which masks select something in a resource, and what the others may have meant.
pub fn tally_masks<'a>(case: &Case<'a>, masks: &Masks<'a>, tally: &mut RuleTally<'_>) {
    let versions = case.labelled_versions();
    let selects = |selector: &Selector| versions.iter().any(|it| masks.selects(selector, *it));
    let mut known_words = None;
    let mut respelt = 0;
    for matching in tally.matching(&case.pair.manifest.id, &versions) {
        for (selector, state) in tally.selectors_of(&matching) {
            if matches!(state, SelectorUse::Settled) {
                continue;
            }
            if selects(selector) {
                *state = SelectorUse::Settled;
                continue;
            }
            let has_suggestion = matches!(
                state,
                SelectorUse::Idle {
                    suggestion: Some(_)
                }
            );
            if has_suggestion || respelt == MAX_RESPELT {
                continue;
            }
            respelt += 1;
            // A suggestion is shown, so it takes its words from what is not hidden.
            let known = known_words.get_or_insert_with(|| {
                let mut known = HashSet::default();
                for version in versions {
                    add_words(masks.alone(version), &mut known);
                }
                let managers = case.server().managers.iter();
                known.extend(managers.flat_map(|manager| words(manager.name)));
                known
            });
            let mut spellings = other_spellings(selector, known).into_iter();
            let suggestion = spellings
                .find(|text| selects(&selector.respelt(text)))
                .or_else(|| mended_pointer(selector, versions));
            // A mask whose last word is nowhere in the object is for something else.
            if suggestion.is_some()
                || words(&selector.text)
                    .last()
                    .is_some_and(|it| known.contains(it))
            {
                *state = SelectorUse::Idle { suggestion };
            }
        }
    }
}

fn mended_pointer(selector: &Selector, versions: [Value<'_>; 2]) -> Option<String> {
    let SelectorKind::Pointer(tokens) = &selector.kind else {
        return None;
    };
    versions.iter().find_map(|it| mend_pointer(tokens, *it))
}

fn is_joint(character: char) -> bool {
    !character.is_alphanumeric()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(is_joint);
    words.filter(|word| word.contains(char::is_alphabetic))
}

/// Gathers the words of an object's keys, and of the names of its items.
fn add_words<'a>(value: Value<'a>, known: &mut HashSet<&'a str>) {
    for item in value.items() {
        add_words(*item, known);
    }
    for &(key, child) in value.entries() {
        known.extend(words(key));
        if key == "name" {
            known.extend(words(child.text()));
        }
        add_words(child, known);
    }
}

/// A mask with the nearest of an object's words in place of those that it lacks, and the mask with
/// the pattern of an item's name in the other case.
fn other_spellings(selector: &Selector, known: &HashSet<&str>) -> Vec<String> {
    let is_unknown = |word: &str| !known.contains(word) && !JQ_WORDS.contains(&word);
    let mut spellings = Vec::new();
    let unknown = words(&selector.text)
        .filter(|word| is_unknown(word))
        .count();
    if unknown > MAX_UNKNOWN_WORDS {
        return spellings;
    }
    let mut mended = String::new();
    for part in selector.text.split_inclusive(is_joint) {
        let word = part.trim_end_matches(is_joint);
        if words(word).any(is_unknown) {
            mended.push_str(nearest(word, known.iter().copied()).unwrap_or(word));
            mended.push_str(part.split_at(word.len()).1);
        } else {
            mended.push_str(part);
        }
    }
    if let Some((before, rest)) = mended.split_once('"')
        && let Some((name, after)) = rest.split_once('"')
    {
        for name in [name.to_ascii_uppercase(), name.to_ascii_lowercase()] {
            spellings.push(format!("{before}\"{name}\"{after}"));
        }
    }
    spellings.insert(0, mended);
    spellings.retain(|text| *text != selector.text);
    spellings
}
