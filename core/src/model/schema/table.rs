//! Types as flat data. The built-in table is static, so nothing is parsed at start-up.

use std::borrow::Cow;

use super::builtin;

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
    /// Client-side apply clears the fields that the manifest leaves out, here or in this list's items.
    pub const RETAIN_KEYS: u16 = 1 << 4;
    /// Stored as JSON under a structural schema, not decoded into a Go type.
    pub const CUSTOM: u16 = 1 << 5;
    pub const NULLABLE: u16 = 1 << 6;
    /// Has the rule `self == oldSelf`.
    pub const IMMUTABLE: u16 = 1 << 7;
    /// Comes from the host, so a field that it lacks is one that the server lacks.
    pub const CLOSED: u16 = 1 << 8;
    /// A kind from a CRD, which names all of its versions.
    pub const FROM_CRD: u16 = 1 << 9;
}

#[derive(Debug, Clone)]
pub struct Node {
    pub shape: Shape,
    pub flags: u16,
    /// The built-in type whose per-kind rules hold for this one, or `ANY`.
    pub origin: TypeId,
    /// The type of a list's items, or of a map's values under keys that are not declared.
    pub element: Option<TypeId>,
    /// A map's declared fields or a list's key fields, sorted by name: the first and how many.
    pub fields: (u32, u32),
    /// The key by which client-side apply matches a list's items.
    pub merge_key: Cow<'static, str>,
}

impl Node {
    pub const fn scalar(shape: Shape) -> Self {
        Self::new(shape, 0, builtin::ANY, None, (0, 0), "")
    }

    pub const fn new(
        shape: Shape,
        flags: u16,
        origin: TypeId,
        element: Option<TypeId>,
        fields: (u32, u32),
        merge_key: &'static str,
    ) -> Self {
        Self {
            shape,
            flags,
            origin,
            element,
            fields,
            merge_key: Cow::Borrowed(merge_key),
        }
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
}

impl Kind {
    pub const fn new(
        api_version: &'static str,
        kind: &'static str,
        plural: &'static str,
        namespaced: bool,
        type_id: TypeId,
    ) -> Self {
        let (api_version, kind, plural) = (
            Cow::Borrowed(api_version),
            Cow::Borrowed(kind),
            Cow::Borrowed(plural),
        );
        Self {
            api_version,
            kind,
            plural,
            namespaced: Some(namespaced),
            type_id,
        }
    }
}

/// Types that extend the built-in ones.
#[derive(Debug, Default)]
pub struct Table {
    nodes: Vec<Node>,
    fields: Vec<Field>,
    /// Sorted by kind. Of two for one version, the earlier counts.
    kinds: Vec<Kind>,
    /// The defaults of list items and map values, as JSON, by their type.
    pub(super) element_defaults: Vec<(TypeId, String)>,
    /// Versions of custom resources, each with the storage version that it becomes with no webhook.
    pub(super) storage_versions: Vec<(TypeId, TypeId)>,
}

static UNTYPED: Node = Node::scalar(Shape::Any);

impl Table {
    pub const fn new() -> Self {
        Self {
            nodes: Vec::new(),
            fields: Vec::new(),
            kinds: Vec::new(),
            element_defaults: Vec::new(),
            storage_versions: Vec::new(),
        }
    }

    #[inline]
    pub fn node(&self, id: TypeId) -> &Node {
        let id = id as usize;
        builtin::NODES
            .get(id)
            .or_else(|| self.nodes.get(id - builtin::NODES.len()))
            .unwrap_or(&UNTYPED)
    }

    #[inline]
    pub fn fields(&self, node: &Node) -> &[Field] {
        let (first, count) = (node.fields.0 as usize, node.fields.1 as usize);
        match first.checked_sub(builtin::FIELDS.len()) {
            None => builtin::FIELDS.get(first..first + count),
            Some(first) => self.fields.get(first..first + count),
        }
        .unwrap_or_default()
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub fn add_node(&mut self, node: Node) -> TypeId {
        self.nodes.push(node);
        (builtin::NODES.len() + self.nodes.len() - 1) as TypeId
    }

    pub fn replace_node(&mut self, id: TypeId, node: Node) {
        if let Some(slot) = (id as usize)
            .checked_sub(builtin::NODES.len())
            .and_then(|at| self.nodes.get_mut(at))
        {
            *slot = node;
        }
    }

    /// The fields must be sorted by name.
    pub fn add_fields(&mut self, fields: Vec<Field>) -> (u32, u32) {
        let range = (
            (builtin::FIELDS.len() + self.fields.len()) as u32,
            fields.len() as u32,
        );
        self.fields.extend(fields);
        range
    }

    /// A later kind wins over an earlier one.
    pub fn add_kind(&mut self, kind: Kind) {
        self.kinds.insert(
            self.kinds.partition_point(|other| other.kind < kind.kind),
            kind,
        );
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
