//! `format` and `strings.quote`, as version 2 of cel-go's `ext.Strings` has them.

use super::Library;
use super::extended_lists::sorted_by_keys;
use super::standard::to_text;
use super::strings::join;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};

pub const LIBRARY: Library = Library {
    since: 29,
    functions: ".format strings.quote",
    call,
};

const BAD_CLAUSE: Failure<'static> =
    Failure::Error("a formatting clause does not fit its argument");

/// Servers differ on how many digits a clause may ask for.
const MAX_PRECISION: usize = 100;

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    match (name, arguments) {
        (".format", [Str(template), List(values)]) => {
            fill_in(evaluator, template, &evaluator.items(*values)?)
        }
        ("strings.quote", [Str(text)]) => evaluator.string(&quote(text)),
        _ => Err(NO_OVERLOAD),
    }
}

fn fill_in<'a>(evaluator: &Evaluator<'a>, template: &str, values: &[CelValue<'a>]) -> Outcome<'a> {
    let mut values = values.iter().copied();
    let mut written = String::new();
    let mut rest = template;
    while let Some((plain, clause)) = rest.split_once('%') {
        written.push_str(plain);
        if let Some(after) = clause.strip_prefix('%') {
            written.push('%');
            rest = after;
            continue;
        }
        let (digits, after) = crate::model::quantity::split_fraction(clause);
        let precision = match digits.parse() {
            _ if !clause.starts_with('.') => 6,
            Ok(precision) if precision <= MAX_PRECISION => precision,
            _ => return Err(Failure::Unknown),
        };
        let (verb, after) = after.split_at_checked(1).ok_or(BAD_CLAUSE)?;
        let value = values.next().ok_or(BAD_CLAUSE)?;
        let text = write_clause(evaluator, verb, precision, value)?;
        evaluator.spend_on_bytes(text.len())?;
        written.push_str(&text);
        rest = after;
    }
    evaluator.string(&(written + rest))
}

fn write_clause<'a>(
    evaluator: &Evaluator<'a>,
    verb: &str,
    precision: usize,
    value: CelValue<'a>,
) -> Outcome<'a, String> {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let (sign, size) = match value {
        Int(number) => (if number < 0 { "-" } else { "" }, number.unsigned_abs()),
        Uint(number) => ("", number),
        _ => ("", 0),
    };
    Ok(match (verb, value) {
        ("s", List(_) | Map(_) | Null | Type(_)) => write_literal(evaluator, value)?,
        ("s", Ip(_) | Cidr(..)) => return Err(BAD_CLAUSE),
        ("s", _) | ("d", Int(_) | Uint(_)) => to_text(evaluator, value)?.into(),
        ("b", Bool(flag)) => u8::from(flag).to_string(),
        ("b", Int(_) | Uint(_)) => format!("{sign}{size:b}"),
        ("o", Int(_) | Uint(_)) => format!("{sign}{size:o}"),
        ("x", Int(_) | Uint(_)) => format!("{sign}{size:x}"),
        ("x", Str(text)) => hex(text.as_bytes()),
        ("x", Bytes(bytes)) => hex(bytes),
        ("X", _) => write_clause(evaluator, "x", precision, value)?.to_ascii_uppercase(),
        ("f", Double(number)) if number.is_finite() => with_commas(number, precision),
        // The server writes these with symbols from its locale, such as ×10⁰³ and ∞.
        ("e" | "f", Double(_) | Str(_)) => return Err(Failure::Unknown),
        _ => return Err(BAD_CLAUSE),
    })
}

/// A number as the locale `en_US` has it.
fn with_commas(number: f64, precision: usize) -> String {
    let mut text = format!("{:.precision$}", number.abs());
    let mut group_end = text.find('.').unwrap_or(text.len());
    while group_end > 3 {
        group_end -= 3;
        text.insert(group_end, ',');
    }
    [if number < 0.0 { "-" } else { "" }, &text].concat()
}

/// A value as it is written inside a list or a map. See `formatList` and `formatMap`.
fn write_literal<'a>(evaluator: &Evaluator<'a>, value: CelValue<'a>) -> Outcome<'a, String> {
    let _level = evaluator.descend()?;
    let written = match value {
        Null => "null".into(),
        Type(name) => name.into(),
        Bool(_) | Int(_) | Uint(_) => to_text(evaluator, value)?.into(),
        Double(number) if number.is_finite() => format!("{number:.6}"),
        Str(_) | Bytes(_) | Duration(_) | Timestamp(_) => {
            let text = to_text(evaluator, value)?;
            // Go escapes the characters that its own Unicode tables do not call printable.
            if !text
                .chars()
                .all(|it| matches!(it, ' '..='~' | '\x07'..='\r' | 'À'..='ž'))
            {
                return Err(Failure::Unknown);
            }
            let (before, after) = match value {
                Bytes(_) => ("b", ""),
                Duration(_) => ("duration(", ")"),
                Timestamp(_) => ("timestamp(", ")"),
                _ => ("", ""),
            };
            [before, &quote(text), after].concat()
        }
        List(list) => {
            let mut items = Vec::new();
            for item in evaluator.items(list)? {
                items.push(evaluator.string(&write_literal(evaluator, item)?)?);
            }
            format!("[{}]", join(evaluator, &items, ", ")?)
        }
        Map(map) => {
            let mut entries = Vec::new();
            for (key, value) in (0..).map_while(|at| evaluator.entry(map, at)) {
                let key = write_literal(evaluator, key)?;
                let entry = format!("{key}:{}", write_literal(evaluator, value?)?);
                entries.push((evaluator.string(&key)?, evaluator.string(&entry)?));
            }
            let sorted = sorted_by_keys(evaluator, &entries)?;
            format!("{{{}}}", join(evaluator, &sorted, ", ")?)
        }
        _ => return Err(Failure::Unknown),
    };
    evaluator.spend_on_bytes(written.len())?;
    Ok(written)
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let escape = match character {
            '\x07' => 'a',
            '\x08' => 'b',
            '\x0c' => 'f',
            '\n' => 'n',
            '\r' => 'r',
            '\t' => 't',
            '\x0b' => 'v',
            '\\' | '"' => character,
            _ => {
                quoted.push(character);
                continue;
            }
        };
        quoted.push('\\');
        quoted.push(escape);
    }
    quoted + "\""
}
