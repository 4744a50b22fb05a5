//! The first stage: the host's texts and objects become documents.

use crate::deployer::flux::Inventory;
use crate::deployer::helm::ReleaseCache;
use crate::input::read::{self, Contents, Role};
use crate::input::{Deploy, MayBeEmpty};
use crate::model::value::{Arena, Value};

/// All that a diff is given, read but not yet matched up.
pub struct Documents<'a> {
    pub desired: Contents<'a>,
    /// This is `None` where two revisions are compared, with no cluster.
    pub live: Option<Contents<'a>>,
    pub dry_runs: Contents<'a>,
    /// The dry runs answer requests that were made for these manifests.
    pub dry_runs_were_requested: bool,
    pub previous: Option<Contents<'a>>,
    pub may_be_empty: MayBeEmpty,
    /// What a Kustomization in the cluster says that Flux has applied.
    pub inventory: Option<&'a Inventory>,
    /// The namespaces that the cluster is known to lack.
    pub absent_namespaces: &'a [&'a str],
    /// A session's cache of decoded Helm release Secrets.
    pub records: Option<&'a ReleaseCache>,
}

impl<'a> Documents<'a> {
    /// Every object that was given, hooks and duplicates too.
    pub fn objects(&self) -> Vec<Value<'a>> {
        let mut objects = Vec::new();
        let optional = self.live.iter().chain(&self.previous);
        for contents in optional.chain([&self.desired, &self.dry_runs]) {
            let bodies = contents.replies.iter().flat_map(|response| &response.body);
            objects.extend(contents.documents.iter().chain(bodies).map(|it| it.value));
        }
        objects
    }
}

pub fn read<'a>(arena: &'a Arena, deploy: &'a Deploy<'a>) -> Documents<'a> {
    let live = match (&deploy.live, &deploy.previous) {
        (Some(live), _) => Some(read::read(arena, live, Role::Live)),
        (None, Some(_)) => None,
        (None, None) => Some(Contents::default()),
    };
    Documents {
        desired: read::read(arena, &deploy.desired, Role::Manifests),
        live,
        dry_runs: read::read(arena, &deploy.dry_run, Role::DryRun),
        dry_runs_were_requested: false,
        previous: read_previous(arena, deploy),
        may_be_empty: deploy.may_be_empty,
        inventory: None,
        absent_namespaces: &[],
        records: None,
    }
}

pub fn read_previous<'a>(arena: &'a Arena, deploy: &'a Deploy<'a>) -> Option<Contents<'a>> {
    Some(read::read(arena, deploy.previous.as_ref()?, Role::Previous))
}
