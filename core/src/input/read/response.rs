//! What a server said: a body, warnings, and perhaps a refusal.
//!
//! A response comes as a bare `Status`, or in a host's envelope `{for, status, body, warnings}`.
//! The third form, kubectl's output, is read by `transcript`.

use super::reader::Reader;
use super::{Document, Origin, Problem, Refusal, Role, one_or_many, warning_header};
use crate::model::Identity;
use crate::model::value::Value;

pub(super) const NO_OBJECT: &str = "Pass the complete body of the server's response.";

#[derive(Default)]
pub struct Response<'a> {
    /// The resource that the response names, if any. The kind may be empty or a plural.
    pub target: Option<Identity<'a>>,
    pub body: Option<Document<'a>>,
    pub warnings: Vec<String>,
    pub refusal: Option<Refusal>,
    pub problem: Option<Problem>,
}

impl<'a> Response<'a> {
    /// Reads a `metav1.Status`.
    fn from_status(status: Value<'a>) -> Self {
        let target = Identity {
            kind: status.at("details.kind").text(),
            name: status.at("details.name").text(),
            ..Identity::default()
        };
        Self {
            target: if target.name.is_empty() {
                None
            } else {
                Some(target)
            },
            refusal: Some(Refusal::of_status(status)),
            ..Self::default()
        }
    }

    /// Turns the response into a refusal, because its HTTP status is a failure.
    fn refused(self, status: i64, body: Value<'a>) -> Self {
        let mut refusal = match self.refusal {
            Some(refusal) => refusal,
            // A proxy's error page is not a Status, and neither is a client's connection error.
            None => Refusal::new(status, body.text().trim().lines().next().unwrap_or("")),
        };
        refusal.status = status;
        Self {
            refusal: Some(refusal),
            body: None,
            problem: None,
            ..self
        }
    }
}

/// Whether a map is a server's response and not an object.
pub(super) fn is_response(value: Value<'_>) -> bool {
    is_status(value) || is_envelope(value)
}

fn is_status(value: Value<'_>) -> bool {
    value.field("kind").text() == "Status" && matches!(value.field("apiVersion").text(), "v1" | "")
}

fn is_envelope(value: Value<'_>) -> bool {
    value.get("kind").is_none()
        && (["for", "body", "warnings"]
            .iter()
            .any(|key| value.get(key).is_some())
            || value.field("status").as_int().is_some())
}

impl<'a> Reader<'a> {
    pub(super) fn read_response(&mut self, value: Value<'a>, origin: &Origin<'a>) {
        if is_status(value) {
            self.contents.replies.push(Response::from_status(value));
        } else {
            self.read_envelope(value, origin);
        }
    }

    fn read_envelope(&mut self, envelope: Value<'a>, origin: &Origin<'a>) {
        let body = envelope.field("body");
        let failure = envelope
            .field("status")
            .as_int()
            .filter(|status| !(200..300).contains(status));
        let mut in_body = self
            .apart(|reader| reader.read_host_value(body, None))
            .into_replies();

        // The items of a List name themselves, so each is a response of its own.
        let is_empty_list = in_body.is_empty() && self.role == Role::Live && !body.is_zero();
        let is_list = in_body.len() > 1 || is_empty_list;
        let mut response = Response::default();
        if is_list {
            if failure.is_none() {
                self.contents.replies.append(&mut in_body);
            }
        } else if let Some(only) = in_body.pop() {
            response = only;
        }

        let target = envelope.field("for");
        if target.is_map() {
            response.target = Some(Identity::of(target, target));
        }
        for header in one_or_many(&envelope.field("warnings")) {
            if let Some(header) = header.as_str() {
                response.warnings.extend(warning_header::texts(header));
            }
        }

        if let Some(status) = failure {
            response = response.refused(status, body);
        } else if is_list && (response.target.is_none() || self.role == Role::DryRun) {
            // The list's items have been added, so only its warnings are left to report.
            if response.warnings.is_empty() {
                return;
            }
        } else if response.body.is_none()
            && response.refusal.is_none()
            && response.problem.is_none()
        {
            response.problem = Some(origin.problem("the reply holds no object", NO_OBJECT));
        }
        self.contents.replies.push(response);
    }
}
