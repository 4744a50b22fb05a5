//! What all evaluations on one object share: where values are built, and the limits on the work.

use std::cell::{Cell, RefCell};

use super::value::{CelValue, Failure, List, Map, Outcome};
use crate::limits::MAX_CEL_RECURSION;
use crate::model::value::{Arena, Value};

/// Reading or building so many bytes is one step, so the limit on steps bounds memory too.
const BYTES_PER_STEP: usize = 8;

/// The size of a value, which is fixed here so that every platform counts the same steps.
const VALUE_BYTES: usize = 32;

pub struct Evaluator<'a> {
    pub(super) arena: &'a Arena,
    /// The server is Kubernetes 1.`minor`.
    pub(super) minor: u8,
    steps_left: Cell<usize>,
    depth: Cell<usize>,
    /// The scalars that have been read since [`Self::tracing`] began.
    trace: RefCell<Option<Vec<Value<'a>>>>,
}

impl<'a> Evaluator<'a> {
    /// Once its programs have taken so many `steps` together, every result is unknown.
    pub fn new(arena: &'a Arena, minor: u8, steps: usize) -> Self {
        Self {
            arena,
            minor,
            steps_left: Cell::new(steps),
            depth: Cell::new(0),
            trace: RefCell::new(None),
        }
    }

    /// Runs an evaluation, and also returns each string, number and bool that it read from an
    /// object. A message that it computes can give away nothing else.
    pub fn tracing(&self, evaluate: &dyn Fn() -> Outcome<'a>) -> (Outcome<'a>, Vec<Value<'a>>) {
        self.trace.replace(Some(Vec::new()));
        let outcome = evaluate();
        (outcome, self.trace.take().unwrap_or_default())
    }

    pub(super) fn note_read(&self, scalar: Value<'a>) -> Outcome<'a, ()> {
        if let Some(trace) = self.trace.borrow_mut().as_mut() {
            self.spend_on_bytes(VALUE_BYTES + scalar.text().len())?;
            trace.push(scalar);
        }
        Ok(())
    }

    pub fn spend(&self, steps: usize) -> Outcome<'a, ()> {
        let left = self.steps_left.get().saturating_sub(steps);
        self.steps_left.set(left);
        if left == 0 {
            return Err(Failure::Unknown);
        }
        Ok(())
    }

    pub fn spend_on_bytes(&self, bytes: usize) -> Outcome<'a, ()> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Counts the values that are about to be built.
    pub fn spend_on_values(&self, count: usize) -> Outcome<'a, ()> {
        self.spend_on_bytes(count.saturating_mul(VALUE_BYTES))
    }

    /// Takes a step, and goes one level down into an expression or a value until the result is
    /// dropped.
    pub(super) fn descend(&self) -> Outcome<'a, Level<'_>> {
        self.spend(1)?;
        if self.depth.get() >= MAX_CEL_RECURSION {
            return Err(Failure::Unknown);
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Level(&self.depth))
    }

    pub(super) fn text(&self, text: &str) -> Outcome<'a, &'a str> {
        self.spend_on_bytes(text.len())?;
        Ok(self.arena.alloc_str(text))
    }

    pub(super) fn string(&self, text: &str) -> Outcome<'a> {
        self.text(text).map(CelValue::Str)
    }

    pub(super) fn bytes(&self, bytes: &[u8]) -> Outcome<'a> {
        self.spend_on_bytes(bytes.len())?;
        Ok(CelValue::Bytes(self.arena.alloc_slice_copy(bytes)))
    }

    pub(super) fn slice(&self, items: &[CelValue<'a>]) -> Outcome<'a, &'a [CelValue<'a>]> {
        self.spend_on_values(items.len())?;
        Ok(self.arena.alloc_slice_copy(items))
    }

    pub(super) fn list(&self, items: &[CelValue<'a>]) -> Outcome<'a> {
        Ok(CelValue::List(List::Built(self.slice(items)?, None)))
    }

    pub(super) fn map(&self, entries: &[(CelValue<'a>, CelValue<'a>)]) -> Outcome<'a> {
        self.spend_on_values(2 * entries.len())?;
        let entries = self.arena.alloc_slice_copy(entries);
        Ok(CelValue::Map(Map::Built(entries)))
    }

    pub fn optional(&self, value: Option<CelValue<'a>>) -> Outcome<'a> {
        let content = self.slice(value.as_slice())?;
        Ok(CelValue::Optional(content.first()))
    }

    /// An error whose message ends in a key or an index.
    pub(super) fn error_about(&self, problem: &str, subject: CelValue<'a>) -> Failure<'a> {
        let subject = super::library::to_text(self, subject).unwrap_or_default();
        match self.text(&[problem, ": ", subject].concat()) {
            Ok(message) => Failure::Error(message),
            Err(failure) => failure,
        }
    }
}

pub(super) struct Level<'e>(&'e Cell<usize>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}
