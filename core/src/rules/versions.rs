//! One node in two versions of an object, and the trait for what selects such nodes.

use crate::model::align::{Aligned, align};
use crate::model::path::{Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Rebuild, Value, zip};

/// One node in the live object and in the next version of the object. Either may lack the node.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub ty: Type<'a>,
    pub live: Option<Value<'a>>,
    pub next: Option<Value<'a>>,
}

impl<'a> Versions<'a> {
    pub fn root(ty: Type<'a>, live: Value<'a>, next: Value<'a>) -> Self {
        Self {
            ty,
            live: Some(live),
            next: Some(next),
        }
    }

    /// The value on one side, or null where that side has none.
    pub fn on(&self, side: Side) -> Value<'a> {
        let value = match side {
            Side::Live => self.live,
            Side::Next => self.next,
        };
        value.unwrap_or(Value::Null)
    }

    /// Whether both versions hold one and the same value, so that nothing below can differ.
    pub fn is_shared(&self) -> bool {
        matches!((self.live, self.next), (Some(live), Some(next)) if live.same(next))
    }

    /// Whether both versions have a map or a list here.
    pub fn both_are_containers(&self) -> bool {
        let is_container = |value: Value<'a>| value.is_map() || value.is_list();
        self.live.is_some_and(is_container) && self.next.is_some_and(is_container)
    }

    /// Builds the next version of a map again from what `change` gives for each key.
    pub(super) fn rebuild_map(
        &self,
        arena: &'a Arena,
        mut change: impl FnMut(Step<'a>, Self) -> Option<Value<'a>>,
    ) -> Value<'a> {
        let mut map = Rebuild::new(arena, self.on(Side::Next).entries());
        for (key, live, next) in zip(self.on(Side::Live), self.on(Side::Next)) {
            let child = Self {
                ty: self.ty.field(key),
                live,
                next,
            };
            if let Some(value) = change(Step::Field(key), child) {
                map.push((key, value));
            }
        }
        Value::map(map.finish())
    }

    pub(super) fn items(&self, arena: &'a Arena) -> Vec<Aligned<'a>> {
        align(
            arena,
            self.ty,
            self.on(Side::Live).items(),
            self.on(Side::Next).items(),
        )
    }

    pub(super) fn item(&self, item: &Aligned<'a>) -> Self {
        Self {
            ty: self.ty.item(),
            live: item.live,
            next: item.next,
        }
    }
}

/// Something that covers some nodes of an object, such as the fields that rules select. It is
/// carried down the object, and at each node it knows only about that node and what is below it.
pub trait Cover<'a>: Sized {
    /// The reason for which a node is covered.
    type Why;

    /// The cover for a child, or `None` where nothing in the child can be covered.
    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self>;

    /// Why the whole of this node is covered, if it is.
    fn covers(&self, node: &Versions<'a>) -> Option<Self::Why>;

    /// The cover for the JSON or YAML that this node, a string, may hold.
    fn inside_string(&self) -> Option<Self> {
        None
    }

    /// Two items of a list without keys may have been matched only by their position. This says
    /// whether the cover selects one of them by its content and not the other.
    fn tells_apart(&self, _step: Step<'a>, _live: Value<'a>, _next: Value<'a>) -> bool {
        false
    }
}
