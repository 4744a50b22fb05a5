//! Resource quantities (`500m`, `1.5Gi`, `1e3`) and the form in which the server writes them
//! back. This mirrors apimachinery's `resource.Quantity`.

use crate::model::value::{Arena, Value};

/// The power of ten of the smallest amount that a quantity can hold.
const NANO: i32 = -9;
const NANOS_IN_ONE: u128 = 1_000_000_000;
/// The suffixes for each third power of ten from `NANO` up, and for each power of 1024.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Digits past these only decide the rounding. So many fit `u128`, and the fewer do even after a
/// binary suffix has multiplied them.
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
    /// The server keeps the text that it was given when that looks canonical, as `+1` and `1.500`
    /// do.
    verbatim: bool,
    /// Go reads a text with few digits into an int64, and any other into a big decimal.
    is_int64: bool,
}

/// The amount 1 in billionths.
pub const ONE: i128 = NANOS_IN_ONE as i128;

/// The amount of a quantity in billionths, or `None` for any other value.
pub fn nanos(value: Value<'_>) -> Option<i128> {
    Quantity::of(value).map(Quantity::nanos)
}

impl Quantity {
    pub fn of(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Str(text) => Self::parse(text.trim()),
            Value::Int(_) | Value::Float(_) => Self::parse(&number_text(value)),
            _ => None,
        }
    }

    /// See `ParseQuantity`.
    pub fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = split_fraction(rest);
        let (notation, power) = read_suffix(suffix)?;
        let whole = whole.trim_start_matches('0');

        let is_binary = notation == Notation::Binary;
        let most_digits = if is_binary {
            MAX_BINARY_DIGITS
        } else {
            MAX_DIGITS
        };
        let (digits, exponent) = read_number(whole, fraction, most_digits)?;
        let negative = text.starts_with('-');
        let mut quantity = Self {
            negative,
            digits,
            exponent,
            notation,
            verbatim: false,
            is_int64: false,
        };
        // The text is kept where Go's fast path, which works in an int64, finds no larger suffix.
        if is_binary {
            quantity.digits <<= 10 * power;
            let fits = fraction.is_empty() && whole.len() as i32 + 3 * power <= 14;
            quantity.verbatim = fits && digits % 8 != 0;
            quantity.is_int64 = fits;
        } else {
            quantity.exponent = exponent.checked_add(power)?;
            let fits = whole.len() + fraction.len() <= 18 && quantity.exponent >= NANO;
            quantity.verbatim =
                fits && quantity.exponent % 3 == 0 && !whole.is_empty() && digits % 1000 != 0;
            quantity.is_int64 = fits && fraction.len() < 18;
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

    /// An amount with a binary suffix is at most the largest int64.
    fn capped(self) -> Self {
        let most = i64::MAX as u128;
        if self.notation == Notation::Binary && self.nanos().unsigned_abs() > most * NANOS_IN_ONE {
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
            is_int64: false,
        }
    }

    /// The power of ten of Go's `int64Amount`, if that is what it reads the text into.
    pub fn int64_scale(self) -> Option<i32> {
        self.is_int64.then_some(self.exponent)
    }

    /// An amount in billionths as text, in this quantity's notation.
    pub fn text_of(self, nanos: i128) -> String {
        let amount = Self {
            negative: nanos < 0,
            digits: nanos.unsigned_abs(),
            exponent: NANO,
            ..self
        };
        amount.canonical()
    }

    /// How the server writes an amount that it has worked out.
    pub fn written(self, arena: &Arena) -> Value<'_> {
        Value::Str(arena.alloc_str(&self.canonical()))
    }

    /// The largest suffix that loses no digit. A binary amount that is small or not whole is
    /// written as a decimal one. See `CanonicalizeBytes`.
    fn canonical(self) -> String {
        if self.digits == 0 {
            return "0".into();
        }
        let sign = if self.negative { "-" } else { "" };
        let nanos = self.nanos().unsigned_abs();
        if self.notation == Notation::Binary
            && nanos.is_multiple_of(NANOS_IN_ONE)
            && nanos >= 1024 * NANOS_IN_ONE
        {
            let whole = nanos / NANOS_IN_ONE;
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
        // Beyond the last suffix, Go writes none.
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

/// The digits after a leading point, if there is one, and the rest of the text.
pub fn split_fraction(text: &str) -> (&str, &str) {
    match text.strip_prefix('.') {
        Some(rest) => split_digits(rest),
        None => ("", text),
    }
}

/// A number as at most `most_digits` significant digits, rounded up, and their power of ten.
fn read_number(whole: &str, fraction: &str, most_digits: usize) -> Option<(u128, i32)> {
    let significant = whole
        .bytes()
        .chain(fraction.bytes())
        .skip_while(|digit| *digit == b'0');
    let mut digits = 0;
    let mut exponent = -i32::try_from(fraction.len()).ok()?;
    let mut is_inexact = false;
    for (at, digit) in significant.enumerate() {
        if at < most_digits {
            digits = digits * 10 + u128::from(digit - b'0');
        } else {
            exponent = exponent.checked_add(1)?;
            is_inexact |= digit != b'0';
        }
    }
    Some((digits + u128::from(is_inexact), exponent))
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
        for (given, wanted) in [
            ("1000m", "1"),
            ("0.5", "500m"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("0.1Ki", "102400m"),
            ("1000", "1k"),
            ("1e3", "1e3"),
            ("1e4", "10e3"),
            ("12e-1", "1200e-3"),
            ("0.0", "0"),
            ("1500", "1500"),
            ("1.500", "1.500"),
            ("+1", "+1"),
            ("0.0000000001", "1n"),
            ("1000Ki", "1000Ki"),
            ("2048", "2048"),
            ("16Ei", "9223372036854775807"),
            ("-0.5", "-500m"),
            ("167026505908788133888m", "167026505908788133888m"),
        ] {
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
