//! Which resources a rule is for.

use super::Rule;
use crate::limits::MAX_GLOB_CHOICES;
use crate::model::label_selector::LabelSelector;
use crate::model::value::Value;
use crate::model::{Identity, suggest};

/// A test for one part of a resource's identity.
#[derive(Default)]
pub enum Matcher {
    #[default]
    Any,
    /// A glob, as in Argo CD's rules.
    Glob(String),
    /// A regular expression for the whole text, as in Flux's targets.
    Regex(regex_lite::Regex),
    /// A text in which no character is special.
    Exact(String),
}

impl Matcher {
    pub fn exact(text: &str) -> Self {
        Self::Exact(text.into())
    }

    pub fn glob(pattern: &str) -> Self {
        if pattern == "*" {
            Self::Any
        } else {
            Self::Glob(pattern.into())
        }
    }

    /// As [`Self::glob`], for a pattern of the user's. A match may try each alternative in one
    /// pair of braces with each in the next.
    pub fn checked_glob(pattern: &str) -> Result<Self, String> {
        let groups = pattern.split('{').skip(1);
        let alternatives = groups.map(|group| 1 + group.matches(',').count());
        if alternatives.fold(1, usize::saturating_mul) > MAX_GLOB_CHOICES {
            return Err(format!(
                "the alternatives of a glob multiply past the limit of {MAX_GLOB_CHOICES}"
            ));
        }
        Ok(Self::glob(pattern))
    }

    pub fn regex(pattern: &str) -> Result<Self, String> {
        if pattern.is_empty() {
            return Ok(Self::Any);
        }
        regex_lite::Regex::new(&format!("^(?:{pattern})$"))
            .map(Self::Regex)
            .map_err(|error| format!("{pattern}: {error}"))
    }

    /// The one text that matches, if there is only one.
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Glob(pattern) if pattern.contains(['*', '?', '[', '{']) => None,
            Self::Glob(exact) | Self::Exact(exact) => Some(exact),
            Self::Any | Self::Regex(_) => None,
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Glob(pattern) if self.literal().is_none() => fast_glob::glob_match(pattern, text),
            Self::Glob(exact) | Self::Exact(exact) => exact == text,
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

/// Why a rule misses a resource that it nearly matches.
pub struct NearMiss {
    pub help: String,
    /// What to write instead. A rule that differs by a name, a namespace or its labels has none,
    /// because it may well be meant for another resource.
    pub suggestion: Option<String>,
}

impl Scope {
    pub fn of_rule(rule: &Rule) -> Result<Self, String> {
        for pattern in [&rule.group, &rule.kind, &rule.name, &rule.namespace] {
            Matcher::checked_glob(pattern)?;
        }
        let glob = |pattern: &str| {
            if pattern.is_empty() {
                Matcher::Any
            } else {
                Matcher::glob(pattern)
            }
        };
        Ok(Self {
            // To Argo CD an empty group is the core group. With no kind either, it means them all.
            group: if rule.kind.is_empty() {
                glob(&rule.group)
            } else {
                Matcher::glob(&rule.group)
            },
            kind: glob(&rule.kind),
            name: glob(&rule.name),
            namespace: glob(&rule.namespace),
            labels: match &rule.label_selector {
                Some(selector) => LabelSelector::new(selector)?,
                None => LabelSelector::default(),
            },
            ..Self::default()
        })
    }

    /// Labels count if the manifest or the live object has them.
    pub fn matches(&self, id: &Identity<'_>, versions: &[Value<'_>]) -> bool {
        self.mismatches(id).next().is_none() && self.content_matches(versions)
    }

    /// The parts of an identity that this scope does not match.
    fn mismatches(&self, id: &Identity<'_>) -> impl Iterator<Item = IdentityPart> {
        IdentityPart::ALL
            .into_iter()
            .filter(|part| !self.matcher(*part).matches(part.of(id)))
    }

    fn matcher(&self, part: IdentityPart) -> &Matcher {
        match part {
            IdentityPart::Kind => &self.kind,
            IdentityPart::Group => &self.group,
            IdentityPart::Name => &self.name,
            IdentityPart::Namespace => &self.namespace,
            IdentityPart::Version => &self.version,
        }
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

    /// What to change, if the rule misses a resource by one part only, or by its group and the
    /// spelling of its kind.
    pub fn near_miss(&self, id: &Identity<'_>) -> Option<NearMiss> {
        let mut mismatches = self.mismatches(id);
        let Some(part) = mismatches.next() else {
            return Some(NearMiss {
                help: format!("Its selector leaves out {id}."),
                suggestion: None,
            });
        };
        // A rule for another kind is no near miss, unless that kind looks like a typo of this one.
        let is_for_another_kind = part == IdentityPart::Kind
            && !matches!(&self.kind, Matcher::Glob(written) if suggest::stands_for_kind(written, id.kind));
        if is_for_another_kind {
            return None;
        }
        let mut fix = format!("{}: \"{}\"", part.key(), part.of(id));
        for other in mismatches {
            if (part, other) != (IdentityPart::Kind, IdentityPart::Group) {
                return None;
            }
            fix += &format!(" and group: \"{}\"", id.group());
        }
        let is_typo = !matches!(part, IdentityPart::Name | IdentityPart::Namespace);
        Some(NearMiss {
            help: format!("With {fix} it would match {id}."),
            suggestion: is_typo.then_some(fix),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum IdentityPart {
    Kind,
    Group,
    Name,
    Namespace,
    Version,
}

impl IdentityPart {
    const ALL: [Self; 5] = [
        Self::Kind,
        Self::Group,
        Self::Name,
        Self::Namespace,
        Self::Version,
    ];

    /// What a rule calls it.
    fn key(self) -> &'static str {
        match self {
            Self::Kind => "kind",
            Self::Group => "group",
            Self::Name => "name",
            Self::Namespace => "namespace",
            Self::Version => "version",
        }
    }

    fn of<'a>(self, id: &Identity<'a>) -> &'a str {
        match self {
            Self::Kind => id.kind,
            Self::Group => id.group(),
            Self::Name => id.name,
            Self::Namespace => id.namespace,
            Self::Version => id.version(),
        }
    }
}
