//! Types as flat data, which refer to each other by number.

use std::borrow::Cow;
use std::ops::Range;

use super::constraints::Constraints;
use super::rows::builtin_table;
use super::{builtin, group_of};
use crate::model::value::{Arena, Value, json, key_order, same_text};

/// Built-in types come first. A host's types follow them, and may refer to them.
pub type TypeId = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// No schema: maps merge by key and lists are atomic.
    Any,
    Bool,
    Int,
    Float,
    Str,
    /// Base64.
    Bytes,
    Time,
    MicroTime,
    Duration,
    Quantity,
    IntOrStr,
    Map,
    List,
}

/// Facts about a type, as bits.
pub mod flag {
    /// Server-side apply replaces and owns it whole.
    pub const ATOMIC: u16 = 1;
    /// A list whose items are their own keys.
    pub const SET: u16 = 1 << 1;
    /// Client-side apply merges this list.
    pub const PATCH_MERGE: u16 = 1 << 2;
    /// Client-side apply replaces this map.
    pub const PATCH_REPLACE: u16 = 1 << 3;
    /// Client-side apply clears the fields that the manifest leaves out, here or in this list's
    /// items.
    pub const RETAIN_KEYS: u16 = 1 << 4;
    /// Stored as JSON under a structural schema, not decoded into a Go type.
    pub const CUSTOM: u16 = 1 << 5;
    /// A null is stored, where otherwise it would be dropped or defaulted.
    pub const NULLABLE: u16 = 1 << 6;
    /// Comes from the host, so a field that it lacks is one that the server lacks.
    pub const CLOSED: u16 = 1 << 8;
    /// A kind from a CRD, which names all of its versions.
    pub const FROM_CRD: u16 = 1 << 9;
    /// A custom kind with no status subresource, whose status is written like any other field.
    pub const WRITES_STATUS: u16 = 1 << 10;
    /// A kind from a CRD with no conversion webhook, whose versions differ only in `apiVersion`.
    pub const NO_CONVERSION: u16 = 1 << 11;
}

/// The definition of a type. [`super::Type`] is the way to read one.
#[derive(Debug, Clone)]
pub struct TypeDef {
    pub shape: Shape,
    pub flags: u16,
    /// The built-in type whose per-kind rules hold for this one, or `ANY`.
    pub origin: TypeId,
    /// The type of a list's items, or of a map's values under keys that are not declared.
    pub element: Option<TypeId>,
    /// A map's declared fields or a list's key fields, sorted by name.
    pub fields: FieldRange,
    /// The key by which client-side apply matches a list's items.
    pub merge_key: Cow<'static, str>,
}

impl TypeDef {
    /// A type of which only the shape is known.
    pub const fn of_shape(shape: Shape) -> Self {
        Self {
            shape,
            flags: 0,
            origin: builtin::ANY,
            element: None,
            fields: FieldRange::new(0..0),
            merge_key: Cow::Borrowed(""),
        }
    }
}

/// Where a type's fields are in its table. The built-in fields are numbered first.
#[derive(Debug, Clone, Copy)]
pub struct FieldRange {
    first: u32,
    count: u32,
}

impl FieldRange {
    pub(super) const fn new(range: Range<usize>) -> Self {
        Self {
            first: range.start as u32,
            count: (range.end - range.start) as u32,
        }
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }
}

/// What Go's JSON encoder does with a field that holds nothing. OpenAPI does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zero {
    /// Leaves out a zero value: `hostNetwork: false`.
    Drop,
    /// A pointer: leaves out null, keeps zero: `automountServiceAccountToken: false`.
    Keep,
    /// Always writes it, as its zero value if need be: `resources: {}`.
    Fill,
    /// Always writes it, as null if need be: a Role's `rules`.
    Null,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: Cow<'static, str>,
    pub type_id: TypeId,
    pub zero: Zero,
    /// JSON, or empty.
    pub default: Cow<'static, str>,
}

impl Field {
    pub const fn new(
        name: &'static str,
        type_id: TypeId,
        zero: Zero,
        default: &'static str,
    ) -> Self {
        Self {
            name: Cow::Borrowed(name),
            type_id,
            zero,
            default: Cow::Borrowed(default),
        }
    }

    pub fn default_value<'a>(&'a self, arena: &'a Arena) -> Option<Value<'a>> {
        if self.default.is_empty() {
            return None;
        }
        json::parse(arena, &self.default).ok()
    }
}

/// One version of one kind.
#[derive(Debug, Clone)]
pub struct Kind {
    pub api_version: Cow<'static, str>,
    pub kind: Cow<'static, str>,
    /// The name in URLs, or empty.
    pub plural: Cow<'static, str>,
    pub namespaced: Option<bool>,
    pub type_id: TypeId,
    /// What a custom resource's schema asks of values.
    pub constraints: Option<Box<Constraints>>,
}

/// The built-in types of one Kubernetes version, and any types that extend them.
#[derive(Debug, Clone)]
pub struct TypeTable {
    builtin_types: &'static [TypeDef],
    builtin_fields: &'static [Field],
    types: Vec<TypeDef>,
    fields: Vec<Field>,
    /// Sorted by kind. Of two for one version, the earlier counts.
    kinds: Vec<Kind>,
    /// The defaults of list items and map values, as JSON, by their type.
    pub(super) element_defaults: Vec<(TypeId, String)>,
    /// Versions of custom resources, each with the storage version that it becomes with no webhook.
    pub(super) storage_versions: Vec<(TypeId, TypeId)>,
}

pub(super) static UNTYPED: TypeDef = TypeDef::of_shape(Shape::Any);
pub(super) static EMPTY_TABLE: TypeTable = TypeTable::of_builtins(&[], &[], Vec::new());

impl Default for TypeTable {
    fn default() -> Self {
        Self::new()
    }
}

impl TypeTable {
    /// A table with no kinds yet, over the newest Kubernetes version's types.
    pub fn new() -> Self {
        Self::extending(builtin::NEWEST)
    }

    /// A table with no kinds yet, over the types of this Kubernetes minor version.
    pub fn extending(minor: u8) -> Self {
        let base = builtin_table(minor);
        Self::of_builtins(base.builtin_types, base.builtin_fields, Vec::new())
    }

    pub(super) const fn of_builtins(
        builtin_types: &'static [TypeDef],
        builtin_fields: &'static [Field],
        kinds: Vec<Kind>,
    ) -> Self {
        Self {
            builtin_types,
            builtin_fields,
            types: Vec::new(),
            fields: Vec::new(),
            kinds,
            element_defaults: Vec::new(),
            storage_versions: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn def(&self, id: TypeId) -> &TypeDef {
        let id = id as usize;
        match self.builtin_types.get(id) {
            Some(def) => def,
            None => self
                .types
                .get(id - self.builtin_types.len())
                .unwrap_or(&UNTYPED),
        }
    }

    #[inline]
    pub(super) fn fields(&self, def: &TypeDef) -> &[Field] {
        let (first, count) = (def.fields.first as usize, def.fields.count as usize);
        let fields = match first.checked_sub(self.builtin_fields.len()) {
            None => self.builtin_fields.get(first..first + count),
            Some(first) => self.fields.get(first..first + count),
        };
        // Only this table makes its ranges, so they are within it.
        debug_assert!(fields.is_some());
        fields.unwrap_or(&[])
    }

    /// The kinds of one name, in any group and version. The last that was added comes first.
    pub(super) fn kinds_named(&self, kind: &str) -> impl Iterator<Item = &Kind> {
        let end = self
            .kinds
            .partition_point(|known| key_order(&known.kind, kind).is_le());
        let (up_to_name, _) = self.kinds.split_at(end);
        up_to_name
            .iter()
            .rev()
            .take_while(move |known| same_text(&known.kind, kind))
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub fn add_type(&mut self, def: TypeDef) -> TypeId {
        self.types.push(def);
        (self.builtin_types.len() + self.types.len() - 1) as TypeId
    }

    /// Fills in a type that was added before its definition was known.
    pub(super) fn replace_type(&mut self, id: TypeId, def: TypeDef) {
        if let Some(at) = (id as usize).checked_sub(self.builtin_types.len())
            && let Some(slot) = self.types.get_mut(at)
        {
            *slot = def;
        }
    }

    /// The fields must be sorted by name.
    pub fn add_fields(&mut self, fields: Vec<Field>) -> FieldRange {
        let first = self.builtin_fields.len() + self.fields.len();
        let range = FieldRange::new(first..first + fields.len());
        self.fields.extend(fields);
        range
    }

    /// Removes every version of a group's kind.
    pub fn remove_kind(&mut self, (group, kind): (&str, &str)) {
        self.kinds
            .retain(|it| it.kind != kind || group_of(&it.api_version) != group);
    }

    /// A kind that is added later wins over an earlier one.
    pub(super) fn add_kind(&mut self, kind: Kind) {
        let at = self.kinds.partition_point(|other| other.kind <= kind.kind);
        self.kinds.insert(at, kind);
    }
}

/// Declares the fields that every API object has, in place of what a schema says of them.
pub fn add_object_fields(fields: &mut Vec<Field>) {
    for (name, type_id) in [
        ("apiVersion", builtin::STR),
        ("kind", builtin::STR),
        ("metadata", builtin::META_V1_OBJECT_META),
    ] {
        fields.retain(|field| field.name != name);
        let at = fields.partition_point(|field| *field.name < *name);
        fields.insert(at, Field::new(name, type_id, Zero::Keep, ""));
    }
}
