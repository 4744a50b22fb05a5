//! Parts of a live object that stay text until a stage looks into them: its status, and the fields
//! that its managedFields list. An unchanged object needs little of either.

use std::fmt;
use std::sync::OnceLock;

use self_cell::MutBorrow;

use super::{Arena, Entry, Value};

/// A map that is not empty, and whose syntax has been checked.
pub trait UnreadMap: Sync {
    /// Parses the map, the first time.
    fn entries(&self) -> &[Entry<'_>];
}

impl fmt::Debug for dyn UnreadMap + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries().fmt(f)
    }
}

type Parser = for<'a> fn(&'a Arena, &'a str) -> Value<'a>;

struct UnreadText<'a> {
    text: &'a str,
    parser: Parser,
    /// Any thread may be the first to ask, so the map has an arena of its own.
    arena: MutBorrow<Option<&'a mut Arena>>,
    value: OnceLock<Value<'a>>,
}

impl UnreadMap for UnreadText<'_> {
    fn entries(&self) -> &[Entry<'_>] {
        let parse = || match self.arena.borrow_mut().take() {
            Some(arena) => (self.parser)(arena, self.text),
            None => Value::EMPTY_MAP,
        };
        self.value.get_or_init(parse).entries()
    }
}

impl<'a> Value<'a> {
    pub fn unread(arena: &'a Arena, text: &'a str, parser: Parser) -> Self {
        Self::Unread(arena.alloc(UnreadText {
            text,
            parser,
            arena: MutBorrow::new(Some(arena.child())),
            value: OnceLock::new(),
        }))
    }

    /// The value as any other variant than `Unread`.
    #[inline]
    pub fn read(self) -> Self {
        match self {
            Self::Unread(map) => Self::Map(map.entries()),
            _ => self,
        }
    }

    /// The value with nothing unread in it, at any depth.
    pub fn read_deeply(self, arena: &'a Arena) -> Self {
        match self {
            Self::Map(entries) => {
                let read = |&(key, child): &Entry<'a>| (key, child.read_deeply(arena));
                Self::Map(arena.alloc_slice_fill_iter(entries.iter().map(read)))
            }
            Self::List(items) => Self::list(arena, items.iter().map(|it| it.read_deeply(arena))),
            _ => self.read(),
        }
    }
}
