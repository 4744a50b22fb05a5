//! A session's cache of decoded release Secrets, so that it need not inflate and parse a whole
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

/// The fields that determine the decoded release.
fn key(secret: Value<'_>) -> [&str; 3] {
    ["kind", "metadata.name", "data.release"].map(|path| secret.at(path).text())
}

impl ReleaseCache {
    pub fn find(&self, secret: Value<'_>) -> Option<&CachedRelease> {
        let cached = self.0.iter().find(|cached| cached.key == key(secret))?;
        cached.is_used.set(true);
        Some(cached)
    }

    /// Caches a release Secret that has just been inflated to `json`.
    pub fn add(&self, secret: Value<'_>, json: String, expansion: usize) -> &CachedRelease {
        self.0.push_get(Box::new(CachedRelease {
            key: key(secret).map(str::to_owned),
            expansion,
            release: CacheEntry::of_json(json),
            texts: OnceCell::new(),
            is_used: Cell::new(true),
        }))
    }

    /// Evicts the releases that were not used since the last call.
    pub fn forget_unused(&mut self) {
        self.0.as_mut().retain(|cached| cached.is_used.take());
    }
}
