//! Collects one argument of a call, part by part.

use kubedelta::Tape;
use wasm_bindgen::prelude::*;

// A token is a tag in its low bits and a size above them. `npm/src/tape.ts` writes them.
const TAG_BITS: u32 = 3;
const NULL: u32 = 0;
const BOOLEAN: u32 = 1;
const INTEGER: u32 = 2;
const FLOAT: u32 = 3;
const STRING: u32 = 4;
const LIST: u32 = 5;
const MAP: u32 = 6;

#[wasm_bindgen]
#[derive(Default)]
pub struct Input(pub(crate) kubedelta::Input<'static>);

#[wasm_bindgen]
impl Input {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn text(&mut self, source: Option<String>, text: String) {
        self.0.push_text(source.as_deref(), text);
    }

    pub fn unreadable(&mut self, source: Option<String>, problem: String) {
        self.0.push_unreadable(source.as_deref(), problem);
    }

    /// Adds a value as its tokens, and the text of its strings and numbers end to end.
    pub fn value(&mut self, tokens: &[u32], text: &[u8]) {
        match replay(tokens, text) {
            Some(tape) => self.0.push_tape(tape),
            None => self
                .0
                .push_unreadable(None, "an object changed while it was being read"),
        }
    }
}

fn replay(tokens: &[u32], text: &[u8]) -> Option<Tape> {
    let mut rest = str::from_utf8(text).ok()?;
    let mut take = |size| {
        let (piece, after) = rest.split_at_checked(size)?;
        rest = after;
        Some(piece)
    };
    let mut tape = Tape::with_capacity(tokens.len(), text.len());
    for token in tokens {
        let size = (token >> TAG_BITS) as usize;
        match token & ((1 << TAG_BITS) - 1) {
            NULL => tape.null(),
            BOOLEAN => tape.bool(size == 1),
            INTEGER => tape.int(take(size)?.parse().ok()?),
            FLOAT => tape.float(take(size)?.parse().ok()?),
            STRING => tape.string(take(size)?),
            LIST => tape.list(size),
            MAP => tape.map(size),
            _ => return None,
        }
    }
    Some(tape)
}
