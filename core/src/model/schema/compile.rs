//! OpenAPI schemas, as CRDs and clusters publish them, into types. For lists and maps this follows
//! kube-openapi's `schemaconv.ToSchemaFromOpenAPI`.

use foldhash::HashMap;

use super::{
    Field, Shape, Type, TypeDef, TypeId, TypeTable, Zero, add_object_fields, builtin, flag,
};
use crate::limits::MAX_DEPTH;
use crate::model::value::Value;
use crate::sort::Sort;

const GO_PACKAGES: [&str; 4] = [
    "io.k8s.api.",
    "io.k8s.apimachinery.pkg.apis.",
    "io.k8s.apiextensions-apiserver.pkg.apis.",
    "io.k8s.kube-aggregator.pkg.apis.",
];

/// The name that the built-in table would have for a schema of Kubernetes' own.
pub fn builtin_name(name: &str) -> Option<&str> {
    GO_PACKAGES
        .iter()
        .find_map(|package| name.strip_prefix(package))
}

/// How the server holds the values that a schema describes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    /// It decodes them into Go types.
    GoType,
    /// It keeps them as JSON, under a custom resource's structural schema.
    Custom,
}

impl Storage {
    fn flags(self) -> u16 {
        match self {
            Self::GoType => 0,
            Self::Custom => flag::CUSTOM,
        }
    }
}

pub struct Compiler<'t, 'a> {
    pub table: &'t mut TypeTable,
    /// The schemas that `$ref` can name.
    components: Value<'a>,
    compiled: HashMap<&'a str, TypeId>,
    depth: usize,
}

impl<'t, 'a> Compiler<'t, 'a> {
    pub fn new(table: &'t mut TypeTable, components: Value<'a>) -> Self {
        Self {
            table,
            components,
            compiled: HashMap::default(),
            depth: 0,
        }
    }

    /// The type of a custom resource, with these flags besides its own.
    pub fn custom_resource(&mut self, schema: Value<'a>, flags: u16) -> TypeId {
        let mut fields = self.properties(schema, Storage::Custom, builtin::ANY);
        add_object_fields(&mut fields);
        let mut def = self.map_with(fields, schema, Storage::Custom);
        def.flags |= flags;
        self.table.add_type(def)
    }

    /// The type of a named schema that stands for a Go type.
    pub fn go_type(&mut self, name: &'a str) -> TypeId {
        if let Some(id) = self.compiled.get(name) {
            return *id;
        }
        let origin = builtin_name(name).and_then(Type::named);
        if let Some(id) = better_known_builtin(name, origin) {
            return id;
        }
        // The slot is taken first, because a type may contain itself.
        let id = self.table.add_type(TypeDef::of_shape(Shape::Any));
        self.compiled.insert(name, id);
        let schema = self.components.field(name);
        let def = self.definition(schema, Storage::GoType, origin.unwrap_or(builtin::ANY));
        self.table.replace_type(id, def);
        id
    }

    /// `origin` is the built-in type that stands in the same place, or `ANY`.
    fn compile(&mut self, schema: Value<'a>, storage: Storage, origin: TypeId) -> TypeId {
        let Some(name) = referenced_name(schema) else {
            let def = self.definition(schema, storage, origin);
            return self.table.add_type(def);
        };
        // A field can say otherwise than the type that it refers to.
        let id = self.go_type(name);
        let mut variant = self.table.def(id).clone();
        variant.flags |= flags_of(schema);
        if schema.field("x-kubernetes-map-type").text() == "granular" {
            variant.flags &= !flag::ATOMIC;
        }
        if variant.flags == self.table.def(id).flags {
            id
        } else {
            self.table.add_type(variant)
        }
    }

    /// The type of a list's items or of a map's values.
    fn element(&mut self, schema: Value<'a>, storage: Storage) -> TypeId {
        let id = self.compile(schema, storage, builtin::ANY);
        if storage == Storage::Custom
            && let Some(default) = schema.get("default")
        {
            self.table.element_defaults.push((id, default.to_text()));
        }
        id
    }

    fn definition(&mut self, schema: Value<'a>, storage: Storage, origin: TypeId) -> TypeDef {
        if self.depth >= MAX_DEPTH {
            return TypeDef::of_shape(Shape::Any);
        }
        self.depth += 1;
        let def = match shape_of(schema, storage) {
            Shape::List => self.list(schema, storage),
            Shape::Map => self.map(schema, storage, origin),
            shape => TypeDef {
                flags: storage.flags() | flags_of(schema),
                ..TypeDef::of_shape(shape)
            },
        };
        self.depth -= 1;
        def
    }

    fn map(&mut self, schema: Value<'a>, storage: Storage, origin: TypeId) -> TypeDef {
        let mut fields = self.properties(schema, storage, origin);
        if schema.field("x-kubernetes-embedded-resource").is_true() {
            add_object_fields(&mut fields);
        }
        TypeDef {
            origin,
            ..self.map_with(fields, schema, storage)
        }
    }

    /// OpenAPI does not say what becomes of a zero value, so that is taken from `origin`.
    fn properties(&mut self, schema: Value<'a>, storage: Storage, origin: TypeId) -> Vec<Field> {
        let mut fields = Vec::new();
        for &(name, property) in schema.field("properties").entries() {
            let go_type = Type::new(self.table, origin);
            let (zero, field_origin) = match go_type.declared(name) {
                Some(known) => (known.zero, go_type.of(known).origin()),
                None => (zero_of(property, storage), builtin::ANY),
            };
            fields.push(Field {
                name: name.to_owned().into(),
                type_id: self.compile(property, storage, field_origin),
                zero,
                default: default_of(property, storage).into(),
            });
        }
        fields
    }

    fn map_with(&mut self, fields: Vec<Field>, schema: Value<'a>, storage: Storage) -> TypeDef {
        let others = schema.field("additionalProperties");
        let takes_anything = others.is_true()
            || schema
                .field("x-kubernetes-preserve-unknown-fields")
                .is_true()
            || (storage == Storage::GoType && fields.is_empty());
        let element = if others.is_map() {
            Some(self.element(others, storage))
        } else if takes_anything {
            Some(builtin::ANY)
        } else {
            None
        };
        TypeDef {
            flags: storage.flags() | flag::CLOSED | flags_of(schema),
            element,
            fields: self.table.add_fields(fields),
            ..TypeDef::of_shape(Shape::Map)
        }
    }

    fn list(&mut self, schema: Value<'a>, storage: Storage) -> TypeDef {
        let element = self.element(schema.field("items"), storage);
        let merge_key = schema.field("x-kubernetes-patch-merge-key").text();
        let mut flags = storage.flags() | flags_of(schema);
        let is_patch_merged = flags & flag::PATCH_MERGE != 0;
        let mut key_names = Vec::new();
        match schema.field("x-kubernetes-list-type").text() {
            "map" => {
                let listed = schema.field("x-kubernetes-list-map-keys").items();
                key_names.extend(listed.iter().map(|key| key.text()));
            }
            "set" => flags |= flag::SET,
            // With no list type, server-side apply goes by the patch strategy.
            "" if is_patch_merged && merge_key.is_empty() => flags |= flag::SET,
            "" if is_patch_merged => key_names.push(merge_key),
            _ => {}
        }
        key_names.order();
        key_names.dedup();

        let item = Type::new(self.table, element);
        let mut keys = Vec::new();
        for name in key_names {
            keys.push(match item.declared(name) {
                Some(declared) => declared.clone(),
                None => Field {
                    name: name.to_owned().into(),
                    ..Field::new("", builtin::ANY, Zero::Keep, "")
                },
            });
        }
        TypeDef {
            flags,
            element: Some(element),
            fields: self.table.add_fields(keys),
            merge_key: merge_key.to_owned().into(),
            ..TypeDef::of_shape(Shape::List)
        }
    }
}

/// The types that OpenAPI describes only loosely, most of them since they have their own JSON form.
fn better_known_builtin(name: &str, origin: Option<TypeId>) -> Option<TypeId> {
    if origin == Some(builtin::META_V1_OBJECT_META) {
        return origin;
    }
    match name.rsplit('.').next()? {
        "Quantity" => Some(builtin::QUANTITY),
        "IntOrString" => Some(builtin::INT_OR_STR),
        "Time" => Some(builtin::TIME),
        "MicroTime" => Some(builtin::MICRO_TIME),
        "Duration" => Some(builtin::DURATION),
        "RawExtension" => Some(builtin::RAW),
        "JSONSchemaProps" => origin,
        _ => None,
    }
}

/// The component that a schema refers to. A reference that has siblings is wrapped in `allOf`.
fn referenced_name(schema: Value<'_>) -> Option<&str> {
    let referrer = match schema.field("allOf").items() {
        [wrapped, ..] if schema.get("type").is_none() => *wrapped,
        _ => schema,
    };
    referrer.field("$ref").as_str()?.rsplit('/').next()
}

fn shape_of(schema: Value<'_>, storage: Storage) -> Shape {
    if schema.field("x-kubernetes-int-or-string").is_true() {
        return Shape::IntOrStr;
    }
    let is_bytes = storage == Storage::GoType && schema.field("format").text() == "byte";
    match schema.field("type").text() {
        "string" if is_bytes => Shape::Bytes,
        "string" => Shape::Str,
        "integer" => Shape::Int,
        "number" => Shape::Float,
        "boolean" => Shape::Bool,
        "array" => Shape::List,
        "object" => Shape::Map,
        _ if schema.get("properties").is_some() => Shape::Map,
        _ => Shape::Any,
    }
}

fn flags_of(schema: Value<'_>) -> u16 {
    let mut flags = 0;
    for strategy in schema
        .field("x-kubernetes-patch-strategy")
        .text()
        .split([',', '|'])
    {
        match strategy {
            "merge" => flags |= flag::PATCH_MERGE,
            "replace" => flags |= flag::PATCH_REPLACE,
            "retainKeys" => flags |= flag::RETAIN_KEYS,
            _ => {}
        }
    }
    if schema.field("x-kubernetes-map-type").text() == "atomic" {
        flags |= flag::ATOMIC;
    }
    if schema.field("nullable").is_true() {
        flags |= flag::NULLABLE;
    }
    flags
}

/// This is for a field that the built-in table lacks. A cluster publishes a zero default for what
/// it always writes. Otherwise a scalar's zero is kept, which at worst shows a change too many.
fn zero_of(property: Value<'_>, storage: Storage) -> Zero {
    if storage == Storage::Custom {
        Zero::Keep
    } else if property.get("default").is_some_and(Value::is_zero) {
        Zero::Fill
    } else if matches!(property.field("type").text(), "array" | "object") {
        Zero::Drop
    } else {
        Zero::Keep
    }
}

/// A property's default as JSON, or nothing. On a Go struct, `{}` only says that it is no pointer.
fn default_of(property: Value<'_>, storage: Storage) -> String {
    match property.field("default") {
        Value::Null => String::new(),
        Value::Map(map) if map.is_empty() && storage == Storage::GoType => String::new(),
        default => default.to_text(),
    }
}
