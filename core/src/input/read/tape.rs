//! Reads a tape into the arena.

use crate::input::Tape;
use crate::input::tape::{BOOLEAN, FLOAT, INTEGER, LIST, MAP, NULL, STRING, TAG_BITS};
use crate::limits::{MAX_DEPTH, too_deep};
use crate::model::value::{Arena, Place, Value, into_map};

/// `place` is that of the whole value, and decides which maps are left unread.
pub fn read<'a>(arena: &'a Arena, tape: &'a Tape, place: Place) -> Result<Value<'a>, String> {
    let mut reader = TapeReader {
        arena,
        tokens: tape.tokens.iter(),
        text: &tape.text,
    };
    reader.value(0, place).map_err(|error| match error {
        TapeError::TooDeep => too_deep(),
        TapeError::NotFinite => "holds NaN or an infinity, which JSON cannot express".into(),
        TapeError::Broken => "changed while it was being read".into(),
    })
}

enum TapeError {
    TooDeep,
    NotFinite,
    /// The tokens do not fit each other or the text.
    Broken,
}

struct TapeReader<'a> {
    arena: &'a Arena,
    tokens: std::slice::Iter<'a, u32>,
    text: &'a str,
}

impl<'a> TapeReader<'a> {
    /// The next token's tag and size.
    #[inline]
    fn token(&mut self) -> Result<(u32, usize), TapeError> {
        let token = *self.tokens.next().ok_or(TapeError::Broken)?;
        Ok((token & ((1 << TAG_BITS) - 1), (token >> TAG_BITS) as usize))
    }

    #[inline]
    fn text(&mut self, len: usize) -> Result<&'a str, TapeError> {
        let (text, rest) = self.text.split_at_checked(len).ok_or(TapeError::Broken)?;
        self.text = rest;
        Ok(text)
    }

    #[inline]
    fn key(&mut self) -> Result<&'a str, TapeError> {
        match self.token()? {
            (STRING, len) => self.text(len),
            _ => Err(TapeError::Broken),
        }
    }

    /// Most values are strings or, in managedFields, empty maps. They are read inline, because
    /// a call would cost more than reading them.
    #[inline(always)]
    fn value(&mut self, depth: usize, place: Place) -> Result<Value<'a>, TapeError> {
        match self.token()? {
            (STRING, len) => self.text(len).map(Value::Str),
            (MAP, 0) if depth < MAX_DEPTH => Ok(Value::EMPTY_MAP),
            (MAP, size) if place == Place::Unread => self.unread_map(size, depth),
            (tag, size) => self.other_value(tag, size, depth, place),
        }
    }

    fn other_value(
        &mut self,
        tag: u32,
        size: usize,
        depth: usize,
        place: Place,
    ) -> Result<Value<'a>, TapeError> {
        match tag {
            NULL => Ok(Value::Null),
            BOOLEAN => Ok(Value::Bool(size == 1)),
            INTEGER => self.number(size).map(Value::Int),
            FLOAT => Value::number(self.number(size)?).ok_or(TapeError::NotFinite),
            LIST | MAP if depth >= MAX_DEPTH => Err(TapeError::TooDeep),
            LIST if size <= self.tokens.len() => {
                let items = self.arena.alloc_slice_fill_copy(size, Value::Null);
                for item in items.iter_mut() {
                    *item = self.value(depth + 1, place)?;
                }
                Ok(Value::List(items))
            }
            MAP if size <= self.tokens.len() => {
                let place = place.of_map(self.text.as_bytes());
                let entries = self.arena.alloc_slice_fill_copy(size, ("", Value::Null));
                for entry in entries.iter_mut() {
                    let key = self.key()?;
                    *entry = (key, self.value(depth + 1, place.below(key))?);
                }
                Ok(into_map(self.arena, entries))
            }
            _ => Err(TapeError::Broken),
        }
    }

    #[inline(never)]
    fn unread_map(&mut self, size: usize, depth: usize) -> Result<Value<'a>, TapeError> {
        let (tokens, text) = (self.tokens.as_slice(), self.text);
        self.skip_children(MAP, size, depth)?;
        Ok(Value::unread_map(self.arena, move |arena| {
            let tokens = tokens.iter();
            let mut reader = TapeReader {
                arena,
                tokens,
                text,
            };
            reader.other_value(MAP, size, depth, Place::Elsewhere).ok()
        }))
    }

    /// Passes over what a map or a list holds, and fails wherever reading that would.
    fn skip_children(&mut self, tag: u32, size: usize, depth: usize) -> Result<(), TapeError> {
        if depth >= MAX_DEPTH {
            return Err(TapeError::TooDeep);
        }
        for _ in 0..size {
            if tag == MAP {
                self.key()?;
            }
            match self.token()? {
                (MAP, 0) if depth + 1 < MAX_DEPTH => {}
                (tag @ (MAP | LIST), size) => self.skip_children(tag, size, depth + 1)?,
                (STRING, len) => _ = self.text(len)?,
                (tag, size) => _ = self.other_value(tag, size, depth + 1, Place::Elsewhere)?,
            }
        }
        Ok(())
    }

    fn number<T: std::str::FromStr>(&mut self, len: usize) -> Result<T, TapeError> {
        self.text(len)?.parse().map_err(|_| TapeError::Broken)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::value::json::parse;

    #[test]
    fn a_value_comes_back_from_its_tape() {
        let numbers = json!([0, i64::MIN, i64::MAX, 0.1, -1.5e300, 5e-324]);
        let text = json!({"a": numbers, "b": [null, true, false, "", "é"], "c": {}}).to_string();
        let arena = Arena::new();
        let value = parse(&arena, &text).unwrap();
        let tape = Tape::of(value);
        assert_eq!(
            read(&arena, &tape, Place::Elsewhere).unwrap().to_text(),
            value.to_text()
        );
    }

    #[test]
    fn a_status_has_the_same_limits_whether_or_not_it_is_read() {
        for (levels, number) in [(MAX_DEPTH, 0.5), (MAX_DEPTH + 1, 0.5), (2, f64::NAN)] {
            for ends_in_a_map in [false, true] {
                let mut tape = Tape::new();
                for _ in 0..levels {
                    tape.map(1);
                    tape.string("status");
                }
                match ends_in_a_map {
                    true => tape.map(0),
                    false => tape.float(number),
                }
                let arena = Arena::new();
                assert_eq!(
                    read(&arena, &tape, Place::LiveObject),
                    read(&arena, &tape, Place::Elsewhere)
                );
            }
        }
    }

    #[test]
    fn tokens_that_do_not_fit_are_refused() {
        let token = |tag: u32, size: u32| size << TAG_BITS | tag;
        for (tokens, text) in [
            (vec![], ""),
            (vec![token(STRING, 2)], "a"),
            (vec![token(STRING, 1)], "é"),
            (vec![token(INTEGER, 1)], "a"),
            (vec![token(LIST, 1 << 28), token(NULL, 0)], ""),
            (vec![token(MAP, 1), token(NULL, 0), token(NULL, 0)], ""),
            (vec![token(MAP, 1), token(STRING, 1)], "a"),
            (vec![u32::MAX], ""),
        ] {
            let tape = Tape::from_parts(tokens.clone(), text.into());
            let arena = Arena::new();
            assert!(read(&arena, &tape, Place::Elsewhere).is_err(), "{tokens:?}");

            let in_a_status = [
                token(MAP, 1),
                token(STRING, 6),
                token(MAP, 1),
                token(STRING, 1),
            ];
            let tape =
                Tape::from_parts([&in_a_status, &*tokens].concat(), format!("statusa{text}"));
            assert!(
                read(&arena, &tape, Place::LiveObject).is_err(),
                "{tokens:?}"
            );
        }
    }
}
