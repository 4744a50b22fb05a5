//! Options, and the files that they name, compiled once into what a diff needs.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::apiserver::Release;
use crate::deployer::argocd::Annotations;
use crate::deployer::{Applier, HandTools, Subject};
use crate::input::read::{Role, read};
use crate::model::Identity;
use crate::model::managed_fields::Manager;
use crate::model::schema::{TypeTable, add_document};
use crate::model::value::{Arena, Value};
use crate::rules::KnownType;
use crate::rules::{CompiledRule, Matcher, Scope, SelectorKind};
use crate::{ApplyMode, Code, Diagnostic, Error, FORMAT_VERSION, Input, Options, Rule};

/// A map in `config` that has one of these is a rule, pasted without `ignoreDifferences` around it.
const RULE_LISTS: [&str; 5] = [
    "jsonPointers",
    "jqPathExpressions",
    "managedFieldsManagers",
    "paths",
    "path",
];

#[derive(Default)]
pub struct Settings {
    /// The options with those of the `config` files filled in. Their lists are compiled into the fields below.
    pub options: Options,
    pub schemas: TypeTable,
    pub known_types: Vec<KnownType>,
    pub rules: Vec<CompiledRule>,
    pub masks: Vec<CompiledRule>,
    pub hand_tools: HandTools,
    pub release: Release,
    /// Settings in the `config` files that cannot be honoured.
    pub notices: Vec<Diagnostic>,
    pub has_application: bool,
}

impl Settings {
    pub fn new(options: &Options) -> Result<Self, Error> {
        // The schemas extend one release's types, and are compiled before any file is read.
        let named = options.kubernetes_version.as_deref();
        let release = Release::new(named, &BTreeMap::new()).map_err(Error::Options)?;
        let mut settings = Self {
            schemas: TypeTable::extending(release.minor()),
            ..Self::default()
        };
        settings.add_options("", options)?;
        each_document("config", &options.config, |document| {
            settings.add_config(document)
        })?;

        if settings.options.ignore_aggregated_roles == Some(true) {
            settings.rules.push(aggregated_roles());
        }
        settings.hand_tools = HandTools::new(settings.options.hand_tools.as_deref());
        let named = settings.options.kubernetes_version.as_deref();
        settings.release =
            Release::new(named, &settings.options.feature_gates).map_err(Error::Options)?;
        Ok(settings)
    }

    fn annotations<'a>(&self, object: Value<'a>) -> Annotations<'a> {
        if self.options.argocd_annotations == Some(true) {
            Annotations::of(object)
        } else {
            Annotations::default()
        }
    }

    pub fn leaves_out(&self, manifest: Value<'_>) -> Option<Diagnostic> {
        if !self.annotations(manifest).is_hook {
            return None;
        }
        let message = format!(
            "{}{} is a hook, so it is not compared",
            Identity::of_object(manifest),
            manifest.at("metadata.generateName").text()
        );
        let help = "Turn argocdAnnotations off to compare hooks like any other manifest.";
        Some(Diagnostic::new(Code::HookSkipped, message, help))
    }

    pub fn prunes(&self, live: Value<'_>) -> bool {
        let controlled = live
            .at("metadata.ownerReferences")
            .items()
            .iter()
            .any(|owner| owner.field("controller").is_true());
        let annotations = self.annotations(live);
        !(controlled || annotations.never_pruned || annotations.is_hook)
    }

    pub fn applier<'a>(
        &'a self,
        subject: &Subject<'a>,
        after: &[Manager<'a>],
    ) -> (Applier<'a>, Vec<Diagnostic>) {
        let (options, own) = (&self.options, self.annotations(subject.desired));
        let (name, migrate) = (
            options.field_manager.as_deref(),
            own.migrate.or(options.migrate_client_side),
        );
        let (mode, name, migrate) = match own.server_side {
            Some(true) => (
                ApplyMode::Server,
                name.or(Some(Annotations::MANAGER)),
                migrate.or(Some(true)),
            ),
            Some(false) => (ApplyMode::Client, name, migrate),
            None => (options.apply.unwrap_or(ApplyMode::Auto), name, migrate),
        };
        let mut applier = Applier::choose(subject, mode, name, migrate, after);
        applier.shows_admission = own
            .include_mutation_webhook
            .or(options.include_mutation_webhook)
            == Some(true);
        let notes = own.unsupported.iter().map(|option| {
            let message =
                format!("the option {option} is not modelled; a plain apply is predicted");
            Diagnostic::new(
                Code::UnsupportedSetting,
                message,
                "Expect Argo CD to change more than is shown.",
            )
        });
        (applier, notes.collect())
    }

    /// `None` where nothing is to be masked.
    pub fn masks(&self) -> Option<&[CompiledRule]> {
        (self.options.reveal_secrets != Some(true)).then_some(&self.masks)
    }

    /// What is set already stays, and lists add up. `prefix` says in messages where the options come from.
    pub fn add_options(&mut self, prefix: &str, given: &Options) -> Result<(), Error> {
        if given.field_manager.as_deref() == Some("") {
            return Err(Error::Options(format!("{prefix}fieldManager is empty")));
        }
        self.fill_in(given);
        each_document("schemas", &given.schemas, |document| {
            add_document(&mut self.schemas, document).map_err(Error::Options)
        })?;
        for field in &given.known_type_fields {
            self.known_types
                .push(KnownType::new(field).map_err(Error::Options)?);
        }
        for (at, rule) in given.ignore_differences.iter().enumerate() {
            self.rules.push(CompiledRule::new(
                format!("{prefix}ignoreDifferences[{at}]"),
                rule,
            )?);
        }
        for (at, rule) in given.mask.iter().enumerate() {
            let mask = CompiledRule::new(format!("{prefix}mask[{at}]"), rule)?;
            // An ignore rule that cannot run shows too much of a diff, but a mask that cannot would leak.
            for selector in &mask.selectors {
                if let SelectorKind::Broken(failure) = &selector.kind {
                    return Err(Error::Options(format!(
                        "{} {}. {}",
                        selector.name, failure.what, failure.help
                    )));
                }
            }
            self.masks.push(mask);
        }
        Ok(())
    }

    fn fill_in(&mut self, given: &Options) {
        let ours = &mut self.options;
        // Who applies and how is one choice, so a file cannot overrule half of it.
        let way = |options: &Options| {
            options
                .apply
                .or(options.field_manager.as_ref().map(|_| ApplyMode::Server))
        };
        if way(ours).is_none() || (way(ours) == way(given) && ours.field_manager.is_none()) {
            (ours.apply, ours.field_manager) = (given.apply, given.field_manager.clone());
            ours.migrate_client_side = ours.migrate_client_side.or(given.migrate_client_side);
        }
        ours.namespace = ours.namespace.take().or_else(|| given.namespace.clone());
        ours.hand_tools = ours.hand_tools.take().or_else(|| given.hand_tools.clone());
        if ours.kubernetes_version.is_none() {
            ours.kubernetes_version = given.kubernetes_version.clone();
        }
        for (gate, on) in &given.feature_gates {
            ours.feature_gates.entry(gate.clone()).or_insert(*on);
        }
        for (ours, given) in [
            (
                &mut ours.ignore_aggregated_roles,
                given.ignore_aggregated_roles,
            ),
            (
                &mut ours.include_mutation_webhook,
                given.include_mutation_webhook,
            ),
            (&mut ours.argocd_annotations, given.argocd_annotations),
            (&mut ours.prune, given.prune),
            (&mut ours.count_unmanaged, given.count_unmanaged),
            (&mut ours.objects, given.objects),
            (&mut ours.reveal_secrets, given.reveal_secrets),
        ] {
            *ours = ours.or(given);
        }
    }

    fn add_config(&mut self, document: Value<'_>) -> Result<(), Error> {
        let label = format!(
            "{} {}",
            document.field("kind").text(),
            document.at("metadata.name").text()
        );
        let is_rule = RULE_LISTS.iter().any(|list| document.get(list).is_some());
        match document.field("kind").text() {
            _ if is_rule => {
                let label = format!("ignoreDifferences[{}]", self.rules.len());
                self.rules.push(CompiledRule::new(
                    label.clone(),
                    &deserialize(&label, document)?,
                )?);
                Ok(())
            }
            "Application" => self.add_application(&label, document),
            "ApplicationSet" => {
                if !document.at("spec.templatePatch").is_zero() {
                    self.cannot_honour(&format!("{label}: templatePatch"), "is not applied");
                }
                self.add_application(&label, document.at("spec.template"))
            }
            "ConfigMap" => {
                self.add_argocd_cm(document.at("metadata.name").text(), document.field("data"))
            }
            "HelmRelease" => self.add_helm_release(&label, document),
            "" => self.add_options_file(document.to_json()),
            _ => {
                self.cannot_honour(
                    &label,
                    "is no Application, argocd-cm, HelmRelease or map of options",
                );
                Ok(())
            }
        }
    }

    fn add_options_file(&mut self, mut file: Json) -> Result<(), Error> {
        let version = file
            .as_object_mut()
            .and_then(|file| file.remove("formatVersion"));
        if version.is_some_and(|version| {
            version
                .as_u64()
                .is_none_or(|version| version > FORMAT_VERSION.into())
        }) {
            return Err(Error::Options(
                "this formatVersion needs a newer kubedelta".into(),
            ));
        }
        let options = Options::from_value(file)?;
        if !options.config.is_empty() {
            return Err(Error::Options(
                "an options file cannot have config of its own".into(),
            ));
        }
        self.add_options("config ", &options)
    }

    pub fn cannot_honour(&mut self, setting: &str, why: &str) {
        let help = "The diff is made without it. Check whether it matters for these resources.";
        self.notices.push(Diagnostic::new(
            Code::UnsupportedSetting,
            format!("{setting} {why}"),
            help,
        ));
    }
}

/// Reads the documents in an option's value. An error says which option and which document.
pub fn each_document(
    option: &str,
    values: &[Json],
    mut add: impl FnMut(Value<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    for (at, value) in values.iter().enumerate() {
        let (arena, input) = (Arena::new(), Input::from(value));
        let fail = |what: String| Error::Options(format!("{option}[{at}]: {what}"));
        for document in read(&arena, &input, Role::Settings)
            .into_documents()
            .map_err(fail)?
        {
            add(document.value).map_err(|error| match error {
                Error::Options(what) if document.origin.is_text() => {
                    fail(format!("{}: {what}", document.origin.place()))
                }
                Error::Options(what) => fail(what),
                other => other,
            })?;
        }
    }
    Ok(())
}

pub fn deserialize<T: DeserializeOwned>(label: &str, value: Value<'_>) -> Result<T, Error> {
    serde_path_to_error::deserialize(value.to_json())
        .map_err(|error| Error::Options(format!("{label}: {error}")))
}

fn aggregated_roles() -> CompiledRule {
    let (group, kind) = (
        Matcher::glob("rbac.authorization.k8s.io"),
        Matcher::glob("ClusterRole"),
    );
    let scope = Scope {
        group,
        kind,
        requires: Some("aggregationRule"),
        ..Scope::default()
    };
    let rule = Rule {
        json_pointers: vec!["/rules".into()],
        ..Rule::default()
    };
    CompiledRule {
        expected: false,
        ..CompiledRule::with_scope("ignoreAggregatedRoles".into(), scope, &rule)
    }
}
