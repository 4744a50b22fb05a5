//! Makes maps and lists. Where nothing changed, the result is the old one and not a copy.

use super::{Arena, ArenaVec, Entry, Value, key_order, same_text, split_path};

/// A map of entries in any order. Of two equal keys the later wins, as in Go's decoders.
pub fn sorted_map<'a>(arena: &'a Arena, entries: &[Entry<'a>]) -> Value<'a> {
    into_map(arena, arena.alloc_slice_copy(entries))
}

/// As [`sorted_map`], for entries that are in the arena already.
pub fn into_map<'a>(arena: &'a Arena, entries: &'a mut [Entry<'a>]) -> Value<'a> {
    if entries.is_sorted_by(|a, b| key_order(a.0, b.0).is_lt()) {
        return Value::map(entries);
    }
    entries.sort_by(|a, b| key_order(a.0, b.0));
    let has_repeats = entries
        .windows(2)
        .any(|pair| matches!(pair, [a, b] if same_text(a.0, b.0)));
    if !has_repeats {
        return Value::map(entries);
    }
    let last_of_each = entries
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|run| run.last().copied());
    Value::map(ArenaVec::from_iter_in(last_of_each, arena).into_bump_slice())
}

/// An item of a list or an entry of a map.
pub trait Element: Copy {
    fn is_same(&self, other: &Self) -> bool;
}

impl Element for Value<'_> {
    #[inline(always)]
    fn is_same(&self, other: &Self) -> bool {
        match (*self, *other) {
            // These are the commonest, and need no call.
            (Value::Str(a), Value::Str(b)) => same_text(a, b),
            (Value::Map(a), Value::Map(b)) => a.same(b),
            (a, b) => a.same(b),
        }
    }
}

impl Element for Entry<'_> {
    #[inline(always)]
    fn is_same(&self, other: &Self) -> bool {
        same_text(self.0, other.0) && self.1.is_same(&other.1)
    }
}

/// Collects a new container, and allocates only once it departs from the old one.
pub struct Rebuild<'a, T> {
    arena: &'a Arena,
    old: &'a [T],
    /// How many elements at the start are the same as the old ones.
    shared: usize,
    /// All the elements so far, once one of them has differed.
    fresh: Option<ArenaVec<'a, T>>,
}

impl<'a, T: Element> Rebuild<'a, T> {
    #[inline]
    pub fn new(arena: &'a Arena, old: &'a [T]) -> Self {
        Self {
            arena,
            old,
            shared: 0,
            fresh: None,
        }
    }

    /// A map's entries must come in key order.
    #[inline]
    pub fn push(&mut self, element: T) {
        match &mut self.fresh {
            Some(fresh) => fresh.push(element),
            None if self
                .old
                .get(self.shared)
                .is_some_and(|old| old.is_same(&element)) =>
            {
                self.shared += 1
            }
            None => self.depart(element),
        }
    }

    #[inline]
    fn shared_start(&self) -> &'a [T] {
        self.old.split_at(self.shared).0
    }

    #[cold]
    fn depart(&mut self, element: T) {
        let mut fresh = ArenaVec::with_capacity_in(self.old.len() + 2, self.arena);
        fresh.extend_from_slice_copy(self.shared_start());
        fresh.push(element);
        self.fresh = Some(fresh);
    }

    #[inline]
    pub fn finish(self) -> &'a [T] {
        match self.fresh {
            Some(fresh) => fresh.into_bump_slice(),
            None => self.shared_start(),
        }
    }
}

impl<'a> Value<'a> {
    pub fn list(arena: &'a Arena, items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(ArenaVec::from_iter_in(items, arena).into_bump_slice())
    }

    /// Replaces or drops each entry's value. Any other value than a map stays as it is.
    #[inline]
    pub fn map_entries(
        self,
        arena: &'a Arena,
        mut change: impl FnMut(&'a str, Self) -> Option<Self>,
    ) -> Self {
        let Self::Map(old) = self else { return self };
        let entries = old.entries();
        let mut map = Rebuild::new(arena, entries);
        for &(key, value) in entries {
            if let Some(value) = change(key, value) {
                map.push((key, value));
            }
        }
        Self::map(map.finish())
    }

    /// Replaces or drops each item. Any other value than a list stays as it is.
    #[inline]
    pub fn map_items(
        self,
        arena: &'a Arena,
        mut change: impl FnMut(usize, Self) -> Option<Self>,
    ) -> Self {
        let Self::List(items) = self else { return self };
        let mut list = Rebuild::new(arena, items);
        for (at, &item) in items.iter().enumerate() {
            if let Some(item) = change(at, item) {
                list.push(item);
            }
        }
        Self::List(list.finish())
    }

    /// Sets a key. Any other value than a map counts as an empty one.
    pub fn with(self, arena: &'a Arena, key: &'a str, value: Self) -> Self {
        let entries = self.entries();
        let (before, rest) =
            entries.split_at(entries.partition_point(|(name, _)| key_order(name, key).is_lt()));
        let after = match rest.split_first() {
            Some(((name, old), _)) if *name == key && old.same(value) => return self,
            Some(((name, _), after)) if *name == key => after,
            _ => rest,
        };
        let mut map = ArenaVec::with_capacity_in(before.len() + 1 + after.len(), arena);
        map.extend_from_slices_copy(&[before, &[(key, value)], after]);
        Self::map(map.into_bump_slice())
    }

    pub fn without(self, arena: &'a Arena, key: &str) -> Self {
        if self.get(key).is_none() {
            return self;
        }
        self.map_entries(arena, |name, value| (name != key).then_some(value))
    }

    /// Sets or removes a key.
    pub fn with_option(self, arena: &'a Arena, key: &'a str, value: Option<Self>) -> Self {
        match value {
            Some(value) => self.with(arena, key, value),
            None => self.without(arena, key),
        }
    }

    /// Sets or removes the value at a dotted path. Setting makes the maps on the way.
    pub fn with_path(self, arena: &'a Arena, path: &'a str, value: Option<Self>) -> Self {
        match split_path(path) {
            (key, None) => self.with_option(arena, key, value),
            (key, Some(_)) if value.is_none() && self.get(key).is_none() => self,
            (key, Some(rest)) => {
                self.with(arena, key, self.field(key).with_path(arena, rest, value))
            }
        }
    }
}
