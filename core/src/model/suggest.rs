//! What a misspelt name or path most likely stands for: the answer to every "did you mean".

use super::path::{self, Side, Step};
use super::value::Value;

/// The candidate that a misspelt word most likely stands for.
pub fn nearest<'c>(word: &str, candidates: impl Iterator<Item = &'c str>) -> Option<&'c str> {
    // The distance takes quadratic time, and nobody misspells a word this long.
    if word.len() >= 256 {
        return None;
    }
    let most_edits = (word.len() / 4).min(3);
    let word = word.to_ascii_lowercase();
    let mut best = None;
    for candidate in candidates {
        if candidate.len().abs_diff(word.len()) > most_edits {
            continue;
        }
        let edits = strsim::osa_distance(&word, &candidate.to_ascii_lowercase());
        if edits <= most_edits && best.is_none_or(|best| (edits, candidate) < best) {
            best = Some((edits, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// As [`nearest`], but a field manager's name may also have lost a prefix, such as `kube-`.
pub fn manager<'c>(
    name: &str,
    mut managers: impl Iterator<Item = &'c str> + Clone,
) -> Option<&'c str> {
    let only_adds_a_prefix =
        |real: &&str| real.strip_suffix(name).is_some_and(|it| it.ends_with('-'));
    nearest(name, managers.clone()).or_else(|| managers.find(only_adds_a_prefix))
}

/// Whether a word is a typo of a kind, or another name that kubectl may take for the kind.
pub fn stands_for_kind(written: &str, kind: &str) -> bool {
    // kubectl also takes `deployments.apps`, and short names such as `cm`, `svc` and `netpol`.
    let is_short_name = !written.contains(char::is_uppercase);
    let written = written.split('.').next().unwrap_or("").to_ascii_lowercase();
    let kind = kind.to_ascii_lowercase();
    let mut letters = kind.chars();
    let abbreviates = written.chars().next() == kind.chars().next()
        && written.chars().all(|letter| letters.any(|it| it == letter));
    (is_short_name && abbreviates)
        || (written.len().abs_diff(kind.len()) <= 2
            && strsim::osa_distance(&written, &kind) <= 2 + usize::from(written.ends_with("ies")))
}

/// A text whose words are parted by `is_separator`, with the nearest of `known` in the place of each
/// word that `is_unknown`.
pub fn words<'c>(
    text: &str,
    is_separator: fn(char) -> bool,
    is_unknown: impl Fn(&str) -> bool,
    known: impl Iterator<Item = &'c str> + Clone,
) -> String {
    let mut corrected = String::new();
    for part in text.split_inclusive(is_separator) {
        let (word, separator) = part.split_at(part.trim_end_matches(is_separator).len());
        let meant = is_unknown(word).then(|| nearest(word, known.clone()));
        corrected.extend([meant.flatten().unwrap_or(word), separator]);
    }
    corrected
}

/// The pointer to a field that exists, where this one has a typo, has a slash that needs `~1`,
/// or names `stringData`.
pub fn pointer(mut tokens: &[String], mut value: Value<'_>) -> Option<String> {
    let mut corrected = String::new();
    while let Some((token, mut rest)) = tokens.split_first() {
        let mut keys = value.entries().iter().map(|(key, _)| *key);
        let key = if value.is_list() && token == "*" {
            return Some("to list it under paths, which takes [*]".into());
        } else if value.is_list() || value.get(token).is_some() {
            token.as_str()
        } else if token == "stringData" {
            "data"
        } else if let Some(key) = keys.clone().find(|key| *key == tokens.join("/")) {
            rest = &[];
            key
        } else {
            nearest(token, &mut keys)?
        };
        value = match value {
            Value::List(items) => *items.get(key.parse::<usize>().ok()?)?,
            _ => value.get(key)?,
        };
        corrected += &path::pointer(&[Step::Field(key)], Side::Live);
        tokens = rest;
    }
    Some(corrected)
}
