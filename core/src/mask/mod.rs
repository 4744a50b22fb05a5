//! Hiding secret values. This comes last, after the real values were compared. A mask shows neither length nor
//! hash, only whether the value changed.

mod scrub;
mod secret;

pub use self::scrub::Scrubber;
use crate::ownership::Manager;
use crate::path::{Id, Path, Side, Step};
use crate::read::Identity;
use crate::schema::Type;
use crate::select::{CompiledRule, Node, Reach, Selection, Selector, rewrite};
use crate::value::{Arena, Value};

pub const MASKED: &str = "(masked)";
const MASKED_BEFORE: &str = "(masked: before)";
const MASKED_AFTER: &str = "(masked: after)";
pub const MASKS: [&str; 3] = [MASKED, MASKED_BEFORE, MASKED_AFTER];

/// What is to be masked in one resource.
pub struct Masks<'a> {
    arena: &'a Arena,
    ty: Type<'a>,
    secret: Option<secret::Extent>,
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
    /// `rules` is `None` where secrets are to be revealed.
    pub fn new(
        arena: &'a Arena,
        ty: Type<'a>,
        rules: Option<&'a [CompiledRule]>,
        (id, versions): (&Identity<'_>, &[Value<'_>]),
        managers: &'a [Manager<'a>],
    ) -> Self {
        let matching = rules
            .unwrap_or_default()
            .iter()
            .filter(|rule| rule.scope.matches(id, versions));
        let selectors = matching.flat_map(|rule| &rule.selectors).collect();
        Self {
            arena,
            ty,
            secret: rules.and(secret::Extent::of(id)),
            selectors,
            managers,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.secret.is_none() && self.selectors.is_empty()
    }

    pub fn view(&self, live: Value<'a>, next: Value<'a>) -> View<'a> {
        View {
            live: self.apply(live, next, MASKED_BEFORE, &mut |_| {}),
            next: self.apply(next, live, MASKED_AFTER, &mut |_| {}),
        }
    }

    pub fn alone(&self, object: Value<'a>) -> Value<'a> {
        self.apply(object, object, MASKED, &mut |_| {})
    }

    /// Whether masking would hide anything in an object.
    pub fn touches(&self, object: Value<'a>) -> bool {
        let mut touched = false;
        self.apply(object, object, MASKED, &mut |_| touched = true);
        touched
    }

    /// Teaches a scrubber every value that is masked in an object.
    pub fn collect(&self, object: Value<'a>, scrubber: &mut Scrubber) {
        self.apply(object, object, MASKED, &mut |value| scrubber.learn(value));
    }

    fn apply(
        &self,
        object: Value<'a>,
        other: Value<'a>,
        changed: &'a str,
        seen: &mut dyn FnMut(Value<'a>),
    ) -> Value<'a> {
        if self.is_empty() {
            return object;
        }
        let mut hider = Hider {
            arena: self.arena,
            changed,
            seen,
        };
        let mut masked = object;
        if !self.selectors.is_empty() {
            let (root, mut failed) = (
                Node::root(
                    self.ty,
                    if other.is_null() { object } else { other },
                    object,
                ),
                false,
            );
            let selectors = self.selectors.iter().copied();
            let selection = Selection::start(
                self.arena,
                selectors,
                root,
                self.managers,
                (Reach::Wide, false),
                |_, _| failed = true,
            );
            let mut hide = |path: &[Step<'a>], node: Node<'a>| {
                Some(hider.hide_within(node.next?, node.live, path.is_empty()))
            };
            masked = rewrite(self.arena, &selection, root, &mut Vec::new(), &mut hide)
                .unwrap_or_default();
            // A mask that cannot tell what it is for hides all but the metadata.
            if failed {
                masked = hider.hide_within(object, Some(other), true).with(
                    self.arena,
                    "metadata",
                    masked.field("metadata"),
                );
            }
            masked = secret::hide_copies(&mut hider, masked, other, &[]);
        }
        self.secret.map_or(masked, |extent| {
            extent.hide(&mut hider, (object, masked), other)
        })
    }

    /// A path as it may be shown: ending at the mask that it runs into, and naming no item by a masked key.
    pub fn visible(&self, view: View<'a>, path: &[Step<'a>]) -> Path<'a> {
        if self.is_empty() {
            return path.to_vec();
        }
        let (mut ty, mut nodes, mut visible) =
            (self.ty, [Some(view.live), Some(view.next)], Vec::new());
        for &step in path {
            if nodes.into_iter().flatten().any(is_mask) {
                break;
            }
            let [live, next] = nodes;
            nodes = [
                live.and_then(|live| step.child(live, Side::Live)),
                next.and_then(|next| step.child(next, Side::Next)),
            ];
            let shows = |id| {
                nodes
                    .into_iter()
                    .flatten()
                    .any(|item| match (id, ty.id(self.arena, item)) {
                        (Id::Key(key), Id::Key(shown)) => key
                            .entries()
                            .iter()
                            .all(|(name, value)| shown.get(name) == Some(*value)),
                        (id, shown) => id == shown,
                    })
            };
            visible.push(match step {
                Step::Item { id, live, next } if !self.selectors.is_empty() && !shows(id) => {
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
    matches!(value, Value::Str(MASKED | MASKED_BEFORE | MASKED_AFTER))
}

struct Hider<'s, 'a> {
    arena: &'a Arena,
    changed: &'a str,
    seen: &'s mut dyn FnMut(Value<'a>),
}

impl<'a> Hider<'_, 'a> {
    fn hide(&mut self, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        (self.seen)(value);
        Value::Str(if other.is_some_and(|other| other != value) {
            self.changed
        } else {
            MASKED
        })
    }

    /// A map keeps its keys, so that the report can say which of them changed. The root keeps what names it.
    fn hide_within(
        &mut self,
        value: Value<'a>,
        other: Option<Value<'a>>,
        is_root: bool,
    ) -> Value<'a> {
        if !value.is_map() {
            return self.hide(value, other);
        }
        value.map_entries(self.arena, |key, child| {
            let names_it = is_root && matches!(key, "apiVersion" | "kind" | "metadata");
            Some(if names_it {
                child
            } else {
                self.hide(child, other.and_then(|other| other.get(key)))
            })
        })
    }
}
