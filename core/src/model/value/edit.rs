//! Edits by dotted path, so that a kind's rules read like the Go code that they mirror.

use super::{Arena, Value};

pub struct Editor<'a> {
    pub arena: &'a Arena,
    pub value: Value<'a>,
}

impl<'a> Editor<'a> {
    pub fn new(arena: &'a Arena, value: Value<'a>) -> Self {
        Self { arena, value }
    }

    /// The value at a path, or null.
    pub fn at(&self, path: &str) -> Value<'a> {
        self.value.at(path)
    }

    pub fn text(&self, path: &str) -> &'a str {
        self.at(path).text()
    }

    pub fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    /// Sets a path. Null removes it.
    pub fn set(&mut self, path: &'a str, value: impl Into<Value<'a>>) {
        let value = match value.into() {
            Value::Null => None,
            value => Some(value),
        };
        self.value = self.value.with_path(self.arena, path, value);
    }

    pub fn remove(&mut self, path: &'a str) {
        self.set(path, Value::Null);
    }

    /// Sets a path that is absent or null.
    pub fn default(&mut self, path: &'a str, value: impl Into<Value<'a>>) {
        if !self.has(path) {
            self.set(path, value);
        }
    }

    /// Sets a path that is absent or holds a zero value.
    pub fn default_zero(&mut self, path: &'a str, value: impl Into<Value<'a>>) {
        if self.at(path).is_zero() {
            self.set(path, value);
        }
    }

    /// Edits the value at a path, if there is one.
    pub fn within(&mut self, path: &'a str, edit: impl FnOnce(&mut Self)) {
        let mut inner = Self::new(self.arena, self.at(path));
        if !inner.value.is_null() {
            edit(&mut inner);
            self.set(path, inner.value);
        }
    }

    /// Edits each item of the list at a path.
    pub fn each(&mut self, path: &'a str, mut edit: impl FnMut(&mut Self)) {
        let arena = self.arena;
        self.within(path, |list| {
            list.value = list.value.map_items(arena, |_, item| {
                let mut item = Self::new(arena, item);
                edit(&mut item);
                Some(item.value)
            });
        });
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Str(text)
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}
