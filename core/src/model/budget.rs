//! How much work one call may do beyond reading what it was given.
//!
//! Aliases, defaults, gzip, jq and patterns all let a small input ask for a great deal. Each such
//! piece of work has an allowance of its own, in proportion to the document that it is for, so a
//! large honest input is never refused. What it needs beyond that comes from a reserve that the
//! whole call shares. Documents that drain the reserve cost the ordinary ones nothing.

use std::cell::Cell;
use std::rc::Rc;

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

/// What has been spent on one kind of work.
#[derive(Default)]
struct Spent {
    of_allowances: Cell<usize>,
    of_reserve: Cell<usize>,
}

#[derive(Default)]
struct Ledger {
    input_bytes: Cell<usize>,
    expansion: Spent,
    defaults: Spent,
    inflation: Spent,
    jq: Spent,
    validation: Spent,
}

/// The budget of one call. Its clones all draw on the same.
#[derive(Clone, Default)]
pub struct Budget(Rc<Ledger>);

impl Budget {
    /// Notes the size of something that the host gave.
    pub fn add_input(&self, bytes: usize) {
        add(&self.0.input_bytes, bytes);
    }

    /// The most that work for a document of this size may take.
    pub fn available(&self, work: Work, document_bytes: usize) -> usize {
        let allowance = self.allowance(work, document_bytes);
        allowance.saturating_add(self.left_in_reserve(work))
    }

    /// Work that was given up must be paid for too, or the next document could ask for it again.
    pub fn spend(&self, work: Work, document_bytes: usize, amount: usize) {
        let allowed = amount.min(self.allowance(work, document_bytes));
        add(&self.spent(work).of_allowances, allowed);
        add(&self.spent(work).of_reserve, amount - allowed);
    }

    /// Pays for work before it is done, or else pays nothing and returns false.
    pub fn try_spend(&self, work: Work, document_bytes: usize, amount: usize) -> bool {
        let is_available = amount <= self.available(work, document_bytes);
        if is_available {
            self.spend(work, document_bytes, amount);
        }
        is_available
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

fn add(total: &Cell<usize>, amount: usize) {
    total.set(total.get().saturating_add(amount));
}

/// About how many values a YAML or JSON text holds. Each needs one of these marks.
pub fn values_in(text: &str) -> usize {
    let is_mark = |byte: &u8| matches!(byte, b',' | b':' | b'-' | b'?' | b'[' | b'{');
    text.bytes().filter(is_mark).count()
}
