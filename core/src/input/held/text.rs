//! A text that is held as one piece for each of its documents, so that an edit costs only those
//! that it touches.

use std::ops::Range;

use super::piece::{Content, Piece, Spares};
use crate::input::read::starts_of_separators;
use crate::limits::MAX_TEXT_BYTES;

#[derive(Debug)]
pub struct HeldText {
    pub source: Option<String>,
    /// Each but the first starts with its `---` line.
    pub pieces: Vec<Piece>,
}

impl HeldText {
    pub fn new(source: Option<String>, text: &str) -> Self {
        Self::cut(source, text, &mut Spares::default())
    }

    pub(super) fn cut(source: Option<String>, text: &str, spares: &mut Spares) -> Self {
        Self {
            source,
            pieces: pieces_of(text, spares),
        }
    }

    pub(super) fn into_pieces(self) -> Vec<Piece> {
        self.pieces
    }

    pub fn len(&self) -> usize {
        self.pieces.iter().map(|piece| piece.text().len()).sum()
    }

    /// Puts `new` in the place of a stretch, which is counted in UTF-16 code units. It changes
    /// nothing and returns false if the stretch splits a character or lies outside the text, or if
    /// the text might grow past the limit.
    pub fn splice(&mut self, units: Range<usize>, new: &str) -> bool {
        let (touched, units_before) = self.touched_by(&units);
        let pieces = self.pieces.get(touched.clone()).unwrap_or(&[]);
        let old: String = pieces.iter().map(Piece::text).collect();
        let [start, end] =
            [units.start, units.end].map(|at| offset(&old, at.checked_sub(units_before)?));
        let (Some(start), Some(end)) = (start, end) else {
            return false;
        };
        if start > end || self.len() + new.len() > MAX_TEXT_BYTES {
            return false;
        }
        let edited = [old.split_at(start).0, new, old.split_at(end).1].concat();

        let mut spares = Spares::default();
        spares.extend(self.pieces.drain(touched.clone()));
        let pieces = pieces_of(&edited, &mut spares);
        self.pieces.splice(touched.start..touched.start, pieces);
        true
    }

    /// The pieces that an edit touches, and the code units before them. An edit in or just before
    /// a separator can join the pieces on both sides of it.
    fn touched_by(&self, units: &Range<usize>) -> (Range<usize>, usize) {
        let mut starts = Vec::with_capacity(self.pieces.len());
        let mut total = 0;
        for piece in &self.pieces {
            starts.push(total);
            total += piece.facts.code_units;
        }
        let started_by = |unit: usize| starts.partition_point(|&start| start <= unit);
        let first = started_by(units.start.saturating_sub("---".len())).saturating_sub(1);
        let end = started_by(units.end).max(first);
        (first..end, starts.get(first).copied().unwrap_or(0))
    }
}

fn pieces_of(text: &str, spares: &mut Spares) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for end in starts_of_separators(text).chain([text.len()]) {
        let content = Content::Text(text.get(start..end).unwrap_or("").into());
        pieces.push(spares.piece(content));
        start = end;
    }
    pieces
}

/// The offset in bytes that so many code units lead to.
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
