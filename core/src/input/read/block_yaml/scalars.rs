//! Plain, quoted and block scalars. `parent` is the column of the collection that a scalar is in,
//! and all of the scalar's later lines must start to the right of that.

use super::{BlockReader, Word, length_of_word};

/// What follows a line break within a plain or a quoted scalar.
struct Continuation {
    empty_lines: usize,
    column: usize,
    at: usize,
}

impl<'a> BlockReader<'a> {
    #[inline]
    pub(super) fn starts_plain(&self) -> bool {
        match self.byte(self.at) {
            b'-' | b'?' | b':' => !self.is_blank(self.at + 1),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' => false,
            b'|' | b'>' | b'\'' | b'"' | b'%' | b'@' | b'`' | b' ' | b'\n' => false,
            _ => true,
        }
    }

    /// Reads up to a colon that ends a key, a comment or the end of the line.
    #[inline]
    fn plain_line(&mut self) -> Option<&'a str> {
        // Most scalars are one word that ends its line.
        let end = self.at + length_of_word(self.rest(self.at));
        match self.text.get(self.at..end) {
            Some(word) if self.byte(end) == b'\n' && !word.ends_with(':') => {
                self.at = end;
                Some(word)
            }
            _ => self.any_plain_line(),
        }
    }

    #[inline(never)]
    fn any_plain_line(&mut self) -> Option<&'a str> {
        let (start, mut stop) = (self.at, self.at);
        loop {
            let rest = self.rest(stop);
            stop += memchr::memchr3(b':', b'#', b'\n', rest).unwrap_or(rest.len());
            match self.byte(stop) {
                b':' if !self.is_blank(stop + 1) => stop += 1,
                b'#' if self.byte(stop - 1) != b' ' => stop += 1,
                _ => break,
            }
        }
        let line = self.text.get(start..stop)?.trim_ascii_end();
        self.at = start + line.len();
        Some(line)
    }

    #[inline]
    pub(super) fn plain_word(&mut self) -> Option<Word<'a>> {
        self.starts_plain().then_some(())?;
        let (start, text) = (self.at, self.plain_line()?);
        Some(Word {
            text,
            start,
            end: self.at,
            is_plain: true,
        })
    }

    /// Reads a scalar, and goes to the content of a later line.
    #[inline]
    pub(super) fn plain(&mut self, parent: usize) -> Option<&'a str> {
        let first = self.plain_word()?;
        self.end_scalar(first.end);
        if self.finish_line().is_some() && self.column <= Some(parent) {
            return Some(first.text);
        }
        self.at = first.end;
        self.later_lines(first.text, parent)
    }

    #[cold]
    fn later_lines(&mut self, first: &str, parent: usize) -> Option<&'a str> {
        self.buffer.clear();
        self.buffer.push_str(first);
        loop {
            let line_end = self.at + self.spaces(self.at);
            let next = self.continuation(line_end);
            let Some(next) = next.filter(|it| it.column > parent && self.byte(it.at) != b'#')
            else {
                break;
            };
            self.fold(next.empty_lines);
            self.at = next.at;
            let line = self.plain_line().filter(|line| !line.is_empty())?;
            self.buffer.push_str(line);
        }
        self.end_scalar(self.at);
        self.finish_line()?;
        Some(self.arena.alloc_str(&self.buffer))
    }

    /// The next line that is not empty, if `at` is a line break and there is such a line.
    fn continuation(&self, mut at: usize) -> Option<Continuation> {
        (self.byte(at) == b'\n').then_some(())?;
        let mut empty_lines = 0;
        loop {
            let column = self.spaces(at + 1);
            at += 1 + column;
            if *self.rest(at).first()? != b'\n' {
                return Some(Continuation {
                    empty_lines,
                    column,
                    at,
                });
            }
            empty_lines += 1;
        }
    }

    /// One line break reads as a space, and each further one as itself.
    fn fold(&mut self, empty_lines: usize) {
        match empty_lines {
            0 => self.buffer.push(' '),
            _ => self.add_breaks(empty_lines),
        }
    }

    fn add_breaks(&mut self, count: usize) {
        self.buffer.extend(std::iter::repeat_n('\n', count));
    }

    pub(super) fn quoted_word(&mut self) -> Option<Word<'a>> {
        let (start, text) = (self.at, self.quoted(None)?);
        Some(Word {
            text,
            start,
            end: self.at,
            is_plain: false,
        })
    }

    /// With no `parent`, the scalar must end on its first line.
    pub(super) fn quoted(&mut self, parent: Option<usize>) -> Option<&'a str> {
        let (quote, start) = (self.byte(self.at), self.at + 1);
        let escape = if quote == b'"' { b'\\' } else { quote };
        let next_line = |reader: &Self, at| {
            let next = reader.continuation(at)?;
            (next.column > parent?).then_some(next)
        };
        self.buffer.clear();
        self.at = start;
        loop {
            let from = self.at;
            let stop = from + memchr::memchr3(quote, escape, b'\n', self.rest(from))?;
            let part = self.text.get(from..stop)?;
            self.at = stop + 2;
            match (self.byte(stop), self.byte(stop + 1)) {
                (b'\n', _) => {
                    let next = next_line(self, stop)?;
                    self.buffer.push_str(part.trim_ascii_end());
                    self.fold(next.empty_lines);
                    self.at = next.at;
                }
                (b'\\', b'\n') => {
                    let next = next_line(self, stop + 1)?;
                    self.buffer.push_str(part);
                    self.add_breaks(next.empty_lines);
                    self.at = next.at;
                }
                (b'\\', letter) => {
                    let character = self.escaped(letter)?;
                    self.buffer.push_str(part);
                    self.buffer.push(character);
                }
                (b'\'', b'\'') => self.buffer.extend([part, "'"]),
                _ => {
                    self.at = stop + 1;
                    self.end_scalar(self.at);
                    if from == start {
                        return Some(part);
                    }
                    self.buffer.push_str(part);
                    return Some(self.arena.alloc_str(&self.buffer));
                }
            }
        }
    }

    fn escaped(&mut self, letter: u8) -> Option<char> {
        match letter {
            b'n' => Some('\n'),
            b'r' => Some('\r'),
            b't' => Some('\t'),
            b'e' => Some('\u{1b}'),
            b' ' | b'"' | b'\\' => Some(letter.into()),
            b'x' => self.code_point(2),
            b'u' => self.code_point(4),
            b'U' => self.code_point(8),
            _ => None,
        }
    }

    fn code_point(&mut self, length: usize) -> Option<char> {
        let mut digits = self.text.get(self.at..self.at + length)?.chars();
        self.at += length;
        char::from_u32(digits.try_fold(0, |code, it| Some(code * 16 + it.to_digit(16)?))?)
    }

    /// Reads a scalar from its `|` or `>` to the start of the line after it. Also returns where its
    /// content starts.
    pub(super) fn block_scalar(&mut self, parent: usize) -> Option<(&'a str, usize)> {
        let is_folded = self.byte(self.at) == b'>';
        let (mut indent, mut chomping) = (None, None);
        loop {
            self.at += 1;
            match self.byte(self.at) {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if indent.is_none() => {
                    indent = Some(parent + usize::from(digit - b'0'));
                }
                _ => break,
            }
        }
        self.is_line_over().then_some(())?;
        self.at = self.end_of_line(self.at) + 1;

        // Empty lines at the start have rules of their own if they hold spaces.
        let empty_lines = self
            .rest(self.at)
            .iter()
            .take_while(|it| **it == b'\n')
            .count();
        self.at += empty_lines;
        let first_column = self.spaces(self.at);
        let indent = indent.unwrap_or(first_column);
        if indent <= parent || first_column < indent || self.byte(self.at + first_column) == b'\n' {
            return None;
        }
        let content_start = self.at + indent;

        self.buffer.clear();
        let (mut breaks, mut last_may_fold) = (empty_lines, false);
        while self.at < self.text.len() {
            let column = self.spaces(self.at).min(indent);
            let start = self.at + column;
            if *self.rest(start).first()? == b'\n' {
                (breaks, self.at) = (breaks + 1, start + 1);
                continue;
            }
            if column < indent {
                break;
            }
            let end = start + memchr::memchr(b'\n', self.rest(start))?;
            let may_fold = is_folded && self.byte(start) != b' ';
            match last_may_fold && may_fold {
                true => self.fold(breaks - 1),
                false => self.add_breaks(breaks),
            }
            self.buffer.push_str(self.text.get(start..end)?);
            self.end_scalar(end);
            (breaks, last_may_fold, self.at) = (1, may_fold, end + 1);
        }
        match chomping {
            Some(b'-') => {}
            Some(_) => self.add_breaks(breaks),
            None => self.add_breaks(1),
        }
        Some((self.arena.alloc_str(&self.buffer), content_start))
    }
}
