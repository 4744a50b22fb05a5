//! Rules, compiled: which resources they are for, and which fields they select there.
//!
//! A [`Rule`] compiles to a [`Scope`] and some [`Selector`]s. On one object those become a
//! [`Selection`], which steers [`restore()`] to ignore fields or [`rewrite()`] to mask them.

mod index;
mod inside_string;
mod jq;
mod known_types;
mod pattern;
mod restore;
mod rewrite;
mod rule;
mod scope;
mod selection;
mod versions;

pub use self::index::{MatchingRule, RuleSet, ScopeIndex};
pub use self::known_types::KnownType;
pub use self::restore::restore;
pub use self::rewrite::rewrite;
pub use self::rule::{KnownTypeField, Rule};
pub use self::scope::{Matcher, NearMiss, Scope};
pub use self::selection::{Intent, Selection, Selectors};
pub use self::versions::{Cover, Versions};
use crate::error::Error;
use crate::model::path::pointer_tokens;

pub struct CompiledRule {
    /// How messages name it: `ignoreDifferences[0]`.
    pub label: String,
    pub scope: Scope,
    pub selectors: Vec<Selector>,
    /// It was written for these manifests and not for a whole installation, so it deserves a
    /// warning if it matches nothing.
    pub expected: bool,
    /// The deployer itself leaves these fields alone, so an apply will not change them.
    pub respected: bool,
}

/// One entry of a rule's lists.
pub struct Selector {
    /// The rule and the entry, as reasons and messages give them.
    pub name: String,
    /// The entry as it was written.
    pub text: String,
    pub kind: SelectorKind,
}

impl Selector {
    /// A selector of the same kind with another text.
    pub fn respelt(&self, text: &str) -> Self {
        let compiled = match &self.kind {
            SelectorKind::Pointer(_) => compile_pointer(text).map(SelectorKind::Pointer),
            SelectorKind::Pattern(_) => {
                pattern::CompiledPattern::new(text).map(SelectorKind::Pattern)
            }
            SelectorKind::Jq(_) => jq::Program::new(text).map(SelectorKind::Jq),
            SelectorKind::Manager(_) => Ok(SelectorKind::Manager(text.into())),
            SelectorKind::Broken(failure) => Err(failure.clone()),
        };
        Self {
            name: self.name.clone(),
            text: text.into(),
            kind: compiled.unwrap_or_else(SelectorKind::Broken),
        }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.kind, SelectorKind::Broken(_))
    }
}

pub enum SelectorKind {
    Pointer(Vec<String>),
    Pattern(pattern::CompiledPattern),
    Jq(jq::Program),
    Manager(String),
    /// It could not be compiled, so it selects nothing.
    Broken(Failure),
}

/// Why a selector cannot be used.
#[derive(Clone)]
pub struct Failure {
    /// It completes a sentence that starts with the selector, such as "is not valid jq".
    pub what: String,
    pub help: String,
    /// The selector exceeded a limit, so nothing is known of what it would have selected.
    pub is_over_limit: bool,
}

impl Failure {
    pub fn new(what: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            help: help.into(),
            is_over_limit: false,
        }
    }
}

impl CompiledRule {
    pub fn new(label: String, rule: &Rule) -> Result<Self, Error> {
        let scope =
            Scope::of_rule(rule).map_err(|what| Error::options(format!("{label}: {what}")))?;
        Ok(Self::with_scope(label, scope, rule))
    }

    pub fn with_scope(label: String, scope: Scope, rule: &Rule) -> Self {
        let mut selectors = Vec::new();
        let mut add = |list: &str, text: &str, compiled: Result<SelectorKind, Failure>| {
            selectors.push(Selector {
                name: format!("{label} ({list}: {})", text.trim()),
                text: text.trim().into(),
                kind: compiled.unwrap_or_else(SelectorKind::Broken),
            });
        };
        for text in &rule.json_pointers {
            add(
                "jsonPointers",
                text,
                compile_pointer(text).map(SelectorKind::Pointer),
            );
        }
        for text in &rule.jq_path_expressions {
            add(
                "jqPathExpressions",
                text,
                jq::Program::new(text).map(SelectorKind::Jq),
            );
        }
        for name in &rule.managed_fields_managers {
            add(
                "managedFieldsManagers",
                name,
                Ok(SelectorKind::Manager(name.clone())),
            );
        }
        for text in &rule.paths {
            let kind = if text.starts_with('/') {
                compile_pointer(text).map(SelectorKind::Pointer)
            } else {
                pattern::CompiledPattern::new(text).map(SelectorKind::Pattern)
            };
            add("paths", text, kind);
        }
        if selectors.is_empty() {
            let help = "Give it jsonPointers, jqPathExpressions, managedFieldsManagers or paths.";
            selectors.push(Selector {
                name: label.clone(),
                text: String::new(),
                kind: SelectorKind::Broken(Failure::new("names no field", help)),
            });
        }
        Self {
            label,
            scope,
            selectors,
            expected: true,
            respected: false,
        }
    }
}

fn compile_pointer(text: &str) -> Result<Vec<String>, Failure> {
    // The empty pointer is the whole object.
    if text.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(tokens) = pointer_tokens(text) {
        return Ok(tokens);
    }
    let suggestion = if text.contains('/') {
        text.to_owned()
    } else {
        text.trim_start_matches('.').replace('.', "/")
    };
    let help = format!("A pointer starts with a slash: try /{suggestion}");
    Err(Failure::new("is not a JSON pointer", help))
}
