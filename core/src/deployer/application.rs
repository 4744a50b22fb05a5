//! An application: a Kustomization, HelmRelease or Application, whose settings its objects go by.

use std::hash::{Hash, Hasher};

use super::flux::Inventory;
use super::tracking::label;
use super::{DeployerConfig, Imported, Owner, argocd, helm};
use crate::Error;
use crate::input::read::Origin;
use crate::model::Identity;
use crate::model::budget::Budget;
use crate::model::value::{Arena, Value, json};
use crate::report::Diagnostic;
use crate::rules::RuleSet;

/// What every tool's applications have. The settings that only one tool has are beside this in
/// [`DeployerConfig`].
#[derive(Default)]
pub struct Application {
    /// The names by which its objects' labels and annotations refer to it, its own name first.
    pub(super) names: Vec<(ParentKind, String, String)>,
    /// The folders of the repository that it deploys.
    pub(super) folders: Vec<String>,
    /// The files among the manifests and the previous ones that have the application itself.
    pub(super) declared_in: Vec<String>,
    /// The group, kind, namespace and name of each object in its status.
    pub(super) listed: Vec<[String; 4]>,
    /// The namespace of its manifests that name none.
    pub namespace: Option<String>,
    pub rules: RuleSet,
    /// Warnings about its settings, which are given only if it has objects in the diff.
    pub notices: Vec<Diagnostic>,
    /// The namespace and name of each Kustomization that is reconciled before it.
    depends_on: Vec<(String, String)>,
    /// Its spec as JSON, by which a session notices an edit of its rules.
    spec: String,
    /// A HelmRelease as JSON, whose status may name another release than its spec.
    helm_release: Option<String>,
}

impl Hash for Application {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.names, &self.spec).hash(state);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ParentKind {
    Kustomization,
    HelmRelease,
    /// A release of Helm's own, which a HelmRelease may stand for.
    Release,
    Application,
}

/// What an object's labels and annotations say that it belongs to. The namespace may be unknown.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Parent<'a> {
    pub kind: ParentKind,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl ParentKind {
    /// The kind of an object that deploys others. An ApplicationSet stands for its template.
    pub fn of(document: Value<'_>) -> Option<Self> {
        let api_version = document.field("apiVersion").text();
        // `config` may leave the API version out. kustomize's own file has no spec.
        let is_of = |group| api_version.starts_with(group) || api_version.is_empty();
        match document.field("kind").text() {
            "Kustomization" if is_of("kustomize.toolkit.fluxcd.io/") => {
                document.get("spec").map(|_| Self::Kustomization)
            }
            "HelmRelease" if is_of("helm.toolkit.fluxcd.io/") => Some(Self::HelmRelease),
            "Application" | "ApplicationSet" if is_of("argoproj.io/") => Some(Self::Application),
            _ => None,
        }
    }
}

impl<'a> Parent<'a> {
    pub fn of(config: &DeployerConfig, object: Value<'a>) -> Option<Self> {
        let parent = |kind, namespace, name| {
            Some(Self {
                kind,
                namespace,
                name,
            })
        };
        if helm::is_release_secret(object) {
            let namespace = object.at("metadata.namespace").text();
            return parent(ParentKind::Release, namespace, helm::release_name(object));
        }
        let helm_release = label(object, "helm.toolkit.fluxcd.io/name");
        match (Owner::of(config, object), helm_release) {
            (Some(Owner::Application { name }), _) => parent(ParentKind::Application, "", name),
            (_, Some(name)) => {
                let namespace = label(object, "helm.toolkit.fluxcd.io/namespace");
                parent(ParentKind::HelmRelease, namespace.unwrap_or(""), name)
            }
            (Some(Owner::Kustomization { name, namespace }), _) => {
                parent(ParentKind::Kustomization, namespace, name)
            }
            (Some(Owner::Release { name, namespace }), _) => {
                parent(ParentKind::Release, namespace, name)
            }
            (None, None) => None,
        }
    }
}

impl Application {
    /// Takes the rules and the warnings out of `imported`.
    pub fn new(kind: ParentKind, document: Value<'_>, imported: &mut Imported) -> Self {
        let id = Identity::of_object(document);
        let spec = document.field("spec");
        let mut application = Self {
            namespace: imported.namespace.clone(),
            notices: std::mem::take(&mut imported.notices),
            spec: spec.to_text(),
            helm_release: (kind == ParentKind::HelmRelease).then(|| document.to_text()),
            ..Self::default()
        };
        application
            .rules
            .extend(std::mem::take(&mut imported.rules));

        if kind != ParentKind::Application {
            application.add_name(kind, id.namespace, id.name);
        } else if id.kind == "Application" {
            application.add_name(kind, "", id.name);
            application.add_name(kind, "", &format!("{}_{}", id.namespace, id.name));
        }
        if let Some(release) = &imported.release {
            for field in ["targetNamespace", "storageNamespace"] {
                let namespace = spec.field(field).as_str().unwrap_or(id.namespace);
                application.add_name(ParentKind::Release, namespace, release);
            }
        }

        for source in [spec, spec.field("source")]
            .iter()
            .chain(spec.field("sources").items())
        {
            let folder = source
                .field("path")
                .text()
                .trim_start_matches("./")
                .trim_matches('/');
            if !matches!(folder, "" | ".") {
                application.folders.push(folder.into());
            }
        }
        for other in spec.field("dependsOn").items() {
            let namespace = other.field("namespace").as_str().unwrap_or(id.namespace);
            (application.depends_on).push((namespace.into(), other.field("name").text().into()));
        }
        let arena = Arena::new();
        let listed = match kind {
            ParentKind::Application => argocd::tracked_objects(&arena, document),
            _ => Inventory::of(document).objects(&arena),
        };
        for id in listed.iter().flatten() {
            (application.listed)
                .push([id.group(), id.kind, id.namespace, id.name].map(str::to_owned));
        }
        application
    }

    fn add_name(&mut self, kind: ParentKind, namespace: &str, name: &str) {
        self.names.push((kind, namespace.into(), name.into()));
    }

    /// The HelmRelease itself, if the application is one.
    pub fn helm_release<'a>(&'a self, arena: &'a Arena) -> Option<Value<'a>> {
        let document = json::parse(arena, self.helm_release.as_ref()?).ok()?;
        let api_version = document
            .get("apiVersion")
            .unwrap_or("helm.toolkit.fluxcd.io/v2".into());
        Some(document.with(arena, "apiVersion", api_version))
    }

    /// Whether a manifest is a file in one of its folders, as it stands in the repository.
    pub fn has_file(&self, origin: &Origin<'_>) -> bool {
        let path = format!("/{}/", file_path(origin).unwrap_or_default());
        origin.helm_template().is_none()
            && (self.folders.iter()).any(|folder| path.contains(&format!("/{folder}/")))
    }

    /// Whether its folders may be relative to `root`. Its own file is in the same repository.
    pub(super) fn may_have_root(&self, root: &str) -> bool {
        self.declared_in.is_empty() || self.declared_in.iter().any(|it| it.starts_with(root))
    }

    pub fn is_named(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn parents(&self) -> impl Iterator<Item = Parent<'_>> {
        self.names.iter().map(|(kind, namespace, name)| Parent {
            kind: *kind,
            namespace,
            name,
        })
    }

    /// Whether this application waits for another to have applied a revision before it does.
    pub fn waits_for(&self, other: &Self) -> bool {
        let other = other
            .parents()
            .next()
            .filter(|it| it.kind == ParentKind::Kustomization);
        let mut dependencies = self.depends_on.iter();
        other.is_some_and(|it| {
            dependencies.any(|(namespace, name)| *name == it.name && *namespace == it.namespace)
        })
    }
}

pub(super) fn file_path(origin: &Origin<'_>) -> Option<String> {
    let path = origin.source_name()?.replace('\\', "/");
    Some(path.trim_start_matches("./").into())
}

impl std::fmt::Display for Application {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(Parent { kind, name, .. }) = self.parents().next() else {
            return f.write_str("the ApplicationSet");
        };
        match kind {
            ParentKind::Kustomization => write!(f, "the Kustomization {name}"),
            ParentKind::HelmRelease | ParentKind::Release => write!(f, "the HelmRelease {name}"),
            ParentKind::Application => write!(f, "the Application {name}"),
        }
    }
}

impl DeployerConfig {
    /// The settings of one of several applications. Its own document says who deploys and how,
    /// whatever the options say of the other manifests.
    pub fn for_application(
        &self,
        budget: &Budget,
        kind: ParentKind,
        document: Value<'_>,
    ) -> Result<Self, Error> {
        let mut config = self.shared();
        let mut imported = config.import(budget, document)?;
        config.application = Application::new(kind, document, &mut imported);
        config.deployer = imported.deployer;
        config.apply = imported.apply;
        config.field_manager = imported.field_manager.map(Into::into);
        config.release = imported.release;
        config.include_mutation_webhook = imported
            .include_mutation_webhook
            .or(config.include_mutation_webhook);
        Ok(config)
    }

    /// The settings of an application of which only the name is known.
    pub(super) fn for_parent(&self, parent: Parent<'_>) -> Self {
        let mut config = self.shared();
        (config.application).add_name(parent.kind, parent.namespace, parent.name);
        config.deployer = match parent.kind {
            ParentKind::Kustomization => Some(crate::Deployer::Flux),
            ParentKind::Application => Some(crate::Deployer::ArgoCd),
            ParentKind::HelmRelease | ParentKind::Release => None,
        };
        config
    }

    /// The Kustomization that is known only from its objects' labels.
    pub(super) fn labelled_owner(&self) -> Option<Owner<'_>> {
        let Parent {
            kind,
            namespace,
            name,
        } = self.application.parents().next()?;
        (kind == ParentKind::Kustomization && self.kustomization.is_none())
            .then_some(Owner::Kustomization { name, namespace })
    }

    /// The settings that hold for every application of a diff.
    fn shared(&self) -> Self {
        Self {
            migrate_client_side: self.migrate_client_side,
            force_conflicts: self.force_conflicts,
            prune: self.prune,
            has_namespace: self.has_namespace,
            include_mutation_webhook: self.include_mutation_webhook,
            argocd_annotations: self.argocd_annotations,
            argocd: self.argocd.without_application(),
            ..Self::default()
        }
    }
}
