//! Reports as people read them. Each rendering is a function of a report alone, so a saved report
//! renders the same.
//!
//! ```
//! use kubedelta::Report;
//! use kubedelta::render::{self, Format};
//!
//! let saved = Report::from_json(
//!     r#"{"formatVersion": 1, "ok": true, "changed": false,
//!         "resources": [], "diagnostics": []}"#,
//! )?;
//! let text = render::report(&saved, Format::Text, &Default::default())?;
//! assert!(text.starts_with("No changes"));
//! # Ok::<(), kubedelta::Error>(())
//! ```

// The wording.
mod basis;
mod causes;
mod change_names;
mod entry;
mod phrases;
mod source;
mod spelling;
mod summary;

// Changes in the user's terms.
mod block_string;
mod changes;
mod crd;
mod inner;
mod line_diff;
mod role;
mod values;

// The layout: lines make paragraphs, which make the sections that follow the plan on a page.
pub(crate) mod escape;
mod groups;
mod line;
mod page;
mod paragraphs;
mod plan;
mod sections;
mod shared;

// The formats.
mod annotations;
mod html;
mod markdown;
mod text;
mod unified;
pub(crate) mod view;
mod yaml;

use serde::Deserialize;
use serde_json::Value;

pub use self::annotations::{Annotations, Note, NoteDetail, NoteKind, annotate};
pub use self::causes::{explain, explain_in};
use self::page::Page;
pub use self::spelling::Spelling;
pub use self::summary::summary;
pub use self::yaml::{Sides, sides, yaml};
use crate::error::Error;
use crate::report::Report;

words! {
    /// A way to write a report.
    Format {
        /// The plan, and then each field with its cause, for a terminal.
        Text = "text",
        /// The objects' YAML as `diff -u` shows it. The report needs the option `objects`.
        Unified = "unified",
        /// For a pull request: the plan and folded sections.
        Markdown = "markdown",
        /// A fragment with inline styles and no scripts, for a notebook or a page.
        Html = "html",
        /// The verdict and the plan alone, as text.
        Summary = "summary",
    }
}

impl std::str::FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if let Some(format) = Self::ALL.iter().find(|format| format.as_str() == name) {
            return Ok(*format);
        }
        let known: Vec<_> = Self::ALL.iter().map(|format| format.as_str()).collect();
        let known = known.join(", ");
        Err(Error::options(format!(
            "unknown format `{name}`, expected one of {known}"
        )))
    }
}

/// Settings of a rendering. A format disregards those that it has no use for.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Options {
    /// Colour text and unified diffs with ANSI codes.
    pub color: bool,
    /// Unchanged lines around each change in a line diff.
    pub context: usize,
    /// Cut Markdown to at most so many bytes, the least dangerous details first. The verdict stays.
    pub max_length: Option<usize>,
    /// Show what is otherwise folded into a count, such as each ignored change.
    pub verbose: bool,
    /// How help names the options of a diff.
    pub spelling: Spelling,
    /// A UI's own label for each of some options, which wins over `spelling`.
    #[serde(skip)]
    pub(crate) option_labels: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            color: false,
            context: 3,
            max_length: None,
            verbose: false,
            spelling: Spelling::CamelCase,
            option_labels: Vec::new(),
        }
    }
}

impl Options {
    /// Reads options from JSON. `null` means the default.
    pub fn from_value(mut value: Value) -> Result<Self, Error> {
        match &mut value {
            Value::Null => return Ok(Self::default()),
            Value::Object(given) => given.retain(|_, value| !value.is_null()),
            _ => return Err(Error::options("the options must be a map")),
        }
        serde_path_to_error::deserialize(value)
            .map_err(|error| Error::of_shape("", &error).naming_its_key())
    }
}

/// Writes a report. It fails only where the format needs the objects and the report lacks them.
pub fn report(report: &Report, format: Format, options: &Options) -> Result<String, Error> {
    let page = || Page::with_details(report, options);
    match format {
        Format::Text => Ok(text::write(&page(), options.color)),
        Format::Unified => unified::write(report, options),
        Format::Markdown => Ok(markdown::write(page(), options.max_length)),
        Format::Html => Ok(html::write(&page())),
        Format::Summary => {
            let page = Page::without_details(report, options);
            Ok(text::write_plan(&page, options.color).text)
        }
    }
}
