//! A Flux `Kustomization`, given as `config`.

use super::Inventory;
use super::config::{CommonMetadata, ignore_rules, warn_about_unapplied_fields};
use crate::Error;
use crate::deployer::{DeployerConfig, Imported, Owner};
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::{Code, Deployer, Diagnostic};

/// The fields that steer kustomize's build, which comes before anything that kubedelta sees.
const BUILD_FIELDS: [&str; 7] = [
    "buildMetadata",
    "components",
    "images",
    "namePrefix",
    "nameSuffix",
    "patches",
    "postBuild",
];

#[derive(Hash)]
pub struct Kustomization {
    name: String,
    namespace: Option<String>,
    target_namespace: Option<String>,
    /// An object that the server refuses to update is deleted and created anew.
    pub(super) force: bool,
    pub(super) common_metadata: CommonMetadata,
    pub inventory: Inventory,
    /// It has patches, images or other settings that kustomize applies to the manifests.
    has_transformers: bool,
    has_post_build: bool,
    /// Some variables of `postBuild` come from a Secret.
    pub(super) substitutes_secrets: bool,
}

pub fn import_kustomization(
    config: &mut DeployerConfig,
    label: &str,
    document: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    if config.kustomization.is_some() {
        imported.warn_unsupported(label, "is a second Kustomization; diff each one separately");
        return Ok(());
    }
    let spec = document.field("spec");
    let text_at = |path| document.at(path).as_str().map(str::to_owned);
    imported.deployer = Some(Deployer::Flux);
    imported.namespace = text_at("spec.targetNamespace");
    imported.rules = ignore_rules(&format!("{label}: ignore"), spec.field("ignore"))
        .map_err(|error| error.inside(&["spec", "ignore"]))?;
    for rule in &mut imported.rules {
        rule.respected = true;
    }
    warn_about_unapplied_fields(label, spec, &BUILD_FIELDS, imported);
    config.kustomization = Some(Kustomization {
        name: document.at("metadata.name").text().to_owned(),
        namespace: text_at("metadata.namespace"),
        target_namespace: text_at("spec.targetNamespace"),
        force: spec.field("force").is_true(),
        common_metadata: CommonMetadata::of(label, spec)?,
        inventory: Inventory::of(document),
        has_transformers: BUILD_FIELDS
            .iter()
            .any(|field| *field != "postBuild" && !spec.field(field).is_zero()),
        has_post_build: !spec.field("postBuild").is_zero(),
        substitutes_secrets: (spec.at("postBuild.substituteFrom").items().iter())
            .any(|source| source.field("kind").text() == "Secret"),
    });
    Ok(())
}

/// The Kustomization that is being deployed: the one in `config`, or else the one that live shows.
pub fn wanted_kustomization<'a>(
    config: &'a DeployerConfig,
    shown: Option<Owner<'a>>,
) -> Option<Owner<'a>> {
    let shown = shown.filter(|owner| matches!(owner, Owner::Kustomization { .. }));
    let Some(given) = &config.kustomization else {
        return shown;
    };
    // A file in a repository often leaves its namespace to kustomize.
    let namespace = match (&given.namespace, shown) {
        (Some(namespace), _) => namespace,
        (None, Some(Owner::Kustomization { name, namespace })) if name == given.name => namespace,
        (None, _) => "flux-system",
    };
    Some(Owner::Kustomization {
        name: &given.name,
        namespace,
    })
}

impl Kustomization {
    /// Whether Flux may still alter a manifest before it applies it. The output of `flux build` has
    /// the Kustomization's labels, and lacks only the substitution of variables from the cluster.
    pub(super) fn alters(&self, manifest: Value<'_>) -> bool {
        (self.has_transformers && super::owner(manifest).is_none())
            || (self.has_post_build && super::has_variables(manifest))
    }

    /// `targetNamespace` also moves the objects that name a namespace, which only the build does.
    pub(super) fn namespace_warning(&self, id: &Identity<'_>) -> Option<Diagnostic> {
        let target = self.target_namespace.as_deref()?;
        if id.namespace.is_empty() || id.namespace == target {
            return None;
        }
        Some(Diagnostic::new(
            Code::UnsupportedSetting,
            format!(
                "spec.targetNamespace moves the object to {target}, but it is compared in {}",
                id.namespace
            ),
            "Give the manifests as flux build kustomization renders them.",
        ))
    }
}
