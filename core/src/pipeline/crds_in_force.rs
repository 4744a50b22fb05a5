//! The CRDs among the manifests are compiled before the manifests are paired. Only afterwards is it
//! known which of them the deployer applies.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::pair::Paired;
use crate::model::schema::{TypeTable, add_manifest_crd, defined_kind};
use crate::model::value::Value;
use crate::model::{ClusterState, Identity, ObjectKey};

/// The `compiled` table with the cluster's own schema in place of each of `crds` that
/// is not applied. This is `None` if that changes no manifest's schema.
pub fn correct<'a>(
    compiled: &TypeTable,
    crds: &[Value<'a>],
    paired: &Paired<'a>,
    state: &ClusterState<'a>,
) -> Option<TypeTable> {
    let ids = paired.pairs.iter().map(|pair| pair.manifest.id);
    let kinds = LazyCell::new(|| HashSet::from_iter(ids.map(|id| (id.group(), id.kind))));
    let mut corrected = None;
    for &crd in crds {
        let key = ObjectKey {
            namespace: "",
            ..Identity::of_object(crd).key()
        };
        // A previous manifest is no evidence here, since such a CRD is often upgraded by hand.
        let is_seen = paired.has_cluster || state.saved_copy(key).is_some();
        let Some(in_force) = state.get(key).object().filter(|_| is_seen) else {
            continue;
        };
        if in_force.at("spec.versions") != crd.at("spec.versions")
            && kinds.contains(&defined_kind(crd))
        {
            let table = corrected.get_or_insert_with(|| compiled.clone());
            table.remove_kind(defined_kind(crd));
            add_manifest_crd(table, in_force, true);
        }
    }
    corrected
}
