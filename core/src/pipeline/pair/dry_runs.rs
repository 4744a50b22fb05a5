//! Pairs each manifest with its dry run, with the server's warnings or its refusal.

use super::cut_off::{cut_off, own_last_applied};
use super::{Pair, Pairing};
use crate::deployer::generated_name_prefix;
use crate::input::read::{Object, Problem, Response};
use crate::model::Identity;
use crate::model::schema::Catalog;
use crate::report::{Code, Severity};

const MISPLACED: &str = "Give the dry runs of these manifests, one for each.";

impl<'a> Pairing<'a> {
    pub(super) fn add_dry_run(&mut self, response: Response<'a>, was_requested: bool) {
        let catalog = self.context.catalog;
        let mut problem = response.problem;
        let mut object = None;
        if let Some(body) = response.body {
            if generated_name_prefix(body.value).is_some() {
                return;
            }
            match body.identify() {
                Ok(identified) => object = Some(self.resolved(identified)),
                Err(unidentified) => problem = Some(unidentified),
            }
        }

        let target = response.target.or(object.as_ref().map(|object| object.id));
        let is_left_out = |id| {
            self.paired
                .left_out
                .contains(&self.namespaces.resolve(id).key())
        };
        if target.is_some_and(is_left_out) {
            return;
        }
        let Some(pair) = self.pair_for_response(target) else {
            if let Some(object) = object {
                let what = format!("{} has no manifest", object.id);
                let problem = object.origin.problem(&what, MISPLACED);
                let warning = problem
                    .diagnostic(Code::DryRunUnreadable)
                    .with_severity(Severity::Warning);
                self.paired.diagnostics.push(warning);
                return;
            }
            self.paired.warnings.extend(response.warnings);
            self.paired.refusals.extend(response.refusal);
            if let Some(problem) = problem {
                let error = problem.diagnostic(Code::DryRunUnreadable);
                self.paired.diagnostics.push(error);
            }
            return;
        };

        pair.warnings.extend(response.warnings);
        if response.refusal.is_some() {
            pair.refusal = response.refusal.map(Box::new);
        }
        if let Some(object) = object {
            problem = problem.or_else(|| why_unusable(catalog, &object, pair));
            pair.dry_run_was_requested = was_requested;
            pair.dry_run = problem.is_none().then(|| Box::new(object));
        }
        if let Some(problem) = problem {
            let error = problem.diagnostic(Code::DryRunUnreadable);
            pair.diagnostics.push(error);
        }
    }

    /// The resource that a response is about, if exactly one fits.
    fn pair_for_response(&mut self, target: Option<Identity<'a>>) -> Option<&mut Pair<'a>> {
        if let Some(id) = target.filter(|id| !id.api_version.is_empty()) {
            return self.find(self.namespaces.resolve(id));
        }
        if self.paired.pairs.len() == 1 && self.paired.all_manifests_read {
            return self.paired.pairs.first_mut();
        }
        let target = target?;
        let pairs = &mut self.paired.pairs;
        let positions_by_name = self.positions_by_name.get_or_insert_with(|| {
            let mut positions_by_name: foldhash::HashMap<_, Vec<_>> = Default::default();
            for (position, pair) in pairs.iter().enumerate() {
                positions_by_name
                    .entry(pair.manifest.id.name)
                    .or_default()
                    .push(position);
            }
            positions_by_name
        });
        let is_named = |at: &usize| {
            pairs
                .get(*at)
                .is_some_and(|it| is_named_by(&it.manifest.id, &target))
        };
        let mut named = positions_by_name
            .get(target.name)?
            .iter()
            .copied()
            .filter(is_named);
        match (named.next(), named.next()) {
            (Some(only), None) => pairs.get_mut(only),
            _ => None,
        }
    }
}

/// A refusal gives only a name, and a kind or its plural.
fn is_named_by(id: &Identity<'_>, refused: &Identity<'_>) -> bool {
    if id.name != refused.name || ![id.namespace, ""].contains(&refused.namespace) {
        return false;
    }
    let kind = id.kind.to_ascii_lowercase();
    let candidates = [
        format!("{kind}s"),
        format!("{kind}es"),
        format!("{}ies", kind.trim_end_matches('y')),
        kind,
    ];
    candidates.contains(&refused.kind.to_ascii_lowercase())
}

fn why_unusable(catalog: Catalog<'_>, dry_run: &Object<'_>, pair: &Pair<'_>) -> Option<Problem> {
    if dry_run.id.key() != pair.manifest.id.key() {
        let what = format!("the reply holds {} instead", dry_run.id);
        return Some(dry_run.origin.problem(&what, MISPLACED));
    }
    if let Some(first) = &pair.dry_run
        && first.value != dry_run.value
    {
        let what = "this is a second, different dry run";
        return Some(dry_run.origin.problem(what, MISPLACED));
    }

    let last_applied = own_last_applied(dry_run, pair.live.as_ref());
    if let Some(problem) = cut_off(catalog, dry_run, pair.manifest.value, last_applied) {
        return Some(problem);
    }
    // YAML that is cut off still parses, but it then lacks what comes last in a server's object.
    let live = pair.live.as_ref()?;
    if !dry_run.origin.is_yaml() || dry_run.metadata().get("creationTimestamp").is_none() {
        return None;
    }
    for field in ["metadata.uid", "status"] {
        if !live.value.at(field).is_null() && dry_run.value.at(field).is_null() {
            let what = format!("the text seems cut off: it has no {field}");
            return Some(dry_run.origin.problem(&what, "Fetch or save it again."));
        }
    }
    None
}
