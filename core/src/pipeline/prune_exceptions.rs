//! The deletions that depend on other objects: those that the deployer spares after all, and those
//! that are in doubt.

use foldhash::{HashMap, HashSet};

use super::DiffContext;
use super::pair::Paired;
use super::prune::{Kept, Pruning};
use crate::deployer::Neighbours;
use crate::report::{Code, Diagnostic};

pub fn apply<'a>(pruning: &mut Pruning<'a>, context: DiffContext<'a>, paired: &Paired<'a>) {
    if pruning.objects.is_empty() {
        return;
    }
    let neighbours = neighbours(pruning, paired);
    pruning.objects.retain(|pruned| {
        let object = pruned.object.map(|it| it.value).unwrap_or_default();
        let Some(reason) = pruned.setup.spares(&pruned.id, object, &neighbours) else {
            return true;
        };
        if pruned.had_manifest {
            pruning.kept.push(Kept::new(pruned.id, reason));
        }
        false
    });

    let ids = paired.pairs.iter().map(|pair| pair.manifest.id);
    let by_name: HashMap<_, _> = ids.map(|id| ((id.group(), id.kind, id.name), id)).collect();
    for pruned in pruning.objects.iter_mut().filter(|it| !it.is_live) {
        let id = pruned.id;
        if context.catalog.is_namespaced(id.group(), id.kind).is_none()
            && let Some(namesake) = by_name.get(&(id.group(), id.kind, id.name))
        {
            pruned.notes.push(Diagnostic::new(
                Code::MissingSchema,
                format!(
                    "the scope of {} is unknown. If it is cluster-scoped, this is the same object \
                     as {namesake}, and nothing is deleted",
                    id.kind
                ),
                "Give its CRD in `schemas`.",
            ));
        }
    }
}

/// A StatefulSet that is pruned leaves its claims without an owner, and Argo CD's next sync prunes
/// those that it tracks. So only the StatefulSets that stay protect their claims.
fn neighbours<'a>(pruning: &Pruning<'a>, paired: &Paired<'a>) -> Neighbours<'a> {
    let mut neighbours = Neighbours::default();
    for pair in &paired.pairs {
        neighbours.namespaces.insert(pair.manifest.id.namespace);
        let previous = pair.previous.as_deref().filter(|_| !paired.has_cluster);
        if let Some(deployed) = pair.live.as_ref().or(previous) {
            neighbours.claims.add(&deployed.id, deployed.value);
        }
    }
    let pruned: HashSet<_> = pruning.objects.iter().map(|it| it.id.key()).collect();
    for live in &paired.extraneous {
        if !pruned.contains(&live.id.key()) {
            neighbours.claims.add(&live.id, live.value);
        }
    }
    neighbours
}
