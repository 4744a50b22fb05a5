//! All that kubectl printed for a dry run, with warnings and errors before or after the objects.

use super::reader::Reader;
use super::refusal::CONFLICTS;
use super::response::NO_OBJECT;
use super::{Origin, Refusal, Response, Role};
use crate::model::Identity;
use crate::model::value::json;

/// How many of the braces in one warning are tried as the start of an object.
const MAX_BRACES_TRIED: usize = 8;
const ADVICE: &str = "\nPlease review the fields above";
/// How errors start. Where there are several, kubectl leaves out its `error: `.
const ERROR_STARTS: [&str; 8] = [
    "Error from server",
    "error: ",
    CONFLICTS,
    "error when ",
    "error validating ",
    "failed to create typed patch object",
    "resource mapping not found ",
    "unable to recognize ",
];

impl<'a> Reader<'a> {
    pub(super) fn read_transcript(&mut self, name: Option<&'a str>, text: &'a str) {
        let Transcript {
            body,
            warnings,
            errors,
        } = Transcript::split(text);
        let is_all_body = warnings.is_empty() && errors.is_empty();
        let body = if is_all_body {
            text
        } else {
            self.arena.alloc_str(&body)
        };

        let mut responses = self
            .apart(|reader| reader.read_documents(name, body))
            .into_replies();
        responses.extend(errors.into_iter().map(refusal_in));
        if responses.is_empty() {
            let origin = Origin::host(name, Role::DryRun, 1);
            let problem = origin.problem("the text holds no object", NO_OBJECT);
            responses.push(Response {
                problem: Some(problem),
                ..Response::default()
            });
        }
        if let [only] = responses.as_mut_slice() {
            only.warnings.extend(warnings);
        } else if !warnings.is_empty() {
            // Among several objects, nothing says which object a warning is about.
            responses.push(Response {
                warnings,
                ..Response::default()
            });
        }
        self.contents.replies.append(&mut responses);
    }
}

/// Reads an error as kubectl's `checkErr` and `StandardErrorMessage` print it.
fn refusal_in(message: &str) -> Response<'_> {
    let reason = message
        .strip_prefix("Error from server (")
        .and_then(|rest| rest.split_once(')'))
        .map_or("", |(reason, _)| reason);
    // kubectl follows each list of conflicts with the same long advice.
    let (message, _) = message.split_once(ADVICE).unwrap_or((message, ""));
    Response {
        target: named_before(message, "\" is invalid")
            .or_else(|| named_before(message, "\" is forbidden")),
        refusal: Some(Refusal::of_reason(reason, message.trim_end())),
        ..Response::default()
    }
}

/// The resource in `The Job "load" is invalid` or `jobs.batch "load" is forbidden`.
fn named_before<'a>(message: &'a str, verdict: &str) -> Option<Identity<'a>> {
    let (subject, _) = message.split_once(verdict)?;
    let (before_name, name) = subject.rsplit_once(" \"")?;
    let kind = before_name.rsplit(' ').next()?.split('.').next()?;
    Some(Identity {
        kind,
        name,
        ..Identity::default()
    })
}

/// A text sorted into what kubectl wrote to its output and what it wrote to its error stream.
#[derive(Default)]
struct Transcript<'a> {
    /// Warnings and errors leave their line breaks here, so that line numbers stay true.
    body: String,
    warnings: Vec<String>,
    errors: Vec<&'a str>,
}

impl<'a> Transcript<'a> {
    fn split(text: &'a str) -> Self {
        let mut transcript = Self::default();
        let mut rest = text.trim_start_matches('\u{feff}');
        while let Some(line) = rest.split_inclusive('\n').next() {
            let taken = if let Some(object) = leading_json(rest) {
                transcript.body.push_str(object);
                object.len()
            } else if let Some(warning) = warning_in(line) {
                transcript.take_warning(rest, line.len() - warning.len(), warning)
            } else if is_error(line) {
                transcript.take_error(rest, line)
            } else {
                transcript.body.push_str(line);
                line.len()
            };
            rest = rest.split_at(taken).1;
        }
        transcript
    }

    /// Takes a warning that starts at an offset of `text`, and gives the offset of its end.
    fn take_warning(&mut self, text: &str, start: usize, mut warning: &str) -> usize {
        // A host may have glued the object to the end of the warning.
        for (brace, _) in warning.match_indices('{').take(MAX_BRACES_TRIED) {
            let object = text.get(start + brace..).and_then(leading_json);
            if object.is_some_and(|object| object.contains("\"apiVersion\"")) {
                warning = warning.split_at(brace).0;
                break;
            }
        }
        self.warnings.extend(
            warning
                .split(". Warning: ")
                .map(|one| one.trim().to_owned()),
        );
        self.keep_line_breaks(warning);
        start + warning.len()
    }

    /// Takes the error that `text` starts with, and gives its length.
    fn take_error(&mut self, text: &'a str, first_line: &str) -> usize {
        let more = text
            .split_inclusive('\n')
            .skip(1)
            .take_while(|line| continues_error(line));
        let (error, _) = text.split_at(first_line.len() + more.map(str::len).sum::<usize>());
        self.errors.push(without_joiner(error));
        self.keep_line_breaks(error);
        error.len()
    }

    fn keep_line_breaks(&mut self, text: &str) {
        self.body.extend(text.matches('\n'));
    }
}

/// The JSON map that a text starts with, if it does.
fn leading_json(text: &str) -> Option<&str> {
    if !text.starts_with('{') {
        return None;
    }
    text.get(..json::first_value_len(text).ok()?)
}

/// Argo CD joins kubectl's two streams with ". ".
fn without_joiner(line: &str) -> &str {
    line.strip_prefix(". ").unwrap_or(line)
}

/// The rest of a line after the mark of a warning, as client-go's `warningWriter` prints it.
fn warning_in(line: &str) -> Option<&str> {
    let line = without_joiner(line);
    for mark in ["Warning: ", "warning: ", "\x1b[33;1mWarning:\x1b[0m "] {
        if let Some(warning) = line.strip_prefix(mark) {
            return Some(warning);
        }
    }
    // Other programs log it through klog: `W1225 11:10:00.000000  12 warnings.go:70] text`.
    let date = line.strip_prefix(['W', 'I', 'E'])?.get(..4)?;
    let (header, warning) = line.split_once("] ")?;
    let is_klog = date.bytes().all(|byte| byte.is_ascii_digit()) && header.contains(".go:");
    is_klog.then_some(warning)
}

fn is_error(line: &str) -> bool {
    let line = without_joiner(line);
    ERROR_STARTS.iter().any(|start| line.starts_with(start))
        || (line.starts_with("The ") && line.contains(" is invalid"))
}

fn continues_error(line: &str) -> bool {
    let first_keys = ["apiVersion:", "kind:"];
    let starts_body = matches!(line.trim_end(), "{" | "---")
        || first_keys.iter().any(|key| line.starts_with(key));
    !starts_body && !is_error(line) && warning_in(line).is_none()
}
