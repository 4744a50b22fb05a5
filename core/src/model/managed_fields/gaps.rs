//! What managedFields list and their object lacks. A whole object has such gaps too: the server
//! records who set a field before it drops zero values, disabled fields and what admission removes.

use super::FieldSet;
use crate::model::path::{Path, Step};
use crate::model::schema::{Shape, Type};
use crate::model::value::{Arena, Value};

pub struct Gap<'a> {
    pub path: Path<'a>,
    /// It cannot have been written as null or as a zero value, which the server would leave out.
    pub had_content: bool,
}

#[derive(Default)]
pub struct Gaps<'a> {
    pub found: Vec<Gap<'a>>,
    /// Some of the set is not in the FieldsV1 encoding.
    pub is_malformed: bool,
}

impl<'a> super::Manager<'a> {
    /// The highest nodes that this entry lists and the object lacks, outside its status.
    pub fn gaps(&self, arena: &'a Arena, ty: Type<'a>, object: Value<'a>) -> Gaps<'a> {
        let mut walk = GapWalk {
            arena,
            applied: self.applied,
            path: Vec::new(),
            gaps: Gaps::default(),
        };
        walk.node(self.fields, ty, object);
        walk.gaps
    }
}

struct GapWalk<'a> {
    arena: &'a Arena,
    applied: bool,
    path: Path<'a>,
    gaps: Gaps<'a>,
}

impl<'a> GapWalk<'a> {
    fn node(&mut self, set: FieldSet<'a>, ty: Type<'a>, value: Value<'a>) {
        self.gaps.is_malformed |= !set.is_well_formed();
        if set.is_leaf() {
            return;
        }
        for (name, listed) in set.fields() {
            let child = value.get(name);
            // Most entries are bare leaves that are there, and those need no type.
            let is_settled = listed.is_bare() && child.is_some_and(|it| !it.is_null());
            // A Secret's `stringData` is owned, but never stored.
            let is_unstored = self.path.is_empty() && matches!(name, "status" | "stringData");
            if !is_settled && !is_unstored {
                self.child(Step::Field(name), listed, ty.field(name), child);
            }
        }
        // A list that is atomic now may have had keys when the entry was written.
        if value.is_list() && !ty.is_associative() {
            return;
        }
        for (id, listed) in set.items(self.arena) {
            let unplaced = Step::Item {
                id,
                live: None,
                next: None,
            };
            match ty.position(self.arena, value.items(), unplaced) {
                Some(index) => {
                    let item = value.items().get(index).copied();
                    self.child(Step::item(id, index), listed, ty.item(), item);
                }
                None => self.child(unplaced, listed, ty.item(), None),
            }
        }
    }

    fn child(&mut self, step: Step<'a>, set: FieldSet<'a>, ty: Type<'a>, value: Option<Value<'a>>) {
        self.path.push(step);
        match value {
            Some(value) if !value.is_null() => self.node(set, ty, value),
            _ => {
                // An update is recorded after decoding, which has dropped its zero values by then.
                let is_whole_value =
                    !ty.is_associative() && !matches!(ty.shape(), Shape::Map | Shape::Any);
                let had_content = matches!(step, Step::Item { .. })
                    || !set.is_leaf()
                    || (!self.applied && is_whole_value && value.is_none());
                self.gaps.found.push(Gap {
                    path: self.path.clone(),
                    had_content,
                });
            }
        }
        self.path.pop();
    }
}
