//! Rewrites a program so that whatever repeats work or makes a value pays for it.
//!
//! jaq has no limit on work of its own. So calls to the filters of `fuel` are put into the syntax
//! tree: `.a[]` becomes `.a[] | _tick`, and `[f]` becomes `[f | _weigh]`.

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

/// `tree | _weigh`
fn weighed(tree: Tree<'_>) -> Tree<'_> {
    pipe(tree, call(WEIGH))
}

/// The metered program, and the names that it calls.
pub fn meter(tree: Tree<'_>) -> (Tree<'_>, Vec<&str>) {
    let mut meter = Meter { called: Vec::new() };
    (meter.term(tree), meter.called)
}

struct Meter<'s> {
    called: Vec<&'s str>,
}

impl<'s> Meter<'s> {
    fn boxed(&mut self, tree: Tree<'s>) -> Box<Tree<'s>> {
        Box::new(self.term(tree))
    }

    fn all(&mut self, trees: Vec<Tree<'s>>) -> Vec<Tree<'s>> {
        trees.into_iter().map(|tree| self.term(tree)).collect()
    }

    /// Calls and commas pay before they run, so that a tail call stays one. Whatever has many
    /// outputs pays for each.
    fn term(&mut self, tree: Tree<'s>) -> Tree<'s> {
        match tree {
            Term::Id | Term::Num(_) | Term::Var(_) | Term::Break(_) | Term::Arr(None) => tree,
            Term::Recurse => pipe(tree, call(TICK)),
            Term::Path(start, Path(parts)) => {
                let parts = parts
                    .into_iter()
                    .map(|(part, optional)| (self.part(part), optional))
                    .collect();
                pipe(Term::Path(self.boxed(*start), Path(parts)), call(TICK))
            }
            Term::Call(name, args) => self.call(name, args),
            Term::BinOp(left, BinaryOp::Pipe(bound), right) => {
                let bound = bound.map(|bound| self.pattern(bound));
                Term::BinOp(self.boxed(*left), BinaryOp::Pipe(bound), self.boxed(*right))
            }
            Term::BinOp(left, operator, right) => {
                binary(self.term(*left), operator, self.term(*right))
            }
            Term::Str(format, parts) => {
                self.called.extend(format);
                let part = |part| {
                    if let StrPart::Term(inner) = part {
                        StrPart::Term(weighed(self.term(inner)))
                    } else {
                        part
                    }
                };
                Term::Str(format, parts.into_iter().map(part).collect())
            }
            Term::Arr(Some(items)) => Term::Arr(Some(Box::new(weighed(self.term(*items))))),
            Term::Obj(entries) => {
                let entry = |(key, value): (_, Option<_>)| match value {
                    // `{$name}` is short for `{name: $name}` only while it stays a bare variable.
                    None if matches!(key, Term::Var(_)) => (key, None),
                    _ => (self.term(key), value.map(|value| self.term(value))),
                };
                weighed(Term::Obj(entries.into_iter().map(entry).collect()))
            }
            Term::Neg(inner) => Term::Neg(self.boxed(*inner)),
            Term::Label(name, inner) => Term::Label(name, self.boxed(*inner)),
            Term::Fold(name, source, bound, args) => Term::Fold(
                name,
                self.boxed(*source),
                self.pattern(bound),
                self.all(args),
            ),
            Term::TryCatch(tried, caught) => {
                Term::TryCatch(self.boxed(*tried), caught.map(|caught| self.boxed(*caught)))
            }
            Term::IfThenElse(branches, otherwise) => {
                let branches = branches
                    .into_iter()
                    .map(|(test, then)| (self.term(test), self.term(then)))
                    .collect();
                Term::IfThenElse(branches, otherwise.map(|otherwise| self.boxed(*otherwise)))
            }
            Term::Def(defs, rest) => {
                let defs = defs
                    .into_iter()
                    .map(|def| Def {
                        body: self.term(def.body),
                        ..def
                    })
                    .collect();
                Term::Def(defs, self.boxed(*rest))
            }
        }
    }

    fn call(&mut self, name: &'s str, args: Vec<Tree<'s>>) -> Tree<'s> {
        self.called.push(name);
        let tree = Term::Call(name, self.all(args));
        match name {
            "range" => pipe(tree, call(TICK)),
            "key_values" | "keys_unsorted" => pipe(tree, each_ticks()),
            _ if HEAVY.contains(&name) => weighed(pipe(call(WEIGH), tree)),
            _ => pipe(call(TICK), tree),
        }
    }

    fn part(&mut self, part: Part<Tree<'s>>) -> Part<Tree<'s>> {
        match part {
            Part::Index(index) => Part::Index(self.term(index)),
            Part::Range(from, to) => {
                Part::Range(from.map(|from| self.term(from)), to.map(|to| self.term(to)))
            }
        }
    }

    fn pattern(&mut self, bound: Pattern<&'s str>) -> Pattern<&'s str> {
        match bound {
            Pattern::Var(_) => bound,
            Pattern::Arr(items) => {
                Pattern::Arr(items.into_iter().map(|item| self.pattern(item)).collect())
            }
            Pattern::Obj(entries) => Pattern::Obj(
                entries
                    .into_iter()
                    .map(|(key, bound)| (self.term(key), self.pattern(bound)))
                    .collect(),
            ),
        }
    }
}

/// `[.[] | tick]`: pays for a list's length without weighing what is in it.
fn each_ticks() -> Tree<'static> {
    let each = Term::Path(
        Box::new(Term::Id),
        Path(vec![(
            Part::Range(None, None),
            jaq_core::path::Opt::Essential,
        )]),
    );
    Term::Arr(Some(Box::new(pipe(each, call(TICK)))))
}

/// Meters an operator whose operands are metered already.
fn binary<'s>(left: Tree<'s>, operator: BinaryOp<&'s str>, right: Tree<'s>) -> Tree<'s> {
    let join = |left, operator, right| Term::BinOp(Box::new(left), operator, Box::new(right));
    match operator {
        BinaryOp::Comma => pipe(call(TICK), join(left, operator, right)),
        BinaryOp::Alt | BinaryOp::And | BinaryOp::Or => join(left, operator, right),
        BinaryOp::Cmp(_) => join(left, operator, weighed(right)),
        BinaryOp::Math(Math::Mul) => weighed(Term::Call(MULTIPLY, vec![left, right])),
        // `left *= right` becomes `right as $_factor | left |= _multiply(.; $_factor)`.
        BinaryOp::UpdateMath(Math::Mul) => {
            let update = join(
                left,
                BinaryOp::Update,
                weighed(Term::Call(MULTIPLY, vec![Term::Id, Term::Var("$_factor")])),
            );
            join(
                right,
                BinaryOp::Pipe(Some(Pattern::Var("$_factor"))),
                update,
            )
        }
        _ => weighed(join(left, operator, weighed(right))),
    }
}
