//! Rewrites a program so that whatever repeats work pays for it, and bounds how deep it nests.
//!
//! jaq has no limit on work of its own. Operations on values pay for themselves, and for the rest a
//! filter that costs one step is put into the syntax tree: `f` becomes `_tick | f`.

use jaq_core::load::lex::{StrPart, Tok, Token};
use jaq_core::load::parse::{BinaryOp, Def, Pattern, Term};
use jaq_core::path::{Part, Path};

use crate::limits::MAX_JQ_DEPTH;

/// The filter that passes its input on, and costs one step.
pub const TICK: &str = "_tick";

/// The words after which the parser calls itself.
const OPENING_WORDS: [&str; 8] = ["-", "as", "def", "foreach", "if", "label", "reduce", "try"];

type Tree<'s> = Term<&'s str>;

fn tick<'s>() -> Tree<'s> {
    Term::Call(TICK, Vec::new())
}

fn pipe<'s>(left: Tree<'s>, right: Tree<'s>) -> Tree<'s> {
    Term::BinOp(Box::new(left), BinaryOp::Pipe(None), Box::new(right))
}

/// The most levels that the parser may go down for these tokens.
pub fn parser_depth(tokens: &[Token<&str>]) -> usize {
    let (mut open, mut deepest) = (0, 0);
    for Token(text, kind) in tokens {
        let mut inner = 0;
        match kind {
            Tok::Block(tokens) => inner = 1 + parser_depth(tokens),
            Tok::Str(parts) => {
                for part in parts {
                    if let StrPart::Term(block) = part {
                        inner = inner.max(1 + parser_depth(std::slice::from_ref(block)));
                    }
                }
            }
            _ => open += usize::from(OPENING_WORDS.contains(text)),
        }
        deepest = deepest.max(open + inner);
    }
    deepest
}

/// The metered program, and the names that it calls. `None` if it nests too deeply.
pub fn meter(tree: Tree<'_>) -> Option<(Tree<'_>, Vec<&str>)> {
    let mut meter = Meter::default();
    let tree = meter.term(tree);
    (!meter.is_too_deep).then_some((tree, meter.called))
}

#[derive(Default)]
struct Meter<'s> {
    called: Vec<&'s str>,
    /// The program's own definitions that take a filter as an argument.
    takers_of_filters: Vec<&'s str>,
    depth: usize,
    is_too_deep: bool,
}

impl<'s> Meter<'s> {
    fn boxed(&mut self, tree: Tree<'s>) -> Box<Tree<'s>> {
        Box::new(self.term(tree))
    }

    fn all(&mut self, trees: Vec<Tree<'s>>) -> Vec<Tree<'s>> {
        trees.into_iter().map(|tree| self.term(tree)).collect()
    }

    fn term(&mut self, tree: Tree<'s>) -> Tree<'s> {
        let outer_depth = self.depth;
        // jaq runs the parts of these inside one another.
        self.descend(match &tree {
            Term::Path(_, Path(parts)) => parts.len(),
            Term::Str(_, parts) => parts.len(),
            Term::Obj(entries) => entries.len(),
            Term::Call(_, args) => args.len(),
            Term::IfThenElse(branches, _) => branches.len(),
            _ => 1,
        });
        let metered = if self.is_too_deep {
            Term::Id
        } else {
            self.node(tree)
        };
        self.depth = outer_depth;
        metered
    }

    fn descend(&mut self, levels: usize) {
        self.depth += levels;
        self.is_too_deep |= self.depth > MAX_JQ_DEPTH;
    }

    /// Calls and commas pay before they run, so that a tail call stays one. What makes a path
    /// longer pays afterwards.
    fn node(&mut self, tree: Tree<'s>) -> Tree<'s> {
        match tree {
            Term::Id | Term::Num(_) | Term::Var(_) | Term::Break(_) | Term::Arr(None) => tree,
            Term::Recurse => pipe(tree, tick()),
            Term::Path(start, Path(parts)) => {
                let parts = parts
                    .into_iter()
                    .map(|(part, optional)| (self.part(part), optional))
                    .collect();
                pipe(Term::Path(self.boxed(*start), Path(parts)), tick())
            }
            Term::Call(name, args) => self.call(name, args),
            Term::BinOp(_, BinaryOp::Comma, _) => self.commas(operands_of_commas(tree)),
            Term::BinOp(left, BinaryOp::Pipe(Some(bound)), right) => {
                let operator = BinaryOp::Pipe(Some(self.pattern(bound)));
                Term::BinOp(self.boxed(*left), operator, self.boxed(*right))
            }
            Term::BinOp(left, operator, right) => {
                Term::BinOp(self.boxed(*left), operator, self.boxed(*right))
            }
            Term::Str(format, parts) => {
                self.called.extend(format);
                let part = |part| match part {
                    StrPart::Term(inner) => StrPart::Term(self.term(inner)),
                    literal => literal,
                };
                Term::Str(format, parts.into_iter().map(part).collect())
            }
            Term::Arr(Some(items)) => Term::Arr(Some(self.boxed(*items))),
            Term::Obj(entries) => {
                let entry = |(key, value): (_, Option<_>)| {
                    (self.term(key), value.map(|value| self.term(value)))
                };
                Term::Obj(entries.into_iter().map(entry).collect())
            }
            Term::Neg(inner) => Term::Neg(self.boxed(*inner)),
            Term::Label(name, inner) => Term::Label(name, self.boxed(*inner)),
            Term::Fold(name, source, bound, args) => Term::Fold(
                name,
                // In an update, jaq recurses once for each output of the source.
                Box::new(pipe(self.term(*source), tick())),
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
                let defs = defs.into_iter().map(|def| self.definition(def)).collect();
                Term::Def(defs, self.boxed(*rest))
            }
        }
    }

    fn definition(&mut self, def: Def<&'s str>) -> Def<&'s str> {
        if def.args.iter().any(|arg| !arg.starts_with('$')) {
            self.takers_of_filters.push(def.name);
        }
        // A program's own `_tick` would switch the meter off.
        let name = if def.name == TICK { "_" } else { def.name };
        Def {
            name,
            body: self.term(def.body),
            ..def
        }
    }

    fn call(&mut self, name: &'s str, args: Vec<Tree<'s>>) -> Tree<'s> {
        self.called.push(name);
        let call = pipe(tick(), Term::Call(name, self.all(args)));
        // A filter that is passed on holds on to its caller's arguments. Tail calls would chain
        // those without using any stack, and jaq drops the chain by recursion.
        if name == "range" || self.takers_of_filters.contains(&name) {
            return pipe(call, tick());
        }
        call
    }

    /// Joins the operands in halves, so that a long list of paths does not nest deeply.
    fn commas(&mut self, mut operands: Vec<Tree<'s>>) -> Tree<'s> {
        if operands.len() <= 1 {
            return self.term(operands.pop().unwrap_or(Term::Id));
        }
        let second_half = operands.split_off(operands.len() / 2);
        self.descend(1);
        let (left, right) = (self.commas(operands), self.commas(second_half));
        self.depth -= 1;
        let both = Term::BinOp(Box::new(left), BinaryOp::Comma, Box::new(right));
        pipe(tick(), both)
    }

    fn part(&mut self, part: Part<Tree<'s>>) -> Part<Tree<'s>> {
        match part {
            Part::Index(index) => Part::Index(self.term(index)),
            Part::Range(from, to) => {
                Part::Range(from.map(|from| self.term(from)), to.map(|to| self.term(to)))
            }
        }
    }

    /// Each variable adds to the depth of all that is in its scope.
    fn pattern(&mut self, bound: Pattern<&'s str>) -> Pattern<&'s str> {
        self.descend(1);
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

/// `a, b, c` is parsed as `(a, b), c`.
fn operands_of_commas(mut tree: Tree<'_>) -> Vec<Tree<'_>> {
    let mut operands = Vec::new();
    while let Term::BinOp(left, BinaryOp::Comma, right) = tree {
        operands.push(*right);
        tree = *left;
    }
    operands.push(tree);
    operands.reverse();
    operands
}
