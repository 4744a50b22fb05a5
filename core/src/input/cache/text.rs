//! A text that is cached as one entry for each document, so that an edit parses again only the
//! documents that it touches.

use std::ops::Range;

use super::entry::{CacheEntry, EntryContent, OldEntries};
use crate::input::read::starts_of_separators;
use crate::limits::MAX_TEXT_BYTES;

pub struct CachedText {
    pub source: Option<String>,
    /// Each entry but the first starts with its `---` line.
    pub entries: Vec<CacheEntry>,
}

impl CachedText {
    pub fn new(source: Option<String>, text: &str) -> Self {
        Self::split(source, text, &mut OldEntries::default())
    }

    pub(super) fn split(source: Option<String>, text: &str, old_entries: &mut OldEntries) -> Self {
        Self {
            source,
            entries: entries_of(text, old_entries),
        }
    }

    pub(super) fn into_entries(self) -> Vec<CacheEntry> {
        self.entries
    }

    pub fn len(&self) -> usize {
        self.entries.iter().map(|entry| entry.text().len()).sum()
    }

    /// Replaces a range, counted in UTF-16 code units, with `new`. Changes nothing and returns
    /// false if the range splits a character or lies outside the text, or if the text might grow
    /// past the limit.
    pub fn splice(&mut self, units: Range<usize>, new: &str) -> bool {
        let (touched, units_before) = self.touched_by(&units);
        let entries = self.entries.get(touched.clone()).unwrap_or(&[]);
        let old: String = entries.iter().map(CacheEntry::text).collect();
        let [start, end] =
            [units.start, units.end].map(|at| offset(&old, at.checked_sub(units_before)?));
        let (Some(start), Some(end)) = (start, end) else {
            return false;
        };
        if start > end || self.len() + new.len() > MAX_TEXT_BYTES {
            return false;
        }
        let edited = [old.split_at(start).0, new, old.split_at(end).1].concat();

        let mut old_entries = OldEntries::default();
        old_entries.extend(self.entries.drain(touched.clone()));
        let entries = entries_of(&edited, &mut old_entries);
        self.entries.splice(touched.start..touched.start, entries);
        true
    }

    /// The entries that an edit touches, and the code units before them. An edit in or just before
    /// a separator can join the entries on both sides of the separator.
    fn touched_by(&self, units: &Range<usize>) -> (Range<usize>, usize) {
        let mut starts = Vec::with_capacity(self.entries.len());
        let mut total = 0;
        for entry in &self.entries {
            starts.push(total);
            total += entry.summary.code_units;
        }
        let started_by = |unit: usize| starts.partition_point(|&start| start <= unit);
        let first = started_by(units.start.saturating_sub("---".len())).saturating_sub(1);
        let end = started_by(units.end).max(first);
        (first..end, starts.get(first).copied().unwrap_or(0))
    }
}

fn entries_of(text: &str, old_entries: &mut OldEntries) -> Vec<CacheEntry> {
    let mut entries = Vec::new();
    let mut start = 0;
    for end in starts_of_separators(text).chain([text.len()]) {
        let content = EntryContent::Text(text.get(start..end).unwrap_or("").into());
        entries.push(old_entries.reuse_or_new(content));
        start = end;
    }
    entries
}

/// Converts an offset in UTF-16 code units to an offset in bytes.
fn offset(text: &str, units: usize) -> Option<usize> {
    if text.is_ascii() {
        return (units <= text.len()).then_some(units);
    }
    let mut left = units;
    for (offset, character) in text.char_indices() {
        if left == 0 {
            return Some(offset);
        }
        left = left.checked_sub(character.len_utf16())?;
    }
    (left == 0).then_some(text.len())
}
