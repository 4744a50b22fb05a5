//! What masking needs to know of a whole diff.

use std::sync::OnceLock;

use super::hider::Hider;
use super::known::KnownValues;
use super::masks::Masks;
use super::secret::{SecretKind, is_valid_key};
use crate::deployer::{helm, is_encrypted};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::model::{ClusterState, Identity};
use crate::options::Settings;
use crate::pipeline::pair::Pair;
use crate::report::MASKED;
use crate::rules::{MatchingRule, RuleSet};
use crate::sort::Sort;

pub struct DiffSecrets<'a> {
    pub(super) settings: &'a Settings,
    state: &'a ClusterState<'a>,
    /// They are gathered once something is about to be shown.
    values: OnceLock<KnownValues>,
    values_of_params: OnceLock<KnownValues>,
    /// The positions of the `mask` rules that match no object.
    pub unmatched_masks: Vec<usize>,
}

/// The Secrets among some objects, for [`ClusterState::secrets`].
pub fn secrets_among<'a>(arena: &'a Arena, mut objects: Vec<Value<'a>>) -> &'a [Value<'a>] {
    objects.retain(|it| {
        SecretKind::of(&Identity::of_object(*it)).is_some() && !helm::is_release_secret(*it)
    });
    arena.alloc_slice_copy(&objects)
}

/// Each distinct Secret with only its type and the fields that have something to hide, so that a
/// session minds no other change to it.
pub fn secret_parts<'a>(arena: &'a Arena, secrets: &[Value<'a>]) -> &'a [Value<'a>] {
    let mut parts = Vec::new();
    for &secret in secrets {
        let masked = masked_secret(arena, secret).unwrap_or_default();
        parts.push(secret.map_entries(arena, |key, value| {
            let is_type = matches!(key, "apiVersion" | "kind");
            (is_type || !masked.field(key).same(value)).then_some(value)
        }));
    }
    parts.order();
    parts.dedup();
    arena.alloc_slice_copy(&parts)
}

/// This is `None` for an object that is no Secret.
fn masked_secret<'a>(arena: &'a Arena, object: Value<'a>) -> Option<Value<'a>> {
    let hider = Hider {
        arena,
        changed: MASKED,
    };
    let kind = SecretKind::of(&Identity::of_object(object))?;
    Some(kind.hide(hider, object, Value::Null))
}

impl<'a> DiffSecrets<'a> {
    pub fn new(settings: &'a Settings, state: &'a ClusterState<'a>, pairs: &[Pair<'a>]) -> Self {
        Self {
            settings,
            state,
            values: OnceLock::new(),
            values_of_params: OnceLock::new(),
            unmatched_masks: settings
                .masks()
                .map_or(Vec::new(), |rules| unmatched(rules, pairs)),
        }
    }

    pub(super) fn values(&self) -> &KnownValues {
        // The look-up is made on every call, so that it is recorded for each resource.
        let secrets = self.state.secrets();
        self.values.get_or_init(|| {
            let (arena, mut values) = (Arena::new(), KnownValues::default());
            for &secret in secrets {
                values.add_hidden(
                    "",
                    secret,
                    masked_secret(&arena, secret).unwrap_or_default(),
                );
                for data in ["data", "stringData"].map(|field| secret.field(field)) {
                    for (key, _) in data.entries().iter().filter(|(key, _)| !is_valid_key(key)) {
                        values.add_text("password", key);
                    }
                }
            }
            values
        })
    }

    /// The masked values of the other objects that a policy's message can quote.
    pub(super) fn values_of_params(&self) -> &KnownValues {
        // The look-ups are made on every call, so that they are recorded for each resource.
        let kinds = self
            .state
            .param_kinds()
            .into_iter()
            .chain([("", "Namespace")]);
        let lists =
            Vec::from_iter(kinds.map(|(group, kind)| self.state.list_everywhere(group, kind)));
        self.values_of_params.get_or_init(|| {
            let (arena, mut values) = (Arena::new(), KnownValues::default());
            for known in lists.iter().flat_map(|list| list.objects) {
                let versions = [known.before.object(), known.manifest, known.prediction];
                for object in versions.into_iter().flatten() {
                    let id = Identity {
                        namespace: known.key.namespace,
                        ..Identity::of_object(object)
                    };
                    let mut masks = Masks::of_value(self, &arena, Type::any(), &id, object);
                    masks.hides_everything |= known.manifest.is_some_and(is_encrypted);
                    values.add_hidden("", object, masks.alone(object));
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
            matching.extend(rule.map(|rule| MatchingRule::new(position, rule)));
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
            .or(pair.previous.as_deref())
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
