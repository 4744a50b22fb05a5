//! A value as a flat list of tokens. A tape owns its text, so the host's runtime can go on while
//! the core works, and a prediction can outlive its arena.

use crate::model::value::Value;
use crate::report::ALLOCATED;

// A token is a tag in its low bits and a size above them. `npm/src/tape.ts` writes them too.
pub(super) const TAG_BITS: u32 = 3;
pub(super) const NULL: u32 = 0;
/// Its size is 1 for true.
pub(super) const BOOLEAN: u32 = 1;
/// This and the next two stand for the next bytes of the text, as many as their size.
pub(super) const INTEGER: u32 = 2;
pub(super) const FLOAT: u32 = 3;
pub(super) const STRING: u32 = 4;
/// Its size is the number of items that follow.
pub(super) const LIST: u32 = 5;
/// Its size is the number of entries that follow, each as a string and a value.
pub(super) const MAP: u32 = 6;
/// Stands for a size that does not fit, and makes the tape unreadable.
const TOO_LARGE: u32 = 7;

/// One value, written in document order.
#[derive(Clone, Default, PartialEq)]
pub struct Tape {
    pub(crate) tokens: Vec<u32>,
    /// The strings and the numbers, end to end.
    pub(crate) text: String,
}

/// The content may be a Secret, so only its size is printed.
impl std::fmt::Debug for Tape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tape")
            .field("tokens", &self.tokens.len())
            .field("bytes", &self.text.len())
            .finish()
    }
}

impl Tape {
    /// A tape with room for a typical object.
    pub fn new() -> Self {
        Self::from_parts(Vec::with_capacity(1024), String::with_capacity(8192))
    }

    /// A tape that the host has written. It is checked when it is read.
    pub fn from_parts(tokens: Vec<u32>, text: String) -> Self {
        Self { tokens, text }
    }

    /// A copy of a value, with no spare room.
    pub(crate) fn of(value: Value<'_>) -> Self {
        let mut tape = Self::new();
        tape.value(value);
        tape.clone()
    }

    fn value(&mut self, value: Value<'_>) {
        match value {
            Value::Null => self.null(),
            Value::Bool(flag) => self.bool(flag),
            Value::Int(number) => self.int(number),
            Value::Float(number) => self.float(number),
            Value::Str(text) => self.string(text),
            Value::Unknown => self.string(ALLOCATED),
            Value::List(items) => {
                self.list(items.len());
                items.iter().for_each(|item| self.value(*item));
            }
            Value::Map(map) => {
                let entries = map.entries();
                self.map(entries.len());
                for &(key, child) in entries {
                    self.string(key);
                    self.value(child);
                }
            }
        }
    }

    #[inline]
    fn token(&mut self, tag: u32, size: usize) {
        let fits = size < 1 << (u32::BITS - TAG_BITS);
        self.tokens.push(match fits {
            true => (size as u32) << TAG_BITS | tag,
            false => TOO_LARGE,
        });
    }

    #[inline]
    fn text(&mut self, tag: u32, text: &str) {
        self.text.push_str(text);
        self.token(tag, text.len());
    }

    #[inline]
    pub fn null(&mut self) {
        self.token(NULL, 0);
    }

    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.token(BOOLEAN, value.into());
    }

    pub fn int(&mut self, value: i64) {
        self.text(INTEGER, itoa::Buffer::new().format(value));
    }

    /// NaN and the infinities are refused when the tape is read.
    pub fn float(&mut self, value: f64) {
        self.text(FLOAT, &value.to_string());
    }

    #[inline]
    pub fn string(&mut self, value: &str) {
        self.text(STRING, value);
    }

    /// Starts a list, whose `len` items follow.
    #[inline]
    pub fn list(&mut self, len: usize) {
        self.token(LIST, len);
    }

    /// Starts a map, whose `len` entries follow.
    #[inline]
    pub fn map(&mut self, len: usize) {
        self.token(MAP, len);
    }
}
