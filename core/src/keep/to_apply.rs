//! The manifest to send so that ignored fields keep their live values.

use super::carry::{carry_over, with_key};
use crate::Apply;
use crate::ownership::Claim;
use crate::path::{Id, Step};
use crate::predict::{Applier, Subject, fold_aliases};
use crate::read::Object;
use crate::schema::Type;
use crate::select::{Node, Selection, restore, rewrite};
use crate::value::{Arena, Value};

/// `rules_at` starts the rules on two versions of the object. `predicted` must be the offline prediction, so that
/// nothing an admission webhook did is copied.
pub fn to_apply<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    (manifest, live_object): (&Object<'a>, &Object<'a>),
    (live, predicted): (Value<'a>, Value<'a>),
    rules_at: impl Fn(Node<'a>) -> Selection<'a>,
) -> Value<'a> {
    let Subject { arena, ty, .. } = *subject;
    let compared = Node::root(ty, live, predicted);
    let (kept, undone) = restore(arena, &rules_at(compared), compared);
    let mut sent = manifest.value;
    if !undone.is_empty() {
        sent = carry_over(arena, ty, fold_aliases(arena, ty, sent), predicted, kept);
    }
    if applier.apply == Apply::Client {
        return sent;
    }

    let others: Vec<_> = subject
        .managers
        .iter()
        .filter(|manager| !applier.inherits(manager))
        .collect();
    let mut holds_copy = false;
    let root = Node::root(ty, live, sent);
    let released = rewrite(
        arena,
        &rules_at(root),
        root,
        &mut Vec::new(),
        &mut |path, node| {
            // An item's key stays, whoever else owns it.
            if let [
                ..,
                Step::Item {
                    id: Id::Key(key), ..
                },
                Step::Field(name),
            ] = path
                && key.get(name).is_some()
            {
                return node.next;
            }
            let claims: Vec<_> = others
                .iter()
                .filter_map(|other| other.fields.claim(arena, ty, path))
                .collect();
            let rest = release(arena, node.ty, path.last().copied(), node.next?, &claims);
            holds_copy |= rest.is_some() && node.live.is_some();
            rest
        },
    );
    let version = live_object
        .metadata()
        .get("resourceVersion")
        .filter(|_| holds_copy);
    let released = identified(
        arena,
        without_emptied(arena, sent, released.unwrap_or_default()),
        sent,
    );
    version.map_or(released, |version| {
        released.with_path(arena, "metadata.resourceVersion", Some(version))
    })
}

/// Leaves out of a server-side apply what other managers own, so that they can go on changing it.
fn release<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    step: Option<Step<'a>>,
    value: Value<'a>,
    claims: &[Claim<'a>],
) -> Option<Value<'a>> {
    // Part of an atomic value cannot be left out: the apply would delete it.
    if claims.is_empty() || claims.contains(&Claim::Inside) {
        return Some(value);
    }
    if claims.iter().any(|claim| claim.covers(arena, ty, value)) {
        return None;
    }
    let rest = ty.map_children(arena, value, |step, child| {
        let claims: Vec<_> = claims
            .iter()
            .filter_map(|claim| claim.step(arena, ty, step))
            .collect();
        release(arena, ty.child(step), Some(step), child, &claims)
    });
    match step {
        Some(step @ Step::Item { .. }) if !rest.same(value) => Some(with_key(arena, step, rest)),
        _ => (rest.same(value) || !rest.is_zero()).then_some(rest),
    }
}

/// Drops the maps that are empty only because their fields were left out.
fn without_emptied<'a>(arena: &'a Arena, before: Value<'a>, after: Value<'a>) -> Value<'a> {
    after.map_entries(arena, |key, child| match before.get(key) {
        Some(old) if !old.same(child) && (child.is_map() || child.is_list()) => {
            Some(without_emptied(arena, old, child)).filter(|rest| !rest.is_zero())
        }
        _ => Some(child),
    })
}

/// What names the object is nobody's field, so a rule over all of it must not cost it that.
fn identified<'a>(arena: &'a Arena, object: Value<'a>, original: Value<'a>) -> Value<'a> {
    let names = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];
    names.iter().fold(object, |object, path| {
        object.with_path(
            arena,
            path,
            Some(original.at(path)).filter(|name| !name.is_null()),
        )
    })
}
