//! Reads the YAML that kubectl, Helm and most people write, several times as fast as a general
//! parser: block maps and lists, scalars of every style, and flow collections on one line.
//!
//! Every function gives `None` for anything else, such as an anchor, a tab, a repeated key or an
//! error. The general parser then reads the whole document, so it alone says what is invalid.

mod crlf;
mod flow;
mod long_list;
mod scalars;
#[cfg(test)]
mod tests;
mod unread;

pub use self::long_list::LongList;
use super::{ByteRange, Role, scalar};
use crate::model::value::{Arena, Entry, Place, Value, sorted_map};

/// A deeper document is left to the general parser, which needs no stack for it.
const MAX_DEPTH: usize = 64;

/// YAML allows a key no more than 1,024 characters.
const MAX_KEY_BYTES: usize = 1000;

/// Where a node is in its document. A document's nodes are listed in the order of the text.
#[derive(Clone, Copy, Default)]
pub struct NodeOffsets {
    /// Where its key starts, or else its value.
    pub start: u32,
    /// This is zero for a node that has no key.
    pub key_end: u32,
    pub value_start: u32,
    pub value_end: u32,
    /// The position in the list of the first node that is not below this one.
    pub next: u32,
}

pub struct BlockDocument<'a> {
    pub value: Value<'a>,
    /// From the first node to the end of the last scalar.
    pub content: ByteRange,
    /// This is `None` unless offsets were asked for, and each key is written as it reads.
    pub nodes: Option<Vec<NodeOffsets>>,
}

pub fn parse<'a>(arena: &'a Arena, text: &'a str, role: Role) -> Option<BlockDocument<'a>> {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => crlf::parse(arena, text, role),
        None => parse_with_line_feeds(arena, text, role),
    }
}

fn parse_with_line_feeds<'a>(
    arena: &'a Arena,
    text: &'a str,
    role: Role,
) -> Option<BlockDocument<'a>> {
    if !has_only_ordinary_characters(text) {
        return None;
    }
    let mut reader = BlockReader::new(arena, text, role.place());
    if role.needs_offsets() {
        reader.nodes = Some(Vec::with_capacity(text.len() / 32));
    }
    reader.document()
}

fn has_only_ordinary_characters(text: &str) -> bool {
    // A loop with no early exit is compiled to vector instructions.
    let is_control = |byte: u8| (byte < b' ' && byte != b'\n') || byte == 0x7f;
    let has_control = text
        .bytes()
        .fold(false, |found, byte| found | is_control(byte));
    let is_special = |it| {
        matches!(
            it,
            '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
    };
    // These are the first bytes of the special characters.
    let mut starts = memchr::memchr3_iter(0xc2, 0xe2, 0xef, text.as_bytes());
    !has_control && !starts.any(|at| text.split_at(at).1.starts_with(is_special))
}

/// How many bytes come before the first space or line break.
#[inline]
fn length_of_word(text: &[u8]) -> usize {
    const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
    let (mut length, mut rest) = (0, text);
    while let Some((chunk, later)) = rest.split_first_chunk() {
        // Subtracting sets the high bit of the first byte that is no greater than a space.
        let bytes = u64::from_le_bytes(*chunk);
        let blanks = bytes.wrapping_sub(EACH_BYTE * 0x21) & !bytes & (EACH_BYTE * 0x80);
        if blanks != 0 {
            return length + blanks.trailing_zeros() as usize / 8;
        }
        (length, rest) = (length + 8, later);
    }
    length + rest.iter().take_while(|byte| **byte > b' ').count()
}

#[inline]
fn leading_spaces(text: &[u8]) -> usize {
    // Indentation is much of a text, so it is passed eight bytes at a time.
    let (mut count, mut rest) = (0, text);
    while let Some((chunk, later)) = rest.split_first_chunk() {
        let others = u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            return count + others.trailing_zeros() as usize / 8;
        }
        (count, rest) = (count + 8, later);
    }
    count + rest.iter().take_while(|byte| **byte == b' ').count()
}

struct BlockReader<'a> {
    arena: &'a Arena,
    text: &'a str,
    at: usize,
    /// Between nodes, the column of `at`. It is `None` at the end of the text.
    column: Option<usize>,
    depth: usize,
    /// Where the last node ended, and the last scalar.
    node_end: usize,
    scalar_end: usize,
    /// The children of the collections that are open.
    entries: Vec<Entry<'a>>,
    items: Vec<Value<'a>>,
    /// A scalar that is not as it is written is put together here.
    buffer: String,
    nodes: Option<Vec<NodeOffsets>>,
    place: Place,
    /// Of two equal keys the later wins, as it does in the general parser.
    allows_repeats: bool,
}

/// A scalar on one line, which may be a key.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    start: usize,
    end: usize,
    is_plain: bool,
}

impl<'a> BlockReader<'a> {
    fn new(arena: &'a Arena, text: &'a str, place: Place) -> Self {
        Self {
            arena,
            text,
            at: 0,
            column: None,
            depth: 0,
            node_end: 0,
            scalar_end: 0,
            entries: Vec::with_capacity(24),
            items: Vec::new(),
            buffer: String::new(),
            nodes: None,
            place,
            allows_repeats: false,
        }
    }

    fn document(mut self) -> Option<BlockDocument<'a>> {
        self.skip_to_content()?;
        self.column?;
        let start = self.at;
        let root = self.open_node(start, 0);
        let value = self.node(None, root)?;
        self.column.is_none().then_some(BlockDocument {
            value,
            content: start..self.scalar_end,
            nodes: self.nodes,
        })
    }

    /// The text ends in line breaks for ever.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    fn rest(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    fn spaces(&self, at: usize) -> usize {
        leading_spaces(self.rest(at))
    }

    fn end_of_line(&self, at: usize) -> usize {
        if self.byte(at) == b'\n' {
            return at.min(self.text.len());
        }
        memchr::memchr(b'\n', self.rest(at)).map_or(self.text.len(), |length| at + length)
    }

    fn is_blank(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\n')
    }

    fn is_at_dash(&self) -> bool {
        self.byte(self.at) == b'-' && self.is_blank(self.at + 1)
    }

    /// Goes from the start of a line past empty lines and comments.
    #[inline]
    fn skip_to_content(&mut self) -> Option<()> {
        let line = self.rest(self.at);
        let column = leading_spaces(line);
        // Nearly every line is indented, and is neither empty nor a comment.
        if column > 0
            && line
                .get(column)
                .is_some_and(|it| !matches!(it, b'\n' | b'#'))
        {
            (self.at, self.column) = (self.at + column, Some(column));
            return Some(());
        }
        self.skip_to_any_content()
    }

    #[inline(never)]
    fn skip_to_any_content(&mut self) -> Option<()> {
        while self.at < self.text.len() {
            let column = self.spaces(self.at);
            self.at += column;
            match self.byte(self.at) {
                b'\n' => self.at += 1,
                b'#' => self.at = self.end_of_line(self.at) + 1,
                b'-' | b'.' if column == 0 && !self.is_at_dash() => return None,
                _ => {
                    self.column = Some(column);
                    return Some(());
                }
            }
        }
        self.column = None;
        Some(())
    }

    /// Skips spaces, and says whether the line has no more than a comment after them.
    #[inline]
    fn is_line_over(&mut self) -> bool {
        match self.rest(self.at) {
            [b'\n', ..] => true,
            [b' ', next, ..] if !matches!(next, b' ' | b'\n' | b'#') => {
                self.at += 1;
                false
            }
            _ => self.is_line_over_after_spaces(),
        }
    }

    #[inline(never)]
    fn is_line_over_after_spaces(&mut self) -> bool {
        let spaces = self.spaces(self.at);
        self.at += spaces;
        self.byte(self.at) == b'\n' || (spaces > 0 && self.byte(self.at) == b'#')
    }

    /// Goes to the content of a later line.
    #[inline]
    fn finish_line(&mut self) -> Option<()> {
        if self.byte(self.at) != b'\n' {
            self.is_line_over_after_spaces().then_some(())?;
            self.at = self.end_of_line(self.at);
        }
        self.at += 1;
        self.skip_to_content()
    }

    /// Returns the node's position among the offsets.
    fn open_node(&mut self, start: usize, key_end: usize) -> usize {
        let Some(nodes) = &mut self.nodes else {
            return 0;
        };
        nodes.push(NodeOffsets {
            start: start as u32,
            key_end: key_end as u32,
            ..NodeOffsets::default()
        });
        nodes.len() - 1
    }

    fn close_node(&mut self, position: usize, value_start: usize) {
        let Some(nodes) = &mut self.nodes else { return };
        let next = nodes.len() as u32;
        if let Some(node) = nodes.get_mut(position) {
            (node.value_start, node.value_end) = (value_start as u32, self.node_end as u32);
            node.next = next;
            if node.key_end == 0 {
                node.start = node.value_start;
            }
        }
    }

    fn end_scalar(&mut self, end: usize) {
        (self.node_end, self.scalar_end) = (end, end);
    }

    /// Reads a node that starts a line or follows a dash. `parent` is the column of the collection
    /// that it is in.
    fn node(&mut self, parent: Option<usize>, position: usize) -> Option<Value<'a>> {
        let (start, column) = (self.at, self.column?);
        let value = if self.is_at_dash() {
            self.list(column)?
        } else if let Some(key) = self.key() {
            self.map(column, key)?
        } else {
            self.at = start;
            return self.inline_value(parent?, position);
        };
        self.close_node(position, start);
        Some(value)
    }

    /// Reads a scalar or a flow collection.
    fn inline_value(&mut self, parent: usize, position: usize) -> Option<Value<'a>> {
        let mut start = self.at;
        let value = match self.byte(start) {
            b'|' | b'>' => {
                let text;
                (text, start) = self.block_scalar(parent)?;
                self.close_node(position, start);
                self.skip_to_content()?;
                return Some(Value::Str(text));
            }
            b'"' | b'\'' => Value::Str(self.quoted(Some(parent))?),
            // managedFields have a great many of these.
            b'{' if self.byte(start + 1) == b'}' => {
                (self.at, self.node_end) = (start + 2, start + 2);
                Value::EMPTY_MAP
            }
            b'[' | b'{' => self.flow_collection()?,
            _ => {
                let text = self.plain(parent)?;
                self.close_node(position, start);
                return scalar::plain(text).ok();
            }
        };
        self.close_node(position, start);
        self.finish_line()?;
        Some(value)
    }

    /// Reads what follows a key or a dash that ends its line. `end` is where an empty value lies.
    fn value_below(
        &mut self,
        parent: usize,
        position: usize,
        end: usize,
        is_in_map: bool,
    ) -> Option<Value<'a>> {
        self.at = self.end_of_line(self.at) + 1;
        self.skip_to_content()?;
        if self.place == Place::Unread
            && self.column > Some(parent)
            && let Some(map) = self.unread_map()
        {
            return Some(map);
        }
        let is_list_of_key = is_in_map && self.column == Some(parent) && self.is_at_dash();
        if self.column > Some(parent) || is_list_of_key {
            return self.node(Some(parent), position);
        }
        self.end_scalar(end);
        self.close_node(position, end);
        Some(Value::Null)
    }

    /// Reads a key and its colon.
    #[inline(always)]
    fn key(&mut self) -> Option<Word<'a>> {
        // Nearly every key starts with a letter and has no space, or is the dot of a field set.
        let (start, end) = (self.at, self.at + length_of_word(self.rest(self.at)));
        match self
            .text
            .get(start..end)
            .and_then(|it| it.strip_suffix(':'))
        {
            Some(text) if self.byte(start).is_ascii_alphabetic() || text == "." => {
                self.at = end;
                Some(Word {
                    text,
                    start,
                    end: end - 1,
                    is_plain: true,
                })
            }
            _ => self.any_key(),
        }
    }

    fn any_key(&mut self) -> Option<Word<'a>> {
        let word = match self.byte(self.at) {
            b'"' | b'\'' => self.quoted_word()?,
            _ => self.plain_word()?,
        };
        let has_colon = self.byte(self.at) == b':' && self.is_blank(self.at + 1);
        self.at += 1;
        has_colon.then_some(word)
    }

    /// The key as JSON has it, and the position of its node.
    #[inline(always)]
    fn open_entry(&mut self, key: Word<'a>) -> Option<(&'a str, usize)> {
        let written = key.end - key.start;
        if written > MAX_KEY_BYTES || key.text == "<<" {
            return None;
        }
        let mut text = key.text;
        if key.is_plain && !scalar::is_surely_text(text) {
            text = scalar::key(self.arena, scalar::plain(text).ok()?).ok()?;
        }
        let quotes = if key.is_plain { 0 } else { 2 };
        if !std::ptr::eq(text, key.text) || text.len() + quotes != written {
            self.nodes = None;
        }
        self.scalar_end = key.end;
        Some((text, self.open_node(key.start, key.end)))
    }

    fn map(&mut self, column: usize, mut key: Word<'a>) -> Option<Value<'a>> {
        let (first, outer) = (self.descend(self.entries.len())?, self.place);
        let place = outer.of_map(self.rest(key.start));
        loop {
            let (name, position) = self.open_entry(key)?;
            self.place = place.below(name);
            let colon = key.end;
            let value = match self.is_line_over() {
                true => self.value_below(column, position, colon, true)?,
                false => self.inline_value(column, position)?,
            };
            self.entries.push((name, value));
            if self.column < Some(column) {
                self.place = outer;
                return self.close_map(first);
            }
            (self.column == Some(column)).then_some(())?;
            key = self.key()?;
        }
    }

    fn list(&mut self, column: usize) -> Option<Value<'a>> {
        let first = self.descend(self.items.len())?;
        while self.column == Some(column) && self.is_at_dash() {
            let (dash, position) = (self.at, self.open_node(self.at, 0));
            self.at += 1;
            let item = if self.is_line_over() {
                self.value_below(column, position, self.end_of_line(self.at), false)?
            } else {
                self.column = Some(column + self.at - dash);
                self.node(Some(column), position)?
            };
            self.items.push(item);
        }
        (self.column <= Some(column)).then_some(())?;
        self.close_list(first)
    }

    /// Passes on the position of a collection's first child.
    fn descend(&mut self, first_child: usize) -> Option<usize> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(first_child)
    }

    fn close_map(&mut self, first: usize) -> Option<Value<'a>> {
        let entries = self.entries.get(first..)?;
        let map = sorted_map(self.arena, entries);
        let has_repeats = map.entries().len() < entries.len();
        self.entries.truncate(first);
        self.depth -= 1;
        (!has_repeats || self.allows_repeats).then_some(map)
    }

    fn close_list(&mut self, first: usize) -> Option<Value<'a>> {
        let list = Value::List(self.arena.alloc_slice_copy(self.items.get(first..)?));
        self.items.truncate(first);
        self.depth -= 1;
        Some(list)
    }
}
