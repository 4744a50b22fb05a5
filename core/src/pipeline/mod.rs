//! The stages of a diff. Each takes what the one before it returned, and returns a value of its own.
//!
//! `read` and `pair` see the whole input. Each resource then goes through `predict`, `keep`,
//! `compare`, `explain` and `mask` by itself.

mod case;
mod compare;
mod explain;
mod keep;
mod mask;
mod pair;
mod predict;
mod prune;
mod ranges;
mod read;

use self::case::Case;
use self::explain::Prerequisites;
use self::keep::RuleTally;
use self::mask::{Masks, ServerMessages};
use self::pair::{Namespaces, Pair};
pub use self::read::{Documents, crds_among, read};
use crate::apiserver::Release;
use crate::deployer::WriteRequest;
use crate::input::read::{Document, Object};
use crate::model::Identity;
use crate::model::schema::{Catalog, TypeTable};
use crate::model::value::Arena;
use crate::options::Settings;
use crate::report::{Code, Diagnostic, Report, Resource};

/// What holds for every resource of one diff.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    /// The catalog's built-in kinds must be this release's.
    pub release: &'a Release,
    pub catalog: Catalog<'a>,
    /// The namespace of manifests that name none.
    pub namespace: &'a str,
}

/// `diagnostics` are what the caller has found already.
pub fn diff<'a>(
    context: Context<'a>,
    documents: Documents<'a>,
    mut diagnostics: Vec<Diagnostic>,
) -> Report {
    let settings = context.settings;
    let messages = ServerMessages::new(context, &documents);
    let paired = pair::pair(context, documents);
    diagnostics.extend(settings.notices.iter().cloned());
    if let Some(message) = context.release.substitution() {
        let help = "Give a dry run, or the cluster's OpenAPI v3 as a schema, to be sure.";
        diagnostics.push(Diagnostic::new(Code::UnknownRelease, message, help));
    }
    diagnostics.extend(paired.diagnostics.iter().cloned());
    diagnostics.extend(messages.withheld_if_unsafe(&paired, explain::unaddressed(&paired)));

    let prerequisites = Prerequisites::defined_by(&paired.pairs);
    let mut ignore_rules = RuleTally::new(&settings.rules);
    let mut mask_rules = RuleTally::new(settings.masks().unwrap_or_default());
    let mut resources = Vec::with_capacity(paired.pairs.len());
    let mut unevaluated_rules = 0;
    let mut scratch = Arena::with_capacity(8 << 10);
    for pair in &paired.pairs {
        {
            let mut inferred = TypeTable::new();
            let case = Case::new(context, &scratch, &mut inferred, pair);
            mask_rules.matching(&pair.manifest.id, &case.labelled_versions());
            let resource = diff_resource(
                &case,
                &mut ignore_rules,
                &prerequisites,
                &messages,
                &mut unevaluated_rules,
            );
            resources.push(resource);
        }
        scratch.reset();
    }
    resources.extend(prune::pruned(context, &scratch, &paired));

    if !resources.is_empty() {
        diagnostics.extend(explain::idle_rules(&ignore_rules));
        diagnostics.extend(explain::near_miss_masks(&mask_rules));
    }
    diagnostics.extend(explain::unevaluated_rules(unevaluated_rules));
    messages.scrub_general(&mut diagnostics);
    let mut report = Report::new(resources, diagnostics);
    report.kubernetes_version = Some(context.release.name());
    report
}

fn diff_resource<'a, 'r: 'a>(
    case: &Case<'a>,
    ignore_rules: &mut RuleTally<'r>,
    prerequisites: &Prerequisites<'_>,
    messages: &ServerMessages,
    unevaluated_rules: &mut usize,
) -> Resource {
    let masks = Masks::of_case(case);
    let rules = ignore_rules.matching(&case.pair.manifest.id, &case.labelled_versions());
    if case.pair.failed {
        let explained = explain::failure(case, prerequisites);
        return mask::mask(case, &masks, messages, explained);
    }
    let predicted = predict::predict(case);
    let kept = keep::keep(case, &predicted, &rules, ignore_rules, &masks);
    let compared = compare::compare(case, kept);
    let explained = explain::explain(case, &predicted, compared, prerequisites);
    *unevaluated_rules += explained.unevaluated_rules;
    mask::mask(case, &masks, messages, explained)
}

/// Calls `visit` with what the deployer would send for each resource that it writes.
pub fn for_each_write<'a>(
    context: Context<'a>,
    documents: Documents<'a>,
    mut visit: impl FnMut(&Identity<'_>, &WriteRequest<'_>),
) {
    for pair in &pair::pair(context, documents).pairs {
        if pair.failed {
            continue;
        }
        let (scratch, mut inferred) = (Arena::new(), TypeTable::new());
        let case = Case::new(context, &scratch, &mut inferred, pair);
        let plan = case.applier.plan(&case.subject);
        visit(&pair.manifest.id, &plan.request(&scratch, &case.applier));
    }
}

/// One object as the server would store it on creation, masked.
pub fn normalize(
    context: Context<'_>,
    document: Document<'_>,
) -> Result<serde_json::Value, String> {
    let object = document.identify().map_err(|problem| problem.to_string())?;
    let id = Namespaces::new(context).resolve(object.id);
    let pair = Pair::new(Object { id, ..object });
    let (scratch, mut inferred) = (Arena::new(), TypeTable::new());
    let case = Case::new(context, &scratch, &mut inferred, &pair);
    let stored = predict::predict(&case).offline;
    Ok(Masks::of_case(&case).alone(stored).to_json())
}
