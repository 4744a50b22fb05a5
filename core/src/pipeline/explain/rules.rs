//! Rules that do nothing, or less than their author may think, each with its likely fix.

use crate::deployer::Applier;
use crate::model::Finding;
use crate::pipeline::keep::{Kept, RuleFault, RuleTally, SelectorUse};
use crate::report::{Code, Diagnostic, Severity};
use crate::rules::{CompiledRule, Failure, Selector, SelectorKind};

/// What there is to say about the rules of one resource.
pub fn findings<'a>(kept: &Kept<'a>, applier: &Applier<'_>) -> Vec<Finding<'a>> {
    let mut found: Vec<_> = kept.rule_faults.iter().map(|it| fault(it).into()).collect();
    found.extend(ignored_but_applied(kept, applier));
    found
}

fn fault(fault: &RuleFault<'_>) -> Diagnostic {
    match fault {
        RuleFault::Failed { selector, failure } => failed(selector, failure),
        RuleFault::MisspeltManager { selector, meant } => Diagnostic::new(
            Code::UnknownManager,
            format!(
                "{} names no manager of this object, which has {meant}",
                selector.name
            ),
            format!("Did you mean {meant}?"),
        ),
    }
}

fn failed(selector: &Selector, failure: &Failure) -> Diagnostic {
    let message = format!("{} {}, so it hides nothing", selector.name, failure.what);
    Diagnostic::new(Code::RuleFailed, message, &failure.help)
}

fn ignored_but_applied<'a>(kept: &Kept<'a>, applier: &Applier<'_>) -> Option<Finding<'a>> {
    let (first, others) = kept.still_applied.split_first()?;
    let predicate = match others.len() {
        0 => "is ignored, but a plain apply would still change it".into(),
        more => format!("and {more} more are ignored, but a plain apply would still change them"),
    };
    Some(Finding::at(
        Code::IgnoredButApplied,
        first,
        predicate,
        applier.how_to_spare_a_field(),
    ))
}

/// The ignore rules, and the entries of them, that did nothing in the whole diff.
pub fn idle_rules(tally: &RuleTally<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for used in tally.rules.iter().filter(|used| used.rule.expected) {
        if !used.matched {
            found.push(unmatched(used.rule, used.near_miss.as_deref()));
        }
        for (selector, state) in used.rule.selectors.iter().zip(&used.selectors) {
            match (state, &selector.kind) {
                // Rules are not run on a creation, but one that cannot run is a fault all the same.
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
pub fn near_miss_masks(tally: &RuleTally<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for used in &tally.rules {
        if !used.matched && used.near_miss.is_some() {
            found.push(unmatched(used.rule, used.near_miss.as_deref()));
        }
    }
    found
}

fn unmatched(rule: &CompiledRule, near_miss: Option<&str>) -> Diagnostic {
    Diagnostic::new(
        Code::RuleUnmatched,
        format!("{} matches no resource", rule.label),
        near_miss.unwrap_or("Check its group and kind. The core group is \"\"."),
    )
}

fn idle(selector: &Selector, suggestion: Option<&str>) -> Diagnostic {
    let message = format!(
        "{} selects no field of the resources that it matches",
        selector.name
    );
    if let Some(suggestion) = suggestion {
        let help = format!("Did you mean {suggestion}?");
        return Diagnostic::new(Code::RuleUnmatched, message, help);
    }
    let help =
        "Check its spelling, unless the field only appears at times. Status is never compared.";
    Diagnostic::new(Code::RuleUnmatched, message, help).with_severity(Severity::Info)
}
