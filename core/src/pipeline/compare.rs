//! Compares the live object with the prediction. The status is "unchanged" exactly when there are
//! no differences, so the status and the diff cannot disagree.

use super::ignore::Filtered;
use super::resource_input::ResourceInput;
use crate::model::difference::{self, Difference};
use crate::model::value::Value;

pub struct Compared<'a> {
    pub filtered: Filtered<'a>,
    /// The object that the report gives as predicted.
    pub next: Value<'a>,
    /// These lead from live to `next`.
    pub changes: Vec<Difference<'a>>,
    /// These lead from `filtered.without_hand_edits` to `filtered.next`.
    pub unmanaged: Vec<Difference<'a>>,
}

pub fn compare<'a>(input: &ResourceInput<'a>, filtered: Filtered<'a>) -> Compared<'a> {
    let server = input.server();
    let between = |before: Option<Value<'a>>, after: Value<'a>| match before {
        Some(before) => difference::compare(server.arena, server.ty, before, after),
        None => Vec::new(),
    };
    let counts_unmanaged = input.context.settings.options.count_unmanaged == Some(true);
    let next = match filtered.without_hand_edits {
        Some(bare) if counts_unmanaged => bare,
        _ => filtered.next,
    };
    Compared {
        next,
        changes: between(filtered.live, next),
        unmanaged: between(filtered.without_hand_edits, filtered.next),
        filtered,
    }
}
