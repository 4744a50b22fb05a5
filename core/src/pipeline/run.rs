//! One whole diff: it gathers the outcomes of the manifests, and what holds for the set, into a
//! report.

use super::case::Case;
use super::effects::{Effects, Inputs};
use super::explain::{self, Prerequisites};
use super::keep::RuleTally;
use super::mask::ServerMessages;
use super::memory::{Circumstances, Memory};
use super::pair::{self, Pair};
use super::stages::{Outcome, Stages};
use super::{Context, Documents, inner, prune};
use crate::deployer::Setup;
use crate::model::schema::TypeTable;
use crate::model::value::Arena;
use crate::report::{Code, Deployer, Diagnostic, Report, Resource};
use crate::rules::RuleSet;

/// `diagnostics` are what the caller has found already. A session gives its `memory`.
pub fn diff<'a>(
    arena: &'a Arena,
    context: Context<'a>,
    documents: Documents<'a>,
    mut diagnostics: Vec<Diagnostic>,
    memory: Option<&mut Memory>,
) -> Report {
    let settings = context.settings;
    let messages = ServerMessages::new(context, &documents);
    let absent_namespaces = documents.absent_namespaces;
    let (paired, setup) = pair::pair(arena, context, documents);
    diagnostics.extend(settings.notices.iter().cloned());
    if let Some(message) = context.release.substitution() {
        let help = "Give a dry run, or the cluster's OpenAPI v3 in `schemas`, to be sure.";
        diagnostics.push(Diagnostic::new(Code::UnknownRelease, message, help));
    }
    diagnostics.extend(paired.diagnostics.iter().cloned());
    diagnostics.extend(messages.withheld_if_unsafe(&paired, explain::unaddressed(&paired)));

    let prerequisites = Prerequisites::new(&paired.pairs, &setup, absent_namespaces);
    let pruning = prune::prune(arena, context, &setup, &paired);
    let no_rules = RuleSet::default();
    let mut gathered = Gathered {
        ignore_rules: RuleTally::new(&settings.rules),
        mask_rules: RuleTally::new(settings.masks().unwrap_or(&no_rules)),
        resources: Vec::with_capacity(paired.pairs.len() + pruning.resources.len()),
        diagnostics,
        unevaluated_rules: 0,
    };
    let mut effects = Effects::new(Inputs {
        arena,
        context,
        setup: &setup,
        paired: &paired,
        pruned: &pruning.objects,
    });
    let mut recall = memory.map(|memory| {
        memory.start(Circumstances {
            context,
            setup: &setup,
            prerequisites: &prerequisites,
            pruned: &pruning.objects,
        })
    });

    // Each resource works in a scratch arena, which is then reset.
    let mut scratch = arena.scratch();
    for pair in &paired.pairs {
        let stages = Stages {
            prerequisites: &prerequisites,
            messages: &messages,
            effects: &effects,
        };
        let work_out = || {
            let mut inferred = TypeTable::new();
            stages.run(&Case::new(&scratch, context, &setup, &mut inferred, pair))
        };
        let outcome = match &mut recall {
            Some(recall) => recall.outcome(pair, work_out),
            None => work_out(),
        };
        gathered.add(pair, outcome, &mut effects);
        pair.manifest.origin.drop_outline();
        scratch.reset();
    }

    gathered.resources.extend(pruning.resources);
    effects.finish(&mut gathered.resources);
    gathered.diagnostics.extend(pruning.diagnostics);
    gathered.into_report(context, &setup, &messages)
}

/// What one diff gathers as it goes through its manifests.
struct Gathered<'r> {
    ignore_rules: RuleTally<'r>,
    mask_rules: RuleTally<'r>,
    resources: Vec<Resource>,
    diagnostics: Vec<Diagnostic>,
    unevaluated_rules: usize,
}

impl Gathered<'_> {
    fn add<'p>(&mut self, pair: &'p Pair<'p>, outcome: Outcome, effects: &mut Effects<'p>) {
        let findings = outcome.findings;
        self.diagnostics.extend(findings.notes);
        self.ignore_rules.add(&findings.ignore_rules);
        self.mask_rules.add(&findings.mask_rules);
        self.unevaluated_rules += findings.unevaluated_rules;
        if let Some(resource) = outcome.resource {
            effects.add_observed(pair, self.resources.len(), findings.observation);
            self.resources.push(resource);
        }
    }

    fn into_report(
        self,
        context: Context<'_>,
        setup: &Setup<'_>,
        messages: &ServerMessages<'_>,
    ) -> Report {
        let (mut resources, mut diagnostics) = (self.resources, self.diagnostics);
        if !diagnostics
            .iter()
            .any(|it| it.code == Code::DeletionsUnknown)
        {
            let mut deployers = resources.iter().filter_map(|it| it.deployer);
            let seen = deployers.find(|deployer| *deployer != Deployer::Kubectl);
            diagnostics.extend(setup.deletions_unknown(seen));
        }
        if !resources.is_empty() {
            diagnostics.extend(explain::idle_rules(&self.ignore_rules, &resources));
            diagnostics.extend(explain::near_miss_masks(&self.mask_rules, &resources));
        }
        diagnostics.extend(explain::unevaluated_rules(self.unevaluated_rules));
        messages.scrub(None, &mut diagnostics);
        for resource in &mut resources {
            inner::add_inner_changes(&mut resource.rename_changes);
        }
        let mut report = Report::new(resources, diagnostics);
        report.kubernetes_version = Some(context.release.name());
        report
    }
}
