//! Parses JSON text straight into the arena.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Arena, Entry, Value, sorted_map};
use crate::limits::MAX_DEPTH;

/// Reads a text that holds exactly one value.
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> serde_json::Result<Value<'a>> {
    parse_within(arena, text, MAX_DEPTH)
}

/// As [`parse`], with another limit on the levels of nesting.
pub fn parse_within<'a>(
    arena: &'a Arena,
    text: &'a str,
    levels: usize,
) -> serde_json::Result<Value<'a>> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let entries = Vec::with_capacity((text.len() / 16).min(64));
    let mut builder = JsonBuilder {
        arena,
        entries,
        items: Vec::new(),
        levels,
    };
    let value = (&mut builder).deserialize(&mut reader)?;
    reader.end()?;
    Ok(value)
}

/// The length of the value that a text starts with.
pub fn first_value_len(text: &str) -> serde_json::Result<usize> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<de::IgnoredAny>();
    stream.next().transpose()?;
    Ok(stream.byte_offset())
}

/// Children wait on two stacks until their map or list ends, so that it is allocated only once.
struct JsonBuilder<'a> {
    arena: &'a Arena,
    entries: Vec<Entry<'a>>,
    items: Vec<Value<'a>>,
    /// How many more levels of maps and lists may be opened.
    levels: usize,
}

impl JsonBuilder<'_> {
    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.levels = self
            .levels
            .checked_sub(1)
            .ok_or_else(|| E::custom(crate::limits::too_deep()))?;
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for &mut JsonBuilder<'a> {
    type Value = Value<'a>;

    #[inline]
    fn deserialize<D: de::Deserializer<'a>>(self, reader: D) -> Result<Value<'a>, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut JsonBuilder<'a> {
    type Value = Value<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value<'a>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value<'a>, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value<'a>, E> {
        Ok(Value::Int(number))
    }

    /// Past 63 bits this is a float, as it is for apimachinery's `json.ConvertInterfaceNumbers`.
    fn visit_u64<E>(self, number: u64) -> Result<Value<'a>, E> {
        Ok(i64::try_from(number).map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value<'a>, E> {
        Value::number(number).ok_or_else(|| E::custom("number out of range"))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Value<'a>, E> {
        Ok(Value::Str(text))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::Str(self.arena.alloc_str(text)))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Value<'a>, A::Error> {
        self.descend()?;
        let from = self.items.len();
        while let Some(item) = list.next_element_seed(&mut *self)? {
            self.items.push(item);
        }
        let list = Value::List(self.arena.alloc_slice_copy(self.items.split_at(from).1));
        self.items.truncate(from);
        self.levels += 1;
        Ok(list)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Value<'a>, A::Error> {
        self.descend()?;
        let from = self.entries.len();
        while let Some(key) = map.next_key_seed(&mut *self)? {
            let value = map.next_value_seed(&mut *self)?;
            self.entries.push((key.text(), value));
        }
        let map = sorted_map(self.arena, self.entries.split_at(from).1);
        self.entries.truncate(from);
        self.levels += 1;
        Ok(map)
    }
}
