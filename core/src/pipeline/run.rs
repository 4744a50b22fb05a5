//! One whole diff: it gathers the results of the manifests, and what holds for the set, into a
//! report.

use std::borrow::Cow;

use super::capacity::{Capacity, Ledger};
use super::cascade::Cascade;
use super::effects::{Effects, add_hooks_to_state};
use super::explain;
use super::ignore::RuleTally;
use super::mask::{DiffSecrets, secret_parts, secrets_among};
use super::pair::{self, Pair};
use super::prune::Kept;
use super::result_cache::ResultCache;
use super::stages::ResourceResult;
use super::unchecked::UncheckedTopics;
use super::{DiffContext, DiffInput, Documents, cluster_state, inside_string, prune, schedule};
use super::{admission_inputs, crds_in_force};
use crate::input::cache::Stamp;
use crate::model::ObjectKey;
use crate::model::schema::is_crd;
use crate::model::value::Arena;
use crate::report::{Code, Deployer, Diagnostic, Report, Resource};
use crate::rules::RuleSet;
use crate::sort::Sort;

/// `diagnostics` are what the caller has found already. A session gives its `cache`.
pub fn diff<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    documents: Documents<'a>,
    mut diagnostics: Vec<Diagnostic>,
    mut cache: Option<&mut ResultCache>,
) -> Report {
    let settings = context.settings;
    let mut objects = documents.objects();
    let crds = Vec::from_iter(documents.desired.values().filter(|it| is_crd(*it)));
    let configs = documents.application_configs(arena, context);
    let (paired, setups) = pair::pair(arena, context, documents, &configs);
    let previous = paired
        .pairs
        .iter()
        .flat_map(|pair| pair.previous.as_deref());
    objects.extend(previous.chain(&paired.departed).map(|it| it.value));
    let pruning = prune::prune(arena, context, &setups, &paired);
    let mut state = cluster_state(arena, &setups, &paired);
    let corrected = crds_in_force::correct(context.catalog.manifests, &crds, &paired, &state);
    let mut context = context;
    context.catalog.manifests = corrected.as_ref().unwrap_or(context.catalog.manifests);
    admission_inputs::predict_into(&mut state, arena, context, &setups, &paired);
    for pruned in &pruning.objects {
        state.mark_pruned(pruned.id.key());
    }
    if let Some(cache) = &mut cache {
        state.join_session(&mut cache.expressions);
        cache.corrected_crds = corrected.as_ref().map(|_| Stamp::new());
    }
    let given_secrets = secrets_among(arena, objects);
    add_hooks_to_state(arena, &paired, &setups, &mut state);
    state.set_secrets(match cache {
        Some(_) => secret_parts(arena, given_secrets),
        None => given_secrets,
    });
    let secrets = DiffSecrets::new(settings, &state, &paired.pairs);
    diagnostics.extend(settings.notices.iter().cloned());
    let mut ignore_rules = RuleTally::new(&settings.rules);
    for paired in setups.all() {
        let application = &paired.setup.config.application;
        ignore_rules.add_application(&application.rules, paired.is_in_diff && paired.is_in_config);
        if paired.is_in_diff {
            diagnostics.extend(application.notices.iter().cloned());
        }
    }
    if let Some(message) = context.kube_version.substitution() {
        let help = "Give a dry run, or the cluster's OpenAPI v3 in `schemas`, to be sure.";
        diagnostics.push(Diagnostic::new(Code::UnknownRelease, message, help));
    }
    diagnostics.extend(paired.diagnostics.iter().cloned());
    diagnostics.extend(setups.oversized_releases(&paired.pairs));
    let mut unaddressed = explain::unaddressed(&paired);
    if !paired.all_manifests_read {
        secrets.withhold(&mut unaddressed);
    }
    diagnostics.extend(unaddressed);

    let no_rules = RuleSet::default();
    let mut builder = ReportBuilder {
        ignore_rules,
        mask_rules: RuleTally::new(settings.masks().unwrap_or(&no_rules)),
        resources: Vec::with_capacity(paired.pairs.len() + pruning.objects.len()),
        unreported: Vec::new(),
        diagnostics,
        unevaluated_rules: 0,
        unchecked: UncheckedTopics::default(),
    };
    for hook in &paired.shadowed_hooks {
        builder.unchecked.add_shadowed_hook(hook);
    }
    let diff = DiffInput {
        arena,
        context,
        setups: &setups,
        paired: &paired,
        pruned: &pruning.objects,
        state: &state,
        secrets: &secrets,
    };
    let mut effects = Effects::new(diff);
    let mut capacity = Capacity::default();
    schedule::for_each_result(diff, cache, &mut |pair, mut result| {
        let needs = std::mem::take(&mut result.findings.needs);
        capacity.add(pair, builder.resources.len(), needs);
        builder.add(pair, result, &mut effects);
    });

    let ledger = capacity.settle(diff, &mut builder.resources);
    builder.add_deletions(diff, effects, &ledger, &pruning.kept);
    builder.into_report(diff)
}

/// What one diff gathers as it goes through its manifests.
struct ReportBuilder<'r> {
    ignore_rules: RuleTally<'r>,
    mask_rules: RuleTally<'r>,
    resources: Vec<Resource>,
    /// The names of the manifests whose stages gave no resource.
    unreported: Vec<String>,
    diagnostics: Vec<Diagnostic>,
    unevaluated_rules: usize,
    unchecked: UncheckedTopics,
}

impl ReportBuilder<'_> {
    fn add<'p>(&mut self, pair: &'p Pair<'p>, result: ResourceResult, effects: &mut Effects<'p>) {
        let findings = result.findings;
        self.diagnostics.extend(findings.notes);
        self.ignore_rules
            .add(pair.application, &findings.ignore_rules);
        self.mask_rules.add(pair.application, &findings.mask_rules);
        self.unevaluated_rules += findings.unevaluated_rules;
        self.unchecked
            .add_admission(&pair.manifest.id, &findings.unknown_to_admission);
        for topic in findings.unchecked {
            self.unchecked
                .add(topic, &pair.manifest.id, pair.manifest.value);
        }
        self.unchecked
            .add_pods(&pair.manifest.id, &findings.observation.pods.unknown);
        if let Some(resource) = result.resource {
            effects.add_observed(pair, self.resources.len(), findings.observation);
            self.resources.push(resource);
        } else {
            self.unreported.push(pair.manifest.id.to_string());
        }
    }

    /// Adds what is pruned and what goes with it, and gives every resource its effects.
    fn add_deletions<'a>(
        &mut self,
        diff: DiffInput<'a>,
        effects: Effects<'a>,
        ledger: &Ledger<'a>,
        kept: &[Kept<'a>],
    ) {
        let cascade = Cascade::new(diff, effects.writes());
        let pruned = [diff.pruned, &cascade.pruned].concat();
        let mut state = Cow::Borrowed(diff.state);
        for key in cascade.missing() {
            state.to_mut().mark_pruned(key);
        }
        let diff = DiffInput {
            pruned: &pruned,
            state: &state,
            ..diff
        };
        let effects: Effects<'_> = effects;
        for pruned in &pruned {
            let (resource, unknown) = prune::delete(diff, pruned);
            self.resources.push(resource);
            self.unchecked.add_admission(&pruned.id, &unknown);
        }
        effects.finish(
            diff,
            &cascade,
            ledger,
            &mut self.resources,
            &mut self.unchecked,
        );
        self.diagnostics.extend(cascade.notes(kept));
    }

    fn into_report(self, diff: DiffInput<'_>) -> Report {
        let (context, setups) = (diff.context, diff.setups);
        let (mut resources, mut diagnostics) = (self.resources, self.diagnostics);
        if !diagnostics
            .iter()
            .any(|it| it.code == Code::DeletionsUnknown)
        {
            let mut deployers = resources.iter().filter_map(|it| it.deployer);
            let seen = deployers.find(|deployer| *deployer != Deployer::Kubectl);
            diagnostics.extend(setups.deletions_unknown(seen));
        }
        if !resources.is_empty() {
            diagnostics.extend(explain::idle_rules(&self.ignore_rules, &resources));
            diagnostics.extend(explain::near_miss_masks(&self.mask_rules, &resources));
        }
        diagnostics.extend(explain::unevaluated_rules(self.unevaluated_rules));
        diff.secrets.clean(None, &mut diagnostics);
        for resource in &mut resources {
            inside_string::add_inner_changes(&mut resource.rename_changes);
        }
        let allowed = &context.settings.options.allow_unchecked;
        let unchecked = self
            .unchecked
            .finish(setups, diff.paired, &diagnostics, allowed);
        let mut report = Report::new(resources, diagnostics);
        report.unchecked = unchecked;
        diff.paired.given_state.note_unread(&mut report, allowed);
        report.kubernetes_version = Some(context.kube_version.name());
        report.secrets_revealed = context.settings.masks().is_none();
        if context.settings.options.objects == Some(true) {
            let mut names = self.unreported;
            let shadowed = diff.paired.shadowed_hooks.iter();
            names.extend(shadowed.map(|hook| hook.id.to_string()));
            names.extend(diff.paired.left_out.iter().map(name_of));
            names.order();
            report.left_out = names;
        }
        report
    }
}

/// For example, `Service shop/web`.
fn name_of(key: &ObjectKey<'_>) -> String {
    match key.namespace {
        "" => format!("{} {}", key.kind, key.name),
        namespace => format!("{} {namespace}/{}", key.kind, key.name),
    }
}
