//! The patch that a client makes: it sets what the manifest has and live lacks, and removes what
//! the last manifest had and this one lacks. See `CreateThreeWayMergePatch` and
//! `CreateThreeWayJSONMergePatch`.

use super::go_sort::SortedList;
use crate::apiserver::patch::{Dialect, ListPatch, Patch, keys_of};
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, ArenaVec, KeyIndex, Value, zip};

pub struct ThreeWay<'a> {
    arena: &'a Arena,
    pub dialect: Dialect,
    /// A list in live or in the last manifest has two items with one key.
    pub met_duplicates: bool,
    /// The merge key that an item of some compared list lacks. See `ErrNoMergeKey`.
    pub missing_key: Option<&'a str>,
}

/// One version of a list that is merged by key.
struct KeyedList<'a> {
    items: &'a [Value<'a>],
    keys: KeyIndex<'a>,
}

impl<'a> KeyedList<'a> {
    fn new(arena: &'a Arena, ty: Type<'a>, items: &'a [Value<'a>]) -> Self {
        let keys = KeyIndex::new(arena, keys_of(arena, ty.merge_key(), items));
        Self { items, keys }
    }

    fn has_duplicates(&self) -> bool {
        self.keys.first_repeat().is_some()
    }

    fn count(&self, key: Value<'a>) -> usize {
        self.keys.all(key).count()
    }

    fn find(&self, key: Value<'a>) -> Option<Value<'a>> {
        self.items.get(self.keys.first(key)?).copied()
    }

    /// Each key once, with the first item that has it.
    fn distinct(&self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let keyed = self.keys.keys().iter().zip(self.items).enumerate();
        keyed
            .filter(|(position, (key, _))| self.keys.first(**key) == Some(*position))
            .map(|(_, (key, item))| (*key, *item))
    }

    fn sorted(&self, arena: &'a Arena) -> SortedList<'a> {
        SortedList::new(arena, &self.keys, self.items)
    }
}

/// The three versions of a list that has duplicate keys, in the order that kubectl sorts them to.
struct SortedLists<'a> {
    previous: SortedList<'a>,
    wanted: SortedList<'a>,
    live: SortedList<'a>,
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

    /// This is `None` where there is nothing to send.
    pub fn diff(
        &mut self,
        ty: Type<'a>,
        previous: Option<Value<'a>>,
        wanted: Value<'a>,
        live: Option<Value<'a>>,
    ) -> Option<Patch<'a>> {
        let old = previous.unwrap_or(Value::Null);
        match (wanted, live) {
            // A merge patch sends a null only when it is new, so it does not undo drift.
            (Value::Null, _) if self.dialect == Dialect::JsonMerge => {
                (previous != Some(Value::Null)).then_some(Patch::Delete)
            }
            (Value::Null, None | Some(Value::Null)) => None,
            (Value::Null, Some(_)) => Some(Patch::Delete),
            (Value::Map(_), Some(live @ Value::Map(_))) if !ty.is(flag::PATCH_REPLACE) => {
                self.diff_maps(ty, ty.is(flag::RETAIN_KEYS), old, wanted, live)
            }
            (Value::List(wanted), Some(Value::List(live @ [_, ..])))
                if ty.is(flag::PATCH_MERGE) =>
            {
                self.diff_lists(ty, old.items(), wanted, live)
            }
            (Value::List(wanted), None)
                if ty.is(flag::PATCH_MERGE) && self.joins_duplicates(ty, old.items(), wanted) =>
            {
                self.diff_lists(ty, old.items(), wanted, &[])
            }
            _ if live == Some(wanted) => None,
            _ => Some(Patch::Set(wanted)),
        }
    }

    /// With `retains_keys`, the patch also clears the fields that the manifest leaves out. See
    /// `diffMaps`.
    fn diff_maps(
        &mut self,
        ty: Type<'a>,
        retains_keys: bool,
        previous: Value<'a>,
        wanted: Value<'a>,
        live: Value<'a>,
    ) -> Option<Patch<'a>> {
        let mut entries = ArenaVec::new_in(self.arena);
        for (key, previous, wanted) in zip(previous, wanted) {
            let patch = match wanted {
                Some(container @ (Value::Map(_) | Value::List(_))) => {
                    self.diff(ty.field(key), previous, container, live.get(key))
                }
                // A scalar's type makes no difference, so it is not looked up.
                Some(scalar) => self.diff(ty, previous, scalar, live.get(key)),
                None => Some(Patch::Delete),
            };
            if let Some(patch) = patch {
                entries.push((key, patch));
            }
        }

        let retains = retains_keys && wanted.entries().iter().any(|(_, value)| !value.is_null());
        let is_left_out =
            |&(key, value): &(&str, Value<'a>)| !value.is_null() && wanted.get(key).is_none();
        let clears = retains && live.entries().iter().any(is_left_out);
        if entries.is_empty() && !clears {
            return None;
        }
        Some(Patch::Map {
            entries: entries.into_bump_slice(),
            retain: retains.then_some(wanted),
        })
    }

    /// A key that comes less often than before is deleted, and the server then deletes every item
    /// that has it. See `diffLists`.
    fn diff_lists(
        &mut self,
        ty: Type<'a>,
        previous: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
        live: &'a [Value<'a>],
    ) -> Option<Patch<'a>> {
        // Most lists are as they were in the last manifest, which then calls for no deletion.
        let is_as_before = std::ptr::eq(previous, wanted);
        if let Some(key) = ty.merge_key() {
            let mut items = previous.iter().chain(wanted).chain(live);
            if items.any(|item| item.is_map() && item.get(key).is_none()) {
                self.missing_key = Some(key);
            }
        }
        let arena = self.arena;
        let previous = KeyedList::new(arena, ty, previous);
        let wanted = KeyedList::new(arena, ty, wanted);
        let live = KeyedList::new(arena, ty, live);
        let had_duplicates = previous.has_duplicates() || live.has_duplicates();
        self.met_duplicates |= had_duplicates;
        let sorted = (had_duplicates || wanted.has_duplicates()).then(|| SortedLists {
            previous: previous.sorted(arena),
            wanted: wanted.sorted(arena),
            live: live.sorted(arena),
        });
        let is_deleted = |key| !is_as_before && previous.count(key) > wanted.count(key);

        let mut deletes = ArenaVec::new_in(arena);
        for (key, _) in previous.distinct() {
            if is_deleted(key) {
                deletes.push(key);
            }
        }
        let mut upserts = ArenaVec::new_in(arena);
        for (key, item) in wanted.distinct() {
            if is_deleted(key) {
                continue;
            }
            if let Some(sorted) = &sorted {
                let patches = self.diff_duplicates(ty, key, sorted, &wanted);
                upserts.extend(patches.into_iter().map(|patch| (key, patch)));
            } else if let Some(patch) = self.diff_item(ty, previous.find(key), item, live.find(key))
            {
                upserts.push((key, patch));
            }
        }

        // kubectl sorts a live list of scalars before it looks whether the order differs.
        let is_in_order = match ty.merge_key() {
            Some(_) => wanted.keys.keys() == live.keys.keys(),
            None if wanted.items == live.items && sorted.is_none() => true,
            None => wanted.items.len() == live.items.len() && wanted.items.is_sorted(),
        };
        if upserts.is_empty() && deletes.is_empty() && is_in_order {
            return None;
        }
        Some(Patch::List(arena.alloc(ListPatch {
            merge_key: ty.merge_key(),
            upserts: upserts.into_bump_slice(),
            deletes: deletes.into_bump_slice(),
            order: wanted.keys.keys(),
        })))
    }

    /// The patches of the items that share a key, which are paired as sorting leaves them. They all
    /// land on one item: the first's removals, then every change, then the other removals.
    fn diff_duplicates(
        &mut self,
        ty: Type<'a>,
        key: Value<'a>,
        sorted: &SortedLists<'a>,
        wanted: &KeyedList<'a>,
    ) -> Vec<Patch<'a>> {
        let mut previous = sorted.previous.with_key(key);
        let mut live = sorted.live.with_key(key);
        let (mut removals, mut changes) = (Vec::new(), Vec::new());
        for item in sorted.wanted.with_key(key) {
            removals.extend(self.diff_item(ty, previous.next(), item, Some(item)));
            changes.extend(self.diff_item(ty, None, item, live.next()));
        }
        // A list that live lacks is not sorted, so its items come in the manifest's order.
        if sorted.live.is_empty() {
            let items = wanted.keys.all(key).filter_map(|at| wanted.items.get(at));
            changes = items.map(|item| Patch::Set(*item)).collect();
        }
        let mut removals = removals.into_iter();
        let first = removals.next();
        first.into_iter().chain(changes).chain(removals).collect()
    }

    fn diff_item(
        &mut self,
        list: Type<'a>,
        previous: Option<Value<'a>>,
        wanted: Value<'a>,
        live: Option<Value<'a>>,
    ) -> Option<Patch<'a>> {
        let Some(live) = live else {
            return Some(Patch::Set(wanted));
        };
        let previous = previous.unwrap_or(Value::Null);
        self.diff_maps(
            list.item(),
            list.is(flag::RETAIN_KEYS),
            previous,
            wanted,
            live,
        )
    }

    /// A list that live lacks is sent as it is. But if kubectl has removals for it, it merges the
    /// two patches, and that joins the items with one key.
    fn joins_duplicates(
        &mut self,
        ty: Type<'a>,
        previous: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
    ) -> bool {
        !previous.is_empty()
            && ty.merge_key().is_some()
            && KeyedList::new(self.arena, ty, wanted).has_duplicates()
            && self.diff_lists(ty, previous, wanted, wanted).is_some()
    }
}
