//! Finds known secret values in text that someone else wrote, such as a server's refusal. The work
//! grows with the text, and not with the number of values.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::encodings::{Unescaped, encoded_runs, runs};
use crate::model::bytes::decode_bytes;
use crate::model::value::Value;
use crate::report::MASKED;

/// A shorter value may turn up by chance.
pub const DISTINCTIVE: usize = 8;
/// A longer value is learnt in pieces of this length, so that it is found when it is cut off too.
const PIECE: usize = 32;
/// A token is as good as random, so smaller pieces of it are still its own.
const TOKEN_PIECE: usize = 16;
/// Of a longer value, only this much is learnt as Go prints a `[]byte`.
const MAX_NUMBERED_BYTES: usize = 1024;

pub struct Scrubber {
    /// The hash of every way in which a text might write one of the values, or a piece of it.
    spellings: HashSet<u64>,
    /// For each byte, a bit for each length of the spellings that start with it.
    lengths: Vec<u32>,
}

impl Default for Scrubber {
    fn default() -> Self {
        Self {
            spellings: HashSet::default(),
            lengths: vec![0; 256],
        }
    }
}

impl Scrubber {
    pub fn learn(&mut self, value: Value<'_>) {
        match value {
            Value::Str(text) => {
                self.learn_bytes(text.as_bytes());
                if let Some(decoded) = decode_bytes(text) {
                    self.learn_bytes(&decoded);
                }
            }
            Value::Int(number) => self.learn_number(value, number as f64),
            Value::Float(number) => self.learn_number(value, number),
            Value::List(items) => {
                for item in items {
                    self.learn(*item);
                }
            }
            Value::Map(entries) => {
                for (_, child) in entries {
                    self.learn(*child);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Only a malformed value of a Secret is a map, and then its keys may be the secret.
    pub fn learn_keys(&mut self, value: Value<'_>) {
        for item in value.items() {
            self.learn_keys(*item);
        }
        for (key, child) in value.entries() {
            self.learn(Value::Str(key));
            self.learn_keys(*child);
        }
    }

    /// Go prints a large `float64` as `1.5e+10`, and may have read a whole number as one.
    fn learn_number(&mut self, value: Value<'_>, number: f64) {
        self.learn_bytes(value.to_text().as_bytes());
        if let Some((digits, exponent)) = format!("{number:e}").split_once('e')
            && let Ok(exponent) = exponent.parse::<i32>()
        {
            self.add(format!("{digits}e{exponent:+03}").as_bytes(), PIECE);
        }
    }

    fn learn_bytes(&mut self, bytes: &[u8]) {
        self.add(bytes.trim_ascii(), PIECE);
        self.add(Unescaped::new(bytes).bytes.trim_ascii(), PIECE);
        self.add(BASE64_STANDARD.encode(bytes).as_bytes(), PIECE);
        self.learn_tokens(bytes);
        if bytes.contains(&b' ') {
            // A URL's query has a plus for each space.
            let plus = |byte: &u8| if *byte == b' ' { b'+' } else { *byte };
            self.add(&Vec::from_iter(bytes.iter().map(plus)), PIECE);
        }

        // Go prints a []byte as numbers, with `%x`, `%#v` or `%v`. Writing to a string cannot fail.
        let (mut packed, mut hex, mut decimal) = (String::new(), String::new(), String::new());
        for byte in bytes.iter().take(MAX_NUMBERED_BYTES) {
            _ = write!(packed, "{byte:02x}");
            _ = write!(hex, "{byte:#x}, ");
            _ = write!(decimal, "{byte} ");
        }
        for numbers in [&packed, hex.trim_end_matches(", "), decimal.trim_end()] {
            if numbers.len() >= DISTINCTIVE {
                self.add(numbers.as_bytes(), PIECE);
            }
        }
    }

    /// Learns what looks like a password or a key in a value that may be a whole file or a URL.
    pub fn learn_tokens(&mut self, text: &[u8]) {
        let in_token = |byte: u8| byte.is_ascii_graphic() && !b"\"'\\,;:=@&{}[]<>".contains(&byte);
        for token in runs(text, in_token).filter_map(|run| text.get(run)) {
            if token.len() >= DISTINCTIVE && !is_ordinary(token) {
                self.add(token, TOKEN_PIECE);
            }
        }
    }

    fn add(&mut self, spelling: &[u8], piece: usize) {
        let last = spelling.split_at(spelling.len().saturating_sub(piece)).1;
        for piece in spelling.chunks_exact(piece).chain([last]) {
            if let Some(&first) = piece.first()
                && let Some(lengths) = self.lengths.get_mut(usize::from(first))
            {
                *lengths |= 1 << (piece.len() - 1);
                self.spellings.insert(hash(piece));
            }
        }
    }

    /// Where a text has values of at least `shortest` bytes, whether plain, escaped or encoded.
    pub fn find(&self, text: &[u8], shortest: usize) -> Vec<Range<usize>> {
        if self.spellings.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_unencoded(text, shortest);
        let has_a_value = |decoded: &[u8]| !self.find_unencoded(decoded, DISTINCTIVE).is_empty();
        found.extend(encoded_runs(text, &has_a_value));
        found
    }

    fn find_unencoded(&self, text: &[u8], shortest: usize) -> Vec<Range<usize>> {
        let mut found = self.find_plain(text, shortest);
        let unescaped = Unescaped::new(text);
        if unescaped.bytes != text {
            let stretches = self.find_plain(&unescaped.bytes, shortest).into_iter();
            found.extend(stretches.filter_map(|stretch| unescaped.original(stretch)));
        }
        found
    }

    fn find_plain(&self, text: &[u8], shortest: usize) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (start, &first) in text.iter().enumerate() {
            let (before, rest) = text.split_at(start);
            let mut lengths = self.lengths.get(usize::from(first)).copied().unwrap_or(0);
            while let Some(bit) = lengths.checked_ilog2() {
                lengths ^= 1 << bit;
                if let Some((value, after)) = rest.split_at_checked(bit as usize + 1)
                    && value.len() >= shortest
                    && self.spellings.contains(&hash(value))
                    && !is_by_chance(before, value, after)
                {
                    found.push(start..start + value.len() + cut_off_rest(value, after));
                    break;
                }
            }
        }
        found
    }
}

fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

/// A value that was cut off ends in less than a piece, which is taken along with the last whole one.
fn cut_off_rest(value: &[u8], after: &[u8]) -> usize {
    if !matches!(value.len(), TOKEN_PIECE | PIECE) {
        return 0;
    }
    let rest = after.iter().take(PIECE);
    rest.take_while(|byte| byte.is_ascii_alphanumeric()).count()
}

/// Whether a token is words, a field's name, a host or a path.
fn is_ordinary(token: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| token.iter().filter(|byte| test(byte)).count();
    let capitals = count(u8::is_ascii_uppercase);
    let joints = count(|byte| b"-_./".contains(byte));
    let mut words = token.split(|byte| !byte.is_ascii_alphanumeric());
    let has_long_word = words.any(|word| word.len() >= TOKEN_PIECE);
    if capitals == 0 && !has_long_word && count(|byte| b"./".contains(byte)) > 0 {
        return true;
    }
    let is_camel_case = capitals * 4 <= token.len() && (capitals > 0 || !has_long_word);
    let is_constant = joints > 0 && capitals + joints == token.len();
    count(u8::is_ascii_alphabetic) + joints == token.len() && (is_camel_case || is_constant)
}

/// Whether a text spells a value without quoting it: within a word or a path, or as the name of
/// what a message is about. A mask there would garble the text, and let a reader guess the value.
fn is_by_chance(before: &[u8], value: &[u8], after: &[u8]) -> bool {
    let is_name = (before.ends_with(b"namespace \"") && after.starts_with(b"\""))
        || (before.ends_with(b" \"")
            && (after.starts_with(b"\" is forbidden") || after.starts_with(b"\" is invalid")));
    let is_key = before.ends_with(b"data[") && after.starts_with(b"]");
    if is_name || is_key {
        return true;
    }
    let is_common = value.len() < 4
        || (value.len() < DISTINCTIVE && value.iter().all(u8::is_ascii_digit))
        || (value.len() < 12 && value.iter().all(u8::is_ascii_alphabetic));
    let is_joined = matches!(before, [.., byte] | [.., byte, b'.'] if byte.is_ascii_alphanumeric())
        || matches!(after, [byte, ..] | [b'.', byte, ..] if byte.is_ascii_alphanumeric());
    is_common && is_joined
}

/// A text with a mask in place of each stretch. Stretches that overlap or touch become one mask.
pub fn without(text: &str, mut stretches: Vec<Range<usize>>) -> String {
    stretches.sort_unstable_by_key(|stretch| stretch.start);
    let mut scrubbed = Vec::with_capacity(text.len());
    let mut shown_from = 0;
    for stretch in stretches.into_iter().filter(|stretch| !stretch.is_empty()) {
        if stretch.start > shown_from || scrubbed.is_empty() {
            scrubbed.extend(text.bytes().take(stretch.start).skip(shown_from));
            scrubbed.extend(MASKED.bytes());
        }
        shown_from = shown_from.max(stretch.end);
    }
    scrubbed.extend(text.bytes().skip(shown_from));
    String::from_utf8_lossy(&scrubbed).into_owned()
}
