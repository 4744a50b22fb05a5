//! A stand-in schema from managedFields, for a kind that has none: which lists have keys, and what is atomic.

use std::collections::BTreeMap;

use super::{FieldSet, Manager};
use crate::path::Id;
use crate::schema::{Field, Node, Shape, Table, TypeId, Zero, add_object_fields, builtin, flag};
use crate::value::{Arena, Value};

pub fn infer_type<'m, 'a: 'm>(
    arena: &'a Arena,
    table: &mut Table,
    managers: impl Iterator<Item = &'m Manager<'a>>,
) -> TypeId {
    let sets: Vec<_> = managers.map(|manager| (manager.fields, manager.applied)).collect();
    let mut fields = infer_fields(arena, table, &sets);
    add_object_fields(&mut fields);
    add_map(table, fields)
}

/// A field set, and whether it came from an apply, which lists no defaults.
type Evidence<'a> = (FieldSet<'a>, bool);

fn infer<'a>(arena: &'a Arena, table: &mut Table, sets: &[Evidence<'a>]) -> TypeId {
    let items = sets.iter().flat_map(|&(set, applied)| set.items(arena).map(move |(id, set)| (id, (set, applied))));
    let items: Vec<_> = items.collect();
    if !items.is_empty() {
        return infer_list(arena, table, &items);
    }
    let fields = infer_fields(arena, table, sets);
    if fields.is_empty() { builtin::RAW } else { add_map(table, fields) }
}

fn infer_fields<'a>(arena: &'a Arena, table: &mut Table, sets: &[Evidence<'a>]) -> Vec<Field> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for &(set, applied) in sets {
        set.fields().for_each(|(name, child)| by_name.entry(name).or_default().push((child, applied)));
    }
    by_name.iter().map(|(name, sets)| field(name, infer(arena, table, sets), None)).collect()
}

fn infer_list<'a>(arena: &'a Arena, table: &mut Table, items: &[(Id<'a>, Evidence<'a>)]) -> TypeId {
    // A key field that an applier does not own is one that it left out, so its value is the default.
    let mut keys = BTreeMap::<_, Option<Value<'a>>>::new();
    for (id, (set, applied)) in items {
        let Id::Key(key) = id else { continue };
        for (name, value) in key.entries() {
            let default = keys.entry(*name).or_default();
            *default = default.or((*applied && set.is_member() && set.field(name).is_none()).then_some(*value));
        }
    }
    let sets: Vec<_> = items.iter().map(|(_, evidence)| *evidence).collect();
    let mut fields = infer_fields(arena, table, &sets);
    fields.retain(|field| !keys.contains_key(&*field.name));
    let keys: Vec<_> = keys.iter().map(|(name, default)| field(name, builtin::ANY, *default)).collect();
    for key in &keys {
        fields.insert(fields.partition_point(|field| field.name < key.name), key.clone());
    }
    let (flags, element) = if keys.is_empty() { (flag::SET, builtin::RAW) } else { (0, add_map(table, fields)) };
    let keys = table.add_fields(keys);
    table.add_node(Node::new(Shape::List, flags | flag::CUSTOM, builtin::ANY, Some(element), keys, ""))
}

fn field(name: &str, type_id: TypeId, default: Option<Value<'_>>) -> Field {
    let default = default.map(Value::to_text).unwrap_or_default();
    Field { name: name.to_owned().into(), type_id, zero: Zero::Keep, default: default.into() }
}

fn add_map(table: &mut Table, fields: Vec<Field>) -> TypeId {
    let fields = table.add_fields(fields);
    table.add_node(Node::new(Shape::Map, flag::CUSTOM, builtin::ANY, Some(builtin::ANY), fields, ""))
}
