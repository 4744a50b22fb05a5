//! What the server said about a dry run.

use crate::input::read::{Refusal, RefusalKind};
use crate::model::{ClusterState, Identity, Lookup};
use crate::pipeline::pair::{Pair, Paired};
use crate::report::{Code, Diagnostic, Severity};

pub fn server_diagnostics<'a>(pair: &Pair<'a>, state: &ClusterState<'a>) -> Vec<Diagnostic> {
    let mut from_server: Vec<_> = pair.warnings.iter().map(|text| warning(text)).collect();
    if let Some(refusal) = &pair.refusal {
        if refusal.kind() == RefusalKind::NotFound && has_prerequisite(&pair.manifest.id, state) {
            from_server.push(awaits_prerequisite(refusal));
        } else {
            from_server.push(rejection(refusal));
        }
    }
    from_server
}

/// Whether the deploy itself brings an object's namespace or CRD. A dry run cannot create those, so
/// it fails for such an object.
fn has_prerequisite<'a>(id: &Identity<'a>, state: &ClusterState<'a>) -> bool {
    let needed = [
        state.namespace(id.namespace),
        state.crd(id.group(), id.kind),
    ];
    needed.iter().any(|it| matches!(it, Lookup::Deployed(_)))
}

/// What the server said about no resource in particular.
pub fn unaddressed(paired: &Paired<'_>) -> Vec<Diagnostic> {
    let warnings = paired.warnings.iter().map(|text| warning(text));
    let refusals = paired.refusals.iter().map(rejection);
    warnings.chain(refusals).collect()
}

fn warning(text: &str) -> Diagnostic {
    let help = "The server accepts the apply, but check its warning.";
    Diagnostic::new(Code::ServerWarning, text, help)
}

fn awaits_prerequisite(refusal: &Refusal) -> Diagnostic {
    let message = format!(
        "the dry run needs a namespace or CRD that is still to be created, so the prediction is \
         offline: {refusal}"
    );
    let help = "No action is needed if the namespace or CRD is applied first.";
    Diagnostic::new(Code::DryRunRejected, message, help).with_severity(Severity::Warning)
}

/// A refusal is an error, unless it says nothing about the apply itself.
fn rejection(refusal: &Refusal) -> Diagnostic {
    let offline = |code, why: &str, help| {
        let message = format!("{why}, so the prediction is offline: {refusal}");
        Diagnostic::new(code, message, help).with_severity(Severity::Warning)
    };
    let refused = |help| {
        let message = format!("the server refused the dry run: {refusal}");
        Diagnostic::new(Code::DryRunRejected, message, help)
    };
    match refusal.kind() {
        RefusalKind::Throttled => offline(
            Code::RequestFailed,
            "the server was too busy for a dry run",
            "Try again later, to see what admission webhooks would do.",
        ),
        RefusalKind::NotAllowed => offline(
            Code::DryRunRejected,
            "this user may not make a dry run",
            "To see what admission webhooks would do, use an account that may patch the object.",
        ),
        RefusalKind::NoDryRun => offline(
            Code::DryRunRejected,
            "a webhook allows no dry run",
            "If it has no side effects, set its sideEffects to None or NoneOnDryRun.",
        ),
        RefusalKind::Conflicts => refused(
            "Drop those fields from the manifest, or take them with --force-conflicts, in the dry \
             run too. The changes shown are the offline prediction.",
        ),
        RefusalKind::NotFound | RefusalKind::Other => refused(
            "Fix the fields in the server's error. The changes shown are the offline prediction.",
        ),
    }
}
