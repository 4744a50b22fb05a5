//! The errors that are raised. Bad input to a diff is a diagnostic instead.

/// Why a call could not do its work.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is unknown, or its value cannot be used.
    #[error("bad option: {0}")]
    Options(String),
    /// Input to `load` or `normalize` cannot be read. The text names the file, line or field.
    #[error("{0}")]
    Input(String),
    /// A saved report cannot be opened, or lacks what a rendering needs.
    #[error("cannot use the report: {0}")]
    Report(String),
}
