//! What admission policies and webhooks share. Upstream has it in `pkg/admission/plugin` of
//! k8s.io/apiserver.
//!
//! A policy may be a manifest, so nothing here counts on its defaults having been set.

mod activation;
mod attributes;
mod matching;
mod params;
mod source;

pub use self::activation::Activation;
pub use self::attributes::{Attributes, Phase};
pub use self::matching::Match;
pub use self::source::{Binding, PolicyKinds, bindings, versions};
use crate::cel::Failure;
use crate::model::value::Value;
use crate::model::{Finding, Quotation};
use crate::report::{Code, Diagnostic};

/// One binding says no more than this of one request, however many params it has.
const MAX_FINDINGS: usize = 20;

/// One version of a policy with one version of a binding. See `PolicyHook`.
#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub kind: &'static str,
    pub policy_name: &'a str,
    pub binding_name: &'a str,
    /// The policy's spec.
    pub policy: Value<'a>,
    /// The binding's spec.
    pub binding: Value<'a>,
}

/// Why an expression, a patch or a binding has no result.
#[derive(Clone, PartialEq)]
pub enum Fault<'a> {
    /// The server fails too, with such a message.
    Error(Quotation<'a>),
    Unknown,
}

impl From<Failure<'_>> for Fault<'_> {
    fn from(failure: Failure<'_>) -> Self {
        match failure {
            Failure::Error(text) => Self::error(text),
            Failure::Unknown => Self::Unknown,
        }
    }
}

impl Fault<'_> {
    pub fn error(text: &str) -> Self {
        Self::Error(fixed_text(text))
    }
}

/// A reason that is computed from no value, on one line.
pub fn fixed_text<'a>(text: &str) -> Quotation<'a> {
    Quotation {
        text: Vec::from_iter(text.trim().lines().map(str::trim)).join(" "),
        sources: Vec::new(),
    }
}

/// What a hook says of a request.
#[derive(Clone, Default, PartialEq)]
pub struct Decision<'a> {
    pub findings: Vec<Finding<'a>>,
    /// The server may say more than this.
    pub is_unknown: bool,
}

impl<'a> Decision<'a> {
    pub const UNKNOWN: Self = Self {
        findings: Vec::new(),
        is_unknown: true,
    };

    /// `code` is that of a denial or of a warning.
    pub fn add(&mut self, hook: &Hook<'a>, code: Code, reason: Quotation<'a>) {
        let is_denial = code == Code::AdmissionDenied;
        let verb = if is_denial { "denies" } else { "warns of" };
        let (kind, name, binding) = (hook.kind, hook.policy_name, hook.binding_name);
        let mut diagnostic = Diagnostic::new(
            code,
            format!("the {kind} {name} {verb} the request"),
            format!("Do as the policy asks, or have its binding {binding} exempt the object."),
        );
        diagnostic.policy = Some(name.into());
        self.push(Finding {
            quotation: Some(reason),
            ..diagnostic.into()
        });
    }

    fn push(&mut self, finding: Finding<'a>) {
        let is_first_denial = finding.diagnostic.is_error() && !self.denies();
        let has_room = self.findings.len() < MAX_FINDINGS || is_first_denial;
        if has_room && !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// An error denies the request, unless the policy's `failurePolicy` is `Ignore`.
    pub fn fail(&mut self, hook: &Hook<'a>, fault: Fault<'a>) {
        match fault {
            Fault::Unknown => self.is_unknown = true,
            Fault::Error(_) if ignores_failures(hook.policy) => {}
            Fault::Error(error) => self.add(hook, Code::AdmissionDenied, error),
        }
    }

    pub fn denies(&self) -> bool {
        self.findings.iter().any(|it| it.diagnostic.is_error())
    }

    pub fn is_silent(&self) -> bool {
        self.findings.is_empty() && !self.is_unknown
    }

    pub fn extend(&mut self, other: Self) {
        self.is_unknown |= other.is_unknown;
        for finding in other.findings {
            self.push(finding);
        }
    }
}

/// `spec` is that of a policy, or a webhook.
pub fn ignores_failures(spec: Value<'_>) -> bool {
    spec.field("failurePolicy").text() == "Ignore"
}
