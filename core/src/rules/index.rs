//! Finds the rules that may be for a resource, without trying each of them.

use foldhash::HashMap;

use super::{CompiledRule, Matcher};
use crate::model::Identity;
use crate::model::value::Value;

/// A rule that is for the resource at hand.
#[derive(Clone, Copy)]
pub struct MatchingRule<'r> {
    /// Where it is in its set.
    pub position: usize,
    pub rule: &'r CompiledRule,
    /// The deployer has the rule too, and leaves the fields that it ignores.
    pub is_respected: bool,
}

impl<'r> MatchingRule<'r> {
    pub fn new(position: usize, rule: &'r CompiledRule) -> Self {
        Self {
            position,
            rule,
            is_respected: rule.respected,
        }
    }
}

/// Rules in the order in which they were given.
#[derive(Default)]
pub struct RuleSet {
    rules: Vec<CompiledRule>,
    index: ScopeIndex,
}

impl RuleSet {
    pub fn push(&mut self, rule: CompiledRule) {
        self.index
            .add(&rule.scope.name, &rule.scope.kind, self.rules.len());
        self.rules.push(rule);
    }

    pub fn extend(&mut self, rules: Vec<CompiledRule>) {
        for rule in rules {
            self.push(rule);
        }
    }

    pub fn all(&self) -> &[CompiledRule] {
        &self.rules
    }

    /// The rules that are for a resource.
    pub fn matching(&self, id: &Identity<'_>, versions: &[Value<'_>]) -> Vec<MatchingRule<'_>> {
        let mut matching = Vec::new();
        for position in self.index.candidates(id) {
            if let Some(rule) = self.rules.get(position)
                && rule.scope.matches(id, versions)
            {
                matching.push(MatchingRule::new(position, rule));
            }
        }
        matching
    }
}

/// The positions of some scopes, under the one name or else the one kind that each is for.
#[derive(Default)]
pub struct ScopeIndex {
    by_name: HashMap<String, Vec<usize>>,
    by_kind: HashMap<String, Vec<usize>>,
    others: Vec<usize>,
}

impl ScopeIndex {
    pub fn add(&mut self, name: &Matcher, kind: &Matcher, position: usize) {
        let positions = match (name.literal(), kind.literal()) {
            (Some(name), _) => self.by_name.entry(name.into()).or_default(),
            (None, Some(kind)) => self.by_kind.entry(kind.into()).or_default(),
            (None, None) => &mut self.others,
        };
        positions.push(position);
    }

    /// The positions of the scopes that may match, in order.
    pub fn candidates(&self, id: &Identity<'_>) -> Vec<usize> {
        let mut positions = self.others.clone();
        positions.extend(self.by_name.get(id.name).into_iter().flatten());
        positions.extend(self.by_kind.get(id.kind).into_iter().flatten());
        positions.sort_unstable();
        positions
    }
}
