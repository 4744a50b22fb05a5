//! A node of an object that knows its way back to the root. Its path is spelt only when an effect
//! names it.

use crate::model::path::{Side, Step, format_path};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::{Effect, EffectCode};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    arena: &'a Arena,
    /// This is null where the object has no such node.
    pub value: Value<'a>,
    origin: Origin<'a>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Root(Type<'a>),
    Field(&'a Cursor<'a>, &'a str),
    Item(&'a Cursor<'a>, usize),
}

impl<'a> Cursor<'a> {
    pub fn root(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Self {
        Self {
            arena,
            value,
            origin: Origin::Root(ty),
        }
    }

    pub fn field(self, name: &'a str) -> Self {
        Self {
            value: self.value.field(name),
            origin: Origin::Field(self.arena.alloc(self), name),
            ..self
        }
    }

    /// The node at a dotted path.
    pub fn at(self, path: &'a str) -> Self {
        path.split('.').fold(self, Self::field)
    }

    /// The items of the list at a dotted path.
    pub fn each(self, path: &'a str) -> Vec<Self> {
        let items = self.value.at(path).items();
        if items.is_empty() {
            return Vec::new();
        }
        let list = &*self.arena.alloc(self.at(path));
        let mut cursors = Vec::with_capacity(items.len());
        for (index, &value) in items.iter().enumerate() {
            cursors.push(Self {
                value,
                origin: Origin::Item(list, index),
                ..self
            });
        }
        cursors
    }

    pub fn text(self, path: &str) -> &'a str {
        self.value.at(path).text()
    }

    /// The path, as a change's is spelt.
    pub fn path(self) -> String {
        let mut steps = Vec::new();
        self.push_steps(&mut steps);
        format_path(&steps, Side::Next)
    }

    /// An effect that comes from this node.
    pub fn effect(self, code: EffectCode, message: impl Into<String>) -> Effect {
        Effect {
            path: Some(self.path()),
            ..Effect::new(code, message)
        }
    }

    /// Returns the type of this node.
    fn push_steps(self, steps: &mut Vec<Step<'a>>) -> Type<'a> {
        let (parent, step) = match self.origin {
            Origin::Root(ty) => return ty,
            Origin::Field(parent, name) => (parent.push_steps(steps), Step::Field(name)),
            Origin::Item(list, index) => {
                let ty = list.push_steps(steps);
                let id = ty.id(self.arena, self.value);
                (ty, Step::item(id, index))
            }
        };
        steps.push(step);
        parent.child(step)
    }
}
