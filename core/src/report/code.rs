//! The diagnostic codes. `docs/diagnostics.md` says what each one means.

use serde::{Deserialize, Serialize};

use super::{EffectCode, Severity};

words! {
    /// The stable name of a kind of diagnostic.
    Code {
        UnreadableInput = "unreadable-input",
        DuplicateResource = "duplicate-resource",
        RequestFailed = "request-failed",
        ServerWarning = "server-warning",
        DryRunRejected = "dry-run-rejected",
        DryRunUnreadable = "dry-run-unreadable",
        ImmutableField = "immutable-field",
        ApplyConflict = "apply-conflict",
        AssumedManager = "assumed-manager",
        RemovalsUnknown = "removals-unknown",
        DuplicateKey = "duplicate-key",
        StrandedField = "stranded-field",
        UnknownField = "unknown-field",
        InvalidType = "invalid-type",
        MissingSchema = "missing-schema",
        VersionMismatch = "version-mismatch",
        FeatureGated = "feature-gated",
        RuleUnmatched = "rule-unmatched",
        RuleFailed = "rule-failed",
        UnknownManager = "unknown-manager",
        IgnoredButApplied = "ignored-but-applied",
        ToApplyWithheld = "to-apply-withheld",
        UnsupportedSetting = "unsupported-setting",
        HookSkipped = "hook-skipped",
        DeletionsUnknown = "deletions-unknown",
        DeployRefused = "deploy-refused",
        ResourceSkipped = "resource-skipped",
        ResourceKept = "resource-kept",
        ResourceMoved = "resource-moved",
        SopsEncrypted = "sops-encrypted",
        InvalidValue = "invalid-value",
        UnservedKind = "unserved-kind",
        CelNotEvaluated = "cel-not-evaluated",
        UnknownRelease = "unknown-release",
        NamespaceMismatch = "namespace-mismatch",
        AdmissionDenied = "admission-denied",
        AdmissionWarning = "admission-warning",
        BeingDeleted = "being-deleted",
    }
}

impl Code {
    /// The severity that the code has unless its context says otherwise.
    pub(crate) fn severity(self) -> Severity {
        use Code::*;
        match self {
            UnreadableInput | DuplicateResource | RequestFailed | DryRunRejected
            | DryRunUnreadable | ImmutableField | InvalidType | DeployRefused | InvalidValue
            | UnservedKind | AdmissionDenied => Severity::Error,
            ServerWarning | ApplyConflict | RemovalsUnknown | DuplicateKey | StrandedField
            | UnknownField | MissingSchema | VersionMismatch | FeatureGated | RuleUnmatched
            | RuleFailed | UnknownManager | IgnoredButApplied | UnsupportedSetting
            | ResourceMoved | UnknownRelease | NamespaceMismatch | AdmissionWarning
            | BeingDeleted => Severity::Warning,
            AssumedManager | ToApplyWithheld | HookSkipped | DeletionsUnknown | ResourceSkipped
            | ResourceKept | SopsEncrypted | CelNotEvaluated => Severity::Info,
        }
    }
}

/// The code of an effect or of a diagnostic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum AnyCode {
    Effect(EffectCode),
    Diagnostic(Code),
}

impl AnyCode {
    /// The code as JSON has it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Effect(code) => code.as_str(),
            Self::Diagnostic(code) => code.as_str(),
        }
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let effects = EffectCode::ALL.iter().copied().map(Self::Effect);
        effects.chain(Code::ALL.iter().copied().map(Self::Diagnostic))
    }
}
