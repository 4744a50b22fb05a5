//! Finds the items of a list by key, by scanning a short list or through a hash table.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use super::{Arena, Value};

/// Up to this many keys, a scan is quicker than building a table.
const MAX_SCANNED_KEYS: usize = 12;
/// Stands for no position in the table.
const NONE: u32 = u32::MAX;

pub struct KeyIndex<'a> {
    keys: &'a [Value<'a>],
    table: Option<HashTable<'a>>,
}

/// Every merge of a long list builds one, so it lives in the arena and holds only positions.
struct HashTable<'a> {
    hasher: RandomState,
    /// The first position of each key. A key whose slot is taken goes to the next free one.
    slots: &'a mut [u32],
    /// For each position, the next one with the same key.
    later: &'a mut [u32],
}

impl<'a> HashTable<'a> {
    fn new(arena: &'a Arena, keys: &[Value<'a>]) -> Self {
        // At least half of the slots stay free, so a search always ends.
        let slots = arena.alloc_slice_fill_copy((keys.len() * 2).next_power_of_two(), NONE);
        let later = arena.alloc_slice_fill_copy(keys.len(), NONE);
        let table = Self {
            hasher: RandomState::default(),
            slots,
            later,
        };
        for (at, key) in keys.iter().enumerate().rev() {
            let slot = table.slot_of(keys, *key);
            if let (Some(first), Some(later)) = (table.slots.get_mut(slot), table.later.get_mut(at))
            {
                *later = std::mem::replace(first, at as u32);
            }
        }
        table
    }

    /// The slot that has a key, or else the free one where it belongs.
    fn slot_of(&self, keys: &[Value<'a>], key: Value<'a>) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = self.hasher.hash_one(key) as usize & mask;
        while position(self.slots, slot).is_some_and(|at| keys.get(at) != Some(&key)) {
            slot = (slot + 1) & mask;
        }
        slot
    }
}

fn position(positions: &[u32], at: usize) -> Option<usize> {
    match *positions.get(at)? {
        NONE => None,
        position => Some(position as usize),
    }
}

impl<'a> KeyIndex<'a> {
    pub fn new(arena: &'a Arena, keys: &'a [Value<'a>]) -> Self {
        Self {
            keys,
            table: (keys.len() > MAX_SCANNED_KEYS).then(|| HashTable::new(arena, keys)),
        }
    }

    pub fn keys(&self) -> &'a [Value<'a>] {
        self.keys
    }

    pub fn first(&self, key: Value<'a>) -> Option<usize> {
        match &self.table {
            Some(table) => position(table.slots, table.slot_of(self.keys, key)),
            None => self.keys.iter().position(|other| *other == key),
        }
    }

    /// The next position with the same key as this one.
    fn after(&self, at: usize) -> Option<usize> {
        let Some(table) = &self.table else {
            let (key, rest) = self.keys.get(at..)?.split_first()?;
            return Some(at + 1 + rest.iter().position(|other| other == key)?);
        };
        position(table.later, at)
    }

    /// Every position of a key, in order.
    pub fn all(&self, key: Value<'a>) -> impl Iterator<Item = usize> + use<'_, 'a> {
        std::iter::successors(self.first(key), |at| self.after(*at))
    }

    /// The position of the first item whose key came before.
    pub fn first_repeat(&self) -> Option<usize> {
        (0..self.keys.len()).filter_map(|at| self.after(at)).min()
    }
}
