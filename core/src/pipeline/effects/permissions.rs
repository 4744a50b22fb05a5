//! `grants` and `revokes` on a role. Its rules are broken down into single permissions, as
//! `Covers` in component-helpers does, so it does not matter how they are grouped.

use std::collections::{BTreeMap, BTreeSet};

use super::permission_phrases::{Phrase, Power, phrases};
use super::transition::Transition;
use crate::model::value::Value;
use crate::report::{Effect, EffectCode};
use crate::sort::Sort;

/// A rule allows the product of its lists, so a short one can stand for very many permissions. One
/// set of rules may have this many, and `PERMISSIONS_PER_WORD` more for each word in it.
const MAX_PERMISSIONS: usize = 4096;
const PERMISSIONS_PER_WORD: usize = 32;

const LISTS: [&str; 5] = [
    "verbs",
    "apiGroups",
    "resources",
    "resourceNames",
    "nonResourceURLs",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission<'a> {
    /// This is `None` for a URL that is no resource.
    pub group: Option<&'a str>,
    /// A resource, perhaps with its subresource, or a URL.
    pub resource: &'a str,
    /// This is `None` where it holds for objects of any name.
    pub name: Option<&'a str>,
    pub verb: &'a str,
}

#[derive(Default, Clone)]
pub struct Permissions<'a> {
    single: BTreeSet<Permission<'a>>,
    /// The rules that are too large to be broken down. They are compared as they are written.
    whole_rules: BTreeSet<Value<'a>>,
}

pub fn effects(transition: &Transition<'_>) -> Vec<Effect> {
    let (old, new) = (
        transition.before.field("rules"),
        transition.after.field("rules"),
    );
    if old == new {
        return Vec::new();
    }
    difference(&Permissions::of(old), &Permissions::of(new))
}

/// All that is gained and all that is lost.
pub fn difference<'a>(old: &Permissions<'a>, new: &Permissions<'a>) -> Vec<Effect> {
    let gained = new.phrases_beyond(old, "it had");
    let lost = old.phrases_beyond(new, "it keeps");
    let mut effects = Vec::new();
    for (code, phrases) in [(EffectCode::Grants, gained), (EffectCode::Revokes, lost)] {
        for phrase in phrases {
            effects.push(Effect {
                path: Some(".rules".into()),
                ..Effect::new(code, phrase)
            });
        }
    }
    effects
}

impl<'a> Permissions<'a> {
    pub fn of(rules: Value<'a>) -> Self {
        let mut permissions = Self::default();
        let mut remaining = MAX_PERMISSIONS;
        for rule in rules.items() {
            let lengths = LISTS.map(|list| rule.field(list).items().len());
            remaining += PERMISSIONS_PER_WORD * lengths.iter().sum::<usize>();
        }
        for &rule in rules.items() {
            let lengths = LISTS.map(|list| rule.field(list).items().len().max(1));
            // Comparing and naming a permission takes longer where a word is longer than any name.
            let all_words = LISTS.into_iter().flat_map(|list| words(rule, list));
            let weight = 1 + all_words.map(str::len).max().unwrap_or(0) / 256;
            let size = lengths.into_iter().fold(weight, usize::saturating_mul);
            if size > remaining {
                permissions.whole_rules.insert(rule);
            } else {
                remaining -= size;
                permissions.add_rule(rule);
            }
        }
        permissions
    }

    fn add_rule(&mut self, rule: Value<'a>) {
        let [verbs, groups, resources, names, urls] = LISTS.map(|list| words(rule, list));
        let mut names: Vec<_> = names.into_iter().map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }
        let mut add = |group, resource, name| {
            for &verb in &verbs {
                self.single.insert(Permission {
                    group,
                    resource,
                    name,
                    verb,
                });
            }
        };
        for &group in &groups {
            for &resource in &resources {
                for &name in &names {
                    add(Some(group), resource, name);
                }
            }
        }
        for url in urls {
            add(None, url, None);
        }
    }

    pub fn len(&self) -> usize {
        self.single.len() + self.whole_rules.len()
    }

    pub fn add(&mut self, other: &Self) {
        self.single.extend(&other.single);
        self.whole_rules.extend(&other.whole_rules);
    }

    pub fn remove(&mut self, other: &Self) {
        self.single.retain(|it| !other.single.contains(it));
        self.whole_rules
            .retain(|it| !other.whole_rules.contains(it));
    }

    /// Says what these permissions allow and the others do not, the most powerful first. Where the
    /// others allow a part of a wildcard, that part is named after the words `remainder`.
    fn phrases_beyond(&self, other: &Self, remainder: &str) -> Vec<String> {
        let (own, others) = (Wildcards::of(self), Wildcards::of(other));
        let mut beyond: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &permission in self.single.difference(&other.single) {
            if own.wider_than(permission).is_empty() && others.wider_than(permission).is_empty() {
                beyond.insert(permission, Vec::new());
            }
        }
        for &permission in &other.single {
            for wider in own.wider_than(permission) {
                if let Some(parts) = beyond.get_mut(&wider)
                    && others.wider_than(permission).is_empty()
                {
                    parts.push(permission);
                }
            }
        }

        let (plain, partial): (Vec<_>, Vec<_>) =
            beyond.into_iter().partition(|(_, parts)| parts.is_empty());
        let mut descriptions = phrases(plain.into_iter().map(|(it, _)| it).collect());
        let joined = |phrases: Vec<Phrase>| {
            let texts: Vec<_> = phrases.into_iter().map(|phrase| phrase.text).collect();
            texts.join("; ")
        };
        // Wildcards that differ only in their verb share a phrase.
        let same_object = |a: &(Permission<'a>, _), b: &(Permission<'a>, _)| {
            (a.0.group, a.0.resource, a.0.name) == (b.0.group, b.0.resource, b.0.name)
        };
        for run in partial.chunk_by(same_object) {
            let wildcards = phrases(run.iter().map(|(it, _)| *it).collect());
            let parts = phrases(run.iter().flat_map(|(_, parts)| parts).copied().collect());
            let powers = wildcards.iter().map(|phrase| phrase.power);
            descriptions.push(Phrase {
                power: powers.min().unwrap_or(Power::Reads),
                text: format!("{} ({remainder} {})", joined(wildcards), joined(parts)),
            });
        }
        for rule in self.whole_rules.difference(&other.whole_rules) {
            descriptions.push(Phrase {
                power: Power::Writes,
                text: format!("what this rule allows: {}", rule.to_text()),
            });
        }
        descriptions.order_by_key(|phrase| phrase.power);
        descriptions.into_iter().map(|phrase| phrase.text).collect()
    }
}

fn words<'a>(rule: Value<'a>, list: &str) -> Vec<&'a str> {
    let items = rule.field(list).items();
    items.iter().map(|item| item.text()).collect()
}

/// Finds the permissions of a set that include a narrower one.
struct Wildcards<'s, 'a> {
    permissions: &'s BTreeSet<Permission<'a>>,
    /// The resources such as `*/scale`, by their subresource.
    subresources: BTreeMap<&'a str, &'a str>,
    /// The URLs such as `/apis/*`, by what comes before the star.
    url_prefixes: BTreeMap<&'a str, &'a str>,
    prefix_lengths: BTreeSet<usize>,
    has_stars: bool,
}

impl<'s, 'a> Wildcards<'s, 'a> {
    fn of(permissions: &'s Permissions<'a>) -> Self {
        let mut wildcards = Self {
            permissions: &permissions.single,
            subresources: BTreeMap::new(),
            url_prefixes: BTreeMap::new(),
            prefix_lengths: BTreeSet::new(),
            has_stars: false,
        };
        for permission in &permissions.single {
            let resource = permission.resource;
            wildcards.has_stars |=
                permission.verb == "*" || permission.group == Some("*") || resource.contains('*');
            if permission.group.is_none() && resource.ends_with('*') {
                let prefix = resource.trim_end_matches('*');
                wildcards.url_prefixes.insert(prefix, resource);
                wildcards.prefix_lengths.insert(prefix.len());
            } else if let Some(subresource) = resource.strip_prefix("*/") {
                wildcards.subresources.insert(subresource, resource);
            }
        }
        wildcards
    }

    /// See `RuleAllows`.
    fn wider_than(&self, narrow: Permission<'a>) -> Vec<Permission<'a>> {
        let mut wider = Vec::new();
        if !self.has_stars && narrow.name.is_none() {
            return wider;
        }
        for resource in self.resources_over(narrow) {
            for group in [narrow.group, narrow.group.and(Some("*"))] {
                for name in [narrow.name, None] {
                    for verb in [narrow.verb, "*"] {
                        let candidate = Permission {
                            group,
                            resource,
                            name,
                            verb,
                        };
                        if candidate != narrow && self.permissions.contains(&candidate) {
                            wider.push(candidate);
                        }
                    }
                }
            }
        }
        wider.order();
        wider.dedup();
        wider
    }

    /// See `ResourceMatches` and `NonResourceURLMatches`.
    fn resources_over(&self, narrow: Permission<'a>) -> Vec<&'a str> {
        let mut resources = vec![narrow.resource];
        if narrow.group.is_some() {
            resources.push("*");
            if let Some((_, subresource)) = narrow.resource.split_once('/') {
                resources.extend(self.subresources.get(subresource));
            }
            return resources;
        }
        for &length in self.prefix_lengths.range(..=narrow.resource.len()) {
            if let Some(prefix) = narrow.resource.get(..length) {
                resources.extend(self.url_prefixes.get(prefix));
            }
        }
        resources
    }
}
