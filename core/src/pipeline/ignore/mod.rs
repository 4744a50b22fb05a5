//! Applies ignore rules. Where a rule or proven admission noise covers a field, the live value is
//! restored in the prediction. This never touches the inputs, so it holds for additions and
//! removals alike.

mod derived;
mod noise;
mod rules;
mod tally;
mod to_apply;
mod unmanaged;

use self::derived::Derived;
use self::noise::Noise;
pub use self::rules::RuleFault;
use self::rules::Rules;
pub use self::tally::{MAX_SUGGESTIONS, RuleTally, RuleUses, SelectorUse};
use super::predict::Predicted;
use super::resource_input::ResourceInput;
use crate::apiserver::fold_aliases;
use crate::model::carry::carry_over;
use crate::model::difference::Difference;
use crate::model::path::Path;
use crate::model::schema::flag;
use crate::model::value::Value;
use crate::rules::{Cover, MatchingRule, Versions, restore};

const NOISE: &str =
    "admission noise: only the dry run has this change, and the applier does not own the field";
const DERIVED: &str = "the server derives this from a field that a rule ignores";

pub struct Filtered<'a> {
    pub live: Option<Value<'a>>,
    /// The prediction, with live's values wherever a change is ignored.
    pub next: Value<'a>,
    /// What the deployer really leaves. It has the live values only for rules that the deployer
    /// itself respects.
    pub written: Value<'a>,
    pub ignored: Vec<Ignored<'a>>,
    /// `next` without what people added by hand, if they added anything.
    pub without_hand_edits: Option<Value<'a>>,
    /// The manifest to send so that ignored fields keep their live values.
    pub to_apply: Value<'a>,
    pub rule_faults: Vec<RuleFault<'a>>,
    /// The ignored fields that the deployer changes anyway, since it does not have these rules.
    pub still_applied: Vec<Path<'a>>,
    /// The ignored fields that the deployer leaves alone, since it respects these rules.
    pub left_alone: Vec<Path<'a>>,
}

/// The differences that one pass took out of the prediction.
pub struct Ignored<'a> {
    /// The prediction that still had them.
    pub next: Value<'a>,
    /// Each comes with the reason that the report gives for it.
    pub differences: Vec<(Difference<'a>, &'a str)>,
}

/// jq's errors quote the object, which is safe only if `may_quote` says so.
pub fn filter<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    matching: &[MatchingRule<'a>],
    may_quote: &dyn Fn() -> bool,
) -> (Filtered<'a>, RuleUses) {
    let mut filtered = Filtered {
        live: predicted.live,
        next: predicted.next,
        written: predicted.next,
        ignored: Vec::new(),
        without_hand_edits: None,
        to_apply: input.pair.manifest.value,
        rule_faults: Vec::new(),
        still_applied: Vec::new(),
        left_alone: Vec::new(),
    };
    let Some(live) = predicted.live else {
        return (filtered, RuleUses::untried(matching));
    };

    let rules = Rules::new(input.server(), matching, may_quote);
    let mut uses = RuleUses::default();
    if !matching.is_empty() {
        uses = filtered.apply_rules(input, predicted, &rules, live);
    }
    if let Some(noise) = Noise::new(input, predicted) {
        filtered.restore_live_values(input, live, &noise, NOISE);
    }
    if predicted.plan.writes() {
        filtered.without_hand_edits =
            unmanaged::without_hand_edits(input, predicted, &rules, filtered.next);
    }
    (filtered, uses)
}

impl<'a> Filtered<'a> {
    fn apply_rules(
        &mut self,
        input: &ResourceInput<'a>,
        predicted: &Predicted<'a>,
        rules: &Rules<'_, 'a>,
        live: Value<'a>,
    ) -> RuleUses {
        let (arena, ty) = (input.server().arena, input.server().ty);
        let root = Versions::root(ty, live, predicted.next);
        let (selection, faults, uses) = rules.select_and_tally(root);
        let (next, undone) = restore(arena, &selection, root);
        let applies_all = input
            .setup
            .config
            .argocd
            .applies_ignored_fields_with_others()
            && rules.restore_respected(live, predicted.next) != live;
        for (difference, selector) in &undone {
            if rules.is_respected(selector) && !applies_all {
                self.left_alone.push(difference.path.clone());
            } else {
                self.still_applied.push(difference.path.clone());
            }
        }
        if !self.left_alone.is_empty() {
            self.written = rules.restore_respected(live, predicted.next);
        }
        let named = undone
            .into_iter()
            .map(|(difference, selector)| (difference, selector.name.as_str()));
        self.ignored.push(Ignored {
            next: predicted.next,
            differences: named.collect(),
        });
        self.next = next;
        self.rule_faults = faults;

        // The server derives nothing in a custom resource.
        let may_derive = !next.same(predicted.next) && next != live && !ty.is(flag::CUSTOM);
        let wants_objects = input.context.settings.options.objects == Some(true);
        if !may_derive && !wants_objects {
            return uses;
        }

        // This starts from the offline prediction, so that nothing a webhook did is copied.
        let filtered_offline = if predicted.next.same(predicted.offline) {
            next
        } else {
            rules.restore(live, predicted.offline)
        };
        let mut manifest = input.pair.manifest.value;
        if filtered_offline != predicted.offline {
            let folded = fold_aliases(arena, ty, manifest);
            manifest = carry_over(arena, ty, folded, predicted.offline, filtered_offline);
        }
        if may_derive {
            let derived = Derived::new(input, predicted.offline, manifest);
            self.restore_live_values(input, live, &derived, DERIVED);
        }
        if wants_objects {
            self.to_apply = to_apply::to_apply(input, rules, live, manifest);
        }
        uses
    }

    /// Restores the live values of the covered fields, and lists the changes that are ignored as a
    /// result.
    fn restore_live_values(
        &mut self,
        input: &ResourceInput<'a>,
        live: Value<'a>,
        cover: &impl Cover<'a>,
        reason: &'a str,
    ) {
        let root = Versions::root(input.server().ty, live, self.next);
        let (next, undone) = restore(input.server().arena, cover, root);
        let with_reason = undone
            .into_iter()
            .map(|(difference, _)| (difference, reason));
        self.ignored.push(Ignored {
            next: self.next,
            differences: with_reason.collect(),
        });
        self.next = next;
    }
}
