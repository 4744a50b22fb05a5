//! The settings that a `Kustomization` and a `HelmRelease` have in common.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::deployer::import::unsupported_setting;
use crate::deployer::tracking::TrackingLabels;
use crate::deployer::{Imported, deserialize};
use crate::model::label_selector::LabelSelector;
use crate::model::value::Value;
use crate::rules::{CompiledRule, Matcher, Scope};
use crate::{Diagnostic, Error, Rule};

/// Labels and annotations that Flux puts on every object, over the manifest's own.
#[derive(Default, Deserialize, Hash)]
#[serde(default)]
pub struct CommonMetadata {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

impl CommonMetadata {
    pub fn of(label: &str, spec: Value<'_>) -> Result<Self, Error> {
        let label = format!("{label}: spec.commonMetadata");
        let given: Option<Self> = deserialize(&label, spec.field("commonMetadata"))
            .map_err(|error| error.inside(&["spec", "commonMetadata"]))?;
        Ok(given.unwrap_or_default())
    }

    pub fn put_on<'a>(&'a self, labels: &mut TrackingLabels<'a>) {
        for (key, value) in &self.labels {
            labels.label(key, value);
        }
        for (key, value) in &self.annotations {
            labels.annotate(key, value);
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IgnoreRule {
    paths: Vec<String>,
    target: Option<RuleTarget>,
}

/// Group, version, kind, name and namespace are anchored regular expressions.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct RuleTarget {
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
    label_selector: String,
    annotation_selector: String,
}

impl RuleTarget {
    fn scope(&self) -> Result<Scope, String> {
        Ok(Scope {
            group: Matcher::regex(&self.group)?,
            version: Matcher::regex(&self.version)?,
            kind: Matcher::regex(&self.kind)?,
            name: Matcher::regex(&self.name)?,
            namespace: Matcher::regex(&self.namespace)?,
            labels: LabelSelector::parse(&self.label_selector)?,
            annotations: LabelSelector::parse(&self.annotation_selector)?,
            ..Scope::default()
        })
    }
}

/// Compiles a list of Flux's ignore rules, which `label` names in messages.
pub fn ignore_rules(label: &str, rules: Value<'_>) -> Result<Vec<CompiledRule>, Error> {
    let mut compiled = Vec::new();
    for (position, rule) in rules.items().iter().enumerate() {
        let label = format!("{label}[{position}]");
        let in_rule = |error: Error| error.inside(&[&position.to_string()]);
        let IgnoreRule { paths, target } = deserialize(&label, *rule).map_err(in_rule)?;
        let scope = target.unwrap_or_default().scope();
        let scope = scope.map_err(|what| in_rule(Error::options(format!("{label}: {what}"))))?;
        let rule = Rule {
            json_pointers: paths,
            ..Rule::default()
        };
        compiled.push(CompiledRule::with_scope(label, scope, &rule));
    }
    Ok(compiled)
}

/// The warning about a field of a spec that changes the manifests before Flux applies them.
pub fn not_applied(label: &str, field: &str) -> Diagnostic {
    unsupported_setting(
        &format!("{label}: spec.{field}"),
        "is not applied; give the manifests as Flux renders them",
    )
}

pub fn warn_if_suspended(label: &str, spec: Value<'_>, imported: &mut Imported) {
    if spec.field("suspend").is_true() {
        imported.warn_unsupported(
            &format!("{label}: spec.suspend"),
            "stops Flux from deploying; the diff shows what it will do once it is resumed",
        );
    }
}
