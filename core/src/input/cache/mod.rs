//! The input that a session caches between diffs. Each document is a cache entry, which is parsed
//! once and stays for as long as its content is the same.

mod entry;
mod text;

use indexmap::IndexMap;

pub use self::entry::{CacheEntry, Stamp};
use self::entry::{EntryContent, OldEntries};
pub use self::text::CachedText;
use super::read::Role;
use super::{Input, InputPart};
use crate::limits::MAX_TEXT_BYTES;
use crate::model::value::{Arena, Value};
use crate::parallel;

/// One of a diff's inputs, in named parts. The parts stay in the order in which they were first
/// set.
pub struct CachedInput {
    role: Role,
    parts: IndexMap<String, Vec<CachedPart>, foldhash::fast::RandomState>,
}

/// An [`InputPart`] in the cache.
pub enum CachedPart {
    Text(CachedText),
    /// kubectl's output, which cannot be split into documents before it is read.
    Transcript {
        source: Option<String>,
        text: CacheEntry,
    },
    Object {
        entry: CacheEntry,
        /// The size of the part that the entry was made from.
        bytes: usize,
    },
    /// A text that is past the limit, and was not copied.
    TooLong {
        source: Option<String>,
    },
    TooDeep,
    Unreadable {
        source: Option<String>,
        problem: String,
    },
}

impl CachedPart {
    /// As [`InputPart::bytes`].
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Transcript { text, .. } => text.text().len(),
            Self::Object { bytes, .. } => *bytes,
            Self::TooLong { .. } | Self::TooDeep | Self::Unreadable { .. } => 0,
        }
    }
}

impl CachedInput {
    pub fn new(role: Role) -> Self {
        Self {
            role,
            parts: IndexMap::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Adds or replaces a part. Documents that have not changed are not parsed again.
    pub fn set(&mut self, name: &str, input: &Input<'_>) {
        let part = self.parts.entry(name.to_owned()).or_default();
        let mut old_entries = OldEntries::default();
        for cached in part.drain(..) {
            match cached {
                CachedPart::Text(text) => old_entries.extend(text.into_entries()),
                CachedPart::Transcript { text: entry, .. } | CachedPart::Object { entry, .. } => {
                    old_entries.extend([entry])
                }
                CachedPart::TooLong { .. }
                | CachedPart::TooDeep
                | CachedPart::Unreadable { .. } => {}
            }
        }
        cache_parts(self.role, &input.parts, &mut old_entries, part);
    }

    /// Parses large texts now, on several threads. Otherwise each document is parsed when it is
    /// first read.
    pub fn parse_ahead(&mut self) {
        let mut entries: Vec<&mut CacheEntry> = Vec::new();
        for part in self.parts.values_mut().flatten() {
            if let CachedPart::Text(text) = part {
                entries.extend(&mut text.entries);
            }
        }
        if parallel::is_worth_threads(entries.iter().map(|it| it.text().len()).sum()) {
            let tasks = parallel::parsing_tasks(entries, |it| it.text().len());
            parallel::map(tasks, |task| {
                task.into_iter().for_each(|it| it.parse_now(self.role));
            });
        }
    }

    pub fn remove(&mut self, name: &str) -> bool {
        self.parts.shift_remove(name).is_some()
    }

    /// The text of a part that holds one text and nothing else.
    pub fn text_mut(&mut self, name: &str) -> Option<&mut CachedText> {
        match self.parts.get_mut(name)?.as_mut_slice() {
            [CachedPart::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn as_input(&self) -> Input<'_> {
        Input {
            parts: self
                .parts
                .values()
                .flatten()
                .map(InputPart::Cached)
                .collect(),
        }
    }
}

fn cache_parts(
    role: Role,
    parts: &[InputPart<'_>],
    old_entries: &mut OldEntries,
    cached: &mut Vec<CachedPart>,
) {
    for part in parts {
        let object = |entry| CachedPart::Object {
            entry,
            bytes: part.bytes(),
        };
        match part {
            InputPart::All(parts) => cache_parts(role, parts, old_entries, cached),
            InputPart::Text { source, text } => {
                cached.push(cache_text(role, source.clone(), text, old_entries))
            }
            InputPart::Value(json) => cached.push(match Value::from_json(&Arena::new(), json) {
                Some(value) => {
                    object(old_entries.reuse_or_new(EntryContent::Json(value.to_text().into())))
                }
                None => CachedPart::TooDeep,
            }),
            InputPart::Tape(tape) => cached.push(object(
                old_entries.reuse_or_new(EntryContent::of_tape(tape)),
            )),
            InputPart::Unreadable { source, problem } => cached.push(CachedPart::Unreadable {
                source: source.clone(),
                problem: problem.clone(),
            }),
            // Only a session makes cached parts, so a host cannot pass any.
            InputPart::Cached(_) => {}
        }
    }
}

fn cache_text(
    role: Role,
    source: Option<String>,
    text: &str,
    old_entries: &mut OldEntries,
) -> CachedPart {
    if text.len() > MAX_TEXT_BYTES {
        CachedPart::TooLong { source }
    } else if role == Role::DryRun {
        let text = old_entries.reuse_or_new(EntryContent::Text(text.into()));
        CachedPart::Transcript { source, text }
    } else {
        CachedPart::Text(CachedText::split(source, text, old_entries))
    }
}
