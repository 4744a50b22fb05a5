//! What people did by hand, which the deploy will leave as it is.

use super::rules::Rules;
use crate::deployer::with_routine_edits;
use crate::model::carry::carry_over;
use crate::model::managed_fields::{ChildOwners, Ownership};
use crate::model::path::{Id, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;

/// `next` without the edits that no rule ignores, or `None` if there are none.
pub fn without_hand_edits<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    rules: &Rules<'_, 'a>,
    next: Value<'a>,
) -> Option<Value<'a>> {
    let server = input.server();
    let mut without_edits = without_additions(input, predicted, next);
    without_edits = without_scaling(input, predicted, without_edits);
    if let Some(repaired) = predicted.plan.repaired(&input.applier, &input.target) {
        let repaired = input.canonical(repaired);
        without_edits = carry_over(
            server.arena,
            server.ty,
            without_edits,
            predicted.offline,
            repaired,
        );
    }
    if without_edits == next {
        return None;
    }
    let without_edits = rules.restore(next, without_edits);
    (without_edits != next).then_some(without_edits)
}

/// Drops the fields that people's tools own and the manifest does not declare.
fn without_additions<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    next: Value<'a>,
) -> Value<'a> {
    let server = input.server();
    let mut by_hand = Vec::new();
    for manager in server.managers {
        if !input.applier.inherits(manager)
            && !manager.fields.is_leaf()
            && input.context.settings.hand_tools.includes(manager)
        {
            by_hand.push(Ownership::Listed(manager.fields));
        }
    }
    if by_hand.is_empty() {
        return next;
    }
    let root = UnmanagedNode {
        predicted: next,
        live: server.live,
        desired: Some(with_routine_edits(server.arena, input.target.desired, next)),
        defaulted: Some(server.defaulted(with_routine_edits(
            server.arena,
            predicted.plan.sent,
            next,
        ))),
    };
    strip(server.arena, server.ty, root, &by_hand)
}

/// The server records no owner when it scales an object whose `replicas` nobody owns. So a count
/// that is neither declared, nor owned, nor the default, nor an autoscaler's is a person's.
fn without_scaling<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    next: Value<'a>,
) -> Value<'a> {
    const REPLICAS: &str = "spec.replicas";
    let server = input.server();
    let replicas = next.at(REPLICAS);
    if replicas.is_null() || !predicted.plan.sent.at(REPLICAS).is_null() {
        return next;
    }
    let path = ["spec", "replicas"].map(Step::Field);
    let mut managers = server.managers.iter();
    if server.managers.is_empty()
        || managers.any(|manager| manager.touches(server.arena, server.ty, &path))
        || server.state.is_autoscaled(input.target.id.key())
        || server.live.is_none_or(|live| live.at(REPLICAS) != replicas)
    {
        return next;
    }
    let default = server.defaulted(predicted.plan.sent).at(REPLICAS);
    if default.is_null() || default == replicas {
        return next;
    }
    next.with_path(server.arena, REPLICAS, None)
}

/// One node in each version of the object.
#[derive(Clone, Copy)]
struct UnmanagedNode<'a> {
    predicted: Value<'a>,
    live: Option<Value<'a>>,
    desired: Option<Value<'a>>,
    /// The manifest with its defaults, which are nobody's addition.
    defaulted: Option<Value<'a>>,
}

fn strip<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    node: UnmanagedNode<'a>,
    by_hand: &[Ownership<'a>],
) -> Value<'a> {
    if ty.is_atomic(node.predicted) {
        return node.predicted;
    }
    let index = ChildOwners::new(arena, by_hand.len(), by_hand.iter().copied().enumerate());
    ty.map_children(arena, node.predicted, |step, predicted| {
        let by_hand: Vec<_> = ChildOwners::narrow(index.as_ref(), by_hand, ty, step)
            .iter()
            .filter_map(|owned| owned.step(arena, ty, step))
            .collect();
        if by_hand.is_empty() {
            return Some(predicted);
        }
        let find = |version: Option<Value<'a>>| ty.find(arena, version?, step);
        let child = UnmanagedNode {
            predicted,
            live: find(node.live),
            desired: find(node.desired),
            defaulted: find(node.defaulted),
        };
        if is_addition(arena, ty.child(step), step, child, &by_hand) {
            return None;
        }
        Some(strip(arena, ty.child(step), child, &by_hand))
    })
}

fn is_addition<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    step: Step<'a>,
    node: UnmanagedNode<'a>,
    by_hand: &[Ownership<'a>],
) -> bool {
    let is_declared = node.desired.is_some_and(|desired| !desired.is_null())
        || node.defaulted == Some(node.predicted);
    let holds_defaults = node.defaulted.is_some() && !ty.is_atomic(node.predicted);
    if is_declared || holds_defaults || node.live != Some(node.predicted) {
        return false;
    }
    // An item belongs to the manager that added it, though others may have filled in some of its
    // fields.
    let is_item = matches!(step, Step::Item { id: Id::Key(_), .. });
    by_hand.iter().any(|owned| match owned {
        Ownership::Listed(fields) if is_item => fields.is_member(),
        _ => owned.covers(arena, ty, node.predicted),
    })
}
