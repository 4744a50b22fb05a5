//! What the server refuses, or warns of.
//!
//! A false refusal is worse than a missed one, so where the answer is in doubt nothing is said.

mod builtin;
mod cel_rules;
mod custom;
#[rustfmt::skip]
mod declared;
mod field;
mod immutable;
mod last_applied;
mod nulls;
mod openapi_formats;
mod other_versions;
mod patch_order;
mod schema;
mod stored;
mod unserved;
mod variables;

use super::{ApiServer, Operation, Response};
use crate::model::Finding;
use crate::model::path::{Side, Step};
use crate::model::schema::{Type, flag};
use crate::model::value::Value;
use crate::report::{Code, Diagnostic, Severity};

pub use self::immutable::equivalent;
pub use self::other_versions::check as other_versions;
pub use self::schema::{as_unknown_field_warning, duplicates, manifest};
pub use self::unserved::check as unserved_kind;

/// One invalid value can break the same rule in every item of a long list.
const MAX_REFUSALS: usize = 20;

/// How the message of a refusal ends.
pub const REFUSAL_SUFFIX: &str = ", so the server will refuse the apply";

/// What validation makes of the object that a request would store.
#[derive(Clone, Default)]
pub struct Verdict<'a> {
    pub refusals: Vec<Finding<'a>>,
    /// How many CEL rules have a result that only the server can tell.
    pub unevaluated_rules: usize,
}

impl Verdict<'_> {
    pub fn first_error(&self) -> Option<&Diagnostic> {
        let mut causes = self.refusals.iter().map(|it| &it.diagnostic);
        causes.find(|it| it.is_error())
    }
}

/// Why the server would refuse to store an object, as a creation or over the live one.
pub fn object<'a>(
    server: &ApiServer<'a>,
    response: &Response<'a>,
    object: Value<'a>,
) -> Verdict<'a> {
    let request = &response.request;
    let object = nulls::put_back(server, response, object);
    let is_unchanged = server.live == Some(object);
    let mut verdict = Verdict::default();
    if !is_unchanged {
        if !request.has_placeholders && !response.schema_findings().iter().any(stops_decoding) {
            verdict = stored::check(server, response, object);
        }
        if let Some(live) = server.live {
            let next = variables::taken_as_unchanged(server.arena, request, object, live);
            let immutable = immutable::check(server, live, next);
            verdict.refusals.extend(immutable);
        }
    } else if matches!(request.operation, Operation::Apply) && !request.has_placeholders {
        // The server validates an apply that changes nothing, and some rules fail even then.
        verdict = cel_rules::check(server, response, object);
    }
    // The first client-side apply writes the annotation even if it changes nothing else.
    if request.writes_last_applied && !(is_unchanged && server.last_applied.is_some()) {
        let too_large = last_applied::check(request.manifest, object);
        verdict.refusals.extend(too_large);
    }
    verdict
}

/// Whether the server gives up on a manifest before it applies the rules for values.
fn stops_decoding(finding: &Finding<'_>) -> bool {
    let diagnostic = &finding.diagnostic;
    diagnostic.is_error() && matches!(diagnostic.code, Code::InvalidType | Code::DuplicateKey)
}

/// An error that foresees a refusal. `field` is the path as the server's own cause has it.
fn refusal<'a>(
    code: Code,
    path: &[Step<'a>],
    field: String,
    predicate: &str,
    help: &str,
) -> Finding<'a> {
    let message = format!("{predicate}{REFUSAL_SUFFIX}");
    let mut finding = Finding::at(code, path, message, help).with_severity(Severity::Error);
    finding.diagnostic.field = Some(field);
    finding
}

/// A path as the server's `field.Path` prints it: `spec.ports[0].name`, or `data[key]`.
fn field_of(mut ty: Type<'_>, path: &[Step<'_>]) -> String {
    let mut field = String::new();
    for &step in path {
        match step {
            Step::Field(key) if is_go_map(ty) => field.extend(["[", key, "]"]),
            Step::Field(name) => field.extend([if field.is_empty() { "" } else { "." }, name]),
            Step::Item { .. } => {
                field.extend(step.index(Side::Next).map(|index| format!("[{index}]")));
            }
        }
        ty = ty.child(step);
    }
    field
}

fn is_go_map(ty: Type<'_>) -> bool {
    ty.element().is_some() && ty.fields().is_empty() && !ty.is(flag::CUSTOM)
}
