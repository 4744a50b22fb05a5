//! Taking secret values out of text that someone else wrote, such as a server's refusal.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::MASKED;
use crate::predict::decode_bytes;
use crate::sort::sort;
use crate::value::Value;

/// Shorter values are only masked as whole words, or no message could be read.
const SHORT: usize = 4;

#[derive(Default)]
pub struct Scrubber {
    spellings: Vec<String>,
}

impl Scrubber {
    pub fn learn(&mut self, value: Value<'_>) {
        // Only a malformed value is a map, and then its keys may be the secret.
        value.entries().iter().for_each(|(key, child)| {
            [Value::Str(key), *child]
                .into_iter()
                .for_each(|part| self.learn(part))
        });
        value.items().iter().for_each(|item| self.learn(*item));
        match value {
            Value::Str(text) => {
                self.learn_bytes(text.as_bytes());
                decode_bytes(text)
                    .iter()
                    .for_each(|bytes| self.learn_bytes(bytes));
            }
            Value::Int(_) | Value::Float(_) => self.learn_bytes(value.to_text().as_bytes()),
            _ => {}
        }
    }

    /// Quoting may escape a value in any number of ways, so the runs between what it would escape count as well.
    fn learn_bytes(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let runs = text.split(|char: char| char.is_control() || "\"'\\<>&\u{fffd}".contains(char));
        let ascii_runs = runs
            .clone()
            .flat_map(|run| run.split(|char: char| !char.is_ascii()));
        self.spellings.extend(
            runs.chain(ascii_runs)
                .map(str::trim)
                .filter(|run| run.len() >= SHORT)
                .map(Into::into),
        );
        self.spellings
            .extend([text.trim().to_owned(), BASE64_STANDARD.encode(bytes)]);
        if bytes.len() <= 1024 {
            // Go prints a []byte as numbers.
            let hex: Vec<_> = bytes.iter().map(|byte| format!("{byte:#x}")).collect();
            let decimal: Vec<_> = bytes.iter().map(u8::to_string).collect();
            self.spellings.extend([hex.join(", "), decimal.join(" ")]);
        }
    }

    /// Masks each value that is at least `shortest` bytes long.
    pub fn scrub(&self, text: &str, shortest: usize) -> String {
        let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
        let mut hidden = Vec::new();
        for spelling in self.spellings.iter().filter(|spelling| {
            (shortest.max(1)..=text.len()).contains(&spelling.len()) && !MASKED.contains(*spelling)
        }) {
            let stands_alone = |at: &usize| {
                let before = at
                    .checked_sub(1)
                    .and_then(|before| text.as_bytes().get(before));
                !is_word(before) && !is_word(text.as_bytes().get(at + spelling.len()))
            };
            let found = text.match_indices(spelling.as_str()).map(|(at, _)| at);
            hidden.extend(
                found
                    .filter(|at| spelling.len() >= SHORT || stands_alone(at))
                    .map(|at| (at, at + spelling.len())),
            );
        }
        sort(&mut hidden);
        let (mut out, mut shown_from) = (String::new(), 0);
        for (start, end) in hidden {
            if start > shown_from || out.is_empty() {
                out.extend([text.get(shown_from..start).unwrap_or_default(), MASKED]);
            }
            shown_from = shown_from.max(end);
        }
        out + text.get(shown_from..).unwrap_or_default()
    }
}
