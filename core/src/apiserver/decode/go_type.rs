//! A trip through a Go struct and `encoding/json`: nulls and zero values go, fields that are always
//! written appear, and defaults are set.

use super::growth::Growth;
use super::scalar;
use crate::apiserver::KubernetesVersion;
use crate::apiserver::default::set_defaults;
use crate::model::schema::{Field, Shape, Type, Zero, builtin, flag};
use crate::model::value::{Arena, Editor, Entry, Rebuild, Value, key_order};

/// What becomes of a field that a type from the built-in table lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnknownFields {
    /// The server may be of another Kubernetes version, which has it.
    Keep,
    /// The server is known to lack it, unless the stored object shows otherwise.
    Drop,
}

pub struct Decoder<'g, 'a> {
    pub arena: &'a Arena,
    pub growth: &'g Growth<'a>,
    /// The Kubernetes version whose defaults are set, if any are.
    pub defaults: Option<&'a KubernetesVersion>,
    pub unknown_fields: UnknownFields,
}

impl<'a> Decoder<'_, 'a> {
    /// `stored` is what the live object has in the same place, or null.
    ///
    /// A value of the wrong type stays as it is, for validation to find.
    pub fn decode(&self, ty: Type<'a>, value: Value<'a>, stored: Value<'a>) -> Value<'a> {
        match (ty.shape(), value) {
            (Shape::Any, _) | (Shape::Str, Value::Str(_)) => value,
            (_, Value::Null) => self.zero(ty),
            _ if value.same(stored) => value,
            (Shape::List, _) => {
                let item_type = ty.item();
                self.growth.descend();
                let decoded = value.map_items(self.arena, |at, item| {
                    let stored = stored.items().get(at).copied().unwrap_or(Value::Null);
                    Some(self.decode(item_type, item, stored))
                });
                self.growth.ascend();
                decoded
            }
            (Shape::Map, Value::Map(_)) => {
                if ty.is(flag::CLOSED) && !self.growth.admits_search(ty.fields().len()) {
                    return value;
                }
                self.growth.descend();
                let decoded = match ty.element() {
                    Some(element) if ty.fields().is_empty() => self.map(element, value),
                    _ => self.structure(ty, value, stored),
                };
                self.growth.ascend();
                self.with_defaults(ty, decoded)
            }
            (shape, _) => scalar::canonicalize(self.arena, shape, value).unwrap_or(value),
        }
    }

    fn with_defaults(&self, ty: Type<'a>, value: Value<'a>) -> Value<'a> {
        match self.defaults {
            Some(kube_version) if ty.origin() != builtin::ANY => {
                let mut editor = Editor::new(self.arena, value);
                set_defaults(kube_version, ty.origin(), &mut editor);
                editor.value
            }
            _ => value,
        }
    }

    /// A Go map, whose values are all of one type.
    fn map(&self, element: Type<'a>, map: Value<'a>) -> Value<'a> {
        map.map_entries(self.arena, |_, child| {
            if is_plain(element.shape(), child) {
                Some(child)
            } else {
                Some(self.decode(element, child, Value::Null))
            }
        })
    }

    /// The type's fields and the value's entries are both sorted, so one pass serves both.
    fn structure(&self, ty: Type<'a>, value: Value<'a>, stored: Value<'a>) -> Value<'a> {
        let mut decoded = Rebuild::new(self.arena, value.entries());
        let mut unread = value.entries();
        for field in ty.fields() {
            let mut given = None;
            while let Some((&entry, after)) = unread.split_first() {
                let order = key_order(entry.0, &field.name);
                if order.is_gt() {
                    break;
                }
                unread = after;
                if order.is_eq() {
                    given = Some(entry);
                    break;
                }
                if self.keeps_unknown(ty, entry, stored) {
                    decoded.push(entry);
                }
            }
            let (key, child) = match given {
                // Most fields are absent, or are strings or numbers that are stored as they are.
                None if stays_absent(field) => continue,
                Some((key, child)) if is_plain(ty.of(field).shape(), child) => (key, Some(child)),
                Some((key, child)) => (key, self.field(ty, field, child, stored)),
                None => (&*field.name, self.field(ty, field, Value::Null, stored)),
            };
            if let Some(child) = child {
                decoded.push((key, child));
            }
        }
        for &entry in unread {
            if self.keeps_unknown(ty, entry, stored) {
                decoded.push(entry);
            }
        }
        Value::map(decoded.finish())
    }

    fn keeps_unknown(&self, ty: Type<'a>, (key, value): Entry<'a>, stored: Value<'a>) -> bool {
        if value.is_null() {
            return false;
        }
        if ty.element().is_some() {
            return true;
        }
        !ty.is(flag::CLOSED)
            && (self.unknown_fields == UnknownFields::Keep || stored.get(key).is_some())
    }

    /// What is written for one field of a struct, if anything.
    fn field(
        &self,
        owner: Type<'a>,
        field: &'a Field,
        mut given: Value<'a>,
        stored_owner: Value<'a>,
    ) -> Option<Value<'a>> {
        // Only a pointer can tell a zero value from none.
        let is_unset = given.is_null() || (field.zero != Zero::Keep && given.is_zero());
        if is_unset
            && self.defaults.is_some()
            && !self.growth.is_over()
            && let Some(default) = field.default_value(self.arena)
        {
            given = default;
        }
        // The built-in types are known to add little.
        if is_unset && owner.is(flag::CLOSED) && !self.admits(owner, field, given) {
            return None;
        }
        let ty = if is_subschema(owner, &field.name, given) {
            owner
        } else {
            owner.of(field)
        };
        // Storage does not tell an empty slice or map from a nil one.
        let is_collection = ty.shape() == Shape::Bytes || ty.element().is_some();
        match field.zero {
            Zero::Keep | Zero::Drop if given.is_null() => None,
            Zero::Null if given.is_null() || (is_collection && given.is_zero()) => {
                Some(Value::Null)
            }
            Zero::Drop if given.is_zero() && scalar::fits(ty.shape(), given) => None,
            _ if given.is_map() || given.is_list() => {
                Some(self.decode(ty, given, stored_owner.field(&field.name)))
            }
            _ => Some(self.decode(ty, given, Value::Null)),
        }
    }

    /// Whether the object may gain a field, with its default or else with its zero value.
    fn admits(&self, owner: Type<'a>, field: &Field, default: Value<'a>) -> bool {
        let is_zero_struct = default.is_null() && owner.of(field).shape() == Shape::Map;
        let value = if is_zero_struct {
            Value::EMPTY_MAP
        } else {
            default
        };
        self.growth.admits(&field.name, value)
    }

    /// How the zero value of a Go type is written.
    fn zero(&self, ty: Type<'a>) -> Value<'a> {
        match ty.shape() {
            Shape::Bool => false.into(),
            Shape::Int | Shape::Float | Shape::IntOrStr => 0.into(),
            Shape::Str | Shape::Bytes => "".into(),
            Shape::Quantity => "0".into(),
            Shape::Duration => "0s".into(),
            Shape::Map if ty.element().is_none() => self.decode(ty, Value::EMPTY_MAP, Value::Null),
            _ => Value::Null,
        }
    }
}

/// The Go type that a field's value is decoded into.
pub fn type_of_field<'a>(owner: Type<'a>, name: &str, value: Value<'_>) -> Type<'a> {
    if is_subschema(owner, name, value) {
        owner
    } else {
        owner.field(name)
    }
}

/// Two fields of a CRD's schema hold either a schema or something else, so the table leaves them
/// untyped. See `JSONSchemaPropsOrArray` and `JSONSchemaPropsOrBool`.
#[inline]
fn is_subschema(owner: Type<'_>, name: &str, value: Value<'_>) -> bool {
    owner.origin() == builtin::APIEXTENSIONS_V1_JSON_SCHEMA_PROPS
        && matches!(name, "items" | "additionalProperties")
        && value.is_map()
}

#[inline(always)]
fn stays_absent(field: &Field) -> bool {
    matches!(field.zero, Zero::Drop | Zero::Keep) && field.default.is_empty()
}

#[inline(always)]
fn is_plain(shape: Shape, value: Value<'_>) -> bool {
    matches!(
        (shape, value),
        (Shape::Str, Value::Str(_)) | (Shape::Int, Value::Int(_))
    ) && !value.is_zero()
}
