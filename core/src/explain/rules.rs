//! Rules that do nothing, each with its likely fix.

use super::nearest;
use crate::ownership::Manager;
use crate::read::Identity;
use crate::select::{CompiledRule, Failure, Node, Selection, Selector, SelectorKind, rewrite};
use crate::value::{Arena, Value};
use crate::{Code, Diagnostic, Severity};

pub fn of_failure(selector: &Selector, failure: Failure) -> Diagnostic {
    Diagnostic::new(
        Code::RuleFailed,
        format!("{} {}, so it hides nothing", selector.name, failure.what),
        failure.help,
    )
}

/// A manager that the object lacks is no fault, unless it has one whose name is nearly the same.
pub fn of_managers(selector: &Selector, managers: &[Manager<'_>]) -> Option<Diagnostic> {
    let SelectorKind::Manager(name) = &selector.kind else {
        return None;
    };
    let real = || managers.iter().map(|manager| manager.name);
    if real().any(|real| real == name) {
        return None;
    }
    let lacks_prefix = |real: &&str| {
        real.strip_suffix(name.as_str())
            .is_some_and(|prefix| prefix.ends_with('-'))
    };
    let meant = nearest(name, real()).or_else(|| real().find(lacks_prefix))?;
    let message = format!(
        "{} names no manager of this object, which has {meant}",
        selector.name
    );
    Some(Diagnostic::new(
        Code::UnknownManager,
        message,
        format!("Did you mean {meant}?"),
    ))
}

/// What each rule has done so far in one diff.
pub struct RuleUse<'r> {
    rules: Vec<Use<'r>>,
}

struct Use<'r> {
    rule: &'r CompiledRule,
    matched: bool,
    near_miss: Option<String>,
    /// For each selector: whether it has been tried, and whether it has selected a field or been reported.
    selectors: Vec<(bool, bool)>,
    fixes: Vec<Option<String>>,
}

impl<'r> RuleUse<'r> {
    pub fn new(rules: &'r [CompiledRule]) -> Self {
        let unused = |rule: &'r CompiledRule| {
            let count = rule.selectors.len();
            Use {
                rule,
                matched: false,
                near_miss: None,
                selectors: vec![(false, !rule.expected); count],
                fixes: vec![None; count],
            }
        };
        Self {
            rules: rules.iter().map(unused).collect(),
        }
    }

    /// The numbers of the rules that are for a resource.
    pub fn matching(
        &mut self,
        id: &Identity<'_>,
        versions: &[Value<'_>],
    ) -> Vec<(usize, &'r CompiledRule)> {
        let matches = |(at, used): (usize, &mut Use<'r>)| {
            let matches = used.rule.scope.matches(id, versions);
            used.matched |= matches;
            if used.rule.expected && !used.matched && used.near_miss.is_none() {
                used.near_miss = used.rule.scope.near_miss(id);
            }
            matches.then_some((at, used.rule))
        };
        self.rules
            .iter_mut()
            .enumerate()
            .filter_map(matches)
            .collect()
    }

    /// Notes which selectors of a rule select something in an object. `reported` has a diagnostic already.
    pub fn note<'a>(
        &mut self,
        arena: &'a Arena,
        rule: usize,
        selections: &mut Selection<'a>,
        root: Node<'a>,
        reported: &[&Selector],
    ) {
        let Some(used) = self.rules.get_mut(rule) else {
            return;
        };
        for ((selector, (tried, settled)), fix) in used
            .rule
            .selectors
            .iter()
            .zip(&mut used.selectors)
            .zip(&mut used.fixes)
        {
            let selection = selections.take(selector);
            *settled = *settled || reported.iter().any(|other| std::ptr::eq(*other, selector));
            if *settled {
                continue;
            }
            *tried = true;
            for node in [
                root,
                Node {
                    next: root.live,
                    ..root
                },
            ] {
                rewrite(arena, &selection, node, &mut Vec::new(), &mut |_, node| {
                    *settled = true;
                    node.next
                });
            }
            if let (SelectorKind::Pointer(tokens), None) = (&selector.kind, &fix) {
                *fix = [root.live, root.next]
                    .into_iter()
                    .flatten()
                    .find_map(|object| mend_pointer(tokens, object));
            }
        }
    }

    /// Only the rules that narrowly missed a resource. A mask is often for kinds that are not there.
    pub fn near_misses(mut self) -> Vec<Diagnostic> {
        self.rules
            .retain(|used| !used.matched && used.near_miss.is_some());
        self.finish()
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for used in self.rules.into_iter().filter(|used| used.rule.expected) {
            if !used.matched {
                let help = used
                    .near_miss
                    .unwrap_or_else(|| "Check its group and kind. The core group is \"\".".into());
                found.push(Diagnostic::new(
                    Code::RuleUnmatched,
                    format!("{} matches no resource", used.rule.label),
                    help,
                ));
            }
            // Rules are not run on a creation, but one that cannot run is a fault all the same.
            for (selector, state) in used.rule.selectors.iter().zip(&used.selectors) {
                if let (SelectorKind::Broken(failure), (false, false)) = (&selector.kind, state) {
                    found.push(of_failure(selector, failure.clone()));
                }
            }
            let selectors = used
                .rule
                .selectors
                .iter()
                .zip(used.selectors)
                .zip(used.fixes);
            for ((selector, _), fix) in selectors.filter(|((_, state), _)| *state == (true, false))
            {
                let message = format!(
                    "{} selects no field of the resources that it matches",
                    selector.name
                );
                found.push(match fix {
                    Some(fix) => Diagnostic::new(Code::RuleUnmatched, message, format!("Did you mean {fix}?")),
                    None => {
                        let help =
                            "Check its spelling, unless the field only appears at times. Status is never compared.";
                        Diagnostic::new(Code::RuleUnmatched, message, help).with_severity(Severity::Info)
                    }
                });
            }
        }
        found
    }
}

/// The pointer to a field that exists, where this one has a typo, a slash that needs `~1`, or names `stringData`.
fn mend_pointer(mut tokens: &[String], mut value: Value<'_>) -> Option<String> {
    let mut mended = String::new();
    while let Some((token, rest)) = tokens.split_first() {
        let (key, rest) = match value {
            Value::List(_) if token == "*" => {
                return Some("to list it under paths, which takes [*]".into());
            }
            Value::List(_) => (token.as_str(), rest),
            _ if value.get(token).is_some() => (token.as_str(), rest),
            _ if token == "stringData" => ("data", rest),
            _ => match value
                .entries()
                .iter()
                .find(|(key, _)| *key == tokens.join("/"))
            {
                Some((key, _)) => (*key, [].as_slice()),
                None => (
                    nearest(token, value.entries().iter().map(|(key, _)| *key))?,
                    rest,
                ),
            },
        };
        value = value
            .get(key)
            .or_else(|| value.items().get(key.parse::<usize>().ok()?).copied())?;
        mended += &crate::path::pointer(&[crate::path::Step::Field(key)], crate::path::Side::Live);
        tokens = rest;
    }
    Some(mended)
}
