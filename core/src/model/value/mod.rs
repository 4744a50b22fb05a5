//! An immutable JSON tree in an arena. Strings borrow from the input, and an edit shares all that it leaves alone.

mod arena;
mod build;
mod convert;
mod edit;
mod index;
pub mod json;
mod key;

use std::cmp::Ordering;

pub use self::arena::Arena;
pub use self::build::{Rebuild, into_map, sorted_map};
pub use self::edit::Editor;
pub use self::index::KeyIndex;
pub use self::key::{key_order, same_text};

pub type ArenaVec<'a, T> = bumpalo::collections::Vec<'a, T>;
pub type Entry<'a> = (&'a str, Value<'a>);

#[derive(Debug, Clone, Copy, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Finite, and never a whole number that fits `Int`.
    Float(f64),
    Str(&'a str),
    List(&'a [Value<'a>]),
    /// Sorted by key, with no key twice.
    Map(&'a [Entry<'a>]),
}

impl<'a> Value<'a> {
    pub const EMPTY_MAP: Value<'static> = Value::Map(&[]);

    /// A number as it comes back from a trip through Go's JSON, where `1.0` is `1`. JSON has no NaN or infinity.
    pub fn number(number: f64) -> Option<Self> {
        let whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        number.is_finite().then_some(if whole {
            Self::Int(number as i64)
        } else {
            Self::Float(number)
        })
    }

    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        let entries = self.entries();
        if entries.len() <= 16 {
            return entries
                .iter()
                .find(|(name, _)| same_text(name, key))
                .map(|entry| entry.1);
        }
        let at = entries
            .binary_search_by(|(name, _)| key_order(name, key))
            .ok()?;
        entries.get(at).map(|entry| entry.1)
    }

    /// The value of a key, or null.
    #[inline]
    pub fn field(self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// The value at a dotted path, or null.
    pub fn at(self, path: &str) -> Self {
        match split_path(path) {
            (key, Some(rest)) => self.field(key).at(rest),
            (key, None) => self.field(key),
        }
    }

    pub fn as_str(self) -> Option<&'a str> {
        if let Self::Str(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_int(self) -> Option<i64> {
        if let Self::Int(number) = self {
            Some(number)
        } else {
            None
        }
    }

    /// The string, or nothing for any other value.
    pub fn text(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    /// The items, or none for any other value.
    pub fn items(self) -> &'a [Value<'a>] {
        if let Self::List(items) = self {
            items
        } else {
            &[]
        }
    }

    /// The entries, or none for any other value.
    #[inline]
    pub fn entries(self) -> &'a [Entry<'a>] {
        if let Self::Map(entries) = self {
            entries
        } else {
            &[]
        }
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_map(self) -> bool {
        matches!(self, Self::Map(_))
    }

    pub fn is_list(self) -> bool {
        matches!(self, Self::List(_))
    }

    /// Whether Go's `omitempty` would leave it out.
    pub fn is_zero(self) -> bool {
        matches!(
            self,
            Self::Null
                | Self::Bool(false)
                | Self::Int(0)
                | Self::Str("")
                | Self::List([])
                | Self::Map([])
        )
    }

    /// A quick proof of equality: equal scalars, or one and the same container.
    #[inline]
    pub fn same(self, other: Value<'_>) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a == b,
            (Value::Str(a), Value::Str(b)) => same_text(a, b),
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && (a.is_empty() || std::ptr::addr_eq(a, b))
            }
            (Value::Map(a), Value::Map(b)) => {
                a.len() == b.len() && (a.is_empty() || std::ptr::addr_eq(a, b))
            }
            _ => false,
        }
    }

    /// The kind of value, for messages, which never quote a value: it may be a secret.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) => "a number",
            Self::Str(_) => "a string",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
        }
    }

    fn rank(self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Int(_) => 2,
            Self::Float(_) => 3,
            Self::Str(_) => 4,
            Self::List(_) => 5,
            Self::Map(_) => 6,
        }
    }
}

#[inline]
pub fn split_path(path: &str) -> (&str, Option<&str>) {
    let dot = path.bytes().position(|byte| byte == b'.');
    dot.and_then(|dot| Some((path.get(..dot)?, path.get(dot + 1..))))
        .unwrap_or((path, None))
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.same(*other)
            || match (self, other) {
                (Self::List(a), Self::List(b)) => a == b,
                (Self::Map(a), Self::Map(b)) => {
                    a.len() == b.len()
                        && a.iter()
                            .zip(*b)
                            .all(|(a, b)| same_text(a.0, b.0) && a.1 == b.1)
                }
                _ => false,
            }
    }
}

impl Eq for Value<'_> {}

/// An arbitrary total order, for finding equal values by sorting.
impl Ord for Value<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Str(a), Self::Str(b)) => key_order(a, b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Map(a), Self::Map(b)) => {
                let mut orders = a
                    .iter()
                    .zip(*b)
                    .map(|(a, b)| key_order(a.0, b.0).then_with(|| a.1.cmp(&b.1)));
                orders
                    .find(|order| order.is_ne())
                    .unwrap_or(a.len().cmp(&b.len()))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Every key of two maps in order, with its value on each side.
pub fn zip<'a>(left: Value<'a>, right: Value<'a>) -> Zip<'a> {
    Zip {
        left: left.entries(),
        right: right.entries(),
    }
}

pub struct Zip<'a> {
    left: &'a [Entry<'a>],
    right: &'a [Entry<'a>],
}

impl<'a> Iterator for Zip<'a> {
    type Item = (&'a str, Option<Value<'a>>, Option<Value<'a>>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let order = match (self.left.first(), self.right.first()) {
            (Some(left), Some(right)) if same_text(left.0, right.0) => Ordering::Equal,
            (Some(left), Some(right)) => key_order(left.0, right.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let left = if order.is_le() {
            self.left.split_off_first()
        } else {
            None
        };
        let right = if order.is_ge() {
            self.right.split_off_first()
        } else {
            None
        };
        Some((
            left.or(right)?.0,
            left.map(|entry| entry.1),
            right.map(|entry| entry.1),
        ))
    }
}
