//! Characters that a reader cannot see, or that act on a terminal or on a CI runner.

use std::fmt::Write;

/// Whether a character draws nothing, passes for a space, or moves the cursor or the text. These
/// are the controls, Unicode's default-ignorable code points, and the narrow spaces.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{a0}'
                | '\u{ad}'
                | '\u{34f}'
                | '\u{61c}'
                | '\u{115f}'..='\u{1160}'
                | '\u{17b4}'..='\u{17b5}'
                | '\u{180b}'..='\u{180f}'
                | '\u{2000}'..='\u{200f}'
                | '\u{2028}'..='\u{202f}'
                | '\u{205f}'..='\u{206f}'
                | '\u{3164}'
                | '\u{fe00}'..='\u{fe0f}'
                | '\u{feff}'
                | '\u{ffa0}'
                | '\u{fff0}'..='\u{fffb}'
                | '\u{1bca0}'..='\u{1bca3}'
                | '\u{1d173}'..='\u{1d17a}'
                | '\u{e0000}'..='\u{e0fff}'
        )
}

/// Whether a text starts with what a CI runner takes for a command anywhere in a line, such as
/// `##[error]`, `##vso[task.setvariable]` or `##teamcity[buildStatus]`.
pub fn starts_runner_command(text: &str) -> bool {
    let rest = text.strip_prefix("##");
    rest.is_some_and(|it| {
        it.trim_start_matches(|letter: char| letter.is_ascii_alphabetic())
            .starts_with('[')
    })
}

/// Whether JSON has nothing for [`escape_in_json`] to escape.
pub fn is_plain_ascii(json: &[u8]) -> bool {
    // A loop with no early exit is compiled to vector instructions.
    !json.iter().fold(false, |found, byte| {
        found | (*byte > b'~') | (*byte == b'#')
    })
}

/// JSON with the same meaning, in which every such character is an escape. A JSON writer has
/// escaped those below the space already, so any that remain there are its layout.
pub fn escape_in_json(json: String) -> String {
    if is_plain_ascii(json.as_bytes()) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for (at, character) in json.char_indices() {
        let is_command = character == '#' && starts_runner_command(json.split_at(at).1);
        if !is_command && (character <= '~' || !is_invisible(character)) {
            escaped.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            // Writing to a string cannot fail.
            _ = write!(escaped, "\\u{unit:04x}");
        }
    }
    escaped
}
