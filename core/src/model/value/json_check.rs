//! Checks JSON and builds nothing. It fails wherever parsing would, whereas serde's `IgnoredAny`
//! lets bad escapes, huge numbers and deep nesting pass.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

/// How many more levels of maps and lists may be opened. As a visitor it checks one value.
#[derive(Clone, Copy)]
pub struct Levels(pub usize);

impl Levels {
    pub fn below<E: de::Error>(self) -> Result<Self, E> {
        let levels = self.0.checked_sub(1).map(Self);
        levels.ok_or_else(|| E::custom(crate::limits::too_deep()))
    }
}

impl<'a> DeserializeSeed<'a> for Levels {
    type Value = ();

    #[inline]
    fn deserialize<D: de::Deserializer<'a>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Levels {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        let below = self.below()?;
        while list.next_element_seed(below)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let below = self.below()?;
        while map.next_entry_seed(below, below)?.is_some() {}
        Ok(())
    }
}
