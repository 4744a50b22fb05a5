//! Where values live, with what has been worked out about them.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Value;
use crate::model::budget::{Budget, Work};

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
    /// In the arena of one resource, the most that each job has cost so far.
    paid: Option<RefCell<HashMap<u64, usize>>>,
    /// How the resource outgrew a limit, in words that follow its name.
    overrun: OnceCell<String>,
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

    /// Another arena for a call that has a budget already.
    pub fn within(budget: &Budget) -> Self {
        Self {
            budget: budget.clone().into(),
            ..Self::default()
        }
    }

    /// An arena for one resource of this call at a time, to be reset between them.
    pub fn scratch(&self) -> Self {
        Self {
            bump: Bump::with_capacity(8 << 10),
            paid: Some(RefCell::default()),
            ..Self::within(self.budget())
        }
    }

    pub fn reset(&mut self) {
        self.bump.reset();
        self.positions.take();
        self.overrun.take();
        if let Some(paid) = &mut self.paid {
            paid.get_mut().clear();
        }
    }

    pub fn budget(&self) -> &Budget {
        self.budget.get_or_init(Budget::default)
    }

    /// As [`Budget::available`], for a job that the stages may do several times for one resource.
    /// It is paid for once, so that what one stage could afford the next can too. `job` is any
    /// number that tells it from the other jobs of its kind.
    pub fn available(&self, work: Work, job: usize, document_bytes: usize) -> usize {
        let available = self.budget().available(work, document_bytes);
        available.saturating_add(self.paid_for(work, job))
    }

    /// Pays for such a job, less what it has cost before.
    pub fn spend(&self, work: Work, job: usize, document_bytes: usize, amount: usize) {
        let before = self.paid_for(work, job);
        if amount <= before {
            return;
        }
        self.budget().spend(work, document_bytes, amount - before);
        if let Some(paid) = &self.paid {
            paid.borrow_mut().insert(job_key(work, job), amount);
        }
    }

    fn paid_for(&self, work: Work, job: usize) -> usize {
        let Some(paid) = &self.paid else {
            return 0;
        };
        paid.borrow().get(&job_key(work, job)).copied().unwrap_or(0)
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

fn job_key(work: Work, job: usize) -> u64 {
    (job as u64) << 3 | work as u64
}

impl std::ops::Deref for Arena {
    type Target = Bump;

    #[inline(always)]
    fn deref(&self) -> &Bump {
        &self.bump
    }
}
