//! Values that are known to be secret, and where a text repeats them. The work grows with the text,
//! and not with the number of values.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::names::{Hint, is_harmless, is_random_word, looks_random};
use super::text::credentials_in;
use crate::model::bytes::decode_bytes;
use crate::model::value::Value;

#[derive(Default)]
pub struct KnownValues {
    /// The values that do not turn up by chance, and so count inside any text.
    distinctive: Needles,
    /// Words and short numbers, which count only where they stand alone.
    common: Needles,
    /// Parts that stay the same however a value is escaped, quoted or cut off.
    fragments: Needles,
    /// The values that are hidden wherever a field has nothing else.
    whole: HashSet<String>,
}

/// A plain word under one of these keys of a Secret is likely in many other fields by chance.
const KEYS_OF_PLAIN_WORDS: [&str; 6] = ["user", "name", "host", "database", "db", "namespace"];

const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

impl KnownValues {
    /// Adds the values of `real` that `masked` hides.
    pub fn add_hidden(&mut self, key: &str, real: Value<'_>, masked: Value<'_>) {
        match (real, masked) {
            _ if masked.same(real) => {}
            (Value::Map(map), Value::Map(_)) => {
                for &(key, child) in map.entries() {
                    self.add_hidden(key, child, masked.field(key));
                }
            }
            (Value::List(items), Value::List(masked_items)) => {
                for (item, masked_item) in items.iter().zip(masked_items) {
                    self.add_hidden(key, *item, *masked_item);
                }
            }
            _ => self.add(key, real),
        }
    }

    /// Adds every value below a key, as it is written and decoded from base64.
    fn add(&mut self, key: &str, value: Value<'_>) {
        match value {
            Value::Null | Value::Bool(_) | Value::Unknown => {}
            Value::Int(_) | Value::Float(_) => self.add_text(key, &value.to_text()),
            Value::Str(text) => {
                self.add_text(key, text);
                if let Some(Ok(decoded)) = decode_bytes(text).map(String::from_utf8) {
                    self.add_text(key, &decoded);
                }
            }
            Value::List(items) => items.iter().for_each(|item| self.add(key, *item)),
            Value::Map(map) => map
                .entries()
                .iter()
                .for_each(|(key, child)| self.add(key, *child)),
        }
    }

    pub fn add_text(&mut self, key: &str, text: &str) {
        let text = text.trim();
        let is_named = Hint::of(key) == Hint::Credential;
        if is_harmless(text) && !is_named || text.is_empty() {
            self.common
                .add_if(!text.contains('/') && text.parse::<u16>().is_ok(), text);
            return;
        }
        let key = key.to_ascii_lowercase();
        let is_plain = !is_named && KEYS_OF_PLAIN_WORDS.iter().any(|it| key.ends_with(it));
        self.add_whole(text, is_named, is_plain);
        for range in credentials_in(text) {
            self.add_whole(text.get(range).unwrap_or(""), true, false);
        }
    }

    fn add_whole(&mut self, text: &str, is_named: bool, is_plain: bool) {
        // JSON, Go, HTML and URLs each escape other characters, and each in its own way.
        let may_be_escaped =
            text.contains(|it: char| !it.is_ascii_alphanumeric() && !"-_./:".contains(it));
        let is_distinctive = text.len() >= 8
            && (is_named || may_be_escaped || text.len() >= 20 || looks_random(text));
        self.distinctive.add_if(is_distinctive, text);
        self.common.add_if(!is_distinctive, text);
        if is_distinctive && may_be_escaped && !text.contains('\n') {
            let in_url = utf8_percent_encode(text, ESCAPED_IN_URLS).to_string();
            self.distinctive.add_if(true, &in_url);
        }
        if is_distinctive || !(is_plain || is_harmless(text)) {
            self.whole.insert(text.to_owned());
        }

        // A file or a URL has many words that any message may have too.
        let has_common_words =
            text.contains("://") || (text.contains('\n') && text.contains([':', '=']));
        let needs_fragments = is_distinctive && may_be_escaped && !has_common_words;
        for (position, word) in text
            .split(|it: char| !it.is_ascii_alphanumeric())
            .enumerate()
        {
            let shortest = if position == 0 { 3 } else { 6 };
            let is_telling = is_random_word(word) || (needs_fragments && word.len() >= shortest);
            self.fragments
                .add_if(is_telling, word.get(..10).unwrap_or(word));
        }
    }

    pub fn is_one(&self, text: &str) -> bool {
        self.whole.contains(text.trim())
    }

    /// Where a text has distinctive values, or common ones that are assigned to something.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.find_common(text, &['=']);
        found
            .retain(|range| range.start > 0 && !is_harmless(text.get(range.clone()).unwrap_or("")));
        found.extend(self.distinctive.find(text));
        found
    }

    /// Where a common value follows one of these characters, and is no part of a longer word.
    pub fn find_common(&self, text: &str, after: &[char]) -> Vec<Range<usize>> {
        let mut found = self.common.find(text);
        found.retain(|range| {
            let (before, rest) = (text.split_at(range.start).0, text.split_at(range.end).1);
            let goes_on = rest
                .trim_start_matches(['.', '-', '/', '_'])
                .starts_with(char::is_alphanumeric);
            (before.is_empty() || before.ends_with(after)) && !goes_on
        });
        found
    }

    pub fn first_fragment(&self, text: &str) -> Option<usize> {
        self.fragments.find(text).first().map(|range| range.start)
    }
}

/// Texts to look for, by their first bytes.
#[derive(Default)]
struct Needles {
    texts: HashSet<String>,
    /// The lengths of the texts that start so, the longest first.
    lengths: HashMap<[u8; 2], Vec<usize>>,
    /// A bit for each of those starts, which rules most of a text out with no look-up.
    starts: [u64; 16],
}

impl Needles {
    /// A longer text is looked for by this much of its start, and then taken whole.
    const LONGEST: usize = 64;

    fn add_if(&mut self, condition: bool, text: &str) {
        let Some(start) = text.as_bytes().first_chunk().filter(|_| condition) else {
            return;
        };
        self.texts.insert(text.to_owned());
        let head = (0..=Self::LONGEST)
            .rev()
            .find_map(|end| text.get(..end))
            .unwrap_or(text);
        if head.len() < text.len() {
            // Files often start alike, so they count only whole. A token counts by its start.
            if text.contains(char::is_whitespace) {
                return;
            }
            self.texts.insert(head.to_owned());
        }
        let (word, bit) = Self::bit_of(*start);
        if let Some(word) = self.starts.get_mut(word) {
            *word |= bit;
        }
        let lengths = self.lengths.entry(*start).or_default();
        if let Err(at) = lengths.binary_search_by(|it| head.len().cmp(it)) {
            lengths.insert(at, head.len());
        }
    }

    fn bit_of([first, second]: [u8; 2]) -> (usize, u64) {
        (usize::from(first % 16), 1 << (second % 64))
    }

    fn lengths_at(&self, start: [u8; 2]) -> Option<&Vec<usize>> {
        let (word, bit) = Self::bit_of(start);
        (self.starts.get(word)? & bit != 0).then(|| self.lengths.get(&start))?
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        if self.lengths.is_empty() {
            return found;
        }
        for (start, pair) in text.as_bytes().windows(2).enumerate() {
            let Some(lengths) = pair.first_chunk().and_then(|pair| self.lengths_at(*pair)) else {
                continue;
            };
            let fits = |length: &&usize| {
                text.get(start..start + **length)
                    .is_some_and(|it| self.texts.contains(it))
            };
            let is_inside_last = found
                .last()
                .is_some_and(|last| start + Self::LONGEST < last.end);
            if !is_inside_last && let Some(&length) = lengths.iter().find(fits) {
                let mut end = start + length;
                if length + 4 > Self::LONGEST {
                    let rest = text.split_at(end).1;
                    end += rest.find(char::is_whitespace).unwrap_or(rest.len());
                }
                found.push(start..end);
            }
        }
        found
    }
}
