//! Rules, compiled: which resources they are for, and which fields they select there.

mod jq;
mod known_types;
mod labels;
mod pattern;
mod rule;
mod scope;
mod selection;
mod walk;

pub use self::known_types::KnownType;
pub use self::labels::LabelSelector;
pub use self::rule::{KnownTypeField, Rule};
pub use self::scope::{Matcher, Scope};
pub use self::selection::{Intent, Selection};
pub use self::walk::{Cover, Versions, restore, rewrite};
use crate::Error;
use crate::model::path::pointer_tokens;

pub struct CompiledRule {
    /// How messages name it: `ignoreDifferences[0]`.
    pub label: String,
    pub scope: Scope,
    pub selectors: Vec<Selector>,
    /// It was written for these manifests, not for a whole installation, so it is a fault if it matches nothing.
    pub expected: bool,
}

/// One entry of a rule's lists.
pub struct Selector {
    /// The rule and the entry, as reasons and messages give them.
    pub name: String,
    pub kind: SelectorKind,
}

pub enum SelectorKind {
    Pointer(Vec<String>),
    Pattern(pattern::CompiledPattern),
    Jq(jq::Program),
    Manager(String),
    /// It selects nothing, for this reason and with this cure.
    Broken(Failure),
}

#[derive(Clone)]
pub struct Failure {
    pub what: String,
    pub help: String,
}

impl Failure {
    pub fn new(what: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            help: help.into(),
        }
    }
}

impl CompiledRule {
    pub fn new(label: String, rule: &Rule) -> Result<Self, Error> {
        let scope =
            Scope::of_rule(rule).map_err(|what| Error::Options(format!("{label}: {what}")))?;
        Ok(Self::with_scope(label, scope, rule))
    }

    pub fn with_scope(label: String, scope: Scope, rule: &Rule) -> Self {
        type Compile = fn(&str) -> Result<SelectorKind, Failure>;
        let lists: [(&str, &[String], Compile); 4] = [
            ("jsonPointers", &rule.json_pointers, pointer),
            ("jqPathExpressions", &rule.jq_path_expressions, |text| {
                jq::Program::new(text).map(SelectorKind::Jq)
            }),
            (
                "managedFieldsManagers",
                &rule.managed_fields_managers,
                |name| Ok(SelectorKind::Manager(name.into())),
            ),
            ("paths", &rule.paths, |text| {
                pattern::CompiledPattern::new(text).map(SelectorKind::Pattern)
            }),
        ];
        let mut selectors = Vec::new();
        for (list, entries, compile) in lists {
            selectors.extend(entries.iter().map(|text| Selector {
                name: format!("{label} ({list}: {})", text.trim()),
                kind: compile(text).unwrap_or_else(SelectorKind::Broken),
            }));
        }
        if selectors.is_empty() {
            let help = "Give it jsonPointers, jqPathExpressions, managedFieldsManagers or paths.";
            selectors.push(Selector {
                name: label.clone(),
                kind: SelectorKind::Broken(Failure::new("names no field", help)),
            });
        }
        Self {
            label,
            scope,
            selectors,
            expected: true,
        }
    }
}

fn pointer(text: &str) -> Result<SelectorKind, Failure> {
    let tokens = if text.is_empty() {
        Some(Vec::new())
    } else {
        pointer_tokens(text)
    };
    tokens.map(SelectorKind::Pointer).ok_or_else(|| {
        let dotted = text.trim_start_matches('.');
        let fixed = if text.contains('/') {
            text.to_owned()
        } else {
            dotted.replace('.', "/")
        };
        Failure::new(
            "is not a JSON pointer",
            format!("A pointer starts with a slash: try /{fixed}"),
        )
    })
}
