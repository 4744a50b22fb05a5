//! The objects that a Kustomization has applied, from its status.

use crate::model::Identity;
use crate::model::value::{Arena, Value};

#[derive(Hash)]
pub struct Inventory {
    /// This is `None` for a Kustomization without a status, such as one from a repository.
    pub entries: Option<Vec<InventoryEntry>>,
    /// The Kustomization deletes what leaves the inventory.
    pub prunes: bool,
}

#[derive(Hash)]
pub struct InventoryEntry {
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
}

impl Inventory {
    pub fn of(kustomization: Value<'_>) -> Self {
        let entries = match kustomization.at("status.inventory.entries") {
            Value::List(entries) => Some(entries.iter().filter_map(InventoryEntry::of).collect()),
            _ => None,
        };
        Self {
            entries,
            prunes: kustomization.at("spec.prune").is_true(),
        }
    }

    pub fn objects<'a>(&self, arena: &'a Arena) -> Option<Vec<Identity<'a>>> {
        let objects = self.entries.as_ref()?.iter().map(|entry| Identity {
            api_version: arena.alloc_str(&entry.api_version),
            kind: arena.alloc_str(&entry.kind),
            namespace: arena.alloc_str(&entry.namespace),
            name: arena.alloc_str(&entry.name),
        });
        Some(objects.collect())
    }
}

impl InventoryEntry {
    /// An id is `NAMESPACE_NAME_GROUP_KIND`, with `__` for a colon in the name. See
    /// `object.ParseObjMetadata`.
    fn of(entry: &Value<'_>) -> Option<Self> {
        let (namespace, rest) = entry.field("id").as_str()?.split_once('_')?;
        let (rest, kind) = rest.rsplit_once('_')?;
        let (name, group) = rest.rsplit_once('_')?;
        let version = entry.field("v").as_str()?;
        Some(Self {
            api_version: match group {
                "" => version.to_owned(),
                _ => format!("{group}/{version}"),
            },
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.replace("__", ":"),
        })
    }
}
