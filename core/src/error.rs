//! The errors that are raised. Bad input to a diff is a diagnostic instead.

use std::fmt;

/// Why a call could not do its work.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is unknown, or its value cannot be used.
    #[error("bad option: {0}")]
    Options(OptionsError),
    /// Input to `load` or `normalize` cannot be read. The text names the file, line or field.
    #[error("{0}")]
    Input(String),
    /// A saved report cannot be opened, or lacks what a rendering needs.
    #[error("cannot use the report: {0}")]
    Report(String),
}

/// What is wrong with the options. It dereferences to its message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OptionsError {
    message: String,
    /// Where the message goes on after it has named a file and a line.
    reason_start: usize,
    options: Vec<String>,
    /// The keys and indices that lead to the fault, until its document gives them a line.
    field: Vec<String>,
    place: Option<Box<(String, u32)>>,
}

impl OptionsError {
    /// The options that the message names, in camelCase. Each starts the message, or stands in it
    /// in backticks.
    pub fn options(&self) -> &[String] {
        &self.options
    }

    /// The file and the line of the fault, if it is in a named text of `config` or `schemas`.
    pub fn place(&self) -> Option<(&str, u32)> {
        self.place.as_deref().map(|(file, line)| (&**file, *line))
    }

    /// The message, without the start that says what [`Self::place`] says.
    pub fn reason(&self) -> &str {
        self.message.get(self.reason_start..).unwrap_or("")
    }

    pub(crate) fn field(&self) -> &[String] {
        &self.field
    }
}

impl std::ops::Deref for OptionsError {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Each method that takes an error adds a fact to an [`OptionsError`], and changes no other error.
impl Error {
    pub(crate) fn options(message: impl Into<String>) -> Self {
        Self::Options(OptionsError {
            message: message.into(),
            reason_start: 0,
            options: Vec::new(),
            field: Vec::new(),
            place: None,
        })
    }

    /// A value of the wrong shape. The message starts with `label`, and then the path to the fault.
    pub(crate) fn of_shape(
        label: &str,
        error: &serde_path_to_error::Error<serde_json::Error>,
    ) -> Self {
        let field = error.path().iter().map(|segment| match segment {
            serde_path_to_error::Segment::Seq { index } => index.to_string(),
            key => key.to_string(),
        });
        Self::options(format!("{label}{error}")).edit(|it| it.field = field.collect())
    }

    /// For a map of options: the first key on the way to the fault is the option.
    pub(crate) fn naming_its_key(self) -> Self {
        self.edit(|error| error.options = Vec::from_iter(error.field.first().cloned()))
    }

    pub(crate) fn naming(self, options: &[&str]) -> Self {
        self.edit(|error| {
            error
                .options
                .extend(options.iter().map(|&name| name.into()))
        })
    }

    /// The fault is in the value that these keys and indices lead to.
    pub(crate) fn inside(self, outer: &[&str]) -> Self {
        self.edit(|error| {
            for &step in outer.iter().rev() {
                error.field.insert(0, step.into());
            }
        })
    }

    /// The fault is in a document, which `start` names. The options that a document sets are
    /// written in the same way in every host, so they are no longer listed.
    pub(crate) fn in_document(self, start: &str, place: Option<(String, u32)>) -> Self {
        self.edit(|error| {
            error.message.insert_str(0, start);
            error.reason_start = if place.is_some() { start.len() } else { 0 };
            error.options.clear();
            error.field.clear();
            error.place = place.map(Box::new);
        })
    }

    fn edit(mut self, edit: impl FnOnce(&mut OptionsError)) -> Self {
        if let Self::Options(error) = &mut self {
            edit(error);
        }
        self
    }
}
