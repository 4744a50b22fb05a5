//! Kubernetes' own functions of lists: `library.Lists`.

use std::cmp::Ordering;

use super::Library;
use crate::cel::Evaluator;
use crate::cel::expression::Operator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 0,
    functions: ".isSorted .sum .min .max .indexOf .lastIndexOf",
    call,
};

pub const INCLUDES: Library = Library {
    since: 37,
    functions: ".includes",
    call: |evaluator, _, arguments| match arguments {
        [List(list), wanted] => evaluator.contains(*list, *wanted).map(Bool),
        [single, wanted] => evaluator.equal(*single, *wanted).map(Bool),
        _ => Err(NO_OVERLOAD),
    },
};

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    let [List(list), rest @ ..] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let items = evaluator.items(*list)?;
    match (name, rest) {
        (".isSorted", []) => {
            for (earlier, later) in items.iter().zip(items.iter().skip(1)) {
                if order(evaluator, *earlier, *later)?.is_gt() {
                    return Ok(Bool(false));
                }
            }
            Ok(Bool(true))
        }
        (".sum", []) => {
            let Some((first, others)) = items.split_first() else {
                return zero_of(*list);
            };
            let mut sum = *first;
            if !matches!(sum, Int(_) | Uint(_) | Double(_) | Duration(_)) {
                return Err(NO_OVERLOAD);
            }
            for item in others {
                sum = evaluator.binary(Operator::Add, sum, *item)?;
            }
            Ok(sum)
        }
        (".min" | ".max", []) => {
            let first = items.first().copied();
            let mut best = first.ok_or(Failure::Error("min or max called on empty list"))?;
            for item in items {
                let order = order(evaluator, item, best)?;
                if (name == ".min" && order.is_lt()) || (name == ".max" && order.is_gt()) {
                    best = item;
                }
            }
            Ok(best)
        }
        (".indexOf" | ".lastIndexOf", [wanted]) => {
            let mut found = Int(-1);
            for (index, item) in items.iter().enumerate() {
                if evaluator.equal(*item, *wanted)? {
                    found = CelValue::count(index);
                    if name == ".indexOf" {
                        break;
                    }
                }
            }
            Ok(found)
        }
        _ => Err(NO_OVERLOAD),
    }
}

/// The server passes over some of the comparisons that fail.
pub fn order<'a>(
    evaluator: &Evaluator<'a>,
    left: CelValue<'a>,
    right: CelValue<'a>,
) -> Outcome<'a, Ordering> {
    evaluator.compare(left, right).or(Err(Failure::Unknown))
}

/// The sum of an empty list has the type that the server's type checker gives its items. Only a
/// schema shows that here. For a list of plain JSON it is an int.
fn zero_of(list: crate::cel::value::List<'_>) -> Outcome<'static> {
    use crate::cel::value::List::{Built, Data};
    use crate::model::schema::constraints::JsonType;
    let (Data(_, schema) | Built(_, schema)) = list;
    let item = schema.and_then(|it| it.element.as_deref());
    Ok(match (list, item.and_then(|it| it.json_type())) {
        (_, Some(JsonType::Number)) => Double(0.0),
        (_, Some(JsonType::String)) => Duration(0),
        (Built(..), None) => return Err(Failure::Unknown),
        _ => Int(0),
    })
}
