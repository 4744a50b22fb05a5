//! kubectl's half: what the manifest has and live lacks, and what the last manifest had and this one lacks.

use super::go_sort::Sorted;
use crate::apiserver::patch::{Dialect, ListPatch, Patch, keys_of};
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, ArenaVec, KeyIndex, Value, zip};

pub struct ThreeWay<'a> {
    arena: &'a Arena,
    pub dialect: Dialect,
    pub met_duplicates: bool,
    /// The merge key that an item of some compared list lacks. See `ErrNoMergeKey`.
    pub missing_key: Option<&'a str>,
}

impl<'a> ThreeWay<'a> {
    pub fn new(arena: &'a Arena, dialect: Dialect) -> Self {
        Self {
            arena,
            dialect,
            met_duplicates: false,
            missing_key: None,
        }
    }

    /// `None` where there is nothing to send.
    pub fn diff(
        &mut self,
        ty: Type<'a>,
        previous: Option<Value<'a>>,
        wanted: Value<'a>,
        live: Option<Value<'a>>,
    ) -> Option<Patch<'a>> {
        let previous_items = previous.unwrap_or_default().items();
        match (wanted, live) {
            // A merge patch sends a null only when it is new, so it does not undo drift.
            (Value::Null, _) if self.dialect == Dialect::JsonMerge => previous
                .is_none_or(|previous| !previous.is_null())
                .then_some(Patch::Delete),
            (Value::Null, _) => live
                .is_some_and(|live| !live.is_null())
                .then_some(Patch::Delete),
            (Value::Map(_), Some(live @ Value::Map(_))) if !ty.is(flag::PATCH_REPLACE) => self.map(
                ty,
                ty.is(flag::RETAIN_KEYS),
                previous.unwrap_or_default(),
                wanted,
                live,
            ),
            (Value::List(wanted), Some(Value::List(live @ [_, ..])))
                if ty.is(flag::PATCH_MERGE) =>
            {
                self.list(ty, previous_items, wanted, live)
            }
            (Value::List(items), None)
                if ty.is(flag::PATCH_MERGE) && self.joins_duplicates(ty, previous_items, items) =>
            {
                self.list(ty, previous_items, items, &[])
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
            if let Some(patch) = patch {
                entries.push((key, patch));
            }
        }
        let retains = retains && wanted.entries().iter().any(|(_, value)| !value.is_null());
        let clears = retains
            && live
                .entries()
                .iter()
                .any(|(key, value)| !value.is_null() && wanted.get(key).is_none());
        let needed = clears || !entries.is_empty();
        needed.then(|| Patch::Map {
            entries: entries.into_bump_slice(),
            retain: retains.then_some(wanted),
        })
    }

    /// Items with one key are paired as sorting leaves them. A key that now comes less often than before is
    /// deleted, and the server then deletes every item that has it.
    fn list(
        &mut self,
        ty: Type<'a>,
        previous: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
        live: &'a [Value<'a>],
    ) -> Option<Patch<'a>> {
        let (arena, merge_key) = (self.arena, ty.merge_key());
        if let Some(key) = merge_key {
            let mut items = previous.iter().chain(wanted).chain(live);
            if items.any(|item| item.is_map() && item.get(key).is_none()) {
                self.missing_key = Some(key);
            }
        }
        let [previous_keys, wanted_keys, live_keys] = [previous, wanted, live]
            .map(|items| KeyIndex::new(arena, keys_of(arena, merge_key, items)));
        let had_duplicates =
            previous_keys.first_repeat().is_some() || live_keys.first_repeat().is_some();
        self.met_duplicates |= had_duplicates;
        let sorted = (had_duplicates || wanted_keys.first_repeat().is_some()).then(|| {
            let lists = [
                (&previous_keys, previous),
                (&wanted_keys, wanted),
                (&live_keys, live),
            ];
            lists.map(|(keys, items)| Sorted::new(arena, keys, items))
        });

        let mut deletes = ArenaVec::new_in(arena);
        for (at, key) in previous_keys.keys().iter().enumerate() {
            if previous_keys.first(*key) == Some(at)
                && previous_keys.all(*key).count() > wanted_keys.all(*key).count()
            {
                deletes.push(*key);
            }
        }

        let manifest = wanted;
        let mut upserts = ArenaVec::new_in(arena);
        for (at, (&key, &item)) in wanted_keys.keys().iter().zip(wanted).enumerate() {
            if wanted_keys.first(key) != Some(at)
                || previous_keys.all(key).count() > wanted_keys.all(key).count()
            {
                continue;
            }
            let Some([previous, wanted, live]) = &sorted else {
                let only =
                    |keys: &KeyIndex<'a>, items: &[Value<'a>]| items.get(keys.first(key)?).copied();
                let patch = self.item(
                    ty,
                    only(&previous_keys, previous),
                    item,
                    only(&live_keys, live),
                );
                upserts.extend(patch.map(|patch| (key, patch)));
                continue;
            };
            // All of these land on one item: the first's removals, then every change, then the other removals.
            let (mut previous, mut live) = (previous.with_key(key), live.with_key(key));
            let removals: Vec<_> = wanted
                .with_key(key)
                .filter_map(|twin| self.item(ty, previous.next(), twin, Some(twin)))
                .collect();
            let mut changes: Vec<_> = wanted
                .with_key(key)
                .filter_map(|twin| self.item(ty, None, twin, live.next()))
                .collect();
            if live_keys.keys().is_empty() {
                changes = wanted_keys
                    .all(key)
                    .filter_map(|at| manifest.get(at).copied().map(Patch::Set))
                    .collect();
            }
            let in_turn = removals
                .iter()
                .take(1)
                .chain(&changes)
                .chain(removals.iter().skip(1));
            upserts.extend(in_turn.map(|patch| (key, *patch)));
        }

        // kubectl sorts a live list of scalars before it looks whether the order differs.
        let in_order = match merge_key {
            Some(_) => wanted_keys.keys() == live_keys.keys(),
            None if wanted == live && sorted.is_none() => true,
            None => wanted.len() == live.len() && wanted.is_sorted(),
        };
        if upserts.is_empty() && deletes.is_empty() && in_order {
            return None;
        }
        let (upserts, deletes) = (upserts.into_bump_slice(), deletes.into_bump_slice());
        Some(Patch::List(arena.alloc(ListPatch {
            merge_key,
            upserts,
            deletes,
            order: wanted_keys.keys(),
        })))
    }

    fn item(
        &mut self,
        list: Type<'a>,
        previous: Option<Value<'a>>,
        wanted: Value<'a>,
        live: Option<Value<'a>>,
    ) -> Option<Patch<'a>> {
        let Some(live) = live else {
            return Some(Patch::Set(wanted));
        };
        self.map(
            list.item(),
            list.is(flag::RETAIN_KEYS),
            previous.unwrap_or_default(),
            wanted,
            live,
        )
    }

    /// A list that live lacks is sent as it is, unless kubectl has removals to merge it with, which joins duplicates.
    fn joins_duplicates(
        &mut self,
        ty: Type<'a>,
        previous: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
    ) -> bool {
        let has_twins = || {
            KeyIndex::new(self.arena, keys_of(self.arena, ty.merge_key(), wanted))
                .first_repeat()
                .is_some()
        };
        !previous.is_empty()
            && ty.merge_key().is_some()
            && has_twins()
            && self.list(ty, previous, wanted, wanted).is_some()
    }
}
