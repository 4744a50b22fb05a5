//! Parses JSON text straight into the arena.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::json_check::Levels;
use super::{Arena, Entry, Place, Value, sorted_map};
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
    JsonBuilder::new(arena, text, levels, Place::Elsewhere).whole_text()
}

/// As [`parse`], but some maps are left unread, according to the place of the whole value.
pub fn parse_at<'a>(
    arena: &'a Arena,
    text: &'a str,
    place: Place,
) -> serde_json::Result<Value<'a>> {
    JsonBuilder::new(arena, text, MAX_DEPTH, place).whole_text()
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
    levels: Levels,
    text: &'a str,
    place: Place,
}

impl<'a> JsonBuilder<'a> {
    fn new(arena: &'a Arena, text: &'a str, levels: usize, place: Place) -> Self {
        Self {
            arena,
            entries: Vec::with_capacity((text.len() / 16).min(24)),
            items: Vec::new(),
            levels: Levels(levels),
            text,
            place,
        }
    }

    fn reader(&self) -> serde_json::Deserializer<serde_json::de::StrRead<'a>> {
        let mut reader = serde_json::Deserializer::from_str(self.text);
        reader.disable_recursion_limit();
        reader
    }

    fn whole_text(mut self) -> serde_json::Result<Value<'a>> {
        let mut reader = self.reader();
        let value = self.deserialize(&mut reader)?;
        reader.end()?;
        Ok(value)
    }

    /// The text from a map's start on. serde gives no offsets, but a key with no escape is a slice
    /// of the text.
    fn text_from_map_of(&self, first_key: &str) -> Option<&'a str> {
        let offset = first_key
            .as_ptr()
            .addr()
            .checked_sub(self.text.as_ptr().addr())?;
        let before = self
            .text
            .get(..offset)
            .filter(|_| offset < self.text.len())?;
        self.text.get(before.rfind('{')?..)
    }

    /// Checks the rest of a map whose first key has been read.
    #[inline(never)]
    fn unread_map<A: MapAccess<'a>>(
        &self,
        text: &'a str,
        mut map: A,
    ) -> Result<Value<'a>, A::Error> {
        let levels = self.levels.below()?;
        map.next_value_seed(levels)?;
        self.levels.visit_map(map)?;
        Ok(Value::unread_map(self.arena, move |arena| {
            let mut builder = Self::new(arena, text, MAX_DEPTH, Place::Elsewhere);
            let mut reader = builder.reader();
            builder.deserialize(&mut reader).ok()
        }))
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
        let (levels, from) = (self.levels, self.items.len());
        self.levels = levels.below()?;
        while let Some(item) = list.next_element_seed(&mut *self)? {
            self.items.push(item);
        }
        let list = Value::List(self.arena.alloc_slice_copy(self.items.split_at(from).1));
        self.items.truncate(from);
        self.levels = levels;
        Ok(list)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Value<'a>, A::Error> {
        let (levels, outer, from) = (self.levels, self.place, self.entries.len());
        let (below, mut place) = (levels.below()?, outer);
        while let Some(key) = map.next_key_seed(&mut *self)? {
            if place != Place::Elsewhere
                && self.entries.len() == from
                && let Some(text) = self.text_from_map_of(key.text())
            {
                place = place.of_map(text.as_bytes());
                if place == Place::Unread {
                    return self.unread_map(text, map);
                }
            }
            (self.levels, self.place) = (below, place.below(key.text()));
            let value = map.next_value_seed(&mut *self)?;
            self.entries.push((key.text(), value));
        }
        let map = sorted_map(self.arena, self.entries.split_at(from).1);
        self.entries.truncate(from);
        (self.levels, self.place) = (levels, outer);
        Ok(map)
    }
}
