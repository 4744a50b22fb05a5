//! Collections in brackets that end on the line where they start.

use super::{BlockReader, Word};
use crate::input::read::scalar;
use crate::model::value::Value;

impl<'a> BlockReader<'a> {
    pub(super) fn flow_collection(&mut self) -> Option<Value<'a>> {
        let is_map = self.byte(self.at) == b'{';
        let (closing, first) = match is_map {
            true => (b'}', self.descend(self.entries.len())?),
            false => (b']', self.descend(self.items.len())?),
        };
        self.skip_indicator();
        let mut has_more = self.byte(self.at) != closing;
        while has_more {
            if is_map {
                let key = self.flow_word()?;
                self.rest(self.at).starts_with(b": ").then_some(())?;
                self.skip_indicator();
                let (name, position) = self.open_entry(key)?;
                let value = self.flow_value(position)?;
                self.entries.push((name, value));
            } else {
                let position = self.open_node(self.at, 0);
                let item = self.flow_value(position)?;
                self.items.push(item);
            }
            self.at += self.spaces(self.at);
            has_more = self.byte(self.at) == b',';
            if has_more {
                self.skip_indicator();
            }
        }
        (self.byte(self.at) == closing).then_some(())?;
        self.at += 1;
        self.node_end = self.at;
        match is_map {
            true => self.close_map(first),
            false => self.close_list(first),
        }
    }

    fn skip_indicator(&mut self) {
        self.at += 1 + self.spaces(self.at + 1);
    }

    fn flow_value(&mut self, position: usize) -> Option<Value<'a>> {
        let start = self.at;
        let value = match self.byte(start) {
            b'[' | b'{' => self.flow_collection()?,
            _ => match self.flow_word()? {
                word if word.is_plain => scalar::plain(word.text).ok()?,
                word => Value::Str(word.text),
            },
        };
        self.close_node(position, start);
        Some(value)
    }

    /// A plain scalar is read only as far as its first colon or other indicator.
    fn flow_word(&mut self) -> Option<Word<'a>> {
        let start = self.at;
        if matches!(self.byte(start), b'"' | b'\'') {
            return self.quoted_word();
        }
        let mut rest = self.rest(start).iter();
        let length = rest.position(|byte| b",[]{}:#?\n".contains(byte))?;
        let text = self.text.get(start..start + length)?.trim_ascii_end();
        if !self.starts_plain() || text.is_empty() || text.ends_with('-') {
            return None;
        }
        self.at = start + text.len();
        self.end_scalar(self.at);
        Some(Word {
            text,
            start,
            end: self.at,
            is_plain: true,
        })
    }
}
