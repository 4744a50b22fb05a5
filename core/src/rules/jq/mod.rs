//! jq path expressions, run by jaq. There is no clock, so their work is bounded by fuel.

mod builtins;
mod fuel;
mod meter;
mod metered;
mod regex;
mod values;

use std::sync::LazyLock;

use jaq_core::data::JustLut;
use jaq_core::load::parse::Def;
use jaq_core::load::{self, File, Lexer, Loader};
use jaq_core::{Compiler, Ctx, Error, Filter, Vars};

use self::meter::{meter, parser_depth};
use self::metered::Metered;
use super::Failure;
use crate::limits::{MAX_JQ_BYTES, MAX_JQ_DEPTH, MAX_JQ_OPERATORS, jq_steps};
use crate::model::value::{Arena, Size, Value};
use crate::sort::Sort;

/// Tells jaq which values its filters work on.
type Data = JustLut<Metered>;

/// Definitions that jq has and jaq lacks.
const ADDITIONS: &str = r#"
    def IN(s): . as $x | any(s; . == $x);
    def IN(source; s): any(source | IN(s); .);
    def leaf_paths: paths(scalars);
    def toarray: if type == "array" then . else [.] end;
"#;

/// jq's own definitions in order, metered, each with the names that it calls.
static PRELUDE: LazyLock<Vec<(Def, Vec<&str>)>> = LazyLock::new(|| {
    // The text is a constant, and the tests use each of its definitions.
    let additions = load::parse(ADDITIONS, |parser| parser.defs()).unwrap_or_default();
    let defs = jaq_core::defs()
        .chain(jaq_std::defs())
        .chain(jaq_json::defs())
        .chain(additions);
    let metered = |mut def: Def| meter(&mut def.body).map(|called| (def, called));
    defs.filter_map(metered).collect()
});

/// The definitions that a program reaches. Only those are compiled, because some of the others need
/// native filters that are left out. A definition calls only earlier ones, so one pass is enough.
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

pub struct Program(Filter<Data>);

impl Program {
    /// Compiles `path(EXPRESSION)`. Argo CD runs `del(EXPRESSION)`, which selects the same fields.
    pub fn new(text: &str) -> Result<Self, Failure> {
        check_size(text)?;
        let tokens = Lexer::new(text).lex().map_err(|_| invalid_syntax())?;
        if parser_depth(&tokens) > MAX_JQ_DEPTH {
            return Err(too_deep());
        }
        let mut body = load::parse(text, |parser| parser.term()).ok_or_else(invalid_syntax)?;
        let called = meter(&mut body).ok_or_else(too_deep)?;

        // jaq loads its main program from text, so the metered tree goes in as a definition.
        let mut definitions = definitions_for(called);
        definitions.push(Def {
            name: "_selected",
            args: Vec::new(),
            body,
        });
        let main = File {
            code: "path(_selected)",
            path: (),
        };
        let arena = load::Arena::default();
        let modules = Loader::new(definitions)
            .load(&arena, main)
            .map_err(|_| invalid_syntax())?;

        // Of two filters with one name, the first is taken.
        let natives = builtins::natives()
            .chain(regex::natives())
            .chain(jaq_core::funs())
            .chain(jaq_std::base_funs());
        match Compiler::default().with_funs(natives).compile(modules) {
            Ok(filter) => Ok(Self(filter)),
            Err(errors) => match errors.iter().flat_map(|(_, in_file)| in_file).next() {
                Some((name, _)) => Err(undefined(name)),
                None => Err(invalid_syntax()),
            },
        }
    }

    /// The paths that the expression selects, sorted, each as a list of keys and indices.
    pub fn paths<'a>(
        &self,
        arena: &'a Arena,
        object: Value<'a>,
        may_quote: bool,
    ) -> Result<&'a [Value<'a>], Failure> {
        let size = Size::of(object);
        let steps = jq_steps(size.cost(), size.text_bytes());
        fuel::fill(steps);
        let paths = self.run(arena, object, may_quote);
        if fuel::steps_left().is_none() {
            return Err(out_of_fuel());
        }
        let mut paths = paths?;
        paths.order();
        paths.dedup();
        Ok(arena.alloc_slice_copy(&paths))
    }

    fn run<'a>(
        &self,
        arena: &'a Arena,
        object: Value<'a>,
        may_quote: bool,
    ) -> Result<Vec<Value<'a>>, Failure> {
        let context = Ctx::<Data>::new(&self.0.lut, Vars::new([]));
        let mut paths = Vec::new();
        for output in self.0.id.run((context, Metered(values::to_jq(object)))) {
            let added =
                output.and_then(|path| Ok(values::add_paths(arena, object, &path.0, &mut paths)?));
            if let Err(exception) = added {
                return Err(match exception.get_err() {
                    Ok(error) => failure(&message_of(error), may_quote),
                    Err(_halt) => Failure::new("halts", "Use empty where nothing is selected."),
                });
            }
        }
        Ok(paths)
    }
}

fn message_of(error: Error<Metered>) -> String {
    let thrown = error.into_val();
    values::text_of(&thrown).map_or_else(|_| thrown.to_string(), str::to_owned)
}

/// The lexer recurses once for each bracket, and the parser for some operators.
fn check_size(text: &str) -> Result<(), Failure> {
    let separates = |c: char| c.is_whitespace() || "([{-|,+*/%<>=".contains(c);
    if text.len() <= MAX_JQ_BYTES && text.matches(separates).count() <= MAX_JQ_OPERATORS {
        return Ok(());
    }
    let what = format!(
        "is over the limit of {MAX_JQ_BYTES} bytes or {MAX_JQ_OPERATORS} operators and words"
    );
    Err(Failure::new(what, "Split it into several expressions."))
}

fn invalid_syntax() -> Failure {
    let help = r#"Try it with jq 'path(EXPRESSION)'. Quote odd keys: .a["b/c"]"#;
    Failure::new("is not valid jq", help)
}

fn undefined(name: &str) -> Failure {
    let help = "Check its spelling and its arguments. \
                Time, environment, input and maths functions are left out.";
    Failure::new(format!("uses {name}, which is not defined"), help)
}

fn too_deep() -> Failure {
    let what = format!("is nested deeper than the limit of {MAX_JQ_DEPTH} levels");
    Failure::new(what, "Split it into several expressions.")
}

/// The number of steps is left out, because it would tell how long a masked value is.
fn out_of_fuel() -> Failure {
    let what = "is over the limit of steps for an object of this size, or on nesting";
    Failure {
        is_over_limit: true,
        ..Failure::new(what, "Look for a loop that does not end.")
    }
}

/// jq's messages quote the values that they are about, which may be secret.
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
