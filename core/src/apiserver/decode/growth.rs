//! Bounds what the defaults of a host's schema add to one object. A default may hold fields that
//! have defaults in turn, and a type may contain itself, so they can grow without end.

use std::cell::{Cell, OnceCell};

use crate::limits::{MAX_DEFAULT_VALUES, MAX_DEPTH};
use crate::model::budget::Work;
use crate::model::value::{Arena, Size, Value};

/// Any object may gain so many values without asking the budget.
const FREE_VALUES: usize = 500;
/// Looking through so many of a type's fields for defaults costs as much as adding one value.
const FIELDS_PER_VALUE: usize = 64;

pub struct Growth<'a> {
    arena: &'a Arena,
    object: Value<'a>,
    /// How many maps and lists are around the value that is being decoded.
    depth: Cell<usize>,
    added: Cell<usize>,
    is_too_deep: Cell<bool>,
    /// The object's size and how much it may gain, once that matters.
    limit: OnceCell<(usize, usize)>,
}

impl<'a> Growth<'a> {
    pub fn new(arena: &'a Arena, object: Value<'a>) -> Self {
        Self {
            arena,
            object,
            depth: Cell::new(0),
            added: Cell::new(0),
            is_too_deep: Cell::new(false),
            limit: OnceCell::new(),
        }
    }

    #[inline]
    pub fn descend(&self) {
        self.depth.set(self.depth.get() + 1);
    }

    #[inline]
    pub fn ascend(&self) {
        self.depth.set(self.depth.get() - 1);
    }

    /// Whether a default may be added to the map or list that is being decoded.
    pub fn admits(&self, key: &str, default: Value<'_>) -> bool {
        let mut size = Size::of(default);
        size.bytes += key.len();
        if self.depth.get() + size.levels > MAX_DEPTH {
            self.is_too_deep.set(true);
        }
        self.add(size.cost())
    }

    /// Whether the defaults of a type with so many fields may be looked for.
    #[inline]
    pub fn admits_search(&self, fields: usize) -> bool {
        self.add(fields / FIELDS_PER_VALUE)
    }

    /// Counts some values, and says whether the object is still within the limits.
    #[inline]
    pub fn add(&self, values: usize) -> bool {
        self.added.set(self.added.get().saturating_add(values));
        !self.is_over()
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.is_too_deep.get()
            || (self.added.get() > FREE_VALUES && self.added.get() - FREE_VALUES > self.limit().1)
    }

    #[cold]
    fn limit(&self) -> (usize, usize) {
        *self.limit.get_or_init(|| {
            let bytes = Size::of(self.object).text_bytes();
            (bytes, self.arena.available(Work::Defaults, 0, bytes))
        })
    }

    /// The decoded object, or the object as it was if it outgrew a limit. The arena then says so.
    pub fn finish(self, decoded: Value<'a>) -> Value<'a> {
        if let Some(&(bytes, _)) = self.limit.get() {
            let added = self.added.get() - FREE_VALUES;
            self.arena.spend(Work::Defaults, 0, bytes, added);
        }
        if !self.is_over() {
            return decoded;
        }
        let limit = if self.is_too_deep.get() {
            format!("{MAX_DEPTH} levels")
        } else {
            format!("{MAX_DEFAULT_VALUES} values in one call")
        };
        self.arena.note_overrun(format!(
            "its schema's defaults expand past the limit of {limit}"
        ));
        self.object
    }
}
