//! The first stage: the host's texts and objects become documents.

use crate::input::Deploy;
use crate::input::read::{self, Contents, Document, Role};
use crate::model::schema::{TypeTable, add_document, is_crd};
use crate::model::value::Arena;

/// All that a diff is given, read but not yet matched up.
pub struct Documents<'a> {
    pub desired: Contents<'a>,
    pub live: Contents<'a>,
    pub dry_runs: Contents<'a>,
}

pub fn read<'a>(arena: &'a Arena, deploy: &'a Deploy<'a>) -> Documents<'a> {
    let live = match &deploy.live {
        Some(live) => read::read(arena, live, Role::Live),
        None => Contents::default(),
    };
    Documents {
        desired: read::read(arena, &deploy.desired, Role::Manifests),
        live,
        dry_runs: read::read(arena, &deploy.dry_run, Role::DryRun),
    }
}

/// The schemas of the CRDs among some manifests, which will be in force after the apply.
pub fn crds_among(manifests: &[Document<'_>]) -> TypeTable {
    let mut table = TypeTable::new();
    for manifest in manifests {
        if is_crd(manifest.value) {
            // A CRD that is malformed is reported as the manifest that it is.
            add_document(&mut table, manifest.value).ok();
        }
    }
    table
}
