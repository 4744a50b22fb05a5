//! Rewrites a program so that whatever repeats work or makes a value pays for it.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Def, Pattern, Term};
use jaq_core::ops::Math;
use jaq_core::path::{Part, Path};

use super::fuel::{MULTIPLY, TICK, WEIGH};

type Tree<'s> = Term<&'s str>;

/// Native filters whose work grows with their input.
const HEAVY: [&str; 20] = [
    "ascii_downcase",
    "ascii_upcase",
    "bsearch",
    "contains",
    "explode",
    "fromjson",
    "group_by",
    "implode",
    "indices",
    "ltrim",
    "max_by_or_empty",
    "min_by_or_empty",
    "reverse",
    "rtrim",
    "sort",
    "sort_by",
    "tobytes",
    "tojson",
    "trim",
    "utf8bytelength",
];

fn call(name: &str) -> Tree<'_> {
    Term::Call(name, Vec::new())
}

fn pipe<'s>(left: Tree<'s>, right: Tree<'s>) -> Tree<'s> {
    Term::BinOp(Box::new(left), BinaryOp::Pipe(None), Box::new(right))
}

fn weighed(tree: Tree<'_>) -> Tree<'_> {
    pipe(tree, call(WEIGH))
}

fn boxed(tree: Tree<'_>) -> Box<Tree<'_>> {
    Box::new(term(tree))
}

fn all(trees: Vec<Tree<'_>>) -> Vec<Tree<'_>> {
    trees.into_iter().map(term).collect()
}

/// Calls and commas pay before they run, which leaves tail calls as they are. Generators pay for each output.
pub fn term(tree: Tree<'_>) -> Tree<'_> {
    match tree {
        Term::Id | Term::Num(_) | Term::Var(_) | Term::Break(_) => tree,
        Term::Recurse => pipe(tree, call(TICK)),
        Term::Path(start, Path(parts)) => {
            let part = |part| match part {
                Part::Index(index) => Part::Index(term(index)),
                Part::Range(from, to) => Part::Range(from.map(term), to.map(term)),
            };
            let parts = parts.into_iter().map(|(each, optional)| (part(each), optional)).collect();
            pipe(Term::Path(boxed(*start), Path(parts)), call(TICK))
        }
        Term::Call(name @ "range", args) => pipe(Term::Call(name, all(args)), call(TICK)),
        Term::Call(name @ ("key_values" | "keys_unsorted"), args) => pipe(Term::Call(name, args), each_ticks()),
        Term::Call(name, args) if HEAVY.contains(&name) => weighed(pipe(call(WEIGH), Term::Call(name, all(args)))),
        Term::Call(name, args) => pipe(call(TICK), Term::Call(name, all(args))),
        Term::BinOp(left, operator, right) => binary(term(*left), operator, term(*right)),
        Term::Str(format, parts) => {
            let part = |part| if let StrPart::Term(inner) = part { StrPart::Term(weighed(term(inner))) } else { part };
            Term::Str(format, parts.into_iter().map(part).collect())
        }
        Term::Arr(None) => tree,
        Term::Arr(Some(items)) => Term::Arr(Some(Box::new(weighed(term(*items))))),
        Term::Obj(entries) => {
            let entry = |(key, value): (_, Option<_>)| match value {
                None => (key, None),
                Some(value) => (term(key), Some(term(value))),
            };
            weighed(Term::Obj(entries.into_iter().map(entry).collect()))
        }
        Term::Neg(inner) => Term::Neg(boxed(*inner)),
        Term::Label(name, inner) => Term::Label(name, boxed(*inner)),
        Term::Fold(name, source, bound, args) => Term::Fold(name, boxed(*source), pattern(bound), all(args)),
        Term::TryCatch(tried, caught) => Term::TryCatch(boxed(*tried), caught.map(|caught| boxed(*caught))),
        Term::IfThenElse(branches, otherwise) => {
            let branches = branches.into_iter().map(|(test, then)| (term(test), term(then))).collect();
            Term::IfThenElse(branches, otherwise.map(|otherwise| boxed(*otherwise)))
        }
        Term::Def(defs, rest) => {
            Term::Def(defs.into_iter().map(|def| Def { body: term(def.body), ..def }).collect(), boxed(*rest))
        }
    }
}

/// `[.[] | tick]`: pays for a list's length without weighing what is in it.
fn each_ticks() -> Tree<'static> {
    let each = Term::Path(Box::new(Term::Id), Path(vec![(Part::Range(None, None), jaq_core::path::Opt::Essential)]));
    Term::Arr(Some(Box::new(pipe(each, call(TICK)))))
}

fn binary<'s>(left: Tree<'s>, operator: BinaryOp<&'s str>, right: Tree<'s>) -> Tree<'s> {
    let join = |left, operator, right| Term::BinOp(Box::new(left), operator, Box::new(right));
    match operator {
        BinaryOp::Pipe(bound) => join(left, BinaryOp::Pipe(bound.map(pattern)), right),
        BinaryOp::Comma => pipe(call(TICK), join(left, operator, right)),
        BinaryOp::Alt | BinaryOp::And | BinaryOp::Or => join(left, operator, right),
        BinaryOp::Cmp(_) => join(left, operator, weighed(right)),
        BinaryOp::Math(Math::Mul) => weighed(Term::Call(MULTIPLY, vec![left, right])),
        BinaryOp::UpdateMath(Math::Mul) => {
            let update =
                join(left, BinaryOp::Update, weighed(Term::Call(MULTIPLY, vec![Term::Id, Term::Var("$_factor")])));
            join(right, BinaryOp::Pipe(Some(Pattern::Var("$_factor"))), update)
        }
        _ => weighed(join(left, operator, weighed(right))),
    }
}

fn pattern(bound: Pattern<&str>) -> Pattern<&str> {
    match bound {
        Pattern::Var(_) => bound,
        Pattern::Arr(items) => Pattern::Arr(items.into_iter().map(pattern).collect()),
        Pattern::Obj(entries) => {
            Pattern::Obj(entries.into_iter().map(|(key, bound)| (term(key), pattern(bound))).collect())
        }
    }
}
