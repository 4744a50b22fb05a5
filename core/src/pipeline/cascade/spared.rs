//! Previous manifests may hold a parent and its children, and all may have left. It is then the
//! parent's controller that decides on the children, and not the pruning.

use foldhash::{HashMap, HashSet};

use crate::deployer::gitops::{GitOpsKind, Parent, Uninstall};
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};
use crate::pipeline::pair::{Paired, Setups};
use crate::pipeline::prune::{Kept, Pruning};

/// Takes the children that their parent's deletion spares out of the pruning.
pub fn spare_children<'a>(
    setups: &'a Setups<'a>,
    paired: &'a Paired<'a>,
    pruning: &mut Pruning<'a>,
) {
    let mut children: HashMap<Parent<'a>, Vec<Identity<'a>>> = HashMap::default();
    // A parent that deploys itself also does the pruning, before it is deleted.
    let mut deploys_itself = HashSet::default();
    for (setup, object) in setups.departed(paired) {
        for name in Parent::of_manifest(setup, object.value) {
            if name.is(&object.id) {
                deploys_itself.insert(object.id.key());
            }
            children.entry(name).or_default().push(object.id);
        }
    }
    let children_of = |parent: &Identity<'a>| -> Vec<Identity<'a>> {
        let names = Parent::names_of(parent).into_iter();
        let names = names.filter(|_| !deploys_itself.contains(&parent.key()));
        names
            .filter_map(|name| children.get(&name))
            .flatten()
            .copied()
            .collect()
    };

    let by_key = pruning
        .objects
        .iter()
        .map(|it| (it.id.key(), (it.value(), it.is_live)));
    let mut pruned: HashMap<ObjectKey<'a>, _> = by_key.collect();
    let mut left_behind = HashMap::default();
    let mut spared = Vec::new();
    for parent in &pruning.objects {
        let Some(kind) = GitOpsKind::of(&parent.id) else {
            continue;
        };
        let uninstall = Uninstall::of_deletion(kind, parent.id, parent.value());
        let setting = kind.spares_children(parent.value(), parent.setup.prune_propagation());
        for id in children_of(&parent.id) {
            let by_setting = setting
                .as_ref()
                .map(|_| Kept::new(id, format!("{} leaves what it deployed", parent.id)));
            let Some(&(object, is_live)) = pruned.get(&id.key()) else {
                left_behind.extend(by_setting.map(|it| (id.key(), it)));
                continue;
            };
            let policy = uninstall.deletion_policy(parent.setup.config, &id, object, Value::Null);
            spared.extend(match Kept::by(policy, id) {
                Some(kept) if kept.is_certain || is_live => Some(Kept::new(id, kept.reason)),
                doubtful => by_setting.or(doubtful),
            });
        }
    }
    for kept in pruning.kept.iter_mut().filter(|it| !it.is_certain) {
        if let Some(certain) = left_behind.remove(&kept.id.key()) {
            *kept = certain;
        }
    }
    // The children of a parent that stays also stay, and so do theirs.
    let below = |id| {
        children_of(&id)
            .into_iter()
            .map(move |it| Kept::new(it, format!("{id} stays")))
    };
    let staying = pruning
        .kept
        .iter()
        .filter(|it| !pruned.contains_key(&it.id.key()));
    spared.extend(staying.flat_map(|it| below(it.id)));
    while let Some(kept) = spared.pop() {
        if pruned.remove(&kept.id.key()).is_some() {
            spared.extend(below(kept.id));
            pruning.kept.push(kept);
        }
    }
    pruning
        .objects
        .retain(|it| pruned.contains_key(&it.id.key()));
}
