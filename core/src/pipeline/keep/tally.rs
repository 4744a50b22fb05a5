//! What each rule has done so far in one diff, so that one that does nothing can be reported.

use super::rules::RuleFault;
use crate::model::path::{Side, Step, pointer};
use crate::model::value::Value;
use crate::model::{Identity, nearest};
use crate::rules::{CompiledRule, RuleSet, Selection, Selector, SelectorKind, Versions};

pub struct RuleTally<'r> {
    set: &'r RuleSet,
    pub rules: Vec<RuleUse<'r>>,
}

pub struct RuleUse<'r> {
    pub rule: &'r CompiledRule,
    /// It is for at least one resource.
    pub matched: bool,
    /// There is one for each of the rule's selectors.
    pub selectors: Vec<SelectorUse>,
}

#[derive(Clone)]
pub enum SelectorUse {
    /// No live object has matched its rule.
    Untried,
    /// It has selected nothing so far.
    Idle { suggestion: Option<String> },
    /// It has selected a field, has been reported already, or is not expected to do either.
    Settled,
}

/// A rule that is for the resource at hand.
#[derive(Clone)]
pub struct MatchingRule<'r> {
    position: usize,
    pub rule: &'r CompiledRule,
}

impl<'r> RuleTally<'r> {
    pub fn new(set: &'r RuleSet) -> Self {
        let unused = |rule: &'r CompiledRule| {
            let start = if rule.expected {
                SelectorUse::Untried
            } else {
                SelectorUse::Settled
            };
            RuleUse {
                rule,
                matched: false,
                selectors: vec![start; rule.selectors.len()],
            }
        };
        Self {
            set,
            rules: set.all().iter().map(unused).collect(),
        }
    }

    /// The rules that are for a resource.
    pub fn matching(&mut self, id: &Identity<'_>, versions: &[Value<'_>]) -> Vec<MatchingRule<'r>> {
        let mut matching = Vec::new();
        for (position, rule) in self.set.matching(id, versions) {
            if let Some(used) = self.rules.get_mut(position) {
                used.matched = true;
            }
            matching.push(MatchingRule { position, rule });
        }
        matching
    }

    /// The selectors of a rule, each with what it has done so far.
    pub fn selectors_of(
        &mut self,
        matching: &MatchingRule<'_>,
    ) -> impl Iterator<Item = (&'r Selector, &mut SelectorUse)> {
        let used = self.rules.get_mut(matching.position).into_iter();
        used.flat_map(|used| used.rule.selectors.iter().zip(&mut used.selectors))
    }

    /// Notes which selectors of a rule select something in an object, and takes them out of
    /// `selections`.
    pub(super) fn note<'a>(
        &mut self,
        matching: &MatchingRule<'_>,
        selections: &mut Selection<'a>,
        root: Versions<'a>,
        faults: &[RuleFault<'_>],
    ) {
        for (selector, state) in self.selectors_of(matching) {
            let selection = selections.take(selector);
            let mut suggestion = match state {
                SelectorUse::Settled => continue,
                SelectorUse::Untried => None,
                SelectorUse::Idle { suggestion } => suggestion.take(),
            };
            let is_reported = faults
                .iter()
                .any(|fault| std::ptr::eq(fault.selector(), selector));
            if is_reported || selection.selects_anything(root) {
                *state = SelectorUse::Settled;
                continue;
            }
            if let (None, SelectorKind::Pointer(tokens)) = (&suggestion, &selector.kind) {
                let mut objects = [root.live, root.next].into_iter().flatten();
                suggestion = objects.find_map(|object| mend_pointer(tokens, object));
            }
            *state = SelectorUse::Idle { suggestion };
        }
    }
}

/// The pointer to a field that exists, where this one has a typo, has a slash that needs `~1`,
/// or names `stringData`.
pub fn mend_pointer(mut tokens: &[String], mut value: Value<'_>) -> Option<String> {
    let mut mended = String::new();
    while let Some((token, mut rest)) = tokens.split_first() {
        let mut keys = value.entries().iter().map(|(key, _)| *key);
        let key = if value.is_list() && token == "*" {
            return Some("to list it under paths, which takes [*]".into());
        } else if value.is_list() || value.get(token).is_some() {
            token.as_str()
        } else if token == "stringData" {
            "data"
        } else if let Some(key) = keys.clone().find(|key| *key == tokens.join("/")) {
            rest = &[];
            key
        } else {
            nearest(token, &mut keys)?
        };
        value = match value {
            Value::List(items) => *items.get(key.parse::<usize>().ok()?)?,
            _ => value.get(key)?,
        };
        mended += &pointer(&[Step::Field(key)], Side::Live);
        tokens = rest;
    }
    Some(mended)
}
