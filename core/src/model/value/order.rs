//! Equality, order and hashing of values.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::{Entry, Value, key_order, same_text};

impl PartialEq for Value<'_> {
    /// Most values are strings, which are compared with no call.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => same_text(a, b),
            _ => are_equal(self, other),
        }
    }
}

fn are_equal<'a>(one: &Value<'a>, other: &Value<'a>) -> bool {
    match (one, other) {
        _ if one.same(*other) => true,
        (Value::List(a), Value::List(b)) => a == b,
        (Value::Map(a), Value::Map(b)) => {
            let (a, b) = (a.entries(), b.entries());
            let is_equal = |(a, b): (&Entry<'a>, &Entry<'a>)| same_text(a.0, b.0) && a.1 == b.1;
            a.len() == b.len() && a.iter().zip(b).all(is_equal)
        }
        _ => false,
    }
}

impl Eq for Value<'_> {}

/// An arbitrary total order, for finding equal values by sorting.
impl Ord for Value<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Str(a), Self::Str(b)) => key_order(a, b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Map(a), Self::Map(b)) => {
                let (a, b) = (a.entries(), b.entries());
                for ((a_key, a_value), (b_key, b_value)) in a.iter().zip(b) {
                    let order = key_order(a_key, b_key).then_with(|| a_value.cmp(b_value));
                    if order.is_ne() {
                        return order;
                    }
                }
                a.len().cmp(&b.len())
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Value<'_> {
    /// Orders values of different types.
    fn rank(self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Int(_) => 2,
            Self::Float(_) => 3,
            Self::Str(_) => 4,
            Self::List(_) => 5,
            Self::Map(_) => 6,
            Self::Unknown => 7,
        }
    }
}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.rank().hash(state);
        match self {
            Self::Null | Self::Unknown => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::Str(text) => text.hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(map) => map.entries().hash(state),
        }
    }
}
