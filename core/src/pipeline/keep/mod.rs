//! Where a rule or proven admission noise covers a field, live's value goes back into the
//! prediction. This never touches the inputs, so it holds for additions and removals alike.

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
pub use self::tally::{MAX_SUGGESTIONS, RuleTally, RuleUses, SelectorUse, mend_pointer};
use super::case::Case;
use super::predict::Predicted;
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

pub struct Kept<'a> {
    pub live: Option<Value<'a>>,
    /// The prediction, with live's values wherever a change is ignored.
    pub next: Value<'a>,
    /// What the deployer really leaves. It has live's values only where the rules are its own.
    pub written: Value<'a>,
    pub ignored: Vec<Ignored<'a>>,
    /// `next` without what people added by hand, if they added anything.
    pub without_hand_edits: Option<Value<'a>>,
    /// The manifest to send so that ignored fields keep their live values.
    pub to_apply: Value<'a>,
    pub rule_faults: Vec<RuleFault<'a>>,
    /// The ignored fields that the deployer changes all the same, since it lacks their rules.
    pub still_applied: Vec<Path<'a>>,
    /// The ignored fields that the deployer leaves alone, since their rules are its own.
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
pub fn keep<'a>(
    case: &Case<'a>,
    predicted: &Predicted<'a>,
    matching: &[MatchingRule<'a>],
    may_quote: &dyn Fn() -> bool,
) -> (Kept<'a>, RuleUses) {
    let mut kept = Kept {
        live: predicted.live,
        next: predicted.next,
        written: predicted.next,
        ignored: Vec::new(),
        without_hand_edits: None,
        to_apply: case.pair.manifest.value,
        rule_faults: Vec::new(),
        still_applied: Vec::new(),
        left_alone: Vec::new(),
    };
    let Some(live) = predicted.live else {
        return (kept, RuleUses::untried(matching));
    };

    let rules = Rules::new(case.server(), matching, may_quote);
    let mut uses = RuleUses::default();
    if !matching.is_empty() {
        uses = kept.apply_rules(case, predicted, &rules, live);
    }
    if let Some(noise) = Noise::new(case, predicted) {
        kept.put_back(case, live, &noise, NOISE);
    }
    if predicted.plan.writes() {
        kept.without_hand_edits = unmanaged::without_hand_edits(case, predicted, &rules, kept.next);
    }
    (kept, uses)
}

impl<'a> Kept<'a> {
    fn apply_rules(
        &mut self,
        case: &Case<'a>,
        predicted: &Predicted<'a>,
        rules: &Rules<'_, 'a>,
        live: Value<'a>,
    ) -> RuleUses {
        let (arena, ty) = (case.server().arena, case.server().ty);
        let root = Versions::root(ty, live, predicted.next);
        let (selection, faults, uses) = rules.select_and_tally(root);
        let (next, undone) = restore(arena, &selection, root);
        for (difference, selector) in &undone {
            if rules.is_respected(selector) {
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
        let wants_objects = case.context.settings.options.objects == Some(true);
        if !may_derive && !wants_objects {
            return uses;
        }

        // This starts from the offline prediction, so that nothing a webhook did is copied.
        let kept_offline = if predicted.next.same(predicted.offline) {
            next
        } else {
            rules.restore(live, predicted.offline)
        };
        let mut manifest = case.pair.manifest.value;
        if kept_offline != predicted.offline {
            let folded = fold_aliases(arena, ty, manifest);
            manifest = carry_over(arena, ty, folded, predicted.offline, kept_offline);
        }
        if may_derive {
            let derived = Derived::new(case, predicted.offline, manifest);
            self.put_back(case, live, &derived, DERIVED);
        }
        if wants_objects {
            self.to_apply = to_apply::to_apply(case, rules, live, manifest);
        }
        uses
    }

    /// Puts live's values back where they are covered, and lists what that undid.
    fn put_back(
        &mut self,
        case: &Case<'a>,
        live: Value<'a>,
        cover: &impl Cover<'a>,
        reason: &'a str,
    ) {
        let root = Versions::root(case.server().ty, live, self.next);
        let (next, undone) = restore(case.server().arena, cover, root);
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
