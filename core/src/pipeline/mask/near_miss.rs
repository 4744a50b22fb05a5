//! Masks that select nothing. One that nearly selects a field says so, and hides the whole object.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::masks::Masks;
use crate::model::Identity;
use crate::model::suggest;
use crate::model::value::Value;
use crate::pipeline::ignore::{MAX_SUGGESTIONS, RuleUses, SelectorUse};
use crate::rules::{Intent, Selection, Selector, SelectorKind, Selectors, Versions};

/// A mask with more words than this that an object lacks is for some other object.
const MAX_UNKNOWN_WORDS: usize = 2;
const MAX_STEPS_IN_A_STRING: usize = 6;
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

/// Which masks select something in a resource, and what the others may have meant.
pub fn mask_uses<'a>(
    masks: &mut Masks<'a>,
    id: &Identity<'_>,
    versions: [Value<'a>; 2],
) -> RuleUses {
    let [desired, live] = versions;
    let rules = masks.diff.rules_for(id, &versions);
    if rules.is_empty() {
        return RuleUses::default();
    }
    let selectors: Vec<_> = rules.iter().flat_map(|it| &it.rule.selectors).collect();
    let in_use = selectors_in_use(masks, &selectors, desired, live);
    // A suggestion is shown, so it takes its words from what is not hidden.
    let known = LazyCell::new(|| {
        let mut known = HashSet::default();
        for version in versions {
            add_words(masks.alone(version), &mut known);
        }
        let managers = masks.managers.iter();
        known.extend(managers.flat_map(|manager| words(manager.name)));
        known
    });
    let (mut searches, mut has_near_miss) = (0, false);
    let mut uses = RuleUses::new(&rules, |selector| {
        if in_use.contains(&std::ptr::from_ref(selector)) {
            return SelectorUse::Settled;
        }
        // A pointer takes no wildcard, so this one was meant as a path.
        has_near_miss |=
            matches!(selector.kind, SelectorKind::Pointer(_)) && selector.text.contains('*');
        if searches == MAX_SUGGESTIONS {
            return SelectorUse::Untried;
        }
        searches += 1;
        let selects = |text: &String| {
            !selectors_in_use(masks, &[&selector.respelt(text)], desired, live).is_empty()
        };
        let suggestion = suggestions(selector, &known).into_iter().find(selects);
        let suggestion = suggestion.or_else(|| suggested_pointer(selector, versions));
        let suggestion = suggestion.or_else(|| string_around(selector, selects));
        // A mask whose last word is nowhere in the object is for something else.
        let last_word = words(&selector.text).last();
        if suggestion.is_none() && !last_word.is_some_and(|word| known.contains(word)) {
            return SelectorUse::Untried;
        }
        has_near_miss |= suggestion.is_some();
        SelectorUse::Idle { suggestion }
    });
    masks.hides_everything |= has_near_miss;
    // A rule that only narrowly misses the resource is reported as one that matches nothing.
    uses.retain(|position| {
        rules
            .iter()
            .any(|it| it.position == position && it.rule.scope.matches(id, &versions))
    });
    uses
}

/// The selectors that hide anything in an object, if only because they fail there.
fn selectors_in_use<'a>(
    masks: &Masks<'a>,
    selectors: &[&Selector],
    desired: Value<'a>,
    live: Value<'a>,
) -> Selectors {
    let wanted = selectors.iter().map(|it| std::ptr::from_ref(*it)).collect();
    let mut failed = Selectors::default();
    let root = Versions::root(masks.ty, live, desired);
    let on_failure = |selector: &Selector, _| {
        if !selector.is_broken() {
            failed.insert(std::ptr::from_ref(selector));
        }
    };
    let selectors = selectors.iter().copied();
    let selection = Selection::start(
        masks.arena,
        selectors,
        root,
        masks.managers,
        Intent::Mask,
        on_failure,
    );
    failed.extend(selection.in_use(root, &wanted));
    failed
}

fn suggested_pointer(selector: &Selector, versions: [Value<'_>; 2]) -> Option<String> {
    let SelectorKind::Pointer(tokens) = &selector.kind else {
        return None;
    };
    versions.iter().find_map(|it| suggest::pointer(tokens, *it))
}

/// The start of a path that goes on into a string, as one does that names a key of an embedded
/// file. Only the whole string can be masked.
fn string_around(selector: &Selector, selects: impl Fn(&String) -> bool) -> Option<String> {
    if !matches!(selector.kind, SelectorKind::Pattern(_)) {
        return None;
    }
    let ends = selector
        .text
        .rmatch_indices(['.', '['])
        .take(MAX_STEPS_IN_A_STRING);
    let mut starts = ends.map(|(end, _)| selector.text.split_at(end).0.to_owned());
    let start = starts.find(|start| !start.is_empty() && selects(start))?;
    let has_parts = [".*", "[*]"]
        .iter()
        .any(|part| selects(&format!("{start}{part}")));
    (!has_parts).then_some(start)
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
fn suggestions(selector: &Selector, known: &HashSet<&str>) -> Vec<String> {
    let is_unknown = |word: &str| !known.contains(word) && !JQ_WORDS.contains(&word);
    let mut candidates = Vec::new();
    let unknown = words(&selector.text)
        .filter(|word| is_unknown(word))
        .count();
    if unknown > MAX_UNKNOWN_WORDS {
        return candidates;
    }
    let has_unknown = |part: &str| words(part).any(is_unknown);
    let corrected = suggest::words(&selector.text, is_joint, has_unknown, known.iter().copied());
    if let Some((before, rest)) = corrected.split_once('"')
        && let Some((name, after)) = rest.split_once('"')
    {
        for name in [name.to_ascii_uppercase(), name.to_ascii_lowercase()] {
            candidates.push(format!("{before}\"{name}\"{after}"));
        }
    }
    candidates.insert(0, corrected);
    candidates.retain(|text| *text != selector.text);
    candidates
}
