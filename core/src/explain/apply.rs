//! What the user should know about the apply itself.

use super::{Finding, nearest};
use crate::compare::Difference;
use crate::path::Step;
use crate::predict::{Applier, Prediction, Subject, immutable_changes};
use crate::value::Value;
use crate::{Apply, Code, Diagnostic};

pub fn of_apply<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    prediction: &Prediction<'a>,
    offline: bool,
    out: &mut Vec<Finding<'a>>,
) {
    for gated in prediction.gated.iter().filter(|_| offline) {
        let path: Vec<_> = gated
            .path
            .split('.')
            .map(|name| Step::Field(subject.arena.alloc_str(name)))
            .collect();
        let predicate = format!(
            "is dropped by the server, because the feature gate {} is off by default",
            gated.gate
        );
        out.push(Finding::at(
            Code::FeatureGated,
            &path,
            predicate,
            "If the cluster has it on, say so in featureGates.",
        ));
    }
    if subject.live.is_none() {
        return;
    }
    let has_record = !subject.managers.is_empty()
        || (applier.apply == Apply::Client && subject.last_applied.is_some());
    if offline && !has_record {
        let message = "the live object does not say what was applied before, so fields that left the manifest do not show";
        let help = "Fetch the live objects with kubectl get --show-managed-fields.";
        out.push(Diagnostic::new(Code::RemovalsUnknown, message, help).into());
    }
    if applier.guessed && (has_record || applier.apply == Apply::Server) {
        let message = format!("assumed a {}-side apply by {}", applier.apply, applier.name);
        let help = "If that is wrong, removals may be missed: set apply and fieldManager.";
        out.push(Diagnostic::new(Code::AssumedManager, message, help).into());
    }
    let appliers = || {
        subject
            .managers
            .iter()
            .filter(|manager| manager.applied)
            .map(|manager| manager.name)
    };
    if applier.apply == Apply::Server
        && !appliers().any(|name| name == applier.name)
        && let Some(meant) = nearest(applier.name, appliers())
    {
        let message = format!(
            "{} has never applied this object, so it removes nothing, but {meant} has",
            applier.name
        );
        out.push(
            Diagnostic::new(
                Code::UnknownManager,
                message,
                format!("Did you mean {meant} as fieldManager?"),
            )
            .into(),
        );
    }
    for conflict in &prediction.conflicts {
        let predicate = format!("is owned by {}, so the apply needs force", conflict.manager);
        let help = "Apply with --force-conflicts to take the field, or drop it from the manifest to leave it.";
        out.push(Finding::at(
            Code::ApplyConflict,
            &conflict.path,
            predicate,
            help,
        ));
    }
}

/// `whole` is live with its status, on which some of the server's rules depend.
pub fn of_immutable<'a>(
    subject: &Subject<'a>,
    whole: Value<'a>,
    live: Value<'a>,
    next: Value<'a>,
    out: &mut Vec<Finding<'a>>,
) {
    let help = "Undo the change, or delete the object and create it again.";
    let finding = |path: Vec<_>| {
        Finding::at(
            Code::ImmutableField,
            &path,
            "cannot change, so the server will refuse the apply",
            help,
        )
    };
    out.extend(
        immutable_changes(
            subject.arena,
            subject.ty,
            (live, whole.field("status")),
            next,
        )
        .into_iter()
        .map(finding),
    );
}

/// `hidden` are the differences that rules undid.
pub fn of_ignored<'d, 'a: 'd>(
    mut hidden: impl ExactSizeIterator<Item = &'d Difference<'a>>,
) -> Option<Finding<'a>> {
    let first = hidden.next()?;
    let predicate = match hidden.len() {
        0 => "is ignored, but a plain apply would still change it".into(),
        more => format!("and {more} more are ignored, but a plain apply would still change them"),
    };
    let help = "Apply toApply instead, or in Argo CD set RespectIgnoreDifferences=true.";
    Some(Finding::at(
        Code::IgnoredButApplied,
        &first.path,
        predicate,
        help,
    ))
}
