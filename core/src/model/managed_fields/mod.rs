//! managedFields, which say who owns which field.

mod field_set;
mod gaps;
mod infer;
mod owners;
mod ownership;

pub use self::field_set::FieldSet;
pub use self::gaps::Gap;
pub use self::infer::infer_type;
pub use self::owners::{ChildOwners, Owners};
pub use self::ownership::Ownership;
use crate::model::path::Step;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::sort::Sort;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// One entry of managedFields, which is a `ManagedFieldsEntry` in Go.
#[derive(Debug, Clone, Copy)]
pub struct Manager<'a> {
    pub name: &'a str,
    /// It came from a server-side apply, not from an update.
    pub applied: bool,
    pub subresource: &'a str,
    pub api_version: &'a str,
    pub time: &'a str,
    pub fields: FieldSet<'a>,
}

impl<'a> Manager<'a> {
    pub fn read_all(arena: &'a Arena, managed_fields: Value<'a>) -> &'a [Self] {
        arena.alloc_slice_fill_iter(managed_fields.items().iter().map(|entry| Self {
            name: entry.field("manager").text(),
            applied: entry.field("operation").text() == "Apply",
            subresource: entry.field("subresource").text(),
            api_version: entry.field("apiVersion").text(),
            time: entry.field("time").text(),
            fields: FieldSet::new(entry.field("fieldsV1")),
        }))
    }

    /// Whether this is the entry that a server-side apply under a name replaces.
    pub fn is_applier(&self, name: &str) -> bool {
        self.applied && self.subresource.is_empty() && self.name == name
    }

    /// Whether two entries, from two versions of an object, are the same manager's. This mirrors
    /// `BuildManagerIdentifier`, for which the API version matters only to an update.
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name
            && self.applied == other.applied
            && self.subresource == other.subresource
            && (self.applied || self.api_version == other.api_version)
    }

    /// Whether this entry was written by a client-side apply.
    pub fn wrote_last_applied(&self) -> bool {
        let annotations = self
            .fields
            .field("metadata")
            .and_then(|metadata| metadata.field("annotations"));
        !self.applied
            && annotations.is_some_and(|annotations| annotations.field(LAST_APPLIED).is_some())
    }

    /// Whether it owns the node at a path, something inside it, or an atomic value around it.
    pub fn touches(&self, arena: &'a Arena, ty: Type<'a>, path: &[Step<'a>]) -> bool {
        self.fields.ownership_at(arena, ty, path).is_some()
    }
}

/// Whether managedFields, if there are any, have entries that the server could have written. This
/// mirrors `DecodeManagedFields`, but looks only at the top of each field set.
pub fn is_readable(managed_fields: Value<'_>) -> bool {
    let is_entry = |entry: &Value<'_>| {
        // An apply needs a manager, and the server keeps no entry for one that owns nothing.
        let owns_nothing =
            entry.field("fieldsV1").is_zero() && entry.field("subresource").is_zero();
        let is_whole_apply = !entry.field("manager").is_zero() && !owns_nothing;
        let operation = entry.field("operation").text();
        (operation == "Update" || (operation == "Apply" && is_whole_apply))
            && matches!(entry.field("fieldsType").text(), "FieldsV1" | "")
            && FieldSet::new(entry.field("fieldsV1")).is_well_formed()
    };
    match managed_fields {
        Value::List(entries) => entries.iter().all(is_entry),
        other => other.is_null(),
    }
}

/// The managers of one version of an object, in which to find those of another.
pub struct ManagerIndex<'m, 'a>(Vec<&'m Manager<'a>>);

impl<'m, 'a> ManagerIndex<'m, 'a> {
    pub fn new(managers: &'m [Manager<'a>]) -> Self {
        let mut by_name: Vec<_> = managers.iter().collect();
        by_name.order_by_key(|manager| manager.name);
        Self(by_name)
    }

    pub fn find(&self, who: &Manager<'a>) -> Option<&'m Manager<'a>> {
        let start = self.0.partition_point(|manager| manager.name < who.name);
        let (_, from_name) = self.0.split_at(start);
        let mut same_name = from_name
            .iter()
            .take_while(|manager| manager.name == who.name);
        same_name.find(|manager| manager.is(who)).copied()
    }
}

/// The names of some managers, each once.
pub fn names<'m, 'a: 'm>(managers: impl Iterator<Item = &'m Manager<'a>>) -> Vec<&'a str> {
    let mut names: Vec<_> = managers.map(|manager| manager.name).collect();
    names.order();
    names.dedup();
    names
}
