//! What a diff could not check. `docs/gates.md` says when each topic is given.

use serde::{Deserialize, Serialize};

use super::{AnyCode, Code, EffectCode};

/// A question that the diff could not answer, because an input was missing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unchecked {
    pub topic: Topic,
    pub message: String,
    /// Which input would answer the question.
    pub help: String,
    /// The options and inputs that `help` names in backticks, in camelCase.
    #[serde(default)]
    pub options: Vec<String>,
    /// The effects and diagnostics that the report may lack because of this. A gate on any of
    /// them closes.
    #[serde(default)]
    pub codes: Vec<AnyCode>,
    /// The option `allowUnchecked` accepts the topic, so it closes no gate.
    #[serde(default)]
    pub allowed: bool,
}

words! {
    /// The stable name of something that a diff may be unable to check.
    Topic {
        /// The objects that leave the release.
        Deletions = "deletions",
        /// The fields that left a manifest.
        Removals = "removals",
        /// Admission policies, plugins and webhooks, and the CEL rules of CRDs.
        Admission = "admission",
        /// What a changed Kustomization, HelmRelease, Application or ApplicationSet deploys.
        Children = "children",
        /// A hook that has nothing to be compared with.
        Hooks = "hooks",
        /// The values that SOPS hides.
        Encrypted = "encrypted",
        /// What the deployer does to the manifests before it applies them, such as Flux's patches.
        Rendering = "rendering",
        /// Whether a server-side apply takes fields from other managers.
        Conflicts = "conflicts",
        /// The objects outside the deploy that a manifest refers to, selects or shares pods with.
        State = "state",
    }
}

impl Unchecked {
    /// The topic's own codes are always among `codes`.
    pub(crate) fn new(topic: Topic, message: impl Into<String>, help: impl Into<String>) -> Self {
        let (help, mut options) = (help.into(), Vec::new());
        super::option_names::add_named(&help, &mut options);
        Self {
            topic,
            message: message.into(),
            help,
            options,
            codes: topic.codes(),
            allowed: false,
        }
    }

    pub(crate) fn add_codes(&mut self, codes: impl IntoIterator<Item = AnyCode>) {
        for code in codes {
            if !self.codes.contains(&code) {
                self.codes.push(code);
            }
        }
    }
}

impl Topic {
    /// The codes that this topic hides whatever the resource's kind.
    pub(super) fn codes(self) -> Vec<AnyCode> {
        use Code::*;
        use EffectCode::*;
        let (effects, diagnostics): (&[_], &[_]) = match self {
            Self::Deletions => (
                &[
                    LosesData,
                    Uninstalls,
                    Deletes,
                    Dangling,
                    Unreachable,
                    Exposes,
                    Isolates,
                    Revokes,
                ],
                &[DeletionsUnknown, ResourceKept],
            ),
            Self::Removals => (&[], &[RemovalsUnknown, StrandedField]),
            Self::Admission => (
                &[],
                &[
                    DryRunRejected,
                    ServerWarning,
                    AdmissionDenied,
                    AdmissionWarning,
                ],
            ),
            Self::Children => (&[], &[]),
            Self::Hooks => (&[RunsHook], &[HookSkipped]),
            Self::Encrypted => (&[], &[SopsEncrypted]),
            Self::Rendering => (&[], &[UnsupportedSetting]),
            Self::State => (&[], &[]),
            Self::Conflicts => (&[], &[ApplyConflict]),
        };
        let effects = effects.iter().copied().map(AnyCode::Effect);
        effects
            .chain(diagnostics.iter().copied().map(AnyCode::Diagnostic))
            .collect()
    }
}
