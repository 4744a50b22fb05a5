//! The records of Helm's that a session has opened, so that it need not inflate and parse a whole
//! release for each diff.

use std::cell::{Cell, OnceCell};

use elsa::FrozenVec;

use crate::input::held::{HeldText, Piece};
use crate::model::budget::{Budget, Cost};
use crate::model::value::Value;

#[derive(Default)]
pub struct HeldRecords(FrozenVec<Box<HeldRecord>>);

pub struct HeldRecord {
    key: [String; 3],
    /// What it took to inflate.
    cost: Cost,
    release: Piece,
    /// The texts of its manifests and hooks, each with about how many values it holds.
    pub texts: OnceCell<Vec<(HeldText, usize)>>,
    is_used: Cell<bool>,
}

/// All that what a record opens to depends on.
fn key(record: Value<'_>) -> [&str; 3] {
    ["kind", "metadata.name", "data.release"].map(|path| record.at(path).text())
}

impl HeldRecords {
    /// The record and its release, if it is held and the budget can pay for it again.
    pub fn find(&self, record: Value<'_>, budget: &Budget) -> Option<(&HeldRecord, Value<'_>)> {
        let held = self.0.iter().find(|held| held.key == key(record))?;
        held.is_used.set(true);
        let release = held.release.value(budget)?;
        budget.try_repay(&held.cost).then_some((held, release))
    }

    /// Holds a record that has just been inflated to `json`, and returns its release.
    pub fn add(
        &self,
        record: Value<'_>,
        json: String,
        cost: Cost,
        budget: &Budget,
    ) -> (&HeldRecord, Option<Value<'_>>) {
        let held = self.0.push_get(Box::new(HeldRecord {
            key: key(record).map(str::to_owned),
            cost,
            release: Piece::of_json(json),
            texts: OnceCell::new(),
            is_used: Cell::new(true),
        }));
        (held, held.release.value(budget))
    }

    /// Drops the records that nothing has asked for since the last time.
    pub fn forget_unused(&mut self) {
        self.0.as_mut().retain(|held| held.is_used.take());
    }
}
