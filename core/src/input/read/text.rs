//! A text into documents. It is cut at `---` lines before anything is parsed, as kubectl does, so one broken
//! document costs no other.

use std::ops::Range;
use std::rc::Rc;

use super::locate::{Origin, Source, Syntax};
use super::{Problem, yaml};
use crate::model::value::{Arena, Value, json};

pub type Sink<'s, 'a> = &'s mut dyn FnMut(Result<(Value<'a>, Origin<'a>), Problem>);

const BOM: char = '\u{feff}';
const SYNTAX: &str = "Mend the syntax there; kubectl would refuse this document too.";
pub const UNRENDERED: &str =
    "This looks like an unrendered Helm template. Diff the output of `helm template` instead.";

pub fn read<'a>(arena: &'a Arena, source: &Rc<Source<'a>>, sink: Sink<'_, 'a>) {
    let text = source.text;
    let mut start = text.len() - text.trim_start_matches(BOM).len();
    if let Some(at) = memchr::memmem::find(text.as_bytes(), b"\r---") {
        let help =
            "kubectl would read nothing after it. Save the file with LF or CRLF line endings.";
        sink(Err(source.problem(
            at,
            "a document separator follows a bare carriage return",
            help,
        )));
    }
    let first = source
        .slice(start..text.len())
        .starts_with("---")
        .then_some(start);
    for separator in first
        .into_iter()
        .chain(memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|at| at + 1))
    {
        chunk(arena, source, start..separator, sink);
        let line = source
            .slice(separator..text.len())
            .split_inclusive('\n')
            .next()
            .unwrap_or_default();
        let trailer = line.get(3..).unwrap_or_default().trim();
        if !trailer.is_empty() && !trailer.starts_with('#') {
            let help =
                "kubectl allows only a comment after `---`. Start the document on the next line.";
            sink(Err(source.problem(
                separator,
                "text follows a document separator",
                help,
            )));
        }
        start = separator + line.len();
    }
    chunk(arena, source, start..text.len(), sink);
}

fn chunk<'a>(arena: &'a Arena, source: &Rc<Source<'a>>, span: Range<usize>, sink: Sink<'_, 'a>) {
    let text = source.slice(span.clone()).trim_start_matches(BOM);
    let span = span.end - text.len()..span.end;
    if text.trim_start().starts_with(['{', '[']) {
        json_stream(arena, source, span, sink);
    } else if !text.trim_start().is_empty() {
        sink(yaml_document(arena, source, span));
    }
}

fn yaml_document<'a>(
    arena: &'a Arena,
    source: &Rc<Source<'a>>,
    span: Range<usize>,
) -> Result<(Value<'a>, Origin<'a>), Problem> {
    let text = source.slice(span.clone());
    match yaml::parse(arena, text) {
        Ok((value, content)) => {
            let content = span.start + content.start..span.start + content.end;
            Ok((value, Origin::text(source, Syntax::Yaml, span, content)))
        }
        Err(fault) => {
            let templated = text
                .lines()
                .any(|line| line.contains("{{") && !line.trim_start().starts_with('#'));
            let help = fault
                .help
                .unwrap_or(if templated { UNRENDERED } else { SYNTAX });
            Err(source.problem(span.start + fault.at, &fault.what, help))
        }
    }
}

/// JSON values one after another, or else YAML in flow style.
fn json_stream<'a>(
    arena: &'a Arena,
    source: &Rc<Source<'a>>,
    span: Range<usize>,
    sink: Sink<'_, 'a>,
) {
    let mut rest = source.slice(span.clone()).trim_start();
    let mut alone = true;
    while !rest.is_empty() {
        let start = span.end - rest.len();
        let taken = match next_json(arena, rest, alone) {
            Ok((value, len)) => {
                sink(Ok((
                    value,
                    Origin::text(source, Syntax::Json, start..start + len, start..start + len),
                )));
                len
            }
            Err(error) => {
                // A value that starts a line is the next one, whatever is wrong with this one.
                let len = rest.find("\n{").unwrap_or(rest.len());
                let is_json = rest
                    .trim_start_matches(['{', '[', ' ', '\t', '\r', '\n'])
                    .starts_with('"');
                let as_json = || json_problem(source, start, rest, &error);
                let as_yaml = || {
                    yaml_document(
                        arena,
                        source,
                        if alone { span.start } else { start }..start + len,
                    )
                };
                sink(match json::first_value_len(rest) {
                    // Its syntax is JSON's, so YAML would only misread what is wrong with it.
                    Ok(_) => Err(as_json()),
                    Err(_) => {
                        as_yaml().map_err(|problem| if is_json { as_json() } else { problem })
                    }
                });
                len
            }
        };
        rest = rest.get(taken..).unwrap_or_default().trim_start();
        alone = false;
    }
}

/// Most texts hold one value, so the first is parsed without being measured beforehand.
fn next_json<'a>(
    arena: &'a Arena,
    text: &'a str,
    likely_alone: bool,
) -> serde_json::Result<(Value<'a>, usize)> {
    if let Some(Ok(value)) = likely_alone.then(|| json::parse(arena, text)) {
        return Ok((value, text.trim_end().len()));
    }
    let len = json::first_value_len(text)?;
    Ok((
        json::parse(arena, text.get(..len).unwrap_or_default())?,
        len,
    ))
}

fn json_problem(
    source: &Source<'_>,
    start: usize,
    text: &str,
    error: &serde_json::Error,
) -> Problem {
    let line: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let message = error.to_string();
    let what = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(what, _)| what);
    let help = if error.is_eof() {
        "The text is cut off. Fetch or save it again."
    } else {
        SYNTAX
    };
    source.problem(
        start + line + error.column().saturating_sub(1),
        &format!("invalid JSON: {what}"),
        help,
    )
}
