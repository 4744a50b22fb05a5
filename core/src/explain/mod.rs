//! A cause for each change, and the diagnostics.

mod apply;
mod cause;
mod manifest;
mod rules;
mod server;
mod stranded;

pub use self::apply::{of_apply, of_ignored, of_immutable};
pub use self::cause::Causes;
pub use self::manifest::{of_duplicates, of_manifest, of_schema};
pub use self::rules::{RuleUse, of_failure, of_managers};
pub use self::server::{of_refusal, of_warning};
pub use self::stranded::of_stranded;
use crate::path::{Path, Step};
use crate::{Code, Diagnostic, Severity};

/// A diagnostic about a field. Its message goes on from the field's path, which is spelt only after masking.
pub struct Finding<'a> {
    pub diagnostic: Diagnostic,
    pub path: Option<Path<'a>>,
}

impl<'a> Finding<'a> {
    fn at(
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

    fn with_severity(self, severity: Severity) -> Self {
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
    let (word, most) = (word.to_ascii_lowercase(), (word.len() / 4).min(3));
    let comparable = candidates
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= most && word.len() < 256);
    let distances = comparable.map(|candidate| {
        (
            strsim::osa_distance(&word, &candidate.to_ascii_lowercase()),
            candidate,
        )
    });
    distances
        .filter(|(distance, _)| *distance <= most)
        .min()
        .map(|(_, candidate)| candidate)
}
