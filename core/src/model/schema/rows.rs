//! The rows of the generated table, which covers every Kubernetes version, and how one version's
//! types are taken from them.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::builtin::{ANY, KINDS, NEWEST, OLDEST, TYPES};
use super::releases::{NONE, Releases};
use super::table::{Field, FieldRange, Kind, Shape, TypeDef, TypeId, TypeTable, Zero};

/// One form of a struct's field. A field that some Kubernetes version changed has a row for each
/// form.
pub struct FieldRow {
    name: &'static str,
    type_id: TypeId,
    zero: Zero,
    default: &'static str,
    releases: Releases,
}

pub const fn field(
    name: &'static str,
    type_id: TypeId,
    zero: Zero,
    default: &'static str,
    releases: Releases,
) -> FieldRow {
    FieldRow {
        name,
        type_id,
        zero,
        default,
        releases,
    }
}

/// A type, whose [`TypeId`] is its index in the table and is the same in every Kubernetes version.
pub struct TypeRow {
    flags: u16,
    origin: TypeId,
    content: Content,
}

enum Content {
    Scalar(Shape),
    /// The fields are sorted by name.
    Struct(&'static [FieldRow]),
    /// The struct that is its origin, with the flags that one field gives it.
    Variant,
    Map {
        values: TypeId,
    },
    List {
        items: TypeId,
        keys: &'static [&'static str],
        merge_key: &'static str,
    },
}

pub const fn scalar(shape: Shape, flags: u16) -> TypeRow {
    TypeRow {
        flags,
        origin: ANY,
        content: Content::Scalar(shape),
    }
}

pub const fn structure(origin: TypeId, flags: u16, fields: &'static [FieldRow]) -> TypeRow {
    TypeRow {
        flags,
        origin,
        content: Content::Struct(fields),
    }
}

pub const fn variant(origin: TypeId, flags: u16) -> TypeRow {
    TypeRow {
        flags,
        origin,
        content: Content::Variant,
    }
}

pub const fn map(origin: TypeId, values: TypeId, flags: u16) -> TypeRow {
    TypeRow {
        flags,
        origin,
        content: Content::Map { values },
    }
}

pub const fn list(
    items: TypeId,
    flags: u16,
    keys: &'static [&'static str],
    merge_key: &'static str,
) -> TypeRow {
    TypeRow {
        flags,
        origin: ANY,
        content: Content::List {
            items,
            keys,
            merge_key,
        },
    }
}

/// One API version of a kind that some Kubernetes version has or had.
pub struct KindRow {
    pub api_version: &'static str,
    pub kind: &'static str,
    /// The Kubernetes versions that can serve it, if need be after a flag has turned it on.
    pub available: Releases,
    /// The Kubernetes versions that serve it by default.
    pub served: Releases,
    /// This is `None` for a kind that no Kubernetes version stores by default, such as TokenReview.
    pub resource: Option<ResourceRow>,
}

pub struct ResourceRow {
    pub plural: &'static str,
    pub namespaced: bool,
    pub type_id: TypeId,
}

pub const fn kind(
    api_version: &'static str,
    kind: &'static str,
    available: Releases,
    served: Releases,
) -> KindRow {
    KindRow {
        api_version,
        kind,
        available,
        served,
        resource: None,
    }
}

impl KindRow {
    pub const fn stored(self, plural: &'static str, namespaced: bool, type_id: TypeId) -> Self {
        let resource = Some(ResourceRow {
            plural,
            namespaced,
            type_id,
        });
        Self { resource, ..self }
    }
}

/// The built-in types and kinds of one Kubernetes version. They are worked out on first use, so
/// that no later walk over an object has to ask which version a field belongs to.
pub fn builtin_table(minor: u8) -> &'static TypeTable {
    const COUNT: usize = (NEWEST - OLDEST + 1) as usize;
    static TABLES: [OnceLock<TypeTable>; COUNT] = [const { OnceLock::new() }; COUNT];
    let minor = minor.clamp(OLDEST, NEWEST);
    let [.., newest] = &TABLES;
    let table = TABLES.get(usize::from(minor - OLDEST)).unwrap_or(newest);
    table.get_or_init(|| table_of_release(minor))
}

/// The Kubernetes versions in which a built-in struct has a field.
pub fn releases_of_field(owner: TypeId, name: &str) -> Releases {
    let forms = field_rows(owner).iter().filter(|row| row.name == name);
    forms.fold(NONE, |all, row| all.or(row.releases))
}

/// The fields of a struct or of a variant of one. Any other type has none.
fn field_rows(id: TypeId) -> &'static [FieldRow] {
    let Some(row) = TYPES.get(id as usize) else {
        return &[];
    };
    match row.content {
        Content::Struct(fields) => fields,
        Content::Variant => field_rows(row.origin),
        _ => &[],
    }
}

fn table_of_release(minor: u8) -> TypeTable {
    let mut types = Vec::with_capacity(TYPES.len());
    let mut fields = Vec::new();
    for row in &TYPES {
        let mut def = TypeDef {
            flags: row.flags,
            origin: row.origin,
            ..TypeDef::of_shape(Shape::Map)
        };
        let first = fields.len();
        match row.content {
            Content::Scalar(shape) => def.shape = shape,
            Content::Struct(_) | Content::Variant => fields.extend(fields_of(row.origin, minor)),
            Content::Map { values } => def.element = Some(values),
            Content::List {
                items,
                keys,
                merge_key,
            } => {
                def.shape = Shape::List;
                def.element = Some(items);
                def.merge_key = Cow::Borrowed(merge_key);
                if !keys.is_empty() {
                    let is_key = |field: &Field| keys.contains(&&*field.name);
                    fields.extend(fields_of(items, minor).filter(is_key));
                }
            }
        }
        def.fields = FieldRange::new(first..fields.len());
        types.push(def);
    }
    TypeTable::of_builtins(types.leak(), fields.leak(), kinds_of(minor))
}

fn fields_of(id: TypeId, minor: u8) -> impl Iterator<Item = Field> {
    field_rows(id)
        .iter()
        .filter(move |row| row.releases.contains(minor))
        .map(|row| Field::new(row.name, row.type_id, row.zero, row.default))
}

fn kinds_of(minor: u8) -> Vec<Kind> {
    let mut kinds = Vec::new();
    for row in &KINDS {
        if let Some(resource) = &row.resource
            && row.served.contains(minor)
        {
            kinds.push(Kind {
                constraints: None,
                api_version: Cow::Borrowed(row.api_version),
                kind: Cow::Borrowed(row.kind),
                plural: Cow::Borrowed(resource.plural),
                namespaced: Some(resource.namespaced),
                type_id: resource.type_id,
            });
        }
    }
    // `kinds_named` reads backwards.
    for versions in kinds.chunk_by_mut(|one, next| one.kind == next.kind) {
        versions.reverse();
    }
    kinds
}
