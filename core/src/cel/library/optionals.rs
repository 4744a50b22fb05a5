//! Optional values: cel-go's `OptionalTypes`.

use super::Library;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "optional.of optional.ofNonZeroValue optional.none .hasValue .value .or .orValue",
    call,
};

/// These came with the cel-go of 1.33 and are tied to no version, so 1.33 takes them in a new
/// expression, as if the version before had brought them.
pub const OF_LISTS: Library = Library {
    since: 32,
    functions: "optional.unwrap .unwrapOpt .first .last",
    call,
};

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    match (name, arguments) {
        ("optional.of", [value]) => evaluator.optional(Some(*value)),
        ("optional.ofNonZeroValue", [value]) => {
            evaluator.optional((!is_zero(*value)?).then_some(*value))
        }
        ("optional.none", []) => Ok(Optional(None)),
        (".hasValue", [Optional(content)]) => Ok(Bool(content.is_some())),
        (".value", [Optional(content)]) => content
            .copied()
            .ok_or(Failure::Error("optional.none() dereference")),
        // An optional with a value never gets here, since its alternative is not evaluated.
        (".or", [Optional(None), other @ Optional(_)]) | (".orValue", [Optional(None), other]) => {
            Ok(*other)
        }
        (".first", [List(list)]) => evaluator.optional(evaluator.item(*list, 0).transpose()?),
        (".last", [List(list)]) => {
            let last = evaluator.item(*list, list.len().saturating_sub(1));
            evaluator.optional(last.transpose()?)
        }
        ("optional.unwrap" | ".unwrapOpt", [List(list)]) => {
            let mut contents = Vec::new();
            for item in evaluator.items(*list)? {
                let Optional(content) = item else {
                    return Err(NO_OVERLOAD);
                };
                contents.extend(content.copied());
            }
            evaluator.list(&contents)
        }
        _ => Err(NO_OVERLOAD),
    }
}

fn is_zero(value: CelValue<'_>) -> Outcome<'static, bool> {
    use crate::cel::value::{List::Data as DataList, Map::Data as DataMap};
    Ok(match value {
        Null | Bool(false) | Int(0) | Uint(0) | Str("") | Bytes([]) | Duration(0) => true,
        Double(number) => number == 0.0,
        // Kubernetes' typed lists and maps do not implement `Zeroer`.
        List(DataList(_, Some(_))) | Map(DataMap(_, Some(_))) => false,
        List(list) => list.len() == 0,
        Map(map) => map.len() == 0,
        Timestamp(time) if time.seconds() < 0 => return Err(Failure::Unknown),
        _ => false,
    })
}
