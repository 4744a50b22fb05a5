//! Taking secret values out of text that someone else wrote, such as a server's refusal.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::model::bytes::decode_bytes;
use crate::model::value::Value;
use crate::report::MASKED;

/// Shorter values are only masked as whole words, or no message could be read.
const SHORT: usize = 4;

#[derive(Default)]
pub struct Scrubber {
    /// Every way in which a message might write one of the values.
    spellings: Vec<String>,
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
            Value::Int(_) | Value::Float(_) => self.learn_bytes(value.to_text().as_bytes()),
            Value::List(items) => {
                for item in items {
                    self.learn(*item);
                }
            }
            // Only a malformed value is a map, and then its keys may be the secret.
            Value::Map(entries) => {
                for (key, child) in entries {
                    self.learn(Value::Str(key));
                    self.learn(*child);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn learn_bytes(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.spellings.push(text.trim().to_owned());
        self.spellings.push(BASE64_STANDARD.encode(bytes));

        // Quoting may escape a value in many ways, so the runs between what it escapes count too.
        let may_be_escaped = |char: char| char.is_control() || "\"'\\<>&\u{fffd}".contains(char);
        for run in text.split(may_be_escaped) {
            self.learn_run(run);
            for ascii_run in run.split(|char: char| !char.is_ascii()) {
                self.learn_run(ascii_run);
            }
        }

        // Go prints a []byte as numbers.
        if bytes.len() <= 1024 {
            let hex: Vec<_> = bytes.iter().map(|byte| format!("{byte:#x}")).collect();
            let decimal: Vec<_> = bytes.iter().map(u8::to_string).collect();
            self.spellings.extend([hex.join(", "), decimal.join(" ")]);
        }
    }

    fn learn_run(&mut self, run: &str) {
        if run.trim().len() >= SHORT {
            self.spellings.push(run.trim().to_owned());
        }
    }

    /// Masks each value that is at least `shortest` bytes long.
    pub fn scrub(&self, text: &str, shortest: usize) -> String {
        let mut hidden = Vec::new();
        for spelling in &self.spellings {
            let can_occur = (shortest.max(1)..=text.len()).contains(&spelling.len());
            if !can_occur || MASKED.contains(spelling) {
                continue;
            }
            for (start, _) in text.match_indices(spelling.as_str()) {
                let end = start + spelling.len();
                if spelling.len() >= SHORT || is_whole_word(text.as_bytes(), start, end) {
                    hidden.push((start, end));
                }
            }
        }
        hidden.sort_unstable();

        // Stretches that overlap or touch become one mask.
        let mut scrubbed = String::new();
        let mut shown_from = 0;
        for (start, end) in hidden {
            if start > shown_from || scrubbed.is_empty() {
                scrubbed.extend(text.get(shown_from..start));
                scrubbed.push_str(MASKED);
            }
            shown_from = shown_from.max(end);
        }
        scrubbed.extend(text.get(shown_from..));
        scrubbed
    }
}

fn is_whole_word(text: &[u8], start: usize, end: usize) -> bool {
    let before = start.checked_sub(1).and_then(|before| text.get(before));
    let mut neighbours = [before, text.get(end)].into_iter().flatten();
    !neighbours.any(u8::is_ascii_alphanumeric)
}
