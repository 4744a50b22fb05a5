//! The unit that a session caches: one document of a text, or one of the host's objects.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use self_cell::self_cell;

use crate::input::Tape;
use crate::input::read::{ParsedDocument, Role, TextSummary, parse_tape, parse_text};
use crate::model::budget::Budget;
use crate::model::value::{Arena, Value, json};

/// Identifies a cached document. Two documents with the same stamp have the same content, whenever
/// they were read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    entry: u64,
    /// Tells the documents of one entry apart, such as the items of a `List`.
    number: usize,
}

impl Stamp {
    /// A stamp that differs from every earlier stamp.
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            entry: NEXT.fetch_add(1, Ordering::Relaxed),
            number: 0,
        }
    }

    pub fn numbered(self, number: usize) -> Self {
        Self { number, ..self }
    }

    pub fn next(self) -> Self {
        self.numbered(self.number + 1)
    }
}

#[derive(PartialEq)]
pub enum EntryContent<'a> {
    /// YAML or JSON documents, as the user wrote them.
    Text(Cow<'a, str>),
    /// One value.
    Json(Cow<'a, str>),
    Tape(Cow<'a, Tape>),
}

impl<'a> EntryContent<'a> {
    pub fn of_tape(tape: &'a Tape) -> Self {
        Self::Tape(Cow::Borrowed(tape))
    }

    fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Json(text) => text,
            Self::Tape(tape) => &tape.text,
        }
    }

    fn into_owned(self) -> EntryContent<'static> {
        match self {
            Self::Text(text) => EntryContent::Text(text.into_owned().into()),
            Self::Json(text) => EntryContent::Json(text.into_owned().into()),
            Self::Tape(tape) => EntryContent::Tape(Cow::Owned(tape.into_owned())),
        }
    }
}

pub struct CacheEntry {
    pub stamp: Stamp,
    content: Arc<EntryContent<'static>>,
    /// The summary is empty unless the content is a text.
    pub summary: TextSummary,
    /// The cell holds `None` if the content has to be parsed again in each diff.
    parsed: OnceCell<Option<ParsedContent>>,
}

type ParsedDocuments<'a> = Vec<ParsedDocument<'a>>;

self_cell!(
    struct ParsedContent {
        owner: (Arc<EntryContent<'static>>, Arena),
        #[covariant]
        dependent: ParsedDocuments,
    }
);

impl CacheEntry {
    fn new(content: EntryContent<'_>) -> Self {
        Self {
            stamp: Stamp::new(),
            summary: match &content {
                EntryContent::Text(text) => TextSummary::of(text),
                EntryContent::Json(_) | EntryContent::Tape(_) => TextSummary::default(),
            },
            content: Arc::new(content.into_owned()),
            parsed: OnceCell::new(),
        }
    }

    pub fn of_json(text: String) -> Self {
        Self::new(EntryContent::Json(text.into()))
    }

    pub fn text(&self) -> &str {
        self.content.text()
    }

    pub fn tape(&self) -> Option<&Tape> {
        match &*self.content {
            EntryContent::Tape(tape) => Some(tape),
            EntryContent::Text(_) | EntryContent::Json(_) => None,
        }
    }

    /// The documents of a text, whose aliases count towards the call's budget. Returns `None` if
    /// the text must be parsed again: if it expands by more than its own size allows, or if it has
    /// an error, whose message must give the current line number.
    pub fn documents(&self, role: Role, budget: &Budget) -> Option<&[ParsedDocument<'_>]> {
        if budget.is_exceeded() {
            return None;
        }
        let parsed = self.parsed(role)?;
        let (_, arena) = parsed.borrow_owner();
        let is_within_limit = budget.spend(arena.budget().spent());
        is_within_limit.then(|| &parsed.borrow_dependent()[..])
    }

    /// The value of JSON or of a tape. Returns `None` if the value cannot be read.
    pub fn value(&self, role: Role) -> Option<Value<'_>> {
        Some(self.parsed(role)?.borrow_dependent().first()?.value)
    }

    pub(super) fn parse_now(&self, role: Role) {
        self.parsed(role);
    }

    /// The role decides only what is worked out in advance, so any later one can use the result.
    fn parsed(&self, role: Role) -> Option<&ParsedContent> {
        self.parsed.get_or_init(|| self.parse(role)).as_ref()
    }

    fn parse(&self, role: Role) -> Option<ParsedContent> {
        let owner = (Arc::clone(&self.content), Arena::within(&Budget::strict()));
        let parsed = ParsedContent::try_new(owner, |(content, arena)| {
            let value = match &**content {
                EntryContent::Text(text) => return parse_text(arena, text, role).ok_or(()),
                EntryContent::Json(text) => json::parse_at(arena, text, role.place()).ok(),
                EntryContent::Tape(tape) => parse_tape(arena, tape, role.place()).ok(),
            };
            value
                .map(|value| vec![ParsedDocument::of_value(value)])
                .ok_or(())
        });
        parsed.ok()
    }
}

/// The entries of a part that is being replaced. New content reuses an entry that is equal to it.
#[derive(Default)]
pub struct OldEntries {
    hasher: RandomState,
    by_hash: HashMap<u64, VecDeque<CacheEntry>>,
}

impl OldEntries {
    pub fn extend(&mut self, entries: impl IntoIterator<Item = CacheEntry>) {
        for entry in entries {
            let hash = self.hasher.hash_one(entry.text());
            self.by_hash.entry(hash).or_default().push_back(entry);
        }
    }

    pub fn reuse_or_new(&mut self, content: EntryContent<'_>) -> CacheEntry {
        if !self.by_hash.is_empty()
            && let Some(candidates) = self.by_hash.get_mut(&self.hasher.hash_one(content.text()))
            && let Some(old) = candidates.pop_front()
            && *old.content == content
        {
            return old;
        }
        CacheEntry::new(content)
    }
}
