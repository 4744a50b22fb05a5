//! A diagnostic whose field path is not formatted yet.

use super::path::{Path, Step};
use super::value::Value;
use crate::report::{Code, Diagnostic, Severity};

/// A diagnostic about a field. Its message follows the field's path, which can be formatted only
/// after masking, because the key of a list item may be a secret.
#[derive(Clone, PartialEq)]
pub struct Finding<'a> {
    pub diagnostic: Diagnostic,
    pub path: Option<Path<'a>>,
    /// It is added to the message after a colon, once it has been cleaned of masked values.
    pub quotation: Option<Quotation<'a>>,
}

/// What the server would say, where an expression computes that from the object's values.
#[derive(Clone, PartialEq)]
pub struct Quotation<'a> {
    pub text: String,
    /// The values that the expression read. It may have cut or encoded them beyond recognition.
    pub sources: Vec<Value<'a>>,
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
            quotation: None,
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
            quotation: None,
        }
    }
}
