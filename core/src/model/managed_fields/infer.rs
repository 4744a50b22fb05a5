//! A stand-in schema from managedFields, for a kind that has none: which lists have keys, and what is atomic.

use super::{FieldSet, Manager};
use crate::model::path::Id;
use crate::model::schema::{
    Field, Shape, TypeDef, TypeId, TypeTable, Zero, add_object_fields, builtin, flag,
};
use crate::model::value::{Arena, Value};

pub fn infer_type<'m, 'a: 'm>(
    arena: &'a Arena,
    table: &mut TypeTable,
    managers: impl Iterator<Item = &'m Manager<'a>>,
) -> TypeId {
    let sets: Vec<_> = managers
        .map(|manager| (manager.fields, manager.applied))
        .collect();
    let mut fields = infer_fields(arena, table, &sets);
    add_object_fields(&mut fields);
    add_map(table, fields)
}

/// A field set, and whether it came from an apply, which lists no defaults.
type Evidence<'a> = (FieldSet<'a>, bool);

fn infer<'a>(arena: &'a Arena, table: &mut TypeTable, sets: &[Evidence<'a>]) -> TypeId {
    let items = sets
        .iter()
        .flat_map(|&(set, applied)| set.items(arena).map(move |(id, set)| (id, (set, applied))));
    let items: Vec<_> = items.collect();
    if !items.is_empty() {
        return infer_list(arena, table, &items);
    }
    let fields = infer_fields(arena, table, sets);
    if fields.is_empty() {
        builtin::RAW
    } else {
        add_map(table, fields)
    }
}

fn infer_fields<'a>(arena: &'a Arena, table: &mut TypeTable, sets: &[Evidence<'a>]) -> Vec<Field> {
    let children = sets.iter().flat_map(|&(set, applied)| {
        set.fields()
            .map(move |(name, child)| (name, (child, applied)))
    });
    let mut children: Vec<_> = children.collect();
    children.sort_by_cached_key(|(name, _)| *name);
    let infer_one = |same_name: &[(&str, Evidence<'a>)]| {
        let sets: Vec<_> = same_name.iter().map(|(_, evidence)| *evidence).collect();
        Some(field(
            same_name.first()?.0,
            infer(arena, table, &sets),
            None,
        ))
    };
    children
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(infer_one)
        .collect()
}

fn infer_list<'a>(
    arena: &'a Arena,
    table: &mut TypeTable,
    items: &[(Id<'a>, Evidence<'a>)],
) -> TypeId {
    // A key field that an applier does not own is one that it left out, so its value is the default.
    let mut defaults = Value::EMPTY_MAP;
    for (id, (set, applied)) in items {
        let Id::Key(key) = id else { continue };
        for &(name, value) in key.entries() {
            let left_out = *applied && set.is_member() && set.field(name).is_none();
            if defaults.field(name).is_null() {
                defaults = defaults.with(arena, name, if left_out { value } else { Value::Null });
            }
        }
    }
    let sets: Vec<_> = items.iter().map(|(_, evidence)| *evidence).collect();
    let mut fields = infer_fields(arena, table, &sets);
    fields.retain(|field| defaults.get(&field.name).is_none());
    let keys: Vec<_> = defaults
        .entries()
        .iter()
        .map(|&(name, default)| field(name, builtin::ANY, (!default.is_null()).then_some(default)))
        .collect();
    for key in &keys {
        fields.insert(
            fields.partition_point(|field| field.name < key.name),
            key.clone(),
        );
    }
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

fn field(name: &str, type_id: TypeId, default: Option<Value<'_>>) -> Field {
    let default = default.map(Value::to_text).unwrap_or_default();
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
