//! Documents that were saved on Windows. YAML reads CRLF as a line feed, in scalars too, so a copy
//! with line feeds has the same value, and only its offsets differ.

use super::{BlockDocument, parse_with_line_feeds};
use crate::input::read::Role;
use crate::model::value::Arena;

pub(super) fn parse<'a>(arena: &'a Arena, text: &str, role: Role) -> Option<BlockDocument<'a>> {
    let mut copy = String::with_capacity(text.len());
    // The offsets in the copy at which a carriage return is left out.
    let mut returns = Vec::new();
    let mut start = 0;
    for end in memchr::memmem::find_iter(text.as_bytes(), b"\r\n") {
        copy.push_str(text.get(start..end)?);
        returns.push(copy.len());
        start = end + 1;
    }
    copy.push_str(text.get(start..)?);

    let mut document = parse_with_line_feeds(arena, arena.alloc_str(&copy), role)?;
    let in_the_text = |offset: usize| offset + returns.partition_point(|at| *at < offset);
    document.content = in_the_text(document.content.start)..in_the_text(document.content.end);
    for node in document.nodes.iter_mut().flatten() {
        for offset in [
            &mut node.start,
            &mut node.key_end,
            &mut node.value_start,
            &mut node.value_end,
        ] {
            *offset = in_the_text(*offset as usize) as u32;
        }
    }
    Some(document)
}
