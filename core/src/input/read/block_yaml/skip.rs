//! Passes over a map and checks its syntax, which takes a fraction of the time of reading it.
//! It knows only the layout that kubectl writes, and any other map is read at once.

use super::{BlockReader, MAX_DEPTH, MAX_KEY_BYTES};
use crate::model::value::{Arena, Value};

/// The keys of a map stand so far to the right of its parent's, whether or not it is in a list.
const INDENT: usize = 2;

/// Where the reader is in a document of live objects, as far as that decides what is left unread.
/// The items of a list are at the place of the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Object,
    Metadata,
    ManagedFields,
    FieldSet,
    Unread,
    Elsewhere,
}

impl Place {
    #[inline]
    pub fn below(self, key: &str) -> Self {
        match (self, key) {
            (Self::Elsewhere, _) => self,
            (Self::Object, "items") => Self::Object,
            (Self::Object, "metadata") => Self::Metadata,
            (Self::Metadata, "managedFields") => Self::ManagedFields,
            (Self::ManagedFields, "fieldsV1") => Self::FieldSet,
            // This shows who has applied the object, which every resource asks.
            (Self::FieldSet, "f:metadata") => Self::Elsewhere,
            (Self::Object, "status") | (Self::FieldSet, _) => Self::Unread,
            _ => Self::Elsewhere,
        }
    }
}

impl<'a> BlockReader<'a> {
    /// The map that starts at the cursor's line, if it can be left unread.
    pub(super) fn unread_map(&mut self) -> Option<Value<'a>> {
        let start = self.at - self.column?;
        let mut ahead = BlockReader::new(self.arena, self.text, Place::Elsewhere);
        (ahead.at, ahead.column, ahead.depth) = (self.at, self.column, self.depth);
        ahead.skip_map()?;
        (self.at, self.column) = (ahead.at, ahead.column);
        self.end_scalar(ahead.scalar_end);
        let end = self.column.map_or(self.text.len(), |it| self.at - it);
        Some(Value::unread(self.arena, self.text.get(start..end)?, read))
    }

    fn skip_map(&mut self) -> Option<()> {
        let first = self.column?;
        // Levels count from this map. A level's bit is set while its map is an item of a list.
        let (mut open_level, mut is_new, mut in_lists) = (0, true, 0_u64);
        while let Some(indent) = self.column.and_then(|it| it.checked_sub(first)) {
            let has_dash = self.rest(self.at).starts_with(b"- ");
            let level = indent / INDENT + usize::from(has_dash);
            let fits = match is_new {
                true => level == open_level,
                false => level <= open_level,
            };
            if !fits || indent % INDENT != 0 || self.depth + 2 * level >= MAX_DEPTH {
                return None;
            }
            if is_new {
                in_lists = (in_lists & !(1 << level)) | (u64::from(has_dash) << level);
            }
            if has_dash {
                (in_lists & (1 << level) != 0).then_some(())?;
                self.at += INDENT;
            }
            is_new = self.skip_entry(first + INDENT * level)?;
            open_level = level + usize::from(is_new);
        }
        (!is_new).then_some(())
    }

    /// Goes past a key and what its line has of the value. Returns whether the value is below.
    #[inline]
    fn skip_entry(&mut self, column: usize) -> Option<bool> {
        let key = self.word_before_colon()?;
        // A null key is an error, and a second `metadata` may be one.
        if key.len() > MAX_KEY_BYTES || matches!(key, "null" | "Null" | "NULL" | "metadata") {
            return None;
        }
        self.scalar_end = self.at - 1;
        match self.rest(self.at) {
            [b'\n', ..] => {
                self.at += 1;
                self.skip_to_content().map(|()| true)
            }
            [b' ', b'{', b'}', b'\n', ..] => {
                self.at += 4;
                self.skip_to_content().map(|()| false)
            }
            _ if self.is_line_over() => None,
            _ => self.inline_value(column, 0).map(|_| false),
        }
    }
}

fn read<'a>(arena: &'a Arena, text: &'a str) -> Value<'a> {
    let mut reader = BlockReader::new(arena, text, Place::Elsewhere);
    reader.allows_repeats = true;
    reader.document().map_or(Value::EMPTY_MAP, |it| it.value)
}
