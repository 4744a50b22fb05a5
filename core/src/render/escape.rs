//! Keeps users' text from acting on a terminal or a page.

use crate::model::invisible::{is_invisible, starts_runner_command};

/// Escapes the characters that cannot be seen, or would move the cursor, end the line, reorder what
/// is shown or start a command to a CI runner.
pub fn controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let indent = text.len() - text.trim_start().len();
    for (at, character) in text.char_indices() {
        let rest = text.split_at(at).1;
        // GitHub's runner also takes a line that starts with `::` for a command.
        if starts_runner_command(rest) || (at == indent && rest.starts_with("::")) {
            escaped.extend(character.escape_unicode());
        } else if character != '\t' && is_invisible(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub(super) fn html(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A Markdown code fence that nothing in `code` can close.
pub(super) fn fence(code: &str) -> String {
    let longest_run = code
        .as_bytes()
        .split(|&byte| byte != b'`')
        .map(<[u8]>::len)
        .max()
        .unwrap_or(0);
    "`".repeat(longest_run.max(2) + 1)
}
