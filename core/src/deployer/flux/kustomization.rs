//! A Flux `Kustomization`, given as `config`.

use super::Inventory;
use super::config::{CommonMetadata, ignore_rules, not_applied, warn_if_suspended};
use super::post_build::PostBuild;
use crate::Error;
use crate::deployer::tracking::annotation;
use crate::deployer::{DeployTarget, DeployerConfig, Imported, Owner};
use crate::model::value::{Arena, Value};
use crate::model::{Identity, ObjectKey};
use crate::report::{Code, Deployer, Diagnostic};

/// The fields that steer kustomize's build, which comes before anything that kubedelta sees.
const BUILD_FIELDS: [&str; 6] = [
    "buildMetadata",
    "components",
    "images",
    "namePrefix",
    "nameSuffix",
    "patches",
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
    /// Those of [`BUILD_FIELDS`] that it sets.
    transformers: Vec<&'static str>,
    pub(super) post_build: PostBuild,
    /// The `postBuild` that the previous manifests were deployed with, if that is known.
    previous_post_build: Option<PostBuild>,
    decrypts: bool,
}

pub fn import_kustomization(
    config: &mut DeployerConfig,
    label: &str,
    document: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    let spec = document.field("spec");
    let text_at = |path| document.at(path).as_str().map(str::to_owned);
    imported.deployer = Some(Deployer::Flux);
    imported.namespace = text_at("spec.targetNamespace");
    imported.rules = ignore_rules(&format!("{label}: ignore"), spec.field("ignore"))
        .map_err(|error| error.inside(&["spec", "ignore"]))?;
    for rule in &mut imported.rules {
        rule.respected = true;
    }
    warn_if_suspended(label, spec, imported);
    config.kustomization = Some(Kustomization {
        name: document.at("metadata.name").text().to_owned(),
        namespace: text_at("metadata.namespace"),
        target_namespace: text_at("spec.targetNamespace"),
        force: spec.field("force").is_true(),
        common_metadata: CommonMetadata::of(label, spec)?,
        inventory: Inventory::of(document),
        transformers: Vec::from_iter(
            BUILD_FIELDS
                .into_iter()
                .filter(|it| !spec.field(it).is_zero()),
        ),
        post_build: PostBuild::of(label, spec.field("postBuild"))?,
        previous_post_build: None,
        decrypts: !spec.field("decryption").is_zero(),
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
        (!self.transformers.is_empty() && !super::is_built(manifest))
            || self.post_build.leaves_variables_in(manifest)
    }

    /// Whether two revisions of `flux build`'s output give an object the same variables from the
    /// same sources, so that their values cannot be a change. An edit of a source is noticed where
    /// the source is compared.
    pub(super) fn substitutes_as_before<'a>(&'a self, target: &DeployTarget<'a>) -> bool {
        let Some(Owner::Kustomization { namespace, .. }) = super::owner(target.desired) else {
            return false;
        };
        let is_pruned = |(kind, name): &'a (String, String)| {
            target.server.state.is_pruned(ObjectKey {
                group: "",
                kind,
                namespace,
                name,
            })
        };
        target.previous == Some(target.desired)
            && self.previous_post_build.as_ref() == Some(&self.post_build)
            && !self.post_build.sources.iter().any(is_pruned)
    }

    /// Warns of the settings that steer the build, unless `flux build` has made all the manifests.
    pub fn build_warnings<'a>(
        &self,
        mut manifests: impl Iterator<Item = Value<'a>>,
    ) -> Vec<Diagnostic> {
        if manifests.all(super::is_built) {
            return Vec::new();
        }
        let label = format!("Kustomization {}", self.name);
        let sources = (!self.post_build.sources.is_empty()).then_some(&"postBuild.substituteFrom");
        let fields = self.transformers.iter().chain(sources);
        fields.map(|field| not_applied(&label, field)).collect()
    }

    /// Takes note of the Kustomization as it was in the previous revision.
    pub fn set_previous(&mut self, document: Value<'_>) {
        self.previous_post_build = PostBuild::of("", document.at("spec.postBuild")).ok();
    }

    /// Why the controller fails before it has applied a manifest. See
    /// `KustomizationReconciler.apply`.
    pub(super) fn refusal(
        &self,
        config: &DeployerConfig,
        target: &DeployTarget<'_>,
    ) -> Option<Diagnostic> {
        let (manifest, id) = (target.as_written, target.id);
        let decrypt = annotation(manifest, "kustomize.toolkit.fluxcd.io/decrypt");
        if (id.api_version, id.kind) == ("v1", "Secret")
            && manifest.get("sops").is_some()
            && !self.decrypts
            && !decrypt.is_some_and(|it| it.eq_ignore_ascii_case("disabled"))
        {
            return Some(Diagnostic::new(
                Code::DeployRefused,
                "the Secret is encrypted by SOPS and the Kustomization has no spec.decryption, so \
                 Flux applies nothing",
                "Add spec.decryption. If a patch adds it, give the Kustomization as it is rendered.",
            ));
        }
        let has_namespace = !manifest.at("metadata.namespace").is_zero()
            || self.target_namespace.is_some()
            || !self.transformers.is_empty()
            || config.has_namespace;
        let is_namespaced = target.server.catalog.is_namespaced(id.group(), id.kind) == Some(true);
        (is_namespaced && !has_namespace).then(|| {
            Diagnostic::new(
                Code::DeployRefused,
                "the manifest has no namespace and the Kustomization no targetNamespace, so \
                 Flux's dry run fails",
                "Set one of the two. If kustomize sets the namespace, give its output or set \
                 `namespace`.",
            )
        })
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

impl DeployerConfig {
    /// A manifest with its Kustomization's variables in it, and why Flux may fail on it. This comes
    /// before all else, because a variable may be in the object's name.
    pub fn substitute<'a>(
        &self,
        arena: &'a Arena,
        manifest: Value<'a>,
    ) -> (Value<'a>, Option<Diagnostic>) {
        match &self.kustomization {
            Some(kustomization) => kustomization.post_build.substitute(arena, manifest),
            None => (manifest, None),
        }
    }

    pub fn substitute_in_previous<'a>(&self, arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
        let Some(kustomization) = &self.kustomization else {
            return manifest;
        };
        let previous = kustomization.previous_post_build.as_ref();
        let post_build = previous.unwrap_or(&kustomization.post_build);
        post_build.substitute(arena, manifest).0
    }
}
