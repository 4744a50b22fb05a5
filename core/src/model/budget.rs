//! The one limit that the documents of a call share: how far aliases, replies' bodies and Helm's
//! gzip may expand the input. Every other limit is a document's own, and is in [`crate::limits`].
//!
//! Which document passes a shared limit depends on their order. So a call that passes it is run
//! again, and then refuses every document that expands by more than its own size allows.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::limits::{MAX_ALIAS_VALUES, VALUES_PER_BYTE};

/// Counts the values that expansion adds in one call. Its clones share the count.
#[derive(Clone, Default)]
pub struct Budget(Arc<Counts>);

#[derive(Default)]
struct Counts {
    input_bytes: AtomicUsize,
    spent: AtomicUsize,
    is_exceeded: AtomicBool,
    is_strict: bool,
}

impl Budget {
    /// Runs a call, and runs it again with a strict budget if its input expands past the limit.
    pub fn run<T>(mut call: impl FnMut(&Self) -> T) -> T {
        let budget = Self::default();
        let result = call(&budget);
        if !budget.is_exceeded() {
            return result;
        }
        drop(result);
        call(&Self::strict())
    }

    /// A budget that is exceeded from the start, but allows aliases in proportion to each document.
    pub fn strict() -> Self {
        Self(Arc::new(Counts {
            is_exceeded: true.into(),
            is_strict: true,
            ..Counts::default()
        }))
    }

    /// Raises the limit by the size of a whole input, before any of that input is read.
    pub fn add_input(&self, bytes: usize) {
        add(&self.0.input_bytes, bytes);
    }

    /// Counts some values, and says whether the call is still within the limit.
    pub fn spend(&self, values: usize) -> bool {
        let for_input = VALUES_PER_BYTE.saturating_mul(self.0.input_bytes.load(Relaxed));
        if add(&self.0.spent, values) > for_input.saturating_add(MAX_ALIAS_VALUES) {
            self.0.is_exceeded.store(true, Relaxed);
        }
        !self.is_exceeded()
    }

    pub fn spent(&self) -> usize {
        self.0.spent.load(Relaxed)
    }

    pub fn is_exceeded(&self) -> bool {
        self.0.is_exceeded.load(Relaxed)
    }

    /// How many values aliases may add to a document of this size.
    pub fn alias_limit(&self, document_bytes: usize) -> usize {
        if self.0.is_strict {
            document_bytes.saturating_mul(VALUES_PER_BYTE)
        } else if self.is_exceeded() {
            0
        } else {
            MAX_ALIAS_VALUES
        }
    }
}

/// Returns the new count.
fn add(count: &AtomicUsize, amount: usize) -> usize {
    let sum = |old: usize| old.saturating_add(amount);
    let (Ok(old) | Err(old)) = count.fetch_update(Relaxed, Relaxed, |old| Some(sum(old)));
    sum(old)
}

/// About how many values a YAML or JSON text holds. Each value needs one of these delimiters.
pub fn values_in(text: &str) -> usize {
    let is_delimiter = |byte: &u8| matches!(byte, b',' | b':' | b'-' | b'?' | b'[' | b'{');
    text.bytes().filter(is_delimiter).count()
}
