//! Rewrites a program so that whatever repeats work pays for it, and bounds how deep it nests.
//!
//! jaq has no limit on work of its own. Operations on values pay for themselves, and for the rest a
//! filter that costs one step is put into the syntax tree: `f` becomes `_tick | f`.

use std::iter::once;
use std::mem::take;

use jaq_core::load::lex::{StrPart, Tok, Token};
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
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

fn tick_after(tree: &mut Tree<'_>) {
    *tree = pipe(take(tree), tick());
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

/// Meters a program, and returns the names that it calls. `None` if it nests too deeply.
pub fn meter<'s>(tree: &mut Tree<'s>) -> Option<Vec<&'s str>> {
    let mut meter = Meter::default();
    meter.term(tree);
    (!meter.is_too_deep).then_some(meter.called)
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
    fn term(&mut self, tree: &mut Tree<'s>) {
        let outer_depth = self.depth;
        // jaq runs the parts of these inside one another.
        self.descend(match &*tree {
            Term::Path(_, Path(parts)) => parts.len(),
            Term::Str(_, parts) => parts.len(),
            Term::Obj(entries) => entries.len(),
            Term::Call(_, args) => args.len(),
            Term::IfThenElse(branches, _) => branches.len(),
            _ => 1,
        });
        if !self.is_too_deep {
            self.node(tree);
        }
        self.depth = outer_depth;
    }

    fn terms<'t>(&mut self, trees: impl IntoIterator<Item = &'t mut Tree<'s>>)
    where
        's: 't,
    {
        trees.into_iter().for_each(|tree| self.term(tree));
    }

    fn descend(&mut self, levels: usize) {
        self.depth += levels;
        self.is_too_deep |= self.depth > MAX_JQ_DEPTH;
    }

    /// Calls and commas pay before they run, so that a tail call stays one. What makes a path
    /// longer pays afterwards.
    fn node(&mut self, tree: &mut Tree<'s>) {
        match tree {
            Term::Id | Term::Num(_) | Term::Var(_) | Term::Break(_) => {}
            Term::Recurse => tick_after(tree),
            Term::Path(start, Path(parts)) => {
                for (part, _) in parts {
                    match part {
                        Part::Index(index) => self.term(index),
                        Part::Range(from, to) => self.terms(from.iter_mut().chain(to)),
                    }
                }
                self.term(start);
                tick_after(tree);
            }
            Term::Call(name, args) => {
                self.called.push(name);
                self.terms(args);
                // A filter that is passed on holds on to its caller's arguments. Tail calls would
                // chain those without using any stack, and jaq drops the chain by recursion.
                let may_chain = *name == "range" || self.takers_of_filters.contains(name);
                *tree = pipe(tick(), take(tree));
                if may_chain {
                    tick_after(tree);
                }
            }
            Term::BinOp(_, BinaryOp::Comma, _) => *tree = self.commas(operands(take(tree))),
            Term::BinOp(left, operator, right) => {
                if let BinaryOp::Pipe(Some(bound)) = operator {
                    self.pattern(bound);
                }
                self.terms([&mut **left, right]);
            }
            Term::Str(format, parts) => {
                self.called.extend(*format);
                for part in parts {
                    if let StrPart::Term(inner) = part {
                        self.term(inner);
                    }
                }
            }
            Term::Arr(items) => self.terms(items.as_deref_mut()),
            Term::Obj(entries) => {
                for (key, value) in entries {
                    self.terms(once(key).chain(value));
                }
            }
            Term::Neg(inner) | Term::Label(_, inner) => self.term(inner),
            Term::Fold(_, source, bound, args) => {
                self.term(source);
                // In an update, jaq recurses once for each output of the source.
                tick_after(source);
                self.pattern(bound);
                self.terms(args);
            }
            Term::TryCatch(tried, caught) => self.terms(once(tried).chain(caught).map(Box::as_mut)),
            Term::IfThenElse(branches, otherwise) => {
                self.terms(branches.iter_mut().flat_map(|(test, then)| [test, then]));
                self.terms(otherwise.as_deref_mut());
            }
            Term::Def(defs, rest) => {
                for def in defs {
                    if def.args.iter().any(|arg| !arg.starts_with('$')) {
                        self.takers_of_filters.push(def.name);
                    }
                    // A program's own `_tick` would switch the meter off.
                    if def.name == TICK {
                        def.name = "_";
                    }
                    self.term(&mut def.body);
                }
                self.term(rest);
            }
        }
    }

    /// Joins the operands in halves, so that a long list of paths does not nest deeply.
    fn commas(&mut self, mut operands: Vec<Tree<'s>>) -> Tree<'s> {
        if operands.len() <= 1 {
            self.terms(&mut operands);
            return operands.pop().unwrap_or_default();
        }
        let second_half = operands.split_off(operands.len() / 2);
        self.descend(1);
        let (left, right) = (self.commas(operands), self.commas(second_half));
        self.depth -= 1;
        let both = Term::BinOp(Box::new(left), BinaryOp::Comma, Box::new(right));
        pipe(tick(), both)
    }

    /// Each variable adds to the depth of all that is in its scope.
    fn pattern(&mut self, bound: &mut Pattern<&'s str>) {
        self.descend(1);
        match bound {
            Pattern::Var(_) => {}
            Pattern::Arr(items) => items.iter_mut().for_each(|item| self.pattern(item)),
            Pattern::Obj(entries) => {
                for (key, bound) in entries {
                    self.term(key);
                    self.pattern(bound);
                }
            }
        }
    }
}

/// `a, b, c` is parsed as `(a, b), c`.
fn operands(mut tree: Tree<'_>) -> Vec<Tree<'_>> {
    let mut operands = Vec::new();
    while let Term::BinOp(left, BinaryOp::Comma, right) = tree {
        operands.push(*right);
        tree = *left;
    }
    operands.push(tree);
    operands.reverse();
    operands
}
