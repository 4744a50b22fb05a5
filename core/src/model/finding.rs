//! A diagnostic whose field path is not formatted yet.

use super::path::{Path, Step};
use crate::report::{Code, Diagnostic, Severity};

/// A diagnostic about a field. Its message follows the field's path, which can be formatted only
/// after masking, because the key of a list item may be a secret.
#[derive(Clone, PartialEq)]
pub struct Finding<'a> {
    pub diagnostic: Diagnostic,
    pub path: Option<Path<'a>>,
}

impl<'a> Finding<'a> {
    /// `predicate` completes a sentence that starts with the path, such as "is not a quantity".
    pub fn at(
        code: Code,
        path: &[Step<'a>],
        predicate: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            diagnostic: Diagnostic::new(code, predicate, help),
            path: Some(path.to_vec()),
        }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self {
            diagnostic: self.diagnostic.with_severity(severity),
            ..self
        }
    }
}

impl From<Diagnostic> for Finding<'_> {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic,
            path: None,
        }
    }
}

/// The candidate that a misspelt word most likely stands for.
pub fn nearest<'c>(word: &str, candidates: impl Iterator<Item = &'c str>) -> Option<&'c str> {
    // The distance takes quadratic time, and nobody misspells a word this long.
    if word.len() >= 256 {
        return None;
    }
    let most_edits = (word.len() / 4).min(3);
    let word = word.to_ascii_lowercase();
    let mut best = None;
    for candidate in candidates {
        if candidate.len().abs_diff(word.len()) > most_edits {
            continue;
        }
        let edits = strsim::osa_distance(&word, &candidate.to_ascii_lowercase());
        if edits <= most_edits && best.is_none_or(|best| (edits, candidate) < best) {
            best = Some((edits, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}
