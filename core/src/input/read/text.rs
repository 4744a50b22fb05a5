//! Splits a text into documents and parses each. Like apimachinery's `YAMLReader`, it splits at
//! `---` lines before parsing, so a broken document does not affect the other documents.

use std::sync::Arc;

use super::origin::{DocumentSpan, Origin, Syntax};
use super::read_ahead::ReadAhead;
use super::source::SourceText;
use super::tool_files::DROP_HELM_NOTES;
use super::{ByteRange, Document, Problem, yaml};
use crate::model::value::{Arena, Value, json};

const BOM: char = '\u{feff}';
const SEPARATOR: &str = "---";
const FIX_SYNTAX: &str = "Fix the syntax there; kubectl would refuse this document too.";
pub const UNRENDERED: &str =
    "This looks like an unrendered Helm template. Diff the output of `helm template` instead.";

type ParseResult<'a> = Result<Document<'a>, Problem>;

/// Calls `found` with each document of a text in turn, or with the document's error.
pub fn read<'a>(
    arena: &'a Arena,
    source: &Arc<SourceText<'a>>,
    ahead: &mut ReadAhead<'a>,
    found: &mut dyn FnMut(ParseResult<'a>),
) {
    TextReader {
        arena,
        source,
        ahead,
        found,
    }
    .read();
}

/// Where each `---` line starts, except on the first line.
pub fn starts_of_separators(text: &str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|line_break| line_break + 1)
}

struct TextReader<'r, 'a> {
    arena: &'a Arena,
    source: &'r Arc<SourceText<'a>>,
    ahead: &'r mut ReadAhead<'a>,
    found: &'r mut dyn FnMut(ParseResult<'a>),
}

impl<'a> TextReader<'_, 'a> {
    fn read(&mut self) {
        let text = self.source.text;
        let mut start = text.len() - text.trim_start_matches(BOM).len();
        let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
        for end in starts_of_separators(text).chain([text.len()]) {
            let document = self.source.slice(start..end);
            if has_returns && let Some(offset) = memchr::memmem::find(document.as_bytes(), b"\r---")
            {
                let what = "a document separator follows a bare carriage return";
                let help = "kubectl would read nothing after it. Save the file with LF or CRLF \
                            line endings.";
                self.problem(start + offset, what, help);
            }
            if document.starts_with(SEPARATOR) {
                start = self.skip_separator(start);
            }
            self.read_between_separators(start..end);
            start = end;
        }
    }

    fn problem(&mut self, offset: usize, what: &str, help: &'static str) {
        (self.found)(Err(self.source.problem(offset..usize::MAX, what, help)));
    }

    /// Checks the separator's line at an offset, and gives the offset of the next line.
    fn skip_separator(&mut self, offset: usize) -> usize {
        let line = self.source.rest_of_line(offset);
        let trailer = line.strip_prefix(SEPARATOR).unwrap_or(line).trim();
        if !trailer.is_empty() && !trailer.starts_with('#') {
            let help =
                "kubectl allows only a comment after `---`. Start the document on the next line.";
            self.problem(offset, "text follows a document separator", help);
        }
        offset + line.len()
    }

    fn read_between_separators(&mut self, bytes: ByteRange) {
        // Files that were joined together may each bring a byte order mark.
        let text = self.source.slice(bytes.clone()).trim_start_matches(BOM);
        let bytes = bytes.end - text.len()..bytes.end;
        if text.trim_start().starts_with(['{', '[']) {
            self.read_json_stream(bytes);
        } else if !text.trim_start().is_empty() {
            let parsed = self.parse_yaml(bytes);
            (self.found)(parsed);
        }
    }

    fn parse_yaml(&mut self, bytes: ByteRange) -> ParseResult<'a> {
        let text = self.source.slice(bytes.clone());
        let parsed = match self.ahead.yaml(self.arena, text, self.source.role) {
            Some(block) => Ok((block.value, block.content, block.nodes)),
            None => yaml::parse(self.arena, text).map(|(value, content)| (value, content, None)),
        };
        match parsed {
            Ok((value, content, nodes)) => {
                let content = bytes.start + content.start..bytes.start + content.end;
                let origin = Origin::text(
                    self.source,
                    DocumentSpan {
                        syntax: Syntax::Yaml,
                        bytes,
                        content,
                        nodes: nodes.map(Arc::new),
                    },
                );
                Ok(Document { value, origin })
            }
            Err(error) => {
                if let Some(offset) = text.find("\nNOTES:\n").filter(|at| *at < error.offset) {
                    let notes = bytes.start + offset + 1..bytes.end;
                    let what = "Helm's NOTES stand among the manifests";
                    return Err(self.source.problem(notes, what, DROP_HELM_NOTES));
                }
                let help = match error.help {
                    Some(help) => help,
                    None if holds_template(text) => UNRENDERED,
                    None => FIX_SYNTAX,
                };
                Err(self
                    .source
                    .problem(bytes.start + error.offset..bytes.end, &error.what, help))
            }
        }
    }

    /// Reads JSON values one after another, or else YAML in flow style, as apimachinery's
    /// `YAMLOrJSONDecoder` does.
    fn read_json_stream(&mut self, bytes: ByteRange) {
        let mut rest = self.source.slice(bytes.clone()).trim_start();
        let mut is_first = true;
        // Where the next value starts, once a value was broken. An unclosed value takes in the rest
        // of the text, and reading the rest again for each such value would take quadratic time.
        let mut next_start = None;
        while !rest.is_empty() {
            let start = bytes.end - rest.len();
            let end;
            if let Some(next) = &mut next_start {
                if *next <= start {
                    *next = start + rest.find("\n{").unwrap_or(rest.len());
                }
                rest = self.source.slice(start..*next);
            }
            let parsed = match self.parse_leading_json(rest, is_first) {
                Ok((value, len)) => {
                    end = start + len;
                    let origin = Origin::text(
                        self.source,
                        DocumentSpan {
                            syntax: Syntax::Json,
                            bytes: start..end,
                            content: start..end,
                            nodes: None,
                        },
                    );
                    Ok(Document { value, origin })
                }
                Err(error) => {
                    // After a broken value, reading goes on at the next `{` that starts a line.
                    end = start + rest.find("\n{").unwrap_or(rest.len());
                    next_start = Some(end);
                    let yaml_start = if is_first { bytes.start } else { start };
                    self.retry_as_yaml(yaml_start..end, rest)
                        .unwrap_or_else(|| Err(self.json_problem(start, rest, &error)))
                }
            };
            (self.found)(parsed);
            rest = self.source.slice(end..bytes.end).trim_start();
            is_first = false;
        }
    }

    /// The value that a text starts with, and its length.
    fn parse_leading_json(
        &mut self,
        text: &'a str,
        is_first: bool,
    ) -> serde_json::Result<(Value<'a>, usize)> {
        // Most texts hold one value, so the first is parsed without being measured beforehand.
        if is_first && let Some(value) = self.ahead.json(self.arena, text, self.source.role) {
            return Ok((value, text.trim_end().len()));
        }
        let (first, _) = text.split_at(json::first_value_len(text)?);
        let value = json::parse_at(self.arena, first, self.source.role.place())?;
        Ok((value, first.len()))
    }

    /// Reads as YAML what failed as JSON. Returns `None` if the JSON error should be shown.
    fn retry_as_yaml(&mut self, bytes: ByteRange, text: &str) -> Option<ParseResult<'a>> {
        // If the syntax is JSON's, then YAML would only misread what is wrong with the value.
        if json::first_value_len(text).is_ok() {
            return None;
        }
        let quotes_first_key = text
            .trim_start_matches(['{', '[', ' ', '\t', '\r', '\n'])
            .starts_with('"');
        match self.parse_yaml(bytes) {
            Err(_) if quotes_first_key => None,
            parsed => Some(parsed),
        }
    }

    /// The error counts its lines and columns in `text`, which lies at the offset `start`.
    fn json_problem(&self, start: usize, text: &str, error: &serde_json::Error) -> Problem {
        let lines_before = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let line_start = start + lines_before.map(str::len).sum::<usize>();
        let offset = line_start + error.column().saturating_sub(1);

        let message = error.to_string();
        let what = match message.rsplit_once(" at line ") {
            Some((what, _)) => what,
            None => &message,
        };
        let help = if error.is_eof() {
            "The text is cut off. Fetch or save it again."
        } else {
            FIX_SYNTAX
        };
        self.source.problem(
            offset..start + text.len(),
            &format!("invalid JSON: {what}"),
            help,
        )
    }
}

fn holds_template(text: &str) -> bool {
    text.lines()
        .any(|line| line.contains("{{") && !line.trim_start().starts_with('#'))
}
