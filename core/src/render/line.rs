//! The unit that every format is made of: one line of inert text, and what it means.

use super::escape;

/// What a line means. Each format picks a colour and a mark for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tone {
    /// The path of a change.
    Field,
    Removed,
    Added,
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
    /// The first column of a line diff.
    pub fn mark(self) -> Option<char> {
        match self {
            Self::Removed => Some('-'),
            Self::Added => Some('+'),
            Self::Context => Some(' '),
            _ => None,
        }
    }
}

/// Its text holds no line break and no control character, whatever it was made from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub tone: Tone,
    text: String,
    /// A remark that follows the text, less prominently.
    aside: String,
}

impl Line {
    pub fn new(tone: Tone, text: &str) -> Self {
        Self {
            tone,
            text: escape::controls(text),
            aside: String::new(),
        }
    }

    pub fn with_aside(mut self, remark: &str) -> Self {
        if !self.aside.is_empty() && !remark.is_empty() {
            self.aside.push_str("; ");
        }
        self.aside.push_str(&escape::controls(remark));
        self
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The remark as it follows the text, or nothing.
    pub fn aside(&self) -> String {
        if self.aside.is_empty() {
            String::new()
        } else {
            format!("  ({})", self.aside)
        }
    }
}
