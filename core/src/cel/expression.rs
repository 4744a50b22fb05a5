//! The syntax tree.

use super::library::Function;
use crate::model::pattern::Pattern;

#[derive(Debug)]
pub struct Expression {
    pub kind: Kind,
    pub operands: Vec<Expression>,
    /// How many levels the tree has from here down.
    pub height: usize,
}

impl Expression {
    /// How it reads its operand, if it is a field or an index.
    pub fn access(&self) -> Option<Access> {
        match self.kind {
            Kind::Select { access, .. } | Kind::Index(access) => Some(access),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub enum Kind {
    Literal(Literal),
    /// A variable or a type.
    Name(String),
    /// A field of the one operand.
    Select {
        field: String,
        access: Access,
        /// The whole of `a.b` or `a.b.c`, which may be the name of one variable or type.
        dotted_name: Option<String>,
    },
    /// The operands are the list or map, and the index.
    Index(Access),
    List,
    /// The operands are keys and values in turn.
    Map,
    /// `Name{field: value}`. The operands are as for a map.
    Object(String),
    /// `?value` in a list, map or object literal.
    OptionalElement,
    And,
    Or,
    Conditional,
    Not,
    Negate,
    Binary(Operator),
    /// A method's receiver is its first operand.
    Call {
        function: Function,
        /// The regular expression, if it is a literal, so that it is compiled only once.
        pattern: Option<Box<Pattern>>,
    },
    /// The operands are the receiver, a filter if there is one, and the body.
    Comprehension {
        form: Macro,
        variables: Vec<String>,
    },
}

#[derive(Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(String),
    Bytes(Vec<u8>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// `a.b` or `a[b]`
    Required,
    /// `a.?b` or `a[?b]`
    Optional,
    /// `has(a.b)`
    Presence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Macro {
    All,
    Exists,
    ExistsOne,
    Filter,
    /// `map` and `transformList`
    TransformList,
    TransformMap,
    TransformMapEntry,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl Macro {
    /// The macro that a method with so many arguments is, and how many of them are variables.
    pub fn named(name: &str, arguments: usize) -> Option<(Self, usize)> {
        Some(match (name, arguments) {
            ("all", 2 | 3) => (Self::All, arguments - 1),
            ("exists", 2 | 3) => (Self::Exists, arguments - 1),
            ("exists_one" | "existsOne", 2 | 3) => (Self::ExistsOne, arguments - 1),
            ("filter", 2) => (Self::Filter, 1),
            ("map", 2 | 3) => (Self::TransformList, 1),
            ("transformList", 3 | 4) => (Self::TransformList, 2),
            ("transformMap", 3 | 4) => (Self::TransformMap, 2),
            ("transformMapEntry", 3 | 4) => (Self::TransformMapEntry, 2),
            ("sortBy", 2) => (Self::SortBy, 1),
            ("optMap", 2) => (Self::OptMap, 1),
            ("optFlatMap", 2) => (Self::OptFlatMap, 1),
            _ => return None,
        })
    }
}

/// The variable in a dotted name.
pub fn first_part(name: &str) -> &str {
    crate::model::value::split_path(name).0
}
