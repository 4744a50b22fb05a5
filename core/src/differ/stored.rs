//! Two stored states of the same objects, with no manifests, as `kubectl diff` hands them to another program.

use crate::{Cause, Code, Diagnostic, Differ, Error, Input, Options, Report, Resource, Status};

/// For the command: `merged` is the server's dry run, and stands in for the manifests too.
#[doc(hidden)]
pub fn diff_stored(
    options: Options,
    live: &Input<'_>,
    merged: &Input<'_>,
) -> Result<Report, Error> {
    // Without the manifests nothing proves admission noise, and kubectl has already chosen what to prune.
    let differ = Differ::new(Options {
        include_mutation_webhook: Some(true),
        prune: Some(true),
        ..options
    })?;
    let Report {
        mut resources,
        diagnostics,
        ..
    } = differ.diff_with_dry_run(merged, live, merged);
    resources.iter_mut().for_each(forget_the_manifest);
    Ok(Report::new(resources, diagnostics))
}

/// Drops what was concluded from taking the dry run for a manifest.
fn forget_the_manifest(resource: &mut Resource) {
    let had_errors = resource.diagnostics.iter().any(Diagnostic::is_error);
    resource
        .diagnostics
        .retain(|diagnostic| match diagnostic.code {
            // The server took the object. It is kubectl that put asterisks in place of a Secret's base64.
            Code::InvalidType => false,
            Code::RuleFailed | Code::UnknownManager | Code::IgnoredButApplied => true,
            _ => diagnostic.is_error(),
        });
    if resource.status == Status::Error
        && had_errors
        && !resource.diagnostics.iter().any(Diagnostic::is_error)
    {
        resource.status = Status::Unchanged;
    }
    for change in resource.changes.iter_mut().chain(&mut resource.ignored) {
        change.range = None;
        if change.cause != Cause::Drift {
            change.cause = Cause::Manifest;
        }
    }
    resource.conflicts.clear();
    (resource.field_manager, resource.range, resource.to_apply) = (None, None, None);
}
