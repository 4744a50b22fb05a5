//! Puts masks in place of values.

use crate::model::value::{Arena, Value};
use crate::report::{MASKED, MASKS};

/// Each value comes with the `other` version's value at the same place, if that has one.
#[derive(Clone, Copy)]
pub struct Hider<'a> {
    pub arena: &'a Arena,
    /// The mask for a value that differs from the other version's.
    pub changed: &'static str,
}

impl<'a> Hider<'a> {
    pub fn hide(self, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        if other.is_some_and(|other| other != value) {
            Value::Str(self.changed)
        } else {
            Value::Str(MASKED)
        }
    }

    /// A map keeps its keys, so that the report can say which of them changed.
    pub fn hide_values(self, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        if !value.is_map() {
            return self.hide(value, other);
        }
        value.map_entries(self.arena, |key, child| {
            Some(self.hide(child, other.and_then(|other| other.get(key))))
        })
    }

    /// Hides an object's content and its annotations. The rest of its metadata names it, and stays.
    pub fn hide_object(self, object: Value<'a>, other: Value<'a>) -> Value<'a> {
        object.map_entries(self.arena, |key, value| {
            Some(match key {
                "apiVersion" | "kind" => value,
                "metadata" => value.map_entries(self.arena, |key, value| match key {
                    "annotations" => {
                        Some(self.hide_leaves(value, other.field("metadata").get(key)))
                    }
                    _ => Some(value),
                }),
                _ => self.hide_leaves(value, other.get(key)),
            })
        })
    }

    /// Every map keeps its keys. A list is hidden whole, since its items are known by their values.
    fn hide_leaves(self, value: Value<'a>, other: Option<Value<'a>>) -> Value<'a> {
        match value {
            Value::Map(_) => value.map_entries(self.arena, |key, child| {
                Some(self.hide_leaves(child, other.and_then(|other| other.get(key))))
            }),
            _ => self.hide(value, other),
        }
    }

    /// An object with the masks of two masked versions of it.
    pub fn overlay(self, real: Value<'a>, one: Value<'a>, two: Value<'a>) -> Value<'a> {
        match (one, two) {
            _ if two.same(real) => one,
            _ if one.same(real) => two,
            (Value::Map(_), Value::Map(_)) => one.map_entries(self.arena, |key, child| {
                Some(self.overlay(real.field(key), child, two.get(key)?))
            }),
            (Value::List(_), Value::List(items)) => one.map_items(self.arena, |position, child| {
                Some(self.overlay(*real.items().get(position)?, child, *items.get(position)?))
            }),
            _ if is_mask(one) => one,
            _ => two,
        }
    }
}

pub fn is_mask(value: Value<'_>) -> bool {
    MASKS.contains(&value.text())
}
