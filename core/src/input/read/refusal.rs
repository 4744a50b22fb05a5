//! Why a server refused a request. The status, reason and details usually tell. The message is
//! read only where they do not, and then only the prefix that the server itself writes.

use crate::model::value::Value;

/// `StatusReason`s, with the HTTP status that each comes with.
const REASONS: [(&str, i64); 7] = [
    ("BadRequest", 400),
    ("Unauthorized", 401),
    ("Forbidden", 403),
    ("NotFound", 404),
    ("Conflict", 409),
    ("Invalid", 422),
    ("TooManyRequests", 429),
];
pub(super) const CONFLICTS: &str = "Apply failed with ";

#[derive(Debug, Clone, Default)]
pub struct Refusal {
    /// The HTTP status, or 0 where none is known.
    pub status: i64,
    pub message: String,
    /// The `StatusReason`, such as `Forbidden`, or nothing.
    reason: String,
    /// The `reason` of the first of `details.causes`, if there are any.
    first_cause: Option<String>,
}

/// What a refusal means for the diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    NotFound,
    /// This user may not make the request.
    NotAllowed,
    Throttled,
    /// A webhook has side effects, so the server will not call it for a dry run.
    NoDryRun,
    /// Other managers own fields of an apply that has no force.
    Conflicts,
    /// Validation or admission refuses the object, or the request failed.
    Other,
}

impl Refusal {
    pub(super) fn new(status: i64, message: &str) -> Self {
        Self {
            status,
            message: message.to_owned(),
            ..Self::default()
        }
    }

    /// Reads a `metav1.Status`.
    pub(super) fn of_status(status: Value<'_>) -> Self {
        let cause = status.at("details.causes").items().first();
        let mut refusal = Self::of_reason(
            status.field("reason").text(),
            status.field("message").text(),
        );
        refusal.status = status.field("code").as_int().unwrap_or(refusal.status);
        refusal.first_cause = cause.map(|cause| cause.field("reason").text().to_owned());
        refusal
    }

    pub(super) fn of_reason(reason: &str, message: &str) -> Self {
        let known = REASONS.iter().find(|(known, _)| *known == reason);
        Self {
            reason: reason.to_owned(),
            ..Self::new(known.map_or(0, |(_, status)| *status), message)
        }
    }

    pub fn kind(&self) -> RefusalKind {
        let said = self.server_message();
        // A webhook chooses its own status, reason and details. All that the server adds is this
        // start of the message, in `ToStatusErr`.
        if let Some((_, verdict)) = said.split_once("admission webhook \"") {
            let verdict = verdict.split_once("\" ").map_or("", |(_, rest)| rest);
            if self.status == 400 && verdict.starts_with("does not support dry run") {
                return RefusalKind::NoDryRun;
            }
            return RefusalKind::Other;
        }
        match (self.status, self.first_cause.as_deref()) {
            (409, Some("FieldManagerConflict")) => RefusalKind::Conflicts,
            (0 | 409, None) if said.contains(CONFLICTS) => RefusalKind::Conflicts,
            (403, None) if self.is_from_the_authorizer(said) => RefusalKind::NotAllowed,
            (404, _) => RefusalKind::NotFound,
            (429, _) => RefusalKind::Throttled,
            _ => RefusalKind::Other,
        }
    }

    /// Whether the object does not fit its kind's schema. An admission policy answers `Invalid` too,
    /// but words it as a denial.
    pub fn is_by_schema(&self) -> bool {
        const PHRASES: [&str; 3] = [
            "failed to create typed patch object",
            "strict decoding error",
            " is invalid: ",
        ];
        let said = self.server_message();
        !said.contains(" denied ") && PHRASES.iter().any(|phrase| said.contains(phrase))
    }

    /// kubectl quotes the patch before the server's message, and the patch may hold any text.
    fn server_message(&self) -> &str {
        match self.message.split_once("\nto:\nResource: ") {
            Some((head, rest)) if head.contains("error when applying patch:") => rest,
            _ => &self.message,
        }
    }

    /// Admission plugins and RBAC's check for escalation answer `Forbidden` too, with their own
    /// reason after the same opening. They refuse the content. See `forbiddenMessage`.
    fn is_from_the_authorizer(&self, said: &str) -> bool {
        if !matches!(self.reason.as_str(), "" | "Forbidden") {
            return false;
        }
        match said.split_once("forbidden: ") {
            Some((_, why)) => why.starts_with("User \"") && why.contains("\" cannot "),
            // A proxy in front of the server words its refusal in its own way, or not at all.
            None => !said.contains("denied"),
        }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.message.is_empty() {
            write!(f, "HTTP status {}", self.status)
        } else if let Some((_, said)) = self.server_message().split_once("\nfor: ") {
            // The patch that kubectl quotes first holds the whole manifest.
            write!(f, "for: {said}")
        } else {
            f.write_str(&self.message)
        }
    }
}
