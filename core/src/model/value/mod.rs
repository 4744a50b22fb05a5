//! An immutable JSON tree in an arena. Strings borrow from the input, and an edited value shares
//! with the original all that the edit left alone.

mod arena;
mod build;
mod compact_json;
mod convert;
mod edit;
mod index;
pub mod json;
mod json_check;
mod key;
mod map;
mod order;
mod place;
mod size;
mod zip;

pub use self::arena::{Arena, KeyedList};
pub use self::build::{Rebuild, into_map, sorted_map};
pub use self::compact_json::is_json_of;
pub use self::edit::Editor;
pub use self::index::KeyIndex;
pub use self::key::{key_order, same_text};
pub use self::map::Map;
pub use self::place::Place;
pub use self::size::Size;
pub use self::zip::zip;

/// Up to this many entries, scanning a map is quicker than a binary search.
pub const MAX_SCANNED_ENTRIES: usize = 16;

pub type ArenaVec<'a, T> = bumpalo::collections::Vec<'a, T>;
pub type Entry<'a> = (&'a str, Value<'a>);

/// The tag takes a whole word, so that a value is copied in whole words.
#[derive(Debug, Clone, Copy, Default)]
#[repr(usize)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Finite, and never a whole number that fits `Int`.
    Float(f64),
    Str(&'a str),
    List(&'a [Value<'a>]),
    Map(Map<'a>),
    /// A value of any type that only the server will know, such as an address that it allocates.
    /// No input has one. It equals itself, so a prediction that keeps it shows no change.
    Unknown,
}

impl<'a> Value<'a> {
    pub const EMPTY_MAP: Value<'static> = Value::Map(Map::EMPTY);

    /// A number as it comes back from a trip through Go's JSON, where `1.0` is `1`. It is `None`
    /// for NaN and the infinities, which JSON lacks.
    pub fn number(number: f64) -> Option<Self> {
        if !number.is_finite() {
            None
        } else if number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
            Some(Self::Int(number as i64))
        } else {
            Some(Self::Float(number))
        }
    }

    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        find(self.as_map(), key).copied()
    }

    /// The value of a key, or null.
    #[inline]
    pub fn field(self, key: &str) -> Self {
        *find(self.as_map(), key).unwrap_or(&Self::Null)
    }

    /// The value at a dotted path, or null.
    #[inline]
    pub fn at(self, path: &str) -> Self {
        *find_path(self.as_map(), path).unwrap_or(&Self::Null)
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    /// The string, or the empty string for any other value.
    pub fn text(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    /// The items, or none for any other value.
    pub fn items(self) -> &'a [Value<'a>] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The entries, or none for any other value.
    #[inline]
    pub fn entries(self) -> &'a [Entry<'a>] {
        self.as_map().entries()
    }

    #[inline]
    fn as_map(self) -> Map<'a> {
        match self {
            Self::Map(map) => map,
            _ => Map::EMPTY,
        }
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Unknown)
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
            Self::Null | Self::Bool(false) | Self::Int(0) | Self::Str("") | Self::List([])
        ) || self.is_empty_map()
    }

    #[inline]
    pub fn is_empty_map(self) -> bool {
        matches!(self, Self::Map(map) if map.is_empty())
    }

    /// A quick proof of equality: they are equal scalars, or one and the same map or list. Two
    /// copies of a map are equal but not the same.
    #[inline]
    pub fn same(self, other: Value<'_>) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) | (Value::Unknown, Value::Unknown) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a == b,
            (Value::Str(a), Value::Str(b)) => same_text(a, b),
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && (a.is_empty() || std::ptr::addr_eq(a, b))
            }
            (Value::Map(a), Value::Map(b)) => a.same(b),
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
            Self::Unknown => "an unknown value",
        }
    }
}

/// A value is too large for registers, so the search takes and gives references.
#[inline(never)]
fn find<'a>(map: Map<'a>, key: &str) -> Option<&'a Value<'a>> {
    let entries = match map.entries_at_hand() {
        Some(entries) if entries.len() <= MAX_SCANNED_ENTRIES => entries,
        _ => return search(map, key),
    };
    let entry = entries.iter().find(|(name, _)| same_text(name, key));
    entry.map(|(_, value)| value)
}

#[cold]
#[inline(never)]
fn search<'a>(map: Map<'a>, key: &str) -> Option<&'a Value<'a>> {
    let entries = map.entries();
    let position = entries.binary_search_by(|(name, _)| key_order(name, key));
    entries.get(position.ok()?).map(|(_, value)| value)
}

#[inline(never)]
fn find_path<'a>(mut map: Map<'a>, mut path: &str) -> Option<&'a Value<'a>> {
    while !map.is_empty() {
        match split_path(path) {
            (key, Some(rest)) => (map, path) = (find(map, key)?.as_map(), rest),
            (key, None) => return find(map, key),
        }
    }
    None
}

/// The first key of a dotted path, and the rest of the path if there is any.
#[inline]
pub fn split_path(path: &str) -> (&str, Option<&str>) {
    // Paths are short, so a plain loop beats the search that `split_once` would set up.
    match path.bytes().position(|byte| byte == b'.') {
        Some(dot) => (path.split_at(dot).0, path.get(dot + 1..)),
        None => (path, None),
    }
}
