//! The path of a node in two versions of an object, and its two formats: JSON pointer and field
//! path.

use std::fmt::Write;

use crate::model::value::{Arena, Value};

/// What tells a list item from its neighbours. With [`Step`], this mirrors `PathElement` in
/// structured-merge-diff's `fieldpath`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Id<'a> {
    /// Its key fields as a map, in a list of the type `map`.
    Key(Value<'a>),
    /// Its own value, in a list of the type `set`.
    Member(Value<'a>),
    /// Only its index, in an atomic list.
    Position,
}

impl<'a> Id<'a> {
    /// Writes the key fields into part of an item, so that it still says which item it is.
    pub fn restore_key(self, arena: &'a Arena, mut item: Value<'a>) -> Value<'a> {
        if let Self::Key(key) = self {
            for &(name, value) in key.entries() {
                item = item.with(arena, name, value);
            }
        }
        item
    }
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
    /// The object as it is in the cluster.
    Live,
    /// The object as it will be: a prediction, or a manifest on its way to one.
    Next,
}

impl<'a> Step<'a> {
    /// A step to an item, for a walk over a single version of an object.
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

/// The outermost list on a path whose items have no keys.
pub fn atomic_list_around<'p, 'a>(path: &'p [Step<'a>]) -> Option<&'p [Step<'a>]> {
    let is_unkeyed = |step: &Step<'a>| {
        matches!(
            step,
            Step::Item {
                id: Id::Position,
                ..
            }
        )
    };
    path.get(..path.iter().position(is_unkeyed)?)
}

/// The path as a JSON pointer (RFC 6901) into one of the two versions.
pub fn pointer(path: &[Step<'_>], side: Side) -> String {
    let mut text = String::with_capacity(64);
    for step in path {
        text.push('/');
        match step {
            Step::Field(name) if name.contains(['~', '/']) => {
                text.push_str(&name.replace('~', "~0").replace('/', "~1"));
            }
            Step::Field(name) => text.push_str(name),
            Step::Item { .. } => push_index(&mut text, *step, side),
        }
    }
    text
}

/// The tokens of a JSON pointer, or `None` if it does not start with a slash.
pub fn pointer_tokens(pointer: &str) -> Option<Vec<String>> {
    let tokens = pointer.strip_prefix('/')?.split('/');
    Some(
        tokens
            .map(|token| token.replace("~1", "/").replace("~0", "~"))
            .collect(),
    )
}

/// The path as the server formats it in a conflict: `.spec.ports[port=80,protocol="TCP"].name`.
/// This mirrors `Path.String` in structured-merge-diff's `fieldpath`, except where a rule would
/// take a `*` for a wildcard: such a key is written `["*"]`, and such a value `[name=="*"]`.
pub fn format_path(path: &[Step<'_>], side: Side) -> String {
    write_path(path, side, |key| key.contains('*'))
}

pub(super) fn write_path(
    path: &[Step<'_>],
    side: Side,
    needs_quotes: impl Fn(&str) -> bool,
) -> String {
    let mut text = String::with_capacity(64);
    for &step in path {
        let id = match step {
            Step::Field(name) if needs_quotes(name) => {
                let opening = if text.is_empty() { ".[" } else { "[" };
                text.extend([opening, &Value::Str(name).to_text(), "]"]);
                continue;
            }
            Step::Field(name) => {
                text.extend([".", name]);
                continue;
            }
            Step::Item { id, .. } => id,
        };
        text.push('[');
        match id {
            Id::Key(key) => {
                for (position, (name, value)) in key.entries().iter().enumerate() {
                    if position > 0 {
                        text.push(',');
                    }
                    text.push_str(name);
                    push_equals(&mut text, *value);
                }
            }
            Id::Member(value) => push_equals(&mut text, value),
            Id::Position => push_index(&mut text, step, side),
        }
        text.push(']');
    }
    text
}

fn push_equals(text: &mut String, value: Value<'_>) {
    let sign = if value.text().contains('*') {
        "=="
    } else {
        "="
    };
    text.extend([sign, &value.to_text()]);
}

/// An item that this side lacks is written as `-`, which in a JSON pointer is an item that does not
/// exist. Any number would name some other item.
fn push_index(text: &mut String, item: Step<'_>, side: Side) {
    match item.index(side) {
        // Writing to a string cannot fail.
        Some(index) => _ = write!(text, "{index}"),
        None => text.push('-'),
    }
}
