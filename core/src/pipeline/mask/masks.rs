//! What is hidden in one resource.

use std::cell::{Cell, OnceCell};

use super::credentials::{CredentialWalk, holds_a_value};
use super::hider::{Hider, is_mask};
use super::known::KnownValues;
use super::near_miss::mask_uses;
use super::secret::{SecretKind, is_valid_key};
use super::secrets::DiffSecrets;
use super::substituted::Substituted;
use crate::deployer::{flux, is_encrypted};
use crate::input::read::{Object, Origin};
use crate::model::Identity;
use crate::model::Quotation;
use crate::model::managed_fields::{LAST_APPLIED, Manager};
use crate::model::path::{Id, Path, Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, ArenaVec, Value};
use crate::pipeline::resource_input::ResourceInput;
use crate::report::Diagnostic;
use crate::report::{MASKED, MASKED_AFTER, MASKED_BEFORE};
use crate::rules::{Intent, Selection, Selector, Versions, rewrite};

pub struct Masks<'a> {
    pub(super) arena: &'a Arena,
    pub(super) ty: Type<'a>,
    pub(super) diff: &'a DiffSecrets<'a>,
    secret: Option<SecretKind>,
    /// The entries of the `mask` rules that are for this resource.
    selectors: Vec<&'a Selector>,
    pub(super) managers: &'a [Manager<'a>],
    /// Every version of the object that was given.
    versions: ArenaVec<'a, Value<'a>>,
    /// The manifest and the previous one, if Flux may fill in their variables from a Secret.
    templates: Option<[Value<'a>; 2]>,
    /// SOPS encrypts the object, or a mask narrowly misses one of its fields.
    pub(super) hides_everything: bool,
    hidden_values: OnceCell<KnownValues>,
    /// The look-up is recorded for a session, so it is made once and not for each string.
    values_of_secrets: OnceCell<&'a KnownValues>,
    /// Several stages ask for the view of the same two versions.
    last_view: Cell<Option<([Value<'a>; 2], View<'a>)>>,
    /// Each message that is cleaned asks for this.
    is_empty: OnceCell<bool>,
}

/// Two versions of an object, of which all that differs is fit to be shown. Under the option
/// `objects` the rest is too.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub live: Value<'a>,
    pub next: Value<'a>,
    /// Whether either differs from the real one.
    pub has_masks: bool,
}

impl<'a> Masks<'a> {
    pub fn of_resource(diff: &'a DiffSecrets<'a>, input: &ResourceInput<'a>) -> Self {
        let (server, target) = (input.server(), &input.target);
        let mut masks = Self::new(
            diff,
            server.arena,
            server.ty,
            &target.id,
            &input.labelled_versions(),
        );
        masks.managers = server.managers;
        for version in [server.last_applied, target.previous, input.dry_run] {
            masks.add_version(version.unwrap_or_default());
        }
        let templates = [target.desired, target.previous.unwrap_or_default()];
        if flux::may_substitute_secrets(input.setup.config, input.applier.deployer)
            && templates.into_iter().any(flux::has_variables)
        {
            masks.templates = Some(templates);
        }
        masks
    }

    pub fn of_object(
        diff: &'a DiffSecrets<'a>,
        arena: &'a Arena,
        ty: Type<'a>,
        object: &Object<'a>,
    ) -> Self {
        let mut masks = Self::new(diff, arena, ty, &object.id, &[object.value]);
        masks.managers = object.managers(arena);
        mask_uses(&mut masks, &object.id, [object.value; 2]);
        masks
    }

    /// For an object of the cluster's state, which has no place in the report.
    pub fn of_value(
        diff: &'a DiffSecrets<'a>,
        arena: &'a Arena,
        ty: Type<'a>,
        id: &Identity<'a>,
        object: Value<'a>,
    ) -> Self {
        let mut masks = Self::new(diff, arena, ty, id, &[object]);
        mask_uses(&mut masks, id, [object; 2]);
        masks
    }

    /// Completes a message about this resource, and takes the masked values out of it.
    pub fn clean(&self, diagnostic: &mut Diagnostic, quotation: Option<&Quotation<'_>>) {
        *diagnostic = self.diff.cleaned(Some(self), diagnostic.clone(), quotation);
    }

    /// A rule may choose the resource by the labels of any of its `versions`.
    fn new(
        diff: &'a DiffSecrets<'a>,
        arena: &'a Arena,
        ty: Type<'a>,
        id: &Identity<'_>,
        versions: &[Value<'a>],
    ) -> Self {
        let rules = diff.rules_for(id, versions).into_iter();
        Self {
            arena,
            ty,
            diff,
            secret: SecretKind::of(id),
            selectors: rules.flat_map(|it| &it.rule.selectors).collect(),
            managers: &[],
            versions: ArenaVec::from_iter_in(versions.iter().copied(), arena),
            templates: None,
            hides_everything: versions.iter().copied().any(is_encrypted),
            hidden_values: OnceCell::new(),
            values_of_secrets: OnceCell::new(),
            last_view: Cell::new(None),
            is_empty: OnceCell::new(),
        }
    }

    fn add_version(&mut self, version: Value<'a>) {
        self.hides_everything |= is_encrypted(version);
        self.versions.push(version);
        self.last_view.set(None);
        self.is_empty.take();
    }

    /// Adds the masks that are for another object, which is to be shown beside this one.
    pub fn and(mut self, other: &Object<'a>) -> Self {
        let rules = self.diff.rules_for(&other.id, &[other.value]).into_iter();
        self.selectors
            .extend(rules.flat_map(|it| &it.rule.selectors));
        self.add_version(other.value);
        self
    }

    /// Adds what a pruned object's last manifest says about it.
    pub fn with_previous(mut self, manifest: Value<'a>, may_substitute: bool) -> Self {
        self.add_version(manifest);
        if may_substitute && flux::has_variables(manifest) {
            self.templates = Some([manifest; 2]);
        }
        self
    }

    pub(super) fn reveals_secrets(&self) -> bool {
        self.diff.settings.masks().is_none()
    }

    /// Whether the object has masks that depend on where a value stands.
    fn has_fixed_masks(&self) -> bool {
        self.secret.is_some()
            || self.hides_everything
            || !self.selectors.is_empty()
            || self.templates.is_some()
    }

    /// Whether no version of the object has anything to hide. This looks at all of each.
    pub fn is_empty(&self) -> bool {
        let look = || self.versions.iter().all(|it| self.alone(*it).same(*it));
        *self.is_empty.get_or_init(look)
    }

    pub fn view(&self, live: Value<'a>, next: Value<'a>) -> View<'a> {
        if let Some(([old_live, old_next], view)) = self.last_view.get()
            && old_live.same(live)
            && old_next.same(next)
        {
            return view;
        }
        let skips_unchanged = self.diff.settings.options.objects != Some(true);
        let masked_live = self.hide(live, next, MASKED_BEFORE, skips_unchanged, true);
        let masked_next = self.hide(next, live, MASKED_AFTER, skips_unchanged, true);
        let view = View {
            live: masked_live,
            next: masked_next,
            has_masks: !masked_live.same(live) || !masked_next.same(next),
        };
        self.last_view.set(Some(([live, next], view)));
        view
    }

    /// An object that is shown whole, with no other version beside it.
    pub fn alone(&self, object: Value<'a>) -> Value<'a> {
        self.hide(object, Value::Null, MASKED, false, true)
    }

    /// Keeps every later range in a manifest's text from giving away the length of a hidden value.
    /// Other credentials than a Secret's and a rule's are looked for only if one `is_shown`.
    pub fn conceal_lengths(&self, manifest: &Object<'a>, is_shown: impl FnOnce() -> bool) {
        if manifest.origin.is_text() && (self.has_fixed_masks() || is_shown()) {
            let masked = self.alone(manifest.value);
            conceal(&manifest.origin, &mut Vec::new(), manifest.value, masked);
        }
    }

    /// The values that are hidden in any version of the object.
    pub(super) fn hidden_values(&self) -> &KnownValues {
        self.hidden_values.get_or_init(|| {
            let mut values = KnownValues::default();
            for &version in &self.versions {
                let annotations = version
                    .at("metadata.annotations")
                    .without(self.arena, LAST_APPLIED);
                let version =
                    version.with_path(self.arena, "metadata.annotations", Some(annotations));
                let masked = self.hide(version, Value::Null, MASKED, false, false);
                values.add_hidden("", version, masked);
            }
            values
        })
    }

    /// A value that differs from the one in `other` becomes `changed`. Each kind of mask judges the
    /// real object, so that none can blind another.
    fn hide(
        &self,
        object: Value<'a>,
        other: Value<'a>,
        changed: &'static str,
        skips_unchanged: bool,
        looks_for_copies: bool,
    ) -> Value<'a> {
        if object.is_null() || self.reveals_secrets() {
            return object;
        }
        let (arena, hider) = (
            self.arena,
            Hider {
                arena: self.arena,
                changed,
            },
        );
        let of_object = || self.hidden_values();
        let walk = CredentialWalk {
            hider,
            of_secrets: &|| *self.values_of_secrets.get_or_init(|| self.diff.values()),
            of_object: looks_for_copies.then_some(&of_object),
            hides_copies: self.has_fixed_masks(),
            skips_unchanged,
        };
        let mut masked = match self.secret {
            Some(kind) => {
                let hidden = kind.hide(hider, object, other);
                // What is hidden already needs no search.
                let rest = object.map_entries(arena, |key, value| {
                    (!matches!(key, "data" | "stringData")).then_some(value)
                });
                let searched = walk.hide(self.ty, rest, Some(other));
                hidden.map_entries(arena, |key, value| match rest.get(key) {
                    Some(real) => Some(hider.overlay(real, value, searched.get(key)?)),
                    None => Some(value),
                })
            }
            None => walk.hide(self.ty, object, Some(other)),
        };

        let root = Versions::root(
            self.ty,
            if other.is_null() { object } else { other },
            object,
        );
        let mut hides_everything =
            self.hides_everything && self.secret != Some(SecretKind::BuiltIn);
        let mut hide_node = |path: &[Step<'a>], node: Versions<'a>| match path {
            [] => Some(hider.hide_object(node.next?, other)),
            _ => Some(hider.hide_values(node.next?, node.live)),
        };
        if !self.selectors.is_empty() {
            // A mask that fails cannot tell what it is for.
            let on_failure = |_, _| hides_everything = true;
            let selectors = self.selectors.iter().copied();
            let selection = Selection::start(
                arena,
                selectors,
                root,
                self.managers,
                Intent::Mask,
                on_failure,
            );
            let selected = rewrite(arena, &selection, root, &mut Vec::new(), &mut hide_node);
            masked = hider.overlay(object, selected.unwrap_or_default(), masked);
        }
        if let Some(templates) = self.templates {
            let cover = Substituted { arena, templates };
            let substituted = rewrite(arena, &cover, root, &mut Vec::new(), &mut hide_node);
            masked = hider.overlay(object, substituted.unwrap_or_default(), masked);
        }
        if hides_everything {
            masked = hider.overlay(object, hider.hide_object(object, other), masked);
        }
        masked
    }

    /// A path as it may be shown. It ends at the first mask or before a key that holds a value, and
    /// names no item by a masked key.
    pub fn visible(&self, view: View<'a>, path: &[Step<'a>]) -> Path<'a> {
        let mut ty = self.ty;
        let (mut in_live, mut in_next) = (Some(view.live), Some(view.next));
        let mut visible = Vec::with_capacity(path.len());
        for &step in path {
            if in_live.is_some_and(is_mask)
                || in_next.is_some_and(is_mask)
                || self.hides_key(&visible, step)
            {
                break;
            }
            in_live = in_live.and_then(|value| step.child(value, Side::Live));
            in_next = in_next.and_then(|value| step.child(value, Side::Next));
            let is_shown = |id| {
                let mut items = [in_live, in_next].into_iter().flatten();
                !view.has_masks || items.any(|item| shows_id(ty.id(self.arena, item), id))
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

    fn hides_key(&self, above: &[Step<'a>], step: Step<'a>) -> bool {
        let (Step::Field(key), false) = (step, self.reveals_secrets()) else {
            return false;
        };
        let is_label = matches!(above, [Step::Field("metadata"), _]);
        holds_a_value(key) || (self.secret.is_some() && !is_label && !is_valid_key(key))
    }
}

/// Tells a manifest's text where the values are that `masked` hides.
fn conceal<'a>(origin: &Origin<'a>, path: &mut Path<'a>, real: Value<'a>, masked: Value<'a>) {
    if masked.same(real) {
        return;
    }
    if masked.as_str().is_some() {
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

/// Whether the identity of a masked item still holds all of the real one.
fn shows_id<'a>(shown: Id<'a>, real: Id<'a>) -> bool {
    let (Id::Key(shown), Id::Key(real)) = (shown, real) else {
        return shown == real;
    };
    let mut key_fields = real.entries().iter();
    key_fields.all(|(name, value)| shown.get(name) == Some(*value))
}
