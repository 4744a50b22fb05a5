//! The standard definitions of the language, but for times and regular expressions.

use super::Library;
use crate::cel::Evaluator;
use crate::cel::operators::OVERFLOW;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "size .size .contains .startsWith .endsWith type dyn bool bytes double int string uint",
    call,
};

const NOT_CONVERTIBLE: Failure<'static> = Failure::Error("type conversion error");

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    Ok(match (name, arguments) {
        ("size" | ".size", [value]) => CelValue::count(match value {
            Str(text) => text.chars().count(),
            Bytes(bytes) => bytes.len(),
            List(list) => list.len(),
            Map(map) => map.len(),
            _ => return Err(NO_OVERLOAD),
        }),
        (".contains", [Str(text), Str(part)]) => Bool(text.contains(part)),
        (".startsWith", [Str(text), Str(part)]) => Bool(text.starts_with(part)),
        (".endsWith", [Str(text), Str(part)]) => Bool(text.ends_with(part)),
        ("type", [value]) => Type(value.type_name()),
        ("dyn", [value]) | ("bool", [value @ Bool(_)]) | ("bytes", [value @ Bytes(_)]) => *value,
        ("bool", [Str("1" | "t" | "T" | "true" | "TRUE" | "True")]) => Bool(true),
        ("bool", [Str("0" | "f" | "F" | "false" | "FALSE" | "False")]) => Bool(false),
        ("bool", [Str(_)]) => return Err(NOT_CONVERTIBLE),
        ("bytes", [Str(text)]) => Bytes(text.as_bytes()),
        ("double", [Str(text)]) => Double(parse_double(text)?),
        ("double", [value]) => Double(crate::cel::compare::as_double(*value).ok_or(NO_OVERLOAD)?),
        ("int", [value]) => Int(to_int(*value)?),
        ("uint", [value]) => Uint(to_uint(*value)?),
        ("string", [value]) => Str(to_text(evaluator, *value)?),
        _ => return Err(NO_OVERLOAD),
    })
}

fn to_int(value: CelValue<'_>) -> Outcome<'static, i64> {
    match value {
        Int(number) | Duration(number) => Ok(number),
        Uint(number) => number.try_into().or(Err(OVERFLOW)),
        Double(number) if number.abs() < i64::MAX as f64 => Ok(number as i64),
        Double(_) => Err(OVERFLOW),
        Str(text) => text.parse().or(Err(NOT_CONVERTIBLE)),
        Timestamp(time) => Ok(time.seconds()),
        _ => Err(NO_OVERLOAD),
    }
}

fn to_uint(value: CelValue<'_>) -> Outcome<'static, u64> {
    match value {
        Uint(number) => Ok(number),
        Int(number) => number.try_into().or(Err(OVERFLOW)),
        Double(number) if (0.0..u64::MAX as f64).contains(&number) => Ok(number as u64),
        Double(_) => Err(OVERFLOW),
        Str(text) if text.starts_with('+') => Err(NOT_CONVERTIBLE),
        Str(text) => text.parse().or(Err(NOT_CONVERTIBLE)),
        _ => Err(NO_OVERLOAD),
    }
}

/// See Go's `strconv.ParseFloat`.
fn parse_double(text: &str) -> Outcome<'static, f64> {
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    match text.parse::<f64>() {
        Ok(number) if number.is_infinite() && has_digit => Err(NOT_CONVERTIBLE),
        Ok(number) if number.is_nan() && text.starts_with(['+', '-']) => Err(NOT_CONVERTIBLE),
        Ok(number) => Ok(number),
        // Go reads hexadecimal fractions and underscores too.
        Err(_) if has_digit && text.contains(['p', 'P', '_']) => Err(Failure::Unknown),
        Err(_) => Err(NOT_CONVERTIBLE),
    }
}

/// What `string()` makes of a value.
pub fn to_text<'a>(evaluator: &Evaluator<'a>, value: CelValue<'a>) -> Outcome<'a, &'a str> {
    let text = match value {
        Str(text) => return Ok(text),
        Bytes(bytes) => return str::from_utf8(bytes).or(Err(Failure::Error("invalid UTF-8"))),
        Bool(flag) => flag.to_string(),
        Int(number) => number.to_string(),
        Uint(number) => number.to_string(),
        Double(number) => double_text(number),
        Duration(nanos) => format!("{}s", super::time::seconds_in(nanos)),
        Timestamp(time) => time.to_text(),
        Ip(address) => address.to_string(),
        Cidr(address, bits) => format!("{address}/{bits}"),
        _ => return Err(NO_OVERLOAD),
    };
    evaluator.text(&text)
}

/// Go's `%g`.
fn double_text(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    let shortest = format!("{number:e}");
    // Of two shortest forms that are equally near, Go takes the even one, as a fixed precision does.
    let places = shortest
        .bytes()
        .take_while(|it| *it != b'e')
        .skip_while(|it| *it != b'.')
        .skip(1)
        .count();
    let even = format!("{number:.places$e}");
    let scientific = if even.parse() == Ok(number) {
        even
    } else {
        shortest
    };
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}
