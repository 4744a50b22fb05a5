//! What is hidden in one resource. A mask shows neither a length nor a hash, only whether the
//! value changed.

use super::scrub::Scrubber;
use super::secret::{self, SecretKind};
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::managed_fields::Manager;
use crate::model::path::{Id, Path, Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::pipeline::Context;
use crate::pipeline::case::Case;
use crate::report::{MASKED, MASKED_AFTER, MASKED_BEFORE, MASKS};
use crate::rules::{Intent, Selection, Selector, Versions, rewrite};

pub struct Masks<'a> {
    arena: &'a Arena,
    ty: Type<'a>,
    secret: Option<SecretKind>,
    /// The entries of the `mask` rules that are for this resource.
    selectors: Vec<&'a Selector>,
    managers: &'a [Manager<'a>],
}

/// Two versions of an object, fit to be shown.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub live: Value<'a>,
    pub next: Value<'a>,
}

impl<'a> Masks<'a> {
    pub fn of_case(case: &Case<'a>) -> Self {
        let server = case.server();
        let (id, versions) = (&case.pair.manifest.id, case.labelled_versions());
        Self {
            ty: server.ty,
            managers: server.managers,
            ..Self::untyped(case.context, server.arena, id, &versions)
        }
    }

    pub fn of_object(
        context: Context<'a>,
        arena: &'a Arena,
        ty: Type<'a>,
        object: &Object<'a>,
    ) -> Self {
        Self {
            ty,
            managers: object.managers(arena),
            ..Self::untyped(context, arena, &object.id, &[object.value])
        }
    }

    /// A rule may choose the resource by the labels of any of its `versions`.
    pub(super) fn untyped(
        context: Context<'a>,
        arena: &'a Arena,
        id: &Identity<'_>,
        versions: &[Value<'_>],
    ) -> Self {
        let mut masks = Self {
            arena,
            ty: Type::any(),
            secret: None,
            selectors: Vec::new(),
            managers: &[],
        };
        if let Some(rules) = context.settings.masks() {
            masks.secret = SecretKind::of(id);
            for rule in rules.iter().filter(|rule| rule.scope.matches(id, versions)) {
                masks.selectors.extend(&rule.selectors);
            }
        }
        masks
    }

    pub fn is_empty(&self) -> bool {
        self.secret.is_none() && self.selectors.is_empty()
    }

    pub fn view(&self, live: Value<'a>, next: Value<'a>) -> View<'a> {
        View {
            live: self.hide(live, next, MASKED_BEFORE, &mut |_| {}),
            next: self.hide(next, live, MASKED_AFTER, &mut |_| {}),
        }
    }

    /// An object that is shown with no other version beside it.
    pub fn alone(&self, object: Value<'a>) -> Value<'a> {
        self.hide(object, object, MASKED, &mut |_| {})
    }

    pub fn hides_anything_in(&self, object: Value<'a>) -> bool {
        let mut hid = false;
        self.hide(object, object, MASKED, &mut |_| hid = true);
        hid
    }

    /// Teaches a scrubber every value that is hidden in an object.
    pub(super) fn teach(&self, object: Value<'a>, scrubber: &mut Scrubber) {
        self.hide(object, object, MASKED, &mut |value| scrubber.learn(value));
    }

    /// A value that differs from the one in `other` becomes `changed`.
    fn hide(
        &self,
        object: Value<'a>,
        other: Value<'a>,
        changed: &'a str,
        on_hidden: &mut dyn FnMut(Value<'a>),
    ) -> Value<'a> {
        let mut hider = Hider {
            arena: self.arena,
            changed,
            on_hidden,
        };
        let mut masked = object;
        if !self.selectors.is_empty() {
            masked = self.hide_selected(&mut hider, object, other);
            masked = secret::hide_copies(&mut hider, masked, other, &[]);
        }
        if let Some(kind) = self.secret {
            masked = kind.hide(&mut hider, object, masked, other);
        }
        masked
    }

    fn hide_selected(
        &self,
        hider: &mut Hider<'_, 'a>,
        object: Value<'a>,
        other: Value<'a>,
    ) -> Value<'a> {
        let beside = if other.is_null() { object } else { other };
        let root = Versions::root(self.ty, beside, object);
        let mut any_failed = false;
        let selection = Selection::start(
            self.arena,
            self.selectors.iter().copied(),
            root,
            self.managers,
            Intent::Mask,
            |_, _| any_failed = true,
        );
        let mut hide = |path: &[Step<'a>], node: Versions<'a>| {
            Some(match path {
                [] => hider.hide_content(node.next?, node.live),
                _ => hider.hide_values(node.next?, node.live),
            })
        };
        let masked = rewrite(self.arena, &selection, root, &mut Vec::new(), &mut hide);
        let masked = masked.unwrap_or(Value::Null);
        if !any_failed {
            return masked;
        }
        // A mask that cannot tell what it is for hides all but the metadata.
        hider.hide_content(object, Some(other)).with(
            self.arena,
            "metadata",
            masked.field("metadata"),
        )
    }

    /// A path as it may be shown. It ends at the first mask, and names no item by a masked key.
    pub fn visible(&self, view: View<'a>, path: &[Step<'a>]) -> Path<'a> {
        if self.is_empty() {
            return path.to_vec();
        }
        let mut ty = self.ty;
        let (mut in_live, mut in_next) = (Some(view.live), Some(view.next));
        let mut visible = Vec::new();
        for &step in path {
            if in_live.is_some_and(is_mask) || in_next.is_some_and(is_mask) {
                break;
            }
            in_live = in_live.and_then(|value| step.child(value, Side::Live));
            in_next = in_next.and_then(|value| step.child(value, Side::Next));
            let is_shown = |id| {
                let mut items = [in_live, in_next].into_iter().flatten();
                items.any(|item| shows_id(ty.id(self.arena, item), id))
            };
            visible.push(match step {
                Step::Item { id, live, next } if !self.selectors.is_empty() && !is_shown(id) => {
                    Step::Item {
                        id: Id::Position,
                        live,
                        next,
                    }
                }
                _ => step,
            });
            ty = ty.child(step);
        }
        visible
    }
}

fn is_mask(value: Value<'_>) -> bool {
    MASKS.contains(&value.text())
}

/// Whether the identity of a masked item still holds all of the real one.
fn shows_id<'a>(shown: Id<'a>, real: Id<'a>) -> bool {
    let (Id::Key(shown), Id::Key(real)) = (shown, real) else {
        return shown == real;
    };
    let mut key_fields = real.entries().iter();
    key_fields.all(|(name, value)| shown.get(name) == Some(*value))
}

/// Puts masks in place of values. Each comes with the `other` version's value at the same place.
pub(super) struct Hider<'s, 'a> {
    pub arena: &'a Arena,
    changed: &'a str,
    on_hidden: &'s mut dyn FnMut(Value<'a>),
}

impl<'a> Hider<'_, 'a> {
    pub fn hide(&mut self, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        (self.on_hidden)(value);
        if other.is_some_and(|other| other != value) {
            Value::Str(self.changed)
        } else {
            Value::Str(MASKED)
        }
    }

    /// A map keeps its keys, so that the report can say which of them changed.
    pub fn hide_values(&mut self, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        self.hide_values_except(value, other, &[])
    }

    /// A whole object keeps what names it, too.
    fn hide_content(&mut self, object: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        self.hide_values_except(object, other, &["apiVersion", "kind", "metadata"])
    }

    fn hide_values_except(
        &mut self,
        value: Value<'a>,
        other: Option<Value<'a>>,
        shown: &[&str],
    ) -> Value<'a> {
        if !value.is_map() {
            return self.hide(value, other);
        }
        value.map_entries(self.arena, |key, child| {
            if shown.contains(&key) {
                return Some(child);
            }
            Some(self.hide(child, other.and_then(|other| other.get(key))))
        })
    }
}
