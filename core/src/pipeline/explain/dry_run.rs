//! What the server said about a dry run.

use std::hash::{Hash, Hasher};

use foldhash::HashSet;

use crate::deployer::DeployerSetup;
use crate::input::read::{Refusal, RefusalKind};
use crate::model::Identity;
use crate::model::schema::{defined_kind, is_crd};
use crate::pipeline::pair::{Pair, Paired};
use crate::report::{Code, Diagnostic, Severity};

/// The namespaces and custom kinds that an object may need, and that the deploy itself creates. A
/// dry run cannot create them, so it fails for such an object.
pub struct Prerequisites<'a> {
    namespaces: HashSet<&'a str>,
    /// Each is a group and a kind.
    kinds: HashSet<(&'a str, &'a str)>,
    /// The namespaces that the cluster is known to lack.
    absent_namespaces: &'a [&'a str],
}

impl<'a> Prerequisites<'a> {
    pub fn new(
        pairs: &[Pair<'a>],
        setup: &DeployerSetup<'a>,
        absent_namespaces: &'a [&'a str],
    ) -> Self {
        let mut defined = Self {
            namespaces: setup.created_namespace().into_iter().collect(),
            kinds: HashSet::default(),
            absent_namespaces,
        };
        for Pair { manifest, .. } in pairs {
            if manifest.id.kind == "Namespace" {
                defined.namespaces.insert(manifest.id.name);
            } else if is_crd(manifest.value) {
                defined.kinds.insert(defined_kind(manifest.value));
            }
        }
        defined
    }

    /// The error for an object whose namespace neither exists nor will be created.
    pub fn missing_namespace(&self, id: &Identity<'_>) -> Option<Diagnostic> {
        let namespace = id.namespace;
        if !self.absent_namespaces.contains(&namespace) || self.namespaces.contains(namespace) {
            return None;
        }
        Some(Diagnostic::new(
            Code::DeployRefused,
            format!("the namespace {namespace} does not exist, and this deploy does not create it"),
            "Check its name, create it, or add it to the manifests.",
        ))
    }

    /// Hashes the prerequisites of one object, for a session's cache key.
    pub fn write_key(&self, id: &Identity<'_>, key: &mut impl Hasher) {
        let is_absent = self.absent_namespaces.contains(&id.namespace);
        let has_namespace = self.namespaces.contains(id.namespace);
        (is_absent, has_namespace, self.are_needed_by(id)).hash(key);
    }

    fn are_needed_by(&self, id: &Identity<'_>) -> bool {
        self.namespaces.contains(id.namespace) || self.kinds.contains(&(id.group(), id.kind))
    }
}

pub fn server_diagnostics(pair: &Pair<'_>, prerequisites: &Prerequisites<'_>) -> Vec<Diagnostic> {
    let mut from_server: Vec<_> = pair.warnings.iter().map(|text| warning(text)).collect();
    if let Some(refusal) = &pair.refusal {
        if refusal.kind() == RefusalKind::NotFound && prerequisites.are_needed_by(&pair.manifest.id)
        {
            from_server.push(awaits_prerequisite(refusal));
        } else {
            from_server.push(rejection(refusal));
        }
    }
    from_server
}

/// What the server said about no resource in particular.
pub fn unaddressed(paired: &Paired<'_>) -> Vec<Diagnostic> {
    let warnings = paired.warnings.iter().map(|text| warning(text));
    let refusals = paired.refusals.iter().map(rejection);
    warnings.chain(refusals).collect()
}

fn warning(text: &str) -> Diagnostic {
    let help = "The server accepts the apply, but heed what it says.";
    Diagnostic::new(Code::ServerWarning, text, help)
}

fn awaits_prerequisite(refusal: &Refusal) -> Diagnostic {
    let message = format!(
        "the dry run needs a namespace or CRD that is still to be created, so the prediction is \
         offline: {refusal}"
    );
    let help = "Nothing needs doing, if they are applied first.";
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
        RefusalKind::NotFound | RefusalKind::Other => {
            refused("Mend what the server names. The changes shown are the offline prediction.")
        }
    }
}
