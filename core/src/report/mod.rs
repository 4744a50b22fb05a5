//! The result of a diff: plain data, the same JSON in every language.

#[macro_use]
mod words;

mod code;
mod effect;
mod option_names;
mod saved;
mod source;
mod to_apply;
mod unchecked;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub use self::code::{AnyCode, Code};
pub use self::effect::{Effect, EffectCode};
pub(crate) use self::option_names::TO_APPLY;
pub use self::source::{SourceChange, SourceField, SourceUser};
pub(crate) use self::to_apply::Withheld;
pub use self::unchecked::{Topic, Unchecked};

/// The version of the report's JSON form that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// Stands in a prediction for a value that the server will pick, such as a cluster IP.
pub const ALLOCATED: &str = "(allocated by the server)";

/// Stands for a secret value that is the same on both sides, or is on one side only.
pub(crate) const MASKED: &str = "(masked)";
pub(crate) const MASKED_BEFORE: &str = "(masked: before)";
pub(crate) const MASKED_AFTER: &str = "(masked: after)";
pub(crate) const MASKS: [&str; 3] = [MASKED, MASKED_BEFORE, MASKED_AFTER];

/// What applying a set of manifests will change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "saved::SavedReport")]
#[non_exhaustive]
pub struct Report {
    pub format_version: u32,
    /// No diagnostic anywhere is an error.
    pub ok: bool,
    /// The report is not `ok`, or some resource is other than unchanged.
    pub changed: bool,
    /// The release of Kubernetes that the predictions are for, such as `1.34`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<String>,
    /// It was made with the option `revealSecrets`, so nothing in it is masked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secrets_revealed: bool,
    pub resources: Vec<Resource>,
    /// The manifests that have no resource, and so no `toApply`, such as an excluded one or a hook
    /// that is not compared. Each reads like `Job shop/migrate`. Needs the option `objects`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// Findings that belong to no single resource.
    pub diagnostics: Vec<Diagnostic>,
    /// What the diff could not check. Whatever is not listed here was checked.
    pub unchecked: Vec<Unchecked>,
}

impl Report {
    pub(crate) fn new(resources: Vec<Resource>, diagnostics: Vec<Diagnostic>) -> Self {
        let ok = !resources
            .iter()
            .flat_map(|r| &r.diagnostics)
            .chain(&diagnostics)
            .any(Diagnostic::is_error);
        let changed = !ok || resources.iter().any(|r| r.status != Status::Unchanged);
        Self {
            format_version: FORMAT_VERSION,
            ok,
            changed,
            kubernetes_version: None,
            secrets_revealed: false,
            resources,
            left_out: Vec::new(),
            diagnostics,
            unchecked: Vec::new(),
        }
    }
}

/// The verdict on one object.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    /// `None` for a cluster-scoped object.
    pub namespace: Option<String>,
    pub name: String,
    pub status: Status,
    /// The server or the deployer will refuse the object. An error about the input is no refusal.
    #[serde(default)]
    pub refused: bool,
    pub method: Method,
    pub apply: Apply,
    /// Who was taken to apply the manifest, where that is known.
    pub field_manager: Option<String>,
    /// The tool that was taken to deploy it. A bare request under some field manager has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployer: Option<Deployer>,
    /// What the deploy does beyond changing fields, the most dangerous first.
    #[serde(default)]
    pub effects: Vec<Effect>,
    /// This is empty for a creation or a pruning, which concern the whole object.
    pub changes: Vec<Change>,
    /// For a created ConfigMap or Secret, the pruned one whose name differs only in its hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// What differs from the object of the old name, apart from the name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rename_changes: Vec<Change>,
    /// For a Kustomization, HelmRelease, Application, ApplicationSet or one of Flux's sources, how
    /// the chart, version or revision that it deploys changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source_changes: Vec<SourceChange>,
    /// For a changed source, ConfigMap or Secret, the Kustomizations and HelmReleases that read it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub used_by: Vec<SourceUser>,
    /// Changes that a rule or proven admission noise hides, each with its `reason`.
    pub ignored: Vec<Change>,
    /// What people did by hand, which the deploy will leave. `after` holds the live value.
    pub unmanaged: Vec<Change>,
    pub conflicts: Vec<Conflict>,
    pub diagnostics: Vec<Diagnostic>,
    /// Where the manifest starts, if it came as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// The live object as compared. Needs the option `objects`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<Value>,
    /// The object after the apply, as compared. Needs the option `objects`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predicted: Option<Value>,
    /// The manifest to send so that ignored fields keep their live values. Needs the option
    /// `objects`, and is absent where it would hold a masked value: see
    /// [`Report::manifests_to_apply`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to_apply: Option<Value>,
    #[serde(skip)]
    pub(crate) withheld: Withheld,
}

/// One difference between the live object and the prediction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Change {
    pub op: Op,
    /// For people and for rules: `.spec.containers[name="app"].image`.
    pub path: String,
    /// The path as renderings show it, where that differs: `.metadata.labels["example.com/team"]`.
    /// To compare paths, use [`Change::is_under`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub readable_path: Option<String>,
    /// RFC 6901, into the prediction, or into live for a removal.
    pub pointer: String,
    /// For a move, the item's pointer into live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "present"
    )]
    pub before: Option<Value>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "present"
    )]
    pub after: Option<Value>,
    /// What differs inside a string that holds JSON or YAML.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inner: Vec<InnerChange>,
    pub cause: Cause,
    /// The field managers that own the field in live.
    pub owners: Vec<String>,
    /// The field in the manifest's text, or its nearest parent there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// Why the change is ignored. Only entries of `ignored` have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Change {
    pub(crate) fn shown_path(&self) -> &str {
        self.readable_path.as_deref().unwrap_or(&self.path)
    }
}

/// One difference inside a string that holds JSON or YAML.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InnerChange {
    pub op: Op,
    /// From the root of the document in the string.
    pub path: String,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "present"
    )]
    pub before: Option<Value>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "present"
    )]
    pub after: Option<Value>,
}

/// Tells a JSON `null` from an absent field.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// A field that an unforced server-side apply would be refused for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    pub manager: String,
    pub path: String,
}

/// Something that the user should know about the input or the apply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The options and inputs that it names, in camelCase. Each stands in backticks in `help`, or
    /// for an unsupported setting in `message`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// For a likely typo, what `help` says was meant, such as a field's name or a path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// For a refusal that is foreseen, the field as the server's own cause spells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The name of the admission policy that denies the request or warns of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        let mut diagnostic = Self {
            code,
            severity: code.severity(),
            message: message.into(),
            help: None,
            options: Vec::new(),
            suggestion: None,
            pointer: None,
            field: None,
            policy: None,
            range: None,
        };
        diagnostic.set_help(help.into());
        diagnostic
    }

    pub(crate) fn set_help(&mut self, help: String) {
        self.help = Some(help);
        self.options.clear();
        self.list_options();
    }

    fn list_options(&mut self) {
        if self.message_names_options() {
            option_names::add_named(&self.message, &mut self.options);
        }
        option_names::add_named(self.help.as_deref().unwrap_or(""), &mut self.options);
    }

    /// Other messages may quote the server or the user, whose words must stay as they are.
    pub(crate) fn message_names_options(&self) -> bool {
        self.code == Code::UnsupportedSetting
    }

    pub(crate) fn with_suggestion(self, meant: Option<&str>) -> Self {
        let suggestion = meant.map(Into::into);
        Self { suggestion, ..self }
    }

    pub(crate) fn with_range(self, range: Option<Range>) -> Self {
        Self { range, ..self }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether this says that the server or the deployer will refuse the object. The other errors
    /// are about the input.
    pub(crate) fn is_refusal(&self) -> bool {
        use Code::*;
        self.is_error()
            && matches!(
                self.code,
                AdmissionDenied
                    | ApplyConflict
                    | DeployRefused
                    | DryRunRejected
                    | DuplicateKey
                    | ImmutableField
                    | InvalidType
                    | InvalidValue
                    | UnknownField
                    | UnservedKind
            )
    }
}

/// A stretch of the user's own text. `end` is just past its last character.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Range {
    /// The name that the text was given, usually its file.
    pub source: Option<String>,
    /// In Helm's output, the template that the comment `# Source:` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    pub start: Position,
    pub end: Position,
}

/// Lines and columns count from 1, columns in UTF-16 code units as editors do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

words! {
    /// What the apply does to an object.
    Status {
        Unchanged = "unchanged",
        Modified = "modified",
        Created = "created",
        Pruned = "pruned",
        /// There is no verdict; the diagnostics say why.
        Error = "error",
        /// It is deleted and created anew.
        Replaced = "replaced",
    }
}

words! {
    /// A tool that deploys manifests.
    Deployer {
        Kubectl = "kubectl",
        Helm3 = "helm3",
        Helm4 = "helm4",
        /// Flux's kustomize-controller.
        Flux = "flux",
        ArgoCd = "argocd",
    }
}

words! {
    /// Where a prediction came from.
    Method {
        DryRun = "dry-run",
        Offline = "offline",
    }
}

words! {
    /// How a manifest is applied.
    Apply {
        Client = "client",
        Server = "server",
    }
}

words! {
    /// What happens to a field.
    Op {
        Add = "add",
        Remove = "remove",
        Replace = "replace",
        Move = "move",
    }
}

words! {
    /// Why a field changes.
    Cause {
        /// The manifest asks for something new.
        Manifest = "manifest",
        /// Someone else changed the live object.
        Drift = "drift",
        /// The server fills in or derives the value.
        Default = "default",
        /// Only the dry run shows it, so admission control did it.
        Admission = "admission",
    }
}

words! {
    /// How much a diagnostic matters.
    Severity {
        /// Unreadable input, or an apply that will be refused.
        Error = "error",
        Warning = "warning",
        Info = "info",
    }
}
