//! The unit that a session keeps or replaces: one document of a text, or one of the host's objects.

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
use crate::input::read::{Root, TextFacts, parse_tape, parse_text};
use crate::model::budget::Budget;
use crate::model::value::{Arena, Value, json};

/// Names a document of held input. Two with one stamp have the same content, whenever they were
/// read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    piece: u64,
    /// Tells the documents of one piece apart, such as the items of a `List`.
    number: usize,
}

impl Stamp {
    /// A stamp that nothing else has had.
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            piece: NEXT.fetch_add(1, Ordering::Relaxed),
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
pub enum Content<'a> {
    /// YAML or JSON documents, as the user wrote them.
    Text(Cow<'a, str>),
    /// One value.
    Json(Cow<'a, str>),
    Tape(Cow<'a, Tape>),
}

impl<'a> Content<'a> {
    pub fn of_tape(tape: &'a Tape) -> Self {
        Self::Tape(Cow::Borrowed(tape))
    }

    fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Json(text) => text,
            Self::Tape(tape) => &tape.text,
        }
    }

    fn into_owned(self) -> Content<'static> {
        match self {
            Self::Text(text) => Content::Text(text.into_owned().into()),
            Self::Json(text) => Content::Json(text.into_owned().into()),
            Self::Tape(tape) => Content::Tape(Cow::Owned(tape.into_owned())),
        }
    }
}

pub struct Piece {
    pub stamp: Stamp,
    content: Arc<Content<'static>>,
    /// These are empty unless the content is a text.
    pub facts: TextFacts,
    /// It holds `None` where the content has to be read anew in each diff.
    parsed: OnceCell<Option<Parsed>>,
}

type Roots<'a> = Vec<Root<'a>>;

self_cell!(
    struct Parsed {
        owner: (Arc<Content<'static>>, Arena),
        #[covariant]
        dependent: Roots,
    }
);

impl Piece {
    fn new(content: Content<'_>) -> Self {
        Self {
            stamp: Stamp::new(),
            facts: match &content {
                Content::Text(text) => TextFacts::of(text),
                Content::Json(_) | Content::Tape(_) => TextFacts::default(),
            },
            content: Arc::new(content.into_owned()),
            parsed: OnceCell::new(),
        }
    }

    pub fn of_json(text: String) -> Self {
        Self::new(Content::Json(text.into()))
    }

    pub fn text(&self) -> &str {
        self.content.text()
    }

    pub fn tape(&self) -> Option<&Tape> {
        match &*self.content {
            Content::Tape(tape) => Some(tape),
            Content::Text(_) | Content::Json(_) => None,
        }
    }

    /// The documents of a text, whose aliases count towards the call's budget. It is `None` for a
    /// text that has to be parsed in each diff: one that expands by more than its own size allows,
    /// or one with a problem, whose message has to say where the text is today.
    pub fn roots(&self, budget: &Budget) -> Option<&[Root<'_>]> {
        if budget.is_exceeded() {
            return None;
        }
        let parsed = self.parsed()?;
        let (_, arena) = parsed.borrow_owner();
        let is_within_limit = budget.spend(arena.budget().spent());
        is_within_limit.then(|| &parsed.borrow_dependent()[..])
    }

    /// The value of JSON or of a tape. It is `None` if the value cannot be read.
    pub fn value(&self) -> Option<Value<'_>> {
        Some(self.parsed()?.borrow_dependent().first()?.value)
    }

    fn parsed(&self) -> Option<&Parsed> {
        self.parsed.get_or_init(|| self.parse()).as_ref()
    }

    fn parse(&self) -> Option<Parsed> {
        let owner = (Arc::clone(&self.content), Arena::within(&Budget::strict()));
        let parsed = Parsed::try_new(owner, |(content, arena)| {
            let value = match &**content {
                Content::Text(text) => return parse_text(arena, text).ok_or(()),
                Content::Json(text) => json::parse(arena, text).ok(),
                Content::Tape(tape) => parse_tape(arena, tape).ok(),
            };
            value.map(|value| vec![Root::of_value(value)]).ok_or(())
        });
        parsed.ok()
    }
}

impl std::fmt::Debug for Piece {
    /// The content may be a Secret.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stamp.fmt(f)
    }
}

/// The pieces of what is being replaced, which new content takes over where it is the same.
#[derive(Default)]
pub struct Spares {
    hasher: RandomState,
    by_hash: HashMap<u64, VecDeque<Piece>>,
}

impl Spares {
    pub fn extend(&mut self, pieces: impl IntoIterator<Item = Piece>) {
        for piece in pieces {
            let hash = self.hasher.hash_one(piece.text());
            self.by_hash.entry(hash).or_default().push_back(piece);
        }
    }

    pub fn piece(&mut self, content: Content<'_>) -> Piece {
        if !self.by_hash.is_empty()
            && let Some(alike) = self.by_hash.get_mut(&self.hasher.hash_one(content.text()))
            && let Some(spare) = alike.pop_front()
            && *spare.content == content
        {
            return spare;
        }
        Piece::new(content)
    }
}
