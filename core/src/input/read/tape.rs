//! A host's recorded object into the arena.

use crate::input::{Tape, Token};
use crate::limits::{MAX_DEPTH, too_deep};
use crate::model::value::{Arena, ArenaVec, Value, into_map};

pub fn read<'a>(arena: &'a Arena, tape: &'a Tape) -> Result<Value<'a>, String> {
    let mut player = Player {
        arena,
        tokens: tape.tokens.iter(),
        text: &tape.text,
    };
    player.value(0).map_err(|fault| match fault {
        Fault::TooDeep => too_deep(),
        Fault::NotFinite => "holds NaN or an infinity, which JSON cannot express".into(),
        Fault::Cut => "changed while it was being read".into(),
    })
}

enum Fault {
    TooDeep,
    NotFinite,
    Cut,
}

struct Player<'a> {
    arena: &'a Arena,
    tokens: std::slice::Iter<'a, Token>,
    text: &'a str,
}

impl<'a> Player<'a> {
    #[inline]
    fn string(&mut self, len: usize) -> Result<&'a str, Fault> {
        let (text, rest) = self.text.split_at_checked(len).ok_or(Fault::Cut)?;
        self.text = rest;
        Ok(text)
    }

    /// Most values are strings or, in managedFields, empty maps. Those cost no call.
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Value<'a>, Fault> {
        match *self.tokens.next().ok_or(Fault::Cut)? {
            Token::Str(len) => self.string(len).map(Value::Str),
            Token::Map(0) if depth < MAX_DEPTH => Ok(Value::EMPTY_MAP),
            token => self.starting_with(token, depth),
        }
    }

    fn starting_with(&mut self, token: Token, depth: usize) -> Result<Value<'a>, Fault> {
        Ok(match token {
            Token::Null => Value::Null,
            Token::Bool(flag) => Value::Bool(flag),
            Token::Int(number) => Value::Int(number),
            Token::Float(number) => Value::number(number).ok_or(Fault::NotFinite)?,
            Token::Str(len) => Value::Str(self.string(len)?),
            Token::List(_) | Token::Map(_) if depth >= MAX_DEPTH => return Err(Fault::TooDeep),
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
                        return Err(Fault::Cut);
                    };
                    entries.push((self.string(key)?, self.value(depth + 1)?));
                }
                into_map(self.arena, entries.into_bump_slice_mut())
            }
        })
    }
}
