//! The HTTP `Warning` header, in which a server sends its warnings.

use std::str::Chars;

/// The texts in a header such as `299 - "one", 299 - "two, with a comma"`. This mirrors
/// apimachinery's `ParseWarningHeaders`, but anything of another form is taken as one text.
pub fn texts(header: &str) -> Vec<String> {
    if !starts_with_code(header) || !header.contains('"') {
        return vec![
            header
                .strip_prefix("Warning: ")
                .unwrap_or(header)
                .to_owned(),
        ];
    }
    let mut texts = Vec::new();
    let mut expects_text = true;
    let mut characters = header.chars();
    while let Some(character) = characters.next() {
        match character {
            ',' => expects_text = true,
            '"' => {
                let quoted = read_quoted(&mut characters);
                // A second quoted string in a warning is the warning's date.
                if expects_text {
                    texts.push(quoted);
                }
                expects_text = false;
            }
            _ => {}
        }
    }
    texts
}

fn starts_with_code(header: &str) -> bool {
    header
        .get(..4)
        .is_some_and(|code| code.ends_with(' ') && code.trim_end().parse::<u16>().is_ok())
}

/// Reads from just after an opening quote to just after the closing quote.
fn read_quoted(characters: &mut Chars<'_>) -> String {
    let mut text = String::new();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    text
}
