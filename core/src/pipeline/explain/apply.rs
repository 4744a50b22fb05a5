//! What the user should know about the apply itself.

use crate::apiserver::{FieldConflict, Operation, Request};
use crate::deployer::Applier;
use crate::model::path::Step;
use crate::model::{Finding, nearest};
use crate::pipeline::ignore::Filtered;
use crate::pipeline::predict::Predicted;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Apply, Code, Diagnostic, Severity};

/// The conflicts of the apply, except those on fields that the deployer leaves alone.
pub fn conflicts<'a>(predicted: &Predicted<'a>, filtered: &Filtered<'a>) -> Vec<FieldConflict<'a>> {
    let Some(response) = &predicted.response else {
        return Vec::new();
    };
    let mut conflicts = response.merged.conflicts.clone();
    conflicts.retain(|conflict| {
        let mut left_alone = filtered.left_alone.iter();
        !left_alone.any(|path| conflict.path.starts_with(path))
    });
    conflicts
}

pub fn findings<'a>(
    input: &ResourceInput<'a>,
    predicted: &Predicted<'a>,
    filtered: &Filtered<'a>,
) -> Vec<Finding<'a>> {
    let mut found = Vec::new();
    if input.dry_run.is_none() {
        found.extend(gated_fields(input, predicted));
    }
    if input.server().live.is_none() || predicted.is_recreation() {
        return found;
    }
    if input.last_applied_is_damaged && predicted.plan.writes_last_applied {
        let error = Diagnostic::new(
            Code::DeployRefused,
            "the live object's last-applied annotation is not a JSON object, so kubectl cannot \
             apply",
            "Fix it with kubectl apply set-last-applied.",
        );
        found.push(error.into());
    }
    found.extend(
        removal_warnings(input, predicted)
            .into_iter()
            .map(Finding::from),
    );
    for conflict in &conflicts(predicted, filtered) {
        found.push(about_conflict(&input.applier, conflict));
    }
    found
}

fn about_conflict<'a>(applier: &Applier<'_>, conflict: &FieldConflict<'a>) -> Finding<'a> {
    let (path, owner) = (&conflict.path, conflict.manager);
    if let Some(deployer) = applier.deployer.filter(|_| applier.always_forces()) {
        return Finding::at(
            Code::ApplyConflict,
            path,
            format!(
                "is owned by {owner}, and {} takes it by force",
                deployer.title()
            ),
            "To leave the field to its owner, drop it from the manifest.",
        );
    }
    let help = "Apply with --force-conflicts to take the field, or drop it from the manifest to \
                leave it.";
    if applier.stops_at_conflicts() {
        let predicate = format!("is owned by {owner}, so the server will refuse an unforced apply");
        return Finding::at(Code::ApplyConflict, path, predicate, help)
            .with_severity(Severity::Error);
    }
    let predicate = format!("is owned by {owner}, so the apply needs force");
    Finding::at(Code::ApplyConflict, path, predicate, help)
}

fn gated_fields<'a>(input: &ResourceInput<'a>, predicted: &Predicted<'a>) -> Vec<Finding<'a>> {
    let mut found = Vec::new();
    for gated in predicted.response.iter().flat_map(|it| &it.gated) {
        let dotted = input.server().arena.alloc_str(&gated.path);
        let path: Vec<_> = dotted.split('.').map(Step::Field).collect();
        let predicate = format!(
            "is dropped by the server, because the feature gate {} is off",
            gated.gate
        );
        let help = "If the cluster has the gate on, set it in `featureGates`.";
        found.push(Finding::at(Code::FeatureGated, &path, predicate, help));
    }
    found
}

/// Whether the live object has only what the server gives any object of its kind. The server records
/// no manager for such an object, and no field can leave it.
fn is_bare(input: &ResourceInput<'_>) -> bool {
    let (server, id) = (input.server(), input.target.id);
    let identity = input
        .target
        .desired
        .map_entries(server.arena, |key, value| match key {
            "apiVersion" | "kind" => Some(value),
            "metadata" => Some(value.map_entries(server.arena, |key, value| {
                matches!(key, "name" | "namespace").then_some(value)
            })),
            _ => None,
        });
    let creation = Request::new(Operation::Store(identity), id);
    server.live == Some(server.without_object().handle(creation).object)
}

/// Warnings that a removed field could be missed.
fn removal_warnings(input: &ResourceInput<'_>, predicted: &Predicted<'_>) -> Vec<Diagnostic> {
    let (server, applier, plan) = (input.server(), &input.applier, &predicted.plan);
    let mut removal_warnings = Vec::new();
    let knows_previous_apply = !server.managers.is_empty() || plan.previous.is_some();
    let is_reported = plan
        .notes
        .iter()
        .any(|note| note.code == Code::RemovalsUnknown);
    if input.dry_run.is_none() && !knows_previous_apply && !is_reported && !is_bare(input) {
        // The server gives every object a uid.
        let live = input.pair.live.as_ref();
        let help = if live.is_some_and(|live| live.metadata().get("uid").is_none()) {
            "If these are the manifests of an earlier revision, give them as `previous` and not as \
             `live`. Fetch live objects with kubectl get --show-managed-fields."
        } else {
            "Fetch the live objects with kubectl get --show-managed-fields, or give `previous`."
        };
        removal_warnings.push(Diagnostic::new(
            Code::RemovalsUnknown,
            "the live object does not say what was applied before, so fields that left the \
             manifest do not show",
            help,
        ));
    }
    if applier.guessed
        && input.setup.has_cluster
        && (knows_previous_apply || applier.apply == Apply::Server)
    {
        removal_warnings.push(Diagnostic::new(
            Code::AssumedManager,
            format!("assumed a {}-side apply by {}", applier.apply, applier.name),
            "If that is wrong, removals may be missed: set `deployer` or `fieldManager`.",
        ));
    }
    let appliers = || {
        let entries = server.managers.iter().filter(|manager| manager.applied);
        entries.map(|manager| manager.name)
    };
    if applier.apply == Apply::Server
        && !appliers().any(|name| name == applier.name)
        && let Some(meant) = nearest(applier.name, appliers())
    {
        let message = format!(
            "{} has never applied this object, so it removes nothing, but {meant} has",
            applier.name
        );
        let help = format!("Did you mean {meant} as `fieldManager`?");
        removal_warnings.push(
            Diagnostic::new(Code::UnknownManager, message, help).with_suggestion(Some(meant)),
        );
    }
    removal_warnings
}
