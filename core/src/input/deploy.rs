//! All the inputs of one diff.

use super::Input;

/// What is to be deployed, and what is known of the cluster that it goes to.
///
/// ```
/// use kubedelta::{Deploy, Differ, Options, Status};
///
/// let desired = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}";
/// let deploy = Deploy::new(desired).with_default_namespace("staging");
/// let report = Differ::new(Options::default())?.diff_deploy(&deploy);
/// assert_eq!(report.resources[0].status, Status::Created);
/// assert_eq!(report.resources[0].namespace.as_deref(), Some("staging"));
/// # Ok::<(), kubedelta::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Deploy<'a> {
    pub(crate) desired: Input<'a>,
    pub(crate) live: Option<Input<'a>>,
    pub(crate) dry_run: Input<'a>,
    pub(crate) previous: Option<Input<'a>>,
    pub(crate) cluster_state: Option<Input<'a>>,
    pub(crate) default_namespace: Option<String>,
    pub(crate) may_be_empty: MayBeEmpty,
}

/// The inputs that are known not to be what a failed command has left.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct MayBeEmpty {
    pub desired: bool,
    pub previous: bool,
}

impl<'a> Deploy<'a> {
    /// A deploy of these manifests.
    pub fn new(desired: impl Into<Input<'a>>) -> Self {
        Self {
            desired: desired.into(),
            ..Self::default()
        }
    }

    /// The objects in the cluster. An empty input says that the cluster has none of them.
    #[must_use]
    pub fn with_live(mut self, live: impl Into<Input<'a>>) -> Self {
        self.live = Some(live.into());
        self
    }

    /// The server's answers to a dry run. A resource that has a dry run is predicted from it.
    #[must_use]
    pub fn with_dry_run(mut self, dry_run: impl Into<Input<'a>>) -> Self {
        self.dry_run = dry_run.into();
        self
    }

    /// What was deployed last: manifests, or Helm's release Secrets. If no live objects are given,
    /// they are taken to be what an empty cluster would store for these previous manifests.
    #[must_use]
    pub fn with_previous(mut self, previous: impl Into<Input<'a>>) -> Self {
        self.previous = Some(previous.into());
        self
    }

    /// Objects that bear on the deploy and are no part of it, such as Namespaces, policies, quotas
    /// and CRDs. They are never compared or pruned. A typed list, such as a `SecretList`, also
    /// proves that the cluster scope and the manifests' namespaces have no other such object.
    ///
    /// A diff against a cluster reads the state itself, unless it is given here.
    #[must_use]
    pub fn with_cluster_state(mut self, state: impl Into<Input<'a>>) -> Self {
        self.cluster_state = Some(state.into());
        self
    }

    /// The host's own default, such as a kubeconfig context's namespace. It is used where the
    /// manifest, the options and their `config` all leave the namespace unset.
    #[must_use]
    pub fn with_default_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.default_namespace = Some(namespace.into());
        self
    }
}
