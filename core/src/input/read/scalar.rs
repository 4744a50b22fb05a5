//! What a YAML scalar means to kubectl, which reads YAML 1.1 and then converts it to JSON.

use base64::Engine;

use crate::model::value::{Arena, Value};

const NOT_FINITE: &str = "JSON has no infinity or NaN; quote the value if it is text";

/// An unquoted scalar with no tag.
pub fn plain(text: &str) -> Result<Value<'_>, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => return Err(NOT_FINITE),
        _ if !text.starts_with(|first: char| {
            first.is_ascii_digit() || matches!(first, '+' | '-' | '.')
        }) =>
        {
            text.into()
        }
        _ if matches!(
            text.strip_prefix(['+', '-']).unwrap_or(text),
            ".inf" | ".Inf" | ".INF"
        ) =>
        {
            return Err(NOT_FINITE);
        }
        _ if text.contains('_') && !text.starts_with('.') => {
            number(&text.replace('_', "")).unwrap_or(text.into())
        }
        _ => number(text).unwrap_or(text.into()),
    })
}

fn number(text: &str) -> Option<Value<'static>> {
    integer(text).or_else(|| {
        let numeric = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        Value::number(text.parse().ok().filter(|_| numeric)?)
    })
}

fn integer(text: &str) -> Option<Value<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    let signed = if text.starts_with('-') { -size } else { size };
    Some(i64::try_from(signed).map_or(Value::Float(signed as f64), Value::Int))
}

/// A scalar with a tag. `core` is the tag's name if it is one of YAML's own; any other tag gives a string.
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
pub fn key<'a>(arena: &'a Arena, value: Value<'a>) -> Result<&'a str, &'static str> {
    match value {
        Value::Str(text) => Ok(text),
        Value::Bool(_) | Value::Int(_) => Ok(arena.alloc_str(&value.to_text())),
        Value::Float(number) => Ok(arena.alloc_str(&(number as f32).to_string())),
        Value::Null => Err("a key is null"),
        Value::List(_) | Value::Map(_) => Err("a key is a map or a list"),
    }
}
