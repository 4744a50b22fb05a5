//! The values that an expression works with, and the ways in which it can fail to have one.

use std::net::IpAddr;

use super::library::{Amount, Semver, Timestamp, Url};
use crate::model::schema::constraints::Constraints;
use crate::model::value::{Entry, Value};

pub type Outcome<'a, T = CelValue<'a>> = Result<T, Failure<'a>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure<'a> {
    /// The server's evaluation fails too. The text may quote a key of the object.
    Error(&'a str),
    /// Only the server can tell the result, which may be any value or an error.
    Unknown,
}

pub const NO_OVERLOAD: Failure<'static> = Failure::Error("no such overload");

#[derive(Debug, Clone, Copy)]
pub enum CelValue<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Str(&'a str),
    Bytes(&'a [u8]),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<&'a CelValue<'a>>),
    Type(&'static str),
    Url(&'a Url<'a>),
    Quantity(&'a Amount),
    Ip(IpAddr),
    /// An address, and the length of the prefix.
    Cidr(IpAddr, u8),
    /// One of the named formats, by its name.
    Format(&'static str),
    Semver(&'a Semver<'a>),
}

/// The schema is that of the list itself. It types the items, and says whether their order counts.
#[derive(Debug, Clone, Copy)]
pub enum List<'a> {
    /// A part of an object, whose items are converted as they are read.
    Data(&'a [Value<'a>], Option<&'a Constraints>),
    Built(&'a [CelValue<'a>], Option<&'a Constraints>),
}

#[derive(Debug, Clone, Copy)]
pub enum Map<'a> {
    /// A part of an object, whose values are converted as they are read.
    Data(&'a [Entry<'a>], Option<&'a Constraints>),
    /// No key is there twice.
    Built(&'a [(CelValue<'a>, CelValue<'a>)]),
}

impl<'a> CelValue<'a> {
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::Str(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Url(_) => "kubernetes.URL",
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Ip(_) => "net.IP",
            Self::Cidr(..) => "net.CIDR",
            Self::Format(_) => "kubernetes.NamedFormat",
            Self::Semver(_) => "kubernetes.Semver",
        }
    }

    pub fn as_bool(self) -> Outcome<'a, bool> {
        match self {
            Self::Bool(flag) => Ok(flag),
            _ => Err(NO_OVERLOAD),
        }
    }

    /// The result of a `messageExpression`, if the server would use it. See
    /// `evalMessageExpression`.
    pub fn as_message(self) -> Option<&'a str> {
        /// `MaxEvaluatedMessageExpressionSizeBytes`
        const MAX_BYTES: usize = 5 * 1024;
        let Self::Str(message) = self else {
            return None;
        };
        let message = message.trim();
        ((1..=MAX_BYTES).contains(&message.len()) && !message.contains('\n')).then_some(message)
    }

    /// A count or a position, as an `int`.
    pub fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

/// The type that a name stands for in an expression.
pub fn type_named(name: &str) -> Option<CelValue<'static>> {
    const TYPES: [&str; 15] = [
        "bool",
        "bytes",
        "double",
        "google.protobuf.Duration",
        "google.protobuf.Timestamp",
        "int",
        "list",
        "map",
        "net.CIDR",
        "net.IP",
        "null_type",
        "optional_type",
        "string",
        "type",
        "uint",
    ];
    TYPES.into_iter().find(|it| *it == name).map(CelValue::Type)
}

impl<'a> List<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Data(items, _) => items.len(),
            Self::Built(items, _) => items.len(),
        }
    }

    /// The schema, if it makes the list a set or a map list.
    pub fn unordered_schema(self) -> Option<&'a Constraints> {
        let (Self::Data(_, schema) | Self::Built(_, schema)) = self;
        schema.filter(|schema| schema.is_set || !schema.list_keys.is_empty())
    }
}

impl Map<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Data(entries, _) => entries.len(),
            Self::Built(entries) => entries.len(),
        }
    }
}
