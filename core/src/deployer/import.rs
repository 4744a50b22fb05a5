//! The deployers' own files, given as `config`.

use serde::de::DeserializeOwned;

use super::{DeployerConfig, argocd, flux, helm};
use crate::input::read::{Contents, Role, read, read_values};
use crate::model::budget::Budget;
use crate::model::path::{Id, Step};
use crate::model::value::{Arena, Value};
use crate::report::{Apply, Code, Deployer, Diagnostic, Range};
use crate::rules::{CompiledRule, KnownType};
use crate::{Error, Input};

/// What one file says in the terms of kubedelta's options. An option that is set wins over it.
#[derive(Default)]
pub struct Imported {
    pub deployer: Option<Deployer>,
    pub apply: Option<Apply>,
    pub field_manager: Option<&'static str>,
    pub namespace: Option<String>,
    pub release: Option<String>,
    pub include_mutation_webhook: Option<bool>,
    pub ignore_aggregated_roles: Option<bool>,
    pub rules: Vec<CompiledRule>,
    pub masks: Vec<CompiledRule>,
    pub known_types: Vec<KnownType>,
    /// Warnings about settings that affect the result but are not supported.
    pub notices: Vec<Diagnostic>,
    /// For reading the settings that are YAML in a string.
    pub(super) budget: Budget,
}

impl Imported {
    pub(super) fn warn_unsupported(&mut self, setting: &str, why: &str) {
        self.notices.push(unsupported_setting(setting, why));
    }
}

pub(super) fn unsupported_setting(setting: &str, why: &str) -> Diagnostic {
    Diagnostic::new(
        Code::UnsupportedSetting,
        format!("{setting} {why}"),
        "The diff is made without it. Check whether it matters for these resources.",
    )
}

impl DeployerConfig {
    /// Reads one document that has a kind. Settings that have no equivalent option are stored in
    /// `self`.
    pub fn import(&mut self, budget: &Budget, document: Value<'_>) -> Result<Imported, Error> {
        let kind = document.field("kind").text();
        let label = format!("{kind} {}", document.at("metadata.name").text());
        let is_flux = document.field("apiVersion").text().contains("fluxcd.io");
        let mut imported = Imported {
            budget: budget.clone(),
            ..Imported::default()
        };
        match kind {
            "Application" | "ApplicationSet" => {
                argocd::import_application(&mut self.argocd, &label, document, &mut imported)?;
            }
            "ConfigMap" => argocd::import_config_map(&mut self.argocd, document, &mut imported)?,
            "HelmRelease" => flux::import_helm_release(self, &label, document, &mut imported)?,
            // kustomize's own file has the same kind, but no spec.
            "Kustomization" if is_flux || document.get("spec").is_some() => {
                flux::import_kustomization(self, &label, document, &mut imported)?;
            }
            "HelmFlags" => self.helm_flags = deserialize::<helm::Flags>(kind, document)?,
            _ => imported.warn_unsupported(
                &label,
                "is not an Application, argocd-cm, HelmRelease, Flux Kustomization or map of \
                 options",
            ),
        }
        Ok(imported)
    }
}

/// Reads the documents in an option's value. An error says which option and which document. It
/// returns the name of the first value that holds no document, if there is one.
pub fn each_document(
    budget: &Budget,
    option: &str,
    values: &[serde_json::Value],
    mut add: impl FnMut(Value<'_>) -> Result<(), Error>,
) -> Result<Option<String>, Error> {
    let mut first_empty = None;
    for (position, value) in values.iter().enumerate() {
        let (arena, input) = (Arena::within(budget), Input::from(value));
        let contents = read(&arena, &input, Role::Settings);
        let label = format!("{option}[{position}]");
        if contents.documents.is_empty() && first_empty.is_none() {
            first_empty = Some(match value.get("source").and_then(|it| it.as_str()) {
                Some(source) => format!("{label}: {source}"),
                None => label.clone(),
            });
        }
        add_each(&label, contents, &mut add).map_err(|error| error.naming(&[option]))?;
    }
    Ok(first_empty)
}

/// Reads the maps in a setting, which is YAML in a string, or a list of them.
pub(super) fn each_in(
    budget: Budget,
    label: &str,
    setting: Value<'_>,
    mut add: impl FnMut(Value<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let arena = Arena::within(&budget);
    let contents = read_values(&arena, &[setting], Role::Settings);
    add_each(&format!("{label}[0]"), contents, &mut add)
}

fn add_each(
    label: &str,
    contents: Contents<'_>,
    add: &mut dyn FnMut(Value<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let place = |range: Option<Range>| range.and_then(|it| Some((it.source?, it.start.line)));
    if let Some(problem) = contents.problems.first() {
        let (place, text) = (place(problem.range.clone()), problem.to_string());
        let location = place
            .as_ref()
            .map(|(file, line)| format!("{file}:{line}: "));
        let location = location
            .filter(|it| text.starts_with(it))
            .unwrap_or_default();
        let error = Error::options(text.split_at(location.len()).1);
        return Err(error.in_document(&format!("{label}: {location}"), place));
    }
    for document in contents.documents {
        let origin = &document.origin;
        add(document.value).map_err(|error| match &error {
            Error::Options(fault) if origin.is_text() => {
                let range = origin.range(&Vec::from_iter(fault.field().iter().map(|it| step(it))));
                error.in_document(&format!("{label}: {}: ", origin.location()), place(range))
            }
            _ => error.in_document(&format!("{label}: "), None),
        })?;
    }
    Ok(())
}

fn step(key_or_index: &str) -> Step<'_> {
    match key_or_index.parse() {
        Ok(index) => Step::item(Id::Position, index),
        Err(_) => Step::Field(key_or_index),
    }
}

/// Reads a setting as a type. An error names the field at fault, after the label.
pub fn deserialize<T: DeserializeOwned>(label: &str, value: Value<'_>) -> Result<T, Error> {
    serde_path_to_error::deserialize(value.to_json())
        .map_err(|error| Error::of_shape(&format!("{label}: "), &error))
}
