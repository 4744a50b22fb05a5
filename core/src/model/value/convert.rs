//! Converts to and from `serde_json::Value`, which is what the public interface uses. JSON
//! has no unknown value, so that leaves as the text [`ALLOCATED`].

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Arena, ArenaVec, Value, into_map};
use crate::limits::MAX_DEPTH;
use crate::report::ALLOCATED;

impl<'a> Value<'a> {
    /// `None` for a value that is nested too deeply.
    pub fn from_json(arena: &'a Arena, json: &'a Json) -> Option<Self> {
        Self::from_json_within(arena, json, MAX_DEPTH)
    }

    fn from_json_within(arena: &'a Arena, json: &'a Json, levels: usize) -> Option<Self> {
        let child = |json| Self::from_json_within(arena, json, levels.checked_sub(1)?);
        Some(match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Self::Int(integer),
                None => Self::number(number.as_f64()?)?,
            },
            Json::String(text) => Self::Str(text),
            Json::Array(items) => {
                let mut list = ArenaVec::with_capacity_in(items.len(), arena);
                for item in items {
                    list.push(child(item)?);
                }
                Self::List(list.into_bump_slice())
            }
            Json::Object(map) => {
                let mut entries = ArenaVec::with_capacity_in(map.len(), arena);
                for (key, value) in map {
                    entries.push((key.as_str(), child(value)?));
                }
                into_map(arena, entries.into_bump_slice_mut())
            }
        })
    }

    pub fn to_json(self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Float(number) => number.into(),
            Self::Str(text) => text.into(),
            Self::Unknown => ALLOCATED.into(),
            Self::List(items) => Json::Array(items.iter().map(|item| item.to_json()).collect()),
            Self::Map(_) => {
                let mut map = serde_json::Map::new();
                for (key, value) in self.entries() {
                    map.insert((*key).to_owned(), value.to_json());
                }
                Json::Object(map)
            }
        }
    }

    /// Compact JSON.
    pub fn to_text(self) -> String {
        // serde_json refuses only keys that are not strings, so the default is never taken.
        serde_json::to_string(&self).unwrap_or_default()
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(flag),
            Self::Int(number) => serializer.serialize_i64(number),
            Self::Float(number) => serializer.serialize_f64(number),
            Self::Str(text) => serializer.serialize_str(text),
            Self::Unknown => serializer.serialize_str(ALLOCATED),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(map) => serializer.collect_map(map.entries().iter().copied()),
        }
    }
}
