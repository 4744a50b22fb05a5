//! A stand-in schema for a kind that has none. managedFields show which of its lists have keys, and
//! which of its values are atomic.

use std::collections::BTreeMap;

use super::{FieldSet, Manager};
use crate::model::path::Id;
use crate::model::schema::{
    Field, Shape, TypeDef, TypeId, TypeTable, Zero, add_object_fields, builtin, flag,
};
use crate::model::value::{Arena, Value};
use crate::sort::Sort;

pub fn infer_type<'m, 'a: 'm>(
    arena: &'a Arena,
    table: &mut TypeTable,
    managers: impl Iterator<Item = &'m Manager<'a>>,
) -> TypeId {
    let evidence: Vec<_> = managers
        .map(|manager| Evidence {
            fields: manager.fields,
            is_applied: manager.applied,
        })
        .collect();
    let mut fields = infer_fields(arena, table, &evidence);
    add_object_fields(&mut fields);
    add_map(table, fields)
}

/// What one manager lists of a node.
#[derive(Clone, Copy)]
struct Evidence<'a> {
    fields: FieldSet<'a>,
    /// It came from a server-side apply, which lists no field that the server defaulted.
    is_applied: bool,
}

fn infer<'a>(arena: &'a Arena, table: &mut TypeTable, evidence: &[Evidence<'a>]) -> TypeId {
    let mut items = Vec::new();
    for list in evidence {
        for (id, fields) in list.fields.items(arena) {
            items.push((id, Evidence { fields, ..*list }));
        }
    }
    if !items.is_empty() {
        return infer_list(arena, table, &items);
    }
    let fields = infer_fields(arena, table, evidence);
    // A node with nothing listed below it is atomic.
    if fields.is_empty() {
        builtin::RAW
    } else {
        add_map(table, fields)
    }
}

/// The fields that any manager lists, sorted by name.
fn infer_fields<'a>(
    arena: &'a Arena,
    table: &mut TypeTable,
    evidence: &[Evidence<'a>],
) -> Vec<Field> {
    let mut by_name: BTreeMap<&str, Vec<Evidence<'a>>> = BTreeMap::new();
    for map in evidence {
        for (name, fields) in map.fields.fields() {
            by_name
                .entry(name)
                .or_default()
                .push(Evidence { fields, ..*map });
        }
    }
    let mut fields = Vec::with_capacity(by_name.len());
    for (name, evidence) in by_name {
        fields.push(field(name, infer(arena, table, &evidence), Value::Null));
    }
    fields
}

/// A map from each key field of a list to its default, or to null where none is known.
fn key_defaults<'a>(arena: &'a Arena, items: &[(Id<'a>, Evidence<'a>)]) -> Value<'a> {
    let mut defaults = Value::EMPTY_MAP;
    for (id, item) in items {
        let Id::Key(key) = id else { continue };
        for &(name, value) in key.entries() {
            // An applier that owns an item but not one of its key fields left that field out, so
            // the value in the key is the default.
            let was_left_out =
                item.is_applied && item.fields.is_member() && item.fields.field(name).is_none();
            if defaults.field(name).is_null() {
                let default = if was_left_out { value } else { Value::Null };
                defaults = defaults.with(arena, name, default);
            }
        }
    }
    defaults
}

fn infer_list<'a>(
    arena: &'a Arena,
    table: &mut TypeTable,
    items: &[(Id<'a>, Evidence<'a>)],
) -> TypeId {
    let defaults = key_defaults(arena, items);
    let mut keys = Vec::new();
    for &(name, default) in defaults.entries() {
        keys.push(field(name, builtin::ANY, default));
    }

    let evidence: Vec<_> = items.iter().map(|(_, item)| *item).collect();
    let mut fields = infer_fields(arena, table, &evidence);
    fields.retain(|field| defaults.get(&field.name).is_none());
    fields.extend_from_slice(&keys);
    fields.order_by(|a, b| a.name.cmp(&b.name));

    let (flags, element) = if keys.is_empty() {
        (flag::SET, builtin::RAW)
    } else {
        (0, add_map(table, fields))
    };
    let keys = table.add_fields(keys);
    table.add_type(TypeDef {
        flags: flags | flag::CUSTOM,
        element: Some(element),
        fields: keys,
        ..TypeDef::of_shape(Shape::List)
    })
}

/// A null `default` means that the field has none.
fn field(name: &str, type_id: TypeId, default: Value<'_>) -> Field {
    let default = if default.is_null() {
        String::new()
    } else {
        default.to_text()
    };
    Field {
        name: name.to_owned().into(),
        type_id,
        zero: Zero::Keep,
        default: default.into(),
    }
}

fn add_map(table: &mut TypeTable, fields: Vec<Field>) -> TypeId {
    let fields = table.add_fields(fields);
    table.add_type(TypeDef {
        flags: flag::CUSTOM,
        element: Some(builtin::ANY),
        fields,
        ..TypeDef::of_shape(Shape::Map)
    })
}
