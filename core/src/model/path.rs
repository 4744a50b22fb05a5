//! Where a node lies in two versions of an object, and the two ways of writing that down.

use std::fmt::Write;

use crate::model::value::Value;

/// What tells a list item from its neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Id<'a> {
    /// Its key fields, as a map.
    Key(Value<'a>),
    /// Itself, in a set.
    Member(Value<'a>),
    /// Only its place.
    Position,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step<'a> {
    Field(&'a str),
    /// A list item, with its index in the live object and in the next version of it.
    Item {
        id: Id<'a>,
        live: Option<usize>,
        next: Option<usize>,
    },
}

pub type Path<'a> = Vec<Step<'a>>;

/// One of the two versions that a path runs through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Live,
    Next,
}

impl<'a> Step<'a> {
    /// An item of a walk over a single object.
    pub fn item(id: Id<'a>, index: usize) -> Self {
        Self::Item {
            id,
            live: Some(index),
            next: Some(index),
        }
    }

    pub fn index(self, side: Side) -> Option<usize> {
        match (self, side) {
            (Self::Field(_), _) => None,
            (Self::Item { live, .. }, Side::Live) => live,
            (Self::Item { next, .. }, Side::Next) => next,
        }
    }

    /// The child of a value that is known to be one of the two versions.
    pub fn child<'v>(self, value: Value<'v>, side: Side) -> Option<Value<'v>> {
        match self {
            Self::Field(name) => value.get(name),
            item => value.items().get(item.index(side)?).copied(),
        }
    }
}

/// The node at a path in one of the two versions.
pub fn follow<'v>(value: Value<'v>, path: &[Step<'_>], side: Side) -> Option<Value<'v>> {
    path.iter()
        .try_fold(value, |value, step| step.child(value, side))
}

/// RFC 6901.
pub fn pointer(path: &[Step<'_>], side: Side) -> String {
    let mut out = String::with_capacity(64);
    for step in path {
        out.push('/');
        match step {
            Step::Field(name) if name.contains(['~', '/']) => {
                out.push_str(&name.replace('~', "~0").replace('/', "~1"))
            }
            Step::Field(name) => out.push_str(name),
            item => _ = write!(out, "{}", item.index(side).unwrap_or_default()),
        }
    }
    out
}

/// The tokens of an RFC 6901 pointer. `None` if it is not one.
pub fn pointer_tokens(pointer: &str) -> Option<Vec<String>> {
    Some(
        pointer
            .strip_prefix('/')?
            .split('/')
            .map(|token| token.replace("~1", "/").replace("~0", "~"))
            .collect(),
    )
}

/// As the server spells a conflict: `.spec.ports[port=80,protocol="TCP"].name`.
pub fn spell(path: &[Step<'_>], side: Side) -> String {
    let mut out = String::with_capacity(64);
    for step in path {
        match *step {
            Step::Field(name) => out.extend([".", name]),
            Step::Item {
                id: Id::Key(key), ..
            } => {
                out.push('[');
                for (at, (name, value)) in key.entries().iter().enumerate() {
                    out.extend([if at > 0 { "," } else { "" }, name, "=", &value.to_text()]);
                }
                out.push(']');
            }
            Step::Item {
                id: Id::Member(value),
                ..
            } => out.extend(["[=", &value.to_text(), "]"]),
            item => _ = write!(out, "[{}]", item.index(side).unwrap_or_default()),
        }
    }
    out
}
