//! Tells whether a text is a value's compact JSON, which takes a fraction of the time of parsing it.

use super::{Value, same_text};

/// This is false for any text that has white space within it or keys out of order, and for floats.
pub fn is_json_of(text: &str, value: Value<'_>) -> bool {
    let text = text.strip_suffix('\n').unwrap_or(text);
    // JSON has no raw control character. A loop with no early exit is compiled to vector instructions.
    let has_control = || text.bytes().fold(false, |found, it| found | (it < b' '));
    after_value(text, value) == Some("") && !has_control()
}

/// What follows a value, if the text starts with it.
fn after_value<'t>(mut text: &'t str, value: Value<'_>) -> Option<&'t str> {
    let mut is_first = true;
    let mut after_comma = |text: &'t str| match std::mem::take(&mut is_first) {
        true => Some(text),
        false => text.strip_prefix(','),
    };
    match value {
        Value::Str(string) => after_string(text, string),
        Value::Map(map) => {
            text = text.strip_prefix('{')?;
            for &(key, child) in map.entries() {
                text = after_string(after_comma(text)?, key)?;
                text = after_value(text.strip_prefix(':')?, child)?;
            }
            text.strip_prefix('}')
        }
        Value::List(items) => {
            text = text.strip_prefix('[')?;
            for &item in items {
                text = after_value(after_comma(text)?, item)?;
            }
            text.strip_prefix(']')
        }
        Value::Null => text.strip_prefix("null"),
        Value::Bool(flag) => text.strip_prefix(if flag { "true" } else { "false" }),
        Value::Int(number) => text.strip_prefix(itoa::Buffer::new().format(number)),
        Value::Float(_) | Value::Unknown => None,
    }
}

fn after_string<'t>(mut text: &'t str, mut string: &str) -> Option<&'t str> {
    text = text.strip_prefix('"')?;
    loop {
        let length = memchr::memchr2(b'"', b'\\', text.as_bytes())?;
        let (plain, special) = text.split_at_checked(length)?;
        if let Some(rest) = special.strip_prefix('"') {
            return same_text(plain, string).then_some(rest);
        }
        let (character, length) = match special.as_bytes() {
            [b'\\', b'n', ..] => ('\n', 2),
            [b'\\', letter @ (b'"' | b'\\'), ..] => (char::from(*letter), 2),
            // Go escapes these three too.
            _ if special.starts_with("\\u003c") => ('<', 6),
            _ if special.starts_with("\\u003e") => ('>', 6),
            _ if special.starts_with("\\u0026") => ('&', 6),
            _ => return None,
        };
        string = string.strip_prefix(plain)?.strip_prefix(character)?;
        text = special.get(length..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::value::{Arena, json};

    #[test]
    fn a_text_with_one_edit_matches_only_if_it_parses_to_the_value() {
        let text = r#"{"a":[10,-2,null,true,[],{}],"b":{"é":"x\n\"\\n\u003c>"},"c":""}"#;
        let arena = Arena::new();
        let value = json::parse(&arena, text).unwrap();
        assert!(is_json_of(text, value));
        assert!(!is_json_of(&text.replace("x\\n", "x\n"), value));
        for (start, character) in text.char_indices() {
            for end in [start, start + character.len_utf8()] {
                for piece in ["", "0", ".5", ",", "\"", "\\", "\n", "]", "}", "x"] {
                    let edited = [text.split_at(start).0, piece, text.split_at(end).1].concat();
                    let parsed = json::parse(&arena, &edited).ok();
                    assert!(
                        !is_json_of(&edited, value) || parsed == Some(value),
                        "{edited}"
                    );
                    assert!(parsed.is_none_or(|it| !is_json_of(text, it) || it == value));
                }
            }
        }
    }
}
