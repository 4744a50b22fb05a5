//! What the server refuses, or warns of.
//!
//! A false refusal is worse than a missed one, so where the answer is in doubt nothing is said.

mod address;
mod builtin;
mod custom;
#[rustfmt::skip]
mod declared;
mod field;
mod formats;
mod immutable;
mod last_applied;
mod openapi_formats;
mod patch_order;
mod schema;
mod stored;
mod unserved;

use super::ApiServer;
use crate::model::path::{Side, Step};
use crate::model::schema::{Type, flag};
use crate::model::value::Value;
use crate::model::{Finding, Identity};
use crate::report::{Apply, Code, Severity};

pub use self::immutable::equivalent;
pub use self::unserved::check as served;

/// How a deployer hands one manifest to the server.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub id: Identity<'a>,
    pub manifest: Value<'a>,
    pub apply: Apply,
    /// The deployer was named, not guessed, and it asks for strict field validation.
    pub strict: bool,
    /// The deployer also sends the manifest in the last-applied annotation.
    pub writes_last_applied: bool,
    /// What the deployer sends is a strategic merge patch that is not empty.
    pub sends_strategic_patch: bool,
    /// What the server merges it to, before it decodes that. It is null where this is not known.
    pub merged: Value<'a>,
}

/// What validation makes of the object that a write would store.
#[derive(Default)]
pub struct Verdict<'a> {
    pub refusals: Vec<Finding<'a>>,
    /// How many CEL rules the server would evaluate too.
    pub unevaluated_rules: usize,
}

/// What is wrong with a manifest by itself: unknown fields, wrong types and duplicate keys.
pub fn manifest<'a>(server: &ApiServer<'a>, submission: &Submission<'a>) -> Vec<Finding<'a>> {
    schema::check_manifest(server, submission)
}

/// Duplicate keys in another version of the object, which messages call by `name`.
pub fn duplicates<'a>(
    server: &ApiServer<'a>,
    submission: &Submission<'a>,
    version: Value<'a>,
    name: &'static str,
) -> Vec<Finding<'a>> {
    schema::check_duplicates(server, submission, version, name)
}

/// Why the server would refuse to store an object, as a creation or over the live one. The
/// manifest `is_decodable` if the server gets as far as the rules for values.
pub fn object<'a>(
    server: &ApiServer<'a>,
    submission: &Submission<'a>,
    object: Value<'a>,
    is_decodable: bool,
) -> Verdict<'a> {
    let is_unchanged = server.live == Some(object);
    let mut verdict = Verdict::default();
    if !is_unchanged && is_decodable {
        verdict = stored::check(server, submission, object);
    }
    if let Some(live) = server.live
        && !is_unchanged
    {
        verdict
            .refusals
            .extend(immutable::check(server, live, object));
    }
    // The first client-side apply writes the annotation even if it changes nothing else.
    if submission.writes_last_applied && !(is_unchanged && server.last_applied.is_some()) {
        verdict
            .refusals
            .extend(last_applied::check(submission.manifest, object));
    }
    verdict
}

/// An error that foresees a refusal. `field` is the path as the server's own cause spells it.
fn refusal<'a>(
    code: Code,
    path: &[Step<'a>],
    field: String,
    predicate: &str,
    help: &str,
) -> Finding<'a> {
    let message = format!("{predicate}, so the server will refuse the apply");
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
