//! Walks two maps together. Their keys are sorted, so this takes one pass.

use std::cmp::Ordering;

use super::{Entry, Value, key_order, same_text};

/// Every key of two maps in order, with its value on each side.
pub fn zip<'a>(left: Value<'a>, right: Value<'a>) -> Zip<'a> {
    Zip {
        left: left.entries(),
        right: right.entries(),
    }
}

pub struct Zip<'a> {
    left: &'a [Entry<'a>],
    right: &'a [Entry<'a>],
}

impl<'a> Iterator for Zip<'a> {
    type Item = (&'a str, Option<Value<'a>>, Option<Value<'a>>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let order = match (self.left.first(), self.right.first()) {
            // Most keys are on both sides, and equality is quicker to tell than order.
            (Some(left), Some(right)) if same_text(left.0, right.0) => Ordering::Equal,
            (Some(left), Some(right)) => key_order(left.0, right.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let left = if order.is_le() {
            self.left.split_off_first()
        } else {
            None
        };
        let right = if order.is_ge() {
            self.right.split_off_first()
        } else {
            None
        };
        let (key, _) = left.or(right)?;
        Some((key, left.map(|entry| entry.1), right.map(|entry| entry.1)))
    }
}
