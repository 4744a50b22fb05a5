//! Saving a report as JSON, and opening it again.

use std::io::{self, Write};

use serde::de::DeserializeOwned;

use crate::Error;
use crate::limits::MAX_DEPTH;
use crate::model::invisible::{escape_in_json, is_plain_ascii};
use crate::model::value::{Arena, json};
use crate::report::{FORMAT_VERSION, Report};

impl Report {
    /// Opens a saved report.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let report: Self = from_json(text).map_err(|error| Error::Report(error.to_string()))?;
        if report.format_version > FORMAT_VERSION {
            return Err(Error::Report(format!(
                "format version {} needs a newer kubedelta",
                report.format_version
            )));
        }
        Ok(report)
    }

    /// The report as JSON on one line. Characters that cannot be seen, or would act on a terminal,
    /// are written as escapes.
    pub fn to_json(&self) -> Result<String, Error> {
        written(serde_json::to_string(self))
    }

    /// As [`Report::to_json`], but indented.
    pub fn to_json_pretty(&self) -> Result<String, Error> {
        written(serde_json::to_string_pretty(self))
    }

    /// For the command: as [`Report::to_json_pretty`], but the text, which can be larger than the
    /// report itself, is never held whole.
    pub(crate) fn write_json_pretty(&self, writer: impl Write) -> io::Result<()> {
        // A buffer never splits a piece, and lets many be checked at once.
        let mut buffered = io::BufWriter::new(Escaping(writer));
        serde_json::to_writer_pretty(&mut buffered, self)?;
        buffered.flush()
    }
}

/// Escapes the invisible characters in JSON, which serde_json writes in whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        if is_plain_ascii(piece) {
            return self.0.write_all(piece).map(|()| piece.len());
        }
        let escaped = escape_in_json(String::from_utf8_lossy(piece).into_owned());
        self.0.write_all(escaped.as_bytes())?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn written(json: serde_json::Result<String>) -> Result<String, Error> {
    match json {
        Ok(json) => Ok(escape_in_json(json)),
        Err(error) => Err(Error::Report(error.to_string())),
    }
}

/// For the bindings: reads JSON that holds objects, such as a report, a part of one or options.
pub fn from_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    // It nests a little deeper than the objects in it, and those deeper than serde_json allows by
    // default. So its own limit is off, and ours is checked first.
    json::parse_within(&Arena::new(), text, MAX_DEPTH + 8)?;
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
}
