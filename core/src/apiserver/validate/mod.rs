//! What the server refuses, or warns of.

mod immutable;
mod schema;

use super::ApiServer;
use crate::model::value::Value;
use crate::model::{Finding, Identity};
use crate::report::{Apply, Code};

/// How a deployer hands one manifest to the server.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    #[allow(dead_code)]
    pub id: Identity<'a>,
    pub manifest: Value<'a>,
    pub apply: Apply,
    /// The deployer was named, not guessed, and it asks for strict field validation.
    #[allow(dead_code)]
    pub strict: bool,
    /// The deployer also sends the manifest in the last-applied annotation.
    #[allow(dead_code)]
    pub records_last_applied: bool,
}

/// What is wrong with a manifest by itself: unknown fields, wrong types and duplicate keys.
pub fn manifest<'a>(server: &ApiServer<'a>, submission: &Submission<'a>) -> Vec<Finding<'a>> {
    schema::check_manifest(server, submission.apply, submission.manifest)
}

/// Duplicate keys in another version of the object, which messages call by `name`.
pub fn duplicates<'a>(
    server: &ApiServer<'a>,
    apply: Apply,
    version: Value<'a>,
    name: &'static str,
) -> Vec<Finding<'a>> {
    schema::check_duplicates(server, apply, version, name)
}

/// Why the server would refuse to store an object, as a creation or over the live one.
pub fn object<'a>(
    server: &ApiServer<'a>,
    _submission: &Submission<'a>,
    object: Value<'a>,
) -> Vec<Finding<'a>> {
    let Some(live) = server.live else {
        return Vec::new();
    };
    let predicate = "cannot change, so the server will refuse the apply";
    let help = "Undo the change, or delete the object and create it again.";
    immutable::immutable_changes(server, live, object)
        .iter()
        .map(|path| Finding::at(Code::ImmutableField, path, predicate, help))
        .collect()
}
