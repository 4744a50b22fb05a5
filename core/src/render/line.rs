//! The unit that every format is made of: one line of harmless text, and what it means.

use serde::Serialize;

use super::{escape, phrases};

/// What a line means. Each format picks a colour and a mark for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    /// The path of a change.
    Field,
    Removed,
    Added,
    /// An edit, described in one line.
    Changed,
    /// An unchanged line of a line diff.
    Context,
    /// Where a hunk starts.
    Hunk,
    /// Worth knowing, but no part of the verdict.
    Quiet,
    Warning,
    Error,
}

impl Tone {
    /// What such a line has in the first column of a line diff.
    pub fn mark(self) -> Option<&'static str> {
        match self {
            Self::Removed => Some("-"),
            Self::Added => Some("+"),
            Self::Changed => Some("~"),
            Self::Context => Some(" "),
            _ => None,
        }
    }
}

/// Its text holds no line break and no control character, whatever it was made from.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Line {
    pub tone: Tone,
    text: String,
    /// What follows the text, less prominently.
    remarks: String,
}

impl Line {
    pub fn new(tone: Tone, text: &str) -> Self {
        Self {
            tone,
            text: escape::controls(text),
            remarks: String::new(),
        }
    }

    pub fn add_remark(&mut self, remark: &str) {
        if !self.remarks.is_empty() && !remark.is_empty() {
            self.remarks.push_str("; ");
        }
        self.remarks.push_str(&escape::controls(remark));
    }

    pub fn indented(mut self, spaces: usize) -> Self {
        self.text.insert_str(0, &" ".repeat(spaces));
        self
    }

    /// Shortens the text and the remarks to so many characters each.
    pub fn cut(&mut self, length: usize) {
        self.text = phrases::cut(&self.text, length);
        self.remarks = phrases::cut(&self.remarks, length);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The remarks in brackets, ready to follow the text. It is empty if there are none.
    pub fn remarks(&self) -> String {
        if self.remarks.is_empty() {
            String::new()
        } else {
            format!("  ({})", self.remarks)
        }
    }
}
