//! Small edits that several of the server's steps make.

use crate::model::value::{Editor, Value};

/// The lists of containers that a manifest can have in a pod spec.
pub const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

impl<'a> Editor<'a> {
    /// Adds an entry to the map at a path, unless it has the key. A key may have dots.
    pub(super) fn default_entry(&mut self, path: &'a str, key: &'a str, value: Value<'a>) {
        let map = self.at(path);
        if map.get(key).is_none() {
            self.set(path, map.with(self.arena, key, value));
        }
    }

    /// Adds to the map at a path the entries whose keys it lacks.
    pub(super) fn default_entries(&mut self, path: &'a str, defaults: Value<'a>) {
        for &(key, value) in defaults.entries() {
            self.default_entry(path, key, value);
        }
    }

    /// Adds an item to the list at a path, unless it is there.
    pub(super) fn append_once(&mut self, path: &'a str, item: Value<'a>) {
        let items = self.at(path).items();
        if !items.contains(&item) {
            self.set(
                path,
                Value::list(self.arena, items.iter().copied().chain([item])),
            );
        }
    }

    /// Sets a list or a map as Go's `omitempty` stores it, which is not at all if it is empty.
    pub(super) fn set_unless_empty(&mut self, path: &'a str, value: Value<'a>) {
        if value.is_zero() {
            self.remove(path);
        } else {
            self.set(path, value);
        }
    }

    /// Edits each container and init container of this pod spec.
    pub(super) fn each_container(&mut self, mut edit: impl FnMut(&mut Self)) {
        for containers in CONTAINER_LISTS {
            self.each(containers, &mut edit);
        }
    }
}
