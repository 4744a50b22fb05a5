//! One resource through predict, keep, compare and explain.

use super::present::{self, Group, Outcome};
use super::{Case, Run};
use crate::compare::compare;
use crate::explain::{self, Finding};
use crate::keep::{Derived, Noise, carry_over, to_apply, without_hand_edits};
use crate::mask::Masks;
use crate::pair::Pair;
use crate::predict::{Applier, Prediction, Subject, decode, predict};
use crate::read::Object;
use crate::schema::{Table, flag};
use crate::select::{CompiledRule, Cover, Node, Reach, Selection, restore};
use crate::value::{Arena, Value};
use crate::{Resource, Status};

const NOISE: &str =
    "admission noise: only the dry run has this change, and the applier does not own the field";
const DERIVED: &str = "the server derives this from a field that a rule ignores";

pub fn diff(run: &mut Run<'_>, arena: &Arena, pair: &Pair<'_>) -> Resource {
    let mut inferred = Table::new();
    let case = Case::new(run.settings, run.catalog, arena, &mut inferred, pair);
    let (subject, id) = (&case.subject, &pair.manifest.id);
    let versions = [subject.desired, subject.live.unwrap_or(subject.desired)];
    let masks = Masks::new(
        arena,
        subject.ty,
        run.settings.masks(),
        (id, &versions),
        subject.managers,
    );
    let rules = run.rule_use.matching(id, &versions);
    run.mask_use.matching(id, &versions);

    let mut outcome = Outcome {
        findings: case
            .diagnostics
            .iter()
            .cloned()
            .map(Finding::from)
            .collect(),
        ..Outcome::default()
    };
    let findings = &mut outcome.findings;
    findings.extend(
        pair.warnings
            .iter()
            .map(|warning| explain::of_warning(warning).into()),
    );
    let awaits_others = || {
        run.defined.contains(&("", id.namespace)) || run.defined.contains(&(id.group(), id.kind))
    };
    findings.extend(
        pair.refusal
            .iter()
            .map(|refusal| explain::of_refusal(refusal, awaits_others()).into()),
    );
    if pair.failed {
        return present::resource(
            &case,
            &masks,
            Outcome {
                status: Some(Status::Error),
                ..outcome
            },
        );
    }

    let offline = case.dry_run.is_none();
    outcome.prediction = predict(subject, &case.applier);
    let live_version = pair.live.as_ref().map(|live| live.id.api_version);
    findings.extend(
        explain::of_schema(run.catalog, id, live_version, offline)
            .into_iter()
            .map(Finding::from),
    );
    explain::of_manifest(subject, case.applier.apply, case.dry_run, findings);
    if outcome.prediction.met_duplicates {
        explain::of_duplicates(subject, case.applier.apply, findings);
    }
    explain::of_apply(
        subject,
        &case.applier,
        &outcome.prediction,
        offline,
        findings,
    );

    outcome.next = case.respelt(case.dry_run.map_or(outcome.prediction.object, |dry_run| {
        migrated(&case, dry_run, outcome.prediction.object)
    }));
    outcome.to_apply = Some(pair.manifest.value);
    match pair.live.as_ref().zip(subject.live) {
        Some((object, live)) => {
            let rules = Rules {
                case: &case,
                matching: &rules,
                may_quote: masks.is_empty(),
            };
            update(run, &rules, object, case.respelt(live), &mut outcome);
        }
        None => outcome.status = Some(Status::Created),
    }
    present::resource(&case, &masks, outcome)
}

/// kubectl leaves the migration out of a dry run, which so keeps fields that the real apply deletes.
fn migrated<'a>(case: &Case<'a>, dry_run: Value<'a>, offline: Value<'a>) -> Value<'a> {
    let Case {
        subject, applier, ..
    } = case;
    if !applier.migrates
        || !subject
            .managers
            .iter()
            .any(|manager| manager.wrote_last_applied())
    {
        return dry_run;
    }
    let unmigrated = predict(
        subject,
        &Applier {
            migrates: false,
            ..*applier
        },
    )
    .object;
    carry_over(subject.arena, subject.ty, dry_run, unmigrated, offline)
}

impl<'a> Outcome<'a> {
    /// Puts live's values back where they are covered, and lists what that undid under one reason.
    fn ignore(
        &mut self,
        arena: &'a Arena,
        cover: &impl Cover<'a>,
        root: Node<'a>,
        reason: &'a str,
    ) {
        let (kept, undone) = restore(arena, cover, root);
        let differences = undone
            .into_iter()
            .map(|(difference, _)| (difference, Some(reason)))
            .collect();
        self.ignored.push(Group {
            live: root.live.unwrap_or_default(),
            next: self.next,
            differences,
        });
        self.next = kept;
    }
}

/// The ignore rules that are for one resource, with their numbers.
struct Rules<'s, 'a> {
    case: &'s Case<'a>,
    matching: &'s [(usize, &'a CompiledRule)],
    may_quote: bool,
}

impl<'a> Rules<'_, 'a> {
    fn start(
        &self,
        root: Node<'a>,
        failed: impl FnMut(&'a crate::select::Selector, crate::select::Failure),
    ) -> Selection<'a> {
        let selectors = self.matching.iter().flat_map(|(_, rule)| &rule.selectors);
        let Subject {
            arena, managers, ..
        } = self.case.subject;
        Selection::start(
            arena,
            selectors,
            root,
            managers,
            (Reach::Narrow, self.may_quote),
            failed,
        )
    }

    /// Starts the rules, and reports those that cannot do their work.
    fn start_checked(
        &self,
        run: &mut Run<'_>,
        root: Node<'a>,
        findings: &mut Vec<Finding<'a>>,
    ) -> Selection<'a> {
        let subject = &self.case.subject;
        let mut faults = Vec::new();
        let selection = self.start(root, |selector, failure| {
            faults.push((selector, explain::of_failure(selector, failure)))
        });
        let selectors = self.matching.iter().flat_map(|(_, rule)| &rule.selectors);
        faults.extend(selectors.filter_map(|selector| {
            Some((selector, explain::of_managers(selector, subject.managers)?))
        }));

        let (reported, mut rest): (Vec<_>, _) = (
            faults.iter().map(|(selector, _)| *selector).collect(),
            selection,
        );
        self.matching.iter().for_each(|(number, _)| {
            run.rule_use
                .note(subject.arena, *number, &mut rest, root, &reported)
        });
        findings.extend(faults.into_iter().map(|(_, diagnostic)| diagnostic.into()));
        selection
    }
}

/// The stages for an object that exists. On entry `outcome.next` is the plain prediction.
fn update<'a>(
    run: &mut Run<'_>,
    rules: &Rules<'_, 'a>,
    live_object: &Object<'a>,
    live: Value<'a>,
    outcome: &mut Outcome<'a>,
) {
    let Case {
        subject,
        applier,
        settings,
        ..
    } = rules.case;
    let Subject { arena, ty, .. } = *subject;
    let (plain, offline) = (outcome.next, rules.case.respelt(outcome.prediction.object));
    outcome.live = Some(live);
    outcome.offline = rules.case.dry_run.map(|_| offline);
    explain::of_stranded(
        subject,
        applier,
        &outcome.prediction,
        plain,
        &mut outcome.findings,
    );

    if !rules.matching.is_empty() {
        let root = Node::root(ty, live, plain);
        let (kept, undone) = restore(
            arena,
            &rules.start_checked(run, root, &mut outcome.findings),
            root,
        );
        outcome.findings.extend(explain::of_ignored(
            undone.iter().map(|(difference, _)| difference),
        ));
        let differences = undone
            .into_iter()
            .map(|(difference, selector)| (difference, Some(selector.name.as_str())));
        outcome.ignored.push(Group {
            live,
            next: plain,
            differences: differences.collect(),
        });
        outcome.next = kept;
        if !kept.same(plain) && kept != live && !ty.is(flag::CUSTOM) {
            let root = Node::root(ty, live, offline);
            let kept_offline = if plain.same(offline) {
                kept
            } else {
                restore(arena, &rules.start(root, |_, _| {}), root).0
            };
            outcome.ignore(
                arena,
                &Derived::new(subject, applier, offline, kept_offline),
                Node::root(ty, live, kept),
                DERIVED,
            );
        }
        if settings.options.objects == Some(true) {
            let objects = (&rules.case.pair.manifest, live_object);
            outcome.to_apply = Some(to_apply(
                subject,
                applier,
                objects,
                (live, offline),
                |root| rules.start(root, |_, _| {}),
            ));
        }
    }

    if rules.case.dry_run.is_none() {
        explain::of_immutable(
            subject,
            live_object.value,
            live,
            outcome.next,
            &mut outcome.findings,
        );
    } else if let Some(noise) = Noise::new(subject, applier, rules.case.managers_after, offline)
        .filter(|_| !rules.case.include_mutation_webhook)
    {
        outcome.ignore(arena, &noise, Node::root(ty, live, outcome.next), NOISE);
    }

    if let Some(bare) = without_unmanaged(rules, &outcome.prediction, outcome.next) {
        outcome.unmanaged = Some(Group::of(
            bare,
            outcome.next,
            compare(arena, ty, bare, outcome.next),
        ));
        if settings.options.count_unmanaged == Some(true) {
            outcome.next = bare;
        }
    }
    outcome.changes = Some(Group::of(
        live,
        outcome.next,
        compare(arena, ty, live, outcome.next),
    ));
}

/// The prediction less what people added by hand and no rule ignores, if there is any such thing.
fn without_unmanaged<'a>(
    rules: &Rules<'_, 'a>,
    prediction: &Prediction<'a>,
    next: Value<'a>,
) -> Option<Value<'a>> {
    let Case {
        subject,
        applier,
        settings,
        ..
    } = rules.case;
    let declared = || decode(subject.arena, subject.ty, prediction.sent, None);
    let mut bare = without_hand_edits(subject, applier, &settings.hand_tools, next, declared);
    if !bare.same(next) && !rules.matching.is_empty() {
        let root = Node::root(subject.ty, next, bare);
        bare = restore(subject.arena, &rules.start(root, |_, _| {}), root).0;
    }
    (!bare.same(next)).then_some(bare)
}
