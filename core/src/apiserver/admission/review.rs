//! What admission says of a request.

use crate::model::{Finding, ObjectKey};

#[derive(Clone, Default)]
pub struct Review<'a> {
    /// The denials, which are errors, and the warnings. The server stops at its first denial, but
    /// each of these would stop it in turn.
    pub findings: Vec<Finding<'a>>,
    /// What a check could not know, such as "the namespace's LimitRanges". It denies nothing.
    pub unknown: Vec<&'a str>,
    /// The object whose rule the first denial of a built-in plugin goes by.
    pub denied_by: Option<ObjectKey<'a>>,
}

impl<'a> Review<'a> {
    pub fn add(&mut self, finding: impl Into<Finding<'a>>) {
        self.findings.push(finding.into());
    }

    pub fn ends_unknown(&mut self, what: &'a str) {
        if !self.unknown.contains(&what) {
            self.unknown.push(what);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.findings.extend(other.findings.iter().cloned());
        for what in &other.unknown {
            self.ends_unknown(what);
        }
    }

    pub fn is_denied(&self) -> bool {
        self.findings.iter().any(|it| it.diagnostic.is_error())
    }
}
