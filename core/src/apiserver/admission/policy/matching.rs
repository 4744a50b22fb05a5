//! Whether a policy, a binding or a webhook is for a request. See `matching.Matcher`.

use super::attributes::NAME_LABEL;
use super::{Attributes, Hook};
use crate::apiserver::Conversion;
use crate::model::label_selector::selects;
use crate::model::schema::flag;
use crate::model::value::Value;

/// Of two answers, the lesser is their conjunction and the greater their disjunction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

#[derive(Clone, Copy)]
pub struct Match<'a> {
    /// The version in which expressions see the object.
    pub api_version: &'a str,
    /// This is false where the match depends on something that is not known.
    pub is_certain: bool,
}

impl<'a> Attributes<'a> {
    /// A request must match both the policy and the binding.
    pub fn match_hook(&self, hook: &Hook<'a>) -> Option<Match<'a>> {
        let constraints = hook.policy.field("matchConstraints");
        let mut found = self.match_resources(constraints, constraints.field("resourceRules"))?;
        let narrowing = hook.binding.field("matchResources");
        found.is_certain &= match narrowing.field("resourceRules") {
            rules if rules.is_zero() => self.match_without_rules(narrowing, Answer::Yes)?,
            rules => self.match_resources(narrowing, rules)?.is_certain,
        };
        Some(found)
    }

    /// `criteria` has the selectors, the exclusions and the `matchPolicy`.
    pub fn match_resources(&self, criteria: Value<'a>, rules: Value<'a>) -> Option<Match<'a>> {
        let (answer, api_version) = self.match_rules(criteria, rules);
        Some(Match {
            api_version,
            is_certain: self.match_without_rules(criteria, answer)?,
        })
    }

    /// Whether the match is certain, or `None` if there is none.
    fn match_without_rules(&self, criteria: Value<'a>, by_rules: Answer) -> Option<bool> {
        if by_rules == Answer::No {
            return None;
        }
        let not_excluded = match self
            .match_rules(criteria, criteria.field("excludeResourceRules"))
            .0
        {
            Answer::Yes => Answer::No,
            Answer::Maybe => Answer::Maybe,
            Answer::No => Answer::Yes,
        };
        let answer = by_rules
            .min(not_excluded)
            .min(self.match_namespace(criteria.field("namespaceSelector")))
            .min(self.match_object(criteria.field("objectSelector")));
        (answer != Answer::No).then_some(answer == Answer::Yes)
    }

    /// See `matchesResourceRules`.
    fn match_rules(&self, criteria: Value<'a>, rules: Value<'a>) -> (Answer, &'a str) {
        let (server, id) = (&self.server, self.request.id);
        let mut best = (
            Answer::from(rules.is_unknown()).min(Answer::Maybe),
            id.api_version,
        );
        let mut equivalent = best;
        for &rule in rules.items() {
            let answer = self.match_rule(rule);
            if answer == Answer::No {
                continue;
            }
            let is_named = |api_version: &str| {
                let version = api_version.rsplit('/').next().unwrap_or_default();
                has_or_any(rule.field("apiVersions"), version)
            };
            if is_named(id.api_version) {
                best.0 = best.0.max(answer);
            } else if criteria.field("matchPolicy").text() != "Exact" && equivalent.0 < answer {
                let mut siblings = server.catalog.siblings(id.group(), id.kind);
                // Only these are known to be served in all the versions that their schemas have.
                let is_served = server.ty.is(flag::FROM_CRD) || Conversion::of(server.ty).is_some();
                match siblings.find(|it| is_named(&it.api_version)) {
                    Some(other) if is_served => equivalent = (answer, &other.api_version),
                    Some(other) => equivalent = (Answer::Maybe, &other.api_version),
                    // Only a CRD names every version of a custom resource.
                    None if !server.has_schema || (server.ty.is(flag::CUSTOM) && !is_served) => {
                        equivalent = (Answer::Maybe, "");
                    }
                    None => {}
                }
            }
        }
        if equivalent.0 > best.0 {
            equivalent
        } else {
            best
        }
    }

    /// All of a rule but its versions. See `rules.Matcher`.
    fn match_rule(&self, rule: Value<'a>) -> Answer {
        let id = self.request.id;
        if !has_or_any(rule.field("apiGroups"), id.group())
            || !has_or_any(rule.field("operations"), self.operation)
        {
            return Answer::No;
        }
        let is_in_scope = match rule.field("scope").text() {
            "Namespaced" => !id.namespace.is_empty(),
            "Cluster" => id.namespace.is_empty(),
            _ => true,
        };
        let names = rule.field("resourceNames").items();
        let is_named = names.is_empty() || names.contains(&id.name.into());
        let mut answer = Answer::No;
        for resource in rule.field("resources").items() {
            let resource = resource.text();
            // `pods/*` is for pods too, and not only for their subresources.
            let resource = resource.strip_suffix("/*").unwrap_or(resource);
            answer = answer.max(match self.plural {
                _ if resource == "*" => Answer::Yes,
                Some(plural) => (resource == plural).into(),
                None if is_usual_plural(resource, id.kind) => Answer::Yes,
                None => Answer::from(!resource.contains('/')).min(Answer::Maybe),
            });
        }
        answer.min((is_in_scope && is_named).into())
    }

    /// See `MatchNamespaceSelector`.
    fn match_namespace(&self, selector: Value<'a>) -> Answer {
        let name = self.namespace_name();
        let namespace = match self.operation {
            _ if name.is_empty() || requirement_keys(selector).next().is_none() => {
                return Answer::Yes;
            }
            _ if !self.is_namespace() => self.namespace(),
            "DELETE" => self.old_object(),
            _ => self.object(),
        };
        if !namespace.is_unknown() {
            return match_labels(selector, namespace);
        }
        // Even a Namespace that the state lacks has its name as a label.
        let arena = self.server.arena;
        let labels = Value::EMPTY_MAP.with(arena, NAME_LABEL, name.into());
        let by_name = selector.map_entries(arena, |key, part| match key {
            "matchLabels" => {
                Some(part.map_entries(arena, |key, it| (key == NAME_LABEL).then_some(it)))
            }
            _ => Some(part.map_items(arena, |_, it| {
                (it.field("key").text() == NAME_LABEL).then_some(it)
            })),
        });
        let is_all_by_name = requirement_keys(selector).all(|key| key == NAME_LABEL);
        Answer::from(selects(by_name, labels)).min(Answer::Maybe.max(is_all_by_name.into()))
    }

    /// See `MatchObjectSelector`.
    fn match_object(&self, selector: Value<'a>) -> Answer {
        if requirement_keys(selector).next().is_none() {
            return Answer::Yes;
        }
        match_labels(selector, self.object()).max(match_labels(selector, self.old_object()))
    }
}

fn match_labels(selector: Value<'_>, object: Value<'_>) -> Answer {
    let labels = object.at("metadata.labels");
    let is_unknown = |key| labels.field(key).is_unknown();
    if object.is_unknown() || requirement_keys(selector).any(is_unknown) {
        return Answer::Maybe;
    }
    (!object.is_null() && selects(selector, labels)).into()
}

/// The labels that a selector looks at.
fn requirement_keys(selector: Value<'_>) -> impl Iterator<Item = &str> {
    let expressions = selector.field("matchExpressions").items().iter();
    let labels = selector.field("matchLabels").entries().iter();
    (labels.map(|it| it.0)).chain(expressions.map(|it| it.field("key").text()))
}

fn has_or_any(list: Value<'_>, wanted: &str) -> bool {
    (list.items().iter()).any(|it| it.text() == wanted || it.text() == "*")
}

/// See `UnsafeGuessKindToResource`.
fn is_usual_plural(resource: &str, kind: &str) -> bool {
    let kind = kind.to_ascii_lowercase();
    let stem = kind.strip_suffix('y');
    matches!(resource.strip_prefix(&kind), Some("s" | "es"))
        || stem.is_some_and(|stem| resource.strip_prefix(stem) == Some("ies"))
}
