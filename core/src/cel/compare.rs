//! Equality and order.

use std::cmp::Ordering;

use super::Evaluator;
use super::value::CelValue::{self, *};
use super::value::{self, Failure, NO_OVERLOAD, Outcome};
use crate::model::value::Value;

/// Combines the results of conditions, of which one `decisive` result settles the whole, even
/// beside errors. That is `false` for `&&` and `true` for `||`.
pub struct Logic<'a> {
    decisive: bool,
    result: Outcome<'a, bool>,
}

impl<'a> Logic<'a> {
    pub fn all() -> Self {
        Self {
            decisive: false,
            result: Ok(true),
        }
    }

    pub fn any() -> Self {
        Self {
            decisive: true,
            result: Ok(false),
        }
    }

    /// Takes in one more condition, and says whether it settles the result.
    pub fn is_settled_by(&mut self, condition: Outcome<'a, bool>) -> bool {
        let is_decisive = condition == Ok(self.decisive);
        // An unknown condition may be the decisive one, so it outweighs an error.
        if is_decisive
            || condition == Err(Failure::Unknown)
            || (condition.is_err() && self.result.is_ok())
        {
            self.result = condition;
        }
        is_decisive
    }

    pub fn result(self) -> Outcome<'a, bool> {
        self.result
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn equal(&self, left: CelValue<'a>, right: CelValue<'a>) -> Outcome<'a, bool> {
        let _level = self.descend()?;
        Ok(match (left, right) {
            (Null, Null) | (Optional(None), Optional(None)) => true,
            (Null, _) | (_, Null) => false,
            (List(left), List(right)) => self.lists_equal(left, right)?,
            (Map(left), Map(right)) => self.maps_equal(left, right)?,
            (Optional(Some(left)), Optional(Some(right))) => self.equal(*left, *right)?,
            (Type(left), Type(right)) | (Format(left), Format(right)) => left == right,
            (Ip(left), Ip(right)) => left == right,
            (Cidr(left, left_bits), Cidr(right, right_bits)) => {
                left == right && left_bits == right_bits
            }
            (Quantity(left), Quantity(right)) if !right.is_sum => left.compare(right).is_eq(),
            (Semver(left), Semver(right)) => left.compare(self, right)?.is_eq(),
            (Url(left), Url(right)) => left.equals(self, right)?,
            // Kubernetes' own types fail on a value of another type, but not in every position.
            (List(value::List::Data(_, Some(_))) | Map(value::Map::Data(_, Some(_))), _)
            | (Url(_) | Quantity(_) | Ip(_) | Cidr(..) | Format(_) | Semver(_), _) => {
                return Err(Failure::Unknown);
            }
            _ => match self.compare(left, right) {
                Ok(order) => order.is_eq(),
                Err(Failure::Unknown) => return Err(Failure::Unknown),
                Err(Failure::Error(_)) => false,
            },
        })
    }

    /// As on the server, only the left list decides whether the order counts.
    fn lists_equal(&self, left: value::List<'a>, right: value::List<'a>) -> Outcome<'a, bool> {
        if left.len() != right.len() {
            return Ok(false);
        }
        let mut all = Logic::all();
        let mut index = 0;
        while let Some((ours, theirs)) = self.item(left, index).zip(self.item(right, index)) {
            self.spend(1)?;
            let mut is_equal = ours.and_then(|ours| self.equal(ours, theirs?));
            if is_equal != Ok(true) && left.unordered_schema().is_some() {
                is_equal = theirs.and_then(|theirs| self.contains(left, theirs));
                // Older servers do not notice that the right list has one item twice.
                if is_equal == Ok(true) && self.contains(right, ours?) != Ok(true) {
                    is_equal = Err(Failure::Unknown);
                }
            }
            if all.is_settled_by(is_equal) {
                break;
            }
            index += 1;
        }
        all.result()
    }

    /// See `unstructuredMap.Equal`.
    fn maps_equal(&self, left: value::Map<'a>, right: value::Map<'a>) -> Outcome<'a, bool> {
        if left.len() != right.len() {
            return Ok(false);
        }
        let mut all = Logic::all();
        let mut index = 0;
        while let Some((key, ours)) = self.entry(left, index) {
            self.spend(1)?;
            let is_equal = match (left, right, key) {
                (value::Map::Data(_, schema), value::Map::Data(entries, other), Str(name)) => {
                    self.spend_on_bytes(name.len())?;
                    match Value::map(entries).get(name) {
                        Some(theirs) => {
                            let theirs = self.read(theirs, other.and_then(|it| it.under(name)));
                            ours.and_then(|ours| self.equal(ours, theirs?))
                        }
                        // A preserved unknown field is compared only if both sides have it.
                        None => Ok(schema.is_some_and(|it| it.under(name).is_none())),
                    }
                }
                _ => match self.find(right, key) {
                    Some(theirs) => ours.and_then(|ours| self.equal(ours, theirs?)),
                    None => Ok(false),
                },
            };
            if all.is_settled_by(is_equal) {
                break;
            }
            index += 1;
        }
        all.result()
    }

    pub(super) fn contains(
        &self,
        list: value::List<'a>,
        wanted: CelValue<'a>,
    ) -> Outcome<'a, bool> {
        let mut any = Logic::any();
        let mut index = 0;
        while let Some(item) = self.item(list, index) {
            self.spend(1)?;
            if any.is_settled_by(item.and_then(|item| self.equal(item, wanted))) {
                break;
            }
            index += 1;
        }
        any.result()
    }

    pub(super) fn compare(&self, left: CelValue<'a>, right: CelValue<'a>) -> Outcome<'a, Ordering> {
        Ok(match (left, right) {
            (Str(left), Str(right)) => self.compare_bytes(left.as_bytes(), right.as_bytes())?,
            (Bytes(left), Bytes(right)) => self.compare_bytes(left, right)?,
            (Bool(left), Bool(right)) => left.cmp(&right),
            (Int(left), Int(right)) | (Duration(left), Duration(right)) => left.cmp(&right),
            (Uint(left), Uint(right)) => left.cmp(&right),
            (Int(left), Uint(right)) => i128::from(left).cmp(&right.into()),
            (Uint(left), Int(right)) => i128::from(left).cmp(&right.into()),
            (Timestamp(left), Timestamp(right)) => left.nanos().cmp(&right.nanos()),
            _ => {
                let (left, right) = as_double(left).zip(as_double(right)).ok_or(NO_OVERLOAD)?;
                let order = left.partial_cmp(&right);
                order.ok_or(Failure::Error("NaN values cannot be ordered"))?
            }
        })
    }

    fn compare_bytes(&self, left: &[u8], right: &[u8]) -> Outcome<'a, Ordering> {
        self.spend_on_bytes(left.len().min(right.len()))?;
        Ok(left.cmp(right))
    }
}

pub fn as_double(value: CelValue<'_>) -> Option<f64> {
    match value {
        Int(number) => Some(number as f64),
        Uint(number) => Some(number as f64),
        Double(number) => Some(number),
        _ => None,
    }
}
