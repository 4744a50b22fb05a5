//! Resource quantities: `library.Quantity`.

use std::cmp::Ordering;

use super::Library;
use super::comparison;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};
use crate::model::quantity;

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "quantity isQuantity sign .sign .isGreaterThan .isLessThan .compareTo \
                .asApproximateFloat .asInteger .isInteger .add .sub",
    call,
};

const NANOS_IN_ONE: i128 = 1_000_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Amount {
    nanos: i128,
    /// The power of ten of Go's `int64Amount`, or `None` if Go holds the amount as a big decimal.
    /// This shows: neither `1000m` nor `1.5Gi` is an integer to the server.
    scale: Option<i32>,
    /// It is the result of `add` or `sub`, on which the server's `==` fails if it is on the right.
    pub is_sum: bool,
}

impl Amount {
    pub fn compare(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }

    /// The digits of Go's `int64Amount`, and their power of ten.
    fn scaled(self) -> Option<(i64, i32)> {
        let scale = self.scale?;
        let unit = 10i128.checked_pow(scale.checked_add(9)?.try_into().ok()?)?;
        Some(((self.nanos / unit).try_into().ok()?, scale))
    }

    /// See `Quantity.AsInt64`.
    fn as_integer(self) -> Option<i64> {
        let is_whole = self.scale? >= 0;
        i64::try_from(self.nanos / NANOS_IN_ONE)
            .ok()
            .filter(|_| is_whole)
    }

    /// See `Quantity.AsApproximateFloat64`.
    fn as_float(self) -> f64 {
        let (digits, scale) = match self.scaled() {
            Some((digits, scale)) => (digits as f64, scale),
            None => (self.nanos as f64, -9),
        };
        let power = 10i128.saturating_pow(scale.unsigned_abs()) as f64;
        digits * if scale < 0 { 1.0 / power } else { power }
    }

    /// See `int64Amount.Add`.
    fn plus(self, other: Self) -> Option<Self> {
        let scale =
            self.scale
                .zip(other.scale)
                .map(|(ours, theirs)| match (self.nanos, other.nanos) {
                    (_, 0) => ours,
                    (0, _) => theirs,
                    _ => ours.min(theirs),
                });
        let nanos = self.nanos.checked_add(other.nanos)?;
        let sum = Self {
            nanos,
            scale,
            is_sum: true,
        };
        Some(Self {
            scale: sum.scaled().map(|it| it.1),
            ..sum
        })
    }
}

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    let made = |amount: Option<Amount>| {
        // An amount past 10^29 is too large for our arithmetic.
        let amount = amount.filter(|it| it.nanos.unsigned_abs() < i128::MAX.unsigned_abs());
        evaluator.spend_on_values(1)?;
        Ok(Quantity(
            evaluator.arena.alloc(amount.ok_or(Failure::Unknown)?),
        ))
    };
    match (name, arguments) {
        ("isQuantity", [Str(text)]) => Ok(Bool(parse(text)?.is_some())),
        ("quantity", [Str(text)]) => made(Some(
            parse(text)?.ok_or(Failure::Error("the string is not a quantity"))?,
        )),
        ("sign" | ".sign", [Quantity(amount)]) => Ok(Int(amount.nanos.signum() as i64)),
        (".asApproximateFloat", [Quantity(amount)]) => Ok(Double(amount.as_float())),
        (".isInteger", [Quantity(amount)]) => Ok(Bool(amount.as_integer().is_some())),
        (".asInteger", [Quantity(amount)]) => amount
            .as_integer()
            .map(Int)
            .ok_or(Failure::Error("cannot convert value to integer")),
        (".add" | ".sub", [Quantity(amount), other]) => {
            let mut other = match *other {
                Quantity(other) => *other,
                // Go overflows when it negates this.
                Int(i64::MIN) if name == ".sub" => return Err(Failure::Unknown),
                Int(whole) => Amount {
                    nanos: i128::from(whole) * NANOS_IN_ONE,
                    scale: Some(0),
                    is_sum: false,
                },
                _ => return Err(NO_OVERLOAD),
            };
            if name == ".sub" {
                other.nanos = -other.nanos;
            }
            made(amount.plus(other))
        }
        (_, [Quantity(left), Quantity(right)]) => comparison(name, left.compare(right)),
        _ => Err(NO_OVERLOAD),
    }
}

fn parse(text: &str) -> Outcome<'static, Option<Amount>> {
    let Some(parsed) = quantity::Quantity::parse(text) else {
        return Ok(None);
    };
    // Go takes some of the texts that have a suffix and no number, such as `Gi`, for zero.
    if !text
        .trim_start_matches(['+', '-', '.'])
        .starts_with(|it: char| it.is_ascii_digit())
    {
        return Err(Failure::Unknown);
    }
    Ok(Some(Amount {
        nanos: parsed.nanos(),
        scale: parsed.int64_scale(),
        is_sum: false,
    }))
}
