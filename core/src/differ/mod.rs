//! The public entry points.

mod against_cluster;
mod cluster_diff;
mod cluster_snapshot;
mod session;
mod session_cache;
mod stored;

use std::sync::Arc;

pub use self::cluster_diff::ClusterDiff;
pub use self::cluster_snapshot::{ClusterSnapshot, SavedState};
pub use self::session::{Session, Slot};
use self::session_cache::SessionCache;
pub use self::stored::diff_stored;
use crate::apiserver::KubernetesVersion;
use crate::deployer::helm;
use crate::input::read::{Contents, Role, read};
use crate::model::budget::Budget;
use crate::model::schema::{Catalog, TypeTable, add_manifest_crd, builtin, is_crd};
use crate::model::value::Arena;
use crate::options::Settings;
use crate::pipeline::{self, DiffContext};
use crate::{Deploy, Error, Input, Options, Report};

/// Compiled options. Make one and use it for many diffs, from any thread.
///
/// ```
/// use kubedelta::{Differ, Options, Status};
///
/// let live = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: slow}}";
/// let desired = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: fast}}";
/// let report = Differ::new(Options::default())?.diff(desired, live);
/// assert_eq!(report.resources[0].status, Status::Modified);
/// assert_eq!(report.resources[0].changes[0].path, ".data.mode");
/// # Ok::<(), kubedelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Differ {
    options: Arc<Options>,
    pub(crate) settings: Arc<Settings>,
}

impl Differ {
    /// Compiles the schemas and rules, and reads the `config` files.
    pub fn new(options: Options) -> Result<Self, Error> {
        Ok(Self {
            settings: Arc::new(Settings::new(&options)?),
            options: Arc::new(options),
        })
    }

    /// The options as they were given.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The namespace that the options or their `config` files set.
    pub fn namespace(&self) -> Option<&str> {
        self.settings.options.namespace.as_deref()
    }

    /// What applying `desired` will change, predicted offline. Bad input is a diagnostic in the
    /// report.
    pub fn diff<'a>(&self, desired: impl Into<Input<'a>>, live: impl Into<Input<'a>>) -> Report {
        self.diff_deploy(&Deploy::new(desired).with_live(live))
    }

    /// As [`Self::diff`], but a resource that has a dry run uses it as the prediction.
    pub fn diff_with_dry_run<'a>(
        &self,
        desired: impl Into<Input<'a>>,
        live: impl Into<Input<'a>>,
        dry_run: impl Into<Input<'a>>,
    ) -> Report {
        self.diff_deploy(&Deploy::new(desired).with_live(live).with_dry_run(dry_run))
    }

    /// What a deploy will change, from whichever inputs it has.
    pub fn diff_deploy(&self, deploy: &Deploy<'_>) -> Report {
        self.diff_with_cache(deploy, &mut SessionCache::default())
    }

    fn diff_with_cache(&self, deploy: &Deploy<'_>, cache: &mut SessionCache) -> Report {
        Budget::run(|budget| self.diff_within(budget, deploy, cache))
    }

    fn diff_within(
        &self,
        budget: &Budget,
        deploy: &Deploy<'_>,
        cache: &mut SessionCache,
    ) -> Report {
        let arena = Arena::within(budget).with_capacity(24 << 10);
        let mut documents = pipeline::read(&arena, deploy);
        documents.release_cache = cache.release_cache.as_ref();
        let in_cluster = [&documents.cluster_state.contents].into_iter();
        let in_cluster = Vec::from_iter(in_cluster.chain(&documents.live));
        cache.crds.update(
            documents.previous.as_ref(),
            &in_cluster,
            &documents.desired,
            cache.results.as_mut(),
        );
        let namespace = self.default_namespace(deploy, documents.previous.as_ref());
        let kube_version = &self.settings.kube_version;
        let context = self.context(
            kube_version,
            &cache.crds.table,
            cache.schemas.as_ref(),
            namespace,
        );
        pipeline::diff(
            &arena,
            context,
            documents,
            Vec::new(),
            cache.results.as_mut(),
        )
    }

    /// `schemas` are a session's schemas, which replace those of the options.
    fn context<'a>(
        &'a self,
        kube_version: &'a KubernetesVersion,
        crds: &'a TypeTable,
        schemas: Option<&'a TypeTable>,
        namespace: &'a str,
    ) -> DiffContext<'a> {
        let schemas = schemas.unwrap_or(&self.settings.schemas);
        DiffContext {
            settings: &self.settings,
            kube_version,
            catalog: Catalog::new(crds, schemas, kube_version.minor()),
            namespace,
        }
    }

    /// The objects as the server would store them on creation, less status and bookkeeping.
    /// Secrets are masked unless the options reveal them.
    pub fn normalize<'a>(
        &self,
        objects: impl Into<Input<'a>>,
    ) -> Result<Vec<serde_json::Value>, Error> {
        let (arena, deploy) = (Arena::new(), Deploy::new(objects));
        let documents = read(&arena, &deploy.desired, Role::Manifests)
            .into_documents()
            .map_err(Error::Input)?;
        let mut crds = TypeTable::new();
        for crd in documents.iter().filter(|it| is_crd(it.value)) {
            add_manifest_crd(&mut crds, crd.value, true);
        }
        let namespace = self.default_namespace(&deploy, None);
        let context = self.context(&self.settings.kube_version, &crds, None, namespace);
        pipeline::normalize(&arena, context, documents).map_err(Error::Input)
    }

    /// The namespace of manifests that name none. Helm stores its release Secrets in the release's
    /// namespace.
    fn default_namespace<'a>(
        &'a self,
        deploy: &'a Deploy<'_>,
        previous: Option<&Contents<'a>>,
    ) -> &'a str {
        let candidates = [
            self.namespace(),
            previous.and_then(|previous| helm::namespace_of_release_secrets(&previous.documents)),
            deploy.default_namespace.as_deref(),
        ];
        let mut namespaces = candidates.into_iter().flatten();
        namespaces
            .find(|name| !name.is_empty())
            .unwrap_or("default")
    }
}

impl std::fmt::Debug for Differ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Differ").finish_non_exhaustive()
    }
}

/// The objects that kubectl would read from an input, with `List`s flattened.
pub fn load<'a>(input: impl Into<Input<'a>>) -> Result<Vec<serde_json::Value>, Error> {
    let (arena, input) = (Arena::new(), input.into());
    let documents = read(&arena, &input, Role::Kubectl).into_documents();
    let mut objects = Vec::new();
    for document in documents.map_err(Error::Input)? {
        document
            .check_type()
            .map_err(|problem| Error::Input(problem.to_string()))?;
        objects.push(document.value.to_json());
    }
    Ok(objects)
}

/// For the command: the maps in an input, such as ignore rules, which need not be Kubernetes
/// objects.
pub fn read_values(input: &Input<'_>) -> Result<Vec<serde_json::Value>, Error> {
    let arena = Arena::new();
    let documents = read(&arena, input, Role::Settings)
        .into_documents()
        .map_err(Error::Input)?;
    Ok(documents.iter().map(|it| it.value.to_json()).collect())
}

/// For the bindings: the `apiVersion` and `kind` of a generated client's model class, such as
/// `V1Deployment` or `EventsV1Event`. The items of a typed list do not carry their own.
pub fn model_type(class: &str) -> Option<(String, String)> {
    for known in builtin::KINDS.iter().filter(|row| row.resource.is_some()) {
        let Some(prefix) = class.strip_suffix(known.kind) else {
            continue;
        };
        let api_version = known.api_version;
        let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
        if let Some(start_of_group) = prefix.to_ascii_lowercase().strip_suffix(version)
            && group.starts_with(start_of_group)
        {
            return Some((api_version.to_owned(), known.kind.to_string()));
        }
    }
    None
}
