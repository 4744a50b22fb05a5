//! Opening a report that was saved as JSON.

use serde::Deserialize;

use crate::Error;
use crate::limits::MAX_DEPTH;
use crate::model::value::{Arena, json};
use crate::report::{FORMAT_VERSION, Report};

impl Report {
    /// Opens a saved report.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let invalid = |error: serde_json::Error| Error::Report(error.to_string());
        // A report nests a little deeper than the objects in it, and those deeper than serde_json
        // allows by default. So its own limit is off, and ours is checked first.
        json::parse_within(&Arena::new(), text, MAX_DEPTH + 8).map_err(invalid)?;
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.disable_recursion_limit();
        let report = Self::deserialize(&mut reader).map_err(invalid)?;
        if report.format_version > FORMAT_VERSION {
            return Err(Error::Report(format!(
                "format version {} needs a newer kubedelta",
                report.format_version
            )));
        }
        Ok(report)
    }
}
