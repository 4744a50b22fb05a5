//! The Common Expression Language, with the libraries that Kubernetes gives it. This module knows
//! values and their schemas, and nothing of admission. See `docs/refusals.md`.
//!
//! A [`Program`] is compiled once and can be shared between threads. An [`Evaluator`] runs programs
//! on one object, and bounds the work that they do together.

mod compare;
mod comprehension;
mod data;
mod evaluate;
mod evaluator;
mod expression;
mod implication;
mod lexer;
mod library;
mod names;
mod operators;
mod parser;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

pub use self::evaluator::Evaluator;
use self::expression::Expression;
pub use self::value::{CelValue, Failure, Outcome};
use crate::model::cel_source::CelSource;

/// Gives the value of a variable, or `None` if there is none of that name.
///
/// It is asked each time that an expression reads a variable, so a value can be worked out on
/// demand, even by running another program. A name may be dotted: for `variables.replicas` it is
/// asked for that whole name first, and then for `variables`. A variable that cannot be known
/// offline, such as `authorizer`, is [`Failure::Unknown`].
pub type Variables<'v, 'a> = &'v dyn Fn(&str) -> Option<Outcome<'a>>;

#[derive(Debug)]
pub struct Program {
    root: Expression,
    names: names::Names,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CompileError {
    /// No server accepts the expression. `offset` counts bytes.
    Syntax {
        problem: &'static str,
        offset: usize,
    },
    /// The expression is past one of our limits, and a server may accept it.
    TooLarge,
}

impl Program {
    pub fn compile(source: &str) -> Result<Self, CompileError> {
        let root = parser::parse(source)?;
        let names = names::Names::of(&root);
        Ok(Self { root, names })
    }

    /// The program of a source, which is compiled when it is first asked for. It is `None` if the
    /// source does not compile.
    pub fn of(source: &CelSource) -> Option<&Self> {
        let compile = || Arc::new(Self::compile(&source.text).ok()) as _;
        let compiled = source.compiled.get_or_init(compile);
        compiled.downcast_ref::<Option<Self>>()?.as_ref()
    }

    /// Whether the expression names a variable, whether or not evaluation gets that far.
    pub fn reads(&self, variable: &str) -> bool {
        self.names.has_variable(variable)
    }

    /// The fields that the expression selects from a variable.
    pub fn fields_of(&self, variable: &str) -> impl Iterator<Item = &str> {
        self.names.fields_of(variable)
    }

    /// A variable, type or function that the expression names and that does not exist.
    ///
    /// The functions are those of the libraries that Kubernetes 1.`minor` has. If the version is
    /// not known, a function that we lack may be a newer one, and nothing is said. `is_declared` is
    /// asked for variables, as [`Variables`] is, and for the types of literals such as
    /// `Object.spec{}`.
    pub fn undeclared_name(
        &self,
        minor: Option<u8>,
        is_declared: &dyn Fn(&str) -> bool,
    ) -> Option<&str> {
        self.names.first_undeclared(minor, is_declared)
    }
}
