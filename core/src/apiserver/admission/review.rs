//! What admission says of a request.

use crate::model::value::Value;
use crate::model::{Finding, ObjectKey};
use crate::report::Severity;

#[derive(Clone, Default)]
pub struct Review<'a> {
    /// The denials, which are errors, and the warnings. The server stops at its first denial, but
    /// each of these would stop it in turn.
    pub findings: Vec<Finding<'a>>,
    /// What a check could not know, such as "the namespace's LimitRanges". It denies nothing.
    pub unknown: Vec<&'a str>,
    /// A policy or a webhook is known to bear on the request, and what it does is among `unknown`.
    pub is_undecided: bool,
    /// The first of those that may change the object, such as "the webhook a.example.com of a".
    pub unknown_mutator: Option<&'a str>,
    /// The object before the mutating policies and after them, if they change it.
    pub mutation: Option<[Value<'a>; 2]>,
    /// The object whose rule the first denial of a built-in plugin goes by.
    pub denied_by: Option<ObjectKey<'a>>,
}

impl<'a> Review<'a> {
    pub fn add(&mut self, finding: impl Into<Finding<'a>>) {
        // The mutating phase may run twice.
        let finding = finding.into();
        if self.mutation.is_none() || !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    pub fn ends_unknown(&mut self, what: &'a str) {
        if !self.unknown.contains(&what) {
            self.unknown.push(what);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.findings.extend(other.findings.iter().cloned());
        self.is_undecided |= other.is_undecided;
        for what in &other.unknown {
            self.ends_unknown(what);
        }
    }

    pub fn is_denied(&self) -> bool {
        self.findings.iter().any(|it| it.diagnostic.is_error())
    }
}

/// Makes a warning of a refusal that `mutator` might fix. Nothing can change an object's name.
pub fn allow_for_mutation(finding: &mut Finding<'_>, mutator: &str) {
    let diagnostic = &mut finding.diagnostic;
    if diagnostic.is_error() && diagnostic.field.as_deref() != Some("metadata.name") {
        diagnostic.severity = Severity::Warning;
        diagnostic
            .message
            .extend([" (unless ", mutator, " changes the object first)"]);
    }
}
