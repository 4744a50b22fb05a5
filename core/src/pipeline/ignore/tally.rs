//! What each rule does, so that one that does nothing can be reported. The stages of one resource
//! give its [`RuleUses`], which depend on no other resource, and a [`RuleTally`] adds them up.

use super::rules::RuleFault;
use crate::model::suggest;
use crate::rules::{
    CompiledRule, MatchingRule, RuleSet, Selection, Selector, SelectorKind, Selectors, Versions,
};

/// For how many idle selectors one object is searched for what they may have meant.
pub const MAX_SUGGESTIONS: usize = 16;

#[derive(Clone)]
pub enum SelectorUse {
    /// The selector has not been run on any object.
    Untried,
    /// It has selected nothing.
    Idle { suggestion: Option<String> },
    /// It has selected a field, or has been reported already.
    Settled,
}

/// What the rules of one set did on one resource. A rule that is for a whole installation need not
/// do anything, and is left out.
#[derive(Clone, Default)]
pub struct RuleUses {
    /// The position of each rule that is for the resource, with a use for each of its selectors.
    rules: Vec<(usize, Vec<SelectorUse>)>,
}

impl RuleUses {
    pub fn new<'r>(
        matching: &[MatchingRule<'r>],
        mut use_of: impl FnMut(&'r Selector) -> SelectorUse,
    ) -> Self {
        let mut rules = Vec::new();
        for it in matching.iter().filter(|it| it.rule.expected) {
            rules.push((
                it.position,
                it.rule.selectors.iter().map(&mut use_of).collect(),
            ));
        }
        Self { rules }
    }

    /// Rules are not run on a creation, or on a resource whose input is unusable.
    pub fn untried(matching: &[MatchingRule<'_>]) -> Self {
        Self::new(matching, |_| SelectorUse::Untried)
    }

    /// Keeps the rules whose positions pass a test.
    pub fn retain(&mut self, test: impl Fn(usize) -> bool) {
        self.rules.retain(|(position, _)| test(*position));
    }

    /// Which selectors of the ignore rules select something in an object.
    pub(super) fn of_selection<'a>(
        matching: &[MatchingRule<'_>],
        selection: &Selection<'a>,
        root: Versions<'a>,
        faults: &[RuleFault<'_>],
    ) -> Self {
        let expected = matching.iter().filter(|it| it.rule.expected);
        let selectors = expected.flat_map(|it| &it.rule.selectors);
        let wanted: Selectors = selectors.map(std::ptr::from_ref).collect();
        let mut settled = selection.in_use(root, &wanted);
        settled.extend(faults.iter().map(|it| std::ptr::from_ref(it.selector())));
        let mut searches = 0;
        Self::new(matching, |selector| {
            if settled.contains(&std::ptr::from_ref(selector)) {
                return SelectorUse::Settled;
            }
            let mut suggestion = None;
            if let SelectorKind::Pointer(tokens) = &selector.kind
                && searches < MAX_SUGGESTIONS
            {
                searches += 1;
                let mut objects = [root.live, root.next].into_iter().flatten();
                suggestion = objects.find_map(|object| suggest::pointer(tokens, object));
            }
            SelectorUse::Idle { suggestion }
        })
    }
}

/// What the rules of one set did in a whole diff.
pub struct RuleTally<'r> {
    pub rules: Vec<RuleUse<'r>>,
    /// How many of the first rules are for every application.
    shared: usize,
    /// For each application, where its own rules start, if they are counted.
    starts: Vec<Option<usize>>,
}

pub struct RuleUse<'r> {
    pub rule: &'r CompiledRule,
    /// The rule matches at least one resource.
    pub matched: bool,
    /// There is one for each of the rule's selectors.
    pub selectors: Vec<SelectorUse>,
}

impl<'r> RuleUse<'r> {
    fn new(rule: &'r CompiledRule) -> Self {
        Self {
            rule,
            matched: false,
            selectors: vec![SelectorUse::Untried; rule.selectors.len()],
        }
    }
}

impl<'r> RuleTally<'r> {
    pub fn new(set: &'r RuleSet) -> Self {
        Self {
            rules: set.all().iter().map(RuleUse::new).collect(),
            shared: set.all().len(),
            starts: Vec::new(),
        }
    }

    /// Adds the next application's own rules, which are counted only if they are to be `reported`.
    pub fn add_application(&mut self, set: &'r RuleSet, reported: bool) {
        self.starts.push(reported.then_some(self.rules.len()));
        self.rules
            .extend(set.all().iter().filter(|_| reported).map(RuleUse::new));
    }

    /// A selector that selects a field in any resource is settled. Otherwise its first suggestion
    /// is kept.
    pub fn add(&mut self, application: usize, uses: &RuleUses) {
        for (position, selectors) in &uses.rules {
            let position = match position.checked_sub(self.shared) {
                None => Some(*position),
                Some(own) => self
                    .starts
                    .get(application)
                    .and_then(|start| Some((*start)? + own)),
            };
            let Some(used) = position.and_then(|at| self.rules.get_mut(at)) else {
                continue;
            };
            used.matched = true;
            for (so_far, new) in used.selectors.iter_mut().zip(selectors) {
                match (&*so_far, new) {
                    (SelectorUse::Settled, _)
                    | (_, SelectorUse::Untried)
                    | (
                        SelectorUse::Idle {
                            suggestion: Some(_),
                        },
                        SelectorUse::Idle { .. },
                    ) => {}
                    _ => *so_far = new.clone(),
                }
            }
        }
    }
}
