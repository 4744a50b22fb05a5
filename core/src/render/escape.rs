//! Keeps users' text from acting on a terminal or a page.

/// Spells out the characters that would move the cursor, end the line or reorder what a reviewer sees.
pub(super) fn controls(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) {
            inert.extend(character.escape_default());
        } else {
            inert.push(character);
        }
    }
    inert
}

fn is_active(character: char) -> bool {
    let separates_or_reorders =
        matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (character.is_control() && character != '\t') || separates_or_reorders
}

pub(super) fn html(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => inert.push_str("&amp;"),
            '<' => inert.push_str("&lt;"),
            '>' => inert.push_str("&gt;"),
            '"' => inert.push_str("&quot;"),
            _ => inert.push(character),
        }
    }
    inert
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
