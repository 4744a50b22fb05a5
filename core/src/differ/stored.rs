//! Compares the live and merged objects that `kubectl diff` passes to an external diff program.
//! There are no manifests.

use std::sync::Arc;

use crate::options::Settings;
use crate::{
    Cause, Code, Diagnostic, Differ, Error, Input, Options, Report, Resource, Status, Topic,
    Unchecked,
};

/// For the command: `merged` is the server's dry run, and stands in for the manifests too.
pub fn diff_stored(
    options: Options,
    live: &Input<'_>,
    merged: &Input<'_>,
) -> Result<Report, Error> {
    let is_prune_set = options.prune.is_some();
    let options = Options {
        // Without the manifests nothing can prove admission noise.
        include_mutation_webhook: Some(true),
        prune: Some(true),
        allow_empty: Some(true),
        ..options
    };
    let mut settings = Settings::new(&options)?;
    settings.deployer.is_verbatim = true;
    let differ = Differ {
        options: Arc::new(options),
        settings: Arc::new(settings),
    };
    let mut report = differ.diff_with_dry_run(merged, live, merged);
    for resource in &mut report.resources {
        drop_manifest_findings(resource);
    }
    // The server's dry run has checked everything except deletions.
    let mut unchecked = Vec::new();
    if !is_prune_set {
        unchecked.push(Unchecked {
            allowed: differ
                .settings
                .options
                .allow_unchecked
                .contains(&Topic::Deletions),
            ..Unchecked::new(
                Topic::Deletions,
                "kubectl diff shows deletions only with its own --prune",
                "If it has that flag, set `prune` here too. If the deploy deletes nothing, set \
                 `prune` to false.",
            )
        });
    }
    Ok(Report {
        unchecked,
        secrets_revealed: report.secrets_revealed,
        ..Report::new(report.resources, report.diagnostics)
    })
}

/// Drops the results that come only from treating the dry run as a manifest.
fn drop_manifest_findings(resource: &mut Resource) {
    let had_errors = resource.diagnostics.iter().any(Diagnostic::is_error);
    resource
        .diagnostics
        .retain(|diagnostic| match diagnostic.code {
            // The server accepted the object. The invalid base64 comes from kubectl masking a
            // Secret with asterisks.
            Code::InvalidType => false,
            Code::RuleFailed | Code::UnknownManager | Code::IgnoredButApplied => true,
            _ => diagnostic.is_error(),
        });
    resource.refused = resource.diagnostics.iter().any(Diagnostic::is_refusal);
    let has_errors = resource.diagnostics.iter().any(Diagnostic::is_error);
    if resource.status == Status::Error && had_errors && !has_errors {
        resource.status = Status::Unchanged;
    }
    for change in resource.changes.iter_mut().chain(&mut resource.ignored) {
        change.range = None;
        if change.cause != Cause::Drift {
            change.cause = Cause::Manifest;
        }
    }
    resource.conflicts.clear();
    resource.deployer = None;
    resource.field_manager = None;
    resource.range = None;
    resource.to_apply = None;
    resource.withheld = Default::default();
}
