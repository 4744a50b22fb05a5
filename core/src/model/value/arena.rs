//! Where values live, with what has been worked out about them.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Value;
use crate::model::budget::Budget;

/// Names a list together with one way of making keys for its items.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyedList {
    address: usize,
    len: usize,
    type_address: usize,
}

impl KeyedList {
    /// Values and types never move or change, so their addresses tell them apart.
    pub fn new<T>(items: &[Value<'_>], list_type: &T) -> Self {
        Self {
            address: items.as_ptr().addr(),
            len: items.len(),
            type_address: std::ptr::from_ref(list_type).addr(),
        }
    }
}

#[derive(Default)]
pub struct Arena {
    bump: Bump,
    /// For long lists that were searched, the first position of each key's hash.
    positions: RefCell<Option<HashMap<KeyedList, HashMap<u64, usize>>>>,
    /// The budget of the call that this arena works for.
    budget: OnceCell<Budget>,
    /// How the resource outgrew a limit, in words that follow its name.
    overrun: OnceCell<String>,
    children: OnceCell<Box<typed_arena::Arena<Arena>>>,
}

impl Arena {
    pub fn new() -> Self {
        Self::default()
    }

    /// An arena for a call that has this budget.
    pub fn within(budget: &Budget) -> Self {
        Self {
            budget: budget.clone().into(),
            ..Self::default()
        }
    }

    /// Starts with room for so many bytes.
    pub fn with_capacity(self, bytes: usize) -> Self {
        Self {
            bump: Bump::with_capacity(bytes),
            ..self
        }
    }

    /// An arena for one resource of this call at a time, to be reset between them.
    pub fn scratch(&self) -> Self {
        Self::within(self.budget()).with_capacity(8 << 10)
    }

    /// An arena that lives as long as this one, and that another thread may fill.
    pub fn child(&self) -> &mut Self {
        let children = self.children.get_or_init(Box::default);
        children.alloc(Self::within(self.budget()))
    }

    pub fn reset(&mut self) {
        self.bump.reset();
        self.positions.take();
        self.overrun.take();
    }

    pub fn budget(&self) -> &Budget {
        self.budget.get_or_init(Budget::default)
    }

    /// Says that what was worked out for the resource is cut short, and must not be reported.
    pub fn note_overrun(&self, what: String) {
        self.overrun.get_or_init(|| what);
    }

    pub fn overrun(&self) -> Option<&str> {
        self.overrun.get().map(String::as_str)
    }

    /// The first item of a long list whose key hashes as this one does, which the caller must then
    /// check. Several stages search one list for each of its items, so it is indexed only once.
    pub fn likely_position<'a>(
        &self,
        list: KeyedList,
        make_keys: impl FnOnce() -> &'a [Value<'a>],
        key: Value<'a>,
    ) -> Option<usize> {
        let hash = |key: &Value<'a>| FixedState::default().hash_one(key);
        // Making keys searches no list, so nothing else holds this borrow.
        let mut lists = self.positions.try_borrow_mut().ok()?;
        let positions = lists
            .get_or_insert_default()
            .entry(list)
            .or_insert_with(|| {
                // They go in backwards, so that the first of several equal keys stays.
                let backwards = make_keys().iter().enumerate().rev();
                backwards
                    .map(|(position, key)| (hash(key), position))
                    .collect()
            });
        positions.get(&hash(&key)).copied()
    }
}

impl std::ops::Deref for Arena {
    type Target = Bump;

    #[inline(always)]
    fn deref(&self) -> &Bump {
        &self.bump
    }
}
