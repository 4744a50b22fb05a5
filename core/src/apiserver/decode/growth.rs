//! Bounds what the defaults of a host's schema add to one object. A default may hold fields that
//! have defaults in turn, and a type may contain itself, so they can grow without end.

use std::cell::{Cell, OnceCell};

use crate::limits::{self, BASE_DEFAULT_VALUES, MAX_DEPTH};
use crate::model::value::{Arena, Size, Value};

/// Looking through so many of a type's fields for defaults costs as much as adding one value.
const FIELDS_PER_VALUE: usize = 64;

pub struct Growth<'a> {
    arena: &'a Arena,
    object: Value<'a>,
    /// How many maps and lists are around the value that is being decoded.
    depth: Cell<usize>,
    added: Cell<usize>,
    is_too_deep: Cell<bool>,
    /// How many values the object may gain. Most gain too few for it to be worth measuring them.
    limit: OnceCell<usize>,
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
        let added = self.added.get();
        self.is_too_deep.get() || (added > BASE_DEFAULT_VALUES && added > self.limit())
    }

    #[cold]
    fn limit(&self) -> usize {
        let measure = || limits::default_values(Size::of(self.object).cost());
        *self.limit.get_or_init(measure)
    }

    /// The decoded object, or the object as it was if it outgrew a limit. The arena then says so.
    pub fn finish(self, decoded: Value<'a>) -> Value<'a> {
        if !self.is_over() {
            return decoded;
        }
        let limit = if self.is_too_deep.get() {
            format!("{MAX_DEPTH} levels")
        } else {
            "values for an object of its size".to_owned()
        };
        self.arena.note_overrun(format!(
            "its schema's defaults expand past the limit of {limit}"
        ));
        self.object
    }
}
