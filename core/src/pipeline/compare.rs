//! Live against the prediction. No differences is the verdict "unchanged", so the verdict and the
//! diff cannot disagree.

use super::case::Case;
use super::keep::Kept;
use crate::model::difference::{self, Difference};
use crate::model::value::Value;

pub struct Compared<'a> {
    pub kept: Kept<'a>,
    /// The object that the report gives as predicted.
    pub next: Value<'a>,
    /// These lead from live to `next`.
    pub changes: Vec<Difference<'a>>,
    /// These lead from `kept.without_hand_edits` to `kept.next`.
    pub unmanaged: Vec<Difference<'a>>,
}

pub fn compare<'a>(case: &Case<'a>, kept: Kept<'a>) -> Compared<'a> {
    let server = case.server();
    let between = |before: Option<Value<'a>>, after: Value<'a>| match before {
        Some(before) => difference::compare(server.arena, server.ty, before, after),
        None => Vec::new(),
    };
    let counts_unmanaged = case.context.settings.options.count_unmanaged == Some(true);
    let next = match kept.without_hand_edits {
        Some(bare) if counts_unmanaged => bare,
        _ => kept.next,
    };
    Compared {
        next,
        changes: between(kept.live, next),
        unmanaged: between(kept.without_hand_edits, kept.next),
        kept,
    }
}
