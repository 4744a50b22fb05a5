//! A node of an object, with a link to its parent. Its field path is formatted only when an effect or
//! a denial needs it.

use crate::model::path::{Path, Side, Step, format_path};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value, split_path};
use crate::report::{Effect, EffectCode};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    arena: &'a Arena,
    /// This is null where the object has no such node.
    pub value: Value<'a>,
    parent: Parent<'a>,
}

#[derive(Clone, Copy)]
enum Parent<'a> {
    Root(Type<'a>),
    Field(&'a Node<'a>, &'a str),
    Item(&'a Node<'a>, usize),
}

impl<'a> Node<'a> {
    pub fn root(arena: &'a Arena, ty: Type<'a>, value: Value<'a>) -> Self {
        Self {
            arena,
            value,
            parent: Parent::Root(ty),
        }
    }

    pub fn field(self, name: &'a str) -> Self {
        Self {
            value: self.value.field(name),
            parent: Parent::Field(self.arena.alloc(self), name),
            ..self
        }
    }

    /// The node at a dotted path.
    pub fn at(self, path: &'a str) -> Self {
        match split_path(path) {
            (name, Some(rest)) => self.field(name).at(rest),
            (name, None) => self.field(name),
        }
    }

    /// The items of the list at a dotted path.
    pub fn each(self, path: &'a str) -> Vec<Self> {
        let items = self.value.at(path).items();
        if items.is_empty() {
            return Vec::new();
        }
        let list = &*self.arena.alloc(self.at(path));
        let mut nodes = Vec::with_capacity(items.len());
        for (index, &value) in items.iter().enumerate() {
            nodes.push(Self {
                value,
                parent: Parent::Item(list, index),
                ..self
            });
        }
        nodes
    }

    pub fn text(self, path: &str) -> &'a str {
        self.value.at(path).text()
    }

    /// The field path, in the format of `Change::path`.
    pub fn path(self) -> String {
        format_path(&self.steps(), Side::Next)
    }

    pub fn steps(self) -> Path<'a> {
        let mut steps = Vec::new();
        self.push_steps(&mut steps);
        steps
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
        let (parent, step) = match self.parent {
            Parent::Root(ty) => return ty,
            Parent::Field(parent, name) => (parent.push_steps(steps), Step::Field(name)),
            Parent::Item(list, index) => {
                let ty = list.push_steps(steps);
                let id = ty.id(self.arena, self.value);
                (ty, Step::item(id, index))
            }
        };
        steps.push(step);
        parent.child(step)
    }
}
