//! Compares the live object with the prediction. The status is "unchanged" exactly when there is no
//! difference, so the status and the diff cannot disagree.

use crate::model::align::align;
use crate::model::path::{Path, Side, Step};
use crate::model::schema::Type;
use crate::model::value::{Arena, Value, zip};
use crate::report::Op;

/// The highest node that is on one side only, or else the deepest node that differs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference<'a> {
    pub op: Op,
    pub path: Path<'a>,
}

impl<'a> Difference<'a> {
    pub fn new(path: &[Step<'a>], live: Option<Value<'a>>, next: Option<Value<'a>>) -> Self {
        let op = match (live, next) {
            (None, _) => Op::Add,
            (_, None) => Op::Remove,
            _ => Op::Replace,
        };
        Self {
            op,
            path: path.to_vec(),
        }
    }

    /// The list item at this path changes its position.
    pub fn of_move(list: &[Step<'a>], item: Step<'a>) -> Self {
        Self {
            op: Op::Move,
            path: [list, &[item]].concat(),
        }
    }

    /// The version that the difference's pointer runs into.
    pub fn side(&self) -> Side {
        if self.op == Op::Remove {
            Side::Live
        } else {
            Side::Next
        }
    }
}

pub fn compare<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    live: Value<'a>,
    next: Value<'a>,
) -> Vec<Difference<'a>> {
    let mut walk = Comparison {
        arena,
        path: Vec::new(),
        found: Vec::new(),
    };
    if !live.same(next) {
        walk.node(ty, Some(live), Some(next));
    }
    walk.found
}

struct Comparison<'a> {
    arena: &'a Arena,
    path: Path<'a>,
    found: Vec<Difference<'a>>,
}

impl<'a> Comparison<'a> {
    fn node(&mut self, ty: Type<'a>, live: Option<Value<'a>>, next: Option<Value<'a>>) {
        match (live, next) {
            (Some(live @ Value::Map(_)), Some(next @ Value::Map(_))) => {
                for (key, live, next) in zip(live, next) {
                    self.child(ty, Step::Field(key), live, next);
                }
            }
            (Some(Value::List(live)), Some(Value::List(next))) if live == next => {}
            (Some(Value::List(live)), Some(Value::List(next))) => {
                for item in align(self.arena, ty, live, next) {
                    if item.moved {
                        self.found.push(Difference::of_move(&self.path, item.step));
                    }
                    self.child(ty, item.step, item.live, item.next);
                }
            }
            _ => self.found.push(Difference::new(&self.path, live, next)),
        }
    }

    #[inline]
    fn child(
        &mut self,
        parent: Type<'a>,
        step: Step<'a>,
        live: Option<Value<'a>>,
        next: Option<Value<'a>>,
    ) {
        // A prediction shares with the live object whatever the apply left alone.
        if let (Some(live), Some(next)) = (live, next)
            && live.same(next)
        {
            return;
        }
        self.path.push(step);
        self.node(parent.child(step), live, next);
        self.path.pop();
    }
}
