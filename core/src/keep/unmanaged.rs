//! What people added by hand, which the manifest does not declare and an apply will leave.

use crate::ownership::Claim;
use crate::path::{Id, Step};
use crate::predict::{Applier, Subject};
use crate::schema::Type;
use crate::select::Matcher;
use crate::value::{Arena, Value};

/// The prediction less those additions. `declared` is the manifest as it would be stored, so defaults stay.
pub fn without_hand_edits<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    hand_tools: &[Matcher],
    predicted: Value<'a>,
    declared: impl FnOnce() -> Value<'a>,
) -> Value<'a> {
    let by_hand = subject.managers.iter().filter(|manager| {
        !applier.inherits(manager)
            && !manager.fields.is_leaf()
            && hand_tools.iter().any(|tool| tool.matches(manager.name))
    });
    let claims: Vec<_> = by_hand
        .map(|manager| Claim::Listed(manager.fields))
        .collect();
    if claims.is_empty() {
        return predicted;
    }
    let declared = Some(declared());
    strip(
        subject.arena,
        subject.ty,
        Versions {
            predicted,
            live: subject.live,
            sent: Some(subject.desired),
            declared,
        },
        &claims,
    )
}

#[derive(Clone, Copy)]
struct Versions<'a> {
    predicted: Value<'a>,
    live: Option<Value<'a>>,
    sent: Option<Value<'a>>,
    declared: Option<Value<'a>>,
}

fn strip<'a>(arena: &'a Arena, ty: Type<'a>, at: Versions<'a>, claims: &[Claim<'a>]) -> Value<'a> {
    if ty.is_atomic(at.predicted) {
        return at.predicted;
    }
    ty.map_children(arena, at.predicted, |step, predicted| {
        let claims: Vec<_> = claims
            .iter()
            .filter_map(|claim| claim.step(arena, ty, step))
            .collect();
        if claims.is_empty() {
            return Some(predicted);
        }
        let find = |version: Option<Value<'a>>| ty.find(arena, version?, step);
        let child = Versions {
            predicted,
            live: find(at.live),
            sent: find(at.sent),
            declared: find(at.declared),
        };
        let is_declared =
            child.sent.is_some_and(|sent| !sent.is_null()) || child.declared == Some(predicted);
        // Whoever added an item answers for it, though others may have filled in some of its fields.
        let is_item = matches!(step, Step::Item { id: Id::Key(_), .. });
        let added = |claim: &Claim<'a>| match claim {
            Claim::Listed(set) if is_item => set.is_member(),
            _ => claim.covers(arena, ty.child(step), predicted),
        };
        let whole = child.declared.is_none() || ty.child(step).is_atomic(predicted);
        if !is_declared && whole && child.live == Some(predicted) && claims.iter().any(added) {
            return None;
        }
        Some(strip(arena, ty.child(step), child, &claims))
    })
}
