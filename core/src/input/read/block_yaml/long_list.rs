//! Cuts a long `List`, as kubectl writes it, into texts that several threads can read. In the YAML
//! that is read here no scalar goes on at the start of a line, so a dash there starts an item.

use memchr::memmem;

use super::BlockDocument;
use crate::model::value::{Arena, Value, sorted_map};

/// The key `items` is looked for only this far, since kubectl writes it on the second line.
const MAX_HEAD_BYTES: usize = 1 << 10;

pub struct LongList<'a> {
    /// The text up to the first item.
    head: &'a str,
    /// Each is a list of whole items.
    pub runs: Vec<&'a str>,
    /// The keys after the last item.
    tail: &'a str,
}

impl<'a> LongList<'a> {
    /// This is `None` unless the text has a list that is longer than one run.
    pub fn cut(text: &'a str, run_bytes: usize) -> Option<Self> {
        let start = text
            .as_bytes()
            .get(..MAX_HEAD_BYTES)
            .unwrap_or(text.as_bytes());
        let (key, after_key) = text.split_at(memmem::find(start, b"\nitems:")? + "\nitems:".len());
        let items = after_key.trim_start_matches(['\r', '\n']);
        let head = text.get(..text.len() - items.len())?;
        (head.len() > key.len() && items.starts_with("- ")).then_some(())?;

        let last_item = memmem::rfind(items.as_bytes(), b"\n- ")?;
        let (mut rest, tail) = items.split_at(last_item + end_of_item(items.get(last_item..)?)?);
        let mut runs = Vec::new();
        while let Some(later) = rest.as_bytes().get(run_bytes..)
            && let Some(line_break) = memmem::find(later, b"\n- ")
        {
            let run;
            (run, rest) = rest.split_at(run_bytes + line_break + 1);
            runs.push(run);
        }
        runs.push(rest);
        (runs.len() > 1).then_some(Self { head, runs, tail })
    }

    /// The whole document, from what `read` gives for its parts. It has no offsets.
    pub fn join(
        &self,
        arena: &'a Arena,
        mut read: impl FnMut(&'a str) -> Option<BlockDocument<'a>>,
    ) -> Option<BlockDocument<'a>> {
        let (mut items, mut tail_start) = (Vec::new(), self.head.len());
        for run in &self.runs {
            items.extend_from_slice(read(run)?.value.items());
            tail_start += run.len();
        }
        let (head, tail) = (read(self.head)?, read(self.tail)?);
        let items = Value::List(arena.alloc_slice_copy(&items));
        let entries = [head.value.with(arena, "items", items), tail.value].map(Value::entries);
        let value = sorted_map(arena, &entries.concat());
        let has_repeats = value.entries().len() < entries.iter().map(|it| it.len()).sum();
        (!has_repeats).then_some(BlockDocument {
            value,
            content: head.content.start..tail_start + tail.content.end,
            nodes: None,
        })
    }
}

/// Where the first line starts that has a key in its first column.
fn end_of_item(text: &str) -> Option<usize> {
    let mut starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    starts.find(|at| {
        text.as_bytes()
            .get(*at)
            .is_some_and(u8::is_ascii_alphabetic)
    })
}
