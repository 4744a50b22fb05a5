//! Paths for people. The server's spelling runs a key's own dots together with those between keys,
//! so `.labels.example.com/team` becomes `.labels["example.com/team"]`. Rules take both.

use super::invisible::escape_in_json;
use super::path::pointer_tokens;
use super::value::Value;

/// Respells the path that a text starts with. Its pointer says where each key ends. A text that
/// does not start with that path stays as it is.
pub fn readable(text: &str, pointer: &str) -> String {
    match respelt(text, pointer) {
        Some((respelt, _)) => respelt,
        None => text.to_owned(),
    }
}

/// The last key of a path, whole, with any list items that follow it: `env[name="MODE"]`.
pub fn last_field<'t>(path: &'t str, pointer: &str) -> &'t str {
    respelt(path, pointer).map_or(path, |(_, from_last_key)| from_last_key)
}

/// The text with its path respelt, and the part of the given text that starts at the last key.
fn respelt<'t>(text: &'t str, pointer: &str) -> Option<(String, &'t str)> {
    let mut path = String::with_capacity(text.len());
    let mut rest = text;
    let mut from_last_key = text;
    for token in pointer_tokens(pointer)? {
        let after_key = rest
            .strip_prefix('.')
            .and_then(|rest| rest.strip_prefix(token.as_str()));
        if after_key.is_some() {
            from_last_key = rest.strip_prefix('.')?;
        }
        match after_key {
            Some(after) if is_plain(&token) => {
                path.extend([".", &token]);
                rest = after;
            }
            Some(after) => {
                let dot = if path.is_empty() { "." } else { "" };
                path.extend([dot, "[", &Value::Str(&token).to_text(), "]"]);
                rest = after;
            }
            None => {
                let (brackets, after) = rest.split_at_checked(end_of_brackets(rest)?)?;
                path.push_str(brackets);
                rest = after;
            }
        }
    }
    Some((escape_in_json(path) + rest, from_last_key))
}

fn is_plain(key: &str) -> bool {
    let is_plain_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_/$".contains(&byte);
    !key.is_empty() && key.bytes().all(is_plain_byte)
}

/// The length of the brackets that a text starts with. They may hold JSON, and so more brackets.
fn end_of_brackets(text: &str) -> Option<usize> {
    if !text.strip_prefix('.').unwrap_or(text).starts_with('[') {
        return None;
    }
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_quoted,
            b'"' => is_quoted = !is_quoted,
            b'[' if !is_quoted => depth += 1,
            b']' if !is_quoted && depth == 1 => return Some(offset + 1),
            b']' if !is_quoted => depth -= 1,
            _ => {}
        }
    }
    None
}
