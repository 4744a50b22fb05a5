//! The records of Helm's that a session has opened, so that it need not inflate and parse a whole
//! release for each diff.

use std::cell::{Cell, OnceCell};

use elsa::FrozenVec;

use crate::input::cache::{CacheEntry, CachedText};
use crate::model::value::Value;

#[derive(Default)]
pub struct ReleaseCache(FrozenVec<Box<CachedRelease>>);

pub struct CachedRelease {
    key: [String; 3],
    /// How many values the inflated release counts as in the call's budget.
    pub expansion: usize,
    pub release: CacheEntry,
    /// The texts of its manifests and hooks, each with about how many values it holds.
    pub texts: OnceCell<Vec<(CachedText, usize)>>,
    is_used: Cell<bool>,
}

/// All that what a record opens to depends on.
fn key(record: Value<'_>) -> [&str; 3] {
    ["kind", "metadata.name", "data.release"].map(|path| record.at(path).text())
}

impl ReleaseCache {
    pub fn find(&self, record: Value<'_>) -> Option<&CachedRelease> {
        let held = self.0.iter().find(|held| held.key == key(record))?;
        held.is_used.set(true);
        Some(held)
    }

    /// Holds a record that has just been inflated to `json`.
    pub fn add(&self, record: Value<'_>, json: String, expansion: usize) -> &CachedRelease {
        self.0.push_get(Box::new(CachedRelease {
            key: key(record).map(str::to_owned),
            expansion,
            release: CacheEntry::of_json(json),
            texts: OnceCell::new(),
            is_used: Cell::new(true),
        }))
    }

    /// Drops the records that nothing has asked for since the last time.
    pub fn forget_unused(&mut self) {
        self.0.as_mut().retain(|held| held.is_used.take());
    }
}
