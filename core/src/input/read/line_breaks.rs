//! The line breaks of YAML 1.1 that YAML 1.2 lacks: U+0085, U+2028 and U+2029. For kubectl each
//! ends a line, and therefore a comment, and kubectl writes the last two unescaped. The parser
//! knows only YAML 1.2, so it is given a copy with line feeds, and scalars then get their own
//! breaks back.

use granit_parser::{Event, ScalarStyle};

use super::ByteRange;
use super::yaml::Events;
use crate::model::value::Arena;

const NEXT_LINE: char = '\u{85}';
const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];

pub(super) struct LineBreaks<'a> {
    /// The text with a line feed for each separator. U+0085 is no more than a line feed to go-yaml,
    /// so it becomes CRLF, which is as long.
    pub copy: &'a str,
    /// The separators, by their offsets in the copy.
    separators: Vec<(usize, char)>,
}

impl<'a> LineBreaks<'a> {
    /// Returns `None` for a text that has no such break.
    pub fn of(arena: &'a Arena, text: &str) -> Option<Self> {
        // These are the last bytes of the three characters.
        memchr::memchr3(0x85, 0xa8, 0xa9, text.as_bytes())?;
        if !text.contains(NEXT_LINE) && !text.contains(SEPARATORS) {
            return None;
        }
        let mut copy = String::with_capacity(text.len());
        let mut separators = Vec::new();
        for character in text.chars() {
            if SEPARATORS.contains(&character) {
                separators.push((copy.len(), character));
                copy.push('\n');
            } else if character == NEXT_LINE {
                copy.push_str("\r\n");
            } else {
                copy.push(character);
            }
        }
        Some(Self {
            copy: arena.alloc_str(&copy),
            separators,
        })
    }

    /// Converts an offset in the copy to an offset in the text, where a separator has three bytes.
    pub fn in_the_text(&self, offset: usize) -> usize {
        offset + 2 * self.count_before(offset)
    }

    fn count_before(&self, offset: usize) -> usize {
        self.separators.partition_point(|(at, _)| *at < offset)
    }

    /// The character of the text that a line feed of the copy stands for.
    fn break_at(&self, offset: usize) -> char {
        match self.separators.get(self.count_before(offset)) {
            Some(&(at, separator)) if at == offset => separator,
            _ => '\n',
        }
    }

    /// The value of the scalar at some bytes of the copy, with its separators restored. Returns
    /// `None` if we do not know how go-yaml reads the separators there.
    pub fn restore(&self, value: &str, style: ScalarStyle, mut bytes: ByteRange) -> Option<String> {
        let is_literal = matches!(style, ScalarStyle::Literal { .. });
        if is_literal && !value.trim().is_empty() {
            // The empty lines between the header and the first text are part of the value.
            let before = self.copy.get(..bytes.start)?;
            let header = before.trim_end().len();
            bytes.start = header + before.get(header..)?.find('\n')? + 1;
        }
        if self.count_before(bytes.start) == self.count_before(bytes.end) {
            return Some(value.to_owned());
        }
        let written = self.copy.get(bytes.clone())?;
        let feeds = written.match_indices('\n');
        let mut breaks = feeds.map(|(at, _)| self.break_at(bytes.start + at));
        if is_literal {
            let restored = value.chars().map(|character| match character {
                '\n' => breaks.next().unwrap_or('\n'),
                other => other,
            });
            return Some(restored.collect());
        }
        if matches!(style, ScalarStyle::Folded { .. }) {
            return None;
        }

        // A separator takes the blanks around it, as any break does, but it is not folded.
        let mut joined = String::new();
        for line in written.split('\n') {
            joined.push_str(line.trim_matches([' ', '\t']));
            joined.extend(breaks.next());
        }
        let is_beside_a_feed =
            |line: &str| line.starts_with(SEPARATORS) || line.ends_with(SEPARATORS);
        if joined.lines().any(is_beside_a_feed) {
            return None;
        }
        match Events::new(&joined).next() {
            Ok(Some((Event::Scalar { value, .. }, _))) => Some(value.into_owned()),
            _ => None,
        }
    }
}
