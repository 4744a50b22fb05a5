//! What a server said: a body, warnings, perhaps a refusal. It comes as a whole reply, as a `Status`, or as all
//! that kubectl printed.

use super::{Contents, Document, Origin, Problem, Reader, Role};
use crate::model::Identity;
use crate::model::value::{Value, json};

#[derive(Debug, Clone)]
pub struct Refusal {
    /// The HTTP status, or 0 where none is known.
    pub status: i64,
    pub message: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.message.is_empty() {
            write!(f, "HTTP status {}", self.status)
        } else {
            f.write_str(&self.message)
        }
    }
}

#[derive(Default)]
pub struct Response<'a> {
    /// The resource that it is about, as far as the reply says. The kind may be empty or a plural.
    pub target: Option<Identity<'a>>,
    pub body: Option<Document<'a>>,
    pub warnings: Vec<String>,
    pub refusal: Option<Refusal>,
    pub problem: Option<Problem>,
}

fn is_status(value: Value<'_>) -> bool {
    value.field("kind").text() == "Status" && matches!(value.field("apiVersion").text(), "v1" | "")
}

pub fn is_reply(value: Value<'_>) -> bool {
    let is_envelope = || {
        ["for", "body", "warnings"]
            .iter()
            .any(|key| value.get(key).is_some())
    };
    is_status(value)
        || (value.get("kind").is_none()
            && (is_envelope() || value.field("status").as_int().is_some()))
}

const NO_OBJECT: &str = "Pass the body of the server's answer whole.";

impl<'a> Reader<'a> {
    pub(super) fn reply(&mut self, value: Value<'a>, origin: &Origin<'a>) {
        let reply = if is_status(value) {
            Some(from_status(value))
        } else {
            self.envelope(value, origin)
        };
        self.contents.replies.extend(reply);
    }

    /// Reads something by itself, apart from the rest of the input.
    fn aside(&mut self, read: impl FnOnce(&mut Self)) -> Contents<'a> {
        let outer = std::mem::take(&mut self.contents);
        read(self);
        std::mem::replace(&mut self.contents, outer)
    }

    fn envelope(&mut self, envelope: Value<'a>, origin: &Origin<'a>) -> Option<Response<'a>> {
        let (body, status) = (envelope.field("body"), envelope.field("status").as_int());
        let mut parts = self
            .aside(|reader| reader.host_value(body, None))
            .into_replies();
        // The body may be a List. Its objects name themselves.
        let is_list =
            parts.len() > 1 || (parts.is_empty() && self.role == Role::Live && !body.is_zero());
        let mut reply = if is_list {
            Response::default()
        } else {
            parts.pop().unwrap_or_default()
        };
        let succeeded = status.is_none_or(|status| (200..300).contains(&status));
        self.contents
            .replies
            .extend(parts.into_iter().filter(|_| succeeded));
        reply.target = envelope
            .get("for")
            .filter(|id| id.is_map())
            .map(|id| Identity::of(id, id))
            .or(reply.target);

        let headers = envelope.field("warnings");
        let headers = if headers.is_list() {
            headers.items()
        } else {
            std::slice::from_ref(&headers)
        };
        reply.warnings.extend(
            headers
                .iter()
                .filter_map(|header| header.as_str())
                .flat_map(warnings_in_header),
        );

        if let Some(status) = status.filter(|_| !succeeded) {
            // A proxy's error page is no Status, and neither is a client's word that it got no answer.
            let said = || {
                body.text()
                    .trim()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .to_owned()
            };
            let message = reply
                .refusal
                .take()
                .map_or_else(said, |refusal| refusal.message);
            return Some(Response {
                refusal: Some(Refusal { status, message }),
                body: None,
                problem: None,
                ..reply
            });
        }
        if is_list && (reply.target.is_none() || self.role == Role::DryRun) {
            return (!reply.warnings.is_empty()).then_some(reply);
        }
        if reply.body.is_none() && reply.refusal.is_none() && reply.problem.is_none() {
            reply.problem = Some(origin.problem("the reply holds no object", NO_OBJECT));
        }
        Some(reply)
    }

    /// kubectl's output with its warnings and errors mixed in, before or after the objects.
    pub(super) fn transcript(&mut self, name: Option<&'a str>, text: &'a str) {
        let Transcript {
            body,
            warnings,
            errors,
        } = Transcript::split(text);
        let body = if warnings.is_empty() && errors.is_empty() {
            text
        } else {
            self.arena.alloc_str(&body)
        };
        let mut replies = self
            .aside(|reader| reader.plain_text(name, body))
            .into_replies();
        replies.extend(errors.into_iter().map(from_error_text));
        if replies.is_empty() {
            let problem =
                Origin::host(name, Role::DryRun, 1).problem("the text holds no object", NO_OBJECT);
            replies.push(Response {
                problem: Some(problem),
                ..Response::default()
            });
        }
        match replies.as_mut_slice() {
            [only] => only.warnings.extend(warnings),
            // Among several objects, nothing says which one a warning is about.
            _ if !warnings.is_empty() => replies.push(Response {
                warnings,
                ..Response::default()
            }),
            _ => {}
        }
        self.contents.replies.append(&mut replies);
    }
}

fn from_status(status: Value<'_>) -> Response<'_> {
    let details = status.field("details");
    let target = Identity {
        kind: details.field("kind").text(),
        name: details.field("name").text(),
        ..Identity::default()
    };
    let message = status.field("message").text().to_owned();
    let refusal = Refusal {
        status: status.field("code").as_int().unwrap_or_default(),
        message,
    };
    Response {
        target: (!target.name.is_empty()).then_some(target),
        refusal: Some(refusal),
        ..Response::default()
    }
}

fn from_error_text(message: &str) -> Response<'_> {
    let status = [("(Forbidden)", 403), ("(NotFound)", 404)]
        .iter()
        .find(|(reason, _)| message.contains(reason));
    // `The Job "load" is invalid`, `jobs.batch "load" is forbidden`
    let target = ["\" is invalid", "\" is forbidden"]
        .iter()
        .find_map(|verdict| {
            let (before, name) = message.split_once(verdict)?.0.rsplit_once(" \"")?;
            let kind = before.rsplit(' ').next()?.split('.').next()?;
            Some(Identity {
                kind,
                name,
                ..Identity::default()
            })
        });
    let refusal = Refusal {
        status: status.map_or(0, |(_, status)| *status),
        message: message.trim_end().to_owned(),
    };
    Response {
        target,
        refusal: Some(refusal),
        ..Response::default()
    }
}

/// A text sorted into what kubectl wrote to its output and to its error stream. The body keeps its line numbers.
#[derive(Default)]
struct Transcript<'a> {
    body: String,
    warnings: Vec<String>,
    errors: Vec<&'a str>,
}

impl<'a> Transcript<'a> {
    fn split(text: &'a str) -> Self {
        let mut parts = Self::default();
        let mut rest = text.trim_start_matches('\u{feff}');
        while !rest.is_empty() {
            let line = rest.split_inclusive('\n').next().unwrap_or(rest);
            let (taken, is_body) = if let Some(len) = json_len(rest) {
                (len, true)
            } else if let Some(warning) = warning_in(line) {
                // A host may have glued the object to the end of the warning.
                let glued = warning
                    .match_indices('{')
                    .map(|(at, _)| line.len() - warning.len() + at);
                let end = glued
                    .take(8)
                    .find(|at| rest.get(*at..).is_some_and(starts_with_object));
                let warning = warning
                    .get(..end.map_or(warning.len(), |end| end + warning.len() - line.len()));
                let each = warning
                    .unwrap_or_default()
                    .split(". Warning: ")
                    .map(|one| one.trim().to_owned());
                parts.warnings.extend(each);
                (end.unwrap_or(line.len()), false)
            } else if is_error(line) {
                let more = rest
                    .split_inclusive('\n')
                    .skip(1)
                    .take_while(|line| continues_error(line));
                let len = line.len() + more.map(str::len).sum::<usize>();
                parts.errors.extend(rest.get(..len).map(without_joint));
                (len, false)
            } else {
                (line.len(), true)
            };
            let (piece, after) = rest.split_at_checked(taken).unwrap_or((rest, ""));
            parts
                .body
                .extend(piece.chars().filter(|char| is_body || *char == '\n'));
            rest = after;
        }
        parts
    }
}

fn json_len(text: &str) -> Option<usize> {
    text.starts_with('{')
        .then(|| json::first_value_len(text).ok())?
}

fn starts_with_object(text: &str) -> bool {
    json_len(text)
        .and_then(|len| text.get(..len))
        .is_some_and(|json| json.contains("\"apiVersion\""))
}

/// Argo CD joins kubectl's two streams with ". ".
fn without_joint(line: &str) -> &str {
    line.strip_prefix(". ").unwrap_or(line)
}

fn warning_in(line: &str) -> Option<&str> {
    let line = without_joint(line);
    // client-go logs `W1225 11:10:00.000000  12 warnings.go:70] text`.
    let logged = || {
        let dated = line
            .strip_prefix(['W', 'I', 'E'])?
            .get(..4)?
            .bytes()
            .all(|byte| byte.is_ascii_digit());
        line.split_once("] ")
            .filter(|(header, _)| dated && header.contains(".go:"))
            .map(|(_, warning)| warning)
    };
    ["Warning: ", "warning: ", "\x1b[33;1mWarning:\x1b[0m "]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))
        .or_else(logged)
}

fn is_error(line: &str) -> bool {
    let line = without_joint(line);
    line.starts_with("Error from server")
        || line.starts_with("error: ")
        || (line.starts_with("The ") && line.contains(" is invalid"))
}

fn continues_error(line: &str) -> bool {
    let starts_body = matches!(line.trim_end(), "{" | "---") || line.starts_with("apiVersion:");
    !starts_body && !is_error(line) && warning_in(line).is_none()
}

/// The texts in a `Warning` header, `299 - "one", 299 - "two, with a comma"`. Anything else is one text.
fn warnings_in_header(header: &str) -> Vec<String> {
    let coded = header
        .get(..4)
        .is_some_and(|code| code.trim_end().parse::<u16>().is_ok() && code.ends_with(' '));
    if !coded || !header.contains('"') {
        return vec![
            header
                .strip_prefix("Warning: ")
                .unwrap_or(header)
                .to_owned(),
        ];
    }
    let (mut warnings, mut chars, mut expects_text) = (Vec::new(), header.chars(), true);
    while let Some(char) = chars.next() {
        expects_text |= char == ',';
        if char != '"' {
            continue;
        }
        let mut quoted = String::new();
        while let Some(char) = chars.next().filter(|char| *char != '"') {
            quoted.extend(if char == '\\' {
                chars.next()
            } else {
                Some(char)
            });
        }
        // A second quoted string in one warning is its date.
        warnings.extend(std::mem::take(&mut expects_text).then_some(quoted));
    }
    warnings
}
