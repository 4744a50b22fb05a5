//! Parses the YAML documents of a large input on several threads, before the reader comes to them.

use foldhash::HashMap;

use super::block_yaml::{self, BlockDocument};
use super::{Role, starts_of_separators};
use crate::input::InputPart;
use crate::limits::MAX_TEXT_BYTES;
use crate::model::value::Arena;
use crate::parallel;

/// A thread takes at least this much text at a time.
const TASK_BYTES: usize = 256 << 10;

/// The documents by the address and the length of their texts.
#[derive(Default)]
pub struct ReadAhead<'a>(HashMap<(usize, usize), Option<BlockDocument<'a>>>);

impl<'a> ReadAhead<'a> {
    pub fn of(arena: &'a Arena, parts: &'a [InputPart<'a>], role: Role) -> Self {
        if !parallel::IS_AVAILABLE || InputPart::total_bytes(parts) < 2 * TASK_BYTES {
            return Self::default();
        }
        let mut documents = Vec::new();
        add_documents(parts, &mut documents);
        let (mut tasks, mut task, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (position, &text) in documents.iter().enumerate() {
            task.push(text);
            bytes += text.len();
            if bytes >= TASK_BYTES || position + 1 == documents.len() {
                tasks.push((arena.child(), std::mem::take(&mut task)));
                bytes = 0;
            }
        }
        let parsed = parallel::map(tasks, |(arena, texts)| {
            let arena: &'a Arena = arena;
            let parse = |text| {
                (
                    key(text),
                    block_yaml::parse(arena, text, role.needs_offsets()),
                )
            };
            Vec::from_iter(texts.into_iter().map(parse))
        });
        Self(parsed.into_iter().flatten().collect())
    }

    /// A document as [`block_yaml::parse`] gives it, whether or not it was read ahead.
    pub fn parse(
        &mut self,
        arena: &'a Arena,
        text: &'a str,
        role: Role,
    ) -> Option<BlockDocument<'a>> {
        let ready = self.0.remove(&key(text));
        ready.unwrap_or_else(|| block_yaml::parse(arena, text, role.needs_offsets()))
    }
}

fn key(text: &str) -> (usize, usize) {
    (text.as_ptr().addr(), text.len())
}

/// Adds what stands between the `---` lines of each text.
fn add_documents<'a>(parts: &'a [InputPart<'a>], documents: &mut Vec<&'a str>) {
    for part in parts {
        match part {
            InputPart::All(parts) => add_documents(parts, documents),
            InputPart::Text { text, .. } if text.len() <= MAX_TEXT_BYTES => {
                let mut start = 0;
                for end in starts_of_separators(text).chain([text.len()]) {
                    let document = text.get(start..end).unwrap_or_default();
                    documents.push(match document.strip_prefix("---") {
                        Some(rest) => rest.split_once('\n').map_or("", |(_, rest)| rest),
                        None => document,
                    });
                    start = end;
                }
            }
            _ => {}
        }
    }
}
