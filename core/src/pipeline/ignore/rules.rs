//! The ignore rules that are for one resource.

use super::tally::RuleUses;
use crate::apiserver::ApiServer;
use crate::model::managed_fields::Manager;
use crate::model::suggest;
use crate::model::value::Value;
use crate::rules::{
    Failure, Intent, MatchingRule, Selection, Selector, SelectorKind, Versions, restore,
};

/// A selector of a rule that fails on this resource.
pub enum RuleFault<'a> {
    Failed {
        selector: &'a Selector,
        failure: Failure,
    },
    /// It names a manager that the object lacks, and the object has one of nearly that name.
    UnknownManager {
        selector: &'a Selector,
        meant: &'a str,
    },
}

impl<'a> RuleFault<'a> {
    pub fn selector(&self) -> &'a Selector {
        match self {
            Self::Failed { selector, .. } | Self::UnknownManager { selector, .. } => selector,
        }
    }
}

pub struct Rules<'s, 'a> {
    server: &'s ApiServer<'a>,
    matching: &'s [MatchingRule<'a>],
    /// jq's errors quote the object, which is safe only where nothing in it is masked.
    may_quote: bool,
}

impl<'s, 'a> Rules<'s, 'a> {
    pub fn new(
        server: &'s ApiServer<'a>,
        matching: &'s [MatchingRule<'a>],
        may_quote: &dyn Fn() -> bool,
    ) -> Self {
        let mut selectors = matching.iter().flat_map(|it| &it.rule.selectors);
        let runs_jq = selectors.any(|it| matches!(it.kind, SelectorKind::Jq(_)));
        Self {
            server,
            matching,
            may_quote: runs_jq && may_quote(),
        }
    }

    fn selectors(&self) -> impl Iterator<Item = &'a Selector> + use<'s, 'a> {
        self.matching.iter().flat_map(|it| &it.rule.selectors)
    }

    fn start(
        &self,
        root: Versions<'a>,
        failed: impl FnMut(&'a Selector, Failure),
    ) -> Selection<'a> {
        Selection::start(
            self.server.arena,
            self.selectors(),
            root,
            self.server.managers,
            Intent::Ignore {
                may_quote: self.may_quote,
            },
            failed,
        )
    }

    /// Whether the deployer itself has the rule that a selector is from.
    pub fn is_respected(&self, selector: &Selector) -> bool {
        let respected = self.matching.iter().filter(|it| it.is_respected);
        let mut selectors = respected.flat_map(|it| &it.rule.selectors);
        selectors.any(|own| std::ptr::eq(own, selector))
    }

    /// What the rules select in two versions of the object.
    pub fn select(&self, root: Versions<'a>) -> Selection<'a> {
        self.start(root, |_, _| {})
    }

    /// As [`Self::select`], and also reports which selectors failed or selected nothing.
    pub fn select_and_tally(
        &self,
        root: Versions<'a>,
    ) -> (Selection<'a>, Vec<RuleFault<'a>>, RuleUses) {
        let mut faults = Vec::new();
        let selection = self.start(root, |selector, failure| {
            faults.push(RuleFault::Failed { selector, failure });
        });
        for selector in self.selectors() {
            if let Some(meant) = meant_manager(selector, self.server.managers) {
                faults.push(RuleFault::UnknownManager { selector, meant });
            }
        }
        let uses = RuleUses::of_selection(self.matching, &selection, root, &faults);
        (selection, faults, uses)
    }

    /// `next` with the values of `live` wherever the rules select a field.
    pub fn restore(&self, live: Value<'a>, next: Value<'a>) -> Value<'a> {
        if self.matching.is_empty() {
            return next;
        }
        let root = Versions::root(self.server.ty, live, next);
        restore(self.server.arena, &self.select(root), root).0
    }

    /// As [`Self::restore`], by the rules that the deployer itself has.
    pub fn restore_respected(&self, live: Value<'a>, next: Value<'a>) -> Value<'a> {
        let mut matching = self.matching.to_vec();
        matching.retain(|it| it.is_respected);
        let respected = Rules {
            matching: &matching,
            ..*self
        };
        respected.restore(live, next)
    }
}

/// The manager that a selector probably meant. A missing manager is reported only if the object has
/// one with a similar name.
fn meant_manager<'a>(selector: &Selector, managers: &[Manager<'a>]) -> Option<&'a str> {
    let SelectorKind::Manager(name) = &selector.kind else {
        return None;
    };
    let real_names = || managers.iter().map(|manager| manager.name);
    if real_names().any(|real| real == name) {
        return None;
    }
    suggest::manager(name, real_names())
}
