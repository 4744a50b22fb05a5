//! Reads the tape of a host's object into the arena.

use crate::input::{Tape, Token};
use crate::limits::{MAX_DEPTH, too_deep};
use crate::model::value::{Arena, ArenaVec, Value, into_map};

pub fn read<'a>(arena: &'a Arena, tape: &'a Tape) -> Result<Value<'a>, String> {
    let mut reader = TapeReader {
        arena,
        tokens: tape.tokens.iter(),
        text: &tape.text,
    };
    reader.value(0).map_err(|error| match error {
        TapeError::TooDeep => too_deep(),
        TapeError::NotFinite => "holds NaN or an infinity, which JSON cannot express".into(),
        TapeError::CutShort => "changed while it was being read".into(),
    })
}

enum TapeError {
    TooDeep,
    NotFinite,
    /// The tape ends, or lacks a key, where a list or a map promised more.
    CutShort,
}

struct TapeReader<'a> {
    arena: &'a Arena,
    tokens: std::slice::Iter<'a, Token>,
    text: &'a str,
}

impl<'a> TapeReader<'a> {
    #[inline]
    fn string(&mut self, len: usize) -> Result<&'a str, TapeError> {
        let (text, rest) = self.text.split_at_checked(len).ok_or(TapeError::CutShort)?;
        self.text = rest;
        Ok(text)
    }

    /// Most values are strings or, in managedFields, empty maps. They are read inline, because
    /// a call would cost more than reading them.
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Value<'a>, TapeError> {
        match *self.tokens.next().ok_or(TapeError::CutShort)? {
            Token::Str(len) => self.string(len).map(Value::Str),
            Token::Map(0) if depth < MAX_DEPTH => Ok(Value::EMPTY_MAP),
            token => self.starting_with(token, depth),
        }
    }

    fn starting_with(&mut self, token: Token, depth: usize) -> Result<Value<'a>, TapeError> {
        Ok(match token {
            Token::Null => Value::Null,
            Token::Bool(flag) => Value::Bool(flag),
            Token::Int(number) => Value::Int(number),
            Token::Float(number) => Value::number(number).ok_or(TapeError::NotFinite)?,
            Token::Str(len) => Value::Str(self.string(len)?),
            Token::List(_) | Token::Map(_) if depth >= MAX_DEPTH => return Err(TapeError::TooDeep),
            Token::List(len) => {
                let mut items = ArenaVec::with_capacity_in(len.min(self.tokens.len()), self.arena);
                for _ in 0..len {
                    items.push(self.value(depth + 1)?);
                }
                Value::List(items.into_bump_slice())
            }
            Token::Map(len) => {
                let mut entries =
                    ArenaVec::with_capacity_in(len.min(self.tokens.len()), self.arena);
                for _ in 0..len {
                    let Some(&Token::Str(key)) = self.tokens.next() else {
                        return Err(TapeError::CutShort);
                    };
                    entries.push((self.string(key)?, self.value(depth + 1)?));
                }
                into_map(self.arena, entries.into_bump_slice_mut())
            }
        })
    }
}
