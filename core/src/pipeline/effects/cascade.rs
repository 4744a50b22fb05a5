//! `deletes` on an object that still has a manifest, but is deleted along with its Namespace or its
//! CRD.

use foldhash::HashSet;

use super::kind::Kind;
use crate::model::Identity;
use crate::model::schema::defined_kind;
use crate::pipeline::prune::Pruned;
use crate::report::{Effect, EffectCode};

#[derive(Default)]
pub struct Cascade<'a> {
    namespaces: HashSet<&'a str>,
    /// The group and kind of each pruned CRD. One that is known only by its name has no kind.
    kinds: HashSet<(&'a str, &'a str)>,
}

impl<'a> Cascade<'a> {
    pub fn new(pruned: &[Pruned<'a>]) -> Self {
        let mut cascade = Self::default();
        for pruned in pruned {
            match (Kind::of(&pruned.id), pruned.object) {
                (Kind::Namespace, _) => {
                    cascade.namespaces.insert(pruned.id.name);
                }
                (Kind::Crd, Some(object)) => {
                    cascade.kinds.insert(defined_kind(object.value));
                }
                _ => {}
            }
        }
        cascade
    }

    pub fn deletion_of(&self, id: &Identity<'_>) -> Option<Effect> {
        let (path, message) = if self.namespaces.contains(id.namespace) {
            (".metadata.namespace", "it is deleted with its Namespace")
        } else if self.kinds.contains(&(id.group(), id.kind)) {
            (".kind", "it is deleted with its CRD")
        } else {
            return None;
        };
        Some(Effect {
            path: Some(path.into()),
            ..Effect::new(EffectCode::Deletes, message)
        })
    }
}
