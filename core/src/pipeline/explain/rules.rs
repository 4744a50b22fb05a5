//! Rules that do nothing, or less than their author may think, each with its likely fix.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use crate::deployer::Applier;
use crate::model::{Finding, Identity};
use crate::pipeline::ignore::{Filtered, RuleFault, RuleTally, SelectorUse};
use crate::report::{Code, Diagnostic, Resource, Severity, Status};
use crate::rules::{CompiledRule, Failure, Matcher, NearMiss, Scope, Selector, SelectorKind};

/// The diagnostics about the ignore rules of one resource.
pub fn findings<'a>(filtered: &Filtered<'a>, applier: &Applier<'_>) -> Vec<Finding<'a>> {
    let mut found: Vec<_> = filtered
        .rule_faults
        .iter()
        .map(|it| fault(it).into())
        .collect();
    found.extend(ignored_but_applied(filtered, applier));
    found
}

fn fault(fault: &RuleFault<'_>) -> Diagnostic {
    match fault {
        RuleFault::Failed { selector, failure } => failed(selector, failure),
        RuleFault::UnknownManager { selector, meant } => Diagnostic::new(
            Code::UnknownManager,
            format!(
                "{} names no manager of this object, which has {meant}",
                selector.name
            ),
            format!("Did you mean {meant}?"),
        )
        .with_suggestion(Some(meant)),
    }
}

fn failed(selector: &Selector, failure: &Failure) -> Diagnostic {
    let message = format!("{} {}, so it hides nothing", selector.name, failure.what);
    Diagnostic::new(Code::RuleFailed, message, &failure.help)
}

fn ignored_but_applied<'a>(filtered: &Filtered<'a>, applier: &Applier<'_>) -> Option<Finding<'a>> {
    let (first, others) = filtered.still_applied.split_first()?;
    let predicate = match others.len() {
        0 => "is ignored, but a plain apply would still change it".into(),
        more => format!("and {more} more are ignored, but a plain apply would still change them"),
    };
    Some(Finding::at(
        Code::IgnoredButApplied,
        first,
        predicate,
        applier.how_to_keep_live_value(),
    ))
}

/// The ignore rules, and the entries of them, that did nothing in the whole diff.
pub fn idle_rules(tally: &RuleTally<'_>, resources: &[Resource]) -> Vec<Diagnostic> {
    let index = LazyCell::new(|| ResourceIndex::new(resources));
    let mut found = Vec::new();
    for used in tally.rules.iter().filter(|used| used.rule.expected) {
        if !used.matched {
            found.push(unmatched(used.rule, index.near_miss(&used.rule.scope)));
        }
        for (selector, state) in used.rule.selectors.iter().zip(&used.selectors) {
            match (state, &selector.kind) {
                // Rules are not run on a creation, but a broken rule is still reported.
                (SelectorUse::Untried, SelectorKind::Broken(failure)) => {
                    found.push(failed(selector, failure));
                }
                (SelectorUse::Idle { suggestion }, _) => {
                    found.push(idle(selector, suggestion.as_deref()));
                }
                _ => {}
            }
        }
    }
    found
}

/// A mask is often for kinds that are not there, so only one that narrowly misses is reported.
pub fn near_miss_masks(tally: &RuleTally<'_>, resources: &[Resource]) -> Vec<Diagnostic> {
    let index = LazyCell::new(|| ResourceIndex::new(resources));
    let mut found = Vec::new();
    for used in tally.rules.iter().filter(|used| used.rule.expected) {
        if !used.matched {
            let near_miss = index.near_miss(&used.rule.scope);
            found.extend(near_miss.map(|it| unmatched(used.rule, Some(it))));
            continue;
        }
        for (selector, state) in used.rule.selectors.iter().zip(&used.selectors) {
            match (state, &selector.kind) {
                (SelectorUse::Settled, _) => {}
                (_, SelectorKind::Pointer(_)) if selector.text.contains('*') => {
                    found.push(idle(
                        selector,
                        Some("to list it under paths, which takes * and [*]"),
                    ));
                }
                (SelectorUse::Idle { suggestion }, _) => {
                    found.push(idle(selector, suggestion.as_deref()));
                }
                (SelectorUse::Untried, _) => {}
            }
        }
    }
    found
}

/// The resources that a rule may have been meant for.
struct ResourceIndex<'r> {
    all: Vec<Identity<'r>>,
    by_name: HashMap<&'r str, Vec<Identity<'r>>>,
    /// The first resource of each kind in each namespace.
    samples: Vec<Identity<'r>>,
}

impl<'r> ResourceIndex<'r> {
    fn new(resources: &'r [Resource]) -> Self {
        let mut index = Self {
            all: Vec::new(),
            by_name: HashMap::default(),
            samples: Vec::new(),
        };
        let mut sampled = HashSet::default();
        for resource in resources.iter().filter(|it| it.status != Status::Pruned) {
            let id = Identity {
                api_version: &resource.api_version,
                kind: &resource.kind,
                namespace: resource.namespace.as_deref().unwrap_or(""),
                name: &resource.name,
            };
            index.all.push(id);
            index.by_name.entry(id.name).or_default().push(id);
            if sampled.insert(Identity { name: "", ..id }.key()) {
                index.samples.push(id);
            }
        }
        index
    }

    /// What to change so that a rule would match one of the resources.
    fn near_miss(&self, scope: &Scope) -> Option<NearMiss> {
        let (same_name, others) = match (scope.name.literal(), &scope.name) {
            (Some(name), _) => (self.by_name.get(name), &self.samples),
            (None, Matcher::Any) => (None, &self.samples),
            (None, _) => (None, &self.all),
        };
        let mut ids = same_name.into_iter().flatten().chain(others);
        ids.find_map(|id| scope.near_miss(id))
    }
}

fn unmatched(rule: &CompiledRule, near_miss: Option<NearMiss>) -> Diagnostic {
    let message = format!("{} matches no resource", rule.label);
    let Some(NearMiss { help, suggestion }) = near_miss else {
        let help = "Check its group and kind. The core group is \"\".";
        return Diagnostic::new(Code::RuleUnmatched, message, help);
    };
    Diagnostic::new(Code::RuleUnmatched, message, help).with_suggestion(suggestion.as_deref())
}

fn idle(selector: &Selector, suggestion: Option<&str>) -> Diagnostic {
    let message = format!(
        "{} selects no field of the resources that it matches",
        selector.name
    );
    if let Some(suggestion) = suggestion {
        let help = format!("Did you mean {suggestion}?");
        return Diagnostic::new(Code::RuleUnmatched, message, help)
            .with_suggestion(Some(suggestion));
    }
    let help =
        "Check its spelling, unless the field only appears at times. Status is never compared.";
    Diagnostic::new(Code::RuleUnmatched, message, help).with_severity(Severity::Info)
}
