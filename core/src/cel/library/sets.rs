//! Lists as sets: cel-go's `ext.Sets`.

use super::Library;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{self, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 29,
    functions: "sets.contains sets.equivalent sets.intersects",
    call,
};

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    let [List(left), List(right)] = *arguments else {
        return Err(NO_OVERLOAD);
    };
    let shared = count_within(evaluator, right, left)?;
    Ok(Bool(match name {
        "sets.intersects" => shared > 0,
        "sets.contains" => shared == right.len(),
        _ => shared == right.len() && count_within(evaluator, left, right)? == left.len(),
    }))
}

/// How many of a list's items are in another list.
fn count_within<'a>(
    evaluator: &Evaluator<'a>,
    list: value::List<'a>,
    other: value::List<'a>,
) -> Outcome<'a, usize> {
    let mut count = 0;
    for item in evaluator.items(list)? {
        count += usize::from(evaluator.contains(other, item)?);
    }
    Ok(count)
}
