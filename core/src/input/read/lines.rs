//! Byte offsets to lines and UTF-16 columns.

use crate::Position;

const BLOCK: usize = 256;

pub struct Lines {
    starts: Vec<usize>,
    /// The UTF-16 units before each block of bytes, so that a column on a very long line is quick to find.
    /// Empty for ASCII text.
    units: Vec<usize>,
}

fn units_in(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .map(|byte| usize::from(byte & 0xc0 != 0x80) + usize::from(*byte >= 0xf0))
        .sum()
}

impl Lines {
    pub fn new(text: &str) -> Self {
        // Editors do not show a byte order mark, so it takes no column.
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let starts = [first]
            .into_iter()
            .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1))
            .collect();
        let mut units = Vec::new();
        if !text.is_ascii() {
            units.push(0);
            for block in text.as_bytes().chunks(BLOCK) {
                units.push(units.last().unwrap_or(&0) + units_in(block));
            }
        }
        Self { starts, units }
    }

    fn units_before(&self, text: &str, offset: usize) -> usize {
        let Some(whole_blocks) = self.units.get(offset / BLOCK) else {
            return offset;
        };
        whole_blocks
            + units_in(
                text.as_bytes()
                    .get(offset / BLOCK * BLOCK..offset)
                    .unwrap_or_default(),
            )
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let offset = offset.min(text.len());
        let line = self.starts.partition_point(|start| *start <= offset).max(1);
        let start = self.starts.get(line - 1).copied().unwrap_or_default();
        let column = self
            .units_before(text, offset)
            .saturating_sub(self.units_before(text, start))
            + 1;
        Position {
            line: line as u32,
            column: column as u32,
        }
    }
}
