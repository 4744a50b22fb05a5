//! Passes over a map and checks its syntax, in a fraction of the time that reading it takes. It
//! knows only the layout that kubectl writes, and any other map is read at once.

use super::{BlockReader, MAX_DEPTH, MAX_KEY_BYTES, leading_spaces, length_of_word};
use crate::model::value::{Place, Value};

/// The keys of a map stand so far to the right of its parent's, whether or not it is in a list.
const INDENT: usize = 2;

impl<'a> BlockReader<'a> {
    /// The map that starts at the cursor, if it can be left unread. If not, the cursor stays.
    pub(super) fn unread_map(&mut self) -> Option<Value<'a>> {
        let (start, column, depth) = (self.at, self.column?, self.depth);
        let skipped = self.skip_map(column, depth);
        self.depth = depth;
        if skipped.is_none() {
            (self.at, self.column) = (start, Some(column));
            return None;
        }
        let end = self.column.map_or(self.text.len(), |it| self.at - it);
        let text = self.text.get(start - column..end)?;
        Some(Value::unread_map(self.arena, move |arena| {
            let mut reader = BlockReader::new(arena, text, Place::Elsewhere);
            reader.allows_repeats = true;
            Some(reader.document()?.value)
        }))
    }

    /// Fails wherever reading the map would, at a limit too. `first` is the column of its keys.
    fn skip_map(&mut self, first: usize, depth: usize) -> Option<()> {
        // Levels count the maps below this one. The last line's key was at `open_level`, or has
        // opened it if it `is_new`. A level's bit is set while its map is an item of a list.
        let (mut open_level, mut is_new, mut in_lists) = (0, true, 0_u64);
        let (mut column, mut line) = (first, self.rest(self.at));
        while let Some(indent) = column.checked_sub(first) {
            let after_dash = line.strip_prefix(b"- ");
            let level = indent / INDENT + usize::from(after_dash.is_some());
            let fits = level == open_level || (level < open_level && !is_new);
            // Each level may be a list and a map. A flow collection counts on from here.
            self.depth = depth + 1 + 2 * level;
            if !fits || indent % INDENT != 0 || self.depth > MAX_DEPTH {
                return None;
            }
            if is_new {
                in_lists = (in_lists & !(1 << level)) | (u64::from(after_dash.is_some()) << level);
            }
            if let Some(item) = after_dash {
                (in_lists & (1 << level) != 0).then_some(())?;
                line = item;
            }
            if let Some(next) = after_listed_field(line).filter(|next| next.column >= first) {
                (is_new, column, line) = (next.is_below, next.column, next.content);
            } else {
                self.at = self.text.len() - line.len();
                is_new = self.skip_entry(first + INDENT * level)?;
                (column, line) = (self.column.unwrap_or(0), self.rest(self.at));
            }
            open_level = level + usize::from(is_new);
        }
        (!is_new).then_some(())
    }

    /// Goes past a key and a value that starts on its line. Returns whether the value is below.
    fn skip_entry(&mut self, column: usize) -> Option<bool> {
        let key = self.key()?;
        // Any other key may be repeated. See `holds_two_objects` in the general parser.
        if self.open_entry(key)?.0 == "metadata" {
            return None;
        }
        match self.is_line_over() {
            true => {
                self.at = self.end_of_line(self.at) + 1;
                self.skip_to_content().map(|()| true)
            }
            false => self.inline_value(column, 0).map(|_| false),
        }
    }
}

struct NextLine<'a> {
    /// It holds the value of the key above it.
    is_below: bool,
    column: usize,
    content: &'a [u8],
}

/// A quick way past a line of a field set, such as `f:name: {}`, where another key follows.
#[inline]
fn after_listed_field(line: &[u8]) -> Option<NextLine<'_>> {
    let (key, rest) = line.split_at_checked(length_of_word(line))?;
    let is_listed = matches!(key, [b'f' | b'k' | b'v', b':', .., b':'] | [b'.', b':']);
    let (is_below, rest) = match rest {
        _ if !is_listed || key.len() > MAX_KEY_BYTES => return None,
        [b'\n', rest @ ..] => (true, rest),
        [b' ', b'{', b'}', b'\n', rest @ ..] => (false, rest),
        _ => return None,
    };
    let column = leading_spaces(rest);
    let content = rest.get(column..)?;
    (!matches!(content.first()?, b'\n' | b'#')).then_some(NextLine {
        is_below,
        column,
        content,
    })
}
