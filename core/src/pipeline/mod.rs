//! The stages of a diff. Each takes what the one before it returned, and returns its own value.
//!
//! `read` and `pair` see the whole input. Each manifest then goes through `predict`, `vet`,
//! `keep`, `compare`, `explain` and `mask` by itself, and `prune` takes the objects that have none.
//! `effects` looks at each resource before it is masked, and at the whole set in the end.

mod case;
mod compare;
mod effects;
mod explain;
mod inner;
mod keep;
mod mask;
mod pair;
mod predict;
mod prune;
mod ranges;
mod read;
mod vet;

use self::case::Case;
use self::effects::{Effects, Inputs};
use self::explain::Prerequisites;
use self::keep::{RuleTally, RuleUses};
pub use self::mask::MessageFilter;
use self::mask::{Masks, ServerMessages};
use self::pair::{Pair, Paired};
pub use self::read::{Documents, read, read_previous};
use self::vet::Fit;
use crate::apiserver::Release;
use crate::deployer::{Action, Setup, WriteRequest};
use crate::input::read::{Document, Object};
use crate::model::Identity;
use crate::model::schema::{Catalog, TypeTable};
use crate::model::value::Arena;
use crate::options::Settings;
use crate::report::{Code, Deployer, Diagnostic, Report, Resource};
use crate::rules::RuleSet;

/// What holds for every resource of one diff.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub release: &'a Release,
    pub catalog: Catalog<'a>,
    /// The namespace of manifests that name none.
    pub namespace: &'a str,
}

impl<'a> Context<'a> {
    /// `schemas` are those that this one diff brings, which win over the options'.
    pub fn new(
        settings: &'a Settings,
        release: &'a Release,
        schemas: &'a TypeTable,
        namespace: &'a str,
    ) -> Self {
        Self {
            settings,
            release,
            catalog: Catalog {
                manifests: schemas,
                host: &settings.schemas,
                minor: release.minor(),
            },
            namespace,
        }
    }
}

/// `diagnostics` are what the caller has found already.
pub fn diff<'a>(
    arena: &'a Arena,
    context: Context<'a>,
    documents: Documents<'a>,
    mut diagnostics: Vec<Diagnostic>,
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

    let no_rules = RuleSet::default();
    let pruning = prune::prune(arena, context, &setup, &paired);
    let mut effects = Effects::new(Inputs {
        arena,
        context,
        setup: &setup,
        paired: &paired,
        pruned: &pruning.objects,
    });
    let mut run = Run {
        prerequisites: Prerequisites::new(&paired.pairs, &setup, absent_namespaces),
        messages: &messages,
        ignore_rules: RuleTally::new(&settings.rules),
        mask_rules: RuleTally::new(settings.masks().unwrap_or(&no_rules)),
        resources: Vec::with_capacity(paired.pairs.len()),
        diagnostics,
        unevaluated_rules: 0,
    };
    for_each_case(arena, context, &setup, &paired, |pair, case| {
        run.add(pair, case, &mut effects)
    });

    run.resources.extend(pruning.resources);
    effects.finish(&mut run.resources);
    run.diagnostics.extend(pruning.diagnostics);
    run.finish(context, &setup)
}

/// Each resource works in a scratch arena, which is then reset.
fn for_each_case<'p>(
    arena: &Arena,
    context: Context<'_>,
    setup: &Setup<'_>,
    paired: &'p Paired<'p>,
    mut visit: impl FnMut(&'p Pair<'p>, &Case<'_>),
) {
    let mut scratch = arena.scratch();
    for pair in &paired.pairs {
        let mut inferred = TypeTable::new();
        let case = Case::new(&scratch, context, setup, &mut inferred, pair);
        visit(pair, &case);
        scratch.reset();
    }
}

/// What one diff gathers as it goes through its manifests.
struct Run<'r> {
    prerequisites: Prerequisites<'r>,
    messages: &'r ServerMessages<'r>,
    ignore_rules: RuleTally<'r>,
    mask_rules: RuleTally<'r>,
    resources: Vec<Resource>,
    diagnostics: Vec<Diagnostic>,
    /// How many CEL rules the server would evaluate.
    unevaluated_rules: usize,
}

impl Run<'_> {
    fn add<'p>(&mut self, pair: &'p Pair<'p>, case: &Case<'_>, effects: &mut Effects<'p>) {
        let manifest = &case.pair.manifest;
        let masks = Masks::of_case(case);
        let settings = case.context.settings;
        let rules = settings
            .rules
            .matching(&manifest.id, &case.labelled_versions());
        self.mask_rules.add(&mask::mask_uses(case, &masks));

        let mut written = None;
        let explained = if case.pair.failed {
            self.ignore_rules.add(&RuleUses::untried(&rules));
            explain::failure(case, &self.prerequisites)
        } else {
            let predicted = predict::predict(case);
            if let Action::LeaveOut = predicted.plan.action {
                self.ignore_rules.add(&RuleUses::untried(&rules));
                masks.conceal_lengths(manifest);
                let notes = predicted.plan.notes.into_iter();
                let placed = notes.map(|note| note.with_range(manifest.origin.range(&[])));
                self.diagnostics.extend(placed);
                return;
            }
            let doubt = match vet::vet(case, &predicted, &rules) {
                Fit::Fits => None,
                Fit::FitsWith(doubt) => Some(doubt),
                Fit::Misfit(reason) => {
                    return self.add(pair, &case.without_dry_run(reason), effects);
                }
            };
            let (kept, uses) = keep::keep(case, &predicted, &rules, &masks);
            self.ignore_rules.add(&uses);
            written = predicted.plan.writes().then_some(kept.written);
            let compared = compare::compare(case, kept);
            let mut explained = explain::explain(case, &predicted, compared, &self.prerequisites);
            explained.findings.extend(doubt);
            explained
        };
        let explained = explain::within_limits(case, explained, &self.prerequisites);
        self.unevaluated_rules += explained.unevaluated_rules;
        let position = self.resources.len();
        effects.observe(pair, position, case, &masks, &explained, written);
        let resource = mask::mask(case, &masks, self.messages, explained);
        self.resources.push(resource);
    }

    fn finish(mut self, context: Context<'_>, setup: &Setup<'_>) -> Report {
        let is_said = self
            .diagnostics
            .iter()
            .any(|it| it.code == Code::DeletionsUnknown);
        if !is_said {
            let mut deployers = self.resources.iter().filter_map(|it| it.deployer);
            let seen = deployers.find(|deployer| *deployer != Deployer::Kubectl);
            self.diagnostics.extend(setup.deletions_unknown(seen));
        }
        if !self.resources.is_empty() {
            self.diagnostics
                .extend(explain::idle_rules(&self.ignore_rules, &self.resources));
            self.diagnostics
                .extend(explain::near_miss_masks(&self.mask_rules, &self.resources));
        }
        self.diagnostics
            .extend(explain::unevaluated_rules(self.unevaluated_rules));
        self.messages.scrub(None, &mut self.diagnostics);
        for resource in &mut self.resources {
            inner::add_inner_changes(resource);
        }
        let mut report = Report::new(self.resources, self.diagnostics);
        report.kubernetes_version = Some(context.release.name());
        report
    }
}

/// Calls `visit` with what the deployer would send for each resource that it writes.
pub fn for_each_write<'a>(
    arena: &'a Arena,
    context: Context<'a>,
    documents: Documents<'a>,
    mut visit: impl FnMut(&Identity<'_>, &WriteRequest<'_>),
) {
    let (paired, setup) = pair::pair(arena, context, documents);
    for_each_case(arena, context, &setup, &paired, |_, case| {
        if case.pair.failed {
            return;
        }
        let live = case.pair.live.as_ref();
        let resource_version = live.and_then(|live| live.metadata().get("resourceVersion"));
        let plan = case.applier.plan(&case.subject);
        if let Some(request) = plan.request(case.server().arena, &case.applier, resource_version) {
            visit(&case.pair.manifest.id, &request);
        }
    });
}

/// One object as the server would store it on creation, masked. No deployer adds to it.
pub fn normalize(
    arena: &Arena,
    context: Context<'_>,
    document: Document<'_>,
) -> Result<serde_json::Value, String> {
    let object = document.identify().map_err(|problem| problem.to_string())?;
    let id = pair::Namespaces::new(context).resolve(object.id);
    let pair = Pair::new(Object { id, ..object });
    let profile = context.settings.profile.without_tool();
    let setup = Setup::plain(&profile, context.namespace);
    let (scratch, mut inferred) = (arena.scratch(), TypeTable::new());
    let case = Case::new(&scratch, context, &setup, &mut inferred, &pair);
    let stored = predict::predict(&case).offline;
    if let Some(what) = scratch.overrun() {
        return Err(format!("{}: {what}", pair.manifest.origin.place()));
    }
    Ok(Masks::of_case(&case).alone(stored).to_json())
}
