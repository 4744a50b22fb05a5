//! The binary operators, fields and indexes.

use super::Evaluator;
use super::compare::as_double;
use super::expression::{Access, Operator};
use super::value::CelValue::{self, *};
use super::value::{self, Failure, NO_OVERLOAD, Outcome};
use crate::model::schema::constraints::Constraints;

pub const OVERFLOW: Failure<'static> = Failure::Error("integer overflow");

impl<'a> Evaluator<'a> {
    pub(super) fn binary(
        &self,
        operator: Operator,
        left: CelValue<'a>,
        right: CelValue<'a>,
    ) -> Outcome<'a> {
        Ok(Bool(match (operator, right) {
            (Operator::Equal, _) => self.equal(left, right)?,
            // The server takes a comparison that fails for a difference.
            (Operator::NotEqual, _) => match self.equal(left, right) {
                Err(Failure::Error(_)) => true,
                is_equal => !is_equal?,
            },
            (Operator::Less, _) => self.compare(left, right)?.is_lt(),
            (Operator::LessOrEqual, _) => self.compare(left, right)?.is_le(),
            (Operator::Greater, _) => self.compare(left, right)?.is_gt(),
            (Operator::GreaterOrEqual, _) => self.compare(left, right)?.is_ge(),
            (Operator::In, List(list)) => self.contains(list, left)?,
            (Operator::In, Map(map)) => self.find(map, left).transpose()?.is_some(),
            _ => return self.arithmetic(operator, left, right),
        }))
    }

    fn arithmetic(
        &self,
        operator: Operator,
        left: CelValue<'a>,
        right: CelValue<'a>,
    ) -> Outcome<'a> {
        use Operator::{Add, Divide, Multiply, Subtract};
        match (left, operator, right) {
            (Int(i64::MIN), Operator::Remainder, Int(-1)) => Err(OVERFLOW),
            (Int(left), _, Int(right)) => {
                let result = integer(operator, left.into(), right.into())?;
                result.try_into().map(Int).or(Err(OVERFLOW))
            }
            (Uint(left), _, Uint(right)) => {
                let result = integer(operator, left.into(), right.into())?;
                result.try_into().map(Uint).or(Err(OVERFLOW))
            }
            (Double(left), Add, Double(right)) => Ok(Double(left + right)),
            (Double(left), Subtract, Double(right)) => Ok(Double(left - right)),
            (Double(left), Multiply, Double(right)) => Ok(Double(left * right)),
            (Double(left), Divide, Double(right)) => Ok(Double(left / right)),
            (Str(left), Add, Str(right)) => self.string(&[left, right].concat()),
            (Bytes(left), Add, Bytes(right)) => self.bytes(&[left, right].concat()),
            (List(left), Add, List(right)) => self.concatenate(left, right),
            (Duration(left), Add | Subtract, Duration(right)) => {
                let result = integer(operator, left.into(), right.into())?;
                result.try_into().map(Duration).or(Err(OVERFLOW))
            }
            (Timestamp(time), Add | Subtract, Duration(nanos))
            | (Duration(nanos), Add, Timestamp(time)) => {
                time.moved_to(integer(operator, time.nanos(), nanos.into())?)
            }
            (Timestamp(left), Subtract, Timestamp(right)) => {
                let result = left.nanos() - right.nanos();
                result.try_into().map(Duration).or(Err(OVERFLOW))
            }
            _ => Err(NO_OVERLOAD),
        }
    }

    /// If the left list is a set or a map list, an item of the right one replaces the item with the
    /// same identity. See `unstructuredSetList.Add` and `unstructuredMapList.Add`.
    fn concatenate(&self, left: value::List<'a>, right: value::List<'a>) -> Outcome<'a> {
        let schema = left.unordered_schema();
        let mut items = self.items(left)?;
        for added in self.items(right)? {
            let position = match schema {
                Some(schema) => self.position_by_identity(schema, &items, added)?,
                None => None,
            };
            match position.and_then(|at| items.get_mut(at)) {
                Some(item) => *item = added,
                None => items.push(added),
            }
        }
        Ok(List(value::List::Built(self.slice(&items)?, schema)))
    }

    fn position_by_identity(
        &self,
        schema: &'a Constraints,
        items: &[CelValue<'a>],
        wanted: CelValue<'a>,
    ) -> Outcome<'a, Option<usize>> {
        for (position, item) in items.iter().enumerate() {
            let mut is_same = !schema.is_set || self.equal(*item, wanted)?;
            for key in &schema.list_keys {
                let key_of = |item| self.access(item, Str(key), Access::Optional);
                is_same &= self.equal(key_of(*item)?, key_of(wanted)?)?;
            }
            if is_same {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// A field or an index. On an optional value, either is optional too. See `refQualify`.
    pub(super) fn access(
        &self,
        target: CelValue<'a>,
        key: CelValue<'a>,
        access: Access,
    ) -> Outcome<'a> {
        let (container, access) = match (target, access) {
            (Optional(content), Access::Presence) => (content.copied(), access),
            (Optional(content), _) => (content.copied(), Access::Optional),
            _ => (Some(target), access),
        };
        let found = match container {
            Some(Map(map)) => self.find(map, key),
            Some(List(list)) => {
                let index = as_double(key).filter(|index| index.fract() == 0.0);
                let index = index.ok_or(Failure::Error("unsupported index in list"))?;
                self.item(list, index as usize).filter(|_| index >= 0.0)
            }
            _ => None,
        };
        match (access, found) {
            // What is there is present, even if its value is unknown.
            (Access::Presence, Some(Err(Failure::Unknown))) => self.spend(0).and(Ok(Bool(true))),
            (Access::Presence, _) => Ok(Bool(found.transpose()?.is_some())),
            (Access::Optional, _) => self.optional(found.transpose()?),
            (Access::Required, Some(value)) => value,
            (Access::Required, None) => Err(match target {
                List(_) => self.error_about("index out of bounds", key),
                _ => self.error_about("no such key", key),
            }),
        }
    }
}

/// Works in 128 bits, and leaves it to the caller to see whether the result fits its type.
fn integer(operator: Operator, left: i128, right: i128) -> Outcome<'static, i128> {
    match operator {
        Operator::Add => Ok(left + right),
        Operator::Subtract => Ok(left - right),
        Operator::Multiply => left.checked_mul(right).ok_or(OVERFLOW),
        Operator::Divide => left
            .checked_div(right)
            .ok_or(Failure::Error("division by zero")),
        Operator::Remainder => left
            .checked_rem(right)
            .ok_or(Failure::Error("modulus by zero")),
        _ => Err(NO_OVERLOAD),
    }
}
