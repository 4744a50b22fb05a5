//! How large a value is once it is written out, with nothing in it shared.

use super::Value;
use crate::limits::{MAX_ALIAS_BYTES, MAX_ALIAS_VALUES};

/// In a report, even the smallest map takes the memory of about this many values.
const LEAST_ENTRIES: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub values: usize,
    /// The bytes of its keys and strings.
    pub bytes: usize,
    /// Its levels of maps and lists.
    pub levels: usize,
}

impl Size {
    pub fn of(value: Value<'_>) -> Self {
        let mut size = Self::of_node(value);
        for item in value.items() {
            size.include(Self::of(*item));
        }
        for (key, child) in value.entries() {
            size.include(Self::of(*child));
            size.bytes += key.len();
        }
        size
    }

    /// The size of a value without its keys and children.
    pub fn of_node(value: Value<'_>) -> Self {
        let unused_entries = match value.entries().len() {
            0 => 0,
            entries => LEAST_ENTRIES.saturating_sub(entries),
        };
        Self {
            values: 1 + unused_entries,
            bytes: value.text().len(),
            levels: usize::from(value.is_map() || value.is_list()),
        }
    }

    /// Adds a child.
    pub fn include(&mut self, child: Self) {
        self.values = self.values.saturating_add(child.values);
        self.bytes = self.bytes.saturating_add(child.bytes);
        self.levels = self.levels.max(child.levels + 1);
    }

    /// Its size in values, as the limits count it: a long string counts as many values.
    pub fn cost(self) -> usize {
        let of_strings = self.bytes as u64 * MAX_ALIAS_VALUES as u64 / MAX_ALIAS_BYTES as u64;
        self.values.max(of_strings as usize)
    }

    /// About how long its text is.
    pub fn text_bytes(self) -> usize {
        self.bytes.saturating_add(self.values)
    }
}
