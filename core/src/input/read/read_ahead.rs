//! Parses the documents of large inputs on several threads, before the reader comes to them.

use foldhash::HashMap;

use super::block_yaml::{self, BlockDocument, LongList};
use super::{Role, starts_of_separators};
use crate::input::{Input, InputPart};
use crate::limits::MAX_TEXT_BYTES;
use crate::model::value::{Arena, Value, json};
use crate::parallel::{self, TASK_BYTES};

/// The documents by the address and the length of their texts, and whether they have offsets.
#[derive(Default)]
pub struct ReadAhead<'a>(HashMap<(usize, usize, bool), Parsed<'a>>);

/// This is `None` where the reader has to try another parser, or to word an error.
enum Parsed<'a> {
    Yaml(Option<BlockDocument<'a>>),
    Json(Option<Value<'a>>),
}

impl<'a> ReadAhead<'a> {
    pub fn of(arena: &'a Arena, inputs: &[(&'a Input<'a>, Role)]) -> Self {
        let sizes = inputs.iter().map(|it| InputPart::total_bytes(&it.0.parts));
        if !parallel::is_worth_threads(sizes.fold(0, usize::saturating_add)) {
            return Self::default();
        }
        let mut documents = Vec::new();
        for (input, role) in inputs {
            add_documents(&input.parts, *role, &mut documents);
        }
        let tasks = parallel::parsing_tasks(documents, |(text, _)| text.len());
        let with_arenas = tasks.into_iter().map(|task| (arena.child(), task));
        let parsed = parallel::map(with_arenas.collect(), |(arena, task)| {
            let arena: &'a Arena = arena;
            let parse = |(text, role): (&'a str, Role)| match text.trim_start() {
                json if json.starts_with(['{', '[']) => {
                    let value = json::parse_at(arena, json, role.place()).ok();
                    (key(json, role), Parsed::Json(value))
                }
                _ => {
                    let document = block_yaml::parse(arena, text, role);
                    (key(text, role), Parsed::Yaml(document))
                }
            };
            Vec::from_iter(task.into_iter().map(parse))
        });
        Self(parsed.into_iter().flatten().collect())
    }

    /// A document as [`block_yaml::parse`] gives it, whether or not it was read ahead.
    pub fn yaml(
        &mut self,
        arena: &'a Arena,
        text: &'a str,
        role: Role,
    ) -> Option<BlockDocument<'a>> {
        if parallel::IS_AVAILABLE
            && !self.0.is_empty()
            && let Some(list) = long_list(text, role)
            && let Some(document) = list.join(arena, |part| self.whole_yaml(arena, part, role))
        {
            return Some(document);
        }
        self.whole_yaml(arena, text, role)
    }

    fn whole_yaml(
        &mut self,
        arena: &'a Arena,
        text: &'a str,
        role: Role,
    ) -> Option<BlockDocument<'a>> {
        match self.take(text, role) {
            Some(Parsed::Yaml(document)) => document,
            _ => block_yaml::parse(arena, text, role),
        }
    }

    /// The value of a text that is exactly one JSON value, whether or not it was read ahead.
    pub fn json(&mut self, arena: &'a Arena, text: &'a str, role: Role) -> Option<Value<'a>> {
        match self.take(text, role) {
            Some(Parsed::Json(value)) => value,
            _ => json::parse_at(arena, text, role.place()).ok(),
        }
    }

    fn take(&mut self, text: &str, role: Role) -> Option<Parsed<'a>> {
        self.0.remove(&key(text, role))
    }
}

fn key(text: &str, role: Role) -> (usize, usize, bool) {
    (text.as_ptr().addr(), text.len(), role.needs_offsets())
}

/// A document's offsets are one list, so one that needs them is not cut.
fn long_list(text: &str, role: Role) -> Option<LongList<'_>> {
    let is_cut = text.len() > TASK_BYTES && !role.needs_offsets();
    is_cut.then(|| LongList::cut(text, TASK_BYTES))?
}

/// Adds what stands between the `---` lines of each text.
fn add_documents<'a>(parts: &'a [InputPart<'a>], role: Role, found: &mut Vec<(&'a str, Role)>) {
    for part in parts {
        match part {
            InputPart::All(parts) => add_documents(parts, role, found),
            InputPart::Text { text, .. } if text.len() <= MAX_TEXT_BYTES => {
                let mut start = 0;
                for end in starts_of_separators(text).chain([text.len()]) {
                    let document = text.get(start..end).unwrap_or_default();
                    let document = match document.strip_prefix("---") {
                        Some(rest) => rest.split_once('\n').map_or("", |(_, rest)| rest),
                        None => document,
                    };
                    match long_list(document, role) {
                        Some(list) => found.extend(list.runs.into_iter().map(|run| (run, role))),
                        None => found.push((document, role)),
                    }
                    start = end;
                }
            }
            _ => {}
        }
    }
}
