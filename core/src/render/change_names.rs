//! What a line of the plan says of a resource's changes: it names a few, and counts many.

use foldhash::HashMap;
use serde_json::Value;

use super::entry::Entry;
use super::phrases::{brief, count, placeholder};
use super::role;
use super::shared::SHARED_FROM;
use crate::report::{Cause, Change, EffectCode, MASKS, Op};

/// A line names at most this many changes.
const MOST_NAMED: usize = 3;

/// Among more changes than this, none is picked out. `npm/src/view.ts` has the same number.
const MOST_CONSIDERED: usize = 30;

/// The names take at most this many bytes. Their values are left out first.
const NAMES_WIDTH: usize = 200;

/// A value is given with its field if its JSON has at most this many bytes.
const VALUE_WIDTH: usize = 40;

/// What two resources must have in common for a change to be the same in both.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct ChangeKey<'r> {
    path: &'r str,
    cause: &'static str,
    before: Option<&'r Value>,
    after: Option<&'r Value>,
}

impl<'r> ChangeKey<'r> {
    /// Masks look alike whatever they hide, so a masked change is like no other.
    pub fn of(change: &'r Change) -> Option<Self> {
        let (before, after) = (change.before.as_ref(), change.after.as_ref());
        if before.into_iter().chain(after).any(has_mask) {
            return None;
        }
        Some(Self {
            path: &change.path,
            cause: change.cause.as_str(),
            before,
            after,
        })
    }
}

fn has_mask(value: &Value) -> bool {
    match value {
        Value::String(text) => MASKS.iter().any(|mask| text.contains(mask)),
        Value::Array(items) => items.iter().any(has_mask),
        Value::Object(entries) => entries.values().any(has_mask),
        _ => false,
    }
}

/// How many resources have each change.
pub(super) struct ChangeCounts<'r>(HashMap<ChangeKey<'r>, usize>);

impl<'r> ChangeCounts<'r> {
    pub fn of(entries: &[Entry<'r>]) -> Self {
        let mut counts = HashMap::default();
        let changes = entries.iter().flat_map(Entry::changes);
        for key in changes.filter_map(ChangeKey::of) {
            *counts.entry(key).or_insert(0) += 1;
        }
        Self(counts)
    }

    /// For example, `.data.mode: "a" → "b", adds .data.limit, 2 more changes`. A change that the
    /// line gives as an effect is left out.
    pub fn describe(&self, entry: &Entry<'_>) -> String {
        // A role's rules read as permissions, so their fields are never named.
        let rewrites_rules = role::reads_as_permissions(entry) && entry.resource.effects.is_empty();
        if are_too_many(entry) || rewrites_rules {
            return count_of(entry);
        }
        let changes = entry.changes().iter();
        let all: Vec<_> = changes.filter(|it| !is_an_effect(entry, it)).collect();
        let mut named = all.clone();
        // A label that many resources change is named only where there is nothing else to say.
        named.retain(|it| !(it.pointer.contains("/metadata/labels/") && self.is_common(it)));
        if named.is_empty() && entry.resource.effects.is_empty() {
            named.clone_from(&all);
        }
        if named.len() > MOST_NAMED {
            named.retain(|it| it.cause != Cause::Default && !self.is_common(it));
        }
        if named.len() > MOST_NAMED || (named.is_empty() && !all.is_empty()) {
            return count_of(entry);
        }
        for with_values in [true, false] {
            let mut names = Vec::from_iter(named.iter().map(|it| name(it, with_values)));
            if named.len() < all.len() {
                names.push(count(all.len() - named.len(), "more change"));
            }
            let text = names.join(", ");
            if text.len() <= NAMES_WIDTH {
                return text;
            }
        }
        count_of(entry)
    }

    fn is_common(&self, change: &Change) -> bool {
        let number = ChangeKey::of(change).and_then(|key| self.0.get(&key).copied());
        number.is_some_and(|number| number >= SHARED_FROM)
    }
}

/// Whether an entry has so many changes that a line only counts them.
pub(super) fn are_too_many(entry: &Entry<'_>) -> bool {
    entry.changes().len() > MOST_CONSIDERED
}

/// For example, `2 changes`. It is empty if there are none.
pub(super) fn count_of(entry: &Entry<'_>) -> String {
    match entry.changes().len() {
        0 => String::new(),
        number => count(number, "change"),
    }
}

/// Whether an effect's message says what this change is. `restarts` and the like give only what
/// follows from a change.
fn is_an_effect(entry: &Entry<'_>, change: &Change) -> bool {
    use EffectCode::{Grants, Image, Revokes, Scales};
    if role::reads_as_permissions(entry) && role::is_in_rules(change) {
        return true;
    }
    let effects = entry.resource.effects.iter();
    let mut paths: Vec<_> = effects
        .filter(|effect| matches!(effect.code, Grants | Image | Revokes | Scales))
        .filter_map(|effect| effect.path.as_deref())
        .collect();
    paths.dedup();
    paths
        .into_iter()
        .any(|path| change.is_under(path).unwrap_or(false))
}

fn name(change: &Change, with_values: bool) -> String {
    let (mut op, mut path) = (change.op, change.shown_path().to_owned());
    let (mut before, mut after) = (&change.before, &change.after);
    if let [key] = change.inner.as_slice() {
        path.push_str(&key.path);
        (op, before, after) = (key.op, &key.before, &key.after);
    }
    let short = |value: &Option<Value>| {
        let value = value.as_ref().filter(|_| with_values)?;
        let text = brief(value);
        (placeholder(value).is_none() && text.len() <= VALUE_WIDTH).then_some(text)
    };
    match (op, short(before), short(after)) {
        (Op::Replace, Some(before), Some(after)) => format!("{path}: {before} → {after}"),
        (Op::Replace, ..) => format!("changes {path}"),
        (Op::Add, _, Some(after)) => format!("adds {path}: {after}"),
        (Op::Add, ..) => format!("adds {path}"),
        (Op::Remove, ..) => format!("removes {path}"),
        (Op::Move, ..) => format!("moves {path}"),
    }
}
