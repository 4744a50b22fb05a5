//! kubectl's half: what the manifest has and live lacks, and what the last manifest had and this one lacks.

use super::patch::{Dialect, ListPatch, Patch, keys_of};
use crate::schema::{Type, flag};
use crate::value::{Arena, ArenaVec, KeyIndex, Value, zip};

pub struct ThreeWay<'a> {
    arena: &'a Arena,
    pub dialect: Dialect,
    pub met_duplicates: bool,
}

impl<'a> ThreeWay<'a> {
    pub fn new(arena: &'a Arena, dialect: Dialect) -> Self {
        Self { arena, dialect, met_duplicates: false }
    }

    /// `None` where there is nothing to send.
    pub fn diff(
        &mut self,
        ty: Type<'a>,
        previous: Option<Value<'a>>,
        wanted: Value<'a>,
        live: Option<Value<'a>>,
    ) -> Option<Patch<'a>> {
        match (wanted, live) {
            // A merge patch sends a null only when it is new, so it does not undo drift.
            (Value::Null, _) if self.dialect == Dialect::JsonMerge => {
                previous.is_none_or(|previous| !previous.is_null()).then_some(Patch::Delete)
            }
            (Value::Null, _) => live.is_some_and(|live| !live.is_null()).then_some(Patch::Delete),
            (Value::Map(_), Some(live @ Value::Map(_))) if !ty.is(flag::PATCH_REPLACE) => {
                self.map(ty, ty.is(flag::RETAIN_KEYS), previous.unwrap_or_default(), wanted, live)
            }
            (Value::List(wanted), Some(Value::List(live @ [_, ..]))) if ty.is(flag::PATCH_MERGE) => {
                self.list(ty, previous.unwrap_or_default().items(), wanted, live)
            }
            _ => (live != Some(wanted)).then_some(Patch::Set(wanted)),
        }
    }

    fn map(
        &mut self,
        ty: Type<'a>,
        retains: bool,
        previous: Value<'a>,
        wanted: Value<'a>,
        live: Value<'a>,
    ) -> Option<Patch<'a>> {
        let mut entries = ArenaVec::new_in(self.arena);
        for (key, previous, wanted) in zip(previous, wanted) {
            let patch = match wanted {
                Some(wanted @ (Value::Map(_) | Value::List(_))) => {
                    self.diff(ty.field(key), previous, wanted, live.get(key))
                }
                Some(scalar) => self.diff(ty, previous, scalar, live.get(key)),
                None => Some(Patch::Delete),
            };
            entries.extend(patch.map(|patch| (key, patch)));
        }
        let retains = retains && wanted.entries().iter().any(|(_, value)| !value.is_null());
        let clears = retains && live.entries().iter().any(|(key, value)| !value.is_null() && wanted.get(key).is_none());
        let needed = clears || !entries.is_empty();
        needed.then(|| Patch::Map { entries: entries.into_bump_slice(), retain: retains.then_some(wanted) })
    }

    /// Items with one key are paired from the last to the first. A key that now comes less often than before is
    /// deleted, and the server then deletes every item that has it.
    fn list(
        &mut self,
        ty: Type<'a>,
        previous: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
        live: &'a [Value<'a>],
    ) -> Option<Patch<'a>> {
        let (arena, merge_key) = (self.arena, ty.merge_key());
        let [previous_keys, wanted_keys, live_keys] =
            [previous, wanted, live].map(|items| KeyIndex::new(arena, keys_of(arena, merge_key, items)));
        self.met_duplicates |= previous_keys.first_repeat().is_some() || live_keys.first_repeat().is_some();

        let mut deletes = ArenaVec::new_in(arena);
        for (at, key) in previous_keys.keys().iter().enumerate() {
            if previous_keys.first(*key) == Some(at) && previous_keys.all(*key).count() > wanted_keys.all(*key).count()
            {
                deletes.push(*key);
            }
        }

        let mut upserts = ArenaVec::new_in(arena);
        for (at, &key) in wanted_keys.keys().iter().enumerate() {
            if wanted_keys.first(key) != Some(at) || previous_keys.all(key).count() > wanted_keys.all(key).count() {
                continue;
            }
            let mut previous = previous_keys.all(key).rev().filter_map(|at| previous.get(at).copied());
            let mut live = live_keys.all(key).rev().filter_map(|at| live.get(at).copied());
            for &item in wanted_keys.all(key).rev().filter_map(|at| wanted.get(at)) {
                let previous = previous.next().unwrap_or_default();
                let patch = match live.next() {
                    None => Some(Patch::Set(item)),
                    Some(live) => self.map(ty.item(), ty.is(flag::RETAIN_KEYS), previous, item, live),
                };
                upserts.extend(patch.map(|patch| (key, patch)));
            }
        }

        if upserts.is_empty() && deletes.is_empty() && wanted_keys.keys() == live_keys.keys() {
            return None;
        }
        let (upserts, deletes) = (upserts.into_bump_slice(), deletes.into_bump_slice());
        Some(Patch::List(arena.alloc(ListPatch { merge_key, upserts, deletes, order: wanted_keys.keys() })))
    }
}
