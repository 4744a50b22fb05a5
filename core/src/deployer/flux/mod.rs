//! A Flux `HelmRelease`: its namespace and its `driftDetection.ignore` rules.

use serde::Deserialize;

use crate::model::value::Value;
use crate::options::settings::{Settings, deserialize};
use crate::rules::{CompiledRule, LabelSelector, Matcher, Scope};
use crate::{Error, Options, Rule};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IgnoreRule {
    paths: Vec<String>,
    target: Option<Target>,
}

/// Each name is a regular expression over the whole of it.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Target {
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
    label_selector: String,
    annotation_selector: String,
}

impl Target {
    fn scope(&self) -> Result<Scope, String> {
        Ok(Scope {
            group: Matcher::regex(&self.group)?,
            version: Matcher::regex(&self.version)?,
            kind: Matcher::regex(&self.kind)?,
            name: Matcher::regex(&self.name)?,
            namespace: Matcher::regex(&self.namespace)?,
            labels: LabelSelector::parse(&self.label_selector)?,
            annotations: LabelSelector::parse(&self.annotation_selector)?,
            requires: None,
        })
    }
}

impl Settings {
    pub fn add_helm_release(&mut self, label: &str, release: Value<'_>) -> Result<(), Error> {
        let spec = release.field("spec");
        for (at, rule) in spec.at("driftDetection.ignore").items().iter().enumerate() {
            let label = format!("{label}: driftDetection.ignore[{at}]");
            let IgnoreRule { paths, target } = deserialize(&label, *rule)?;
            let scope = target
                .unwrap_or_default()
                .scope()
                .map_err(|what| Error::Options(format!("{label}: {what}")))?;
            self.rules.push(CompiledRule::with_scope(
                label,
                scope,
                &Rule {
                    json_pointers: paths,
                    ..Rule::default()
                },
            ));
        }
        for field in ["postRenderers", "commonMetadata"]
            .into_iter()
            .filter(|field| !spec.field(field).is_zero())
        {
            self.cannot_honour(
                &format!("{label}: spec.{field}"),
                "is not applied; give the manifests as Flux renders them",
            );
        }
        let namespace = spec
            .field("targetNamespace")
            .as_str()
            .or(release.at("metadata.namespace").as_str());
        self.add_options(
            "",
            &Options {
                namespace: namespace.map(Into::into),
                ..Options::default()
            },
        )
    }
}
