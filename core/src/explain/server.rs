//! What the server said about a dry run.

use crate::read::Refusal;
use crate::{Code, Diagnostic, Severity};

pub fn of_warning(warning: &str) -> Diagnostic {
    Diagnostic::new(
        Code::ServerWarning,
        warning,
        "The server accepts the apply, but heed what it says.",
    )
}

/// A refusal is an error unless it says nothing about the apply itself. `awaits_others` is whether the object's
/// namespace or CRD is only being created by the same manifests.
pub fn of_refusal(refusal: &Refusal, awaits_others: bool) -> Diagnostic {
    let said = |words: &[&str]| words.iter().any(|word| refusal.message.contains(word));
    // Admission control answers 403 too, with its own reason in place of the authorizer's.
    let lacks_permission = said(&[
        "cannot patch resource",
        "cannot create resource",
        "attempting to grant RBAC",
    ]) || !said(&["is forbidden:", "denied"]);
    let (message, help, severity) = match refusal.status {
        403 if lacks_permission => (
            "this user may not make a dry run, so the prediction is offline",
            "To see what admission webhooks would do, use an account that may patch the object.",
            Severity::Warning,
        ),
        404 if awaits_others => (
            "the dry run needs a namespace or CRD that is still to be created, so the prediction is offline",
            "Nothing needs doing, if they are applied first.",
            Severity::Warning,
        ),
        _ => (
            "the server refused the dry run",
            "Mend what the server names. The changes shown are the offline prediction.",
            Severity::Error,
        ),
    };
    Diagnostic::new(Code::DryRunRejected, format!("{message}: {refusal}"), help)
        .with_severity(severity)
}
