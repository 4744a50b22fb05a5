//! Resource quantities (`500m`, `1.5Gi`, `1e3`) and the spelling in which the server writes them back.

use crate::model::value::{Arena, Value};

const NANO: i32 = -9;
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Digits past these only decide the rounding. So many fit `u128`, the fewer even after a binary suffix.
const MAX_DIGITS: usize = 37;
const MAX_BINARY_DIGITS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

/// `digits` times ten to the `exponent`, rounded up to billionths.
#[derive(Debug, Clone, Copy)]
pub struct Quantity {
    negative: bool,
    digits: u128,
    exponent: i32,
    notation: Notation,
    /// The server keeps the text that it was given when that looks canonical, as `+1` and `1.500` do.
    verbatim: bool,
}

impl Quantity {
    pub fn of(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Str(text) => Self::parse(text.trim()),
            Value::Int(_) | Value::Float(_) => Self::parse(&number_text(value)),
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (notation, power) = read_suffix(suffix).filter(|_| !text.is_empty())?;
        let whole = whole.trim_start_matches('0');

        let most = if notation == Notation::Binary {
            MAX_BINARY_DIGITS
        } else {
            MAX_DIGITS
        };
        let mut significant = whole
            .bytes()
            .chain(fraction.bytes())
            .skip_while(|digit| *digit == b'0');
        let digits = significant
            .by_ref()
            .take(most)
            .fold(0, |sum, digit| sum * 10 + u128::from(digit - b'0'));
        let (dropped, inexact) =
            significant.fold((0, false), |(n, any), digit| (n + 1, any || digit != b'0'));
        let scale = i32::checked_sub(dropped, i32::try_from(fraction.len()).ok()?)?;
        let digits = digits + u128::from(inexact);

        let mut quantity = Self {
            negative: text.starts_with('-'),
            digits,
            exponent: scale,
            notation,
            verbatim: false,
        };
        if notation == Notation::Binary {
            quantity.digits <<= 10 * power;
            quantity.verbatim =
                fraction.is_empty() && whole.len() as i32 + 3 * power <= 14 && digits % 8 != 0;
        } else {
            quantity.exponent = scale.checked_add(power)?;
            let fits = whole.len() + fraction.len() <= 18 && quantity.exponent >= NANO;
            quantity.verbatim =
                fits && quantity.exponent % 3 == 0 && !whole.is_empty() && digits % 1000 != 0;
        }
        Some(quantity.rounded_up(NANO).capped())
    }

    /// Rounds away from zero to a power of ten. Resource lists are rounded to thousandths.
    pub fn rounded_up(self, exponent: i32) -> Self {
        if self.exponent >= exponent {
            return self;
        }
        let unit = 10u128
            .checked_pow(exponent.abs_diff(self.exponent))
            .unwrap_or(u128::MAX);
        let verbatim = self.verbatim && self.digits.is_multiple_of(unit);
        Self {
            digits: self.digits.div_ceil(unit),
            exponent,
            verbatim,
            ..self
        }
    }

    fn capped(self) -> Self {
        let most = i64::MAX as u128;
        if self.notation == Notation::Binary && self.nanos().unsigned_abs() > most * 1_000_000_000 {
            return Self {
                digits: most,
                exponent: 0,
                ..self
            };
        }
        self
    }

    /// The amount in billionths, saturating, for comparing and adding.
    pub fn nanos(self) -> i128 {
        let scale = 10i128
            .checked_pow(self.exponent.abs_diff(NANO))
            .unwrap_or(i128::MAX);
        let size = i128::try_from(self.digits)
            .unwrap_or(i128::MAX)
            .saturating_mul(scale);
        if self.negative { -size } else { size }
    }

    /// The sum, in this one's notation.
    pub fn plus(self, other: Self) -> Self {
        let sum = self.nanos().saturating_add(other.nanos());
        let notation = if self.digits == 0 {
            other.notation
        } else {
            self.notation
        };
        Self {
            negative: sum < 0,
            digits: sum.unsigned_abs(),
            exponent: NANO,
            notation,
            verbatim: false,
        }
    }

    /// How the server writes an amount that it has worked out.
    pub fn written(self, arena: &Arena) -> Value<'_> {
        Value::Str(arena.alloc_str(&self.canonical()))
    }

    fn canonical(self) -> String {
        if self.digits == 0 {
            return "0".into();
        }
        let sign = if self.negative { "-" } else { "" };
        let nanos = self.nanos().unsigned_abs();
        if self.notation == Notation::Binary
            && nanos.is_multiple_of(1_000_000_000)
            && nanos >= 1024 * 1_000_000_000
        {
            let whole = nanos / 1_000_000_000;
            let power = whole.trailing_zeros() as usize / 10;
            return format!(
                "{sign}{}{}",
                whole >> (10 * power),
                BINARY.get(power).unwrap_or(&"")
            );
        }
        let written = self.digits.to_string();
        let digits = written.trim_end_matches('0');
        let exponent = i64::from(self.exponent) + (written.len() - digits.len()) as i64;
        let zeros = "0".repeat(exponent.rem_euclid(3) as usize);
        let exponent = exponent - exponent.rem_euclid(3);
        if self.notation == Notation::Exponent && exponent != 0 {
            return format!("{sign}{digits}{zeros}e{exponent}");
        }
        let suffix = usize::try_from(exponent / 3 + 3)
            .ok()
            .and_then(|at| DECIMAL.get(at));
        format!("{sign}{digits}{zeros}{}", suffix.unwrap_or(&""))
    }

    /// How the server writes this quantity, given the value that it was read from.
    pub fn spelling<'a>(self, arena: &'a Arena, given: Value<'a>) -> Value<'a> {
        match given {
            Value::Str(text) if self.verbatim => Value::Str(text.trim()),
            _ if self.verbatim => Value::Str(arena.alloc_str(&number_text(given))),
            _ => self.written(arena),
        }
    }
}

/// A number as Go's JSON encoder writes it.
fn number_text(number: Value<'_>) -> String {
    match number {
        Value::Float(float) if float.abs() < 1e-6 || float.abs() >= 1e21 => format!("{float:e}"),
        Value::Float(float) => float.to_string(),
        other => other.to_text(),
    }
}

pub(super) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The notation, and the power of ten or of 1024.
fn read_suffix(suffix: &str) -> Option<(Notation, i32)> {
    if let Some(at) = DECIMAL.iter().position(|known| *known == suffix) {
        return Some((Notation::Decimal, 3 * at as i32 + NANO));
    }
    if let Some(at) = BINARY.iter().position(|known| *known == suffix) {
        return Some((Notation::Binary, at as i32));
    }
    Some((
        Notation::Exponent,
        suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_quantities_as_the_server_does() {
        let arena = Arena::new();
        let cases = "1000m=1 0.5=500m 1.5Gi=1536Mi 1024Mi=1Gi 0.1Ki=102400m 1000=1k 1e3=1e3 1e4=10e3 12e-1=1200e-3 \
            0.0=0 1500=1500 1.500=1.500 +1=+1 0.0000000001=1n 1000Ki=1000Ki 2048=2048 16Ei=9223372036854775807 -0.5=-500m \
            167026505908788133888m=167026505908788133888m";
        for (given, wanted) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            let given = Value::Str(given);
            assert_eq!(
                Quantity::of(given).unwrap().spelling(&arena, given),
                Value::Str(wanted),
                "{given:?}"
            );
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in ["", "1GB", "1 Gi", "1K", "1.2.3", "1e", "1e99999999999"] {
            assert!(Quantity::of(Value::Str(text)).is_none(), "{text}");
        }
    }
}
