//! What masking needs to know of a whole diff.

use std::cell::OnceCell;

use super::hider::Hider;
use super::known::KnownValues;
use super::secret::{SecretKind, is_valid_key};
use crate::deployer::helm;
use crate::model::Identity;
use crate::model::value::{Arena, Value};
use crate::options::Settings;
use crate::pipeline::pair::Pair;
use crate::report::MASKED;
use crate::rules::{MatchingRule, RuleSet};

pub struct DiffSecrets<'a> {
    pub(super) settings: &'a Settings,
    /// Every Secret that was given, in any role.
    secrets: Vec<(SecretKind, Value<'a>)>,
    /// They are gathered once something is about to be shown.
    values: OnceCell<KnownValues>,
    /// The positions of the `mask` rules that match no object.
    unmatched_masks: Vec<usize>,
}

impl<'a> DiffSecrets<'a> {
    /// `others` are the objects of the input that may be in none of the pairs.
    pub fn new(settings: &'a Settings, others: Vec<Value<'a>>, pairs: &[Pair<'a>]) -> Self {
        let paired = pairs
            .iter()
            .flat_map(|pair| [Some(&pair.manifest), pair.previous.as_ref()]);
        let objects = paired.flatten().map(|it| it.value).chain(others);
        let with_kind = |it: Value<'a>| Some((SecretKind::of(&Identity::of_object(it))?, it));
        let secrets = objects.filter_map(with_kind);
        Self {
            settings,
            secrets: secrets
                .filter(|(_, it)| !helm::is_release_secret(*it))
                .collect(),
            values: OnceCell::new(),
            unmatched_masks: settings
                .masks()
                .map_or(Vec::new(), |rules| unmatched(rules, pairs)),
        }
    }

    /// All that a resource's masks take from other objects, for a session to compare.
    pub fn fingerprint(&self) -> String {
        let data = |(_, it): &(SecretKind, Value<'_>)| {
            ["data", "stringData"].map(|field| it.field(field).to_text())
        };
        let distinct = std::collections::BTreeSet::from_iter(self.secrets.iter().map(data));
        format!("{:?}{distinct:?}", self.unmatched_masks)
    }

    pub(super) fn values(&self) -> &KnownValues {
        self.values.get_or_init(|| {
            let mut values = KnownValues::default();
            let hider = Hider {
                arena: &Arena::new(),
                changed: MASKED,
            };
            for &(kind, secret) in &self.secrets {
                values.add_hidden("", secret, kind.hide(hider, secret, Value::Null));
                for data in ["data", "stringData"].map(|field| secret.field(field)) {
                    for (key, _) in data.entries().iter().filter(|(key, _)| !is_valid_key(key)) {
                        values.add_text("password", key);
                    }
                }
            }
            values
        })
    }

    /// The `mask` rules for a resource. A rule that matches nothing is for each resource that it
    /// narrowly misses, so that a typo lets no value through.
    pub(super) fn rules_for(
        &self,
        id: &Identity<'_>,
        versions: &[Value<'_>],
    ) -> Vec<MatchingRule<'a>> {
        let Some(rules) = self.settings.masks() else {
            return Vec::new();
        };
        let mut matching = rules.matching(id, versions);
        for &position in &self.unmatched_masks {
            let rule = rules
                .all()
                .get(position)
                .filter(|it| it.scope.near_miss(id).is_some());
            matching.extend(rule.map(|rule| MatchingRule { position, rule }));
        }
        matching
    }
}

fn unmatched(rules: &RuleSet, pairs: &[Pair<'_>]) -> Vec<usize> {
    if rules.all().is_empty() {
        return Vec::new();
    }
    let mut is_idle: Vec<bool> = rules.all().iter().map(|rule| rule.expected).collect();
    for pair in pairs {
        let manifest = &pair.manifest;
        let live = pair
            .live
            .as_ref()
            .or(pair.previous.as_ref())
            .unwrap_or(manifest);
        for matching in rules.matching(&manifest.id, &[manifest.value, live.value]) {
            if let Some(flag) = is_idle.get_mut(matching.position) {
                *flag = false;
            }
        }
    }
    (0..is_idle.len())
        .filter(|at| is_idle.get(*at) == Some(&true))
        .collect()
}
