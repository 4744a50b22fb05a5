//! Argo CD's settings: an `Application`, the `argocd-cm` ConfigMap, and annotations on resources.

use serde_json::Value as Json;

use crate::model::value::Value;
use crate::options::settings::{Settings, deserialize, each_document};
use crate::rules::CompiledRule;
use crate::rules::KnownType;
use crate::{ApplyMode, Error, KnownTypeField, Options, Rule};

const MANAGER: &str = "argocd-controller";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";

/// Options that decide when and whether Argo CD syncs, or how it makes its own diff, but not what an apply changes.
const NO_BEARING: [&str; 12] = [
    "ApplyOutOfSyncOnly",
    "CreateNamespace",
    "Delete",
    "FailOnSharedResource",
    "Prune",
    "PruneLast",
    "PrunePropagationPolicy",
    "RespectIgnoreDifferences",
    "ServerSideDiff",
    "SkipDryRunOnMissingResource",
    "Validate",
    "WithoutDiff",
];

/// Sync and compare options, from an Application or from one resource's annotations.
#[derive(Default)]
pub struct Annotations<'a> {
    pub server_side: Option<bool>,
    pub migrate: Option<bool>,
    pub include_mutation_webhook: Option<bool>,
    pub never_pruned: bool,
    /// It is run or skipped, and not kept in sync.
    pub is_hook: bool,
    pub unsupported: Vec<&'a str>,
}

impl<'a> Annotations<'a> {
    pub const MANAGER: &'static str = MANAGER;

    pub fn of(object: Value<'a>) -> Self {
        let annotations = object.at("metadata.annotations");
        let mut read = Self::default();
        for key in [SYNC_OPTIONS, COMPARE_OPTIONS] {
            annotations
                .field(key)
                .text()
                .split(',')
                .for_each(|option| read.add(option));
        }
        let helm_hook = annotations
            .get("helm.sh/hook")
            .filter(|hook| hook.text() != "crd-install");
        read.is_hook = annotations
            .get("argocd.argoproj.io/hook")
            .or(helm_hook)
            .is_some();
        read
    }

    fn add(&mut self, option: &'a str) {
        let option = option.trim();
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        match (name, value.parse::<bool>().ok()) {
            ("ServerSideApply", on @ Some(_)) => self.server_side = on,
            ("ClientSideApplyMigration", on @ Some(_)) => self.migrate = on,
            ("IncludeMutationWebhook", on @ Some(_)) => self.include_mutation_webhook = on,
            ("IgnoreExtraneous", _) | ("Prune", Some(false)) => self.never_pruned = true,
            ("Replace" | "Force", Some(false)) | ("", _) => {}
            _ if NO_BEARING.contains(&name) => {}
            _ => self.unsupported.push(option),
        }
    }
}

impl Settings {
    pub fn add_application(&mut self, label: &str, application: Value<'_>) -> Result<(), Error> {
        let spec = application.field("spec");
        let mut read = Annotations::default();
        application
            .at("metadata.annotations")
            .field(COMPARE_OPTIONS)
            .text()
            .split(',')
            .for_each(|option| read.add(option));
        spec.at("syncPolicy.syncOptions")
            .items()
            .iter()
            .for_each(|option| read.add(option.text()));
        for option in &read.unsupported {
            self.cannot_honour(
                &format!("{label}: the option {option}"),
                "is not modelled; a plain apply is predicted",
            );
        }
        if !spec.at("syncPolicy.managedNamespaceMetadata").is_zero() {
            self.cannot_honour(
                &format!("{label}: managedNamespaceMetadata"),
                "is not compared; add the Namespace as a manifest",
            );
        }
        let mut namespace = spec.at("destination.namespace").as_str().map(str::to_owned);
        if namespace
            .take_if(|namespace| namespace.contains("{{"))
            .is_some()
        {
            self.cannot_honour(
                &format!("{label}: destination.namespace"),
                "is a template; set the namespace option",
            );
        }

        if namespace.is_some() && self.has_application && namespace != self.options.namespace {
            self.cannot_honour(
                &format!("{label}: destination.namespace"),
                "differs from the one in force; diff each Application by itself",
            );
        }
        self.has_application = true;

        let server_side = read.server_side == Some(true);
        let options = Options {
            apply: Some(if server_side {
                ApplyMode::Server
            } else {
                ApplyMode::Client
            }),
            field_manager: Some(MANAGER.into()),
            migrate_client_side: server_side.then(|| read.migrate.unwrap_or(true)),
            include_mutation_webhook: read.include_mutation_webhook,
            argocd_annotations: Some(true),
            namespace,
            ignore_differences: deserialize::<Option<_>>(
                "spec.ignoreDifferences",
                spec.field("ignoreDifferences"),
            )?
            .unwrap_or_default(),
            ..Options::default()
        };
        self.add_options(&format!("{label}: "), &options)
    }

    pub fn add_argocd_cm(&mut self, name: &str, data: Value<'_>) -> Result<(), Error> {
        let mut recognised = name.contains("argocd");
        for &(key, text) in data.entries() {
            let label = format!("{name}: {key}");
            recognised |= key.starts_with("resource.");
            let customization = key
                .strip_prefix("resource.customizations.")
                .and_then(|rest| rest.split_once('.'));
            match (key, customization) {
                (_, Some((what, "all"))) => {
                    self.add_customization(&label, what, ("*", "*"), text)?
                }
                (_, Some((what, kind))) => self.add_customization(
                    &label,
                    what,
                    kind.split_once('_').unwrap_or(("", kind)),
                    text,
                )?,
                ("resource.customizations", _) => each_in(&label, text, |by_kind| {
                    by_kind.entries().iter().try_for_each(|(kind, settings)| {
                        let (label, kind) = (
                            format!("{label}: {kind}"),
                            kind.split_once('/').unwrap_or(("", kind)),
                        );
                        settings.entries().iter().try_for_each(|(what, value)| {
                            self.add_customization(&label, what, kind, *value)
                        })
                    })
                })?,
                ("resource.compareoptions", _) => each_in(&label, text, |options| {
                    self.add_compare_options(&label, options);
                    Ok(())
                })?,
                ("resource.exclusions" | "resource.inclusions", _) => {
                    self.cannot_honour(&label, "is not applied; every manifest is compared")
                }
                ("application.instanceLabelKey", _)
                    if !["app.kubernetes.io/instance", "argocd.argoproj.io/instance"]
                        .contains(&text.text()) =>
                {
                    self.cannot_honour(
                        &label,
                        "names a tracking label that will show as a removal; ignore it with a rule",
                    );
                }
                _ if key.starts_with("resource.customization") => {
                    self.cannot_honour(&label, "is not a key that kubedelta knows")
                }
                _ => {}
            }
        }
        if !recognised {
            self.cannot_honour(&format!("ConfigMap {name}"), "is not argocd-cm");
        }
        Ok(())
    }

    fn add_customization(
        &mut self,
        label: &str,
        what: &str,
        (group, kind): (&str, &str),
        value: Value<'_>,
    ) -> Result<(), Error> {
        match what {
            "ignoreDifferences" => each_in(label, value, |rule| {
                let rule = Rule {
                    group: group.into(),
                    kind: kind.into(),
                    ..deserialize(label, rule)?
                };
                self.rules.push(CompiledRule {
                    expected: false,
                    ..CompiledRule::new(label.into(), &rule)?
                });
                Ok(())
            }),
            "knownTypeFields" => each_in(label, value, |entry| {
                let (field, type_name) = (
                    entry.field("field").text().into(),
                    entry.field("type").text().into(),
                );
                match KnownType::new(&KnownTypeField {
                    group: group.into(),
                    kind: kind.into(),
                    field,
                    type_name,
                }) {
                    Ok(known) => self.known_types.push(known),
                    Err(why) => self.cannot_honour(&format!("{label}:"), &why),
                }
                Ok(())
            }),
            // Health checks, actions and ignoreResourceUpdates do not enter Argo CD's diff either.
            "health"
            | "health.lua"
            | "health.lua.useOpenLibs"
            | "useOpenLibs"
            | "actions"
            | "ignoreResourceUpdates" => Ok(()),
            _ => {
                self.cannot_honour(label, "is not a customization that kubedelta knows");
                Ok(())
            }
        }
    }

    fn add_compare_options(&mut self, label: &str, options: Value<'_>) {
        for &(name, value) in options.entries() {
            match (name, value) {
                ("ignoreAggregatedRoles", Value::Bool(on)) => {
                    _ = self.options.ignore_aggregated_roles.get_or_insert(on)
                }
                ("ignoreResourceStatusField", Value::Str("all"))
                | ("ignoreDifferencesOnResourceUpdates", _) => {}
                ("ignoreResourceStatusField", _) => self.cannot_honour(
                    &format!("{label}: {name}"),
                    "has no effect; status is never compared",
                ),
                _ => self.cannot_honour(
                    &format!("{label}: {name}"),
                    "is not an option that kubedelta knows",
                ),
            }
        }
    }
}

/// The maps in a setting, which is YAML in a string, or a list of them.
fn each_in(
    label: &str,
    setting: Value<'_>,
    add: impl FnMut(Value<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let setting: Json = setting.to_json();
    each_document(label, &[setting], add)
}
