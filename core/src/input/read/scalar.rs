//! What a YAML scalar means to kubectl, which reads YAML 1.1 and then converts it to JSON.
//! This mirrors `resolve` in go-yaml v2, and `convertToJSONableObject` in sigs.k8s.io/yaml.

use base64::Engine;

use crate::model::value::{Arena, Value};

const NOT_FINITE: &str = "JSON has no infinity or NaN; quote the value if it is text";

/// An unquoted scalar with no tag.
#[inline]
pub fn plain(text: &str) -> Result<Value<'_>, &'static str> {
    match is_surely_text(text) {
        true => Ok(Value::Str(text)),
        false => short_or_not_a_word(text),
    }
}

/// A quick test, which most plain scalars pass.
#[inline]
pub fn is_surely_text(text: &str) -> bool {
    match text.as_bytes() {
        // The longest word that is no string is `false`.
        [
            b'f' | b'n' | b'o' | b't' | b'y' | b'F' | b'N' | b'O' | b'T' | b'Y',
            ..,
        ] => text.len() > 5,
        [first, ..] => first.is_ascii_alphabetic() || text == ".",
        [] => false,
    }
}

fn short_or_not_a_word(text: &str) -> Result<Value<'_>, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => return Err(NOT_FINITE),
        _ if matches!(text.as_bytes(), [b'0'..=b'9' | b'+' | b'-' | b'.', ..]) => {
            return number_or_string(text);
        }
        _ => Value::Str(text),
    })
}

/// A scalar that starts like a number. It may still be a string, such as `1.2.3`.
fn number_or_string(text: &str) -> Result<Value<'_>, &'static str> {
    if matches!(without_sign(text), ".inf" | ".Inf" | ".INF") {
        return Err(NOT_FINITE);
    }
    // Underscores may group digits, except in a number that starts with its point.
    let parsed = if text.contains('_') && !text.starts_with('.') {
        number(&text.replace('_', ""))
    } else {
        number(text)
    };
    Ok(parsed.unwrap_or(Value::Str(text)))
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn number(text: &str) -> Option<Value<'static>> {
    if let Some(integer) = integer(text) {
        return Some(integer);
    }
    // Rust would also parse words such as `-infinity`.
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte))
    {
        return None;
    }
    Value::number(text.parse().ok()?)
}

/// This mirrors Go's `strconv.ParseInt` with base 0, so `0755` is octal.
fn integer(text: &str) -> Option<Value<'static>> {
    let unsigned = without_sign(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would accept a second sign here.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let signed = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    match i64::try_from(signed) {
        Ok(integer) => Some(Value::Int(integer)),
        Err(_) => Some(Value::Float(signed as f64)),
    }
}

/// A scalar with a tag. `core` is the tag's name if YAML defines the tag. Any other tag gives a
/// string.
pub fn tagged<'a>(
    arena: &'a Arena,
    core: Option<&str>,
    text: &'a str,
) -> Result<Value<'a>, &'static str> {
    match core {
        Some("binary") => {
            let packed: String = text.split_whitespace().collect();
            let bytes = base64::prelude::BASE64_STANDARD
                .decode(packed)
                .map_err(|_| "!!binary needs base64")?;
            Ok(Value::Str(
                arena.alloc_str(&String::from_utf8_lossy(&bytes)),
            ))
        }
        Some(tag @ ("null" | "bool" | "int" | "float")) => match (tag, plain(text)?) {
            ("null", value @ Value::Null)
            | ("bool", value @ Value::Bool(_))
            | ("int" | "float", value @ Value::Int(_))
            | ("float", value @ Value::Float(_)) => Ok(value),
            _ => Err("the value does not fit its tag"),
        },
        _ => Ok(Value::Str(text)),
    }
}

/// A map key as JSON will have it.
#[inline]
pub fn key<'a>(arena: &'a Arena, value: Value<'a>) -> Result<&'a str, &'static str> {
    match value {
        Value::Str(text) => Ok(text),
        Value::Bool(_) | Value::Int(_) => Ok(arena.alloc_str(&value.to_text())),
        // Upstream formats such a key with the precision of 32 bits.
        Value::Float(number) => Ok(arena.alloc_str(&(number as f32).to_string())),
        Value::Null | Value::Unknown => Err("a key is null"),
        Value::List(_) | Value::Map(_) => Err("a key is a map or a list"),
    }
}
