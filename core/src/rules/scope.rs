//! Which resources a rule is for.

use super::LabelSelector;
use crate::Rule;
use crate::model::Identity;
use crate::model::value::Value;

#[derive(Default)]
pub enum Matcher {
    #[default]
    Any,
    /// As Argo CD writes them.
    Glob(String),
    /// As Flux writes them.
    Regex(regex_lite::Regex),
}

impl Matcher {
    pub fn glob(pattern: &str) -> Self {
        if pattern == "*" {
            Self::Any
        } else {
            Self::Glob(pattern.into())
        }
    }

    pub fn regex(pattern: &str) -> Result<Self, String> {
        if pattern.is_empty() {
            return Ok(Self::Any);
        }
        regex_lite::Regex::new(&format!("^(?:{pattern})$"))
            .map(Self::Regex)
            .map_err(|error| format!("{pattern}: {error}"))
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Glob(pattern) if pattern.contains(['*', '?', '[', '{']) => {
                fast_glob::glob_match(pattern, text)
            }
            Self::Glob(exact) => exact == text,
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

#[derive(Default)]
pub struct Scope {
    pub group: Matcher,
    pub version: Matcher,
    pub kind: Matcher,
    pub name: Matcher,
    pub namespace: Matcher,
    pub labels: LabelSelector,
    pub annotations: LabelSelector,
    /// A top-level field that the object must have.
    pub requires: Option<&'static str>,
}

impl Scope {
    pub fn of_rule(rule: &Rule) -> Result<Self, String> {
        let glob = |pattern: &str| {
            if pattern.is_empty() {
                Matcher::Any
            } else {
                Matcher::glob(pattern)
            }
        };
        Ok(Self {
            // In Argo CD no group is the core group. With no kind either, it can only mean all.
            group: if rule.kind.is_empty() {
                glob(&rule.group)
            } else {
                Matcher::glob(&rule.group)
            },
            kind: glob(&rule.kind),
            name: glob(&rule.name),
            namespace: glob(&rule.namespace),
            labels: rule
                .label_selector
                .as_ref()
                .map_or(Ok(LabelSelector::default()), LabelSelector::new)?,
            ..Self::default()
        })
    }

    /// Labels count if the manifest or the live object has them.
    pub fn matches(&self, id: &Identity<'_>, versions: &[Value<'_>]) -> bool {
        self.name_mismatches(id).next().is_none() && self.content_matches(versions)
    }

    fn name_mismatches<'i>(
        &self,
        id: &Identity<'i>,
    ) -> impl Iterator<Item = (&'static str, &'i str)> {
        let parts = [
            (&self.kind, "kind", id.kind),
            (&self.group, "group", id.group()),
            (&self.name, "name", id.name),
            (&self.namespace, "namespace", id.namespace),
            (
                &self.version,
                "version",
                id.api_version.rsplit('/').next().unwrap_or_default(),
            ),
        ];
        parts
            .into_iter()
            .filter(|(matcher, _, text)| !matcher.matches(text))
            .map(|(_, part, text)| (part, text))
    }

    fn content_matches(&self, versions: &[Value<'_>]) -> bool {
        versions.iter().any(|object| {
            self.labels.matches(object.at("metadata.labels"))
                && self.annotations.matches(object.at("metadata.annotations"))
                && self
                    .requires
                    .is_none_or(|field| !object.field(field).is_null())
        })
    }

    /// What to change, if the rule misses a resource by one part only.
    pub fn near_miss(&self, id: &Identity<'_>) -> Option<String> {
        let mut mismatches = self.name_mismatches(id);
        let Some((part, text)) = mismatches.next() else {
            return Some(format!("Its selector leaves out {id}."));
        };
        let is_close = match (&self.kind, part) {
            (Matcher::Glob(kind), "kind") => {
                strsim::osa_distance(&kind.to_ascii_lowercase(), &text.to_ascii_lowercase()) <= 2
            }
            _ => part != "kind",
        };
        (is_close && mismatches.next().is_none())
            .then(|| format!("With {part}: \"{text}\" it would match {id}."))
    }
}
