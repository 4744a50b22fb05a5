//! The entries of a map, which may be left unread until a stage first looks at them. There is no
//! way to them but [`Map::entries`], so no walk over a value can miss a part of it.

use std::fmt;
use std::sync::OnceLock;

use self_cell::MutBorrow;

use super::{Arena, Entry, Value};

#[derive(Clone, Copy)]
pub struct Map<'a>(Content<'a>);

#[derive(Clone, Copy)]
enum Content<'a> {
    /// Sorted by key, with no key twice.
    Read(&'a [Entry<'a>]),
    /// The second reference keeps a map as small as a slice.
    Unread(&'a &'a dyn Unread),
}

impl<'a> Map<'a> {
    pub(super) const EMPTY: Self = Self(Content::Read(&[]));

    #[inline]
    pub fn entries(self) -> &'a [Entry<'a>] {
        match self.0 {
            Content::Read(entries) => entries,
            Content::Unread(map) => read(map),
        }
    }

    /// The entries, unless the map was left unread.
    #[inline]
    pub(super) fn entries_at_hand(self) -> Option<&'a [Entry<'a>]> {
        match self.0 {
            Content::Read(entries) => Some(entries),
            Content::Unread(_) => None,
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        matches!(self.0, Content::Read([]))
    }

    /// Whether two maps are one and the same, and not just equal.
    #[inline]
    pub(super) fn same(self, other: Map<'_>) -> bool {
        match (self.0, other.0) {
            (Content::Read(a), Content::Read(b)) => are_same(a, b),
            _ => self.same_if_unread(other),
        }
    }

    /// An edit that changes nothing gives back the entries of an unread map, which stay the same.
    #[cold]
    #[inline(never)]
    fn same_if_unread(self, other: Map<'_>) -> bool {
        match (self.0, other.0) {
            (Content::Unread(a), Content::Unread(b)) => std::ptr::addr_eq(a, b),
            _ => are_same(self.entries(), other.entries()),
        }
    }

    #[cfg(test)]
    pub fn is_unread(self) -> bool {
        matches!(self.0, Content::Unread(map) if !map.was_read())
    }
}

#[inline]
fn are_same(a: &[Entry<'_>], b: &[Entry<'_>]) -> bool {
    a.len() == b.len() && (a.is_empty() || std::ptr::addr_eq(a, b))
}

impl fmt::Debug for Map<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries().fmt(f)
    }
}

impl<'a> Value<'a> {
    /// A map of entries that are sorted by key, with no key twice.
    #[inline]
    pub const fn map(entries: &'a [Entry<'a>]) -> Self {
        Self::Map(Map(Content::Read(entries)))
    }

    /// A map that `parse` reads when it is first looked into. The caller has checked that it can be
    /// read and is not empty, so that an error in the input is found whether or not a stage asks.
    pub fn unread_map(
        arena: &'a Arena,
        parse: impl Fn(&'a Arena) -> Option<Self> + Sync + 'a,
    ) -> Self {
        let map: &dyn Unread = arena.alloc(UnreadInput {
            parse,
            arena: MutBorrow::new(Some(arena.child())),
            entries: OnceLock::new(),
        });
        Self::Map(Map(Content::Unread(arena.alloc(map))))
    }
}

/// Hides the cell's lifetime, which would make every value invariant in its own.
trait Unread: Sync {
    fn entries(&self) -> &[Entry<'_>];

    #[cfg(test)]
    fn was_read(&self) -> bool;
}

#[cold]
#[inline(never)]
fn read<'a>(map: &'a &'a dyn Unread) -> &'a [Entry<'a>] {
    map.entries()
}

/// Stands in if a parser and its check should ever disagree. It equals no input and is no field
/// set, so a diff shows a change or a doubt, where an empty map would hide one.
const UNREADABLE: &[Entry<'static>] = &[("(unreadable)", Value::Unknown)];

struct UnreadInput<'a, F> {
    parse: F,
    /// Any thread may be the first to ask, so the map has an arena of its own.
    arena: MutBorrow<Option<&'a mut Arena>>,
    entries: OnceLock<&'a [Entry<'a>]>,
}

impl<'a, F: Fn(&'a Arena) -> Option<Value<'a>> + Sync> Unread for UnreadInput<'a, F> {
    fn entries(&self) -> &[Entry<'_>] {
        self.entries.get_or_init(|| {
            let arena = self.arena.borrow_mut().take();
            let map = arena.and_then(|arena| (self.parse)(arena));
            debug_assert!(map.is_some(), "a map was left unread without a check");
            map.map_or(UNREADABLE, Value::entries)
        })
    }

    #[cfg(test)]
    fn was_read(&self) -> bool {
        self.entries.get().is_some()
    }
}
