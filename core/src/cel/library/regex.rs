//! Regular expressions: the language's `matches`, and Kubernetes' `find` and `findAll`.

use super::Library;
use super::strings::limit;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};
use crate::model::pattern::Pattern;

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "matches .matches .find .findAll",
    call,
};

/// Compiling takes about so many steps for each state of a pattern.
const COMPILE_STEPS: usize = 4;

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    let [_, Str(source), ..] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let pattern = Pattern::new(source);
    evaluator.spend(COMPILE_STEPS * (source.len() + pattern.cost.of_compiling()))?;
    search(evaluator, name, arguments, &pattern)
}

/// A pattern that does not compile here may do so in Go, so the result is then unknown.
pub fn search<'a>(
    evaluator: &Evaluator<'a>,
    name: &str,
    arguments: &[CelValue<'a>],
    pattern: &Pattern,
) -> Outcome<'a> {
    let (text, most) = match (name, arguments) {
        (_, [Str(text), _]) => (*text, -1),
        (".findAll", [Str(text), _, Int(most)]) => (*text, *most),
        _ => return Err(NO_OVERLOAD),
    };
    evaluator.spend_on_bytes(text.len() + pattern.cost.of_compiling())?;
    evaluator.spend(pattern.cost.of_search(text.len()))?;
    let regex = pattern.regex_for(text).ok_or(Failure::Unknown)?;
    match name {
        ".find" => Ok(Str(regex.find(text).map_or("", |found| found.as_str()))),
        ".findAll" => {
            let mut all = Vec::new();
            for found in regex.find_iter(text).take(limit(most)) {
                evaluator.spend_on_values(1)?;
                evaluator.spend(pattern.cost.of_looking_ahead(text.len() - found.end()))?;
                all.push(Str(found.as_str()));
            }
            evaluator.list(&all)
        }
        _ => Ok(Bool(regex.is_match(text))),
    }
}
