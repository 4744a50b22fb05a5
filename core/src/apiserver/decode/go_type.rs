//! A trip through a Go struct: nulls and zero values go, fields that are always written appear, defaults are set.

use super::scalar;
use crate::apiserver::kinds;
use crate::model::schema::{Field, Shape, Type, Zero, builtin, flag};
use crate::model::value::{Arena, Editor, Entry, Rebuild, Value, key_order};

pub struct Decoder<'a> {
    pub arena: &'a Arena,
    pub defaults: bool,
    /// Drop the fields that a type lacks, even if it is from the built-in table.
    pub closed: bool,
}

impl<'a> Decoder<'a> {
    /// A value of the wrong type stays as it is. The server will refuse it, which is reported elsewhere.
    pub fn decode(&self, ty: Type<'a>, value: Value<'a>, stored: Option<Value<'a>>) -> Value<'a> {
        let stored = stored.unwrap_or_default();
        match (ty.shape(), value) {
            (Shape::Any, _) | (Shape::Str, Value::Str(_)) => value,
            (_, Value::Null) => self.zero(ty),
            _ if value.same(stored) => value,
            (Shape::List, _) => {
                let item_type = ty.item();
                value.map_items(self.arena, |at, item| {
                    Some(self.decode(item_type, item, stored.items().get(at).copied()))
                })
            }
            (Shape::Map, Value::Map(_)) => {
                let decoded = match ty.element().filter(|_| ty.fields().is_empty()) {
                    Some(element) => value.map_entries(self.arena, |_, child| {
                        Some(if is_plain(element.shape(), child) {
                            child
                        } else {
                            self.decode(element, child, None)
                        })
                    }),
                    None => self.structure(ty, value, stored),
                };
                if !self.defaults || ty.origin() == builtin::ANY {
                    return decoded;
                }
                let mut editor = Editor::new(self.arena, decoded);
                kinds::set_defaults(ty.origin(), &mut editor);
                editor.value
            }
            (shape, _) => scalar::canonicalize(self.arena, shape, value).unwrap_or(value),
        }
    }

    fn structure(&self, ty: Type<'a>, value: Value<'a>, stored: Value<'a>) -> Value<'a> {
        let mut map = Rebuild::new(self.arena, value.entries());
        // A field that the built-in table lacks may only be newer than it.
        let keeps_unknown = !(self.closed || ty.is(flag::CLOSED)) || ty.element().is_some();
        let is_kept = |(_, value): &&Entry<'a>| keeps_unknown && !value.is_null();
        let mut rest = value.entries();
        for field in ty.fields() {
            let given = loop {
                let Some((entry, after)) = rest.split_first() else {
                    break None;
                };
                let order = key_order(entry.0, &field.name);
                if order.is_gt() {
                    break None;
                }
                rest = after;
                if order.is_eq() {
                    break Some(entry);
                }
                Some(entry)
                    .filter(is_kept)
                    .into_iter()
                    .for_each(|unknown| map.push(*unknown));
            };
            let (key, child) = match given {
                None if matches!(field.zero, Zero::Drop | Zero::Keep)
                    && field.default.is_empty() =>
                {
                    continue;
                }
                None => (
                    &*field.name,
                    self.field(ty.of(field), field, Value::Null, stored),
                ),
                // Most fields are strings or numbers that are stored as they are.
                Some(&(key, child)) if is_plain(ty.of(field).shape(), child) => (key, Some(child)),
                Some(&(key, child)) => (key, self.field(ty.of(field), field, child, stored)),
            };
            if let Some(child) = child {
                map.push((key, child));
            }
        }
        rest.iter()
            .filter(is_kept)
            .for_each(|unknown| map.push(*unknown));
        Value::Map(map.finish())
    }

    fn field(
        &self,
        ty: Type<'a>,
        field: &'a Field,
        given: Value<'a>,
        stored_parent: Value<'a>,
    ) -> Option<Value<'a>> {
        let unset = given.is_null() || (field.zero != Zero::Keep && given.is_zero());
        let given = if unset && self.defaults {
            field.default_value(self.arena).unwrap_or(given)
        } else {
            given
        };
        let stored = if given.is_map() || given.is_list() {
            stored_parent.get(&field.name)
        } else {
            None
        };
        // Storage does not tell an empty slice or map from a nil one.
        let is_collection = ty.shape() == Shape::Bytes || ty.element().is_some();
        match field.zero {
            Zero::Keep | Zero::Drop if given.is_null() => None,
            Zero::Null if given.is_null() || (is_collection && given.is_zero()) => {
                Some(Value::Null)
            }
            Zero::Drop if given.is_zero() && scalar::fits(ty.shape(), given) => None,
            _ => Some(self.decode(ty, given, stored)),
        }
    }

    fn zero(&self, ty: Type<'a>) -> Value<'a> {
        match ty.shape() {
            Shape::Bool => false.into(),
            Shape::Int | Shape::Float | Shape::IntOrStr => 0.into(),
            Shape::Str | Shape::Bytes => "".into(),
            Shape::Quantity => "0".into(),
            Shape::Duration => "0s".into(),
            Shape::Map if ty.element().is_none() => self.decode(ty, Value::EMPTY_MAP, None),
            _ => Value::Null,
        }
    }
}

#[inline(always)]
fn is_plain(shape: Shape, value: Value<'_>) -> bool {
    matches!(
        (shape, value),
        (Shape::Str, Value::Str(_)) | (Shape::Int, Value::Int(_))
    ) && !value.is_zero()
}
