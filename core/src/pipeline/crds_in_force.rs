//! The CRDs among the manifests are compiled before the manifests are paired. Only afterwards is it
//! known which of them the deployer applies.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::pair::Paired;
use crate::model::schema::{TypeTable, add_manifest_crd, defined_kind};
use crate::model::value::Value;
use crate::model::{ClusterState, Identity, Lookup, ObjectKey};

/// The `compiled` table with the cluster's own schema, or with none, in place of each of `crds` that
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
        let in_force = match state.get(key) {
            // The manifest is still the best guess.
            Lookup::Unknown => continue,
            known => known.object(),
        };
        let is_right = in_force.is_some_and(|it| it.at("spec.versions") == crd.at("spec.versions"));
        if is_right || !kinds.contains(&defined_kind(crd)) {
            continue;
        }
        let table = corrected.get_or_insert_with(|| compiled.clone());
        table.remove_kind(defined_kind(crd));
        if let Some(in_force) = in_force {
            add_manifest_crd(table, in_force, true);
        }
    }
    corrected
}
