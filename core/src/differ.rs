//! The public entry points.

use std::sync::Arc;

use crate::config::Settings;
use crate::read::{Role, read};
use crate::value::Arena;
use crate::{Error, Input, Options, Report, pipeline};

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

    /// The namespace that the options or their `config` files set, for a host that has a default of its own.
    pub fn namespace(&self) -> Option<&str> {
        self.settings.options.namespace.as_deref()
    }

    /// What applying `desired` will change, predicted offline. Bad input is a diagnostic in the report.
    pub fn diff<'a>(&self, desired: impl Into<Input<'a>>, live: impl Into<Input<'a>>) -> Report {
        self.diff_with_dry_run(desired, live, Input::new())
    }

    /// As [`Self::diff`], but a resource that has a dry run is predicted by that.
    pub fn diff_with_dry_run<'a>(
        &self,
        desired: impl Into<Input<'a>>,
        live: impl Into<Input<'a>>,
        dry_run: impl Into<Input<'a>>,
    ) -> Report {
        pipeline::diff(
            &self.settings,
            &desired.into(),
            &live.into(),
            &dry_run.into(),
        )
    }

    /// The objects as the server would store them on creation, less status and bookkeeping. Secrets are masked
    /// unless the options reveal them.
    pub fn normalize<'a>(
        &self,
        objects: impl Into<Input<'a>>,
    ) -> Result<Vec<serde_json::Value>, Error> {
        pipeline::normalize(&self.settings, &objects.into()).map_err(Error::Input)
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
    let documents = read(&arena, &input, Role::Kubectl)
        .into_documents()
        .map_err(Error::Input)?;
    let objects = documents
        .iter()
        .map(|document| document.check_type().map(|()| document.value.to_json()));
    objects
        .collect::<Result<_, _>>()
        .map_err(|problem| Error::Input(problem.to_string()))
}

/// For the command: the maps in an input, such as ignore rules, which need not be Kubernetes objects.
#[doc(hidden)]
pub fn read_values(input: &Input<'_>) -> Result<Vec<serde_json::Value>, Error> {
    let arena = Arena::new();
    let documents = read(&arena, input, Role::Settings)
        .into_documents()
        .map_err(Error::Input)?;
    Ok(documents
        .iter()
        .map(|document| document.value.to_json())
        .collect())
}

/// For the bindings: the `apiVersion` and `kind` of a generated client's model class, such as `V1Deployment` or
/// `EventsV1Event`. The items of a typed list do not carry their own.
#[doc(hidden)]
pub fn model_type(class: &str) -> Option<(String, String)> {
    let mut candidates = crate::schema::builtin::KINDS.iter().filter(|known| {
        let (group, version) = known
            .api_version
            .split_once('/')
            .unwrap_or(("core", &known.api_version));
        let prefix = class
            .strip_suffix(&*known.kind)
            .map(str::to_ascii_lowercase)
            .unwrap_or_default();
        prefix
            .strip_suffix(version)
            .is_some_and(|qualifier| group.starts_with(qualifier))
    });
    candidates
        .next()
        .map(|known| (known.api_version.to_string(), known.kind.to_string()))
}
