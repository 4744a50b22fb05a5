//! Parents: the objects for which a controller deploys other objects, their children. This module
//! says when the controller deletes those, and which. `docs/deletions.md` has the rules.

mod application;
mod application_set;
mod helm_release;
mod kustomization;
pub mod sources;

pub use self::helm_release::{ChartNames, ReleaseName, as_installed};
pub use super::application::Parent;
use super::helm::ReleaseCache;
use super::{
    DeletionPolicy, DeployerConfig, DeployerSetup, Owner, ParentKind, Propagation, argocd, flux,
};
use crate::model::value::{Arena, Value};
use crate::model::{Identity, ObjectKey};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GitOpsKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

/// A controller's deletion of a parent's children, because the parent is deleted or edited.
#[derive(Clone, Copy)]
pub struct Uninstall<'a> {
    pub kind: GitOpsKind,
    pub id: Identity<'a>,
    /// The parent before the deploy. This is null where only its name is known.
    object: Value<'a>,
    /// This is `None` where the parent is deleted.
    pub edit: Option<Setting>,
    scope: Scope<'a>,
}

/// A field of a parent that decides what becomes of its children, and a clause that says how.
#[derive(Clone, Copy)]
pub struct Setting {
    pub path: &'static str,
    pub clause: &'static str,
}

/// Which children an uninstall is about.
#[derive(Clone, Copy)]
enum Scope<'a> {
    All,
    /// Those that must move to reach this namespace. The second is the former target.
    Outside(&'a str, &'a str),
    In(&'a str),
    /// Those to which kustomize gives a prefix or a suffix.
    Renamed,
    /// The Applications that this new version of an ApplicationSet no longer generates.
    DroppedBy(Value<'a>),
}

/// The children that a parent's status, release Secret or generators name.
#[derive(Default)]
pub struct NamedChildren<'a> {
    /// Each comes with its manifest, or null.
    pub children: Vec<(Identity<'a>, Value<'a>)>,
    /// There are no others.
    pub is_whole: bool,
}

/// What a cluster has said of the objects that a deletion may take along.
#[derive(Default)]
pub struct RelatedObjects<'a> {
    pub found: Vec<Value<'a>>,
    pub absent: Vec<ObjectKey<'a>>,
}

impl GitOpsKind {
    pub fn of(id: &Identity<'_>) -> Option<Self> {
        match (id.kind, id.group()) {
            ("Kustomization", "kustomize.toolkit.fluxcd.io") => Some(Self::Kustomization),
            ("HelmRelease", "helm.toolkit.fluxcd.io") => Some(Self::HelmRelease),
            ("Application", "argoproj.io") => Some(Self::Application),
            ("ApplicationSet", "argoproj.io") => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    /// The setting that spares every child when the parent is deleted, if it has one. A parent that
    /// is known only by its name is taken to have none.
    pub fn spares_children(self, object: Value<'_>, propagation: Propagation) -> Option<Setting> {
        match self {
            Self::ApplicationSet => application_set::spares_children(object, propagation),
            _ if object.is_null() => None,
            Self::Kustomization => kustomization::spares_children(object),
            Self::HelmRelease => is_suspended(object).then_some(SUSPENDED),
            Self::Application => application::spares_children(object),
        }
    }

    /// A text that is the same for two parents that deploy the same objects, as after a renaming.
    pub fn content(self, object: Value<'_>) -> String {
        let id = Identity::of_object(object);
        let fields: &[&str] = match self {
            Self::Kustomization => &["sourceRef.name", "path", "targetNamespace"],
            Self::HelmRelease => return ReleaseName::wanted(&id, object).to_string(),
            Self::Application => &[
                "source.repoURL",
                "source.path",
                "source.chart",
                "sources",
                "destination",
            ],
            Self::ApplicationSet => &["generators", "template"],
        };
        let spec = object.field("spec");
        let values = fields.iter().map(|path| spec.at(path).to_text());
        values.fold(id.kind.to_owned(), |all, value| all + &value)
    }
}

impl<'a> Parent<'a> {
    /// The names by which a child may know this object. An Application in Argo CD's own namespace
    /// is named without that namespace.
    pub fn names_of(id: &Identity<'a>) -> Vec<Self> {
        let (kind, namespaces) = match GitOpsKind::of(id) {
            Some(GitOpsKind::Kustomization) => (ParentKind::Kustomization, vec![id.namespace]),
            Some(GitOpsKind::HelmRelease) => (ParentKind::HelmRelease, vec![id.namespace]),
            Some(GitOpsKind::Application) => (ParentKind::Application, vec![id.namespace, ""]),
            Some(GitOpsKind::ApplicationSet) | None => return Vec::new(),
        };
        let name = id.name;
        namespaces
            .into_iter()
            .map(|namespace| Self {
                kind,
                namespace,
                name,
            })
            .collect()
    }

    /// The parent that an object's tracking labels name, in the form of [`Self::names_of`].
    pub fn tracking(config: &DeployerConfig, object: Value<'a>) -> Option<Self> {
        Self::of(config, object).map(Self::with_namespace_apart)
    }

    pub fn of_owner(owner: Owner<'a>) -> Option<Self> {
        let (kind, namespace, name) = match owner {
            Owner::Kustomization { name, namespace } => {
                (ParentKind::Kustomization, namespace, name)
            }
            Owner::Application { name } => (ParentKind::Application, "", name),
            _ => return None,
        };
        Some(
            Self {
                kind,
                namespace,
                name,
            }
            .with_namespace_apart(),
        )
    }

    /// The names of a manifest's parent: by its tracking labels, or else by its application.
    pub fn of_manifest(setup: &DeployerSetup<'a>, manifest: Value<'a>) -> Vec<Self> {
        if let Some(parent) = Self::tracking(setup.config, manifest) {
            return vec![parent];
        }
        let names = setup
            .config
            .application
            .parents()
            .map(Self::with_namespace_apart);
        // A file in a repository often leaves its parent's namespace to the deployer.
        let names = names.map(|it| match (it.kind, it.namespace) {
            (ParentKind::Kustomization | ParentKind::HelmRelease, "") => Self {
                namespace: setup.namespace,
                ..it
            },
            _ => it,
        });
        names.chain(setup.owner.and_then(Self::of_owner)).collect()
    }

    pub fn is(self, id: &Identity<'a>) -> bool {
        Self::names_of(id).contains(&self)
    }

    /// Argo CD calls an Application outside its own namespace `NAMESPACE_NAME`.
    fn with_namespace_apart(self) -> Self {
        match self.name.split_once('_') {
            Some((namespace, name)) => Self {
                namespace,
                name,
                ..self
            },
            None => self,
        }
    }
}

impl<'a> Uninstall<'a> {
    /// For a parent that is deleted, and does not spare its children.
    pub fn of_deletion(kind: GitOpsKind, id: Identity<'a>, object: Value<'a>) -> Self {
        Self {
            kind,
            id,
            object,
            edit: None,
            scope: Scope::All,
        }
    }

    /// `before` has its status, if it is live. `charts` are those of a HelmRelease's `chartRef`.
    pub fn of_edit(
        id: Identity<'a>,
        before: Value<'a>,
        after: Value<'a>,
        charts: ChartNames<'_>,
    ) -> Option<Self> {
        let kind = GitOpsKind::of(&id).filter(|_| !is_suspended(after))?;
        let (edit, scope) = match kind {
            GitOpsKind::Kustomization => kustomization::retargeted(before, after)?,
            GitOpsKind::HelmRelease => (
                helm_release::retargeted(&id, before, after, charts)?,
                Scope::All,
            ),
            GitOpsKind::Application => application::retargeted(before, after)?,
            GitOpsKind::ApplicationSet => application_set::edited(before, after)?,
        };
        Some(Self {
            edit: Some(edit),
            scope,
            ..Self::of_deletion(kind, id, before)
        })
    }

    /// The release that a HelmRelease has installed.
    pub fn release(&self) -> Option<ReleaseName<'a>> {
        let is_known = self.kind == GitOpsKind::HelmRelease && !self.object.is_null();
        is_known.then(|| ReleaseName::installed(&self.id, self.object))
    }

    /// `release_secrets` are those of [`Self::release`].
    pub fn named_children(
        &self,
        arena: &'a Arena,
        cache: Option<&'a ReleaseCache>,
        release_secrets: &[Value<'a>],
    ) -> NamedChildren<'a> {
        let listed = match self.kind {
            GitOpsKind::Kustomization => flux::Inventory::of(self.object).objects(arena),
            GitOpsKind::Application => argocd::tracked_objects(arena, self.object),
            GitOpsKind::HelmRelease => {
                return helm_release::children(arena, cache, release_secrets);
            }
            GitOpsKind::ApplicationSet => return application_set::children(arena, self),
        };
        NamedChildren {
            is_whole: listed.is_some(),
            children: Vec::from_iter(listed.into_iter().flatten().map(|id| (id, Value::Null))),
        }
    }

    /// Whether a live object that has the parent's tracking labels was deployed by it. Controllers
    /// copy labels to the objects that they make.
    pub fn has_deployed(&self, live: Value<'a>) -> bool {
        let owners = live.at("metadata.ownerReferences").items();
        let is_copy = live.field("kind").text() == "Endpoints"
            || owners.iter().any(|it| it.field("controller").is_true());
        !is_copy && self.release().is_none_or(|release| release.owns(live))
    }

    /// What the controller does with one child. `manifest` is the one that it deployed, and either
    /// that or `live` may be null.
    pub fn deletion_policy(
        &self,
        config: &DeployerConfig,
        child: &Identity<'a>,
        manifest: Value<'a>,
        live: Value<'a>,
    ) -> DeletionPolicy<'a> {
        let is_namespace = child.kind == "Namespace" && child.group().is_empty();
        let is_in_scope = match self.scope {
            Scope::All | Scope::DroppedBy(_) => true,
            // kustomize gives the Namespace itself the target's name too.
            Scope::Outside(_, former) if is_namespace => child.name == former,
            Scope::Outside(target, _) => !["", target].contains(&child.namespace),
            Scope::In(namespace) => child.namespace == namespace,
            Scope::Renamed => {
                !is_namespace && !matches!(child.kind, "CustomResourceDefinition" | "APIService")
            }
        };
        if !is_in_scope {
            return DeletionPolicy::NotManaged;
        }
        let object = if live.is_null() { manifest } else { live };
        match self.kind {
            GitOpsKind::Kustomization => {
                kustomization::deletion_policy(self, object, !live.is_null())
            }
            GitOpsKind::HelmRelease if manifest.is_null() => helm_release::deletion_policy(live),
            GitOpsKind::HelmRelease => helm_release::deletion_policy(manifest),
            GitOpsKind::Application => application::deletion_policy(self, config, child, object),
            GitOpsKind::ApplicationSet => DeletionPolicy::Delete,
        }
    }

    /// The propagation policy with which the controller deletes the children.
    pub fn propagation(&self) -> Propagation {
        match self.kind {
            GitOpsKind::HelmRelease => {
                Propagation::named(self.object.at("spec.uninstall.deletionPropagation").text())
            }
            GitOpsKind::Application if self.edit.is_some() => {
                application::options(self.object).propagation()
            }
            GitOpsKind::Application => application::propagation(self.object),
            GitOpsKind::Kustomization | GitOpsKind::ApplicationSet => Propagation::Background,
        }
    }

    /// Whether the children are in another cluster than the parent, or may be.
    pub fn is_remote(&self) -> bool {
        match self.kind {
            GitOpsKind::Application => application::is_remote(self.object),
            _ => !self.object.at("spec.kubeConfig").is_null(),
        }
    }

    /// Whether the controller then creates the same objects anew.
    pub fn reinstalls_the_same(&self) -> bool {
        self.edit
            .is_some_and(|it| it.path == helm_release::STORAGE_NAMESPACE)
    }

    /// Whether the children that cannot be named would take their own children along.
    pub fn unnamed_children_matter(&self) -> bool {
        self.kind != GitOpsKind::ApplicationSet
            || application_set::applications_cascade(self.object)
    }
}

const SUSPENDED: Setting = Setting {
    path: ".spec.suspend",
    clause: "it is suspended",
};

fn is_suspended(object: Value<'_>) -> bool {
    object.at("spec.suspend").is_true()
}

/// Whether a field differs. A Flux variable may stand for the very value that is live.
fn differs(before: &str, after: &str) -> bool {
    before != after && (before.contains("${") || !after.contains("${"))
}

fn finalizers<'a>(object: Value<'a>) -> impl Iterator<Item = &'a str> {
    let finalizers = object.at("metadata.finalizers").items();
    finalizers.iter().map(|it| it.text())
}
