//! How much work one call may do beyond reading what it was given.
//!
//! Aliases, defaults, gzip, jq and patterns all let a small input ask for a great deal. Each such
//! piece of work has an allowance of its own, in proportion to the document that it is for, so a
//! large honest input is never refused. What it needs beyond that comes from a reserve that the
//! whole call shares. Documents that drain the reserve cost the ordinary ones nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::limits::{MAX_ALIAS_VALUES, MAX_DEFAULT_VALUES, MAX_JQ_STEPS, MAX_RELEASE_BYTES};

/// The kinds of work, each of which has its own reserve.
#[derive(Clone, Copy)]
pub enum Work {
    /// Values that aliases add, or that come from a text inside another text.
    Expansion,
    /// Values that a schema's defaults add.
    Defaults,
    /// Bytes that Helm's records inflate to.
    Inflation,
    /// Steps of jq expressions.
    Jq,
    /// Steps of checking values against a schema's keywords and patterns.
    Validation,
}

impl Work {
    const ALL: [Self; 5] = [
        Self::Expansion,
        Self::Defaults,
        Self::Inflation,
        Self::Jq,
        Self::Validation,
    ];

    /// How much a document of this size allows.
    pub fn allowance_for(self, bytes: usize) -> usize {
        bytes.saturating_mul(match self {
            Self::Expansion | Self::Defaults | Self::Jq => 4,
            Self::Validation => 16,
            Self::Inflation => 64,
        })
    }

    fn reserve(self) -> usize {
        match self {
            Self::Expansion => MAX_ALIAS_VALUES,
            Self::Defaults => MAX_DEFAULT_VALUES,
            // An upgrade opens up to two revisions.
            Self::Inflation => 2 * MAX_RELEASE_BYTES,
            Self::Jq => 4 * MAX_JQ_STEPS,
            Self::Validation => 4_000_000,
        }
    }
}

/// Only one thread counts at a time. It is atomic so that a session, whose arenas have a budget,
/// can move to another.
#[derive(Default)]
struct Counter(AtomicUsize);

impl Counter {
    fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    fn add(&self, amount: usize) {
        self.0
            .store(self.get().saturating_add(amount), Ordering::Relaxed);
    }
}

/// What has been spent on one kind of work.
#[derive(Default)]
struct Spent {
    of_allowances: Counter,
    of_reserve: Counter,
}

/// What some work took. A session pays it again in each diff that uses the work's result, so that
/// a limit is met just where a fresh diff would meet it.
#[derive(Clone, Copy)]
pub struct Cost {
    /// For each kind of work, what came from the allowances and what from the reserve.
    amounts: [[usize; 2]; 5],
    shortfalls: usize,
}

#[derive(Default)]
struct Ledger {
    input_bytes: Counter,
    /// How often work has had less than it would have had in a call of its own.
    shortfalls: Counter,
    expansion: Spent,
    defaults: Spent,
    inflation: Spent,
    jq: Spent,
    validation: Spent,
}

/// The budget of one call. Its clones all draw on the same.
#[derive(Clone, Default)]
pub struct Budget(Arc<Ledger>);

impl Budget {
    /// Notes the size of something that the host gave.
    pub fn add_input(&self, bytes: usize) {
        self.0.input_bytes.add(bytes);
    }

    /// The most that work for a document of this size may take.
    pub fn available(&self, work: Work, document_bytes: usize) -> usize {
        let allowance = self.allowance(work, document_bytes);
        allowance.saturating_add(self.left_in_reserve(work))
    }

    /// Work that was given up must be paid for too, or the next document could ask for it again.
    pub fn spend(&self, work: Work, document_bytes: usize, amount: usize) {
        let allowed = amount.min(self.allowance(work, document_bytes));
        let is_cut = allowed < amount.min(work.allowance_for(document_bytes));
        if is_cut || (amount > 0 && amount >= self.available(work, document_bytes)) {
            self.0.shortfalls.add(1);
        }
        self.spent(work).of_allowances.add(allowed);
        self.spent(work).of_reserve.add(amount - allowed);
    }

    /// Pays for work before it is done, or else pays nothing and returns false.
    pub fn try_spend(&self, work: Work, document_bytes: usize, amount: usize) -> bool {
        let is_available = amount <= self.available(work, document_bytes);
        if is_available {
            self.spend(work, document_bytes, amount);
        } else {
            self.0.shortfalls.add(1);
        }
        is_available
    }

    pub fn has_fallen_short(&self) -> bool {
        self.0.shortfalls.get() > 0
    }

    pub fn spent_so_far(&self) -> Cost {
        let spent = Work::ALL.map(|work| self.spent(work));
        Cost {
            amounts: spent.map(|it| [it.of_allowances.get(), it.of_reserve.get()]),
            shortfalls: self.0.shortfalls.get(),
        }
    }

    /// It is `None` if the work met a limit, and so might turn out otherwise another time.
    pub fn cost_since(&self, start: &Cost) -> Option<Cost> {
        let mut cost = self.spent_so_far();
        let before = start.amounts.as_flattened();
        for (amount, before) in cost.amounts.as_flattened_mut().iter_mut().zip(before) {
            *amount -= before;
        }
        (cost.shortfalls == start.shortfalls).then_some(cost)
    }

    /// Pays a cost once more, or else pays nothing and returns false.
    pub fn try_repay(&self, cost: &Cost) -> bool {
        let mut amounts = Work::ALL.into_iter().zip(cost.amounts);
        let is_available = amounts.all(|(work, [of_allowances, of_reserve])| {
            of_allowances <= self.allowance(work, usize::MAX)
                && (of_reserve == 0 || of_reserve < self.left_in_reserve(work))
        });
        if is_available {
            self.pay(cost);
        }
        is_available
    }

    /// A budget that starts where this one stands, and whose spending does not count here.
    pub fn copy(&self) -> Self {
        let copy = Self::default();
        copy.add_input(self.0.input_bytes.get());
        copy.pay(&self.spent_so_far());
        copy
    }

    fn pay(&self, cost: &Cost) {
        for (work, [of_allowances, of_reserve]) in Work::ALL.into_iter().zip(cost.amounts) {
            self.spent(work).of_allowances.add(of_allowances);
            self.spent(work).of_reserve.add(of_reserve);
        }
    }

    fn left_in_reserve(&self, work: Work) -> usize {
        let spent = self.spent(work).of_reserve.get();
        work.reserve().saturating_sub(spent)
    }

    fn allowance(&self, work: Work, document_bytes: usize) -> usize {
        let own = work.allowance_for(document_bytes);
        // Each of many rules may go over every object, and leaves little behind.
        if matches!(work, Work::Jq | Work::Validation) {
            return own;
        }
        // A document may itself be the fruit of aliases or of gzip, so all allowances together are
        // held to what the host really gave.
        let all = work.allowance_for(self.0.input_bytes.get());
        own.min(all.saturating_sub(self.spent(work).of_allowances.get()))
    }

    fn spent(&self, work: Work) -> &Spent {
        match work {
            Work::Expansion => &self.0.expansion,
            Work::Defaults => &self.0.defaults,
            Work::Inflation => &self.0.inflation,
            Work::Jq => &self.0.jq,
            Work::Validation => &self.0.validation,
        }
    }
}

/// About how many values a YAML or JSON text holds. Each needs one of these marks.
pub fn values_in(text: &str) -> usize {
    let is_mark = |byte: &u8| matches!(byte, b',' | b':' | b'-' | b'?' | b'[' | b'{');
    text.bytes().filter(is_mark).count()
}
