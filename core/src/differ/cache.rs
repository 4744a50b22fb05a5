//! What a session caches between diffs. A fresh diff starts with an empty cache.

use crate::deployer::helm::ReleaseCache;
use crate::input::cache::Stamp;
use crate::input::read::Document;
use crate::model::schema::{TypeTable, add_crds, is_crd};
use crate::pipeline::ResultCache;

#[derive(Default)]
pub struct SessionCache {
    /// The schemas of the options plus those of the session, if the session has any.
    pub schemas: Option<TypeTable>,
    pub crds: CompiledCrds,
    pub records: Option<ReleaseCache>,
    pub results: Option<ResultCache>,
}

impl SessionCache {
    pub fn for_a_session() -> Self {
        Self {
            records: Some(ReleaseCache::default()),
            results: Some(ResultCache::default()),
            ..Self::default()
        }
    }
}

/// The schemas of the CRDs among the manifests, which will be in force after the deploy.
#[derive(Default)]
pub struct CompiledCrds {
    pub table: TypeTable,
    /// The stamps of the CRDs. This is `None` if a CRD has no stamp, and then the table is never
    /// reused.
    stamps: Option<Vec<Stamp>>,
}

impl CompiledCrds {
    /// Compiles the CRDs among some documents, unless they are unchanged since the last call. If
    /// two define the same kind, the later CRD wins.
    pub fn update<'d, 'a: 'd>(
        &mut self,
        documents: impl Iterator<Item = &'d Document<'a>>,
        results: Option<&mut ResultCache>,
    ) {
        let crds: Vec<_> = documents.filter(|it| is_crd(it.value)).collect();
        let stamps: Option<Vec<_>> = crds.iter().map(|it| it.origin.stamp()).collect();
        if stamps.is_some() && stamps == self.stamps {
            return;
        }
        self.stamps = stamps;
        self.table = TypeTable::new();
        add_crds(&mut self.table, crds.iter().map(|it| it.value));
        if let Some(results) = results {
            results.crds = Some(Stamp::new());
        }
    }
}
