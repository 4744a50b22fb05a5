//! Turns byte offsets into lines and columns. Columns count UTF-16 code units, as editors do.

use crate::report::Position;

const BLOCK_BYTES: usize = 256;

pub struct LineIndex {
    /// The offset at which each line starts.
    starts: Vec<usize>,
    /// The code units before each block of bytes, so that a column on a very long line is quick to
    /// find. It is empty for ASCII text, where a byte is a unit.
    units_before_block: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        // Editors do not show a byte order mark, so it takes no column.
        let mut starts = vec![text.len() - text.trim_start_matches('\u{feff}').len()];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1));

        let mut units_before_block = Vec::new();
        if !text.is_ascii() {
            let mut units = 0;
            units_before_block.push(units);
            for block in text.as_bytes().chunks(BLOCK_BYTES) {
                units += units_in(block);
                units_before_block.push(units);
            }
        }
        Self {
            starts,
            units_before_block,
        }
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let offset = offset.min(text.len());
        let (started, _) = self
            .starts
            .split_at(self.starts.partition_point(|at| *at <= offset));
        let Some(&line_start) = started.last() else {
            // The offset is that of the byte order mark.
            return Position { line: 1, column: 1 };
        };
        let column = self.units_before(text, offset) - self.units_before(text, line_start) + 1;
        Position {
            line: started.len() as u32,
            column: column as u32,
        }
    }

    fn units_before(&self, text: &str, offset: usize) -> usize {
        let Some(in_whole_blocks) = self.units_before_block.get(offset / BLOCK_BYTES) else {
            return offset;
        };
        let (before, _) = text.as_bytes().split_at(offset);
        let (_, last_block) = before.split_at(offset - offset % BLOCK_BYTES);
        in_whole_blocks + units_in(last_block)
    }
}

pub fn code_units(text: &str) -> usize {
    // Nearly all blocks are ASCII, even in a text that is not.
    text.as_bytes().chunks(BLOCK_BYTES).map(units_in).sum()
}

/// The UTF-16 code units of the characters that start in these bytes of UTF-8.
fn units_in(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        return bytes.len();
    }
    let units = |byte: &u8| match byte {
        // This byte continues a character.
        0x80..=0xbf => 0,
        // This byte starts a character of four bytes, which is a surrogate pair.
        0xf0.. => 2,
        _ => 1,
    };
    bytes.iter().map(units).sum()
}
