//! What a session caches between diffs. A fresh diff starts with an empty cache.

use std::cell::LazyCell;

use foldhash::HashSet;

use crate::deployer::helm::ReleaseCache;
use crate::input::cache::Stamp;
use crate::input::read::{Contents, Document};
use crate::model::Identity;
use crate::model::schema::{TypeTable, add_manifest_crd, defined_kind, is_crd};
use crate::pipeline::ResultCache;

#[derive(Default)]
pub struct SessionCache {
    /// The schemas of the options plus those of the session, if the session has any.
    pub schemas: Option<TypeTable>,
    pub crds: CompiledCrds,
    pub release_cache: Option<ReleaseCache>,
    pub results: Option<ResultCache>,
}

impl SessionCache {
    pub fn for_a_session() -> Self {
        Self {
            release_cache: Some(ReleaseCache::default()),
            results: Some(ResultCache::default()),
            ..Self::default()
        }
    }
}

/// The schemas of the CRDs in the input, as they will be in force after the deploy.
#[derive(Default)]
pub struct CompiledCrds {
    pub table: TypeTable,
    /// The stamp of each CRD, and whether its kind has manifests. This is `None` if a CRD has no stamp, and then the table is never
    /// reused.
    stamps: Option<Vec<(Stamp, bool)>>,
}

impl CompiledCrds {
    /// Compiles the CRDs, unless they are unchanged since the last call. If two define the same
    /// kind, that of the later argument wins. A cluster has many, so those `in_cluster` count only for the kinds
    /// that have manifests.
    pub fn update<'a>(
        &mut self,
        previous: Option<&Contents<'a>>,
        in_cluster: &[&Contents<'a>],
        desired: &Contents<'a>,
        results: Option<&mut ResultCache>,
    ) {
        let previous = previous.into_iter().flat_map(|it| &it.documents);
        let manifests = previous.clone().chain(&desired.documents);
        let is_a_crd = |document: &&Document<'a>| is_crd(document.value);
        let in_cluster = in_cluster.iter().flat_map(|it| &it.documents);
        let kinds = LazyCell::new(|| {
            let ids = manifests.map(|it| Identity::of_object(it.value));
            HashSet::from_iter(ids.map(|id| (id.group(), id.kind)))
        });
        let has_manifests = |crd: &&Document<'a>| kinds.contains(&defined_kind(crd.value));
        let mut crds: Vec<_> = previous.filter(is_a_crd).collect();
        crds.extend(in_cluster.filter(is_a_crd).filter(has_manifests));
        crds.extend(desired.documents.iter().filter(is_a_crd));
        let stamp_of = |crd: &&Document<'a>| Some((crd.origin.stamp()?, has_manifests(crd)));
        let stamps: Option<Vec<_>> = crds.iter().map(stamp_of).collect();
        if stamps.is_some() && stamps == self.stamps {
            return;
        }
        self.stamps = stamps;
        self.table = TypeTable::new();
        for crd in &crds {
            add_manifest_crd(&mut self.table, crd.value, has_manifests(crd));
        }
        if let Some(results) = results {
            results.crds = Some(Stamp::new());
        }
    }
}
