//! OpenAPI schemas, as CRDs and clusters publish them, into types.

use foldhash::HashMap;

use super::{Field, Node, Shape, Table, Type, TypeId, Zero, add_object_fields, builtin, flag};
use crate::limits::MAX_DEPTH;
use crate::model::value::Value;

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

pub struct Compiler<'t, 'a> {
    table: &'t mut Table,
    /// The schemas that `$ref` can name.
    components: Value<'a>,
    compiled: HashMap<&'a str, TypeId>,
    depth: usize,
}

impl<'t, 'a> Compiler<'t, 'a> {
    pub fn new(table: &'t mut Table, components: Value<'a>) -> Self {
        Self {
            table,
            components,
            compiled: HashMap::default(),
            depth: 0,
        }
    }

    pub fn table(&mut self) -> &mut Table {
        self.table
    }

    /// The type of a custom resource.
    pub fn custom_resource(&mut self, schema: Value<'a>, flags: u16) -> TypeId {
        let node = self.map(schema, flag::CUSTOM, builtin::ANY, true);
        self.table.add_node(Node {
            flags: node.flags | flags,
            ..node
        })
    }

    /// The type of a named schema that stands for a Go type.
    pub fn go_type(&mut self, name: &'a str) -> TypeId {
        if let Some(id) = self.compiled.get(name) {
            return *id;
        }
        let origin = builtin_name(name).and_then(Type::named);
        // Types with their own JSON form are described only loosely in OpenAPI.
        match (origin, name.rsplit('.').next().unwrap_or_default()) {
            (Some(builtin::META_V1_OBJECT_META), _) => return builtin::META_V1_OBJECT_META,
            (_, "Quantity") => return builtin::QUANTITY,
            (_, "IntOrString") => return builtin::INT_OR_STR,
            (_, "Time") => return builtin::TIME,
            (_, "MicroTime") => return builtin::MICRO_TIME,
            (_, "Duration") => return builtin::DURATION,
            (Some(id), "JSONSchemaProps") => return id,
            (_, "RawExtension") => return builtin::RAW,
            _ => {}
        }
        // The slot is taken first, because a type may contain itself.
        let id = self.table.add_node(Node::scalar(Shape::Any));
        self.compiled.insert(name, id);
        let node = self.node(
            self.components.field(name),
            0,
            origin.unwrap_or(builtin::ANY),
        );
        self.table.replace_node(id, node);
        id
    }

    fn compile(&mut self, schema: Value<'a>, inherited: u16, origin: TypeId) -> TypeId {
        let referrer = schema
            .field("allOf")
            .items()
            .first()
            .filter(|_| schema.get("type").is_none());
        let Some(target) = referrer.unwrap_or(&schema).field("$ref").as_str() else {
            let node = self.node(schema, inherited, origin);
            return self.table.add_node(node);
        };
        let id = self.go_type(target.rsplit('/').next().unwrap_or_default());
        let mut variant = self.table.node(id).clone();
        variant.flags |= flags_of(schema);
        if schema.field("x-kubernetes-map-type").text() == "granular" {
            variant.flags &= !flag::ATOMIC;
        }
        if variant.flags == self.table.node(id).flags {
            id
        } else {
            self.table.add_node(variant)
        }
    }

    fn element(&mut self, schema: Value<'a>, inherited: u16) -> TypeId {
        let id = self.compile(schema, inherited, builtin::ANY);
        if let Some(default) = schema
            .get("default")
            .filter(|_| inherited & flag::CUSTOM != 0)
        {
            self.table.element_defaults.push((id, default.to_text()));
        }
        id
    }

    fn node(&mut self, schema: Value<'a>, inherited: u16, origin: TypeId) -> Node {
        if self.depth >= MAX_DEPTH {
            return Node::scalar(Shape::Any);
        }
        self.depth += 1;
        let scalar = |shape| Node {
            flags: inherited | flags_of(schema),
            ..Node::scalar(shape)
        };
        let embedded = schema.field("x-kubernetes-embedded-resource").is_true();
        let node = match (schema.field("type").text(), schema.field("format").text()) {
            _ if schema.field("x-kubernetes-int-or-string").is_true() => scalar(Shape::IntOrStr),
            ("string", "byte") if inherited & flag::CUSTOM == 0 => scalar(Shape::Bytes),
            ("string", _) => scalar(Shape::Str),
            ("integer", _) => scalar(Shape::Int),
            ("number", _) => scalar(Shape::Float),
            ("boolean", _) => scalar(Shape::Bool),
            ("array", _) => self.list(schema, inherited),
            ("object", _) => self.map(schema, inherited, origin, embedded),
            _ if schema.get("properties").is_some() => {
                self.map(schema, inherited, origin, embedded)
            }
            _ => scalar(Shape::Any),
        };
        self.depth -= 1;
        node
    }

    fn map(&mut self, schema: Value<'a>, inherited: u16, origin: TypeId, is_object: bool) -> Node {
        let go_type = Type::builtin(origin);
        let mut fields = Vec::new();
        for &(name, property) in schema.field("properties").entries() {
            let known = go_type.declared(name);
            let known_origin = known.map_or(builtin::ANY, |field| go_type.of(field).origin());
            fields.push(Field {
                name: name.to_owned().into(),
                type_id: self.compile(property, inherited, known_origin),
                zero: known.map_or_else(|| zero_of(property, inherited), |field| field.zero),
                default: default_of(property, inherited).into(),
            });
        }
        if is_object {
            add_object_fields(&mut fields);
        }
        let open = schema
            .field("x-kubernetes-preserve-unknown-fields")
            .is_true()
            || (inherited & flag::CUSTOM == 0 && fields.is_empty());
        let element = match schema.field("additionalProperties") {
            values @ Value::Map(_) => Some(self.element(values, inherited)),
            allowed => (open || allowed.is_true()).then_some(builtin::ANY),
        };
        let flags = inherited | flag::CLOSED | flags_of(schema);
        Node::new(
            Shape::Map,
            flags,
            origin,
            element,
            self.table.add_fields(fields),
            "",
        )
    }

    fn list(&mut self, schema: Value<'a>, inherited: u16) -> Node {
        let element = self.element(schema.field("items"), inherited);
        let merge_key = schema.field("x-kubernetes-patch-merge-key").text();
        let mut flags = inherited | flags_of(schema);
        let mut keys: Vec<_> = match schema.field("x-kubernetes-list-type").text() {
            "map" => schema
                .field("x-kubernetes-list-map-keys")
                .items()
                .iter()
                .map(|key| key.text())
                .collect(),
            "" if flags & flag::PATCH_MERGE != 0 && !merge_key.is_empty() => vec![merge_key],
            list_type => {
                if list_type == "set" || (list_type.is_empty() && flags & flag::PATCH_MERGE != 0) {
                    flags |= flag::SET;
                }
                Vec::new()
            }
        };
        keys.sort();
        keys.dedup();
        let item = Type::new(self.table, element);
        let bare = |name: &str| Field {
            name: name.to_owned().into(),
            ..Field::new("", builtin::ANY, Zero::Keep, "")
        };
        let keys = keys
            .into_iter()
            .map(|name| item.declared(name).cloned().unwrap_or_else(|| bare(name)))
            .collect();
        let node = Node::new(
            Shape::List,
            flags,
            builtin::ANY,
            Some(element),
            self.table.add_fields(keys),
            "",
        );
        Node {
            merge_key: merge_key.to_owned().into(),
            ..node
        }
    }
}

fn flags_of(schema: Value<'_>) -> u16 {
    let strategy = schema.field("x-kubernetes-patch-strategy").text();
    let immutable = schema
        .field("x-kubernetes-validations")
        .items()
        .iter()
        .any(|rule| {
            let text: String = rule.field("rule").text().split_whitespace().collect();
            matches!(text.as_str(), "self==oldSelf" | "oldSelf==self")
                && !rule.field("optionalOldSelf").is_true()
        });
    let facts = [
        (
            schema.field("x-kubernetes-map-type").text() == "atomic",
            flag::ATOMIC,
        ),
        (strategy.contains("merge"), flag::PATCH_MERGE),
        (strategy.contains("replace"), flag::PATCH_REPLACE),
        (strategy.contains("retainKeys"), flag::RETAIN_KEYS),
        (schema.field("nullable").is_true(), flag::NULLABLE),
        (immutable, flag::IMMUTABLE),
    ];
    facts
        .into_iter()
        .filter(|(holds, _)| *holds)
        .fold(0, |flags, (_, bit)| flags | bit)
}

/// For a Go field that is newer than the built-in table. A cluster publishes a zero default for what it always writes.
/// Otherwise a scalar's zero is kept, which at worst shows a change too many.
fn zero_of(property: Value<'_>, inherited: u16) -> Zero {
    match (property.get("default"), property.field("type").text()) {
        _ if inherited & flag::CUSTOM != 0 => Zero::Keep,
        (Some(default), _) if default.is_zero() => Zero::Fill,
        (_, "array" | "object") => Zero::Drop,
        _ => Zero::Keep,
    }
}

fn default_of(property: Value<'_>, inherited: u16) -> String {
    match property.get("default") {
        Some(Value::Null) | None => String::new(),
        Some(Value::Map([])) if inherited & flag::CUSTOM == 0 => String::new(),
        Some(default) => default.to_text(),
    }
}
