//! Where values live, with what has been worked out about them.

use std::cell::RefCell;
use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Value;

/// A list by its address and length, and what its keys were made by.
type ListId = (usize, usize, usize);

#[derive(Default)]
pub struct Arena {
    bump: Bump,
    /// For long lists that were searched, the first position of each key's hash.
    positions: RefCell<Option<HashMap<ListId, HashMap<u64, usize>>>>,
}

impl Arena {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_capacity(bytes: usize) -> Self {
        Self {
            bump: Bump::with_capacity(bytes),
            ..Self::default()
        }
    }

    pub fn reset(&mut self) {
        self.bump.reset();
        self.positions.take();
    }

    /// The first item of a long list whose key hashes as this one does. Several stages search one list for each of
    /// its items, so it is indexed once for them all. `maker` tells apart the ways of making its keys.
    pub fn likely_position<'a>(
        &self,
        (items, maker): (&'a [Value<'a>], usize),
        keys: impl FnOnce() -> &'a [Value<'a>],
        key: Value<'a>,
    ) -> Option<usize> {
        let hash = |key: &Value<'a>| FixedState::default().hash_one(key);
        let index = || {
            keys()
                .iter()
                .enumerate()
                .rev()
                .map(|(at, key)| (hash(key), at))
                .collect()
        };
        let mut lists = self.positions.try_borrow_mut().ok()?;
        let list = (items.as_ptr().addr(), items.len(), maker);
        lists
            .get_or_insert_default()
            .entry(list)
            .or_insert_with(index)
            .get(&hash(&key))
            .copied()
    }
}

impl std::ops::Deref for Arena {
    type Target = Bump;

    #[inline(always)]
    fn deref(&self) -> &Bump {
        &self.bump
    }
}
