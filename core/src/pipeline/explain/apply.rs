//! What the user should know about the apply itself.

use crate::model::path::Step;
use crate::model::{Finding, nearest};
use crate::pipeline::case::Case;
use crate::pipeline::predict::Predicted;
use crate::report::{Apply, Code, Diagnostic};

pub fn findings<'a>(case: &Case<'a>, predicted: &Predicted<'a>) -> Vec<Finding<'a>> {
    let mut found = Vec::new();
    if case.dry_run.is_none() {
        found.extend(gated_fields(case, predicted));
    }
    if case.server().live.is_none() {
        return found;
    }
    found.extend(doubts(case).into_iter().map(Finding::from));
    for conflict in &predicted.written.conflicts {
        found.push(Finding::at(
            Code::ApplyConflict,
            &conflict.path,
            format!("is owned by {}, so the apply needs force", conflict.manager),
            "Apply with --force-conflicts to take the field, or drop it from the manifest to \
             leave it.",
        ));
    }
    found
}

fn gated_fields<'a>(case: &Case<'a>, predicted: &Predicted<'a>) -> Vec<Finding<'a>> {
    let mut found = Vec::new();
    for gated in &predicted.written.gated {
        let dotted = case.server().arena.alloc_str(&gated.path);
        let path: Vec<_> = dotted.split('.').map(Step::Field).collect();
        let predicate = format!(
            "is dropped by the server, because the feature gate {} is off by default",
            gated.gate
        );
        let help = "If the cluster has it on, say so in featureGates.";
        found.push(Finding::at(Code::FeatureGated, &path, predicate, help));
    }
    found
}

/// The reasons why a removal could be missed.
fn doubts(case: &Case<'_>) -> Vec<Diagnostic> {
    let (server, applier) = (case.server(), &case.applier);
    let mut doubts = Vec::new();
    let has_record = !server.managers.is_empty()
        || (applier.apply == Apply::Client && server.last_applied.is_some());
    if case.dry_run.is_none() && !has_record {
        doubts.push(Diagnostic::new(
            Code::RemovalsUnknown,
            "the live object does not say what was applied before, so fields that left the \
             manifest do not show",
            "Fetch the live objects with kubectl get --show-managed-fields.",
        ));
    }
    if applier.guessed && (has_record || applier.apply == Apply::Server) {
        doubts.push(Diagnostic::new(
            Code::AssumedManager,
            format!("assumed a {}-side apply by {}", applier.apply, applier.name),
            "If that is wrong, removals may be missed: set apply and fieldManager.",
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
        let help = format!("Did you mean {meant} as fieldManager?");
        doubts.push(Diagnostic::new(Code::UnknownManager, message, help));
    }
    doubts
}
