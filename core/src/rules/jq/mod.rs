//! jq path expressions, run by jaq. There is no clock, so their work is bounded by fuel.

mod fuel;
mod meter;
mod regex;
mod values;

use std::sync::LazyLock;

use jaq_core::load::parse::Def;
use jaq_core::load::{self, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars};

use self::fuel::{Metered, Tank};
use self::meter::meter;
use super::Failure;
use crate::limits::{MAX_JQ_BYTES, MAX_JQ_OPERATORS, MAX_JQ_STEPS};
use crate::model::value::{Arena, Value};

/// What jq has and jaq lacks.
const ADDITIONS: &str = "def IN(s): . as $x | any(s; . == $x); def IN(source; s): any(source | IN(s); .); \
    def leaf_paths: paths(scalars); def toarray: if type == \"array\" then . else [.] end;";

/// jq's own definitions in order, metered, each with the names that it calls.
static PRELUDE: LazyLock<Vec<(Def, Vec<&str>)>> = LazyLock::new(|| {
    let additions = load::parse(ADDITIONS, |parser| parser.defs()).unwrap_or_default();
    let defs = jaq_core::defs()
        .chain(jaq_std::defs())
        .chain(jaq_json::defs())
        .chain(additions);
    let metered = |def: Def| {
        let (body, called) = meter(def.body);
        (Def { body, ..def }, called)
    };
    defs.map(metered).collect()
});

/// Only the definitions that a program reaches are compiled. Some of the others need functions that are left out.
fn definitions_for(mut called: Vec<&str>) -> Vec<Def<&str>> {
    let mut defs = Vec::new();
    for (def, calls) in PRELUDE.iter().rev() {
        if called.contains(&def.name) {
            called.extend(calls);
            defs.push(def.clone());
        }
    }
    defs.reverse();
    defs
}

pub struct Program(Filter<Metered>);

impl Program {
    pub fn new(text: &str) -> Result<Self, Failure> {
        // The parser and the compiler recurse, about once for each operator, bracket or word.
        let operators = text
            .matches(|char: char| char.is_whitespace() || "([{-|,+*/%<>=".contains(char))
            .count();
        if text.len() > MAX_JQ_BYTES || operators > MAX_JQ_OPERATORS {
            let what = format!(
                "is over the limit of {MAX_JQ_BYTES} bytes or {MAX_JQ_OPERATORS} operators and words"
            );
            return Err(Failure::new(what, "Split it into several expressions."));
        }
        let invalid = || {
            Failure::new(
                "is not valid jq",
                "Try it with jq 'path(EXPRESSION)'. Quote odd keys: .a[\"b/c\"]",
            )
        };
        let (body, called) = meter(load::parse(text, |parser| parser.term()).ok_or_else(invalid)?);
        let defs = definitions_for(called).into_iter().chain([Def {
            name: "_selected",
            args: Vec::new(),
            body,
        }]);

        let arena = load::Arena::default();
        let modules = Loader::new(defs)
            .load(
                &arena,
                File {
                    code: "path(_selected)",
                    path: (),
                },
            )
            .map_err(|_| invalid())?;
        let natives = jaq_core::funs()
            .chain(jaq_std::base_funs())
            .chain(jaq_json::funs());
        let compiler =
            Compiler::default().with_funs(natives.chain(fuel::natives()).chain(regex::natives()));
        compiler.compile(modules).map(Self).map_err(|errors| {
            let undefined =
                errors.iter().flat_map(|(_, errors)| errors).map(|(name, _)| *name).next().unwrap_or_default();
            let help =
                "Check its spelling and its arguments. Time, environment, input and maths functions are left out.";
            Failure::new(format!("uses {undefined}, which is not defined"), help)
        })
    }

    /// The paths that the expression selects, as sorted lists of keys and indices.
    pub fn paths<'a>(
        &self,
        arena: &'a Arena,
        object: Value<'a>,
        may_quote: bool,
    ) -> Result<&'a [Value<'a>], Failure> {
        let tank = Tank::new(&self.0.lut);
        let mut paths = Vec::new();
        for output in self.0.id.run((
            Ctx::<Metered>::new(&tank, Vars::new([])),
            values::to_jq(object),
        )) {
            match output.map_err(|exception| exception.get_err().ok()) {
                Ok(path) => values::add_paths(arena, object, &path, &mut paths),
                Err(Some(error)) => return Err(failure(&error.to_string(), may_quote)),
                Err(None) => return Err(out_of_fuel()),
            }
            if paths.len() > MAX_JQ_STEPS {
                return Err(out_of_fuel());
            }
        }
        paths.sort();
        paths.dedup();
        Ok(arena.alloc_slice_copy(&paths))
    }
}

fn out_of_fuel() -> Failure {
    let what = format!("halts, or is over the limit of {MAX_JQ_STEPS} steps or on recursion");
    Failure::new(what, "Look for a loop that does not end.")
}

/// jq's messages quote the values that they are about.
fn failure(message: &str, may_quote: bool) -> Failure {
    if message.starts_with("invalid path expression") {
        return Failure::new(
            "yields values, not paths",
            "Select the fields themselves: .data[], not .data | keys[]",
        );
    }
    if message.starts_with("cannot use null as iterable") {
        return Failure::new(
            "iterates over a field that is absent",
            "Write []? in place of [] where a list may be absent.",
        );
    }
    let quoted: String = message.chars().take(200).collect();
    let what = if may_quote {
        format!("fails ({quoted})")
    } else {
        "fails".into()
    };
    Failure::new(
        what,
        "Try it with jq 'path(EXPRESSION)' on the live object.",
    )
}
