//! What is hidden in one resource. A mask shows neither a length nor a hash, only whether the
//! value changed.

use std::cell::OnceCell;

use super::scrub::Scrubber;
use super::secret::SecretKind;
use super::{copies, nested};
use crate::input::read::{Object, Origin};
use crate::model::Identity;
use crate::model::managed_fields::{LAST_APPLIED, Manager};
use crate::model::path::{Id, Path, Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value, json};
use crate::options::Settings;
use crate::pipeline::Context;
use crate::pipeline::case::Case;
use crate::report::{MASKED, MASKED_AFTER, MASKED_BEFORE, MASKS};
use crate::rules::{Intent, Selection, Selector, Selectors, Versions, rewrite};

pub struct Masks<'a> {
    arena: &'a Arena,
    ty: Type<'a>,
    reveals_secrets: bool,
    secret: Option<SecretKind>,
    /// The entries of the `mask` rules that are for this resource.
    selectors: Vec<&'a Selector>,
    managers: &'a [Manager<'a>],
    /// Every version of the object that was given.
    versions: &'a [Value<'a>],
    nested: nested::Search<'a>,
    hidden_values: OnceCell<Scrubber>,
}

/// Two versions of an object, fit to be shown.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub live: Value<'a>,
    pub next: Value<'a>,
    /// Whether either differs from the real one.
    pub has_masks: bool,
}

impl<'a> Masks<'a> {
    pub fn of_case(case: &Case<'a>) -> Self {
        let server = case.server();
        let (id, versions) = (&case.pair.manifest.id, case.labelled_versions());
        let [desired, live] = versions;
        let others = [server.last_applied, case.subject.previous, case.dry_run];
        let [last_applied, previous, dry_run] = others.map(Option::unwrap_or_default);
        let all = [desired, live, last_applied, previous, dry_run];
        Self {
            ty: server.ty,
            managers: server.managers,
            versions: server.arena.alloc(all),
            ..Self::untyped(case.context.settings, server.arena, id, &versions)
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
            ..Self::untyped(context.settings, arena, &object.id, &[object.value])
        }
    }

    /// A rule may choose the resource by the labels of any of its `versions`.
    pub(super) fn untyped(
        settings: &'a Settings,
        arena: &'a Arena,
        id: &Identity<'_>,
        versions: &[Value<'a>],
    ) -> Self {
        let mut masks = Self {
            arena,
            ty: Type::any(),
            reveals_secrets: true,
            secret: None,
            selectors: Vec::new(),
            managers: &[],
            versions: arena.alloc_slice_copy(versions),
            nested: nested::Search::default(),
            hidden_values: OnceCell::new(),
        };
        if let Some(rules) = settings.masks() {
            masks.reveals_secrets = false;
            masks.secret = SecretKind::of(id);
            for matching in rules.matching(id, versions) {
                masks.selectors.extend(&matching.rule.selectors);
            }
        }
        masks
    }

    /// Adds the masks that are for another object, which is to be shown beside this one.
    pub fn and(mut self, context: Context<'a>, other: &Object<'a>) -> Self {
        let theirs = Self::untyped(context.settings, self.arena, &other.id, &[other.value]);
        self.selectors.extend(theirs.selectors);
        self.versions = self
            .arena
            .alloc_slice_copy(&[self.versions, theirs.versions].concat());
        self.hidden_values.take();
        self
    }

    /// Whether no version of the object has anything to hide.
    pub fn is_empty(&self) -> bool {
        !self.may_hide_in(self.versions)
    }

    fn may_hide_in(&self, versions: &[Value<'a>]) -> bool {
        let has_nested = || versions.iter().any(|it| self.nested.finds_one_in(*it));
        self.secret.is_some()
            || !self.selectors.is_empty()
            || (!self.reveals_secrets && has_nested())
    }

    pub fn view(&self, live: Value<'a>, next: Value<'a>) -> View<'a> {
        let mut view = View {
            live,
            next,
            has_masks: false,
        };
        if self.may_hide_in(&[live, next]) {
            view.live = self.hide(live, next, MASKED_BEFORE);
            view.next = self.hide(next, live, MASKED_AFTER);
            view.has_masks = !view.live.same(live) || !view.next.same(next);
        }
        view
    }

    /// An object that is shown with no other version beside it.
    pub fn alone(&self, object: Value<'a>) -> Value<'a> {
        if !self.may_hide_in(&[object]) {
            return object;
        }
        self.hide(object, object, MASKED)
    }

    pub fn hides_anything_in(&self, object: Value<'a>) -> bool {
        !self.alone(object).same(object)
    }

    /// Keeps every later range in a manifest's text from giving away the length of a hidden value.
    pub fn conceal_lengths(&self, manifest: &Object<'a>) {
        if manifest.origin.is_text() {
            let masked = self.alone(manifest.value);
            conceal(&manifest.origin, &mut Vec::new(), manifest.value, masked);
        }
    }

    /// The values that are hidden in any version of the object.
    pub(super) fn hidden_values(&self) -> &Scrubber {
        self.hidden_values.get_or_init(|| {
            let mut scrubber = Scrubber::default();
            self.teach(&mut scrubber);
            scrubber
        })
    }

    /// Teaches a scrubber the hidden values. Of a copy it learns those too, and not the words around
    /// them.
    pub(super) fn teach(&self, scrubber: &mut Scrubber) {
        for &version in self.versions {
            if version.is_null() || !self.may_hide_in(&[version]) {
                continue;
            }
            let copy = version.at("metadata.annotations").field(LAST_APPLIED);
            let copy = json::parse(self.arena, copy.text()).ok();
            for object in [version].into_iter().chain(copy) {
                let metadata = object.field("metadata");
                let annotations = metadata
                    .field("annotations")
                    .without(self.arena, LAST_APPLIED);
                let object =
                    object.with_path(self.arena, "metadata.annotations", Some(annotations));
                self.teach_object(object, scrubber);
            }
        }
    }

    fn teach_object(&self, object: Value<'a>, scrubber: &mut Scrubber) {
        let root = Versions::root(self.ty, object, object);
        let mut learn = |value| {
            scrubber.learn(value);
            if self.secret.is_some() {
                scrubber.learn_keys(value);
            }
        };
        self.hide_originals(&mut Hider::new(self.arena, MASKED, &mut learn), root);

        let no_values = Scrubber::default();
        let mut learn = |copy: Value<'a>| scrubber.learn_tokens(copy.text().as_bytes());
        copies::hide(
            &mut Hider::new(self.arena, MASKED, &mut learn),
            root,
            &|| &no_values,
        );
    }

    /// A value that differs from the one in `other` becomes `changed`.
    fn hide(&self, object: Value<'a>, other: Value<'a>, changed: &'a str) -> Value<'a> {
        if object.is_null() {
            return object;
        }
        let mut forget = |_| {};
        let mut hider = Hider::new(self.arena, changed, &mut forget);
        let beside = if other.is_null() { object } else { other };
        let root = Versions::root(self.ty, beside, object);
        let originals = self.hide_originals(&mut hider, root);
        let copies = copies::hide(&mut hider, root, &|| self.hidden_values());
        overlay(self.arena, object, originals, copies)
    }

    /// Each kind of mask judges the real object, so that none can blind another.
    fn hide_originals(&self, hider: &mut Hider<'_, 'a>, root: Versions<'a>) -> Value<'a> {
        let (object, other) = (root.on(Side::Next), root.on(Side::Live));
        let mut masked = object;
        if !self.selectors.is_empty() {
            masked = self.hide_selected(hider, root);
        }
        if let Some(kind) = self.secret {
            masked = overlay(self.arena, object, masked, kind.hide(hider, object, other));
        }
        if self.secret != Some(SecretKind::BuiltIn)
            && (self.nested.finds_one_in(object) || self.nested.finds_one_in(other))
        {
            masked = overlay(self.arena, object, masked, nested::hide(hider, root));
        }
        masked
    }

    /// Those of some selectors that hide anything in an object, if only because they fail there.
    pub(super) fn in_use(
        &self,
        selectors: &[&Selector],
        desired: Value<'a>,
        live: Value<'a>,
    ) -> Selectors {
        let wanted = selectors.iter().map(|it| std::ptr::from_ref(*it)).collect();
        let mut failed = Selectors::default();
        let root = Versions::root(self.ty, live, desired);
        let selection = Selection::start(
            self.arena,
            selectors.iter().copied(),
            root,
            self.managers,
            Intent::Mask,
            |selector, _| {
                if !selector.is_broken() {
                    failed.insert(selector);
                }
            },
        );
        failed.extend(selection.in_use(root, &wanted));
        failed
    }

    fn hide_selected(&self, hider: &mut Hider<'_, 'a>, root: Versions<'a>) -> Value<'a> {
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
        // A mask that cannot tell what it is for hides the content and the annotations.
        let object = root.on(Side::Next);
        let annotations = object.field("metadata").get("annotations").map(|own| {
            let others = root
                .live
                .and_then(|it| it.field("metadata").get("annotations"));
            hider.hide_values(own, others)
        });
        let mut metadata = masked.field("metadata");
        if metadata.is_map() {
            metadata = metadata.with_option(self.arena, "annotations", annotations);
        }
        let content = hider.hide_content(object, root.live);
        content.with(self.arena, "metadata", metadata)
    }

    /// A path as it may be shown. It ends at the first mask, and names no item by a masked key.
    pub fn visible(&self, view: View<'a>, path: &[Step<'a>]) -> Path<'a> {
        if !view.has_masks {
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
                Step::Item { id, live, next } if !is_shown(id) => Step::Item {
                    id: Id::Position,
                    live,
                    next,
                },
                _ => step,
            });
            ty = ty.child(step);
        }
        visible
    }
}

/// An object with the masks of two masked versions of it.
fn overlay<'a>(arena: &'a Arena, real: Value<'a>, one: Value<'a>, two: Value<'a>) -> Value<'a> {
    match (one, two) {
        _ if two.same(real) => one,
        _ if one.same(real) => two,
        (Value::Map(_), Value::Map(_)) => one.map_entries(arena, |key, child| {
            Some(overlay(arena, real.field(key), child, two.field(key)))
        }),
        (Value::List(_), Value::List(items)) => one.map_items(arena, |position, child| {
            Some(overlay(
                arena,
                *real.items().get(position)?,
                child,
                *items.get(position)?,
            ))
        }),
        (Value::Str(_), _) => one,
        _ => two,
    }
}

/// Tells a manifest's text where the values are that `masked` hides.
fn conceal<'a>(origin: &Origin<'a>, path: &mut Path<'a>, real: Value<'a>, masked: Value<'a>) {
    if masked.same(real) {
        return;
    }
    if is_mask(masked) {
        return origin.conceal(path);
    }
    let fields = masked.entries().iter().map(|(key, _)| Step::Field(key));
    let items = (0..masked.items().len()).map(|position| Step::item(Id::Position, position));
    for step in fields.chain(items) {
        let child = |value| step.child(value, Side::Next).unwrap_or_default();
        path.push(step);
        conceal(origin, path, child(real), child(masked));
        path.pop();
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

impl<'s, 'a> Hider<'s, 'a> {
    fn new(arena: &'a Arena, changed: &'a str, on_hidden: &'s mut dyn FnMut(Value<'a>)) -> Self {
        Self {
            arena,
            changed,
            on_hidden,
        }
    }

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
