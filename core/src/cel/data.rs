//! Reads an object's values where they lie, and turns a result back into one.

use super::Evaluator;
use super::library::Timestamp;
use super::value::{CelValue, Failure, List, Map, Outcome};
use crate::model::bytes::{decode_bytes, encode_bytes};
use crate::model::duration;
use crate::model::schema::constraints::{Constraints, JsonType};
use crate::model::value::{Value, sorted_map};

/// How an expression writes what a property's name may have and an identifier may not.
const ESCAPES: [(&str, &str); 4] = [
    ("underscores", "__"),
    ("dot", "."),
    ("dash", "-"),
    ("slash", "/"),
];

impl<'a> Evaluator<'a> {
    /// A value as an expression sees it. With a schema this is `UnstructuredToVal`, which a CRD's
    /// rules use. Without one it is plain JSON, as for a policy.
    pub fn read(&self, value: Value<'a>, schema: Option<&'a Constraints>) -> Outcome<'a> {
        if !value.is_map() && !value.is_list() {
            self.note_read(value)?;
        }
        let json_type = schema.and_then(Constraints::json_type);
        let schema = schema.filter(|_| json_type.is_some());
        Ok(match value {
            Value::Unknown => return Err(Failure::Unknown),
            Value::Null => CelValue::Null,
            Value::Bool(flag) => CelValue::Bool(flag),
            Value::Int(number) if json_type == Some(JsonType::Number) => {
                CelValue::Double(number as f64)
            }
            Value::Int(number) => CelValue::Int(number),
            Value::Float(number) => CelValue::Double(number),
            Value::Str(text) => match schema.and_then(Constraints::format) {
                Some(format) if json_type == Some(JsonType::String) => {
                    self.read_formatted(text, format)?
                }
                _ => CelValue::Str(text),
            },
            Value::List(items) => CelValue::List(List::Data(items, schema)),
            Value::Map(map) => CelValue::Map(Map::Data(map.entries(), schema)),
        })
    }

    /// The server reads more forms of a date than RFC 3339 has, so any other is unknown.
    fn read_formatted(&self, text: &'a str, format: &str) -> Outcome<'a> {
        if !matches!(format, "byte" | "date" | "date-time" | "duration") {
            return Ok(CelValue::Str(text));
        }
        self.spend(text.len())?;
        let converted = match format {
            "duration" => duration::parse_openapi(text).map(CelValue::Duration),
            "date" => Timestamp::parse(&[text, "T00:00:00Z"].concat()).map(CelValue::Timestamp),
            "date-time" => Timestamp::parse(text).map(CelValue::Timestamp),
            // The format is checked in base64's standard alphabet, but decoded in the one for URLs.
            _ if text.contains(['+', '/']) => {
                return Err(Failure::Error("Invalid byte formatted string"));
            }
            _ => return self.bytes(&decode_bytes(text).ok_or(Failure::Unknown)?),
        };
        converted.ok_or(Failure::Unknown)
    }

    /// The item at an index, if the list is that long.
    pub(super) fn item(&self, list: List<'a>, index: usize) -> Option<Outcome<'a>> {
        match list {
            List::Built(items, _) => items.get(index).copied().map(Ok),
            List::Data(items, schema) => {
                let item_schema = schema.and_then(|it| it.element.as_deref());
                Some(self.read(*items.get(index)?, item_schema))
            }
        }
    }

    pub(super) fn items(&self, list: List<'a>) -> Outcome<'a, Vec<CelValue<'a>>> {
        self.spend(list.len())?;
        let mut items = Vec::with_capacity(list.len());
        while let Some(item) = self.item(list, items.len()) {
            items.push(item?);
        }
        Ok(items)
    }

    /// The key and the value of a map's entry, if it has that many.
    pub(super) fn entry(&self, map: Map<'a>, index: usize) -> Option<(CelValue<'a>, Outcome<'a>)> {
        match map {
            Map::Built(entries) => entries.get(index).map(|(key, value)| (*key, Ok(*value))),
            Map::Data(entries, schema) => {
                let (key, value) = *entries.get(index)?;
                let value = self.read(value, schema.and_then(|it| it.under(key)));
                Some((CelValue::Str(key), value))
            }
        }
    }

    /// The value under a key, if there is one. See `unstructuredMap.Find`.
    pub(super) fn find(&self, map: Map<'a>, key: CelValue<'a>) -> Option<Outcome<'a>> {
        match (map, key) {
            (Map::Built(entries), _) => match self.position_of_key(entries, key) {
                Ok(position) => entries.get(position?).map(|entry| Ok(entry.1)),
                Err(failure) => Some(Err(failure)),
            },
            (Map::Data(entries, schema), CelValue::Str(key)) => {
                if let Err(failure) = self.spend_on_bytes(key.len()) {
                    return Some(Err(failure));
                }
                let is_object = schema.is_some_and(|it| !it.properties.is_empty());
                let unescaped = (is_object && key.contains("__")).then(|| unescape(key));
                let key = unescaped.as_deref().unwrap_or(key);
                let value = Value::map(entries).get(key)?;
                let is_absent = is_object && value.is_null();
                (!is_absent).then(|| self.read(value, schema.and_then(|it| it.under(key))))
            }
            (Map::Data(..), _) => None,
        }
    }

    pub(super) fn position_of_key(
        &self,
        entries: &[(CelValue<'a>, CelValue<'a>)],
        key: CelValue<'a>,
    ) -> Outcome<'a, Option<usize>> {
        for (position, (other, _)) in entries.iter().enumerate() {
            if self.equal(*other, key)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// A result as JSON. An object literal such as `Object{}` or `JSONPatch{}` is a map.
    pub fn to_value(&self, value: CelValue<'a>) -> Outcome<'a, Value<'a>> {
        const NOT_JSON: Failure<'_> = Failure::Error("the result cannot be written as JSON");
        let _level = self.descend()?;
        Ok(match value {
            CelValue::Null => Value::Null,
            CelValue::Bool(flag) => Value::Bool(flag),
            CelValue::Int(number) => Value::Int(number),
            CelValue::Uint(number) => i64::try_from(number)
                .map(Value::Int)
                .unwrap_or(Value::Float(number as f64)),
            CelValue::Double(number) => Value::number(number).ok_or(NOT_JSON)?,
            CelValue::Bytes(bytes) => {
                self.spend_on_bytes(2 * bytes.len())?;
                encode_bytes(self.arena, bytes)
            }
            CelValue::Str(_) | CelValue::Duration(_) | CelValue::Timestamp(_) => {
                let text = super::library::to_text(self, value)?;
                self.spend_on_bytes(text.len())?;
                Value::Str(text)
            }
            CelValue::List(list) => {
                self.spend_on_values(list.len())?;
                let mut items = Vec::new();
                while let Some(item) = self.item(list, items.len()) {
                    items.push(self.to_value(item?)?);
                }
                Value::List(self.arena.alloc_slice_copy(&items))
            }
            CelValue::Map(map) => {
                self.spend_on_values(2 * map.len())?;
                let mut entries = Vec::new();
                while let Some((key, value)) = self.entry(map, entries.len()) {
                    let key = self.to_value(key)?.as_str().ok_or(NOT_JSON)?;
                    entries.push((key, self.to_value(value?)?));
                }
                sorted_map(self.arena, &entries)
            }
            CelValue::Optional(Some(content)) => self.to_value(*content)?,
            _ => return Err(NOT_JSON),
        })
    }
}

/// The property that a field stands for, such as `a-b` for `a__dash__b`. See `Unescape`.
fn unescape(field: &str) -> String {
    let mut name = String::new();
    let mut rest = field;
    while let Some((before, after)) = rest.split_once("__") {
        name.push_str(before);
        let escape = ESCAPES.iter().find_map(|(word, plain)| {
            Some((*plain, after.strip_prefix(word)?.strip_prefix("__")?))
        });
        let (plain, after) = match (escape, after.strip_suffix("__")) {
            (Some(found), _) => found,
            // A reserved word, as in `__namespace__`.
            (None, Some(word)) if name.is_empty() => (word, ""),
            (None, _) => ("_", rest.split_at(before.len() + 1).1),
        };
        name.push_str(plain);
        rest = after;
    }
    name + rest
}
